"""`mercer libsvm` against LIBSVM itself: objectives, summaries, folds, and model files in both directions."""

import ctypes
import os
import platform
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import native
from numpy.typing import NDArray

# LIBSVM's threads spin while they wait, which is very slow on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")
svm = pytest.importorskip("libsvm.svm")
svmutil = pytest.importorskip("libsvm.svmutil")

Array = NDArray[np.float64]
Capture = pytest.CaptureFixture[str]

FORMULATIONS = ["-s 0 -c 3", "-s 1 -n 0.6", "-s 2 -n 0.3", "-s 3 -c 2 -p 0.2", "-s 4 -c 2 -n 0.4"]
KERNELS = ["-t 0", "-t 1 -d 2 -r 1 -g 0.3", "-t 2"]
SIGMOID = "-t 3 -g 0.05 -r -0.5"
glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="LIBSVM draws its folds from the C library")


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def run(words: str, code: int = 0) -> str:
    return native("libsvm", *words.split(), code=code)


def save(name: str, labels: Array, rows: Array, *, given: bool = False) -> None:
    with open(name, "w") as file:
        for serial, (label, row) in enumerate(zip(labels, rows, strict=False), 1):
            entries = [f"{j}:{value:.8g}" for j, value in enumerate(row, 1) if given or value]
            print(f"{label:g}", *[f"0:{serial}"] * given, *entries, file=file)


def make(flags: str, classes: tuple[int, ...] = (7, -2, 3)) -> None:
    """Writes the files `train` and `test` to suit `flags`. The classes are first seen in the order given."""
    random = np.random.default_rng(4)
    codes = np.arange(650) % len(classes)
    rows = np.round(random.normal(1, 1, (650, 6)) + 2.5 * np.eye(6)[codes], 3) * (random.random((650, 6)) < 0.8)
    labels = np.array(classes, dtype=float)[codes]
    if re.search("-s [34]", flags):
        labels = np.sin(rows[:, 0]) + 0.5 * rows[:, 1] + random.normal(0, 0.3, 650)
    if given := "-t 4" in flags:
        rows = np.exp(-0.2 * np.abs(rows[:, None] - rows[:150]).sum(axis=2))
    save("train", labels[:150], rows[:150], given=given)
    save("test", labels[150:], rows[150:], given=given)


def train_both(flags: str, capfd: Capture) -> tuple[str, str]:
    """Writes the models `ours` and `theirs`, and gives the two summaries."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).srand(1)
    labels, rows = svmutil.svm_read_problem("train")
    capfd.readouterr()
    model = svmutil.svm_train(svmutil.svm_problem(labels, rows, isKernel="-t 4" in flags), flags)
    if "-v" not in flags:
        svmutil.svm_save_model("theirs", model)
    return run(f"train {flags} train ours"), capfd.readouterr().out


def figures(summary: str, name: str) -> Array:
    return np.array(re.findall(rf"\b{name} ?= (-?[\d.]+)", summary), dtype=float)


def predict_both(model: str, flags: str = "") -> Array:
    """Checks that both programs say the same from `model`, and gives that."""
    run(f"predict {flags} test {model} out")
    rows, loaded = svmutil.svm_read_problem("test")[1], svmutil.svm_load_model(model)
    lines = Path("out").read_text().splitlines()
    if flags and loaded.get_svm_type() < 3:
        labels, _, shares = svmutil.svm_predict([], rows, loaded, f"-q {flags}")
        assert lines[1:] == [
            " ".join(f"{x:g}" for x in (label, *row)) for label, row in zip(labels, shares, strict=False)
        ]
        return np.array(shares)
    # svmutil.svm_predict overruns a buffer for nu-SVC with several classes, so the C function is called directly.
    nodes = [svm.gen_svm_nodearray(row, isKernel=0 in row)[0] for row in rows]
    labels = np.array([svm.libsvm.svm_predict(loaded, row) for row in nodes])
    np.testing.assert_allclose(np.array(lines, dtype=float), labels, rtol=0, atol=1e-9)
    return labels


def header(model: str) -> dict[str, list[str]]:
    lines = Path(model).read_text().split("SV\n")[0].splitlines()
    return {line.split()[0]: line.split()[1:] for line in lines}


@pytest.mark.parametrize("kernel", [*KERNELS, "-t 4"])
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_objectives_agree_and_models_are_exchanged(formulation: str, kernel: str, capfd: Capture) -> None:
    flags = f"{formulation} {kernel}"
    make(flags)
    ours, theirs = train_both(flags, capfd)
    assert re.findall(r"(\w+) =", ours) == re.findall(r"(\w+) =", theirs)
    assert len(figures(ours, "obj")) == (3 if re.search("-s [01]", flags) else 1)
    # nu-SVC prints its objective over the squared margin, which is known only to the tolerance. Its dual is without.
    units = [figures(text, "C") ** 2 if "-s 1" in flags else 1 for text in (ours, theirs)]
    np.testing.assert_allclose(figures(ours, "obj") / units[0], figures(theirs, "obj") / units[1], rtol=1e-4)
    for name in ("rho", "nu", "C", "epsilon"):
        np.testing.assert_allclose(figures(ours, name), figures(theirs, name), rtol=5e-3, atol=5e-3)
    for name in ("nSV", "nBSV"):
        np.testing.assert_allclose(figures(ours, name), figures(theirs, name), atol=2)
    assert list(header("ours")) == list(header("theirs"))
    for key in ("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "label"):
        assert header("ours").get(key) == header("theirs").get(key)
    assert np.mean(np.abs(predict_both("ours") - predict_both("theirs")) < 0.02) >= 0.998


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_sigmoid_models_are_exchanged(formulation: str, capfd: Capture) -> None:
    make(formulation)
    train_both(f"{formulation} {SIGMOID}", capfd)
    assert len(set(predict_both("ours"))) > 1
    assert len(set(predict_both("theirs"))) > 1


def test_sigmoid_meets_the_kkt_conditions() -> None:
    make("", (1, -1))
    run("train -t 3 -g 0.3 -r -1 -c 2 train ours")
    model, (labels, rows) = svmutil.svm_load_model("ours"), svmutil.svm_read_problem("train")
    alphas = {
        tuple(vector.items()): abs(own[0]) for vector, own in zip(model.get_SV(), model.get_sv_coef(), strict=False)
    }
    alpha = np.array([alphas.get(tuple(row.items()), 0) for row in rows])
    margins = np.ravel(svmutil.svm_predict(labels, rows, model, "-q")[2]) * labels
    assert np.count_nonzero(alpha) == model.get_nr_sv()
    assert margins[alpha < 2].min() >= 1 - 1e-3
    assert margins[alpha > 0].max() <= 1 + 1e-3


@pytest.mark.parametrize(("classes", "order"), [((-1, 1), "1 -1"), ((0, 1), "0 1"), ((-1, 1, 0), "-1 1 0")])
def test_label_order_and_class_weights(classes: tuple[int, ...], order: str, capfd: Capture) -> None:
    make("", classes)
    ours, theirs = train_both(f"-w{classes[0]} 4 -w1 0.5 -h 0 -m 1", capfd)
    assert header("ours")["label"] == header("theirs")["label"] == order.split()
    np.testing.assert_allclose(figures(ours, "obj"), figures(theirs, "obj"), rtol=1e-4)


@pytest.mark.parametrize("flags", [*FORMULATIONS, "-s 0 -t 4"])
def test_probability_models_are_exchanged(flags: str, capfd: Capture) -> None:
    make(flags)
    train_both(f"{flags} -b 1 -e 1e-5", capfd)
    assert list(header("ours")) == list(header("theirs"))
    assert predict_both("ours", "-b 1").shape == predict_both("theirs", "-b 1").shape
    if platform.libc_ver()[0] == "glibc":
        for key in ("probA", "probB"):
            ours, theirs = (np.array(header(model).get(key, []), dtype=float) for model in ("ours", "theirs"))
            np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_one_class_marks_split_the_training_data_alike(capfd: Capture) -> None:
    make("")
    summary = train_both("-s 2 -g 0.01 -b 1 -e 1e-5", capfd)[1]
    rows, model = svmutil.svm_read_problem("train")[1], svmutil.svm_load_model("theirs")
    values = np.sort(np.ravel(svmutil.svm_predict([], rows, model, "-q")[2]))
    marks = [np.array(header(name)["prob_density_marks"], dtype=float) for name in ("ours", "theirs")]
    # Free support vectors lie on the boundary, where rounding picks their side and so shifts the bins.
    free = figures(summary, "nSV") - figures(summary, "nBSV")
    assert np.abs(np.searchsorted(values, marks[0]) - np.searchsorted(values, marks[1])).max() <= free[0] < 7


@glibc
@pytest.mark.parametrize("flags", ["-s 0", "-s 1", "-s 3", "-s 4", "-t 4", "-b 1"])
def test_cross_validation_gives_the_same_figures(flags: str, capfd: Capture) -> None:
    make(flags)
    ours, theirs = train_both(f"{flags} -v 4 -e 1e-5 -q", capfd)
    assert re.sub(r"[\d.]+", "", ours) == re.sub(r"[\d.]+", "", theirs)
    for name in ("Accuracy", "error", "coefficient"):
        np.testing.assert_allclose(figures(ours, name), figures(theirs, name), rtol=1e-4)
    assert not Path("ours").exists()


@pytest.mark.parametrize(("flags", "classes"), [("-s 0", (5,)), ("-s 3 -p 100", (1, 2))])
def test_models_without_support_vectors(flags: str, classes: tuple[int, ...], capfd: Capture) -> None:
    make(flags, classes)
    train_both(flags, capfd)
    assert header("ours")["total_sv"] == ["0"]
    np.testing.assert_allclose(predict_both("ours"), predict_both("theirs"), atol=1e-6)


def test_default_name_quiet_and_summary() -> None:
    Path("data").mkdir()
    Path("data/tiny").write_text("1 1:1\n-1 1:-1\n")
    Path("test").write_text("1 1:2\n1 1:-3\n-1 1:-1 9:1\n")
    assert run("train -q data/tiny") == ""
    assert run("predict test tiny.model out") == "Accuracy = 66.6667% (2/3) (classification)\n"
    assert Path("out").read_text() == "1\n-1\n-1\n"


def test_scale_saves_and_restores_ranges() -> None:
    Path("train").write_text("1 1:2 2:5 4:3\n3 1:4 2:5\n7 1:8 2:5 4:-1\n")
    Path("test").write_text("4 1:11 3:2\n1 4:1\n")
    assert run("scale -y 0 3 -s range train") == "0 1:-1 4:1 \n1 1:-0.333333 4:-0.5 \n3 1:1 4:-1 \n"
    assert Path("range").read_text() == "y\n0 3\n1 7\nx\n-1 1\n1 2 8\n4 -1 3\n"
    assert run("scale -r range test") == "1.5 1:2 4:-0.5 \n0 1:-1.66667 \n"
    assert run("scale -l 0 -u 2 test") == "4 1:2 3:2 \n1 4:2 \n"


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("train -x 1 train out", 2, "unknown flag `-x`"),
        ("train -c 0 train out", 2, "-c needs a number above 0"),
        ("train train train", 2, "also an input"),
        ("train -s 1 -n 0.9 train out", 1, "infeasible"),
        ("train -t 4 train out", 1, "0:SERIAL"),
        ("predict train model model", 2, "also an input"),
        ("predict -b 1 train model out", 1, "-b 1"),
        ("predict train train out", 1, "train: line 1"),
        ("scale -s train train", 2, "also an input"),
        ("scale -r model train", 1, "model: line 1"),
        ("scale -l 1 -s out train", 2, "must be below"),
    ],
)
def test_refusals_change_no_file(words: str, code: int, message: str) -> None:
    Path("train").write_text("1 1:1\n1 1:2\n1 1:3\n-1 1:-1\n")
    run("train train model")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(words, code)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
