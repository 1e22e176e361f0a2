//! Populations: groups of points whose share of a bag differs between classes, or follows a number.
//!
//! 1. A [`sample`] of the points is cut into small [`clusters`], which a [`tree`] joins into ever
//!    larger ones. No label has a part in this.
//! 2. Each node of the tree is a candidate, and the [`design`] of the study says how closely its
//!    share follows the labels. Permuted labels show what the best candidates reach by [`chance`].
//! 3. Clusters have ragged borders, so a Gaussian [`mixture`] draws them anew. Each population then
//!    [grows](growth) over the components that touch it and behave alike.
//! 4. A [`gate`] is fitted to each population, and a [`census`] streams all the points.
//!
//! Steps 2 and 3 choose by the labels. So a population is credited with no more evidence than the
//! candidate that it grew from, and that is set against the best candidates of each permutation.

mod census;
mod chance;
mod clusters;
mod design;
mod gate;
mod growth;
mod mixture;
mod outline;
mod ranking;
mod sample;
#[cfg(test)]
mod tests;
mod tree;

pub use gate::{Condition, Gate};

use self::census::Census;
use self::chance::Chance;
use self::clusters::Clusters;
use self::design::Design;
use self::gate::Cuts;
use self::mixture::Mixture;
use self::ranking::Ranked;
use self::sample::{Points, Sample};
use self::tree::Tree;
use crate::alignment::Alignment;
use crate::data::{Dataset, Matrix, pick};
use crate::error::ensure;
use crate::stage::Stage;
use crate::{Context, Options, Result, Run, parallel};

/// Each permutation keeps a few numbers, so their count has a limit.
const MOST_PERMUTATIONS: usize = 100_000;
/// Beyond the first population, those with a larger q-value are not listed.
const LARGEST_LISTED_Q: f64 = 0.25;
/// The points that are kept for pictures, of all and of each population.
const PREVIEW_OF_ALL: usize = 2500;
const PREVIEW_OF_ONE: usize = 600;

/// One group of points.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Population {
    /// The class in which its mean share is largest. For a number, `higher` or `lower`: the way that
    /// the number goes as the share rises.
    pub favours: String,
    /// The log₂ of its mean share in that class over that in the others. For a number, its share's
    /// rank correlation with it.
    pub effect: f64,
    /// The false discovery rate of the list down to this population. For the first, it is the
    /// chance that permuted labels give any candidate as strong.
    pub q_value: f64,
    /// A few thresholds that pick out most of it and little else.
    pub gate: Gate,
    /// Its mean share in each of [`Populations::classes`]; for a number, in all examples.
    pub mean_shares: Vec<f64>,
    /// Its share of each example.
    pub shares: Vec<f64>,
    /// The median of each of [`Populations::columns`].
    pub medians: Vec<f64>,
    /// The number of its points in all examples.
    pub points: usize,
    /// Some of its points, for pictures.
    #[doc(hidden)]
    pub preview: Matrix,
}

/// What [`populations`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Populations {
    /// The most significant first. They share no point.
    pub list: Vec<Population>,
    /// For each point of each example, the number of its population, counted from 1, or 0 for none.
    pub memberships: Vec<Vec<u8>>,
    /// The classes; none if the label is a number.
    pub classes: Vec<String>,
    /// The marker or else the name of each column.
    pub columns: Vec<String>,
    /// The number of permutations behind the q-values.
    pub permutations: usize,
    /// Whether batches were aligned. Gates and medians are then in the units of the mean batch.
    pub is_aligned: bool,
    /// Some of all the points, for pictures.
    #[doc(hidden)]
    pub preview: Matrix,
}

/// Finds the groups of points whose share of the bags of `data` differs between its classes, or
/// follows its numbers.
///
/// Each of the `permutations` relabels whole examples, or whole groups, within their batch. Of
/// `options`, the task and the seed are used. Bags in files are read twice and never held.
///
/// # Errors
/// If the examples are not labelled bags, or their labels are all the same.
pub fn populations(
    data: &Dataset,
    options: &Options,
    permutations: usize,
    context: &Context,
) -> Result<Populations> {
    options.check()?;
    ensure!(
        (1..=MOST_PERMUTATIONS).contains(&permutations),
        usage: "populations take from 1 to 100,000 permutations"
    );
    ensure!(
        options.embedding.is_none() && options.kernel.is_none() && options.learner.is_none(),
        usage: "populations are found without an embedding, kernel or learner; leave them out"
    );
    context.install(|| find(data, options, permutations, &options.run(context)))
}

fn find(data: &Dataset, options: &Options, permutations: usize, run: &Run) -> Result<Populations> {
    let [sampling, clustering, permuting, outlining, counting] = run.stages([
        Stage::Prepare,
        Stage::Compare,
        Stage::Compare,
        Stage::Solve,
        Stage::Embed,
    ]);
    let sizes = Points::of(&data.inputs)?.sizes();
    let (task, targets) = design::targets_of(data, options.task)?;
    let (aligned, alignment) = Alignment::learn_and_apply(data, task, &run.untracked())?;
    let points = Points::of(&aligned)?;
    let mut quotas = points.quotas(&data.weights_or_ones());
    let small_bag = sample::small_bag(&quotas);
    // Where batches were left unaligned, they are the classes, and nothing could move within them.
    let batches = data.batches().filter(|_| alignment.is_some());
    let design = Design::new(data, targets, batches, small_bag)?;
    // Shares of small bags are noisier, so examples of unequal sizes cannot stand in for each other.
    // That only matters if size goes with the label.
    if design.is_followed_by(&quotas) {
        run.note(format!(
            "the number of points goes with the label, so populations are sought in at most \
             {small_bag} points of each example"
        ));
        quotas
            .iter_mut()
            .for_each(|quota| *quota = small_bag.min(*quota));
    }
    let sample = Sample::draw(points, quotas, &sampling)?;

    let clusters = Clusters::find(&sample, &clustering)?;
    let tree = Tree::join(&clusters);
    let candidates = tree.candidates(&clusters, &sample, &design, run)?;
    let chance = Chance::permute(&candidates, &design, permutations, &permuting)?;

    let start = growth::first_components(&tree, &candidates, &design);
    let (mixture, summary) = Mixture::fit(&sample, &clusters, &start.of_cluster, &outlining)?;
    let outlines = growth::grow(&summary, &start.evidence, &design);

    // The sample shows which populations are worth a gate and a count.
    let members = mixture.memberships(&outlines, &sample, run)?;
    let codes = |row: usize| usize::from(members[row]);
    let shares = sample.shares(outlines.len() + 1, &codes);
    let shares: Vec<Vec<f64>> = shares.iter().skip(1).map(<[f64]>::to_vec).collect();
    let mut ranked = ranking::rank(&outlines, &shares, &design, &chance);
    let listed = ranked.partition_point(|it| it.q_value <= LARGEST_LISTED_Q);
    ranked.truncate(listed.max(1));
    let kept: Vec<usize> = ranked.iter().map(|it| it.outline).collect();
    let outlines = pick(&outlines, &kept);
    let rows_of = |&outline: &usize| {
        let rows = (0..members.len()).filter(|&row| codes(row) == outline + 1);
        rows.collect::<Vec<_>>()
    };
    let rows: Vec<Vec<usize>> = kept.iter().map(rows_of).collect();
    let columns = data.column_titles();
    let cuts = Cuts::of(&sample);
    let gates = parallel::map(&rows, |rows| cuts.fit_gate(rows, &sample, &columns));

    let mut census = Census::take(points, &sample, &mixture, &outlines, gates, &counting)?;
    let ranked = ranking::rank(&outlines, &census.shares, &design, &chance);
    let order: Vec<usize> = ranked.iter().map(|it| it.outline).collect();
    census.renumber(&order);
    let describe = |&Ranked { outline, q_value }: &Ranked| {
        let shares = census.shares[outline].clone();
        let direction = design.describe(&shares, &sizes);
        Population {
            favours: direction.favours,
            effect: direction.effect,
            q_value,
            gate: census.gates[outline].clone(),
            mean_shares: direction.mean_shares,
            shares,
            medians: sample.medians(&rows[outline]),
            points: census.points[outline],
            preview: sample.preview(&rows[outline], PREVIEW_OF_ONE),
        }
    };
    let all_rows: Vec<usize> = (0..sample.len()).collect();
    Ok(Populations {
        list: ranked.iter().map(describe).collect(),
        memberships: census.memberships,
        classes: design.classes().to_vec(),
        columns,
        permutations,
        is_aligned: alignment.is_some(),
        preview: sample.preview(&all_rows, PREVIEW_OF_ALL),
    })
}
