"""A frame is read as the same table in a file is."""

import datetime
import json
import pickle
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import native
from numpy.testing import assert_array_equal, assert_equal

import mercer

Table = dict[str, list[Any]]
for_each_library = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])

X = [0.1, 1 / 3, -2.5e-7, 4.0, 1e20, 6.5]
Y = [3, -1, 4, 1, 5, 9]
GAPPY = [1.5, None, 2.5, 4.0, None, 0.5]
LABELS = ["a", "b", "a", "b", "a", "b"]
# Two examples, whose rows are interleaved.
LONG = {"id": ["q", "p", "q", "p", "q", "p"], "label": LABELS}
DAYS = [datetime.date(2024, 1, day) for day in (5, 1, 2, 9, 30, 4)]
MOMENTS = [datetime.datetime(2024, 1, 1, hour, 30, 15, 250_000) for hour in (5, 1, 2, 9, 23, 4)]
TOKYO = datetime.timezone(datetime.timedelta(hours=9))
AWKWARD = ['say "hi", twice', "café", "two\nlines", "# no remark", "semi;colon", "plain words"]

# The kind that each table should be read as, the table, and the options.
LAYOUTS: dict[str, tuple[str, Table, dict[str, Any]]] = {
    "vectors": ("vector", {"label": LABELS, "x": X, "y": Y}, {}),
    "vectors without labels": ("vector", {"x": X, "y": Y}, {}),
    "vectors with roles": (
        "vector",
        {"name": list("uvwxyz"), "sick": [True, False] * 3, "site": [1, 1, 2, 2, 3, 3], "w": X[::-1], "y": Y},
        {"id": "name", "label": "sick", "group": "site", "drop": ["w"]},
    ),
    "weighted vectors": ("vector", {"label": X, "w": [0.5, 2.0, 1.0, 3.0, 2.0, 1.0], "y": Y}, {"example_weight": "w"}),
    "several targets": ("vector", {"u": X, "v": X[::-1], "y": Y}, {"label": ["u", "v"]}),
    "categories": ("vector", {"label": Y, "sex": list("ffmmfm"), "x": X}, {}),
    "coded categories": ("vector", {"label": LABELS, "ward": [7, 7, 8, 8, 9, 9], "x": X}, {"categorical": "ward"}),
    "booleans": ("vector", {"label": LABELS, "smokes": [True, False, False, True, True, True], "x": X}, {}),
    "imputed gaps": (
        "vector",
        {
            "label": LABELS,
            "x": GAPPY,
            "n": [1, 2, None, 4, 5, 6],
            "sex": ["f", "f", "m", None, "f", "m"],
            "smokes": [None, True, False, True, True, False],
        },
        {"missing": "impute"},
    ),
    "marked gaps": ("vector", {"label": LABELS, "x": GAPPY, "sex": ["f", "f", "m", None, "f", "m"]}, {}),
    "dates": ("vector", {"label": LABELS, "day": DAYS, "when": MOMENTS}, {}),
    "dropped gaps": ("vector", {"id": list("uvwxyz"), "label": LABELS, "x": GAPPY, "y": Y}, {"missing": "drop"}),
    "bags": ("distribution", LONG | {"x": X, "y": Y}, {}),
    "bags by date": ("distribution", {"day": DAYS[:2] * 3, "label": LABELS, "x": X}, {"id": "day"}),
    "weighted bags": ("distribution", LONG | {"x": X, "w": [1, 2, 3, 4, 5, 6]}, {"weight": "w"}),
    "transformed bags": ("distribution", LONG | {"x": X, "y": Y}, {"arcsinh": 2, "subsample": 2, "columns": ["y"]}),
    "bags with covariates": ("mixed", LONG | {"x": X, "age": [30, 50] * 3}, {"covariates": "age"}),
    "histograms": (
        "histogram",
        LONG | {"low": [0, 0, 1, 1, 3, 3], "high": [1, 1, 3, 3, 4, 4], "count": [4, 1, 5, 9, 0, 6]},
        {},
    ),
    "wide histograms": ("histogram", {"label": ["a", "b"], "0-10": [1, 2], "10-20": [3, 0], "20-50": [5, 6]}, {}),
    "signals": ("signal", LONG | {"t": Y, "v": X}, {}),
    "signals with gaps": ("signal", LONG | {"t": Y, "u": X, "v": GAPPY}, {}),
    "signals by date": ("signal", LONG | {"time": DAYS, "v": X}, {}),
    "signals by moment": ("signal", LONG | {"when": MOMENTS, "v": X}, {"time": "when"}),
    "signals in a time zone": ("signal", LONG | {"t": [it.replace(tzinfo=TOKYO) for it in MOMENTS], "v": X}, {}),
    "signals by time of day": ("signal", LONG | {"t": [it.time() for it in MOMENTS], "v": X}, {}),
    "wide signals": ("signal", {"label": LABELS, "850": X, "852.5": Y, "860": X[::-1]}, {}),
    "strings": ("string", {"label": LABELS, "text": AWKWARD}, {}),
    "trees": ("tree", {"label": ["a", "b"], "text": ["(S (N a) (V b))", "(S (N a))"]}, {}),
    "kernel values": ("precomputed", {"id": ["p", "q"], "p": [1.0, 0.25], "q": [0.25, 1.0]}, {}),
}


def read_and_listen(source: Any, options: dict[str, Any]) -> tuple[mercer.Data, int]:
    """The data, and the number of warnings that reading it drew."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        data = mercer.read(source, **options)
    return data, sum(warning.category is mercer.MercerWarning for warning in caught)


def assert_same(got: mercer.Data, want: mercer.Data) -> None:
    assert (got.kind, got.columns) == (want.kind, want.columns)
    assert_equal(contents(got.X), contents(want.X))
    assert_equal(got.weights, want.weights)
    for name in ("ids", "groups", "y"):
        assert_equal(as_in_a_file(getattr(got, name)), as_in_a_file(getattr(want, name)), name)


def contents(X: Any) -> Any:
    """A matrix, or all the arrays of `Examples`."""
    return X.__getstate__()[0] if isinstance(X, mercer.Examples) else X


def as_in_a_file(values: Any) -> Any:
    """pandas writes `True` where polars writes `true`."""
    return None if values is None else np.char.lower(values.astype(str)).tolist()


def save(frame: Any, path: Path) -> Path:
    if isinstance(frame, pd.DataFrame):
        frame.to_csv(path, index=False)
    else:
        frame.write_csv(path)
    return path


@for_each_library
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_frame_reads_as_its_file(make: Any, layout: str, tmp_path: Path) -> None:
    kind, table, options = LAYOUTS[layout]
    frame = make(table)
    from_file, file_warnings = read_and_listen(save(frame, tmp_path / "table.csv"), options)
    from_frame, frame_warnings = read_and_listen(frame, options)
    assert (from_frame.kind, frame_warnings) == (kind, file_warnings)
    assert_same(from_frame, from_file)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"label": LABELS, "sex": list("ffmmfm"), "n": Y}).astype(
            {"label": "category", "sex": "category", "n": "Int8"}
        ),
        pd.DataFrame({"label": LABELS, "sex": list("ffmmfm"), "n": Y}, index=[9, 9, 7, 3, 2, 1]).astype(object),
        pl.DataFrame({"label": LABELS, "sex": list("ffmmfm"), "n": Y}).cast(
            {"label": pl.Categorical, "sex": pl.Enum(["m", "f"]), "n": pl.Float32}
        ),
    ],
    ids=["pandas categories", "pandas objects", "polars categories"],
)
def test_the_type_of_a_column_does_not_change_its_values(frame: Any, tmp_path: Path) -> None:
    data = mercer.read(frame)
    assert data.columns == ["sex=f", "sex=m", "n"]
    assert_same(data, mercer.read(save(frame, tmp_path / "table.csv")))


@for_each_library
def test_a_sample_sheet_reads_as_its_file(make: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"x,y\n1,2\n3,{ord(name)}\n")
    frame = make({"file": ["a.csv", "b.csv"], "label": [0, 1], "age": [30, 50]})
    options = {"covariates": "age"}
    assert_same(mercer.read(frame, **options), mercer.read(save(frame, tmp_path / "sheet.csv"), **options))


@for_each_library
def test_a_frame_is_prepared_as_a_models_file_was(make: Any, tmp_path: Path) -> None:
    table = {"label": LABELS, "x": GAPPY, "sex": list("ffmmfm")}
    with pytest.warns(mercer.MercerWarning, match="filled in"):
        data = mercer.read(save(make(table), tmp_path / "table.csv"), missing="impute")
    model = mercer.SVC().fit(data)
    with pytest.warns(mercer.MercerWarning, match="filled in"):
        new = mercer.read(make({"sex": table["sex"][:2], "x": GAPPY[:2]}), like=model)
    assert_array_equal(new.X, data.X[:2])


@for_each_library
@pytest.mark.parametrize("values", [[7, 3], [0.1, 2.0], [True, False], ["007", "7"], DAYS[:2], MOMENTS[:2]], ids=repr)
def test_ids_labels_and_groups_keep_their_types(make: Any, values: list[Any]) -> None:
    frame = make({"id": values * 2, "label": values * 2, "site": values * 2, "x": X[:4]})
    data = mercer.read(frame, group="site")
    for found in (data.ids, data.y, data.groups):
        # pandas 2 keeps moments in nanoseconds, which `tolist` would give as integers.
        is_fine = found.dtype == "datetime64[ns]"
        assert (found.astype("datetime64[us]") if is_fine else found).tolist() == values


@for_each_library
def test_a_gap_is_refused_with_its_row_and_column(make: Any) -> None:
    with pytest.raises(ValueError, match=r'the frame: row 1 .*column `x`.*missing="impute"'):
        mercer.read(make({"x": GAPPY, "y": Y}), missing="refuse")


@pytest.mark.parametrize("width", [4, 25])
def test_the_frame_of_an_array_holds_vectors(width: int) -> None:
    # Under these names in a file, one would be a kernel matrix and the other signals.
    array = np.eye(width) if width == 4 else np.random.default_rng(0).normal(size=(6, width))
    data = mercer.read(pd.DataFrame(array))
    assert (data.kind, data.ids.tolist()) == ("vector", list(range(len(array))))
    assert_array_equal(data.X, array)
    assert_array_equal(mercer.read(pd.DataFrame(array), label=0, drop=[1]).X, array[:, 2:])
    assert mercer.read(pd.DataFrame(array), kind="signal").kind == "signal"


@for_each_library
def test_a_name_may_hold_a_comma(make: Any) -> None:
    frame = make({"sick, or not": LABELS, "weight, kg": X, "height, m": Y})
    assert mercer.read(frame, label="sick, or not", drop=["weight, kg"]).columns == ["height, m"]
    assert mercer.read(frame, label="sick, or not", columns=["weight, kg"]).columns == ["weight, kg"]


@pytest.mark.filterwarnings("ignore:.*filled in", r"ignore:\[no-skill\]")
def test_evaluate_fills_gaps_inside_each_fold_as_the_command_does(rng: np.random.Generator, tmp_path: Path) -> None:
    x = rng.normal(size=30)
    frame = pd.DataFrame({"label": x, "x": np.where(np.arange(30) % 3, x, np.nan), "sex": list("ffm" * 10)})
    choices = {"kernel": "gaussian:gamma=1", "learner": "ridge:alpha=0.1"}
    flags = [f"--{name}={value}" for name, value in choices.items()]
    printed = native("evaluate", save(frame, tmp_path / "table.csv"), "--missing", "impute", "--json", *flags)

    def score(data: mercer.Data) -> float:
        return mercer.evaluate(mercer.Regressor(**choices), data).score

    data = mercer.read(frame, missing="impute")
    assert score(data) == score(pickle.loads(pickle.dumps(data))) == pytest.approx(json.loads(printed)["score"])
    # Another matrix may have its gaps elsewhere, so it is taken as it is.
    assert score(replace(data, X=data.X.copy())) != score(data)
