"""The self-tuning estimators take tables with text, dates and gaps."""

import datetime
import decimal
import pickle
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import native
from numpy.testing import assert_allclose, assert_array_equal

import mercer

pytestmark = pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
for_each_library = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])


def patients(rng: np.random.Generator, count: int) -> tuple[dict[str, list[Any]], np.ndarray]:
    """A table, and a value that goes by the dose, the ward, and whether the age is known."""
    dose = rng.uniform(0, 4, count)
    ward = rng.choice(["east", "west", "north"], count)
    has_age = rng.random(count) < 0.7
    table = {
        "row": list(range(count)),
        "dose": dose.tolist(),
        "ward": ward.tolist(),
        "age": [float(age) if known else None for age, known in zip(rng.integers(20, 80, count), has_age, strict=True)],
        "visit": [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in rng.integers(0, 700, count)],
    }
    return table, 3 * np.sin(dose) + 2 * (ward == "east") + has_age


@for_each_library
def test_a_frame_gives_the_model_of_its_file(make: Any, rng: np.random.Generator, tmp_path: Path) -> None:
    table, y = patients(rng, 120)
    pd.DataFrame(table | {"y": y}).to_csv(tmp_path / "train.csv", index=False)
    native("fit", tmp_path / "train.csv", "--label", "y", "-o", tmp_path / "m.mercer")
    new_table, truth = patients(rng, 50)
    new = make(new_table)
    expected = mercer.load(tmp_path / "m.mercer").predict(new)

    model = mercer.Regressor().fit(make(table), y)
    assert list(model.feature_names_in_) == list(table)
    assert model.score(new, truth) > 0.8
    model.save(tmp_path / "own.mercer")
    by_name = mercer.Regressor().fit(make(table | {"y": y}), "y")
    for twin in (model, by_name, mercer.load(tmp_path / "own.mercer"), pickle.loads(pickle.dumps(model))):
        assert_allclose(twin.predict(new), expected, atol=1e-6)


@for_each_library
def test_every_row_gets_a_prediction(make: Any, rng: np.random.Generator) -> None:
    table, y = patients(rng, 60)
    model = mercer.Regressor().fit(make(table), y)
    odd = make({"visit": [None, "2031-05-06"], "age": [None, 40], "ward": ["attic", None], "dose": [None, 1.0]})
    assert np.isfinite(model.predict(odd)).tolist() == [True, True]


@for_each_library
@pytest.mark.parametrize("held", [list, pd.Series, pl.Series])
def test_rows_without_a_label_are_left_out(make: Any, held: Any, rng: np.random.Generator) -> None:
    table = {"x": rng.normal(size=30).tolist(), "ward": ["east", "west", "west"] * 10}
    labels = ["high" if x > 0 else "low" for x in table["x"]]
    with pytest.warns(mercer.MercerWarning, match="left out 2 of 30 rows"):
        model = mercer.Classifier().fit(make(table), held([None, None, *labels[2:]]), sample_weight=np.ones(30))
    twin = mercer.Classifier().fit(make(table)[2:], labels[2:])
    assert_allclose(model.predict_proba(make(table)), twin.predict_proba(make(table)))


def test_a_frame_of_numbers_and_its_array_stand_in_for_each_other(rng: np.random.Generator) -> None:
    X = np.column_stack([np.arange(40.0), rng.normal(size=(40, 2))])
    named = pd.DataFrame(X, columns=["row", "time", "label"])
    for training in (named, pd.DataFrame(X)):
        model = mercer.Regressor().fit(training, X[:, 1])
        assert model.n_features_in_ == 3
        for new in (X, pd.DataFrame(X), named):
            assert_array_equal(model.predict(new), model.predict(training))


def test_the_look_alikes_stay_strict(rng: np.random.Generator) -> None:
    table, y = patients(rng, 20)
    with pytest.raises(ValueError, match="ward"):
        mercer.SVR().fit(pd.DataFrame(table)[["dose", "ward"]], y)
    with pytest.raises(ValueError, match="NaN"):
        mercer.KernelRidge().fit(pd.DataFrame(table)[["dose", "age"]], y)


def test_distances_are_no_kernel(rng: np.random.Generator) -> None:
    x = rng.normal(size=10)
    with pytest.raises(ValueError, match="distances"):
        mercer.Regressor(kind="precomputed").fit(abs(x[:, None] - x), x)


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_parquet_times_durations_and_decimals_have_their_values(unit: Any, tmp_path: Path) -> None:
    frame = pl.DataFrame(
        {
            "at": [datetime.time(6), datetime.time(12)],
            "stay": pl.Series([datetime.timedelta(hours=12), datetime.timedelta(days=-2)], dtype=pl.Duration(unit)),
            "sum": pl.Series([decimal.Decimal("-256.00"), decimal.Decimal("0.25")], dtype=pl.Decimal(38, 20)),
        }
    )
    frame.write_parquet(tmp_path / "table.parquet")
    assert_allclose(mercer.read(tmp_path / "table.parquet").X, [[0.25, 0.5, -256], [0.5, -2, 0.25]])


def test_parquet_uuids_are_spelled_as_usual(tmp_path: Path) -> None:
    pa = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    ids = [uuid.UUID(int=7), uuid.UUID(int=2**127 + 12345)]
    column = pa.array([it.bytes for it in ids], pa.uuid())
    parquet.write_table(pa.table({"id": column, "x": [1.0, 2.0]}), tmp_path / "table.parquet")
    assert mercer.read(tmp_path / "table.parquet").ids.tolist() == list(map(str, ids))


def test_importances_go_by_the_users_columns(rng: np.random.Generator, tmp_path: Path) -> None:
    table, y = patients(rng, 200)
    frame = pd.DataFrame(table).assign(noise=rng.normal(size=200))
    model = mercer.Regressor().fit(frame, y)
    shares = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["row"] == 0
    assert min(shares["dose"], shares["ward"], shares["age"]) > 3 * max(shares["visit"], shares["noise"])
    model.save(tmp_path / "m.mercer")
    assert_array_equal(mercer.load(tmp_path / "m.mercer").feature_importances_, model.feature_importances_)
    assert ">ward<" in model.report().html
    assert not hasattr(mercer.Regressor(kernel="linear").fit(frame, y), "feature_importances_")


def test_useless_columns_fade_and_the_printed_model_pastes_back(rng: np.random.Generator) -> None:
    X = rng.normal(size=(500, 22))
    y = np.sin(2 * X[:, 0]) + np.abs(X[:, 1])
    model = mercer.Regressor().fit(X[:300], y[:300])
    plain = mercer.Regressor(kernel="gaussian").fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.9 > 0.6 > plain.score(X[300:], y[300:])
    pasted = mercer.Regressor(embedding=model.embedding_, kernel=model.kernel_, learner=model.learner_)
    assert_allclose(pasted.fit(X[:300], y[:300]).predict(X[300:]), model.predict(X[300:]), atol=1e-3)


def test_weights_do_not_flatter_the_probabilities_of_noise(rng: np.random.Generator) -> None:
    X = rng.normal(size=(400, 150))
    model = mercer.Classifier().fit(X[:100], np.arange(100) % 2)
    assert model.predict_proba(X[100:]).max(axis=1).mean() < 0.62


def test_a_shift_in_a_column_of_no_weight_is_still_novel(rng: np.random.Generator) -> None:
    frame = pd.DataFrame(rng.normal(size=(300, 4))).add_prefix("x").assign(ward=rng.zipf(2, 300).clip(1, 30))
    frame["ward"] = "w" + frame.ward.astype(str)
    model = mercer.Regressor().fit(frame[:200], np.sin(2 * frame.x0[:200]))
    assert "rounds=0" not in model.embedding_
    assert np.median(model.novelty_p(frame[200:])) > 0.3
    assert np.median(model.novelty_p(frame[200:].assign(x3=6.0))) < 0.05


def test_evaluate_takes_a_frame_and_keeps_the_ids_of_its_rows(rng: np.random.Generator) -> None:
    table, y = patients(rng, 60)
    y[[0, 7]] = np.nan
    for arguments in ((pd.DataFrame(table), y), (pd.DataFrame(table | {"y": y}), "y")):
        result = mercer.evaluate(mercer.Regressor(), *arguments, folds=2)
        assert sorted(result.predictions["id"]) == [row for row in range(60) if row not in (0, 7)]
