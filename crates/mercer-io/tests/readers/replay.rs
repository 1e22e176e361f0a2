//! New data is read as the earlier data was.

use mercer::data::Kind;

use crate::*;

#[test]
fn columns_are_matched_by_name() {
    let desk = Desk::new();
    let first = desk.read(
        "who,class,donor,x,y\na,p,d,1,2\na,p,d,3,4\n",
        "id=who label=class group=donor",
    );
    let next = desk
        .read_like("Y,note,who,x\n6,fine,b,5\n", "", &first)
        .unwrap();
    assert_eq!(bags(&next).bag(0), [5.0, 6.0]);
    assert_eq!(
        (next.columns(), next.id(0), next.targets()),
        (first.columns(), "b".into(), None)
    );
    let refusal = |table, given| {
        desk.read_like(table, given, &first)
            .unwrap_err()
            .to_string()
    };
    mentions(&refusal("who,x,z\nb,1,2\n", ""), &["missing: `y`", "`z`"]);
    mentions(
        &refusal("who,x,y\nb,1,2\n", "need"),
        &["no label column `class`"],
    );
    let renamed = desk
        .read_like("name,u,v\nc,1,2\n", "id=name columns=v,u", &first)
        .unwrap();
    assert_eq!(
        (bags(&renamed).bag(0), renamed.id(0)),
        (&[2.0, 1.0][..], "c".into())
    );
}

#[test]
fn cells_that_spell_column_names_are_no_header() {
    // In the second, the cells spell only the parts of a name that has a comma.
    for table in [
        "x\tp\tq\nrow\t1\tp\tq\n",
        "a,p\tb,q\np\tu\np\tv\nz\tu\nz\tv\n",
    ] {
        let desk = Desk::new();
        let first = desk.read(table, "");
        assert_eq!(
            summary(&desk.read_like(table, "", &first).unwrap()),
            summary(&first)
        );
    }
}

#[test]
fn files_without_names_are_matched_by_place() {
    let (desk, array) = (Desk::new(), npy(&Matrix::from_rows(&[[1.0, 2.0]]).unwrap()));
    let (named, unnamed) = (desk.read("b,a\n1,2\n", ""), desk.read(&array, ""));
    assert_eq!(
        desk.read_like(&array, "", &named).unwrap().columns(),
        named.columns()
    );
    assert_eq!(
        dense(desk.read_like("b,a\n1,2\n", "", &unnamed).unwrap().inputs()),
        [1.0, 2.0]
    );
    mentions(
        &desk
            .read_like("a,b,c\n1,2,3\n", "", &unnamed)
            .unwrap_err()
            .to_string(),
        &["3 value columns", "has 2"],
    );
    let from_memory = options("").like(Kind::Vector, Some(&["a".to_owned()]), &Default::default());
    assert_eq!(
        dense(desk.attempt("b,a\n1,2\n", &from_memory).unwrap().inputs()),
        [2.0]
    );
}

#[test]
fn categories_and_imputed_values_are_those_of_training() {
    let desk = Desk::new();
    let first = desk.read("x,c\n1,q\n3,p\n,q\n", "missing=impute");
    let next = desk
        .read_like("c,x\nq,\nnew,100\n,7\n", "", &first)
        .unwrap();
    assert_eq!(
        dense(next.inputs()),
        [2.0, 0.0, 1.0, 100.0, 0.0, 0.0, 7.0, 0.0, 0.0]
    );
    desk.said(&["new categories", "`new`"]);
    assert!(
        desk.read_like("c,x\nq,\n", "missing=refuse", &first)
            .is_err()
    );
}

#[test]
fn samples_and_histograms_stand_in_for_each_other() {
    let (desk, points, bins) = (
        Desk::new(),
        "id,size\na,1\na,2\n",
        "id,low,high,count\na,0,1,2\n",
    );
    for (first, next, kind) in [
        (points, bins, Kind::Histogram),
        (bins, points, Kind::Distribution),
    ] {
        let first = desk.read(first, "");
        let next = desk.read_like(next, "", &first).unwrap();
        assert_eq!(
            (next.inputs().kind(), next.columns()),
            (kind, first.columns())
        );
    }
    assert!(
        desk.read_like(bins, "", &desk.read(points, "arcsinh=5"))
            .is_err()
    );
}

#[test]
fn wide_tables_follow_their_axis_or_else_their_names() {
    let desk = Desk::new();
    let spectra = desk.read("id,400,410,420\na,1,2,3\n", "");
    assert_eq!(
        signals(&desk.read_like("id,401,419\nb,1,2\n", "", &spectra).unwrap()).axis()[..],
        [401.0, 419.0]
    );
    let counts = desk.read("id,oak,ash\na,1,2\n", "kind=histogram");
    assert_eq!(
        summary(
            &desk
                .read_like("id,ash,elm,oak\na,2,9,1\n", "", &counts)
                .unwrap()
        ),
        summary(&counts)
    );
}

#[test]
fn preparation_is_replayed_with_its_seed() {
    let (desk, rows) = (
        Desk::new(),
        (0..50)
            .map(|row| format!("a,{row},{row}\n"))
            .collect::<String>(),
    );
    let table = format!("id,x,y\n{rows}");
    let first = desk.read(&table, "arcsinh=5,y=none subsample=10 seed=3");
    assert_eq!(first.inputs().points(), 10);
    bags(&first)
        .points()
        .iter()
        .for_each(|point| assert_close(&point[..1], &[(point[1] / 5.0).asinh()]));
    assert_eq!(
        summary(&desk.read_like(&table, "", &first).unwrap()),
        summary(&first)
    );
    assert_ne!(
        summary(&desk.read(&table, "arcsinh=5,y=none subsample=10 seed=4")),
        summary(&first)
    );
    assert_eq!(
        desk.read_like(&table, "subsample=all", &first)
            .unwrap()
            .inputs()
            .points(),
        50
    );
}

#[test]
fn new_data_has_its_example_weights_unless_they_are_blank() {
    let desk = Desk::new();
    let first = desk.read("label,x,w\na,1,1\nb,2,3\n", "example-weight=w");
    let weights = |text| {
        desk.read_like(text, "", &first)
            .unwrap()
            .weights()
            .map(<[f64]>::to_vec)
    };
    assert_eq!(weights("label,x,w\na,1,2\nb,2,98\n"), Some(vec![2.0, 98.0]));
    assert_eq!(
        ["x,w\n1,\n2,\n", "x,w\n1,0\n2,0\n", "x\n1\n"].map(weights),
        [None, None, None]
    );
    desk.read_like("label,x\na,1\n", "label=lable", &first)
        .unwrap();
    desk.said(&["warning", "`lable`", "<label>"]);
}

#[test]
fn a_preamble_that_mentions_a_models_columns_is_not_their_header() {
    let desk = Desk::new();
    for preamble in [
        "Plot,height,width\nOwner,Ann,Bo,Cy",
        "Owner,Ann,Bo,Cy\nPlot,height,width",
    ] {
        let table = format!("{preamble}\nid,label,height,width\na,x,1,2\nb,y,3,4\n");
        let first = desk.read(&table, "");
        assert_eq!(first.columns().unwrap(), ["height", "width"]);
        assert_eq!(
            summary(&desk.read_like(&table, "", &first).unwrap()),
            summary(&first)
        );
    }
}

#[test]
fn a_row_that_mentions_a_models_column_stays_data() {
    let desk = Desk::new();
    let table = "a,,,7,\n12,a,0,1,2\n12,a,0,1,2\n";
    let first = desk.read(table, "");
    assert_eq!(first.inputs().len(), 2);
    assert_eq!(
        summary(&desk.read_like(table, "", &first).unwrap()),
        summary(&first)
    );
}

#[test]
fn a_table_without_a_header_may_keep_or_lose_its_column_of_names() {
    let desk = Desk::new();
    let table: String = (0..12)
        .map(|row| format!("protein{row},{row},5\n"))
        .collect();
    let first = desk.read(&table, "header=no");
    desk.said(&["left out", "`x1`"]);
    assert_eq!(
        summary(&desk.read_like(&table, "header=no", &first).unwrap()),
        summary(&first)
    );
    assert_eq!(
        dense(desk.read_like("3,4\n", "", &first).unwrap().inputs()),
        [3.0, 4.0]
    );
    let error = desk
        .read_like("new,3,4,5\n", "header=no", &first)
        .unwrap_err();
    mentions(&error.to_string(), &["4 value columns", "has 2"]);
}
