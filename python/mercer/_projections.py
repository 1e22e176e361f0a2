"""Estimators that give coordinates: principal components and discriminant axes."""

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
from mercer._data import Data, examples_of
from mercer._fixed import PairwiseMachine
from mercer._metadata import Metadata
from mercer._methods import ProbabilisticClassifier
from mercer._reports import Report
from mercer._ridge import KernelRidge
from mercer._session import Choices, whole_number
from mercer._spec import parameters, write_spec

#: Numbers with more distinct values than this are coloured on a scale, and not as classes.
_MAX_COLOURED_CLASSES = 20


class BaseProjection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Machine):
    """A machine with axes."""

    def transform(self, X: Any) -> Floats:
        """The coordinates of each example, with a column an axis."""
        batch = self._new_batch(X)
        with self._session() as session:
            return self._model.project(batch, session)[:, : self._n_features_out]

    def report(self, X: Any = None, y: Any = None, *, sample_weight: Any = None, groups: Any = None) -> Report:
        """A map of the examples `X` on the axes, coloured by their labels `y`. Weights and groups do not change it."""
        if X is None:
            return super().report()
        batch = self._new_batch(X)
        if y is None and isinstance(X, Data):
            y = X.y
        if y is not None:
            labels = batch.set_classes(y)
            is_measurement = labels.dtype.kind in "iuf" and len(labels) > _MAX_COLOURED_CLASSES
            if is_measurement and not self._model.classes:
                batch.classes = None
                batch.targets = np.ravel(y)[:, None].astype(float)
        with self._session() as session:
            return Report(**_core.projection_report(self._model, batch, session))

    @property
    def explained_variance_(self) -> Floats:
        """For each axis the training variance along it, or for a discriminant that between over that within classes."""
        return np.array(self._fitted_model().eigenvalues[: self._n_features_out])

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each of those as a share of the sum over all axes, those left out included."""
        total = self._fitted_model().eigenvalue_sum
        return np.minimum(self.explained_variance_ / (total if total > 0 else np.inf), 1)

    @property
    def _n_features_out(self) -> int:
        return len(self._fitted_model().eigenvalues)


@parameters
class KernelPCA(PairwiseMachine, BaseProjection):
    """Kernel principal components, with the parameters, defaults and attributes of `sklearn.decomposition.KernelPCA`.

    With `center=False` and `whiten=True` the coordinates are the kernel's empirical Mercer eigenfunctions, and
    `explained_variance_` their eigenvalues.

    Parameters
    ----------
    n_components
        The number of axes. `None` keeps all whose eigenvalue is above 0.
    kernel, gamma, degree, coef0, kernel_params
        As for `KernelRidge`.
    center
        Whether to take away the mean in feature space first.
    whiten
        Whether to scale each axis to the variance 1.
    remove_zero_eig
        Whether to drop the axes of eigenvalue 0, even if fewer than `n_components` remain.
    fit_inverse_transform, alpha
        Whether to learn `inverse_transform`, and the penalty of the ridge regression that does so.
    eigen_solver, tol, max_iter, iterated_power, copy_X
        These have no effect. They keep calls that were written for scikit-learn working.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> mercer.KernelPCA(2, kernel="rbf").fit_transform(bags).shape
    (20, 2)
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
        if self.fit_inverse_transform and self._is_precomputed():
            raise ValueError(
                "Cannot fit_inverse_transform with a precomputed kernel, which has no vectors to go back to"
            )
        self._fit(X, None)
        self.X_fit_ = examples_of(X)
        if self.fit_inverse_transform:
            self._fit_inverse(X)
        return self

    def _fit_inverse(self, X: Any) -> None:
        """Learn the way back as scikit-learn does: by ridge regression from the coordinates, under the same kernel."""
        if not hasattr(self, "n_features_in_"):
            raise ValueError("fit_inverse_transform needs vectors")
        self.X_transformed_fit_ = np.asarray(self.transform(X))
        # A bare name would get another gamma, since the coordinates are not as many as the features.
        is_bare_name = isinstance(self.kernel, str) and _core.Spec(self.kernel).is_bare
        ridge = KernelRidge(
            self.alpha,
            kernel=self.kernel,
            gamma=self.gamma_ if is_bare_name else self.gamma,
            degree=self.degree,
            coef0=self.coef0,
            kernel_params=self.kernel_params,
            n_jobs=self.n_jobs,
            memory=self.memory,
            device=self.device,
        )
        vectors = self.X_fit_.toarray() if hasattr(self.X_fit_, "toarray") else self.X_fit_
        self._inverse = ridge.fit(self.X_transformed_fit_, vectors)
        self.dual_coef_ = self._inverse.dual_coef_

    def inverse_transform(self, X: Any) -> Floats:
        """Vectors with about these coordinates, by the ridge regression that `fit_inverse_transform` asks for."""
        if not hasattr(self, "_inverse"):
            raise NotFittedError("inverse_transform needs a fit with fit_inverse_transform=True")
        return self._inverse.predict(np.asarray(X))

    @property
    def gamma_(self) -> float | str | None:
        """The kernel's gamma. If it has none, as in scikit-learn: `gamma`, or else 1 over the number of features."""
        if (gamma := _core.Spec(self.kernel_).get("gamma")) is not None:
            return float(gamma)
        return 1 / self.n_features_in_ if self.gamma is None and hasattr(self, "n_features_in_") else self.gamma

    @property
    def eigenvalues_(self) -> Floats:
        """The eigenvalues of the centred kernel matrix, largest first."""
        return self.explained_variance_ * self._fitted_model().examples

    @cached_property
    def eigenvectors_(self) -> Floats:
        """Its eigenvectors, a column each. Those of the eigenvalue 0 are given as zeros."""
        if self._fitted_model().is_low_rank:
            raise AttributeError("a low-rank model does not have the eigenvectors of the whole matrix; use transform")
        support = self._model.support
        # `examples` leaves out those of weight 0, while the indices count them.
        vectors = np.zeros((max(self._model.examples, support[-1] + 1), self._n_features_out))
        for axis, function in enumerate(self._model.functions()[: self._n_features_out]):
            coefficients = function["coefficients"]
            vectors[support[function["support"]], axis] = coefficients / np.linalg.norm(coefficients)
        return vectors

    @property
    def _n_features_out(self) -> int:
        values = self._fitted_model().eigenvalues
        return int(np.count_nonzero(values)) if self.remove_zero_eig or self.n_components is None else len(values)

    def _learner_spec(self) -> str:
        return write_spec("pca", center=self.center, whiten=self.whiten)

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        if self.n_components is not None:
            components = whole_number("n_components", self.n_components)
        else:
            # All that there can be: one for each example, or for each landmark of a low-rank fit.
            components = batch.count if isinstance(self.rank, str) else self.rank
        choices.learner = write_spec(self._learner_spec(), components=min(batch.count, components))


@parameters
class KernelDiscriminantAnalysis(ProbabilisticClassifier, BaseProjection):
    """Linear discriminant analysis in the kernel's feature space, as a classifier and as a projection.

    Parameters
    ----------
    alpha
        What is added to the diagonal of the scatter within classes. Higher is smoother.
    n_components
        The number of axes: at most, and by default, one fewer than there are classes.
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
    >>> model = mercer.KernelDiscriminantAnalysis().fit(X, y)
    >>> model.predict([[0, 0], [5, 5]]).tolist()
    ['near', 'far']
    >>> model.transform(X).shape
    (40, 1)
    """

    alpha: float = 1.0
    n_components: int | None = None

    def _learner_spec(self) -> str:
        return write_spec("discriminant", alpha=self.alpha, components=self.n_components)
