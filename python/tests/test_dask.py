"""Work on a real cluster of processes gives the local result."""

import os
import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from sklearn.base import clone

import mercer

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")

APPROXIMATE = "mean:gamma=0.5:error=0.1"


@pytest.fixture(scope="module")
def client() -> Iterator[Any]:
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Dask tries to reach a dead worker for this long before it does that worker's jobs again.
    patience = dask.config.set({"distributed.comm.timeouts.connect": "10s"})
    with patience, distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def sheet(tmp_path: Path, rng: np.random.Generator) -> Path:
    """Files with enough points in all to stay on disk."""
    for i in range(24):
        np.save(tmp_path / f"{i}.npy", rng.normal(5, 1 + i % 2, (9000, 3)).astype(np.float32))
    (tmp_path / "sheet.csv").write_text("file,label\n" + "".join(f"{i}.npy,{'ab'[i % 2]}\n" for i in range(24)))
    return tmp_path / "sheet.csv"


class Watched:
    """A client that counts what is submitted, and has the worker of one job die as it starts that job."""

    def __init__(self, client: Any, tombstone: Path | None = None) -> None:
        self.client, self.tombstone, self.jobs, self.size = client, tombstone, 0, 0

    def submit(self, function: Any, *parts: Any, **options: Any) -> Any:
        self.jobs += function is not bytes
        self.size += sum(len(part) for part in parts if isinstance(part, bytes))
        tombstone = self.tombstone if function is not bytes and self.jobs == 12 else None

        def call(*parts: Any) -> Any:
            if tombstone is not None and not tombstone.exists():
                tombstone.touch()
                os._exit(1)
            return function(*parts)

        return self.client.submit(call, *parts, **options)


def test_workers_read_their_own_files(client: Any, sheet: Path) -> None:
    X, watched = mercer.read(sheet, arcsinh=2, subsample=8500).X, Watched(client)
    got = mercer.gram(X, embedding=APPROXIMATE, executor=watched)
    np.testing.assert_array_equal(got, mercer.gram(X, embedding=APPROXIMATE))
    assert watched.jobs == 24
    assert watched.size < 100_000


def test_exact_tiles_give_the_local_matrix(client: Any, sheet: Path, rng: np.random.Generator) -> None:
    bags, files = [rng.normal(i / 20, 1, (300, 3)) for i in range(20)], mercer.read(sheet).X
    options: dict[str, Any] = {"embedding": "mean:gamma=0.5:error=0", "kernel": "gaussian:gamma=2"}
    for X, Y in [(bags, None), (bags[:9], bags), (files[:2], None)]:
        watched = Watched(client)
        np.testing.assert_allclose(mercer.gram(X, Y, executor=watched, **options), mercer.gram(X, Y, **options), 1e-5)
        assert watched.jobs >= 3


def test_a_worker_may_die_midway(client: Any, sheet: Path, tmp_path: Path) -> None:
    X, tombstone = mercer.read(sheet).X, tmp_path / "died"
    got = mercer.gram(X, embedding=APPROXIMATE, executor=Watched(client, tombstone))
    assert tombstone.exists()
    np.testing.assert_array_equal(got, mercer.gram(X, embedding=APPROXIMATE))


def test_a_tuned_model_is_the_local_one(client: Any, sheet: Path) -> None:
    data, embedding = mercer.read(sheet), "mean:gamma=0.2,1:error=0.1"
    model = clone(mercer.Classifier(embedding=embedding, executor=client)).fit(data.X, data.y)
    local = mercer.Classifier(embedding=embedding).fit(data.X, data.y)
    np.testing.assert_array_equal(model.decision_function(data.X), local.decision_function(data.X))
    assert model.executor is client
    assert pickle.loads(pickle.dumps(model)).executor is None


@pytest.mark.parametrize("view", ["cells:count=16", "nearest:count=16", "quantiles", "screened:count=16:size=50"])
def test_workers_compute_each_view(client: Any, sheet: Path, view: str) -> None:
    X, watched = mercer.read(sheet).X, Watched(client)
    got = mercer.gram(X, embedding=view, executor=watched)
    np.testing.assert_array_equal(got, mercer.gram(X, embedding=view))
    assert watched.jobs >= 24


def test_a_file_that_a_worker_lacks_is_named(client: Any, sheet: Path) -> None:
    def submit(*arguments: Any, **options: Any) -> Any:
        (sheet.parent / "7.npy").unlink(missing_ok=True)
        return client.submit(*arguments, **options)

    X = mercer.read(sheet).X
    with pytest.raises(OSError, match=r"7\.npy, which every worker must see"):
        mercer.gram(X, embedding="mean:base=linear", scale="none", executor=SimpleNamespace(submit=submit))


def test_other_executors(bags: Any) -> None:
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_allclose(mercer.gram(bags[0], executor=pool), mercer.gram(bags[0]), 1e-5)
    with pytest.raises(TypeError, match="executor must be"):
        mercer.gram(bags[0], executor="cluster")
