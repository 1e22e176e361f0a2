"""Measure Mercer on large bags: the error of its approximations, their speed, and a tuned fit.

usage: python benchmarks/cohort.py PATH_TO_MERCER [errors] [speed] [fit]

The peer is scikit-learn's RBFSampler with 2,048 components and a mean, timed in the same run. The data is generated
in a temporary folder, which takes about 1 GB. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import csv
import json
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_approximation import RBFSampler
from timing import Measured, measure

Array = NDArray[np.floating]

CLUSTERS = 8


@dataclass
class Bench:
    """The binary, a folder to work in, and the sizes of a cohort."""

    binary: str
    folder: Path
    files: int
    points: int
    seed: int

    def run(self, *arguments: object) -> Measured:
        return measure(self.binary, *arguments)

    def bags(self, count: int, size: int, dim: int, *, rare: bool = False, stream: int = 0) -> Iterator[Array]:
        """Bags that mix the same clusters in their own shares. With `rare`, odd ones get a cluster of 1% as well."""
        centres = 2 * np.random.default_rng([self.seed, dim]).standard_normal((CLUSTERS + 1, dim), np.float32)
        random = np.random.default_rng([self.seed, dim, stream + 1])
        for i in range(count):
            own = 0.01 * (rare and i % 2)
            shares = np.append((1 - own) * random.dirichlet([5] * CLUSTERS), own)
            yield centres[random.choice(CLUSTERS + 1, size, p=shares)] + random.standard_normal((size, dim), np.float32)

    def write(self, name: str, bags: Iterable[Array]) -> list[Path]:
        paths = []
        for i, bag in enumerate(bags):
            paths.append(self.folder / f"{name}-{i}.npy")
            np.save(paths[-1], bag)
        return paths

    def sheet(self, paths: list[Path]) -> Path:
        sheet = self.folder / f"{paths[0].stem}-of-{len(paths)}.csv"
        sheet.write_text("file,label\n" + "".join(f"{path.name},{'ab'[i % 2]}\n" for i, path in enumerate(paths)))
        return sheet

    def gram(self, paths: list[Path], gamma: float, error: float) -> tuple[Array, str, Measured]:
        """The inner products, the method that gave them, and what they took."""
        embedding = f"mean:gamma={gamma:.4g}:error={error}"
        options = ["--scale", "none", "--kernel", "linear", "--embedding", embedding, "--json"]
        outcome = self.run("gram", self.sheet(paths), *options)
        report = json.loads(outcome.output)
        used = report["approximation"]
        method = f"{used['method']}, {used['size']} features, estimate {used['error']:.4f}" if used else "exact"
        return np.array(report["gram"]), method, outcome


def inverse_median(paths: list[Path]) -> float:
    """One over the median squared distance between points."""
    points = np.concatenate([np.load(path)[:500] for path in paths[:8]])
    return 1 / float(np.median(((points - np.random.default_rng(0).permutation(points)) ** 2).sum(axis=1)))


def true_error(got: Array, want: Array) -> float:
    """The median relative error of squared distances, over the examples that `want` has."""
    i, j = np.triu_indices(len(want), 1)
    own, exact = (t[i, i] + t[j, j] - 2 * t[i, j] for t in (got, want))
    return float(np.median(np.abs(own / exact - 1)))


def peer(paths: list[Path], gamma: float) -> tuple[Array, float]:
    """The peer's inner products, and its seconds a bag."""
    sampler = RBFSampler(gamma=gamma, n_components=2048, random_state=0).fit(np.load(paths[0]))
    start = time.perf_counter()
    means = np.array([sampler.transform(np.load(path)).mean(axis=0, dtype=np.float64) for path in paths])
    return means @ means.T, (time.perf_counter() - start) / len(paths)


def report(met: bool, line: str) -> bool:
    print("met   " if met else "MISSED", line, flush=True)
    return met


def errors(bench: Bench) -> Iterator[bool]:
    """The true error is within 1.5 times the one asked for."""
    for dim in (2, 8, 32):
        paths = bench.write(f"errors{dim}", bench.bags(60, 3000, dim))
        for factor in (1, 8, 32):
            gamma = factor * inverse_median(paths)
            want = bench.gram(paths[:12], gamma, 0)[0]
            for asked in (0.05, 0.01):
                got, method, _ = bench.gram(paths, gamma, asked)
                error = true_error(got, want)
                line = f"{dim:2} dimensions, gamma {factor:2}/median, asked {asked}: error {error:.4f} ({method})"
                yield report(error <= 1.5 * asked, line)


def speed(bench: Bench) -> Iterator[bool]:
    """Embedding is ten times as fast as the peer, when asked for the peer's error. Five exact bags are the truth."""
    paths = bench.write("train", bench.bags(bench.files, bench.points, 16, rare=True))
    for factor in (1, 8):
        gamma = float(f"{factor * inverse_median(paths):.4g}")
        want, (theirs, each) = bench.gram(paths[:5], gamma, 0)[0], peer(paths[:5], gamma)
        their_error = true_error(theirs, want)
        got, method, outcome = bench.gram(paths, gamma, float(f"{their_error:.2g}"))
        own, error = outcome.seconds / len(paths), true_error(got, want)
        yield report(
            10 * own <= each and error <= their_error and method != "exact",
            f"gamma {factor}/median: {own:.3f} s a bag at error {error:.4f} ({method}); "
            f"the peer {each:.2f} s at {their_error:.4f}; {each / own:.1f} times as fast",
        )


def fit(bench: Bench) -> Iterator[bool]:
    """A tuned fit beats the peer's one bandwidth, finds a rare cluster, and grows linearly in constant memory."""
    model = bench.folder / "model.mercer"
    tenth = bench.write("tenth", bench.bags(bench.files, bench.points // 10, 16, rare=True))
    small = bench.run("fit", bench.sheet(tenth), "-o", model)
    paths = bench.write("train", bench.bags(bench.files, bench.points, 16, rare=True))
    full = bench.run("fit", bench.sheet(paths), "-o", model, "--json")
    theirs, chosen = len(paths) * peer(paths[:3], inverse_median(paths))[1], json.loads(full.output)
    yield report(full.seconds < theirs, f"fit takes {full.seconds:.1f} s; the peer's one bandwidth {theirs:.1f} s")
    yield report(full.megabytes < 500, f"fit peaks at {full.megabytes:.0f} MB")
    fresh = bench.write("fresh", bench.bags(40, bench.points, 16, rare=True, stream=1))
    rows = csv.DictReader(bench.run("predict", model, bench.sheet(fresh)).output.splitlines())
    right = sum(row["prediction"] == "ab"[i % 2] for i, row in enumerate(rows))
    yield report(right >= 38, f"{right} of 40 fresh files are right, with {chosen['embedding']}")
    yield report(
        full.seconds <= 11 * small.seconds and full.megabytes <= 1.1 * small.megabytes,
        f"a tenth of the points takes {small.seconds:.1f} s and {small.megabytes:.0f} MB",
    )


def main() -> None:
    parts = {part.__name__: part for part in (errors, speed, fit)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the mercer command")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; all if none")
    parser.add_argument("--files", type=int, default=100, help="the files of a cohort")
    parser.add_argument("--points", type=int, default=100_000, help="the points of a file")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the data")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.binary, Path(folder), options.files, options.points, options.seed)
        results = [met for name in options.parts or parts for met in parts[name](bench)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
