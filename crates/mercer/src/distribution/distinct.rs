//! Inner products of bags that draw on few distinct points, as pixels, colours and counts do.
//!
//! Each bag's mean embedding is evaluated once at each distinct point. An inner product is then a
//! weighted sum of those values over the other bag, so the work grows with bags × points and not
//! with points².

use mercer_simd::Real;
use rustc_hash::FxHashMap;

use super::pairs;
use super::tiled::Tiled;
use crate::data::Bags;
use crate::gram::{Plan, Stored, assemble};
use crate::stage::Stage;
use crate::{Result, Run};

/// Unless points repeat this often on average, the pair loop is about as quick.
const FEWEST_REPEATS: usize = 16;

/// The distinct points of some bags.
pub(super) struct Distinct {
    /// Where each first occurs.
    pub(super) first_places: Vec<usize>,
    /// For every point, which distinct one it is.
    codes: Vec<usize>,
}

impl Distinct {
    /// `None` if there are too many to gain by, or to hold their values under this many `bases`.
    pub(super) fn find(bags: &Bags, bases: usize, run: &Run) -> Option<Self> {
        let points = bags.points();
        // The values may take an eighth of the budget.
        let room = run.memory() / 8 / (size_of::<f64>() * bags.len() * bases);
        let limit = (points.rows() / FEWEST_REPEATS).min(room);
        let mut code_of_bits = FxHashMap::default();
        let mut first_places = Vec::new();
        let mut codes = Vec::new();
        for (place, point) in points.iter().enumerate() {
            let bits = bytemuck::cast_slice::<f64, u64>(point);
            codes.push(*code_of_bits.entry(bits).or_insert_with(|| {
                first_places.push(place);
                first_places.len() - 1
            }));
            if first_places.len() > limit {
                return None;
            }
        }
        Some(Self {
            first_places,
            codes,
        })
    }
}

/// For each base, the inner products among `bags`; or `None` if they have too many distinct points.
pub(super) fn among(bags: &Bags, bases: &[Tiled], run: &Run) -> Result<Option<Vec<Stored<f64>>>> {
    let Some(Distinct {
        first_places,
        codes,
    }) = Distinct::find(bags, bases.len(), run)
    else {
        return Ok(None);
    };
    let [evaluating, summing] = run.stages([Stage::Compare, Stage::Compare]);
    let count = first_places.len();
    let singles = Bags::new(bags.points().select(&first_places), (0..=count).collect())?;
    let values = pairs::matrices(bags, Some(&singles), bases, &evaluating)?;
    let masses = bags.masses();

    // A strip holds, for each base and distinct point, the values of its bags there.
    let prepare = |columns: &[usize]| {
        let mut strip: Vec<Vec<f64>> = Vec::new();
        for layer in &values {
            for point in 0..count {
                strip.push(
                    columns
                        .iter()
                        .map(|bag| layer.values[bag * count + point])
                        .collect(),
                );
            }
        }
        strip
    };
    let fill = |strip: &Vec<Vec<f64>>, rows: &[usize], out: &mut [f64]| {
        let mut terms = Vec::new();
        out.fill(0.0);
        for (place, out) in out.chunks_mut(strip[0].len()).enumerate() {
            let layer = &strip[place / rows.len() * count..];
            let bag = rows[place % rows.len()];
            terms.clear();
            terms.extend(
                bags.range(bag)
                    .map(|point| (masses[point], &layer[codes[point]][..])),
            );
            f64::combine(&terms, out);
        }
    };
    let plan = Plan {
        shape: (bags.len(), bags.len()),
        layers: bases.len(),
        symmetric: true,
        height: 32,
        width: 128,
    };
    assemble(&plan, prepare, fill, &summing).map(Some)
}
