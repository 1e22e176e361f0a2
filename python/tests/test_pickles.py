"""The pickles of every release open, and answer as they did. `models/save_pickles.py` made them."""

import pickle
from dataclasses import fields
from pathlib import Path
from typing import Any

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import mercer

FOLDERS = sorted((Path(__file__).parent / "models").glob("pickles-*"))
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def opened(folder: Path, name: str) -> dict[str, Any]:
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def assert_agree(got: Any, want: Any, name: str) -> None:
    """Instruction sets differ in the last bits of f32."""
    assert_allclose(got, want, rtol=1e-4, atol=1e-5, err_msg=name)


def test_estimators(folder: Path) -> None:
    for name, case in opened(folder, "estimators").items():
        estimator = case["estimator"]
        assert_agree(getattr(estimator, case["method"])(case["X"]), case["answer"], name)
        for attribute, value in case["attributes"].items():
            if value is not None:
                assert_agree(getattr(estimator, attribute), value, name)
        assert repr(clone(estimator)) == repr(estimator)
        assert getattr(estimator, "fit_status_", 0) == 0


def test_examples(folder: Path) -> None:
    for name, case in opened(folder, "examples").items():
        assert_agree(mercer.gram(case["X"])[:2, :2], case["gram"], name)


def test_results(folder: Path) -> None:
    for name, result in opened(folder, "results").items():
        assert type(result) is getattr(mercer, name)
        assert all(hasattr(result, field.name) for field in fields(result))
        if hasattr(result, "report"):
            assert result._repr_html_().startswith("<iframe")


def test_choices(folder: Path) -> None:
    for spec, choice in opened(folder, "choices").items():
        assert str(choice) == str(clone(choice)) == spec
