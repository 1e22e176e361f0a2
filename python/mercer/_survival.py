"""A self-tuning model of the time to an event."""

from typing import Any, Self

import numpy as np

from mercer._arrays import Floats, float_array, float_vector
from mercer._batch import Batch
from mercer._data import Data
from mercer._metadata import Metadata
from mercer._outcomes import as_survival_labels, survival_labels
from mercer._session import Choices
from mercer._spec import parameters
from mercer._tuned import TunedMachine


@parameters
class SurvivalModel(TunedMachine):
    """A model of the time to an event, for any kind of example: kernel Cox regression that tunes itself.

    On the same data and seed it is the model that `mercer fit` makes of data with events.

    Parameters
    ----------
    embedding, kernel, learner
        As for `Classifier`. The learner is `cox`.
    scoring
        The metric to tune for, which is `"concordance"`.
    calibrate
        Whether the survival curves come from held-out risks, and not from the training ones.
    folds, executor
        As for `Classifier`.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    A higher dose brings the event sooner, and nobody is followed for over 36 months.

    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(0, 3, (80, 1))
    >>> months = rng.exponential(60 * np.exp(-dose[:, 0]))
    >>> model = mercer.SurvivalModel().fit(dose, np.minimum(months, 36), event=months < 36)
    >>> low, high = model.predict_survival_function([[0.5], [2.5]], times=[12])
    >>> print(low > 0.5, high < 0.5)
    [ True] [ True]
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, *, event: Any = None) -> Self:
        """Learn from the examples `X` and their times `y`, with `event` 1 where it was seen and 0 where censored.

        Without `event`, `y` holds both: as scikit-survival's structured array, or as two columns.
        """
        return self._fit(X, _joined(X, y, event), sample_weight, groups)

    def predict(self, X: Any) -> Floats:
        """The risk of each example: the logarithm of its relative hazard. Higher is sooner."""
        return self._predict(X).scores().ravel()

    def predict_survival_function(self, X: Any, times: Any = None) -> Floats:
        """The probability of no event up to each of `times`, by default `event_times_`; a row an example."""
        times = self.event_times_ if times is None else float_array(np.ravel(times))
        return self._predict(X).survival(times.tolist())

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, *, event: Any = None) -> float:
        """Harrell's concordance of the risks with `y`, which is given as for `fit`. Chance is 0.5."""
        batch = self._new_batch(X)
        self._add_targets(batch, _joined(X, y, event), {})
        if sample_weight is not None:
            batch.weights = float_vector("sample_weight", sample_weight, batch.count)
        with self._session() as session:
            return self._model.predict(batch, False, session).score(batch, session)

    @property
    def event_times_(self) -> Floats:
        """The times at which the survival curves step down."""
        return np.array(self._fitted_model().event_times)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _add_targets(self, batch: Batch, y: Any, metadata: Metadata) -> None:
        labels = as_survival_labels(y)
        batch.targets = np.ascontiguousarray(labels["time"])
        batch.events = labels["event"].tolist()

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.task = "survival"


def _joined(X: Any, y: Any, event: Any) -> Any:
    """The labels that `X` or `y` hold, with `event` if that came apart from the times."""
    if y is None and isinstance(X, Data):
        y = X.y
    if y is None:
        raise ValueError("SurvivalModel requires y to be passed, but the target y is None")
    return y if event is None else survival_labels(y, event)
