"""Kernel machines for bags of points, signals, strings, graphs and vectors, with scikit-learn's interface.

A model is three choices. An embedding places each example in a Hilbert space, a kernel compares two embedded examples,
and a learner sees only kernel values. `Classifier` and `Regressor` choose from the data whatever you leave out; `SVC`,
`KernelRidge` and the others keep the parameters that you give them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mercer._core import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from mercer._api import *  # noqa: F403
else:
    # scikit-learn takes a second to import, which the `mercer` command should not wait for.
    def __getattr__(name: str) -> Any:
        if name in ("embeddings", "kernels"):
            return import_module(f"mercer.{name}")
        if name == "__all__" or (not name.startswith("_") and name in __dir__()):
            return getattr(import_module("mercer._api"), name)
        raise AttributeError(f"module 'mercer' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("mercer._api").__all__, "__version__"]
