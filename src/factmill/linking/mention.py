"""What the linker answers with."""

from msgspec import Struct

Span = tuple[int, int]


class Choice(Struct, gc=False, omit_defaults=True):
    """An entity that a name may stand for."""

    iri: str
    label: str
    score: float
    """The probability that it is the one meant."""
    parts: dict[str, float] = {}
    """If asked for: what each family of evidence (prior, name, description, …) adds to its log odds."""


class Mention(Struct, gc=False):
    start: int
    end: int
    """In code points, the end exclusive."""
    text: str
    iri: str | None
    """None for "not in this graph"."""
    score: float
    """The probability that the answer is right, be it an entity or None. For slang, the share of votes."""
    candidates: list[Choice]
    """The best first, whether or not it was good enough, and then the runners-up."""
    slang: bool = False
    """`iri` is a sense of a slang term, and the candidates' labels are definitions."""
    type: str = ""
    """The class that a recogniser gave the span."""
