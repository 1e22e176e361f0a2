"""Molecules, sequences and attributed graphs, from Python."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mercer
from mercer import Graph

CHAINS = ["C" * length + end for length in range(1, 9) for end in ("C(=O)O", "c1ccccc1Cl", "N")]
SOLUBILITY = [effect - 0.5 * length for length in range(1, 9) for effect in (1.0, -2.0, 0.5)]


@pytest.fixture(scope="module")
def model():
    return mercer.Regressor(kind="molecule").fit(CHAINS, SOLUBILITY)


def test_spellings_of_one_molecule_get_one_prediction(model):
    spellings = ["CCc1ccccc1Cl", "ClC1=CC=CC=C1CC", "C1=C(Cl)C(CC)=CC=C1", "[H]C([H])(C)c1c(Cl)cccc1"]
    predictions = pickle.loads(pickle.dumps(model)).predict(spellings)
    assert_allclose(predictions, model.predict(spellings[:1])[0], atol=1e-6)
    assert predictions[0] == pytest.approx(-3, abs=0.3)


def test_a_bad_string_is_named_with_its_position(model):
    with pytest.raises(ValueError, match=r"molecule 1.*position 3"):
        model.predict(["CCO", "CC(C"])


def test_explanations_have_a_part_for_each_atom(model):
    explanation = model.explain(["CCCCc1ccccc1Cl"])
    (contributions,) = explanation.contributions
    assert len(contributions) == 11
    assert explanation.references + contributions.sum() == pytest.approx(explanation.scores, abs=1e-3)
    assert contributions[4:].sum() < 0


@pytest.mark.parametrize("kind", [None, "molecule"])
def test_a_frame_gives_molecules_and_the_columns_beside_them(rng, kind):
    frame = pd.DataFrame({"smiles": CHAINS * 3, "heat": rng.normal(size=3 * len(CHAINS))})
    model = mercer.Regressor(kind=kind).fit(frame, np.tile(SOLUBILITY, 3) + frame.heat)
    new = pd.DataFrame({"heat": [-0.5, 0.5, 0.5], "smiles": ["NCCC", "NCCC", "OC(=O)C"]})
    assert_allclose(model.predict(new), [-1.5, -0.5, 1.0], atol=0.3)
    alone = mercer.Regressor(kind=kind).fit(frame[["smiles"]][: len(CHAINS)], SOLUBILITY)
    assert_allclose(alone.predict(list(new.smiles)), alone.predict(new))


def test_molecules_survive_examples_and_pickles():
    examples = pickle.loads(pickle.dumps(mercer.Examples(CHAINS, kind="molecule")))
    assert examples.kind == "molecule"
    assert list(examples[:2]) == CHAINS[:2]


def test_soft_masked_dna_is_upper_case_in_training_and_after(rng):
    upper = ["".join(rng.choice(list("ACGT"), 30)) for _ in range(12)]
    masked = [text[:15] + text[15:].lower() for text in upper]
    labels = [0, 1] * 6
    wanted = mercer.SVC(embedding="spectrum:k=3").fit(upper, labels).decision_function(upper)
    saved = pickle.dumps(mercer.SVC(embedding="spectrum:k=3").fit(masked, labels))
    assert_allclose(pickle.loads(saved).decision_function(masked), wanted, atol=1e-6)


def ring(rng, weight=None, charge=None):
    graph = nx.cycle_graph(6)
    if weight is not None:
        nx.set_edge_attributes(graph, {edge: rng.normal(weight, 0.1) for edge in graph.edges}, "weight")
    if charge is not None:
        nx.set_node_attributes(graph, {node: rng.normal(charge, 0.1, 2) for node in graph}, "charge")
    return graph


@pytest.mark.parametrize(("number", "embedding"), [("weight", None), ("charge", None), ("weight", "shortest-path")])
def test_graphs_that_differ_only_in_their_numbers_are_told_apart(rng, number, embedding):
    labels = [0, 1] * 15
    graphs = [ring(rng, **{number: 1 + label}) for label in labels]
    model = pickle.loads(pickle.dumps(mercer.Classifier(embedding=embedding).fit(graphs[:20], labels[:20])))
    assert_array_equal(model.predict(graphs[20:]), labels[20:])


def test_an_embedding_that_drops_the_numbers_warns(rng):
    with pytest.warns(mercer.MercerWarning, match="attributes"):
        mercer.gram([ring(rng, weight=1), ring(rng, weight=2)], embedding="wl")


def test_attributes_come_back_from_examples():
    graph = Graph(["a", "b", "c"], [(2, 1), (0, 1)], [1, 2, 3], [0.5, 4])
    assert mercer.Examples([graph])[0] == Graph(
        ["a", "b", "c"], [(0, 1, ""), (1, 2, "")], [[1], [2], [3]], [[4], [0.5]]
    )


def test_many_sequences_get_the_one_view_that_finds_their_motif(rng):
    """The motif lies on either strand, and these are more than the pilot sample holds within the budget."""
    texts = ["".join(bases) for bases in rng.choice(list("ACGT"), (420, 16))]
    for i in range(0, len(texts), 2):
        start = rng.integers(8)
        texts[i] = texts[i][:start] + ("GATTACAGC", "GCTGTAATC")[i // 2 % 2] + texts[i][start + 9 :]
    labels = np.arange(len(texts)) % 2
    model = mercer.Classifier(memory="8M").fit(texts[:320], labels[:320])
    assert "revcomp=true" in model.embedding_
    assert ";" not in model.embedding_
    assert model.score(texts[320:], labels[320:]) >= 0.95


def test_a_mutated_motif_gets_the_view_that_allows_changes():
    """On a pilot sample that view's matrix is nearly diagonal, so that short exact patterns look likelier."""
    rng = np.random.default_rng(0)
    motif, bases = rng.integers(4, size=12), rng.integers(4, size=(1001, 40))
    for row in bases[::2]:
        start = rng.integers(28)
        row[start : start + 12] = np.where(rng.random(12) < 0.15, rng.integers(4, size=12), motif)
    texts = ["".join("ACGT"[base] for base in row) for row in bases]
    assert "mismatch" in mercer.Classifier().fit(texts, np.arange(len(texts)) % 2).embedding_
