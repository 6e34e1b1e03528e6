"""Any spreadsheet as sheets of cells: CSV, TSV, XLSX or ODS."""

import io
import zipfile

from factmill.model.errors import FactmillError, Reject
from factmill.sources.separated import find_separator, split_rows
from factmill.sources.spreadsheets.sheet import BLANK, Sheet, SheetCell
from factmill.sources.streams import plain_name
from factmill.store.files import Location, is_local, locate
from factmill.store.text import decode, read_bytes

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".ods")
SEPARATED_ENDINGS = (".csv", ".tsv", ".tab")
MAX_UNPACKED_BYTES = 256 << 20

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
"""Starts an .xls file, and an .xlsx file that has a password."""


def is_spreadsheet(location: Location) -> bool:
    """By its name."""
    return plain_name(str(location)).endswith((*WORKBOOK_ENDINGS, *SEPARATED_ENDINGS))


def is_workbook(name: str, head: bytes) -> bool:
    """Also one that was only renamed to .csv. `name` is in lower case."""
    return head.startswith((_ZIP, _OLD_OFFICE)) and (is_spreadsheet(name) or name.endswith(".xls"))


def read_sheets(location: Location) -> list[Sheet]:
    """Every sheet, hidden and empty ones too. A file that cannot be read is a `FactmillError`."""
    path = locate(location)
    try:
        return parse_sheets(path.name, read_bytes(path) if is_local(path) else path.read_bytes())
    except Reject as error:
        raise FactmillError(f"{location}: {error}") from None


def parse_sheets(name: str, data: bytes) -> list[Sheet]:
    """The same from a file's name and its decompressed bytes. Raises `Reject`."""
    if is_workbook(name.lower(), data) or plain_name(name).endswith(WORKBOOK_ENDINGS):
        return parse_workbook(data)
    text, separator = find_separator(decode(data))
    rows = [[SheetCell(cell, cell) if cell else BLANK for cell in row] for row in split_rows(text, separator)]
    return [Sheet(name[: len(plain_name(name))].rsplit(".", 1)[0], rows, separator=separator)]


def parse_workbook(data: bytes) -> list[Sheet]:
    """Raises `Reject`."""
    if data.startswith(_OLD_OFFICE):
        raise Reject("an .xls workbook, or one with a password: save it as XLSX with no password, or as CSV")
    file = io.BytesIO(data)
    try:
        with zipfile.ZipFile(file) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        if sum(size for name, size in sizes.items() if name.endswith(".xml")) > MAX_UNPACKED_BYTES:
            raise Reject(
                f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB: save it as CSV"
            )
        file.seek(0)
        # Each library takes a tenth of a second or more to load.
        if "content.xml" in sizes:
            from factmill.sources.spreadsheets.ods import ods_sheets

            return ods_sheets(file)
        from factmill.sources.spreadsheets.xlsx import xlsx_sheets

        return xlsx_sheets(file)
    except (Reject, ImportError, MemoryError):
        raise
    except Exception as error:  # The libraries pass on whatever their parsers raise.
        raise Reject(f"not a sound XLSX or ODS workbook ({error}): open it and save it again") from None
