"""Scoring links: JSON lines against labelled documents, or three columns against three columns."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from factmill.linking.gold import GoldDocument, read_gold
from factmill.model.errors import FactmillError
from factmill.model.iri import normalise
from factmill.report.score.base import Score, read_records
from factmill.sources.lists import read_list

Answers = Mapping[tuple[int, int], str | None]
"""A document's IRIs by span."""


def score(output: Path, gold: Path) -> list[Score]:
    if _is_table(output) or _is_table(gold):
        if not (rows := read_rows(gold)):
            raise FactmillError(
                f"{gold} holds no links: write document id, surface form and IRI, in that order"
            )
        return score_rows(read_rows(output), rows)
    answers = {name: {(m[0], m[1]): m[3] for m in mentions} for name, mentions in _mentions(output).items()}
    documents = read_gold(gold)
    if not any(str(document.id) in answers for document in documents):
        raise FactmillError(
            f"{output} and {gold} have no document id in common: check that they belong together"
        )
    pairs = [(document, answers.get(str(document.id), {})) for document in documents]
    # Only given spans reproduce the gold spans exactly, and only then is a missing link an answer.
    if all(set(found) == {(m.start, m.end) for m in doc.mentions} for doc, found in pairs if found):
        return [*accuracies(pairs), end_to_end(pairs, "links")]
    if complete := [pair for pair in pairs if pair[0].complete]:
        return [end_to_end(complete)]
    return [end_to_end([(doc, _at_gold_spans(doc, found)) for doc, found in pairs], "links at gold spans")]


def accuracies(pairs: Sequence[tuple[GoldDocument, Answers]]) -> list[Score]:
    """Given the gold spans: over the mentions with an IRI, and over all."""
    linked = right_links = absent = right_absent = 0
    for document, found in pairs:
        for mention in document.mentions:
            answer = found.get((mention.start, mention.end))
            if mention.iri:
                linked += 1
                right_links += answer is not None and normalise(answer) in mention.right
            else:
                absent += 1
                right_absent += answer is None
    return [
        Score("in-KB accuracy", right_links, linked, linked),
        Score("accuracy with NIL", right_links + right_absent, linked + absent, linked + absent),
    ]


def end_to_end(pairs: Iterable[tuple[GoldDocument, Answers]], name: str = "end to end") -> Score:
    """A hit has the exact span and a right IRI. Other links in an ignored span do not count."""
    correct = made = expected = 0
    for document, found in pairs:
        right = {(m.start, m.end): m.right for m in document.mentions}
        expected += sum(m.iri is not None for m in document.mentions)
        optional = {
            (m.start, m.end, normalise(iri)) for m in document.mentions if not m.iri for iri in m.also
        }
        for span, iri in found.items():
            if (
                iri
                and (*span, normalise(iri)) not in optional
                and (span in right or not document.ignores(*span))
            ):
                made += 1
                correct += normalise(iri) in right.get(span, ())
    return Score(name, correct, made, expected)


def score_rows(found: Mapping[tuple[str, str], str], gold: Mapping[tuple[str, str], str]) -> list[Score]:
    """Each side has one entity for a document and surface form."""
    shared = found.keys() & gold.keys()
    correct = sum(found[key] == gold[key] for key in shared)
    return [
        Score("links", correct, len(found), len(gold)),
        Score("accuracy where both link", correct, len(shared), len(shared)),
    ]


def _at_gold_spans(document: GoldDocument, found: Answers) -> Answers:
    return {(m.start, m.end): found.get((m.start, m.end)) for m in document.mentions}


def _is_table(path: Path) -> bool:
    return ".tsv" in [suffix.lower() for suffix in path.suffixes[-2:]]


def _mentions(path: Path) -> dict[str, list[tuple[int, int, str, str | None]]]:
    documents = {}
    for place, record in read_records(path):
        try:
            documents[str(record["document"] if "document" in record else record["id"])] = [
                (int(m["start"]), int(m["end"]), str(m.get("text", "")), str(m["iri"]) if m["iri"] else None)
                for m in record["mentions"]
            ]
        except (KeyError, TypeError, ValueError):
            raise FactmillError(
                f"{place}: not a record of `factmill link`, with a document and mentions"
            ) from None
    return documents


def read_rows(path: Path) -> dict[tuple[str, str], str]:
    if not _is_table(path):
        return {
            (name, " ".join(text.split())): normalise(iri)
            for name, mentions in _mentions(path).items()
            for _, _, text, iri in mentions
            if iri
        }
    rows = {}
    lines = list(read_list(path, separator="\t", comments=False))
    widest = max((len(cells) for _, cells in lines), default=0)
    for number, cells in lines:
        # An empty third cell, which says "no link", has been trimmed off.
        if len(cells) < 3 and (len(cells) == 1 or widest < 3 or "://" in cells[1]):
            raise FactmillError(
                f"{path}, line {number}: {len(cells)} columns: write document id, surface form and entity, "
                "with tabs between them"
            )
        entity = cells[2].strip("<>") if len(cells) > 2 else ""
        if ":" in entity or "/" in entity:
            rows[cells[0], " ".join(cells[1].split())] = normalise(entity)
        elif entity and rows:  # Before the first link, such a line is a header.
            raise FactmillError(f"{path}, line {number}: {entity!r} is not an IRI: put the entity third")
    return rows
