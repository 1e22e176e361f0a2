"""Kernels as parameter objects, which `clone` and `GridSearchCV` reach into.

A kernel compares two embedded examples by their inner product t or their distance d. One value fixes a parameter, a
list is searched, and `None` leaves it to the data. `a + b` is a `Sum`, and `a * b` a `Product`.
"""

from typing import ClassVar

from mercer._spec import Choice, Combination, Count, Number, Vector, parameters

__all__ = [
    "Binomial",
    "Exponential",
    "Gaussian",
    "Kernel",
    "Laplace",
    "Linear",
    "Polynomial",
    "Product",
    "Sigmoid",
    "Student",
    "Sum",
    "Taylor",
]


@parameters
class Kernel(Choice):
    """The base of all kernels. Each but `Sum` and `Product` takes these parameters.

    Parameters
    ----------
    input
        The name of the one input to compare, where examples have several.
    view
        The name of the one view to compare, where the embedding is a sum.
    weight
        In a `Sum`, what this term is multiplied by.

    Examples
    --------
    >>> from mercer.kernels import Gaussian
    >>> print(Gaussian(gamma=[0.1, 1], input="cells"))
    gaussian:gamma=0.1,1:input=cells
    """

    role: ClassVar[str] = "kernel"

    def __add__(self, other: "Kernel | str") -> "Sum":
        return Sum._combine(self, other)

    def __mul__(self, other: "Kernel | str") -> "Product":
        return Product._combine(self, other)


@parameters
class Sum(Combination, Kernel):
    """The sum of kernels: two examples are alike if any term finds them so. `a + b` makes one.

    Parameters
    ----------
    terms
        The kernels, as objects or specs. Each may have a `weight`, and an `input` or a `view` of its own.

    Examples
    --------
    >>> from mercer.kernels import Gaussian, Linear
    >>> print(Gaussian(gamma=1) + Linear(weight=0.5))
    sum(gaussian:gamma=1;linear:weight=0.5)
    """

    name = "sum"


@parameters
class Product(Combination, Kernel):
    """The product of kernels: two examples are alike only if every factor finds them so. `a * b` makes one.

    Parameters
    ----------
    terms
        The kernels, as objects or specs. Each may have an `input` of its own.

    Examples
    --------
    >>> from mercer.kernels import Gaussian
    >>> print(Gaussian(input="cells") * Gaussian(input="age"))
    product(gaussian:input=cells;gaussian:input=age)
    """

    name = "product"


@parameters
class _Term(Kernel):
    input: str | None = None
    view: str | None = None
    weight: Number = None


@parameters
class Linear(_Term):
    """The inner product t itself, which makes the model linear in the embedding's features.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Linear
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Linear(), scale="none").round(2)
    array([[1., 1.],
           [1., 5.]])
    """

    name = "linear"


@parameters
class _Scaled(_Term):
    gamma: Number = None


@parameters
class Gaussian(_Scaled):
    """exp(−gamma·d²) of the distance d, which scikit-learn calls `rbf`. It is the usual choice.

    Parameters
    ----------
    gamma
        How fast it falls with distance.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Gaussian
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Gaussian(gamma=1), scale="none").round(2)
    array([[1.  , 0.02],
           [0.02, 1.  ]])
    """

    name = "gaussian"


@parameters
class Laplace(_Scaled):
    """exp(−gamma·d) of the distance d. It allows rougher functions than `Gaussian` does.

    Parameters
    ----------
    gamma
        How fast it falls with distance.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Laplace
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Laplace(gamma=1), scale="none").round(2)
    array([[1.  , 0.14],
           [0.14, 1.  ]])
    """

    name = "laplace"


@parameters
class Student(_Scaled):
    """(1 + gamma·d²)^−alpha of the distance d, also called rational quadratic. It is a mixture of Gaussian kernels.

    Parameters
    ----------
    gamma
        How fast it falls with distance.
    alpha
        The power, 1 by default. Lower gives a longer tail.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Student
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Student(gamma=1), scale="none").round(2)
    array([[1. , 0.2],
           [0.2, 1. ]])
    """

    name = "student"
    alpha: Number = None


@parameters
class Exponential(_Scaled):
    """exp(gamma·t) of the inner product t.

    Parameters
    ----------
    gamma
        What the inner product is multiplied by.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Exponential
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Exponential(gamma=0.5), scale="none").round(2)
    array([[ 1.65,  1.65],
           [ 1.65, 12.18]])
    """

    name = "exponential"


@parameters
class Binomial(_Scaled):
    """(1 − gamma·t)^−alpha of the inner product t.

    Parameters
    ----------
    gamma
        What the inner product is multiplied by. Every squared norm must be below 1/gamma.
    alpha
        The power, 1 by default.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Binomial
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Binomial(gamma=0.1), scale="none").round(2)
    array([[1.11, 1.11],
           [1.11, 2.  ]])
    """

    name = "binomial"
    alpha: Number = None


@parameters
class Taylor(_Scaled):
    """The power series Σ aₙ(gamma·t)ⁿ of the inner product t.

    Parameters
    ----------
    coefficients
        a₀, a₁ and so on. None may be negative.
    gamma
        What the inner product is multiplied by, 1 by default.
    radius
        If the list only begins an infinite series: the radius below which it is exact to rounding.
    tail
        With `radius`: `"positive"` if all the series' terms are, or else `"unknown"`.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Taylor
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Taylor(coefficients=[1, 1, 0.5]), scale="none").round(2)
    array([[ 2.5,  2.5],
           [ 2.5, 18.5]])
    """

    name = "taylor"
    coefficients: Vector = None
    radius: float | None = None
    tail: str | None = None


@parameters
class Polynomial(_Scaled):
    """(gamma·t + offset)^degree of the inner product t.

    Parameters
    ----------
    gamma
        What the inner product is multiplied by.
    offset, degree
        The constant and the power, by default 1 and 3.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Polynomial
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Polynomial(gamma=1, degree=2), scale="none").round(2)
    array([[ 4.,  4.],
           [ 4., 36.]])
    """

    name = "polynomial"
    offset: Number = None
    degree: Count = None


@parameters
class Sigmoid(_Scaled):
    """tanh(gamma·t + offset) of the inner product t. It is not always positive definite, so some learners refuse it.

    Parameters
    ----------
    gamma
        What the inner product is multiplied by.
    offset
        The constant, 0 by default.

    Examples
    --------
    >>> import mercer
    >>> from mercer.kernels import Sigmoid
    >>> mercer.gram([[1, 0], [1, 2]], kernel=Sigmoid(gamma=0.5), scale="none").round(2)
    array([[0.46, 0.46],
           [0.46, 0.99]])
    """

    name = "sigmoid"
    offset: Number = None
