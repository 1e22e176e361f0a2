"""Measure `mercer populations` and `--batch` on made-up studies whose truth is known.

usage: python benchmarks/populations.py PATH_TO_MERCER [planted] [rare] [null] [batches] [speed]

The data is generated in a temporary folder, which takes about 700 MB. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cohort import report
from numpy.typing import NDArray
from timing import measure

KINDS = 6


@dataclass
class Bench:
    """The binary, a folder to work in, and how much of each study's size to take."""

    binary: str
    folder: Path
    size: float
    seed: int

    def study(
        self, bags: int, points: int, dim: int, share: float, stream: int = 0
    ) -> Iterator[tuple[NDArray[np.float32], NDArray[np.bool_]]]:
        """Each donor's points, and which are planted.

        Donors mix the same kinds in their own shares, and each has a shift of its own. Odd ones also have about `share`
        of a planted kind, which lies 4 deviations from the first kind in each of two columns.
        """
        random = np.random.default_rng([self.seed, stream])
        centres = 2 * random.standard_normal((KINDS + 1, dim))
        centres[KINDS] = centres[0] + 4 * (np.arange(dim) < 2)
        for i in range(bags):
            planted = share * (i % 2) * random.lognormal(0, 0.25)
            mix = np.append((1 - planted) * random.dirichlet([8] * KINDS), planted)
            kinds = random.choice(KINDS + 1, round(points * self.size), p=mix)
            noise = random.normal(0, 0.2, dim) + random.standard_normal((len(kinds), dim))
            yield (centres[kinds] + noise).astype(np.float32), kinds == KINDS

    def sheet(self, name: str, bags: Any, runs: Any = None) -> Path:
        rows = ["file,label,run"]
        for i, bag in enumerate(bags):
            np.save(self.folder / f"{name}-{i}.npy", bag)
            rows.append(f"{name}-{i}.npy,{'ab'[i % 2]},{0 if runs is None else runs[i]}")
        path = self.folder / f"{name}.csv"
        path.write_text("\n".join(rows))
        return path

    def json(self, *arguments: object) -> Any:
        return json.loads(measure(self.binary, *arguments, "--json").output)


def f1(found: NDArray[np.bool_], truth: NDArray[np.bool_]) -> float:
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))


def recover(bench: Bench, points: int, share: float) -> tuple[float, float, float]:
    """The first row's q-value, and the F1 of its points and of its gate."""
    bags, masks = zip(*bench.study(40, points, 10, share), strict=True)
    listing = bench.folder / "points.csv"
    first = bench.json("populations", bench.sheet("study", bags), "--points", listing)["populations"][0]
    values = np.concatenate(bags)
    columns = list(first["medians"])
    gated = np.ones(len(values), bool)
    for condition in first["gate"].split(" and "):
        name, sign, threshold = condition.split()
        gap = values[:, columns.index(name)] - float(threshold)
        gated &= gap > 0 if sign == ">" else gap < 0
    members = np.loadtxt(listing, int, delimiter=",", skiprows=1, usecols=2) == 1
    truth = np.concatenate(masks)
    return first["q_value"], f1(members, truth), f1(gated, truth)


def planted(bench: Bench) -> bool:
    q, members, gate = recover(bench, 2000, 0.02)
    line = f"2% of 40 bags of 2,000: q {q:.3f}, F1 {members:.2f}, and its gate's {gate:.2f}"
    return report(q < 0.05 and min(members, gate) >= 0.8, line)


def rare(bench: Bench) -> bool:
    q, members, gate = recover(bench, 50_000, 0.002)
    line = f"0.2% of 40 bags of 50,000: q {q:.3f}, F1 {members:.2f}, and its gate's {gate:.2f}"
    return report(q < 0.05 and members >= 0.7, line)


def null(bench: Bench) -> bool:
    studies = round(100 * bench.size)
    alarms = 0
    for stream in range(studies):
        sheet = bench.sheet("null", (bag for bag, _ in bench.study(40, 2000, 10, 0, stream)))
        alarms += any(row["q_value"] < 0.05 for row in bench.json("populations", sheet)["populations"])
    return report(alarms <= 0.1 * studies, f"{alarms} of {studies} studies with no difference have a q below 0.05")


def batches(bench: Bench) -> bool:
    """Train on two runs and test on the third."""
    clean = [bag for bag, _ in bench.study(120, 1000, 10, 0.05)]
    runs = np.arange(120) // 40
    random = np.random.default_rng(bench.seed)
    gains = random.lognormal(0, 0.5, (3, 10))
    shifts = random.normal(0, 4, (3, 10))
    shifted = [bag * gains[run] + shifts[run] for bag, run in zip(clean, runs, strict=True)]

    def accuracy(bags: Any, *options: str) -> float:
        model = bench.folder / "model.mercer"
        bench.json("fit", bench.sheet("train", bags[:80], runs), "-o", model, *options)
        predicted = bench.json("predict", model, bench.sheet("new", bags[80:], runs[80:]))["prediction"]
        return 100 * float(np.mean(np.array(predicted) == ["a", "b"] * 20))

    wanted = accuracy(clean)
    aligned = accuracy(shifted, "--batch", "run")
    line = f"a new batch scores {aligned:.1f} aligned, {accuracy(shifted):.1f} unaligned, and {wanted:.1f} if clean"
    return report(aligned >= wanted - 5, line)


def speed(bench: Bench) -> bool:
    sheet = bench.sheet("large", (bag for bag, _ in bench.study(100, 100_000, 16, 0.01)))
    fit = measure(bench.binary, "fit", sheet, "-o", bench.folder / "model.mercer")
    found = measure(bench.binary, "populations", sheet)
    line = f"100 files of 100,000 x 16 take {found.seconds:.1f} s in {found.megabytes:.0f} MB; fit {fit.seconds:.1f} s"
    return report(found.seconds <= 2 * fit.seconds and found.megabytes < 500, line)


def main() -> None:
    parts = {part.__name__: part for part in (planted, rare, null, batches, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the mercer command")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; all if none")
    parser.add_argument("--size", type=float, default=1, help="the share of the points, and of the null studies")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the data")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.binary, Path(folder), options.size, options.seed)
        results = [parts[name](bench) for name in options.parts or parts]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
