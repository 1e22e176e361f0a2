//! FCS files with their vendors' quirks.

use crate::*;

/// An FCS file in the making. `text` has `|` for the delimiter, and gets the data's offsets.
pub(crate) struct File {
    text: String,
    data: Vec<u8>,
    delimiter: char,
    closed: bool,
    header_offsets: bool,
    overshoot: usize,
}

impl File {
    pub(crate) fn new(text: &str, data: Vec<u8>) -> Self {
        Self {
            text: text.into(),
            data,
            delimiter: '/',
            closed: true,
            header_offsets: true,
            overshoot: 0,
        }
    }

    /// Floats in channels with these names, which may be followed by `|` and further keywords.
    pub(crate) fn floats(names: &[&str], values: &[f32]) -> Self {
        let mut text = format!(
            "$BYTEORD|1,2,3,4|$DATATYPE|F|$PAR|{}|$TOT|{}",
            names.len(),
            values.len() / names.len()
        );
        for (name, n) in names.iter().zip(1..) {
            text += &format!("|$P{n}B|32|$P{n}E|0,0|$P{n}R|1024|$P{n}N|{name}");
        }
        Self::new(
            &text,
            values
                .iter()
                .flat_map(|value| value.to_le_bytes())
                .collect(),
        )
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let text = |begin: usize, end: usize| {
            let text = format!(
                "|$BEGINDATA|{begin:08}|$ENDDATA|{end:08}|{}{}",
                self.text,
                if self.closed { "|" } else { "" }
            );
            text.replace('|', &self.delimiter.to_string())
        };
        let begin = 58 + text(0, 0).len();
        let end = begin + self.data.len() - 1 + self.overshoot;
        let (first, last) = if self.header_offsets {
            (begin, end)
        } else {
            (0, 0)
        };
        let header = format!(
            "FCS3.1    {:8}{:8}{first:8}{last:8}{:8}{:8}",
            58,
            begin - 1,
            0,
            0
        );
        [header.as_bytes(), text(begin, end).as_bytes(), &self.data].concat()
    }
}

fn plain() -> File {
    File::floats(
        &["Time", "FSC-A", "FL1|$P3S|CD3"],
        &[0.0, 1.5, -2.0, 1.0, 3.0, 4.0],
    )
}

#[test]
fn quirks_give_the_same_numbers_and_names() {
    let desk = Desk::new();
    let quirks = [
        (plain(), "note: left out the channel `Time`"),
        (
            File {
                header_offsets: false,
                ..plain()
            },
            "warning",
        ),
        (
            File {
                overshoot: 1,
                ..plain()
            },
            "warning",
        ),
        (
            File {
                closed: false,
                ..plain()
            },
            "",
        ),
        (
            File {
                delimiter: '\x0c',
                ..plain()
            },
            "",
        ),
        (
            File {
                text: plain().text.replace("$PAR", "$SRC||$par"),
                ..plain()
            },
            "",
        ),
        (
            File {
                text: plain().text.replace("$PAR", "$SRC||LAB||$PAR"),
                ..plain()
            },
            "",
        ),
    ];
    for (file, remark) in quirks {
        let data = desk.read(file.bytes(), "");
        assert_eq!(bags(&data).bag(0), [1.5, -2.0, 3.0, 4.0]);
        assert_eq!(data.columns().unwrap(), ["FSC-A", "FL1"]);
        desk.said(&[remark]);
    }
    assert_eq!(
        desk.read(File::floats(&["CD45||RA", "B||"], &[1.0, 2.0]).bytes(), "")
            .columns()
            .unwrap(),
        ["CD45/RA", "B/"]
    );
    assert_eq!(
        bags(&desk.read(plain().bytes(), "columns=cd3,Time")).bag(0),
        [-2.0, 0.0, 4.0, 1.0]
    );
    assert_eq!(
        dense(desk.read(plain().bytes(), "kind=vector").inputs()),
        [1.5, -2.0, 3.0, 4.0]
    );
    desk.refuses(plain().bytes().split_last().unwrap().1, "", &["truncated"]);
}

fn mixed() -> File {
    let text = "$BYTEORD|4,3,2,1|$DATATYPE|I|$MODE|L|$PAR|5|$TOT|1|$P1N|A|$P1B|16|$P1R|1024|$P2N|B|$P2B|8|$P2R|256|\
        $P2E|4,0|$P3N|C|$P3B|24|$P3R|100000|$P3G|2|$P4N|D|$P4B|32|$P4R|4294967296|$P5N|E|$P5B|64|$P5DATATYPE|D";
    File::new(
        text,
        [
            &32773_u16.to_be_bytes()[..],
            &[128],
            &[1, 0, 2],
            &[255; 4],
            &0.1_f64.to_be_bytes(),
        ]
        .concat(),
    )
}

#[test]
fn integers_of_mixed_widths_are_masked_and_scaled() {
    assert_close(
        bags(&Desk::new().read(mixed().bytes(), "")).bag(0),
        &[5.0, 100.0, 32769.0, 4_294_967_295.0, 0.1],
    );
}

/// Dyes of 10 and 20, of which the first spills half into B, and the second a quarter into A.
fn spilled() -> File {
    File::floats(&["A", "B|$SPILLOVER|2,A,B,1,0.5,0.25,1"], &[15.0, 25.0])
}

#[test]
fn a_cohort_is_matched_by_name_and_never_compensated_twice() {
    let (desk, sheet) = (Desk::new(), "file\na.fcs\nb.fcs\nc.fcs\nd.fcs\n");
    desk.put("a.fcs", spilled().bytes());
    desk.put(
        "b.fcs",
        File::floats(&["B", "A|SPILL|2,B,A,1,0.25,0.5,1"], &[25.0, 15.0]).bytes(),
    );
    desk.put(
        "c.fcs",
        File::floats(
            &["Comp-B", "Comp-A|SPILL|2,A,B,1,0.5,0.25,1"],
            &[20.0, 10.0],
        )
        .bytes(),
    );
    desk.put("d.fcs", File::floats(&["A", "B"], &[10.0, 20.0]).bytes());
    assert_close(
        bags(&desk.read(sheet, "compensate=yes")).points().values(),
        &[10.0, 20.0].repeat(4),
    );
    desk.said(&["c.fcs: the channels", "d.fcs: it has no spillover"]);
    desk.read(sheet, "");
    desk.said(&["warning", "odd ones are `c.fcs`"]);
    desk.put(
        "d.fcs",
        File::floats(
            &["A", "B", "Comp-A|SPILL|2,A,B,1,0.5,0.25,1"],
            &[15.0, 25.0, 10.0],
        )
        .bytes(),
    );
    assert_close(
        bags(&desk.read(sheet, "compensate=yes")).bag(3),
        &[10.0, 20.0],
    );
    desk.put("d.fcs", File::floats(&["A", "B"], &[10.0, 20.0]).bytes());
    desk.refuses(
        "file\nd.fcs\n",
        "compensate=yes",
        &["no file has a spillover matrix"],
    );
    desk.put("d.fcs", File::floats(&["A", "C"], &[10.0, 20.0]).bytes());
    desk.refuses(sheet, "", &["d.fcs", "`B`"]);
    desk.refuses(
        File::floats(&["A", "B|SPILL|2,A,B,1,1,1,1"], &[1.0; 2]).bytes(),
        "compensate=yes",
        &["singular"],
    );
}

#[test]
fn a_given_matrix_and_cofactors_are_stored() {
    let (desk, mut given) = (Desk::new(), options("arcsinh=5,CD4=2"));
    let matrix = desk.put("spill.csv", ",A,B\nB,25,100\nA,100,50\n");
    given.set("spillover", matrix.to_str().unwrap()).unwrap();
    let file = File::floats(&["A", "B|$P2S|CD4"], &[15.0, 25.0]).bytes();
    let first = desk.attempt(&file, &given).unwrap();
    assert_close(bags(&first).bag(0), &[2_f64.asinh(), 10_f64.asinh()]);
    std::fs::remove_file(matrix).unwrap();
    assert_eq!(
        summary(&desk.read_like(&file, "", &first).unwrap()),
        summary(&first)
    );
}

#[test]
fn a_thousand_corruptions_never_panic() {
    assert!(corrupt("a.fcs", &mixed().bytes(), 1000, "") > 500);
    assert!(
        corrupt(
            "a.fcs",
            &spilled().bytes(),
            1000,
            "compensate=yes arcsinh=5"
        ) > 500
    );
}

/// The sums are of flowio's scale values, over all channels but the clock and the `HDR-` counters.
#[test]
fn instruments_read_as_flowio_reads_them() {
    let Some(shared) = std::env::var_os("MERCER_SHARED") else {
        return eprintln!("skipped: MERCER_SHARED is not set");
    };
    let files = [
        (
            "EY_2013-07-19_PBS_FCS_3.1_Well_A1.001.fcs",
            10000,
            5.71521464114e+06,
        ),
        (
            "FCS_3.0_Fortessa_PBS_Specimen_001_A1_A01.fcs",
            11585,
            2.10237924335e+09,
        ),
        ("SG_2014-09-26_Duplicate_Names.fcs", 8129, 8.07445084566e+05),
        ("Sample_Well_A02.fcs", 37395, 4.77997481083e+06),
    ];
    for (name, events, sum) in files {
        let path = PathBuf::from(&shared)
            .join("data/fcs/instruments")
            .join(name);
        let data = mercer_io::read(&path, &options(""), &Context::default()).unwrap();
        assert_eq!(data.inputs().points(), events);
        assert_close(&[bags(&data).bag(0).iter().sum()], &[sum]);
    }
}
