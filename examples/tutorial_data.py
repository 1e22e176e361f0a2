"""Writes the made-up data of the tutorials: `python3 examples/tutorial_data.py FOLDER`.

Each set has a known truth, which its function states, so that a reader can check what Mercer finds.
"""

import csv
import math
import struct
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

Row = Sequence[object]


def write_table(path: Path, rows: Iterable[Row], delimiter: str = ",") -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def bell(x: float, centre: float, width: float) -> float:
    return math.exp(-0.5 * ((x - centre) / width) ** 2)


# A cytometry cohort

CHANNELS = {"FITC-A": "CD3", "PE-A": "CD4", "PerCP-A": "CD8", "APC-A": "CD25", "BV421-A": "CD127", "BV510-A": "CD19"}
# The usual level of each marker, as arcsinh(intensity / 150).
CELL_TYPES = {
    "helper T": (3.5, 3.5, 0.3, 0.8, 3.0, 0.2),
    "regulatory T": (3.5, 3.3, 0.3, 3.2, 0.8, 0.2),
    "cytotoxic T": (3.5, 0.3, 4.0, 0.5, 2.5, 0.2),
    "B": (0.2, 0.2, 0.2, 1.5, 0.5, 3.5),
    "other": (0.2, 1.0, 0.8, 0.4, 0.8, 0.2),
}
COFACTOR = 150
CELLS_IN_A_TUBE = 400


def write_fcs(path: Path, events: Sequence[Sequence[float]]) -> None:
    """A minimal FCS 3.0 file of little-endian floats: a header of offsets, the keywords, and the events."""
    keywords = {"$BYTEORD": "1,2,3,4", "$DATATYPE": "F", "$MODE": "L", "$PAR": len(CHANNELS), "$TOT": len(events)}
    for n, (channel, marker) in enumerate(CHANNELS.items(), start=1):
        keywords |= {f"$P{n}N": channel, f"$P{n}S": marker, f"$P{n}B": 32, f"$P{n}E": "0,0", f"$P{n}R": 262144}
    text = ("/" + "".join(f"{key}/{value}/" for key, value in keywords.items())).encode()
    data = b"".join(struct.pack(f"<{len(event)}f", *event) for event in events)
    text_start = 58
    data_start = text_start + len(text)
    offsets = (text_start, data_start - 1, data_start, data_start + len(data) - 1, 0, 0)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"FCS3.0    " + "".join(f"{offset:8}" for offset in offsets).encode() + text + data)


def tube(random: Random, is_patient: bool, run_shift: Sequence[float]) -> list[list[float]]:
    """One donor's cells. About 3% are regulatory T cells in a control, and 10% in a patient."""
    usual_shares = (40, 11 if is_patient else 3, 25, 12, 20)
    shares = [share * random.lognormvariate(0, 0.2) for share in usual_shares]
    shifts = [shift + random.gauss(0, 0.05) for shift in run_shift]
    return [
        [COFACTOR * math.sinh(random.gauss(level + shift, 0.4)) for level, shift in zip(levels, shifts, strict=True)]
        for levels in random.choices(list(CELL_TYPES.values()), shares, k=CELLS_IN_A_TUBE)
    ]


def cohort(folder: Path) -> None:
    """Three runs of 12 donors, and a later run of 6. Each run shifts each marker. Every second donor is a patient."""
    random = Random(1)
    runs = {name: [random.gauss(0, 0.25) for _ in CHANNELS] for name in ("march", "april", "may", "june")}
    donors: list[Row] = [("file", "status", "run")]
    for i in range(36):
        run = ("march", "april", "may")[i // 12]
        write_fcs(folder / "tubes" / f"d{i + 1:02}.fcs", tube(random, i % 2 == 1, runs[run]))
        donors.append((f"d{i + 1:02}.fcs", ("control", "patient")[i % 2], run))
    write_table(folder / "donors.csv", donors)
    later: list[Row] = [("file", "run")]
    for i in range(36, 42):
        write_fcs(folder / "june" / f"d{i + 1}.fcs", tube(random, i % 2 == 1, runs["june"]))
        later.append((f"june/d{i + 1}.fcs", "june"))
    write_table(folder / "june.csv", later)


# Spectra and signals

WAVELENGTHS = range(1100, 2500, 20)


def scan(random: Random, protein: float, moisture: float, adulterant: float = 0.0) -> list[str]:
    """Protein absorbs at 2060 and 2180 nm. How the cup was packed changes the gain, the offset and the tilt."""
    gain = random.gauss(1, 0.08)
    offset = random.gauss(0, 0.04)
    tilt = random.gauss(0, 0.03)
    readings = []
    for nm in WAVELENGTHS:
        absorbance = 0.01 * protein * (bell(nm, 2060, 35) + bell(nm, 2180, 40))
        absorbance += 0.02 * moisture * (bell(nm, 1450, 50) + 2 * bell(nm, 1940, 50))
        absorbance += 0.01 * (100 - protein - moisture) * (0.3 * bell(nm, 1560, 120) + 0.6 * bell(nm, 2110, 150))
        absorbance += adulterant * bell(nm, 1720, 30)
        readings.append(f"{0.2 + gain * absorbance + offset + tilt * (nm - 1800) / 700 + random.gauss(0, 0.002):.4f}")
    return readings


def spectra(folder: Path) -> None:
    """Two scans each of 40 lots of flour, and four deliveries of known protein, of which D is adulterated."""
    random = Random(2)
    axis = [f"{nm} nm" for nm in WAVELENGTHS]
    rows: list[Row] = [("id", "lot", "protein", *axis)]
    for lot in range(1, 41):
        protein = random.uniform(8, 16)
        moisture = random.uniform(11, 15)
        assay = f"{random.gauss(protein, 0.15):.2f}"
        rows += [(f"L{lot}{repeat}", f"L{lot}", assay, *scan(random, protein, moisture)) for repeat in "ab"]
    write_table(folder / "flour.csv", rows)
    deliveries = [("A", 10, 0.0), ("B", 12, 0.0), ("C", 14, 0.0), ("D", 12, 0.3)]
    scans = [(name, *scan(random, protein, 13, adulterant)) for name, protein, adulterant in deliveries]
    write_table(folder / "deliveries.csv", [("id", *axis), *scans])


def pumps(folder: Path) -> None:
    """Recordings of unequal length. Each has a knock at a random time, which rings on in a worn pump."""
    random = Random(3)
    rows: list[Row] = [("id", "state", "t", "vibration")]
    for pump in range(40):
        is_worn = pump % 2 == 1
        length = random.randint(80, 120)
        knock = random.randint(10, length - 30)
        phase = random.uniform(0, 2 * math.pi)
        for step in range(length):
            value = math.sin(0.2 * step + phase) + random.gauss(0, 0.3)
            if step >= knock:
                value += 2 * math.cos(1.2 * (step - knock)) * math.exp(-(step - knock) / (10 if is_worn else 2))
            rows.append((f"pump{pump + 1}", "worn" if is_worn else "sound", step / 100, f"{value:.3f}"))
    write_table(folder / "pumps.csv", rows)


# A table, and molecules


def plant_log(folder: Path) -> None:
    """A spreadsheet's export. A batch fails if it is far from 70 °C and pH 7, and sooner if Nordal supplied it."""
    random = Random(4)
    rows: list[Row] = [
        ("Pilot plant, batch log",),
        (),
        ("Batch", "Temperature", "pH", "Stirring", "Supplier", "Operator", "Scrapped", "Result"),
    ]
    for number in range(1, 201):
        temperature = random.gauss(70, 6)
        ph = random.gauss(7, 0.5)
        supplier = random.choice(["Acme", "Borel", "Nordal"])
        stress = math.hypot((temperature - 70) / 6, (ph - 7) / 0.5) + 0.6 * (supplier == "Nordal")
        has_failed = random.gauss(stress, 0.2) > 1.7
        rows.append(
            (
                f"B-{number:04}",
                f"{temperature:.1f}".replace(".", ","),
                "n/a" if random.random() < 0.05 else f"{ph:.2f}".replace(".", ","),
                "" if random.random() < 0.1 else random.randrange(200, 400, 10),
                supplier,
                random.choice(["AK", "JM", "RS"]),
                "yes" if has_failed else "no",
                "fail" if has_failed else "pass",
            )
        )
    write_table(folder / "plant.csv", rows, delimiter=";")
    plans = [
        ("Batch", "Temperature", "pH", "Stirring", "Supplier", "Operator"),
        ("usual", "70,5", "7,05", 300, "Acme", "AK"),
        ("hot", "82,0", "7,05", 300, "Acme", "AK"),
        ("cold", "58,0", "7,05", "", "Acme", "JM"),
    ]
    write_table(folder / "plans.csv", plans, delimiter=";")


# What each part adds to a made-up log solubility. A core has two places for groups.
CORES = {
    "c1cc({})ccc1{}": -1.5,
    "c1cc({})ncc1{}": 0.0,
    "C1CC({})CCC1{}": -2.0,
    "c1cc2cc({})ccc2cc1{}": -3.0,
    "C({})CC{}": 0.0,
}
GROUPS = {
    "O": 1.0,
    "N": 0.8,
    "C(=O)O": 0.5,
    "C(=O)N": 0.6,
    "OC": 0.1,
    "C": -0.4,
    "CCC": -1.3,
    "F": -0.2,
    "Cl": -0.8,
    "Br": -1.1,
}


def molecules(folder: Path) -> None:
    """120 molecules whose solubility is the sum of their parts, with noise, and three others to choose among."""
    random = Random(5)
    designs = [(core, first, second) for core in CORES for first in GROUPS for second in GROUPS if first < second]
    rows: list[Row] = [("id", "smiles", "solubility")]
    for number, (core, first, second) in enumerate(random.sample(designs, 120), start=1):
        solubility = random.gauss(CORES[core] + GROUPS[first] + GROUPS[second], 0.2)
        rows.append((f"M{number}", core.format(first, second), f"{solubility:.2f}"))
    write_table(folder / "solubility.csv", rows)
    ideas = [("diol", "Oc1ccc(O)cc1"), ("dichloride", "Clc1ccc(Cl)cc1"), ("caffeine", "Cn1cnc2c1c(=O)n(C)c(=O)n2C")]
    write_table(folder / "ideas.csv", [("id", "smiles"), *ideas])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: tutorial_data.py FOLDER")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for write in (cohort, spectra, pumps, plant_log, molecules):
        write(folder)


if __name__ == "__main__":
    main()
