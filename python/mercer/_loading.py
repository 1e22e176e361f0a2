"""From a model file back to an estimator."""

import json
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import mercer
from mercer import _core
from mercer._base import Machine
from mercer._function_embedding import FUNCTION
from mercer._metadata import decode_parameter, metadata_of

# The estimator for a model that Python did not make, by its learner or else by its task.
_ESTIMATOR_OF_LEARNER = {
    "density": "DensityEstimator",
    "discriminant": "KernelDiscriminantAnalysis",
    "gp": "GaussianProcess",
    "one-class": "OneClassSVM",
    "pca": "KernelPCA",
    "quantile": "KernelQuantileRegressor",
}
_ESTIMATOR_OF_TASK = {"classify": "Classifier", "regress": "Regressor", "survival": "SurvivalModel"}

#: The parameters of those estimators that a learner's spec has under another name.
_LEARNER_KEY = {"C": "c", "n_components": "components", "normalize_y": "normalize", "max_iter": "steps"}


def load(path: str | os.PathLike[str], *, embedding: Callable[[Any], Any] | None = None) -> Any:
    """Open a `.mercer` file, saved by an estimator or by the command.

    Parameters
    ----------
    path
        The file.
    embedding
        If the model's embedding was a Python function, that function. The file holds no code.

    Returns
    -------
    Machine
        The fitted estimator that was saved, or for a model of the command the one that suits it.

    Examples
    --------
    >>> import mercer
    >>> mercer.SVC(C=10).fit([[0], [1]], ["low", "high"]).save("model.mercer")
    >>> model = mercer.load("model.mercer")
    >>> model.predict([[0.9]]).tolist()
    ['high']
    """
    try:
        model = _core.Model(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if model.embedding == FUNCTION and embedding is None:
        raise ValueError(f"{path}: the model's embedding is a Python function; pass it as load(path, embedding=...)")
    if model.embedding != FUNCTION and embedding is not None:
        raise ValueError(f"{path}: the model has its own embedding, `{model.embedding}`; leave out embedding=")

    estimator = _saved_estimator(model)
    if estimator is None:
        estimator = _suitable_estimator(model)
    if embedding is not None:
        estimator.embedding = embedding
    estimator._set_model(model)
    return estimator


def _saved_estimator(model: _core.Model) -> Machine | None:
    """The estimator that saved the model, unfitted, if Python saved it with one of Mercer's own classes."""
    metadata = metadata_of(model)
    cls = getattr(mercer, metadata.get("estimator") or "", None)
    if not isinstance(cls, type) or not issubclass(cls, Machine):
        return None
    return _construct(cls, {name: decode_parameter(value) for name, value in metadata["parameters"].items()})


def _suitable_estimator(model: _core.Model) -> Machine:
    """An unfitted estimator whose parameters describe a model that the command made."""
    learner = _core.Spec(model.learner)
    cls = getattr(mercer, _ESTIMATOR_OF_LEARNER.get(learner.name) or _ESTIMATOR_OF_TASK[model.task])
    parameters = {
        "embedding": model.embedding,
        "kernel": "precomputed" if model.kind == "precomputed" else model.kernel,
        "learner": model.learner,
        "scale": model.recipe.get("scale"),
    }
    for field in fields(cls):
        value = learner.get(_LEARNER_KEY.get(field.name, field.name))
        if value is not None:
            parameters[field.name] = _typed(value)
    return _construct(cls, parameters)


def _construct(cls: type[Machine], parameters: dict[str, Any]) -> Machine:
    """An estimator with those of the parameters that its class takes."""
    return cls(**{field.name: parameters[field.name] for field in fields(cls) if field.name in parameters})


def _typed(value: str) -> Any:
    """A spec's value as a number, a truth value or a list, all of which it writes as JSON does; or else as text."""
    try:
        return json.loads(value)
    except ValueError:
        return value
