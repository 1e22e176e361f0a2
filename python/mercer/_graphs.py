"""Graphs in their packed forms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mercer._batch import Packed
from mercer._kinds import Graph
from mercer._stacking import convert_each


def pack_graphs(items: list[Any]) -> Packed:
    """Pack Mercer's or NetworkX's graphs."""
    graphs = convert_each(items, _as_graph)
    labelled = convert_each(graphs, _labels_and_edges)
    attributes = convert_each(graphs, lambda graph: (_as_rows(graph.node_attributes), _as_rows(graph.edge_attributes)))
    if all(pair == (None, None) for pair in attributes):
        return ("graphs", labelled)
    return ("attributed-graphs", labelled, attributes)


def _as_graph(item: Any) -> Graph:
    if not hasattr(item, "nodes"):
        raise TypeError(f"a {type(item).__name__} is not a graph, as the first example is")
    return item if isinstance(item, Graph) else Graph.from_networkx(item)


def _labels_and_edges(graph: Graph) -> tuple[list[str], list[tuple[int, int, str]]]:
    edges = [(edge[0], edge[1], str(edge[2]) if len(edge) == 3 else "") for edge in graph.edges]
    if any(min(start, end) < 0 for start, end, _ in edges):
        raise ValueError("an edge names a node below 0; count the nodes from 0")
    return [str(label) for label in graph.nodes], edges


def _as_rows(attributes: ArrayLike | None) -> list[list[float]] | None:
    if attributes is None:
        return None
    values = np.atleast_1d(np.asarray(attributes, dtype=float))
    return values.reshape(len(values), -1).tolist() if values.size else None
