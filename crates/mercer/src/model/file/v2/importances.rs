//! The section `importances`: how much each value column of a table matters.

use super::Section;
use crate::arrays::Arrays;
use crate::error::ensure;
use crate::{Model, Result};

pub(super) const SECTION: Section = Section {
    name: "importances",
    store,
    restore,
};

fn store(model: &Model) -> Option<Arrays> {
    let mut arrays = Arrays::default();
    arrays.put_numbers("shares", model.history.importances.as_ref()?);
    Some(arrays)
}

fn restore(model: &mut Model, arrays: &Arrays) -> Result<()> {
    let shares = arrays.numbers("shares")?;
    ensure!(
        shares.len() == model.width(),
        "its importances do not match its columns"
    );
    model.history.importances = Some(shares.to_vec());
    Ok(())
}
