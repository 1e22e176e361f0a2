"""Single examples that are more than an array or a string."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercer._session import warn


@dataclass(frozen=True, eq=False)
class Bag:
    """A distribution, as `points` with a row a point. Only the ratios of the `weights` count."""

    points: ArrayLike
    weights: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Signal:
    """Readings at the places `t`, as numbers or dates, in any order. `values` has a column a channel; NaN is a gap."""

    t: ArrayLike
    values: ArrayLike


@dataclass(frozen=True, eq=False)
class Histogram:
    """A piecewise-constant density: the `counts` of bins between `low` and `high`, with a column an axis."""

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
    """An undirected graph: the label of each node, and edges `(from, to)` or `(from, to, label)`, counted from 0."""

    nodes: Sequence[Any]
    edges: Sequence[tuple[int, int] | tuple[int, int, Any]]

    @classmethod
    def from_networkx(cls, graph: Any, node_label: str | None = "label", edge_label: str | None = "label") -> Self:
        """A NetworkX graph, labelled by these attributes. `None` leaves the nodes or the edges unlabelled."""
        if graph.is_directed():
            raise ValueError("the graph is directed, and Mercer's are not; pass graph.to_undirected()")
        nodes = dict(graph.nodes(data=True))
        known = {key for attributes in nodes.values() for key in attributes}
        if known and node_label is not None and node_label not in known:
            warn(
                f"the nodes have no attribute `{node_label}`, so they count as unlabelled; "
                f"to use one of {', '.join(sorted(map(str, known)))}, pass Graph.from_networkx(graph, node_label=...)"
            )
        index_of = {node: i for i, node in enumerate(nodes)}
        edges = [
            (index_of[start], index_of[end], attributes.get(edge_label, ""))
            for start, end, attributes in graph.edges(data=True)
        ]
        return cls([attributes.get(node_label, "") for attributes in nodes.values()], edges)
