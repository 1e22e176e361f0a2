"""How closely the five SVMs agree with LIBSVM on public data, in their dual objective and their predictions.

LIBSVM is the copy in scikit-learn. Objectives are computed here, in f64, from each side's coefficients. The exit code
is 1 if they differ by over 1e-4 or under 99.8% of the held-out class predictions agree.
"""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np
import sklearn.svm
from sklearn.metrics.pairwise import pairwise_kernels
from svm import SETS, load

import mercer

ROWS = 3000
CASES = {
    "SVC": ({"C": 1}, ["a9a", "ijcnn1", "letter", "mnist5k"]),
    # A smaller nu leaves no linear margin between the letters, so that the optimum is 0 and each answer is noise.
    "NuSVC": ({"nu": 0.9}, ["letter", "mnist5k"]),
    "OneClassSVM": ({"nu": 0.2}, ["a9a", "ijcnn1", "letter"]),
    "SVR": ({"C": 1}, ["cadata"]),
    "NuSVR": ({"C": 1}, ["cadata"]),
}


def objective(kind: str, model: Any, x: Any, y: Any) -> float:
    """The dual objective. That of nu-SVC is on the scale where its coefficients are at most 1."""
    beta, settings = model.dual_coef_[0], {"gamma": model.gamma, "coef0": model.coef0, "filter_params": True}
    energy = beta @ pairwise_kernels(x[model.support_], metric=model.kernel, **settings) @ beta / 2
    if kind == "NuSVC":
        return energy * (model.nu * len(y) / np.abs(beta).sum()) ** 2
    if kind == "SVC":
        return energy - np.abs(beta).sum()
    if kind == "OneClassSVM":
        return energy
    return energy - beta @ y[model.support_] + (model.epsilon * np.abs(beta).sum() if kind == "SVR" else 0)


def compare(kind: str, name: str, kernel: str) -> tuple[float, float]:
    """The relative gap between the objectives, and the share of held-out class predictions that agree."""
    x, y, test, _ = load(name)
    rows = np.random.default_rng(0).permutation(len(y))[:ROWS]
    # A set of many classes is cut into two groups of them, so that there is one objective.
    x, y, test = x[rows], y[rows] % 2 if name in ("letter", "mnist5k") else y[rows], test[:5000]
    settings = CASES[kind][0] | {"kernel": kernel, "gamma": SETS[name][1] / (4 if kernel == "poly" else 1), "coef0": 1}
    ours, theirs = (getattr(module, kind)(**settings).fit(x, y) for module in (mercer, sklearn.svm))
    gap = abs(objective(kind, ours, x, y) / objective(kind, theirs, x, y) - 1)
    return gap, 1.0 if name == "cadata" else np.mean(ours.predict(test) == theirs.predict(test))


def main() -> int:
    if "MERCER_SHARED" not in os.environ:
        print("skipped: set MERCER_SHARED to the folder that holds data/vectors")
        return 0
    missed = False
    for kind, (_, names) in CASES.items():
        for name, kernel in ((name, kernel) for name in names for kernel in ("linear", "poly", "rbf")):
            gap, agreed = compare(kind, name, kernel)
            missed |= (short := gap > 1e-4 or agreed < 0.998)
            print(
                f"{kind:12}{name:9}{kernel:7} gap {gap:.1e}  agree {agreed:.2%}{'  MISSED' * bool(short)}", flush=True
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
