"""Estimators with fixed parameters, whose kernel is named as in scikit-learn."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from mercer._arrays import Floats, names_of
from mercer._base import Machine
from mercer._batch import Batch
from mercer._data import Data
from mercer._packing import pack
from mercer._session import Choices
from mercer._spec import given, parameters, spec
from mercer.kernels import Kernel

MatrixFunction = Callable[[Any, Any], Any]


def _weighted_variance(batch: Batch, features: int, weights: Floats) -> float:
    """The variance of all entries of a dense or sparse matrix, with each row counted `weights` times."""
    is_sparse = batch.inputs[0] == "sparse"
    values = batch.inputs[3 if is_sparse else 1].ravel().astype(np.float64)
    each, size = np.repeat(weights, np.diff(batch.inputs[1]) if is_sparse else features), weights.sum() * features
    with np.errstate(all="ignore"):
        mean = each @ values / size
        return float((each @ (values - mean) ** 2 + (size - each.sum()) * mean**2) / size)


def _variance(batch: Batch, features: int) -> float:
    """The variance of all entries of a dense or sparse matrix."""
    values, size = batch.inputs[3 if batch.inputs[0] == "sparse" else 1].ravel("K"), batch.count * features
    with np.errstate(all="ignore"):
        mean = values.sum(dtype=np.float64) / size
        # Blocks stay in the cache, where `var` would make a second matrix.
        blocks = (values[start : start + 2**15] - mean for start in range(0, len(values), 2**15))
        squares = sum(np.einsum("i,i", block, block, dtype=np.float64) for block in blocks)
        return float((squares + (size - len(values)) * mean**2) / size)


@parameters
class Fixed(Machine):
    """A machine that searches for nothing. A parameter that is left open takes its usual value for the data."""

    kernel: Kernel | str | Callable[..., Any] = "rbf"
    gamma: float | str | None = "scale"
    degree: int = 3
    coef0: float = 0.0

    #: Whether `gamma="scale"` counts examples by their weights.
    _WEIGHS_SCALE: ClassVar[bool] = True

    def _learner(self) -> str:
        raise NotImplementedError

    def _has_landmarks(self) -> bool:
        return self.approximation_ is not None and self.approximation_.method.startswith("low-rank")

    def _choose(self, choices: Choices, batch: Batch, facts: dict[str, Any]) -> None:
        super()._choose(choices, batch, facts)
        choices.learner = self._learner()
        if self._outside_kernel() is not None:
            facts["parameters"]["kernel"], facts["shape"][1] = "precomputed", None
        elif self.kernel != "precomputed":
            choices.kernel = self._kernel(batch)

    def _kernel(self, batch: Batch) -> str:
        name = given("kernel", self.kernel) or "rbf"
        match name.lower():
            case "linear":
                return name
            case "rbf" | "gaussian":
                return spec("gaussian", gamma=self._gamma(batch))
            case "poly" | "polynomial" if isinstance(self.kernel, str):
                return spec("polynomial", gamma=self._gamma(batch), offset=self.coef0, degree=self.degree)
            case "sigmoid":
                return spec(name, gamma=self._gamma(batch), offset=self.coef0)
        if (self.degree, self.coef0) != (type(self).degree, type(self).coef0):
            raise ValueError(f"degree and coef0 have no effect on the kernel `{name}`; give it its own parameters")
        return spec(name, gamma=None if isinstance(self.gamma, str) else self.gamma)

    def _gamma(self, batch: Batch) -> Any:
        if not isinstance(self.gamma, str):
            return self.gamma
        if self.gamma not in ("scale", "auto"):
            raise ValueError(f"gamma must be a number, 'scale' or 'auto', not {self.gamma!r}")
        return self._by_rule(self.gamma, batch)

    def _by_rule(self, rule: str, batch: Batch) -> float | None:
        """scikit-learn's rules hold for vectors as given. For all else the core takes the usual value."""
        if not (features := batch.features) or self.embedding is not None or self.scale != "none":
            return None
        if rule != "scale":
            variance = 1.0
        elif batch.weights is not None and self._WEIGHS_SCALE:
            variance = _weighted_variance(batch, features, batch.weights)
        else:
            variance = _variance(batch, features)
        return 1.0 / (features * variance) if 0 < variance < np.inf else 1.0

    def _outside_kernel(self) -> MatrixFunction | None:
        """The kernel as a function from two sets of examples to a matrix, if Python has to compute it."""
        return self.kernel if callable(self.kernel) else None

    def _training_batch(self, X: Any) -> Batch:
        if (kernel := self._outside_kernel()) is None:
            return super()._training_batch(X)
        if self.embedding is not None:
            raise ValueError(f"the kernel {self.kernel!r} takes the examples as they are; leave out the embedding")
        self.X_fit_ = X.X if isinstance(X, Data) else X
        if getattr(self.X_fit_, "ndim", 0) == 2:
            self.n_features_in_ = self.X_fit_.shape[1]
        if names := names_of(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self._against_training(X, kernel)

    def _new_batch(self, X: Any) -> Batch:
        self._fitted()
        kernel = self._outside_kernel()
        return super()._new_batch(X) if kernel is None else self._against_training(self._arranged(X), kernel)

    def _against_training(self, X: Any, kernel: MatrixFunction) -> Batch:
        values = kernel(X.X if isinstance(X, Data) else X, self.X_fit_)
        return pack(values.toarray() if sparse.issparse(values) else values, "precomputed")


@parameters
class Pairwise(Fixed):
    """A machine that takes every kernel of scikit-learn's `pairwise_kernels`, with that function's defaults."""

    kernel: Kernel | str | Callable[..., Any] = "linear"
    gamma: float | str | None = None
    coef0: float = 1
    kernel_params: dict[str, Any] | None = None

    #: scikit-learn's kernels that the core lacks. Its `laplacian` is of the L1 distance, unlike the core's `laplace`.
    _OUTSIDE: ClassVar = ("additive_chi2", "chi2", "cosine", "laplacian")

    def _gamma(self, batch: Batch) -> Any:
        return self._by_rule("auto", batch) if self.gamma is None else super()._gamma(batch)

    def _outside_kernel(self) -> MatrixFunction | None:
        if not callable(self.kernel) and self.kernel not in self._OUTSIDE:
            return None
        gamma = {} if self.gamma is None else {"gamma": self.gamma}
        keys = (self.kernel_params or {}) if callable(self.kernel) else gamma
        return lambda A, B: pairwise_kernels(A, B, metric=self.kernel, filter_params=True, **keys)
