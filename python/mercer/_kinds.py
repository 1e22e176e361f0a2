"""Single examples that are more than an array or a string."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercer._session import warn


@dataclass(frozen=True, eq=False)
class Bag:
    """A cloud of points in no order, such as one patient's cells. Without weights, a bare array will do.

    Parameters
    ----------
    points
        A row a point, and a column a coordinate.
    weights
        How much each point counts. Only their ratios matter.

    Examples
    --------
    A weight of 2 is the same as the point twice.

    >>> import mercer
    >>> bags = [mercer.Bag([[0.0], [1.0]], weights=[2, 1]), mercer.Bag([[0.0], [0.0], [1.0]])]
    >>> mercer.gram(bags, embedding="mean:gamma=1", kernel="gaussian:gamma=1").round(3)
    array([[1., 1.],
           [1., 1.]])
    """

    points: ArrayLike
    weights: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Signal:
    """Readings along one axis, such as time or wavelength. Each signal may have its own places.

    Parameters
    ----------
    t
        The place of each reading, as numbers or dates, in any order.
    values
        A row a reading, and a column a channel. NaN is a gap.

    Examples
    --------
    >>> import mercer
    >>> rising = mercer.Signal([0, 1, 2], [0, 1, 2])
    >>> falling = mercer.Signal([0, 0.5, 2], [2, 1.5, 0])
    >>> model = mercer.SVC(embedding="l2:derivative=1").fit([rising, falling], ["up", "down"])
    >>> model.predict([mercer.Signal([0, 2], [5, 6.5])]).tolist()
    ['up']
    """

    t: ArrayLike
    values: ArrayLike


@dataclass(frozen=True, eq=False)
class Histogram:
    """A distribution that is given by counts in bins. Each histogram may have its own bins.

    Parameters
    ----------
    counts
        The count of each bin. Only their ratios matter.
    low, high
        The ends of each bin, with a column an axis.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> young = mercer.Histogram([30, 10], low=[0, 40], high=[40, 80])
    >>> old = mercer.Histogram.from_edges(*np.histogram([25, 55, 60, 75], bins=[0, 40, 80]))
    >>> mercer.gram([young, old], embedding="hellinger", kernel="linear").round(3)
    array([[1.   , 0.866],
           [0.866, 1.   ]])
    """

    counts: ArrayLike
    low: ArrayLike
    high: ArrayLike

    @classmethod
    def from_edges(cls, counts: ArrayLike, edges: Any) -> Self:
        """The histogram that `numpy.histogram` or `numpy.histogramdd` returns."""
        counts = np.asarray(counts)
        axes = [np.asarray(axis, dtype=float) for axis in (edges if np.ndim(edges[0]) else [edges])]
        bins = tuple(len(axis) - 1 for axis in axes)
        if counts.shape != bins:
            raise ValueError(f"the edges make bins of shape {bins}, but the counts have the shape {counts.shape}")

        def corners(side: slice) -> NDArray[np.float64]:
            """One corner of each bin, in the order of the flattened counts."""
            grids = np.meshgrid(*(axis[side] for axis in axes), indexing="ij")
            return np.stack(grids, axis=-1).reshape(-1, len(axes))

        return cls(counts.ravel(), low=corners(slice(None, -1)), high=corners(slice(1, None)))


@dataclass(frozen=True)
class Graph:
    """An undirected graph. A NetworkX graph will do as well.

    Parameters
    ----------
    nodes
        The label of each node.
    edges
        Each edge as `(from, to)` or `(from, to, label)`, with the nodes counted from 0.
    node_attributes, edge_attributes
        A number, or a row of numbers, for each node and for each edge. An edge's only attribute is its weight.

    Examples
    --------
    >>> import mercer
    >>> chain = mercer.Graph(["C", "C", "O"], [(0, 1), (1, 2)])
    >>> ring = mercer.Graph(["C", "C", "O"], [(0, 1), (1, 2), (2, 0)])
    >>> mercer.gram([chain, ring], embedding="wl:iterations=1", kernel="linear").round(2)
    array([[1.  , 0.78],
           [0.78, 1.  ]])
    """

    nodes: Sequence[Any]
    edges: Sequence[tuple[int, int] | tuple[int, int, Any]]
    node_attributes: ArrayLike | None = None
    edge_attributes: ArrayLike | None = None

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        node_label: str | None = "label",
        edge_label: str | None = "label",
        node_attributes: Sequence[str] | None = None,
        edge_attributes: Sequence[str] | None = None,
    ) -> Self:
        """A NetworkX graph, labelled by these attributes. `None` leaves the nodes or the edges unlabelled.

        `node_attributes` and `edge_attributes` name those that hold numbers. By default they are all that do, or for
        edges `weight` alone if any has it. An edge without a weight has the weight 1.
        """
        if graph.is_directed():
            raise ValueError("the graph is directed, and Mercer's are not; pass graph.to_undirected()")
        nodes = dict(graph.nodes(data=True))
        edges = list(graph.edges(data=True))
        node_data = list(nodes.values())
        edge_data = [data for _, _, data in edges]
        if node_attributes is None:
            node_attributes = _numeric_keys(node_data, node_label)
        if edge_label != "weight" and any("weight" in data for data in edge_data):
            edge_data = [{"weight": 1.0, **data} for data in edge_data]
        if edge_attributes is None:
            numeric = _numeric_keys(edge_data, edge_label)
            edge_attributes = ["weight"] if "weight" in numeric else numeric

        known = {key for data in node_data for key in data}
        if node_label is not None and node_label not in known and (unused := known - set(node_attributes)):
            warn(
                f"the nodes have no attribute `{node_label}`, so they count as unlabelled; "
                f"to use one of {', '.join(sorted(map(str, unused)))}, pass Graph.from_networkx(graph, node_label=...)"
            )
        index_of = {node: i for i, node in enumerate(nodes)}
        return cls(
            [data.get(node_label, "") for data in node_data],
            [(index_of[start], index_of[end], data.get(edge_label, "")) for start, end, data in edges],
            _rows(node_data, node_attributes),
            _rows(edge_data, edge_attributes),
        )


def _numeric_keys(parts: list[dict[Any, Any]], label: str | None) -> list[Any]:
    """The attributes, other than `label`, that hold finite numbers in all of the nodes or edges."""

    def is_numeric(value: Any) -> bool:
        values = value if isinstance(value, list | tuple | np.ndarray) and np.iterable(value) else [value]
        return all(isinstance(number, Real) and math.isfinite(number) for number in values)

    keys = [key for key in next(iter(parts), {}) if key != label]
    return sorted((key for key in keys if all(is_numeric(part.get(key)) for part in parts)), key=str)


def _rows(parts: list[dict[Any, Any]], keys: Sequence[Any]) -> list[list[float]] | None:
    """The numbers under `keys`, a row for each node or edge."""
    if absent := [key for key in keys if not all(key in part for part in parts)]:
        raise ValueError(f"some nodes or edges have no attribute `{absent[0]}`; give it to all, or leave it out")
    return [[float(x) for key in keys for x in np.ravel(part[key])] for part in parts] if keys and parts else None
