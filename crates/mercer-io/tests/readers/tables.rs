//! Tables as they are published: the roles of their columns, and their gaps.

use std::f64::consts::TAU;

use mercer::data::Kind;

use crate::*;

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    let lines: Vec<String> = (0..rows).map(row).collect();
    format!("{header}\n{}\n", lines.join("\n"))
}

fn column(data: &Dataset, name: &str) -> Vec<f64> {
    let names = data.columns().unwrap();
    let place = names.iter().position(|it| it == name);
    let place = place.unwrap_or_else(|| panic!("{name} is not among {names:?}"));
    let values = dense(data.inputs()).iter().skip(place);
    values.step_by(names.len()).copied().collect()
}

#[test]
fn counters_ids_and_constants_are_left_out_with_their_reason() {
    let desk = Desk::new();
    let text = table("n,PatientId,code,site,blank,dose,label", 30, |i| {
        format!(
            "{},{},{i}K{i},7,,{},{}",
            3 * i + i % 2,
            i * 37 % 101,
            i % 4,
            i % 2
        )
    });
    let data = desk.read(&text, "");
    assert_eq!(data.columns().unwrap(), ["dose"]);
    desk.said(&[
        "number column: `dose` (see <categorical>)",
        "`n`: a row counter",
        "`PatientId`: an id",
        "`code`: an id or a name",
        "`site`: constant",
        "`blank`: empty",
        "<columns>",
    ]);
    let new = desk.read_like("dose\n2\n", "", &data).unwrap();
    assert_eq!(dense(new.inputs()), [2.0]);
    let asked = desk.read(&text, "columns=n,site");
    assert_eq!(asked.columns().unwrap(), ["n", "site"]);
}

#[test]
fn a_role_goes_by_all_rows() {
    let ward = |i| if i < 1200 { ["1", "2"][i % 2] } else { "east" };
    let text = table("ward,x", 2400, |i| format!("{},{}", ward(i), i % 7));
    let data = Desk::new().read(text, "");
    assert_eq!(
        data.columns().unwrap(),
        ["ward=1", "ward=2", "ward=east", "x"]
    );
    assert_eq!(column(&data, "ward=2")[..3], [0.0, 1.0, 0.0]);
}

#[test]
fn a_date_is_a_trend_and_the_cycles_that_it_covers() {
    let desk = Desk::new();
    let text = table("day,at", 24, |i| {
        format!("{}/{}/2024,{i}:30", i + 1, i % 12 + 1)
    });
    let data = desk.read(text, "kind=vector");
    desk.said(&["date or time columns: `day`, `at`"]);
    // 1 January 2024 is 19,723 days after the start of 1970.
    assert_eq!(column(&data, "day")[..2], [19_723.0, 19_755.0]);
    assert_close(
        &column(&data, "day:week sine")[..1],
        &[(TAU * 4.0 / 7.0).sin()],
    );
    assert_close(&column(&data, "at:day cosine")[..1], &[(TAU / 48.0).cos()]);
    assert_eq!(data.columns().unwrap().len(), 5 + 3);
    // Alone this date would be ambiguous.
    let new = desk.read_like("day,at\n01/02/2024,\n", "", &data).unwrap();
    assert_eq!(column(&new, "day"), [19_754.0]);
    assert_close(&column(&new, "at"), &[0.5]);
}

#[test]
fn quantities_are_numbers_and_free_text_is_its_common_words() {
    let desk = Desk::new();
    let text = table("price,remark", 20, |i| {
        let verdict = ["Very good", "not good"][i % 2];
        format!("\"$1,{:03}\",{verdict} {i}", 10 * i)
    });
    let data = desk.read(text, "");
    assert_eq!(
        data.columns().unwrap(),
        ["price", "remark:not", "remark:very"]
    );
    let new = desk.read_like("price,remark\n$7,NOT at all\n", "", &data);
    assert_eq!(dense(new.unwrap().inputs()), [7.0, 1.0, 0.0]);
}

#[test]
fn an_accountants_negatives_are_negative() {
    let text = table("gain,loss,sum", 30, |i| match i % 2 {
        0 => format!("{i},{i},${i}"),
        _ => format!("({i}),{i}-,(${i})"),
    });
    let data = Desk::new().read(text, "");
    assert_eq!(
        dense(data.inputs())[3..9],
        [-1.0, -1.0, -1.0, 2.0, 2.0, 2.0]
    );
}

#[test]
fn gaps_are_filled_and_marked_and_every_new_row_is_kept() {
    let desk = Desk::new();
    let text = "id,x,y,c\na,1,5,p\nb,,6,p\nc,3,7,\nd,5,8,q\n";
    let data = desk.read(text, "");
    assert_eq!(
        data.columns().unwrap(),
        ["x", "x=NA", "y", "c=p", "c=q", "c=NA"]
    );
    assert_eq!(column(&data, "x"), [1.0, 3.0, 3.0, 5.0]);
    assert_eq!(column(&data, "x=NA"), [0.0, 1.0, 0.0, 0.0]);
    for first in [&data, &desk.read(text, "missing=drop")] {
        let new = desk
            .read_like("id,x,y,c\ne,2,,new\n,?,?,?\n", "", first)
            .unwrap();
        assert_eq!(ids(&new), ["e", ""]);
        assert_eq!(column(&new, "y"), [6.5, 6.5]);
    }
    desk.refuses(text, "missing=refuse", &["line 3", "`x`"]);
}

#[test]
fn a_stray_word_among_numbers_is_a_gap_with_a_warning() {
    let desk = Desk::new();
    let data = desk.read("x,y\n1,1\n<LOD,2\n5,3\n", "");
    assert_eq!(column(&data, "x"), [1.0, 3.0, 5.0]);
    desk.said(&["warning: took 1 cell as missing", "line 3", "`<LOD`"]);
}

#[test]
fn rows_without_a_label_are_left_out_and_shift_nothing() {
    let desk = Desk::new();
    let data = desk.read("x,label\n1,yes\n2,\n3,NA\n4,no\n5,?\n", "need");
    assert_eq!(ids(&data), ["0", "3"]);
    desk.said(&["left out 3 rows with no label"]);
    let regions = desk.read("x,label\n1,EU\n2,NA\n", "need");
    assert_eq!(labels(&regions), ["EU", "NA"]);
    desk.refuses("x,label\n1,\n2,\n", "need", &["no row has a label"]);

    let file = desk.put("labels.csv", "label\n10\n20\nNA\n40\n");
    let given = format!("need missing=drop labels={}", file.display());
    let data = desk.read("x,y\n1,0\nNA,0\n3,0\n4,0\n", &given);
    assert_eq!(ids(&data), ["0", "3"]);
    assert_eq!(labels(&data), ["10", "40"]);
}

#[test]
fn covariates_are_prepared_as_columns_are() {
    let text = "id,v,age,sex\na,1,30,f\na,2,30,f\nb,3,,m\nb,4,,m\n";
    let data = Desk::new().read(text, "covariates=age,sex");
    assert_eq!(
        data.columns().unwrap(),
        ["v", "age", "age=NA", "sex=f", "sex=m"]
    );
}

#[test]
fn rows_stay_examples_where_few_ids_repeat_or_each_row_has_its_own_label() {
    let desk = Desk::new();
    let sales = table("id,x,label", 30, |i| format!("{},{},7", i.max(1), i % 4));
    assert_eq!(desk.read(&sales, "").inputs().kind(), Kind::Vector);
    desk.said(&["few ids repeat", "the id `1`", "<group id>"]);
    assert_eq!(desk.read(&sales, "id=id").inputs().len(), 29);

    let visits = table("id,time,x,label", 30, |i| {
        format!("p{},{},{},{}", i / 3, i % 3, i % 7, i % 2)
    });
    let data = desk.read(&visits, "group=id");
    desk.said(&["the rows of an id have different labels"]);
    assert_eq!(data.columns().unwrap(), ["time", "x"]);
    assert_eq!(data.groups().unwrap(), ids(&data));

    // One wrong label among bags is still a mistake, and `1.0` is no other label than `1`.
    let bags = table("id,x,label", 30, |i| {
        let label = if i == 4 { "0" } else { ["1", "1.0"][i % 2] };
        format!("p{},{i},{label}", i / 3)
    });
    desk.refuses(bags, "", &["line 6", "two labels"]);
}
