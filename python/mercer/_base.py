"""What all estimators share: the way from Python's data to a model of the core, and from that to answers."""

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import assert_all_finite, check_is_fitted

from mercer import _core
from mercer._arrays import Floats, float_vector, is_frame, is_named
from mercer._batch import Batch, Packable
from mercer._data import Data
from mercer._function_embedding import FUNCTION, EmbeddingLike, embedding_spec, pack_for
from mercer._matching import align_columns, check_preparation, frame_names
from mercer._metadata import RECIPE_KEY, Metadata, encode_parameter, metadata_of
from mercer._packing import are_samples
from mercer._reports import Explanation, Report, make_explanation
from mercer._session import Choices, Listener, open_session, seed
from mercer._spec import as_text, parameters


@dataclass(frozen=True)
class Claim:
    """What the theory proves about a model: whether, given enough examples, it can learn any continuous rule.

    Attributes
    ----------
    verdict
        `"yes"`, `"no"` or `"unproved"`.
    reason
        Why, in a sentence.

    Examples
    --------
    >>> import mercer
    >>> mercer.SVC(kernel="rbf").fit([[0], [1]], [0, 1]).universal_.verdict
    'yes'
    >>> mercer.SVC(kernel="linear").fit([[0], [1]], [0, 1]).universal_.verdict
    'no'
    """

    verdict: str
    reason: str


@dataclass(frozen=True)
class Approximation:
    """What stands in for an exact computation that would take too long.

    Attributes
    ----------
    method
        Its name, such as `"nystrom"` or `"random-fourier"`.
    size
        Its number of features or landmarks.
    error
        The relative error that was measured, if one was.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (20, 2)), rng.normal(5, 1, (20, 2))])
    >>> y = ["near"] * 20 + ["far"] * 20
    >>> mercer.SVC(rank=8).fit(X, y).approximation_.size
    8
    >>> mercer.SVC().fit(X, y).approximation_ is None
    True
    """

    method: str
    size: int
    error: float | None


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
        `"signal"`, `"vector"`, `"string"`, `"graph"`, `"tree"`, `"molecule"` (SMILES) or `"precomputed"`.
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
    device
        `"auto"` uses a GPU for the work that gains by it, `"cpu"` never does, and `"gpu"` fails without one.

    Attributes
    ----------
    embedding_, kernel_, learner_
        The three choices with every parameter, as specs.
    universal_, approximation_
        What the theory proves about the model, and what stands in for the exact computation, if anything does.
    device_
        Where the fit computed: `"cpu"`, or the name of the GPU adapter. A model file does not say, so it is `None`
        after `load`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> model = mercer.SVC(embedding="mean:gamma=0.5", kernel="linear", n_jobs=1).fit(bags, y)
    >>> isinstance(model, mercer.Machine)
    True
    >>> model.kernel_
    'linear'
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
    # A pickle of release 0.1 has no `device`, and so gets this value from the class.
    device: str = "auto"

    #: Parameters that do not change the model, and so stay out of its file.
    _RESOURCES: ClassVar = ("n_jobs", "memory", "executor", "verbose", "cache_size", "device")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.mercer` file, which `mercer.load` and the command both read."""
        self._fitted_model().save(path)

    def explain(self, X: Any, label: Any = None) -> Explanation:
        """What each point, bin, reading, character, node or coordinate of each example adds to its score.

        The score is that of the class `label`, so that one sign holds across a study; or else of the predicted class.
        """
        batch = self._new_batch(X)
        ids = list(map(str, X.ids)) if isinstance(X, Data) else None
        origins = X._origins if isinstance(X, Data) else None
        # A model that learnt without labels predicts 1 and -1.
        labels: dict[str | None, Any] = {"1": 1, "-1": -1}
        if hasattr(self, "classes_"):
            labels = dict(zip(self._model.classes, self.classes_.tolist(), strict=True))
        name_of = {value: name for name, value in labels.items()}
        towards = None if label is None else name_of.get(label, str(label))
        with self._session() as session:
            explained = _core.explain(self._model, batch, ids, towards, session)
        return make_explanation(explained, labels, origins, has_named_inputs=self._model.kind == "mixed")

    def report(self, X: Any = None, y: Any = None, *, sample_weight: Any = None, groups: Any = None) -> Report:
        """The model's settings and search. Given what it was fitted on, the whole report of `mercer fit`.

        That has a score from nested cross-validation, which may take five times as long as the fit.
        """
        model = self._fitted_model()
        if X is None:
            return Report(**_core.model_report(model))
        batch, choices = self._training_job(X, y, sample_weight, groups)
        with self._session() as session:
            return Report(**_core.fit_report(model, batch, choices, session))

    @property
    def _repr_html_(self) -> Callable[[], str]:
        # scikit-learn's is absent if the user has turned HTML off.
        diagram = super()._repr_html_
        return self.report()._repr_html_ if self.__sklearn_is_fitted__() else diagram

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = {"text/plain": repr(self)}
        if hasattr(self, "_repr_html_"):
            bundle["text/html"] = self._repr_html_()
        return bundle

    def norms(self) -> Floats:
        """The RKHS norm of each fitted function: one for each pair of classes, class, target, level or axis."""
        with self._session() as session:
            return np.array(self._fitted_model().norms(session))

    def inner_products(self, other: "Machine", X: Any) -> Floats:
        """The RKHS inner product of each fitted function, a row each, with each of `other`, which was fitted on `X`.

        Both need the same scaling, embedding and kernel. `other` may be this estimator itself.
        """
        batch = self._new_batch(X)
        with self._session() as session:
            return self._sign * other._sign * self._model.inner_products(other._fitted_model(), batch, session)

    @property
    def _sign(self) -> float:
        """What takes the core's functions to those that Python shows, where a two-class SVM favours the second."""
        is_svm = _core.Spec(self.learner_).name in ("svc", "nu-svc")
        return -1.0 if is_svm and len(self._model.classes) == 2 else 1.0

    @property
    def embedding_(self) -> str:
        return self._fitted_model().embedding

    @property
    def kernel_(self) -> str:
        return self._fitted_model().kernel

    @property
    def learner_(self) -> str:
        return self._fitted_model().learner

    @property
    def universal_(self) -> Claim:
        return Claim(**self._fitted_model().universal)

    @property
    def approximation_(self) -> Approximation | None:
        approximation = self._fitted_model().approximation
        return None if approximation is None else Approximation(**approximation)

    @property
    def device_(self) -> str | None:
        self._fitted_model()
        # Release 0.1 had only the CPU, and its pickles do not say so.
        return getattr(self, "_device_used", "cpu")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        tags.input_tags.sparse = not self._is_precomputed()
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _is_precomputed(self) -> bool:
        return self.kind == "precomputed" or getattr(self, "kernel", None) == "precomputed"

    # Fitting. Subclasses fill in `_add_targets` and `_add_choices`.

    def _fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self._forget_fit()
        batch, choices = self._training_job(X, y, sample_weight, groups)
        listener = Listener(self.verbose)
        with self._session(listener) as session:
            self._set_model(_core.fit(batch, choices, session))
        self._stalled = listener.stalled
        self._device_used = session.device_used
        return self

    def _forget_fit(self) -> None:
        """Drop all that an earlier fit left, so that a fit that fails leaves no mixture of two models."""
        for name in list(vars(self)):
            is_fitted = name.endswith("_") or name in ("_model", "_inverse")
            if is_fitted or isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def _read(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Any, Any, Any, Any]:
        """The arguments of a fit, once a table among them has gone through the reader."""
        return X, y, sample_weight, groups

    def _training_job(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Batch, Choices]:
        """Everything that the core needs for a fit."""
        X, y, sample_weight, groups = self._read(X, y, sample_weight, groups)
        if isinstance(X, Data):
            y = X.y if y is None else y
            groups = X.groups if groups is None else groups
            sample_weight = X.weights if sample_weight is None else sample_weight
        batch = self._training_batch(X)
        metadata = self._describe(X, batch)
        if isinstance(sample_weight, Real):
            sample_weight = np.full(batch.count, sample_weight)
        if sample_weight is not None:
            batch.weights = float_vector("sample_weight", sample_weight, batch.count)
        self._add_targets(batch, y, metadata)
        batch.set_groups(groups)
        choices = Choices(
            embedding=embedding_spec(self.embedding),
            scale=None if self.scale is None else as_text(self.scale),
            rank=as_text(self.rank),
            search=False,
            calibrate=False,
            precision=as_text(self.precision),
            seed=seed(self.random_state),
        )
        self._add_choices(choices, batch, metadata)
        batch.recipe[RECIPE_KEY] = json.dumps(metadata)
        return batch, choices

    def _training_batch(self, X: Any) -> Batch:
        batch = pack_for(self.embedding, X, "precomputed" if self._is_precomputed() else self.kind)
        if not callable(self.embedding):
            batch.require_kind(self.kind)
        return batch

    def _describe(self, X: Any, batch: Batch) -> Metadata:
        """The metadata of this estimator and of its training examples, which `batch` holds packed."""
        settings = self.get_params(deep=False).items()
        metadata = Metadata(
            estimator=type(self).__name__,
            parameters={name: encode_parameter(value) for name, value in settings if name not in self._RESOURCES},
            shape=[batch.count, batch.n_features],
        )
        if batch.columns is None or batch.kind == "mixed":
            metadata["names"] = frame_names(X, batch.kind)
        if batch.kind == "histogram":
            metadata["counts"] = isinstance(X, Packable) or are_samples(X) or getattr(X, "ndim", 0) == 2
        return metadata

    def _add_targets(self, batch: Batch, y: Any, metadata: Metadata) -> None:
        """Put `y` into the batch, and into `metadata` what is needed to give answers in its type."""

    def _add_choices(self, choices: Choices, batch: Batch, metadata: Metadata) -> None:
        """Add the estimator's own choices, such as the kernel and the learner."""

    def _set_model(self, model: _core.Model) -> None:
        """Become the estimator of this model, just fitted or just loaded."""
        self._model = model
        self._stalled = False
        self._device_used = None
        if "shape" in self._metadata:
            _, n_features = self._metadata["shape"]
        else:
            n_features = model.width if model.kind == "vector" else None
        if n_features:
            self.n_features_in_ = n_features
        if model.columns and model.kind == "vector":
            self.feature_names_in_ = np.array(model.columns, dtype=object)

    # Using the fitted model.

    def _fitted_model(self) -> _core.Model:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return self._model

    @property
    def _metadata(self) -> Metadata:
        return metadata_of(self._fitted_model())

    def _predict(self, X: Any, with_intervals: bool = False) -> _core.Prediction:
        batch = self._new_batch(X)
        with self._session() as session:
            return self._model.predict(batch, with_intervals, session)

    def _new_batch(self, X: Any) -> Batch:
        """New examples, packed as the training examples were."""
        model = self._fitted_model()
        if model.embedding == FUNCTION and not callable(self.embedding):
            raise ValueError("the model's embedding is a Python function; pass it again, as in load(path, embedding=f)")
        kind = model.kind
        if kind == "histogram" and are_samples(X) and not self._metadata.get("counts", True):
            kind = "distribution"
        embedding = self.embedding if model.embedding == FUNCTION else model.embedding
        examples = self._aligned(X)
        if kind == "signal" and is_frame(examples) and self._metadata.get("names"):
            # In training the header was no axis. Release 0.1 did not take `900 nm` for a place.
            examples = examples.to_numpy()
        batch = pack_for(embedding, examples, kind, model.columns)
        if kind == "distribution" and model.width > 1 and getattr(X, "ndim", 0) == 2:
            raise ValueError("X looks like one bag, but a list of bags is needed; pass [X]")
        # A bare matrix of vectors has no recipe, even if it came from `read`.
        if kind != "vector" or isinstance(X, Data):
            check_preparation(model.recipe, batch.recipe)
        # `Data` may come from a sparse file, whose width is only its largest index.
        if not isinstance(X, Data):
            self._check_width(batch)
        return batch

    def _aligned(self, X: Any) -> Any:
        """`X` with the columns of its frames as they were in training, where the core does not know their names."""
        has_frames = is_frame(X) or is_named(X) or (isinstance(X, list | tuple) and len(X) > 0 and is_frame(X[0]))
        return align_columns(X, self._metadata.get("names")) if has_frames else X

    def _check_width(self, batch: Batch) -> None:
        """Refuse a matrix of another width than in training, in scikit-learn's words."""
        expected = getattr(self, "n_features_in_", None)
        if expected is None or batch.n_features in (None, expected, self._model.width):
            return
        # scikit-learn reports bad values before a bad shape.
        assert_all_finite(batch.inputs[1], input_name="X")
        name = type(self).__name__
        raise ValueError(f"X has {batch.n_features} features, but {name} is expecting {expected} features as input")

    def _session(self, listener: Listener | None = None) -> AbstractContextManager[_core.Session]:
        return open_session(
            listener or Listener(self.verbose),
            n_jobs=self.n_jobs,
            memory=self._memory_budget(),
            device=self.device,
            executor=getattr(self, "executor", None),
        )

    def _memory_budget(self) -> int | str | None:
        return self.memory
