"""Measures the default for signals beside aeon's MiniRocket, and the default for spectra beside tuned PLS.

usage: signal_peers.py PATH_TO_MERCER [minirocket] [pls] [scaling] [--sets NAME ...] [--threads N]

`minirocket` and `pls` read $MERCER_SHARED/data/signals and $MERCER_SHARED/data/spectra. All parts call the Python
package, so reading files is not timed. The exit status is 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits
from timing import best, cores

import mercer

Floats = NDArray[np.float64]
# Each line of the report, and whether it meets its target.
Findings = Iterator[tuple[str, bool]]

MOST_COMPONENTS = 25


@dataclass
class Bench:
    #: The data sets to run, or none for all.
    sets: list[str]
    threads: int

    def folders(self, family: str) -> list[Path]:
        if "MERCER_SHARED" not in os.environ:
            sys.exit(f"set MERCER_SHARED to the folder that holds data/{family}")
        found = sorted((Path(os.environ["MERCER_SHARED"]) / "data" / family).iterdir())
        return [folder for folder in found if folder.is_dir() and (not self.sets or folder.name in self.sets)]


def fit_and_predict(model: Any, X: Any, y: Any, new: Any) -> Any:
    return model.fit(X, y).predict(new)


def padded(signals: Any, length: int) -> Floats:
    """Signals as aeon takes them: a row a channel, and one length, which zeros make up."""
    return np.array([np.pad(signal.values, ((0, length - len(signal.t)), (0, 0))).T for signal in signals])


def minirocket(bench: Bench) -> Findings:
    from aeon.classification.convolution_based import MiniRocketClassifier

    peer = MiniRocketClassifier(n_jobs=bench.threads, random_state=0)
    # Numba compiles once for one channel, and once for several.
    for channels in (1, 2):
        noise = np.random.default_rng(0).normal(size=(10, channels, 30))
        fit_and_predict(peer, noise, np.arange(10) % 2, noise)

    rows = []
    for folder in bench.folders("signals"):
        # The test file's name sorts before the training file's.
        paths = sorted(folder.glob("*.ts"))
        # Only the header tells a regression, since classes may be spelled `1.0`.
        if not paths or "@targetlabel true" in paths[0].read_text().lower():
            continue
        test, train = map(mercer.read, paths)
        length = max(len(signal.t) for signal in (*train.X, *test.X))
        jobs = [
            partial(fit_and_predict, mercer.Classifier(n_jobs=bench.threads), train.X, train.y, test.X),
            partial(fit_and_predict, peer, padded(train.X, length), train.y, padded(test.X, length)),
        ]
        timed = [best(job, 2) for job in jobs]
        rows.append([value for seconds, predicted in timed for value in (100 * np.mean(predicted == test.y), seconds)])
        yield "{}: {:.1f}% in {:.2f} s; MiniRocket {:.1f}% in {:.2f} s".format(folder.name, *rows[-1]), True
    accuracy, _, peer_accuracy, _ = np.mean(rows, axis=0)
    _, seconds, _, peer_seconds = np.sum(rows, axis=0)
    line = (
        f"{len(rows)} sets: {accuracy:.1f}% in {seconds:.1f} s; MiniRocket {peer_accuracy:.1f}% in {peer_seconds:.1f} s"
    )
    yield f"{line} (target no slower)", bool(seconds <= peer_seconds)


def pls_predictions(X: Floats, y: Floats, new: Floats) -> Floats:
    """A column for each number of components. The components are nested, so one fit gives them all."""
    pls = PLSRegression(min(MOST_COMPONENTS, len(y) // 2), scale=False).fit(X, y)
    return np.asarray(y.mean() + np.cumsum(pls.transform(new) * pls.y_loadings_, axis=1))


def tuned_pls(X: Floats, y: Floats, train: Any, test: Any) -> Floats:
    """PLS with its preprocessing and its number of components chosen by ten folds."""
    variates = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    trials = []
    for spectra in (X, variates):
        for view in (spectra, *(savgol_filter(spectra, 15, 2, deriv=order) for order in (1, 2))):
            squares = []
            for inner in KFold(10, shuffle=True, random_state=0).split(train):
                fitted, held = (train[places] for places in inner)
                errors = pls_predictions(view[fitted], y[fitted], view[held]) - y[held, None]
                squares.append((errors**2).sum(axis=0))
            totals = [sum(folds) for folds in zip(*squares, strict=False)]
            trials.append((min(totals), pls_predictions(view[train], y[train], view[test])[:, np.argmin(totals)]))
    return min(trials, key=lambda trial: trial[0])[1]


def pls(bench: Bench) -> Findings:
    ratios = []
    for folder in bench.folders("spectra"):
        parts = [mercer.read(folder / name) for name in ("train.csv", "test.csv")]
        signals = [signal for part in parts for signal in part.X]
        X = np.array([np.ravel(signal.values) for signal in signals])
        y = np.concatenate([part.y for part in parts])
        ours, theirs = np.empty((2, len(y)))
        for fold in range(5):
            train, test = (np.flatnonzero((np.arange(len(y)) % 5 == fold) == is_held) for is_held in (False, True))
            model = mercer.Regressor(n_jobs=bench.threads).fit([signals[i] for i in train], y[train])
            ours[test] = model.predict([signals[i] for i in test])
            theirs[test] = tuned_pls(X, y, train, test)
        error, peer_error = (np.sqrt(np.mean((predicted - y) ** 2)) for predicted in (ours, theirs))
        ratios.append(error / peer_error)
        line = f"{folder.name}: RMSE {error:.3f}; PLS {peer_error:.3f}; ratio {ratios[-1]:.2f} (target 1.05)"
        yield line, bool(ratios[-1] <= 1.05)
    yield f"mean ratio {np.mean(ratios):.2f} (target 0.92)", bool(np.mean(ratios) <= 0.92)


def scaling(bench: Bench) -> Findings:
    """Time against the length and the number of signals, and the time for one signal from an opened model."""
    for count, length in ((200, 500), (200, 8000), (3200, 500)):
        X = np.random.default_rng(0).normal(size=(count, length)).cumsum(axis=1)
        start = time.perf_counter()
        model = mercer.Classifier(kind="signal", n_jobs=bench.threads).fit(X, X[:, -1] > 0)
        seconds = time.perf_counter() - start
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch, "model"))
            opened = mercer.load(Path(scratch, "model"))
        one = best(partial(opened.predict, X[:1]), 10)[0]
        line = f"{count} signals of {length}: fit in {seconds:.2f} s, one predicted in {1e3 * one:.1f} ms"
        yield f"{line} (target a twentieth of the fit)", one < seconds / 20


def main() -> int:
    parts = {part.__name__: part for part in (minirocket, pls, scaling)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary")
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--threads", type=int, default=cores())
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)}")
    if not arguments.parts and "MERCER_SHARED" not in os.environ:
        print("skipped the public sets, as MERCER_SHARED is not set")
        arguments.parts = ["scaling"]
    # Findings about the data are no part of a timing.
    warnings.simplefilter("ignore", mercer.MercerWarning)
    missed = False
    with threadpool_limits(arguments.threads):
        for name in arguments.parts or parts:
            for line, met in parts[name](Bench(arguments.sets, arguments.threads)):
                print("ok    " if met else "MISSED", line, flush=True)
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
