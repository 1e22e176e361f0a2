"""Runs the commands and Python of the README and the docs, page by page, in a folder of the example data."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY
from transcripts import agrees

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These build, test or measure the project; the first two are what runs this file.
BUILDS = ("scripts/test", "pip install", "cargo install", "benchmarks/run")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def script(page):
    """The page's `sh` blocks, and then the commands in its text that name a file."""
    lines = [line for line in "".join(blocks(page, "sh")).splitlines() if not line.startswith(BUILDS)]
    lines += re.findall(r"`(mercer \w+ \w+\.csv [^`]*)`", page.read_text())
    text = "\n".join(lines).replace("cargo run --release --", "mercer")
    return text.replace("cargo run -p mercer --example ", f"{BINARY.parent}/examples/")


def run(command, folder):
    env = os.environ | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if script(page) or blocks(page, "python")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_commands_and_programs_of_a_page_succeed(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run([sys.executable, "examples/make.py"], tmp_path)
    output = run(["bash", "-euc", script(page)], tmp_path)
    for program in blocks(page, "python"):
        (tmp_path / "program.py").write_text(program)
        run([sys.executable, "program.py"], tmp_path)
    if page == ROOT / "README.md":
        for shown in blocks(page, "text")[0].splitlines():
            assert any(agrees(shown, line) for line in output.splitlines()), f"the README's result is now\n{output}"
        model, baseline = map(
            float, re.search(r"^accuracy +([\d.]+)% +[\d.]+% to [\d.]+% +([\d.]+)%", output, re.M).groups()
        )
        assert model >= 96
        assert 70 < baseline < model


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_no_command_or_program_stands_where_it_is_not_run(page):
    rest = re.sub(r"^```(sh|python)\n.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    assert re.findall(r"^ *(?:mercer|cargo|pip|import) .*", rest, re.MULTILINE) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_of_a_page_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
