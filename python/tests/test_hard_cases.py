"""Inputs on which a learner could give a wrong answer without a word, and sizes at which it could fall over."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import native
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn import decomposition, svm
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import mercer


def parzen(new: Any, train: Any, gamma: float) -> Any:
    log_volume = train.shape[1] / 2 * np.log(np.pi / gamma)
    return logsumexp(-gamma * cdist(new, train, "sqeuclidean"), axis=1) - np.log(len(train)) - log_volume


def test_densities_hold_where_the_kernel_underflows(rng: np.random.Generator) -> None:
    train, new = rng.normal(size=(40, 2000)), rng.normal(size=(5, 2000))
    assert_allclose(mercer.DensityEstimator(gamma=1).fit(train).score_samples(new), parzen(new, train, 1), rtol=1e-8)
    # The likeliest variance is about that between two examples, which is 2, so gamma is ¼.
    assert 0.2 < float(mercer.DensityEstimator().fit(train).kernel_.split("=")[1]) < 0.32
    near_and_far = np.array([[0.0, 0.0], [300.0, 0.0]])
    found = mercer.DensityEstimator(gamma=1).fit(train[:, :2]).score_samples(near_and_far)
    assert_allclose(found, parzen(near_and_far, train[:, :2], 1), rtol=1e-8)


@pytest.mark.parametrize(("nu", "weight"), [(1e-4, 1.0), (0.2, 1e-6)])
def test_a_one_class_svm_with_a_tiny_threshold_still_flags(rng: np.random.Generator, nu: float, weight: float) -> None:
    X = rng.normal(size=(100, 2))
    model = mercer.OneClassSVM(nu=nu, gamma=0.5).fit(X, sample_weight=np.full(100, weight))
    assert_array_equal(model.predict([[20, 20], [0, -15]]), -1)
    assert np.mean(model.predict(X) == 1) >= 0.95 - nu


def test_a_linear_svm_reaches_its_optimum_beside_a_huge_column(rng: np.random.Generator) -> None:
    X = rng.normal(size=(600, 2))
    y = X[:, 0] - X[:, 1] + rng.normal(0, 0.3, 600) > 0
    model = mercer.SVC(kernel="linear").fit(np.column_stack([X, rng.normal(1e5, 3e4, 600)]), y)
    assert_allclose(model.coef_[0, :2], svm.SVC(kernel="linear").fit(X, y).coef_[0], rtol=0.1)


@pytest.mark.parametrize("learner", ["svc:c=1", "ridge-classifier"])
def test_class_weights_do_not_inflate_a_rare_classes_probability(rng: np.random.Generator, learner: str) -> None:
    X = rng.normal(size=(2400, 2))
    y = rng.logistic(size=2400) < 1.5 * X[:, 0] - 3
    model = mercer.Classifier(class_weight="balanced", kernel="linear", learner=learner).fit(X[:400], y[:400])
    common = ~model.predict(X[400:])
    assert model.predict_proba(X[400:])[common, 1].mean() == pytest.approx(y[400:][common].mean(), abs=0.03)
    assert 0.2 < np.mean(~common) < 0.4
    assert_array_equal(model.predict_proba(X[400:]).argmax(axis=1), ~common)


def test_balanced_class_weights_count_the_examples_weights() -> None:
    model = mercer.KernelLogisticRegression(class_weight="balanced").fit([[0], [1], [2]], [0, 0, 1], [1, 1, 6])
    assert_allclose(model.class_weight_, [2, 2 / 3])


def test_weights_keep_the_support_in_the_order_of_the_data(rng: np.random.Generator) -> None:
    X, y, weights = rng.normal(size=(30, 2)), rng.normal(size=30), rng.uniform(1, 2, 30)
    choices: Any = {"kernel": "gaussian:gamma=1", "scale": "none"}
    tuned = mercer.Regressor(learner="ridge:alpha=1:center=false", **choices).fit(X, y, weights)
    assert_array_equal(tuned._model.support, np.arange(30))
    assert_allclose(tuned.predict(X), mercer.KernelRidge(**choices).fit(X, y, weights).predict(X))


@pytest.mark.parametrize("rank", ["exact", 29])
def test_a_gaussian_process_takes_a_noise_each_and_gives_covariances(rng: np.random.Generator, rank: Any) -> None:
    X, y, new = rng.uniform(size=(30, 1)), rng.normal(size=(30, 2)), rng.uniform(-1, 2, (4, 1))
    noise = rng.uniform(0.1, 1, 30)
    ours = mercer.GaussianProcess(gamma=0.5, noise=noise, amplitude=2, normalize_y=False, rank=rank).fit(X, y)
    theirs = GaussianProcessRegressor(ConstantKernel(2) * RBF(1), alpha=noise, optimizer=None).fit(X, y)
    for got, wanted in zip(ours.predict(new, return_cov=True), theirs.predict(new, return_cov=True), strict=True):
        assert_allclose(got, wanted, atol=1e-6 if rank == "exact" else 0.02)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_gaussian_process_finds_each_columns_length(rng: np.random.Generator, tmp_path: Path) -> None:
    X = rng.normal(size=(80, 4))
    y = np.sin(3 * X[:, 0]) + np.sin(X[:, 1]) + rng.normal(0, 0.1, 80)
    ours = mercer.GaussianProcess().fit(X, y)
    theirs = GaussianProcessRegressor(ConstantKernel() * RBF(np.ones(4)) + WhiteKernel(0.1), normalize_y=True).fit(X, y)
    assert ours.log_marginal_likelihood_value_ > theirs.log_marginal_likelihood_value_ - 1
    assert_allclose(ours.length_scales_[:2], theirs.kernel_.k1.k2.length_scale[:2], rtol=0.15)
    assert ours.length_scales_[2:].min() > 20
    pasted = mercer.Regressor(embedding=ours.embedding_, kernel=ours.kernel_, learner=ours.learner_, scale="none")
    assert_allclose(pasted.fit(X, y).predict(X), ours.predict(X))


@pytest.mark.parametrize("learner", ["gp", "ridge"])
def test_intervals_hold_what_a_low_rank_misses(rng: np.random.Generator, learner: str) -> None:
    X = rng.uniform(0, 6, (600, 1))
    y = np.sin(10 * X[:, 0]) + rng.normal(0, 0.01, 600)
    lower, upper = mercer.Regressor(learner=learner, rank=20).fit(X[:200], y[:200]).predict_interval(X[200:], 0.9)
    assert np.mean((lower < y[200:]) & (y[200:] < upper)) > 0.82


@pytest.mark.filterwarnings("ignore:.leak.:mercer.MercerWarning")
def test_bags_that_differ_only_in_their_plain_means_are_told_apart(rng: np.random.Generator) -> None:
    y = np.arange(80) % 2
    clouds = rng.normal(size=(80, 20, 3)) * rng.uniform(0.5, 2, (80, 1, 3))
    bags = list(clouds - clouds.mean(axis=1, keepdims=True) + 0.01 * y[:, None, None])
    assert mercer.Classifier().fit(bags[:40], y[:40]).score(bags[40:], y[40:]) >= 0.9


@pytest.mark.parametrize("fitted_on", [np.array, sparse.csr_array])
def test_a_model_that_has_laid_out_its_support_takes_any_later_vectors(
    rng: np.random.Generator, fitted_on: Any
) -> None:
    X, y = rng.normal(size=(50, 40)) * (rng.uniform(size=(50, 40)) < 0.1), rng.normal(size=40)
    X[:40, -1], X[40:, -1] = 0, 1
    model = mercer.KernelRidge(kernel="rbf", gamma=0.1).fit(fitted_on(X[:40]), y)
    wanted = np.exp(-0.1 * cdist(X[40:], X[:40], "sqeuclidean")) @ model.dual_coef_
    for form in (np.array, sparse.csr_array, np.array):
        assert_allclose(model.predict(form(X[40:41])), wanted[:1], atol=1e-10)
        assert_allclose(model.predict(form(X[40:])), wanted, atol=1e-10)


def test_options_that_cannot_act_say_so() -> None:
    with pytest.raises(ValueError, match="kernel value with itself"):
        mercer.SVC(kind="precomputed", kernel="precomputed", embedding="precomputed:normalize=true").fit(
            np.eye(2), [0, 1]
        )
    with pytest.warns(mercer.MercerWarning, match="no effect"):
        mercer.gram(np.eye(3) + 1, embedding="hellinger", scale="standard")


def test_svms_leave_out_examples_of_negative_weight(rng: np.random.Generator) -> None:
    X, y = rng.normal(size=(20, 2)), np.arange(20) % 2
    for model in (mercer.SVC(gamma=1), mercer.SVR(gamma=1), mercer.OneClassSVM(gamma=1)):
        wanted = model.fit(X[2:], y[2:]).dual_coef_
        assert_allclose(model.fit(X, y, [-1, 0] + [1] * 18).dual_coef_, wanted)
        with pytest.raises(ValueError, match="zero or negative"):
            model.fit(X, y, np.full(20, -1))


def test_svms_have_scikit_learns_corners(rng: np.random.Generator) -> None:
    X, y = rng.normal(5, 2, (60, 3)), np.arange(60) % 3
    model = mercer.SVC(kernel="linear", decision_function_shape="ovo").fit(sparse.csr_array(X), y)
    assert_allclose(model.decision_function(sparse.csr_array(X)), X @ model.coef_.T + model.intercept_, atol=1e-10)
    with pytest.raises(ValueError, match="read-only"):
        model.fit(X, y).coef_[0, 0] = 0
    called = mercer.SVC(kernel=lambda a, b: a @ b.T).fit(X, y)
    assert_allclose(called.dual_coef_, model.dual_coef_, atol=1e-6)
    with pytest.raises(NotFittedError, match="probability=False"):
        called.set_params(probability=True).predict_proba(X)
    with pytest.raises(ValueError, match="break_ties"):
        model.set_params(break_ties=True).fit(X, y).predict(X)
    line = X[:, :1]
    assert_allclose(mercer.SVR(kernel="linear", C=np.inf).fit(line, line[:, 0]).predict(line), line[:, 0], atol=0.11)


def test_principal_components_need_only_the_centred_matrix_to_be_definite(rng: np.random.Generator) -> None:
    X = rng.normal(size=(20, 3))
    found = mercer.KernelPCA(2, kernel="precomputed").fit_transform(-0.5 * cdist(X, X, "sqeuclidean"))
    assert_allclose(np.abs(found), np.abs(decomposition.PCA(2).fit_transform(X)), atol=1e-8)


def test_columns_are_weighed_for_very_many_classes(rng: np.random.Generator) -> None:
    centres, y = rng.normal(size=(70, 4)), np.arange(420) % 70
    X = np.column_stack([centres[y] + rng.normal(0, 0.05, (420, 4)), rng.normal(size=(420, 3))])
    model = mercer.Classifier().fit(X[:280], y[:280])
    assert model.feature_importances_[:4].sum() > 0.9
    assert model.score(X[280:], y[280:]) > 0.9


def test_an_svm_of_many_classes_works_within_a_small_budget(rng: np.random.Generator) -> None:
    centres, y = 3 * rng.normal(size=(40, 6)), np.arange(2000) % 40
    X = centres[y] + rng.normal(0, 0.3, (2000, 6))
    model = mercer.SVC(C=10, probability=True, memory="1M").fit(X[:200], y[:200])
    probabilities = model.predict_proba(X)
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.95
    # A vote may go either way where a pair's value is within the solvers' tolerance of 0.
    gaps = model.decision_function(X) - svm.SVC(C=10).fit(X[:200], y[:200]).decision_function(X)
    assert np.mean(np.abs(gaps) < 0.01) > 0.98
    assert_allclose(model.set_params(memory=None).predict_proba(X), probabilities, atol=1e-9)
    with pytest.raises(MemoryError, match="each pair of 40 classes"):
        model.set_params(memory="300K").fit(X[:200], y[:200])


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_command_prints_the_same_in_blocks(rng: np.random.Generator, tmp_path: Path, flags: list[str]) -> None:
    table, model = tmp_path / "a.csv", tmp_path / "a.mercer"
    rows = "".join(f"{rng.normal(i % 20, 0.2):.3f},c{i % 20}\n" for i in range(400))
    table.write_text("x,label\n" + rows)
    native("fit", table, "-o", model, "--learner", "svc:c=10", "--kernel", "gaussian:gamma=30", "--precision", "double")
    whole = native("predict", model, table, *flags)
    assert native("predict", model, table, "--memory", "200K", *flags) == whole
    assert flags or len(list(csv.DictReader(io.StringIO(whole)))) == 400
