"""Facts as a sheet with a column for verdicts, and the verdicts in any sheet of exported facts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.model.claim import Fact
from factmill.model.decision import Decision, Kind
from factmill.model.errors import FactmillError, Reject
from factmill.model.values import name_key
from factmill.pipeline.review.lookup import Lookup, as_iri
from factmill.pipeline.review.typed_values import TypedFact
from factmill.sources.spreadsheets.read import is_spreadsheet, parse_sheets, read_sheets
from factmill.sources.spreadsheets.sheet import Sheet, SheetCell
from factmill.store.files import Location, locate
from factmill.store.output import open_stream, output_format
from factmill.store.parquet import to_structs
from factmill.store.records_out import records_layout, serialise_records

COLUMNS = (
    *("verdict", "correction", "note", "question", "about", "says", "value", "confidence", "evidence"),
    *("subject", "predicate", "object", "unit", "scope", "id"),
)

_HEADERS = {
    "verdict": ("verdict", "verdicts", "decision", "review"),
    "correction": ("correction", "corrected", "correct value"),
    "note": ("note", "notes", "comment", "comments"),
    "predicate": ("predicate", "property"),
    "object": ("object", "value"),
    "scope": ("scope", "time"),
    **{name: (name,) for name in ("subject", "id", "question", "unit")},
}
_YES = "accept accepted a yes y ok right correct keep true 1 ✓ ✔ ✅"
_NO = "reject rejected r no n wrong incorrect drop false 0 ✗ ✘ ❌"
_VERDICTS: dict[str, Kind | None] = {
    **dict.fromkeys(_YES.split(), "accept"),
    **dict.fromkeys(_NO.split(), "reject"),
    **dict.fromkeys(("", "?", "skip", "unsure", "set"), None),
}
_HEADER_WITHIN = 20


def write_sheet(records: Sequence[Mapping[str, object]], output: Location) -> None:
    format = output_format(output, ("csv", "tsv", "xlsx"), "csv")
    with open_stream(output) as stream:
        if format != "xlsx":
            stream.write(records_layout(format, COLUMNS).header + serialise_records(records, format, COLUMNS))
            return
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        book = Workbook()
        sheet = book.worksheets[0]
        sheet.freeze_panes = "A2"
        for row, texts in enumerate([COLUMNS, *([r.get(name, "") for name in COLUMNS] for r in records)], 1):
            for column, text in enumerate(texts, 1):
                # Typed as text, so that nothing from a page can run as a formula.
                sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", str(text)) or None).data_type = "s"
        book.save(stream)


class _Row(NamedTuple):
    place: str
    kind: Kind | None
    cells: dict[str, str]


def unread_verdicts(output: Location, stored: Sequence[Decision], lookup: Lookup, lang: str) -> bool:
    """Whether writing there would lose verdicts."""
    if not (is_spreadsheet(output) and (path := locate(output)).is_file()):
        return False
    try:
        sheets = parse_sheets(path.name, path.read_bytes())
    except Reject:
        return False
    found = _verdicts(sheets, output, lookup, lang) if any(map(_header, sheets)) else []
    return not {d.content() for d in found} <= {d.content() for d in stored}


def read_verdicts(location: Location, lookup: Lookup, lang: str) -> list[Decision]:
    """A row that cannot be understood is an error, so that no verdict is lost unseen."""
    return _verdicts(read_sheets(location), location, lookup, lang)


def _verdicts(book: Sequence[Sheet], location: Location, lookup: Lookup, lang: str) -> list[Decision]:
    sheets = [(sheet, found) for sheet in book if (found := _header(sheet))]
    if not sheets:
        raise FactmillError(
            f"{location} needs the columns verdict, subject, predicate and object: start from "
            "`factmill review queue -o FILE.csv`, or add a verdict to `factmill export RUN --new -o FILE.csv`"
        )
    rows = [
        row
        for sheet, (first, columns) in sheets
        for row in _rows(
            sheet, first, columns, f"{location}, {sheet.name}" if len(sheets) > 1 else str(location)
        )
    ]
    facts = _facts_by_id(rows, lookup)
    decisions: dict[Decision, tuple[Decision, str]] = {}
    for row in rows:
        try:
            own = list(_decisions(row, facts.get(row.cells.get("id", "").lower()), lookup, lang))
        except FactmillError as error:
            raise FactmillError(f"{row.place}: {error}") from None
        for decision in own:
            matter = structs.replace(
                decision, kind="set" if decision.kind == "set" else "accept", note="", asked=False
            )
            earlier, place = decisions.setdefault(matter, (decision, row.place))
            if earlier.kind != decision.kind:
                raise FactmillError(f"{row.place}: the same fact has the opposite verdict in {place}")
    # A rejection with no time would otherwise overtake the same value's acceptance at another.
    return sorted((decision for decision, _ in decisions.values()), key=lambda d: d.kind != "reject")


def _header(sheet: Sheet) -> tuple[int, dict[str, int]] | None:
    """The first row under the header, and where each column is."""
    for number, cells in enumerate(sheet.rows[:_HEADER_WITHIN]):
        keys = [name_key(cell.text) for cell in cells]
        found = {
            name: keys.index(known[0])
            for name, own in _HEADERS.items()
            if (known := [k for k in own if k in keys])
        }
        if found.keys() >= {"subject", "predicate", "object"} and found.keys() & {"verdict", "correction"}:
            return number + 1, found
    return None


def _rows(sheet: Sheet, first: int, columns: Mapping[str, int], name: str) -> Iterator[_Row]:
    header = sheet.rows[first - 1]
    for number, row in enumerate(sheet.rows[first:], first + 1):
        cells = {column: _text(row[at]) if at < len(row) else "" for column, at in columns.items()}
        word, place = cells.get("verdict", "").casefold().strip(".!\ufe0f "), f"{name}, row {number}"
        if row == header:
            continue
        if word not in _VERDICTS:
            raise FactmillError(
                f"{place}: {cells['verdict']!r} is no verdict: write accept or reject, or nothing"
            )
        if word == "set" and not cells.get("correction"):
            cells["correction"] = cells["object"]
        if _VERDICTS[word] or cells.get("correction"):
            yield _Row(place, _VERDICTS[word], cells)


def _text(cell: SheetCell) -> str:
    """Without the apostrophe that kept it from running as a formula."""
    text = cell.exact.strip()
    return text[1:] if text[:1] == "'" and text[1:].lstrip(' "')[:1] in tuple("=+-@") else text


def _facts_by_id(rows: Sequence[_Row], lookup: Lookup) -> dict[str, Fact]:
    subjects = pa.array({as_iri(row.cells["subject"]) for row in rows}, pa.string())
    batches = lookup.run.facts.batches() if lookup.run else ()
    return {f.id: f for b in batches for f in to_structs(b.filter(pc.is_in(b["subject"], subjects)), Fact)}


def _decisions(row: _Row, fact: Fact | None, lookup: Lookup, lang: str) -> Iterator[Decision]:
    """A spreadsheet may have rewritten the value. The id tells which was meant, unless it is now another."""
    cells = row.cells
    if blank := [name for name in ("subject", "predicate", "object") if not cells[name]]:
        raise FactmillError(f"there is a verdict, but no {blank[0]}")
    told = {"note": cells.get("note", ""), "asked": bool(cells.get("question"))}
    if fact and (fact.subject, fact.predicate) != (as_iri(cells["subject"]), as_iri(cells["predicate"])):
        fact = None

    def typed(value: str) -> TypedFact:
        time = fact.scope if fact else cells.get("scope", "")
        return TypedFact(lookup, cells["subject"], cells["predicate"], value, time, lang)

    def stated(kind: Kind) -> Decision:
        if fact and (cells["object"].split() == fact.object.split() or typed(cells["object"]).means(fact)):
            return Decision.on(fact, kind)
        # What an earlier import rejected is no longer a fact, but it is still among the claims.
        return typed(cells["object"]).judged(
            kind, advice="To change a value, put it in a column called correction"
        )

    if correction := cells.get("correction"):
        if row.kind == "accept":
            raise FactmillError("it is accepted and also corrected: clear one of the two")
        right = typed(correction).given()
        if fact and not fact.single:
            # Of several values, only this one was wrong.
            yield structs.replace(stated("reject"), **told)
            right = structs.replace(right, kind="accept")
        yield structs.replace(right, **told)
    elif row.kind:
        yield structs.replace(stated(row.kind), **told)
