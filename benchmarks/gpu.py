"""Measure the GPU beside Mercer's CPU path, and beside PyTorch on the same card.

usage: benchmarks/run gpu [pairs] [peer] [shapes] [features] [vectors]

Mercer is timed from Python, with its data in host memory or in files, so its times include packing and transfers. The
driver is loaded and the shaders are compiled beforehand, as PyTorch's kernels are. The CPU path gets two threads. The
data is generated. The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import best

import mercer

Array = NDArray[np.float64]

DIM = 16
BAG_SIZE = 2000
CPU = {"device": "cpu", "n_jobs": 2}
RANDOM = np.random.default_rng(0)


def report(met: bool, line: str) -> bool:
    print("met   " if met else "MISSED", line, flush=True)
    return met


def show(line: str) -> None:
    print("      ", line, flush=True)


def products(bags: Array, base: str = "gaussian", **options: object) -> Array:
    """The exact inner products among bags, at about the median bandwidth."""
    embedding = f"mean:base={base}:gamma={0.5 / bags.shape[2]}:error=0"
    return mercer.gram(list(bags), embedding=embedding, kernel="linear", scale="none", memory="16G", **options)


def pair_rate(bags: Array, base: str = "gaussian", **options: object) -> float:
    """Distinct pairs of points a second. The mirrored half of the matrix does not count."""
    products(bags[:40], base, **options)
    seconds, _ = best(lambda: products(bags, base, **options))
    count, size, _ = bags.shape
    return count * (count + 1) / 2 * size**2 / seconds


def error(got: Array, bags: Array, base: str = "gaussian") -> float:
    """The largest relative error of the first rows and columns of `got`, against the CPU in double precision."""
    want = products(bags[:4], base, precision="double", **CPU)[: len(got)]
    return float(np.abs(got[:4, :4] / want - 1).max())


def pairs(*, with_peer: bool = False) -> Iterator[bool]:
    """Exact pair sums reach 5e11 pairs a second."""
    bags = RANDOM.standard_normal((2000, BAG_SIZE, DIM))
    rate = pair_rate(bags, device="gpu")
    cpu_rate = pair_rate(bags[:40], **CPU)
    own_error = error(products(bags[:40], device="gpu"), bags)
    yield report(
        rate >= 5e11 and own_error <= 1e-5,
        f"pair sums: {rate:.3g} a second at error {own_error:.1e}; the CPU {cpu_rate:.3g}",
    )
    if with_peer:
        import gpu_peer

        timings = gpu_peer.timings(bags[:100], 0.5 / DIM)
        for timing in timings:
            show(f"PyTorch, {timing.name}: {timing.pairs_a_second:.3g} at error {error(timing.means[None], bags):.1e}")
        ratio = rate / max(timing.pairs_a_second for timing in timings)
        yield report(ratio >= 3, f"pair sums are {ratio:.2f} times PyTorch's best")


def shapes() -> Iterator[bool]:
    """Pair sums keep five digits at other dimensions, sizes and bases."""
    cases = [(1000, BAG_SIZE, 2, "gaussian"), (400, BAG_SIZE, 64, "gaussian"), (150, BAG_SIZE, 300, "gaussian")]
    cases += [(6000, 30, DIM, "gaussian"), (600, BAG_SIZE, DIM, "laplace"), (600, BAG_SIZE, DIM, "student")]
    for count, size, dim, base in cases:
        bags = RANDOM.standard_normal((count, size, dim))
        rate = pair_rate(bags, base, device="gpu")
        own_error = error(products(bags[:40], base, device="gpu"), bags, base)
        case = f"{count} bags of {size} points in {dim} dimensions, {base}"
        yield report(own_error <= 1e-5, f"{case}: {rate:.3g} pairs a second at error {own_error:.1e}")


def features() -> Iterator[bool]:
    """The features of 100 files of 100,000 points are ten times as fast as two cores. Predicting is one such pass."""
    centres = 2 * RANDOM.standard_normal((8, DIM), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        for i in range(100):
            clusters = RANDOM.choice(8, 100_000, p=RANDOM.dirichlet([5 + 5 * (i % 2)] + [5] * 7))
            np.save(Path(folder, f"{i}.npy"), centres[clusters] + RANDOM.standard_normal((100_000, DIM), np.float32))
        sheet = Path(folder, "sheet.csv")
        sheet.write_text("file,label\n" + "".join(f"{i}.npy,{'ab'[i % 2]}\n" for i in range(100)))
        cohort = mercer.read(sheet)
        model = mercer.SVC(embedding="mean:gamma=0.05:error=0.02", scale="none", device="gpu").fit(cohort.X, cohort.y)
        seconds = {}
        scores = {}
        for name, options in {"cpu": CPU, "two": {"device": "gpu", "n_jobs": 2}, "all": {"n_jobs": None}}.items():
            seconds[name], scores[name] = best(partial(model.set_params(**options).decision_function, cohort.X))
        yield report(
            seconds["cpu"] >= 10 * seconds["two"] and np.allclose(scores["two"], scores["cpu"], atol=1e-4),
            f"cohort features ({model.approximation_}): {seconds['two']:.3f} s with two threads reading, "
            f"{seconds['all']:.3f} s with all; the CPU {seconds['cpu']:.2f} s",
        )
        for options in (CPU, {"device": "auto", "n_jobs": 2}):
            tuned = mercer.Classifier(**options)
            took, _ = best(partial(tuned.fit, cohort.X, cohort.y), repeats=1)
            show(f"a tuned fit of the cohort on {tuned.device_}: {took:.1f} s, choosing {tuned.embedding_}")


def vectors() -> Iterator[bool]:
    """A low-rank fit of a million rows, and its predictions, agree between the devices."""
    rows = RANDOM.standard_normal((1_000_000, 20))
    labels = np.sin(rows[:, 0]) + rows[:, 1] * rows[:, 2] > 0
    predictions = []
    for options in (CPU, {"device": "auto", "n_jobs": 2}):
        model = mercer.Classifier(kernel="gaussian:gamma=0.03", learner="svc:c=1", rank=4096, **options)
        fitting, _ = best(partial(model.fit, rows, labels), repeats=1)
        predicting, predicted = best(partial(model.predict, rows))
        predictions.append(predicted)
        show(f"a million rows at rank 4,096 on {model.device_}: fit {fitting:.1f} s, predict {predicting:.2f} s")
    agreement = float(np.mean(predictions[0] == predictions[1]))
    yield report(agreement >= 0.999, f"the two low-rank models agree on {agreement:.3%} of the rows")


def overhead() -> Iterator[bool]:
    """`auto` adds under 20 ms to a small fit. It runs first, before anything has loaded the driver."""
    bags = list(RANDOM.standard_normal((40, 50, 2)))
    labels = np.arange(40) % 2
    mercer.Classifier(device="cpu").fit(bags, labels)
    seconds = {}
    for device in ("auto", "cpu"):
        # The first call is the one that would load the driver, so there is no second.
        start = time.perf_counter()
        mercer.Classifier(device=device).fit(bags, labels)
        seconds[device] = time.perf_counter() - start
    line = f"a small fit takes {1000 * seconds['auto']:.0f} ms under auto and {1000 * seconds['cpu']:.0f} ms under cpu"
    yield report(seconds["auto"] - seconds["cpu"] < 0.02, line)


PARTS: dict[str, Callable[[], Iterator[bool]]] = {
    "pairs": pairs,
    "peer": partial(pairs, with_peer=True),
    "shapes": shapes,
    "features": features,
    "vectors": vectors,
}


def main() -> None:
    names = sys.argv[1:] or ["peer", "shapes", "features", "vectors"]
    if unknown := set(names) - set(PARTS):
        sys.exit(f"unknown part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    results = list(overhead())
    start = time.perf_counter()
    adapter = mercer.SVC(device="gpu").fit(list(RANDOM.standard_normal((4, 9, 2))), [0, 1, 0, 1]).device_
    show(f"{adapter}: loading the driver and the first shaders takes {time.perf_counter() - start:.2f} s")
    results += [met for name in names for met in PARTS[name]()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
