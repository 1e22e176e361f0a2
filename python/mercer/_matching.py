"""Making sure that new examples mean what the training examples did."""

import json
from typing import Any

from mercer._arrays import column_names, is_frame, is_named, select_columns
from mercer._axes import header_axis
from mercer._batch import INPUT_PREFIX
from mercer._session import warn

#: The column names of a frame or of a list of frames; for several inputs, those of each that has them.
Names = list[str] | dict[str, Any] | None

#: A recipe with one of these keys comes from `read`.
_READER_KEYS = {"learned", "id", "label"}
#: The key under which a recipe names the matrix of an AnnData: `X`, `layer=NAME` or `obsm=NAME`.
MATRIX_KEY = "anndata-matrix"


def frame_names(X: Any, kind: str) -> Names:
    """The names to match later frames by. A header that is the axis of signals may differ, and so gives none."""
    if is_named(X):
        return {name: names for name, part in X.items() if (names := frame_names(part, kind))} or None
    if isinstance(X, list | tuple) and X:
        return column_names(X[0])
    if kind in ("signal", "mixed") and header_axis(X) is not None:
        return None
    return column_names(X)


def align_columns(X: Any, names: Names) -> Any:
    """`X` with the columns of its frames cut down to `names`, in their order."""
    if isinstance(names, dict):
        return {name: align_columns(part, names.get(name)) for name, part in X.items()} if is_named(X) else X
    if names and isinstance(X, list | tuple):
        return [select_columns(example, names) for example in X]
    return select_columns(X, names) if is_frame(X) else X


def check_preparation(training_recipe: dict[str, str], new_recipe: dict[str, str]) -> None:
    """Refuse examples that were read with other transforms than a model's were."""
    for key, input_recipe in training_recipe.items():
        if key.startswith(INPUT_PREFIX):
            check_preparation(json.loads(input_recipe), json.loads(new_recipe.get(key, "{}")))
    # Nothing is known of how a model's bare arrays were prepared.
    if not training_recipe.keys() & _READER_KEYS:
        return
    cure = "read them with mercer.read(source, like=model)"
    matrices = [recipe.get(MATRIX_KEY) for recipe in (training_recipe, new_recipe)]
    if all(matrices) and matrices[0] != matrices[1]:
        raise ValueError(f"the training data came from {matrices[0]}, but these examples from {matrices[1]}; {cure}")
    expected = _transforms(training_recipe)
    actual = _transforms(new_recipe)
    if expected == actual:
        return
    options = ", ".join(f"{option}=" for option in expected | actual if expected.get(option) != actual.get(option))
    if new_recipe:
        raise ValueError(f"these examples were not read with the {options} of the training data; {cure}")
    warn(f"the training data was read with {options}, and these examples are taken as so prepared; otherwise {cure}")


def _transforms(recipe: dict[str, str]) -> dict[str, Any]:
    """What reading did to the values, by the option that asks for it."""
    learned = json.loads(recipe.get("learned", "{}"))
    transforms = {
        "arcsinh": learned.get("cofactors"),
        "spillover": learned.get("spillover"),
        "compensate": recipe.get("compensate", "no").lower() in ("yes", "true"),
    }
    return {option: value for option, value in transforms.items() if value}
