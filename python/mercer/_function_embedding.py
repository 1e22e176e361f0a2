"""Embeddings that are Python functions. Python applies them, and the core sees only the vectors."""

from collections.abc import Callable
from typing import Any

from mercer._arrays import float_array
from mercer._batch import Batch
from mercer._data import examples_of
from mercer._examples import iter_examples
from mercer._packing import pack
from mercer._spec import spec_of
from mercer.embeddings import Embedding

#: The name in a model of an embedding that is a Python function.
FUNCTION = "function"

EmbeddingLike = Embedding | str | Callable[[Any], Any] | None


def embedding_spec(embedding: EmbeddingLike) -> str | None:
    return FUNCTION if callable(embedding) else spec_of("embedding", embedding)


def pack_for(embedding: EmbeddingLike, X: Any, kind: str | None, columns: list[str] | None = None) -> Batch:
    """Pack `X`, or if the embedding is a function, the vectors that it makes of the examples."""
    if not callable(embedding):
        return pack(X, kind, embedding_spec(embedding), columns)
    vectors = [float_array(embedding(example)).ravel() for example in iter_examples(examples_of(X))]
    for index, vector in enumerate(vectors):
        if len(vector) != len(vectors[0]):
            raise ValueError(
                f"the embedding gave {len(vector)} numbers for example {index}, but {len(vectors[0])} for example 0"
            )
    return pack(vectors, "vector")
