"""The fields of matched records that the KB has no property for: counting them, and adopting one."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any
from zlib import crc32

from factmill.matching.group import Cells, Group
from factmill.matching.mapping import FieldMapping
from factmill.matching.profiles import ClassProfile
from factmill.matching.statements import RowSubject
from factmill.model.context import Context
from factmill.model.errors import FactmillError
from factmill.model.iri import expand, mint
from factmill.model.values import name_key, without_suffix

Adopted = str | tuple[str, ...] | dict[str, str]
"""Labels, or labels with the property that each is to be."""

NOTE = "unmatched"
REPORT_TABLE = (
    "Fields that the knowledge base has no property for",
    'To keep one as a new property, add its label to the project, as in adopt = ["Mayor"].',
)
_LISTED = 30
_SAMPLES = 3
_SAMPLE_LENGTH = 60
_MOST_NOTED = 60
_COUNTED = 5000
"""Beyond this many entities, those of a field are no longer told from each other."""


def _label(cells: Cells) -> str:
    return " / ".join(cells.path) or cells.column


def _keys(cells: Cells) -> list[str]:
    """A field is adopted by its whole label, as the report shows it, or by the last part."""
    return [
        name_key(text) for text in (_label(cells), *cells.path[-1:], *map(without_suffix, cells.path[-1:]))
    ]


def adopted_properties(adopt: Adopted, base: str) -> dict[str, str]:
    """By the key of the label."""
    if not isinstance(adopt, dict):
        labels = [adopt] if isinstance(adopt, str) else adopt
        return {
            name_key(label): mint(base, "property", name_key(label).replace(" ", "_")) for label in labels
        }
    try:
        return {name_key(label): expand(name) for label, name in adopt.items()}
    except ValueError as error:
        raise FactmillError(f"in adopt: {error}") from None


def adopted_fields(group: Group, adopted: Mapping[str, str], but: str = "") -> list[FieldMapping]:
    """`but` is the field that names the records."""
    found = ((cells, next(filter(None, map(adopted.get, _keys(cells))), "")) for cells in group.fields())
    return (
        [FieldMapping(cells.column, iri) for cells, iri in found if iri and cells.column != but]
        if adopted
        else []
    )


def note_unmatched(
    context: Context,
    group: Group,
    matched: Collection[str],
    profile: ClassProfile,
    subjects: Mapping[int, RowSubject],
) -> None:
    """`matched` has the columns that gave claims or names."""
    fields = []
    for cells in group.fields():
        rows = [row for row in cells.texts if row in subjects]
        if cells.column not in matched and cells.path and rows:
            samples = [cells.texts[row].replace("\n", " / ")[:_SAMPLE_LENGTH] for row in rows[:_SAMPLES]]
            fields.append([_label(cells), rows, samples])
    if fields:
        marks = [
            crc32(subjects[row].iri.encode()) if row in subjects else 0 for row in range(len(group.records))
        ]
        context.note(NOTE, of=profile.label, fields=fields[:_MOST_NOTED], entities=marks)


class UnmatchedFields:
    """Adds up the notes of a run. Each entity counts once for a field, however many pages have it."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], set[int]] = {}
        self._more = Counter[tuple[str, str]]()
        self._samples: dict[tuple[str, str], list[str]] = {}

    def take(self, note: Mapping[str, Any]) -> bool:
        """False for a note of another kind."""
        if note["kind"] != NOTE:
            return False
        for label, rows, texts in note["fields"]:
            key = label, note["of"]
            if len(self._seen.setdefault(key, set())) < _COUNTED:
                self._seen[key].update(note["entities"][row] for row in rows)
            else:
                self._more[key] += len(rows)
            self._samples[key] = sorted({*self._samples.get(key, ()), *texts})[:_SAMPLES]
        return True

    def commonest(self) -> list[dict[str, Any]]:
        counts = {key: len(own) + self._more[key] for key, own in self._seen.items()}
        return [
            {
                "field": key[0],
                "entities": counts[key],
                "class": key[1],
                "samples": "; ".join(self._samples[key]),
            }
            for key in sorted(counts, key=lambda key: (-counts[key], key))[:_LISTED]
        ]
