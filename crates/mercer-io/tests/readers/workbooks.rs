//! What only xlsx files have.

use std::io::{Cursor, Write};

use crate::*;

/// An xlsx file of the table, from cell B2 on. The first two columns are text, and `;` stands for a
/// comma in a cell.
pub(crate) fn workbook(table: &str, merged: &str) -> Vec<u8> {
    let mut rows = String::new();
    for (line, row) in table.lines().zip(2..) {
        let cell = |(text, column): (&str, char)| match text.parse::<f64>() {
            Ok(_) if column > 'C' => format!("<c r=\"{column}{row}\"><v>{text}</v></c>"),
            _ => format!(
                "<c r=\"{column}{row}\" t=\"inlineStr\"><is><t>{}</t></is></c>",
                text.replace(';', ",")
            ),
        };
        rows += &format!(
            "<row r=\"{row}\">{}</row>",
            line.split(',').zip('B'..).map(cell).collect::<String>()
        );
    }
    let link = |sort: &str, target: &str| {
        let sort =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{sort}");
        format!(
            "<Relationships><Relationship Id=\"r1\" Type=\"{sort}\" Target=\"{target}\"/></Relationships>"
        )
    };
    let parts = [
        ("[Content_Types].xml", "<Types/>".to_owned()),
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            "<workbook><sheets><sheet name=\"A\" sheetId=\"1\" r:id=\"r1\"/></sheets></workbook>"
                .into(),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            link("worksheet", "worksheets/sheet1.xml"),
        ),
        (
            "xl/worksheets/sheet1.xml",
            format!("<worksheet><sheetData>{rows}</sheetData>{merged}</worksheet>"),
        ),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn true_numbers_keep_their_value_beside_text_with_decimal_commas() {
    let data = Desk::new().read(
        workbook("id,label,x,y\na,p,1.234,2;5\nb,q,2.125,3;5\n", ""),
        "",
    );
    assert_eq!(dense(data.inputs()), [1.234, 2.5, 2.125, 3.5]);
}

#[test]
fn a_row_that_starts_with_a_hash_and_ends_early_is_data() {
    let desk = Desk::new();
    assert_eq!(
        desk.read(
            workbook("text,label\n#win big,\nsee you,\n#mood,\n", ""),
            ""
        )
        .inputs()
        .len(),
        3
    );
    desk.refuses(
        workbook("id,label,x,y\n#1,p,1,2\n#2,q,2,\n", ""),
        "missing=refuse",
        &["row 4", "`y`", "missing"],
    );
}

#[test]
fn a_merged_cell_holds_for_each_of_its_rows() {
    let (desk, merged) = (
        Desk::new(),
        "<mergeCells><mergeCell ref=\"B3:B4\"/><mergeCell ref=\"C3:C4\"/></mergeCells>",
    );
    let found = summary(&desk.read(workbook("id,label,x\na,p,1\n,,2\nb,q,3\n", merged), ""));
    assert_eq!(
        found,
        summary(&desk.read("id,label,x\na,p,1\na,p,2\nb,q,3\n", ""))
    );
}

#[test]
fn a_header_may_be_merged_over_units_or_hold_true_numbers() {
    let (desk, merged) = (
        Desk::new(),
        "<mergeCells><mergeCell ref=\"B2:B3\"/></mergeCells>",
    );
    assert_eq!(
        dense(
            desk.read(workbook("id,label,x\n,,mm\na,p,1\nb,q,3\n", merged), "")
                .inputs()
        ),
        [1.0, 3.0]
    );
    let data = desk.read(
        workbook("id,label,1.125,2.375,3.625\na,p,1;5,2;5,3;5\n", ""),
        "",
    );
    assert_eq!(signals(&data).grid(0), [1.125, 2.375, 3.625]);
}
