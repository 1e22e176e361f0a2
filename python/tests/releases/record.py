"""Lists what a release promises to keep: its Python names, its flags and its JSON keys.

usage: python python/tests/releases/record.py

Run it once for each release, with that release installed and `MERCER_BIN` naming its command. It writes the folder
`VERSION` beside this file, which is never written again. Each line of a list is `OWNER: ITEM ITEM ...`.
"""

import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor

import mercer

#: The items of each owner: the arguments of a function, say, or the flags of a subcommand.
Interface = dict[str, set[str]]

ROOT = Path(__file__).parents[3]
FIXED = "--kernel gaussian:gamma=1"
BAGS = f"--embedding mean:gamma=1 {FIXED}"
TUBES = "--labels tubes.csv --arcsinh 150 --batch run"
# Between them these give every key. Each model is fitted before a later line uses it.
JSON_COMMANDS = [
    "fit rings.csv -o classes.mercer --learner svc:c=1,10 --rank 8",
    f"fit wave.csv -o quantiles.mercer {FIXED} --learner quantile:c=1",
    f"fit rings.csv -o density.mercer {FIXED} --learner density",
    "fit rings.csv -o novelty.mercer --kernel polynomial --learner density",
    f"fit cells.csv -o bags.mercer {BAGS} --learner svc:c=1",
    "inspect classes.mercer",
    "inspect cells.csv",
    "predict classes.mercer rings.csv --scores --probabilities",
    "predict quantiles.mercer wave.csv --intervals",
    "predict density.mercer rings.csv",
    "predict novelty.mercer rings.csv",
    f"evaluate rings.csv {FIXED} --learner svc:c=1 --rank 8",
    f"evaluate wave.csv {FIXED} --learner ridge:alpha=1",
    f"evaluate rings.csv --test rings.csv {FIXED} --learner svc:c=1",
    "explain bags.mercer cells.csv",
    f"gram cells.csv {BAGS}",
    "project rings.csv",
    "compare rings.csv --rank 8 --permutations 9",
    "fit rentals.csv -o table.mercer --label rentals",
    "inspect table.mercer",
    "predict table.mercer rentals.csv --intervals --novelty",
    f"fit follow_up.csv -o risk.mercer --label months --event died {BAGS} --learner cox:alpha=1",
    "predict risk.mercer follow_up.csv --survival 12",
    f"evaluate follow_up.csv --label months --event died {BAGS} --learner cox:alpha=1",
    f"evaluate tubes {TUBES} {BAGS} --learner svc:c=1 --permutations 9",
    # No straight line parts the rings, so this one has a finding.
    "evaluate rings.csv --kernel linear --learner svc:c=1",
    f"populations tubes {TUBES} --permutations 99",
]


def python_names() -> Interface:
    """The public names of each module and class, and the arguments of each function, constructor and method."""
    found: Interface = {}
    for module in (mercer, mercer.embeddings, mercer.kernels):
        found[module.__name__] = set(module.__all__)
        for name in module.__all__:
            member = getattr(module, name)
            path = f"{module.__name__}.{name}"
            if inspect.isclass(member):
                found |= _class_names(member, path)
            elif inspect.isfunction(member):
                found[f"{path}()"] = _arguments(member)
    found["mercer"] |= set(dir(mercer))
    found["mercer.read(**options)"] = _reading_options()
    return found


def _class_names(cls: type, path: str) -> Interface:
    if issubclass(cls, Warning):
        return {}
    names = {name for name in dir(cls) if not _comes_with_scikit_learn(name)}
    if is_dataclass(cls):
        names |= {field.name for field in fields(cls)}
    if issubclass(cls, mercer.Machine) and hasattr(cls, "fit"):
        names |= {name for name in vars(_fitted(cls)) if name.endswith("_")}
    if cls is mercer.Examples:
        names |= set(vars(cls(["text"])))
    public = {name for name in names if not name.startswith("_")}

    found = {path: public, f"{path}()": _arguments(cls)}
    for name in public:
        method = getattr(cls, name, None)
        if inspect.isroutine(method) and method.__module__.startswith("mercer"):
            found[f"{path}.{name}()"] = _arguments(method)
    return found


def _comes_with_scikit_learn(name: str) -> bool:
    """Whether every estimator has this name, which then varies with scikit-learn's version and not with Mercer's."""
    return hasattr(BaseEstimator, name) or re.fullmatch(r"set_\w+_request", name) is not None


def _arguments(function: Any) -> set[str]:
    """The arguments' names. One that can be passed by position is written `POSITION:NAME`."""
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    return {
        f"{position}:{parameter.name}" if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else parameter.name
        for position, parameter in enumerate(parameters)
        if not parameter.name.startswith("_") and parameter.kind != parameter.VAR_KEYWORD
    }


def _fitted(cls: type[Any]) -> Any:
    """An estimator that is fitted in the way that gives it the most attributes."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["a", "b"])
    estimator = cls(fit_inverse_transform=True) if cls is mercer.KernelPCA else cls()
    # One column alone as the label would be a leak, and draw a warning.
    y = X["a"] + X["b"]
    if cls is mercer.SurvivalModel:
        return estimator.fit(X, np.exp(y), event=X["b"] > -1)
    return estimator.fit(X, y if is_regressor(estimator) else y > 0)


def _reading_options() -> set[str]:
    """The options that `read` lists when it is given an unknown one."""
    try:
        mercer.read(__file__, unknown=1)
    except ValueError as error:
        return set(re.findall(r"\w+", str(error).partition("use one of")[2].replace("-", "_")))
    raise AssertionError("`read` took an unknown option")


def flags(binary: Path, words: tuple[str, ...] = ()) -> Interface:
    """The flags that the help of each subcommand lists."""
    text = _run([binary, *words, "--help"])
    entries = re.findall(r"^ {2,6}(-\w+)?(?:, )?(--[\w-]+)?", text, re.MULTILINE)
    found = {" ".join(["mercer", *words]): {flag for entry in entries for flag in entry if flag}}
    listing = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for subcommand in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        if subcommand != "help":
            found |= flags(binary, (*words, subcommand))
    return found


def json_keys(binary: Path, folder: Path, commands: list[str]) -> Interface:
    """The path of each key in the output of each command, which runs in `folder` on the example data."""
    _run([sys.executable, ROOT / "examples" / "make.py"], folder)
    outputs = {command: _run([binary, *command.split(), "--json"], folder) for command in commands}
    return {command: set(_paths(json.loads(output))) for command, output in outputs.items()}


def _paths(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            path = prefix + key.replace(" ", "~")
            yield path
            yield from _paths(inner, f"{path}.")
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, prefix)


def _run(command: list[Any], folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(path: Path, interface: Interface) -> None:
    lines = [" ".join([f"{owner}:", *sorted(items)]) for owner, items in interface.items()]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def read(path: Path) -> Interface:
    # A command may hold colons too, but no space follows those.
    lines = (f"{line} ".partition(": ") for line in path.read_text(encoding="utf-8").splitlines())
    return {owner: set(items.split()) for owner, _, items in lines}


def main() -> None:
    binary = Path(os.environ["MERCER_BIN"])
    folder = Path(__file__).parent / mercer.__version__
    folder.mkdir()
    write(folder / "python.txt", dict(sorted(python_names().items())))
    write(folder / "flags.txt", flags(binary))
    with tempfile.TemporaryDirectory() as scratch:
        write(folder / "json.txt", json_keys(binary, Path(scratch), JSON_COMMANDS))


if __name__ == "__main__":
    main()
