"""Single cells: AnnData and FCS files on the way in, and each cell's result on the way back."""

from pathlib import Path
from typing import Any

import anndata
import flowio
import numpy as np
import pandas as pd
import pytest
from conftest import native
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mercer

DONORS = 12
READING: dict[str, Any] = {"id": "donor", "label": "state"}


def cells(seed: int = 0) -> Any:
    """Counts of interleaved donors, of whom the odd ones have more of the first gene."""
    donors = np.tile(np.arange(DONORS), 25)
    counts = np.random.default_rng(seed).poisson(np.where(donors[:, None] % 2, [50, 2, 9], [20, 2, 9])).astype("f4")
    names = pd.Index([f"cell{n}" for n in range(len(donors))], dtype=object)
    obs = pd.DataFrame({"donor": donors, "state": donors % 2, "run": donors // 6}, index=names)
    var = pd.DataFrame(index=pd.Index(["a", "b", "c"], dtype=object))
    return anndata.AnnData(counts, obs=obs, var=var, layers={"logged": np.log1p(counts)}, obsm={"pca": -counts[:, :2]})


@pytest.fixture
def tubes(tmp_path: Path, rng: np.random.Generator) -> Path:
    """A folder of FCS files as another program writes them, beside `labels.csv`. Each donor has two."""
    folder = tmp_path / "tubes"
    folder.mkdir()
    rows = ["id,file,label"]
    for n in range(2 * DONORS):
        events = rng.normal([2 + 2 * (n % 2), 3], 0.5, (30, 2))
        with open(folder / f"t{n}.fcs", "wb") as file:
            flowio.create_fcs(file, events.ravel().tolist(), ["FL1-A", "FL2-A"], opt_channel_names=["CD4", "CD8"])
        rows.append(f"d{n % DONORS},t{n}.fcs,{('well', 'sick')[n % 2]}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    return folder


def events_of(path: Path) -> Any:
    file = flowio.FlowData(str(path))
    return np.reshape(file.events, (-1, file.channel_count))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_a_file_reads_as_the_object_that_it_holds(store: Any, tmp_path: Path) -> None:
    held = cells()
    counts = held.X
    held.X = store(counts)
    held.write_h5ad(tmp_path / "study.h5ad")
    wanted = {"columns": counts[:, [2, 0]], "layer": np.log1p(counts), "obsm": -counts[:, :2]}
    for option, value in {"columns": ["c", "a"], "layer": "logged", "obsm": "pca"}.items():
        data = mercer.read(tmp_path / "study.h5ad", batch="run", **READING, **{option: value})
        assert_array_equal(data.X[1], wanted[option][1::DONORS])
        assert_array_equal(data.batches, np.arange(DONORS) // 6)


def test_a_file_that_is_no_anndata_is_refused(tmp_path: Path) -> None:
    (tmp_path / "text.h5ad").write_text("id,label\n")
    with pytest.raises(ValueError, match=r"text\.h5ad is damaged"):
        mercer.read(tmp_path / "text.h5ad", id="donor")
    cells().write_h5ad(tmp_path / "study.h5ad")
    assert "mercer.read" in native("inspect", tmp_path / "study.h5ad", code=1)


@pytest.mark.parametrize("matrix", [{"layer": "logged"}, {"obsm": "pca"}])
def test_new_cells_come_from_the_matrix_of_training(matrix: dict[str, Any]) -> None:
    model = mercer.SVC().fit(mercer.read(cells(), **READING, **matrix))
    with pytest.raises(ValueError, match=f"came from {next(iter(matrix))}="):
        model.predict(mercer.read(cells(1), **READING))
    new = cells(1)[:, ::-1].copy()
    del new.obs["state"]
    assert_array_equal(model.predict(mercer.read(new, like=model)), np.arange(DONORS) % 2)


def test_contributions_to_one_class_go_back_to_their_cells() -> None:
    adata = cells()
    data = mercer.read(adata, **READING)
    model = mercer.SVC().fit(data)
    why = model.explain(data, label=1)
    assert_array_equal(why.scores > 0, data.y == 1)
    assert_allclose(model.explain(data, label=0).scores, -why.scores)
    why.write_obs(adata)
    assert_array_equal(adata.obs["mercer_contribution"].to_numpy()[3::DONORS], why.contributions[3])
    assert np.corrcoef(adata.obs["mercer_contribution"], adata.X[:, 0])[0, 1] > 0.7
    with pytest.raises(ValueError, match="another order"):
        why.write_obs(adata[::-1].copy())
    with pytest.raises(ValueError, match="no class `2`"):
        model.explain(data, label=2)


def test_copies_of_fcs_files_keep_their_events_and_gain_the_contributions(tubes: Path, tmp_path: Path) -> None:
    labels = tmp_path / "labels.csv"
    data = mercer.read(tubes / "*.fcs", labels=labels, arcsinh=5)
    assert (len(data), data.markers) == (DONORS, {"FL1-A": "CD4", "FL2-A": "CD8"})
    model = mercer.SVC().fit(data)
    why = model.explain(data, label="sick")
    assert (why.contrasts[0].marker, why.contrasts[0].label) == ("CD4", "sick")
    why.write_fcs(tmp_path / "python")
    model.save(tmp_path / "model")
    arguments = ["--labels", labels, "--class", "sick", "--fcs", tmp_path / "command"]
    table = native("explain", tmp_path / "model", tubes, *arguments)
    assert {line.split(",")[3] for line in table.splitlines()[1:]} == {"sick"}
    for folder in ("python", "command"):
        copy = tmp_path / folder / f"t{DONORS + 1}.fcs"
        assert flowio.FlowData(str(copy)).pnn_labels == ["FL1-A", "FL2-A", "mercer_contribution"]
        assert_array_equal(events_of(copy)[:, :2], events_of(tubes / copy.name))
        assert_allclose(events_of(copy)[:, 2], why.contributions[1][30:], rtol=1e-5)


def test_populations_go_back_to_their_cells_and_files(tubes: Path, tmp_path: Path) -> None:
    adata = cells()
    found = mercer.populations(mercer.read(adata, **READING))
    found.write_obs(adata)
    assert_array_equal(adata.obs["mercer_population"].to_numpy()[3::DONORS], found.memberships[3])
    with pytest.raises(ValueError, match="did not come from FCS files"):
        found.write_fcs(tmp_path / "python")

    labels = tmp_path / "labels.csv"
    found = mercer.populations(mercer.read(tubes, labels=labels, subsample=40))
    assert found[0].gate.startswith("CD4 ")
    found.write_fcs(tmp_path / "python")
    outputs = ["--fcs", tmp_path / "command", "--points", tmp_path / "points.csv"]
    native("populations", tubes, "--labels", labels, "--subsample", 40, *outputs)
    points = pd.read_csv(tmp_path / "points.csv").query("id == 'd1'")
    for folder in ("python", "command"):
        events = np.vstack([events_of(tmp_path / folder / f"t{n}.fcs") for n in (1, DONORS + 1)])
        assert_array_equal(events[:30, :2], events_of(tubes / "t1.fcs"))
        assert_array_equal(np.flatnonzero(events[:, 2] >= 0), points.part)
        assert_array_equal(events[points.part, 2], points.population)
