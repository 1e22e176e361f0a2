//! The section `batches`: each training batch's means and deviations, by which examples are aligned.

use super::Section;
use crate::alignment::Alignment;

pub(super) const SECTION: Section = Section {
    name: "batches",
    store: |model| model.encoder.alignment.as_ref().map(Alignment::to_arrays),
    restore: |model, arrays| {
        model.encoder.alignment = Some(Alignment::from_arrays(arrays)?);
        Ok(())
    },
};
