//! Examples to and from their packed form: a tuple of the form's name and its arrays.

use mercer::Error;
use mercer::data::{Bags, Graph, Histograms, Inputs, Precomputed, Signals, Sparse};
use numpy::PyArray1;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{indices, matrix, optional_vector, places, table, vector};
use crate::session::{Session, raise};

type PackedGraph = (Vec<String>, Vec<(usize, usize, String)>);

/// Makes each item into an example, and names the place of one that fails.
fn each<T, U>(
    items: Vec<T>,
    what: &str,
    make: impl Fn(T) -> mercer::Result<U>,
) -> PyResult<Vec<U>> {
    let one = |(i, item)| make(item).map_err(|error: Error| raise(error.at(format!("{what} {i}"))));
    items.into_iter().enumerate().map(one).collect()
}

pub(crate) fn unpack(packed: &Bound<'_, PyAny>, session: &Session) -> PyResult<Inputs> {
    let part = |place: usize| packed.get_item(place);
    let bags = || {
        let (bags, weights) = (
            Bags::new(matrix(&part(1)?, session)?, indices(&part(2)?)?),
            optional_vector(&part(3)?)?,
        );
        weights
            .into_iter()
            .try_fold(bags.map_err(raise)?, Bags::with_weights)
            .map_err(raise)
    };
    Ok(match &*part(0)?.extract::<String>()? {
        "held" => part(1)?.cast::<Held>()?.get().0.clone(),
        "dense" => Inputs::Dense(matrix(&part(1)?, session)?),
        "precomputed" => {
            Inputs::Precomputed(Precomputed::new(matrix(&part(1)?, session)?).map_err(raise)?)
        }
        "sparse" => Inputs::Sparse(
            Sparse::new(indices(&part(1)?)?, vector(&part(2)?)?, vector(&part(3)?)?)
                .map_err(raise)?,
        ),
        "bags" => Inputs::Bags(bags()?),
        "histograms" => Inputs::Histograms(
            Histograms::new(bags()?, matrix(&part(4)?, session)?).map_err(raise)?,
        ),
        "signals" => {
            let signals = Signals::new(
                vector(&part(3)?)?,
                matrix(&part(1)?, session)?,
                indices(&part(2)?)?,
            );
            Inputs::Signals(signals.map_err(raise)?)
        }
        "strings" => Inputs::Strings(part(1)?.extract()?),
        "trees" => Inputs::Trees(each(part(1)?.extract()?, "tree", |text: String| {
            text.parse()
        })?),
        "graphs" => Inputs::Graphs(each(
            part(1)?.extract()?,
            "graph",
            |(nodes, edges): PackedGraph| Graph::new(nodes, edges),
        )?),
        "named" => {
            let one =
                |(name, packed): (String, Bound<'_, PyAny>)| Ok((name, unpack(&packed, session)?));
            Inputs::Named(
                part(1)?
                    .extract::<Vec<_>>()?
                    .into_iter()
                    .map(one)
                    .collect::<PyResult<_>>()?,
            )
        }
        form => {
            return Err(PyTypeError::new_err(format!(
                "there is no packed form `{form}`"
            )));
        }
    })
}

pub(crate) fn pack<'py>(py: Python<'py>, inputs: &Inputs) -> PyResult<Bound<'py, PyTuple>> {
    let numbers = |values: &[f64]| PyArray1::from_slice(py, values);
    let offsets = |end: &dyn Fn(usize) -> usize| {
        places(py, std::iter::once(0).chain((0..inputs.len()).map(end)))
    };
    let parts = |bags: &Bags| {
        PyResult::Ok((
            table(py, bags.points().clone())?,
            offsets(&|i| bags.range(i).end),
            bags.weights().map(numbers),
        ))
    };
    match inputs {
        Inputs::Dense(matrix) => ("dense", table(py, matrix.clone())?).into_pyobject(py),
        Inputs::Precomputed(given) => {
            ("precomputed", table(py, given.to_matrix())?).into_pyobject(py)
        }
        Inputs::Sparse(sparse) => {
            let (offsets, indices, values) = sparse.parts();
            (
                "sparse",
                places(py, offsets.iter().copied()),
                PyArray1::from_slice(py, indices),
                numbers(values),
            )
                .into_pyobject(py)
        }
        Inputs::Bags(bags) => {
            let (points, offsets, weights) = parts(bags)?;
            ("bags", points, offsets, weights).into_pyobject(py)
        }
        Inputs::Cohort(cohort) => pack(
            py,
            &Inputs::Bags(py.detach(|| cohort.load()).map_err(raise)?),
        ),
        Inputs::Histograms(bins) => {
            let (centres, offsets, counts) = parts(bins.centres())?;
            (
                "histograms",
                centres,
                offsets,
                counts,
                table(py, bins.widths().clone())?,
            )
                .into_pyobject(py)
        }
        Inputs::Signals(signals) => {
            let readings = table(py, signals.readings().clone())?;
            (
                "signals",
                readings,
                offsets(&|i| signals.range(i).end),
                numbers(&signals.axis()),
            )
                .into_pyobject(py)
        }
        Inputs::Strings(strings) => ("strings", strings).into_pyobject(py),
        Inputs::Trees(trees) => (
            "trees",
            trees.iter().map(ToString::to_string).collect::<Vec<_>>(),
        )
            .into_pyobject(py),
        Inputs::Graphs(graphs) => {
            let graphs: Vec<PackedGraph> = graphs
                .iter()
                .map(|g| (g.nodes().to_vec(), g.edges().to_vec()))
                .collect();
            ("graphs", graphs).into_pyobject(py)
        }
        Inputs::Named(parts) => {
            let parts = parts.iter().map(|(name, part)| Ok((name, pack(py, part)?)));
            ("named", parts.collect::<PyResult<Vec<_>>>()?).into_pyobject(py)
        }
        _ => Err(PyTypeError::new_err(format!(
            "{} data has no Python form",
            inputs.kind()
        ))),
    }
}

/// Examples that stay on the core's side. Bags from a sample sheet stay in their files.
#[pyclass(frozen, module = "mercer._core")]
pub(crate) struct Held(pub(crate) Inputs);

#[pymethods]
impl Held {
    #[new]
    fn new(packed: &Bound<'_, PyAny>, session: &Session) -> PyResult<Self> {
        unpack(packed, session).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    fn select(&self, examples: &Bound<'_, PyAny>) -> PyResult<Self> {
        let examples = indices(examples)?;
        if examples.iter().any(|&place| place >= self.0.len()) {
            return Err(PyIndexError::new_err(format!(
                "there are only {} examples",
                self.0.len()
            )));
        }
        Ok(Self(self.0.select(&examples)))
    }

    fn pack<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        pack(py, &self.0)
    }
}
