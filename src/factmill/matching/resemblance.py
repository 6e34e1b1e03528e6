"""Whether values look like those that a property usually has, where no fact can confirm them."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from factmill.kb.records import PropertyInfo
from factmill.linking.resolve import resolver
from factmill.matching.evidence import Comparison
from factmill.matching.group import split
from factmill.matching.profiles import ClassProfile
from factmill.model.values import Date, Number, Text, Value

_ROWS = 10
_LEAST_KNOWN = 3
_WIDER = 3.0
"""A number may be this many times beyond the sample's ends."""
_YEARS_WIDER = 30
_FILE_ENDING = re.compile(r"\.(?:svg|png|jpe?g|gif|ogg|pdf)$", re.I)
_RUNS = ((re.compile(r"[^\W\d_]+(?:[ '’.,&-]+[^\W\d_]+)*\.?"), "a"), (re.compile(r"\d+"), "0"))


def resemblance(comparison: Comparison, profile: ClassProfile) -> float:
    """The share of a field's cells that could be values of the property."""
    cells, info = comparison.cells, comparison.info
    rows = list(cells.texts)[:: len(cells.texts) // _ROWS + 1]
    if not info.facts:
        return 1.0
    if comparison.typed:
        is_usual = usual_values(profile, info.iri)
        usual = [(value := comparison.typed.value(row)) is not None and is_usual(value) for row in rows]
    elif info.takes_entities:
        usual = [
            any(entity_fit(profile, info, sorted(cells.naming(row).entities)[:30]).values()) for row in rows
        ]
    else:
        is_usual = usual_values(profile, info.iri)
        usual = [
            any(is_usual(Text(text)) for text in (cells.texts[row], *split(cells.texts[row])[:1]))
            for row in rows
        ]
    return sum(usual) / len(usual)


def entity_fit(profile: ClassProfile, info: PropertyInfo, iris: Sequence[str]) -> dict[str, bool | None]:
    """Whether each is of a class that the property takes. None if it has none, unless that is usual."""
    wanted = resolver(profile.kb).use.classes(info.iri)
    untyped = True if sum(info.object_types.values()) < 0.5 * info.facts else None
    classes = profile.kb.classes_of(iris)
    return (
        {iri: not wanted.isdisjoint(own) if own else untyped for iri, own in classes.items()}
        if wanted
        else dict.fromkeys(classes, True)
    )


@lru_cache(maxsize=4096)
def usual_values(profile: ClassProfile, property: str) -> Callable[[Value], bool]:
    """A test for literals: a number of the usual size, a date of the usual time, a text of the usual form."""
    known = [value for own in profile.known.get(property, ()) for value in own.values]
    amounts = [float(value.amount) for value in known if isinstance(value, Number)]
    years = [value.year for value in known if isinstance(value, Date)]
    forms = {_form(value.text) for value in known if isinstance(value, Text)}
    # The fewer there are, the less their ends say.
    slack = 1 + 30 / max(len(known), 1)

    def is_usual(value: Value) -> bool:
        if len(known) < _LEAST_KNOWN:
            return True
        if isinstance(value, Number) and amounts:
            low, high, wider = min(amounts), max(amounts), _WIDER * slack
            return min(low / wider, low * wider) <= value.amount <= max(high * wider, high / wider)
        if isinstance(value, Date) and years:
            return min(years) - _YEARS_WIDER * slack <= value.year <= max(years) + _YEARS_WIDER * slack
        return _form(value.text) in forms if isinstance(value, Text) and forms else True

    return is_usual


def _form(text: str) -> tuple[str, int]:
    """`LFPG` and `EGLL` have one form, and so have all names. A short code's length counts."""
    length = len(text) if len(text) <= 6 and not any(map(str.islower, text)) else 0
    if ending := _FILE_ENDING.search(text):
        return ending[0][:1], 0
    for run, mark in _RUNS:
        text = run.sub(mark, text)
    return text[:3], length
