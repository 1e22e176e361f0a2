//! Sample sheets.

use mercer::data::Kind;

use crate::*;

#[test]
fn a_sheet_reads_as_the_long_table_of_its_files() {
    let desk = Desk::new();
    desk.put("files/a.csv", "x,y\n1,2\n3,4\n");
    desk.put("files/b.csv.gz", gzip("Y;extra;X\n6,5;0;5\n"));
    desk.put(
        "files/c.npy",
        npy(&Matrix::from_rows(&[[7.0, 8.0]]).unwrap()),
    );
    let long = desk.read("id,label,x,y\na,p,1,2\na,p,3,4\nb,q,5,6.5\nc,p,7,8\n", "");
    let sheet = desk.read(
        "id,file,label,age\na,files/a.csv,p,1\nb,files\\b.csv.gz,q,2\nc,files/c.npy,p,3\n",
        "",
    );
    assert_eq!(summary(&sheet), summary(&long));
    desk.said(&["not used: `age`", "b.csv.gz: left out `extra`"]);
    desk.put("files/d.csv", "x\n1\n");
    desk.refuses("file\nfiles/a.csv\nfiles/d.csv\n", "", &["d.csv", "`y`"]);
    desk.put("files/d.csv", "x,y\n1,\n5,7\n");
    desk.refuses(
        "file\nfiles/a.csv\nfiles/d.csv\n",
        "",
        &["d.csv: line 2, column `y`"],
    );
    assert_eq!(
        bags(&desk.read("file\nfiles/a.csv\nfiles/d.csv\n", "missing=drop")).bag(1),
        [5.0, 7.0]
    );
    assert_close(
        bags(&desk.read("file\nfiles/a.csv\nfiles/d.csv\n", "missing=impute")).bag(1),
        &[1.0, 13.0 / 3.0, 5.0, 7.0],
    );
}

#[test]
fn streamed_files_are_copies_by_their_points_and_not_by_their_size() {
    let desk = Desk::new();
    let sheet = |name: &str, shifts: [usize; 4]| {
        let mut text = String::from("file,label\n");
        for (place, shift) in shifts.into_iter().enumerate() {
            let value = |row: usize, _| (row % 97 + shift) as f64;
            let bag = Matrix::from_fn(51_000 + place, 1, value);
            desk.put(&format!("{name}{place}.npy"), npy(&bag));
            text += &format!("{name}{place}.npy,{}\n", ["a", "b"][place % 2]);
        }
        let data = desk.read(&text, "");
        assert!(matches!(data.inputs(), Inputs::Cohort(_)));
        data
    };
    let training = sheet("old", [0, 50, 1, 51]);
    let mut options = mercer::Options::default();
    options.embedding = Some("mean:base=linear".parse().unwrap());
    let has_copies = |test: &Dataset| {
        let result = mercer::evaluate_on(&training, test, &options, &Context::default());
        let findings = result.unwrap().findings;
        findings.iter().any(|finding| finding.code == "duplicates")
    };
    assert!(!has_copies(&sheet("new", [2, 52, 3, 53])));
    assert!(has_copies(&sheet("copied", [2, 50, 3, 53])));
}

#[test]
fn large_sheets_stay_on_disk_and_stream_the_same_points() {
    let (desk, sheet) = (Desk::new(), "file\na.npy\nb.npy\n");
    let bag = |shift| Matrix::from_fn(110_000, 2, |row, column| (2 * row + column + shift) as f64);
    desk.put("a.npy", npy(&bag(0)));
    desk.put("b.npy", npy(&bag(1)));
    let data = desk.read(sheet, "");
    let Inputs::Cohort(cohort) = data.inputs() else {
        panic!("not streamed")
    };
    assert!(cohort.load().unwrap() == Bags::from_matrices(&[bag(0), bag(1)]).unwrap());
    let mut largest = 0;
    let mut watch = |points: Matrix, _: Option<&[f64]>| {
        largest = largest.max(points.rows());
        Ok(())
    };
    cohort.stream(0, &mut watch).unwrap();
    assert!(largest <= 4096);

    let (drawn, alone) = (
        desk.read(sheet, "subsample=500"),
        desk.read("file\nb.npy\n", "subsample=500"),
    );
    assert_eq!(
        (bags(&drawn).bag(1), drawn.inputs().points()),
        (bags(&alone).bag(0), 1000)
    );
    desk.put("b.npy", npy(&Matrix::from_fn(5, 2, |_, _| 0.0)));
    mentions(
        &cohort.load().unwrap_err().to_string(),
        &["b.npy", "changed"],
    );
}

#[test]
fn an_image_is_its_distinct_colours_with_weights() {
    let (desk, mut bytes) = (Desk::new(), Vec::new());
    let mut encoder = png::Encoder::new(&mut bytes, 2, 2);
    encoder.set_color(png::ColorType::Rgba);
    let pixels = [
        [255, 0, 0, 255],
        [0, 51, 0, 255],
        [255, 0, 0, 255],
        [9, 9, 9, 0],
    ];
    encoder
        .write_header()
        .unwrap()
        .write_image_data(pixels.as_flattened())
        .unwrap();
    desk.put("a.png", bytes);
    let data = desk.read("file\na.png\n", "");
    assert_close(bags(&data).bag(0), &[0.0, 0.2, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(bags(&data).weights().unwrap(), [1.0, 2.0]);
}

#[test]
fn sheets_hold_signals_histograms_and_texts_too() {
    let desk = Desk::new();
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 4,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(desk.put("a.wav", ""), spec).unwrap();
    [16384_i16, -32768]
        .into_iter()
        .for_each(|sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
    desk.put("b.csv", "t,level\n0,0.5\n0.25,-1\n");
    for sheet in ["file\na.wav\nb.csv\n", "file\nb.csv\na.wav\n"] {
        let data = desk.read(sheet, "");
        assert_eq!(signals(&data).axis()[..], [0.0, 0.25, 0.0, 0.25]);
        assert_eq!(signals(&data).readings().values(), [0.5, -1.0, 0.5, -1.0]);
    }
    desk.put("bins.csv", "low,high,count\n0,1,3\n1,4,1\n");
    let long = desk.read("id,low,high,count\nbins.csv,0,1,3\nbins.csv,1,4,1\n", "");
    assert_eq!(summary(&desk.read("file\nbins.csv\n", "")), summary(&long));
    desk.put("tree.txt", "(S (N a))\n");
    assert_eq!(
        desk.read("file\ntree.txt\n", "kind=tree").inputs().kind(),
        Kind::Tree
    );
}

#[test]
fn a_file_in_a_sheet_may_not_be_an_output() {
    let (desk, mut given) = (Desk::new(), options(""));
    given.outputs.push(desk.put("a.csv", "x\n1\n"));
    mentions(
        &desk
            .attempt("file\n./a.csv\n", &given)
            .unwrap_err()
            .to_string(),
        &["also an input"],
    );
}

#[test]
fn skip_is_for_the_sheet_if_it_fits_and_else_for_its_files() {
    let desk = Desk::new();
    desk.put("titled.csv", "Spectrum 1\n400,1.5\n401,2.5\n");
    desk.put("plain.csv", "x,y\n400,1.5\n401,2.5\n");
    for (sheet, given) in [
        ("file,label\ntitled.csv,a\n", "skip=1"),
        ("Study\n2024\nfile,label\nplain.csv,a\n", "skip=2"),
    ] {
        assert_eq!(
            bags(&desk.read(sheet, given)).bag(0),
            [400.0, 1.5, 401.0, 2.5],
            "{sheet}"
        );
    }
}

#[test]
fn points_keep_their_places_when_others_are_dropped_or_not_drawn() {
    let desk = Desk::new();
    let rows = |id: &str| {
        (0..20)
            .map(|row| format!("{id}{row},{}\n", if row % 3 == 1 { "" } else { "5" }))
            .collect::<String>()
    };
    desk.put("a.csv", format!("x,y\n{}", rows("")));
    for table in [
        format!("id,x,y\n{}{}", rows("a,"), rows("b,")),
        "file\na.csv\n./a.csv\n".to_owned(),
    ] {
        for given in [
            "missing=drop",
            "missing=drop subsample=4",
            "missing=impute subsample=4",
        ] {
            let path = desk.put("data.csv", &table);
            let (data, mercer_io::Origins { places, .. }) =
                mercer_io::read_with_origins(&path, &options(given), &desk.context).unwrap();
            // The first coordinate of each point is its place.
            let firsts = |bag| {
                bags(&data)
                    .bag(bag)
                    .iter()
                    .step_by(2)
                    .map(|&x| x as usize)
                    .collect::<Vec<_>>()
            };
            assert_eq!(places, [firsts(0), firsts(1)], "{given}");
        }
    }
}

#[test]
fn a_file_of_labels_leaves_the_places_of_points_alone() {
    let desk = Desk::new();
    let path = desk.put("points.csv", "id,x,y\na,1,1\na,,2\na,3,3\nb,4,4\n");
    let labels = desk.put("labels.csv", "id,label\nb,well\na,sick\n");
    let mut options = options("missing=drop");
    options.set("labels", labels.to_str().unwrap()).unwrap();
    let (_, mercer_io::Origins { places, .. }) =
        mercer_io::read_with_origins(&path, &options, &desk.context).unwrap();
    assert_eq!(places, [vec![0, 2], vec![0]]);
}

#[test]
fn remarks_on_many_files_come_once_and_keep_their_options() {
    let desk = Desk::new();
    desk.put("a.csv", "x;y\n0,5;1\n");
    desk.put("b.csv", "x;y\n1,5;2\n");
    desk.read("file\na.csv\nb.csv\n", "");
    desk.said(&["a.csv and 1 more: the numbers have decimal commas (see <decimal>)"]);
}
