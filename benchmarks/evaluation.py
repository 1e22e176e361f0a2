"""Measure whether an evaluation keeps its promises: coverage, false alarms, novelty and cost.

usage: python benchmarks/evaluation.py PATH_TO_MERCER [coverage] [noise] [novelty] [speed] [--studies N]

All data is simulated. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from timing import measure

import mercer

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

COLUMNS = 6
GROUP_SIZE = 4
#: The examples on which a fitted model's true score is measured.
FRESH = 4000
COVERAGE = 0.88


@dataclass
class Bench:
    """The binary, a source of randomness, and the number of simulated studies in each case."""

    binary: str
    random: np.random.Generator
    studies: int

    def study(self, count: int, gap: float, *, grouped: bool) -> tuple[Floats, Codes, Codes | None]:
        """Two classes whose means lie `gap` apart. A group shares its label, and half of its variance."""
        groups = np.arange(count) // (GROUP_SIZE if grouped else 1)
        y = groups % 2
        shared = self.random.normal(size=(count, COLUMNS))[groups]
        X = (shared + self.random.normal(size=(count, COLUMNS))) / np.sqrt(2)
        X[:, :2] += gap / np.sqrt(2) * y[:, None]
        return X, y, groups if grouped else None

    def bags(self, count: int, points: int, centres: Floats) -> list[Floats]:
        """Donors that mix the same populations in their own shares, each with a shift of its own."""
        bags = []
        for _ in range(count):
            members = self.random.choice(len(centres), points, p=self.random.dirichlet([5] * len(centres)))
            shift = 0.3 * self.random.normal(size=centres.shape[1])
            bags.append(centres[members] + shift + self.random.normal(size=(points, centres.shape[1])))
        return bags


def show(name: str, figure: float, holds: bool) -> bool:
    print(f"{name:<64}{figure:8.3f}{'' if holds else '  MISSED'}", flush=True)
    return holds


def coverage(bench: Bench) -> bool:
    """How often an interval holds the true score, and its width over the least that would reach the target."""
    results = []
    for count in (40, 200):
        for grouped in (False, True):
            rows: dict[str, list[list[float]]] = {"accuracy": [], "auc": []}
            for _ in range(bench.studies):
                gap = bench.random.uniform(0, 2.5)
                X, y, groups = bench.study(count, gap, grouped=grouped)
                result = mercer.evaluate(mercer.Classifier(), X, y, groups=groups)
                model = mercer.Classifier().fit(X, y, groups=groups)
                fresh, truth, _ = bench.study(FRESH, gap, grouped=False)
                scores = model.decision_function(fresh)
                true = {"accuracy": np.mean((scores > 0) == truth), "auc": roc_auc_score(truth, scores)}
                for name, found in rows.items():
                    found.append([true[name], result.pooled[name], *(result.intervals[name] or (0, 1))])
            for name, found in rows.items():
                true_score, pooled, low, high = np.transpose(found)
                case = f"{name}, {count} examples{' in groups' * grouped}"
                covered = np.mean((low <= true_score) & (true_score <= high))
                excess = np.mean(high - low) / (2 * np.quantile(np.abs(pooled - true_score), COVERAGE))
                results.append(show(f"{case}: coverage", covered, covered >= COVERAGE))
                results.append(show(f"{case}: width over what is needed", excess, excess <= 1.5))
    return all(results)


def noise(bench: Bench) -> bool:
    """What is found where there is nothing to find."""
    results = []
    for grouped in (False, True):
        p_values, areas, alarms = [], [], []
        for _ in range(bench.studies):
            X, y, groups = bench.study(40, 0, grouped=grouped)
            result = mercer.evaluate(mercer.Classifier(), X, y, groups=groups, permutations=20)
            p_values.append(result.p_value)
            alarms.append([finding.code for finding in result.findings] != ["no-skill"])
            areas.append(mercer.evaluate(mercer.Classifier(), X, y, groups=groups, cv="loo").pooled["auc"])
        case = f"noise{' in groups' * grouped}"
        rejected, area, wrong = np.mean(np.array(p_values) < 0.05), np.mean(areas), np.mean(alarms)
        results.append(show(f"{case}: share with p < 0.05", float(rejected), bool(rejected <= 0.08)))
        results.append(show(f"{case}: mean AUC, leaving one out", float(area), bool(0.45 <= area <= 0.55)))
        results.append(show(f"{case}: share with findings other than no-skill alone", float(wrong), bool(wrong <= 0.1)))
    return all(results)


def novelty(bench: Bench) -> bool:
    """The share of bags with a `novelty_p` below 0.05, as they come and with one marker shifted by its deviation."""
    ordinary, shifted = [], []
    for _ in range(max(1, bench.studies // 20)):
        centres = 2 * bench.random.normal(size=(8, 10))
        model = mercer.Classifier().fit(bench.bags(60, 500, centres), np.arange(60) % 2)
        fresh = bench.bags(100, 500, centres)
        ordinary.extend(model.novelty_p(fresh))
        markers = np.eye(10)[np.arange(100) % 10]
        shifted.extend(
            model.novelty_p([bag + bag.std(axis=0) * marker for bag, marker in zip(fresh, markers, strict=True)])
        )
    false, found = (float(np.mean(np.array(p_values) < 0.05)) for p_values in (ordinary, shifted))
    return show("ordinary bags that are called novel", false, false <= 0.08) & show("shifted ones", found, found >= 0.9)


def speed(bench: Bench) -> bool:
    """On 100 bags of 2,000 points, the time with permutations or a report over the time without."""
    bags = bench.bags(100, 2000, 2 * bench.random.normal(size=(8, 10)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i, bag in enumerate(bags):
            np.save(folder / f"{i}.npy", bag + 0.3 * (i % 2))
        sheet = folder / "sheet.csv"
        sheet.write_text("file,label\n" + "".join(f"{i}.npy,{i % 2}\n" for i in range(len(bags))))

        def ratio(command: list[object], more: list[object]) -> float:
            return measure(bench.binary, *command, *more).seconds / measure(bench.binary, *command).seconds

        permuting = ratio(["evaluate", sheet], ["--permutations", 999])
        reporting = ratio(["fit", sheet, "-o", folder / "model.mercer"], ["--report", folder / "report.html"])
    holds = show("999 permutations over one evaluate", permuting, permuting <= 5)
    return show("fit with a report over fit", reporting, reporting <= 3) and holds


PARTS: dict[str, Callable[[Bench], bool]] = {"coverage": coverage, "noise": noise, "novelty": novelty, "speed": speed}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", mercer.MercerWarning)
    bench = Bench(arguments.binary, np.random.default_rng(arguments.seed), arguments.studies)
    results = [PARTS[part](bench) for part in arguments.parts]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
