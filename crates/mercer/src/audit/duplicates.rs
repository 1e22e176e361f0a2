//! The finding `duplicates`: a model is tested on copies of what it was trained on.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::association::distinct;
use crate::data::{Dataset, Inputs, Matrix, Targets, numbered};
use crate::{Finding, Message, Result, Run, message, parallel};

/// Copies of fewer than this share of the examples move no score by more than that share.
const LEAST_SHARE: f64 = 0.01;
/// A table of few distinct values has equal rows by chance, and new data will repeat them too.
/// Columns that depend on each other make up to about so many times as many as independent ones.
const CHANCE_MARGIN: f64 = 3.0;
/// Even a million rows have no equal pair at this chance.
const NEGLIGIBLE_CHANCE: f64 = 1e-13;
/// Sparse data of up to so many columns may be a table of categories, which so many rows show.
const MOST_SPARSE_COLUMNS: usize = 1000;
const SPARSE_SAMPLE: usize = 2000;
/// Copies are kept together only if each class then still has so many groups.
const FEWEST_GROUPS: usize = 3;

/// A hash of each example. Two that differ have the same with a chance of 2⁻⁶⁴.
pub(crate) struct Fingerprints(Vec<u64>);

impl Fingerprints {
    pub(crate) fn of(data: &Dataset, run: &Run) -> Result<Self> {
        let parts = data.parts();
        let hash = |example: usize| {
            let mut hasher = DefaultHasher::new();
            for part in &parts {
                add_example(part, example, &mut hasher);
            }
            run.check().map(|()| hasher.finish())
        };
        parallel::try_map(0..data.inputs.len(), hash).map(Self)
    }

    /// One hash of all the examples, in their order.
    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.0.hash(&mut hasher);
        hasher.finish()
    }

    /// The finding, if equal examples of `data` are in different `folds`. An example that is in no
    /// fold trains every model. The message ends with `cure`.
    pub(crate) fn across_folds(
        &self,
        data: &Dataset,
        folds: &[Option<usize>],
        cure: Message,
    ) -> Option<Finding> {
        let weights = data.weights_or_ones();
        let mut copies: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for row in (0..folds.len()).filter(|&row| weights[row] > 0.0) {
            copies.entry(self.0[row]).or_default().push(row);
        }
        let is_split = |rows: &&Vec<usize>| rows.iter().any(|&row| folds[row] != folds[rows[0]]);
        let split: Vec<&Vec<usize>> = copies.values().filter(is_split).collect();
        let first = split.iter().min()?;
        let other = first.iter().find(|&&row| folds[row] != folds[first[0]])?;

        let pairs_of = |count: usize| (count * (count - 1) / 2) as f64;
        let equal_pairs: f64 = split.iter().map(|rows| pairs_of(rows.len())).sum();
        let affected: usize = split.iter().map(|rows| rows.len()).sum();
        let total = folds.len();
        if !is_clear(affected, total, equal_pairs, pairs_of(total), data) {
            return None;
        }
        let [first, other] = [first[0], *other].map(|row| data.id(row));
        let has_molecules = data
            .parts()
            .iter()
            .any(|part| matches!(part, Inputs::Molecules(_)));
        let aside = if has_molecules {
            " (stereochemistry aside)"
        } else {
            ""
        };
        Some(finding(message![
            "{affected} of the {total} examples have an identical copy{aside}, such as `{first}` \
             and `{other}`. Copies in different folds inflate held-out scores",
            cure
        ]))
    }

    /// Groups that hold those of `data` whole and never part two copies, unless they leave a class
    /// or the data too few to cut folds from.
    pub(super) fn groups(&self, data: &Dataset, targets: &Targets) -> Option<Vec<String>> {
        // Each example points towards the first one of its merged group.
        let mut parents: Vec<usize> = (0..self.0.len()).collect();
        let root = |parents: &mut [usize], mut row: usize| {
            while parents[row] != row {
                parents[row] = parents[parents[row]];
                row = parents[row];
            }
            row
        };
        for keys in [numbered(&self.0), data.units()] {
            let mut first_of_key = Vec::new();
            for (row, &key) in keys.iter().enumerate() {
                if key == first_of_key.len() {
                    first_of_key.push(row);
                }
                let roots = [row, first_of_key[key]].map(|row| root(&mut parents, row));
                parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
            }
        }
        let roots: Vec<usize> = (0..parents.len())
            .map(|row| root(&mut parents, row))
            .collect();
        let mut roots_of_class: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (row, &root) in roots.iter().enumerate() {
            let class = match targets {
                Targets::Classes { codes, .. } => codes[row],
                _ => 0,
            };
            roots_of_class.entry(class).or_default().push(root);
        }
        let has_enough = |roots: &Vec<usize>| distinct(roots) >= FEWEST_GROUPS.min(roots.len());
        let name = |&root: &usize| {
            data.groups()
                .map_or_else(|| root.to_string(), |groups| groups[root].clone())
        };
        roots_of_class
            .values()
            .all(has_enough)
            .then(|| roots.iter().map(name).collect())
    }

    /// The finding, if examples of `test`, whose fingerprints are `tested`, are also in `data`.
    pub(crate) fn in_test_set(
        &self,
        data: &Dataset,
        tested: &Self,
        test: &Dataset,
    ) -> Option<Finding> {
        let mut counts: FxHashMap<u64, f64> = FxHashMap::default();
        for &fingerprint in &self.0 {
            *counts.entry(fingerprint).or_default() += 1.0;
        }
        let total = tested.0.len();
        let seen: Vec<usize> = (0..total)
            .filter(|&row| counts.contains_key(&tested.0[row]))
            .collect();
        let first = test.id(*seen.first()?);
        let equal_pairs = seen.iter().map(|&row| counts[&tested.0[row]]).sum();
        let affected = seen.len();
        is_clear(
            affected,
            total,
            equal_pairs,
            (total * self.0.len()) as f64,
            data,
        )
        .then(|| {
            finding(message![
                "{affected} of the {total} test examples have an identical copy in the training \
                 data, such as `{first}`, which inflates the score. Remove the copies from one side"
            ])
        })
    }
}

fn finding(message: Message) -> Finding {
    let code = "duplicates";
    Finding { code, message }
}

/// Whether the `affected` examples are enough to matter, and their `equal_pairs` more than chance.
fn is_clear(
    affected: usize,
    total: usize,
    equal_pairs: f64,
    all_pairs: f64,
    data: &Dataset,
) -> bool {
    if (affected as f64) < LEAST_SHARE * total as f64 {
        return false;
    }
    let chance = match &data.inputs {
        Inputs::Dense(table) => chance_of_equal_rows(table),
        Inputs::Sparse(sparse) if sparse.width() <= MOST_SPARSE_COLUMNS => {
            let rows: Vec<usize> = (0..sparse.len())
                .step_by(sparse.len().div_ceil(SPARSE_SAMPLE))
                .collect();
            chance_of_equal_rows(&sparse.select(&rows).to_dense(sparse.width()))
        }
        _ => 0.0,
    };
    let expected = all_pairs * chance;
    // The count is about Poisson, so its deviation is the root of its mean.
    equal_pairs > CHANCE_MARGIN * (expected + 2.0 * expected.sqrt())
}

/// The chance that two rows are equal, if the table's variables were independent. A variable is a
/// column, or several in a row of which no two are ever nonzero together, as those of a category.
fn chance_of_equal_rows(table: &Matrix) -> f64 {
    let rows = table.rows() as f64;
    // For each row, the column and the value that it has in the present variable, unless that is 0.
    let mut variable: Vec<Option<(usize, u64)>> = vec![None; table.rows()];
    let chance_of_equal = |variable: &[Option<(usize, u64)>]| {
        let mut counts: FxHashMap<_, f64> = FxHashMap::default();
        for value in variable {
            *counts.entry(value).or_default() += 1.0;
        }
        counts
            .values()
            .map(|count| (count / rows).powi(2))
            .sum::<f64>()
    };
    let mut chance = 1.0;
    for column in 0..table.columns() {
        let mut cells = table.iter().zip(&variable);
        if cells.any(|(row, earlier)| row[column] != 0.0 && earlier.is_some()) {
            chance *= chance_of_equal(&variable);
            variable.fill(None);
        }
        if chance < NEGLIGIBLE_CHANCE {
            return 0.0;
        }
        for (row, value) in table.iter().zip(&mut variable) {
            if row[column] != 0.0 {
                *value = Some((column, row[column].to_bits()));
            }
        }
    }
    chance * chance_of_equal(&variable)
}

fn add_numbers(numbers: &[f64], hasher: &mut DefaultHasher) {
    // SipHash would take as long as reading the file did, so the numbers are mixed first. The
    // multiplier is 2⁶⁴ over the golden ratio, and the shift brings the high bits down again.
    let mut mixed = numbers.len() as u64;
    for number in numbers {
        // Adding 0 turns −0 into 0.
        mixed = (mixed ^ (number + 0.0).to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^= mixed >> 29;
    }
    (numbers.len(), mixed).hash(hasher);
}

fn add_example(inputs: &Inputs, i: usize, hasher: &mut DefaultHasher) {
    let mut add_rows = |table: &Matrix, rows: std::ops::Range<usize>, weights: Option<&[f64]>| {
        let width = table.columns();
        add_numbers(
            &table.values()[rows.start * width..rows.end * width],
            hasher,
        );
        add_numbers(weights.map_or(&[], |weights| &weights[rows]), hasher);
    };
    match inputs {
        Inputs::Dense(table) => add_rows(table, i..i + 1, None),
        Inputs::Bags(bags) => add_rows(bags.points(), bags.range(i), bags.weights()),
        Inputs::Histograms(histograms) => {
            let bins = histograms.centres();
            add_rows(bins.points(), bins.range(i), bins.weights());
        }
        Inputs::Signals(signals) => {
            add_rows(signals.readings(), signals.range(i), None);
            add_numbers(signals.grid(i), hasher);
        }
        Inputs::Cohort(cohort) => match cohort.digest(i) {
            Some(digest) => digest.hash(hasher),
            // Reading the bag would cost a pass over the cohort, so it equals only itself.
            None => cohort.identity(i).hash(hasher),
        },
        Inputs::Sparse(sparse) => {
            let (indices, values) = sparse.row(i);
            indices.hash(hasher);
            add_numbers(values, hasher);
        }
        Inputs::Strings(strings) => strings[i].hash(hasher),
        Inputs::Graphs(graphs) => {
            let graph = &graphs[i];
            (graph.nodes(), graph.edges()).hash(hasher);
            for attributes in [graph.node_attributes(), graph.edge_attributes()] {
                add_numbers(attributes.map_or(&[], Matrix::values), hasher);
            }
        }
        Inputs::Molecules(molecules) => molecules[i].invariant().hash(hasher),
        Inputs::Trees(trees) => (trees[i].labels(), trees[i].parents()).hash(hasher),
        Inputs::Precomputed(values) => add_numbers(values.matrix.row(values.members[i]), hasher),
        Inputs::Named(parts) => parts
            .iter()
            .for_each(|(_, part)| add_example(part, i, hasher)),
    }
}
