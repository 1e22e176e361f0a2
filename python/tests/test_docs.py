"""Runs the `sh` blocks of the README and the docs, page by page, in a folder that holds only the example data."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These build or test the project, which is what runs this file.
BUILDS = ("pip ", "cargo install", "cargo run --release --example", "scripts/test", "benchmarks/run", ".ci/run")


def script(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = [line for line in "".join(blocks).splitlines() if not line.startswith(BUILDS)]
    return "\n".join(lines).replace("cargo run --release --", "mercer")


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_succeed(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    folder = Path(shutil.which(os.environ.get("MERCER_BIN", "mercer"))).parent
    env = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["bash", "-euc", script(page)], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    if page.name == "README.md":
        model, means = map(float, re.search(r"^accuracy +([\d.]+)% ± [\d.]+% +([\d.]+)%", run.stdout, re.M).groups())
        assert model >= 96
        assert 35 < means < 42


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
