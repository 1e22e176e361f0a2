"""Saves a model of each input kind and learner, with what it predicts, as the fixtures of a new format version.

usage: python python/tests/models/save.py VERSION

The folder of a released version is never written again.
"""

import json
import subprocess
import sys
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
}
TRAINING_ONLY = {"large.csv": "cells.csv"}


def main(folder):
    def run(line):
        command = [sys.executable, "-m", "mercer", *line.split(), "--quiet"]
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    folder.mkdir()
    subprocess.run([sys.executable, Path(__file__).parents[3] / "examples" / "make.py"], cwd=folder, check=True)
    (folder / "gram.csv").write_text(run("gram fields.csv"))
    (folder / "fields-labels.txt").write_text("flat\nraised\n" * 12)
    rng, sheet = np.random.default_rng(0), "file,label\n"
    for i in range(12):
        np.savetxt(
            folder / f"large-{i}.csv", rng.normal(0, 1 + i % 2, (20_000, 2)), delimiter=",", header="x1,x2", comments=""
        )
        sheet += f"large-{i}.csv,{('well', 'sick')[i % 2]}\n"
    (folder / "large.csv").write_text(sheet)
    answers = {}
    for name, (data, fitting, predicting) in MODELS.items():
        facts = json.loads(run(f"fit {data} -o {name}.mercer {fitting} --json"))
        line = f"predict {name}.mercer {TRAINING_ONLY.get(data, data)} {predicting}".strip()
        answers[name] = {"facts": facts, "command": line, "output": run(line).splitlines()[:7]}
    fields = mercer.read(folder / "fields.csv")
    mercer.SVC(C=3, class_weight={7: 2}).fit(fields.X, np.where(fields.y == "flat", 7, -2)).save(folder / "svc.mercer")
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    for path in [*folder.glob("large*"), *(folder / name for name in ("fields-labels.txt", "new.csv", "test.txt"))]:
        path.unlink()


if __name__ == "__main__":
    main(Path(__file__).parent.resolve() / f"v{int(sys.argv[1])}")
