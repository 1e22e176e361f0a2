"""Packing a list of bags, signals or histograms: the rows of all in one matrix, with the offsets that cut it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mercer._arrays import Array, column_names, float_array, float_vector, numeric_axis, select_columns
from mercer._axes import with_axes
from mercer._batch import Batch, Packed
from mercer._kinds import Bag, Histogram, Signal


def convert_each(items: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Convert each item, and name the example that fails."""
    converted = []
    for index, item in enumerate(items):
        try:
            converted.append(convert(item))
        except KeyError as error:
            raise ValueError(f"example {index} lacks the input {error}") from None
        except TypeError as error:
            raise TypeError(f"example {index}: {error}") from None
        except ValueError as error:
            raise ValueError(f"example {index}: {error}") from None
    return converted


def is_bare(item: Any) -> bool:
    """Whether this is just an array or a number, with nothing that says what kind of example it is."""
    return not isinstance(item, Bag | Signal | Histogram) and not _is_pair_of_arrays(item)


def _is_pair_of_arrays(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and np.ndim(item[0]) > 0 and hasattr(item[0], "__array__")


def _is_axis_and_values(item: Any) -> bool:
    """Whether two lists are a signal's axis and its values, and not two readings of as many channels."""
    if not isinstance(item, tuple | list) or len(item) != 2 or np.ndim(item[0]) != 1:
        return False
    return isinstance(item, tuple) or (len(item[0]) > 2 and bool(np.all(np.diff(numeric_axis(item[0])) > 0)))


def _as_example(item: Any, kind: str | None) -> Bag | Signal | Histogram:
    """What a bare array, or a pair of arrays, stands for."""
    if isinstance(item, Bag | Signal | Histogram):
        return item
    if _is_pair_of_arrays(item):
        first, second = item
        # `numpy.histogram` gives one more edge than counts.
        if kind == "histogram" or (kind != "signal" and len(first) != len(second)):
            return Histogram.from_edges(first, second)
        return Bag(first, second) if kind == "distribution" or np.ndim(first) == 2 else Signal(first, second)
    if kind == "signal":
        return Signal(*item) if _is_axis_and_values(item) else Signal(np.arange(len(item)), item)
    if kind == "histogram" and np.ndim(item) == 1:
        # Bins of width 1 that are centred on 0, 1, 2, ...
        return Histogram.from_edges(item, np.arange(len(item) + 1) - 0.5)
    return Bag(item)


def stack(items: list[Any], kind: str | None, columns: list[str] | None) -> Batch:
    """Pack examples that must all be like the first. Frames give these `columns`, or else those of the first."""
    if kind == "signal":
        items = with_axes(items)
    examples = convert_each(items, lambda item: _as_example(item, kind))
    match examples[0]:
        case Bag(points):
            stacker = _Stacker(examples, columns or column_names(points))
            packed = stacker.bags()
        case Signal(_, values):
            stacker = _Stacker(examples, columns or column_names(values))
            packed = stacker.signals()
        case _:
            stacker = _Stacker(examples, columns)
            packed = stacker.histograms()
    width = packed[1].shape[1]
    names = stacker.columns if stacker.columns and len(stacker.columns) == width else None
    return Batch(packed, len(examples), width, names)


class _Stacker:
    """Joins the arrays of some examples, and holds each to the type and the width of the first."""

    def __init__(self, examples: list[Any], columns: list[str] | None) -> None:
        self.examples = examples
        self.columns = columns
        self.width: int | None = None

    def bags(self) -> Packed:
        if all(getattr(example, "weights", None) is None for example in self.examples):
            points = self._each(lambda bag: self._matrix(bag.points))
            return ("bags", np.concatenate(points), _offsets(points), None)
        points, weights = zip(*self._each(self._points_and_weights), strict=True)
        return ("bags", np.concatenate(points), _offsets(points), np.concatenate(weights))

    def signals(self) -> Packed:
        readings, axes = zip(*self._each(self._readings_and_axis), strict=True)
        return ("signals", np.concatenate(readings), _offsets(readings), np.concatenate(axes))

    def histograms(self) -> Packed:
        centres, counts, widths = zip(*self._each(self._centres_counts_and_widths), strict=True)
        offsets = _offsets(centres)
        return ("histograms", np.concatenate(centres), offsets, np.concatenate(counts), np.concatenate(widths))

    def _points_and_weights(self, bag: Bag) -> tuple[Array, Array]:
        points = self._matrix(bag.points)
        if bag.weights is None:
            return points, np.ones(len(points))
        return points, float_vector("the weights", bag.weights, len(points))

    def _readings_and_axis(self, signal: Signal) -> tuple[Array, Array]:
        readings = self._matrix(signal.values)
        return readings, float_vector("t", numeric_axis(signal.t), len(readings))

    def _centres_counts_and_widths(self, histogram: Histogram) -> tuple[Array, Array, Array]:
        low = self._matrix(histogram.low).astype(np.float64)
        high = self._matrix(histogram.high).astype(np.float64)
        return (low + high) / 2, float_vector("the counts", histogram.counts, len(low)), high - low

    def _each(self, arrays_of: Callable[[Any], Any]) -> Sequence[Any]:
        expected = type(self.examples[0])

        def checked(example: Any) -> Any:
            if type(example) is not expected:
                raise TypeError(f"it is a {type(example).__name__}, but example 0 is a {expected.__name__}")
            return arrays_of(example)

        return convert_each(self.examples, checked)

    def _matrix(self, values: Any) -> Array:
        """A row for each point, bin or reading."""
        rows = float_array(select_columns(values, self.columns))
        if rows.ndim not in (1, 2):
            raise ValueError(f"it has the shape {rows.shape}; give it a row a point or reading, and a column a value")
        if rows.ndim == 1:
            rows = rows[:, None]
        if self.width is None:
            self.width = rows.shape[1]
        elif rows.shape[1] != self.width:
            raise ValueError(f"it has {rows.shape[1]} columns, but example 0 has {self.width}")
        return rows


def _offsets(matrices: Sequence[Array]) -> Array:
    return np.cumsum([0, *map(len, matrices)], dtype=np.intp)
