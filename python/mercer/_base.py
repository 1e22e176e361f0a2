"""What all estimators share: the way from Python's data to a model of the core, and from that to answers."""

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import assert_all_finite, check_is_fitted

from mercer import _core
from mercer._arrays import Floats, column, is_frame, is_named, numbers
from mercer._batch import Batch, Packable
from mercer._data import Data
from mercer._examples import one_by_one
from mercer._matching import arrange, check_preparation, names_in
from mercer._packing import are_samples, pack
from mercer._reports import Explanation, Report, explanation
from mercer._session import Choices, Listener, seed, session
from mercer._spec import Choice, given, parameters, text
from mercer.embeddings import Embedding

#: The key in a model's recipe under which an estimator keeps what only Python needs.
FACTS = "python"
#: The name in a model of an embedding that is a Python function.
FUNCTION = "function"

EmbeddingLike = Embedding | str | Callable[[Any], Any] | None


@dataclass(frozen=True)
class Claim:
    """What the theory proves: `yes`, `no` or `unproved`, and why."""

    verdict: str
    reason: str


@dataclass(frozen=True)
class Approximation:
    """What stands in for the exact computation: a method, its number of features, and its measured error."""

    method: str
    size: int
    error: float | None


def embedding_spec(embedding: EmbeddingLike) -> str | None:
    return FUNCTION if callable(embedding) else given("embedding", embedding)


def prepare(X: Any, embedding: EmbeddingLike, kind: str | None, columns: list[str] | None = None) -> Batch:
    """Pack `X`, or if the embedding is a function, the vectors that it makes of the examples."""
    if not callable(embedding):
        return pack(X, kind, embedding_spec(embedding), columns)
    vectors = [numbers(embedding(example)).ravel() for example in one_by_one(X.X if isinstance(X, Data) else X)]
    for place, vector in enumerate(vectors):
        if len(vector) != len(vectors[0]):
            raise ValueError(
                f"the embedding gave {len(vector)} numbers for example {place}, but {len(vectors[0])} for example 0"
            )
    return pack(vectors, "vector")


def _plain(value: Any) -> Any:
    """A parameter in the types of JSON. One that has no such form, such as a function, becomes `None`."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {"pairs": _plain(list(value.items()))}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Choice) else value if isinstance(value, str | Integral | Real) else None


@parameters
class Machine(BaseEstimator):
    """The base of Mercer's estimators.

    Parameters
    ----------
    embedding
        A spec such as `"mean:gamma=0.5"`, an object from `mercer.embeddings`, or a function from one example to a
        vector. `None` takes the usual one for the data.
    kind
        What bare arrays stand for, where neither their shape nor the embedding says: `"distribution"`, `"histogram"`,
        `"signal"`, `"vector"`, `"string"`, `"graph"`, `"tree"` or `"precomputed"`.
    scale
        `"standard"`, `"range"` or `"none"`. It is learned from the training data and kept in the model.
    rank
        The number of landmarks of a low-rank (Nyström) fit, `"exact"` or `"auto"`.
    precision
        `"single"` (f32 tiles with f64 sums) or `"double"`.
    random_state
        The seed. `None` is the command's default seed, so fits repeat.
    n_jobs, memory
        The threads, and a budget in bytes or as text such as `"2G"`. By default all cores and 4 GiB.
    verbose
        Whether to show notes and progress. `None` shows them in a terminal or notebook.

    Attributes
    ----------
    embedding_, kernel_, learner_
        The three choices with every parameter, as specs.
    universal_, approximation_
        What the theory proves about the model, and what stands in for the exact computation, if anything does.
    """

    embedding: EmbeddingLike = None
    kind: str | None = None
    scale: str | None = "none"
    rank: int | str = "exact"
    precision: str = "single"
    random_state: Any = None
    n_jobs: int | None = None
    memory: int | str | None = None
    verbose: bool | None = False

    #: Parameters that do not change the model, and so stay out of its file.
    _RESOURCES: ClassVar = ("n_jobs", "memory", "executor", "verbose", "cache_size")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.mercer` file, which `mercer.load` and the command both read."""
        self._fitted().save(path)

    def explain(self, X: Any) -> Explanation:
        """What each point, bin, reading, character, node or coordinate of each example adds to its score."""
        batch, ids = self._new_batch(X), list(map(str, X.ids)) if isinstance(X, Data) else None
        with self._session() as resources:
            found = _core.explain(self._model, batch, ids, resources)
        # A model that learnt without labels predicts 1 and -1.
        labels = {"1": 1, "-1": -1}
        if hasattr(self, "classes_"):
            labels = dict(zip(self._model.classes, self.classes_.tolist(), strict=True))
        return explanation(found, self._model.kind == "mixed", labels.get)

    def report(self, X: Any = None, y: Any = None, *, sample_weight: Any = None, groups: Any = None) -> Report:
        """The model's settings and search. Given what it was fitted on, the whole report of `mercer fit`.

        That has a score from nested cross-validation, which takes about five times as long as the fit.
        """
        model = self._fitted()
        if X is None:
            return Report(*_core.model_report(model))
        batch, choices = self._job(X, y, sample_weight, groups)
        with self._session() as resources:
            return Report(*_core.fit_report(model, batch, choices, resources))

    @property
    def _repr_html_(self) -> Callable[[], str]:
        # scikit-learn's is absent if the user has turned HTML off.
        diagram = super()._repr_html_
        return self.report()._repr_html_ if self.__sklearn_is_fitted__() else diagram

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self)} | ({"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {})

    def norms(self) -> Floats:
        """The RKHS norm of each fitted function: one for each pair of classes, class, target, level or axis."""
        with self._session() as resources:
            return np.array(self._fitted().norms(resources))

    def inner_products(self, other: "Machine", X: Any) -> Floats:
        """The RKHS inner product of each fitted function, a row each, with each of `other`, which was fitted on `X`.

        Both need the same scaling, embedding and kernel. `other` may be this estimator itself.
        """
        batch = self._new_batch(X)
        with self._session() as resources:
            return self._sign * other._sign * self._model.inner_products(other._fitted(), batch, resources)

    @property
    def _sign(self) -> float:
        """What takes the core's functions to those that Python shows, where a two-class SVM favours the second."""
        return -1.0 if len(self._fitted().classes) == 2 and self.learner_.startswith(("svc", "nu-svc")) else 1.0

    @property
    def embedding_(self) -> str:
        return self._fitted().embedding

    @property
    def kernel_(self) -> str:
        return self._fitted().kernel

    @property
    def learner_(self) -> str:
        return self._fitted().learner

    @property
    def universal_(self) -> Claim:
        return Claim(*self._fitted().universal)

    @property
    def approximation_(self) -> Approximation | None:
        found = self._fitted().approximation
        return None if found is None else Approximation(*found)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        tags.input_tags.sparse = not self._is_precomputed()
        return tags

    def _is_precomputed(self) -> bool:
        return self.kind == "precomputed" or getattr(self, "kernel", None) == "precomputed"

    def _label(self, batch: Batch, y: Any, facts: dict[str, Any]) -> None:
        """Put `y` into the batch, and into `facts` what is needed to give answers in its type."""

    def _choose(self, choices: Choices, batch: Batch, facts: dict[str, Any]) -> None:
        """Add the estimator's own choices, such as the kernel and the learner."""

    def _training_batch(self, X: Any) -> Batch:
        batch = prepare(X, self.embedding, "precomputed" if self._is_precomputed() else self.kind)
        return batch if callable(self.embedding) else batch.require(self.kind)

    def _arranged(self, X: Any) -> Any:
        """`X` with the columns of its frames as they were in training, where the core does not know their names."""
        has_frames = is_frame(X) or is_named(X) or (isinstance(X, list | tuple) and len(X) > 0 and is_frame(X[0]))
        return arrange(X, self._facts.get("names")) if has_frames else X

    def _new_batch(self, X: Any) -> Batch:
        model = self._fitted()
        if model.embedding == FUNCTION and not callable(self.embedding):
            raise ValueError("the model's embedding is a Python function; pass it again, as in load(path, embedding=f)")
        kind, recipe = model.kind, model.recipe
        if kind == "histogram" and are_samples(X) and not self._facts.get("counts", True):
            kind = "distribution"
        embedding = self.embedding if model.embedding == FUNCTION else model.embedding
        batch = prepare(self._arranged(X), embedding, kind, model.columns)
        if kind == "distribution" and model.width > 1 and getattr(X, "ndim", 0) == 2:
            raise ValueError("X looks like one bag, but a list of bags is needed; pass [X]")
        if kind != "vector" or isinstance(X, Data):
            check_preparation(recipe, batch.recipe)
        # The width of a sparse file is only its largest index.
        expected = None if isinstance(X, Data) else getattr(self, "n_features_in_", None)
        if expected is not None and batch.features not in (None, expected):
            # scikit-learn reports bad values before a bad shape.
            assert_all_finite(batch.inputs[1], input_name="X")
            name = type(self).__name__
            raise ValueError(f"X has {batch.features} features, but {name} is expecting {expected} features as input")
        return batch

    def _job(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Batch, Choices]:
        """Everything that the core needs for a fit."""
        if isinstance(X, Data):
            y, groups = X.y if y is None else y, X.groups if groups is None else groups
            sample_weight = X.weights if sample_weight is None else sample_weight
        batch = self._training_batch(X)
        own = {name: _plain(it) for name, it in self.get_params(deep=False).items() if name not in self._RESOURCES}
        facts: dict[str, Any] = {
            "estimator": type(self).__name__,
            "parameters": own,
            "shape": [batch.count, batch.features],
        }
        if batch.columns is None or batch.kind == "mixed":
            facts["names"] = names_in(X, batch.kind)
        if batch.kind == "histogram":
            facts["counts"] = isinstance(X, Packable) or are_samples(X) or getattr(X, "ndim", 0) == 2
        self._label(batch, y, facts)
        if sample_weight is not None:
            each = np.full(batch.count, sample_weight) if isinstance(sample_weight, Real) else sample_weight
            batch.weights = column("sample_weight", each, batch.count)
        if groups is not None:
            batch.groups = list(map(str, np.ravel(groups)))
        choices = Choices(
            embedding=embedding_spec(self.embedding),
            scale=None if self.scale is None else text(self.scale),
            rank=text(self.rank),
            search=False,
            precision=text(self.precision),
            seed=seed(self.random_state),
        )
        self._choose(choices, batch, facts)
        batch.recipe[FACTS] = json.dumps(facts)
        return batch, choices

    def _fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        # A fit that fails must not leave an earlier model beside parts of the new one.
        for name in list(vars(self)):
            is_fitted = name.endswith("_") or name in ("_model", "_inverse")
            if is_fitted or isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)
        (batch, choices), listener = self._job(X, y, sample_weight, groups), Listener(self.verbose)
        with self._session(listener) as resources:
            self._adopt(_core.fit(batch, choices, resources))
        self._stalled = listener.stalled
        return self

    def _adopt(self, model: _core.Model) -> None:
        """Become the estimator of this model, just fitted or just loaded."""
        self._model, self._stalled = model, False
        if features := self._facts.get("shape", [0, model.width if model.kind == "vector" else 0])[1]:
            self.n_features_in_ = features
        if model.columns and model.kind == "vector":
            self.feature_names_in_ = np.array(model.columns, dtype=object)

    @property
    def _facts(self) -> dict[str, Any]:
        return json.loads(self._fitted().recipe.get(FACTS, "{}"))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _fitted(self) -> _core.Model:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return self._model

    def _session(self, listener: Listener | None = None) -> AbstractContextManager[_core.Session]:
        return session(listener or Listener(self.verbose), self.n_jobs, self._budget(), getattr(self, "executor", None))

    def _budget(self) -> int | str | None:
        return self.memory

    def _predict(self, X: Any, intervals: bool = False) -> _core.Prediction:
        batch = self._new_batch(X)
        with self._session() as resources:
            return (self._model.predict_with_intervals if intervals else self._model.predict)(batch, resources)
