//! A forest of extremely randomised trees (Geurts, Ernst and Wehenkel), as a baseline.
//!
//! Each node draws some columns and a uniform cut in each, and keeps the cut that lowers the squared
//! error of the targets most. For 0/1 targets of classes, that is the Gini impurity.

use crate::data::Matrix;
use crate::random::Random;
use crate::{Result, Run, parallel};

const TREES: usize = 200;
/// Each tree learns from this share of the examples, and gives held-out predictions for the rest.
const TRAINED_SHARE: f64 = 0.8;
/// A tree learns from at most so many, which keeps a baseline quicker than the model.
const MOST_TRAINED: usize = 2000;

/// What a forest learns from: a row of each for every example.
pub(super) struct Examples<'a> {
    pub(super) features: &'a Matrix,
    pub(super) targets: &'a Matrix,
    pub(super) weights: &'a [f64],
}

/// The means of the targets that a forest predicts.
pub(super) struct Predicted {
    /// For each training example, from the trees that did not see it.
    pub(super) held_out: Matrix,
    pub(super) test: Matrix,
}

enum Node {
    /// The mean of each target.
    Leaf(Vec<f64>),
    /// Examples at or below the cut go to the node `below`, and the others to the next.
    Branch {
        column: usize,
        cut: f64,
        below: usize,
    },
}

struct Tree {
    nodes: Vec<Node>,
    /// The examples that it learned from, ascending.
    trained: Vec<usize>,
}

/// Grows a forest that tries so many `candidates` at a node, and predicts for `test`.
pub(super) fn predict(
    examples: &Examples,
    candidates: usize,
    test: &Matrix,
    run: &Run,
) -> Result<Predicted> {
    let rows: Vec<usize> = (0..examples.weights.len())
        .filter(|&row| examples.weights[row] > 0.0)
        .collect();
    let size = ((TRAINED_SHARE * rows.len() as f64).ceil() as usize).min(MOST_TRAINED);
    let trees = parallel::try_map(0..TREES, |number| {
        run.check()?;
        let random = &mut Random::new(run.seed, &format!("tree {number}"));
        let trained = crate::data::pick(&rows, &random.sample(rows.len(), size));
        Ok(Tree::grow(examples, trained, candidates, random))
    })?;
    // One more vote goes to the overall mean, so that no probability is 0.
    let overall = examples.mean(&rows);
    let vote = |features: &[f64], example: Option<usize>| {
        let mut sums = overall.clone();
        let mut votes = 1.0;
        let has_not_seen =
            |tree: &&Tree| example.is_none_or(|row| tree.trained.binary_search(&row).is_err());
        for tree in trees.iter().filter(has_not_seen) {
            votes += 1.0;
            for (sum, mean) in sums.iter_mut().zip(tree.leaf(features)) {
                *sum += mean;
            }
        }
        sums.iter().map(|sum| sum / votes).collect::<Vec<f64>>()
    };
    let training = examples.features.iter().enumerate();
    Ok(Predicted {
        held_out: Matrix::from_rows(&parallel::map(training, |(row, features)| {
            vote(features, Some(row))
        }))?,
        test: Matrix::from_rows(&parallel::map(test.iter(), |features| vote(features, None)))?,
    })
}

impl Tree {
    fn grow(
        examples: &Examples,
        trained: Vec<usize>,
        candidates: usize,
        random: &mut Random,
    ) -> Self {
        let mut columns: Vec<usize> = (0..examples.features.columns()).collect();
        let mut nodes = Vec::new();
        // The rows of each node, in the order in which the nodes are made.
        let mut waiting = std::collections::VecDeque::from([trained.clone()]);
        while let Some(rows) = waiting.pop_front() {
            let Some((column, cut)) = examples.best_cut(&rows, &mut columns, candidates, random)
            else {
                nodes.push(Node::Leaf(examples.mean(&rows)));
                continue;
            };
            let below = nodes.len() + 1 + waiting.len();
            nodes.push(Node::Branch { column, cut, below });
            let (low, high) = rows
                .iter()
                .partition(|&&row| examples.features.row(row)[column] <= cut);
            waiting.extend([low, high]);
        }
        Self { nodes, trained }
    }

    fn leaf(&self, features: &[f64]) -> &[f64] {
        let mut place = 0;
        loop {
            match &self.nodes[place] {
                Node::Leaf(means) => return means,
                Node::Branch { column, cut, below } => {
                    place = below + usize::from(features[*column] > *cut)
                }
            }
        }
    }
}

impl Examples<'_> {
    fn mean(&self, rows: &[usize]) -> Vec<f64> {
        let mut sums = vec![0.0; self.targets.columns()];
        let weight = self.add_up(&mut rows.iter(), &mut sums);
        sums.iter().map(|sum| sum / weight).collect()
    }

    /// Sets `sums` to the weighted sums of the targets of `rows`, and gives their weight.
    fn add_up(&self, rows: &mut dyn Iterator<Item = &usize>, sums: &mut [f64]) -> f64 {
        sums.fill(0.0);
        let mut total = 0.0;
        for &row in rows {
            total += self.weights[row];
            for (sum, target) in sums.iter_mut().zip(self.targets.row(row)) {
                *sum += self.weights[row] * target;
            }
        }
        total
    }

    /// The best (column, cut) of so many `candidates`, unless the rows are all alike.
    fn best_cut(
        &self,
        rows: &[usize],
        columns: &mut [usize],
        candidates: usize,
        random: &mut Random,
    ) -> Option<(usize, f64)> {
        if rows
            .iter()
            .all(|&row| self.targets.row(row) == self.targets.row(rows[0]))
        {
            return None;
        }
        let mut all = vec![0.0; self.targets.columns()];
        let mut below = all.clone();
        let weight = self.add_up(&mut rows.iter(), &mut all);
        let mut best = None;
        let mut best_gain = -1.0;
        let mut tried = 0;
        // The first steps of a shuffle. A column that is constant here does not count.
        for next in 0..columns.len() {
            columns.swap(next, next + random.below(columns.len() - next));
            let column = columns[next];
            let value = |row: usize| self.features.row(row)[column];
            let widen =
                |(low, high): (f64, f64), &row: &usize| (low.min(value(row)), high.max(value(row)));
            let (low, high) = rows.iter().fold((f64::MAX, f64::MIN), widen);
            let cut = low + random.uniform() * (high - low);
            if cut >= high {
                continue;
            }
            // The fall in squared error is Σ(sum below − its share of the whole)²·W/(W_below·W_above).
            let weight_below = self.add_up(
                &mut rows.iter().filter(|&&row| value(row) <= cut),
                &mut below,
            );
            let excess = |(below, all): (&f64, &f64)| (below - all * weight_below / weight).powi(2);
            let gain = below.iter().zip(&all).map(excess).sum::<f64>()
                / (weight_below * (weight - weight_below));
            if gain > best_gain {
                best_gain = gain;
                best = Some((column, cut));
            }
            tried += 1;
            if tried == candidates {
                break;
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Precision};

    #[test]
    fn a_forest_learns_what_no_single_column_tells() {
        let mut random = Random::new(0, "test");
        let mut draw =
            |rows| Matrix::new(rows, 3, (0..3 * rows).map(|_| random.normal()).collect()).unwrap();
        let [features, test] = [draw(300), draw(200)];
        let truth = |row: &[f64]| f64::from(row[0] * row[1] > 0.0);
        let targets = Matrix::from_fn(300, 1, |row, _| truth(features.row(row)));
        let examples = Examples {
            features: &features,
            targets: &targets,
            weights: &[1.0; 300],
        };
        let run = Run::new(&Context::default(), Precision::Single, 0);
        let predicted = predict(&examples, 2, &test, &run).unwrap();
        let errors = |inputs: &Matrix, predicted: &Matrix| {
            let pairs = inputs.iter().zip(predicted.values());
            pairs
                .filter(|(row, share)| share.round() != truth(row))
                .count()
        };
        assert!(errors(&test, &predicted.test) < 20);
        // Trees are grown until they are pure, so those that had seen an example would never err.
        assert!((1..30).contains(&errors(&features, &predicted.held_out)));
    }
}
