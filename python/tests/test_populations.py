"""Populations, on studies in which the truth is known."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import native
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import mercer

MARKERS = ["CD3", "CD4", "CD8", "CD25"]
#: Where rare cells may be planted. The common ones lie around the first three.
CENTRES = np.array([[0, 0, 0, 0], [5, 0, 5, 0], [5, 5, 0, 0], [5, 5, 0, 6], [0, 6, 6, 6]])
LABELS = np.array(["well", "sick"] * 12)


def study(rare: Any, size: Any = 300, seed: int = 0) -> tuple[list[Any], Any]:
    """Bags with these shares of the rare kinds, a row a bag, and every point's kind. Each donor has a mix and shift."""
    rng = np.random.default_rng(seed)
    bags, kinds = [], []
    for shares, count in zip(np.reshape(rare, (len(rare), -1)), np.broadcast_to(size, len(rare)), strict=True):
        mix = [*(1 - shares.sum()) * rng.dirichlet([10] * 3), *shares]
        kinds.append(rng.choice(len(mix), count, p=mix))
        bags.append(CENTRES[kinds[-1]] + rng.normal(0, 0.2, 4) + rng.normal(size=(count, 4)))
    return bags, np.concatenate(kinds)


def f1(found: Any, truth: Any) -> float:
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def significant(found: mercer.Populations) -> list[Any]:
    return [population.favours for population in found if population.q_value < 0.05]


def test_the_command_names_a_planted_population_and_every_figure_is_true(tmp_path: Path) -> None:
    bags, kinds = study(0.04 * (LABELS == "sick"))
    cells = pd.DataFrame(np.concatenate(bags), columns=MARKERS)
    cells = cells.assign(id=np.repeat(np.arange(24), 300), label=np.repeat(LABELS, 300))
    cells.replace("sick", "=<sick>").to_csv(tmp_path / "cells.csv", index=False)
    outputs = ["-o", "found.csv", "--points", "points.csv", "--report", "page.html"]
    native("populations", "cells.csv", *outputs, folder=tmp_path)
    table = pd.read_csv(tmp_path / "found.csv")
    start = ["population", "favours", "effect", "q_value", "gate", "share_=<sick>", "share_well"]
    assert list(table.columns) == [*start, *MARKERS, "gate_precision", "gate_recall"]
    first = table.iloc[0]
    assert (first.favours, first.q_value, (table.q_value < 0.05).sum()) == ("'=<sick>", 0.001, 1)

    points = pd.read_csv(tmp_path / "points.csv")
    assert_array_equal(points[["id", "part"]], np.c_[cells.id, np.tile(np.arange(300), 24)])
    members = points.population == 1
    gated = cells.eval(first.gate)
    assert min(f1(members, kinds == 3), f1(gated, kinds == 3)) > 0.95
    assert [first.gate_precision, first.gate_recall] == pytest.approx([members[gated].mean(), gated[members].mean()])
    assert_allclose(first[MARKERS].astype(float), cells[members][MARKERS].quantile(0.5, interpolation="lower"))
    sick, well = members.groupby(cells.label).mean()
    assert [first["share_=<sick>"], first.share_well] == pytest.approx([sick, well])
    assert first.effect == pytest.approx(np.log2((sick + 0.5 / 300) / (well + 0.5 / 300)))

    page = (tmp_path / "page.html").read_text()
    assert "<sick>" not in page
    for part in ["commonest in =&lt;sick&gt;", "Markers by population", "Its share of each example", "Where it lies"]:
        assert part in page
    assert json.loads(native("populations", tmp_path / "cells.csv", "--json"))["populations"][0]["gate"] == first.gate
    frame = mercer.populations(mercer.read(tmp_path / "cells.csv")).to_frame()
    pd.testing.assert_frame_equal(frame.drop(columns="favours"), table.drop(columns="favours"))


def test_two_populations_stay_two_and_each_names_its_class() -> None:
    labels = np.arange(30) % 3
    bags, kinds = study(0.05 * np.c_[labels == 1, labels == 2])
    found = mercer.populations(bags, labels)
    assert sorted(significant(found)) == [1, 2]
    for population in found.populations[:2]:
        assert f1(np.concatenate(found.memberships) == population.population, kinds == 2 + population.favours) > 0.95


def test_a_large_population_is_not_split_and_what_it_dilutes_is_not_listed() -> None:
    bags, kinds = study(np.where(LABELS == "sick", 0.45, 0.05))
    found = mercer.populations(bags, LABELS)
    assert significant(found) == ["sick"]
    assert f1(np.concatenate(found.memberships) == 1, kinds == 3) > 0.95


def test_a_share_may_follow_a_number() -> None:
    ages = np.linspace(20, 80, 24)
    bags, _ = study((80 - ages) / 600)
    first = mercer.populations(bags, ages)[0]
    assert (first.favours, first.q_value) == ("lower", 0.001)
    assert first.effect == pytest.approx(stats.spearmanr(first.shares, ages).statistic)


@pytest.mark.parametrize("size", [30, np.where(LABELS == "sick", 15, 150)], ids=["equal", "unequal"])
def test_donors_that_only_vary_seldom_give_a_population(size: Any) -> None:
    studies = (study(np.full(24, 0.02), size, seed)[0] for seed in range(40))
    assert sum(bool(significant(mercer.populations(bags, LABELS, permutations=99))) for bags in studies) <= 4


def test_repeats_of_a_donor_are_one_piece_of_evidence() -> None:
    donors = np.arange(24) % 4
    bags, _ = study(0.1 * (LABELS == "sick"), 100)
    assert significant(mercer.populations(bags, LABELS)) == ["sick"]
    with pytest.warns(mercer.MercerWarning, match="cannot have a q-value below 0.3"):
        assert significant(mercer.populations(bags, LABELS, groups=donors)) == []


def test_pairs_show_a_change_that_donors_would_hide() -> None:
    donors = np.arange(24) // 2
    bags, _ = study(np.linspace(0.02, 0.4, 12)[donors] + 0.08 * (LABELS == "sick"), 600)
    assert significant(mercer.populations(bags, LABELS)) == []
    assert significant(mercer.populations(bags, LABELS, groups=donors)) == ["sick"]


def test_batches_are_aligned_first() -> None:
    bags, kinds = study(0.04 * (LABELS == "sick"))
    batches = np.arange(24) // 8
    shifted = [(1 + batch) * bag - 6 * batch for bag, batch in zip(bags, batches, strict=True)]
    found = mercer.populations(shifted, LABELS, batches=batches)
    assert f1(np.concatenate(found.memberships) == 1, kinds == 3) > 0.95
    with pytest.warns(mercer.MercerWarning, match="confounded"):
        assert significant(mercer.populations(bags, LABELS, batches=LABELS)) == ["sick"]


def test_weights_of_points_make_the_shares() -> None:
    bags, kinds = study(np.full(24, 0.1))
    weights = np.where((kinds == 3) & np.repeat(LABELS == "sick", 300), 4, 1).reshape(24, 300)
    first = mercer.populations(list(map(mercer.Bag, bags, weights)), LABELS)[0]
    assert first.mean_shares == pytest.approx({"sick": 0.4 / 1.3, "well": 0.1}, abs=0.03)


@pytest.mark.parametrize("bag", [np.zeros((5, 2)), np.array([[1.0]]), np.array([[0, 1e99], [1, -1e99], [1e-200, 0]])])
def test_equal_bags_have_no_population_that_differs(bag: Any) -> None:
    found = mercer.populations([bag] * 24, LABELS)
    assert all(population.q_value == 1 for population in found)
    assert found.report.lead.startswith("No population")


def test_what_has_no_populations_is_refused(tmp_path: Path) -> None:
    bags, _ = study(np.zeros(24), 20)
    for labels, reason in [(None, "need labels"), (["a"] * 24, "same label"), ([np.nan] * 24, "missing label")]:
        with pytest.raises(ValueError, match=reason):
            mercer.populations(bags, labels)
    (tmp_path / "rows.csv").write_text("x,label\n1.5,a\n0.2,b\n0.7,a\n")
    assert "bags of points" in native("populations", tmp_path / "rows.csv", code=1)
