"""Examples from a frame or an AnnData object with a row a point, grouped by an id column."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from mercer._arrays import Array, axis, header_axis, numbers
from mercer._data import Data
from mercer._examples import Examples
from mercer._kinds import Bag, Signal

# Each role that a column can play, and the names that give it away.
_ROLES = {"id": ["id"], "label": ["label"], "time": ["t", "time"], "weight": [], "example_weight": [], "group": []}


def from_table(source: Any, kind: str | None, options: dict[str, Any]) -> Data | None:
    """Group the rows of a frame, or the cells of an AnnData-like object, into examples in order of first appearance.

    It gives `None` for a frame that needs more than grouping, which the reader of files can do.
    """
    annotated = hasattr(source, "obs")
    known = [*_ROLES, "columns", "drop", *(["layer", "obsm"] if annotated else [])]
    unknown, is_plain = (
        [name for name in options if name not in known],
        kind in (None, "distribution", "signal", "vector"),
    )
    if not annotated and (unknown or not is_plain):
        return None
    if unknown:
        raise TypeError(f"`{unknown[0]}` has no effect on AnnData; the options are {', '.join(known)}")
    if not is_plain:
        raise ValueError(f"AnnData is read as a distribution, signal or vector, not as {kind!r}")
    facts = source.obs if annotated else source
    roles = {
        role: _find(facts, role, options.get(role), guess=role != "time" or kind == "signal" or not (kind or annotated))
        for role in _ROLES
    }
    found = _cells(source, options) if annotated else _values(source, roles, kind, options)
    if found is None:
        return None
    values, columns = found

    if roles["id"] is None and (annotated or roles["time"] is not None or kind not in (None, "vector")):
        raise ValueError(f"name the column that says which example a row is of, with id=; there are {_listed(facts)}")
    ids, order, starts = _group(np.arange(len(values)) if roles["id"] is None else _column(facts, roles["id"]))
    kind = kind or ("signal" if roles["time"] is not None else "vector" if len(ids) == len(values) else "distribution")
    for role, own in (("time", "signal"), ("weight", "distribution")):
        if roles[role] is not None and kind != own:
            raise ValueError(f"{role}= has no effect on examples of kind {kind}; leave it out, or check kind=")

    def cut(rows: Array) -> list[Array]:
        return np.split(rows[order], starts[1:])

    def each(role: str) -> Array | None:
        if roles[role] is None:
            return None
        rows = _column(facts, roles[role])[order]
        odd = np.flatnonzero(rows != np.repeat(rows[starts], np.diff(starts, append=len(rows))))
        if len(odd):
            example = ids[np.searchsorted(starts, odd[0], side="right") - 1]
            raise ValueError(f"the example `{example}` has more than one value of `{roles[role]}`; give it one")
        return rows[starts]

    X: Any
    if kind == "vector":
        if len(ids) < len(values):
            raise ValueError(f"an id in `{roles['id']}` has several rows, so the examples are not vectors; check kind=")
        X = values
    elif kind == "signal":
        t = None if roles["time"] is None else cut(axis(_column(facts, roles["time"])))
        X = Examples(cut(values) if t is None else list(map(Signal, t, cut(values))), kind)
    elif roles["weight"] is None:
        X = Examples(cut(values))
    else:
        X = Examples(list(map(Bag, cut(values), cut(_column(facts, roles["weight"])))))
    recipe = {role.replace("_", "-"): str(name) for role, name in roles.items() if name is not None}
    if isinstance(X, Examples):
        X.columns, X._recipe = columns, recipe
    return Data(
        X=X,
        y=each("label"),
        ids=ids,
        groups=each("group"),
        weights=each("example_weight"),
        kind=kind,
        columns=columns,
        _recipe=recipe,
    )


def _listed(frame: Any) -> str:
    return ", ".join(map(str, frame.columns))


def _find(frame: Any, role: str, name: Any, guess: bool) -> Any:
    """The column in this role. An empty name says that there is none."""
    if name is None:
        return next((own for own in frame.columns if guess and str(own).lower() in _ROLES[role]), None)
    if name != "" and name not in list(frame.columns):
        raise ValueError(f"there is no column `{name}` for {role}=; there are {_listed(frame)}")
    return None if name == "" else name


def _column(frame: Any, name: Any) -> Array:
    series = frame[name]
    missing = np.asarray(series.isna() if hasattr(series, "isna") else series.is_null())
    if missing.any():
        raise ValueError(f"row {missing.argmax()} has no value of `{name}`; drop the row or fill it in")
    return np.asarray(series.to_numpy())


def _chosen(names: list[Any], options: dict[str, Any]) -> list[Any]:
    """The names that the options `columns` and `drop` leave."""
    lists: dict[str, Sequence[Any]] = {}
    for option in ("columns", "drop"):
        given = options.get(option, [])
        lists[option] = given.split(",") if isinstance(given, str) else list(given)
        if missing := set(lists[option]).difference(names):
            raise ValueError(f"there is no value column `{missing.pop()}` for {option}=")
    return [name for name in lists["columns"] or names if name not in lists["drop"]]


def _values(
    frame: Any, roles: dict[str, Any], kind: str | None, options: dict[str, Any]
) -> tuple[Array, list[str]] | None:
    """The value columns and their names, unless they hold text or may be wide signals."""
    names = _chosen([name for name in frame.columns if name not in roles.values()], options)
    values = frame[names]
    if kind == "signal":
        is_wide = roles["id"] is None or (header_axis(values) is not None and not _repeats(frame, roles["id"]))
    else:
        # Integers are the names that pandas gives to the columns of an array.
        is_wide = kind is None and header_axis(values) is not None and not isinstance(names[0], Integral)
    if is_wide and roles["time"] is None:
        return None
    try:
        return numbers(values), list(map(str, names))
    except (TypeError, ValueError):
        return None


def _repeats(frame: Any, name: Any) -> bool:
    return len(set(_column(frame, name))) < len(frame)


def _cells(source: Any, options: dict[str, Any]) -> tuple[Array, list[str] | None]:
    if "layer" in options and "obsm" in options:
        raise ValueError("layer= and obsm= each choose the values; give only one")
    matrix: Any
    matrix, names = source.X, getattr(source, "var_names", None)
    for option, store in (("layer", "layers"), ("obsm", "obsm")):
        if option in options:
            if options[option] not in getattr(source, store):
                raise ValueError(f"there is no `{options[option]}` in .{store}; it has {list(getattr(source, store))}")
            matrix = getattr(source, store)[options[option]]
    named = names is not None and "obsm" not in options
    place = {name: i for i, name in enumerate(names if names is not None and named else range(matrix.shape[1]))}
    chosen = _chosen(list(place), options)
    if len(place) < matrix.shape[1]:
        raise ValueError("two variables have the same name; make the names unique")
    matrix = matrix.tocsr() if sparse.issparse(matrix) else numbers(matrix)
    matrix = matrix if chosen == list(place) else matrix[:, [place[name] for name in chosen]]
    return numbers(matrix.toarray()) if sparse.issparse(matrix) else matrix, list(map(str, chosen)) if named else None


def _group(ids: Array) -> tuple[Array, Array, Array]:
    """The distinct ids, the order that brings each one's rows together, and where each one then starts."""
    if len(ids) == 0:
        raise ValueError("there are no rows; at least one is needed")
    _, first, codes = np.unique(ids.astype(str) if ids.dtype == object else ids, return_index=True, return_inverse=True)
    order = np.argsort(first[codes], kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return ids[order[starts]], order, starts
