"""Knowledge bases with a third of their facts hidden, and the judge of what a run recovers."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import harness
import t2d
from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, RDFS_SUBCLASS_OF, WD, WDT, XSD

DATES = (XSD + "date", XSD + "gYear", XSD + "gYearMonth", XSD + "dateTime")
KEPT = (RDF_TYPE, RDFS_LABEL, RDFS_SUBCLASS_OF, WDT + "P31", WDT + "P279")

Item = tuple[str, str]
"""A subject and a property."""


def is_hidden(subject: str, predicate: str) -> bool:
    return predicate not in KEPT and t2d.in_third(f"{subject} {predicate}")


def lines_of(path: Path) -> Iterator[str]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        yield from lines


def records_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in lines_of(path)]


def terms_of(line: str) -> Item:
    """Of a line of N-Triples."""
    subject, predicate, _ = line.split(" ", 2)
    return subject[1:-1], predicate[1:-1]


def build(target: Path, lines: Iterator[str], ending: str = ".nt") -> Path:
    """A KB of these lines, unless an earlier run left it there."""
    if not target.exists():
        with (source := target.with_suffix(ending)).open("w", encoding="utf-8") as file:
            file.writelines(lines)
        harness.factmill("kb", "build", source, "-o", target, "--workers", 1)
        source.unlink()
    return target


def whole_kb(data: Path, folder: Path) -> Path:
    return build(folder / "t2d.sqlite", lines_of(data / "tables" / "kb.nt.gz"))


def articles_kb(data: Path, folder: Path) -> Path:
    return build(folder / "articles.sqlite", lines_of(data / "pages" / "articles" / "kb.nt.gz"))


def article_answers(data: Path) -> "Answers":
    folder = data / "pages" / "articles"
    return Answers(
        items_of(folder / "kb.nt.gz") | (gold := items_of(folder / "hidden.nt.gz")),
        lambda *item: item in gold,
    )


def dbpedia_kb(data: Path, folder: Path) -> Path:
    lines = lines_of(data / "tables" / "kb.nt.gz")
    return build(folder / "t2d-hidden.sqlite", (line for line in lines if not is_hidden(*terms_of(line))))


def wikidata_kb(data: Path, folder: Path) -> Path:
    def visible(entity: dict) -> str:
        claims = {p: c for p, c in entity["claims"].items() if not is_hidden(WD + entity["id"], WDT + p)}
        return json.dumps(entity | {"claims": claims}) + "\n"

    entities = records_of(data / "audit" / "wikidata.json.gz")
    return build(folder / "audit-wikidata.sqlite", map(visible, entities), ".json")


def items_of(path: Path) -> dict[Item, list]:
    items = defaultdict(list)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        for triple in parse(stream, format=RdfFormat.N_TRIPLES):
            items[triple.subject.value, triple.predicate.value].append(triple.object)
    return items


def wikidata_items(path: Path) -> dict[Item, list]:
    """Wikidata's JSON as the plain values of `wdt:`."""
    items = defaultdict(list)
    for entity in records_of(path):
        for label in entity["labels"].values():
            items[WD + entity["id"], RDFS_LABEL].append(Literal(label["value"]))
        for name, statements in entity["claims"].items():
            stated = (statement["mainsnak"].get("datavalue") for statement in statements)
            items[WD + entity["id"], WDT + name] += [_term(value["value"]) for value in stated if value]
    return items


def _term(value: str | dict) -> Literal | NamedNode:
    match value:
        case {"entity-type": _}:
            return NamedNode(WD + (value.get("id") or f"Q{value['numeric-id']}"))
        case {"amount": amount}:
            return Literal(amount.lstrip("+"), datatype=NamedNode(XSD + "decimal"))
        case {"time": time}:
            return Literal(time.lstrip("+"), datatype=NamedNode(XSD + "dateTime"))
        case {"text": text}:
            return Literal(text)
    return Literal(str(value))


class Answers:
    """Judges values with none of factmill's own comparisons, so that a fault in those cannot hide."""

    def __init__(self, items: dict[Item, list], hides: Callable[[str, str], bool] = is_hidden) -> None:
        self.labels = {s: terms[0].value for (s, p), terms in items.items() if p == RDFS_LABEL}
        self.hidden = {item: terms for item, terms in items.items() if hides(*item)}
        self.measured = {
            item for item, terms in items.items() if item not in self.hidden and any(map(_is_measure, terms))
        }
        """The visible items that have a number or a date."""

    def is_right(self, item: Item, text: str, is_literal: bool) -> bool:
        return any(self._matches(text, is_literal, hidden) for hidden in self.hidden[item])

    def score(self, new: dict[Item, list]) -> tuple[int, int]:
        """How many hidden items are answered, and for how many at least half of the values are right."""
        verdicts = [
            2 * sum(self.is_right(item, term.value, isinstance(term, Literal)) for term in terms)
            >= len(terms)
            for item, terms in new.items()
            if item in self.hidden
        ]
        return len(verdicts), sum(verdicts)

    def _matches(self, text: str, is_literal: bool, hidden) -> bool:
        if not isinstance(hidden, Literal):
            return (
                bare(text) == bare(self.labels.get(hidden.value, "")) if is_literal else text == hidden.value
            )
        if hidden.datatype.value in DATES:
            return text[:1] + text[1:].split("-")[0] == hidden.value[:1] + hidden.value[1:].split("-")[0]
        if not _is_measure(hidden):
            return bare(text) == bare(hidden.value)
        try:
            return abs(float(text) - float(hidden.value)) <= 0.05 * abs(float(hidden.value))
        except ValueError:
            return text == hidden.value


def _is_measure(term) -> bool:
    return isinstance(term, Literal) and not term.language and term.datatype.value != XSD + "string"


def bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"\([^()]*\)", "", text)).casefold()


def run_defaults(folder: Path, name: str, kb: Path, inputs: Path, more: str = "") -> tuple[Path, float]:
    """Run a project of only `kb` and `inputs`. Returns the run's folder and its CPU seconds."""
    project = folder / f"{name}.toml"
    project.write_text(f"kb = '{kb}'\ninputs = ['{inputs}']\noutput = '{name}-out'\n{more}", "utf-8")
    done = harness.factmill("run", project, "--workers", 1, allowed=(0, 3))
    return folder / f"{name}-out", done.cpu


def new_items(run: Path) -> dict[Item, list]:
    """The plain triples of `export --new`."""
    harness.factmill("export", run, "--new", "-o", run.with_suffix(".nt"))
    return items_of(run.with_suffix(".nt"))


def new_facts(run: Path) -> list[dict]:
    target = run.with_suffix(".jsonl")
    harness.factmill("export", run, "--new", "--provenance", "-o", target)
    return [json.loads(line) for line in target.read_text("utf-8").split("\n") if line]
