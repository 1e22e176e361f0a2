"""`evaluate`: its metrics against scikit-learn's, its folds, baselines and p-value."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Labelled, native
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.model_selection import GroupKFold, RepeatedKFold, TimeSeriesSplit, cross_val_predict

import mercer

ON_NOISE = pytest.mark.filterwarnings(r"ignore:\[no-skill\]")


def two_classes(rng: np.random.Generator, count: int, gap: float = 1.5, every: int = 2) -> Labelled:
    """One example in `every` is `rare`, and lies `gap` away in each of two columns."""
    is_rare = np.arange(count) % every == 0
    return rng.normal(size=(count, 2)) + gap * is_rare[:, None], np.where(is_rare, "rare", "usual")


def quick(**parameters: Any) -> mercer.Classifier:
    return mercer.Classifier(embedding="identity", kernel="linear", learner="svc:c=1", **parameters)


def write(path: Path, X: Any, y: Any, **columns: Any) -> Path:
    pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "label": y, **columns}).to_csv(path, index=False)
    return path


def test_metrics_are_those_of_the_predictions(rng: np.random.Generator) -> None:
    result = mercer.evaluate(quick(), *two_classes(rng, 200, every=4))
    table = pd.DataFrame(result.predictions)
    assert list(table) == ["id", "repeat", "fold", "label", "prediction", "p_rare", "p_usual"]
    assert result.positive == "rare"
    truth = table.label == "rare"
    assert result.pooled["accuracy"] == pytest.approx(metrics.accuracy_score(table.label, table.prediction))
    assert result.pooled["f1"] == pytest.approx(metrics.f1_score(truth, table.prediction == "rare"))
    assert result.pooled["log_loss"] == pytest.approx(metrics.log_loss(truth, table.p_rare))
    # Ranks are pooled on standardised scores, which order the folds a little differently.
    assert result.pooled["auc"] == pytest.approx(metrics.roc_auc_score(truth, table.p_rare), abs=0.01)
    precision = metrics.average_precision_score(truth, table.p_rare)
    assert result.pooled["average_precision"] == pytest.approx(precision, abs=0.02)
    for name, interval in result.intervals.items():
        assert interval is not None, name
        assert interval[0] < result.pooled[name] < interval[1], name


def test_copies_in_a_group_do_not_narrow_an_interval(rng: np.random.Generator) -> None:
    X, y = two_classes(rng, 60, gap=1.2)
    widths = []
    for copies in (1, 6):
        groups = np.tile(np.arange(60), copies)
        interval = mercer.evaluate(quick(), X[groups], y[groups], groups=groups).intervals["accuracy"]
        assert interval is not None
        widths.append(interval[1] - interval[0])
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


def test_an_interval_is_widened_near_chance_and_hardly_far_above_it(rng: np.random.Generator) -> None:
    def over_binomial(gap: float) -> float:
        result = mercer.evaluate(quick(), *two_classes(rng, 100, gap))
        return np.ptp(result.intervals["accuracy"]) / (3.92 * np.sqrt(result.score * (1 - result.score) / 100))

    with pytest.warns(mercer.MercerWarning, match="no-skill"):
        assert 1.25 < over_binomial(gap=0) < 1.4
    assert 1 < over_binomial(gap=1.6) < 1.2


@pytest.mark.parametrize("splitter", [GroupKFold(3), RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)])
def test_splitters_give_scikit_learns_predictions(rng: np.random.Generator, splitter: Any) -> None:
    X = rng.normal(size=(60, 2))
    y = X[:, 0] + 0.1 * rng.normal(size=60)
    groups = np.arange(60) // 4 if isinstance(splitter, GroupKFold) else None
    estimator = mercer.KernelRidge()
    table = pd.DataFrame(mercer.evaluate(estimator, X, y, groups=groups, cv=splitter).predictions)
    splits = list(splitter.split(X, y, groups))
    assert table.repeat.max() == len(splits) // 3
    assert_allclose(table.prediction[:60], cross_val_predict(estimator, X, y, cv=splits[:3]), atol=1e-6)


def test_bad_folds_are_refused(rng: np.random.Generator) -> None:
    X, y = two_classes(rng, 20)
    cases: list[tuple[dict[str, Any], str]] = [
        ({"cv": [(range(12), range(10, 20))]}, "both trains and tests on example 10"),
        ({"cv": [(range(10), range(10, 21))]}, "indices of the 20 examples"),
        ({"cv": "some"}, "unknown folds"),
        ({"cv": 3, "folds": 4}, "leave one of them out"),
        ({"cv": TimeSeriesSplit(2), "repeats": 2}, "leave out repeats="),
        ({"scoring": "mae"}, "does not suit the task"),
        ({"pos_label": "other"}, "none of the classes"),
    ]
    for arguments, message in cases:
        with pytest.raises(ValueError, match=message):
            mercer.evaluate(quick(), X, y, **arguments)


@ON_NOISE
def test_leaving_one_out_does_not_drive_the_auc_of_noise_down(rng: np.random.Generator) -> None:
    # So strong a penalty leaves little but the intercept, whose raw scores would give an AUC near 0.
    estimator = mercer.KernelLogisticRegression(C=0.01)
    areas = [mercer.evaluate(estimator, *two_classes(rng, 16, gap=0), cv="loo").pooled["auc"] for _ in range(15)]
    assert 0.35 < np.mean(areas) < 0.65


def test_the_command_takes_the_users_folds_and_writes_predictions(rng: np.random.Generator, tmp_path: Path) -> None:
    X, y = two_classes(rng, 60, gap=3)
    sites = np.repeat(["north", "=south", "west"], 20)
    data = write(tmp_path / "a.csv", X, y, site=sites)
    result = json.loads(
        native("evaluate", data, "--fold-column", "site", "--predictions", tmp_path / "p.csv", "--json")
    )
    with (tmp_path / "p.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["fold"] for row in rows] == [site.replace("=", "'=") for site in sites]
    assert [row["label"] for row in rows] == list(y)
    assert result["score"] == np.mean([row["label"] == row["prediction"] for row in rows])
    assert result["p_value"] is None
    same = mercer.evaluate(mercer.Classifier(), mercer.read(data, fold_column="site"))
    assert_allclose(same.predictions["p_rare"], [float(row["p_rare"]) for row in rows], atol=1e-6)
    assert "--fold-column" in native("evaluate", data, "--fold-column", "absent", code=1)


def test_forward_folds_train_on_the_past_only(rng: np.random.Generator, tmp_path: Path) -> None:
    days = rng.permutation(60)
    dates = (pd.Timestamp("2024-01-20") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    data = write(tmp_path / "a.csv", rng.normal(size=(60, 2)), days + 0.5, when=dates)
    options = ["--order", "when", "--folds", 3, "--predictions", tmp_path / "p.csv", "--json"]
    result = json.loads(native("evaluate", data, *options))
    table = pd.read_csv(tmp_path / "p.csv")
    assert_array_equal(table.fold, table.label // 15)
    # The mean of the past is 7.5, 15 and 22.5, and that of the three folds 22.5, 37.5 and 52.5.
    assert result["baseline"]["metrics"]["mae"]["pooled"] == pytest.approx(22.5)


def test_bags_are_set_against_quantiles_and_clusters(bags: Labelled) -> None:
    result = mercer.evaluate(mercer.Classifier(), *bags, folds=3)
    by_name = {baseline.name: baseline for baseline in result.baselines}
    assert set(by_name) == {"forest on quantiles", "forest on cluster frequencies", "bag means", "commonest class"}
    assert by_name["forest on quantiles"].score > 0.95
    assert result.baselines[0].score == max(baseline.score for baseline in result.baselines)
    difference = by_name["commonest class"].difference
    assert difference is not None
    assert 0 < difference[0] < result.score - 0.5 < difference[1]
    assert result.verdict.startswith("Mercer did not clearly beat")


def test_the_text_says_whether_the_strongest_baseline_was_beaten(rng: np.random.Generator, tmp_path: Path) -> None:
    X = rng.normal(size=(150, 2))
    data = write(tmp_path / "ring.csv", X, np.where(np.hypot(*X.T) > 1.2, "out", "in"))
    assert "Mercer beat the strongest baseline" in native("evaluate", data, "--folds", 3)
    line = write(tmp_path / "line.csv", X, X[:, 0] + 0.1 * rng.normal(size=150))
    text = native("evaluate", line, "--kernel", "gaussian:gamma=300", "--metric", "mae")
    assert "Mercer lost to the strongest baseline, linear model: the difference in MAE" in text


@ON_NOISE
def test_permutations_move_groups_together(rng: np.random.Generator) -> None:
    def p_value(gap: float) -> float:
        X, y = two_classes(rng, 16, gap)
        groups = np.repeat(np.arange(16), 4)
        X = X[groups] + 0.01 * rng.normal(size=(64, 2))
        result = mercer.evaluate(mercer.SVC(), X, y[groups], groups=groups, folds=2, permutations=19)
        assert result.null is not None
        assert result.p_value is not None
        assert result.p_value == (1 + np.sum(result.null >= result.score - 1e-9)) / 20
        return result.p_value

    assert p_value(gap=6) <= 0.1
    # Shuffling single examples would find a difference in a third of these.
    assert sum(p_value(gap=0) <= 0.05 for _ in range(30)) <= 4


def test_permutations_on_one_gram_matrix_equal_whole_fits(rng: np.random.Generator) -> None:
    X, y = two_classes(rng, 45, gap=2.5, every=3)
    weights = rng.integers(3, size=45)

    def null(gamma: str) -> Any:
        kernel = f"gaussian:gamma={gamma}"
        estimator = quick(scale="none", class_weight="balanced").set_params(kernel=kernel, learner="svc:c=3")
        return mercer.evaluate(estimator, X, y, sample_weight=weights, folds=3, permutations=5, scoring="auc").null

    # A list makes the fit search, and so repeat all its work, though both candidates are nearly the same.
    assert_allclose(null("0.5"), null("0.5,0.5000001"), atol=0.01)


@pytest.mark.parametrize("learner", ["svc", "logistic"])
def test_permutations_on_one_gram_matrix_tune_the_learner_as_whole_fits_do(
    rng: np.random.Generator, learner: str
) -> None:
    X, y = two_classes(rng, 40, gap=3)

    def null(gamma: str) -> Any:
        estimator = quick(scale="none").set_params(kernel=f"gaussian:gamma={gamma}", learner=learner)
        return mercer.evaluate(estimator, X, y, folds=2, permutations=4).null

    assert_allclose(null("0.5"), null("0.5,0.5000001"), atol=0.01)


def test_whole_batches_are_left_out(rng: np.random.Generator, tmp_path: Path) -> None:
    X, y = two_classes(rng, 120, gap=2.5)
    plates = np.arange(120) // 40
    data = write(tmp_path / "a.csv", X, y, plate=plates, again=plates)
    result = json.loads(native("evaluate", data, "--batch", "plate", "--drop", "again", "--json"))
    by_plate = json.loads(native("evaluate", data, "--batch", "plate", "--fold-column", "again", "--json"))
    assert result["batches_left_out"]["metrics"]["log_loss"]["pooled"] == by_plate["metrics"]["log_loss"]["pooled"]
    assert result["findings"] == []


def test_the_report_has_what_a_paper_needs(rng: np.random.Generator, tmp_path: Path) -> None:
    X, y = two_classes(rng, 40, gap=3)
    X[1] = X[0] + 0.01
    data = write(tmp_path / "a.csv", X, y, id=[f"case{i}" for i in range(40)])
    native("evaluate", data, "--permutations", 19, "--metric", "auc", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    parts = ["Precision and recall", "Baselines", "Observed against chance", "<th>case1</th>", "95% CI", "p = 0.05"]
    assert [part for part in parts if part not in page] == []


def test_a_metric_sets_the_threshold_and_leaves_the_probabilities(rng: np.random.Generator, tmp_path: Path) -> None:
    X, y = two_classes(rng, 600, gap=1, every=12)
    new, truth = two_classes(rng, 3000, gap=1, every=12)
    plain = quick().set_params(learner="logistic:c=1").fit(X, y)
    balanced = quick(scoring="balanced_accuracy").set_params(learner="logistic:c=1").fit(X, y)
    # The best possible is Φ(√2/2), or 76%.
    assert metrics.balanced_accuracy_score(truth, balanced.predict(new)) > 0.73
    assert metrics.balanced_accuracy_score(truth, plain.predict(new)) < 0.65
    assert_allclose(balanced.predict_proba(new), plain.predict_proba(new))
    assert_array_equal(balanced.decision_function(new) > 0, balanced.predict(new) == "usual")
    balanced.save(tmp_path / "m.mercer")
    assert_array_equal(mercer.load(tmp_path / "m.mercer").predict(new), balanced.predict(new))


def test_the_positive_class_may_be_the_common_one(rng: np.random.Generator) -> None:
    result = mercer.evaluate(quick(), *two_classes(rng, 120, gap=2.5, every=3), scoring="f1", pos_label="usual")
    table = result.predictions
    assert result.metric == "f1"
    assert result.score == pytest.approx(metrics.f1_score(table["label"], table["prediction"], pos_label="usual"))


def test_a_search_by_an_error_finds_the_least(rng: np.random.Generator) -> None:
    X = rng.normal(size=(80, 1))
    y = 50 * np.sin(2 * X[:, 0]) + rng.normal(size=80)
    model = mercer.Regressor(kernel="gaussian", learner="ridge", scoring="neg_mean_absolute_error").fit(X, y)
    scores = [trial["score"] for trial in model.trials_ if trial["complete"]]
    assert model.best_score_ is not None
    assert 0.5 < min(scores) <= model.best_score_ < 1.2 * min(scores)
