"""Explanations and reports from Python."""

import html
import json
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Command, Labelled

import mercer


def shown(thing: Any) -> str:
    """The page inside the frame that a notebook shows."""
    frame = re.fullmatch(
        r'<iframe sandbox="" title="[^"]*" srcdoc="([^"<]*)" style="[^"]*"></iframe>', thing._repr_html_()
    )
    assert frame
    return html.unescape(frame[1])


def test_contributions_add_up_and_are_those_of_the_command(bags: Labelled, command: Command, tmp_path: Path) -> None:
    X, y = bags
    model = mercer.Classifier().fit(X, y)
    why = model.explain(X[:2])
    assert [len(own) for own in why.contributions] == [len(bag) for bag in X[:2]]
    assert why.labels == list(model.predict(X[:2]))
    assert [own.sum() for own in why.contributions] == pytest.approx(why.scores - why.references, rel=1e-3)
    model.save(tmp_path / "model.mercer")
    rows = [f"{i},{a},{b}" for i in range(2) for a, b in X[i]]
    (tmp_path / "new.csv").write_text("\n".join(["id,a,b", *rows]))
    result = json.loads(command("explain", tmp_path / "model.mercer", tmp_path / "new.csv", "--json"))
    assert result["examples"][1]["contributions"] == pytest.approx(why.contributions[1])


def test_a_linear_model_contributes_weight_times_distance_from_the_mean(rng: np.random.Generator) -> None:
    X = rng.normal(1, 1, (30, 3))
    model = mercer.SVR(kernel="linear").fit(X, X @ [2.0, -1.0, 0.0])
    expected = np.ravel(model.coef_) * (X[0] - X.mean(axis=0))
    assert model.explain(X[:1]).contributions[0] == pytest.approx(expected, abs=1e-4)


def test_a_notebook_shows_each_result_in_a_sandbox(bags: Labelled, tmp_path: Path) -> None:
    X, y = bags[0], np.char.add("<b>", bags[1])
    assert "iframe" not in mercer.Classifier()._repr_html_()
    model, test = mercer.Classifier().fit(X, y), mercer.two_sample_test(X, labels=y)
    assert model._repr_mimebundle_()["text/html"] == model._repr_html_()
    for thing, words in [
        (model, "The search"),
        (model.report(X, y), "Confusion matrix"),
        (model.explain(X), "Most similar"),
        (mercer.KernelPCA(2).fit(X).report(X, y), "Components 1 and 2"),
        (pickle.loads(pickle.dumps(test)), "differ by more than chance"),
    ]:
        assert words in shown(thing)
        assert "&lt;b&gt;wide" in shown(thing)
    test.report.save(tmp_path / "test.html")
    assert (tmp_path / "test.html").read_text("utf-8") == shown(test)
