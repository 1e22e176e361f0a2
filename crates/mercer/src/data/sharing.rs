//! Work on the same examples that several parts of a job need, done once.

use std::sync::{Arc, PoisonError};

use super::Inputs;
use crate::run::SharedValues;
use crate::{Result, Run};

/// A set of examples is known by its address, which costs nothing to compare.
fn address(inputs: &Inputs) -> usize {
    std::ptr::from_ref(inputs).addr()
}

impl Run {
    /// The same job, which keeps what is [`shared`](Self::shared) of `inputs`, and of each of their
    /// parts. They must not move or change while it lasts.
    pub(crate) fn sharing(&self, inputs: &Inputs) -> Self {
        let mut run = self.clone();
        if run.values_of(inputs).is_none() {
            run.shared.push((address(inputs), Arc::default()));
        }
        if let Inputs::Named(parts) = inputs {
            for (_, part) in parts {
                run = run.sharing(part);
            }
        }
        run
    }

    /// Frees what has been shared of `inputs` and their parts so far.
    pub(crate) fn forget_shared(&self, inputs: &Inputs) {
        if let Some(values) = self.values_of(inputs) {
            values
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clear();
        }
        if let Inputs::Named(parts) = inputs {
            parts.iter().for_each(|(_, part)| self.forget_shared(part));
        }
    }

    fn values_of(&self, inputs: &Inputs) -> Option<&SharedValues> {
        let mut sets = self.shared.iter();
        let (_, values) = sets.find(|(known, _)| *known == address(inputs))?;
        Some(values)
    }

    /// What `compute` makes of `inputs`. If the job is [`sharing`](Self::sharing) them, that is
    /// computed once for each `key`, which must therefore name all that it depends on.
    pub(crate) fn shared<T: Send + Sync + 'static>(
        &self,
        inputs: &Inputs,
        key: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let Some(values) = self.values_of(inputs) else {
            return compute().map(Arc::new);
        };
        // The lock is not held while computing, as one shared value may rest on another.
        let lock = || values.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(key).cloned();
        if let Some(Ok(value)) = known.map(Arc::downcast) {
            return Ok(value);
        }
        let value = Arc::new(compute()?);
        lock().insert(key.to_owned(), value.clone());
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Matrix;
    use crate::{Context, Precision};

    #[test]
    fn only_the_examples_that_a_job_is_sharing_keep_a_value() {
        let shared = Inputs::Dense(Matrix::zeros(1, 1));
        let other = shared.clone();
        let run = Run::new(&Context::default(), Precision::Single, 0).sharing(&shared);
        let get = |inputs, key, value| *run.shared(inputs, key, || Ok(value)).unwrap();
        assert_eq!([get(&shared, "a", 1), get(&shared, "a", 2)], [1, 1]);
        assert_eq!(get(&shared, "b", 3), 3);
        assert_eq!([get(&other, "a", 4), get(&other, "a", 5)], [4, 5]);
    }
}
