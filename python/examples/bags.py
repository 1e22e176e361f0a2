"""Classify donors by their cells, where only a rare subpopulation differs; then save the model and load it again."""

import tempfile
from pathlib import Path

import numpy as np

import mercer

rng = np.random.default_rng(0)
diagnosis = np.array(["well", "sick"] * 30)
cells = [rng.normal(size=(rng.integers(60, 90), 3)) for _ in diagnosis]
for bag, label in zip(cells, diagnosis, strict=True):
    if label == "sick":
        bag[:10] = rng.normal(1.5, 0.2, (10, 3))
    # With the same mean in every donor, only the shape of the cloud tells them apart.
    bag -= bag.mean(axis=0)

model = mercer.Classifier().fit(cells[:40], diagnosis[:40])
print(f"chose {model.embedding_}, {model.kernel_} and {model.learner_}")
print(f"universal: {model.universal_.verdict}")

with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder, "cells.mercer"))
    loaded = mercer.load(Path(folder, "cells.mercer"))
print(f"accuracy on new donors: {loaded.score(cells[40:], diagnosis[40:]):.2f}")
print(f"probabilities of {loaded.classes_} for the first: {loaded.predict_proba(cells[40:41])[0].round(2)}")
