"""The methods beyond SVMs and ridge, against scikit-learn or a plain solution."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Command, Labelled
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize, special, stats
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KernelDensity

import mercer

GAMMA = 0.5
X, NEW = np.split(np.random.default_rng(3).normal(size=(70, 3)), [50])
Y = 4 + np.sin(X[:, 0]) + X[:, 1] / 2 + np.random.default_rng(4).normal(0, 0.2, 50)
K = rbf_kernel(X, gamma=GAMMA)


def features() -> tuple[Any, Any]:
    """Explicit coordinates of X and NEW in the span of X's kernel functions."""
    root = linalg.cholesky(K, lower=True)
    return root, linalg.solve_triangular(root, rbf_kernel(X, NEW, gamma=GAMMA), lower=True).T


def classes(count: int) -> Any:
    return np.digitize(Y, np.quantile(Y, [0.3, 0.55][: count - 1]))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"n_components": 4, "kernel": "rbf"},
        {"n_components": 3, "kernel": "poly", "gamma": 0.2},
        {"kernel": "cosine"},
    ],
)
def test_kernel_pca_is_scikit_learns(keys: dict[str, Any]) -> None:
    ours, theirs = (cls(fit_inverse_transform=True, **keys) for cls in (mercer.KernelPCA, KernelPCA))
    coordinates = theirs.fit_transform(X)
    assert_allclose(ours.fit_transform(X), coordinates, atol=1e-6)
    assert_allclose(ours.transform(NEW), theirs.transform(NEW), atol=1e-6)
    assert_allclose(ours.inverse_transform(coordinates), theirs.inverse_transform(coordinates), atol=1e-6)
    for attribute in ("eigenvalues_", "eigenvectors_", "gamma_", "dual_coef_"):
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-6)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_components_beyond_the_rank_are_zero() -> None:
    assert_array_equal(mercer.KernelPCA(5).fit_transform(X)[:, 3:], np.zeros((50, 2)))
    assert mercer.KernelPCA(5, remove_zero_eig=True).fit_transform(X).shape == (50, 3)


def test_mercer_eigenfunctions_are_orthonormal_and_give_the_kernel_back() -> None:
    model = mercer.KernelPCA(kernel="rbf", gamma=GAMMA, center=False, whiten=True).fit(X)
    values = model.transform(X)
    assert_allclose(values.T @ values / 50, np.eye(50), atol=1e-6)
    assert_allclose(values * model.explained_variance_ @ values.T, K, atol=1e-6)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("y", [Y, np.c_[Y, X[:, 2]]], ids=["one", "two"])
def test_the_gaussian_process_is_scikit_learns(y: Any, normalize: bool) -> None:
    ours = mercer.GaussianProcess(gamma=GAMMA, noise=0.1, amplitude=2, normalize_y=normalize).fit(X, y)
    theirs = GaussianProcessRegressor(ConstantKernel(2) * RBF(1), alpha=0.1, optimizer=None, normalize_y=normalize).fit(
        X, y
    )
    mean, deviation = theirs.predict(NEW, return_std=True)
    assert_allclose(ours.predict(NEW, return_std=True), (mean, deviation), atol=1e-6)
    assert_allclose(ours.log_marginal_likelihood_value_, theirs.log_marginal_likelihood_value_, atol=1e-6)
    spread = np.sqrt(deviation**2 + 0.1 * (y.var(axis=0) if normalize else 1))
    assert_allclose(ours.predict_interval(NEW, 0.8), stats.norm.interval(0.8, mean, spread), atol=1e-6)


def test_the_gaussian_process_finds_the_best_likelihood() -> None:
    def cost(logs: Any) -> float:
        gamma, amplitude, noise = np.exp(logs)
        covariance = amplitude * rbf_kernel(X, gamma=gamma) + noise * np.eye(50)
        return -stats.multivariate_normal.logpdf(stats.zscore(Y), cov=covariance)

    best = -optimize.minimize(cost, [-2, 0, -2]).fun
    assert (
        best - 0.5 < mercer.GaussianProcess(embedding="identity").fit(X, Y).log_marginal_likelihood_value_ < best + 1e-3
    )


def test_the_parzen_density_is_scikit_learns() -> None:
    weights = np.linspace(0.5, 2, 50)
    ours = mercer.DensityEstimator(gamma=GAMMA, precision="double").fit(X, sample_weight=weights)
    assert_allclose(
        ours.score_samples(NEW), KernelDensity().fit(X, sample_weight=weights).score_samples(NEW), atol=1e-6
    )


@pytest.mark.parametrize("keys", [{"scale": "standard"}, {"method": "sparse", "size": 5}, {"kernel": "laplace"}])
def test_densities_integrate_to_one(keys: dict[str, Any]) -> None:
    line, step = np.linspace(-60, 60, 20001, retstep=True)
    density = np.exp(mercer.DensityEstimator(**keys).fit(3 * X[:, :1]).score_samples(line[:, None]))
    assert_allclose(density.sum() * step, 1, atol=1e-3)


def test_bags_have_a_novelty_and_no_density(bags: Labelled) -> None:
    model = mercer.DensityEstimator().fit(bags[0][0:20:2])
    assert model.novelty(bags[0][21::2]).min() > model.novelty(bags[0][20::2]).max()
    with pytest.raises(ValueError, match="use `novelty`"):
        model.score_samples(bags[0])


@pytest.mark.parametrize("count", [2, 3])
def test_logistic_regression_is_the_linear_one_on_explicit_features(count: int) -> None:
    train, new = features()
    ours = mercer.KernelLogisticRegression(C=5, gamma=GAMMA, tol=1e-10).fit(X, classes(count))
    theirs = LogisticRegression(C=5, tol=1e-12, solver="newton-cg").fit(train, classes(count))
    assert_allclose(ours.predict_proba(NEW), theirs.predict_proba(new), atol=1e-6)
    assert_allclose(ours.decision_function(NEW), theirs.decision_function(new), atol=1e-5)


def test_quantile_regression_reaches_the_optimum_of_its_dual() -> None:
    model = mercer.KernelQuantileRegressor(levels=0.8, C=3, gamma=GAMMA, tol=1e-6, precision="double").fit(X, Y)
    errors = Y - model.predict(X)
    primal = model.norms()[0] ** 2 / 2 + 3 * np.maximum(0.8 * errors, -0.2 * errors).sum()
    dual = optimize.minimize(
        lambda a: (a @ K @ a / 2 - a @ Y, K @ a - Y),
        np.zeros(50),
        jac=True,
        bounds=[(-3 * 0.2, 3 * 0.8)] * 50,
        constraints=optimize.LinearConstraint(np.ones(50), 0, 0),
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert_allclose(primal, -dual.fun, rtol=1e-5)


def test_quantiles_never_cross_and_give_the_interval() -> None:
    model = mercer.KernelQuantileRegressor(C=100).fit(X, Y)
    quantiles = model.predict_quantiles(3 * NEW)
    assert np.all(np.diff(quantiles) >= 0)
    assert_array_equal(np.c_[*model.predict_interval(3 * NEW), model.predict(3 * NEW)], quantiles[:, [0, 2, 1]])


@pytest.mark.parametrize("count", [2, 3])
def test_the_discriminant_is_the_linear_one_on_explicit_features(count: int) -> None:
    (train, new), y = features(), classes(count)
    means, priors = np.array([train[y == k].mean(axis=0) for k in range(count)]), np.bincount(y) / 50
    within = ((train - means[y]).T @ (train - means[y]) + 0.7 * np.eye(50)) / 50
    slopes = linalg.solve(within, means.T)
    scores = new @ slopes - np.diag(means @ slopes) / 2 + np.log(priors)
    ratios, axes = linalg.eigh(np.cov(means[y].T, bias=True), within)
    model = mercer.KernelDiscriminantAnalysis(alpha=0.7, gamma=GAMMA).fit(X, y)
    assert_allclose(model.predict_proba(NEW), special.softmax(scores, axis=1), atol=1e-6)
    assert_allclose(model.explained_variance_, ratios[:-count:-1], atol=1e-6)
    assert_allclose(abs(model.transform(NEW)), abs((new - train.mean(axis=0)) @ axes[:, :-count:-1]), atol=1e-6)


def test_norms_margins_and_inner_products() -> None:
    ridge = mercer.KernelRidge(kernel="rbf", gamma=GAMMA).fit(X, Y)
    svc = mercer.SVC(gamma=GAMMA, precision="double").fit(X, classes(2))
    a, b = ridge.dual_coef_, np.bincount(svc.support_, svc.dual_coef_[0], 50)
    assert_allclose([*ridge.norms(), *svc.margins()], [np.sqrt(a @ K @ a), (b @ K @ b) ** -0.5], atol=1e-6)
    assert_allclose(ridge.inner_products(svc, X), [[a @ K @ b]], atol=1e-6)
    with pytest.raises(ValueError, match="different spaces"):
        ridge.inner_products(mercer.KernelRidge().fit(X, Y), X)


def test_the_two_sample_statistic_is_the_unbiased_mmd() -> None:
    result = mercer.two_sample_test(X, NEW + 9, kernel="gaussian:gamma=0.5", scale="none", permutations=99)
    within = [(rbf_kernel(A, gamma=GAMMA).sum() - len(A)) / (len(A) * (len(A) - 1)) for A in (X, NEW)]
    assert_allclose(result.statistic, sum(within) - 2 * rbf_kernel(X, NEW + 9, gamma=GAMMA).mean(), atol=1e-6)
    assert (result.p_value, len(result.null)) == (0.01, 99)


def test_p_values_are_uniform_under_the_null(rng: np.random.Generator) -> None:
    values = [mercer.two_sample_test(*rng.normal(size=(2, 15)), permutations=199).p_value for _ in range(100)]
    assert stats.kstest(values, "uniform").pvalue > 0.01


def test_groups_are_relabelled_whole(bags: Labelled) -> None:
    assert mercer.two_sample_test(bags[0], labels=bags[1]).p_value < 0.01
    # Six groups can be parted in two in only ten ways.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mercer.MercerWarning)
        assert mercer.two_sample_test(bags[0], labels=bags[1], groups=np.arange(30) % 6).p_value > 0.05


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("KernelLogisticRegression", "predict_proba"),
        ("KernelDiscriminantAnalysis", "transform"),
        ("KernelQuantileRegressor", "predict_quantiles"),
        ("GaussianProcess", "predict_interval"),
        ("DensityEstimator", "novelty"),
        ("KernelPCA", "transform"),
        ("OneClassSVM", "decision_function"),
        ("KernelRidge", "predict"),
        ("NuSVR", "predict"),
    ],
)
def test_every_method_on_bags_survives_a_file_and_a_pickle(
    name: str, method: str, bags: Labelled, tmp_path: Path
) -> None:
    model = getattr(mercer, name)().fit(bags[0][:20], np.arange(20) % 2)
    model.save(tmp_path / "model")
    for twin in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(twin) is type(model)
        assert_array_equal(getattr(twin, method)(bags[0][20:]), getattr(model, method)(bags[0][20:]))


def test_a_model_of_the_command_loads_as_the_estimator_that_suits_it(command: Command, tmp_path: Path) -> None:
    pd.DataFrame(X, columns=["a", "b", "c"]).assign(label=Y).to_csv(tmp_path / "data.csv", index=False)
    command("fit", tmp_path / "data.csv", "-o", tmp_path / "model", "--learner", "gp:noise=0.1")
    model = mercer.load(tmp_path / "model")
    assert (type(model), model.noise) == (mercer.GaussianProcess, 0.1)
    again = mercer.GaussianProcess(noise=0.1, scale="standard").fit(X, Y)
    assert_array_equal(model.predict(NEW, return_std=True), again.predict(NEW, return_std=True))
