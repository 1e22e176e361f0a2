"""Making sure that new examples mean what the training examples did."""

import json
from typing import Any

from mercer._arrays import by_name, header_axis, is_frame, is_named, names_of
from mercer._batch import INPUT
from mercer._session import warn

#: The column names of a frame or of a list of frames; for several inputs, those of each that has them.
Names = list[str] | dict[str, Any] | None


def names_in(X: Any, kind: str) -> Names:
    """The names to match later frames by. A header that is the axis of signals may differ, and so gives none."""
    if is_named(X):
        return {name: found for name, part in X.items() if (found := names_in(part, kind))} or None
    if isinstance(X, list | tuple) and X:
        return names_of(X[0])
    return None if kind in ("signal", "mixed") and header_axis(X) is not None else names_of(X)


def arrange(X: Any, names: Names) -> Any:
    """`X` with the columns of its frames cut down to `names`, in their order."""
    if isinstance(names, dict):
        return {name: arrange(part, names.get(name)) for name, part in X.items()} if is_named(X) else X
    if names and isinstance(X, list | tuple):
        return [by_name(example, names) for example in X]
    return by_name(X, names) if is_frame(X) else X


def _transforms(recipe: dict[str, str]) -> dict[str, Any]:
    """What reading did to the values, by the option that asks for it."""
    learned = json.loads(recipe.get("learned", "{}"))
    done = {"arcsinh": learned.get("cofactors"), "spillover": learned.get("spillover")}
    done["compensate"] = recipe.get("compensate", "no").lower() in ("yes", "true")
    return {option: value for option, value in done.items() if value}


def check_preparation(trained: dict[str, str], new: dict[str, str]) -> None:
    """Refuse examples that were read with other transforms than a model's were, going by the recipes of both."""
    for key in trained:
        if key.startswith(INPUT):
            check_preparation(json.loads(trained[key]), json.loads(new.get(key, "{}")))
    theirs, own = _transforms(trained), _transforms(new)
    # Nothing is known of how bare arrays were prepared.
    if theirs == own or not trained.keys() & {"learned", "id", "label"}:
        return
    options = ", ".join(f"{option}=" for option in theirs | own if theirs.get(option) != own.get(option))
    cure = "read them with mercer.read(source, like=model)"
    if new:
        raise ValueError(f"these examples were not read with the {options} of the training data; {cure}")
    warn(f"the training data was read with {options}, and these examples are taken as so prepared; otherwise {cure}")
