"""Follows each tutorial, and checks the output that it shows and the decision that it reaches."""

import csv
import re

import pytest
import transcripts
from transcripts import PICTURE, TUTORIALS, agrees


def table_after(output, header):
    """The CSV table that begins with `header`, as its rows by their first cell."""
    lines = output[output.index(header) :].splitlines()
    return {next(iter(row.values())): row for row in csv.DictReader(lines) if None not in row.values()}


def figures(output, start):
    """The numbers on the last line that begins with `start`."""
    line = re.findall(rf"^{start}(.*)", output, re.MULTILINE)[-1]
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", line)]


def cytometry(output):
    _, lowest_auc, _, _ = figures(output, "AUC")
    assert lowest_auc > 0.75
    assert figures(output, "With whole batches left out")[0] > 0.9
    first = table_after(output, "population,favours")["1"]
    assert first["favours"] == "patient"
    assert float(first["q_value"]) < 0.01
    assert "CD25 >" in first["gate"]
    donors = table_after(output, "id,prediction").values()
    assert [donor["prediction"] for donor in donors] == ["control", "patient"] * 3
    assert all(float(donor["novelty_p"]) > 0.05 for donor in donors)


def spectra(output):
    assert figures(output, "RMSE")[0] == pytest.approx(0.3, abs=0.05)
    assert "did not clearly beat the strongest baseline, linear model" in output
    deliveries = table_after(output, "id,prediction")
    assert float(deliveries["A"]["upper"]) < 11
    assert all(float(deliveries[name]["lower"]) > 11 for name in "BC")
    assert [name for name in "ABCD" if float(deliveries[name]["novelty_p"]) < 0.05] == ["D"]
    assert "Mercer beat the strongest baseline, linear model of raw signals" in output


def tables(output):
    assert "[leak] the column `Scrapped`" in output
    assert "Mercer beat the strongest baseline, linear model" in output
    plans = table_after(output, "id,prediction,p_")
    assert [plans[name]["prediction"] for name in ("usual", "hot", "cold")] == ["pass", "fail", "fail"]
    ideas = table_after(output, "id,prediction,lower")
    assert float(ideas["diol"]["lower"]) > float(ideas["dichloride"]["upper"])
    assert [name for name, idea in ideas.items() if float(idea["novelty_p"]) < 0.05] == ["caffeine"]


def scikit_learn(output):
    assert "same predictions: True" in output
    errors_of_search = 100 - figures(output, "grid search")[0]
    assert 100 - figures(output, "Classifier")[0] < errors_of_search / 2
    assert figures(output, "importance")[0] > 90


DECISIONS = {"cytometry": cytometry, "spectra": spectra, "tables": tables, "scikit-learn": scikit_learn}


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_gives_the_results_that_it_states(page, tmp_path):
    steps, folder = transcripts.run(page, tmp_path)
    shown_steps = [step for step in steps if step.match["shown"] is not None]
    text = page.read_text(encoding="utf-8")
    assert len(shown_steps) == text.count("```text"), "an output does not follow its command"
    for step in shown_steps:
        assert agrees(step.match["shown"], step.output), f"{step.match['code']}now prints\n{step.output}"
    DECISIONS[page.stem]("".join(step.output for step in shown_steps))
    for picture in PICTURE.finditer(text):
        assert "<svg" in transcripts.section_of(folder / picture["report"], picture["heading"])


def test_outputs_agree_only_in_their_words_and_near_numbers():
    assert agrees("AUC  0.901  80.6%  CD4 > 1.7", "AUC 0.91 83.3% CD4 > 1.71")
    assert not agrees("AUC 0.901", "AUC 0.85")
    assert not agrees("80.6%", "75.0%")
    assert not agrees("CD4 > 1.7", "CD3 > 1.7")
    assert not agrees("1,patient", "1,patient\n2,control")
