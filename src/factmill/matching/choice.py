"""Which of a group's weighed meanings are taken."""

from collections.abc import Sequence

from factmill.matching import scales
from factmill.matching.meaning import MEANS_FROM
from factmill.matching.rivalry import SEVERAL, Meaning, stand_together
from factmill.model.values import label_time

_TIE = 0.02


def chosen(meanings: Sequence[Meaning]) -> list[Meaning]:
    """Of two fields that fit one property the better takes it, unless the property has several values."""
    kept: list[Meaning] = []
    confirmed = {m.cells.index for m in meanings if m.probability >= MEANS_FROM and m.tally.exactness > 0.5}
    for meaning in meanings:
        # `Published` is not also the publisher, if the KB shows that it is the date.
        if meaning.cells.index in confirmed and not meaning.info.facts:
            continue
        if meaning.probability >= MEANS_FROM and not any(_repeats(meaning, other) for other in kept):
            kept.append(meaning)
    return kept


def principal(meanings: Sequence[Meaning]) -> list[Meaning]:
    """For each field the one property that a person would name, if any.

    Of two that fit about as well, that is the one whose unit the KB states.
    """
    best: dict[int, Meaning] = {}
    for meaning in sorted(meanings, key=lambda m: -m.probability - _TIE * bool(scales.unit_of(m.info))):
        best.setdefault(meaning.cells.index, meaning)
    return chosen(list(best.values()))


def _repeats(meaning: Meaning, better: Meaning) -> bool:
    """A town and a state may both be where a museum is, but it has only one height."""
    several = (
        meaning.comparison.typed is None
        and meaning.info.single_share < SEVERAL
        and meaning.tally.agreement > 0.4
    )
    if meaning.info.iri != better.info.iri or several:
        return False
    times = {label_time(one.cells.label, one.cells.lang) for one in (meaning, better)}
    return len(times - {""}) < 2 and stand_together(meaning, better)
