"""The small files and typed names that select entities: id lists and the table of datatypes."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from factmill.model.errors import FactmillError, UsageError
from factmill.sources.lists import read_list

_ID = re.compile(r"(?:\w+:|<?https?://(?:www\.)?wikidata\.org/\S*[/:])?([QPL][0-9]+)>?", re.I)
_EXAMPLES = {"Q": "an item id such as Q5", "P": "a property id such as P31", "QPL": "an id such as Q42"}


def _entity_id(text: str) -> str:
    match = _ID.fullmatch(text.strip())
    return match[1].upper() if match else ""


def entity_ids(names: Iterable[str], letters: str) -> frozenset[str]:
    """Ids typed as `Q5`, `wd:Q5` or an address. One name may hold several, with commas between."""
    ids = set()
    for name in (part for typed in names for part in typed.split(",")):
        entity_id = _entity_id(name)
        if not entity_id or entity_id[0] not in letters:
            raise UsageError(f"{name!r} is not {_EXAMPLES[letters]}")
        ids.add(entity_id)
    return frozenset(ids)


def read_ids(path: Path) -> frozenset[str]:
    """The first id in each row, or all in a file of one line. Title and header rows may come first."""
    rows = list(_rows(path))
    ids: set[str] = set()
    for number, cells in rows:
        named = list(filter(None, map(_entity_id, cells)))
        if ids and not named:
            raise FactmillError(f"{path}, line {number}: no id here; write one such as Q42 on each line")
        ids.update(named if len(rows) == 1 else named[:1])
    if not ids:
        raise FactmillError(f"{path}: it lists no ids; write one such as Q42 on each line")
    return frozenset(ids)


def read_datatypes(path: Path) -> dict[str, str]:
    """Rows of a property and its datatype, in the next column or the one headed `datatype`."""
    datatypes: dict[str, str] = {}
    column = None
    for number, cells in _rows(path):
        at = next((i for i, cell in enumerate(cells) if _entity_id(cell).startswith("P")), None)
        if at is None and not datatypes:
            column = next((i for i, cell in enumerate(cells) if cell.lower() == "datatype"), None)
            continue
        datatype = "".join(cells[(at or 0) + 1 if column is None else column :][:1])
        if at is None or not re.fullmatch(r"[\w\-:/.#]+", datatype):
            raise FactmillError(
                f"{path}, line {number}: write a property and its datatype, as in P856<tab>url"
            )
        datatypes[_entity_id(cells[at])] = _json_name(datatype)
    if not datatypes:
        raise FactmillError(f"{path}: it lists no properties; write lines such as P856<tab>url")
    return datatypes


def _json_name(datatype: str) -> str:
    """The query service says `wikibase:ExternalId` where the JSON says `external-id`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", re.split("[#:]", datatype)[-1]).lower()
    return {"commons-media": "commonsMedia", "wikibase-entity-schema": "entity-schema"}.get(name, name)


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    for row in read_list(path):
        cells = row.cells[0].split() if len(row.cells) == 1 else row.cells
        yield row.number, [cell.strip("\"'<>") for cell in cells]
