"""`device=` reaches the core from every estimator and function. The core's own tests check what a GPU computes."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import mercer

MEMBERS = [getattr(mercer, name) for name in mercer.__all__]
ESTIMATORS = [cls for cls in MEMBERS if isinstance(cls, type) and hasattr(cls, "fit")]
X = np.random.default_rng(0).normal(size=(20, 2))
Y = np.arange(20) % 2
REFUSAL = "device= must be auto, cpu or gpu, not `tpu`"


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_an_estimator_takes_a_device_and_says_which_it_used(cls: Any) -> None:
    assert cls().device == "auto"
    with pytest.raises(NotFittedError):
        _ = cls().device_
    y = np.column_stack([np.exp(X[:, 0]), Y]) if cls is mercer.SurvivalModel else Y
    model = clone(cls(device="cpu")).fit(X, y)
    assert model.device_ == pickle.loads(pickle.dumps(model)).device_ == "cpu"
    with pytest.raises(ValueError, match=REFUSAL):
        model.set_params(device="tpu").fit(X, y)


def test_the_functions_take_a_device() -> None:
    with pytest.raises(ValueError, match=REFUSAL):
        mercer.gram(X, device="tpu")
    with pytest.raises(ValueError, match=REFUSAL):
        mercer.two_sample_test(X, labels=Y, device="tpu")
    with pytest.raises(ValueError, match=REFUSAL):
        mercer.evaluate(mercer.SVC(device="tpu"), X, Y)


def test_the_device_stays_out_of_the_model_file(tmp_path: Path) -> None:
    mercer.SVC(device="cpu").fit(X, Y).save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    assert (loaded.device, loaded.device_) == ("auto", None)


def test_a_pickle_from_before_there_were_devices_was_fitted_on_the_cpu() -> None:
    cases = pickle.loads((Path(__file__).parent / "models/pickles-0.1.0/estimators.pickle").read_bytes())
    estimator = cases["SVC"]["estimator"]
    assert (estimator.get_params()["device"], estimator.device_) == ("auto", "cpu")
