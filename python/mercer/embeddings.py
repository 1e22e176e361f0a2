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
    "Scaled",
    "Screened",
    "Shapelets",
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
    """The base of all embeddings. Each but `Sum` takes these parameters.

    Parameters
    ----------
    normalize
        Whether to scale each example's features to unit length.
    input
        The name of the input to embed, where examples have several.
    view
        In a `Sum`, the name by which a kernel knows this term. It is the embedding's own name by default.
    weight
        In a `Sum`, what this term's inner products are multiplied by.

    Examples
    --------
    >>> from mercer.embeddings import Mean
    >>> print(Mean(gamma=[0.1, 1], normalize=True))
    mean:gamma=0.1,1:normalize=true
    """

    role: ClassVar[str] = "embedding"
    #: What a bare array is taken for under this embedding.
    kind: ClassVar[str]

    def __add__(self, other: "Embedding | str") -> "Sum":
        return Sum._combine(self, other)


@parameters
class Sum(Combination, Embedding):
    """Several embeddings side by side, so that their inner products and squared distances add up. `a + b` makes one.

    Parameters
    ----------
    terms
        The embeddings, as objects or specs. A search reaches the first one's `gamma` as `0__gamma`.

    Examples
    --------
    >>> from mercer.embeddings import Identity, Mean
    >>> print(Mean(input="cells") + Identity(input="age", weight=0.1))
    sum(mean:input=cells;identity:input=age:weight=0.1)
    """

    name = "sum"


@parameters
class _Term(Embedding):
    normalize: Flag = None
    input: str | None = None
    view: str | None = None
    weight: Number = None


@parameters
class Identity(_Term):
    """A vector as it is.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Identity
    >>> mercer.gram([[1, 2], [3, 4]], embedding=Identity(), kernel="linear", scale="none").round(2)
    array([[ 5., 11.],
           [11., 25.]])
    """

    name = "identity"
    kind = "vector"


@parameters
class Scaled(_Term):
    """A vector with each coordinate divided by a length of its own.

    Parameters
    ----------
    lengths
        One for each column. A long one makes its column count little.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Scaled
    >>> X = [[1, 20], [3, 40]]
    >>> mercer.gram(X, embedding=Scaled(lengths=[1, 10]), kernel="linear", scale="none").round(2)
    array([[ 5., 11.],
           [11., 25.]])
    """

    name = "scaled"
    kind = "vector"
    lengths: Vector = None


@parameters
class Robust(_Term):
    """Each column of a table as a standard score that never passes ±3. A column of two values stays 0 and 1.

    Parameters
    ----------
    rounds
        How many times the columns are weighed anew from the labels, so that useless ones fade.
    columns
        Keep only so many of the heaviest columns.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Robust
    >>> doses = [[1], [2], [3], [7], [8], [30]]
    >>> model = mercer.SVC(embedding=Robust(rounds=0), C=10).fit(doses, ["low"] * 3 + ["high"] * 3)
    >>> model.predict([[2], [5000]]).tolist()
    ['low', 'high']
    """

    name = "robust"
    kind = "vector"
    rounds: Count = None
    columns: Count = None


@parameters
class Ranks(Robust):
    """Each column of a table as its rank, which lets a kernel follow jumps and sharp peaks.

    Parameters
    ----------
    steps
        The rank is cut into so many features, which rise one after another.
    rounds, columns
        As for `Robust`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Ranks
    >>> doses = [[1], [2], [3], [7], [8], [30]]
    >>> model = mercer.SVC(embedding=Ranks(steps=4), C=10).fit(doses, ["low"] * 3 + ["high"] * 3)
    >>> model.predict([[2], [5000]]).tolist()
    ['low', 'high']
    """

    name = "ranks"
    steps: Count = None


@parameters
class Monomials(_Term):
    """All products of some number of a vector's coordinates. The inner product is that of the vectors, to that power.

    Parameters
    ----------
    degree
        The number of factors.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Monomials
    >>> mercer.gram([[1, 2], [3, 4]], embedding=Monomials(degree=2), kernel="linear", scale="none").round(2)
    array([[ 25., 121.],
           [121., 625.]])
    """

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
    """A bag or histogram as its kernel mean: two are alike if their points are alike on average.

    Parameters
    ----------
    base
        The kernel between points: `"gaussian"`, the default, or the name of another of `mercer.kernels`.
    gamma, alpha, offset, degree, coefficients, radius, tail
        The parameters of that kernel.
    smooth
        Makes each point a normal of this deviation.
    bin, shifts
        Make a bag the mean of `shifts` histograms with bins `bin` wide and shifted origins.
    error
        The relative error that an approximation may make in squared distances. 0 asks for the exact value.
    size, pieces
        As for `Cells`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Mean
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 6]
    >>> model = mercer.SVC(embedding=Mean(gamma=0.5)).fit(bags[:10], ["narrow", "wide"] * 5)
    >>> model.predict(bags[10:]).tolist()
    ['narrow', 'wide']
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
    """The square root of a bag's share in each cell, a region of the points' space that k-means learns.

    Parameters
    ----------
    count
        The number of cells.
    size
        A larger bag is seen in random pieces of so many points, which hides how many it has.
    pieces
        The most such pieces. More waste fewer points, and 1 hides the size wholly.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Cells
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 6]
    >>> model = mercer.SVC(embedding=Cells(count=8)).fit(bags[:10], ["narrow", "wide"] * 5)
    >>> model.predict(bags[10:]).tolist()
    ['narrow', 'wide']
    """

    name = "cells"


@parameters
class Nearest(_OnCells):
    """The distance from each learned cell to a bag's nearest point. It sees whether a bag has any point of some kind.

    Parameters
    ----------
    count, size, pieces
        As for `Cells`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Nearest
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 6]
    >>> model = mercer.SVC(embedding=Nearest(count=8)).fit(bags[:10], ["narrow", "wide"] * 5)
    >>> model.predict(bags[10:]).tolist()
    ['narrow', 'wide']
    """

    name = "nearest"


@parameters
class Screened(_OnCells):
    """The features of `Cells` and `Quantiles`, each weighed by how it goes with the label. It sees rare populations.

    Parameters
    ----------
    count, size, pieces
        As for `Cells`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Screened
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 6]
    >>> model = mercer.SVC(embedding=Screened(count=8)).fit(bags[:10], ["narrow", "wide"] * 5)
    >>> model.predict(bags[10:]).tolist()
    ['narrow', 'wide']
    """

    name = "screened"


@parameters
class Quantiles(_Term):
    """The quantiles of each column of a bag, as ranks among the training bags. It sees shifts and tails.

    Parameters
    ----------
    size, pieces
        As for `Cells`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Quantiles
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 6]
    >>> model = mercer.SVC(embedding=Quantiles()).fit(bags[:10], ["narrow", "wide"] * 5)
    >>> model.predict(bags[10:]).tolist()
    ['narrow', 'wide']
    """

    name = "quantiles"
    kind = "distribution"
    size: Count = None
    pieces: Count = None


@parameters
class Fourier(_Measure):
    """A bag or histogram as its characteristic function: the mean of a wave over its points, at each frequency.

    Parameters
    ----------
    measure, scale
        How the frequencies are spread, `"gaussian"`, `"cauchy"` or `"laplace"`, and how widely.
    frequencies, weights
        In place of those: your own frequencies, one vector after another in radians per unit, and a weight for each.
    smooth, bin, shifts, error
        As for `Mean`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Fourier
    >>> rng = np.random.default_rng(0)
    >>> bags = [rng.normal(0, spread, (50, 2)) for spread in [1, 3] * 6]
    >>> model = mercer.SVC(embedding=Fourier(measure="cauchy", scale=0.5)).fit(bags[:10], ["narrow", "wide"] * 5)
    >>> model.predict(bags[10:]).tolist()
    ['narrow', 'wide']
    """

    name = "fourier"
    measure: Word = None
    scale: Number = None
    frequencies: Vector = None
    weights: Vector = None


@parameters
class Hellinger(_Term):
    """The square roots of a histogram's masses. It ignores how far apart the bins lie.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Hellinger
    >>> mercer.gram([[3, 1], [1, 3]], embedding=Hellinger(), kernel="linear").round(2)
    array([[1.  , 0.87],
           [0.87, 1.  ]])
    """

    name = "hellinger"
    kind = "histogram"


@parameters
class ChiSquared(_Term):
    """Histograms under the inner product Σ 2pq/(p + q) of their masses. It ignores how far apart the bins lie.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import ChiSquared
    >>> mercer.gram([[3, 1], [1, 3]], embedding=ChiSquared(), kernel="linear").round(2)
    array([[1.  , 0.75],
           [0.75, 1.  ]])
    """

    name = "chi-squared"
    kind = "histogram"


@parameters
class L2(_Term):
    """A signal as a curve: the inner product of two is the integral of their product.

    Parameters
    ----------
    derivative
        0, 1 or 2: compare the curves, their slopes or their bends.
    smooth
        Blurs the curve by a normal of this deviation, in units of the axis. A second derivative needs it above 0.
    from_, to
        The stretch of the axis to use. By default all that the training signals span.
    density
        How much each place counts: values that lie evenly from `from_` to `to`.
    snv
        Whether each signal first gets the mean 0 and the deviation 1 (the standard normal variate).
    features
        Take each channel at so many even places, in place of the exact integral.
    cubic
        With `features` and `smooth`, whether wide gaps are bridged by cubic arcs.
    weights
        In place of all these: embed vectors, with this quadrature weight for each column.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import L2
    >>> X = [[0, 1, 2], [5, 3, 1]]
    >>> mercer.gram(X, embedding=L2(derivative=1), kernel="linear", scale="none").round(2)
    array([[ 2., -4.],
           [-4.,  8.]])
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
    """A signal as the kernel mean of its short windows. Two are alike if they hold the same shapes, wherever those lie.

    Parameters
    ----------
    length
        The readings, or taps, in a window.
    step
        The distance between taps at the finest scale, in units of the axis.
    scales
        The number of scales, each twice as coarse as the last.
    gamma
        Multiplies the gamma of each kernel between windows. Higher is sharper.
    features
        The number of random Fourier features.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Windows
    >>> waves = [np.sin(speed * np.arange(60) + phase) for phase, speed in enumerate([0.3, 1] * 6)]
    >>> model = mercer.SVC(embedding=Windows(features=512)).fit(waves[:10], ["slow", "fast"] * 5)
    >>> model.predict(waves[10:]).tolist()
    ['slow', 'fast']
    """

    name = "windows"
    kind = "signal"
    length: Count = None
    step: Number = None
    scales: Count = None
    gamma: Number = None
    features: Count = None


@parameters
class Filters(_Term):
    """How often, and how strongly, a signal's windows excite each of many random filters.

    Parameters
    ----------
    count
        The number of filters.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Filters
    >>> waves = [np.sin(speed * np.arange(60) + phase) for phase, speed in enumerate([0.3, 1] * 6)]
    >>> model = mercer.SVC(embedding=Filters(count=64)).fit(waves[:10], ["slow", "fast"] * 5)
    >>> model.predict(waves[10:]).tolist()
    ['slow', 'fast']
    """

    name = "filters"
    kind = "signal"
    count: Count = None


@parameters
class Shapelets(_Term):
    """How near a signal's windows come to each of many shapelets, which are windows cut from the training signals.

    Parameters
    ----------
    count
        The number of shapelets.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Shapelets
    >>> waves = [np.sin(speed * np.arange(60) + phase) for phase, speed in enumerate([0.3, 1] * 6)]
    >>> model = mercer.SVC(embedding=Shapelets(count=64)).fit(waves[:10], ["slow", "fast"] * 5)
    >>> model.predict(waves[10:]).tolist()
    ['slow', 'fast']
    """

    name = "shapelets"
    kind = "signal"
    count: Count = None


@parameters
class Intervals(_Term):
    """Quantiles of a signal over its whole length, its halves, its quarters and so on.

    Parameters
    ----------
    of
        What the quantiles are of: `"values"`, `"slopes"` or `"spectrum"`.

    Examples
    --------
    >>> import numpy as np
    >>> import mercer
    >>> from mercer.embeddings import Intervals
    >>> waves = [np.sin(speed * np.arange(60) + phase) for phase, speed in enumerate([0.3, 1] * 6)]
    >>> model = mercer.SVC(embedding=Intervals(of="spectrum")).fit(waves[:10], ["slow", "fast"] * 5)
    >>> model.predict(waves[10:]).tolist()
    ['slow', 'fast']
    """

    name = "intervals"
    kind = "signal"
    of: Word = None


@parameters
class Spectrum(_Term):
    """The counts of a string's substrings, or k-mers.

    Parameters
    ----------
    k, from_
        The substrings have `k` characters, or from `from_` to `k`.
    revcomp
        Whether a substring of DNA and its reverse complement are one feature.
    tfidf
        Whether substrings that many training strings have count less.
    sublinear
        Whether a count c becomes 1 + ln c.
    minmax
        Whether counts x and y are compared by Σ min(x, y) / Σ max(x, y), which is Tanimoto's similarity.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Spectrum
    >>> X = ["GATTACA", "GATTTCA"]
    >>> mercer.gram(X, embedding=Spectrum(k=3), kernel="linear").round(2)
    array([[1. , 0.4],
           [0.4, 1. ]])
    """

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
    """The counts of a string's substrings, allowing for a few wrong characters.

    Parameters
    ----------
    k, m
        The characters in a substring, and how many of them may be wrong.
    revcomp, sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Mismatch
    >>> X = ["GATTACA", "GATTTCA"]
    >>> mercer.gram(X, embedding=Mismatch(k=3, m=1), kernel="linear").round(2)
    array([[1.  , 0.78],
           [0.78, 1.  ]])
    """

    name = "mismatch"
    kind = "string"
    k: Count = None
    m: Count = None
    revcomp: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Gapped(_Term):
    """The counts of a string's gapped k-mers: patterns in which some places match any character.

    Parameters
    ----------
    k, gaps
        The places in a pattern, and how many of them match anything.
    revcomp, sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Gapped
    >>> X = ["GATTACA", "GATTTCA"]
    >>> mercer.gram(X, embedding=Gapped(k=3, gaps=1), kernel="linear").round(2)
    array([[1.  , 0.71],
           [0.71, 1.  ]])
    """

    name = "gapped"
    kind = "string"
    k: Count = None
    gaps: Count = None
    revcomp: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Positional(_Term):
    """The substrings at each position of an aligned sequence. Two match only at the same position.

    Parameters
    ----------
    k
        The most characters in a substring.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Positional
    >>> X = ["GATTACA", "GATTTCA"]
    >>> mercer.gram(X, embedding=Positional(k=2), kernel="linear").round(2)
    array([[1. , 0.8],
           [0.8, 1. ]])
    """

    name = "positional"
    kind = "string"
    k: Count = None


@parameters
class Subsequence(_Term):
    """A string's subsequences, whose characters need not be next to each other.

    Parameters
    ----------
    k
        The characters in a subsequence.
    decay
        An occurrence weighs this to the power of its span, so scattered ones count less.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Subsequence
    >>> mercer.gram(["cat", "cart"], embedding=Subsequence(k=2, decay=0.5), kernel="linear").round(2)
    array([[1.  , 0.57],
           [0.57, 1.  ]])
    """

    name = "subsequence"
    kind = "string"
    k: Count = None
    decay: Number = None


@parameters
class Words(_Term):
    """The counts of a text's words, in lower case.

    Parameters
    ----------
    ngrams
        Runs of up to so many words are counted too.
    punctuation
        Whether each mark, symbol and emoji is a word.
    tfidf, sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Words
    >>> X = ["The cat sat", "the cat ran"]
    >>> mercer.gram(X, embedding=Words(ngrams=1), kernel="linear").round(2)
    array([[1.  , 0.67],
           [0.67, 1.  ]])
    """

    name = "words"
    kind = "string"
    ngrams: Count = None
    punctuation: Flag = None
    tfidf: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class WL(_Term):
    """The counts of a graph's Weisfeiler-Lehman labels. Each round labels a node anew by its own and its neighbours'.

    Parameters
    ----------
    iterations
        The number of rounds. The labels of all are counted, and the original ones too.
    edges
        Whether a neighbour counts with the label of the edge to it. It does by default.
    sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import WL
    >>> chain = mercer.Graph("CCO", [(0, 1), (1, 2)])
    >>> ring = mercer.Graph("CCO", [(0, 1), (1, 2), (2, 0)])
    >>> mercer.gram([chain, ring], embedding=WL(iterations=1), kernel="linear").round(2)
    array([[1.  , 0.78],
           [0.78, 1.  ]])
    """

    name = "wl"
    kind = "graph"
    iterations: Count = None
    edges: Flag = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class ShortestPath(_Term):
    """The counts of a graph's shortest paths, by their length and the labels of their ends.

    Parameters
    ----------
    edges
        Whether the labels of the edges along a path count too.
    weights
        Whether the edges' weights are their lengths. They are by default, if none is negative.
    sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import ShortestPath
    >>> chain = mercer.Graph("CCO", [(0, 1), (1, 2)])
    >>> ring = mercer.Graph("CCO", [(0, 1), (1, 2), (2, 0)])
    >>> mercer.gram([chain, ring], embedding=ShortestPath(), kernel="linear").round(2)
    array([[1.  , 0.82],
           [0.82, 1.  ]])
    """

    name = "shortest-path"
    kind = "graph"
    edges: Flag = None
    sublinear: Flag = None
    weights: Flag = None
    minmax: Flag = None


@parameters
class RandomWalk(_Term):
    """A graph's walks, by the labels along them. It suits hundreds of small graphs.

    Parameters
    ----------
    method
        `"geometric"`, the default, or `"marginalised"`.
    decay
        For the first: a pair of walks counts this to the power of their steps.
    stop
        For the second: the chance that a walk stops at each step.
    edges
        Whether the labels of the edges must match too. They must by default.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import RandomWalk
    >>> chain = mercer.Graph("CCO", [(0, 1), (1, 2)])
    >>> ring = mercer.Graph("CCO", [(0, 1), (1, 2), (2, 0)])
    >>> mercer.gram([chain, ring], embedding=RandomWalk(decay=0.1), kernel="linear").round(2)
    array([[1.  , 0.97],
           [0.97, 1.  ]])
    """

    name = "random-walk"
    kind = "graph"
    method: Word = None
    decay: Number = None
    stop: Number = None
    edges: Flag = None


@parameters
class Attributes(_Term):
    """The distribution of the numbers on a graph's nodes and edges.

    Parameters
    ----------
    iterations
        The nodes are looked at again after each of so many rounds of averaging with their neighbours.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Attributes
    >>> pairs = [mercer.Graph("ab", [(0, 1)], node_attributes=[0, charge]) for charge in (1, 2, 8, 9, 8.5)]
    >>> model = mercer.SVC(embedding=Attributes(iterations=1)).fit(pairs[:4], ["weak", "weak", "strong", "strong"])
    >>> model.predict(pairs[4:]).tolist()
    ['strong']
    """

    name = "attributes"
    kind = "graph"
    iterations: Count = None


@parameters
class Morgan(_Term):
    """The counts of the surroundings of a molecule's atoms, as in an ECFP fingerprint that is not folded into bits.

    Parameters
    ----------
    radius
        The surroundings reach up to so many bonds from an atom.
    sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Morgan
    >>> mercer.gram(["CCO", "CCCO"], embedding=Morgan(radius=1, minmax=True), kernel="linear").round(2)
    array([[1.  , 0.56],
           [0.56, 1.  ]])
    """

    name = "morgan"
    kind = "molecule"
    radius: Count = None
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class AtomPairs(_Term):
    """The counts of a molecule's pairs of atoms, by their types and the number of bonds between them.

    Parameters
    ----------
    sublinear, minmax
        As for `Spectrum`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import AtomPairs
    >>> mercer.gram(["CCO", "CCCO"], embedding=AtomPairs(minmax=True), kernel="linear").round(2)
    array([[1.  , 0.29],
           [0.29, 1.  ]])
    """

    name = "atom-pairs"
    kind = "molecule"
    sublinear: Flag = None
    minmax: Flag = None


@parameters
class Descriptors(_Term):
    """Twenty counts that tell a molecule's size, elements, polarity and shape.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import Descriptors
    >>> smiles = ["CCO", "CCCO", "c1ccccc1Cl", "Cc1ccccc1Cl"]
    >>> model = mercer.SVC(embedding=Descriptors()).fit(smiles, ["soluble", "soluble", "not", "not"])
    >>> model.predict(["CCCCO"]).tolist()
    ['soluble']
    """

    name = "descriptors"
    kind = "molecule"


@parameters
class SubsetTree(_Term):
    """A tree's fragments: the connected sets of its productions, each of which is a node with all its children.

    Parameters
    ----------
    decay
        A fragment counts this to the power of its productions.
    leaves
        Whether a leaf is a production too, so that trees also match by single words.

    Examples
    --------
    >>> import mercer
    >>> from mercer.embeddings import SubsetTree
    >>> X = ["(S (N cats) (V nap))", "(S (N dogs) (V nap))"]
    >>> mercer.gram(X, embedding=SubsetTree(decay=0.5), kernel="linear").round(2)
    array([[1.  , 0.59],
           [0.59, 1.  ]])
    """

    name = "subset-tree"
    kind = "tree"
    decay: Number = None
    leaves: Flag = None
