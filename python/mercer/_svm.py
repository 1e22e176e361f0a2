"""The five support vector machines, with scikit-learn's parameters and fitted attributes."""

from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import OutlierMixin
from sklearn.utils.metaestimators import available_if

from mercer._arrays import Array, Floats
from mercer._batch import Batch
from mercer._examples import unpack
from mercer._fixed import Fixed
from mercer._session import Choices
from mercer._spec import parameters, spec
from mercer._tasks import Classifying, Regressing


@parameters
class SupportVectors(Fixed):
    """What the five share. The fitted attributes are worked out from the model when they are first asked for."""

    tol: float = 1e-3
    max_iter: int = -1
    shrinking: bool = True
    cache_size: float = 200

    # scikit-learn's do not.
    _WEIGHS_SCALE: ClassVar[bool] = False

    def _svm(self, name: str, **keys: Any) -> str:
        return spec(name, **keys, tol=self.tol, steps=None if self.max_iter == -1 else self.max_iter)

    def _budget(self) -> int | str | None:
        # The cache lies within the memory budget, which a large cache_size raises.
        return int(self.cache_size * 2**20) if self.memory is None and self.cache_size > 4096 else self.memory

    @cached_property
    def _functions(self) -> list[tuple[Array, Floats, float, int, float | None]]:
        return self._fitted().functions()

    @cached_property
    def _coefficients(self) -> Any:
        """A sparse matrix with a row for each function, and a column for each of the model's support examples."""
        places, coefficients, *_ = zip(*self._functions, strict=True)
        parts = np.concatenate(coefficients), np.concatenate(places), np.cumsum([0, *map(len, places)])
        return sparse.csr_matrix(parts, shape=(len(places), len(self._model.support)))

    @cached_property
    def _order(self) -> Array:
        """The model's support examples in scikit-learn's order."""
        return np.unique(self._coefficients.indices)

    def _dual(self) -> Floats:
        return self._coefficients[:, self._order].toarray()

    @cached_property
    def support_(self) -> Array:
        """Each support example's place in the training data."""
        return self._fitted().support[self._order].astype(np.int32)

    @cached_property
    def support_vectors_(self) -> Any:
        """The support examples after `scale`, if they are vectors; otherwise an empty array."""
        model = self._fitted()
        if model.embedding != "identity":
            return np.empty((0, 0))
        return unpack(model.kept(), getattr(self, "n_features_in_", 0))[self._order]

    @cached_property
    def dual_coef_(self) -> Any:
        """The coefficients of the support examples, laid out as in LIBSVM. They are sparse if the vectors are."""
        dual = self._sign * self._dual()
        return sparse.csr_matrix(dual) if sparse.issparse(self.support_vectors_) else dual

    @cached_property
    def intercept_(self) -> Floats:
        """The constant of each decision function."""
        return self._sign * np.array([function[2] for function in self._functions])

    @property
    def coef_(self) -> Any:
        """The weights of the features in each decision function, for the linear kernel on vectors."""
        if (self.embedding_, self.kernel_) != ("identity", "linear"):
            raise AttributeError("coef_ is only available when using a linear kernel on vectors")
        return self._sign * self._coefficients @ unpack(self._model.kept(), getattr(self, "n_features_in_", 0))

    @property
    def n_support_(self) -> Array:
        """The number of support examples, by class for a classifier."""
        return np.array([len(self._order)], dtype=np.int32)

    @property
    def n_iter_(self) -> Any:
        """The solver's steps, for each pair of classes for a classifier."""
        return self._functions[0][3]

    @property
    def fit_status_(self) -> int:
        """1 if the solver stopped short of its tolerance, and otherwise 0."""
        self._fitted()
        return int(self._stalled)

    @property
    def shape_fit_(self) -> tuple[int, ...]:
        """The shape of the training data."""
        return tuple(size for size in self._facts.get("shape", ()) if size is not None)


@parameters
class Voting(SupportVectors, Classifying):
    """One SVM for each pair of classes, which vote as LIBSVM's do."""

    probability: bool = False
    decision_function_shape: str = "ovr"
    break_ties: bool = False

    def decision_function(self, X: Any) -> Floats:
        """For two classes one value, positive for the second; for more, as `decision_function_shape` says."""
        values = self._predict(X).decisions()
        if len(self.classes_) == 2:
            return -values.ravel()
        if self.decision_function_shape == "ovo":
            return values
        first, second = (sparse.eye(len(self.classes_), format="csr")[side] for side in np.transpose(self._pairs()))
        votes, margins = (values >= 0) @ first + (values < 0) @ second, values @ (first - second)
        return votes + margins / (3 * (np.abs(margins) + 1))

    def margins(self) -> Floats:
        """For each pair of classes, the distance in feature space from the boundary to where the function is ±1."""
        with self._session() as resources:
            return np.array(self._fitted().margins(resources))

    def _calibrates(self) -> bool:
        # scikit-learn 1.9 spells False as "deprecated", and its parameters may be copied here.
        return bool(self.probability) and str(self.probability) != "deprecated"

    @available_if(_calibrates)
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, with `probability=True`. The predicted class has the largest."""
        return self._probabilities(X)

    @available_if(_calibrates)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of the probabilities."""
        return np.log(self._probabilities(X))

    def _svm(self, name: str, **keys: Any) -> str:
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ValueError(f"decision_function_shape must be 'ovr' or 'ovo', not {self.decision_function_shape!r}")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        return super()._svm(name, **keys, ties="margin" if self.break_ties else "first")

    def _choose(self, choices: Choices, batch: Batch, facts: dict[str, Any]) -> None:
        super()._choose(choices, batch, facts)
        choices.calibrate = self._calibrates()

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self._fitted().classes)), 2))

    @cached_property
    def _owners(self) -> Array:
        """The class of each of the model's support examples, which is the one that its coefficients favour."""
        if self._has_landmarks():
            raise AttributeError("the support examples of a low-rank model are landmarks, which belong to no class")
        owners = np.full(len(self._fitted().support), -1)
        for (a, b), (places, coefficients, *_) in zip(self._pairs(), self._functions, strict=True):
            owners[places] = np.where(coefficients > 0, a, b)
        return owners

    @cached_property
    def _order(self) -> Array:
        if self._has_landmarks():
            return np.unique(self._coefficients.indices)
        return np.argsort(self._owners, kind="stable")[np.sum(self._owners < 0) :]

    def _dual(self) -> Floats:
        if self._has_landmarks():
            return super()._dual()
        dual = np.zeros((len(self.classes_) - 1, len(self._owners)))
        for (a, b), (places, coefficients, *_) in zip(self._pairs(), self._functions, strict=True):
            dual[np.where(self._owners[places] == a, b - 1, a), places] = coefficients
        return dual[:, self._order]

    @property
    def n_support_(self) -> Array:
        return np.bincount(self._owners[self._order], minlength=len(self.classes_)).astype(np.int32)

    @property
    def n_iter_(self) -> Any:
        return np.array([function[3] for function in self._functions])


@parameters
class SVC(Voting):
    """C-support vector classification, with the parameters, defaults and attributes of `sklearn.svm.SVC`.

    `C=inf` is the hard margin. `kernel` also takes any spec or object from `mercer.kernels`. With the parameters of
    `Machine`, such as `embedding`, it classifies every kind of example.
    """

    C: float = 1.0

    def _learner(self) -> str:
        return self._svm("svc", c=self.C)


@parameters
class NuSVC(Voting):
    """Nu-support vector classification: `sklearn.svm.NuSVC`, extended as `SVC` is."""

    nu: float = 0.5

    def _learner(self) -> str:
        return self._svm("nu-svc", nu=self.nu)


@parameters
class SVR(SupportVectors, Regressing):
    """Epsilon-support vector regression: `sklearn.svm.SVR`, extended as `SVC` is."""

    C: float = 1.0
    epsilon: float = 0.1

    def _learner(self) -> str:
        return self._svm("svr", c=self.C, epsilon=self.epsilon)


@parameters
class NuSVR(SupportVectors, Regressing):
    """Nu-support vector regression: `sklearn.svm.NuSVR`, extended as `SVC` is."""

    C: float = 1.0
    nu: float = 0.5

    def _learner(self) -> str:
        return self._svm("nu-svr", c=self.C, nu=self.nu)


@parameters
class OneClassSVM(OutlierMixin, SupportVectors):
    """Novelty detection: `sklearn.svm.OneClassSVM`, extended as `SVC` is."""

    nu: float = 0.5

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the region in which the examples `X` lie. `y` is ignored."""
        return self._fit(X, None, sample_weight)

    def predict(self, X: Any) -> Array:
        """1 for an inlier and -1 for an outlier."""
        return 2 * self._predict(X).codes() - 1

    def decision_function(self, X: Any) -> Floats:
        """Negative for an outlier. An example within `tol` outside the boundary counts as on it, and gets 0."""
        prediction = self._predict(X)
        values = prediction.decisions().ravel()
        return np.where(prediction.codes() == 1, np.maximum(values, 0), values)

    def score_samples(self, X: Any) -> Floats:
        """The decision function without its constant."""
        return self.decision_function(X) + self.offset_

    @property
    def offset_(self) -> Floats:
        """What `score_samples` exceeds `decision_function` by."""
        return -self.intercept_

    def _learner(self) -> str:
        return self._svm("one-class", nu=self.nu)
