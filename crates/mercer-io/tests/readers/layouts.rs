//! Each layout of a table.

use mercer::data::{Histograms, Kind, Precomputed};

use crate::*;

fn histograms(data: &Dataset) -> &Histograms {
    let Inputs::Histograms(histograms) = data.inputs() else {
        panic!("no histograms: {:?}", data.inputs())
    };
    histograms
}

#[test]
fn rows_of_one_id_make_a_bag_wherever_they_are() {
    let table = "who,class,x,w,donor,n\n007,a,1,2,d1,1\n7,b,2,1,d2,0\n007,a,3,0,d1,1\n";
    let data = Desk::new().read(
        table,
        "id=who label=class weight=w group=donor example-weight=n",
    );
    assert_eq!(
        (bags(&data).bag(0), bags(&data).bag(1)),
        (&[1.0, 3.0][..], &[2.0][..])
    );
    assert_eq!(bags(&data).weights().unwrap(), [2.0, 0.0, 1.0]);
    assert_eq!(ids(&data), ["007", "7"]);
    assert_eq!(labels(&data), ["a", "b"]);
    assert_eq!(data.groups().unwrap(), ["d1", "d2"]);
    assert_eq!(data.weights().unwrap(), [1.0, 0.0]);
    assert_eq!(data.columns().unwrap(), ["x"]);
}

#[test]
fn the_kind_is_guessed_and_reported() {
    let desk = Desk::new();
    let far_apart = format!(
        "id,x\n{}",
        (0..3000)
            .map(|row| format!("{},1\n", row % 1500))
            .collect::<String>()
    );
    let cases = [
        (far_apart.as_str(), Kind::Distribution),
        ("id,x\na,1\nb,2\n", Kind::Vector),
        ("label,time,x\na,1,2\nb,1,3\n", Kind::Vector),
        ("id,Time,x\na,0,1\na,1,2\n", Kind::Signal),
        ("id,400,402.5,410\na,1,2,3\n", Kind::Signal),
        ("9,8,7,6,5,4,3,2.5\n1,2,3,1,2,3,1,2\n", Kind::Signal),
        ("id,low,high,count\na,0,1,2\n", Kind::Histogram),
        ("id,0-1,1-5\na,1,2\n", Kind::Histogram),
        ("label,message\na,hello\nb,good day\n", Kind::String),
        ("id,text\na,(S (N a))\n", Kind::Tree),
        ("id,1,2\n1,1,0.5\n2,0.5,1\n", Kind::Precomputed),
    ];
    for (table, kind) in cases {
        let guessed = desk.read(table, "");
        assert_eq!(guessed.inputs().kind(), kind, "{table}");
        desk.said(&[&format!("note: read as kind {kind}")]);
        assert_eq!(
            summary(&desk.read(table, &format!("kind={kind}"))),
            summary(&guessed)
        );
    }
    let field = desk.read("id,400,402,410\na,1,2,3\n", "embedding=l2:weights=[1,2,1]");
    assert_eq!(field.inputs().kind(), Kind::Vector);
    let hinted = desk.read("id,t,x\na,0,1\na,1,2\n", "embedding=mean:gamma=1");
    assert_eq!(bags(&hinted).bag(0), [0.0, 1.0, 1.0, 2.0]);
}

#[test]
fn text_columns_are_encoded_and_names_left_out() {
    let desk = Desk::new();
    let data = desk.read(
        "label,sex,age,site\na,m,30,2\nb,f,40,1\n",
        "categorical=site",
    );
    assert_eq!(
        data.columns().unwrap(),
        ["sex=f", "sex=m", "age", "site=1", "site=2"]
    );
    assert_eq!(
        dense(data.inputs()),
        [0.0, 1.0, 30.0, 0.0, 1.0, 1.0, 0.0, 40.0, 1.0, 0.0]
    );
    assert_eq!(ids(&data), ["0", "1"]);
    desk.said(&["category columns: `sex`, `site`"]);
    let rows: String = (0..30).map(|row| format!("patient{row},{row}\n")).collect();
    assert_eq!(
        desk.read(format!("name,x\n{rows}"), "").columns().unwrap(),
        ["x"]
    );
    desk.said(&["warning: left out the column `name`"]);
}

#[test]
fn missing_values_are_dropped_or_imputed_on_request() {
    let (desk, table) = (Desk::new(), "id,x,c\na,1,p\nb,NA,p\nc,5,\nd,3,q\n");
    assert_eq!(ids(&desk.read(table, "missing=drop")), ["a", "d"]);
    desk.said(&["dropped 2 rows"]);
    let imputed = desk.read(table, "missing=impute");
    assert_eq!(
        dense(imputed.inputs()),
        [
            [1.0, 1.0, 0.0, 0.0],
            [3.0, 1.0, 0.0, 0.0],
            [5.0, 0.0, 0.0, 1.0],
            [3.0, 0.0, 1.0, 0.0]
        ]
        .concat()
    );
    assert_eq!(
        ids(&desk.read("id,text\na,x\nb,\nc,y\n", "missing=drop")),
        ["a", "c"]
    );
}

#[test]
fn labels_that_are_nearly_the_same_draw_a_warning() {
    let desk = Desk::new();
    assert_eq!(
        labels(&desk.read("label,x\nSick,1\nsick,2\n", "")),
        ["Sick", "sick"]
    );
    desk.said(&["warning", "`Sick`, `sick`", "case or spaces"]);
    assert_eq!(
        labels(&desk.read("label,x\nsick ,1\nsick,2\n", "")),
        ["sick", "sick"]
    );
    desk.said(&["warning", "spaces"]);
}

#[test]
fn labels_may_be_several_numbers_or_in_their_own_file() {
    let desk = Desk::new();
    let several = desk.read("a,x,b\n1,0,2\n3,0,4\n", "label=b,a");
    assert_eq!(
        several.targets(),
        Some(&Targets::Values(
            Matrix::from_rows(&[[2.0, 1.0], [4.0, 3.0]]).unwrap()
        ))
    );
    for file in [
        "id,label\nr,no\np,yes\nq,yes\n",
        "yes\nyes\nno\n",
        "outcome\nyes\nyes\nno\n",
    ] {
        let mut given = options("need");
        given
            .set("labels", desk.put("labels.txt", file).to_str().unwrap())
            .unwrap();
        assert_eq!(
            labels(&desk.attempt("id,x\np,1\nq,2\nr,3\n", &given).unwrap()),
            ["yes", "yes", "no"],
            "{file}"
        );
    }
}

#[test]
fn long_and_wide_signals_agree() {
    let desk = Desk::new();
    let long = desk.read("id,t,v\na,850,1\nb,850,4\na,852,2\na,860,3\nb,852,5\n", "");
    for header in ["850,852,860", "850 nm,852 nm,860 nm", "X850,X852,X860"] {
        let wide = desk.read(format!("id,{header}\na,1,2,3\nb,4,5,\n"), "kind=signal");
        assert_eq!(summary(&wide), summary(&long));
    }
    let gappy = desk.read("id,t,u,v\na,2,1,\na,1,3,4\n", "");
    assert_eq!(
        format!("{:?}", signals(&gappy).readings().values()),
        "[3.0, 4.0, 1.0, NaN]"
    );
    desk.said(&["gaps", "example `a` at 2"]);
}

#[test]
fn a_word_that_spoils_an_axis_is_named() {
    let desk = Desk::new();
    let axis: String = (850..862).map(|place| format!(",{place}")).collect();
    let table = format!(
        "id,moisture{axis}\na{}\nb{}\n",
        ",1".repeat(13),
        ",2".repeat(13)
    );
    for given in ["", "kind=signal"] {
        desk.read(&table, given);
        desk.said(&["warning", "would be an axis", "`moisture`", "<drop>"]);
    }
    for given in ["drop=moisture", "covariates=moisture", "kind=vector"] {
        desk.read(&table, given);
        assert!(!desk.log.0.lock().unwrap().contains("warning"), "{given}");
    }
    assert_eq!(
        signals(&desk.read(&table, "drop=moisture"))
            .readings()
            .rows(),
        24
    );
}

#[test]
fn histograms_keep_their_bins() {
    let desk = Desk::new();
    let long = desk.read(
        "id,low,high,count\na,-1,1,0\nb,-1,1,2\na,1,3,5\nb,1,3,1\n",
        "",
    );
    assert_eq!(
        histograms(&long).centres().points().values(),
        [0.0, 2.0, 0.0, 2.0]
    );
    assert_eq!(
        histograms(&long).centres().weights().unwrap(),
        [0.0, 5.0, 2.0, 1.0]
    );
    assert_eq!(histograms(&long).widths().values(), [2.0; 4]);
    for header in ["-1-1,1-3", "\"[-1, 1)\",\"[1, 3]\"", "0,2"] {
        assert_eq!(
            summary(&desk.read(format!("id,{header}\na,0,5\nb,2,1\n"), "kind=histogram")),
            summary(&long)
        );
    }
    let square = desk.read("id,low1,low2,high1,high2,count\na,0,10,1,14,3\n", "");
    assert_eq!(histograms(&square).centres().bag(0), [0.5, 12.0]);
    assert_eq!(histograms(&square).widths().values(), [1.0, 4.0]);
    let named = desk.read("id,low,medium,high\na,1,0,2\n", "embedding=hellinger");
    assert_eq!(histograms(&named).centres().bag(0), [0.0, 1.0, 2.0]);
}

#[test]
fn kernel_values_line_up_with_the_training_ids() {
    let desk = Desk::new();
    let expect = |data: &Dataset, rows: &[[f64; 2]]| {
        let Inputs::Precomputed(found) = data.inputs() else {
            panic!("no kernel values")
        };
        assert_eq!(
            *found,
            Precomputed::new(Matrix::from_rows(rows).unwrap()).unwrap()
        );
    };
    let train = desk.read("id,label,b,a\na,x,0.5,1\nb,y,2,0.5\n", "kind=precomputed");
    expect(&train, &[[1.0, 0.5], [0.5, 2.0]]);
    expect(
        &desk.read_like("id,b,a\nnew,0.2,0.1\n", "", &train).unwrap(),
        &[[0.1, 0.2]],
    );
    expect(
        &desk.read("1 0:1 1:1 2:0.5\n2 0:2 1:0.5 2:2\n", "kind=precomputed"),
        &[[1.0, 0.5], [0.5, 2.0]],
    );
}

#[test]
fn covariates_become_named_inputs() {
    let desk = Desk::new();
    desk.put("a.csv", "x\n1\n2\n");
    desk.put("b.csv", "x\n3\n");
    let sheet = "file,label,age,sex\na.csv,p,30,m\nb.csv,q,40,f\n";
    let long = "id,label,x,age,sex\na,p,1,30,m\na,p,2,30,m\nb,q,3,40,f\n";
    for (table, main) in [(sheet, "file"), (long, "points")] {
        for given in [
            "covariates=age,sex",
            "embedding=sum(mean:input=MAIN;identity:input=covariates)",
        ] {
            let data = desk.read(table, &given.replace("MAIN", main));
            let again = desk.read_like(table, "", &data).unwrap();
            let Inputs::Named(parts) = data.inputs() else {
                panic!("not mixed")
            };
            assert_eq!([&parts[0].0, &parts[1].0], [main, "covariates"]);
            assert_eq!(dense(&parts[1].1), [30.0, 0.0, 1.0, 40.0, 1.0, 0.0]);
            assert_eq!(data.columns().unwrap(), ["x", "age", "sex=f", "sex=m"]);
            assert_eq!(summary(&again), summary(&data));
        }
    }
    let data = desk.read(sheet, "embedding=sum(mean:input=file;identity:input=age)");
    let Inputs::Named(parts) = data.inputs() else {
        panic!("not mixed")
    };
    assert_eq!(
        (parts[1].0.as_str(), dense(&parts[1].1)),
        ("age", &[30.0, 40.0][..])
    );
    desk.said(&["not used: `sex`"]);
}
