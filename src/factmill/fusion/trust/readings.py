"""How a group writes its numbers and dates, from counts that add up the same however it is sharded."""

from collections import Counter
from dataclasses import dataclass, field

from factmill.fusion.trust.conforming import typed_value
from factmill.fusion.trust.groups import GroupNotation
from factmill.kb.known import Known
from factmill.kb.records import PropertyInfo
from factmill.matching import scales
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.values import Notation, Number, Text
from factmill.model.values.notation import majority

_MARKS = (".", ",")


@dataclass
class ReadingCounts:
    """Each count is by what is counted, and then by the answer."""

    counts: Counter[tuple[str, object]] = field(default_factory=Counter)

    def add(self, claim: Claim, info: PropertyInfo, known: Known | None, notation: Notation) -> None:
        """`notation` is that of the claim's language."""
        if isinstance(values.value_of(claim), Text):
            own = values.column_notation([claim.object])
            self.counts.update(
                [("mark", own.decimal), ("order", own.day_first), ("language", notation.decimal)]
            )
        if known is None:
            return
        for mark in _MARKS:
            number = typed_value(claim, info, notation._replace(decimal=mark))
            if isinstance(number, Number):
                factors = scales.fitting_factors(number, known.values, scales.unit_of(info))
                self.counts.update([("compared", mark), *((mark, factor) for factor in factors)])

    def reading(self) -> GroupNotation:
        """The group's unambiguous values settle the decimal mark, else the KB's numbers do."""
        counts = self.counts
        point = majority(counts["mark", "."], counts["mark", ","])
        shown = "" if point is None else "." if point else ","
        day_first = majority(counts["order", True], counts["order", False])
        factors = {mark: self._factor(mark) for mark in _MARKS}
        support = {mark: counts[mark, factors[mark]] for mark in _MARKS}
        best = shown or max(_MARKS, key=lambda m: (support[m], counts["language", m], factors[m] == 1))
        if not support[best]:
            return GroupNotation(shown, day_first)
        tested = support["."] != support[","] or factors["."] != factors[","]
        return GroupNotation(best if tested else shown, day_first, factors[best])

    def _factor(self, mark: str) -> float:
        support = {factor: self.counts[mark, factor] for factor in scales.FACTORS}
        return scales.best_factor(support, self.counts["compared", mark])
