"""Embeddings as parameter objects, which `clone` and `GridSearchCV` reach into.

An embedding places each example in a Hilbert space. One value fixes a parameter, a list is searched, and `None` leaves
it to the data. All take `normalize`, which scales each image to unit length, and `input`, the name of the input to
embed. `a + b` is a `Sum`, whose terms also take a `weight`, and a `view`, the name by which a kernel knows them.
"""

from typing import ClassVar

from mercer._spec import Choice, Combination, Count, Flag, Number, Vector, Word, parameters

__all__ = [
    "L2",
    "WL",
    "AtomPairs",
    "Attributes",
    "Cells",
    "ChiSquared",
    "Descriptors",
    "Embedding",
    "Filters",
    "Fourier",
    "Gapped",
    "Hellinger",
    "Identity",
    "Intervals",
    "Mean",
    "Mismatch",
    "Monomials",
    "Morgan",
    "Nearest",
    "Positional",
    "Quantiles",
    "RandomWalk",
    "Ranks",
    "Robust",
    "Screened",
    "Shapelets",
    "Scaled",
    "ShortestPath",
    "Spectrum",
    "Subsequence",
    "SubsetTree",
    "Sum",
    "Windows",
    "Words",
]


@parameters
class Embedding(Choice):
    """The base of all embeddings."""

    role: ClassVar[str] = "embedding"
    #: What a bare array is taken for under this embedding.
    kind: ClassVar[str]

    def __add__(self, other: "Embedding | str") -> "Sum":
        return Sum._combine(self, other)


@parameters
class Sum(Combination, Embedding):
    """The direct sum of a list of embeddings: inner products and squared distances add up."""

    name = "sum"


@parameters
class _Term(Embedding):
    normalize: Flag = None
    input: str | None = None
    view: str | None = None
    weight: Number = None


@parameters
class Identity(_Term):
    """A vector as it is."""

    name = "identity"
    kind = "vector"


@parameters
class Scaled(_Term):
    """A vector with each coordinate divided by its own entry of `lengths`."""

    name = "scaled"
    kind = "vector"
    lengths: Vector = None


@parameters
class Robust(_Term):
    """Each column of a table as a standard score that never passes ±3. A column of two values stays 0 and 1.

    The columns are weighed from the labels in so many `rounds`, and `columns` keeps only so many of the heaviest.
    """

    name = "robust"
    kind = "vector"
    rounds: Count = None
    columns: Count = None


@parameters
class Ranks(Robust):
    """Each column of a table as its rank, cut into `steps` that rise one after another. It is weighed as `Robust` is."""

    name = "ranks"
    steps: Count = None


@parameters
class Monomials(_Term):
    """All products of `degree` coordinates of a vector."""

    name = "monomials"
    kind = "vector"
    degree: Count = None


@parameters
class _Measure(_Term):
    kind = "distribution"
    smooth: Number = None
    bin: Number = None
    shifts: Count = None
    error: float | None = None


@parameters
class Mean(_Measure):
    """The kernel mean of a bag or histogram, for the kernel `base` on points, whose keys it takes.

    `smooth` makes each point a normal of that deviation, and `bin` and `shifts` an averaged shifted histogram. `error`
    is the relative error that an approximation may make in squared distances; 0 asks for the exact value. With a
    `size`, a larger bag is as far from others as one of so many points would be.
    """

    name = "mean"
    base: Word = None
    gamma: Number = None
    alpha: Number = None
    offset: Number = None
    degree: Count = None
    coefficients: Vector = None
    radius: float | None = None
    tail: str | None = None
    size: Count = None
    pieces: Count = None


@parameters
class _OnCells(_Term):
    kind = "distribution"
    count: Count = None
    size: Count = None
    pieces: Count = None


@parameters
class Cells(_OnCells):
    """The square root of a bag's share in each of `count` cells that k-means learns.

    With a `size`, a larger bag is seen in up to `pieces` pieces of so many points, which hides how many it has.
    """

    name = "cells"


@parameters
class Nearest(_OnCells):
    """The distance from each of `count` learned cells to a bag's nearest point. It takes `size` as `Cells` does."""

    name = "nearest"


@parameters
class Screened(_OnCells):
    """The features of `Cells` and `Quantiles`, each weighed by how it goes with the label."""

    name = "screened"


@parameters
class Quantiles(_Term):
    """The quantiles of each column of a bag, as ranks among the training bags. It takes `size` as `Cells` does."""

    name = "quantiles"
    kind = "distribution"
    size: Count = None
    pieces: Count = None


@parameters
class Fourier(_Measure):
    """The characteristic function of a bag or histogram, under a named `measure` or at your own `frequencies`.

    It takes `smooth`, `bin`, `shifts` and `error` as `Mean` does.
    """

    name = "fourier"
    measure: Word = None
    scale: Number = None
    frequencies: Vector = None
    weights: Vector = None


@parameters
class Hellinger(_Term):
    """The square roots of a histogram's masses."""

    name = "hellinger"
    kind = "histogram"


@parameters
class ChiSquared(_Term):
    """Histograms under the inner product Σ 2pq/(p + q)."""

    name = "chi-squared"
    kind = "histogram"


@parameters
class L2(_Term):
    """A signal, or its `derivative`, as a square-integrable function between `from_` and `to`, under a `density`.

    `snv` standardises each signal on its own. `features` makes the images that long a channel, and `cubic` then bridges
    wide gaps by cubic arcs. With `weights`, one a column, it embeds vectors instead.
    """

    name = "l2"
    kind = "signal"
    derivative: Count = None
    smooth: Number = None
    from_: float | None = None
    to: float | None = None
    density: Vector = None
    snv: Flag = None
    weights: Vector = None
    features: Count = None
    cubic: Flag = None


@parameters
class Windows(_Term):
    """The kernel mean of a signal's windows of `length` readings at several `scales`. It tolerates shifts in time."""

    name = "windows"
    kind = "signal"
    length: Count = None
    step: Number = None
    scales: Count = None
    gamma: Number = None
    features: Count = None


@parameters
class Filters(_Term):
    """How often, and how strongly, a signal's windows excite each of `count` random filters."""

    name = "filters"
    kind = "signal"
    count: Count = None


@parameters
class Shapelets(_Term):
    """How near a signal's windows come to each of `count` windows of the training signals."""

    name = "shapelets"
    kind = "signal"
    count: Count = None


@parameters
class Intervals(_Term):
    """Quantiles `of` a signal's `"values"`, `"slopes"` or `"spectrum"` over its halves, quarters and so on."""

    name = "intervals"
    kind = "signal"
    of: Word = None


@parameters
class Spectrum(_Term):
    """The counts of a string's substrings of `from_` to `k` characters. `revcomp` adds their reverse complements."""

    name = "spectrum"
    kind = "string"
    k: Count = None
    from_: Count = None
    revcomp: Flag = None
    tfidf: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Mismatch(_Term):
    """The counts of a string's substrings of `k` characters, with up to `m` of them wrong."""

    name = "mismatch"
    kind = "string"
    k: Count = None
    m: Count = None
    revcomp: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Gapped(_Term):
    """The counts of a string's gapped k-mers."""

    name = "gapped"
    kind = "string"
    k: Count = None
    gaps: Count = None
    revcomp: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Positional(_Term):
    """The substrings of up to `k` characters at each position of an aligned sequence."""

    name = "positional"
    kind = "string"
    k: Count = None


@parameters
class Subsequence(_Term):
    """A string's subsequences of `k` characters, each weighted by `decay` to the power of its span."""

    name = "subsequence"
    kind = "string"
    k: Count = None
    decay: Number = None


@parameters
class Words(_Term):
    """The counts of a text's words, and of its runs of up to `ngrams` words."""

    name = "words"
    kind = "string"
    ngrams: Count = None
    punctuation: Flag = None
    tfidf: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class WL(_Term):
    """The counts of a graph's Weisfeiler-Lehman labels, from rounds 0 to `iterations`. `edges` uses edge labels."""

    name = "wl"
    kind = "graph"
    iterations: Count = None
    edges: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class ShortestPath(_Term):
    """The counts of a graph's shortest paths, by their length and the labels of their ends."""

    name = "shortest-path"
    kind = "graph"
    edges: Flag = None
    sublinear: Flag = None
    weights: Flag = None
    minmax: Flag = None


@parameters
class RandomWalk(_Term):
    """A graph's labelled walks, by the `method` `geometric` with a `decay`, or `marginalised` with a `stop` chance."""

    name = "random-walk"
    kind = "graph"
    method: Word = None
    decay: Number = None
    stop: Number = None
    edges: Flag = None


@parameters
class Attributes(_Term):
    """The distribution of the numbers on a graph's nodes and edges, smoothed over `iterations` rounds."""

    name = "attributes"
    kind = "graph"
    iterations: Count = None


@parameters
class Morgan(_Term):
    """The counts of a molecule's atom environments of up to `radius` bonds. `minmax` gives Tanimoto's similarity."""

    name = "morgan"
    kind = "molecule"
    radius: Count = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class AtomPairs(_Term):
    """The counts of a molecule's pairs of atoms, by their types and the number of bonds between them."""

    name = "atom-pairs"
    kind = "molecule"
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Descriptors(_Term):
    """Twenty counts that tell a molecule's size, elements, polarity and shape."""

    name = "descriptors"
    kind = "molecule"


@parameters
class SubsetTree(_Term):
    """A tree's fragments, each weighted by `decay` to the power of its productions."""

    name = "subset-tree"
    kind = "tree"
    decay: Number = None
    leaves: Flag = None
