"""What a fit with no options makes of signals and of spectra."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Labelled
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import r2_score

import mercer

WAVELENGTHS = np.arange(1000.0, 1240, 2)


def band(centre: float, places: Any = WAVELENGTHS) -> Any:
    return np.exp(-(((places - centre) / 14) ** 2))


def mixtures(count: int, seed: int, places: Any = WAVELENGTHS) -> Labelled:
    """Spectra of three absorbers with scatter and a sloping baseline, and the amount of the weak one at 1100 nm."""
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(0, 1, (count, 3))
    bands = [0.1 * band(1100, places), band(1040, places), band(1190, places)]
    baselines = rng.normal(0, 0.3, (count, 2)) @ [np.ones(len(places)), (places - 1120) / 120]
    X = rng.normal(1, 0.01, (count, 1)) * (amounts @ bands) + baselines + rng.normal(0, 3e-4, (count, len(places)))
    return [mercer.Signal(places, spectrum) for spectrum in X], amounts[:, 0]


def bursts(count: int, seed: int) -> tuple[list[Any], Any, Any]:
    """Two noisy channels of 70 to 110 readings. The second has a slow or a quick burst of 20 readings, anywhere."""
    rng = np.random.default_rng(seed)
    y, signals, starts = np.arange(count) % 2, [], []
    for is_quick in y:
        signals.append(rng.normal(0, 0.3, (rng.integers(70, 110), 2)))
        starts.append(rng.integers(len(signals[-1]) - 20))
        signals[-1][starts[-1] : starts[-1] + 20, 1] += 2 * np.sin(np.arange(20) * (1.3 if is_quick else 0.5))
    return signals, y, starts


@pytest.fixture(scope="module")
def classifier() -> mercer.Classifier:
    return mercer.Classifier(kind="signal").fit(*bursts(30, 0)[:2])


@pytest.fixture(scope="module")
def calibration() -> mercer.Regressor:
    return mercer.Regressor().fit(*mixtures(40, 0))


def test_shapes_are_found_wherever_they_lie(classifier: mercer.Classifier) -> None:
    assert "shapelets" in classifier.embedding_
    assert classifier.score(*bursts(40, 1)[:2]) >= 0.95
    assert classifier.universal_.verdict == "yes"


def test_a_number_that_lies_in_a_shape_is_learned_from_shapes(rng: np.random.Generator) -> None:
    rates = rng.uniform(0.3, 1, 80)
    X = np.sin(rates[:, None] * np.arange(150) + rng.uniform(0, 7, (80, 1))) + rng.normal(0, 0.2, (80, 150))
    model = mercer.Regressor(kind="signal").fit(X[:40], rates[:40])
    assert "filters" in model.embedding_
    assert model.score(X[40:], rates[40:]) > 0.95


def test_spectra_are_calibrated_about_as_well_as_by_the_best_pls(calibration: mercer.Regressor) -> None:
    assert "shapelets" not in calibration.embedding_
    assert calibration.universal_.verdict == "yes"
    (X, y), (new, truth) = mixtures(40, 0), mixtures(60, 1)
    known, unknown = ([signal.values for signal in signals] for signals in (X, new))
    pls = max(r2_score(truth, PLSRegression(k).fit(known, y).predict(unknown)) for k in range(2, 12))
    assert 1 - calibration.score(new, truth) < 1.5 * (1 - pls)


def test_spectra_may_be_read_again_at_random_places(calibration: mercer.Regressor, rng: np.random.Generator) -> None:
    grids = [np.r_[1000, np.sort(rng.uniform(1000, 1238, 118)), 1238] for _ in range(30)]
    samples = [mixtures(1, seed, grid) for seed, grid in enumerate(grids)]
    new, truth = [X[0] for X, _ in samples], [y[0] for _, y in samples]
    assert calibration.score(new, truth) > 0.95
    # That is owed to the arcs across the gaps. With straight lines the error is over twice as large.
    straight = mercer.Regressor(embedding=calibration.embedding_.replace(":cubic=true", ""), kernel=calibration.kernel_)
    assert 1 - straight.fit(*mixtures(40, 0)).score(new, truth) > 2 * (1 - calibration.score(new, truth))


def test_cropped_spectra_draw_one_warning(calibration: mercer.Regressor) -> None:
    with pytest.warns(mercer.MercerWarning, match="from 1000 to 1138, and lacks part of the training axis") as caught:
        calibration.predict(mixtures(3, 1, WAVELENGTHS[:70])[0])
    assert len(caught) == 1


def test_the_family_of_many_spectra_is_chosen_on_a_sample() -> None:
    places = WAVELENGTHS[::4]
    # This budget leaves room for a pilot of about 130 examples.
    model = mercer.Regressor(memory="8M").fit(*mixtures(150, 0, places))
    assert "shapelets" not in model.embedding_
    assert model.score(*mixtures(30, 1, places)) > 0.99


def test_an_explanation_points_at_the_burst(classifier: mercer.Classifier) -> None:
    signals, _, starts = bursts(4, 2)
    explanation = classifier.explain(signals)
    assert_allclose([sum(parts) for parts in explanation.contributions], explanation.scores - explanation.references)
    for parts, start in zip(explanation.contributions, starts, strict=True):
        assert start - 3 <= np.argmax(parts) < start + 23


def test_an_explanation_points_at_the_band(calibration: mercer.Regressor) -> None:
    explanation = calibration.explain(mixtures(20, 1)[0])
    covariances = (explanation.scores - explanation.references) @ np.array(explanation.contributions)
    # The band takes a fifth of the axis. The rest of the axis serves to cancel the baseline.
    assert covariances[np.abs(WAVELENGTHS - 1100) <= 24].sum() > 0.5 * covariances.sum()
    assert abs(WAVELENGTHS[np.argmax(covariances)] - 1100) <= 14


@pytest.mark.parametrize("name", ["classifier", "calibration"])
def test_a_model_keeps_features_and_predicts_alike_when_opened(name: str, request: Any, tmp_path: Path) -> None:
    model = request.getfixturevalue(name)
    new = bursts(3, 1)[0] if name == "classifier" else mixtures(3, 1)[0]
    method = "decision_function" if name == "classifier" else "predict"
    model.save(tmp_path / "model")
    # Training signals would be stored with their axis, and would have to be transformed again.
    assert not [entry for entry in zipfile.ZipFile(tmp_path / "model").namelist() if "axis" in entry]
    for opened in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_allclose(getattr(opened, method)(new[:1]), getattr(model, method)(new)[:1], rtol=1e-6)


@pytest.mark.filterwarnings(r"ignore:\[duplicates\]")
@pytest.mark.parametrize("estimator", [mercer.Classifier, mercer.Regressor])
@pytest.mark.parametrize(
    "make",
    [
        lambda i: mercer.Signal([0], [i % 2]),
        lambda i: mercer.Signal([0, 1 + i], [i, i % 2]),
        lambda i: mercer.Signal(np.arange(9), np.zeros(9)),
        lambda i: mercer.Signal(1e12 + 1e6 * i + np.arange(9), 1e30 * np.sin(np.arange(9) * (1 + i % 2))),
        lambda i: mercer.Signal(np.r_[1e-9 * np.arange(8), 1e6], np.c_[np.arange(9) * (i % 2), np.ones(9)]),
    ],
    ids=["one reading", "two readings", "all equal", "far apart", "a burst and a pause"],
)
def test_odd_signals_get_finite_answers(estimator: Any, make: Any) -> None:
    signals = [make(i) for i in range(12)]
    assert np.isfinite(estimator().fit(signals, np.arange(12) % 2).predict(signals)).all()
