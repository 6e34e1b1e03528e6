"""Where a sheet's header and rows are, and which columns name and identify a row."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from factmill.kb.sheets.stored import KNOWN_ROW, NEW_ROW, ROW_STATUSES, STATUS
from factmill.kb.sheets.units import units_in, with_unit
from factmill.model import values
from factmill.model.errors import FactmillError
from factmill.model.values import ColumnType, name_key
from factmill.pages.tables.reader import table_from_rows
from factmill.sources.spreadsheets.sheet import Sheet

_TOP, _BOTTOM = 40, 5
"""Titles, headers and totals are looked for in so many rows."""
_NAMES = (
    *("name", "title", "label", "full name", "titel", "bezeichnung", "nom", "titre", "nombre", "titulo"),
    *("nome", "titolo", "naam", "namn", "navn", "nazwa", "название", "名称", "名前"),
)
_IDS = ("id", "key", "uid", "uuid", "identifier")
_FIRST_NAMES = ("first name", "firstname", "given name", "forename", "vorname", "prenom")
_LAST_NAMES = ("last name", "lastname", "family name", "surname", "nachname", "nom")
_POSTAL = re.compile(r"\b(?:zip\w*|post\w*|plz|area|cap|cp)\b")
_KEY_KINDS = ("isbn", "gtin", "url", "code")
_DISTINCT = 0.9
_LONGEST_NAME = 120
_SEVERAL = re.compile(r" \| |\r?\n")
_LONGEST_ITEM = 60


@dataclass
class GivenColumn:
    position: int
    header: str
    texts: dict[int, str]
    """Its filled cells, by row."""
    type: ColumnType = field(default_factory=ColumnType)
    listed: bool = False
    """Its cells may hold several values."""
    unit: str = ""
    """As a row under the header gives it."""

    @property
    def key(self) -> str:
        return name_key(self.header)

    @property
    def is_distinct(self) -> bool:
        return len(set(self.texts.values())) >= _DISTINCT * len(self.texts)

    @property
    def identifies(self) -> bool:
        """Whether its values tell the rows apart by their nature, and not by chance as postcodes may."""
        return self.type.identifier in _KEY_KINDS and self.is_distinct and not _POSTAL.search(self.key)

    def items(self, text: str) -> list[str]:
        parts = _items(text) if self.listed else text.split(" | ")
        return [item for part in parts if not values.is_blank(item := part.strip())]


@dataclass
class SheetLayout:
    name: str
    lang: str
    header_rows: range
    rows: list[int]
    """Those that may be entities."""
    columns: list[GivenColumn]
    names: list[GivenColumn] = field(default_factory=list)
    """One column, or a first and a last name."""
    id: GivenColumn | None = None

    def name_of(self, row: int) -> str:
        return " ".join(" ".join(column.texts.get(row, "") for column in self.names).split())

    def id_of(self, row: int) -> str:
        return self.id.texts.get(row, "") if self.id else ""


def read_column(
    sheet: Sheet, position: int, header: str, rows: Sequence[int], lang: str, unit: str = ""
) -> GivenColumn:
    cells = ((row, sheet.rows[row][position]) for row in rows if position < len(sheet.rows[row]))
    texts = {row: text for row, cell in cells if not values.is_blank(text := cell.exact.strip())}
    column = GivenColumn(position, header, texts, unit=unit)
    # A line break or a semicolon separates the items of a list, but not the sentences of a description.
    column.listed = all(len(part) <= _LONGEST_ITEM for text in texts.values() for part in _items(text))
    items = [item for text in texts.values() for item in column.items(text)]
    column.type = values.column_type(items, with_unit(header, unit), lang)
    return column


def _items(text: str) -> list[str]:
    return [item for part in _SEVERAL.split(text) for item in part.split("; ")]


def find_layout(sheet: Sheet, lang: str, ids: Collection[str], names: Collection[str]) -> SheetLayout | None:
    """`ids` and `names` are the keys of headers that the user chose. None if the sheet has no rows."""
    filled = [row for row, cells in enumerate(sheet.rows) if any(cell.text.strip() for cell in cells)]
    if len(filled) < 2:
        return None
    header_rows, totals = _header_and_totals(sheet, filled)
    first = sheet.rows[header_rows.start]
    rows = [
        row for row in filled if row >= header_rows.stop and row not in totals and sheet.rows[row] != first
    ]
    # Where the name's header is merged down over the units, they are the header's last row.
    joined = units_in(sheet, header_rows[-1], rows) if len(header_rows) > 1 else {}
    units = units_in(sheet, rows[0], rows[1:]) if len(rows) > 1 else {}
    rows = rows[1:] if units else rows
    columns = [
        read_column(sheet, position, header, rows, lang, units.get(position, ""))
        for position, header in enumerate(_headers(sheet, header_rows, joined))
    ]
    columns = [
        c for c in columns if (c.header or _has_text(sheet, c.position, rows)) and not _is_our_status(c)
    ]
    if not rows:
        return None
    layout = SheetLayout(sheet.name, lang, header_rows, rows, columns)
    headed = [column for column in columns if column.header]
    layout.id = _first(headed, ids) or _id_column(headed, name_key(sheet.name))
    layout.names = [c for c in headed if c.key in names] or _name_columns(headed, layout)
    if not layout.names and not layout.id:
        raise FactmillError(
            f"no column of the sheet {sheet.name} holds names or ids: add one called name, "
            "or choose one with --name-column (in a project, name_column)"
        )
    return layout


def _header_and_totals(sheet: Sheet, filled: Sequence[int]) -> tuple[range, set[int]]:
    sample = sorted({*filled[:_TOP], *filled[-_BOTTOM:]})
    texts = [[cell.text for cell in sheet.rows[row][:200]] for row in sample]
    roles = dict(zip(sample, table_from_rows(texts).roles, strict=False))
    counts = {row: sum(bool(text.strip()) for text in own) for row, own in zip(sample, texts, strict=True)}
    # A header names every column, so no row below it is much fuller. A title or a note above it is short.
    shares = {row: count / max(counts.values()) for row, count in counts.items()}
    first = next(row for row in sample if shares[row] > (0.5 if roles.get(row) == "header" else 2 / 3))
    if any(down.start == first - 1 and down.stop > first for down, _ in sheet.merged):
        start = first - 1
    else:
        spans = [across for down, across in sheet.merged if down.start == first - 1 and len(across) > 1]
        start = first - 1 if spans and counts.get(first - 1, 0) > 1 else first
    stop = max([first + 1, *(down.stop for down, _ in sheet.merged if down.start == first)])
    return range(start, stop), {row for row, role in roles.items() if role == "total"}


def _headers(sheet: Sheet, rows: range, units: Mapping[int, str]) -> list[str]:
    """A header that stands over several is the start of each. `units` are those of the last row."""
    paths: list[dict[str, None]] = [{} for _ in range(max(map(len, sheet.rows)))]
    for row in rows[:-1] if units else rows:
        spans = {across.start: across for down, across in sheet.merged if down.start == row}
        for position, cell in enumerate(sheet.rows[row]):
            for covered in spans.get(position, [position]) if cell.text.strip() else ():
                if covered < len(paths):
                    paths[covered][cell.text] = None
    return [with_unit(" ".join(path), units.get(n, "")) for n, path in enumerate(paths)]


def _has_text(sheet: Sheet, position: int, rows: Sequence[int]) -> bool:
    return any(position < len(sheet.rows[row]) and sheet.rows[row][position].text for row in rows)


def _is_our_status(column: GivenColumn) -> bool:
    """The last column of an earlier `export --table`."""
    found = set(column.texts.values())
    ours = column.key in (STATUS, f"factmill {STATUS}") and found <= set(ROW_STATUSES)
    return ours and bool(found - {NEW_ROW}) and (len(found) > 1 or found == {KNOWN_ROW})


def _first(columns: Sequence[GivenColumn], keys: Collection[str]) -> GivenColumn | None:
    return next((column for column in columns if column.key in keys), None)


def _id_column(columns: Sequence[GivenColumn], sheet: str) -> GivenColumn | None:
    """Blanks play no part in the choice, so that another row does not change it."""
    usable = [column for column in columns if column.texts and column.is_distinct]
    own = {*_IDS, *(f"{word} id" for word in (sheet, sheet.removesuffix("s")))}
    return _first(usable, own) or next((column for column in usable if column.identifies), None)


def _name_columns(columns: Sequence[GivenColumn], layout: SheetLayout) -> list[GivenColumn]:
    usable = [column for column in columns if column.texts]
    first, last = _first(usable, _FIRST_NAMES), _first(usable, (*_LAST_NAMES, "name"))
    if first and last:
        return [first, last]
    sheet = name_key(layout.name)
    for key in _NAMES:
        if named := _first(columns if layout.id else usable, [key]):
            return [named]
    wordy = [
        column
        for column in usable
        if not column.type.kind and sum(map(len, column.texts.values())) <= _LONGEST_NAME * len(column.texts)
    ]
    distinct = [column for column in wordy if column.is_distinct and column is not layout.id]
    ranked = (
        [column for column in wordy if column.key.partition(" ")[0] in (sheet, sheet.removesuffix("s"))],
        [column for column in distinct if column.key.rpartition(" ")[2] in _NAMES],
        distinct,
        [] if layout.id else wordy,
    )
    return next((found[:1] for found in ranked if found), [])
