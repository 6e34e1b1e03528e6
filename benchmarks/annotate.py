"""`tables annotate` on the T2D tables, as HTML and as CSV, beside annotation by exact label."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import harness
import hidden
import t2d

from factmill.kb.open import open_kb
from factmill.report.score.annotations import score

STYLES = ("th", "td", "csv")


def by_exact_label(kb, table: dict) -> dict:
    """The baseline: the column with the most exact labels, their commonest class, and headers as labels."""
    header, *rows = table["rows"]
    columns = [{n: row[col] for n, row in enumerate(rows, 1) if col < len(row)} for col in range(len(header))]
    matches = [kb.candidates(column.values()) for column in columns]
    key = max(range(len(header)), key=lambda col: len(matches[col]))
    entities = kb.entities(found.iri for candidates in matches[key].values() for found in candidates)
    classes = Counter(iri for entity in entities.values() for iri in entity.types[-1:]).most_common(1)
    record = {"document": table["id"], "class": None, "properties": [], "entities": []}
    if not classes or 2 * classes[0][1] < len(rows):
        return record
    record["class"] = class_iri = classes[0][0]
    for row, text in columns[key].items():
        inside = [found.iri for found in matches[key].get(text, ()) if class_iri in entities[found.iri].types]
        record["entities"] += [[row, key, iri] for iri in inside[:1]]
    labels = {info.label: iri for iri, info in kb.properties().items()}
    record["properties"] = [
        [col, labels[text.lower()]] for col, text in enumerate(header) if text.lower() in labels
    ]
    return record


def write_lines(path: Path, records) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=STYLES, help="how tables are rendered")
    arguments = parser.parse_args()
    tables = t2d.load(arguments.data, arguments.quick)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        kb = hidden.whole_kb(arguments.data, arguments.kbs or folder)
        opened = open_kb(kb)
        baseline = write_lines(folder / "baseline.jsonl", (by_exact_label(opened, table) for table in tables))
        outputs = {"exact label": (baseline, "")}
        for style in arguments.styles:
            pages, output = t2d.render(tables, folder / style, style), folder / f"{style}.jsonl"
            run = harness.factmill("tables", "annotate", pages, "--kb", kb, "-o", output, "--workers", 1)
            outputs[f"factmill, {style}"] = (output, round(run.cpu))
        for title, part in (("All", tables), ("Held-out", list(filter(t2d.held_out, tables)))):
            gold = write_lines(folder / "gold.jsonl", part)
            scores = {name: score(output, gold) for name, (output, _) in outputs.items()}
            header = ["F1", *(line.name for line in scores["exact label"]), "CPU s for all"]
            rows = [[name, *(line.f1 for line in scores[name]), cpu] for name, (_, cpu) in outputs.items()]
            harness.print_table(f"{title} tables ({len(part)})", header, rows)


if __name__ == "__main__":
    main()
