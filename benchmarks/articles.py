"""Hidden facts from the infoboxes and the lists of Wikipedia's articles, with a project of defaults."""

import tempfile
from collections import defaultdict
from pathlib import Path

import harness
import hidden
import t2d
from pyoxigraph import Literal, NamedNode

import factmill
from factmill.fusion.trust.reporting import calibration_table
from factmill.model.vocab import DBO, RDF_TYPE


def off_class(new: dict, items: dict, subjects: set[str]) -> int:
    """Items about a page's subject with a property that no entity of its classes has."""
    usual = {(kind, predicate) for subject, predicate in items for kind in items.get((subject, RDF_TYPE), ())}
    return sum(
        not any((kind, predicate) in usual for kind in items.get((subject, RDF_TYPE), ()))
        for subject, predicate in new
        if subject in subjects and predicate.startswith(DBO) and (subject, predicate) not in items
    )


def read_by(kind: str, facts: list[dict]) -> dict[hidden.Item, list]:
    """The values that a kind of block supports."""
    found = defaultdict(list)
    for fact in facts:
        if any(one["extractor"] == "records" and one["rule"].startswith(kind) for one in fact["supporters"]):
            found[fact["subject"], fact["predicate"]].append(
                (Literal if fact["datatype"] else NamedNode)(fact["object"])
            )
    return found


def line(name: str, new: dict, answers: hidden.Answers) -> list[object]:
    answered, right = answers.score(new)
    return [name, len(new), answered, right, right / max(answered, 1)]


def articles(data: Path, folder: Path, kbs: Path) -> None:
    own, kb = data / "pages" / "articles", hidden.articles_kb(data, kbs)
    run, cpu = hidden.run_defaults(folder, "articles", kb, own / "pages.jsonl.gz")
    new, facts, answers = hidden.new_items(run), hidden.new_facts(run), hidden.article_answers(data)
    parts = {
        "the whole run": new,
        "… on pages held out from fitting": {
            item: terms for item, terms in new.items() if t2d.in_third(item[0])
        },
        "infoboxes alone": read_by("key-value", facts),
        "lists alone": read_by("list", facts),
    }
    header = ["from", "items", "hidden ones", "right", "precision"]
    harness.print_table(
        f"Articles ({round(cpu)} CPU s)", header, [line(*part, answers) for part in parts.items()]
    )
    subjects = {page["subject"] for page in hidden.records_of(own / "subjects.jsonl.gz")}
    print("\nOff class:", off_class(new, hidden.items_of(own / "kb.nt.gz") | answers.hidden, subjects))
    rows = calibration_table(
        (claim["confidence"], answers.is_right(item, claim["object"], bool(claim["datatype"])), 1)
        for claim in factmill.Run(run).claims().to_pylist()
        if claim["dataset"] == "records"
        and (item := (claim["subject"], claim["predicate"])) in answers.hidden
    )
    harness.print_table("Calibration of the claims", list(rows[0]), [list(row.values()) for row in rows])


def lists(data: Path, folder: Path, kbs: Path) -> None:
    """The articles' own KB has few facts on the items of lists, so this takes the one of T2D."""
    inputs = [data / "pages" / "articles" / "pages.jsonl.gz", data / "tables" / "pages.jsonl.gz"]
    project = folder / "lists.toml"
    source = f"[[source]]\ninputs = {list(map(str, inputs))}\nextractors = ['records']\n"
    project.write_text(f"kb = '{hidden.dbpedia_kb(data, kbs)}'\noutput = 'lists-out'\n{source}", "utf-8")
    harness.factmill("run", project, "--workers", 1, allowed=(0, 3))
    facts, answers = (
        hidden.new_facts(folder / "lists-out"),
        hidden.Answers(hidden.items_of(data / "tables" / "kb.nt.gz")),
    )
    rows = [line(kind, read_by(kind, facts), answers) for kind in ("list", "key-value")]
    harness.print_table(
        "Articles against another KB", ["from", "items", "hidden ones", "right", "precision"], rows
    )


def main() -> None:
    parser = harness.parser(__doc__)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for part in (articles, lists)[: 1 if arguments.quick else 2]:
            part(arguments.data, Path(temporary), (arguments.kbs or Path(temporary)).resolve())


if __name__ == "__main__":
    main()
