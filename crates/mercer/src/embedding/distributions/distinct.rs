//! Inner products of bags that draw on few distinct points, as pixels, colours and counts do.
//!
//! Each bag's mean embedding is evaluated once at each distinct point. An inner product is then a weighted sum of
//! those values over the other bag, so the work grows with bags × points and not with points².

use mercer_simd::Real;
use rustc_hash::FxHashMap;

use super::pairs;
use super::tiled::Tiled;
use crate::data::Bags;
use crate::gram::{Plan, Stored, assemble};
use crate::{Result, Run};

/// The first place of each distinct point, and each point's number among those; or `None` if they are so many that
/// the pair loop is about as quick, or that their values under this many `bases` do not fit.
pub(super) fn number(bags: &Bags, bases: usize, run: &Run) -> Option<(Vec<usize>, Vec<usize>)> {
    let (points, room) = (bags.points(), run.memory() / 8 / (8 * bags.len() * bases));
    let (limit, mut numbers, mut firsts) = (
        (points.rows() / 16).min(room),
        FxHashMap::default(),
        Vec::new(),
    );
    let mut codes = Vec::new();
    for (place, point) in points.iter().enumerate() {
        codes.push(
            *numbers
                .entry(bytemuck::cast_slice::<f64, u64>(point))
                .or_insert_with(|| {
                    firsts.push(place);
                    firsts.len() - 1
                }),
        );
        if firsts.len() > limit {
            return None;
        }
    }
    Some((firsts, codes))
}

/// For each base, the inner products among `bags`; or `None` if they have too many distinct points.
pub(super) fn among(bags: &Bags, bases: &[Tiled], run: &Run) -> Result<Option<Vec<Stored<f64>>>> {
    let Some((firsts, codes)) = number(bags, bases.len(), run) else {
        return Ok(None);
    };
    let (points, size) = (bags.points(), bags.len());
    let distinct = Bags::new(points.select(&firsts), (0..=firsts.len()).collect())?;
    let values = pairs::matrices(bags, Some(&distinct), bases, &run.part(0.0, 0.5))?;
    let masses = bags.masses();
    // A strip holds, for each base and distinct point, the values of its bags there.
    let prepare = |part: &[usize]| -> Vec<Vec<f64>> {
        let at = |layer: &Stored<f64>, point| {
            part.iter()
                .map(|bag| layer.values[bag * firsts.len() + point])
                .collect()
        };
        values
            .iter()
            .flat_map(|layer| (0..firsts.len()).map(move |point| at(layer, point)))
            .collect()
    };
    let fill = |strip: &Vec<Vec<f64>>, rows: &[usize], out: &mut [f64]| {
        let mut terms = Vec::new();
        out.fill(0.0);
        for (at, out) in out.chunks_mut(strip[0].len()).enumerate() {
            let layer = &strip[at / rows.len() * firsts.len()..];
            terms.clear();
            terms.extend(
                bags.range(rows[at % rows.len()])
                    .map(|point| (masses[point], &layer[codes[point]][..])),
            );
            f64::combine(&terms, out);
        }
    };
    let plan = Plan {
        shape: (size, size),
        layers: bases.len(),
        symmetric: true,
        height: 32,
        width: 128,
    };
    assemble(&plan, prepare, fill, &run.part(0.5, 1.0)).map(Some)
}
