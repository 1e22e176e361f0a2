"""Examples from an AnnData object: its cells, grouped by a column of `.obs`.

The values are a matrix and not a table, often of thousands of columns, so they go to the core whole.
"""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mercer import _core
from mercer._arrays import Array, float_array, is_frame, numeric_axis
from mercer._data import Data
from mercer._examples import Examples
from mercer._frames import gaps_in
from mercer._kinds import Bag, Signal
from mercer._matching import MATRIX_KEY
from mercer._origins import CellOrigins, cell_names

#: Each role that a column of `.obs` can play, and the names that give it away.
_ROLES = {
    "id": ["id"],
    "label": ["label"],
    "time": ["t", "time"],
    "weight": [],
    "example_weight": [],
    "group": [],
    "batch": [],
}
_OPTIONS = [*_ROLES, "columns", "drop", "layer", "obsm"]
#: The values that are taken from a matrix at once, which bounds the memory that unused columns take.
_BLOCK_VALUES = 2**24


def is_h5ad(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".h5ad")


def read_h5ad(path: Any, kind: str | None, options: dict[str, Any], like: _core.Model | None) -> Data:
    """Read an AnnData from its file, of whose `.X` only the chosen columns are held."""
    try:
        import anndata
    except ImportError as error:
        raise ImportError("reading .h5ad needs the package anndata; install mercer[anndata]") from error
    # This raises the exact subclass of OSError, such as FileNotFoundError.
    os.stat(path)
    try:
        source = anndata.read_h5ad(path, backed="r")
    except (OSError, KeyError) as error:
        raise ValueError(f"{path} is damaged or holds no AnnData ({error}); save it again with write_h5ad") from error
    try:
        return read_anndata(source, kind, options, like)
    finally:
        source.file.close()


def read_anndata(source: Any, kind: str | None, options: dict[str, Any], like: _core.Model | None) -> Data:
    """Group the cells into examples, in order of first appearance."""
    if like is not None:
        kind = kind or like.kind
        options = _options_like(like, source, options)
    for name in options:
        if name not in _OPTIONS:
            raise TypeError(f"`{name}` has no effect on AnnData; the options are {', '.join(_OPTIONS)}")
    if kind not in (None, "distribution", "signal", "vector"):
        raise ValueError(f"AnnData is read as a distribution, signal or vector, not as {kind!r}")
    obs = source.obs
    roles = _find_roles(obs, kind, options)
    values, columns = _values(source, options)
    if "id" not in roles:
        raise ValueError(f"name the column that says which example a row is of, with id=; there are {_listed(obs)}")
    grouping = _Grouping.by(_column(obs, roles["id"]))
    kind = _checked_kind(kind, roles, has_repeats=len(grouping.ids) < len(values))
    recipe = {role.replace("_", "-"): str(name) for role, name in roles.items()}
    recipe[MATRIX_KEY] = next((f"{name}={options[name]}" for name in ("layer", "obsm") if name in options), "X")

    def of_each_example(role: str) -> Array | None:
        return grouping.constant(_column(obs, roles[role]), roles[role]) if role in roles else None

    batches = of_each_example("batch")
    X: Any = values
    if kind != "vector":
        X = Examples(_examples(values, obs, roles, grouping), kind)
        X.columns = columns
        X._recipe = recipe
        X._batches = batches

    return Data(
        X=X,
        y=of_each_example("label"),
        ids=grouping.ids,
        groups=of_each_example("group"),
        batches=batches,
        weights=of_each_example("example_weight"),
        kind=kind,
        columns=columns,
        _recipe=recipe,
        _origins=CellOrigins(grouping.order, cell_names(source)),
    )


def _options_like(model: _core.Model, source: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The options that the model's training data had, under those that are `given`."""
    options: dict[str, Any] = {}
    for role in _ROLES:
        name = model.recipe.get(role.replace("_", "-"))
        # New cells need what shapes the examples, and may lack what only describes them.
        if name and (role in ("id", "time", "weight") or name in list(source.obs.columns)):
            options[role] = name
    option, _, name = model.recipe.get(MATRIX_KEY, "X").partition("=")
    if name and not given.keys() & {"layer", "obsm"}:
        options[option] = name
    if model.columns and "obsm" not in options | given:
        options["columns"] = model.columns
    return options | given


@dataclass(frozen=True)
class _Grouping:
    """Which rows belong to which example."""

    ids: Array
    #: The order that brings each example's rows together, and where each example then starts.
    order: Array
    starts: Array

    @classmethod
    def by(cls, row_ids: Array) -> "_Grouping":
        if len(row_ids) == 0:
            raise ValueError("there are no rows; at least one is needed")
        sortable = row_ids.astype(str) if row_ids.dtype == object else row_ids
        _, first_rows, codes = np.unique(sortable, return_index=True, return_inverse=True)
        order = np.argsort(first_rows[codes], kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        return cls(row_ids[order[starts]], order, starts)

    def split(self, rows: Array) -> list[Array]:
        return np.split(rows[self.order], self.starts[1:])

    def constant(self, rows: Array, name: Any) -> Array:
        """Each example's value in the named column, on which all its rows must agree."""
        rows = rows[self.order]
        firsts = rows[self.starts]
        sizes = np.diff(self.starts, append=len(rows))
        differing = np.flatnonzero(rows != np.repeat(firsts, sizes))
        if len(differing):
            example = self.ids[np.searchsorted(self.starts, differing[0], side="right") - 1]
            raise ValueError(f"the example `{example}` has more than one value of `{name}`; give it one")
        return firsts


def _find_roles(obs: Any, kind: str | None, options: dict[str, Any]) -> dict[str, Any]:
    """The column in each role that has one. An empty name says that there is none."""
    roles = {}
    for role, usual_names in _ROLES.items():
        name = options.get(role)
        # Cells often have a time of collection, which is no axis.
        if name is None and (role != "time" or kind == "signal"):
            name = next((column for column in obs.columns if str(column).lower() in usual_names), None)
        if name is None or name == "":
            continue
        if name not in list(obs.columns):
            raise ValueError(f"there is no column `{name}` for {role}=; there are {_listed(obs)}")
        roles[role] = name
    return roles


def _checked_kind(kind: str | None, roles: dict[str, Any], has_repeats: bool) -> str:
    """The kind that was stated, or else the one that the roles and the ids suggest."""
    if kind is None and "time" in roles:
        kind = "signal"
    elif kind is None:
        kind = "distribution" if has_repeats else "vector"
    for role, needed_kind in (("time", "signal"), ("weight", "distribution")):
        if role in roles and kind != needed_kind:
            raise ValueError(f"{role}= has no effect on examples of kind {kind}; leave it out, or check kind=")
    if kind == "vector" and has_repeats:
        raise ValueError(f"an id in `{roles['id']}` has several rows, so the examples are not vectors; check kind=")
    return kind


def _examples(values: Array, obs: Any, roles: dict[str, Any], grouping: _Grouping) -> list[Any]:
    """The bags or signals: bare arrays, unless a column gives their axes or their points' weights."""
    matrices = grouping.split(values)
    if "time" in roles:
        axes = grouping.split(numeric_axis(_column(obs, roles["time"])))
        return list(map(Signal, axes, matrices))
    if "weight" in roles:
        return list(map(Bag, matrices, grouping.split(_column(obs, roles["weight"]))))
    return matrices


def _values(source: Any, options: dict[str, Any]) -> tuple[Array, list[str] | None]:
    """The dense matrix of the chosen variables, and their names if they have any."""
    matrix: Any = _chosen_matrix(source, options)
    # The columns of an `obsm`, such as principal components, are not the variables.
    names = None if "obsm" in options else getattr(source, "var_names", None)
    position_of = {name: i for i, name in enumerate(range(matrix.shape[1]) if names is None else names)}
    chosen = _chosen_names(list(position_of), options)
    if len(position_of) < matrix.shape[1]:
        raise ValueError("two variables have the same name; make the names unique")
    values = _dense_columns(matrix, [position_of[name] for name in chosen])
    return values, None if names is None else [str(name) for name in chosen]


def _dense_columns(matrix: Any, positions: list[int]) -> Array:
    """These columns of a dense or sparse matrix, which may lie in a file."""
    rows, width = matrix.shape
    if sparse.issparse(matrix):
        matrix = matrix.tocsr()
    elif getattr(matrix, "format", None) == "csc":
        # A file that is stored by column would be read whole for each block of rows.
        return float_array(matrix[:, positions].toarray())
    elif is_frame(matrix):
        matrix = float_array(matrix)
    step = max(1, _BLOCK_VALUES // max(1, width))
    values = np.empty((rows, len(positions)))
    for start in range(0, rows, step):
        block = matrix[start : start + step]
        block = block[:, positions].toarray() if sparse.issparse(block) else np.asarray(block)[:, positions]
        values[start : start + step] = float_array(block)
    return values


def _chosen_matrix(source: Any, options: dict[str, Any]) -> Any:
    if "layer" in options and "obsm" in options:
        raise ValueError("layer= and obsm= each choose the values; give only one")
    for option, attribute in (("layer", "layers"), ("obsm", "obsm")):
        if option in options:
            matrices = getattr(source, attribute)
            if options[option] not in matrices:
                raise ValueError(f"there is no `{options[option]}` in .{attribute}; it has {list(matrices)}")
            return matrices[options[option]]
    if source.X is None:
        raise ValueError("the AnnData has no .X; choose the values with layer= or obsm=")
    return source.X


def _chosen_names(names: list[Any], options: dict[str, Any]) -> list[Any]:
    """The names that the options `columns` and `drop` leave."""

    def listed_in(option: str) -> list[Any]:
        value = options.get(option, [])
        listed = value.split(",") if isinstance(value, str) else list(value)
        if unknown := set(listed).difference(names):
            raise ValueError(f"there is no value column `{unknown.pop()}` for {option}=")
        return listed

    kept = listed_in("columns") or names
    dropped = listed_in("drop")
    return [name for name in kept if name not in dropped]


def _column(obs: Any, name: Any) -> Array:
    gaps = gaps_in(obs[name])
    if gaps.any():
        raise ValueError(f"row {gaps.argmax()} has no value of `{name}`; drop the row or fill it in")
    return np.asarray(obs[name].to_numpy())


def _listed(obs: Any) -> str:
    return ", ".join(map(str, obs.columns))
