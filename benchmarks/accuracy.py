"""One Markdown table of Mercer's score with no options beside that of the strongest peer, losses included.

usage: python benchmarks/accuracy.py PATH_TO_MERCER [PREFIX ...] [--scores CSV]

A PREFIX, such as `bags/`, picks some of the sets. Most public sets come with a scorer, $MERCER_SHARED/accuracy/score,
and with the peers' scores on its splits. `--scores` takes what its `--save` wrote, in place of running it again.

Without MERCER_SHARED, the sets are the tutorials' generated ones and the example digits. The peer is then the strongest
baseline of `mercer evaluate`, on the same folds.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from timing import measure

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
METRICS = {"accuracy": "accuracy", "auc": "AUC", "r2": "R²", "rmse": "RMSE"}
# The scorer's columns that hold a peer's score.
PEERS = {
    "quantile_forest": "forest on quantiles",
    "cluster_forest": "forest on cluster shares",
    "forest": "random forest",
    "boosting": "gradient boosting",
    "tanimoto": "Tanimoto ridge",
    "descriptor_forest": "forest on RDKit descriptors",
    "rocket": "MiniRocket or ROCKET, published",
    "hive_cote_2": "HIVE-COTE 2, published",
    "baseline": "tuned PLS",
}
# The sets that the scorer lacks, with the best score that is recorded for each in $MERCER_SHARED/data/README.md.
OTHER_SETS = {
    "signals/JapaneseVowels": ("best of ResNet and HIVE-COTE 2, published", 99.2),
    "signals/Tecator": ("SVM on resampled curves", 99.2),
    "signals/bone": ("SVM on resampled curves", 56.7),
    "signals/growth": ("SVM on resampled curves", 95.7),
    "signals/phoneme": ("forest on resampled curves", 92.8),
    "graphs/MUTAG": ("Weisfeiler-Lehman SVM, published on other folds", 87.3),
    "graphs/NCI1": ("Weisfeiler-Lehman SVM, published on other folds", 85.6),
    "graphs/PTC_MR": ("Weisfeiler-Lehman SVM, published on other folds", 63.1),
    "strings/ctcf": ("FastSK, published", 91.35),
    "strings/promoters": (None, None),
    "strings/sms_spam": ("character n-gram SVM, on one fold", 99.0),
    "strings/trec_qc": ("word n-gram SVM", 88.0),
    "trees/trec_qc": ("KeLP's subset-tree SVM", 91.4),
}
# The arguments of `evaluate`, in the folder of the tutorials' data.
GENERATED_SETS = {
    "bags/tubes": "tubes --labels donors.csv --label status --arcsinh 150 --batch run --metric auc",
    "signals/pumps": "pumps.csv --label state",
    "spectra/flour": "flour.csv --label protein --group lot",
    "tables/plant": "plant.csv --label Result --drop Scrapped,Batch",
    "molecules/solubility": "solubility.csv --label solubility",
}


@dataclass
class Row:
    """A set's result. Scores are in percent, except for RMSE."""

    name: str
    metric: str
    score: float
    peer: str | None
    peer_score: float | None
    #: The number of examples that were given a class, where that is known.
    classified: int = 0

    def lead(self) -> float | None:
        """How far Mercer is ahead: in points, or for RMSE in percent of the peer's error."""
        if self.peer_score is None:
            return None
        return 100 * (1 - self.score / self.peer_score) if self.metric == "rmse" else self.score - self.peer_score


def splits(folder: Path, scratch: Path) -> Iterator[tuple[Path, Path]]:
    """The set's training and test file, or a pair for each of its given folds."""
    if (folder / "train.csv").exists():
        yield folder / "train.csv", folder / "test.csv"
        return
    folds = dict(list(csv.reader((folder / "folds.csv").read_text().splitlines()))[1:])
    header, *lines = (folder / "all.csv").read_text().splitlines(keepends=True)
    for fold in sorted(set(folds.values())):
        for name, inside in (("train.csv", False), ("test.csv", True)):
            rows = (line for line in lines if (folds[line.split(",", 1)[0]] == fold) == inside)
            (scratch / name).write_text(header + "".join(rows))
        yield scratch / "train.csv", scratch / "test.csv"


def scorer_rows(saved: Path, prefixes: tuple[str, ...]) -> Iterator[Row]:
    """The rows of a file that the public sets' scorer saved."""
    for record in csv.DictReader(saved.read_text().splitlines()):
        if not record["set"].startswith(prefixes):
            continue
        if not record["mercer"]:
            sys.exit(f"{saved}: Mercer failed on {record['set']}")
        peers = {name: float(record[column]) for column, name in PEERS.items() if record[column]}
        best = min if record["metric"] == "rmse" else max
        peer = best(peers, key=peers.get, default=None)
        yield Row(record["set"], record["metric"], float(record["mercer"]), peer, peers.get(peer))


def evaluated(binary: Path, name: str, *arguments: object) -> Row:
    """The result of `mercer evaluate`, beside its strongest baseline."""
    result = json.loads(measure(binary, "evaluate", *arguments, "--json").output)
    baseline = result["baselines"][0]
    classified = sum(map(sum, result["confusion"] or []))
    return Row(name, result["metric"], 100 * result["score"], baseline["name"], 100 * baseline["score"], classified)


def other_row(binary: Path, data: Path, name: str, scratch: Path) -> Row:
    """A set's score on its own split or folds. Graphs have neither, and get Mercer's folds."""
    folder = data / name
    if name.startswith("graphs/"):
        parts = [evaluated(binary, name, folder)]
    else:
        parts = [evaluated(binary, name, train, "--test", test) for train, test in splits(folder, scratch)]
    # Weighed by their examples, the folds' accuracies give the pooled one.
    weights = [part.classified or 1 for part in parts]
    peer, peer_score = OTHER_SETS[name]
    if peer is None:
        peer = "the strongest baseline of `evaluate`"
        peer_score = statistics.fmean([part.peer_score for part in parts], weights)
    return Row(name, parts[0].metric, statistics.fmean([part.score for part in parts], weights), peer, peer_score)


def public_rows(binary: Path, prefixes: tuple[str, ...], saved: Path | None, scratch: Path) -> Iterator[Row]:
    shared = Path(os.environ["MERCER_SHARED"])
    if saved is None:
        saved = scratch / "scores.csv"
        measure(sys.executable, shared / "accuracy" / "score", binary, *prefixes, "--save", saved)
    yield from scorer_rows(saved, prefixes)
    for name in OTHER_SETS:
        if name.startswith(prefixes):
            yield other_row(binary, shared / "data", name, scratch)


def generated_rows(binary: Path, prefixes: tuple[str, ...], scratch: Path) -> Iterator[Row]:
    measure(sys.executable, EXAMPLES / "tutorial_data.py", scratch)
    sets = {name: arguments.split() for name, arguments in GENERATED_SETS.items()}
    sets["bags/digits"] = [str(EXAMPLES / "digits.csv")]
    with contextlib.chdir(scratch):
        for name, arguments in sets.items():
            if name.startswith(prefixes):
                yield evaluated(binary, name, *arguments)


def print_table(rows: Iterable[Row]) -> None:
    print("| Set | Metric | Mercer | Strongest peer | Its score | Mercer's lead |")
    print("|---" * 6 + "|")
    leads: dict[str, list[float]] = {}
    for row in sorted(rows, key=lambda row: row.name.lower()):
        digits = 3 if row.metric == "rmse" else 1
        comparison = "none recorded | |"
        if (lead := row.lead()) is not None:
            leads.setdefault(row.name.partition("/")[0], []).append(lead)
            comparison = f"{row.peer} | {row.peer_score:.{digits}f} | {lead:+z.1f}{'%' * (row.metric == 'rmse')}"
        print(f"| {row.name} | {METRICS[row.metric]} | {row.score:.{digits}f} | {comparison} |")

    print("\n| Kind | Ahead | Level | Behind | Mean lead |")
    print("|---" * 5 + "|")
    for kind, of_kind in leads.items():
        # Level is what prints as 0.0.
        ahead = sum(round(lead, 1) > 0 for lead in of_kind)
        behind = sum(round(lead, 1) < 0 for lead in of_kind)
        print(f"| {kind} | {ahead} | {len(of_kind) - ahead - behind} | {behind} | {statistics.fmean(of_kind):+z.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("prefixes", nargs="*", default=[""])
    parser.add_argument("--scores", type=Path)
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    prefixes = tuple(arguments.prefixes)
    with tempfile.TemporaryDirectory() as scratch:
        if "MERCER_SHARED" in os.environ:
            print("The defaults were shaped on these sets, so expect less of a lead on others.")
            print("Each set's peer is the one that did best on it, which favours the peers.\n", flush=True)
            print_table(public_rows(binary, prefixes, arguments.scores, Path(scratch)))
        else:
            print("MERCER_SHARED is not set, so all of these sets but the digits are generated.\n", flush=True)
            print_table(generated_rows(binary, prefixes, Path(scratch)))


if __name__ == "__main__":
    main()
