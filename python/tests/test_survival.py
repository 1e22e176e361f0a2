"""Times to an event, from files and arrays to risks, curves, scores and reports."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import native
from numpy.testing import assert_allclose

import mercer


def follow(risks: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    """Exponential times under these log hazards, of which about a quarter are censored."""
    event, end = rng.exponential(np.exp(-risks)), rng.exponential(4, len(risks))
    return np.minimum(event, end).round(3), event <= end


def concordance(risks: Any, time: Any, event: Any) -> float:
    is_first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    return float(((1 + np.sign(risks[:, None] - risks)) / 2)[is_first].mean())


def test_bags_whose_hazard_follows_a_share_are_ranked_as_by_the_true_share(rng: np.random.Generator) -> None:
    shares = rng.uniform(0, 0.4, 280)
    bags = [rng.normal(size=(100, 3)) + 4 * (np.arange(100) < 100 * share)[:, None] * [1, 0, 0] for share in shares]
    time, event = follow(10 * (shares - 0.2), rng)
    model = mercer.SurvivalModel().fit(bags[:80], time[:80], event=event[:80])
    score = model.score(bags[80:], time[80:], event=event[80:])
    assert score == pytest.approx(concordance(model.predict(bags[80:]), time[80:], event[80:]))
    assert score > concordance(shares[80:], time[80:], event[80:]) - 0.05
    curves = model.predict_survival_function(bags[80:90])
    assert curves.shape == (10, len(model.event_times_))
    assert (np.diff(curves) <= 0).all()


def test_the_folds_of_a_report_share_the_views_of_bags(rng: np.random.Generator) -> None:
    risks = rng.normal(size=30)
    bags = [rng.normal(risk, 1, (10, 2)) for risk in risks]
    y = np.column_stack(follow(3 * risks, rng))
    assert "learned once from all examples" in mercer.SurvivalModel().fit(bags, y).report(bags, y).html


def test_every_form_of_y_gives_one_model(rng: np.random.Generator) -> None:
    X = rng.normal(size=(30, 2))
    time, event = follow(X[:, 0], rng)
    model = mercer.SurvivalModel(kernel="linear", learner="cox:alpha=1")
    wanted = model.fit(X, time, event=event.astype(int)).predict(X)
    records = np.array(list(zip(event, time, strict=True)), dtype=[("status", bool), ("days", float)])
    for y in (records, np.column_stack([time, event]), np.column_stack([event, time])):
        assert_allclose(model.fit(X, y).predict(X), wanted)
    with pytest.raises(ValueError, match="event="):
        model.fit(X, time)
    with pytest.raises(ValueError, match="censored"):
        model.fit(X, time, event=event + 1)
    with pytest.raises(ValueError, match="not negative"):
        model.fit(X, -time, event=event)
    with pytest.raises(ValueError, match="SurvivalModel"):
        mercer.Regressor().fit(X, records)


def test_the_command_and_python_agree_on_strings_with_a_covariate(rng: np.random.Generator, tmp_path: Path) -> None:
    has_motif, age = np.arange(80) % 2, rng.normal(size=80).round(2)
    time, event = follow(2 * has_motif + age - 1, rng)
    texts = ["".join(rng.choice(list("ACGT"), 12)) + ["CCCCCC", "GATTAC"][motif] for motif in has_motif]
    rows = "".join(f"{text},{a},{t},{e:d}\n" for text, a, t, e in zip(texts, age, time, event.tolist(), strict=True))
    table, saved, page = tmp_path / "a.csv", tmp_path / "a.mercer", tmp_path / "a.html"
    table.write_text("text,age,months,died\n" + rows)
    flags = ["--label", "months", "--event", "died", "--covariates", "age", "--embedding"]
    flags += ["sum(spectrum:k=3:input=text;identity:input=covariates:weight=0.2)", "--kernel", "linear"]

    result = json.loads(native("evaluate", table, *flags, "--json", "--report", page))
    assert result["metric"] == "concordance"
    assert result["score"] > concordance(2 * has_motif + age, time, event) - 0.05
    assert "Kaplan-Meier" in page.read_text()

    native("fit", table, "-o", saved, *flags)
    printed = list(csv.DictReader(io.StringIO(native("predict", saved, table, "--survival", "0.5,2"))))
    data = mercer.read(table, label="months", event="died", covariates="age", embedding=flags[7])
    assert_allclose(data.y["time"], time)
    for model in (mercer.load(saved), mercer.SurvivalModel(embedding=flags[7], kernel="linear").fit(data)):
        assert_allclose(model.predict(data), [float(row["prediction"]) for row in printed])
        assert_allclose(model.predict_survival_function(data, 2)[:, 0], [float(row["survival_2"]) for row in printed])

    # New examples need neither column.
    table.write_text(f"text,age\n{texts[0]},{age[0]}\n")
    assert float(native("predict", saved, table).split(",")[-1]) == pytest.approx(float(printed[0]["prediction"]))


def test_events_may_come_in_a_file_of_labels_and_must_be_0_or_1(tmp_path: Path) -> None:
    points, labels = tmp_path / "points.csv", tmp_path / "labels.csv"
    points.write_text("id,x\na,1\na,2\nb,3\nb,4\n")
    labels.write_text("id,label,died\nb,7,FALSE\na,3,TRUE\n")
    assert mercer.read(points, labels=labels, event="died").y.tolist() == [(True, 3.0), (False, 7.0)]
    with pytest.raises(ValueError, match="dead"):
        mercer.read(points, labels=labels, event="dead")
    labels.write_text("id,label,died\nb,7,1\na,3,2\n")
    with pytest.raises(ValueError, match="has the event `2`"):
        mercer.read(points, labels=labels, event="died")
