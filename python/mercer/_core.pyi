from os import PathLike
from typing import Any, TypedDict, final

import numpy as np
from numpy.typing import NDArray

from mercer._batch import Batch, Packed
from mercer._dask import JobRunner
from mercer._frames import Column
from mercer._session import Choices, Listener

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]
_Settings = list[tuple[str, str]]

VERSION: str

# These dicts exist only as types, so Python source names them in quotes.

class Claim(TypedDict):
    verdict: str
    reason: str

class Approximation(TypedDict):
    method: str
    size: int
    error: float | None

class Function(TypedDict):
    support: _Indices
    coefficients: _Floats
    bias: float
    iterations: int
    objective: float | None

class Page(TypedDict):
    lead: str
    html: str
    _framed: str

class Contents(TypedDict):
    examples: Held
    columns: list[str] | None
    recipe: dict[str, str]
    ids: list[str]
    labels: list[str] | _Floats | tuple[list[float], list[bool]] | None
    groups: list[str] | None
    batches: list[str] | None
    folds: list[str] | None
    order: list[float] | None
    weights: list[float] | None
    feature_marks: list[dict[str, Any]]
    files: list[list[str]]
    places: list[_Indices]

class ExplainedExample(TypedDict):
    contributions: list[_Floats]
    label: str | None
    score: float
    reference: float
    similar: list[tuple[str, float]]

class Explanation(TypedDict):
    inputs: list[str]
    examples: list[ExplainedExample]
    contrasts: list[dict[str, Any]]
    report: Page

@final
class Session:
    device_used: str | None
    def __new__(
        cls, threads: int | None, memory: int | None, device: str, listener: Listener, run_jobs: JobRunner | None
    ) -> Session: ...

@final
class Spec:
    name: str
    terms: list[Spec]
    is_bare: bool
    implied_kind: str | None
    def __new__(cls, text: str) -> Spec: ...
    def get(self, key: str) -> str | None: ...

@final
class Held:
    kind: str
    width: int
    def __new__(cls, packed: Packed, session: Session) -> Held: ...
    def __len__(self) -> int: ...
    def select(self, examples: _Indices) -> Held: ...
    def pack(self) -> Packed: ...

@final
class Prediction:
    def decisions(self) -> _Floats: ...
    def scores(self) -> _Floats: ...
    def quantiles(self) -> _Floats: ...
    def deviations(self) -> _Floats: ...
    def log_densities(self) -> _Floats: ...
    def novelties(self) -> _Floats: ...
    def codes(self) -> _Indices: ...
    def survival(self, times: list[float]) -> _Floats: ...
    def score(self, batch: Batch, session: Session) -> float: ...
    def intervals(self, level: float) -> tuple[_Floats, _Floats]: ...

@final
class Model:
    embedding: str
    kernel: str
    learner: str
    universal: Claim
    approximation: Approximation | None
    is_low_rank: bool
    task: str
    classes: list[str]
    event_times: list[float]
    kind: str
    width: int
    examples: int
    columns: list[str] | None
    recipe: dict[str, str]
    support: _Indices
    eigenvalues: list[float]
    eigenvalue_sum: float
    findings: list[dict[str, str]]
    importances: list[tuple[str, float]]
    column_importances: list[float] | None
    search_score: float | None
    trials: list[dict[str, Any]]
    def __new__(cls, bytes: bytes) -> Model: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def predict(self, batch: Batch, with_intervals: bool, session: Session) -> Prediction: ...
    def classify(self, batch: Batch, answer: str, session: Session) -> _Floats: ...
    def novelty_p(self, batch: Batch, session: Session) -> _Floats: ...
    def covariances(self, batch: Batch, session: Session) -> list[_Floats]: ...
    def project(self, batch: Batch, session: Session) -> _Floats: ...
    def norms(self, session: Session) -> list[float]: ...
    def margins(self, session: Session) -> list[float]: ...
    def inner_products(self, other: Model, batch: Batch, session: Session) -> _Floats: ...
    def support_examples(self) -> Packed: ...
    def functions(self) -> list[Function]: ...

def fit(batch: Batch, choices: Choices, session: Session) -> Model: ...
def gram(batch: Batch, other: Batch | None, choices: Choices, session: Session) -> _Floats: ...
def evaluate(
    batch: Batch,
    choices: Choices,
    folds: str | list[tuple[list[int], list[int]]] | None,
    repeats: int,
    permutations: int,
    session: Session,
) -> dict[str, Any]: ...
def compare(
    batch: Batch, other: Batch | None, choices: Choices, permutations: int, session: Session
) -> dict[str, Any]: ...
def populations(
    batch: Batch, labels: list[str], choices: Choices, permutations: int, session: Session
) -> dict[str, Any]: ...
def read(path: str | PathLike[str], settings: _Settings, like: Model | None, session: Session) -> Contents: ...
def read_frame(
    columns: list[Column],
    has_positional_names: bool,
    rows_are_examples: bool,
    settings: _Settings,
    like: Model | None,
    session: Session,
) -> Contents: ...
def write_fcs(
    files: list[list[str]],
    places: list[_Indices],
    folder: str | PathLike[str],
    annotation: str,
    values: list[_Floats],
    session: Session,
) -> None: ...
def explain(model: Model, batch: Batch, ids: list[str] | None, label: str | None, session: Session) -> Explanation: ...
def model_report(model: Model) -> Page: ...
def fit_report(model: Model, batch: Batch, choices: Choices, session: Session) -> Page: ...
def projection_report(model: Model, batch: Batch, session: Session) -> Page: ...
def save_page(path: str | PathLike[str], html: str) -> None: ...
def numbers_with_unit(headings: list[str]) -> list[float] | None: ...
def are_channels_first(values: _Floats, shape: tuple[int, int]) -> bool: ...
def check_kind(name: str) -> None: ...
def parse_memory(size: str) -> int: ...
def default_memory() -> int: ...
def command(arguments: list[str]) -> int: ...
def perform(parts: list[bytes]) -> bytes: ...
