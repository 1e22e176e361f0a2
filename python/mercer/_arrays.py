"""Arrays, frames and labels as people hold them, turned into plain NumPy arrays."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]


def is_frame(table: Any) -> bool:
    """Whether this is a pandas or polars frame, or looks like one."""
    return hasattr(table, "columns") and hasattr(table, "to_numpy")


def is_named(X: Any) -> bool:
    """Whether this is a dict of inputs. SciPy's `dok` matrices are dicts too."""
    return isinstance(X, Mapping) and not sparse.issparse(X)


def names_of(table: Any) -> list[str] | None:
    """The names of a frame's columns, if they are all text."""
    return list(table.columns) if is_frame(table) and all(isinstance(name, str) for name in table.columns) else None


def by_name(table: Any, names: Sequence[str] | None) -> Any:
    """A frame cut down to these columns, in this order. Anything without names stays as it is."""
    own = names_of(table)
    if not names or own is None or own == names:
        return table
    if missing := sorted(set(names).difference(own)):
        cure = "; to encode its text as in training, use mercer.read(frame, like=model)" if "=" in missing[0] else ""
        raise ValueError(f"the column `{missing[0]}` is missing; the frame has {', '.join(own)}{cure}")
    return table[list(names)]


def header_axis(table: Any) -> Floats | None:
    """The names of a frame's columns as numbers, if they are numbers that rise or fall throughout."""
    try:
        places = np.array([float(name) for name in table.columns] if is_frame(table) else [])
    except (TypeError, ValueError):
        return None
    steps = np.diff(places)
    return places if len(steps) and (np.all(steps > 0) or np.all(steps < 0)) else None


def text_columns(frame: Any) -> list[str]:
    """The columns of a frame that do not hold numbers."""

    def is_text(name: Any) -> bool:
        try:
            numbers(frame[[name]])
        except (TypeError, ValueError):
            return True
        return False

    return [str(name) for name in frame.columns if is_text(name)]


def numbers(values: Any) -> Array:
    """An aligned array of float32 or float64 in any order. It is a copy only if it has to be."""
    if is_frame(values):
        values = check_array(values, dtype=[np.float64, np.float32], ensure_all_finite=False, ensure_min_samples=0)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported; give the real and imaginary parts as two columns")
    return array if array.dtype in (np.float32, np.float64) and array.flags.aligned else array.astype(np.float64)


def column(what: str, values: Any, count: int) -> Floats:
    """`count` numbers in one dimension."""
    array = numbers(values).astype(np.float64, copy=False)
    if array.shape != (count,):
        raise ValueError(f"{what} must be {count} numbers in one dimension, but the shape is {array.shape}")
    return array


def axis(places: Any) -> Array:
    """Places along a signal's axis as numbers. Dates and durations count in days, as in the files that Mercer reads."""
    array = np.asarray(places)
    if array.dtype == object and array.size and isinstance(array.flat[0], datetime.date):
        utc = [it.astimezone(datetime.UTC).replace(tzinfo=None) if getattr(it, "tzinfo", None) else it for it in array]
        array = np.array(utc, "datetime64[us]")
    if array.dtype.kind == "M":
        array = array - np.datetime64(0, "D")
    return array / np.timedelta64(1, "D") if array.dtype.kind == "m" else array


def typed(labels: Sequence[str]) -> Array:
    """Labels from a file as integers or floats, unless that would merge some or change a code such as 007."""
    text = np.array(labels, dtype=str)
    distinct = np.unique(text)
    if any("_" in label or (label[:1] == "0" and label[1:2].isdigit()) for label in distinct):
        return text
    try:
        return text.astype(np.int64)
    except OverflowError:
        return text
    except ValueError:
        pass
    try:
        values = text.astype(np.float64)
    except ValueError:
        return text
    return values if np.isfinite(values).all() else text
