//! A study's FCS files: folders, pooled tubes, markers, and copies with a further channel.

use mercer_io::Annotation;

use crate::fcs::File;
use crate::*;

fn tube(values: &[f32]) -> Vec<u8> {
    File::floats(&["FL1|$P1S|CD4", "FL2|$P2S|CD8"], values).bytes()
}

fn with_labels(desk: &Desk, table: &str, more: &str) -> ReadOptions {
    let mut given = options(more);
    let path = desk.put("labels.csv", table);
    given.set("labels", path.to_str().unwrap()).unwrap();
    given
}

fn three_tubes() -> Desk {
    let desk = Desk::new();
    desk.put("tubes/a1.fcs", tube(&[1.0, 2.0]));
    desk.put("tubes/a2.FCS", tube(&[3.0, 4.0, 5.0, 6.0]));
    desk.put("tubes/b1.fcs.gz", gzip(tube(&[7.0, 8.0])));
    desk.put("tubes/._a1.fcs", "a hidden twin");
    desk.put("tubes/notes.txt", "not data");
    desk
}

#[test]
fn a_folder_or_a_pattern_is_labelled_by_the_names_of_its_files() {
    let desk = three_tubes();
    let unlabelled = desk.open("tubes", &options("")).unwrap();
    assert_eq!(ids(&unlabelled), ["a1.fcs", "a2.FCS", "b1.fcs.gz"]);
    for table in [
        "id,label\nb1,well\na1,sick\na2,sick\n",
        "name,label\nC:\\run\\b1.fcs,well\ntubes/a1.fcs,sick\na2.fcs,sick\n",
    ] {
        let data = desk.open("tubes", &with_labels(&desk, table, "")).unwrap();
        assert_eq!(labels(&data), ["well", "sick", "sick"]);
        assert_eq!(bags(&data).bag(0), [7.0, 8.0]);
    }
    let given = with_labels(&desk, "id,label\nb1,well\na1,sick\n", "");
    assert_eq!(ids(&desk.open("tubes/a1*", &given).unwrap()), ["a1"]);
    desk.said(&["warning", "`b1`"]);
    let refusal = |name| desk.open(name, &given).unwrap_err().to_string();
    mentions(&refusal("tubes"), &["labels.csv", "no label for `a2.FCS`"]);
    mentions(&refusal("tubes/c*.fcs"), &["none matches"]);
}

#[test]
fn files_that_share_an_id_are_pooled() {
    let desk = three_tubes();
    let table = "id,file,label,run\na,tubes/a1.fcs,sick,1\nb,tubes/b1.fcs.gz,well,2\n\
                 a,tubes/a2.FCS,sick,1\n";
    let from_sheet = desk.read(table, "batch=run");
    assert_eq!(bags(&from_sheet).bag(0), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(from_sheet.batches().unwrap(), ["1", "2"]);
    let given = with_labels(&desk, table, "batch=run");
    let from_folder = desk.open("tubes", &given).unwrap();
    assert_eq!(summary(&from_folder), summary(&from_sheet));
    assert_eq!(from_folder.batches(), from_sheet.batches());
    let unlabelled = with_labels(&desk, "file,run\na1,3\na2,3\nb1,4\n", "");
    let like = unlabelled.like(from_folder.inputs().kind(), None, from_folder.recipe());
    let new = desk.open("tubes", &like).unwrap();
    assert_eq!(new.batches().unwrap(), ["3", "3", "4"]);
    assert!(new.targets().is_none());
    assert_eq!(bags(&desk.read(table, "subsample=2")).range(0).len(), 2);
    desk.refuses(table.replace("FCS,sick", "FCS,well"), "", &["two labels"]);

    // A model of release 0.1 took each row as an example.
    let mut recipe = from_sheet.recipe().clone();
    recipe.remove("pools-files");
    let as_released = options("").like(from_sheet.inputs().kind(), None, &recipe);
    assert_eq!(ids(&desk.attempt(table, &as_released).unwrap()).len(), 3);
}

#[test]
fn a_marker_is_followed_to_another_channel() {
    let desk = Desk::new();
    let first = desk.read(tube(&[1.0, 2.0]), "");
    assert_eq!(first.columns().unwrap(), ["FL1", "FL2"]);
    assert_eq!(first.column_titles(), ["CD4", "CD8"]);
    let like_first = |names: &[&str], given| {
        desk.read_like(File::floats(names, &[20.0, 10.0]).bytes(), given, &first)
    };
    for names in [
        ["FL1|$P1S|CD8", "FL2|$P2S|cd-4"],
        ["FL2|$P1S|CD8 PE", "FL1"],
        ["B530|$P1S|CD8", "R670|$P2S|CD4"],
    ] {
        assert_eq!(bags(&like_first(&names, "").unwrap()).bag(0), [10.0, 20.0]);
    }
    let other_panel = ["FL1|$P1S|CD45", "FL2|$P2S|CD8"];
    let refusal = like_first(&other_panel, "").unwrap_err().to_string();
    mentions(&refusal, &["`CD45`", "`CD4`"]);
    assert!(like_first(&other_panel, "columns=FL1,FL2").is_ok());

    desk.put("a.fcs", tube(&[1.0, 2.0]));
    let swapped = File::floats(&["FL1|$P1S|CD8", "FL2|$P2S|CD4"], &[2.0, 1.0]);
    desk.put("b.fcs", swapped.bytes());
    let cohort = desk.read("file\na.fcs\nb.fcs\n", "");
    assert_eq!(bags(&cohort).points().values(), [1.0, 2.0, 1.0, 2.0]);
    desk.said(&["b.fcs", "matched by marker"]);
}

#[test]
fn channels_that_measure_no_cell_are_left_out() {
    let desk = Desk::new();
    for file in 0..3_u8 {
        let event = |at: u8| {
            let noise = f32::from(at).sin();
            [200.0 * noise, noise, noise, at.into(), file.into(), 0.0]
        };
        let names = ["FL1", "Event #", "HDR-T", "Ticks", "Rack", "Unused"];
        let events: Vec<f32> = (0..30).flat_map(event).collect();
        desk.put(
            &format!("t/{file}.fcs"),
            File::floats(&names, &events).bytes(),
        );
    }
    let data = desk.open("t", &options("")).unwrap();
    assert_eq!(data.columns().unwrap(), ["FL1", "Unused"]);
    desk.said(&["`Event #`, `HDR-T`, `Ticks`, `Rack`", "<arcsinh 150>"]);
    let chosen = desk.open("t", &options("columns=Rack")).unwrap();
    assert_eq!(bags(&chosen).bag(2)[0], 2.0);
    desk.read(File::floats(&["Nd142Di"], &[900.0]).bytes(), "");
    desk.said(&["mass cytometry", "<arcsinh 5>"]);
}

#[test]
fn amplifiers_gains_and_mixed_byte_orders_follow_the_standard() {
    let desk = Desk::new();
    let value = |text: &str, data: &[u8]| {
        let text = format!("$PAR|1|$TOT|1|$P1N|A|$P1R|1024|{text}");
        bags(&desk.read(File::new(&text, data.to_vec()).bytes(), "")).bag(0)[0]
    };
    let float = "$BYTEORD|1,2,3,4|$DATATYPE|F|$P1B|32|$P1E|4,1";
    assert_eq!(value(float, &512_f32.to_le_bytes()), 512.0);
    let integer = "$BYTEORD|1,2|$DATATYPE|I|$P1B|16|$P1E|4,1|$P1G|8";
    assert_close(&[value(integer, &512_u16.to_le_bytes())], &[100.0]);
    let [a, b, c, d] = 0.1_f32.to_le_bytes();
    for (order, bytes) in [("3,4,1,2", [c, d, a, b]), ("2,1,4,3", [b, a, d, c])] {
        let text = format!("$BYTEORD|{order}|$DATATYPE|F|$P1B|32");
        assert_eq!(value(&text, &bytes), f64::from(0.1_f32));
    }
    let mut bytes = tube(&[1.0, 2.0]);
    bytes[34..42].copy_from_slice(b"99999999");
    let keyword = bytes.windows(8).position(|it| it == b"$ENDDATA").unwrap();
    bytes[keyword + 9..keyword + 17].copy_from_slice(b"99999999");
    assert_eq!(bags(&desk.read(bytes, "")).bag(0), [1.0, 2.0]);
}

#[test]
fn spillover_is_read_as_other_programs_write_it() {
    let desk = Desk::new();
    let file = |more: &str| File::floats(&["PE-A", &format!("7-AAD{more}")], &[15.0, 25.0]).bytes();
    for table in [
        ",Comp-PE-A :: CD3,Comp-7-AAD\nComp-PE-A :: CD3,1,0.5\nComp-7-AAD,0.25,1\n",
        "# PE-A,7-AAD\n1,0.5\n0.25,1\n",
        "\"\",\"PE.A\",\"X7.AAD\"\n\"7-AAD\",0.25,1\n\"PE-A\",1,0.5\n",
        "PE-A;7-AAD\n100,0 %;50%\n25%;100%\n",
    ] {
        let mut given = options("");
        let path = desk.put("spill.csv", table);
        given.set("spillover", path.to_str().unwrap()).unwrap();
        let data = desk.attempt(file(""), &given).unwrap();
        assert_close(bags(&data).bag(0), &[10.0, 20.0]);
    }
    let named = desk.read(file("|$COMP|2,PE-A,7-AAD,1,0.5,0.25,1"), "compensate=yes");
    assert_close(bags(&named).bag(0), &[10.0, 20.0]);
    desk.refuses(file("|$COMP|2,1,0.5,0.25,1"), "compensate=yes", &["$COMP"]);
}

#[test]
fn a_copy_has_the_events_of_its_original_and_one_channel_more() {
    let desk = Desk::new();
    let text = "$BYTEORD|4,3,2,1|$DATATYPE|I|$PAR|2|$TOT|2|$P1N|A|$P1B|16|$P1R|1024|$P1E|4,1|\
                $P2N|B|$P2S|CD45||RA|$P2B|16|$P2R|1024|$P2G|2";
    let integers = File::new(text, vec![2, 0, 0, 9, 1, 0, 128, 7]);
    for original in [tube(&[0.1, -2.0, 3.0, 4.5]), integers.bytes()] {
        let path = desk.put("a.fcs", original);
        let (data, origins) =
            mercer_io::read_with_origins(&path, &options(""), &desk.context).unwrap();
        let folder = desk.folder.path().join("copies");
        for (annotation, channel, values) in [
            (Annotation::Population, "mercer_population", [3.0, 0.0]),
            (Annotation::Contribution, "mercer_contribution", [-0.5, 2.0]),
        ] {
            origins
                .write_fcs(&folder, annotation, &|_| values.to_vec(), &desk.context)
                .unwrap();
            let copy = desk.open("copies/a.fcs", &options("")).unwrap();
            assert_close(bags(&copy).bag(0), bags(&data).bag(0));
            assert_eq!(copy.column_titles(), data.column_titles());
            let added = desk.open("copies/a.fcs", &options(&format!("columns={channel}")));
            assert_eq!(bags(&added.unwrap()).bag(0), values);
        }
        let in_place = origins.check_fcs(desk.folder.path(), &desk.context);
        mentions(&in_place.unwrap_err().to_string(), &["overwritten"]);
    }
}

#[test]
fn values_go_back_to_the_events_that_were_drawn_from_pooled_files() {
    let desk = three_tubes();
    let sheet = desk.put("sheet.csv", "id,file\na,tubes/a1.fcs\na,tubes/a2.FCS\n");
    let given = options("subsample=2");
    let (data, origins) = mercer_io::read_with_origins(&sheet, &given, &desk.context).unwrap();
    let firsts = |_| bags(&data).points().iter().map(|point| point[0]).collect();
    let folder = desk.folder.path().join("copies");
    origins
        .write_fcs(&folder, Annotation::Population, &firsts, &desk.context)
        .unwrap();
    let copies = desk.open("copies", &options("columns=FL1,mercer_population"));
    let events = bags(&copies.unwrap()).points().clone();
    assert_eq!(events.iter().filter(|it| it[1] == it[0]).count(), 2);
    assert_eq!(events.iter().filter(|it| it[1] == -1.0).count(), 1);
}
