"""Kernel ridge regression."""

from dataclasses import field
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from mercer._arrays import Floats
from mercer._data import examples_of
from mercer._fixed import PairwiseMachine
from mercer._spec import parameters, write_spec
from mercer._tasks import BaseRegressor


@parameters
class KernelRidge(MultiOutputMixin, PairwiseMachine, BaseRegressor):
    """Kernel ridge regression, with the parameters, defaults and attributes of `sklearn.kernel_ridge.KernelRidge`.

    Like it, and unlike the learner `ridge`, it does not centre the targets.

    Parameters
    ----------
    alpha
        The penalty, one for all targets. Higher is smoother.
    kernel
        A name of scikit-learn's `pairwise_kernels`, a function of two examples, or a spec or object from
        `mercer.kernels`.
    gamma, degree, coef0
        As for `SVC`. For vectors, a `gamma` of `None` is 1 over the number of features.
    kernel_params
        The keyword arguments of a `kernel` that is a function.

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
    >>> model = mercer.KernelRidge(alpha=0.1, kernel="rbf").fit(X, y)
    >>> model.predict([[1.5], [4.7]]).round(1)
    array([ 1., -1.])
    """

    alpha: float = field(default=1, kw_only=False)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from the examples `X` and their values `y`, which may have a column a target."""
        self._fit(X, y, sample_weight, groups)
        self.X_fit_ = examples_of(X)
        return self

    @cached_property
    def dual_coef_(self) -> Floats:
        """The coefficient of each training example, in the shape of `y`."""
        functions = self._fitted_model().functions()
        n_examples, _ = self._metadata["shape"]
        dual = np.zeros((n_examples, len(functions)))
        for target, function in enumerate(functions):
            dual[self._model.support[function["support"]], target] = function["coefficients"]
        return self._shaped_like_y(dual)

    def _learner_spec(self) -> str:
        alphas = np.unique(self.alpha)
        if len(alphas) != 1:
            raise ValueError("alpha must be one number for all targets; fit a model for each value")
        return write_spec("ridge", alpha=alphas[0], center=False)
