//! A reader says which cells it filled in and which columns encode categories, so that
//! cross-validation can learn both inside each fold.

use std::ops::Range;

use crate::*;

enum Mark {
    Imputed(usize, &'static [usize]),
    Category(Range<usize>, &'static [usize]),
}

/// Compares unlabelled `data` with the same examples, marked by hand.
#[track_caller]
fn assert_marked(data: &Dataset, marks: &[Mark]) {
    let mut expected = Dataset::new(data.inputs().clone())
        .and_then(|it| it.with_ids(ids(data)))
        .and_then(|it| it.with_columns(data.columns().unwrap().to_vec()))
        .unwrap();
    for (key, value) in data.recipe() {
        expected = expected.with_recipe(key, value.clone());
    }
    for mark in marks {
        expected = match mark {
            Mark::Imputed(column, rows) => expected.with_imputed(*column, rows),
            Mark::Category(columns, rows) => expected.with_category(columns.clone(), rows),
        }
        .unwrap();
    }
    assert_eq!(format!("{data:?}"), format!("{expected:?}"));
}

#[test]
fn vectors_are_marked_by_their_encoded_columns() {
    let desk = Desk::new();
    let data = desk.read("x,sex,y\n1,f,5\n2,,\n3,m,7\n4,m,\n", "missing=impute");
    assert_marked(
        &data,
        &[Mark::Category(1..4, &[]), Mark::Imputed(4, &[1, 3])],
    );
    let complete = desk.read("sex,x\nf,1\nm,2\n", "");
    assert_marked(&complete, &[Mark::Category(0..2, &[])]);

    let array = npy(&Matrix::new(2, 2, vec![1.0, f64::NAN, 3.0, 4.0]).unwrap());
    assert_marked(
        &desk.read(array, "missing=impute"),
        &[Mark::Imputed(1, &[0])],
    );
}

#[test]
fn marks_follow_points_into_their_bags_and_covariates_come_after() {
    let table = "id,x,y,age\na,1,1,30\nb,,2,\na,3,,30\nb,4,4,\n";
    let data = Desk::new().read(table, "missing=impute covariates=age");
    let marks = [
        Mark::Imputed(0, &[2]),
        Mark::Imputed(1, &[1]),
        Mark::Imputed(2, &[1]),
    ];
    assert_marked(&data, &marks);
}

#[test]
fn marks_follow_points_through_subsampling() {
    // Every value of `y` in bag `b` is missing, whichever points are drawn.
    let table = "id,x,y\na,1,1\na,2,2\na,3,3\nb,4,\nb,5,\nb,6,\n";
    let data = Desk::new().read(table, "missing=impute subsample=2");
    assert_marked(&data, &[Mark::Imputed(1, &[2, 3])]);
}

#[test]
fn loaded_files_are_marked_but_for_columns_that_went_through_arcsinh() {
    let desk = Desk::new();
    desk.put("a.csv", "x,y\n1,\n3,2\n");
    desk.put("b.csv", "x,y\n,4\n2,\n");
    let data = desk.read("file\na.csv\nb.csv\n", "missing=impute arcsinh=x=2");
    assert_marked(&data, &[Mark::Imputed(1, &[0, 3])]);
    assert_close(bags(&data).points().row(2), &[1_f64.asinh(), 4.0]);
    assert_eq!(bags(&data).points().row(3)[1], 3.0);
}
