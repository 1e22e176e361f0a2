//! Nothing that a fold holds out can reach its model.

use mercer::data::{Dataset, Inputs, Matrix};
use mercer::{Context, Evaluation, Options};

use crate::made::{self, labelled};

const ROWS: usize = 40;

/// One row of a file: a number and a category, either of which may be missing.
#[derive(Clone, Copy)]
struct Row {
    number: Option<f64>,
    category: Option<usize>,
}

/// Rows of the categories 0 and 1, which are equally common. None has category 2.
fn rows() -> Vec<Row> {
    let numbers = made::points(ROWS, 2.0, 1);
    let row = |i: usize| Row {
        number: (i % 7 != 3).then_some(numbers.row(i)[0]),
        category: (i >= 4).then_some(i / 2 % 2),
    };
    (0..ROWS).map(row).collect()
}

/// What a reader makes of `rows`, with what it filled in from the whole file `marked` or not.
fn read(rows: &[Row], marked: bool) -> Dataset {
    let known: Vec<f64> = rows.iter().filter_map(|row| row.number).collect();
    let mean = known.iter().sum::<f64>() / known.len() as f64;
    let count = |category| {
        rows.iter()
            .filter(|row| row.category == Some(category))
            .count()
    };
    let commonest = usize::from(count(1) > count(0));
    let table = Matrix::from_fn(ROWS, 4, |i, column| match column {
        0 => rows[i].number.unwrap_or(mean),
        _ => f64::from(rows[i].category.unwrap_or(commonest) == column - 1),
    });
    let data = labelled(Inputs::Dense(table));
    if !marked {
        return data;
    }
    let rows_where = |is_gap: fn(&Row) -> bool| -> Vec<usize> {
        (0..ROWS).filter(|&i| is_gap(&rows[i])).collect()
    };
    data.with_imputed(0, &rows_where(|row| row.number.is_none()))
        .unwrap()
        .with_category(1..4, &rows_where(|row| row.category.is_none()))
        .unwrap()
}

fn evaluate(data: &Dataset) -> Evaluation {
    mercer::evaluate(data, &Options::default(), 2, 1, &Context::default()).unwrap()
}

#[test]
fn a_held_out_rows_values_cannot_move_its_folds_model() {
    let first_model =
        |rows: &[Row], marked| evaluate(&read(rows, marked)).model.to_bytes().unwrap();
    let original = rows();
    let mut changed = original.clone();
    let held_out = evaluate(&read(&original, true))
        .scores
        .folds
        .remove(0)
        .examples;
    for &row in &held_out {
        changed[row].number = Some(1000.0 + row as f64);
        changed[row].category = Some(1);
    }
    changed[held_out[0]].category = Some(2);
    assert!(first_model(&original, true) == first_model(&changed, true));
    assert!(first_model(&original, false) != first_model(&changed, false));
}

#[test]
fn a_fit_on_the_whole_file_takes_the_readers_values() {
    let fit = |marked| {
        made::fit(&read(&rows(), marked), &Options::default())
            .to_bytes()
            .unwrap()
    };
    assert!(fit(true) == fit(false));
}
