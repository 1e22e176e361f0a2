//! Bad data and bad usage: a clear message, the right exit code, and no output file.

use std::fs::File;

use crate::Desk;

#[test]
fn bad_data_is_named_with_its_place() {
    let desk = Desk::new();
    for (text, flags, words) in [
        ("", "", &["empty"][..]),
        ("id,x\na,1\na,2\nb,3\n", "", &["label"]),
        (
            "id,label,x\na,u,1\na,u,oops\nb,v,3\n",
            "",
            &["line 3", "oops"],
        ),
        ("id,label,x\na,u,1\na,u,NaN\nb,v,3\n", "", &["line 3"]),
        ("id,label,x\na,u,1\na,v,2\nb,v,3\n", "", &["line 3", "`a`"]),
        ("id,label,x\na,u,1\na,u,2\nb,u,3\n", "", &["one class"]),
        (
            "id,label,x,w\na,u,1,1\na,u,2,-1\nb,v,3,1\n",
            "--weight w",
            &["line 3", "negative"],
        ),
        (
            "id,label,x,w\na,u,1,0\na,u,2,0\nb,v,3,1\n",
            "--weight w",
            &["`a`", "zero"],
        ),
        ("label,x,w\nu,1,0\nv,3,0\n", "--example-weight w", &["zero"]),
    ] {
        desk.write("bad.csv", text);
        desk.refuses(
            &format!("fit bad.csv -o m.mercer {flags}"),
            1,
            &[words, &["bad.csv"]].concat(),
        );
        assert_eq!(desk.files(), 2);
    }
}

#[test]
fn bad_options_are_refused_with_what_is_allowed() {
    let desk = Desk::new();
    for (flags, word) in [
        ("--embedding average", "mean"),
        ("--embedding mean:sigma=1", "gamma"),
        ("--embedding identity", "vector"),
        ("--kernel gaussian:gamma=-1", "above 0"),
        ("--kernel gaussian:gamma=nan", "above 0"),
        ("--learner svc:epsilon=0.1", "no parameter `epsilon`"),
        ("--learner ridge --task classify", "regress"),
        ("--class-weight huge=2", "small"),
        ("--folds 1", "at least 2"),
        ("--learner one-class --folds 3", "no effect"),
        ("--learner logistic --no-calibration", "no effect"),
        ("--embedding mean:alpha=3", "`gaussian` has no parameter"),
        ("--report ./m.mercer", "two outputs"),
        ("--memory lots", "2G"),
    ] {
        desk.refuses(
            &format!("fit bags.csv --drop donor -o m.mercer {flags}"),
            2,
            &[word],
        );
    }
    desk.refuses(
        "gram bags.csv --drop donor --kernel gaussian:gamma=1,2",
        2,
        &["one value"],
    );
    desk.refuses("gram bags.csv --drop donor --memory 2K", 1, &["--memory"]);
    assert_eq!(desk.files(), 1);
}

#[test]
fn a_cache_that_can_keep_nothing_draws_a_warning() {
    let desk = Desk::new();
    let said = |data: &str| {
        let output = desk.run(&format!(
            "gram {data} --embedding mean:gamma=1:error=0.2 --cache kept --quiet"
        ));
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(said("bags.csv --drop donor").contains("--cache has nothing to keep for bags.csv"));
    assert!(!desk.path("kept").exists());

    for bag in 1..=3 {
        let points: String = (0..70_000)
            .map(|i| format!("{}\n", f64::from(i * bag % 997) / 99.0))
            .collect();
        desk.write(&format!("{bag}.csv"), &format!("x\n{points}"));
    }
    desk.write("sheet.csv", "file\n1.csv\n2.csv\n3.csv\n");
    assert!(!said("sheet.csv").contains("--cache"));
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let desk = Desk::new();
    let before = std::fs::read(desk.path("bags.csv")).unwrap();
    desk.refuses("fit bags.csv --drop donor -o ./bags.csv", 2, &["bags.csv"]);
    let redirected = desk
        .command("fit - --drop donor -o bags.csv")
        .stdin(File::open(desk.path("bags.csv")).unwrap())
        .output();
    assert_eq!(redirected.unwrap().status.code(), Some(2));
    assert_eq!(std::fs::read(desk.path("bags.csv")).unwrap(), before);
}
