"""Exact kernels on bags of points, beside threaded numpy and scikit-learn."""

from __future__ import annotations

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import best, cores, measure

import mercer

DIGITS = Path(__file__).parent.parent / "examples" / "digits.csv"
Array = NDArray[np.floating]


def numpy_gram(bags: list[Array], gamma: float, tile: int) -> Array:
    """The mean embedding's inner products in f32: one triangle, in tiles of about `tile` points, on all cores.

    Norms and gamma are folded into the matrix product, so a tile is one product, one exp and two sums.
    """
    points, sizes = np.concatenate(bags).astype(np.float32), np.array([len(bag) for bag in bags])
    norms, ones = (points**2).sum(1, keepdims=True), np.ones((len(points), 1), np.float32)
    left, right = np.hstack([points, norms, ones]), np.float32(gamma) * np.hstack([2 * points, -ones, -norms])
    offsets, step = np.concatenate([[0], np.cumsum(sizes)]), max(1, int(tile / sizes.mean()))
    blocks = [range(first, min(first + step, len(bags))) for first in range(0, len(bags), step)]
    masses = [np.repeat(np.diag(1 / sizes[block]), sizes[block], axis=0).astype(np.float32) for block in blocks]
    gram = np.zeros((len(bags), len(bags)))

    def band(a: int) -> None:
        rows = left[offsets[blocks[a].start] : offsets[blocks[a].stop]]
        for b in range(a + 1):
            columns = right[offsets[blocks[b].start] : offsets[blocks[b].stop]].T
            for first in range(0, len(rows), tile):
                values = rows[first : first + tile] @ columns
                np.exp(values, out=values)
                sums = masses[a][first : first + tile].T @ (values @ masses[b])
                gram[blocks[a].start : blocks[a].stop, blocks[b].start : blocks[b].stop] += sums

    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        list(pool.map(band, reversed(range(len(blocks)))))
    return np.tril(gram) + np.tril(gram, -1).T


def gram_matrices() -> None:
    print(f"{'bags x points x dimensions':28}{'Mercer s':>10}{'numpy s':>10}{'ratio':>7}{'tile':>6}")
    for count, size, dim in [(100, 1000, 2), (100, 1000, 16), (100, 1000, 64), (5000, 5, 16), (12, 5000, 16)]:
        bags, gamma = list(np.random.default_rng(0).normal(size=(count, size, dim))), 0.5 / dim
        spec = f"mean:gamma={gamma}:error=0"
        ours, got = best(partial(mercer.gram, bags, embedding=spec, kernel="linear", scale="none"))
        # The peer gets the tile size that suits it best on a part of the data.
        part = bags[: count // 4]
        tile = min([64, 128, 256, 512, 1000], key=lambda tile: best(partial(numpy_gram, part, gamma, tile), 1)[0])
        theirs, want = best(partial(numpy_gram, bags, gamma, tile), 2)
        np.testing.assert_allclose(got, want, rtol=1e-4)
        print(f"{f'{count} x {size} x {dim}':28}{ours:10.2f}{theirs:10.2f}{theirs / ours:7.1f}{tile:6}", flush=True)


def numpy_fit() -> float:
    """5 bandwidths, 4 gammas, 4 Cs and 5 folds on the digits, then the best refitted. Gives its search score."""
    table = np.loadtxt(DIGITS, delimiter=",", skiprows=1)
    starts = np.flatnonzero(np.diff(table[:, 0], prepend=-1))
    points = (table[:, 2:] - table[:, 2:].mean(0)) / table[:, 2:].std(0)
    bags, labels, searches = np.split(points, starts[1:]), table[starts, 1], []
    median = np.median(((points[::37, None] - points[None, ::41]) ** 2).sum(-1))
    for bandwidth in np.array([0.125, 0.5, 2, 8, 32]) / median:
        products = numpy_gram(bags, bandwidth, 512)
        distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
        for gamma in np.array([0.125, 0.5, 2, 8]) / np.median(distances):
            search = GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 4, 16, 64]}, cv=5, n_jobs=cores(), refit=False)
            kernel = np.exp(-gamma * distances)
            searches.append((search.fit(kernel, labels).best_score_, search.best_params_["C"], kernel))
            searches = [max(searches, key=lambda entry: entry[0])]
    score, c, kernel = searches[0]
    SVC(kernel="precomputed", C=c).fit(kernel, labels)
    return float(score)


def tuned_fit(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = [binary, "fit", str(DIGITS), "-o", f"{scratch}/digits.mercer", "--quiet"]
        ours, memory, _ = min(measure(*command) for _ in range(3))
    theirs, _ = best(numpy_fit)
    print(f"tuned fit on the digits: Mercer {ours:.2f} s in {memory:.0f} MB, peer {theirs:.1f} s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    gram_matrices()
    tuned_fit(sys.argv[1])
