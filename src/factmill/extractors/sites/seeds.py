"""What is known before a site is read: lists of values, and the values of some pages."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from factmill.extractors.sites.agreement import states
from factmill.extractors.sites.likeness import Gazetteer
from factmill.extractors.sites.nodes import collapse
from factmill.extractors.sites.pages import SamplePage
from factmill.model.errors import FactmillError
from factmill.model.values import Text, Value
from factmill.store.text import read_text

_EXAMPLE = 'write each line as {"page": "file name", "values": {"attribute": ["value"]}}'


@dataclass
class Seed:
    """All that points to one attribute on one template."""

    name: str
    gazetteer: Gazetteer
    labels: tuple[str, ...] = ()
    """Other words for it, such as its label on another site."""
    expected: Mapping[int, tuple[Value, ...]] = field(default_factory=dict)
    """The values that some pages should show, by the page's number."""
    exact: bool = False
    """A person copied the expected values from these very pages."""
    must_agree: bool = False
    """Likeness is not enough: the pages must show the expected values."""
    must_be_named: bool = False
    """Likeness is not enough: a label must name it, since an illustrator looks just like an author."""


class ExamplePage(Struct, frozen=True):
    page: str
    values: dict[str, list[str]]

    def is_of(self, document_id: str) -> bool:
        return f"/{document_id}".endswith(f"/{self.page}") or self.page.endswith(f"/{document_id}")

    def shown_by(self, page: SamplePage) -> bool:
        """Two sites can have a file of the same name."""
        texts = [text for given in self.values.values() for text in given]
        shown = sum(any(states(node.text, Text(text)) for node in page.nodes) for text in texts)
        return 2 * shown >= len(texts)


def example_seeds(examples: Sequence[ExamplePage], pages: Sequence[SamplePage]) -> list[Seed]:
    """For each attribute that has a value on one of the examples among these pages."""
    placed = {n: e for e in examples for n, page in enumerate(pages) if e.is_of(page.id) and e.shown_by(page)}
    seeds = []
    for name in sorted(
        {name for example in placed.values() for name, texts in example.values.items() if texts}
    ):
        known = Gazetteer(text for example in examples for text in example.values.get(name, ()))
        expected = {
            n: tuple(map(Text, e.values[name])) for n, e in sorted(placed.items()) if name in e.values
        }
        seeds.append(Seed(name, known, expected=expected, exact=True))
    return seeds


def read_gazetteers(folder: Path) -> dict[str, list[str]]:
    """The lines of each `ATTRIBUTE.txt`."""
    if not folder.is_dir():
        raise FactmillError(f"{folder}: no such folder; give the one that holds the ATTRIBUTE.txt files")
    files = [
        path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".txt" and path.name[0] != "."
    ]
    if not files:
        raise FactmillError(f"{folder} holds no gazetteer: add ATTRIBUTE.txt files with one value a line")
    gazetteers = {}
    for path in files:
        lines = {_unquoted(collapse(line)) for line in read_text(path).split("\n")}
        gazetteers[path.stem] = sorted(line for line in lines if any(map(str.isalnum, line)))
        if not gazetteers[path.stem]:
            raise FactmillError(f"{path} is an empty gazetteer: add known values, one a line, or remove it")
    return gazetteers


def _unquoted(line: str) -> str:
    """A spreadsheet puts quotes around a value with a comma."""
    return line[1:-1].replace('""', '"') if len(line) > 2 and line[0] == line[-1] == '"' else line


def read_examples(path: Path) -> list[ExamplePage]:
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    examples = [_example(line, f"{path}, line {number}") for number, line in lines]
    if not any(texts for example in examples for texts in example.values.values()):
        raise FactmillError(f"{path} holds no example value: {_EXAMPLE}")
    return examples


def _example(line: str, place: str) -> ExamplePage:
    try:
        record = json.loads(line, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        record = None
    if not (isinstance(record, dict) and record.get("page") and isinstance(record.get("values"), dict)):
        raise FactmillError(f"{place}: {_EXAMPLE}")
    values = {}
    for name, given in record["values"].items():
        texts = given if isinstance(given, list) else [] if given is None else [given]
        if not all(isinstance(text, str) for text in texts):
            raise FactmillError(f"{place}: the values of {name!r} must be texts in quotes")
        values[name] = [collapse(text) for text in texts if text.strip()]
    return ExamplePage(str(record["page"]).replace("\\", "/").removeprefix("./"), values)
