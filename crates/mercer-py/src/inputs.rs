//! Examples to and from their packed form: a tuple of the form's name and its arrays.
//!
//! `mercer/_batch.py` lists the forms. Pickles of `Examples` hold them, so none may change.

use std::ops::Range;

use mercer::data::{Bags, Graph, Histograms, Inputs, Kind, Matrix, Precomputed, Signals, Sparse};
use numpy::PyArray1;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{
    NumpyIndices, NumpyMatrix, NumpyVector, indices, matrix, numpy_indices, numpy_matrix,
    optional_vector, vector,
};
use crate::messages::raise;
use crate::session::Session;

/// The label of each node, and each edge as its two nodes and its label.
type PackedGraph = (Vec<String>, Vec<(usize, usize, String)>);
/// A row of numbers for each node, and one for each edge.
type PackedAttributes = (Option<Vec<Vec<f64>>>, Option<Vec<Vec<f64>>>);

/// Refuses a name that is no kind of example.
#[pyfunction]
pub(crate) fn check_kind(name: &str) -> PyResult<()> {
    name.parse::<Kind>().map(drop).map_err(raise)
}

pub(crate) fn unpack(packed: &Bound<'_, PyAny>, session: &Session) -> PyResult<Inputs> {
    let part = |position: usize| packed.get_item(position);
    let form: String = part(0)?.extract()?;
    Ok(match form.as_str() {
        "held" => part(1)?.cast::<Held>()?.get().0.clone(),
        "dense" => Inputs::Dense(matrix(&part(1)?, session)?),
        "precomputed" => {
            let values = matrix(&part(1)?, session)?;
            Inputs::Precomputed(Precomputed::new(values).map_err(raise)?)
        }
        "sparse" => {
            let offsets = indices(&part(1)?)?;
            let columns = vector(&part(2)?)?;
            let values = vector(&part(3)?)?;
            Inputs::Sparse(Sparse::new(offsets, columns, values).map_err(raise)?)
        }
        "bags" => Inputs::Bags(unpack_bags(packed, session)?),
        "histograms" => {
            let centres = unpack_bags(packed, session)?;
            let widths = matrix(&part(4)?, session)?;
            Inputs::Histograms(Histograms::new(centres, widths).map_err(raise)?)
        }
        "signals" => {
            let readings = matrix(&part(1)?, session)?;
            let offsets = indices(&part(2)?)?;
            let axis = vector(&part(3)?)?;
            Inputs::Signals(Signals::new(axis, readings, offsets).map_err(raise)?)
        }
        "strings" => Inputs::Strings(part(1)?.extract()?),
        "trees" => {
            let texts: Vec<String> = part(1)?.extract()?;
            Inputs::Trees(convert_each(texts, "tree", |text| text.parse())?)
        }
        "graphs" => {
            let graphs: Vec<PackedGraph> = part(1)?.extract()?;
            let build = |(nodes, edges)| Graph::new(nodes, edges);
            Inputs::Graphs(convert_each(graphs, "graph", build)?)
        }
        "attributed-graphs" => {
            let graphs: Vec<PackedGraph> = part(1)?.extract()?;
            let attributes: Vec<PackedAttributes> = part(2)?.extract()?;
            let build = |((nodes, edges), (of_nodes, of_edges)): (_, PackedAttributes)| {
                let matrix =
                    |rows: Option<Vec<_>>| rows.map(|it| Matrix::from_rows(&it)).transpose();
                Graph::attributed(nodes, edges, matrix(of_nodes)?, matrix(of_edges)?)
            };
            let graphs = graphs.into_iter().zip(attributes).collect();
            Inputs::Graphs(convert_each(graphs, "graph", build)?)
        }
        "molecules" => {
            let texts: Vec<String> = part(1)?.extract()?;
            Inputs::Molecules(convert_each(texts, "molecule", |text| text.parse())?)
        }
        "named" => {
            let mut inputs = Vec::new();
            for (name, input) in part(1)?.extract::<Vec<(String, Bound<'_, PyAny>)>>()? {
                inputs.push((name, unpack(&input, session)?));
            }
            Inputs::Named(inputs)
        }
        _ => {
            let message = format!("there is no packed form `{form}`");
            return Err(PyTypeError::new_err(message));
        }
    })
}

/// The points, offsets and weights with which the forms of bags and of histograms both begin.
fn unpack_bags(packed: &Bound<'_, PyAny>, session: &Session) -> PyResult<Bags> {
    let points = matrix(&packed.get_item(1)?, session)?;
    let offsets = indices(&packed.get_item(2)?)?;
    let bags = Bags::new(points, offsets).map_err(raise)?;
    match optional_vector(&packed.get_item(3)?)? {
        Some(weights) => bags.with_weights(weights).map_err(raise),
        None => Ok(bags),
    }
}

/// Makes each item into an example. An error names the one that failed, as in `tree 3`.
fn convert_each<T, U>(
    items: Vec<T>,
    noun: &str,
    convert: impl Fn(T) -> mercer::Result<U>,
) -> PyResult<Vec<U>> {
    let mut examples = Vec::with_capacity(items.len());
    for (i, item) in items.into_iter().enumerate() {
        examples.push(convert(item).map_err(|error| raise(error.at(format!("{noun} {i}"))))?);
    }
    Ok(examples)
}

pub(crate) fn pack<'py>(py: Python<'py>, inputs: &Inputs) -> PyResult<Bound<'py, PyTuple>> {
    match inputs {
        Inputs::Dense(matrix) => ("dense", numpy_matrix(py, matrix.clone())?).into_pyobject(py),
        Inputs::Precomputed(values) => {
            ("precomputed", numpy_matrix(py, values.to_matrix())?).into_pyobject(py)
        }
        Inputs::Sparse(sparse) => {
            let (offsets, columns, values) = sparse.parts();
            let offsets = numpy_indices(py, offsets.iter().copied());
            let columns = PyArray1::from_slice(py, columns);
            let values = PyArray1::from_slice(py, values);
            ("sparse", offsets, columns, values).into_pyobject(py)
        }
        Inputs::Bags(bags) => {
            let bags = PackedBags::new(py, bags)?;
            ("bags", bags.points, bags.offsets, bags.weights).into_pyobject(py)
        }
        Inputs::Cohort(cohort) => {
            let bags = py.detach(|| cohort.load()).map_err(raise)?;
            pack(py, &Inputs::Bags(bags))
        }
        Inputs::Histograms(histograms) => {
            let bins = PackedBags::new(py, histograms.centres())?;
            let widths = numpy_matrix(py, histograms.widths().clone())?;
            (
                "histograms",
                bins.points,
                bins.offsets,
                bins.weights,
                widths,
            )
                .into_pyobject(py)
        }
        Inputs::Signals(signals) => {
            let readings = numpy_matrix(py, signals.readings().clone())?;
            let offsets = offsets(py, inputs.len(), &|i| signals.range(i));
            let axis = PyArray1::from_slice(py, &signals.axis());
            ("signals", readings, offsets, axis).into_pyobject(py)
        }
        Inputs::Strings(strings) => ("strings", strings).into_pyobject(py),
        Inputs::Trees(trees) => {
            let texts: Vec<String> = trees.iter().map(ToString::to_string).collect();
            ("trees", texts).into_pyobject(py)
        }
        Inputs::Graphs(graphs) => {
            let pack_graph = |graph: &Graph| (graph.nodes().to_vec(), graph.edges().to_vec());
            let packed: Vec<PackedGraph> = graphs.iter().map(pack_graph).collect();
            if !graphs.iter().any(Graph::has_attributes) {
                return ("graphs", packed).into_pyobject(py);
            }
            let rows = |matrix: &Matrix| matrix.iter().map(<[f64]>::to_vec).collect();
            let of_graph = |it: &Graph| {
                (
                    it.node_attributes().map(rows),
                    it.edge_attributes().map(rows),
                )
            };
            let attributes: Vec<PackedAttributes> = graphs.iter().map(of_graph).collect();
            ("attributed-graphs", packed, attributes).into_pyobject(py)
        }
        Inputs::Molecules(molecules) => {
            let texts: Vec<&str> = molecules.iter().map(|it| it.smiles()).collect();
            ("molecules", texts).into_pyobject(py)
        }
        Inputs::Named(named) => {
            let mut packed = Vec::new();
            for (name, input) in named {
                packed.push((name, pack(py, input)?));
            }
            ("named", packed).into_pyobject(py)
        }
        _ => {
            let message = format!("{} data has no Python form", inputs.kind());
            Err(PyTypeError::new_err(message))
        }
    }
}

struct PackedBags<'py> {
    points: NumpyMatrix<'py>,
    offsets: NumpyIndices<'py>,
    weights: Option<NumpyVector<'py>>,
}

impl<'py> PackedBags<'py> {
    fn new(py: Python<'py>, bags: &Bags) -> PyResult<Self> {
        Ok(Self {
            points: numpy_matrix(py, bags.points().clone())?,
            offsets: offsets(py, bags.len(), &|i| bags.range(i)),
            weights: bags.weights().map(|all| PyArray1::from_slice(py, all)),
        })
    }
}

/// The first row of each of `count` examples, and then the end of the last.
fn offsets<'py>(
    py: Python<'py>,
    count: usize,
    rows_of: &dyn Fn(usize) -> Range<usize>,
) -> NumpyIndices<'py> {
    let ends = (0..count).map(|i| rows_of(i).end);
    numpy_indices(py, std::iter::once(0).chain(ends))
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
        let count = self.0.len();
        if examples.iter().any(|&example| example >= count) {
            let message = format!("there are only {count} examples");
            return Err(PyIndexError::new_err(message));
        }
        Ok(Self(self.0.select(&examples)))
    }

    fn pack<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        pack(py, &self.0)
    }
}
