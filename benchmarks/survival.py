"""Measure the Cox learner against lifelines, and against a model that knows what the hazard follows.

usage: python benchmarks/survival.py [PATH_TO_MERCER]

All data is simulated. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd
from cohort import report
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from numpy.typing import NDArray

import mercer

Floats = NDArray[np.float64]

STUDIES = 5
TRAINED = 100
TESTED = 400


def follow(risks: Floats, random: np.random.Generator) -> pd.DataFrame:
    """Exponential times under these log hazards. About a quarter are censored, and rounding ties most."""
    event = random.exponential(np.exp(-risks))
    end = random.exponential(4, len(risks))
    return pd.DataFrame({"time": np.minimum(event, end).round(1) + 0.1, "event": event <= end})


def peer(columns: Floats, outcomes: pd.DataFrame) -> Floats:
    """The coefficients of the ordinary Cox model, with Efron's rule for ties."""
    table = outcomes.join(pd.DataFrame(columns))
    model = CoxPHFitter().fit(table, "time", "event", fit_options={"precision": 1e-10, "r_precision": 1e-14})
    return model.params_.to_numpy()


def coefficients(random: np.random.Generator) -> bool:
    gaps = []
    for count in (50, 300, 2000):
        X = random.normal(size=(count, 5)) * [1, 1, 10, 0.1, 1] + [0, 5, 50, 0, 0]
        outcomes = follow((X - X.mean(axis=0)) @ [0.8, -0.5, 0.03, 4, 0], random)
        model = mercer.SurvivalModel(kernel="linear", learner="cox:alpha=1e-9")
        model.fit(X, outcomes.time, event=outcomes.event)
        # The risk is linear, so a step of 1 in a column moves it by that column's coefficient.
        ours = model.predict(X[0] + np.eye(5)) - model.predict(X[:1])
        gaps.append(np.abs(ours - peer(X, outcomes)).max())
    return report(max(gaps) <= 1e-4, f"coefficients differ from lifelines' by at most {max(gaps):.1e}")


def shares(random: np.random.Generator) -> bool:
    """Donors mix six kinds of cell in their own shares, and the hazard follows the share of the first."""
    ours, theirs = [], []
    for _ in range(STUDIES):
        centres = 2 * random.normal(size=(6, 10))
        mixes = random.dirichlet([2, 4, 4, 4, 4, 4], TRAINED + TESTED)
        bags = [
            centres[random.choice(6, 500, p=mix)] + random.normal(0, 0.2, 10) + random.normal(size=(500, 10))
            for mix in mixes
        ]
        outcomes = follow(15 * (mixes[:, 0] - mixes[:, 0].mean()), random)
        trained, tested = outcomes[:TRAINED], outcomes[TRAINED:]
        model = mercer.SurvivalModel().fit(bags[:TRAINED], trained.time, event=trained.event)
        informed = mixes[TRAINED:, :1] @ peer(mixes[:TRAINED, :1], trained)
        ours.append(concordance_index(tested.time, -model.predict(bags[TRAINED:]), tested.event))
        theirs.append(concordance_index(tested.time, -informed, tested.event))
    gaps = np.subtract(theirs, ours)
    line = f"concordance {np.mean(ours):.3f}, and {np.mean(theirs):.3f} given the share; the widest gap {max(gaps):.3f}"
    return report(np.mean(gaps) <= 0.05, line)


def main() -> None:
    random = np.random.default_rng(0)
    sys.exit(not all([coefficients(random), shares(random)]))


if __name__ == "__main__":
    main()
