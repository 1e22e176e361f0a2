"""Pickles an object of each public class, with what it answers, as the fixtures of a release.

usage: python python/tests/models/save_pickles.py

It writes the folder `pickles-VERSION` beside this file, which is never written again. A pickle names private
attributes too, so these fixtures are what holds those names still.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

import mercer
from mercer import embeddings, kernels


def estimators() -> dict[str, dict[str, Any]]:
    """Each fitted `estimator`, with examples `X` and the `answer` that its `method` gives for them."""
    rng = np.random.default_rng(0)
    classes = np.arange(18) % 3
    vectors = rng.normal(size=(18, 2)) + 3 * classes[:, None]
    values = vectors.sum(axis=1)
    bags = [rng.normal(0, 1 + label, (5, 2)) for label in classes]
    outcomes = np.column_stack([1 + np.abs(values), np.arange(18) % 4 > 0])
    bag_model = mercer.SVC(embedding=embeddings.Mean(gamma=0.5), kernel=kernels.Gaussian(gamma=1) + kernels.Linear())

    def case(estimator: Any, X: Any, y: Any, method: str) -> dict[str, Any]:
        estimator.fit(X, y)
        # Attributes that are worked out on demand are in the pickle once they have been asked for.
        attributes = {name: getattr(estimator, name, None) for name in ("dual_coef_", "intercept_", "n_iter_")}
        answer = getattr(estimator, method)(X[:3])
        return {"estimator": estimator, "X": X[:3], "method": method, "answer": answer, "attributes": attributes}

    return {
        "Classifier": case(mercer.Classifier(), vectors, classes, "predict_proba"),
        "Regressor": case(mercer.Regressor(), vectors, values, "predict_interval"),
        "Classifier of bags": case(mercer.Classifier(scoring="balanced_accuracy"), bags, classes, "predict_proba"),
        "SurvivalModel": case(mercer.SurvivalModel(), vectors, outcomes, "predict_survival_function"),
        "Embedder": case(mercer.Embedder(3), bags, None, "transform"),
        "SVC": case(mercer.SVC(kernel="linear"), vectors, classes, "decision_function"),
        "SVC of bags": case(bag_model, bags, classes, "decision_function"),
        "NuSVC": case(mercer.NuSVC(), vectors, classes, "predict"),
        "SVR": case(mercer.SVR(), vectors, values, "predict"),
        "NuSVR": case(mercer.NuSVR(), vectors, values, "predict"),
        "OneClassSVM": case(mercer.OneClassSVM(), vectors, None, "score_samples"),
        "KernelRidge": case(mercer.KernelRidge(kernel="laplacian"), vectors, values, "predict"),
        "KernelPCA": case(mercer.KernelPCA(2, fit_inverse_transform=True), vectors, None, "inverse_transform"),
        "KernelDiscriminantAnalysis": case(mercer.KernelDiscriminantAnalysis(), vectors, classes, "transform"),
        "KernelLogisticRegression": case(mercer.KernelLogisticRegression(), vectors, classes, "predict_proba"),
        "KernelQuantileRegressor": case(mercer.KernelQuantileRegressor(), vectors, values, "predict_quantiles"),
        "GaussianProcess": case(mercer.GaussianProcess(), vectors, values, "predict"),
        "DensityEstimator": case(mercer.DensityEstimator(), vectors, None, "score_samples"),
    }


def examples() -> dict[str, dict[str, Any]]:
    """Examples `X` of each kind, with their `gram` matrix."""
    bags = [mercer.Bag([[0.0], [1.0]], [1, 2]), mercer.Bag([[2.0], [4.0]], [3, 1])]
    lists = {
        "vectors": np.eye(2),
        "bags": bags,
        "histograms": [mercer.Histogram([1, 2], [0, 1], [1, 3]), mercer.Histogram([4], [0], [2])],
        "signals": [mercer.Signal([0, 1, 2, 3], [1, 2, 0, 1]), mercer.Signal([0, 1.5, 3], [0, 1, 3])],
        "strings": ["GATTACA", "GATTTCA"],
        "trees": ["(S (N a) (V b))", "(S (N a))"],
        "graphs": [mercer.Graph(["C", "O"], [(0, 1)]), mercer.Graph(["C"], [])],
        "attributed graphs": [mercer.Graph("CO", [(0, 1)], [1, 2], [0.5]), mercer.Graph("CC", [(0, 1)], [0, 1], [2])],
        "named": {"cells": bags, "age": [30, 50]},
    }
    cases = lists | {f"Examples of {name}": mercer.Examples(X) for name, X in lists.items()}
    cases["Examples of molecules"] = mercer.Examples(["CCO", "c1ccccc1O"], kind="molecule")
    cases["Data"] = mercer.read(Path(__file__).parent / "v1" / "ages.csv")
    return {name: {"X": X, "gram": mercer.gram(X)[:2, :2]} for name, X in cases.items()}


def results() -> dict[str, Any]:
    """What the functions and methods return."""
    bags = [np.random.default_rng(seed).normal(0, 1 + seed % 2, (20, 1)) for seed in range(10)]
    labels = np.arange(10) % 2
    model = mercer.SVC(rank=4).fit(bags, labels)
    evaluation = mercer.evaluate(mercer.SVC(), bags, labels, folds=2, permutations=9)
    explanation = model.explain(bags[:1])
    populations = mercer.populations([np.tile(bag, (10, 1)) for bag in bags], labels, permutations=9)
    return {
        "Approximation": model.approximation_,
        "Baseline": evaluation.baselines[0],
        "Claim": model.universal_,
        "Comparison": mercer.two_sample_test(bags, labels=labels, permutations=9),
        "Contrast": explanation.contrasts[0],
        "Evaluation": evaluation,
        "Explanation": explanation,
        "Finding": mercer.Finding("size", "the number of points alone predicts the label"),
        "Population": populations[0],
        "Populations": populations,
        "Report": explanation.report,
    }


def choices() -> dict[str, Any]:
    """An object for each embedding and each kernel, by its spec."""
    classes = [getattr(module, name) for module in (embeddings, kernels) for name in module.__all__]
    terms = [cls() for cls in classes if getattr(cls, "name", "sum") not in ("sum", "product")]
    combinations = [embeddings.L2(from_=1) + embeddings.Windows(), kernels.Gaussian(gamma=2) * kernels.Linear()]
    return {str(choice): choice for choice in terms + combinations}


def main() -> None:
    folder = Path(__file__).parent / f"pickles-{mercer.__version__}"
    folder.mkdir()
    for make in (estimators, examples, results, choices):
        (folder / f"{make.__name__}.pickle").write_bytes(pickle.dumps(make()))


if __name__ == "__main__":
    main()
