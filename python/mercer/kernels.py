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
    """The base of all kernels."""

    role: ClassVar[str] = "kernel"

    def __add__(self, other: "Kernel | str") -> "Sum":
        return Sum._combine(self, other)

    def __mul__(self, other: "Kernel | str") -> "Product":
        return Product._combine(self, other)


@parameters
class Sum(Combination, Kernel):
    """The sum of a list of kernels. Each may have a `weight`, and an `input` or a `view` of its own."""

    name = "sum"


@parameters
class Product(Combination, Kernel):
    """The product of a list of kernels. Each may have an `input` of its own."""

    name = "product"


@parameters
class _Term(Kernel):
    input: str | None = None
    view: str | None = None
    weight: Number = None


@parameters
class Linear(_Term):
    """t."""

    name = "linear"


@parameters
class _Scaled(_Term):
    gamma: Number = None


@parameters
class Gaussian(_Scaled):
    """exp(−gamma·d²), which scikit-learn calls `rbf`."""

    name = "gaussian"


@parameters
class Laplace(_Scaled):
    """exp(−gamma·d)."""

    name = "laplace"


@parameters
class Student(_Scaled):
    """(1 + gamma·d²)^−alpha."""

    name = "student"
    alpha: Number = None


@parameters
class Exponential(_Scaled):
    """exp(gamma·t)."""

    name = "exponential"


@parameters
class Binomial(_Scaled):
    """(1 − gamma·t)^−alpha. Every squared norm must be below 1/gamma."""

    name = "binomial"
    alpha: Number = None


@parameters
class Taylor(_Scaled):
    """Σ aₙ(gamma·t)ⁿ, for `coefficients` aₙ ≥ 0. `radius` and `tail` describe a series that the list only begins."""

    name = "taylor"
    coefficients: Vector = None
    radius: float | None = None
    tail: str | None = None


@parameters
class Polynomial(_Scaled):
    """(gamma·t + offset)^degree."""

    name = "polynomial"
    offset: Number = None
    degree: Count = None


@parameters
class Sigmoid(_Scaled):
    """tanh(gamma·t + offset), which is not always positive definite."""

    name = "sigmoid"
    offset: Number = None
