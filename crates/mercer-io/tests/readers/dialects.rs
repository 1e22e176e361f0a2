//! A table gives the same data however it was saved.

use crate::workbooks::workbook;
use crate::*;

const CLEAN: &str = "id,label,x,y\n007,très bien,0.5,1200.25\n8,mal,-1.5,3\n007,très bien,2,4\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn ordinary_variants_give_the_clean_result() {
    let (desk, semicolons) = (Desk::new(), CLEAN.replace(',', ";"));
    let clean = summary(&desk.read(CLEAN, ""));
    let numbered = CLEAN
        .lines()
        .zip(["", "0", "1", "2"])
        .map(|(line, index)| format!("{index},{line}\n"));
    let texts = [
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1200", "1.200"),
        format!("sep=;\n{semicolons}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace("1200.25", "\"1,200.25\""),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n,,,,,\n\n"),
        CLEAN.replace(',', " , "),
        CLEAN.replace("mal", " \"mal\""),
        CLEAN.replace("id,label", "ID,Label"),
        CLEAN.replace('-', "\u{2212}"),
        CLEAN.replacen('è', "e\u{300}", 1),
        CLEAN.replace("\n8", "\nid,label,x,y\n# a remark\n8"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("Results, final\n\nExported,2024-01-02,,\n{CLEAN}"),
        numbered.clone().collect(),
        numbered
            .zip(["", "0", "1", "2"])
            .map(|(line, index)| format!("{index},{line}"))
            .collect::<String>()
            .replacen(",,", ",Unnamed: 0,", 1),
        CLEAN.replacen('\n', "\n,,mm,[kg]\n", 1),
    ];
    let encoded = [
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        CLEAN.chars().map(|c| c as u8).collect(),
        [gzip(&CLEAN.as_bytes()[..20]), gzip(&CLEAN.as_bytes()[20..])].concat(),
        workbook(CLEAN, ""),
    ];
    for variant in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(
            summary(&desk.read(&variant, "")),
            clean,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
    mentions(&clean, &["\"007\"", "1200.25", "très bien"]);
}

#[test]
fn no_break_spaces_are_spaces() {
    let (desk, clean) = (
        Desk::new(),
        "id,label,text\na 1,not spam,call me at 10 h\nb,spam,see you\n",
    );
    assert_eq!(
        summary(&desk.read(clean.replace(' ', "\u{a0}"), "")),
        summary(&desk.read(clean, ""))
    );
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_reads_as_the_same_table_in_text() {
    use parquet::data_type::{ByteArrayType, DoubleType, Int32Type};
    let schema =
        "message table { required binary id (UTF8); required int32 t (DATE); optional double v; }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut writer =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema, Arc::default())
            .unwrap();
    for id in ["007", "b"] {
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<ByteArrayType>()
            .write_batch(&vec![id.into(); 3], None, None)
            .unwrap();
        column.close().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<Int32Type>()
            .write_batch(&[0, 1, 31], None, None)
            .unwrap();
        column.close().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<DoubleType>()
            .write_batch(&[0.1, -2e-9], Some(&[1, 0, 1]), None)
            .unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    let rows = ["007", "b"]
        .map(|id| format!("{id},0,0.1\n{id},1,\n{id},31,-2e-9\n"))
        .concat();
    let (desk, bytes) = (Desk::new(), writer.into_inner().unwrap());
    let expected = summary(&desk.read(format!("id,t,v\n{rows}"), ""));
    assert_eq!(summary(&desk.read(&bytes, "")), expected);
    assert_eq!(summary(&desk.read(gzip(&bytes), "")), expected);
    desk.refuses(&bytes[..bytes.len() - 9], "", &["damaged"]);
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let (desk, table) = (Desk::new(), "label;x\na;1,234\nb;5,678\n");
    desk.refuses(table, "", &["line 2", "`1,234`", "<decimal "]);
    assert_eq!(
        dense(desk.read(table, "decimal=comma").inputs()),
        [1.234, 5.678]
    );
    assert_eq!(
        dense(desk.read(table, "decimal=point").inputs()),
        [1234.0, 5678.0]
    );
    desk.read(table.replace(',', "."), "");
    desk.said(&["warning", "<decimal comma>"]);
    desk.refuses(
        "label,x\na,1,5\nb,2,5\n",
        "",
        &["line 2", "3 cells", "decimal comma"],
    );

    desk.refuses(
        "id,01/02/2024,02/02/2024,03/02/2024\na,1,2,3\nb,2,3,4\n",
        "",
        &["<dates "],
    );
    let dates = "id,t,v\na,01/02/1970,1\na,01/03/1970,2\n";
    desk.refuses(dates, "", &["01/02/1970", "<dates "]);
    assert_eq!(
        signals(&desk.read(dates, "dates=day-first")).axis()[..],
        [31.0, 59.0]
    );
    assert_eq!(
        signals(&desk.read(dates, "dates=month-first")).axis()[..],
        [1.0, 2.0]
    );
    assert_eq!(
        signals(&desk.read(dates.replace("01/03", "01/13"), "")).axis()[..],
        [1.0, 12.0]
    );
}

#[test]
fn dates_count_in_days_whatever_their_spelling() {
    let stamps = [
        "1970-01-02",
        "3 Jan 1970",
        "04.01.1970 12:00",
        "1970-01-05T08:00:00+02:00",
        "1970-02",
    ];
    let data = Desk::new().read(
        format!(
            "id,time,v\n{}",
            stamps.map(|stamp| format!("a,{stamp},1\n")).concat()
        ),
        "",
    );
    assert_eq!(signals(&data).axis()[..], [1.0, 2.0, 3.5, 4.25, 31.0]);
}

#[test]
fn labels_with_decimal_commas_are_numbers() {
    assert_eq!(
        labels(&Desk::new().read("label;x\n1,50;0,25\n-2;1\n", "")),
        ["1.50", "-2"]
    );
    let desk = Desk::new();
    assert_eq!(
        labels(&desk.read("label;x\n900;0,25\n1.050;1\n1\u{202f}100;2\n", "")),
        ["900", "1050", "1100"]
    );
    // Not all of these are numbers with decimal commas, so they are codes.
    assert_eq!(
        labels(&desk.read("label;x\n1.25;0,25\n1.125;1,5\n2.500;2,5\n", "")),
        ["1.25", "1.125", "2.500"]
    );
}

#[test]
fn tables_without_a_header_lose_no_row() {
    let desk = Desk::new();
    for text in [
        "1,2\n3,4\n",
        "1.0e0 2\n 3   4\n",
        "# a b\n1 2\n3 4\n",
        "0,1\n1.0,2\n3,4\n",
    ] {
        assert_eq!(
            dense(desk.read(text, "").inputs()),
            [1.0, 2.0, 3.0, 4.0],
            "{text}"
        );
    }
    assert_eq!(
        labels(&desk.read("5.1,setosa\n7,other\n4.9,setosa\n", "label=x2")),
        ["setosa", "other", "setosa"]
    );
    assert_eq!(
        dense(
            desk.read("a,b\nc,d\n5,6\n7,8\n", "skip=2 header=yes")
                .inputs()
        ),
        [7.0, 8.0]
    );
}

#[test]
fn row_names_from_r_are_ids() {
    let data = Desk::new().read("\"a\" \"b\"\n\"r1\" 1 2\n\"r2\" 3 4\n", "");
    assert_eq!(
        (dense(data.inputs()), ids(&data).join(" ")),
        (&[1.0, 2.0, 3.0, 4.0][..], "r1 r2".into())
    );
    assert_eq!(data.columns().unwrap(), ["a", "b"]);
    let desk = Desk::new();
    assert_eq!(
        dense(
            desk.read("\"a\",\"b\"\n\"1\",1,2\n\"2\",3,4\n", "")
                .inputs()
        ),
        dense(data.inputs())
    );
    desk.said(&["row names"]);
    desk.refuses("\"id\",\"x\"\n\"s0\",1,05\n\"s1\",2,75\n", "", &["3 cells"]);
    desk.refuses("x\ty\n0.1\t5\t7\n0.2\t6\t8\n", "", &["3 cells"]);
    let texts = desk.read(
        "\"id\" \"text\"\n\"1\" \"a\" \"red, green\"\n\"2\" \"b\" \"yes, no\"\n",
        "",
    );
    assert_eq!(
        summary(&texts),
        summary(&desk.read("id\ttext\na\tred, green\nb\tyes, no\n", ""))
    );
}

#[test]
fn a_stray_quote_does_not_swallow_rows_unseen() {
    let desk = Desk::new();
    let text = "label\ttext\na\t\"so he said\nb\tfine\n";
    desk.refuses(text, "", &["line 2", "never closed", "<quotes no>"]);
    assert_eq!(desk.read(text, "quotes=no").inputs().len(), 2);
    desk.read(format!("{text}c\tthe end\"\nd\tmore\n"), "");
    desk.said(&["warning: line 2", "<quotes no>"]);
    desk.read("label\ttext\na\tfine\nb\t\"Hi\" she said\n", "");
    desk.said(&["warning: line 3", "<quotes no>"]);
}

#[test]
fn line_numbers_are_those_of_an_editor() {
    let rows = "a,\"two\r\nlines\",1\r\n\r\n".repeat(1500);
    Desk::new().refuses(
        format!("label,note,x\r\n{rows}b,c,oops"),
        "drop=note missing=refuse",
        &["line 4502,", "`x`", "`oops`"],
    );
}

#[test]
fn corrupted_tables_never_panic() {
    let signal =
        "id,label,t,v\na,x,2024-01-02,1.5\na,x,2024-01-03,2\nb,y,2024-01-02T10:00+01:00,3\n";
    for table in [
        CLEAN,
        signal,
        "id;low;high;count\na;0;1,5;2\na;1,5;2;0\n",
        ",label,0-1,1-2,kind\n0,a,1,2,\"x\"\n",
    ] {
        assert!(corrupt("table.csv", table.as_bytes(), 300, "") > 50);
    }
}

#[test]
fn an_instruments_preamble_is_passed_over() {
    let desk = Desk::new();
    let clean = summary(&desk.read("t,v\n0,1.5\n1,2\n2,4\n", ""));
    for top in [
        "Time,12:00:00\nt,v",
        "Model,X2\nRun,7\nOperator,Ann\nt,v",
        "Model,X2\nt,v\ns,mV",
        "t,v\ns,mV",
    ] {
        assert_eq!(
            summary(&desk.read(format!("{top}\n0,1.5\n1,2\n2,4\n"), "")),
            clean,
            "{top}"
        );
    }
    let numbers = "1,2\n3,4\n5,6\n7,8\n";
    let spectrum = desk.read(
        format!("Operator,Ann\nRun,7\nWavelength,Absorbance\nnm,AU\n{numbers}"),
        "",
    );
    assert_eq!(spectrum.columns().unwrap(), ["Wavelength", "Absorbance"]);
    // Faulty rows at the top are no units, and no header either.
    for rows in [
        "<0.1,<0.5",
        "n.d.,n.d.",
        "#DIV/0!,#DIV/0!",
        "5 kg,2 m",
        "20.1,7\nERR,OFF",
        "NA,NA\nNA,NA",
    ] {
        desk.refuses(
            format!("a,b\n{rows}\n{numbers}"),
            "missing=refuse",
            &["line", "column `a`"],
        );
    }
}

#[test]
fn rows_and_columns_that_may_be_no_data_are_pointed_out() {
    let desk = Desk::new();
    let counted: String = (0..30).map(|row| format!("{row},a,0.5\n")).collect();
    for (text, words) in [
        (
            "id,x\na,1\n# b,2\n".to_owned(),
            ["warning: line 3", "remark"],
        ),
        (
            "id,x\na,1\n# b\nc,2\n".to_owned(),
            ["note: skipped remarks", "line 3"],
        ),
        (
            "label,x\na,1\nb,2\nSumme,3\n".to_owned(),
            ["warning: line 4", "totals"],
        ),
        (
            format!(",x\n{}Total,9\n", "0,1\n".repeat(1200)),
            ["warning: line 1202", "totals"],
        ),
        (
            format!("X,ward,v\n{counted}"),
            ["warning", "`X` counts the rows"],
        ),
        (
            "id,t,v\na,23:59,1\na,00:00,2\na,00:01,3\n".to_owned(),
            ["warning", "midnight"],
        ),
    ] {
        desk.read(text, "");
        desk.said(&words);
    }
    desk.read(
        "id,label,t,v\na,mean,00:00,1\na,mean,23:00,2\n#b,mean,00:00,3\n#b,mean,23:00,3\n",
        "",
    );
    assert!(!desk.log.0.lock().unwrap().contains("warning"));
}

#[test]
fn a_first_row_that_starts_with_a_name_is_not_lost_as_a_header() {
    let desk = Desk::new();
    for table in [
        "s1,0.5,0.2\ns2,0.1,0.7\ns10,0.3,0.3\n",
        "AAT,0.5,0.2,cp\nACEA,0.1,0.7,im\nADI,0.3,0.3,cp\n",
    ] {
        assert_eq!(ids(&desk.read(table, "id=x1")).len(), 3);
        desk.said(&["found no header"]);
    }
    assert_eq!(
        ids(&desk.read("sample,7157,672\ns1,0.5,0.2\ns2,0.1,0.7\n", "id=sample")),
        ["s1", "s2"]
    );
}
