"""From what a group's fields mean to claims in the KB's own terms, each with its probability."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple

from msgspec.structs import replace

from factmill.kb.known import Known
from factmill.matching.evidence import DRIFT, Facts
from factmill.matching.field_values import ReadValue, read_values
from factmill.matching.group import Group
from factmill.matching.mapping import FieldMapping
from factmill.matching.profiles import ClassProfile
from factmill.matching.rivalry import Meaning
from factmill.matching.short_forms import short_forms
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
_TESTED = 10
_PRIOR_SHARE = 0.85
"""Of values that are right, in a field that means its property, before the KB has judged any."""
_SUREST = 0.999
_SEVERAL = 0.95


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
    reads = read_values(cells, mapping, profile, {row: subjects[row].iri for row in rows}, group.records)
    # Populations and most other figures grow, so a field that runs ahead of the KB is the newer of the two.
    is_newer = meaning.tally.is_shifted and meaning.tally.higher > meaning.tally.lower
    verdicts = ((read, verdict(read, known[read.row], is_newer)) for read in reads)
    judged = [(read, right) for read, right in verdicts if right is not None]
    named = Counter((read.term.object, right) for read, right in judged if read.name)
    # One refutation is an accident, which the field's own counts cover. They leave the doubted values out.
    refuted = (
        iri for (iri, right), count in named.most_common() if not right and count > max(named[iri, True], 1)
    )
    doubted = sorted(islice(refuted, _MOST_DOUBTED))
    counts = Counter((read.later, right) for read, right in judged if read.term.object not in doubted)
    first, later = ((counts[at, True], counts[at, True] + counts[at, False]) for at in (False, True))
    return replace(mapping, first=first, later=later, doubted=tuple(doubted))


def verdict(read: ReadValue, known: Known, is_newer: bool) -> bool | None:
    """Whether the KB confirms a value. None if it cannot tell: the name is unknown or the time another."""
    if read.name and read.term.datatype:
        return None
    value = values.read(*read.term)
    if known.match(value):
        return True
    is_dated = is_newer or read.scope or any(fact.scope for fact in known.facts)
    drifted = is_dated and isinstance(value, Number) and known.match(value, values.Tolerance(relative=DRIFT))
    return None if drifted else False


def statements(
    group: Group,
    mappings: Sequence[FieldMapping],
    profile: ClassProfile,
    subjects: Mapping[int, RowSubject],
    *,
    one_by_one: bool = False,
) -> Iterator[Stated]:
    """`mappings` come likeliest first. Of a record's two fields for one literal, the first has it.

    With `one_by_one`, a row is one item of a list, and not all that the field says of its subject.
    """
    iris, taken = {row: subject.iri for row, subject in subjects.items()}, dict[tuple[int, str, str], str]()
    for mapping in mappings:
        if (cells := group.columns.get(mapping.field)) is None:
            continue
        # A property with no facts has been asked for, and that none confirms its values says nothing.
        can_be_checked = any(info.facts for info in group.kb.properties([mapping.property]).values())
        reads = read_values(cells, mapping, profile, iris, group.records)
        reads = [_as_known(read, subjects[read.row].facts.get(mapping.property)) for read in reads]
        at_odds = set() if one_by_one else _at_odds(reads, subjects, mapping.property, profile)
        for read in reads:
            if (
                read.name
                or taken.setdefault((read.row, mapping.property, read.scope), mapping.field) == mapping.field
            ):
                subject = subjects[read.row]
                # Where the page itself shows what names a record, only the entity is in doubt.
                is_named = bool(group.name_column) or one_by_one or subject.probability == 1
                features = read.features | _field_features(mapping, read, subject, can_be_checked)
                limit = min(subject.probability if is_named or subject.name else 1.0, _SUREST)
                yield Stated(
                    mapping,
                    subject,
                    read,
                    features | {"sure_subject": is_named, "at_odds": read.row in at_odds},
                    limit,
                )


def _at_odds(
    reads: Sequence[ReadValue], subjects: Mapping[int, RowSubject], property: str, profile: ClassProfile
) -> set[int]:
    """The rows whose cell has none of the entities that the KB gives, of a property that takes several.

    A fuller list has the known ones too. Such a cell is more often about something else, as the language of
    a country's song is, and its values would pass as additions.
    """
    info = profile.kb.properties([property]).get(property)
    known = {read.row: own for read in reads if read.name and (own := subjects[read.row].facts.get(property))}
    several = {
        row for row, own in known.items() if len(own.entities) > 1 or (info and info.single_share < _SEVERAL)
    }
    return several - {
        read.row
        for read in reads
        if read.row in known and not known[read.row].entities.isdisjoint((read.term.object, *read.around))
    }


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
    tested = judged / (judged + _TESTED)
    return {
        "bias": 1,
        "meaning": math.log(max(mapping.probability, 0.01)),
        "subject": math.log(subject.probability),
        "unchecked": can_be_checked / (1 + judged),
        "corroborated": min(subject.agreement, 1.0),
        "contradicted": min(subject.disagreement, 1.0),
        "confirmed": math.log(share / (1 - share)),
        # The more values the KB has judged, the more their share counts, and the less all else.
        "well_confirmed": tested * math.log(share / (1 - share)),
        "untested_meaning": (1 - tested) * math.log(max(mapping.probability, 0.01)),
    }


def _share(right: int, judged: int, prior: float) -> float:
    return (min(right, judged) + _PRIOR_ROWS * prior) / (judged + _PRIOR_ROWS)
