//! The formats that are no tables.

use crate::*;

#[test]
fn libsvm_indices_are_literal() {
    let desk = Desk::new();
    let path = desk.put(
        "a.gz",
        gzip("+1 0:1 4000000000:2.5 # remark\r\n\n-1\n2.0 qid:3 7:1 3:-1e-2\n5:1"),
    );
    let (labels, vectors) = mercer_io::read_libsvm(&path, &desk.context).unwrap();
    assert_eq!(labels, ["+1", "-1", "2.0", ""]);
    assert_eq!(
        vectors.parts(),
        (
            &[0, 2, 2, 4, 5][..],
            &[0, 4_000_000_000, 3, 7, 5][..],
            &[1.0, 2.5, -0.01, 1.0, 1.0][..]
        )
    );
    let test = desk.read("1\n1 1:5\n", "");
    let Inputs::Sparse(test) = test.inputs() else {
        panic!("not sparse")
    };
    assert_eq!(test.row(1).0, [1]);
}

#[test]
fn libsvm_faults_name_line_and_token() {
    let desk = Desk::new();
    for token in [
        "2:.",
        ".",
        "2:nan",
        "2:inf",
        "2:",
        "25",
        "1:3",
        "-2:1",
        "2:1x",
        "2:1:1",
        "5000000000:1",
    ] {
        desk.refuses(
            format!("1 1:1\n1 1:1 {token}\n"),
            "",
            &["line 2", &format!("`{token}`")],
        );
    }
    desk.refuses("1 5000000000:1\n", "", &["4294967295"]);
    for label in ["nan", ".", "1.2.3"] {
        desk.refuses(
            format!("1 1:1\n{label} 1:1\n"),
            "",
            &["line 2", &format!("`{label}`")],
        );
    }
    assert!(corrupt("a.svm", b"+1 1:0.5 3:-2e1\n-1 2:1 # x\n", 300, "") > 50);
}

const TS: &str =
    "# remark\n@problemName A\n@timeStamps false\n@equalLength true\n@classLabel true a b\n@data\n";

#[test]
fn ts_rows_are_trusted_over_the_header() {
    let desk = Desk::new();
    let data = desk.read(format!("{TS}1,2,3:4,?,6:a\n7,8:9,10:b\n"), "");
    desk.said(&["warning: the header promises equal lengths"]);
    let long = desk.read(
        "id,label,t,u,v\n0,a,0,1,4\n0,a,1,2,\n0,a,2,3,6\n1,b,0,7,9\n1,b,1,8,10\n",
        "",
    );
    assert_eq!(summary(&data), summary(&long));
    desk.refuses(
        format!("{TS}1,2:a\n1,2:3,4:b\n"),
        "",
        &["line 8", "2 channels"],
    );
    desk.refuses(format!("{TS}1,2:a\n1,2\n"), "", &["line 8", "no label"]);
}

#[test]
fn ts_stamps_become_the_axis() {
    let desk = Desk::new();
    assert_eq!(
        signals(&desk.read(format!("{TS}(5,1),(0.5,2):a\n"), "")).axis()[..],
        [0.5, 5.0]
    );
    let text =
        format!("{TS}(1970-01-02 12:00:00,1),(1970-01-04 00:00:00,2):(1970-01-04 00:00:00,3):a\n");
    let data = desk.read(&text, "");
    assert_eq!(signals(&data).axis()[..], [1.5, 3.0]);
    assert_eq!(
        format!("{:?}", signals(&data).readings().values()),
        "[1.0, NaN, 2.0, 3.0]"
    );
    assert!(corrupt("a.ts", text.as_bytes(), 300, "") > 50);
}

#[test]
fn the_ucr_archive_reads_in_each_of_its_formats() {
    let desk = Desk::new();
    let expected = summary(&desk.read(format!("{TS}0.5,1,2:1\n3,4:2\n"), ""));
    desk.put("A_TRAIN.tsv", "1\t0.5\t1\t2\n2\t3\t4\tNaN\n");
    let attributes = (0..3)
        .map(|place| format!("@attribute att{place} numeric\n"))
        .collect::<String>();
    desk.put(
        "A_TRAIN.arff",
        format!(
            "% x\n@relation A\n{attributes}@attribute 'y' {{1,2}}\n@data\n0.5,1,2,1\n3,4,?,2\n"
        ),
    );
    for name in ["A_TRAIN.tsv", "A_TRAIN.arff"] {
        assert_eq!(
            summary(&desk.open(name, &options("need")).unwrap()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn soft_masked_bases_are_upper_case() {
    let (desk, tail) = (Desk::new(), "ACGT".repeat(6));
    let upper = summary(&desk.read(
        format!("label,text\n1,ACGT{tail}\n0,GG{tail}\n1,T{tail}\n"),
        "",
    ));
    assert_eq!(
        summary(&desk.read(format!(">1\nAc\ngT{tail}\n\n>0\ngg{tail}\n>1\nT{tail}"), "")),
        upper
    );
    assert_eq!(
        summary(&desk.read(
            format!("label,text\n1,AcgT{tail}\n0,gg{tail}\n1,T{tail}\n"),
            ""
        )),
        upper
    );
    mentions(&summary(&desk.read("text\nA cat\n", "")), &["A cat"]);
    let named = desk.read(">s1 pos\nA\n>s2|neg\nC\n>s3 label=pos x\nG\n", "");
    assert_eq!(
        (named.id(1), labels(&named).join(" ")),
        ("s2".into(), "pos neg pos".into())
    );
    assert!(
        desk.read(">s1 one gene\nA\n>s2 another\nC\n", "")
            .targets()
            .is_none()
    );
}

#[test]
fn tu_labels_pair_by_id_and_isolated_nodes_stay() {
    let desk = Desk::new();
    desk.put("G/G_graph_indicator.txt", "1\n1\n3\n3\n3\n");
    desk.put("G/G_A.txt.gz", gzip("1, 2\n2, 1\n3,4\n"));
    desk.put("G/G_node_labels.txt", "C\nO\nN\nC\nH\n");
    desk.put("G/G_edge_labels.txt", "1\n1\n2\n");
    desk.put("G/G_graph_labels.txt", "first\nsecond\nthird\n");
    let data = desk.open("G", &options("")).unwrap();
    let Inputs::Graphs(graphs) = data.inputs() else {
        panic!("no graphs")
    };
    assert_eq!(labels(&data), ["first", "third"]);
    assert_eq!(graphs[1].nodes(), ["N", "C", "H"]);
    assert_eq!(graphs[1].edges(), [(0, 1, "2".to_owned())]);
    for (edges, why) in [
        ("1, 2\n2, 3\n", "joins two graphs"),
        ("1, 2\n0, 1\n", "outside"),
        ("1,2\n1,x\n", "`x`"),
    ] {
        desk.put("G/G_A.txt", edges);
        mentions(
            &desk.open("G", &options("")).unwrap_err().to_string(),
            &["G_A.txt: line 2", why],
        );
    }
}

fn array(descriptor: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descriptor}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

#[test]
fn arrays_read_in_any_order_and_type() {
    let desk = Desk::new();
    let by_column = [1_i16, 4, -2, 5, 3, 6].map(i16::to_be_bytes).concat();
    let vectors = array(">i2", "True", "2, 3", &by_column);
    assert_eq!(
        dense(desk.read(&vectors, "").inputs()),
        [1.0, -2.0, 3.0, 4.0, 5.0, 6.0]
    );
    assert_eq!(
        dense(desk.read(gzip(&vectors), "columns=x3").inputs()),
        [3.0, 6.0]
    );
    let cube = array("|u1", "True", "2, 2, 2", &[0, 4, 2, 6, 1, 5, 3, 7]);
    assert_eq!(bags(&desk.read(&cube, "")).bag(1), [4.0, 5.0, 6.0, 7.0]);
    assert_eq!(
        signals(&desk.read(&cube, "kind=signal")).axis()[..],
        [0.0, 1.0, 0.0, 1.0]
    );
    desk.refuses(
        array("<f8", "False", "4000000000, 1000", &[0; 8]),
        "",
        &["cut short"],
    );
    desk.refuses(array("|O", "False", "1,", &[0; 8]), "", &["dtype"]);
    desk.refuses(
        array("<f4", "False", "1, 1", &f32::NAN.to_le_bytes()),
        "",
        &["row 0, column 0", "NaN"],
    );
    assert!(corrupt("a.npy", &vectors, 500, "") > 100);
}

#[test]
fn deep_trees_are_read() {
    let text = format!("text\n{}{}\n", "(A".repeat(100_000), ")".repeat(100_000));
    assert_eq!(Desk::new().read(text, "").inputs().points(), 100_000);
}

#[test]
fn a_bare_list_of_examples_loses_none() {
    let desk = Desk::new();
    for list in [
        "(S (N a))\n(S (N b))\n(S (V c))\n",
        "ACGTTGCA\nGGGTTACA\nTTACGGCA\n",
        "we meet at the gate\nno\nyes\n",
    ] {
        assert_eq!(desk.read(list, "").inputs().len(), 3, "{list}");
    }
    desk.read("hello\nno\nyes\n", "");
    desk.said(&["warning", "`hello` as the header", "<header no>"]);
}

#[test]
fn arff_cells_lose_their_quotes_and_remarks() {
    let rows = "1,'no, way'\n% a remark\n2, \"no, way\" % another\n\n3,'it\\'s 5%'\n";
    let (desk, head) = (
        Desk::new(),
        "@relation r\n@attribute x numeric\n@attribute y string\n@data\n",
    );
    assert_eq!(
        labels(&desk.read(format!("{head}{rows}"), "")),
        ["no, way", "no, way", "it's 5%"]
    );
    desk.refuses(
        format!("{head}1,a\n2,'b\n"),
        "",
        &["line 6", "never closed"],
    );
}

#[test]
fn fasta_labels_by_key_always_count_and_those_from_prose_draw_a_warning() {
    let desk = Desk::new();
    assert_eq!(
        labels(&desk.read(">a label=x\nAC\n>b label=y\nGT\n>c label=z\nTT\n", "need")),
        ["x", "y", "z"]
    );
    desk.read(
        ">a some virus, complete genome\nAC\n>b some gene, partial cds\nGT\n>c a phage, whole genome\nTT\n",
        "need",
    );
    desk.said(&["warning", "`genome`", "<labels>"]);
}

#[test]
fn near_relations_of_the_formats_are_refused_by_name() {
    let desk = Desk::new();
    desk.refuses("@r0\nACGT\n+\nIIII\n", "", &["FASTQ", "FASTA"]);
    desk.refuses("1,2 1:0.5 3:1\n", "", &["line 1", "several labels"]);
    desk.refuses(
        "svm_type c_svc\nkernel_type rbf\n",
        "",
        &["mercer libsvm predict"],
    );
}

#[test]
fn sound_has_the_same_levels_in_every_width() {
    let desk = Desk::new();
    let levels = |bytes: &[u8]| signals(&desk.read(bytes, "")).readings().values().to_vec();
    for bits in [8, 16, 24, 32] {
        let spec = hound::WavSpec {
            channels: 2,
            sample_rate: 4,
            bits_per_sample: bits,
            sample_format: hound::SampleFormat::Int,
        };
        let mut bytes = std::io::Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
        [1, -2]
            .into_iter()
            .for_each(|sample: i32| writer.write_sample(sample << (bits - 2)).unwrap());
        writer.finalize().unwrap();
        assert_eq!(levels(bytes.get_ref()), [0.5, -1.0], "{bits}");
    }
    // 64-bit floats at 4 Hz, after a chunk of odd size, with the size that a pipe gets.
    let head = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x03\0\x01\0\x04\0\0\0\x20\0\0\0\x08\0\x40\0note\x01\0\0\0x\0data";
    let floats = |size: u32| {
        [
            &head[..],
            &size.to_le_bytes(),
            &0.5_f64.to_le_bytes(),
            &(-1_f64).to_le_bytes(),
        ]
        .concat()
    };
    assert_eq!(
        [levels(&floats(16)), levels(&floats(u32::MAX))],
        [[0.5, -1.0]; 2]
    );
    desk.refuses(floats(24), "", &["cut short"]);
    assert!(corrupt("a.wav", &floats(16), 300, "") > 50);
}
