"""What can be done without keeping an estimator: kernel matrices and two-sample tests."""

from dataclasses import dataclass, field
from typing import Any

from mercer import _core
from mercer._arrays import Floats, float_vector
from mercer._base import Approximation
from mercer._batch import Batch
from mercer._data import Data
from mercer._findings import Finding, make_findings
from mercer._function_embedding import EmbeddingLike, embedding_spec, pack_for
from mercer._matching import align_columns, check_preparation, frame_names
from mercer._packing import as_rows
from mercer._reports import Report
from mercer._session import Choices, Listener, open_session, seed, whole_number
from mercer._spec import as_text, spec_of
from mercer.kernels import Kernel


def _pack_both(X: Any, Y: Any, embedding: EmbeddingLike, kind: str | None) -> tuple[Batch, Batch | None]:
    """Pack `X`, and `Y` as more examples of the same kind."""
    batch = pack_for(embedding, X, kind)
    if not callable(embedding):
        batch.require_kind(kind)
    if Y is None:
        return batch, None
    Y = align_columns(Y, frame_names(X, batch.kind))
    other = pack_for(embedding, Y, kind or batch.kind, batch.columns)
    check_preparation(batch.recipe, other.recipe)
    return batch, other


def _kernel_choices(
    embedding: EmbeddingLike, kernel: Kernel | str | None, scale: str | None, precision: str, random_state: Any
) -> Choices:
    # A function's vectors are already what the user wants compared.
    if scale is None and callable(embedding):
        scale = "none"
    return Choices(
        embedding=embedding_spec(embedding),
        kernel=spec_of("kernel", kernel),
        scale=None if scale is None else as_text(scale),
        precision=as_text(precision),
        seed=seed(random_state),
    )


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
    device: str = "auto",
) -> Floats:
    """The kernel matrix: how alike each pair of examples is.

    Scaling and open parameters come from `X` alone, so the matrix that a precomputed model predicts from is
    `gram(train, test).T`.

    Parameters
    ----------
    X, Y
        Examples of one kind. Without `Y`, those of `X` are compared with each other.
    embedding, kernel
        As for `Classifier`, but with one value for each parameter.
    scale
        As for `Classifier`. The vectors of a function are not scaled unless asked.
    kind, precision, random_state, n_jobs, memory, verbose, device
        As for `Machine`.
    executor
        As for `Classifier`.

    Returns
    -------
    numpy.ndarray
        A row for each example of `X`, and a column for each of `Y`, or else of `X`.

    Examples
    --------
    >>> import mercer
    >>> mercer.gram([[0], [1]], [[0], [1], [2]], kernel="gaussian:gamma=1", scale="none").round(3)
    array([[1.   , 0.368, 0.018],
           [0.368, 1.   , 0.368]])
    """
    choices = _kernel_choices(embedding, kernel, scale, precision, random_state)
    batch, other = _pack_both(X, Y, embedding, kind)
    with open_session(Listener(verbose), n_jobs=n_jobs, memory=memory, device=device, executor=executor) as session:
        return _core.gram(batch, other, choices, session)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The outcome of a two-sample test.

    Attributes
    ----------
    statistic, biased
        The unbiased and the plain estimate of the squared MMD, the distance between the samples' mean embeddings.
    p_value
        The share of labellings whose statistic is as large. It is never 0, and is valid also under an approximation.
    null
        The statistic of each relabelling.
    embedding, kernel, approximation
        How the examples were compared, as for a fitted estimator.
    report
        A page that shows the test.
    findings
        Reasons to doubt it.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 10]
    >>> y = ["narrow", "wide"] * 10
    >>> outcome = mercer.two_sample_test(bags, labels=y, permutations=99)
    >>> outcome.p_value, len(outcome.null)
    (0.01, 99)
    """

    statistic: float
    p_value: float
    biased: float
    null: Floats = field(repr=False)
    embedding: str
    kernel: str
    approximation: Approximation | None
    report: Report = field(repr=False)
    findings: tuple[Finding, ...] = ()

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def two_sample_test(
    X: Any,
    Y: Any = None,
    *,
    labels: Any = None,
    groups: Any = None,
    permutations: int = 999,
    embedding: EmbeddingLike = None,
    kernel: Kernel | str | None = None,
    kind: str | None = None,
    scale: str | None = None,
    rank: int | str = "auto",
    precision: str = "single",
    random_state: Any = None,
    n_jobs: int | None = None,
    memory: int | str | None = None,
    verbose: bool | None = None,
    device: str = "auto",
) -> Comparison:
    """Test whether two samples come from one distribution, by the maximum mean discrepancy (MMD).

    Scaling and open parameters come from both samples together, without their labels.

    Parameters
    ----------
    X, Y
        The examples of the two samples. With `labels`, `X` has both.
    labels
        In place of `Y`: one of two values for each example of `X`.
    groups
        With `labels`, the unit of each example, such as its donor. Groups are relabelled whole.
    permutations
        How many times to relabel. The least p-value is 1/(permutations + 1).
    embedding, kernel, scale
        As for `gram`.
    kind, rank, precision, random_state, n_jobs, memory, verbose, device
        As for `Machine`.

    Returns
    -------
    Comparison
        The statistic and its p-value.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> rng = np.random.default_rng(0)
    >>> before = rng.normal(0, 1, (50, 2))
    >>> after = rng.normal(0, 3, (50, 2))
    >>> mercer.two_sample_test(before, after).p_value
    0.001
    """
    if isinstance(X, Data) and Y is None:
        labels = X.y if labels is None else labels
        groups = X.groups if groups is None else groups
    if (Y is None) == (labels is None):
        raise ValueError("give either a second sample Y, or labels= that part X in two")
    if Y is not None and groups is not None:
        raise ValueError("groups= needs both samples in X, with labels= to part them")
    batch, other = _pack_both(as_rows(X), as_rows(Y), embedding, kind)
    if labels is not None:
        batch.set_classes(labels)
    batch.set_groups(groups)
    for sample, packed in ((X, batch), (Y, other)):
        if isinstance(sample, Data) and sample.weights is not None and packed is not None:
            packed.weights = float_vector("the weights", sample.weights, packed.count)
    choices = _kernel_choices(embedding, kernel, scale, precision, random_state)
    choices.rank = as_text(rank)
    with open_session(Listener(verbose), n_jobs=n_jobs, memory=memory, device=device) as session:
        outcome = _core.compare(batch, other, choices, whole_number("permutations", permutations), session)
    if outcome["approximation"] is not None:
        outcome["approximation"] = Approximation(**outcome["approximation"])
    outcome["report"] = Report(**outcome["report"])
    outcome["findings"] = make_findings(outcome["findings"])
    return Comparison(**outcome)
