"""`factmill records` on listing pages with known records, and on pages that have no list."""

import gzip
import json
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from harness import factmill, parser, print_table


def lines(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file]


def listings(data: Path, scratch: Path) -> None:
    """Every fourth page, in the order of their labels and names, was not looked at while tuning."""
    sys.path.append(str(data.parent / "scorers"))
    from pages import score_records

    pages = data / "pages" / "listings" / "pages.jsonl.gz"
    run = factmill("records", pages, "-o", scratch / "records.jsonl", "--workers", 0)
    with (scratch / "main.jsonl").open("w") as file:
        for record in lines(scratch / "records.jsonl"):
            if record["main"]:
                values = {column: [v["value"] for v in own] for column, own in record["values"].items()}
                print(json.dumps({"page": record["document"], "values": values}), file=file)
    scores = score_records(scratch / "main.jsonl", data / "pages")["pages"]
    names = sorted(scores, key=lambda name: (scores[name]["labels"], name))
    parts = {"tuned on": [name for name in names if name not in names[3::4]], "held out": names[3::4]}
    rows = [
        (part, len(own), *(mean(scores[name][key] for name in own) for key in ("precision", "recall", "f1")),
         sum(scores[name]["f1"] >= 0.9 for name in own))
        for part, own in (parts | {"all": names}).items()
    ]  # fmt: skip
    print_table("Listing pages", ("Pages", "Count", "Precision", "Recall", "F1", "F1 of 0.9 or more"), rows)
    megabytes = sum(len(page["html"]) for page in lines(pages)) / 1e6
    print(f"\n{megabytes / run.cpu:.1f} MB of HTML a CPU second, for the whole command")


def pages_without_lists(data: Path, scratch: Path, per_site: int) -> None:
    details = scratch / "details"
    for archive in sorted((data / "sites" / "pages").glob("*.tar.xz")):
        if "-rest" not in archive.name:
            with tarfile.open(archive) as tar:
                tar.extractall(details, [m for m in tar if m.isfile()][-per_site:], filter="data")
    rows = []
    for name, inputs in (("detail pages", details), ("articles", data / "pages/articles/pages.jsonl.gz")):
        factmill("records", inputs, "-o", scratch / "records.jsonl", "--workers", 0)
        main = defaultdict(int)
        for record in lines(scratch / "records.jsonl"):
            main[record["document"]] += record["main"]
        count = len(list(inputs.rglob("*.htm"))) if inputs.is_dir() else len(lines(inputs))
        rows.append((name, count, sum(map(bool, main.values()))))
    print_table("Pages with no main list", ("Pages", "Count", "Given a main list"), rows)


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        listings(arguments.data, Path(folder))
        pages_without_lists(arguments.data, Path(folder), 2 if arguments.quick else 10)
