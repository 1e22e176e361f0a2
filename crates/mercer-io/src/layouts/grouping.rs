//! Bringing the rows of each example together, in their order. This is a counting sort.

pub(super) struct Grouping {
    /// Where each example's rows start, and where the last one's end.
    pub(super) offsets: Vec<usize>,
    /// The rows in their new order, unless they are in it already.
    pub(super) order: Option<Vec<usize>>,
}

impl Grouping {
    pub(super) fn new(example_of_row: &[usize]) -> Self {
        let examples = example_of_row.iter().max().map_or(0, |last| last + 1);
        let mut offsets = vec![0; examples + 1];
        for &example in example_of_row {
            offsets[example + 1] += 1;
        }
        for example in 0..examples {
            offsets[example + 1] += offsets[example];
        }
        let order = (!example_of_row.is_sorted()).then(|| {
            let mut order = vec![0; example_of_row.len()];
            let mut next_slot = offsets.clone();
            for (row, &example) in example_of_row.iter().enumerate() {
                order[next_slot[example]] = row;
                next_slot[example] += 1;
            }
            order
        });
        Self { offsets, order }
    }

    /// Reorders rows of `width` values.
    pub(super) fn apply(&self, values: Vec<f64>, width: usize) -> Vec<f64> {
        match &self.order {
            Some(order) => take_rows(&values, width, order),
            None => values,
        }
    }
}

/// These `rows`, of `width` values each.
pub(super) fn take_rows(values: &[f64], width: usize, rows: &[usize]) -> Vec<f64> {
    let mut taken = Vec::with_capacity(rows.len() * width);
    for &row in rows {
        taken.extend_from_slice(&values[row * width..][..width]);
    }
    taken
}
