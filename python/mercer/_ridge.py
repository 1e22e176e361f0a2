"""Kernel ridge regression."""

from dataclasses import field
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from mercer._arrays import Floats
from mercer._data import Data
from mercer._fixed import Pairwise
from mercer._spec import parameters, spec
from mercer._tasks import Regressing


@parameters
class KernelRidge(MultiOutputMixin, Pairwise, Regressing):
    """Kernel ridge regression, with the parameters, defaults and attributes of `sklearn.kernel_ridge.KernelRidge`.

    Like it, and unlike the learner `ridge`, it does not centre the targets. `kernel` also takes any spec or object from
    `mercer.kernels`. With the parameters of `Machine`, such as `embedding`, it takes every kind of example.
    """

    alpha: float = field(default=1, kw_only=False)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from the examples `X` and their values `y`, which may have a column a target."""
        self._fit(X, y, sample_weight, groups)
        self.X_fit_ = X.X if isinstance(X, Data) else X
        return self

    @cached_property
    def dual_coef_(self) -> Floats:
        """The coefficient of each training example, in the shape of `y`."""
        functions = self._fitted().functions()
        dual = np.zeros((self._facts["shape"][0], len(functions)))
        for target, (places, coefficients, *_) in enumerate(functions):
            dual[self._model.support[places], target] = coefficients
        return self._shaped(dual)

    def _learner(self) -> str:
        alphas = np.unique(self.alpha)
        if len(alphas) != 1:
            raise ValueError("alpha must be one number for all targets; fit a model for each value")
        return spec("ridge", alpha=alphas[0], center=False)
