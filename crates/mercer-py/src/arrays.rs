//! NumPy arrays to and from the core's vectors and matrices.

use mercer::data::Matrix;
use numpy::ndarray::{ArrayView2, s};
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::messages::raise;
use crate::session::Session;

/// The number of values that one thread copies at a time. Fewer do not repay waking a thread.
const VALUES_PER_TASK: usize = 1 << 15;

pub(crate) type NumpyVector<'py> = Bound<'py, PyArray1<f64>>;
pub(crate) type NumpyMatrix<'py> = Bound<'py, PyArray2<f64>>;
/// An array of `numpy.intp`, the type that NumPy indexes with.
pub(crate) type NumpyIndices<'py> = Bound<'py, PyArray1<isize>>;

pub(crate) fn vector<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

pub(crate) fn optional_vector(array: &Bound<'_, PyAny>) -> PyResult<Option<Vec<f64>>> {
    (!array.is_none()).then(|| vector(array)).transpose()
}

/// Copies an array of `numpy.intp`. A negative index becomes too large for any list.
pub(crate) fn indices(array: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    let signed = vector::<isize>(array)?;
    Ok(signed.into_iter().map(|index| index as usize).collect())
}

/// Copies a matrix of f32 or f64 in any memory order.
pub(crate) fn matrix(array: &Bound<'_, PyAny>, session: &Session) -> PyResult<Matrix> {
    if let Ok(single) = array.extract::<PyReadonlyArray2<f32>>() {
        return copy_matrix(array.py(), single.as_array(), session);
    }
    let double = array.extract::<PyReadonlyArray2<f64>>()?;
    copy_matrix(array.py(), double.as_array(), session)
}

fn copy_matrix<T: Copy + Sync + Into<f64>>(
    py: Python<'_>,
    source: ArrayView2<T>,
    session: &Session,
) -> PyResult<Matrix> {
    let (rows, columns) = source.dim();
    if source.len() <= VALUES_PER_TASK {
        let values = source.iter().map(|&value| value.into()).collect();
        return Matrix::new(rows, columns, values).map_err(raise);
    }
    let allocate = || Ok(mercer_linalg::zeros(source.len()));
    let mut values = mercer::catch_faults(allocate).map_err(raise)?;
    let rows_per_task = VALUES_PER_TASK.div_ceil(columns);
    session.install(py, || {
        let tasks = values.par_chunks_mut(rows_per_task * columns).enumerate();
        tasks.for_each(|(task, target)| {
            let start = task * rows_per_task;
            let end = rows.min(start + rows_per_task);
            copy_rows(source.slice(s![start..end, ..]), target);
        });
    })?;
    Matrix::new(rows, columns, values).map_err(raise)
}

/// Copies `source` into `target`, a row after another.
fn copy_rows<T: Copy + Into<f64>>(source: ArrayView2<T>, target: &mut [f64]) {
    // One loop over contiguous rows vectorises, however short they are.
    if let Some(contiguous) = source.as_slice() {
        for (slot, &value) in target.iter_mut().zip(contiguous) {
            *slot = value.into();
        }
        return;
    }
    for (target_row, row) in target.chunks_mut(source.ncols()).zip(source.rows()) {
        for (slot, &value) in target_row.iter_mut().zip(row) {
            *slot = value.into();
        }
    }
}

/// Hands a matrix to NumPy without a copy.
pub(crate) fn numpy_matrix(py: Python<'_>, matrix: Matrix) -> PyResult<NumpyMatrix<'_>> {
    let shape = [matrix.rows(), matrix.columns()];
    PyArray1::from_vec(py, matrix.into_values()).reshape(shape)
}

pub(crate) fn numpy_indices(
    py: Python<'_>,
    indices: impl IntoIterator<Item = usize>,
) -> NumpyIndices<'_> {
    PyArray1::from_iter(py, indices.into_iter().map(|index| index as isize))
}
