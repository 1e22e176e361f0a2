"""Labels in and answers out, for classifiers and for regressors."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from mercer import _core
from mercer._arrays import Array, Floats, float_array, typed_labels
from mercer._base import Machine
from mercer._batch import Batch
from mercer._metadata import Metadata
from mercer._session import Choices
from mercer._spec import parameters


def _require_y(machine: Machine, y: Any) -> None:
    if y is None:
        raise ValueError(f"{type(machine).__name__} requires y to be passed, but the target y is None")
    if getattr(getattr(y, "dtype", None), "names", None):
        raise ValueError("y holds records; if they are times to an event, use mercer.SurvivalModel")


def _check_length(batch: Batch, y: Array) -> None:
    if y.ndim == 0 or len(y) != batch.count:
        cure = "if X has a row a point, group it with mercer.read(X, id=...)" if batch.n_features else "give one each"
        raise ValueError(f"y has the shape {y.shape}, but there are {batch.count} examples; {cure}")


@parameters
class BaseClassifier(ClassifierMixin, Machine):
    """A machine that predicts labels in the type that they came in."""

    class_weight: dict[Any, float] | str | None = None

    #: Whether `class_weight="balanced"` counts examples by their weights.
    _BALANCE_USES_WEIGHTS: ClassVar[bool] = True

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from the examples `X` and their labels `y`. No fold of tuning or calibration splits one of `groups`."""
        return self._fit(X, y, sample_weight, groups)

    def predict(self, X: Any) -> Array:
        """The label of each example."""
        codes = self._classify(X, "codes").ravel().astype(np.intp)
        return self.classes_.take(codes)

    def decision_function(self, X: Any) -> Floats:
        """A score for each class, of which the highest is predicted. For two, one that favours the second."""
        scores = self._classify(X, "scores")
        if scores.shape[1] > 2:
            return scores
        # An SVM's two scores are each other's negatives, while the others' are log-probabilities.
        return scores[:, 1].copy() if self._sign < 0 else scores[:, 1] - scores[:, 0]

    def _probabilities(self, X: Any) -> Floats:
        return self._classify(X, "probabilities")

    def _classify(self, X: Any, answer: Literal["codes", "scores", "untied", "probabilities"]) -> Floats:
        batch = self._new_batch(X)
        with self._session() as session:
            return self._model.classify(batch, answer, session)

    def _add_targets(self, batch: Batch, y: Any, metadata: Metadata) -> None:
        _require_y(self, y)
        y = column_or_1d(y, warn=True)
        _check_length(batch, y)
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise ValueError("Input y contains NaN or infinity; label every example, or drop those without a label")
        check_classification_targets(y)
        classes = batch.set_classes(y)
        metadata["dtype"] = classes.dtype.str
        if self.class_weight == "balanced" and batch.weights is not None and self._BALANCE_USES_WEIGHTS:
            totals = np.bincount(np.searchsorted(classes, y), batch.weights)
            # A class whose examples all weigh 0 has nothing to balance.
            even_total = totals.sum() / max(np.count_nonzero(totals), 1)
            metadata["class_weights"] = [even_total / total if total > 0 else 1.0 for total in totals.tolist()]
        elif self.class_weight is not None:
            metadata["class_weights"] = compute_class_weight(self.class_weight, classes=classes, y=y).tolist()

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.task = "classify"
        if "class_weights" in metadata:
            choices.class_weights = list(zip(batch.classes or [], metadata["class_weights"], strict=True))

    def _set_model(self, model: _core.Model) -> None:
        super()._set_model(model)
        metadata = self._metadata
        if "dtype" not in metadata:
            self.classes_ = typed_labels(model.classes)
        elif np.dtype(metadata["dtype"]) == bool:
            # NumPy would take any text but the empty one for true.
            self.classes_ = np.array(model.classes) == "True"
        else:
            self.classes_ = np.array(model.classes, metadata["dtype"])
        self.class_weight_ = np.array(metadata.get("class_weights", np.ones(len(model.classes))))


@parameters
class BaseRegressor(RegressorMixin, Machine):
    """A machine that predicts numbers in the shape that they came in."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from the examples `X` and their values `y`. No fold of tuning or calibration splits one of `groups`."""
        return self._fit(X, y, sample_weight, groups)

    def predict(self, X: Any) -> Floats:
        """The value for each example, with a column a target if `y` had columns."""
        return self._shaped_like_y(self._predict(X).scores())

    def _intervals(self, X: Any, level: float) -> tuple[Floats, Floats]:
        lower, upper = self._predict(X, with_intervals=True).intervals(level)
        return self._shaped_like_y(lower), self._shaped_like_y(upper)

    def _shaped_like_y(self, values: Floats) -> Floats:
        return values.ravel() if values.shape[1] == 1 and self._metadata.get("flat", True) else values

    def _add_targets(self, batch: Batch, y: Any, metadata: Metadata) -> None:
        _require_y(self, y)
        y = float_array(y if self.__sklearn_tags__().target_tags.multi_output else column_or_1d(y, warn=True))
        _check_length(batch, y)
        if y.ndim > 2:
            raise ValueError(f"y has the shape {y.shape}; give it a row an example and a column a target")
        batch.targets = y.reshape(len(y), -1)
        metadata["flat"] = y.ndim == 1

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.task = "regress"
