"""Documents with their right links, for training and scoring."""

from pathlib import Path

import msgspec
from msgspec import Struct

from factmill.model.errors import FactmillError
from factmill.model.iri import normalise
from factmill.store.text import read_text


class GoldMention(Struct):
    start: int
    end: int
    iri: str | None
    """None for "not in this graph"."""
    also: list[str] = []
    """Other IRIs that count as right. With no `iri`, those that may be linked but need not be."""

    @property
    def right(self) -> set[str]:
        return {normalise(iri) for iri in (self.iri, *self.also)} if self.iri else set()


class GoldDocument(Struct):
    id: str | int
    mentions: list[GoldMention]
    text: str = ""
    complete: bool = True
    """Every mention is labelled, so a link anywhere else is wrong."""
    ignore: list[tuple[int, int]] = []
    """Spans that were left unlabelled."""

    def __post_init__(self) -> None:
        for mention in self.mentions:
            if not 0 <= mention.start < min(mention.end, len(self.text) or mention.end):
                raise ValueError(f"the mention from {mention.start} to {mention.end} is not within the text")

    def ignores(self, start: int, end: int) -> bool:
        return any(first <= start and end <= last for first, last in self.ignore)


def read_gold(path: Path) -> list[GoldDocument]:
    documents = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                documents.append(msgspec.json.decode(line, type=GoldDocument, strict=False))
        except msgspec.DecodeError as error:
            raise FactmillError(
                f"{path}, line {number}: {error}: write each document as "
                '{"id", "text", "mentions": [{"start", "end", "iri"}]}'
            ) from None
    if not documents:
        raise FactmillError(f"{path} holds no documents: write one JSON object on each line")
    return documents
