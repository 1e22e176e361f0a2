"""Pair sums of bags in PyTorch, written in each way that a user might hope is the fastest.

All are in f32 with TF32 off, which is Mercer's precision. Each gives the mean Gaussian kernel between one bag and
each of several others.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

# From a bag (points × coordinates), some others (bags × points × coordinates) and gamma, to a mean for each other.
Method = Callable[[torch.Tensor, torch.Tensor, float], torch.Tensor]


def by_product(bag: torch.Tensor, others: torch.Tensor, gamma: float) -> torch.Tensor:
    """One matrix product gives -gamma·d², as the norms ride along in two more coordinates."""
    points = others.flatten(0, 1)
    left = torch.cat([2 * gamma * points, -gamma * points.square().sum(1, True), torch.ones_like(points[:, :1])], 1)
    right = torch.cat([bag, torch.ones_like(bag[:, :1]), -gamma * bag.square().sum(1, True)], 1)
    return (left @ right.T).exp_().mean(1).view(len(others), -1).mean(1)


def by_broadcast(bag: torch.Tensor, others: torch.Tensor, gamma: float) -> torch.Tensor:
    """The formula as it is written, for the compiler to fuse."""
    distances = (others[:, :, None] - bag).square().sum(-1)
    return (-gamma * distances).exp().mean(2).mean(1)


def by_coordinate(bag: torch.Tensor, others: torch.Tensor, gamma: float) -> torch.Tensor:
    """A term for each coordinate, which the compiler fuses into one reduction with no matrix of pairs."""
    exponents = -gamma * (others.square().sum(-1)[:, :, None] + bag.square().sum(-1))
    for mine, theirs in zip((2 * gamma * bag).T.contiguous(), others.unbind(-1), strict=True):
        exponents = exponents + theirs[:, :, None] * mine
    return exponents.exp().mean(2).mean(1)


class Timing(NamedTuple):
    """How fast one method is at its best block size, and its means of the first bag with the first few."""

    name: str
    pairs_a_second: float
    means: NDArray[np.float64]


def _rate(method: Method, bags: torch.Tensor, block: int, gamma: float) -> float:
    """Pairs a second, once the method is compiled and warm, with the data already on the card."""
    method(bags[0], bags[:block], gamma)
    torch.cuda.synchronize()
    start = time.perf_counter()
    calls = 0
    while time.perf_counter() - start < 0.3:
        for bag in bags[:16]:
            method(bag, bags[:block], gamma)
        torch.cuda.synchronize()
        calls += 16
    return calls * block * bags.shape[1] ** 2 / (time.perf_counter() - start)


def timings(bags: NDArray[np.floating], gamma: float) -> list[Timing]:
    """Times each method on these bags of one size."""
    torch.backends.cuda.matmul.allow_tf32 = False
    on_card = torch.as_tensor(bags, dtype=torch.float32, device="cuda")
    methods: dict[str, Method] = {"eager by_product": by_product}
    for method in (by_product, by_broadcast, by_coordinate):
        compiled = torch.compile(method, dynamic=False, options={"coordinate_descent_tuning": True})
        methods[f"compiled {method.__name__}"] = compiled
    # Blocks of a quarter of a billion pairs hide the cost of a launch; a single bag may fit the card's cache.
    block = min(len(bags), max(1, 2**28 // bags.shape[1] ** 2))
    results = []
    for name, method in methods.items():
        blocks = {1, block} if method is by_product else {block}
        rate = max(_rate(method, on_card, size, gamma) for size in blocks)
        results.append(Timing(name, rate, method(on_card[0], on_card[:block], gamma).double().cpu().numpy()))
    return results
