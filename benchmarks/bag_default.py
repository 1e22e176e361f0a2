"""Measure the default for bags: what it finds, what it must not find, and its time beside release 0.1.

usage: python benchmarks/bag_default.py PATH_TO_MERCER [rare] [sizes] [shared] [files] [many]

MERCER_RELEASE is the command of release 0.1, and MERCER_SHARED the folder of the public sets. A part that lacks what it
needs says so. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import csv
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from accuracy import splits
from cohort import Array, Bench, report
from sklearn.metrics import roc_auc_score
from timing import measure

RELEASE = os.environ.get("MERCER_RELEASE")
SEEDS = range(5)


def held_out_auc(bench: Bench, bags: list[Array]) -> float:
    """Trains on the first 40 bags, whose labels alternate, and ranks the rest."""
    model = bench.folder / "model.mercer"
    bench.run("fit", bench.sheet(bench.write("train", bags[:40])), "-o", model)
    new = bench.sheet(bench.write("new", bags[40:]))
    rows = csv.DictReader(bench.run("predict", model, new, "--probabilities").output.splitlines())
    return 100 * roc_auc_score(np.arange(len(bags) - 40) % 2, [float(row["p_b"]) for row in rows])


def donors(share: float, seed: int) -> list[Array]:
    """Bags whose clusters and offsets vary by donor. Odd ones hold a `share` of points beside the first cluster."""
    random = np.random.default_rng(seed)
    clusters = random.normal(scale=2, size=(8, 10))
    bags = []
    for donor in range(100):
        sizes = random.multinomial(2000, random.dirichlet([2] * 8))
        bag = random.permutation(np.repeat(clusters, sizes, axis=0))
        planted = round(2000 * share) if donor % 2 else 0
        bag[:planted] = clusters[0]
        bag[:planted, :3] += 2
        bags.append(random.normal(bag + random.normal(scale=0.3, size=10)).astype(np.float32))
    return bags


def rare(bench: Bench) -> Iterator[bool]:
    """A population of 3% or 1% is found from 40 bags."""
    for share, target in ((0.03, 97), (0.01, 93)):
        aucs = [held_out_auc(bench, donors(share, seed)) for seed in SEEDS]
        yield report(
            np.mean(aucs) >= target, f"a population of {share:.0%}: AUC {np.mean(aucs):.1f}, least {min(aucs):.1f}"
        )


def sizes(bench: Bench) -> Iterator[bool]:
    """Bags of 30 and of 300 points from one distribution are not told apart."""

    def bags(count: int, seed: int) -> list[Array]:
        random = np.random.default_rng(seed)
        return [random.normal(size=(300 if i % 2 else 30, 6)) for i in range(count)]

    aucs = [held_out_auc(bench, bags(240, seed)) for seed in SEEDS]
    yield report(max(aucs) < 65, f"two sizes: AUC {np.mean(aucs):.1f}, at most {max(aucs):.1f}")
    rejected = 0
    for seed in range(200):
        sheet = bench.sheet(bench.write("test", bags(40, seed)))
        rejected += json.loads(bench.run("compare", sheet, "--json").output)["p_value"] <= 0.05
    # 17 of 200 is the 99th percentile at the nominal rate.
    yield report(rejected <= 17, f"two sizes: compare rejects {rejected} of 200 times at 5%")


def shared(bench: Bench) -> Iterator[bool]:
    """Default fits on the public sets take no longer than the release's."""
    if not (RELEASE and os.environ.get("MERCER_SHARED")):
        print("skipped the public sets: set MERCER_RELEASE and MERCER_SHARED")
        return
    totals = {bench.binary: 0.0, RELEASE: 0.0}
    for folder in sorted(Path(os.environ["MERCER_SHARED"], "data", "bags").iterdir()):
        train, _ = next(splits(folder, bench.folder))
        for binary in totals:
            totals[binary] += measure(binary, "fit", train, "-o", bench.folder / "model.mercer").seconds
    own, theirs = totals.values()
    yield report(own <= theirs, f"one fit on each public set: {own:.1f} s; the release {theirs:.1f} s")


def files(bench: Bench) -> Iterator[bool]:
    """100 files of 100,000 points take at most 1.5 times the release's time, in under 500 MB."""
    sheet = bench.sheet(bench.write("large", bench.bags(bench.files, bench.points, 16, rare=True)))
    own = bench.run("fit", sheet, "-o", bench.folder / "model.mercer")
    yield report(own.megabytes < 500, f"100 large files: {own.seconds:.1f} s and {own.megabytes:.0f} MB")
    if not RELEASE:
        print("skipped the release's time: set MERCER_RELEASE")
        return
    theirs = measure(RELEASE, "fit", sheet, "-o", bench.folder / "model.mercer")
    yield report(own.seconds <= 1.5 * theirs.seconds, f"the release takes {theirs.seconds:.1f} s")


def many(bench: Bench) -> Iterator[bool]:
    """Ten times as many small bags take at most 15 times as long."""
    times = []
    for count in (3000, 30_000):
        random = np.random.default_rng(count)
        ids = np.repeat(np.arange(count), 10)
        points = random.normal(size=(len(ids), 4)) * (1 + 0.3 * (ids[:, None] % 2))
        path = bench.folder / "many.csv"
        table = np.column_stack([ids, ids % 2, points])
        np.savetxt(path, table, fmt="%.6g", delimiter=",", header="id,label,a,b,c,d", comments="")
        times.append(bench.run("fit", path, "-o", bench.folder / "model.mercer"))
    few, all_of_them = times
    yield report(
        all_of_them.seconds <= 15 * few.seconds,
        f"3,000 bags take {few.seconds:.1f} s; "
        f"30,000 take {all_of_them.seconds:.1f} s and {all_of_them.megabytes:.0f} MB",
    )


def main() -> None:
    parts = {part.__name__: part for part in (rare, sizes, shared, files, many)}
    binary, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(binary, Path(folder), files=100, points=100_000, seed=0)
        results = [met for name in names or parts for met in parts[name](bench)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
