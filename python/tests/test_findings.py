"""Each finding on a planted case and on its sound twin, and the p-values of novelty."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import native
from scipy.sparse import csr_array

import mercer

LABELS = np.array(["a", "b"] * 30)
IS_B = LABELS == "b"


def codes(*arguments: object) -> list[str]:
    return [finding["code"] for finding in json.loads(native(*arguments, "--json"))["findings"]]


def table(path: Path, rng: np.random.Generator, gap: float = 3, **columns: Any) -> Path:
    values = {"u": rng.normal(size=60) + gap * IS_B, "v": rng.normal(size=60)}
    pd.DataFrame({**values, "label": LABELS, **columns}).to_csv(path, index=False)
    return path


def test_size(rng: np.random.Generator) -> None:
    bags = [rng.normal(size=(rng.integers(10, 20) + 15 * is_b, 2)) for is_b in IS_B]
    with pytest.warns(mercer.MercerWarning, match=r"\[size\].*subsample="):
        model = mercer.Classifier(embedding="mean:gamma=1").fit(bags, LABELS)
    assert [finding.code for finding in model.findings_] == ["size"]
    with pytest.warns(mercer.MercerWarning, match=r"\[size\]"):
        assert mercer.two_sample_test(bags, labels=LABELS, permutations=9).findings[0].code == "size"
    assert mercer.Classifier(embedding="mean:gamma=1").fit(bags, np.repeat(["a", "b"], 30)).findings_ == ()


def test_batch(rng: np.random.Generator, tmp_path: Path) -> None:
    for plates, want in ((IS_B ^ (np.arange(60) < 6), ["batch"]), (np.arange(60) // 20, [])):
        data = table(tmp_path / "a.csv", rng, plate=plates.astype(int))
        assert codes("fit", data, "--batch", "plate", "-o", tmp_path / "m.mercer") == want


def test_leak(rng: np.random.Generator, tmp_path: Path) -> None:
    def found(**column: Any) -> list[str]:
        return codes("fit", table(tmp_path / "a.csv", rng, **column), "-o", tmp_path / "m.mercer")

    assert found(outcome=IS_B * 7 + 0.01 * rng.random(60)) == ["leak"]
    assert found(when=np.arange(60) * 1.5 + 100 * IS_B + 3) == ["leak"]
    # A measurement may part the classes too.
    assert found(marker=rng.normal(size=60) + 10 * IS_B) == []


def test_duplicates_are_named_and_kept_in_one_fold(rng: np.random.Generator) -> None:
    X = np.tile(rng.normal(size=(60, 6)), (3, 1))
    with pytest.warns(mercer.MercerWarning, match=r"\[(duplicates|no-skill)\]"):
        result = mercer.evaluate(mercer.SVC(gamma=5), X, np.tile(LABELS, 3))
    assert [finding.code for finding in result.findings] == ["duplicates", "no-skill"]
    assert (np.ptp(result.predictions["fold"].reshape(3, 60), axis=0) == 0).all()
    assert result.score < 0.7


def test_rows_that_are_equal_by_chance_are_no_duplicates(rng: np.random.Generator) -> None:
    codes = rng.integers(3, size=(200, 3))
    indicators = np.eye(3)[codes].reshape(200, 9)
    for X in (codes, indicators, csr_array(indicators)):
        assert mercer.evaluate(mercer.SVC(), X, codes[:, 0] + codes[:, 1] > 2).findings == ()


def test_no_skill_tops_the_report(rng: np.random.Generator, tmp_path: Path) -> None:
    assert codes("evaluate", table(tmp_path / "a.csv", rng)) == []
    noise = table(tmp_path / "a.csv", rng, gap=0)
    assert codes("evaluate", noise, "--report", tmp_path / "r.html") == ["no-skill"]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.index("no-skill") < page.index("<table>")


def test_drift(rng: np.random.Generator, tmp_path: Path) -> None:
    model = tmp_path / "m.mercer"
    native("fit", table(tmp_path / "a.csv", rng), "-o", model)
    assert codes("predict", model, table(tmp_path / "b.csv", rng)) == []
    shifted = table(tmp_path / "c.csv", rng, v=rng.normal(size=60) + 6)
    assert codes("predict", model, shifted) == ["drift"]
    assert "drift" in codes("evaluate", tmp_path / "a.csv", "--test", shifted)
    assert np.median(json.loads(native("predict", model, shifted, "--novelty", "--json"))["novelty_p"]) < 0.05


def donors(rng: np.random.Generator, count: int) -> list[Any]:
    return [rng.normal(size=(100, 5)) + 0.15 * rng.normal(size=5) for _ in range(count)]


def test_novelty_is_uniform_for_ordinary_bags_and_small_for_shifted_ones(rng: np.random.Generator) -> None:
    model = mercer.Classifier(embedding="mean:gamma=0.1").fit(donors(rng, 60), LABELS)
    p_values = model.novelty_p(donors(rng, 200))
    assert np.mean(p_values < 0.05) < 0.12
    assert 0.35 < np.mean(p_values) < 0.65
    with pytest.warns(mercer.MercerWarning, match=r"\[drift\]"):
        shifted = model.novelty_p([bag + np.eye(5)[2] for bag in donors(rng, 50)])
    assert np.mean(shifted < 0.05) > 0.9


@pytest.mark.parametrize("kind", ["vector", "distribution"])
def test_novelty_is_calibrated_without_an_examples_group(rng: np.random.Generator, kind: str) -> None:
    def examples(centres: Any) -> Any:
        points = centres[:, None] + 0.01 * rng.normal(size=(len(centres), 5, 8))
        return list(points) if kind == "distribution" else points[:, 0]

    groups = np.repeat(np.arange(60), 4)
    model = mercer.Classifier(kind=kind).fit(examples(rng.normal(size=(60, 8))[groups]), LABELS[groups], groups=groups)
    assert 0.35 < np.mean(model.novelty_p(examples(rng.normal(size=(200, 8))))) < 0.65


def test_a_model_of_format_1_must_be_fitted_again_for_novelty() -> None:
    folder = Path(__file__).parent / "models" / "v1"
    assert "fitted again" in native("predict", folder / "bags.mercer", folder / "cells.csv", "--novelty", code=2)
