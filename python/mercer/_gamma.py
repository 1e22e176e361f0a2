"""scikit-learn's two rules for gamma: `"auto"` is 1/d for d features, and `"scale"` is 1/(d·Var X).

Var X is the variance of all entries of the matrix, the zeros of a sparse one included.
"""

import numpy as np

from mercer._arrays import Array, Floats
from mercer._batch import Batch

#: A block of this many values stays in the cache, where `numpy.var` would make a second matrix.
_BLOCK = 2**15


def gamma_by_rule(rule: str, batch: Batch, n_features: int, weights: Floats | None) -> float:
    """Gamma for a dense or sparse matrix, with each row counted `weights` times."""
    # Values that are not finite are left for the core to refuse, with their place.
    with np.errstate(all="ignore"):
        if rule == "auto":
            variance = 1.0
        elif weights is None:
            variance = _variance(batch, n_features)
        else:
            variance = _weighted_variance(batch, n_features, weights)
    return 1.0 / (n_features * variance) if 0 < variance < np.inf else 1.0


def _stored_values(batch: Batch) -> Array:
    match batch.inputs:
        case ("sparse", _offsets, _indices, values, *_):
            return values
    return batch.inputs[1]


def _variance(batch: Batch, n_features: int) -> float:
    values = _stored_values(batch).ravel("K")
    entries = batch.count * n_features
    mean = values.sum(dtype=np.float64) / entries
    blocks = (values[start : start + _BLOCK] - mean for start in range(0, len(values), _BLOCK))
    squares = sum(np.einsum("i,i", block, block, dtype=np.float64) for block in blocks)
    zeros = entries - len(values)
    return float((squares + zeros * mean**2) / entries)


def _weighted_variance(batch: Batch, n_features: int, weights: Floats) -> float:
    values = _stored_values(batch).ravel().astype(np.float64)
    match batch.inputs:
        case ("sparse", offsets, *_):
            value_weights = np.repeat(weights, np.diff(offsets))
        case _:
            value_weights = np.repeat(weights, n_features)
    total_weight = weights.sum() * n_features
    mean = value_weights @ values / total_weight
    weight_of_zeros = total_weight - value_weights.sum()
    return float((value_weights @ (values - mean) ** 2 + weight_of_zeros * mean**2) / total_weight)
