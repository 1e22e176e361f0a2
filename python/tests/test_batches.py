"""Aligning batches, in training and for new examples."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import native
from numpy.testing import assert_allclose

import mercer

COLUMNS = ["a", "b", "c"]
SHIFTS = np.array([[0, 0, 0], [6, -4, 2], [-5, 7, 9]])
GAINS = np.array([[1, 1, 1], [2.5, 0.5, 1.5], [0.4, 3, 2]])


def measured(points: int, donors: int = 48, has_effects: bool = True) -> pd.DataFrame:
    """Donors in three runs, with so many rows each. The sick have more `a`, by less than the runs differ."""
    ids = np.repeat(np.arange(donors), points)
    runs = 3 * ids // donors
    values = np.random.default_rng(0).normal(size=(len(ids), 3))
    values[:, 0] += ids % 2 * 4 / points**0.5
    if has_effects:
        values = values * GAINS[runs] + SHIFTS[runs]
    return pd.DataFrame(values, columns=COLUMNS).assign(id=ids, label=np.where(ids % 2, "sick", "well"), run=runs)


@pytest.mark.parametrize("points", [1, 30], ids=["vectors", "bags"])
def test_a_new_batch_is_predicted_as_if_there_were_no_batch_effects(points: int, tmp_path: Path) -> None:
    scores = []
    for has_effects, reading in [(False, ["--drop", "run"]), (True, ["--batch", "run"]), (True, ["--drop", "run"])]:
        table = measured(points, 150, has_effects)
        table[table.run < 2].to_csv(tmp_path / "train.csv", index=False)
        table[table.run == 2].to_csv(tmp_path / "new.csv", index=False)
        native("fit", "train.csv", "-o", "model.mercer", *reading, folder=tmp_path)
        predicted = json.loads(native("predict", "model.mercer", "new.csv", "--json", folder=tmp_path))["prediction"]
        scores.append(np.mean(np.array(predicted) == ["well", "sick"] * 25))
    clean, aligned, unaligned = scores
    assert aligned >= clean - 0.05 > unaligned + 0.1


def test_each_batch_gets_the_mean_and_deviation_of_the_mean_batch() -> None:
    table = measured(1).assign(flag=np.arange(48) % 5 == 0)
    runs = table.groupby("run")[COLUMNS]
    standard = (table[COLUMNS] - runs.transform("mean")) / runs.transform("std", ddof=0)
    wanted = np.c_[standard * runs.std(ddof=0).mean() + runs.mean().mean(), table.flag]
    found = mercer.gram(mercer.read(table, batch="run"), kernel="linear", scale="none", precision="double")
    assert_allclose(found, wanted @ wanted.T)


def test_a_known_batch_is_aligned_as_in_training_however_few_examples_come(tmp_path: Path) -> None:
    data = mercer.read(measured(30), batch="run")
    mercer.SVC().fit(data.X, data.y).save(tmp_path / "model")
    model = mercer.load(tmp_path / "model")
    wanted = model.decision_function(data)
    assert_allclose(model.decision_function(pickle.loads(pickle.dumps(data.X[[20]]))), wanted[[20]], rtol=1e-4)
    why = model.explain(data, label="well")
    assert_allclose([sum(parts) for parts in why.contributions], wanted - why.references, atol=1e-3)
    with pytest.warns(mercer.MercerWarning, match="name no batch"):
        model.predict(list(data.X))
    with pytest.warns(mercer.MercerWarning, match="`new` is aligned on only 1"):
        model.predict(mercer.read(measured(30)[:30].assign(run="new"), like=model))


def test_a_label_that_lies_between_batches_is_never_removed_silently() -> None:
    table = measured(30, has_effects=False)
    confounded = mercer.read(table.assign(run=table.label), batch="run")
    with pytest.warns(mercer.MercerWarning, match="explains 100% of the label.*not aligned"):
        model = mercer.SVC().fit(confounded)
    assert model.score(confounded, confounded.y) > 0.9
    mostly: Any = table.assign(run=(table.id % 2 == 0) ^ (table.id < 12))
    with pytest.warns(mercer.MercerWarning, match="explains 25% of the label.*removes that part"):
        mercer.SVC().fit(mercer.read(mostly, batch="run"))


def test_evaluation_aligns_each_batch_that_it_leaves_out(tmp_path: Path) -> None:
    measured(30).to_csv(tmp_path / "cells.csv", index=False)
    found = json.loads(native("evaluate", tmp_path / "cells.csv", "--batch", "run", "--json"))
    assert found["batches_left_out"]["score"] > 0.8
