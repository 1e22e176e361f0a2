"""Scores of `mercer` with no options on the public bag sets, beside a plain numpy build of the same kernel."""

from __future__ import annotations

import csv
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

# Accuracy or R², in percent, of the Gaussian-type kernel in numpy with scikit-learn's learners, on the same splits.
REFERENCE = {
    "digits_points": 96.7,
    "mnist_points": 94.8,
    "musk1": 87.0,
    "musk2": 88.2,
    "elephant": 82.0,
    "fox": 59.0,
    "tiger": 85.0,
    "castles": 38.2,
    "hiv_flowtype": 93.8,
    "japanese_vowels": 97.6,
    "chem97_schools": 52.3,
}
REGRESSION = {"chem97_schools"}


def splits(folder: Path, scratch: Path) -> Iterator[tuple[Path, Path]]:
    """The set's training and test file, or a pair for each of its given folds."""
    if (folder / "train.csv").exists():
        yield folder / "train.csv", folder / "test.csv"
        return
    folds = dict(list(csv.reader((folder / "folds.csv").read_text().splitlines()))[1:])
    header, *lines = (folder / "all.csv").read_text().splitlines(keepends=True)
    for fold in sorted(set(folds.values())):
        for name, inside in (("train.csv", False), ("test.csv", True)):
            rows = (line for line in lines if (folds[line.split(",", 1)[0]] == fold) == inside)
            (scratch / name).write_text(header + "".join(rows))
        yield scratch / "train.csv", scratch / "test.csv"


def score(binary: str, folder: Path, flags: list[str]) -> float:
    """Accuracy or R², in percent, over all held-out predictions."""
    pairs: list[tuple[str, str]] = []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "model.mercer"
        for train, test in splits(folder, Path(scratch)):
            subprocess.run([binary, "fit", train, "-o", model, *flags], check=True, capture_output=True)
            text = subprocess.run([binary, "predict", model, test], check=True, capture_output=True, text=True).stdout
            truth = {row["id"]: row["label"] for row in csv.DictReader(test.read_text().splitlines())}
            pairs += [(truth[row["id"]], row["prediction"]) for row in csv.DictReader(io.StringIO(text))]
    if folder.name not in REGRESSION:
        return 100 * statistics.fmean(true == predicted for true, predicted in pairs)
    error = statistics.fmean((float(true) - float(predicted)) ** 2 for true, predicted in pairs)
    return 100 * (1 - error / statistics.pvariance([float(true) for true, _ in pairs]))


def main() -> None:
    if "MERCER_SHARED" not in os.environ:
        print("skipped: set MERCER_SHARED to the folder that holds data/bags")
        return
    scores = []
    print(f"{'set':18}{'Mercer':>8}{'numpy':>8}{'seconds':>9}")
    for name, reference in REFERENCE.items():
        start = time.perf_counter()
        scores.append(score(sys.argv[1], Path(os.environ["MERCER_SHARED"]) / "data" / "bags" / name, sys.argv[2:]))
        print(f"{name:18}{scores[-1]:8.1f}{reference:8.1f}{time.perf_counter() - start:9.1f}", flush=True)
    print(f"{'mean':18}{statistics.fmean(scores):8.1f}{statistics.fmean(REFERENCE.values()):8.1f}")


if __name__ == "__main__":
    main()
