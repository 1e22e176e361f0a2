"""SVMs on vectors, beside scikit-learn-intelex, LIBSVM with OpenMP and scikit-learn, at a tolerance of 0.001.

Data is in memory in the form that suits each: f32 arrays for scikit-learn-intelex, LIBSVM's own structures for it.
`MERCER_PEERS`, such as `intelex`, leaves the others out for a quicker run.
"""

from __future__ import annotations

import os
import statistics
import sys
import tempfile
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import sklearn.svm
from joblib import Parallel, delayed
from libsvm import svm as libsvm
from libsvm import svmutil
from sklearn.datasets import load_svmlight_files
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold
from timing import best, cores, measure
from vector_sets import NUMBERS, SETS, TWO_CLASSES, files

import mercer

PEERS = os.environ.get("MERCER_PEERS", "intelex,libsvm,sklearn").split(",")
Data = tuple[Any, Any, Any, Any]


def load(name: str) -> Data:
    x, y, test, truth = load_svmlight_files(files(name))
    return x.toarray(), y, test.toarray(), truth


def estimator(module: Any, name: str, data: Data, dtype: type, **extra: Any) -> tuple[float, float, Any]:
    """The seconds to fit and to predict, and the predictions."""
    (c, gamma), x, test = SETS[name], data[0].astype(dtype), data[2].astype(dtype)
    kind = module.SVR if name == NUMBERS else module.SVC
    fitting, model = best(lambda: kind(C=c, gamma=gamma, **extra).fit(x, data[1]))
    return fitting, *best(partial(model.predict, test))


def with_libsvm(name: str, data: Data) -> tuple[float, float, Any]:
    (c, gamma), kind = SETS[name], 3 if name == NUMBERS else 0
    problem = libsvm.svm_problem(data[1], scipy.sparse.csr_matrix(data[0]))
    fitting, model = best(partial(svmutil.svm_train, problem, f"-q -s {kind} -c {c} -g {gamma} -m 2000"), 2)
    test = libsvm.svm_problem(data[3], scipy.sparse.csr_matrix(data[2]))
    return fitting, *best(lambda: [libsvm.libsvm.svm_predict(model, test.x[i]) for i in range(test.l)], 1)


def fit_and_predict() -> None:
    print(f"{'set':9}{'library':9}{'fit s':>8}{'predict s':>11}{'score':>9}")
    ratios = []
    for name in SETS:
        data = load(name)
        results = {"Mercer": estimator(mercer, name, data, np.float64)}
        if "intelex" in PEERS:
            import sklearnex.svm

            results["intelex"] = estimator(sklearnex.svm, name, data, np.float32, cache_size=2000)
        if "libsvm" in PEERS:
            results["LIBSVM"] = with_libsvm(name, data)
        if "sklearn" in PEERS:
            results["sklearn"] = estimator(sklearn.svm, name, data, np.float64, cache_size=2000)
        for library, (fitting, predicting, predicted) in results.items():
            errors = np.asarray(predicted) - data[3]
            score = np.sqrt(np.mean(errors**2)) if name == NUMBERS else 100 * np.mean(errors == 0)
            print(f"{name:9}{library:9}{fitting:8.3f}{predicting:11.3f}{score:9.3f}")
        ours = results.pop("Mercer")
        ratios.append([min(result[k] for result in results.values()) / ours[k] for k in (0, 1)])
        print(f"{name:9}{'ratio':9}{ratios[-1][0]:8.1f}{ratios[-1][1]:11.1f}", flush=True)
    print(f"geometric mean of the fitting ratios: {statistics.geometric_mean(ratio[0] for ratio in ratios):.1f}")


def search() -> None:
    x, y = load(TWO_CLASSES)[:2]
    rows = np.random.default_rng(0).permutation(len(y))[:5000]
    x, y = x[rows], y[rows]
    costs, gammas = [1, 4, 16, 64, 256], [1 / 64, 1 / 16, 1 / 4, 1, 4]
    kernel, learner = f"gaussian:gamma={','.join(map(str, gammas))}", f"svc:c={','.join(map(str, costs))}"
    ours, _ = best(lambda: mercer.Classifier(kernel=kernel, learner=learner, scale="none").fit(x, y))

    def fold(distances: Any, gamma: float, train: Any, test: Any) -> list[float]:
        among, across = (np.exp(-gamma * distances[np.ix_(rows, train)]) for rows in (train, test))
        models = (sklearn.svm.SVC(kernel="precomputed", C=c).fit(among, y[train]) for c in costs)
        return [model.score(across, y[test]) for model in models]

    def peer() -> Any:
        distances, splits = euclidean_distances(x, squared=True), list(StratifiedKFold(5, shuffle=True).split(x, y))
        jobs = (delayed(fold)(distances, gamma, *split) for gamma in gammas for split in splits)
        return Parallel(cores(), prefer="threads")(jobs)

    theirs, _ = best(peer, 2)
    print(f"5 x 5 x 5 search on {TWO_CLASSES}: Mercer {ours:.2f} s, scikit-learn {theirs:.2f} s, {theirs / ours:.1f}x")


def low_rank(binary: str) -> None:
    x, y, test, truth = load(TWO_CLASSES)
    exact, low = (100 * mercer.SVC(C=32, gamma=2, rank=rank).fit(x, y).score(test, truth) for rank in ("exact", 1024))
    print(f"{TWO_CLASSES}: {exact:.2f}% exact, {low:.2f}% at rank 1024")
    for rows in (100_000, 1_000_000):
        random = np.random.default_rng(0)
        x = random.normal(size=(rows, 20))
        y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + 0.5 * random.normal(size=rows) > 0
        with tempfile.TemporaryDirectory() as scratch:
            np.save(f"{scratch}/x.npy", x)
            np.savetxt(f"{scratch}/y.txt", y, fmt="%d")
            flags = ["--kernel", "gaussian:gamma=0.03", "--learner", "svc:c=1", "--rank", "1024", "--memory", "2G"]
            cost = measure(
                binary, "fit", f"{scratch}/x.npy", "--labels", f"{scratch}/y.txt", "-o", f"{scratch}/m", *flags
            )
            print(f"low rank on {rows} x 20: {cost.seconds:.1f} s in {cost.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    fit_and_predict()
    search()
    low_rank(sys.argv[1])
