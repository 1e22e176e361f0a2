"""What can be done without keeping an estimator: kernel matrices and honest scores."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from mercer import _core
from mercer._arrays import Floats
from mercer._base import EmbeddingLike, Machine, embedding_spec, prepare
from mercer._session import Choices, Listener, seed, session, whole
from mercer._spec import given
from mercer.kernels import Kernel

_KINDS = {"bags": "distribution", "histograms": "histogram", "signals": "signal", "trees": "tree", "strings": "string"}


def gram(
    X: Any,
    Y: Any = None,
    *,
    embedding: EmbeddingLike = None,
    kernel: Kernel | str | None = None,
    kind: str | None = None,
    scale: str | None = None,
    precision: str = "single",
    random_state: Any = None,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    executor: Any = None,
    verbose: bool | None = None,
) -> Floats:
    """The kernel matrix, with a row for each example of `X` and a column for each of `Y`, or else of `X`.

    The parameters are those of `Classifier`. Scaling and open parameters come from `X` alone, so the matrix that a
    precomputed model predicts from is `gram(train, test).T`. The vectors of a function are not scaled unless asked.
    """
    batch = prepare(X, embedding, kind)
    other = None if Y is None else prepare(Y, embedding, kind or _KINDS.get(batch.inputs[0]), batch.columns)
    choices = Choices(
        embedding=embedding_spec(embedding),
        kernel=given("kernel", kernel),
        scale="none" if scale is None and callable(embedding) else scale,
        precision=precision,
        seed=seed(random_state),
    )
    with session(Listener(verbose), n_jobs, memory, executor) as resources:
        return _core.gram(batch, other, choices, resources)


@dataclass(frozen=True)
class Evaluation:
    """The `score` by `metric` (accuracy or R²), all `metrics` by name, and the same for a simple baseline."""

    metric: str
    score: float
    metrics: dict[str, float]
    baseline: str
    baseline_score: float
    baseline_metrics: dict[str, float]


def evaluate(
    estimator: Machine,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    folds: int = 5,
    repeats: int = 1,
) -> Evaluation:
    """Score an estimator's whole procedure, tuning included, by nested cross-validation, as `mercer evaluate` does.

    The `folds` are stratified, never split one of `groups`, and are cut anew `repeats` times.
    """
    if not isinstance(estimator, Machine):
        raise TypeError(f"evaluate takes one of Mercer's estimators, not a {type(estimator).__name__}")
    estimator = clone(estimator)
    batch, choices = estimator._job(X, y, sample_weight, groups)
    with estimator._session() as resources:
        own, name, baseline = _core.evaluate(
            batch, choices, whole("folds", folds), whole("repeats", repeats), resources
        )
    return Evaluation(*own[0], dict(own), name, baseline[0][1], dict(baseline))
