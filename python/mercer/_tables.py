"""Estimators that take a frame with text, dates and gaps, and read it as its file would be read."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mercer import _core
from mercer._arrays import Array, Floats, column_names, is_frame
from mercer._base import Machine
from mercer._batch import Batch
from mercer._data import Data
from mercer._frames import ArrayFrame, gaps_in
from mercer._function_embedding import embedding_spec
from mercer._packing import implied_kind
from mercer._reading import read_frame
from mercer._session import Listener, warn

#: The key in a model's recipe under which the columns of its training frame are listed, as JSON.
_FRAME_KEY = "frame"
#: Of these kinds, a frame is a bare matrix with a row an example, and no table.
_MATRIX_KINDS = ("distribution", "histogram", "signal", "precomputed")


class TableMachine(Machine):
    """A machine that hands frames to the reader, where the others take only frames of numbers."""

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the model's squared gradient, in the order of `feature_names_in_`.

        The shares add up to 1, and a column that was left out has 0. Only the default model of a table has them.
        """
        model = self._fitted_model()
        if model.column_importances is None:
            raise AttributeError("only a table's default model, with no choices given, has feature_importances_")
        frame = _training_frame(model)
        if frame is None:
            return np.array(model.column_importances)
        shares = dict(model.importances)
        return np.array([shares.get(name, shares.get(name.strip(), 0.0)) for name in frame.names])

    def _read(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Any, Any, Any, Any]:
        if not self._is_table(X):
            return X, y, sample_weight, groups
        if y is None or isinstance(y, str):
            data = self._read_training(X, {} if y is None else {"label": y}, rows_are_examples=False)
            return data, None, sample_weight, groups
        # The check of `y` has the words for one of another length.
        is_kept = ~_lacks_label(y) if _length(y) == len(X) else np.ones(len(X), dtype=bool)
        if is_kept.all() or not is_kept.any():
            return self._read_training(X, {}, rows_are_examples=True), y, sample_weight, groups
        warn(f"left out {np.sum(~is_kept)} of {len(X)} rows, which have no label")
        X, y, sample_weight, groups = (_rows(part, is_kept) for part in (X, y, sample_weight, groups))
        data = self._read_training(X, {}, rows_are_examples=True)
        if np.array_equal(data.ids, np.arange(len(X))):
            data = replace(data, ids=np.flatnonzero(is_kept))
        return data, y, sample_weight, groups

    def _is_table(self, X: Any) -> bool:
        if not is_frame(X) or hasattr(X, "sparse") or callable(self.embedding) or self._is_precomputed():
            return False
        kind = self.kind or implied_kind(embedding_spec(self.embedding))
        return kind not in _MATRIX_KINDS and len(set(X.columns)) == len(X.columns) > 0 and len(X) > 0

    def _read_training(self, frame: Any, options: dict[str, Any], rows_are_examples: bool) -> Data:
        stated = {"kind": self.kind, "embedding": embedding_spec(self.embedding)}
        options = options | {name: value for name, value in stated.items() if value is not None}
        data = read_frame(frame, options, None, self.memory, Listener(self.verbose), rows_are_examples)
        names = column_names(frame)
        if not rows_are_examples:
            label = options.get("label", "label").lower()
            names = names and [name for name in names if name.lower() != label]
        columns = {"names": names or [str(name) for name in frame.columns], "are_named": names is not None}
        return replace(data, _recipe=data._recipe | {_FRAME_KEY: json.dumps(columns)})

    def _set_model(self, model: _core.Model) -> None:
        super()._set_model(model)
        frame = _training_frame(model)
        if frame is None:
            return
        self.n_features_in_ = len(frame.names)
        if frame.are_named:
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _new_batch(self, X: Any) -> Batch:
        model = self._fitted_model()
        frame = _training_frame(model)
        if frame is not None:
            X = frame.by_position(X)
        if is_frame(X) and not hasattr(X, "sparse") and _needs_reading(X, model):
            X = read_frame(X, {}, self, self.memory, Listener(self.verbose))
        return super()._new_batch(X)


@dataclass(frozen=True)
class _TrainingFrame:
    """The columns of the frame that a model was fitted on."""

    names: list[str]
    #: Whether they were all text. pandas numbers the columns of an array.
    are_named: bool

    def by_position(self, X: Any) -> Any:
        """`X` under these names, if it is a table as wide and either side has no names to match by."""
        is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf"
        if is_matrix and X.shape[1] == len(self.names) and len(X) > 0:
            return ArrayFrame(self.names, list(np.ma.filled(X.astype(float), np.nan).T))
        if not is_frame(X) or len(X.columns) != len(self.names) or (self.are_named and column_names(X)):
            return X
        if hasattr(X, "set_axis"):
            return X.set_axis(self.names, axis=1)
        return X.rename(dict(zip(X.columns, self.names, strict=True)))


def _training_frame(model: _core.Model) -> _TrainingFrame | None:
    listed = model.recipe.get(_FRAME_KEY)
    return None if listed is None else _TrainingFrame(**json.loads(listed))


def _needs_reading(frame: Any, model: _core.Model) -> bool:
    """Whether the frame is like the table that the model's examples were read from."""
    if _FRAME_KEY in model.recipe:
        return True
    names = column_names(frame)
    if "learned" not in model.recipe or model.kind in _MATRIX_KINDS or names is None:
        return False
    # A frame may hold the columns that the reader made, such as `sex=f`.
    made = set(model.columns or []).difference(json.loads(model.recipe["learned"])["values"])
    return model.kind != "vector" or not made or not made.issubset(names)


def _length(y: Any) -> int | None:
    return len(y) if hasattr(y, "__len__") else None


def _lacks_label(y: Any) -> Array:
    """For each row, whether its label, or one of them, is missing."""
    if hasattr(y, "isna"):
        return np.asarray(gaps_in(y).reshape(len(y), -1).any(axis=1))
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    # Only NaN differs from itself.
    gaps = np.equal(labels.astype(object), np.array(None)) | (labels != labels)
    return np.asarray(gaps.reshape(len(labels), -1).any(axis=1))


def _rows(values: Any, is_kept: Array) -> Any:
    """Some rows of a frame or an array. What has no rows, such as `None`, stays as it is."""
    if _length(values) != len(is_kept):
        return values
    if is_frame(values):
        return values[is_kept] if hasattr(values, "iloc") else values.filter(is_kept)
    if hasattr(values, "iloc"):
        # Without their gaps, whole numbers and truth values get their own type.
        return values[is_kept].infer_objects()
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values[is_kept]
    return np.array(np.asarray(values, dtype=object)[is_kept].tolist())
