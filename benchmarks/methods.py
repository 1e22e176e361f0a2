"""Time and peak memory of ridge and Gaussian process regression on 8,000 rows, beside scikit-learn.

Usage: python benchmarks/methods.py target/release/mercer

The rows are those of cadata, or without MERCER_SHARED generated ones.

Each fit runs in a process of its own. Mercer's time is that of the whole command, with reading, calibration and saving;
scikit-learn's is that of `fit` alone.
"""

from __future__ import annotations

import itertools
import sys
import tempfile
import time
from pathlib import Path

from timing import measure
from vector_sets import NUMBERS, files

ROWS = 8000
TEST_ROWS = 500
REPEATS = 2
GAMMA = 1.0
PENALTY = 0.1
LEARNERS = {"ridge": f"ridge:alpha={PENALTY}:center=false", "gp": f"gp:noise={PENALTY}"}


def peer(name: str, train: str, test: str) -> None:
    """Prints the seconds that scikit-learn's fit takes, and then its predictions."""
    from sklearn.datasets import load_svmlight_files
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF
    from sklearn.kernel_ridge import KernelRidge

    x, y, new, _ = load_svmlight_files([train, test])
    if name == "ridge":
        model = KernelRidge(alpha=PENALTY, kernel="rbf", gamma=GAMMA)
    else:
        model = GaussianProcessRegressor(RBF((2 * GAMMA) ** -0.5), alpha=PENALTY, optimizer=None, normalize_y=True)
    x = x.toarray()
    start = time.perf_counter()
    model.fit(x, y)
    print(time.perf_counter() - start, *model.predict(new.toarray()))


def head(source: Path, rows: int, folder: Path) -> Path:
    """A copy of the first rows of a file."""
    with source.open() as lines:
        (folder / source.name).write_text("".join(itertools.islice(lines, rows)))
    return folder / source.name


def compare(mercer: str, name: str, train: Path, test: Path) -> str:
    """One row of the table, from the quickest of a few runs of each side."""
    model = train.with_suffix(".mercer")
    options = ["--learner", LEARNERS[name], "--kernel", f"gaussian:gamma={GAMMA}", "--scale", "none", "--quiet"]
    ours = min(measure(mercer, "fit", train, "-o", model, *options) for _ in range(REPEATS))
    runs = [measure(sys.executable, __file__, "--peer", name, train, test) for _ in range(REPEATS)]
    seconds, *wanted = min([float(word) for word in run.output.split()] for run in runs)
    megabytes = min(run.megabytes for run in runs)
    lines = measure(mercer, "predict", model, test, "--quiet").output.splitlines()[1:]
    gap = max(abs(float(line.split(",")[1]) - value) for line, value in zip(lines, wanted, strict=True))
    return (
        f"| {name} | {ours.seconds:.2f} | {seconds:.2f} | {seconds / ours.seconds:.1f} "
        f"| {ours.megabytes:.0f} | {megabytes:.0f} | {ours.megabytes / megabytes:.2f} | {gap:.0e} |"
    )


def main() -> None:
    """Prints a Markdown table."""
    if sys.argv[1:2] == ["--peer"]:
        peer(*sys.argv[2:])
        return
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    whole_train, whole_test = files(NUMBERS)
    print("| Learner | Mercer s | scikit-learn s | Speed-up | Mercer MiB | scikit-learn MiB | Share | Largest gap |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        train = head(whole_train, ROWS, Path(scratch))
        test = head(whole_test, TEST_ROWS, Path(scratch))
        for name in LEARNERS:
            print(compare(sys.argv[1], name, train, test), flush=True)


if __name__ == "__main__":
    main()
