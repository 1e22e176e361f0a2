"""Examples together with their labels, ids, groups and weights."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from mercer._arrays import Array
from mercer._batch import Batch, Packable
from mercer._origins import Origins
from mercer._packing import pack


@dataclass(frozen=True, eq=False, kw_only=True)
class Data(Packable):
    r"""What `read` found. An estimator's `fit` takes it whole, and then uses its labels, groups and weights.

    Attributes
    ----------
    X
        An array or sparse matrix for vectors and kernel values, and otherwise `Examples`.
    y, ids, groups, weights, batches
        One for each example; `None` where the source has none.
    folds, order
        Likewise, from `fold_column=` and `order=`: the fold of each example in `evaluate`, and its time.
    kind, columns
        What one example is, and the names of its value columns.

    Examples
    --------
    >>> from pathlib import Path
    >>> import mercer
    >>> _ = Path("cells.csv").write_text("id,label,CD4\nann,sick,2.5\nann,sick,3.1\nbob,well,0.4\nbob,well,0.9\n")
    >>> data = mercer.read("cells.csv")
    >>> data.kind, data.columns
    ('distribution', ['CD4'])
    >>> data.ids.tolist(), data.y.tolist()
    (['ann', 'bob'], ['sick', 'well'])
    """

    X: Any
    y: Array | None
    ids: Array
    groups: Array | None
    weights: Array | None
    kind: str
    columns: list[str] | None
    batches: Array | None = None
    folds: Array | None = None
    order: Array | None = None
    _recipe: dict[str, str] = field(default_factory=dict)
    #: See `Batch.feature_marks`. They count rows, so they hold only for the `X` that was read.
    _feature_marks: tuple[dict[str, Any], ...] = ()
    _marked_X: Any = None
    _origins: Origins = None

    @property
    def markers(self) -> dict[str, str]:
        """What each channel of FCS files is stained for, by its name in `columns`."""
        return json.loads(self._recipe.get("markers", "{}"))

    def _pack(self) -> Batch:
        marks = list(self._feature_marks) if self.X is self._marked_X else []
        batch = replace(pack(self.X, self.kind), columns=self.columns, recipe=dict(self._recipe), feature_marks=marks)
        batch.set_batches(self.batches)
        return batch

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Data: {len(self)} {'unlabelled ' if self.y is None else ''}examples of kind {self.kind}>"


def examples_of(X: Any) -> Any:
    """The examples alone, if `X` is `Data`; otherwise `X`."""
    return X.X if isinstance(X, Data) else X
