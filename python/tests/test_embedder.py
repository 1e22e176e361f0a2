"""Any kind of example as vectors, for other estimators."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import mercer


def example(kind: str, sort: int, rng: np.random.Generator) -> Any:
    match kind:
        case "distribution":
            return rng.normal(0, 1 + sort, (40, 2))
        case "signal":
            return np.sin((0.3 + 0.5 * sort) * np.arange(40) + rng.uniform(0, 6)) + rng.normal(0, 0.1, 40)
        case "string":
            return "".join(rng.choice(list("ACGT"), 10)) + ["GATTACA", "CCGGCCG"][sort] * 2
        case _:
            return rng.normal(3 * sort, 1, 3)


@pytest.mark.parametrize("kind", ["distribution", "signal", "string", "vector"])
def test_a_linear_model_learns_from_the_vectors(kind: str, rng: np.random.Generator, tmp_path: Path) -> None:
    y = np.arange(40) % 2
    X: Any = [example(kind, sort, rng) for sort in y]
    pipeline = make_pipeline(mercer.Embedder(5, kind=kind), LogisticRegression(C=100)).fit(X[:24], y[:24])
    assert pipeline.score(X[24:], y[24:]) > 0.9
    pipeline[0].save(tmp_path / "a.mercer")
    assert_allclose(mercer.load(tmp_path / "a.mercer").transform(X), pipeline[0].transform(X))
    assert len(pipeline[0].get_feature_names_out()) == 5


def test_all_components_keep_the_kernels_distances(rng: np.random.Generator) -> None:
    bags = [rng.normal(size=(10, 2)) for _ in range(12)]
    choices: Any = {"embedding": "mean:gamma=0.5", "kernel": "gaussian:gamma=2", "precision": "double"}
    vectors = mercer.Embedder(**choices).fit_transform(bags)
    assert_allclose(cdist(vectors, vectors, "sqeuclidean"), 2 - 2 * mercer.gram(bags, **choices), atol=1e-8)
