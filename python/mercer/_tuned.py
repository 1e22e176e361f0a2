"""Estimators that tune themselves, as `mercer fit` does."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin
from sklearn.utils.metaestimators import available_if

from mercer._arrays import Floats
from mercer._batch import Batch
from mercer._findings import Finding, make_findings
from mercer._metadata import Metadata
from mercer._scoring import class_name, metric_name
from mercer._session import Choices, whole_number
from mercer._spec import parameters, spec_of
from mercer._tables import TableMachine
from mercer._tasks import BaseClassifier, BaseRegressor
from mercer.kernels import Kernel


@parameters
class TunedMachine(TableMachine):
    """A machine that searches for whatever its specs leave open."""

    kernel: Kernel | str | None = None
    learner: str | None = None
    folds: int = 5
    calibrate: bool = True
    scoring: str | None = None
    scale: str | None = None
    rank: int | str = "auto"
    executor: Any = None
    verbose: bool | None = None

    def __getstate__(self) -> dict[str, Any]:
        # A client is a live connection, so copies and pickles go without it.
        return {**super().__getstate__(), "executor": None}

    def __sklearn_clone__(self) -> Self:
        # A clone deep-copies each parameter, so it is made from a copy without the client, and then shares it.
        twin = super(TunedMachine, copy.copy(self)).__sklearn_clone__()
        twin.executor = self.executor
        return twin

    @property
    def best_score_(self) -> float | None:
        """The cross-validated score that chose the model. It is optimistic; `mercer.evaluate` is not."""
        return self._fitted_model().search_score

    @property
    def trials_(self) -> list[dict[str, Any]]:
        """Each candidate that was scored: its three specs, its `score`, and whether its folds were `complete`."""
        return self._fitted_model().trials

    @property
    def findings_(self) -> tuple[Finding, ...]:
        """What the fit found wrong with the training data. Files and pickles do not keep them."""
        return make_findings(self._fitted_model().findings)

    def novelty_p(self, X: Any) -> Floats:
        """For each example, the chance that one like the training data is at least as unusual. It needs `calibrate`."""
        batch = self._new_batch(X)
        with self._session() as session:
            return self._model.novelty_p(batch, session)

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.kernel = None if self.kernel == "precomputed" else spec_of("kernel", self.kernel)
        choices.learner = spec_of("learner", self.learner)
        choices.search = True
        choices.folds = whole_number("folds", self.folds)
        choices.calibrate = bool(self.calibrate)
        choices.metric = metric_name(self.scoring)


@parameters
class Classifier(TunedMachine, BaseClassifier):
    """A classifier for any kind of example that tunes itself by cross-validation.

    On the same data and seed it is the model of `mercer fit`. In each spec one value fixes a parameter, a list is
    searched, and what is left out is chosen from the data.

    Parameters
    ----------
    embedding, kernel, learner
        The three choices, as specs or objects. By default the data gets a sum of kernels on the views that suit it,
        under the learner `ridge-classifier`. An embedding of your choice gets `gaussian` and `svc`.
    scale
        `"standard"`, `"range"` or `"none"`. By default `"standard"`, but `"none"` for sparse data and histograms.
    folds
        The folds of the cross-validation that tunes and calibrates.
    calibrate
        Whether to learn probabilities, which takes one more cross-validation.
    scoring
        The metric to tune for and to set the decision threshold by: `"accuracy"`, `"balanced_accuracy"`, `"auc"`,
        `"average_precision"`, `"f1"` or `"log_loss"`, or scikit-learn's name for one of them.
    pos_label
        The class of interest. By default the rarer of two.
    class_weight
        `"balanced"`, or a weight for each label.
    executor
        A Dask client, or an executor of `concurrent.futures`, whose workers embed files and compare distributions.

    Notes
    -----
    `X` may be a pandas or polars frame with text, dates and gaps, which is read as its file would be. `y` may then be
    the name of its label column, and `feature_importances_` tells how much each column matters.

    `Machine` describes the other parameters and the fitted attributes.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> model = mercer.Classifier().fit(bags, y)
    >>> new = [rng.normal(0, 3, (45, 2)), rng.normal(0, 1, (80, 2))]
    >>> model.predict(new).tolist()
    ['wide', 'narrow']
    >>> model.predict_proba(new).shape
    (2, 2)
    """

    pos_label: Any = None

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.positive = class_name(self.pos_label)

    @available_if(lambda self: self.calibrate)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`. The predicted class has the largest, unless `scoring` is set."""
        return self._probabilities(X)

    @available_if(lambda self: self.calibrate)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of the probabilities."""
        return np.log(self._probabilities(X))


@parameters
class Regressor(MultiOutputMixin, TunedMachine, BaseRegressor):
    """A regressor for any kind of example that tunes itself by cross-validation.

    On the same data and seed it is the model of `mercer fit`.

    Parameters
    ----------
    embedding, kernel, learner
        As for `Classifier`. The default learner is `ridge`, which takes several targets.
    scoring
        The metric to tune for: `"r2"`, `"rmse"` or `"mae"`, or scikit-learn's name for one of them.
    calibrate
        Whether to learn prediction intervals.
    scale, folds, executor
        As for `Classifier`.

    Notes
    -----
    `X` may be a frame, as for `Classifier`. `Machine` describes the other parameters and the fitted attributes.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 6, (200, 1))
    >>> y = np.sin(X[:, 0]) + rng.normal(0, 0.1, 200)
    >>> model = mercer.Regressor().fit(X, y)
    >>> lower, upper = model.predict_interval([[1.5]])
    >>> print(lower < np.sin(1.5), np.sin(1.5) < upper)
    [ True] [ True]
    """

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The lower and upper ends of intervals that hold the true value with probability `level`."""
        return self._intervals(X, level)
