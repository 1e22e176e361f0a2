"""Saves a model of each input kind and learner, with what it predicts, as the fixtures of a new format version.

usage: python python/tests/models/save.py VERSION

The folder of a released version is never written again.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

import mercer

CLASSES, NUMBERS = "--scores --probabilities", "--intervals"
FIXED = "--kernel gaussian:gamma=1 --learner svc:c=10"
# The data, the flags of `fit`, and those of `predict`.
MODELS = {
    "bags": ("cells.csv", "", CLASSES),
    "bags-fourier": ("cells.csv", f"--embedding fourier:frequencies=[1,0,0,2] {FIXED}", CLASSES),
    "bags-warping": ("cells.csv", f"--embedding mean:gamma=1:bin=0.5:shifts=2 {FIXED}", CLASSES),
    "bags-nystrom": ("large.csv", f"--embedding mean:gamma=0.1:error=0.2 {FIXED} --memory 3M", CLASSES),
    "bags-waves": ("large.csv", f"--embedding mean:gamma=30:error=0.2 {FIXED} --memory 3M", CLASSES),
    "mixed": ("study.csv", "--covariates age,sex --arcsinh 2 --subsample 8", CLASSES),
    "histograms": ("ages.csv", f"--embedding mean:gamma=1 {FIXED}", CLASSES),
    "histograms-hellinger": ("ages.csv", f"--embedding hellinger {FIXED}", CLASSES),
    "signals": ("growth.csv", f"--embedding l2:derivative=1 {FIXED}", CLASSES),
    "signals-windows": ("growth.csv", f"--embedding sum(windows:features=64:length=3;l2) {FIXED}", CLASSES),
    "signals-ridge": ("spectra.csv", "--embedding l2:derivative=2:smooth=20:snv=true", NUMBERS),
    "strings": ("sites.fasta", f"--embedding mismatch:k=4:m=1:revcomp=true {FIXED}", CLASSES),
    "strings-words": ("messages.csv", f"--embedding words:ngrams=2:tfidf=true {FIXED}", CLASSES),
    "graphs": ("molecules", f"--embedding wl:iterations=2 {FIXED}", CLASSES),
    "trees": ("parses.csv", f"--embedding subset-tree:decay=0.5 {FIXED}", CLASSES),
    "sparse": ("train.txt", "--kernel polynomial:gamma=0.5 --learner nu-svc:nu=0.3", CLASSES),
    "precomputed": ("gram.csv", "--labels fields-labels.txt --learner svc:c=1", CLASSES),
    "vectors-low-rank": ("rings.csv", f"{FIXED} --rank 8", CLASSES),
    "vectors-logistic": ("rings.csv", "--kernel laplace:gamma=1 --learner logistic:c=1", CLASSES),
    "vectors-discriminant": ("rings.csv", "--kernel student:gamma=1 --learner discriminant:alpha=1", CLASSES),
    "vectors-one-class": ("rings.csv", "--learner one-class", "--scores"),
    "vectors-density": ("rings.csv", "--learner density:method=sparse:size=8", ""),
    "vectors-novelty": ("rings.csv", "--learner density --kernel polynomial", ""),
    "vectors-pca": ("rings.csv", "--learner pca", ""),
    "vectors-svr": ("wave.csv", "--kernel gaussian:gamma=1 --learner svr:c=1:epsilon=0.1", NUMBERS),
    "vectors-gp": ("wave.csv", "--kernel gaussian:gamma=1 --learner gp:noise=0.1", NUMBERS),
    "vectors-gp-low-rank": ("wave.csv", "--kernel gaussian:gamma=1 --learner gp:noise=0.1 --rank 8", NUMBERS),
    "vectors-quantile": ("wave.csv", "--kernel gaussian:gamma=1 --learner quantile:c=1", NUMBERS),
    "vectors-gp-lengths": ("lengths.csv", "--learner gp", NUMBERS),
    # Each kind's default, with the views that it learns.
    "default-sizes": ("sizes.csv", "", CLASSES),
    "default-shapes": ("waves.csv", "", CLASSES),
    "default-curves": ("growth.csv", "", f"{CLASSES} --novelty"),
    "default-spectra": ("spectra.csv", "", NUMBERS),
    "default-table": ("rentals.csv", "--label rentals", NUMBERS),
    "default-low-rank": ("rings.csv", "--rank 8", CLASSES),
    "default-molecules": ("compounds.csv", "", NUMBERS),
    "default-dna": ("sites.fasta", "", CLASSES),
    "default-text": ("messages.csv", "", CLASSES),
    "default-graphs": ("molecules", "", CLASSES),
    "default-attributes": ("charged", "", CLASSES),
    "default-trees": ("parses.csv", "", CLASSES),
    # The sections that only an option adds.
    "batches": ("tubes", "--labels tubes.csv --arcsinh 150 --batch run", f"--labels tubes.csv {CLASSES} --novelty"),
    "threshold": ("rings.csv", f"{FIXED} --metric f1 --positive 2", CLASSES),
    "survival": ("follow_up.csv", "--label months --event died --covariates age", "--survival 12,24"),
}
# The data that a model predicts, where that is not its training data.
NEW_DATA = {"bags-nystrom": "cells.csv", "bags-waves": "cells.csv", "default-curves": "new.csv"}
SECTIONS = Path(__file__).parents[3] / "crates/mercer/src/model/file/v2"


def write_further_data(folder):
    """Data that examples/make.py lacks. Each file brings out one part of a model."""
    rng = np.random.default_rng(0)

    def write(name, header, rows):
        np.savetxt(folder / name, rows, fmt="%.5g", delimiter=",", header=header, comments="")

    # Bags that are approximated.
    sheet = "file,label\n"
    for i in range(12):
        write(f"large-{i}.csv", "x1,x2", rng.normal(0, 1 + i % 2, (20_000, 2)))
        sheet += f"large-{i}.csv,{('well', 'sick')[i % 2]}\n"
    (folder / "large.csv").write_text(sheet)

    # Bags whose size goes with the label, and is hidden.
    ids = np.repeat(np.arange(24), [12, 30] * 12)
    write("sizes.csv", "id,label,x", np.column_stack([ids, ids % 2, rng.normal(ids % 2)]))

    # A useless column, which gets a length scale of its own.
    useful, useless, noise = rng.normal(size=(3, 40))
    write("lengths.csv", "useful,useless,label", np.column_stack([useful, useless, np.sin(2 * useful) + 0.2 * noise]))

    # Signals that differ in their shape, and not at fixed places.
    axis = np.arange(30)
    waves = [[i % 2, *np.sin((0.4, 1)[i % 2] * axis + rng.uniform(0, 7))] for i in range(12)]
    write("waves.csv", ",".join(map(str, ["label", *axis])), waves)

    # Graphs with a number on each node.
    (folder / "charged").mkdir()
    for path in (folder / "molecules").iterdir():
        (folder / "charged" / path.name.replace("molecules", "charged")).write_bytes(path.read_bytes())
    graphs = np.loadtxt(folder / "charged/charged_graph_indicator.txt")
    write("charged/charged_node_attributes.txt", "", rng.normal(3 * (graphs % 2)))


def require_every_section(folder):
    """Stops if the format has a section that no saved model holds."""
    arrays = (name for path in folder.glob("*.mercer") for name in zipfile.ZipFile(path).namelist())
    saved = {name.split("/")[1] for name in arrays if name.startswith("sections/")}
    if missing := {path.stem for path in SECTIONS.glob("*.rs")} - {"mod"} - saved:
        sys.exit(f"no model has the sections {sorted(missing)}; add one to MODELS, delete {folder}, and run again")


def main(folder):
    def run(line):
        command = [sys.executable, "-m", "mercer", *line.split(), "--quiet"]
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    folder.mkdir()
    subprocess.run([sys.executable, Path(__file__).parents[3] / "examples" / "make.py"], cwd=folder, check=True)
    (folder / "gram.csv").write_text(run("gram fields.csv"))
    (folder / "fields-labels.txt").write_text("flat\nraised\n" * 12)
    write_further_data(folder)
    answers = {}
    for name, (data, fitting, predicting) in MODELS.items():
        facts = json.loads(run(f"fit {data} -o {name}.mercer {fitting} --json"))
        line = f"predict {name}.mercer {NEW_DATA.get(name, data)} {predicting}".strip()
        answers[name] = {"facts": facts, "command": line, "output": run(line).splitlines()[:7]}
    fields = mercer.read(folder / "fields.csv")
    mercer.SVC(C=3, class_weight={7: 2}).fit(fields.X, np.where(fields.y == "flat", 7, -2)).save(folder / "svc.mercer")
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    for path in [*folder.glob("large*"), *(folder / name for name in ("fields-labels.txt", "test.txt"))]:
        path.unlink()
    require_every_section(folder)


if __name__ == "__main__":
    main(Path(__file__).parent.resolve() / f"v{int(sys.argv[1])}")
