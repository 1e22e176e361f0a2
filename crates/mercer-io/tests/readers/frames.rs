//! A frame in memory reads as the CSV file with the same cells does.

use mercer_io::{Column, Frame};

use crate::*;

fn frame(columns: &[(&str, Column)]) -> Frame {
    let named = |(name, column): &(&str, Column)| (name.to_string(), column.clone());
    Frame::new(columns.iter().map(named).collect()).unwrap()
}

/// Cells set apart by bars, of which an empty one is missing.
fn text(cells: &str) -> Column {
    let cell = |cell: &str| (!cell.is_empty()).then(|| cell.to_owned());
    Column::Text(cells.split('|').map(cell).collect())
}

fn present(values: &[i64]) -> Vec<Option<i64>> {
    values.iter().copied().map(Some).collect()
}

#[track_caller]
fn assert_reads_as(columns: &[(&str, Column)], csv: &str, given: &str) {
    let desk = Desk::new();
    let from_file = desk.read(csv, given);
    let from_frame = mercer_io::read_frame(frame(columns), &options(given), &desk.context).unwrap();
    assert_eq!(summary(&from_frame), summary(&from_file));
    assert_eq!(from_frame.columns(), from_file.columns());
    assert_eq!(from_frame.recipe(), from_file.recipe());
}

#[test]
fn every_type_of_column_reads_as_in_a_file() {
    let sexes = Column::Categories {
        levels: vec!["m".into(), "f".into()],
        codes: vec![Some(0), None, Some(1)],
    };
    let columns = [
        ("id", text("007|7|x")),
        ("label", Column::Floats(vec![1.0, 0.25, 1.0])),
        (" x ", Column::Floats(vec![0.1, f64::NAN, -1e-300])),
        ("n", Column::Integers(vec![Some(3), Some(-4), None])),
        ("ill", Column::Booleans(vec![Some(true), None, Some(false)])),
        ("sex", sexes),
    ];
    let csv = "id,label,x,n,ill,sex\n007,1.0,0.1,3,True,m\n7,0.25,,-4,,\nx,1.0,-1e-300,,False,f\n";
    assert_reads_as(&columns, csv, "missing=impute");
    assert_reads_as(&columns, csv, "missing=drop");
}

#[test]
fn dates_and_times_make_an_axis() {
    let timestamps = |ticks: &[i64]| Column::Timestamps {
        ticks: present(ticks),
        per_second: 1000,
    };
    let clock = Column::TimesOfDay(present(&[0, 61_500_000_000]));
    for (axis, first, second) in [
        (
            Column::Dates(present(&[-1, 31])),
            "1969-12-31",
            "1970-02-01",
        ),
        (timestamps(&[0, 86_400_000]), "1970-01-01", "1970-01-02"),
        (
            timestamps(&[0, 1500]),
            "1970-01-01",
            "1970-01-01 00:00:01.5",
        ),
        (clock, "00:00", "00:01:01.5"),
    ] {
        let readings = Column::Floats(vec![1.0, 2.0]);
        let columns = [("id", text("a|a")), ("t", axis), ("v", readings)];
        assert_reads_as(
            &columns,
            &format!("id,t,v\na,{first},1\na,{second},2\n"),
            "",
        );
    }
}

#[test]
fn rows_past_the_sample_keep_their_values_and_ids() {
    let ids: Vec<f64> = (0..2500).map(|row| f64::from(row % 7)).collect();
    let values: Vec<f64> = (0..2500).map(|row| f64::from(row).sqrt()).collect();
    let mut csv = String::from("id,x\n");
    for (id, value) in ids.iter().zip(&values) {
        csv += &format!("{id:?},{value}\n");
    }
    let columns = [("id", Column::Floats(ids)), ("x", Column::Floats(values))];
    assert_reads_as(&columns, &csv, "");
    assert_reads_as(&columns, &csv, "columns=id,x");
}

#[test]
fn a_frame_may_be_a_sample_sheet_whose_files_have_their_own_dialect() {
    let desk = Desk::new();
    let path = desk.put("a.csv", "1;2\n3;4\n");
    let sheet = frame(&[("file", text(path.to_str().unwrap()))]);
    let options = options("header=no delimiter=; skip=1");
    let data = mercer_io::read_frame(sheet, &options, &desk.context).unwrap();
    assert_eq!(bags(&data).points().values(), [3.0, 4.0]);
}

#[test]
fn errors_count_rows_from_zero() {
    let columns = [
        ("", Column::Integers(present(&[0, 1]))),
        ("x", Column::Floats(vec![1.0, f64::NAN])),
    ];
    let strict = options("missing=refuse");
    let error = mercer_io::read_frame(frame(&columns), &strict, &Context::default());
    let words = ["the frame: row 1 (from 0), column `x`", "(an empty cell)"];
    mentions(&error.unwrap_err().to_string(), &words);
    let ragged = vec![("a".into(), text("p|q")), ("b".into(), text("p"))];
    mentions(&Frame::new(ragged).unwrap_err().to_string(), &["1 row"]);
}

#[test]
fn faults_past_the_sample_are_quoted() {
    let read_with_last = |last: f64, given: &str| {
        let mut values = vec![1.0; 1500];
        values.push(last);
        let columns = [
            ("0-1", Column::Floats(vec![2.0; 1501])),
            ("1-2", Column::Floats(values)),
        ];
        let read = mercer_io::read_frame(frame(&columns), &options(given), &Context::default());
        read.unwrap_err().to_string()
    };
    mentions(
        &read_with_last(-2.5, ""),
        &["row 1500", "`-2.5`", "negative"],
    );
    mentions(&read_with_last(f64::INFINITY, "kind=vector"), &["`inf`"]);
}

#[test]
fn every_row_of_a_frame_is_data() {
    let columns = [("a", text("#x||---")), ("b", text("||---"))];
    let data = mercer_io::read_frame(frame(&columns), &options("text=a"), &Context::default());
    assert_eq!(data.unwrap().inputs().len(), 3);
}

#[test]
fn positional_names_are_no_axis() {
    let column = |index: u8| (index.to_string(), Column::Floats(vec![index.into(), 0.5]));
    let numbered = Frame::new((0..25).map(column).collect()).unwrap();
    let kind = |frame| {
        let data = mercer_io::read_frame(frame, &options(""), &Context::default());
        data.unwrap().inputs().kind().to_string()
    };
    assert_eq!(kind(numbered.clone()), "signal");
    assert_eq!(kind(numbered.with_positional_names()), "vector");
}
