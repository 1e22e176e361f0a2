"""Kernel methods that give probabilities, quantiles, posteriors and densities."""

import json
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin, MultiOutputMixin

from mercer import _core
from mercer._arrays import Floats, float_vector
from mercer._batch import Batch
from mercer._fixed import FixedMachine
from mercer._metadata import Metadata
from mercer._session import Choices
from mercer._spec import as_vector, parameters, write_spec
from mercer._tasks import BaseClassifier, BaseRegressor


@parameters
class ProbabilisticClassifier(FixedMachine, BaseClassifier):
    """A classifier whose model gives probabilities without calibration."""

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`. The predicted class always has the largest."""
        return self._probabilities(X)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of the probabilities."""
        with np.errstate(divide="ignore"):
            return np.log(self._probabilities(X))


@parameters
class KernelLogisticRegression(ProbabilisticClassifier):
    """Multi-class logistic regression in the kernel's feature space: it minimises ½‖f‖² + `C`·Σ cross-entropy.

    Parameters
    ----------
    C
        The price of an error. Higher fits the training examples more closely.
    tol
        The solver's stopping tolerance.
    kernel, gamma, degree, coef0, class_weight
        As for `SVC`.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (20, 2)), rng.normal(5, 1, (20, 2))])
    >>> y = ["near"] * 20 + ["far"] * 20
    >>> model = mercer.KernelLogisticRegression(C=10).fit(X, y)
    >>> model.predict_proba([[0, 0], [5, 5]]).round(1)
    array([[0., 1.],
           [1., 0.]])
    """

    C: float = 1.0
    tol: float | None = None

    def _learner_spec(self) -> str:
        return write_spec("logistic", c=self.C, tol=self.tol)


@parameters
class KernelQuantileRegressor(FixedMachine, BaseRegressor):
    """Quantile regression: for each of the `levels` it minimises ½‖f‖² + `C`·Σ pinball loss.

    `predict` gives the median, or the quantile nearest to it.

    Parameters
    ----------
    levels
        The quantiles to learn, each between 0 and 1.
    C
        The price of an error. Higher fits the training examples more closely.
    tol
        The solver's stopping tolerance.
    kernel, gamma, degree, coef0
        As for `SVC`.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 6, (200, 1))
    >>> y = np.sin(X[:, 0]) + rng.normal(0, 0.1, 200)
    >>> model = mercer.KernelQuantileRegressor(levels=[0.1, 0.5, 0.9]).fit(X, y)
    >>> model.predict_quantiles([[1.5]]).round(1)
    array([[0.9, 1. , 1.1]])
    """

    levels: float | Sequence[float] = (0.05, 0.5, 0.95)
    C: float = 1.0
    tol: float | None = None

    def predict_quantiles(self, X: Any) -> Floats:
        """A column for each level, in ascending order of level. They never cross."""
        return self._predict(X).quantiles()

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The two quantiles whose levels lie `level` apart."""
        return self._intervals(X, level)

    def _learner_spec(self) -> str:
        return write_spec("quantile", levels=as_vector(self.levels), c=self.C, tol=self.tol)


@parameters
class LikelihoodMachine(FixedMachine):
    """A machine that chooses what is left open by likelihood."""

    gamma: float | str | None = None

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.search = True


@parameters
class GaussianProcess(MultiOutputMixin, LikelihoodMachine, BaseRegressor):
    """Gaussian process regression, in which the targets have the covariance `amplitude`·K + `noise`·I.

    Whichever of `noise`, `amplitude` and `gamma` is `None` is chosen by marginal likelihood.

    Parameters
    ----------
    noise
        The variance of the noise. An array gives each example its own; their mean is that of a new one.
    amplitude
        The variance of the function.
    normalize_y
        Whether those two refer to targets of mean 0 and deviation 1.
    gamma
        As for `SVC`. If open on vectors, it becomes a length scale for each column, where that is clearly likelier.
    kernel, degree, coef0
        As for `SVC`.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    Far from the training examples, the deviation grows.

    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 6, (200, 1))
    >>> y = np.sin(X[:, 0]) + rng.normal(0, 0.1, 200)
    >>> mean, deviation = mercer.GaussianProcess().fit(X, y).predict([[1.5], [20]], return_std=True)
    >>> print(mean[0].round(1), deviation[1] > 10 * deviation[0])
    1.0 True
    """

    noise: ArrayLike | None = None
    amplitude: float | None = None
    normalize_y: bool = True

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The posterior mean, and if asked the function's posterior deviation or covariance, without the noise."""
        if return_std and return_cov:
            raise ValueError("ask for at most one of return_std and return_cov")
        prediction = self._predict(X, with_intervals=return_std)
        mean = self._shaped_like_y(prediction.scores())
        if return_cov:
            with self._session() as session:
                covariances = self._model.covariances(self._new_batch(X), session)
            return mean, covariances[0] if len(covariances) == 1 else np.stack(covariances, axis=-1)
        return (mean, self._shaped_like_y(prediction.deviations())) if return_std else mean

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The ends of intervals that hold a new observation, noise included, with posterior probability `level`."""
        return self._intervals(X, level)

    @property
    def log_marginal_likelihood_value_(self) -> float:
        """The log marginal likelihood of the training targets, after `normalize_y`."""
        # The learner minimises its negative, for each target on its own.
        return -sum(function["objective"] or 0.0 for function in self._fitted_model().functions())

    @property
    def length_scales_(self) -> Floats:
        """The length scale of each column of vectors under the Gaussian kernel, after `scale`. A long one is unused."""
        embedding, kernel = _core.Spec(self.embedding_), _core.Spec(self.kernel_)
        if embedding.name not in ("identity", "scaled") or kernel.name != "gaussian":
            raise AttributeError("length_scales_ is only available when using the Gaussian kernel on vectors")
        lengths = json.loads(embedding.get("lengths") or "1")
        return np.full(self.n_features_in_, lengths) / np.sqrt(2 * float(kernel.get("gamma") or "nan"))

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        if self.noise is not None and np.size(self.noise) > 1:
            # The core gives an example of weight w the variance noise/w.
            variances = float_vector("noise", self.noise, batch.count)
            if not (variances > 0).all():
                raise ValueError("each example's noise must be above 0; give an exact one a small value such as 1e-10")
            batch.weights = (1.0 if batch.weights is None else batch.weights) * variances.mean() / variances

    def _learner_spec(self) -> str:
        noise = None if self.noise is None else np.asarray(self.noise, dtype=float).mean()
        return write_spec("gp", noise=noise, amplitude=self.amplitude, normalize=self.normalize_y)


@parameters
class DensityEstimator(DensityMixin, LikelihoodMachine):
    """A kernel density estimate for vectors, and a novelty score for examples that have no density.

    Parameters
    ----------
    method
        `"parzen"`, the default, puts a kernel on every example, and `"sparse"` on a few.
    size
        The most examples that `"sparse"` keeps.
    gamma
        1/(2·bandwidth²) for the Gaussian kernel. `None` chooses it by held-out likelihood.
    kernel, degree, coef0
        As for `SVC`.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> model = mercer.DensityEstimator().fit(rng.normal(size=(500, 1)))
    >>> np.exp(model.score_samples([[0], [4]])).round(1)
    array([0.4, 0. ])
    """

    method: str | None = None
    size: int | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the distribution of the examples `X`. `y` is ignored."""
        return self._fit(X, None, sample_weight)

    def score_samples(self, X: Any) -> Floats:
        """The logarithm of the density at each vector, in the data's own units."""
        return self._predict(X).log_densities()

    def score(self, X: Any, y: Any = None) -> float:
        """The log-likelihood of all of `X`."""
        return float(self.score_samples(X).sum())

    def novelty(self, X: Any) -> Floats:
        """Where there is no density: 1 less each example's mean kernel value with the training examples."""
        return self._predict(X).novelties()

    def _learner_spec(self) -> str:
        return write_spec("density", method=self.method, size=self.size)
