"""Labels in and answers out, for classifiers and for regressors."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from mercer import _core
from mercer._arrays import Array, Floats, numbers, typed
from mercer._base import Machine
from mercer._batch import Batch
from mercer._session import Choices
from mercer._spec import parameters


def _require(machine: Machine, y: Any) -> None:
    if y is None:
        raise ValueError(f"{type(machine).__name__} requires y to be passed, but the target y is None")


def _one_each(batch: Batch, y: Array) -> None:
    if y.ndim == 0 or len(y) != batch.count:
        cure = "if X has a row a point, group it with mercer.read(X, id=...)" if batch.features else "give one each"
        raise ValueError(f"y has the shape {y.shape}, but there are {batch.count} examples; {cure}")


@parameters
class Classifying(ClassifierMixin, Machine):
    """A machine that predicts labels in the type that they came in."""

    class_weight: dict[Any, float] | str | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from the examples `X` and their labels `y`. No fold of tuning or calibration splits one of `groups`."""
        return self._fit(X, y, sample_weight, groups)

    def predict(self, X: Any) -> Array:
        """The label of each example."""
        codes = self._predict(X).codes()
        return self.classes_.take(codes)

    def decision_function(self, X: Any) -> Floats:
        """A score for each class, of which the highest is predicted. For two, one that favours the second."""
        scores = self._predict(X).scores()
        if scores.shape[1] > 2:
            return scores
        # An SVM's two scores are each other's negatives, while the others' are log-probabilities.
        return scores[:, 1].copy() if self._sign < 0 else scores[:, 1] - scores[:, 0]

    def _probabilities(self, X: Any) -> Floats:
        prediction = self._predict(X)
        with self._session() as resources:
            return prediction.probabilities(resources)

    def _label(self, batch: Batch, y: Any, facts: dict[str, Any]) -> None:
        _require(self, y)
        y = column_or_1d(y, warn=True)
        _one_each(batch, y)
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise ValueError("Input y contains NaN or infinity; label every example, or drop those without a label")
        check_classification_targets(y)
        classes, batch.targets = np.unique(y, return_inverse=True)
        batch.classes, facts["dtype"] = list(map(str, classes)), classes.dtype.str
        if self.class_weight is not None:
            facts["class_weights"] = compute_class_weight(self.class_weight, classes=classes, y=y).tolist()

    def _choose(self, choices: Choices, batch: Batch, facts: dict[str, Any]) -> None:
        super()._choose(choices, batch, facts)
        choices.task = "classify"
        if "class_weights" in facts:
            choices.class_weights = list(zip(batch.classes or [], facts["class_weights"], strict=True))

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        facts, names = self._facts, np.array(model.classes)
        if "dtype" not in facts:
            self.classes_ = typed(model.classes)
        else:
            self.classes_ = (
                names == "True" if np.dtype(facts["dtype"]) == bool else np.array(model.classes, facts["dtype"])
            )
        self.class_weight_ = np.array(facts.get("class_weights", np.ones(len(names))))


@parameters
class Regressing(RegressorMixin, Machine):
    """A machine that predicts numbers in the shape that they came in."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from the examples `X` and their values `y`. No fold of tuning or calibration splits one of `groups`."""
        return self._fit(X, y, sample_weight, groups)

    def predict(self, X: Any) -> Floats:
        """The value for each example, with a column a target if `y` had columns."""
        return self._shaped(self._predict(X).scores())

    def _intervals(self, X: Any, level: float) -> tuple[Floats, Floats]:
        lower, upper = self._predict(X, intervals=True).intervals(level)
        return self._shaped(lower), self._shaped(upper)

    def _shaped(self, values: Floats) -> Floats:
        return values.ravel() if values.shape[1] == 1 and self._facts.get("flat", True) else values

    def _label(self, batch: Batch, y: Any, facts: dict[str, Any]) -> None:
        _require(self, y)
        y = numbers(y if self.__sklearn_tags__().target_tags.multi_output else column_or_1d(y, warn=True))
        _one_each(batch, y)
        if y.ndim > 2:
            raise ValueError(f"y has the shape {y.shape}; give it a row an example and a column a target")
        batch.targets, facts["flat"] = y.reshape(len(y), -1), y.ndim == 1

    def _choose(self, choices: Choices, batch: Batch, facts: dict[str, Any]) -> None:
        super()._choose(choices, batch, facts)
        choices.task = "regress"
