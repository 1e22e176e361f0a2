"""Classify signals that were each read at their own times, together with one number about each."""

import numpy as np
from sklearn.model_selection import cross_val_score

import mercer
from mercer.embeddings import L2, Identity

rng = np.random.default_rng(0)
rising, dose = rng.random(80) < 0.5, rng.choice([1.0, 2.0], 80)
times = [rng.uniform(0, 1, rng.integers(15, 30)) for _ in rising]
curves = [
    mercer.Signal(t, (t if up else 1 - t) + rng.normal(0, 0.1, len(t))) for t, up in zip(times, rising, strict=True)
]
# Neither input alone says anything about the label.
responds = rising == (dose == 2)

X = mercer.Examples({"curve": curves, "dose": dose})
model = mercer.SVC(embedding=L2(input="curve", derivative=0) + Identity(input="dose"), scale="standard", C=10)
print(f"accuracy {cross_val_score(model, X, responds).mean():.2f}")
