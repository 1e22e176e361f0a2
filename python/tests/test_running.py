"""Threads, signals, forks, progress, errors and the examples."""

import multiprocessing
import pickle
import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Command, Labelled
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_score

import mercer
from mercer import _session


@pytest.fixture
def interruptible():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_ends_a_fit_during_which_other_threads_run(
    rng: np.random.Generator, bags: Labelled, monkeypatch: pytest.MonkeyPatch
) -> None:
    # Only a thread that gets the GIL during the fit can send the signal, and the fit would take many minutes.
    started = threading.Event()
    monkeypatch.setattr(_session.Listener, "progress", lambda *_: started.set())

    def interrupt() -> None:
        started.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    model = mercer.SVC(C=1e4, gamma=0.1)
    with pytest.raises(KeyboardInterrupt):
        model.fit(rng.normal(size=(100_000, 10)), rng.integers(0, 2, 100_000))
    assert model.fit(*bags).score(*bags) > 0.9


def scores(bags: Labelled) -> Any:
    return mercer.SVC().fit(*bags).decision_function(bags[0])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_works_after_a_fork(bags: Labelled) -> None:
    before = scores(bags)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(scores, [bags]).get(timeout=120), before)


def test_it_works_under_joblib(bags: Labelled) -> None:
    X, model = mercer.Examples(bags[0]), mercer.SVC()
    assert_array_equal(*(cross_val_score(model, X, bags[1], cv=2, n_jobs=jobs, scoring="roc_auc") for jobs in (1, 2)))


def test_the_model_does_not_depend_on_the_threads(bags: Labelled) -> None:
    assert len({pickle.dumps(mercer.Classifier(n_jobs=jobs).fit(*bags)._model) for jobs in (1, 3, -1)}) == 1


@pytest.mark.parametrize(
    ("terminal", "verbose", "shown"),
    [(True, None, True), (False, None, False), (False, True, True), (True, False, False)],
)
def test_progress_shows_where_someone_watches(
    terminal: bool, verbose: bool | None, shown: bool, bags: Labelled, capsys: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_session, "_PATIENCE", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    mercer.Classifier(verbose=verbose).fit(*bags)
    printed = capsys.readouterr()
    assert (printed.out, "%" in printed.err, printed.err.endswith(" \r")) == ("", shown, shown)


def test_the_cores_warnings_are_pythons(bags: Labelled) -> None:
    with pytest.warns(mercer.MercerWarning, match="class `odd` has one example"):
        mercer.Classifier().fit(bags[0], ["odd", *bags[1][1:]])


@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        ({"embedding": "meen"}, ValueError, "unknown embedding `meen`"),
        ({"learner": "svc:c=-1"}, ValueError, "out of range"),
        ({"learner": "ridge"}, ValueError, "the task is `classify`"),
        ({"kernel": 3}, TypeError, "the kernel must be"),
        ({"folds": -1}, ValueError, "folds must be"),
        ({"kind": "bag"}, ValueError, "unknown kind"),
        ({"memory": "lots"}, ValueError, "memory must be"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be"),
    ],
)
def test_bad_parameters_are_refused(keys: dict[str, Any], error: type[Exception], message: str, bags: Labelled) -> None:
    with pytest.raises(error, match=message):
        mercer.Classifier(**keys).fit(*bags)


def test_work_beyond_the_budget_is_a_memory_error() -> None:
    with pytest.raises(MemoryError, match=r"budget of 1\.0 MiB"):
        mercer.gram(np.ones((1000, 1)), memory="1M")


def test_the_command_has_its_exit_codes_and_does_not_import_scikit_learn(command: Command) -> None:
    assert mercer.__version__ in command("--version")
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "mercer", "fit"], capture_output=True, text=True)
    assert (done.returncode, "sklearn" in done.stderr) == (2, False)


@pytest.mark.parametrize(
    "example", sorted((Path(__file__).parents[1] / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_the_examples_run(example: Path, capsys: Any) -> None:
    runpy.run_path(str(example), run_name="__main__")
    assert "accuracy" in capsys.readouterr().out
