from os import PathLike
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from mercer._packing import Batch
from mercer._session import Choices, Listener

_Floats = NDArray[np.float64]
_Places = NDArray[np.intp]
_Metrics = list[tuple[str, float]]

VERSION: str

@final
class Session:
    def __new__(cls, threads: int | None, memory: int | None, listener: Listener) -> Session: ...

@final
class Held:
    kind: str
    width: int
    def __new__(cls, packed: tuple[Any, ...], session: Session) -> Held: ...
    def __len__(self) -> int: ...
    def select(self, examples: _Places) -> Held: ...
    def pack(self) -> tuple[Any, ...]: ...

@final
class Prediction:
    def decisions(self) -> _Floats: ...
    def scores(self) -> _Floats: ...
    def codes(self) -> _Places: ...
    def probabilities(self, session: Session) -> _Floats: ...
    def intervals(self, level: float) -> tuple[_Floats, _Floats]: ...

@final
class Model:
    embedding: str
    kernel: str
    learner: str
    universal: tuple[str, str]
    approximation: tuple[str, int, float | None] | None
    task: str
    classes: list[str]
    kind: str
    width: int
    columns: list[str] | None
    recipe: dict[str, str]
    support: _Places
    search_score: float | None
    trials: list[tuple[str, str, str, float, bool]]
    def __new__(cls, bytes: bytes) -> Model: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def predict(self, batch: Batch, session: Session) -> Prediction: ...
    def kept(self) -> tuple[Any, ...]: ...
    def functions(self) -> list[tuple[_Places, _Floats, float, int]]: ...

def fit(batch: Batch, choices: Choices, session: Session) -> Model: ...
def gram(batch: Batch, other: Batch | None, choices: Choices, session: Session) -> _Floats: ...
def evaluate(
    batch: Batch, choices: Choices, folds: int, repeats: int, session: Session
) -> tuple[_Metrics, str, _Metrics]: ...
def read(
    path: str | PathLike[str], settings: list[tuple[str, str]], like: Model | None, session: Session
) -> dict[str, Any]: ...
def command(arguments: list[str]) -> int: ...
