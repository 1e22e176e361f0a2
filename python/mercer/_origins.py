"""Putting a result for each point back where the point came from: into an AnnData, or a copy of its FCS file."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import Array
from mercer._session import Listener, open_session


@dataclass(frozen=True, eq=False)
class CellOrigins:
    """The rows of an AnnData that were read."""

    #: The row of each point, example after example.
    rows: Array
    #: The name of each row.
    names: Array


@dataclass(frozen=True, eq=False)
class FileOrigins:
    """The files of each bag, and the places of its points among their rows unless all were kept."""

    files: list[list[str]]
    places: list[Array]


Origins = CellOrigins | FileOrigins | None


def cell_names(source: Any) -> Array:
    return np.asarray(getattr(source.obs, "index", range(len(source.obs))))


def by_cell(origins: Origins, adata: Any, values: list[Array]) -> Array:
    """The `values` of each example's points, in the order of the rows of `adata`."""
    if not isinstance(origins, CellOrigins):
        raise ValueError("the examples did not come from an AnnData; pass what mercer.read(adata, ...) gave, whole")
    if not np.array_equal(cell_names(adata), origins.names):
        raise ValueError("this AnnData has other cells than the one that was read, or has them in another order")
    joined = np.concatenate(values)
    if len(joined) != len(origins.rows):
        raise ValueError(f"there are {len(joined)} values for {len(origins.rows)} cells; the cells must form bags")
    column = np.empty_like(joined)
    column[origins.rows] = joined
    return column


def write_fcs(origins: Origins, folder: str | os.PathLike[str], annotation: str, values: list[Array]) -> None:
    """Copy the files into `folder`, with the `values` of each example's points as the channel `annotation`."""
    if not isinstance(origins, FileOrigins) or len(origins.files) != len(values):
        raise ValueError("the examples did not come from FCS files; pass what mercer.read(path, ...) gave, whole")
    floats = [np.asarray(of_example, dtype=np.float64) for of_example in values]
    with open_session(Listener(verbose=False)) as session:
        _core.write_fcs(origins.files, origins.places, folder, annotation, floats, session)
