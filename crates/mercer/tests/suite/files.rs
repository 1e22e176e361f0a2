//! Model files, whole and damaged.

use std::io::{Cursor, Read, Write};

use mercer::{Model, Options};

use crate::made::{self, Dice, decisions, fit, labelled};

#[test]
fn no_damaged_model_loads_and_predicts_differently() {
    let data = labelled(made::bags(12, 1));
    let model = fit(&data, &made::fixed("mean:gamma=1", "gaussian", "svc"));
    let bytes = model.to_bytes().unwrap();
    let want = decisions(&model, &data);
    let mut dice = Dice(2);
    let mut refused = 0;
    for round in 0..1000 {
        let mut damaged = bytes.clone();
        let at = dice.below(bytes.len());
        match round % 4 {
            0 => damaged[at] ^= 1 << dice.below(8),
            1 => damaged.truncate(at),
            2 => damaged
                .iter_mut()
                .skip(at)
                .take(8)
                .for_each(|byte| *byte = 0xff),
            _ => damaged.insert(at, dice.below(256) as u8),
        }
        match Model::from_bytes(&damaged) {
            Ok(model) => assert_eq!(decisions(&model, &data), want, "round {round}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 800);
}

#[test]
fn a_short_a_newer_and_a_foreign_file_are_told_apart() {
    let bytes = fit(&labelled(made::bags(12, 3)), &Options::default())
        .to_bytes()
        .unwrap();
    let mut manifest = String::new();
    zip::ZipArchive::new(Cursor::new(&bytes))
        .unwrap()
        .by_name("manifest.json")
        .unwrap()
        .read_to_string(&mut manifest)
        .unwrap();
    let mut newer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    newer
        .start_file(
            "manifest.json",
            zip::write::SimpleFileOptions::DEFAULT
                .compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
    newer
        .write_all(
            manifest
                .replace("\"version\":2", "\"version\":99")
                .as_bytes(),
        )
        .unwrap();
    let newer = newer.finish().unwrap().into_inner();
    for (bytes, cause) in [
        (&bytes[..bytes.len() / 2], "cut short"),
        (&newer, "newer release"),
        (b"id,label\n1,a\n", "not a Mercer model"),
    ] {
        let refusal = Model::from_bytes(bytes).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_section_from_a_newer_release_is_refused_and_not_passed_over() {
    let options = made::fixed("mean:gamma=1", "gaussian", "svc");
    let bytes = fit(&labelled(made::bags(12, 1)), &options)
        .to_bytes()
        .unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(&bytes)).unwrap();
    let mut newer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &[u8]| {
        let stored = zip::write::SimpleFileOptions::DEFAULT
            .compression_method(zip::CompressionMethod::Stored);
        newer.start_file(name, stored).unwrap();
        newer.write_all(content).unwrap();
    };
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).unwrap();
        let name = String::from_utf8(entry.name_raw().to_vec()).unwrap();
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        if name == "manifest.json" {
            let manifest = String::from_utf8(content).unwrap();
            let listed = manifest.replace(r#""arrays":["#, r#""arrays":["sections/later/x","#);
            content = listed.into_bytes();
        } else if name == "origins.npy" {
            add("sections/later/x.npy", &content);
        }
        add(&name, &content);
    }
    let newer = newer.finish().unwrap().into_inner();
    let refusal = Model::from_bytes(&newer).unwrap_err().to_string();
    assert!(refusal.contains("newer release"), "{refusal}");
}
