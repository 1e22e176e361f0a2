"""From a model file back to an estimator."""

import json
import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import mercer
from mercer import _core
from mercer._base import FACTS, FUNCTION, Machine

# The estimator for a model that Python did not make, by its learner or else by its task.
_ESTIMATORS = {
    "classify": "Classifier",
    "regress": "Regressor",
    "density": "DensityEstimator",
    "discriminant": "KernelDiscriminantAnalysis",
    "gp": "GaussianProcess",
    "one-class": "OneClassSVM",
    "pca": "KernelPCA",
    "quantile": "KernelQuantileRegressor",
}
# The learners' keys that those estimators spell differently.
_SPELLINGS = {"c": "C", "components": "n_components", "normalize": "normalize_y", "steps": "max_iter"}


def load(path: str | os.PathLike[str], *, embedding: Callable[[Any], Any] | None = None) -> Any:
    """Open a `.mercer` file, saved by an estimator or by the command, as a fitted estimator.

    The file holds no code. If the model's embedding was a Python function, pass that function again as `embedding`.
    """
    try:
        model = _core.Model(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if model.embedding == FUNCTION and embedding is None:
        raise ValueError(f"{path}: the model's embedding is a Python function; pass it as load(path, embedding=...)")
    if model.embedding != FUNCTION and embedding is not None:
        raise ValueError(f"{path}: the model has its own embedding, `{model.embedding}`; leave out embedding=")

    facts = json.loads(model.recipe.get(FACTS, "{}"))
    cls = _estimator(facts.get("estimator"))
    values: dict[str, Any]
    if cls is None:
        learner, *keys = model.learner.split(":")
        cls = getattr(mercer, _ESTIMATORS.get(learner) or _ESTIMATORS[model.task])
        kernel = "precomputed" if model.kind == "precomputed" else model.kernel
        scale = model.recipe.get("scale")
        values = {"embedding": model.embedding, "kernel": kernel, "learner": model.learner, "scale": scale}
        values |= {_SPELLINGS.get(key, key): _parse(it) for key, _, it in (key.partition("=") for key in keys)}
    else:
        values = {name: dict(it["pairs"]) if isinstance(it, dict) else it for name, it in facts["parameters"].items()}
    values |= {} if embedding is None else {"embedding": embedding}
    estimator = cls(**{own.name: values[own.name] for own in fields(cls) if own.name in values})
    estimator._adopt(model)
    return estimator


def _parse(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def _estimator(name: str | None) -> type[Machine] | None:
    found = getattr(mercer, name or "", None)
    return found if isinstance(found, type) and issubclass(found, Machine) else None
