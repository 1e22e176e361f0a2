"""New examples mean what the training examples did, or the user hears why not."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mercer


@pytest.fixture
def frame(rng):
    return pd.DataFrame(rng.normal(size=(30, 3)) * [1, 2, 5], columns=["a", "b", "c"])


@pytest.fixture
def long(bags):
    rows = [(i, label, *point) for i, (bag, label) in enumerate(zip(*bags, strict=True)) for point in bag]
    return pd.DataFrame(rows, columns=["id", "label", "x", "y"])


@pytest.mark.parametrize(
    "keys",
    [{"kernel": "laplacian"}, {"embedding": lambda row: row * [1, 2, 3]}, {"embedding": "l2"}],
    ids=["python kernel", "function", "wide signals"],
)
def test_columns_are_matched_by_name_where_the_core_never_sees_them(frame, keys):
    model = mercer.KernelRidge(**keys).fit(frame, frame["a"])
    assert_allclose(model.predict(frame[["c", "b", "a"]]), model.predict(frame))
    with pytest.raises(ValueError, match="`a` is missing"):
        model.predict(frame.rename(columns={"a": "z"}))


def test_columns_of_each_input_are_matched_by_name(frame, bags):
    model = mercer.SVC().fit({"cells": bags[0], "facts": frame}, bags[1])
    want = model.decision_function({"cells": bags[0], "facts": frame})
    assert_array_equal(model.decision_function({"cells": bags[0], "facts": frame[["c", "b", "a"]]}), want)


def test_a_transform_of_the_training_file_is_not_skipped_unseen(long, bags, tmp_path):
    long.to_csv(tmp_path / "a.csv", index=False)
    data = mercer.read(tmp_path / "a.csv", arcsinh=0.2)
    model = mercer.SVC().fit(data)
    for prepared in (mercer.read(long, like=model), mercer.read(long, arcsinh=0.2), data.X):
        assert_allclose(model.decision_function(prepared), model.decision_function(data))
    for raw in (mercer.read(tmp_path / "a.csv"), mercer.read(long), mercer.read(long, arcsinh=5)):
        with pytest.raises(ValueError, match=r"arcsinh=.*like=model"):
            model.predict(raw)
    with pytest.warns(mercer.MercerWarning, match="arcsinh"):
        model.predict(bags[0])
    with pytest.raises(ValueError, match="arcsinh="):
        mercer.SVC().fit(mercer.read(long)).predict(data)
    mixed = mercer.SVC().fit({"cells": data.X, "age": np.arange(30)}, data.y)
    with pytest.raises(ValueError, match="arcsinh="):
        mixed.predict({"cells": mercer.read(long).X, "age": np.arange(30)})


def test_a_header_of_numbers_is_the_axis(rng):
    y = np.arange(20) % 2
    spectra = pd.DataFrame(rng.normal(size=(20, 8)) + 3 * y[:, None], columns=np.arange(850.0, 890, 5))
    data = mercer.read(spectra.assign(label=y))
    assert_array_equal(data.X[0].t, spectra.columns)
    assert mercer.read(pd.DataFrame(spectra.to_numpy()).drop(columns=2)).kind == "vector"
    model = mercer.SVC(embedding="l2").fit(data)
    assert_allclose(model.decision_function(spectra.rename(columns=str)), model.decision_function(data))
    with pytest.raises(ValueError, match=r"barely overlaps the training axis.* from 0 to 7"):
        model.predict(spectra.to_numpy())


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_text_columns_of_a_frame_are_encoded_as_in_a_file(make):
    table = make({"label": [0, 1] * 4, "x": np.linspace(0, 1, 8), "sex": ["f", "m"] * 4})
    data = mercer.read(table)
    assert data.columns == ["x", "sex=f", "sex=m"]
    model = mercer.SVC().fit(data)
    assert_array_equal(model.predict(mercer.read(table[1:2], like=model)), [1])
    with pytest.raises(ValueError, match="like=model"):
        model.predict(table)
    with pytest.raises(ValueError, match="the columns sex do not hold numbers"):
        mercer.SVC().fit(table[["x", "sex"]], data.y)


def test_a_model_of_histograms_takes_bare_arrays_as_its_training_data_did(bags):
    samples, y = [np.abs(bag[:, 0]) for bag in bags[0]], bags[1]
    model = mercer.SVC().fit([np.histogram(sample, bins=4) for sample in samples], y)
    assert_array_equal(model.decision_function(samples), model.decision_function([it[:, None] for it in samples]))
    counts = np.array([np.histogram(sample, bins=[0, 1, 2, 20])[0] for sample in samples])
    model = mercer.SVC(kind="histogram").fit(counts, y)
    assert_array_equal(model.decision_function(list(counts)), model.decision_function(counts))


def test_what_would_have_no_effect_is_refused(frame, bags):
    for X, keys, words in [
        (frame, {"kind": "string"}, "kind vector, not string"),
        (bags[0], {"kind": "graph"}, "kind distribution, not graph"),
        ({"facts": frame}, {"kind": "signal"}, r"Examples\(input"),
        (frame, {"kernel": "polynomial:degree=2", "coef0": 5}, "coef0"),
        (frame, {"scale": True}, "standard, range or none"),
    ]:
        with pytest.raises(ValueError, match=words):
            mercer.SVC(**keys).fit(X, bags[1])
    with pytest.raises(ValueError, match=r"pass \[X\]"):
        mercer.SVC().fit(*bags).predict(bags[0][0])


def test_weights_count_in_the_rule_for_gamma(frame, bags):
    X, y, weights = frame.to_numpy(), bags[1], np.arange(30) % 3
    weighted = mercer.KernelLogisticRegression().fit(X, y, sample_weight=weights)
    repeated = mercer.KernelLogisticRegression().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(*(float(model.kernel_.split("=")[1]) for model in (weighted, repeated)))


def test_signals_and_trees_in_other_spellings():
    t, values = [0.0, 1.0, 3.0], [2.0, 1.0, 4.0]
    days = [datetime.date(1970, 1, 1 + int(day)) for day in t]
    zoned = pd.Series(pd.to_datetime(days).tz_localize("UTC").tz_convert("Asia/Tokyo"))
    want = mercer.gram([mercer.Signal(t, values)], embedding="l2", kernel="linear", scale="none")
    for signal in ((t, values), [t, values], mercer.Signal(days, values), mercer.Signal(zoned, values)):
        assert_allclose(mercer.gram([signal], embedding="l2", kernel="linear", scale="none"), want)
    assert mercer.Examples(["(S (N a))\n", " (S (N b))"]).kind == "tree"


def test_a_model_of_the_command_keeps_its_scaling_and_explains_with_its_labels(long, command, tmp_path):
    long.assign(label=long["label"].map({"narrow": 2, "wide": 7})).to_csv(tmp_path / "a.csv", index=False)
    command("fit", tmp_path / "a.csv", "--scale", "none", "-o", tmp_path / "m.mercer")
    model, data = mercer.load(tmp_path / "m.mercer"), mercer.read(tmp_path / "a.csv")
    assert model.scale == "none"
    assert model.explain(data.X[:4]).labels == [2, 7, 2, 7]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("labels", [[True, False], ["1.1", "1.10"]])
def test_a_frame_that_is_read_as_text_keeps_its_rows_and_its_labels(make, labels):
    with pytest.warns(mercer.MercerWarning, match="filled in 2"):
        data = mercer.read(make({"a": [0.0, None, 4.0], "b": [1.0, None, 3.0]}), missing="impute")
    assert_array_equal(data.X, [[0, 1], [2, 2], [4, 3]])
    assert mercer.read(make({"label": labels, "a": [1, 2]}), missing="drop").y.tolist() == labels


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_frame_may_be_a_sample_sheet(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("1;2\n3;4\n")
    assert_array_equal(mercer.read(make({"file": ["a.csv"], "label": ["x"]})).X[0], [[1, 2], [3, 4]])
