"""Honest scores for an estimator's whole procedure."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone

from mercer import _core
from mercer._arrays import Array, Floats
from mercer._base import Machine
from mercer._batch import Batch
from mercer._data import Data
from mercer._findings import Finding, make_findings
from mercer._scoring import class_name, metric_name
from mercer._session import whole_number

Interval: TypeAlias = tuple[float, float]

_USUAL_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """A simple method that was scored on the same folds, to show whether the estimator adds anything.

    Attributes
    ----------
    name
        What the method is.
    score, metrics
        Its value of the main metric, and of each metric.
    difference
        The 95% interval for the estimator's score less this one, or `None` where the examples are too few.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> result = mercer.evaluate(mercer.SVC(), bags, y)
    >>> means = next(baseline for baseline in result.baselines if baseline.name == "bag means")
    >>> means.score < result.score
    True
    """

    name: str
    score: float
    metrics: dict[str, float]
    difference: Interval | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """How well an estimator predicts examples that it has not seen.

    Attributes
    ----------
    metric, score
        The main metric, and its pooled value.
    pooled, intervals
        Each metric over all held-out examples, and the 95% interval for the fitted model's true score. An interval is
        `None` where the examples are too few.
    metrics, spreads
        As `pooled`, but with AUC as the mean over the folds; and each metric's deviation between folds.
    baselines, verdict
        What a user would try first, the strongest first; and whether the estimator beat that one, in a sentence.
    baseline, baseline_score, baseline_metrics
        The plainest of them: bag means for bags, and otherwise a constant.
    p_value, null
        With `permutations`, the share of labellings that score as well as the true one, and each shuffle's score.
    batches_left_out
        Where the data has batches, each metric with whole batches left out.
    findings
        Reasons to doubt the scores.
    predictions
        The columns `id`, `repeat`, `fold`, `label`, `prediction` and `p_<label>`, with a row for each time that an
        example was held out. `pandas.DataFrame` takes them as they are.
    classes, positive, confusion
        The classes and the class of interest, as text. `confusion[i][j]` counts the examples of `classes[i]` that were
        predicted as `classes[j]`, over all repeats. In regression there are none.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> result = mercer.evaluate(mercer.SVC(), bags, y)
    >>> result.metric, result.score
    ('accuracy', 1.0)
    >>> result.confusion
    [[10, 0], [0, 10]]
    >>> list(result.predictions)[:5]
    ['id', 'repeat', 'fold', 'label', 'prediction']
    """

    metric: str
    score: float
    metrics: dict[str, float]
    spreads: dict[str, float]
    baseline: str
    baseline_score: float
    baseline_metrics: dict[str, float]
    classes: list[str]
    confusion: list[list[int]]
    positive: str | None = None
    pooled: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, Interval | None] = field(default_factory=dict)
    baselines: tuple[Baseline, ...] = ()
    verdict: str = ""
    p_value: float | None = None
    null: Floats | None = field(default=None, repr=False, compare=False)
    batches_left_out: dict[str, float] | None = None
    findings: tuple[Finding, ...] = ()
    predictions: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of release 0.1 lacks the later fields, which the constructor fills in.
        vars(self).update(vars(Evaluation(**state)))


def evaluate(
    estimator: Machine,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    folds: int | str = _USUAL_FOLDS,
    repeats: int = 1,
    cv: Any = None,
    permutations: int = 0,
    scoring: str | None = None,
    pos_label: Any = None,
) -> Evaluation:
    """Score an estimator's whole procedure, tuning included, by nested cross-validation, as `mercer evaluate` does.

    Parameters
    ----------
    estimator
        One of Mercer's estimators. Copies of it are fitted, and it is left as it is.
    X, y, sample_weight, groups
        As for the estimator's `fit`.
    folds, repeats
        So many stratified folds, which never split one of `groups`, cut anew so many times. `Data` that was read with
        `fold_column=` has its own folds, and with `order=` they go forward in time.
    cv
        In place of `folds`: their number, `"loo"` to leave out each group or example, a scikit-learn splitter, or
        pairs of training and test indices.
    permutations
        How many times to shuffle the labels, for a p-value.
    scoring, pos_label
        As for `Classifier`, in place of the estimator's own.

    Returns
    -------
    Evaluation
        The scores with their intervals, the baselines, and each held-out prediction.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> result = mercer.evaluate(mercer.SVC(), bags, y, scoring="auc")
    >>> low, high = result.intervals["auc"]
    >>> low > 0.5  # better than a guess
    True
    """
    if not isinstance(estimator, Machine):
        raise TypeError(f"evaluate takes one of Mercer's estimators, not a {type(estimator).__name__}")
    if cv is not None and folds != _USUAL_FOLDS:
        raise ValueError("cv= and folds= both settle the folds; leave one of them out")
    repeats = whole_number("repeats", repeats)
    permutations = whole_number("permutations", permutations)
    # Preparing a job may set attributes, which the caller's estimator should not get.
    estimator = clone(estimator)
    X, y, sample_weight, groups = estimator._read(X, y, sample_weight, groups)
    batch, choices = estimator._training_job(X, y, sample_weight, groups)
    choices.metric = metric_name(scoring) or choices.metric
    choices.positive = class_name(pos_label) or choices.positive
    ids = np.arange(batch.count)
    if isinstance(X, Data):
        ids = X.ids
        y = X.y if y is None else y
        groups = X.groups if groups is None else groups
        batch.folds = None if X.folds is None else [str(fold) for fold in X.folds]
        batch.order = None if X.order is None else list(X.order)
    scheme = _fold_count(folds) if cv is None else _scheme(cv, batch, y, groups)
    with estimator._session() as session:
        outcome = _core.evaluate(batch, choices, scheme, repeats, permutations, session)
    outcome["baselines"] = tuple(Baseline(**baseline) for baseline in outcome["baselines"])
    outcome["findings"] = make_findings(outcome["findings"])
    outcome["predictions"] = _columns(outcome["predictions"], ids, np.unique(y) if outcome["classes"] else None)
    return Evaluation(**outcome)


def _fold_count(folds: int | str) -> str | None:
    """`folds` as the core reads it. The usual number gives way to the data's own folds."""
    if folds == _USUAL_FOLDS:
        return None
    return folds if isinstance(folds, str) else str(whole_number("folds", folds))


def _scheme(cv: Any, batch: Batch, y: Any, groups: Any) -> str | list[tuple[list[int], list[int]]]:
    """`cv` as the core reads it."""
    if isinstance(cv, str | Integral):
        return str(cv)
    # A splitter only counts the examples, which need not be an array.
    pairs = cv.split(np.zeros((batch.count, 1)), y, groups) if hasattr(cv, "split") else cv
    if not isinstance(pairs, Iterable):
        raise ValueError(f"cv must be a number, 'loo', a splitter or pairs of indices, not {cv!r}")
    places = np.arange(batch.count)
    try:
        return [(places[np.asarray(train)].tolist(), places[np.asarray(test)].tolist()) for train, test in pairs]
    except IndexError as error:
        raise ValueError(f"cv must give indices of the {batch.count} examples: {error}") from None


def _columns(table: dict[str, Any], ids: Array, classes: Array | None) -> dict[str, Array]:
    """The core's table of predictions, with the ids and the classes in their own types."""
    names = np.array(table["folds"])
    columns = {
        "id": ids[table["examples"]],
        "repeat": table["repeats"],
        "fold": names.astype(int) if np.char.isdecimal(names).all() else names,
    }
    for name, answers in (("label", table["labels"]), ("prediction", table["predictions"])):
        if classes is not None:
            columns[name] = classes[answers]
        elif answers.shape[1] == 1:
            columns[name] = answers[:, 0]
        else:
            columns |= {f"{name}_{target}": values for target, values in enumerate(answers.T, start=1)}
    if classes is not None and table["probabilities"] is not None:
        columns |= {f"p_{label}": values for label, values in zip(classes, table["probabilities"].T, strict=True)}
    return columns
