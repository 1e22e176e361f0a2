"""The five SVMs against scikit-learn's."""

from itertools import combinations
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels

import mercer

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
KEYS = {"gamma": 0.2, "degree": 3, "coef0": 0.5}


def problem(name: str, classes: int = 2, size: int = 400) -> tuple[Any, Any, Any]:
    """Training vectors, their targets, and 2,000 new vectors."""
    X, y = make_classification(size + 2000, 6, n_informative=4, n_classes=classes, flip_y=0.1, random_state=1)
    # Around the origin a linear one-class machine has the zero function for its solution.
    X = X / 2 + (1 if name == "OneClassSVM" else 0)
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + y / 4 if name.endswith("SVR") else y
    return X[:size], y[:size], X[size:]


def dual_objective(name: str, model: Any, X: Any, y: Any, kernel: str) -> float:
    beta = model.dual_coef_[0]
    energy = beta @ pairwise_kernels(X[model.support_], metric=kernel, filter_params=True, **KEYS) @ beta / 2
    match name:
        case "SVC":
            return energy - np.abs(beta).sum()
        case "NuSVC":
            # The coefficients are divided by the margin. Before that, they summed to nu·n.
            return energy * (model.nu * len(X) / np.abs(beta).sum()) ** 2
        case "SVR":
            return energy + model.epsilon * np.abs(beta).sum() - y[model.support_] @ beta
        case "NuSVR":
            return energy - y[model.support_] @ beta
    return energy


@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("name", NAMES)
def test_objective_and_predictions_are_libsvms(name: str, kernel: str, form: str) -> None:
    X, y, new = problem(name)
    # These classes overlap so far that a lower nu leaves a linear machine no margin, and so no defined solution.
    keys = KEYS | ({"nu": 0.8} if name == "NuSVC" and kernel == "linear" else {})
    theirs = getattr(svm, name)(kernel=kernel, **keys).fit(X, y)
    shown: Any = {
        "dense": np.asarray,
        "sparse": sparse.csr_array,
        "precomputed": lambda rows: pairwise_kernels(rows, X, metric=kernel, filter_params=True, **KEYS),
    }[form]
    ours = getattr(mercer, name)(kernel="precomputed" if form == "precomputed" else kernel, **keys).fit(shown(X), y)
    ours.dual_coef_ = sparse.csr_array(ours.dual_coef_).toarray()
    assert_allclose(dual_objective(name, ours, X, y, kernel), dual_objective(name, theirs, X, y, kernel), rtol=1e-4)
    if name.endswith("SVR"):
        assert_allclose(ours.predict(shown(new)), theirs.predict(new), atol=0.02)
    else:
        assert np.mean(ours.predict(shown(new)) == theirs.predict(new)) >= 0.998


@pytest.mark.parametrize("name", NAMES)
def test_sigmoid_solutions_meet_the_kkt_conditions(name: str) -> None:
    X, y, _ = problem(name)
    K = pairwise_kernels(X, metric="sigmoid", gamma=0.2, coef0=-0.5)
    assert np.linalg.eigvalsh(K)[0] < -0.1
    model = getattr(mercer, name)(kernel="sigmoid", gamma=0.2, coef0=-0.5).fit(X, y)
    beta = np.zeros(len(X))
    beta[model.support_] = model.dual_coef_[0]
    if name == "NuSVC":
        beta *= model.nu * len(X) / np.abs(beta).sum()
    # Each problem has variables between 0 and ±1, a linear term for each, and one or two sums to keep.
    if name.endswith("SVR"):
        sign, value = np.repeat([1, -1], len(X)), np.r_[beta.clip(0), beta.clip(None, 0)]
        slope = np.tile(y - K @ beta, 2) - sign * getattr(model, "epsilon", 0)
    else:
        sign, value = np.ones(len(X)) if name == "OneClassSVM" else 2 * y - 1, beta
        slope = sign * (name == "SVC") - K @ beta
    assert np.all((sign * value >= 0) & (sign * value <= 1 + 1e-9))
    assert_allclose(beta.sum(), model.nu * len(X) if name == "OneClassSVM" else 0, atol=1e-6)
    for side in [sign > 0, sign < 0] if name.startswith("Nu") else [sign != 0]:
        rising, falling = side & (value < sign.clip(0) - 1e-9), side & (value > sign.clip(None, 0) + 1e-9)
        assert slope[rising].max() - slope[falling].min() <= model.tol + 1e-4


@pytest.mark.parametrize("shown", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("name", "classes"), [*((name, 2) for name in NAMES), ("SVC", 4), ("NuSVC", 3)])
def test_fitted_attributes_are_scikit_learns(name: str, classes: int, shown: Any) -> None:
    X, y, new = problem(name, classes, size=80)
    theirs = getattr(svm, name)(tol=1e-6).fit(shown(X), y)
    ours = getattr(mercer, name)(tol=1e-6, precision="double").fit(shown(X), y)
    attributes = ["support_", "support_vectors_", "n_support_", "dual_coef_", "intercept_", "shape_fit_", "fit_status_"]
    for attribute in [*attributes, "n_features_in_", *({"classes_", "class_weight_", "offset_"} & set(dir(theirs)))]:
        a, b = getattr(ours, attribute), getattr(theirs, attribute)
        assert (sparse.issparse(a), np.shape(a)) == (sparse.issparse(b), np.shape(b)), attribute
        assert_allclose(*((a.toarray(), b.toarray()) if sparse.issparse(a) else (a, b)), atol=2e-3, err_msg=attribute)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert not hasattr(ours, "coef_")
    for method in {"decision_function", "score_samples"} & set(dir(theirs)):
        assert_allclose(getattr(ours, method)(shown(new[:50])), getattr(theirs, method)(shown(new[:50])), atol=1e-3)


@pytest.mark.parametrize(("name", "classes"), [("SVC", 2), ("SVC", 3), ("SVR", 2), ("OneClassSVM", 2)])
def test_linear_weights_are_scikit_learns(name: str, classes: int) -> None:
    X, y, _ = problem(name, classes, size=80)
    ours, theirs = (getattr(home, name)(kernel="linear", tol=1e-5).fit(X, y) for home in (mercer, svm))
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)


@pytest.mark.parametrize(
    "keys",
    [
        {"decision_function_shape": "ovo", "gamma": "auto"},
        {"break_ties": True},
        {"class_weight": "balanced"},
        {"class_weight": {0: 5, 2: 0.5}},
        {"kernel": lambda A, B: (A @ B.T + 1) ** 2},
    ],
)
def test_options_act_as_scikit_learns(keys: dict[str, Any], rng: np.random.Generator) -> None:
    X, y, new = problem("SVC", 4, size=200)
    weights = rng.uniform(0.5, 2, len(X))
    ours, theirs = (home.SVC(tol=1e-5, **keys).fit(X, y, sample_weight=weights) for home in (mercer, svm))
    assert np.mean(ours.predict(new) == theirs.predict(new)) >= 0.998
    assert np.mean(np.abs(ours.decision_function(new) - theirs.decision_function(new)) < 0.01) >= 0.998


def test_a_weight_of_zero_keeps_the_callers_places() -> None:
    X, y, _ = problem("SVC", size=60)
    weighted = mercer.SVC(gamma=0.2).fit(X, y, sample_weight=np.arange(60) >= 10)
    assert_array_equal(weighted.support_, mercer.SVC(gamma=0.2).fit(X[10:], y[10:]).support_ + 10)
    assert_array_equal(weighted.support_vectors_, X[weighted.support_])


def test_probabilities_agree_with_the_vote() -> None:
    X, y, new = problem("SVC", 3)
    assert not hasattr(mercer.SVC(), "predict_proba")
    model = mercer.SVC(probability=True).fit(X, y)
    assert_allclose(model.predict_proba(new).sum(axis=1), 1)
    assert_array_equal(model.predict_proba(new).argmax(axis=1), model.predict(new))


def test_max_iter_stops_with_a_convergence_warning() -> None:
    X, y, _ = problem("SVC")
    with pytest.warns(ConvergenceWarning, match="stalled") as caught:
        model = mercer.SVC(max_iter=5).fit(X, y)
    assert (model.fit_status_, list(model.n_iter_), caught[0].filename) == (1, [5], __file__)


def test_the_hard_margin_separates_or_says_why_not() -> None:
    X = np.array([[0.0], [1], [3], [4]])
    assert_allclose(
        mercer.SVC(C=np.inf, kernel="linear").fit(X, [0, 0, 1, 1]).decision_function(X), [-2, -1, 1, 2], 1e-2
    )
    with pytest.raises(ValueError, match="cannot be separated"):
        mercer.SVC(C=np.inf, kernel="linear").fit(X, [0, 1, 0, 1])


def test_pairs_come_in_libsvms_order() -> None:
    X, y, new = problem("SVC", 3, size=90)
    values = mercer.SVC(gamma=0.2, decision_function_shape="ovo").fit(X, y).decision_function(new)
    for column, pair in enumerate(combinations(range(3), 2)):
        alone = mercer.SVC(gamma=0.2).fit(X[np.isin(y, pair)], y[np.isin(y, pair)])
        assert_allclose(values[:, column], -alone.decision_function(new), atol=0.01)


def test_a_rank_gives_functions_of_that_many_landmarks() -> None:
    X, y, new = problem("SVC", 3)
    exact, model = (
        mercer.SVC(gamma=0.2).fit(X, y),
        mercer.SVC(gamma=0.2, rank=100, decision_function_shape="ovo").fit(X, y),
    )
    assert exact.approximation_ is None
    assert len(model.support_) <= 100
    assert np.mean(model.predict(new) == exact.predict(new)) > 0.95
    kernel = pairwise_kernels(new, model.support_vectors_, metric="rbf", gamma=0.2)
    assert_allclose(kernel @ model.dual_coef_.T + model.intercept_, model.decision_function(new), atol=1e-2)
