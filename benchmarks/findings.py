"""List the findings that the public data sets raise, to be judged by eye, and count how often `drift` is one.

usage: python benchmarks/findings.py PATH_TO_MERCER [PREFIX ...]

Each set is fitted with no option but its label, and its test split or first fold is predicted. The exit code is 1 if
over a tenth of those splits raise `drift`.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from cohort import report
from timing import measure


def split(folder: Path, scratch: Path) -> tuple[Path, Path]:
    """The training file and the test file of the set in `folder`."""
    if not (folder / "all.csv").exists():
        suffix = ".ts" if folder.parent.name == "signals" else ".csv"
        return folder / f"train{suffix}", folder / f"test{suffix}"
    rows = pd.read_csv(folder / "all.csv", dtype=str, keep_default_na=False)
    folds = pd.read_csv(folder / "folds.csv", dtype=str)
    is_tested = rows.id.isin(folds.id[folds.fold == "0"])
    rows[~is_tested].to_csv(scratch / "train.csv", index=False)
    rows[is_tested].to_csv(scratch / "test.csv", index=False)
    return scratch / "train.csv", scratch / "test.csv"


def findings(binary: str, folder: Path, label: str) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        model = Path(name, "model.mercer")
        train, test = split(folder, Path(name))
        if not train.exists():
            # The archive's own names, such as `GunPoint_TRAIN.ts`.
            train, test = (folder / f"{folder.name}_{part}.ts" for part in ("TRAIN", "TEST"))
        options = [] if label == "label" else ["--label", label]
        fitted = measure(binary, "fit", train, "-o", model, "--json", *options)
        predicted = measure(binary, "predict", model, test, "--json")
    return [finding for result in (fitted, predicted) for finding in json.loads(result.output)["findings"]]


def main() -> int:
    if "MERCER_SHARED" not in os.environ:
        print("skipped, as MERCER_SHARED is not set")
        return 0
    shared = Path(os.environ["MERCER_SHARED"])
    sets = pd.read_csv(shared / "accuracy" / "sets.csv")
    sets = sets[sets.set.str.startswith(tuple(sys.argv[2:] or [""]))]
    drifts = 0
    for name, label in zip(sets.set, sets.label, strict=True):
        for finding in findings(sys.argv[1], shared / "data" / name, label):
            print(f"{name}: [{finding['code']}] {finding['message']}", flush=True)
            drifts += finding["code"] == "drift"
    return int(not report(drifts <= len(sets) / 10, f"{drifts} of {len(sets)} held-out splits raise drift"))


if __name__ == "__main__":
    sys.exit(main())
