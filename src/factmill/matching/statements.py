"""From what a group's fields mean to claims in the KB's own terms, each with its probability."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from msgspec.structs import replace

from factmill.kb.known import Known
from factmill.matching.evidence import DRIFT, Facts
from factmill.matching.field_values import ReadValue, read_values, short_forms
from factmill.matching.group import Group
from factmill.matching.mapping import FieldMapping
from factmill.matching.meaning import Meaning
from factmill.matching.profiles import ClassProfile
from factmill.matching.weights import weights
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.linear import Features, probability
from factmill.model.values import Number, Resource, Term, Text
from factmill.pages.records import Value

UNKNOWN_NAME = 0.1
"""What is left of a value's confidence while it is only a text where the KB has entities."""
_JUDGED_ROWS = 100
_MOST_DOUBTED = 30
_PRIOR_ROWS = 2
_PRIOR_SHARE = 0.85
"""Of values that are right, in a field that means its property, before the KB has judged any."""
_SUREST = 0.999


class RowSubject(NamedTuple):
    """The entity that a record is about."""

    iri: str
    probability: float = 1.0
    facts: Facts = MappingProxyType({})
    name: Value | None = None
    """Only of a new entity: where its record names it."""
    agreement: float = 0.0
    disagreement: float = 0.0
    """How strongly the record's values speak for this entity, and against it."""


class Stated(NamedTuple):
    mapping: FieldMapping
    subject: RowSubject
    read: ReadValue
    features: Features
    limit: float
    """The most that its confidence can be."""

    def claim(self) -> Claim:
        """The caller adds the dataset, the rule and the excerpt."""
        source, doubt = self.read.source, UNKNOWN_NAME if self.features.get("unknown_name") else 1
        return Claim(
            self.subject.iri,
            self.mapping.property,
            **self.read.term._asdict(),
            scope=self.read.scope,
            locator=source.locator,
            found=source.shown or source.text,
            confidence=round(min(probability(weights().value, self.features), self.limit) * doubt, 4),
        )


def field_mapping(
    group: Group, meaning: Meaning, profile: ClassProfile, subjects: Mapping[int, RowSubject]
) -> FieldMapping:
    """With how many of the values that it would give the KB confirms."""
    cells, iri = meaning.cells, meaning.info.iri
    known = {
        row: subjects[row].facts[iri] for row in cells.texts if row in subjects and iri in subjects[row].facts
    }
    forms = short_forms(cells, known) if meaning.info.takes_entities else {}
    mapping = FieldMapping(
        cells.column,
        iri,
        round(meaning.probability, 3),
        reading=meaning.comparison.reading,
        short_forms=forms,
    )
    rows = list(known)[:: len(known) // _JUDGED_ROWS + 1]
    counts, confirmed, refuted = Counter[tuple[bool, bool | None]](), set[str](), set[str]()
    for read in read_values(cells, mapping, profile, {row: subjects[row].iri for row in rows}, group.records):
        counts[read.later, is_right := verdict(read, known[read.row], meaning.tally.is_shifted)] += 1
        if read.name and is_right is not None:
            (confirmed if is_right else refuted).add(read.term.object)
    first, later = ((counts[at, True], counts[at, True] + counts[at, False]) for at in (False, True))
    return replace(
        mapping, first=first, later=later, doubted=tuple(sorted(refuted - confirmed)[:_MOST_DOUBTED])
    )


def verdict(read: ReadValue, known: Known, is_shifted: bool) -> bool | None:
    """Whether the KB confirms a value. None if it cannot tell: the name is unknown or the time another."""
    if read.name and read.term.datatype:
        return None
    value = values.read(*read.term)
    if known.match(value):
        return True
    drifted = (
        (read.scope or is_shifted)
        and isinstance(value, Number)
        and known.match(value, values.Tolerance(relative=DRIFT))
    )
    return None if drifted else False


def statements(
    group: Group, mappings: Sequence[FieldMapping], profile: ClassProfile, subjects: Mapping[int, RowSubject]
) -> Iterator[Stated]:
    """`mappings` come likeliest first. Of a record's two fields for one literal, the first has it."""
    iris, taken = {row: subject.iri for row, subject in subjects.items()}, dict[tuple[int, str, str], str]()
    for mapping in mappings:
        if (cells := group.columns.get(mapping.field)) is None:
            continue
        # A property with no facts has been asked for, and that none confirms its values says nothing.
        can_be_checked = any(info.facts for info in group.kb.properties([mapping.property]).values())
        for read in read_values(cells, mapping, profile, iris, group.records):
            if (
                read.name
                or taken.setdefault((read.row, mapping.property, read.scope), mapping.field) == mapping.field
            ):
                subject = subjects[read.row]
                read = _as_known(read, subject.facts.get(mapping.property))
                # Where the page itself shows what names a record, only the entity is in doubt.
                is_named = bool(group.name_column) or subject.probability == 1
                features = read.features | _field_features(mapping, read, subject, can_be_checked)
                limit = min(subject.probability if is_named or subject.name else 1.0, _SUREST)
                yield Stated(mapping, subject, read, features | {"sure_subject": is_named}, limit)


def _as_known(read: ReadValue, known: Known | None) -> ReadValue:
    """A name that the subject's own value bears means that value, and no namesake."""
    is_open = known and read.name and not read.features.get("linked")
    own = known.match(Text(read.name.text)) if known and read.name and is_open else None
    if not isinstance(own, Resource) or own.iri == read.term.object:
        return read
    return read._replace(
        term=Term(own.iri), features=read.features | {"unknown_name": 0, "name_score": 0, "doubted": 0}
    )


def _field_features(
    mapping: FieldMapping, read: ReadValue, subject: RowSubject, can_be_checked: bool
) -> Features:
    right, judged = mapping.later if read.later else mapping.first
    overall = _share(mapping.first[0] + mapping.later[0], mapping.first[1] + mapping.later[1], _PRIOR_SHARE)
    share = min(_share(right, judged, overall if read.later else _PRIOR_SHARE), 0.99)
    return {
        "bias": 1,
        "meaning": math.log(max(mapping.probability, 0.01)),
        "subject": math.log(subject.probability),
        "unchecked": can_be_checked / (1 + judged),
        "corroborated": min(subject.agreement, 1.0),
        "contradicted": min(subject.disagreement, 1.0),
        "confirmed": math.log(share / (1 - share)),
    }


def _share(right: int, judged: int, prior: float) -> float:
    return (min(right, judged) + _PRIOR_ROWS * prior) / (judged + _PRIOR_ROWS)
