"""Reading, model files, and agreement with the command."""

import csv
import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Command, Labelled
from numpy.testing import assert_allclose, assert_array_equal

import mercer
from mercer.embeddings import Mean


@pytest.fixture
def cells(bags: Labelled, tmp_path: Path) -> Path:
    rows = [(f"d{i}", bags[1][i], i // 2, len(bag), *point) for i, bag in enumerate(bags[0]) for point in bag]
    pd.DataFrame(rows, columns=["donor", "label", "site", "size", "x", "y"]).to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path / "cells.csv"


def table(output: str) -> dict[str, list[str]]:
    header, *rows = csv.reader(io.StringIO(output))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def test_python_and_the_command_fit_the_same_classifier(cells: Path, command: Command, tmp_path: Path) -> None:
    ours, theirs = tmp_path / "ours.mercer", tmp_path / "theirs.mercer"
    command(
        "fit", cells, "-o", theirs, "--id", "donor", "--group", "site", "--drop", "size", "--arcsinh", 2, "--seed", 7
    )
    data = mercer.read(cells, id="donor", group="site", drop=["size"], arcsinh=2)
    model = mercer.Classifier(random_state=7).fit(data.X, data.y, groups=data.groups)
    model.save(ours)
    flags = ["--scores", "--probabilities"]
    assert command("predict", ours, cells, *flags) == command("predict", theirs, cells, *flags)
    loaded = mercer.load(theirs)
    assert isinstance(loaded, mercer.Classifier)
    assert_array_equal(loaded.predict_proba(mercer.read(cells, like=loaded)), model.predict_proba(data.X))
    assert table(command("predict", ours, cells))["prediction"] == list(loaded.predict(data.X))


def test_python_and_the_command_fit_the_same_regressor(
    command: Command, tmp_path: Path, rng: np.random.Generator
) -> None:
    X, path = rng.normal(size=(60, 2)), tmp_path / "vectors.csv"
    pd.DataFrame({"label": X[:, 0] * X[:, 1], "a": X[:, 0], "b": X[:, 1]}).to_csv(path, index=False)
    command("fit", path, "-o", tmp_path / "theirs")
    model = mercer.Regressor().fit(X, X[:, 0] * X[:, 1])
    model.save(tmp_path / "ours")
    assert_array_equal(mercer.load(tmp_path / "theirs").predict(mercer.read(path).X), model.predict(X))
    assert_array_equal(
        np.array(table(command("predict", tmp_path / "ours", path))["prediction"], float), model.predict(X)
    )


def test_fit_takes_the_labels_and_groups_of_data(cells: Path) -> None:
    data = mercer.read(cells, id="donor", group="site", drop="size")
    whole, apart = mercer.Classifier().fit(data), mercer.Classifier().fit(data.X, data.y, groups=data.groups)
    assert pickle.dumps(whole._model) == pickle.dumps(apart._model)


def test_a_pickle_holds_the_bytes_of_the_file(bags: Labelled, tmp_path: Path) -> None:
    model = mercer.SVC(embedding=Mean(gamma=0.5), C=np.inf, class_weight={"wide": 2}).fit(*bags)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() in pickle.dumps(model)
    loaded = mercer.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params(deep=False) | {"embedding": "mean:gamma=0.5"}
    assert_array_equal(loaded.dual_coef_, model.dual_coef_)


def test_a_function_is_passed_to_load_again(bags: Labelled, tmp_path: Path) -> None:
    model = mercer.Classifier(embedding=np.std).fit(*bags)
    model.save(tmp_path / "model")
    assert_array_equal(mercer.load(tmp_path / "model", embedding=np.std).predict(bags[0]), bags[1])
    with pytest.raises(ValueError, match="is a Python function"):
        mercer.load(tmp_path / "model")


def test_bags_of_a_sample_sheet(bags: Labelled, tmp_path: Path) -> None:
    for i, bag in enumerate(bags[0]):
        np.save(tmp_path / f"{i}.npy", bag)
    pd.DataFrame({"file": [f"{i}.npy" for i in range(30)], "label": bags[1]}).to_csv(
        tmp_path / "sheet.csv", index=False
    )
    X = mercer.read(tmp_path / "sheet.csv").X
    assert_array_equal(X[4], bags[0][4])
    assert_allclose(mercer.gram(X[bags[1] == "wide"]), mercer.gram(bags[0][1::2]), atol=1e-5)


def test_sparse_files_line_up_whatever_their_last_index(tmp_path: Path) -> None:
    (tmp_path / "train").write_text("+1 1:1 5:1\n+1 1:2\n-1 2:1\n-1 2:2 3:1\n")
    (tmp_path / "test").write_text("+1 1:2\n-1 2:2\n")
    data = mercer.read(tmp_path / "train")
    model = mercer.SVC(kernel="linear").fit(data.X, data.y)
    assert list(model.predict(mercer.read(tmp_path / "test"))) == [1, -1]
    assert list(model.predict(mercer.read(tmp_path / "test", like=model).X)) == [1, -1]


@pytest.mark.parametrize(
    ("labels", "read"), [("1 2", [1, 2]), ("1 2.5", [1, 2.5]), ("007 7", ["007", "7"]), ("a 1", ["a", "1"])]
)
def test_labels_of_a_file_are_numbers_if_that_loses_nothing(labels: str, read: list[Any], tmp_path: Path) -> None:
    (tmp_path / "data.csv").write_text("label,x\n" + "".join(f"{label},0.5\n" for label in labels.split()))
    y = mercer.read(tmp_path / "data.csv").y
    assert y is not None
    assert (y.tolist(), y.dtype.kind) == (read, np.array(read).dtype.kind)


def test_bad_files_are_refused_by_name(bags: Labelled, cells: Path, tmp_path: Path) -> None:
    model = mercer.SVC().fit(*bags)
    model.save(path := tmp_path / "cut.mercer")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match=r"cut\.mercer: the model file is cut short"):
        mercer.load(path)
    with pytest.raises(ValueError, match="unknown reading option `colour`"):
        mercer.read(cells, colour="red")
    with pytest.raises(FileNotFoundError, match="absent"):
        mercer.read(tmp_path / "absent.csv")
    with pytest.raises(OSError, match="absent"):
        model.save(tmp_path / "absent" / "model")
