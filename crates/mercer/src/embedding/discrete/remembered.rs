//! What an embedding has worked out about a model's support examples, kept for the next call.

use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;

/// The value that was last made from a list of examples.
pub(super) struct Remembered<E, T>(Mutex<Option<Arc<Entry<E, T>>>>);

struct Entry<E, T> {
    examples: Vec<E>,
    value: Arc<T>,
}

impl<E: Clone + PartialEq, T> Remembered<E, T> {
    pub(super) fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// What `make` gave for these `examples`, if they are the last that were asked about.
    pub(super) fn get_or_make(
        &self,
        examples: &[&E],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        // The lock is not held during `make`, whose thread may take up another call meanwhile.
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let last = lock().clone();
        if let Some(entry) = last
            && entry.examples.iter().eq(examples.iter().copied())
        {
            return Ok(entry.value.clone());
        }
        let value = Arc::new(make()?);
        *lock() = Some(Arc::new(Entry {
            examples: examples.iter().copied().cloned().collect(),
            value: value.clone(),
        }));
        Ok(value)
    }
}
