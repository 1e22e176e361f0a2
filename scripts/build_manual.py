"""Builds the searchable manual into site/, and fails on a link that leads nowhere.

The pages keep their places in the repository, so one link serves both there and in the manual. The reference is made
from the docstrings and `--help` of the installed package. It needs `pip install '.[manual]'`.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

import mercer

ROOT = Path(__file__).resolve().parents[1]
# `docs_dir` of mkdocs.yml.
PAGES = ROOT / "target" / "manual"
# What the manual has from outside docs/.
OTHER_FILES = (
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    ".fuzz/README.md",
    "examples/README.md",
)


def command_sections(words: tuple[str, ...] = ()) -> Iterator[str]:
    """A section with the help of `mercer WORDS`, and one for each subcommand below it."""
    text = subprocess.check_output([sys.executable, "-m", "mercer", *words, "--help"], encoding="utf-8")
    yield f"## {' '.join(['mercer', *words])}\n\n```text\n{text}```"
    listing = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for subcommand in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        if subcommand != "help":
            yield from command_sections((*words, subcommand))


def docstring_sections(module: ModuleType) -> Iterator[str]:
    """The module's docstring, and the directives that mkdocstrings replaces by those of its public names."""
    yield module.__doc__
    for name in sorted(module.__all__, key=str.lower):
        if not isinstance(getattr(module, name), ModuleType):
            yield f"::: {module.__name__}.{name}"


def write_reference(name: str, title: str, sections: Iterable[str]) -> None:
    path = PAGES / "reference" / f"{name}.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n\n".join([f"# {title}", *sections]) + "\n", encoding="utf-8")


def main() -> None:
    if PAGES.exists():
        shutil.rmtree(PAGES)
    shutil.copytree(ROOT / "docs", PAGES / "docs")
    for name in OTHER_FILES:
        (PAGES / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, PAGES / name)

    write_reference("command", "Every command and option", command_sections())
    for name, module in {"python": mercer, "embeddings": mercer.embeddings, "kernels": mercer.kernels}.items():
        write_reference(name, f"Python: {module.__name__}", docstring_sections(module))

    sys.exit(subprocess.run([sys.executable, "-m", "mkdocs", "build"], cwd=ROOT).returncode)


if __name__ == "__main__":
    main()
