"""What an estimator keeps in its model file beyond what the core needs, so that `load` can give it back."""

import json
from numbers import Integral, Real
from typing import Any, TypedDict

import numpy as np

from mercer import _core
from mercer._matching import Names
from mercer._spec import Choice

#: The key in a model's recipe under which the metadata lies, as JSON.
RECIPE_KEY = "python"


class Metadata(TypedDict, total=False):
    """A model of the command has none of it. Released files hold these keys, so they stay."""

    #: The name of the estimator's class, and its parameters after `encode_parameter`.
    estimator: str
    parameters: dict[str, Any]
    #: The number of training examples, and of features if they were the rows of a matrix, or else `None`.
    shape: list[Any]
    #: The columns of the training frames, where the core does not know them.
    names: Names
    #: For a model of histograms, whether a bare 1-D array is the counts of bins rather than a sample.
    counts: bool
    #: The NumPy type of a classifier's labels, and the weight of each class.
    dtype: str
    class_weights: list[float]
    #: Whether a regressor's `y` had one dimension.
    flat: bool


def metadata_of(model: _core.Model) -> Metadata:
    return json.loads(model.recipe.get(RECIPE_KEY, "{}"))


def encode_parameter(value: Any) -> Any:
    """A parameter in the types of JSON. One that has no such form, such as a function, becomes `None`."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        # JSON would turn the keys, which may be labels of any type, into text.
        return {"pairs": encode_parameter(list(value.items()))}
    if isinstance(value, list | tuple):
        return [encode_parameter(item) for item in value]
    if isinstance(value, Choice):
        return str(value)
    return value if isinstance(value, str | Integral | Real) else None


def decode_parameter(value: Any) -> Any:
    return dict(value["pairs"]) if isinstance(value, dict) else value
