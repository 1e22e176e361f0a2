"""Estimators with fixed parameters, whose kernel is named as in scikit-learn."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from mercer._arrays import column_names
from mercer._base import Machine
from mercer._batch import Batch
from mercer._data import examples_of
from mercer._gamma import gamma_by_rule
from mercer._metadata import Metadata
from mercer._packing import pack
from mercer._session import Choices
from mercer._spec import parameters, spec_of, write_spec
from mercer.kernels import Kernel

MatrixFunction = Callable[[Any, Any], Any]


@parameters
class FixedMachine(Machine):
    """A machine that searches for nothing. A parameter that is left open takes its usual value for the data."""

    kernel: Kernel | str | Callable[..., Any] = "rbf"
    gamma: float | str | None = "scale"
    degree: int = 3
    coef0: float = 0.0

    #: Whether `gamma="scale"` counts examples by their weights.
    _GAMMA_USES_WEIGHTS: ClassVar[bool] = True

    def _learner_spec(self) -> str:
        raise NotImplementedError

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.learner = self._learner_spec()
        if self._python_kernel() is not None:
            # A file holds no code, so it comes back as a model of precomputed values, which have no features.
            metadata["parameters"]["kernel"] = "precomputed"
            metadata["shape"] = [batch.count, None]
        elif self.kernel != "precomputed":
            choices.kernel = self._kernel_spec(batch)

    def _kernel_spec(self, batch: Batch) -> str:
        """The core's spec for one of scikit-learn's names, with `gamma`, `degree` and `coef0` under its keys."""
        name = spec_of("kernel", self.kernel) or "rbf"
        match name.lower():
            case "linear":
                return name
            case "rbf" | "gaussian":
                return write_spec("gaussian", gamma=self._gamma(batch))
            case "poly" | "polynomial" if isinstance(self.kernel, str):
                return write_spec("polynomial", gamma=self._gamma(batch), offset=self.coef0, degree=self.degree)
            case "sigmoid":
                return write_spec(name, gamma=self._gamma(batch), offset=self.coef0)
        if (self.degree, self.coef0) != (type(self).degree, type(self).coef0):
            raise ValueError(f"degree and coef0 have no effect on the kernel `{name}`; give it its own parameters")
        return write_spec(name, gamma=None if isinstance(self.gamma, str) else self.gamma)

    def _gamma(self, batch: Batch) -> Any:
        if not isinstance(self.gamma, str):
            return self.gamma
        if self.gamma not in ("scale", "auto"):
            raise ValueError(f"gamma must be a number, 'scale' or 'auto', not {self.gamma!r}")
        return self._gamma_by_rule(self.gamma, batch)

    def _gamma_by_rule(self, rule: str, batch: Batch) -> float | None:
        """scikit-learn's rules hold for vectors as given. For all else the core takes the usual value."""
        if not batch.n_features or self.embedding is not None or self.scale != "none":
            return None
        return gamma_by_rule(rule, batch, batch.n_features, batch.weights if self._GAMMA_USES_WEIGHTS else None)

    def _python_kernel(self) -> MatrixFunction | None:
        """The kernel as a function from two sets of examples to a matrix, if Python has to compute it."""
        return self.kernel if callable(self.kernel) else None

    def _training_batch(self, X: Any) -> Batch:
        if (kernel := self._python_kernel()) is None:
            return super()._training_batch(X)
        if self.embedding is not None:
            raise ValueError(f"the kernel {self.kernel!r} takes the examples as they are; leave out the embedding")
        self.X_fit_ = examples_of(X)
        if getattr(self.X_fit_, "ndim", 0) == 2:
            self.n_features_in_ = self.X_fit_.shape[1]
        if names := column_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self._kernel_values(X, kernel)

    def _new_batch(self, X: Any) -> Batch:
        self._fitted_model()
        kernel = self._python_kernel()
        return super()._new_batch(X) if kernel is None else self._kernel_values(self._aligned(X), kernel)

    def _kernel_values(self, X: Any, kernel: MatrixFunction) -> Batch:
        """The kernel's values between `X` and the training examples."""
        values = kernel(examples_of(X), self.X_fit_)
        return pack(values.toarray() if sparse.issparse(values) else values, "precomputed")


@parameters
class PairwiseMachine(FixedMachine):
    """A machine that takes every kernel of scikit-learn's `pairwise_kernels`, with that function's defaults."""

    kernel: Kernel | str | Callable[..., Any] = "linear"
    gamma: float | str | None = None
    coef0: float = 1
    kernel_params: dict[str, Any] | None = None

    #: scikit-learn's kernels that the core lacks. Its `laplacian` is of the L1 distance, unlike the core's `laplace`.
    _PYTHON_KERNELS: ClassVar = ("additive_chi2", "chi2", "cosine", "laplacian")

    def _gamma(self, batch: Batch) -> Any:
        return self._gamma_by_rule("auto", batch) if self.gamma is None else super()._gamma(batch)

    def _python_kernel(self) -> MatrixFunction | None:
        if not callable(self.kernel) and self.kernel not in self._PYTHON_KERNELS:
            return None
        if callable(self.kernel):
            arguments = self.kernel_params or {}
        else:
            arguments = {} if self.gamma is None else {"gamma": self.gamma}
        return lambda A, B: pairwise_kernels(A, B, metric=self.kernel, filter_params=True, **arguments)
