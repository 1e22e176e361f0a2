"""Reports and `mercer explain`. In a browser, markup in the data must stay text and nothing may run or load."""

import csv
import html
import io
import json
import os
import random
import re
import shutil
import subprocess
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import native

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
POLICY = re.compile(r'<meta http-equiv="Content-Security-Policy"[^>]*>')
#: Short enough that no report clips it. It leaves an attribute, then makes a request, then runs a script that does.
MARKUP = ['"><img src=i>', "<script src=s></script>"]
Row = list[object]


def write(path: Path, columns: list[str], rows: Callable[[int, random.Random], list[Row]], count: int = 24) -> Path:
    """Examples of two classes, with markup in every label and id."""
    source = random.Random(0)
    with path.open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["id", "label", *columns])
        for i in range(count):
            out.writerows([f"{MARKUP[i // 2 % 2]}{i}", MARKUP[i % 2], *row] for row in rows(i % 2, source))
    return path


def points(count: int) -> Callable[[int, random.Random], list[Row]]:
    return lambda side, source: [[source.gauss(2 * side, 1), source.gauss(0, 1)] for _ in range(count)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A report of each command, and one of a fit to each kind of data that a table can hold."""
    folder = tmp_path_factory.mktemp("reports")
    kinds = {
        "distribution": (MARKUP, points(12)),
        "vector": (MARKUP, points(1)),
        "signal": (["t", MARKUP[0]], lambda side, source: [[t, source.gauss(side * t, 1)] for t in range(8)]),
        "histogram": (
            ["low", "high", "count"],
            lambda side, r: [[k, k + 1, r.randint(1, 5) + 9 * k * side] for k in range(4)],
        ),
        "string": (["text"], lambda side, source: [[MARKUP[side] + "".join(source.choices("ab", k=9))]]),
        "tree": (["text"], lambda side, source: [[f"(<img>(<b>{side})(&lt;{source.randint(0, 3)}))"]]),
    }
    for kind, (columns, rows) in kinds.items():
        data = write(folder / f"{kind}.csv", columns, rows)
        outputs = ["-o", folder / f"{kind}.mercer", "--report", folder / f"fit-{kind}.html"]
        native("fit", data, "--kind", kind, *outputs, *(["--learner", "svc"] if kind == "vector" else []))
    # The file's name is in the title and in the command.
    bags = shutil.copy(folder / "distribution.csv", folder / "bags & 'more'.csv")
    for command in ("evaluate", "project", "compare"):
        native(command, bags, "--report", folder / f"{command}.html")
    native("explain", folder / "distribution.mercer", bags, "--report", folder / "explain.html")
    return folder


class Site(ThreadingHTTPServer):
    """Serves `pages` on the loopback interface, and notes every other request."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages: dict[str, str] = {}
        self.served: set[str] = set()
        self.others: set[str] = set()


class Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path)
        (self.server.others if page is None else self.server.served).add(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript" if page is None else "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(("new Image().src = 'ran'" if page is None else page).encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


@pytest.fixture
def site() -> Iterator[Site]:
    with Site() as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.shutdown()


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH to open the reports in")
def test_in_a_browser_no_script_runs_and_nothing_loads(folder: Path, site: Site, tmp_path: Path) -> None:
    for path in folder.glob("*.html"):
        page = path.read_text("utf-8")
        bare, policies = POLICY.subn("", page)
        assert policies == 1
        # Escaping and the policy must each be enough alone. With neither, the markup runs, so this check can fail.
        site.pages[f"/safe/{path.stem}/"] = page
        site.pages[f"/safe/{path.stem}-escaped/"] = bare
        site.pages[f"/safe/{path.stem}-policy/"] = html.unescape(page)
    site.pages["/control/"] = html.unescape(POLICY.sub("", (folder / "explain.html").read_text("utf-8")))
    frames = "".join(f'<iframe src="{path}"></iframe>' for path in site.pages)
    site.pages["/"] = f'<!DOCTYPE html><link rel="icon" href="data:,">{frames}'

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --no-proxy-server --dump-dom"
    root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    own = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path}"]
    address = f"http://127.0.0.1:{site.server_port}/"
    subprocess.run([str(CHROMIUM), *flags.split(), *root, *own, address], check=True, capture_output=True, timeout=300)

    assert site.served == set(site.pages)
    assert len(site.pages) == 32
    assert {"/control/i", "/control/s", "/control/ran"} <= site.others
    assert {path for path in site.others if not path.startswith("/control/")} == set()


def test_each_report_has_its_parts(folder: Path) -> None:
    learning = ["right on", "Confusion matrix", "ROC", "Calibration", "Typical examples", "The search", "Universal"]
    view = ["Kernel PCA map", "Gram matrix"]
    parts = {"fit": learning + view, "evaluate": learning + view, "compare": ["differ by more than chance", *view]}
    parts |= {"project": ["Components 1 and 2"], "explain": ["deciding points", "Most similar"]}
    for path in folder.glob("*.html"):
        page, command = path.read_text("utf-8"), path.stem.split("-")[0]
        wanted = [*parts[command], f"<pre>mercer {command} ", *(html.escape(label) for label in MARKUP)]
        assert [part for part in wanted if part not in page] == [], path.name
        assert re.findall("<script|<img|NaN|cannot be shown.{99}", page) == [], path.name
    assert (folder / "fit-vector.html").read_text("utf-8").count(" support vector") == 9


def test_the_lead_is_the_score_of_evaluate(folder: Path) -> None:
    result = json.loads(native("evaluate", folder / "vector.csv", "--learner", "svc", "--json"))
    lead = f"right on {result['score']:.1%} of examples that it has not seen, against {result['baseline']['score']:.1%}"
    assert lead in (folder / "fit-vector.html").read_text("utf-8")


def test_contributions_add_up_and_match_the_json(folder: Path) -> None:
    arguments = ["explain", folder / "distribution.mercer", folder / "distribution.csv"]
    table = csv.DictReader(io.StringIO(native(*arguments)))
    parts: dict[str, list[float]] = defaultdict(list)
    assert table.fieldnames == ["id", "part", "contribution", "class", "score", "reference"]
    for row in table:
        assert int(row["part"]) == len(parts[row["id"]])
        parts[row["id"]].append(float(row["contribution"]))
    result = json.loads(native(*arguments, "--json"))
    assert {example["id"]: example["contributions"] for example in result["examples"]} == parts
    for example in result["examples"]:
        assert sum(example["contributions"]) == pytest.approx(example["score"] - example["reference"], 1e-3, 1e-6)
        assert all(similar["id"] in parts for similar in example["similar"])
    assert result["contrasts"][0]["column"] == MARKUP[0]


def test_a_report_on_many_examples_is_small(tmp_path: Path) -> None:
    data, report = write(tmp_path / "many.csv", ["x", "y"], points(1), 30_000), tmp_path / "map.html"
    native("project", data, "--rank", 16, "--report", report)
    assert "5,000 of the 30,000 examples" in report.read_text("utf-8")
    assert report.stat().st_size < 500_000


def test_a_report_never_replaces_the_data(folder: Path) -> None:
    data = folder / "vector.csv"
    before = data.read_bytes()
    assert "also an input" in native("evaluate", data, "--report", data, code=2)
    assert data.read_bytes() == before
