"""The groups of claims that trust is learned for, and the counts that it is learned from."""

from collections import Counter
from typing import NamedTuple

from factmill.model.claim import Claim


class Group(NamedTuple):
    """Claims read in one way, such as a table's column. With empty fields at its end, a wider group."""

    extractor: str
    misfit: bool = False
    """Its values could not take the KB's form, such as text that names no entity. They fare differently."""
    source: str = ""
    property: str = ""
    rule: str = ""

    @classmethod
    def of(cls, claim: Claim, misfit: bool = False) -> "Group":
        return cls(claim.extractor, misfit, claim.source, claim.predicate, claim.rule)

    def lineage(self) -> list["Group"]:
        """From its extractor down to itself, through its source and its property."""
        extractor = Group(self.extractor, self.misfit)
        source = extractor._replace(source=self.source)
        return list(dict.fromkeys((extractor, source, self._replace(rule=""), self)))


class Reading(NamedTuple):
    """How a group writes its numbers and dates. What is left open goes by each claim's language."""

    decimal: str = ""
    day_first: bool | None = None
    factor: float | None = None
    """From its figures to the KB's, if the KB confirms any."""


class Verdict(NamedTuple):
    group: Group
    percent: int
    """The confidence that the claim came with. Whole numbers add up the same in any order."""
    right: bool


Verdicts = Counter[Verdict]
