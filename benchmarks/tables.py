"""The default for tables: its time beside a forest, and its score and memory as a made table grows.

Usage: tables.py MERCER [MOST_ROWS]. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import io
import os
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score
from timing import best, measure

import mercer

CLASSES = {
    "bank": "y",
    "churn": "Churn",
    "planets": "method",
    "soybean": "Class",
    "stroke": "stroke",
    "titanic": "Survived",
}
NUMBERS = {"ames": "SalePrice", "bikes": "cnt", "concrete": "strength", "mpg": "mpg"}
SIZES = (1_000, 3_000, 10_000, 30_000, 100_000, 1_000_000)
TEST_ROWS = 20_000
# Two standard errors of a difference of R² between models, in percent, on so many test rows.
NOISE = 0.3
MOST_MEGABYTES = 2e9 / 2**20


def is_quick_enough(binary: str, folder: Path) -> bool:
    """Times the whole command. The forest gets the columns as Mercer encodes them, and is timed without that."""
    if "MERCER_SHARED" not in os.environ:
        print("skipped the public tables, as MERCER_SHARED is not set")
        return True
    print(f"{'table':10}{'Mercer s':>10}{'forest s':>10}")
    times = []
    for name, label in sorted((CLASSES | NUMBERS).items()):
        path = Path(os.environ["MERCER_SHARED"], "data", "tables", name, "train.csv")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", mercer.MercerWarning)
            data = mercer.read(path, label=label)
        forest = (RandomForestClassifier if name in CLASSES else RandomForestRegressor)(300, n_jobs=-1, random_state=0)
        ours, _ = best(partial(measure, binary, "fit", path, "--label", label, "-o", folder / "m.mercer"), repeats=1)
        theirs, _ = best(partial(forest.fit, data.X, data.y), repeats=1)
        print(f"{name:10}{ours:10.2f}{theirs:10.2f}", flush=True)
        times.append((ours, theirs))
    ours, theirs = np.sum(times, axis=0)
    print(f"{'sum':10}{ours:10.2f}{theirs:10.2f}   {ours / theirs:.2f} times the forest's")
    return bool(ours <= 2 * theirs)


def made_table(rows: int, seed: int) -> pd.DataFrame:
    """Four numbers and two categories that make the label, with gaps, and 20 columns that do not."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    income = random.lognormal(size=rows)
    region = random.choice(["north", "east", "south", "west", "isles"], rows, p=[0.4, 0.3, 0.2, 0.09, 0.01])
    plan = random.choice(["basic", "plus", "pro"], rows)
    lacks_income = random.random(rows) < 0.15
    signal = np.sin(2 * a) + b * (plan == "pro") + (c > 0.5) + 0.5 * np.log(income) + (region == "east") - lacks_income
    columns = {
        "a": a,
        "b": np.where(random.random(rows) < 0.05, np.nan, b),
        "c": c,
        "income": np.where(lacks_income, np.nan, income),
        "region": region,
        "plan": plan,
        "label": signal + 0.3 * random.normal(size=rows),
    }
    return pd.DataFrame(columns | {f"noise{k}": random.normal(size=rows) for k in range(20)}).round(3)


def scales_well(binary: str, folder: Path, most_rows: int) -> bool:
    test = made_table(TEST_ROWS, seed=1)
    test.to_csv(folder / "test.csv", index=False)
    print(f"{'rows':>10}{'R2':>8}{'seconds':>9}{'MB':>7}")
    is_met = True
    best_score = -np.inf
    for rows in (size for size in SIZES if size <= most_rows):
        made_table(rows, seed=0).to_csv(folder / "train.csv", index=False)
        fit = measure(binary, "fit", folder / "train.csv", "-o", folder / "m.mercer")
        predicted = measure(binary, "predict", folder / "m.mercer", folder / "test.csv").output
        score = 100 * r2_score(test.label, pd.read_csv(io.StringIO(predicted)).prediction)
        print(f"{rows:10}{score:8.2f}{fit.seconds:9.1f}{fit.megabytes:7.0f}", flush=True)
        is_met &= score >= best_score - NOISE and fit.megabytes < MOST_MEGABYTES
        best_score = max(best_score, score)
    return is_met


def main() -> int:
    binary = sys.argv[1]
    most_rows = int(sys.argv[2]) if len(sys.argv) > 2 else SIZES[-1]
    with tempfile.TemporaryDirectory() as folder:
        results = [is_quick_enough(binary, Path(folder)), scales_well(binary, Path(folder), most_rows)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
