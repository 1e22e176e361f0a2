"""Writing the notation `NAME[:KEY=VALUE]...`, and the base of the objects that stand for it. `_core.Spec` reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

# One value fixes a parameter, a list is searched, and None leaves it to the data.
Number: TypeAlias = float | Sequence[float] | None
Count: TypeAlias = int | Sequence[int] | None
Word: TypeAlias = str | Sequence[str] | None
Flag: TypeAlias = bool | Sequence[bool] | None
# A parameter that is itself a list of numbers.
Vector: TypeAlias = ArrayLike | None

T = TypeVar("T")

#: The keys that every term takes. They are written after its own, as the core writes them.
_COMMON_KEYS = ("normalize", "input", "view", "weight")


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def parameters(cls: type[T]) -> type[T]:
    """Give a class the constructor that scikit-learn expects: it stores each annotated field, and does no more."""
    return dataclass(eq=False, repr=False, kw_only=True)(cls)


def as_text(value: Any) -> str:
    """A value as the core reads it. A list becomes the candidates of a search."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, str):
        return value
    if isinstance(value, Sequence | np.ndarray):
        return ",".join(map(as_text, value))
    raise TypeError(f"a parameter must be a number, text or a list of them, not {value!r}")


def as_vector(values: Any) -> str | None:
    """A parameter that is itself a list of numbers."""
    return None if values is None else f"[{as_text(np.ravel(values))}]"


def write_spec(name: str, /, **keys: Any) -> str:
    """`name` with those of the keys that have a value."""
    return name + "".join(f":{key}={as_text(value)}" for key, value in keys.items() if value is not None)


def spec_of(role: str, choice: Any) -> str | None:
    """The spec that the user gave, as text or as an object, for the embedding, the kernel or the learner."""
    if choice is None:
        return None
    if isinstance(choice, str) or (isinstance(choice, Choice) and choice.role == role):
        return str(choice)
    raise TypeError(f"the {role} must be text such as 'NAME:KEY=VALUE', or an object that names one, not {choice!r}")


@parameters
class Choice(BaseEstimator):
    """A name with parameters. `str` gives its spec, which the command takes too."""

    name: ClassVar[str]
    role: ClassVar[str]

    def __str__(self) -> str:
        keys = {}
        for parameter in sorted(fields(self), key=lambda parameter: parameter.name in _COMMON_KEYS):
            # A trailing underscore keeps a name such as `from` from being a keyword.
            key = parameter.name.rstrip("_").replace("_", "-")
            value = getattr(self, parameter.name)
            keys[key] = as_vector(value) if parameter.type == Vector else value
        return write_spec(self.name, **keys)


@parameters
class Combination(Choice):
    """Several terms. A search reaches the first term's `gamma` as `0__gamma`."""

    terms: Sequence[Choice | str] = field(kw_only=False)

    def __str__(self) -> str:
        return f"{self.name}({';'.join(spec_of(self.role, term) or '' for term in self.terms)})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The terms, and with `deep` each term and its parameters under its place."""
        values: dict[str, Any] = {"terms": self.terms}
        for index, term in enumerate(self.terms if deep else ()):
            values[str(index)] = term
            if isinstance(term, Choice):
                values |= {f"{index}__{key}": value for key, value in term.get_params().items()}
        return values

    def set_params(self, **values: Any) -> Self:
        """Replace the terms, a term, or a parameter of a term."""
        self.terms = values.pop("terms", self.terms)
        self.terms = [values.pop(str(index), term) for index, term in enumerate(self.terms)]
        return super().set_params(**values)

    @classmethod
    def _combine(cls, *sides: Choice | str) -> Self:
        """The combination of two sides, each a term or a combination of this sort."""
        terms: list[Choice | str] = []
        for side in sides:
            terms.extend(side.terms if isinstance(side, cls) else [side])
        return cls(terms)
