"""Writes the small made-up files that the commands in the docs name, into the current folder.

A file that is already there is left as it is.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random

COUNT = 24
random = Random(0)
Rows = Iterator[Iterable[object]]


def normal(deviation: float = 1.0) -> float:
    return random.gauss(0, deviation)


def cloud(i: int) -> Rows:
    """Centred points, spread more widely if `i` is odd."""
    return ((normal(1 + i % 2), normal(1 + i % 2)) for _ in range(16))


def cells() -> Rows:
    yield "id", "label", "x1", "x2"
    for i in range(COUNT):
        yield from ((f"p{i}", ("well", "sick")[i % 2], *point) for point in cloud(i))


def study() -> Rows:
    yield "file", "label", "age", "sex"
    for i in range(COUNT):
        yield f"study/p{i}.csv", ("well", "sick")[i % 2], random.randint(30, 70) + 10 * (i % 2), random.choice("fm")


def rentals() -> Rows:
    """A table with a counter, a date, a category and gaps."""
    yield "row", "day", "weather", "wind", "rentals"
    chance = Random(2)
    for i in range(90):
        weather = chance.choice(["sun", "cloud", "rain"])
        wind = "" if i % 9 == 0 else chance.randint(0, 40)
        count = 200 + 80 * (i % 7 > 4) - 90 * (weather == "rain") + chance.randint(0, 20)
        yield i + 1, date(2024, 1, 1) + timedelta(i), weather, wind, count


def follow_up() -> Rows:
    """The study's patients, of whom the widely spread have their event sooner. All are followed for 36 months."""
    yield "file", "months", "died", "age"
    chance = Random(1)
    for i in range(COUNT):
        months = chance.expovariate((1 / 40, 1 / 8)[i % 2])
        yield f"study/p{i}.csv", min(months, 36.0), int(months < 36), chance.randint(30, 70)


def ages() -> Rows:
    yield "id", "label", "low", "high", "count"
    for i in range(COUNT):
        for low in range(0, 100, 20):
            yield f"t{i}", ("young", "old")[i % 2], low, low + 20, random.randint(20, 60) + (80 - low, low)[i % 2]


def growth(count: int) -> Rows:
    """Heights at each child's own ages. Girls have their spurt earlier."""
    yield "id", "label", "t", "height"
    for i in range(count):
        build = normal(3)
        for age in (year + random.random() for year in range(1, 18, 2)):
            yield f"c{i}", ("girl", "boy")[i % 2], age, 75 + build + 5 * age + 8 * math.tanh(age - (11, 14)[i % 2])


def spectra() -> Rows:
    """A peak whose height is the label, on a drifting baseline."""
    axis = range(850, 1051, 10)
    yield "id", "label", *axis
    for i in range(COUNT):
        fat, drift = random.random(), normal(0.002)
        yield f"s{i}", fat, *(1 + drift * (t - 850) + fat * math.exp(-(((t - 930) / 20) ** 2)) for t in axis)


def fields() -> Rows:
    yield "label", "left", "middle", "right"
    yield from ((("flat", "raised")[i % 2], normal(), normal() + 3 * (i % 2), normal()) for i in range(COUNT))


def wave() -> Rows:
    yield "x", "label"
    yield from ((i / 10, math.sin(i / 10) + normal(0.15)) for i in range(60))


def rings() -> Rows:
    yield "x", "y", "label"
    yield from (((1 + i % 2) * math.cos(i), (1 + i % 2) * math.sin(i), 1 + i % 2) for i in range(40))


def messages() -> Rows:
    yield "id", "label", "text"
    words = ["see", "you", "at", "the", "café", "now", "win", "free", "prize"]
    for i in range(COUNT):
        yield f"m{i}", ("ham", "spam")[i % 2], " ".join(random.choices(words[3 * (i % 2) :][:6], k=6))


def parses() -> Rows:
    yield "id", "label", "text"
    for i in range(COUNT):
        noun, verb = f"(N {random.choice(['cats', 'dogs', 'mice'])})", f"(V {random.choice(['run', 'eat', 'nap'])})"
        yield f"q{i}", ("tells", "asks")[i % 2], (f"(S {noun} {verb})", f"(S (A do) {noun} {verb})")[i % 2]


def compounds() -> Rows:
    """Chains that are less soluble the longer they are, and more so with an acid at the end and in the warm."""
    yield "id", "smiles", "temperature", "label"
    for i in range(COUNT):
        length, temperature = 1 + i % 7, 20 + 5 * (i % 5)
        end, effect = (("C(=O)O", 1.0), ("c1ccccc1Cl", -2.0), ("N", 0.5))[i % 3]
        yield f"c{i}", "C" * length + end, temperature, effect - 0.5 * length + 0.02 * temperature


def sites() -> Iterator[str]:
    for i in range(COUNT):
        bases = "".join(random.choices("ACGT", k=30))
        yield from (f">s{i} {('free', 'bound')[i % 2]}", bases[:10] + "GATTACAG" + bases[18:] if i % 2 else bases)


def molecules() -> dict[str, list[str]]:
    """Chains and rings of five atoms, as the files of a TU folder."""
    bonds = [(5 * i + k + 1, 5 * i + (k + 1) % 5 + 1) for i in range(COUNT) for k in range(4 + i % 2)]
    return {
        "A": [f"{a}, {b}" for bond in bonds for a, b in (bond, bond[::-1])],
        "graph_indicator": [str(1 + node // 5) for node in range(5 * COUNT)],
        "graph_labels": [str(i % 2) for i in range(COUNT)],
        "node_labels": random.choices("012", k=5 * COUNT),
    }


def sparse() -> Iterator[str]:
    return (f"{(-1, 1)[i % 2]} 1:{normal() + 3 * (i % 2):.3f} {2 + i % 9}:{normal(10):.3f}" for i in range(40))


def tubes() -> Rows:
    yield "file", "label", "run"
    yield from ((f"p{i}.fcs", ("well", "sick")[i % 2], ("may", "june")[2 * i // COUNT]) for i in range(COUNT))


def tube(i: int) -> bytes:
    """An FCS file of CD4 and CD8 cells. If `i` is odd, some of the first have CD25. The second run is brighter."""
    kinds = random.choices([(4, 1, 1), (1, 4, 1), (4, 1, 4)], [0.6, 0.4, 0.08 * (i % 2)], k=120)
    gain = 1 + 2 * i // COUNT
    values = [gain * 150 * math.sinh(level + normal(0.4)) for kind in kinds for level in kind]
    text = f"|$BYTEORD|1,2,3,4|$DATATYPE|F|$MODE|L|$NEXTDATA|0|$PAR|3|$TOT|{len(kinds)}|"
    for n, marker in enumerate(["CD4", "CD8", "CD25"], 1):
        text += f"$P{n}N|FL{n}-A|$P{n}S|{marker}|$P{n}B|32|$P{n}E|0,0|$P{n}R|262144|"
    start = 58 + len(text)
    offsets = (58, start - 1, start, start + 4 * len(values) - 1, 0, 0)
    header = "FCS2.0    " + "".join(f"{offset:8}" for offset in offsets)
    return (header + text).encode() + struct.pack(f"<{len(values)}f", *values)


def write(name: str, lines: Iterable[str]) -> None:
    write_bytes(name, "".join(f"{line}\n" for line in lines).encode())


def write_bytes(name: str, contents: bytes) -> None:
    path = Path(name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents)


def table(name: str, rows: Iterable[Iterable[object]]) -> None:
    write(name, (",".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row) for row in rows))


def main() -> None:
    for rows in (cells, study, rentals, follow_up, ages, spectra, fields, wave, rings, messages, parses, compounds):
        table(f"{rows.__name__}.csv", rows())
    for i in range(COUNT):
        table(f"study/p{i}.csv", [("CD3", "CD4"), *cloud(i)])
    table("growth.csv", growth(COUNT))
    table("new.csv", growth(4))
    write("sites.fasta", sites())
    for part, lines in molecules().items():
        write(f"molecules/molecules_{part}.txt", lines)
    write("train.txt", sparse())
    write("test.txt", sparse())
    table("tubes.csv", tubes())
    for i in range(COUNT):
        write_bytes(f"tubes/p{i}.fcs", tube(i))


if __name__ == "__main__":
    main()
