"""The vectors of the SVM and ridge benchmarks: public sets under MERCER_SHARED, or else generated ones."""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.datasets import dump_svmlight_file, make_classification, make_friedman1

ARE_PUBLIC = "MERCER_SHARED" in os.environ
if ARE_PUBLIC:
    # Each set's C and gamma.
    SETS = {"a9a": (1, 0.05), "ijcnn1": (32, 2), "letter": (16, 2), "mnist5k": (10, 0.02), "cadata": (10, 1)}
    TWO_CLASSES = "ijcnn1"
    NUMBERS = "cadata"
else:
    SETS = {"made-2": (10, 2), "made-10": (10, 2), "made-svr": (10, 1)}
    TWO_CLASSES = "made-2"
    NUMBERS = "made-svr"

TRAINING_ROWS = 15_000
TEST_ROWS = 5_000
# Python deletes it at exit.
SCRATCH = tempfile.TemporaryDirectory()


@cache
def files(name: str) -> tuple[Path, Path]:
    """A set's training and test file, in LIBSVM's format."""
    folder = Path(os.environ["MERCER_SHARED"], "data", "vectors") if ARE_PUBLIC else Path(SCRATCH.name)
    train = folder / f"{name}.train.svm"
    test = folder / f"{name}.test.svm"
    if not ARE_PUBLIC:
        print(f"{name} is generated, as MERCER_SHARED is not set", flush=True)
        x, y = generate(name)
        dump_svmlight_file(x[:TRAINING_ROWS], y[:TRAINING_ROWS], str(train), zero_based=False)
        dump_svmlight_file(x[TRAINING_ROWS:], y[TRAINING_ROWS:], str(test), zero_based=False)
    return train, test


def generate(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Columns that run from 0 to 1, and their labels."""
    rows = TRAINING_ROWS + TEST_ROWS
    if name == NUMBERS:
        x, y = make_friedman1(rows, noise=1, random_state=0)
        return x, y / y.std()
    classes = 2 if name == TWO_CLASSES else 10
    x, y = make_classification(rows, n_informative=12, n_classes=classes, n_clusters_per_class=4, random_state=0)
    return (x - x.min(axis=0)) / np.ptp(x, axis=0), y
