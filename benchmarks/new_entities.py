"""Take a quarter of the entities that the T2D tables name out of the KB, and see which a run mints."""

import hashlib
import tempfile
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

import harness
import hidden
import t2d

from factmill.model.claim import locator_parts
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL

HEADER = ["tables", "removed", "came back", "minted", "precision", "strictly", "right facts", "facts right"]


def is_removed(iri: str) -> bool:
    return hashlib.sha1(iri.encode()).digest()[0] % 4 == 0


def removed_entities(tables: list[dict]) -> set[str]:
    return {iri for table in tables for _, iri, in_kb in table["entities"] if in_kb and is_removed(iri)}


def lacking_kb(data: Path, folder: Path) -> Path:
    """Without any triple that has a removed entity as its subject or its object."""
    removed = {f"<{iri}>" for iri in removed_entities(t2d.load(data))}
    lines = hidden.lines_of(data / "tables" / "kb.nt.gz")
    kept = (line for line in lines if removed.isdisjoint(line.split(" ", 3)[:3:2]))
    return hidden.build(folder / "t2d-quarter.sqlite", kept)


def truth(table: dict, row: int, kind: str) -> tuple[str, str]:
    """What a row is: `removed`, `absent` or `kept` with its IRI, `unlabelled`, or `unrelated`."""
    if table["status"] == "negative":
        return "unrelated", ""
    if kind != table["class"]:
        return "of another class", ""
    for position, iri, in_kb in table["entities"]:
        if position == row:
            return "absent" if not in_kb else "removed" if is_removed(iri) else "kept", iri
    return "unlabelled", ""


def score(facts: list[dict], tables: list[dict], answers: hidden.Answers) -> list[object]:
    """A minted entity is judged by the rows that give its label. One of T2D's is right only once."""
    by_id = {table["id"]: table for table in tables}
    kinds = {fact["subject"]: fact["object"] for fact in facts if fact["predicate"] == RDF_TYPE}
    rows = defaultdict(list)
    for fact in facts:
        for supporter in fact["supporters"] if fact["predicate"] == RDFS_LABEL else ():
            name = PurePosixPath(supporter["rule"].partition(",")[0]).stem
            if name in by_id:
                row = int(locator_parts(supporter["locator"])["row"])
                rows[fact["subject"]].append(truth(by_id[name], row, kinds.get(fact["subject"], "")))
    verdicts, originals = Counter(), {}
    order = ["removed", "absent", "kept", "unlabelled", "of another class", "unrelated"]
    for iri, found in sorted(rows.items()):
        verdict, original = min(found, key=lambda one: order.index(one[0]))
        if verdict in ("removed", "absent") and originals.setdefault(original, iri) != iri:
            verdict = "duplicate"
        verdicts[verdict] += 1
    minted = {iri: original for original, iri in originals.items()}
    judged = [
        answers.is_right(item, minted.get(fact["object"], fact["object"]), bool(fact["datatype"]))
        for fact in facts
        if (item := (minted.get(fact["subject"]), fact["predicate"])) in answers.hidden
    ]
    removed, right = len(removed_entities(tables)), verdicts["removed"] + verdicts["absent"]
    print(dict(verdicts))
    return [
        removed,
        verdicts["removed"] / removed,
        verdicts.total(),
        (right + verdicts["unlabelled"]) / max(verdicts.total(), 1),
        right / max(verdicts.total() - verdicts["unlabelled"], 1),
        sum(judged),
        sum(judged) / max(len(judged), 1),
    ]


def main() -> None:
    parser = harness.parser(__doc__)
    arguments = parser.parse_args()
    data, tables = arguments.data, t2d.load(arguments.data, arguments.quick)
    removed = removed_entities(tables)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        kb = lacking_kb(data, (arguments.kbs or folder).resolve())
        run, _ = hidden.run_defaults(folder, "all", kb, t2d.render(tables, folder / "tables", "th"))
        facts = hidden.new_facts(run)
    items = hidden.items_of(data / "tables" / "kb.nt.gz")
    answers = hidden.Answers(
        items, lambda subject, predicate: subject in removed and predicate not in hidden.KEPT
    )
    parts = {"all": tables, "held-out": list(filter(t2d.held_out, tables))}
    harness.print_table(
        "New entities", HEADER, [[name, *score(facts, part, answers)] for name, part in parts.items()]
    )


if __name__ == "__main__":
    main()
