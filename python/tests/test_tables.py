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
