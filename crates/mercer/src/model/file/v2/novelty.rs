//! The section `novelty`: what new examples are measured against, and the training examples' own
//! measures. The arrays of each measure are present if the model uses it.

use super::Section;
use crate::arrays::Arrays;
use crate::error::ensure;
use crate::novelty::{Columns, Measure, Neighbours, Novelty};
use crate::{Model, Result};

pub(super) const SECTION: Section = Section {
    name: "novelty",
    store,
    restore,
};

fn store(model: &Model) -> Option<Arrays> {
    let Novelty { measure, held_out } = model.novelty.as_ref()?;
    let mut arrays = Arrays::default();
    arrays.put_numbers("held-out", held_out);
    match measure {
        Measure::Columns(columns) => {
            arrays.put_numbers("columns/means", &columns.means);
            arrays.put_numbers("columns/variances", &columns.variances);
        }
        Measure::Neighbours(neighbours) => {
            arrays.put_counts("neighbours/rows", neighbours.rows.iter().copied());
            arrays.put_numbers("neighbours/diagonal", &neighbours.diagonal);
        }
    }
    Some(arrays)
}

fn restore(model: &mut Model, arrays: &Arrays) -> Result<()> {
    let numbers = |name: &str| arrays.numbers(name).map(<[f64]>::to_vec);
    let measure = if arrays.has("columns/means") {
        Measure::Columns(Columns {
            means: numbers("columns/means")?,
            variances: numbers("columns/variances")?,
        })
    } else {
        let rows: Vec<usize> = arrays.counts("neighbours/rows")?;
        let diagonal = numbers("neighbours/diagonal")?;
        let support = model.support().len();
        ensure!(
            rows.len() == diagonal.len() && rows.iter().all(|&row| row < support),
            "its novelty does not match its support examples"
        );
        Measure::Neighbours(Neighbours { rows, diagonal })
    };
    let held_out = numbers("held-out")?;
    model.novelty = Some(Novelty { measure, held_out });
    Ok(())
}
