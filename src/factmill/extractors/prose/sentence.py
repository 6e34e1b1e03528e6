"""A page as the learner and the reader see it: sentences of tokens, some of them ends of facts."""

from typing import Literal

from msgspec import Struct

DATE, NUMBER, UNKNOWN, UNTYPED = "date", "number", "name", "thing"
"""The kinds of end that are neither a class nor a dimension such as `length`."""

LEAD = 12
"""So many sentences at the start of a page are dense in facts. Of the rest, most are passed over."""
BY_ANOTHER_NAME, BY_A_DEMONYM = "by another name", "by a demonym"
"""The traits of a name that is no part of its entity's label, such as "Italian" for Italy."""

Way = Literal["name", "value", "pronoun", "noun", "topic"]
"""How a sentence has an end. The page's `topic` goes unsaid."""


class End(Struct, array_like=True, gc=False):
    """What could be the subject or the object of a fact."""

    thing: str
    """An entity's IRI, a value's lexical form, or the text of a name that the KB lacks."""
    kind: str
    way: Way
    start: int
    end: int
    """In the page's text."""
    place: int = -1
    """Among the sentence's tokens, or -1 if it goes unsaid."""
    link: float = 1.0
    """The probability that the name means this entity."""
    person: bool | None = False
    """None if the KB does not tell."""
    traits: tuple[str, ...] = ()
    """Features of the thing itself, such as its classes and the words of its name."""
    words: frozenset[str] = frozenset()
    """The longer ones of its label."""
    datatype: str = ""
    unit: str = ""
    head: str = ""
    """The stem of the word that a name most likely tells its sort by."""

    @property
    def is_entity(self) -> bool:
        return self.way != "value" and self.kind != UNKNOWN

    @property
    def token(self) -> str:
        return f"<{self.kind}>"


class Sentence(Struct, array_like=True, gc=False):
    start: int
    end: int
    tokens: list[str]
    """Each end that is said is one token."""
    ends: list[End]
    """In order, an unsaid one first."""
    number: int = 0
    """Among the sentences of the page."""
    stands_for: int = 1
    """In a sample, how many sentences."""


class PageOutline(Struct, array_like=True, gc=False):
    key: str
    language: str = ""
    topic: str = ""
    """The `thing` that it is about, if any."""
    sentences: list[Sentence] = []
