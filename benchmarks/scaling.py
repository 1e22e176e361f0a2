"""How a default fit's time, score and memory grow with the data, and what prediction costs.

Usage: python benchmarks/scaling.py target/release/mercer [--steps N] [SERIES ...]

Each series grows one size by factors of about 3. A step is marked if it takes ten times as long as one of two seconds
or more, if its score falls by more than noise, or if its peak memory is over 1.25 times the budget plus the data. Those
times are of the CPU, summed over threads, so that other work on the machine does not mark a step.
The series `prediction` streams a million rows through models of 100 classes, and `latency` times one example against
a thousand. `--steps` runs only the first sizes of each series.
"""

from __future__ import annotations

import argparse
import csv
import io
import resource
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import Measured, best, measure

BUDGET_MIB = 1024
TEST_EXAMPLES = 1000
#: A series ends after a fit of this many seconds of CPU time.
PATIENCE = 240

#: Writes this many examples at a path, and gives their labels.
Maker = Callable[[Path, np.random.Generator, int], Any]


def write(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        file.write(header + "\n")
        csv.writer(file).writerows(rows)


def write_vectors(path: Path, x: Any, labels: Any, label_format: str) -> None:
    header = ",".join([*(f"x{j}" for j in range(x.shape[1])), "label"])
    formats = ["%.3f"] * x.shape[1] + [label_format]
    np.savetxt(path, np.column_stack([x, labels]), formats, ",", header=header, comments="")


def regression(path: Path, rng: np.random.Generator, count: int) -> Any:
    x = rng.normal(size=(count, 20))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.5 * np.abs(x[:, 3:8]).sum(axis=1) + rng.normal(0, 0.4, count)
    write_vectors(path, x, y, "%.3f")
    return y


def classes(path: Path, rng: np.random.Generator, count: int, number: int = 5, width: int = 20) -> Any:
    centres = np.random.default_rng(number).normal(size=(number, width))
    y = np.arange(count) % number
    write_vectors(path, centres[y] + rng.normal(0, 2.5 if number <= 5 else 0.7, (count, width)), y, "c%d")
    return y


def bags(path: Path, rng: np.random.Generator, count: int, points: int = 30) -> Any:
    y = np.arange(count) % 2
    ids = np.repeat(np.arange(count), points)
    x = rng.normal(size=(len(ids), 4))
    x[:, 0] += 3 * (rng.uniform(size=len(ids)) < 0.05 + 0.15 * y[ids])
    table = np.column_stack([ids, y[ids], x])
    np.savetxt(path, table, ["%d", "c%d"] + ["%.3f"] * 4, ",", header="id,label,a,b,c,d", comments="")
    return y


def signals(path: Path, rng: np.random.Generator, count: int, length: int = 50) -> Any:
    y = np.arange(count) % 2
    axis = np.linspace(0, 1, length)
    bumps = np.exp(-(((axis - rng.uniform(0.2, 0.8, (count, 1))) / (0.05 + 0.05 * y[:, None])) ** 2))
    table = np.column_stack([y, bumps + rng.normal(0, 0.5, bumps.shape)])
    header = ",".join(["label", *map(str, range(length))])
    np.savetxt(path, table, ["c%d"] + ["%.3f"] * length, ",", header=header, comments="")
    return y


def strings(path: Path, rng: np.random.Generator, count: int, length: int = 100) -> Any:
    y = np.arange(count) % 2
    letters = rng.choice(list("ACGT"), (count, length))
    # One class has a motif for every hundred letters, so a longer string holds more evidence.
    for row in np.flatnonzero(y):
        motifs = length // 100 + int(rng.integers(100) < length % 100)
        for start in rng.integers(0, length - 5, motifs):
            letters[row, start : start + 6] = list("GATTAC")
    write(path, "label,text", ((f"c{label}", "".join(row)) for label, row in zip(y, letters, strict=True)))
    return y


def trees(path: Path, rng: np.random.Generator, count: int) -> Any:
    def grow(depth: int, share: float) -> str:
        if depth == 0:
            return f"(W w{rng.integers(20)})"
        return f"({'A' if rng.uniform() < share else 'B'} {grow(depth - 1, share)} {grow(rng.integers(depth), share)})"

    y = np.arange(count) % 2
    write(path, "label,text", ((f"c{label}", grow(4, 0.3 + 0.4 * label)) for label in y))
    return y


def graphs(path: Path, rng: np.random.Generator, count: int, nodes: int = 15) -> Any:
    """A folder in the TU format. One class's nodes attach to early ones more often."""
    y = np.arange(count) % 2
    graph, node = np.divmod(np.arange(count * nodes), nodes)
    parent = (node * rng.uniform(size=len(node)) ** (1 + y[graph])).astype(int)
    edges = np.column_stack([node, parent])[node > 0] + (nodes * graph[node > 0] + 1)[:, None]
    path.mkdir()
    files = {"A": np.vstack([edges, edges[:, ::-1]]), "graph_indicator": graph + 1, "graph_labels": y}
    for name, values in {**files, "node_labels": rng.integers(3, size=len(node))}.items():
        np.savetxt(path / f"G_{name}.txt", values, "%d", ", ")
    return y


def molecules(path: Path, rng: np.random.Generator, count: int) -> Any:
    """Chains of eight groups. One class has more rings."""
    y = np.arange(count) % 2
    groups = np.array(["C", "O", "N", "C(=O)", "C(C)", "c1ccc(cc1)"])
    chains = np.where(rng.uniform(size=(count, 8)) < 0.25 * y[:, None], 5, rng.integers(6, size=(count, 8)))
    write(path, "label,smiles", ((f"c{k}", "".join(groups[chain]) + "C") for k, chain in zip(y, chains, strict=True)))
    return y


def histograms(path: Path, rng: np.random.Generator, count: int) -> Any:
    y = np.arange(count) % 2
    means = 20 * np.exp(-(((np.arange(30) - 15) / (6 + y[:, None])) ** 2))
    header = ",".join(["label", *(f"{low}-{low + 1}" for low in range(30))])
    np.savetxt(path, np.column_stack([y, rng.poisson(means)]), ["c%d"] + ["%d"] * 30, ",", header=header, comments="")
    return y


def sparse(path: Path, rng: np.random.Generator, count: int) -> Any:
    """LIBSVM text, with 20 of 2,000 features in a row. One class has none of the last 600."""
    y = np.arange(count) % 2
    rows = (np.sort(rng.choice(2000 - 600 * label, 20, replace=False)) + 1 for label in y)
    lines = (f"{label} " + " ".join(f"{index}:1" for index in row) for label, row in zip(y, rows, strict=True))
    path.write_text("\n".join(lines) + "\n")
    return y


@dataclass(frozen=True)
class Series:
    """Data that grows in its number of examples, or else in the maker's parameter `varied`."""

    make: Callable[..., Any]
    sizes: tuple[int, ...]
    varied: str | None = None
    examples: int = 100

    def maker(self, size: int) -> Maker:
        return self.make if self.varied is None else partial(self.make, **{self.varied: size})

    def count(self, size: int) -> int:
        """The number of training examples. Classes have five each."""
        return size if self.varied is None else max(self.examples, 5 * size * (self.varied == "number"))


def decades(first: int) -> tuple[int, ...]:
    """Sizes from `first` to a thousand times that."""
    return tuple(first * factor for factor in (1, 3, 10, 30, 100, 300, 1000))


SERIES = {
    "regression": Series(regression, decades(300)),
    "classification": Series(classes, decades(300)),
    "classes": Series(classes, (2, *decades(1)[1:]), "number"),
    "bags": Series(bags, decades(30)),
    "points": Series(bags, decades(10), "points"),
    "signals": Series(signals, decades(30)),
    "readings": Series(signals, decades(10), "length"),
    "strings": Series(strings, decades(30)),
    "letters": Series(strings, decades(10), "length"),
    "graphs": Series(graphs, decades(30)),
    "trees": Series(trees, decades(30)),
    "molecules": Series(molecules, decades(30)),
    "histograms": Series(histograms, decades(30)),
    "sparse": Series(sparse, decades(30)),
}


def held_out_score(output: str, truth: Any) -> tuple[float, float]:
    """R² or accuracy of the predictions that the command printed, and its standard error."""
    predicted = [row["prediction"] for row in csv.DictReader(io.StringIO(output))]
    if truth.dtype.kind == "f":
        gains = 1 - (np.array(predicted, float) - truth) ** 2 / truth.var()
    else:
        gains = np.array([int(label.removeprefix("c")) for label in predicted]) == truth
    return float(gains.mean()), float(gains.std() / np.sqrt(len(gains)))


def mebibytes(path: Path) -> float:
    """About what the data takes in memory: eight bytes for a number of some five characters."""
    return 1.6 * sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 2**20


def cpu_seconds() -> float:
    """The CPU time of all the commands that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_cpu(*command: object) -> Measured:
    """As `measure`, with the seconds of CPU time."""
    start = cpu_seconds()
    measured = measure(*command)
    return measured._replace(seconds=cpu_seconds() - start)


def grow(mercer: str, name: str, steps: int | None, folder: Path) -> bool:
    """Prints a row for each size, and says whether none is marked."""
    series = SERIES[name]
    passed, last_seconds, last_score, last_error = True, 0.0, -np.inf, 0.0
    for size in series.sizes[:steps]:
        train, test, model = (folder / f"{name}-{size}.{part}" for part in ("train.csv", "test.csv", "mercer"))
        rng = np.random.default_rng(size)
        series.maker(size)(train, rng, series.count(size))
        truth = series.maker(size)(test, rng, TEST_EXAMPLES if series.varied in (None, "number") else 200)
        limits = ["--memory", f"{BUDGET_MIB}M", "--quiet"]
        fit = measure_cpu(mercer, "fit", train, "-o", model, *limits)
        score, error = held_out_score(measure(mercer, "predict", model, test, *limits).output, truth)
        faults = {
            "slow": last_seconds >= 2 and fit.seconds > 10 * last_seconds,
            # More classes are harder to tell apart.
            "worse": series.varied != "number" and score < last_score - 3 * np.hypot(error, last_error),
            "memory": fit.megabytes > 1.25 * BUDGET_MIB + mebibytes(train),
        }
        marks = ", ".join(fault for fault, is_found in faults.items() if is_found)
        print(f"| {name} | {size:,} | {fit.seconds:.2f} | {score:.3f} | {fit.megabytes:.0f} | {marks} |", flush=True)
        passed = passed and not marks
        last_seconds, last_score, last_error = fit.seconds, score, error
        if fit.seconds > PATIENCE:
            break
    return passed


def stream(mercer: str, rows: int, folder: Path) -> bool:
    """Prints the cost of predicting many rows of 100 classes, and says whether it takes under 500 MB."""
    train, new, model = folder / "few.csv", folder / "many.csv", folder / "classes.mercer"
    rng = np.random.default_rng(0)
    classes(train, rng, 1000, number=100, width=10)
    classes(new, rng, rows, number=100, width=10)
    passed = True
    for name, options in {"default": [], "svc": ["--learner", "svc:c=10"]}.items():
        measure(mercer, "fit", train, "-o", model, "--quiet", *options)
        run = measure_cpu(mercer, "predict", model, new, "-o", folder / "out.csv", "--quiet")
        mark = "memory" if run.megabytes * 2**20 > 500e6 else ""
        print(f"| prediction, {name} | {rows:,} | {run.seconds:.2f} | | {run.megabytes:.0f} | {mark} |", flush=True)
        passed = passed and not mark
    return passed


def latency(examples: int, folder: Path) -> bool:
    """Prints the time to predict one example over that for a thousand, and says whether all are under a tenth."""
    import mercer

    print("\n| Input | One example, ms | A thousand, ms | Share |\n" + "|---" * 4 + "|")
    passed = True
    for name in (name for name, series in SERIES.items() if series.varied is None):
        train, new = folder / f"{name}.train.csv", folder / f"{name}.new.csv"
        rng = np.random.default_rng(0)
        SERIES[name].make(train, rng, examples)
        SERIES[name].make(new, rng, 1000)
        estimator = mercer.Regressor() if name == "regression" else mercer.Classifier()
        estimator.fit(mercer.read(train)).save(folder / "latency.mercer")
        model = mercer.load(folder / "latency.mercer")
        thousand = mercer.read(new, like=model).X
        one, many = (best(partial(model.predict, x), 5)[0] for x in (thousand[:1], thousand))
        print(f"| {name} | {1000 * one:.1f} | {1000 * many:.1f} | {one / many:.2f} |", flush=True)
        passed = passed and one < many / 10
    return passed


def main() -> None:
    """Prints Markdown tables, and fails if any row is marked."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mercer")
    parser.add_argument("series", nargs="*", default=[*SERIES, "prediction", "latency"])
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_intermixed_args()
    is_short = arguments.steps is not None
    print("| Series | Size | CPU seconds | Score | Peak MiB | Marks |\n" + "|---" * 6 + "|")
    results = []
    for name in arguments.series:
        with tempfile.TemporaryDirectory() as scratch:
            if name == "prediction":
                results.append(stream(arguments.mercer, 10_000 if is_short else 1_000_000, Path(scratch)))
            elif name == "latency":
                results.append(latency(300 if is_short else 1000, Path(scratch)))
            else:
                results.append(grow(arguments.mercer, name, arguments.steps, Path(scratch)))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
