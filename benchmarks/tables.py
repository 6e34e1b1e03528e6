"""Reading tables: grids, texts, sections and links against a browser's, and CPU beside `pandas.read_html`.

Needs pandas and lxml for the comparison.
"""

import gzip
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness

PACKS = ("elections", "careers", "discographies", "filmographies")
READ_HTML = """
import gzip, io, json, sys, time, lxml.html, pandas
pages = [json.loads(line)["html"] for line in gzip.open(sys.argv[1])]
start = time.process_time()
for page in pages:
    try:
        pandas.read_html(io.StringIO(page), flavor="lxml")
    except (ValueError, IndexError):
        pass
print(time.process_time() - start, file=sys.stderr)
"""


def records(path):
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        return [json.loads(line) for line in stream]


def compare(shown, grids):
    """The share of tables that are right in each way, and the F1 of links."""
    tables = {(table["document"], table["index"]): table for table in shown}
    right, links = Counter(), Counter()
    for grid in grids:
        table = tables.get((grid["page"], grid["index"]), {"cells": [], "section": None, "caption": None})
        cells = table["cells"]
        places = [[cell[key] for key in ("row", "col", "rowspan", "colspan")] for cell in cells]
        right["every cell in position"] += places == [cell[:4] for cell in grid["cells"]]
        right["every text exact"] += [cell["text"] for cell in cells] == [cell[5] for cell in grid["cells"]]
        right["section path exact"] += table["section"] == grid["section"]
        right["caption exact"] += table["caption"] == (grid["caption"] or None)
        found = {(cell["row"], cell["col"], title) for cell in cells for title in cell["links"]}
        expected = {(cell[0], cell[1], title) for cell in grid["cells"] for title in cell[6]}
        links.update(both=len(found & expected), either=len(found) + len(expected))
    return {name: count / len(grids) for name, count in right.items()} | {
        "link F1": 2 * links["both"] / links["either"]
    }


def reading(pages, grids, folder):
    output = folder / "tables.jsonl"
    harness.factmill("tables", "show", "--all", pages, "-o", output)
    rows = [(name, f"{score:.4f}") for name, score in compare(records(output), grids).items()]
    harness.print_table(f"{len(grids):,} tables against the browser", ("", "share"), rows)


def speed(pages, folder, rounds):
    """On every second page, since starting up weighs more in a small job."""
    sample, half = records(pages)[1::2], folder / "half.jsonl.gz"
    write_pages(sample, half)
    ours, peer = [], []
    for _ in range(rounds):
        ours.append(harness.factmill("tables", "show", "--all", half, "-o", folder / "half.jsonl").cpu)
        peer.append(float(harness.measure(sys.executable, "-c", READ_HTML, half).err.split()[-1]))
    rows = [("tables show --all, whole process", min(ours)), ("pandas.read_html, its calls alone", min(peer))]
    title = f"{len(sample)} pages, best of {rounds}"
    harness.print_table(title, ("", "CPU s", "ratio"), [(*row, row[1] / min(peer)) for row in rows])


def write_pages(pages, path):
    path.write_bytes(gzip.compress("".join(json.dumps(page) + "\n" for page in pages).encode(), 6))


def packs(pages, folder):
    names = ("cells mapped", "triples", "errors")
    rows = []
    for pack in PACKS:
        report = folder / "report.json"
        arguments = ("--rules", pack, "-o", folder / "claims.nt", "--report", report)
        run = harness.factmill("tables", "extract", pages, *arguments)
        outcome = json.loads(report.read_text())
        mapped = sum(page["outcome"] == "mapped" for page in outcome["pages"])
        rows.append((pack, mapped, *(outcome["totals"][name] for name in names), run.cpu))
    harness.print_table("Rule packs", ("pack", "pages mapped", *names, "CPU s"), rows)


def main():
    arguments = harness.parser(__doc__).parse_args()
    pages = arguments.data / "tables" / "pages.jsonl.gz"
    grids = records(arguments.data / "tables" / "grids.jsonl.gz")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if arguments.quick:
            sample = records(pages)[::12]
            pages = folder / "pages.jsonl.gz"
            write_pages(sample, pages)
            kept = {page["id"] for page in sample}
            grids = [grid for grid in grids if grid["page"] in kept]
        reading(pages, grids, folder)
        speed(pages, folder, 1 if arguments.quick else 3)
        packs(pages, folder)


if __name__ == "__main__":
    main()
