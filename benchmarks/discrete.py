"""Measure default models on strings, graphs, trees and molecules, and the Weisfeiler-Lehman matrix beside GraKeL's.

usage: MERCER_SHARED=FOLDER python benchmarks/discrete.py target/release/mercer [NAME ...]

A NAME is a data set, such as graphs/NCI1; or `wl`; or `dna`, which times generated sequences and needs no data.
The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from timing import best, measure

SECONDS = 300.0
SPEED_UP = 10.0
ITERATIONS = 5


@dataclass(frozen=True)
class Task:
    """A data set. One without a test file is scored by nested cross-validation."""

    name: str
    train: str
    test: str | None
    target: float | None


TASKS = [
    Task("graphs/NCI1", ".", None, 0.84),
    Task("graphs/MUTAG", ".", None, None),
    Task("graphs/PTC_MR", ".", None, None),
    Task("strings/ctcf", "train.csv", "test.csv", 0.89),
    Task("strings/promoters", "all.csv", None, None),
    Task("strings/sms_spam", "all.csv", None, 0.985),
    Task("strings/trec_qc", "train.csv", "test.csv", 0.87),
    Task("trees/trec_qc", "train.csv", "test.csv", 0.90),
    Task("molecules/bace", "train.csv", "test.csv", None),
    Task("molecules/esol", "train.csv", "test.csv", None),
]


def dna(mercer: Path, scratch: Path, count: int) -> None:
    """Print the time of a default fit of `count` strings of 100 bases, half of which hold a mutated motif."""
    rng = np.random.default_rng(0)
    motif = rng.integers(4, size=12)
    for name, size in (("train", count), ("test", 1000)):
        bases = rng.integers(4, size=(size, 100))
        for row in bases[::2]:
            start = rng.integers(100 - len(motif))
            row[start : start + len(motif)] = np.where(rng.random(len(motif)) < 0.15, row[: len(motif)], motif)
        rows = (f"{i % 2},{''.join('ACGT'[base] for base in row)}\n" for i, row in enumerate(bases))
        (scratch / f"{name}.csv").write_text("label,text\n" + "".join(rows))
    fitting, _, _ = measure(mercer, "fit", scratch / "train.csv", "-o", scratch / "model.mercer")
    _, _, table = measure(mercer, "predict", scratch / "model.mercer", scratch / "test.csv")
    right = [row["prediction"] == str(i % 2) for i, row in enumerate(csv.DictReader(table.splitlines()))]
    print(f"dna, {count:6,} strings {np.mean(right):6.1%}  fit {fitting:5.1f} s", flush=True)


def accuracy(mercer: Path, data: Path, task: Task, scratch: Path) -> bool:
    """Print the score and the times of a model with no options, and say whether they meet their targets."""
    folder = data / task.name
    fitting, _, fitted = measure(mercer, "fit", folder / task.train, "-o", scratch / "model.mercer", "--json")
    held_out = ["--test", str(folder / task.test)] if task.test else []
    evaluating, _, scored = measure(mercer, "evaluate", folder / task.train, *held_out, "--json")
    score: float = json.loads(scored)["score"]
    met = score >= (task.target or 0.0) and max(fitting, evaluating) <= SECONDS
    target = f"{task.target:.1%}" if task.target else "none"
    print(
        f"{task.name:18} {score:6.1%}  target {target:6} fit {fitting:5.1f} s  evaluate {evaluating:5.1f} s  "
        f"{json.loads(fitted)['embedding']}{'' if met else '  MISSED'}",
        flush=True,
    )
    return met


def read_graphs(folder: Path) -> list[tuple[dict[int, list[int]], dict[int, int]]]:
    """Read a TU folder as each graph's neighbours and node labels."""

    def table(part: str) -> list[list[int]]:
        lines = (folder / f"{folder.name}_{part}.txt").read_text().splitlines()
        return [[int(field) for field in line.split(",")] for line in lines]

    owners = [row[0] - 1 for row in table("graph_indicator")]
    graphs: list[tuple[dict[int, list[int]], dict[int, int]]] = [({}, {}) for _ in range(max(owners) + 1)]
    for node, (owner, (label,)) in enumerate(zip(owners, table("node_labels"), strict=False), start=1):
        graphs[owner][0][node] = []
        graphs[owner][1][node] = label
    for start, end in table("A"):
        graphs[owners[start - 1]][0][start].append(end)
    return graphs


def weisfeiler_lehman(binary: Path, data: Path, scratch: Path) -> bool:
    """Compare the matrices of NCI1, from graphs in memory to an array. The command also reads and writes files."""
    from grakel.kernels import VertexHistogram, WeisfeilerLehman

    import mercer

    folder, spec = data / "graphs/NCI1", f"wl:iterations={ITERATIONS}:normalize=false"
    options = ["--embedding", spec, "--kernel", "linear", "-o", str(scratch / "gram.npy")]
    command = min(measure(binary, "gram", folder, *options).seconds for _ in range(3))
    ours, got = best(partial(mercer.gram, mercer.read(folder).X, embedding=spec, kernel="linear"))
    graphs = [list(graph) for graph in read_graphs(folder)]
    theirs, want = best(
        lambda: WeisfeilerLehman(n_iter=ITERATIONS, base_graph_kernel=VertexHistogram).fit_transform(graphs)
    )
    difference = float(np.abs(got - want).max())
    met = difference == 0.0 and theirs >= SPEED_UP * ours
    print(
        f"wl on NCI1: Mercer {ours:.2f} s, GraKeL {theirs:.2f} s, {theirs / ours:.1f} times faster; "
        f"largest difference {difference:g}; the command {command:.2f} s{'' if met else '  MISSED'}"
    )
    return met


def main() -> int:
    known = [*(task.name for task in TASKS), "wl", "dna"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("mercer", type=Path)
    parser.add_argument("names", nargs="*", default=known)
    parser.add_argument("--strings", type=int, nargs="+", default=[1000, 3000, 10_000], help="the sizes for `dna`")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"unknown name {min(unknown)}; use one of {', '.join(known)}")
    if "dna" in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            for count in arguments.strings:
                dna(arguments.mercer.resolve(), Path(scratch), count)
    if "MERCER_SHARED" not in os.environ:
        print("skipped: set MERCER_SHARED to the folder that holds data/")
        return 0
    mercer, data = arguments.mercer.resolve(), Path(os.environ["MERCER_SHARED"]) / "data"
    with tempfile.TemporaryDirectory() as scratch:
        met = [accuracy(mercer, data, task, Path(scratch)) for task in TASKS if task.name in arguments.names]
        if "wl" in arguments.names:
            met.append(weisfeiler_lehman(mercer, data, Path(scratch)))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
