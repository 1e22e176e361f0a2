"""Measures Mercer on signals: scores with no options, indifference to the grid, and the cost of an L2 Gram matrix.

usage: signals.py PATH_TO_MERCER [scores] [resampling] [memory] [speed]

`scores` and `resampling` read the data sets under $MERCER_SHARED/data/signals. `speed` needs the Python package.
The exit status is 1 if a target is missed.
"""

import argparse
import csv
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import Measured, best, measure

Floats = NDArray[np.float64]
Row = list[str]

# Accuracy or R² in percent. The last set has no target.
TARGETS = {
    "GunPoint": 98.0,
    "PickupGestureWiimoteZ": 72.0,
    "ItalyPowerDemand": 95.0,
    "JapaneseVowels": 97.5,
    "phoneme": 90.0,
    "growth": 93.0,
    "Tecator": 99.5,
    "bone": 0.0,
}
FIT_SECONDS = 30.0
# Each line of the report, and whether it meets its target.
Findings = Iterator[tuple[str, bool]]


@dataclass
class Bench:
    binary: str
    scratch: Path

    def run(self, *arguments: str | Path) -> Measured:
        return measure(self.binary, *arguments, "--quiet")

    def write(self, name: str, rows: Iterable[Iterable[object]]) -> Path:
        with (self.scratch / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return self.scratch / name

    def fit(self, train: Path) -> tuple[str, float]:
        """Fits with no options, and gives the chosen embedding and the seconds taken."""
        fitted = self.run("fit", train, "-o", self.scratch / "model", "--json")
        return json.loads(fitted.output)["embedding"], fitted.seconds

    def predict(self, test: Path) -> list[tuple[str, str]]:
        """The label and the last model's prediction of each signal."""
        labels = {row[0]: row[1] for row in read(test)[1:]}
        rows = list(csv.reader(self.run("predict", self.scratch / "model", test).output.splitlines()))
        return [(labels[row[0]], row[1]) for row in rows[1:]]


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.reader(file))


def folder(name: str) -> Path:
    if "MERCER_SHARED" not in os.environ:
        sys.exit("set MERCER_SHARED to the folder that holds data/signals")
    return Path(os.environ["MERCER_SHARED"]) / "data" / "signals" / name


def splits(bench: Bench, name: str) -> Iterator[tuple[Path, Path]]:
    """The set's own split, or else its five folds."""
    data = folder(name)
    if (data / "test.csv").exists():
        yield data / "train.csv", data / "test.csv"
        return
    header, *rows = read(data / "all.csv")
    folds = {row[0]: row[1] for row in read(data / "folds.csv")[1:]}
    for fold in sorted(set(folds.values())):
        yield (
            bench.write("train.csv", [header, *(row for row in rows if folds[row[0]] != fold)]),
            bench.write("test.csv", [header, *(row for row in rows if folds[row[0]] == fold)]),
        )


def r_squared(pairs: list[tuple[str, str]]) -> float:
    truth, predicted = np.array(pairs, dtype=float).T
    return float(100 * (1 - np.mean((truth - predicted) ** 2) / truth.var()))


def accuracy(pairs: list[tuple[str, str]]) -> float:
    return 100 * sum(truth == predicted for truth, predicted in pairs) / len(pairs)


def scores(bench: Bench) -> Findings:
    for name, target in TARGETS.items():
        pairs, fits = [], []
        for train, test in splits(bench, name):
            fits.append(bench.fit(train))
            pairs += bench.predict(test)
        score = r_squared(pairs) if name == "Tecator" else accuracy(pairs)
        seconds = max(fit[1] for fit in fits)
        line = f"{name}: {score:.2f} (target {target or 'none'}), fit in {seconds:.1f} s, {fits[0][0]}"
        yield line, score >= target and seconds <= FIT_SECONDS


def resampling(bench: Bench) -> Findings:
    """Reads each Tecator test spectrum again, between its readings, on an uneven grid of its own."""
    random, data = np.random.default_rng(0), folder("Tecator")
    grids: dict[str, Callable[[], Floats]] = {
        "100 jittered readings": lambda: np.r_[0, np.arange(1, 99) + random.uniform(-0.45, 0.45, 98), 99],
        "100 random readings": lambda: np.r_[0, np.sort(random.uniform(0, 99, 98)), 99],
        "150 random readings": lambda: np.r_[0, np.sort(random.uniform(0, 99, 148)), 99],
        "300 random readings": lambda: np.r_[0, np.sort(random.uniform(0, 99, 298)), 99],
    }
    header, *rows = read(data / "test.csv")
    spectra: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        spectra.setdefault((row[0], row[1]), []).append(row[2:])
    bench.fit(data / "train.csv")
    before = r_squared(bench.predict(data / "test.csv"))
    for name, grid in grids.items():
        table: list[Iterable[object]] = [header]
        for key, readings in spectra.items():
            places, (axis, values) = grid(), np.array(readings, dtype=float).T
            table += [(*key, *reading) for reading in zip(places, np.interp(places, axis, values), strict=True)]
        after = r_squared(bench.predict(bench.write("resampled.csv", table)))
        yield f"Tecator on {name}: R² {before:.2f} -> {after:.2f} (target within 0.5)", abs(after - before) < 0.5


def memory(bench: Bench) -> Findings:
    """Peak memory with a different grid for every signal. A table over the union of the grids would need 4 GB."""
    random, peaks = np.random.default_rng(0), []
    for length in (250, 500):
        readings = ((i, *pair) for i in range(1000) for pair in random.random((length, 2)).tolist())
        data = bench.write("ragged.csv", (row for part in ([("id", "t", "v")], readings) for row in part))
        options = ["--embedding", "l2", "--kernel", "linear", "-o", str(bench.scratch / "gram.npy")]
        peaks.append(bench.run("gram", data, *options).megabytes * 2**20)
    line = f"1,000 grids of 250 and 500 readings: {peaks[0] / 1e6:.0f} and {peaks[1] / 1e6:.0f} MB"
    yield f"{line} (target under 400 bytes a reading)", peaks[1] < 400 * 500_000


def speed(bench: Bench) -> Findings:
    from mercer import gram

    table = np.random.default_rng(0).normal(size=(1000, 500))
    # numpy's threads spin for a while after a product, so they go last.
    ours = 1e3 * best(lambda: gram(table, embedding="l2", kernel="linear", scale="none"), 30)[0]
    theirs = 1e3 * best(lambda: table @ table.T, 30)[0]
    line = f"L2 Gram of 1,000 x 500: {ours:.1f} ms, numpy {theirs:.1f} ms, ratio {ours / theirs:.2f} (target 1.5)"
    yield line, ours <= 1.5 * theirs


def main() -> int:
    parts = {part.__name__: part for part in (scores, resampling, memory, speed)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)}")
    if not arguments.parts and "MERCER_SHARED" not in os.environ:
        print("skipped the public sets, as MERCER_SHARED is not set")
        arguments.parts = ["memory", "speed"]
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            for line, met in parts[name](Bench(arguments.binary, Path(scratch))):
                print("ok    " if met else "MISSED", line, flush=True)
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
