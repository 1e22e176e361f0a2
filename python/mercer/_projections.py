"""Estimators that give coordinates: principal components and discriminant axes."""

import re
from dataclasses import field
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError

from mercer import _core
from mercer._arrays import Floats
from mercer._base import Machine
from mercer._batch import Batch
from mercer._data import Data
from mercer._fixed import Pairwise
from mercer._methods import Probabilistic
from mercer._reports import Report
from mercer._ridge import KernelRidge
from mercer._session import Choices, whole
from mercer._spec import parameters, spec


class Projecting(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Machine):
    """A machine with axes."""

    def transform(self, X: Any) -> Floats:
        """The coordinates of each example, with a column an axis."""
        batch = self._new_batch(X)
        with self._session() as resources:
            return self._model.project(batch, resources)[:, : self._n_features_out]

    def report(self, X: Any = None, y: Any = None, *, sample_weight: Any = None, groups: Any = None) -> Report:
        """A map of the examples `X` on the axes, coloured by their labels `y`. Weights and groups do not change it."""
        if X is None:
            return super().report()
        batch, y = self._new_batch(X), X.y if y is None and isinstance(X, Data) else y
        if y is not None:
            labels, codes = np.unique(np.ravel(y), return_inverse=True)
            if labels.dtype.kind in "iuf" and len(labels) > 20 and not self._model.classes:
                batch.targets = labels[codes, None].astype(float)
            else:
                batch.classes, batch.targets = list(map(str, labels)), codes
        with self._session() as resources:
            return Report(*_core.projection_report(self._model, batch, resources))

    @property
    def explained_variance_(self) -> Floats:
        """For each axis the training variance along it, or for a discriminant that between over that within classes."""
        return np.array(self._fitted().eigenvalues()[0][: self._n_features_out])

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each of those as a share of the sum over all axes, those left out included."""
        total = self._fitted().eigenvalues()[1]
        return np.minimum(self.explained_variance_ / (total if total > 0 else np.inf), 1)

    @property
    def _n_features_out(self) -> int:
        return len(self._fitted().eigenvalues()[0])


@parameters
class KernelPCA(Pairwise, Projecting):
    """Kernel principal components, with the parameters, defaults and attributes of `sklearn.decomposition.KernelPCA`.

    With `center=False` and `whiten=True` the coordinates are the kernel's empirical Mercer eigenfunctions, and
    `explained_variance_` their eigenvalues. With the parameters of `Machine` it takes every kind of example.
    """

    n_components: int | None = field(default=None, kw_only=False)
    center: bool = True
    whiten: bool = False
    remove_zero_eig: bool = False
    fit_inverse_transform: bool = False
    alpha: float = 1.0
    # The core chooses its own eigensolver and always copies, so these five only keep scikit-learn's calls working.
    eigen_solver: str = "auto"
    tol: float = 0
    max_iter: int | None = None
    iterated_power: int | str = "auto"
    copy_X: bool = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the principal components of the examples `X`. `y` is ignored."""
        self._fit(X, None)
        self.X_fit_ = X.X if isinstance(X, Data) else X
        if self.fit_inverse_transform:
            if self._is_precomputed() or not hasattr(self, "n_features_in_"):
                raise ValueError("fit_inverse_transform needs vectors, and a kernel that is not precomputed")
            self.X_transformed_fit_ = np.asarray(self.transform(X))
            shared = {
                key: getattr(self, key) for key in ("kernel", "degree", "coef0", "kernel_params", "n_jobs", "memory")
            }
            gamma = self.gamma_ if isinstance(self.kernel, str) and ":" not in self.kernel else self.gamma
            vectors = self.X_fit_.toarray() if hasattr(self.X_fit_, "toarray") else self.X_fit_
            self._inverse = KernelRidge(self.alpha, gamma=gamma, **shared).fit(self.X_transformed_fit_, vectors)
            self.dual_coef_ = self._inverse.dual_coef_
        return self

    def inverse_transform(self, X: Any) -> Floats:
        """Vectors with about these coordinates, by the ridge regression that `fit_inverse_transform` asks for."""
        if not hasattr(self, "_inverse"):
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        return self._inverse.predict(np.asarray(X))

    @property
    def gamma_(self) -> float | str | None:
        """The kernel's gamma. If it has none, as in scikit-learn: `gamma`, or else 1 over the number of features."""
        if found := re.match(r"\w+:gamma=([^:]+)", self.kernel_):
            return float(found[1])
        return 1 / self.n_features_in_ if self.gamma is None and hasattr(self, "n_features_in_") else self.gamma

    @property
    def eigenvalues_(self) -> Floats:
        """The eigenvalues of the centred kernel matrix, largest first."""
        return self.explained_variance_ * self._fitted().examples

    @cached_property
    def eigenvectors_(self) -> Floats:
        """Its eigenvectors, a column each. Those of the eigenvalue 0 are given as zeros."""
        if self._has_landmarks():
            raise AttributeError("a low-rank model does not have the eigenvectors of the whole matrix; use transform")
        vectors = np.zeros((max(self._model.examples, self._model.support[-1] + 1), self._n_features_out))
        for axis, (places, coefficients, *_) in enumerate(self._model.functions()[: self._n_features_out]):
            vectors[self._model.support[places], axis] = coefficients / np.linalg.norm(coefficients)
        return vectors

    @property
    def _n_features_out(self) -> int:
        values = self._fitted().eigenvalues()[0]
        return int(np.count_nonzero(values)) if self.remove_zero_eig or self.n_components is None else len(values)

    def _learner(self) -> str:
        return spec("pca", center=self.center, whiten=self.whiten)

    def _choose(self, choices: Choices, batch: Batch, facts: dict[str, Any]) -> None:
        super()._choose(choices, batch, facts)
        most = batch.count if isinstance(self.rank, str) else min(batch.count, self.rank)
        count = most if self.n_components is None else min(batch.count, whole("n_components", self.n_components))
        choices.learner = spec(self._learner(), components=count)


@parameters
class KernelDiscriminantAnalysis(Probabilistic, Projecting):
    """Linear discriminant analysis in the kernel's feature space, as a classifier and as a projection.

    `alpha` is added to the diagonal of the scatter within classes. There are `n_components` axes, at most and by
    default one fewer than classes. The kernel is given as for `SVC`, and `Machine` describes the other parameters.
    """

    alpha: float = 1.0
    n_components: int | None = None

    def _learner(self) -> str:
        return spec("discriminant", alpha=self.alpha, components=self.n_components)
