"""Each public name's docstring describes its parameters, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import mercer

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (mercer, mercer.embeddings, mercer.kernels)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
# These describe the parameters that all their subclasses take.
BASES = (mercer.Machine, mercer.embeddings.Embedding, mercer.kernels.Kernel)


def entries(thing, heading):
    """The names that a numpydoc section lists."""
    section = re.search(rf"^{heading}\n-+\n(.*?)(?:\n\n|\Z)", inspect.getdoc(thing), re.MULTILINE | re.DOTALL)
    heads = re.findall(r"^\**(\w[\w, ]*?)(?: : .*)?$", section[1] if section else "", re.MULTILINE)
    return {name for head in heads for name in head.split(", ")}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, _, example = inspect.cleandoc(PUBLIC[name].__doc__).partition("Examples\n--------\n")
    outcome = doctest.DocTestRunner(verbose=False).run(doctest.DocTestParser().get_doctest(example, {}, name, None, 0))
    assert outcome.attempted > 0
    assert outcome.failed == 0


@pytest.mark.parametrize("name", [name for name in PUBLIC if PUBLIC[name] not in (*BASES[1:], mercer.MercerWarning)])
def test_the_parameters_are_those_described(name):
    thing = PUBLIC[name]
    taken = {parameter for parameter in inspect.signature(thing).parameters if not parameter.startswith("_")}
    described = entries(thing, "Parameters")
    assert described <= taken
    # A result is not made by its user, so its fields are described as attributes.
    described |= entries(thing, "Attributes")
    for base in BASES:
        if inspect.isclass(thing) and issubclass(thing, base):
            described |= entries(base, "Parameters")
    assert taken - described == set()
