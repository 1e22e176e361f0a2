"""Where a signal's readings lie: units, indexes, padding, the order of an array's axes, and what a file declares."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Labelled, native
from numpy.testing import assert_allclose, assert_array_equal

import mercer

WAVELENGTHS = 1100 + 4 * np.arange(30)


def products(X: Any) -> Any:
    return mercer.gram(X, embedding="l2:derivative=0", kernel="linear", scale="none", precision="double")


@pytest.fixture
def peaks(rng: np.random.Generator) -> Labelled:
    """Curves of 30 readings, with a peak in the first or in the second half."""
    y = np.arange(16) % 2
    return np.exp(-((np.arange(30) - 8 - 13 * y[:, None]) ** 2) / 9) + rng.normal(0, 0.03, (16, 30)), y


@pytest.mark.parametrize("heading", ["{} nm", "{}nm", "{}.0 (cm-1)", "{} cm⁻¹", "X{}_nm", "m/z {}"])
@pytest.mark.parametrize("step", [1, -1])
def test_headings_with_a_unit_are_an_axis(peaks: Labelled, heading: str, step: int, tmp_path: Path) -> None:
    X, y = peaks
    wanted = products([mercer.Signal(WAVELENGTHS, curve) for curve in X])
    frame = pd.DataFrame(X, columns=[heading.format(place) for place in WAVELENGTHS]).iloc[:, ::step]
    assert_allclose(products(frame), wanted)
    frame.assign(label=y).to_csv(tmp_path / "wide.csv", index=False)
    data = mercer.read(tmp_path / "wide.csv")
    assert data.kind == "signal"
    assert_allclose(products(data), wanted)


def test_numbered_features_are_no_axis(peaks: Labelled) -> None:
    assert mercer.read(pd.DataFrame(peaks[0], columns=[f"s{k}" for k in range(30)])).kind == "vector"


def test_a_header_in_another_unit_is_refused_though_its_numbers_fit(peaks: Labelled) -> None:
    def table(unit: str) -> pd.DataFrame:
        return pd.DataFrame(peaks[0], columns=[f"{place} {unit}" for place in WAVELENGTHS]).assign(label=peaks[1])

    model = mercer.SVC(embedding="l2:derivative=0").fit(mercer.read(table("nm")))
    with pytest.raises(ValueError, match="axis is in cm-1, but the training data's was in nm"):
        mercer.read(table("1/cm"), like=model)


@pytest.mark.parametrize("embedding", ["l2:derivative=0", "windows:features=256", "shapelets:count=64"])
def test_new_signals_must_be_in_the_training_unit(peaks: Labelled, embedding: str) -> None:
    X, y = peaks

    def along(axis: Any) -> list[mercer.Signal]:
        return [mercer.Signal(axis, curve) for curve in X]

    seconds = np.arange(30.0)
    model = mercer.SVC(embedding=embedding).fit(along(seconds), y)
    for factor in (1000, 1 / 60):
        with pytest.raises(ValueError, match="16 of the 16 signals seems to be in another unit"):
            model.predict(along(factor * seconds))
    with pytest.warns(mercer.MercerWarning, match="1 of the 17 signals"):
        model.predict([*along(seconds), mercer.Signal(1000 * seconds, X[0])])
    if embedding.startswith("l2"):
        with pytest.raises(ValueError, match="barely overlaps the training axis: signal 0 runs from 27 to 56"):
            model.predict(along(27 + seconds))
    else:
        assert_allclose(model.decision_function(along(27 + seconds)), model.decision_function(along(seconds)))


@pytest.mark.parametrize(
    ("index", "axis"),
    [
        (pd.to_datetime([0, 1, 5, 6], unit="D", utc=True), [0, 1, 5, 6]),
        (pd.to_timedelta([0, 12, 48, 60], unit="h"), [0, 0.5, 2, 2.5]),
        (pd.period_range("1970-01", periods=4, freq="M"), [0, 31, 59, 90]),
        (pd.Index([0.5, 0.1, 2.0, 7.0]), [0.5, 0.1, 2, 7]),
        (pd.Index([900, 904, 908, 920]), [900, 904, 908, 920]),
        (pd.Index([3, 4, 5, 9], name="day"), [3, 4, 5, 9]),
        (pd.Index(["9 nm", "7 nm", "4 nm", "3 nm"]), [9, 7, 4, 3]),
        (pd.Index(["a", "b", "c", "d"]), [0, 1, 2, 3]),
        (pd.Index([7, 7, 7, 7], name="id"), [0, 1, 2, 3]),
    ],
)
def test_a_pandas_index_is_the_axis(index: Any, axis: list[float], rng: np.random.Generator) -> None:
    values = rng.normal(size=(3, 4))
    wanted = products([mercer.Signal(axis, row) for row in values])
    assert_allclose(products([pd.Series(row, index) for row in values]), wanted)
    assert_allclose(products([pd.DataFrame({"level": row}, index) for row in values]), wanted)


@pytest.mark.parametrize("ids", [np.arange(24) // 8, np.arange(24) % 3], ids=["in blocks", "by turns"])
def test_the_row_numbers_of_a_long_frame_are_no_axis(ids: Any, rng: np.random.Generator) -> None:
    groups = [group for _, group in pd.Series(rng.normal(size=24)).groupby(ids)]
    assert_allclose(products(groups), products([group.to_numpy() for group in groups]))


@pytest.mark.parametrize("embedding", ["l2:derivative=0", "l2:derivative=2", "windows:features=256", "intervals"])
@pytest.mark.parametrize("side", ["after", "before"])
def test_padding_changes_nothing(peaks: Labelled, embedding: str, side: str) -> None:
    ragged = [curve[: 22 + i % 7] for i, curve in enumerate(peaks[0])]
    padded = np.full((16, 50), np.nan)
    for row, curve in zip(padded, ragged, strict=True):
        row[slice(len(curve)) if side == "after" else slice(-len(curve), None)] = curve
    wanted = mercer.SVC(embedding=embedding).fit(ragged, peaks[1]).decision_function(ragged)
    model = mercer.SVC(embedding=embedding).fit(padded, peaks[1])
    assert_allclose(model.decision_function(ragged), wanted, atol=1e-4)
    assert_allclose(model.decision_function(padded[:1]), wanted[:1], atol=1e-4)


def test_channels_may_come_before_readings(rng: np.random.Generator, tmp_path: Path) -> None:
    first = rng.normal(size=(5, 3, 40)).cumsum(axis=2)
    wanted = products(first.transpose(0, 2, 1))
    with pytest.warns(mercer.MercerWarning, match="3 channels of 40 readings"):
        assert_allclose(products(first), wanted)
    np.save(tmp_path / "first.npy", first)
    assert_allclose(products(mercer.read(tmp_path / "first.npy", kind="signal")), wanted)
    ragged = [signal[:, : 30 + i] for i, signal in enumerate(first)]
    assert_allclose(products(ragged), products([signal.T for signal in ragged]))


def test_short_signals_of_many_channels_stay_as_they_are(rng: np.random.Generator) -> None:
    X = rng.normal(size=(5, 1, 40)) + rng.normal(0, 0.1, (5, 6, 40))
    assert_allclose(products(X), products([mercer.Signal(np.arange(6), signal) for signal in X]))


@pytest.mark.parametrize(
    ("declaration", "labels", "task"),
    [
        ("@classLabel true " + " ".join(map(str, range(20))), [*range(20), 0, 0], "classify"),
        ("@targetLabel true", [1, 2, 3] * 8, "regress"),
        ("@classLabel true", [0.5 * k for k in range(20)], "regress"),
    ],
)
def test_a_ts_header_declares_the_task(declaration: str, labels: list[float], task: str, tmp_path: Path) -> None:
    rows = [f"{label},1,{i}:{label}" for i, label in enumerate(labels)]
    (tmp_path / "set.ts").write_text("\n".join(["@problemName set", declaration, "@data", *rows]))
    assert json.loads(native("inspect", tmp_path / "set.ts", "--json"))["task"] == task
    assert_array_equal(mercer.read(tmp_path / "set.ts").y, labels)


def test_an_arff_header_declares_classes(tmp_path: Path) -> None:
    codes = [str(10 * k) for k in range(20)]
    header = ["@relation set", "@attribute x numeric", f"@attribute y {{{','.join(codes)}}}", "@data"]
    (tmp_path / "set.arff").write_text("\n".join([*header, *(f"{i % 7},{code}" for i, code in enumerate(codes))]))
    assert json.loads(native("inspect", tmp_path / "set.arff", "--json"))["task"] == "classify"


def test_a_ucr_file_numbers_its_classes(rng: np.random.Generator, tmp_path: Path) -> None:
    np.savetxt(tmp_path / "set_TRAIN.tsv", np.c_[1 + np.arange(60) % 30, rng.normal(size=(60, 20))], "%g", "\t")
    assert json.loads(native("inspect", tmp_path / "set_TRAIN.tsv", "--json"))["task"] == "classify"


@pytest.mark.parametrize("container", [b"RIFX", b"RF64", b"BW64"])
def test_every_container_of_wav_holds_the_same_sound(container: bytes, tmp_path: Path) -> None:
    order = ">" if container == b"RIFX" else "<"
    samples = struct.pack(f"{order}3h", 16384, -32768, 8192)
    chunks = [b"fmt " + struct.pack(f"{order}IHHIIHH", 16, 1, 1, 4, 8, 2, 16)]
    if container == b"RIFX":
        chunks.append(b"data" + struct.pack(">I", 6) + samples)
    else:
        chunks.insert(0, b"ds64" + struct.pack("<IQQQI", 28, 0, 6, 3, 0))
        chunks += [b"data\xff\xff\xff\xff" + samples, b"LIST\x04\0\0\0INFO"]
    (tmp_path / "sound.wav").write_bytes(container + b"\xff\xff\xff\xffWAVE" + b"".join(chunks))
    sound = mercer.read(tmp_path / "sound.wav").X[0]
    assert_array_equal(sound.t, [0, 0.25, 0.5])
    assert_array_equal(np.ravel(sound.values), [0.5, -1, 0.25])
