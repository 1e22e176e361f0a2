//! Molecules, and what sequences and graphs carry beside their letters and labels.

use mercer::data::Kind;

use super::*;

fn smiles(data: &Dataset) -> Vec<&str> {
    let main = match data.inputs() {
        Inputs::Named(parts) => &parts[0].1,
        inputs => inputs,
    };
    let Inputs::Molecules(molecules) = main else {
        panic!("no molecules: {main:?}")
    };
    molecules.iter().map(|it| it.smiles()).collect()
}

#[test]
fn smiles_are_found_by_name_or_by_content() {
    let desk = Desk::new();
    for (content, given) in [
        ("SMILES,label\nCCO ,a\nC#N,b\n", ""),
        ("mol,label\nCCO,a\nC#N,b\n", ""),
        ("label;mol\na;CCO\nb;C#N\n", "smiles=mol"),
        ("mol,label\nCCO,a\nC#N,b\n", "embedding=wl"),
        ("CCO\nC#N\n", ""),
    ] {
        assert_eq!(
            smiles(&desk.read(content, given)),
            ["CCO", "C#N"],
            "{content}"
        );
    }
    for (content, given, kind) in [
        ("smiles,label\nCCO,a\nC#N,b\n", "text=smiles", Kind::String),
        (
            "smiles,label\nCCO,a\nC#N,b\n",
            "embedding=spectrum",
            Kind::String,
        ),
        ("smiles,label\n3,a\n5,b\n", "", Kind::Vector),
        (
            "port,x,label\nS,1,a\nC,5,b\nS,2,a\nS,7,a\n",
            "",
            Kind::Vector,
        ),
    ] {
        assert_eq!(desk.read(content, given).inputs().kind(), kind, "{content}");
    }
}

#[test]
fn other_columns_are_covariates_unless_they_only_name_rows() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!(
            "{i},name{i},{}O,{},{}\n",
            "C".repeat(i + 1),
            i * 7 % 5,
            i % 2
        )
    };
    let table = format!(
        "num,name,smiles,heat,label\n{}",
        (0..30).map(row).collect::<String>()
    );
    let data = desk.read(&table, "need");
    assert_eq!(data.columns().unwrap(), ["heat"]);
    let new = desk.read_like("heat,smiles\n3,CCN\n", "", &data).unwrap();
    assert_eq!(
        (new.inputs().kind(), smiles(&new)),
        (Kind::Mixed, vec!["CCN"])
    );
    for given in ["drop=heat", "columns=smiles", "embedding=morgan"] {
        assert_eq!(
            desk.read(&table, given).inputs().kind(),
            Kind::Molecule,
            "{given}"
        );
    }
}

#[test]
fn new_molecules_may_come_as_a_smi_file() {
    let desk = Desk::new();
    let first = desk.read("smiles,label\nCCO,a\nC#N,b\n", "");
    for content in [
        "CC(=O)O acid\nc1ccccc1 benzene\n",
        "name,smiles\nx,CC(=O)O\ny,c1ccccc1\n",
    ] {
        let new = desk.read_like(content, "", &first).unwrap();
        assert_eq!(smiles(&new), ["CC(=O)O", "c1ccccc1"]);
    }
}

#[test]
fn faulty_smiles_are_named_with_their_place() {
    let desk = Desk::new();
    let words = ["line 3", "`CC(C`", "position 3", "never closed"];
    desk.refuses("smiles,label\nCCO,a\nCC(C,b\n", "", &words);
    desk.read("smiles,label\nCCO,a\nCN(C)(C)C,b\n", "");
    desk.said(&["warning", "line 3", "position 2 has 4 bonds"]);

    let with_gap = "smiles,label\nCCO,a\n,b\nC#N,b\n";
    assert_eq!(smiles(&desk.read(with_gap, "")), ["CCO", "*", "C#N"]);
    desk.said(&["warning", "missing in 1 row"]);
    assert_eq!(smiles(&desk.read(with_gap, "missing=drop")), ["CCO", "C#N"]);
    desk.refuses(with_gap, "missing=refuse", &["line 3", "missing"]);
}

#[test]
fn dna_with_an_ambiguity_code_is_read_in_upper_case() {
    let sequence = "acgttgcatgcatttacggatcag";
    let data = Desk::new().read(format!("id,text\na,{sequence}\nb,{sequence}R\n"), "");
    let Inputs::Strings(strings) = data.inputs() else {
        panic!("no strings")
    };
    assert_eq!(strings[0], sequence.to_uppercase());
}

#[test]
fn a_fasta_header_may_end_with_its_split() {
    let desk = Desk::new();
    let fasta = |last: [&str; 2]| {
        let record = |i: usize| format!(">s{i}|{}|{}\nACGT\n", ["on", "off"][i % 2], last[i / 2]);
        (0..4).map(record).collect::<String>()
    };
    let data = desk.read(fasta(["training", "testing"]), "need");
    assert_eq!(labels(&data), ["on", "off", "on", "off"]);
    assert_eq!(ids(&data), ["s0", "s1", "s2", "s3"]);
    desk.read(fasta(["mouse", "rat"]), "need");
    desk.said(&["warning", "`mouse`", "<labels>"]);
}

#[test]
fn tu_attributes_are_read() {
    let desk = Desk::new();
    for (part, lines) in [
        ("A", "3, 4\n4, 3\n1, 2\n2, 1\n"),
        ("graph_indicator", "1\n1\n2\n2\n"),
        ("graph_attributes", "1.0, 5\n2.0, 6\n"),
        ("node_attributes", "1, 2\n3, 4\n5, 6\n7, 8\n"),
        ("edge_attributes", "0.5\n0.5\n9\n9\n"),
    ] {
        desk.put(&format!("g/g_{part}.txt"), lines);
    }
    let data = desk.open("g", &options("need")).unwrap();
    let (Inputs::Graphs(graphs), Some(Targets::Values(targets))) = (data.inputs(), data.targets())
    else {
        panic!("{data:?}")
    };
    assert_eq!(targets.values(), [1.0, 5.0, 2.0, 6.0]);
    assert_eq!(
        graphs[1].node_attributes().unwrap().values(),
        [5.0, 6.0, 7.0, 8.0]
    );
    assert_eq!(graphs[1].edge_attributes().unwrap().values(), [0.5]);

    desk.put("g/g_edge_attributes.txt", "1\n1\nnan\n1\n");
    let error = desk.open("g", &options("")).unwrap_err();
    mentions(
        &error.to_string(),
        &["g_edge_attributes.txt", "line 3", "`nan`"],
    );
}
