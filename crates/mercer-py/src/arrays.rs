//! NumPy arrays to and from the core's vectors and matrices.

use mercer::data::Matrix;
use numpy::ndarray::{ArrayView2, s};
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::session::{Session, raise};

/// The number of values that one thread copies at a time.
const BLOCK: usize = 1 << 15;

/// A NumPy matrix of f64.
pub(crate) type Table<'py> = Bound<'py, PyArray2<f64>>;

pub(crate) fn vector<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

pub(crate) fn optional_vector(array: &Bound<'_, PyAny>) -> PyResult<Option<Vec<f64>>> {
    (!array.is_none()).then(|| vector(array)).transpose()
}

/// Copies a matrix of f32 or f64 in any memory order.
pub(crate) fn matrix(array: &Bound<'_, PyAny>, session: &Session) -> PyResult<Matrix> {
    match array.extract::<PyReadonlyArray2<f32>>() {
        Ok(single) => widen(array.py(), single.as_array(), session),
        Err(_) => widen(
            array.py(),
            array.extract::<PyReadonlyArray2<f64>>()?.as_array(),
            session,
        ),
    }
}

fn widen<T: Copy + Sync + Into<f64>>(
    py: Python<'_>,
    view: ArrayView2<T>,
    session: &Session,
) -> PyResult<Matrix> {
    let ((rows, columns), mut values) = (view.dim(), Vec::new());
    if view.len() <= BLOCK {
        values.extend(view.iter().map(|&x| x.into()));
    } else {
        values = mercer_linalg::zeros(view.len());
        let height = BLOCK.div_ceil(columns);
        let copy = |(band, out): (usize, &mut [f64])| {
            let band = view.slice(s![band * height..rows.min((band + 1) * height), ..]);
            match band.as_slice() {
                Some(band) => out
                    .iter_mut()
                    .zip(band)
                    .for_each(|(out, &x)| *out = x.into()),
                None => (out.chunks_mut(columns).zip(band.rows())).for_each(|(out, row)| {
                    out.iter_mut()
                        .zip(row)
                        .for_each(|(out, &x)| *out = x.into())
                }),
            }
        };
        session.install(py, || {
            values
                .par_chunks_mut(height * columns)
                .enumerate()
                .for_each(copy)
        })?;
    }
    Matrix::new(rows, columns, values).map_err(raise)
}

/// Hands a matrix to NumPy without a copy.
pub(crate) fn table(py: Python<'_>, matrix: Matrix) -> PyResult<Table<'_>> {
    let shape = [matrix.rows(), matrix.columns()];
    PyArray1::from_vec(py, matrix.into_values()).reshape(shape)
}

/// Places, in NumPy's type for indices.
pub(crate) fn places(
    py: Python<'_>,
    places: impl IntoIterator<Item = usize>,
) -> Bound<'_, PyArray1<isize>> {
    PyArray1::from_iter(py, places.into_iter().map(|place| place as isize))
}

/// Places from an array of NumPy's type for indices. A negative one becomes too large for any list.
pub(crate) fn indices(array: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    Ok(vector::<isize>(array)?
        .into_iter()
        .map(|place| place as usize)
        .collect())
}
