"""A spreadsheet with half of a site's items and a third of its cells blank, filled by a default run."""

import csv
import random
import tempfile
from collections import Counter
from pathlib import Path

import harness
from sites_data import NAMES, Case, unpack

from factmill.extractors.sites.cleanup import trim
from factmill.model import values
from factmill.report.score.sites import key

SITES = ["auto-kbb2014", "book-booksamillion", "book-itunes", "species-redlist", "book-booksamillion-rest"]
PAGES = 200
JOINED = " | "

Item = dict[str, list[str]]


def items(case: Case) -> tuple[str, list[Item]]:
    """The attribute that names them, and one item for each name. Pages past the first 200 are removed."""
    for page in sorted(case.gold)[PAGES:]:
        (case.pages / page).unlink()
    golds = [case.gold[page] for page in sorted(case.gold)[:PAGES]]
    name = next(name for name in NAMES if name in golds[0])
    shown = [name, *(attribute for attribute in golds[0] if attribute not in (name, *case.absent))]
    found: dict[str, Item] = {}
    for gold in golds:
        item = {a: [trim(text) for text in gold[a][: None if a in case.multi_valued else 1]] for a in shown}
        if item[name]:
            found.setdefault(key(item[name][0]), item)
    return name, list(found.values())


def same(one: str, other: str) -> bool:
    dates = [values.parse(text, "en", "date") for text in (one, other)]
    return key(one) == key(other) or (dates[0] is not None and dates[0] == dates[1])


def is_right(cell: str, gold: list[str]) -> bool:
    """At least half of its values are the gold's."""
    found = cell.split(JOINED)
    return 2 * sum(any(same(text, wanted) for wanted in gold) for text in found) >= len(found)


def fill(case: Case, scratch: Path, seed: int, emptied: bool) -> tuple[Counter[str], float]:
    """With `emptied`, the last column has no values at all, and only its header asks for them."""
    name, everything = items(case)
    chance, folder = random.Random(seed), scratch / f"{case.name}-project"
    kept = chance.sample(everything, len(everything) // 2)
    last = list(everything[0])[-1] if emptied else ""
    rows = [
        {
            a: JOINED.join(own) if a == name or (chance.random() > 1 / 3 and a != last) else ""
            for a, own in item.items()
        }
        for item in kept
    ]
    folder.mkdir(exist_ok=True)
    with (folder / "catalogue.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    (folder / "factmill.toml").write_text(f'kb = ["catalogue.csv"]\ninputs = ["../{case.name}"]\n')
    run = harness.factmill("run", "--workers", 0, cwd=folder, allowed=(0, 3))
    harness.factmill("export", "out", "--table", "-o", "back.csv", cwd=folder)
    with (folder / "back.csv").open(encoding="utf-8-sig", newline="") as file:
        back = list(csv.DictReader(file))
    counts = _blanks(kept, rows, back)
    return counts + _new_rows(
        name, [item for item in everything if item not in kept], back[len(rows) :]
    ), run.cpu


def _blanks(kept: list[Item], rows: list[dict[str, str]], back: list[dict[str, str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for item, given, row in zip(kept, rows, back, strict=False):
        for attribute, gold in item.items():
            if given[attribute]:
                counts["changed"] += row[attribute] != given[attribute]
            else:
                counts["blanks"] += bool(gold)
                counts["filled"] += bool(row[attribute])
                counts["filled rightly"] += is_right(row[attribute], gold)
    return counts


def _new_rows(name: str, others: list[Item], new: list[dict[str, str]]) -> Counter[str]:
    """A second row for one item is wrong."""
    missing = {key(item[name][0]): item for item in others}
    counts = Counter({"others": len(others), "new": len(new)})
    for row in new:
        if item := missing.pop(key(row[name]), None):
            cells = [is_right(row[a], gold) for a, gold in item.items() if a != name and row[a]]
            counts.update({"found": 1, "new cells": len(cells), "right new cells": sum(cells)})
    return counts


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--sites", nargs="+", help="only these sites")
    parser.add_argument("--seed", type=int, default=1, help="which items and cells are kept")
    parser.add_argument("--empty-column", action="store_true", help="blank the whole last column")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the projects there")
    arguments = parser.parse_args()
    ratios = {
        "blanks filled": ("filled rightly", "blanks"),
        "their precision": ("filled rightly", "filled"),
        "other items found": ("found", "others"),
        "precision of new rows": ("found", "new"),
        "of their cells": ("right new cells", "new cells"),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = arguments.keep or Path(folder)
        for case in unpack(
            arguments.data, scratch, arguments.sites or SITES[: 1 if arguments.quick else None]
        ):
            counts, cpu = fill(case, scratch, arguments.seed, arguments.empty_column)
            shares = (counts[part] / max(counts[whole], 1) for part, whole in ratios.values())
            rows.append((case.name, *shares, counts["changed"], round(cpu)))
    harness.print_table("A spreadsheet filled from a site", ("site", *ratios, "cells changed", "CPU s"), rows)


if __name__ == "__main__":
    main()
