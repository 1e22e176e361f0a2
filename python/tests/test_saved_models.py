"""Files of every released format version open whole, and give the answers that were saved beside them."""

import csv
import json
import math
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import native

import mercer

VERSIONS = sorted((Path(__file__).parent / "models").glob("v*"))
SAVED = [
    pytest.param(folder, name, answer, id=f"{folder.name}/{name}")
    for folder in VERSIONS
    for name, answer in json.loads((folder / "answers.json").read_text()).items()
]


def agree(got, want):
    """Instruction sets differ in the last bits of f32."""
    return got == want or math.isclose(float(got), float(want), rel_tol=1e-4, abs_tol=1e-5)


def test_the_current_version_has_saved_files(tmp_path):
    mercer.SVC().fit([[0], [1]], [0, 1]).save(tmp_path / "model")
    version = json.loads(zipfile.ZipFile(tmp_path / "model").read("manifest.json"))["version"]
    assert {folder.name for folder in VERSIONS} == {f"v{number}" for number in range(1, version + 1)}


@pytest.mark.parametrize(("folder", "name", "answer"), SAVED)
def test_a_saved_model_describes_itself_and_predicts_as_it_did(folder, name, answer):
    facts = json.loads(native("inspect", folder / f"{name}.mercer", "--json"))
    for key in ("embedding", "kernel", "learner", "approximation"):
        assert facts[key] == answer["facts"][key]
    # Format 1 had none.
    if "importances" in answer["facts"]:
        assert facts["importances"] == answer["facts"]["importances"]
    want = list(csv.DictReader(answer["output"]))
    got = csv.DictReader(native(*answer["command"].split(), folder=folder).splitlines())
    for saved, row in zip(want, list(got)[: len(want)], strict=True):
        assert all(agree(row[column], cell) for column, cell in saved.items()), (row, saved)
    assert mercer.load(folder / f"{name}.mercer").kernel_ == facts["kernel"]


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_saved_estimator_comes_back_with_its_parameters_and_labels(folder):
    model = mercer.load(folder / "svc.mercer")
    assert (type(model), model.C, model.class_weight) == (mercer.SVC, 3, {7: 2})
    np.testing.assert_array_equal(model.predict([[0, 0, 0], [0, 3, 0]]), [7, -2])
