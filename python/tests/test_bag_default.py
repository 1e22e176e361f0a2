"""The default for bags depends on the points, and not on how they were stored."""

import numpy as np
import pytest

import mercer

# There are more points than the cells are learned from, so each bag is sampled.
BAGS = [np.random.default_rng(i).normal(0, 1 + 0.1 * (i % 2), (1200, 3)) for i in range(20)]
LABELS = np.arange(16) % 2


def probabilities(bags):
    return mercer.Classifier().fit(bags[:16], LABELS).predict_proba(bags[16:])


@pytest.mark.parametrize(
    "store",
    [lambda bag: bag.astype(np.float32), lambda bag: bag[::-1], lambda bag: 1000 * bag + 7],
    ids=["rounded", "reversed", "in other units"],
)
def test_the_same_points_give_the_same_probabilities(store):
    np.testing.assert_allclose(probabilities([store(bag) for bag in BAGS]), probabilities(BAGS), atol=0.01)
