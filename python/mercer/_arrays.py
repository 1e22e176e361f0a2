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


def is_anndata(source: Any) -> bool:
    """Whether this is an AnnData object, or looks like one."""
    return hasattr(source, "obs")


def is_named(X: Any) -> bool:
    """Whether this is a dict of inputs. SciPy's `dok` matrices are dicts too."""
    return isinstance(X, Mapping) and not sparse.issparse(X)


def column_names(table: Any) -> list[str] | None:
    """The names of a frame's columns, if they are all text."""
    if is_frame(table) and all(isinstance(name, str) for name in table.columns):
        return list(table.columns)
    return None


def select_columns(table: Any, names: Sequence[str] | None) -> Any:
    """A frame cut down to these columns, in this order. Anything without names stays as it is."""
    present = column_names(table)
    if not names or present is None or present == names:
        return table
    if missing := sorted(set(names).difference(present)):
        # A name such as `sex=f` is one that `read` gave to a category.
        cure = "; to encode its text as in training, use mercer.read(frame, like=model)" if "=" in missing[0] else ""
        raise ValueError(f"the column `{missing[0]}` is missing; the frame has {', '.join(present)}{cure}")
    return table[list(names)]


def text_columns(frame: Any) -> list[str]:
    """The columns of a frame that do not hold numbers."""
    names = []
    for name in frame.columns:
        try:
            float_array(frame[[name]])
        except (TypeError, ValueError):
            names.append(str(name))
    return names


def float_array(values: Any) -> Array:
    """An aligned array of float32 or float64 in any order. It is a copy only if it has to be."""
    if is_frame(values):
        values = check_array(values, dtype=[np.float64, np.float32], ensure_all_finite=False, ensure_min_samples=0)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported; give the real and imaginary parts as two columns")
    return array if array.dtype in (np.float32, np.float64) and array.flags.aligned else array.astype(np.float64)


def float_vector(what: str, values: Any, count: int) -> Floats:
    """`count` numbers in one dimension. An error calls them `what`."""
    array = float_array(values).astype(np.float64, copy=False)
    if array.shape != (count,):
        raise ValueError(f"{what} must be {count} numbers in one dimension, but the shape is {array.shape}")
    return array


def numeric_axis(times: Any) -> Array:
    """A signal's axis as numbers. Dates and durations count in days, as in the files that Mercer reads."""
    array = np.asarray(times)
    if array.dtype == object and array.size and isinstance(array.flat[0], datetime.date):
        array = np.array([_naive_utc(moment) for moment in array], "datetime64[us]")
    if array.dtype.kind == "M":
        array = array - np.datetime64(0, "D")
    return array / np.timedelta64(1, "D") if array.dtype.kind == "m" else array


def _naive_utc(moment: Any) -> Any:
    """A date or time without a time zone, which NumPy does not take."""
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if getattr(moment, "tzinfo", None) else moment


def typed_labels(labels: Sequence[str]) -> Array:
    """Labels from a file as integers or floats, unless that would merge some or change a code such as 007."""
    text = np.array(labels, dtype=str)
    if any(map(_is_code, np.unique(text))):
        return text
    try:
        return text.astype(np.int64)
    except OverflowError:
        # As floats, long integers that differ could become equal.
        return text
    except ValueError:
        pass
    try:
        values = text.astype(np.float64)
    except ValueError:
        return text
    return values if np.isfinite(values).all() else text


def _is_code(label: str) -> bool:
    """Whether this is like `1_0` or `007`, which Python would read as a number that is written otherwise."""
    return "_" in label or (label[:1] == "0" and label[1:2].isdigit())
