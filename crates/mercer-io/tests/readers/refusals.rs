//! Bad input gets an error with the file, the place, the cause and the cure.

use mercer::ErrorKind;

use crate::*;

#[test]
fn bad_tables_are_refused_with_their_place() {
    let desk = Desk::new();
    let cases: [(&str, &str, &[&str]); 22] = [
        ("", "", &["data.csv", "empty"]),
        ("id,label,x\n", "", &["no rows"]),
        (
            "id,class,x\na,1,2\n",
            "need",
            &["no label column", "<label>", "`class`"],
        ),
        (
            "id,x\na,2\n",
            "group=donor",
            &["no column `donor`", "<group>", "`x`"],
        ),
        ("id,x\na,2\n", "drop=y", &["no column `y`"]),
        (
            "id,x\na,1\na,two\n",
            "",
            &["line 3", "`x`", "`two`", "not a number"],
        ),
        (
            "id,x\na,1\na,NaN\n",
            "",
            &["line 3", "`x`", "NaN", "<missing "],
        ),
        ("id,x\na,1\na,-inf\n", "", &["line 3", "infinite"]),
        ("id,x\na,1\na,1e200\n", "", &["line 3", "limit"]),
        ("id,x,y\na,1,2\na,1\n", "", &["line 3", "ends after 2 of 3"]),
        (
            "id,x\na,1\nb,2\nc,oops\n",
            "missing=refuse",
            &["line 4", "<categorical>"],
        ),
        (
            "x,day\n1,01/02/2024\n2,03/04/2024\n",
            "",
            &["`day`", "`01/02/2024`", "<dates day-first>"],
        ),
        ("id,x,x\na,1,2\n", "", &["both called `x`"]),
        (
            "id,label,x\na,p,1\nb,q,1\na,q,2\n",
            "",
            &["line 4", "`a` has two labels", "`p` and `q`"],
        ),
        (
            "label,x\n1.5,1\nNA,2\n",
            "need missing=refuse",
            &["line 3", "`label`", "missing"],
        ),
        (
            "label,x\np,1\nq,2\n",
            "kind=distribution",
            &["no column `id`", "<id>"],
        ),
        (
            "id,x,w\na,1,1\na,2,-1\n",
            "weight=w",
            &["line 3", "`w`", "negative"],
        ),
        (
            "id,x,w\na,1,0\na,2,0\nb,1,1\n",
            "weight=w",
            &["`a`", "all zero"],
        ),
        ("id,t,v\na,1,0\na,1,2\n", "", &["`a` has two readings at 1"]),
        ("id,low,high,count\na,2,1,5\n", "", &["line 2", "`high`"]),
        ("id,text\na,(S (N a)\n", "kind=tree", &["line 2", "closing"]),
        (
            "file,label\nnone.csv,a\n",
            "",
            &["line 2", "none.csv", "relative to the sheet"],
        ),
    ];
    for (table, given, words) in cases {
        desk.refuses(table, given, words);
    }
    desk.refuses([0_u8, 1, 0, 0, 7, 0, 0, 200].repeat(20), "", &["binary"]);
    desk.refuses(&gzip("id,x\na,1\n".repeat(100))[..30], "", &["cut short"]);
    assert_eq!(
        desk.open("absent.csv", &options("")).unwrap_err().kind(),
        ErrorKind::Io
    );
}

#[test]
fn example_weights_must_be_positive_somewhere() {
    let desk = Desk::new();
    desk.refuses("x,n\n1,0\n2,0\n", "example-weight=n", &["all zero"]);
    desk.refuses(
        "x,n\n1,1\n2,-2\n",
        "example-weight=n",
        &["line 3", "negative"],
    );
}

#[test]
fn options_that_are_unknown_or_would_not_act_are_bad_usage() {
    for (name, value) in [
        ("colour", "red"),
        ("missing", "guess"),
        ("arcsinh", "-5"),
        ("subsample", "0"),
        ("kind", "x"),
    ] {
        assert_eq!(
            ReadOptions::default().set(name, value).unwrap_err().kind(),
            ErrorKind::Usage,
            "{name}"
        );
    }
    let desk = Desk::new();
    for (content, given) in [
        ("id,x\na,1\n", "weight=x"),
        ("id,text\na,b\n", "arcsinh=5"),
        ("1 1:2\n", "id=a"),
    ] {
        assert_eq!(
            desk.attempt(content, &options(given)).unwrap_err().kind(),
            ErrorKind::Usage,
            "{given}"
        );
    }
}

#[test]
fn limits_are_named() {
    let mut desk = Desk::new();
    desk.refuses(
        format!("x{}\n", ",1".repeat(2_000_000)),
        "delimiter=comma",
        &["columns are over the limit"],
    );
    let rows: String = (0..1001).map(|row| format!("{row}\n")).collect();
    desk.refuses(
        format!("site\n{rows}"),
        "categorical=site",
        &["1001 categories", "limit of 1000"],
    );
    desk.context = Context::default().with_memory(4000);
    assert_eq!(
        desk.attempt(format!("x\n{rows}"), &options(""))
            .unwrap_err()
            .kind(),
        ErrorKind::Memory
    );
}

#[test]
fn reading_stops_when_cancelled() {
    let desk = Desk::new();
    desk.context.cancel();
    for content in ["id,x\na,1\n", "1 1:2\n", ">a\nACGT\n"] {
        assert_eq!(
            desk.attempt(content, &options("")).unwrap_err().kind(),
            ErrorKind::Interrupted
        );
    }
}
