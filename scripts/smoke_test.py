"""Checks that an installed Mercer does its main job, in an empty folder outside the checkout.

python scripts/smoke_test.py PATH/TO/mercer    a built command
python scripts/smoke_test.py                   the package in this Python, and the command that it installed
"""

import csv
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

DIGITS = Path(__file__).resolve().parents[1] / "examples" / "digits.csv"
# Mercer gets about 97% of the digits right, and the means of their pixels under 40%.
LEAST_ACCURACY = 0.95
SCORE_IN_PYTHON = """
import mercer
data = mercer.read("digits.csv")
print(mercer.load("digits.mercer").score(data.X, data.y))
"""


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def require_accuracy(job: str, accuracy: float) -> None:
    print(f"{job}: accuracy {accuracy:.3f}")
    if not accuracy >= LEAST_ACCURACY:
        sys.exit(f"{job} should reach {LEAST_ACCURACY}")


def column_by_id(path: Path, column: str) -> dict[str, str]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["id"]: row[column] for row in csv.DictReader(file)}


def check_command(mercer: Path, folder: Path) -> None:
    evaluation = json.loads(run(folder, mercer, "evaluate", "digits.csv", "--json"))
    require_accuracy("evaluate", evaluation["score"])

    run(folder, mercer, "fit", "digits.csv", "-o", "digits.mercer")
    run(folder, mercer, "predict", "digits.mercer", "digits.csv", "-o", "predictions.csv")
    labels = column_by_id(folder / "digits.csv", "label")
    predictions = column_by_id(folder / "predictions.csv", "prediction")
    require_accuracy("predict", sum(predictions[name] == label for name, label in labels.items()) / len(labels))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(DIGITS, folder)
        if len(sys.argv) > 1:
            check_command(Path(sys.argv[1]).resolve(), folder)
        else:
            check_command(Path(sysconfig.get_path("scripts")) / "mercer", folder)
            require_accuracy("Python", float(run(folder, sys.executable, "-c", SCORE_IN_PYTHON)))


if __name__ == "__main__":
    main()
