"""Examples and labels as people hold them."""

import pickle
from types import SimpleNamespace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import Labelled
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mercer
from mercer import Bag, Graph, Histogram, Signal


def products(X: Any, embedding: Any = "mean:gamma=0.5", Y: Any = None, **keys: Any) -> Any:
    return mercer.gram(X, Y, embedding=embedding, kernel="linear", scale="none", precision="double", **keys)


def long_table(bags: Labelled) -> dict[str, Any]:
    """A row a point, with the rows of different bags interleaved."""
    rows = sorted((place, i, *point) for i, bag in enumerate(bags[0]) for place, point in enumerate(bag))
    _, owner, x, y = map(np.array, zip(*rows, strict=True))
    return {"donor": [f"d{i}" for i in owner], "Label": bags[1][owner], "site": owner // 6, "x": x, "y": y}


def test_the_gram_matrix_of_bags_is_the_mean_over_pairs(bags: Labelled) -> None:
    X = bags[0][:6]
    plain = np.array([[np.exp(-0.5 * ((a[:, None] - b) ** 2).sum(axis=2)).mean() for b in X] for a in X])
    assert_allclose(products(X), plain, atol=1e-9)
    assert_allclose(products(X[:2], Y=X), plain[:2], atol=1e-9)


@pytest.mark.parametrize(
    "held",
    [
        lambda X: X,
        lambda X: X.tolist(),
        lambda X: tuple(X.astype(np.int8)),
        lambda X: (bag for bag in X.astype(np.float16)),
        lambda X: np.asfortranarray(X, dtype=">f4"),
        lambda X: pd.Series(list(X), index=range(9, 4, -1)),
        lambda X: [
            pd.DataFrame(bag, columns=["a", "b"])[["a", "b"] if i % 2 == 0 else ["b", "a"]] for i, bag in enumerate(X)
        ],
        lambda X: [pl.DataFrame(bag, orient="row") for bag in X],
        lambda X: [sparse.csr_array(bag) for bag in X],
        lambda X: [Bag(bag, np.full(4, i + 1)) for i, bag in enumerate(X)],
        lambda X: pickle.loads(pickle.dumps(mercer.Examples(X))),
    ],
)
def test_bags_in_any_container(held: Any, rng: np.random.Generator) -> None:
    X = rng.integers(-2, 3, (5, 4, 2))
    assert_allclose(products(held(X)), products(list(X.astype(float))), atol=1e-12)


@pytest.mark.parametrize(
    "held",
    [np.asfortranarray, np.ndarray.tolist, list, pd.DataFrame, pl.DataFrame, sparse.coo_array, sparse.csc_matrix]
    + [lambda X, dtype=dtype: X.astype(dtype) for dtype in (np.float32, np.uint8, bool, object, ">f8")]
    + [lambda X: np.repeat(X.astype(float), 2, axis=1)[:, ::2], lambda X: pd.DataFrame(X).astype("Int64")],
)
def test_vectors_in_any_container(held: Any, rng: np.random.Generator) -> None:
    # This many values are copied by several threads.
    X = rng.integers(0, 2, (200, 190))
    assert_array_equal(products(held(X), None), X @ X.T)


def test_unsorted_sparse_entries_are_merged_in_a_copy() -> None:
    X = sparse.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    assert_array_equal(products(X, None), [[20, 0], [0, 16]])
    assert list(X.indices) == [2, 0, 2, 1]


def test_a_points_weight_is_as_if_it_were_repeated(bags: Labelled) -> None:
    counts = [np.arange(len(bag)) % 3 for bag in bags[0]]
    repeated = [np.repeat(bag, count, axis=0) for bag, count in zip(bags[0], counts, strict=True)]
    assert_allclose(products(list(zip(bags[0], counts, strict=True))), products(repeated), atol=1e-9)


def test_histograms_keep_their_own_bins(rng: np.random.Generator) -> None:
    # Under the linear base a distribution is its mean.
    X = [np.histogram(rng.normal(size=50), bins) for bins in (3, 7, [-9, 0, 1, 9])]
    means = [np.average((edges[1:] + edges[:-1]) / 2, weights=counts) for counts, edges in X]
    assert_allclose(products(X, "mean:base=linear"), np.outer(means, means), atol=1e-9)
    square = Histogram.from_edges([[0, 1], [0, 0]], [[0, 2, 4], [0, 1, 5]])
    assert_allclose(products([square], "mean:base=linear"), 1**2 + 3**2)
    assert_allclose(products(np.array([[1, 0, 1], [0, 0, 4]]), "mean:base=linear", kind="histogram"), [[1, 2], [2, 4]])
    assert_allclose(products([[1, 3], [3, 1]], "hellinger")[0, 1], np.sqrt(3) / 2)


def test_signals_keep_their_own_grids() -> None:
    t = np.array([1, 0.3, 0, 0.9])
    X = [Signal(t, t), (np.array([0, 1]), np.array([2, 2]))]
    assert_allclose(products(X, "l2:derivative=0"), np.array([[1 / 3, 1], [1, 4]]), atol=1e-9)
    days = np.array(["2024-01-01", "2024-01-04"], dtype="datetime64[ns]")
    assert_allclose(products([Signal(days, [1, 1])], "l2:derivative=0"), [[3]], atol=1e-9)
    assert_allclose(products(np.ones((2, 5)), "l2:derivative=0"), np.full((2, 2), 4), atol=1e-9)
    assert_allclose(products(np.ones((2, 5, 3)), "l2:derivative=0"), np.full((2, 2), 12), atol=1e-9)


@pytest.mark.parametrize("held", [list, np.array, pd.Series, pl.Series])
def test_strings(held: Any) -> None:
    assert_array_equal(products(held(["ababé", "béb"]), "spectrum:k=2:normalize=false"), [[6, 1], [1, 2]])


def test_trees_are_told_from_strings() -> None:
    X = ["(S (N a) (V b))", "(S (N a))"]
    assert (mercer.Examples(X).kind, mercer.Examples(X, kind="string").kind) == ("tree", "string")
    assert_allclose(products(X, "subset-tree:decay=1:normalize=false")[0, 1], 1, rtol=1e-12)


def test_networkx_graphs() -> None:
    path = nx.Graph([("p", "q"), ("q", "r")])
    nx.set_node_attributes(path, {"p": "C", "q": "O", "r": "C"}, "label")
    X = [path, Graph(["O", "C", "C"], [(0, 1), (2, 0)]), Graph(["C"], [])]
    assert_array_equal(products(X, "wl:iterations=1:normalize=false"), [[10, 10, 2], [10, 10, 2], [2, 2, 2]])
    nx.set_node_attributes(other := nx.path_graph(2), "C", "atom")
    with pytest.warns(mercer.MercerWarning, match="one of atom"):
        mercer.Examples([other])


def test_named_inputs_as_a_dict_or_as_a_dict_each(bags: Labelled) -> None:
    age, embedding = np.arange(30.0), "sum(mean:gamma=0.5:input=cells;identity:input=age)"
    rows = [{"age": years, "cells": bag} for years, bag in zip(age, bags[0], strict=True)]
    for X in ({"cells": bags[0], "age": age}, rows, list(mercer.Examples(rows))):
        assert_allclose(products(X, embedding), products(bags[0]) + np.outer(age, age), atol=1e-9)


def test_a_function_as_the_embedding() -> None:
    sets = [set(range(size)) for size in (1, 2, 3, 7, 8, 9)]
    model = mercer.SVC(embedding=lambda items: [len(items), max(items)]).fit(sets, [0, 0, 0, 1, 1, 1])
    assert list(model.predict([{0, 1}, set(range(10))])) == [0, 1]
    assert model.universal_.verdict == "unproved"
    assert_array_equal(mercer.gram(sets[:2], embedding=len, kernel="linear"), [[1, 2], [2, 4]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_and_an_id_column(frame: Any, bags: Labelled) -> None:
    data = mercer.read(frame(long_table(bags)), id="donor", group="site")
    assert (data.kind, data.columns, list(data.ids[:2])) == ("distribution", ["x", "y"], ["d0", "d1"])
    assert_array_equal(data.y, bags[1])
    assert_array_equal(data.groups, np.arange(30) // 6)
    assert_array_equal(np.concatenate(list(data.X)), np.concatenate(bags[0]))
    with pytest.raises(ValueError, match="column `x`: example `d0` has two values"):
        mercer.read(frame(long_table(bags)), id="donor", group="x", drop="site")
    with pytest.raises(ValueError, match="`donor`: `d0` is text, not a number"):
        mercer.read(frame(long_table(bags)), id="site", label="")


def test_a_frame_of_signals() -> None:
    data = mercer.read(pd.DataFrame({"id": [7, 3, 7, 3], "time": [1, 0, 0, 2], "v": [5, 6, 4, 8]}))
    assert (data.kind, list(data.ids), data.y) == ("signal", [7, 3], None)
    assert_array_equal(np.c_[data.X[0].t, data.X[0].values], [[0, 4], [1, 5]])


def test_an_anndata_like_object(bags: Labelled) -> None:
    table = pd.DataFrame(long_table(bags))
    values = table[["x", "y"]].to_numpy()
    cells = SimpleNamespace(X=sparse.csr_matrix(values), obs=table, var_names=["a", "b"], obsm={"X_pca": -values})
    data = mercer.read(cells, id="donor", columns=["b"])
    assert data.columns == ["b"]
    assert_array_equal(data.y, bags[1])
    assert_array_equal(data.X[3], bags[0][3][:, 1:])
    assert_array_equal(mercer.read(cells, id="donor", obsm="X_pca").X[-1], -bags[0][-1])


def test_columns_are_matched_by_name(bags: Labelled) -> None:
    frames = [pd.DataFrame(bag * [1, 9], columns=["x", "y"]) for bag in bags[0]]
    model = mercer.SVC().fit(frames, bags[1])
    shuffled = [frame[["y", "x"]].assign(note="spare") for frame in frames]
    assert_array_equal(model.decision_function(shuffled), model.decision_function(frames))
    with pytest.raises(ValueError, match="example 0: the column `y` is missing"):
        model.predict([frames[0][["x"]]])


@pytest.mark.parametrize(
    "pair",
    [np.array(it) for it in ([True, False], [-1, 2**60], ["10", "9"], [1.0, 2.0], ["é", ""])]
    + [np.array([3, 7], np.uint8), np.array(["b", "a"], object)],
)
def test_labels_come_back_in_their_type(pair: Any, bags: Labelled, tmp_path: Any) -> None:
    y = np.tile(pair, 15)
    mercer.SVC(C=100).fit(bags[0], y).save(tmp_path / "model")
    predicted = mercer.load(tmp_path / "model").predict(bags[0])
    assert (predicted.dtype, list(predicted)) == (y.dtype, list(y))


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([], ValueError, "no examples"),
        ([np.ones((2, 2)), np.ones((0, 2))], ValueError, "bag 1 is empty"),
        ([np.ones((2, 2)), np.ones((2, 3))], ValueError, "example 1: it has 3 columns"),
        ([np.ones((2, 2)), np.full((2, 2), np.nan)], ValueError, "bag 1, point 0, column 0 is NaN"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), ValueError, "row 1, column 0 is NaN"),
        ([np.ones((2, 2), complex)], ValueError, "Complex"),
        (np.ones((2, 2, 2, 2)), ValueError, "shape"),
        ([Bag([[1], [2]], [1, -1])], ValueError, "weight -1"),
        ([Signal([0, 1], [1, 2, 3])], ValueError, "t must be 3 numbers"),
        ([Signal([0, 1], [1, 2]), Bag([1])], TypeError, "example 1: it is a Bag"),
        (["text", None], TypeError, "example 1: None is not text"),
        (["(a)", "(a (b)"], ValueError, "tree 1: .*closing"),
        ([nx.DiGraph([(0, 1)])], ValueError, "directed"),
        ([Graph(["a"], [(0, 1)])], ValueError, "graph 0: an edge names node 1"),
        ({"a": [1, 2], "b": [1]}, ValueError, "input `b` has 1 examples"),
        ([{"a": 1}, {"b": 1}], ValueError, "example 1 lacks the input 'a'"),
        ("cells.csv", TypeError, "mercer.read"),
        (None, TypeError, "list of examples"),
    ],
)
def test_bad_examples_are_refused_with_their_place(X: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        mercer.gram(X)
