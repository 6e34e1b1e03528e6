"""Choosing the best way to understand a table, or declining to."""

from collections.abc import Iterator
from dataclasses import dataclass

from factmill.kb.interface import KnowledgeBase
from factmill.matching import lookup
from factmill.matching.candidates import row_candidates
from factmill.matching.cells import Cells
from factmill.matching.interpretation import Study
from factmill.matching.properties import Match
from factmill.pages.tables.table import Table

ACCEPT_FROM = 0.3
PROPERTY_FROM = 0.4

_SAMPLE = 32
_KEY_COLUMNS = 4
_LEAST_SHARE = 0.2
_MOST_STUDIES = 3
_LEAST_LINKED = 0.03


@dataclass
class Annotation:
    """Columns and rows are given by their `position` in the grid."""

    class_iri: str | None
    key_column: int
    properties: dict[int, str]
    entities: dict[int, str]
    study: Study


def annotate_table(table: Table, kb: KnowledgeBase, lang: str = "", title: str = "") -> Annotation | None:
    """None when unsure, as for most tables on the web. `title` is that of the table's page."""
    columns = [Cells(kb, table, index, lang) for index in range(len(table.columns))]
    title = " ".join((title, *table.grid.section, table.title))
    study = max(studies(kb, columns, title), key=lambda study: study.probability, default=None)
    if study is None or study.probability < ACCEPT_FROM:
        return None
    study = of_all_rows(study, kb, columns, title)
    return Annotation(
        study.class_iri or None,
        study.key.position,
        dict(sorted((match.column.position, match.info.iri) for match in chosen(study))),
        {table.rows[row].position: best.entity.iri for row, best in study.links().items()},
        study,
    )


def studies(kb: KnowledgeBase, columns: list[Cells], title: str) -> Iterator[Study]:
    """The few pairs of key column and class that names make plausible, each tried on a sample of rows."""
    keys = [c for c in columns if c.filled >= max(2, 0.3 * len(c.texts)) and c.distinct >= 0.4]
    options = []
    for key in [key for key in keys if key.wordy >= 0.5][:_KEY_COLUMNS]:
        rows = key.rows[:: (key.filled - 1) // _SAMPLE + 1]
        shares = _class_shares(kb, key, rows)
        least = max(_LEAST_SHARE, 0.6 * max(shares.values(), default=0.0))
        options += [(share * key.distinct, key, iri, rows) for iri, share in shares.items() if share >= least]
    options.sort(key=lambda option: -option[0])
    for _, key, class_iri, rows in options[:_MOST_STUDIES]:
        candidates = row_candidates(kb, key, class_iri, rows)
        inside = (c.probability for found in candidates.values() for c in found if c.features["in_class"])
        if sum(inside) >= _LEAST_LINKED * len(rows):
            yield Study(kb, columns, key, class_iri, candidates, title)


def _class_shares(kb: KnowledgeBase, key: Cells, rows: list[int]) -> dict[str, float]:
    exact = lookup.exact_matches(kb, key, rows)
    shares = lookup.likely_classes(kb, key, exact)
    if any(iri and share >= 0.6 for iri, share in shares.items()):
        return shares
    longer = lookup.longer_matches(kb, key, rows[:: len(rows) // 16 + 1])
    near = lookup.likely_classes(kb, key, {row: found | exact[row] for row, found in longer.items()})
    return {iri: max(shares.get(iri, 0.0), near.get(iri, 0.0)) for iri in shares | near}


def of_all_rows(study: Study, kb: KnowledgeBase, columns: list[Cells], title: str) -> Study:
    rest = [row for row in study.key.rows if row not in study.candidates]
    if not rest:
        return study
    candidates = study.candidates | row_candidates(kb, study.key, study.class_iri, rest)
    return Study(kb, columns, study.key, study.class_iri, dict(sorted(candidates.items())), title)


def chosen(study: Study) -> list[Match]:
    """The likeliest pairs in which no column has two properties, and none repeats another."""
    matches: list[Match] = []
    best = {match.column.index: match for match in reversed(study.matches)}
    for match in study.matches:
        # A column that repeats another, in feet beside metres, must not fall to a worse property.
        unrivalled = match.agreement >= best[match.column.index].agreement - 0.15
        rivals = [other for other in matches if match.column is other.column or _repeats(match, other)]
        if match.probability >= PROPERTY_FROM and unrivalled and not rivals:
            matches.append(match)
    return matches


def _repeats(match: Match, other: Match) -> bool:
    """A town and a state may both be where a museum is, but it has only one height."""
    several = match.typed is None and match.info.single_share < 0.8 and match.agreement > 0.5
    return match.info == other.info and not several
