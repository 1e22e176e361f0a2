"""The estimators inside scikit-learn's checks and tools."""

import json
import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Labelled, native
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition, kernel_ridge, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

import mercer
from mercer.embeddings import Identity, Mean, Sum
from mercer.kernels import Gaussian

# A solver that stops at a tolerance cannot match to 1e-7. scikit-learn's five SVMs are excused these too.
WEIGHTS = {f"check_sample_weight_equivalence_on_{form}_data": "stops at a tolerance" for form in ("dense", "sparse")}


@pytest.mark.parametrize(
    ("estimator", "excused"),
    [
        (mercer.SVC(), WEIGHTS),
        (mercer.SVC(kernel="precomputed"), WEIGHTS),
        (mercer.NuSVC(), WEIGHTS | {"check_class_weight_classifiers": "nu is infeasible; scikit-learn's fails too"}),
        (mercer.SVR(), WEIGHTS),
        (mercer.NuSVR(), WEIGHTS),
        (mercer.OneClassSVM(), WEIGHTS),
        (mercer.KernelRidge(), {}),
        (mercer.KernelPCA(), {}),
        (mercer.Embedder(), {}),
    ],
    ids=lambda value: "" if isinstance(value, dict) else repr(value),
)
def test_check_estimator(estimator: Any, excused: dict[str, str]) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(estimator, expected_failed_checks=excused, on_fail=None)
    assert len(results) > 40
    assert {it["check_name"]: it["exception"] for it in results if it["status"] == "failed"} == {}


@pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
@pytest.mark.parametrize("estimator", [mercer.Classifier(), mercer.Regressor()], ids=repr)
@pytest.mark.parametrize("check", WEIGHTS)
def test_a_weight_is_a_number_of_copies_when_tuning_too(estimator: Any, check: str) -> None:
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    "theirs",
    [svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, svm.OneClassSVM, kernel_ridge.KernelRidge, decomposition.KernelPCA],
)
def test_parameters_and_defaults_are_scikit_learns(theirs: Any) -> None:
    defaults = {key: False if value == "deprecated" else value for key, value in theirs().get_params().items()}
    assert defaults.items() <= getattr(mercer, theirs.__name__)().get_params().items()


def test_clones_are_unfitted_and_share_nothing(bags: Labelled) -> None:
    model = mercer.SVC(embedding=Mean(gamma=0.5), C=10).fit(*bags)
    twin = clone(model).set_params(embedding__gamma=2)
    assert (str(model.embedding), str(twin.embedding)) == ("mean:gamma=0.5", "mean:gamma=2")
    with pytest.raises(NotFittedError):
        twin.predict(bags[0])


def test_a_fixed_estimator_searches_for_nothing(bags: Labelled) -> None:
    X, y = bags
    assert mercer.SVC().fit(X, y).kernel_ == mercer.SVC().fit(X, np.sort(y)).kernel_
    with pytest.raises(ValueError, match="gamma"):
        mercer.SVC(embedding=Mean(gamma=[1, 2])).fit(X, y)


def test_pickles_predict_alike(bags: Labelled) -> None:
    model = mercer.Classifier().fit(*bags)
    twin = pickle.loads(pickle.dumps(model))
    assert_array_equal(twin.predict_proba(bags[0]), model.predict_proba(bags[0]))
    assert (twin.trials_, twin.best_score_) == (model.trials_, model.best_score_)


def test_grid_search_reaches_into_a_pipeline(bags: Labelled) -> None:
    shifted = FunctionTransformer(lambda bags: [bag + 1 for bag in bags])
    pipeline = make_pipeline(shifted, mercer.SVC(embedding=Mean(), kernel=Gaussian()))
    search = GridSearchCV(pipeline, {"svc__embedding__gamma": [1e-9, 0.2], "svc__kernel__gamma": [1.0]}, cv=3).fit(
        *bags
    )
    assert search.best_params_["svc__embedding__gamma"] == 0.2
    assert search.best_estimator_[-1].kernel_ == "gaussian:gamma=1"


def test_grid_search_reaches_into_a_sum_over_named_inputs(bags: Labelled, rng: np.random.Generator) -> None:
    X = mercer.Examples({"cells": bags[0], "age": rng.normal(size=30)})
    model = mercer.SVC(embedding=Sum([Mean(input="cells", gamma=0.2), Identity(input="age")]))
    search = GridSearchCV(model, {"embedding__1__weight": [1e3, 1e-3]}, cv=3).fit(X, bags[1])
    assert search.best_params_ == {"embedding__1__weight": 1e-3}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("held", [list, mercer.Examples])
def test_cross_val_score(bags: Labelled, held: Any) -> None:
    groups = np.arange(30) // 2
    assert cross_val_score(mercer.Classifier(), held(bags[0]), bags[1], groups=groups, cv=GroupKFold(3)).mean() > 0.9


def test_cross_val_score_cuts_a_precomputed_matrix(bags: Labelled) -> None:
    K = mercer.gram(bags[0], embedding="mean:gamma=0.2", kernel="gaussian:gamma=2", scale="none")
    direct = cross_val_score(mercer.SVC(embedding=Mean(gamma=0.2), gamma=2), *bags, scoring="roc_auc")
    assert_allclose(cross_val_score(mercer.SVC(kernel="precomputed"), K, bags[1], scoring="roc_auc"), direct)


def test_calibrated_classifier_cv(bags: Labelled) -> None:
    X, y = bags
    wide = CalibratedClassifierCV(mercer.SVC(embedding=Mean(gamma=0.2)), cv=3).fit(X, y).predict_proba(X)[:, 1]
    assert wide[y == "wide"].min() > wide[y == "narrow"].max()


def test_evaluate_sets_the_score_beside_a_baseline(bags: Labelled) -> None:
    result = mercer.evaluate(mercer.Classifier(), *bags, folds=3)
    assert result.metric == "accuracy"
    assert result.score > 0.9 > result.baseline_score


def test_evaluate_gives_what_the_command_gives(rng: np.random.Generator, tmp_path: Path) -> None:
    X, y = rng.normal(size=(60, 2)) + np.arange(60)[:, None] % 3, np.array(["a", "b", "c"] * 20)
    (tmp_path / "a.csv").write_text("x,y,label\n" + "".join(f"{a},{b},{c}\n" for (a, b), c in zip(X, y, strict=True)))
    want = json.loads(native("evaluate", tmp_path / "a.csv", "--folds", 3, "--json"))
    result = mercer.evaluate(mercer.Classifier(), X, y, folds=3)
    assert (result.classes, result.confusion) == (want["classes"], want["confusion"])
    assert np.trace(result.confusion) / 60 == pytest.approx(result.score)
    assert result.spreads == pytest.approx({name: metric["spread"] for name, metric in want["metrics"].items()})
    values = mercer.evaluate(mercer.Regressor(), X, X.sum(axis=1), folds=3)
    assert (values.metric, values.classes, values.confusion) == ("r2", [], [])
