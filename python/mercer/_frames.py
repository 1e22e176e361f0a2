"""A pandas or polars frame as columns for the core's reader, and the reader's text back in the frame's types."""

from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from mercer._arrays import Array, numeric_axis

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

#: The reading options that name one column, and those that list columns, which the reader splits at commas.
_NAME_OPTIONS = ("id", "time", "weight", "example_weight", "group", "fold_column", "order", "text", "file")
_LIST_OPTIONS = ("label", "columns", "drop", "covariates", "categorical")
#: What stands for a comma within a listed name. Unicode reserves this character for private use.
_COMMA_STAND_IN = "\ue000"


@dataclass(frozen=True)
class Column:
    """A column as the core takes it."""

    name: str
    #: `floats`, `integers`, `booleans`, `timestamps` (ticks from 1970) or `text`.
    form: str
    #: The values of the rows that have one.
    values: Array | list[str]
    #: For each row, whether it has no value.
    gaps: Array
    ticks_per_second: int = 1


@dataclass(frozen=True)
class ArrayFrame:
    """Columns of numbers under names, which the reader takes as it takes a frame. NaN is a gap."""

    columns: list[str]
    arrays: list[Array]

    def __len__(self) -> int:
        return len(self.arrays[0])

    def to_numpy(self) -> Array:
        return np.column_stack(self.arrays)


class ColumnNames:
    """A frame's column names as text that the reader can take, in the columns and in the options alike.

    pandas lets a name be a number or a date, and any name may hold a comma.
    """

    def __init__(self, frame: Any, options: dict[str, Any]) -> None:
        lists = {option: _listed(options[option]) for option in _LIST_OPTIONS if option in options}
        # Text with commas that is no column's name is a list, as on the command line.
        self._listed_names = {str(name) for name in frame.columns}.intersection(chain(*lists.values()))
        # pandas numbers the columns of an array. A label or an id may have been added under a name.
        self.are_positional = any(isinstance(name, Integral) for name in frame.columns)
        self.options = dict(options)
        for option in _NAME_OPTIONS:
            if option in options:
                self.options[option] = self.for_reader(str(options[option]))
        for option, names in lists.items():
            self.options[option] = [self.for_reader(name) for name in names]

    def for_reader(self, name: str) -> str:
        return name.replace(",", _COMMA_STAND_IN) if name in self._listed_names else name

    def restored(self, text: str) -> str:
        return text.replace(_COMMA_STAND_IN, ",")


def _listed(names: Any) -> list[str]:
    is_one = isinstance(names, str) or not np.iterable(names)
    return [str(names)] if is_one else [str(name) for name in names]


def columns_of(frame: Any) -> list[Column]:
    if isinstance(frame, ArrayFrame):
        pairs = zip(frame.columns, frame.arrays, strict=True)
        return [Column(name, "floats", values, np.zeros(len(values), dtype=bool)) for name, values in pairs]
    return [_column(str(name), _series(frame, position)) for position, name in enumerate(frame.columns)]


def gaps_in(series: Any) -> Array:
    """For each row of a pandas or polars column, whether it has no value."""
    return np.asarray(series.isna() if hasattr(series, "isna") else series.is_null(), dtype=bool)


def in_type_of_column(texts: list[str], frame: Any, name: str) -> Array | None:
    """Ids, labels or groups that the reader took from the named column, in that column's type.

    It gives `None` if the frame has no such column.
    """
    names = [str(column).strip() for column in frame.columns]
    lowered = [column.lower() for column in names]
    # The reader takes a name in any letter case, and prefers the exact one.
    if name.lower() not in lowered or isinstance(frame, ArrayFrame):
        return None
    values = _present_values(_series(frame, names.index(name) if name in names else lowered.index(name.lower())))
    if values.dtype == bool:
        return np.array([text.lower() == "true" for text in texts])
    if values.dtype.kind in "iufM":
        return np.array(texts).astype(values.dtype)
    if values.dtype.kind == "m":
        distinct = np.unique(values)
        return distinct[np.searchsorted(numeric_axis(distinct), np.array(texts).astype(np.float64))]
    value_of_text = {str(value): value for value in values}
    return np.fromiter((value_of_text.get(text, text) for text in texts), dtype=object, count=len(texts))


def _series(frame: Any, position: int) -> Any:
    # pandas lets names repeat, so a name may not pick one column.
    return frame.iloc[:, position] if hasattr(frame, "iloc") else frame[frame.columns[position]]


def _present_values(series: Any) -> Array:
    """The values that are not missing. Without the gaps, integers and booleans keep their type in NumPy."""
    present = series.dropna() if hasattr(series, "dropna") else series.drop_nulls()
    if getattr(present.dtype, "tz", None) is not None:
        # pandas would give objects; polars gives UTC unasked.
        present = present.dt.tz_convert(None)
    return np.asarray(present.to_numpy())


def _column(name: str, series: Any) -> Column:
    gaps = gaps_in(series)
    values = _present_values(series)
    if values.ndim != 1:
        raise ValueError(f"the column `{name}` holds lists; flatten it to a value a cell")
    match values.dtype.kind:
        case "f":
            return Column(name, "floats", values.astype(np.float64, copy=False), gaps)
        case "i" | "u" if np.can_cast(values.dtype, np.int64):
            return Column(name, "integers", values.astype(np.int64, copy=False), gaps)
        case "b":
            return Column(name, "booleans", values, gaps)
        case "m":
            return Column(name, "floats", numeric_axis(values), gaps)
        case "M":
            return _timestamp_column(name, values, gaps)
    return Column(name, "text", [str(value) for value in values], gaps)


def _timestamp_column(name: str, moments: Array, gaps: Array) -> Column:
    unit, _ = np.datetime_data(moments.dtype)
    if unit not in _TICKS_PER_SECOND:
        # polars gives dates in days.
        unit = "s"
    ticks = moments.astype(f"datetime64[{unit}]").astype(np.int64)
    return Column(name, "timestamps", ticks, gaps, _TICKS_PER_SECOND[unit])
