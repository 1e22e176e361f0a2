"""Runs the tutorials. As a program, it writes their output and pictures anew: `python transcripts.py [PAGE ...]`.

A step is an `sh` or `python` block. A `text` block right after it is its output. A picture's title names a section of a
report that the steps wrote, as in `![...](images/a.png "scores.html: The search")`.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from conftest import BINARY

ROOT = Path(__file__).parents[2]
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))

STEP = re.compile(r"^```(?P<language>sh|python)\n(?P<code>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?", re.M | re.S)
PICTURE = re.compile(r'!\[[^\]]*\]\((?P<path>\S+) "(?P<report>\S+\.html): (?P<heading>[^"]+)"\)')
# Digits within a name, as in CD4, are no number.
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?%?)")
# Only a slow run prints these.
PROGRESS = re.compile(r"^[\w ]+: \d+%.*\n", re.M)
PICTURE_WIDTH = 1170


@dataclass
class Step:
    match: re.Match[str]
    output: str


def run_shell(code: str, folder: Path) -> tuple[str, Path]:
    """What `code` printed on both streams, and the folder in which it ended."""
    path = os.pathsep.join([str(BINARY.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euc", f"exec 2>&1\n{code}pwd"],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{code}\n{done.stdout}"
    *lines, last_folder = done.stdout.splitlines(keepends=True)
    return "".join(lines), Path(last_folder.rstrip("\n"))


def run_python(code: str, folder: Path, variables: dict[str, object]) -> str:
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, variables)
    return output.getvalue()


def as_shown(output: str) -> str:
    """`output` without its progress, and with long numbers cut to three decimals."""
    return re.sub(r"\d\.\d{7,}(e-\d+)?", lambda number: f"{float(number[0]):.3f}", PROGRESS.sub("", output))


def run(page: Path, folder: Path) -> tuple[list[Step], Path]:
    """Follow `page` in the empty `folder`. Gives its steps, and the folder in which they ended."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    variables: dict[str, object] = {}
    steps = []
    for match in STEP.finditer(page.read_text(encoding="utf-8")):
        if match["language"] == "sh":
            output, folder = run_shell(match["code"], folder)
        else:
            output = run_python(match["code"], folder, variables)
        steps.append(Step(match, as_shown(output)))
    return steps, folder


def are_close(shown: str, actual: str) -> bool:
    """Whether two numbers differ by no more than if another processor's rounding tipped one example over."""
    if shown.endswith("%"):
        slack = 3.0
    elif "." in shown:
        slack = 0.03
    else:
        slack = 1.0
    return abs(float(shown.rstrip("%")) - float(actual.rstrip("%"))) <= slack


def agrees(shown: str, actual: str) -> bool:
    """Whether two outputs have the same words, and close numbers."""
    shown_parts = NUMBER.split(shown)
    actual_parts = NUMBER.split(actual)
    has_same_words = [part.split() for part in shown_parts[::2]] == [part.split() for part in actual_parts[::2]]
    numbers = zip(shown_parts[1::2], actual_parts[1::2], strict=True)
    return has_same_words and all(are_close(*pair) for pair in numbers)


def section_of(report: Path, heading: str) -> str:
    """A page with the report's style and one of its sections."""
    html = report.read_text(encoding="utf-8")
    section = re.search(f"<section><h2>{re.escape(heading)}</h2>.*?</section>", html, re.S)
    assert section, f"{report.name} has no section {heading!r}, only {re.findall('<h2>(.*?)</h2>', html)}"
    style = html[html.index("<style>") : html.index("</style>")]
    return f'<!DOCTYPE html><meta charset="utf-8">{style} h2 {{ margin-top: 0; border: 0 }}</style>{section[0]}'


def photograph(html: str, picture: Path, folder: Path) -> None:
    page = folder / "section.html"
    page.write_text(f"{html}<script>document.title = document.body.offsetHeight</script>", encoding="utf-8")
    browser = ["chromium", "--headless", "--hide-scrollbars", "--disable-background-networking"]
    browser += [f"--user-data-dir={folder / 'browser'}", page.as_uri()]
    if os.geteuid() == 0:
        browser.append("--no-sandbox")

    def open_page(height: int, action: str) -> str:
        command = [*browser, f"--window-size={PICTURE_WIDTH},{height}", action]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    height = re.findall(r"<title>(\d+)</title>", open_page(1000, "--dump-dom"))[0]
    open_page(int(height), f"--screenshot={picture}")


def update(page: Path, folder: Path) -> None:
    steps, folder = run(page, folder)
    text = page.read_text(encoding="utf-8")
    # From the end, so that the places of earlier steps stay true.
    for step in reversed(steps):
        if step.match["shown"] is not None:
            start, end = step.match.span("shown")
            text = text[:start] + step.output + text[end:]
    page.write_text(text, encoding="utf-8")
    for picture in PICTURE.finditer(text):
        photograph(section_of(folder / picture["report"], picture["heading"]), page.parent / picture["path"], folder)


if __name__ == "__main__":
    for tutorial in [Path(name).resolve() for name in sys.argv[1:]] or TUTORIALS:
        with tempfile.TemporaryDirectory() as scratch:
            update(tutorial, Path(scratch))
