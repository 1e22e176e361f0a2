"""The parameter objects, against the names and keys that the core knows."""

import re
from dataclasses import fields
from typing import Any

import numpy as np
import pytest
from sklearn.base import clone

import mercer
from mercer import embeddings, kernels
from mercer.embeddings import L2, Mean
from mercer.kernels import Gaussian, Linear, Taylor


def listed(after: str, **choice: Any) -> set[str]:
    """The names with which the core answers an unknown one."""
    with pytest.raises(ValueError, match=after) as caught:
        mercer.gram(np.eye(2), **choice)
    return set(re.split(", ", str(caught.value).rpartition(after)[2])) - {"none"}


@pytest.mark.parametrize(("role", "module"), [("embedding", embeddings), ("kernel", kernels)])
def test_there_is_an_object_for_every_name_with_every_key(role: str, module: Any) -> None:
    classes = {cls.name: cls for cls in map(vars(module).get, module.__all__) if cls and hasattr(cls, "name")}
    assert set(classes) == listed("use one of ", **{role: "unknown"}) - {"precomputed"}
    for name in set(classes) - {"sum", "product"}:
        keys = {key.name.rstrip("_").replace("_", "-") for key in fields(classes[name])}
        assert keys == listed("it takes ", **{role: f"sum({name}:unknown=1)"}), name


@pytest.mark.parametrize(
    ("choice", "spec"),
    [
        (Mean(gamma=np.float64(0.5), normalize=True), "mean:gamma=0.5:normalize=true"),
        (L2(derivative=[0, 1], from_=1e-7), "l2:derivative=0,1:from=1e-07"),
        (Taylor(coefficients=np.array([1, 0.5]), gamma=(1, 2)), "taylor:gamma=1,2:coefficients=[1,0.5]"),
        (Mean(input="cells") + "identity" + L2(weight=2), "sum(mean:input=cells;identity;l2:weight=2)"),
        (Gaussian(gamma=1) * Linear(), "product(gaussian:gamma=1;linear)"),
    ],
)
def test_objects_print_as_specs(choice: Any, spec: str) -> None:
    assert str(choice) == str(clone(choice)) == spec


def test_a_term_can_be_replaced_or_changed() -> None:
    kernel = (Gaussian() + Linear()).set_params(**{"0__gamma": 2, "1": "laplace"})
    assert str(kernel) == "sum(gaussian:gamma=2;laplace)"


def test_a_kernel_is_no_embedding() -> None:
    with pytest.raises(TypeError, match="the embedding must be"):
        mercer.gram(np.eye(2), embedding=Gaussian())
