"""Kernel ridge regression against scikit-learn's, and the self-tuning regressor."""

from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge

import mercer


@pytest.mark.parametrize("targets", [(), (1,), (3,)])
@pytest.mark.parametrize(
    "keys",
    [
        *({"kernel": name} for name in ("linear", "rbf", "poly", "laplacian", "cosine")),
        {"kernel": "polynomial", "gamma": 0.3, "degree": 2, "coef0": 0.5},
        {"kernel": lambda a, b, shift: (a @ b + shift) ** 2, "kernel_params": {"shift": 2}},
    ],
)
def test_it_is_scikit_learns(keys: dict[str, Any], targets: tuple[int, ...], rng: np.random.Generator) -> None:
    X, new, y, weights = (
        rng.normal(size=(40, 4)),
        rng.normal(size=(9, 4)),
        rng.normal(5, 1, (40, *targets)),
        rng.random(40),
    )
    ours, theirs = (cls(0.3, **keys).fit(X, y, sample_weight=weights) for cls in (mercer.KernelRidge, KernelRidge))
    assert ours.predict(new).shape == (9, *targets)
    assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-6)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-6)


def test_the_regressor_tunes_itself_and_its_intervals_cover(rng: np.random.Generator) -> None:
    X = rng.uniform(-3, 3, (1300, 1))
    y = 100 + np.sin(2 * X[:, 0]) + rng.normal(0, 0.1, 1300)
    model = mercer.Regressor().fit(X[:300], y[:300])
    lower, upper = model.predict_interval(X[300:], level=0.8)
    assert model.score(X[300:], y[300:]) > 0.97
    assert 0.73 < np.mean((lower <= y[300:]) & (y[300:] <= upper)) < 0.87
