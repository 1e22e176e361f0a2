"""The five support vector machines, with scikit-learn's parameters and fitted attributes."""

from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import OutlierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from mercer import _core
from mercer._arrays import Array, Floats
from mercer._batch import Batch
from mercer._examples import unpack
from mercer._fixed import FixedMachine
from mercer._metadata import Metadata
from mercer._session import Choices
from mercer._spec import parameters, write_spec
from mercer._tasks import BaseClassifier, BaseRegressor

#: The unit of `cache_size`.
_MEBIBYTE = 2**20
#: Up to this many vectors, f64 takes no time to speak of, and gives scikit-learn's digits.
_MOST_IN_DOUBLE = 500


@parameters
class BaseSVM(FixedMachine):
    """What the five share. The fitted attributes are worked out from the model when they are first asked for."""

    tol: float = 1e-3
    max_iter: int = -1
    shrinking: bool = True
    cache_size: float = 200

    # scikit-learn's SVMs leave the weights out of `gamma="scale"`.
    _GAMMA_USES_WEIGHTS: ClassVar[bool] = False

    def _svm_spec(self, name: str, **keys: Any) -> str:
        return write_spec(name, **keys, tol=self.tol, steps=None if self.max_iter == -1 else self.max_iter)

    def _add_targets(self, batch: Batch, y: Any, metadata: Metadata) -> None:
        # scikit-learn's SVMs leave out examples of negative weight, as those of weight 0.
        if batch.weights is not None:
            batch.weights = np.maximum(batch.weights, 0)
            if not batch.weights.any():
                raise ValueError("Invalid input - all samples have zero or negative weights. Some must be positive.")
        super()._add_targets(batch, y, metadata)

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        if (
            self.precision == "single"
            and self.embedding is None
            and batch.n_features
            and batch.count <= _MOST_IN_DOUBLE
        ):
            choices.precision = "double"

    def _memory_budget(self) -> int | str | None:
        # The cache lies within the memory budget, which a large cache_size raises.
        cache_bytes = self.cache_size * _MEBIBYTE
        return int(cache_bytes) if self.memory is None and cache_bytes > _core.default_memory() else self.memory

    def _support_examples(self) -> Any:
        """The model's support examples after `scale`, in the core's order."""
        return unpack(self._fitted_model().support_examples(), min_width=getattr(self, "n_features_in_", 0))

    # Pickles hold the cached properties that have been asked for, so those keep their names and meanings.

    @cached_property
    def _coefficients(self) -> Any:
        """A sparse matrix with a row for each function, and a column for each of the model's support examples."""
        functions = self._fitted_model().functions()
        values = np.concatenate([function["coefficients"] for function in functions])
        columns = np.concatenate([function["support"] for function in functions])
        offsets = np.cumsum([0, *(len(function["support"]) for function in functions)])
        return sparse.csr_matrix((values, columns, offsets), shape=(len(functions), len(self._model.support)))

    @cached_property
    def _order(self) -> Array:
        """The model's support examples in scikit-learn's order."""
        return np.unique(self._coefficients.indices)

    def _dual_coefficients(self) -> Floats:
        return self._coefficients[:, self._order].toarray()

    @cached_property
    def support_(self) -> Array:
        """Each support example's place in the training data."""
        return self._fitted_model().support[self._order].astype(np.int32)

    @cached_property
    def support_vectors_(self) -> Any:
        """The support examples after `scale`, if they are vectors; otherwise an empty array."""
        if self.embedding_ != "identity":
            return np.empty((0, 0))
        return self._support_examples()[self._order]

    @cached_property
    def dual_coef_(self) -> Any:
        """The coefficients of the support examples, laid out as in LIBSVM. They are sparse if the vectors are."""
        dual = self._sign * self._dual_coefficients()
        return sparse.csr_matrix(dual) if sparse.issparse(self.support_vectors_) else dual

    @cached_property
    def intercept_(self) -> Floats:
        """The constant of each decision function."""
        return self._sign * np.array([function["bias"] for function in self._fitted_model().functions()])

    @property
    def coef_(self) -> Any:
        """The weights of the features in each decision function, for the linear kernel on vectors."""
        if self.embedding_ != "identity" or self.kernel_ != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel on vectors")
        weights = self._sign * self._coefficients @ self._support_examples()
        # They are a copy, so a change to them would be lost without a word.
        (weights.data if sparse.issparse(weights) else weights).flags.writeable = False
        return weights

    @property
    def n_support_(self) -> Array:
        """The number of support examples, by class for a classifier."""
        return np.array([len(self._order)], dtype=np.int32)

    @property
    def n_iter_(self) -> Any:
        """The solver's steps, for each pair of classes for a classifier."""
        return self._fitted_model().functions()[0]["iterations"]

    @property
    def fit_status_(self) -> int:
        """1 if the solver stopped short of its tolerance, and otherwise 0."""
        self._fitted_model()
        return int(self._stalled)

    @property
    def shape_fit_(self) -> tuple[int, ...]:
        """The shape of the training data."""
        return tuple(size for size in self._metadata.get("shape", ()) if size is not None)


@parameters
class BaseSVC(BaseSVM, BaseClassifier):
    """One SVM for each pair of classes, which vote as LIBSVM's do."""

    probability: bool = False
    decision_function_shape: str = "ovr"
    break_ties: bool = False

    # scikit-learn's SVMs balance the numbers of examples, whatever their weights.
    _BALANCE_USES_WEIGHTS: ClassVar[bool] = False

    def predict(self, X: Any) -> Array:
        """The label of each example. Tied votes go to the first class, or with `break_ties` by the margins."""
        self._fitted_model()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(self.classes_) > 2:
            return self.classes_.take(self.decision_function(X).argmax(axis=1))
        return super().predict(X)

    def decision_function(self, X: Any) -> Floats:
        """For two classes one value, positive for the second; for more, as `decision_function_shape` says."""
        if len(self._fitted_model().classes) == 2:
            return -self._predict(X).decisions().ravel()
        return self._predict(X).decisions() if self.decision_function_shape == "ovo" else self._classify(X, "untied")

    def margins(self) -> Floats:
        """For each pair of classes, the distance in feature space from the boundary to where the function is ±1."""
        with self._session() as session:
            return np.array(self._fitted_model().margins(session))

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

    def _probabilities(self, X: Any) -> Floats:
        if not self._metadata.get("parameters", {}).get("probability", True):
            raise NotFittedError("predict_proba is not available when fitted with probability=False; fit again")
        return super()._probabilities(X)

    def _add_targets(self, batch: Batch, y: Any, metadata: Metadata) -> None:
        super()._add_targets(batch, y, metadata)
        if batch.weights is not None and len(np.unique(np.asarray(batch.targets)[batch.weights > 0])) < 2:
            raise ValueError(
                "Invalid input - all samples with positive weights belong to the same class. A classifier needs more "
                "than one class, and with one any specified nu is infeasible."
            )

    def _svm_spec(self, name: str, **keys: Any) -> str:
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ValueError(f"decision_function_shape must be 'ovr' or 'ovo', not {self.decision_function_shape!r}")
        return super()._svm_spec(name, **keys, ties="margin" if self.break_ties else "first")

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        super()._add_choices(choices, batch, metadata)
        choices.calibrate = self._calibrates()

    def _class_pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self._fitted_model().classes)), 2))

    @cached_property
    def _owners(self) -> Array:
        """The class of each of the model's support examples, which its coefficients favour; -1 if it has none."""
        if self._fitted_model().is_low_rank:
            raise AttributeError("the support examples of a low-rank model are landmarks, which belong to no class")
        owners = np.full(len(self._fitted_model().support), -1)
        for (first, second), function in zip(self._class_pairs(), self._model.functions(), strict=True):
            owners[function["support"]] = np.where(function["coefficients"] > 0, first, second)
        return owners

    @cached_property
    def _order(self) -> Array:
        if self._fitted_model().is_low_rank:
            return np.unique(self._coefficients.indices)
        # By class. Those without one sort first, and are left out.
        return np.argsort(self._owners, kind="stable")[np.sum(self._owners < 0) :]

    def _dual_coefficients(self) -> Floats:
        if self._fitted_model().is_low_rank:
            return super()._dual_coefficients()
        dual = np.zeros((len(self.classes_) - 1, len(self._owners)))
        for (first, second), function in zip(self._class_pairs(), self._model.functions(), strict=True):
            # LIBSVM gives an example a row for each class but its own, in order.
            support = function["support"]
            rows = np.where(self._owners[support] == first, second - 1, first)
            dual[rows, support] = function["coefficients"]
        return dual[:, self._order]

    @property
    def n_support_(self) -> Array:
        return np.bincount(self._owners[self._order], minlength=len(self.classes_)).astype(np.int32)

    @property
    def n_iter_(self) -> Any:
        return np.array([function["iterations"] for function in self._fitted_model().functions()])


@parameters
class SVC(BaseSVC):
    """C-support vector classification, with the parameters, defaults and attributes of `sklearn.svm.SVC`.

    Parameters
    ----------
    C
        The price of an error. Higher fits the training examples more closely, and `inf` is the hard margin.
    kernel
        `"rbf"`, `"linear"`, `"poly"`, `"sigmoid"` or `"precomputed"`; a function from two sets of examples to their
        kernel matrix; or a spec or object from `mercer.kernels`.
    gamma
        How fast the kernel falls with distance. `"scale"` and `"auto"` are scikit-learn's rules on vectors as given,
        and otherwise the usual value for the data.
    degree, coef0
        The power of `"poly"`, and the constant of `"poly"` and `"sigmoid"`.
    class_weight
        `"balanced"`, or a weight for each label.
    probability
        Whether to learn `predict_proba`, which takes a cross-validation.
    decision_function_shape
        `"ovr"` for a column a class, or `"ovo"` for a column a pair of classes.
    break_ties
        Whether tied votes go to the class with the larger margins, and not to the first.
    tol, max_iter
        The solver's stopping tolerance, and its most steps; -1 is no limit.
    cache_size, shrinking
        The first, in MiB, raises the default of `memory` if it is larger. The second has no effect.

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
    >>> mercer.SVC(C=10, gamma=0.1).fit(X, y).predict([[0, 0], [5, 5]]).tolist()
    ['near', 'far']

    With an `embedding`, or other examples than vectors, it is the same machine on those.

    >>> words = ["walked", "talked", "walking", "talking"]
    >>> model = mercer.SVC(embedding="spectrum:k=2").fit(words, ["past", "past", "present", "present"])
    >>> model.predict(["jumped"]).tolist()
    ['past']
    """

    C: float = 1.0

    def _learner_spec(self) -> str:
        return self._svm_spec("svc", c=self.C)


@parameters
class NuSVC(BaseSVC):
    """Nu-support vector classification: `sklearn.svm.NuSVC`, extended as `SVC` is.

    Parameters
    ----------
    nu
        The most that the share of margin errors may be, and the least that the share of support vectors may be.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking
        As for `SVC`.
    class_weight, probability, decision_function_shape, break_ties
        As for `SVC`. Unlike scikit-learn's, it applies `class_weight`.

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
    >>> mercer.NuSVC(nu=0.2).fit(X, y).predict([[0, 0], [5, 5]]).tolist()
    ['near', 'far']
    """

    nu: float = 0.5

    def _learner_spec(self) -> str:
        return self._svm_spec("nu-svc", nu=self.nu)


@parameters
class SVR(BaseSVM, BaseRegressor):
    """Epsilon-support vector regression: `sklearn.svm.SVR`, extended as `SVC` is.

    Parameters
    ----------
    C
        The price of an error. Higher fits the training examples more closely.
    epsilon
        The size of error that costs nothing.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking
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
    >>> mercer.SVR(C=10).fit(X, y).predict([[1.5], [4.7]]).round(1)
    array([ 1., -1.])
    """

    C: float = 1.0
    epsilon: float = 0.1

    def _learner_spec(self) -> str:
        return self._svm_spec("svr", c=self.C, epsilon=self.epsilon)


@parameters
class NuSVR(BaseSVM, BaseRegressor):
    """Nu-support vector regression: `sklearn.svm.NuSVR`, extended as `SVC` is.

    Parameters
    ----------
    C
        The price of an error. Higher fits the training examples more closely.
    nu
        The most that the share of examples outside the tube may be. The tube's width follows from it.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking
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
    >>> mercer.NuSVR(C=10).fit(X, y).predict([[1.5], [4.7]]).round(1)
    array([ 1., -1.])
    """

    C: float = 1.0
    nu: float = 0.5

    def _learner_spec(self) -> str:
        return self._svm_spec("nu-svr", c=self.C, nu=self.nu)


@parameters
class OneClassSVM(OutlierMixin, BaseSVM):
    """Novelty detection: `sklearn.svm.OneClassSVM`, extended as `SVC` is.

    Parameters
    ----------
    nu
        The most that the share of outliers among the training examples may be.
    kernel, gamma, degree, coef0, tol, max_iter, cache_size, shrinking
        As for `SVC`.

    Notes
    -----
    `Machine` describes the other parameters, with which it takes every kind of example.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> model = mercer.OneClassSVM(nu=0.1, gamma=0.1).fit(rng.normal(size=(100, 2)))
    >>> model.predict([[0, 0], [6, 6]]).tolist()
    [1, -1]
    """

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

    def _learner_spec(self) -> str:
        return self._svm_spec("one-class", nu=self.nu)
