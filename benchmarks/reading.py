"""How the time and memory of reading grow with ten times the data. The exit code is 1 if either grows over 12 times."""

from __future__ import annotations

import gzip
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from timing import measure

random = np.random.default_rng(0)


def lines(path: Path, header: str, rows: Iterable[str]) -> Path:
    path.write_text(header + "".join(f"{row}\n" for row in rows))
    return path


def numbers(count: int, width: int, form: Callable[[int], str] = lambda _: ",%.4f") -> list[str]:
    """A thousand rows of numbers, repeated."""
    pattern = "".join(map(form, range(width)))
    return [pattern % tuple(row) for row in random.normal(size=(min(count, 1000), width))] * max(1, count // 1000)


def names(width: int) -> str:
    return "id,label" + "".join(f",x{k}" for k in range(width)) + "\n"


def bags(folder: Path, n: int) -> Path:
    """The rows of a bag lie far apart."""
    rows = (f"{i % (200 * n)},{i % 2}{row}" for i, row in enumerate(numbers(200_000 * n, 8)))
    return lines(folder / "bags.csv", names(8), rows)


def gzipped_bags(folder: Path, n: int) -> Path:
    (folder / "bags.csv.gz").write_bytes(gzip.compress(bags(folder, n).read_bytes(), 1))
    return folder / "bags.csv.gz"


def signals(folder: Path, n: int) -> Path:
    rows = (f"{i // 500},{i // 500 % 2},{i % 500}{row}" for i, row in enumerate(numbers(200_000 * n, 2)))
    return lines(folder / "signals.csv", "id,label,t,a,b\n", rows)


def vectors(folder: Path, n: int) -> Path:
    rows = (f"{i},{i % 2}{row}" for i, row in enumerate(numbers(50_000 * n, 40)))
    return lines(folder / "vectors.csv", names(40), rows)


def wide_vectors(folder: Path, n: int) -> Path:
    rows = (f"{i},{i % 2}{row}" for i, row in enumerate(numbers(50, 20_000 * n)))
    return lines(folder / "wide.csv", names(20_000 * n), rows)


def libsvm_text(folder: Path, n: int) -> Path:
    rows = (f"{i % 2}{row}" for i, row in enumerate(numbers(50_000 * n, 20, lambda k: f" {7 * k + 1}:%.4f")))
    return lines(folder / "vectors.svm", "", rows)


def strings(folder: Path, n: int) -> Path:
    rows = (f"{i},{i % 2},message number {i} says little but says it at some length" for i in range(100_000 * n))
    return lines(folder / "strings.csv", "id,label,text\n", rows)


def sample_sheet(folder: Path, n: int) -> Path:
    for i in range(100 * n):
        lines(folder / f"{i}.csv", "a,b,c,d\n", (row[1:] for row in numbers(3000, 4)))
    return lines(folder / "sheet.csv", "file,label\n", (f"{i}.csv,{i % 2}" for i in range(100 * n)))


def main() -> int:
    print(f"{'layout':14}{'seconds':>16}{'MB':>14}")
    growth = []
    for layout in (bags, gzipped_bags, signals, vectors, wide_vectors, libsvm_text, strings, sample_sheet):
        costs = []
        for n in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                command = [sys.argv[1], "inspect", layout(Path(folder), n), "--quiet"]
                costs.append(min(measure(*command) for _ in range(3)))
        small, large = costs
        growth += [large.seconds / small.seconds, large.megabytes / small.megabytes]
        print(
            f"{layout.__name__:14}{small.seconds:8.3f}{large.seconds:8.3f}{small.megabytes:7.0f}{large.megabytes:7.0f}"
            f"   grows {growth[-2]:.1f} and {growth[-1]:.1f} times",
            flush=True,
        )
    return int(max(growth) > 12)


if __name__ == "__main__":
    sys.exit(main())
