"""Judge every fact that a default run takes from tables, by its column. The rules are in audit/README.md."""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import harness
import hidden
import t2d

from factmill.model.claim import locator_parts
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, WDT

NOT_JUDGED = (RDFS_LABEL, RDF_TYPE, WDT + "P31")
HEADER = [
    "KB",
    "pages",
    "judged",
    "precision",
    "at 0.9",
    "recovered",
    "already filled",
    "bookkeeping",
    "CPU s",
]


def held_out(url: str) -> bool:
    """No weight is fitted on the tables of these pages."""
    return t2d.in_third(url)


class Gold:
    def __init__(self, data: Path) -> None:
        tables = hidden.records_of(data / "audit" / "columns.jsonl.gz")
        self.tables = {(table["url"], table["table"]): table for table in tables}

    def places(self, fact: dict) -> list[tuple[dict, int, int]]:
        """The gold table, row and column of each supporter that stands in one."""
        places = []
        for supporter in fact["supporters"]:
            at = locator_parts(supporter["locator"])
            if {"table", "row", "col"} <= at.keys():
                table = self.tables.get((supporter["graph"].partition("?")[0], int(at["table"])))
                places += [(table, int(at["row"]), int(at["col"]))] if table else []
        return places

    def verdict(self, fact: dict, label: str) -> str:
        """`right`, `ignore`, `wrong`, or "" for a fact that is not judged."""
        places = [] if fact["predicate"] in NOT_JUDGED else self.places(fact)
        for verdict in ("right", "ignore"):
            for table, row, col in places:
                keys = (key for c, iri, key in table[verdict] if (c, iri) == (col, fact["predicate"]))
                if any(is_about(label, table["rows"][row], key) for key in keys):
                    return verdict
        return "wrong" if places else ""


def is_about(label: str, row: list[str], key: int) -> bool:
    name, cells = hidden.bare(label), [hidden.bare(text) for text in row]
    return name in cells[key] or name not in cells


def score(facts: list[dict], gold: Gold, answers: hidden.Answers) -> list[object]:
    counts, sure, values = Counter(), Counter(), defaultdict(list)
    for fact in facts:
        if not (verdict := gold.verdict(fact, answers.labels.get(fact["subject"], ""))):
            continue
        item = fact["subject"], fact["predicate"]
        counts.update([verdict, "judged", *["filled"] * (item in answers.measured)])
        sure[verdict] += fact["confidence"] >= 0.9
        if verdict == "right" and item in answers.hidden:
            values[item].append(answers.is_right(item, fact["object"], bool(fact["datatype"])))
    return [
        counts["judged"],
        *(tally["right"] / max(tally["right"] + tally["wrong"], 1) for tally in (counts, sure)),
        sum(2 * sum(matches) >= len(matches) for matches in values.values()),
        counts["filled"] / max(counts["judged"], 1),
        sum(fact["dataset"] in ("mentions", "slang") for fact in facts) / max(len(facts), 1),
    ]


def main() -> None:
    parser = harness.parser(__doc__)
    arguments = parser.parse_args()
    data, gold, rows = arguments.data, Gold(arguments.data), []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        cases = {
            "wikidata": (hidden.wikidata_kb, hidden.wikidata_items, data / "audit" / "wikidata.json.gz"),
            "dbpedia": (hidden.dbpedia_kb, hidden.items_of, data / "tables" / "kb.nt.gz"),
        }
        for name, (build, read, source) in list(cases.items())[: 1 if arguments.quick else 2]:
            kb = build(data, (arguments.kbs or folder).resolve())
            run, cpu = hidden.run_defaults(folder, name, kb, data / "audit" / "pages.jsonl.gz")
            facts, answers = hidden.new_facts(run), hidden.Answers(read(source))
            unseen = [f for f in facts if all(held_out(table["url"]) for table, _, _ in gold.places(f))]
            rows.append([name, "all", *score(facts, gold, answers), round(cpu)])
            rows.append([name, "held-out", *score(unseen, gold, answers), ""])
    harness.print_table("Facts from tables in `export --new`", HEADER, rows)


if __name__ == "__main__":
    main()
