"""How a group is understood: this field names things of this class. Entities and properties follow."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

from factmill.matching.candidates import own_link
from factmill.matching.choice import chosen
from factmill.matching.classes import beginnings, class_shares
from factmill.matching.group import Cells, Group
from factmill.matching.identifiers import keyed_rows
from factmill.matching.mapping import GroupMapping
from factmill.matching.meaning import FieldEvidence
from factmill.matching.profiles import class_profile
from factmill.matching.rivalry import Meaning
from factmill.matching.row_entities import LINK_FROM, RowEntities
from factmill.matching.statements import field_mapping
from factmill.matching.weights import weights
from factmill.model.linear import Features, probability

ACCEPT_FROM = 0.3
"""The probability from which a group is read."""

_SAMPLE = 32
_NAME_FIELDS = 4
_LEAST_SHARE = 0.2
_LEAST_NAMES = 1.3
"""One known name, even under a label that names its class, shows nothing."""
_MOST_TRIED = 3
_TELLING = 0.25
"""The agreement from which a field helps to choose between entities."""
_LEAST_SURE = 6
_LONG = 1000
_LEAST_KNOWN = 24
"""In a long group, this many rows with a known name stand in for rows with a link or a key."""


class Interpretation:
    """Names choose the entities, whose facts choose the properties, whose values choose the entities anew."""

    def __init__(self, group: Group, entities: RowEntities) -> None:
        self.group, self.entities = group, entities
        self.names, self.profile = entities.names, class_profile(group.kb, entities.class_iri)
        self._others = [cells for cells in group.fields() if not _repeats(cells, self.names)]
        self.meanings: list[Meaning] = []
        self.features: Features = {}
        self.probability = 0.0

    def weigh(self) -> None:
        self.settle()
        self.features = self._name_features() | self._group_features()
        self.probability = probability(weights().group, self.features)

    def is_hopeless(self) -> bool:
        """Whether it would be declined even if its names were taken kindly and its fields agreed well."""
        self.entities.rank()
        inside = [best for best in self.entities.best(LINK_FROM / 3).values() if best.features["in_class"]]
        fields = min(len(self.group.fields()) - 1, 2)
        kindly = {
            "linked": sum(math.sqrt(best.probability) for best in inside) / len(self.entities.candidates),
            "entities": math.log1p(min(len(inside), 30)),
            "agreeing_fields": math.sqrt(0.8 * fields * math.log1p(min(len(inside), 20))),
        }
        return (
            probability(weights().group, self._name_features() | self._group_features() | kindly)
            < ACCEPT_FROM
        )

    def settle(self) -> None:
        self.entities.rank()
        guessed = self._evidence(LINK_FROM / 3).compare_all().meanings()
        telling = [m for m in guessed if m.tally.agreement >= _TELLING and m.probability > 0.03]
        self.entities.rank([(meaning.comparison, meaning.tally.agreement) for meaning in telling])
        self.evidence = self._evidence(LINK_FROM)
        for meaning in guessed:
            if meaning.probability > 0.003:
                self.evidence.compare(meaning.cells, [meaning.info.iri])
        self.meanings = self.evidence.meanings()

    def mapping(self) -> GroupMapping:
        subjects = self.entities.subjects()
        fields = [field_mapping(self.group, one, self.profile, subjects) for one in chosen(self.meanings)]
        for field in fields:
            # A field that the KB cannot confirm is only as sure as the group is.
            field.probability = round(field.probability * self.probability ** (1 / (1 + field.first[0])), 3)
        return GroupMapping(
            class_iri=self.profile.iri,
            names=self.names.column,
            probability=round(self.probability, 3),
            known=round(len(subjects) / len(self.entities.candidates), 2),
            fields=fields,
        )

    def _evidence(self, least: float) -> FieldEvidence:
        best = self.entities.best(least)
        return FieldEvidence(
            self._others,
            {row: candidate.entity for row, candidate in best.items()},
            {row: self.entities.facts(candidate) for row, candidate in best.items()},
            self.profile,
        )

    def _name_features(self) -> Features:
        candidates = self.entities.candidates
        inside = [best for best in self.entities.best().values() if best.features["in_class"]]
        named = (
            max((c.features["cell_covered"] ** 2 for c in found if c.features["in_class"]), default=0.0)
            for found in candidates.values()
        )
        distinct = len({best.entity.iri for best in inside})
        return {
            "bias": 1,
            "linked": sum(best.probability for best in inside) / len(candidates),
            "named": sum(named) / len(candidates),
            "exact": sum(best.features["full_name"] for best in inside) / len(candidates),
            "entities": math.log1p(min(distinct, 30)),
            "repeated_entities": 1 - distinct / max(len(inside), 1),
        }

    def _group_features(self) -> Features:
        names, label = self.names, beginnings(self.profile.label)
        best = {m.cells.index: m.tally for m in reversed(self.meanings) if m.probability > 0.2}
        strength = sorted(
            (t.agreement * math.log1p(min(t.distinct, 20)) for t in best.values()), reverse=True
        )
        earlier = (
            c for c in self.group.fields() if c.index < names.index and c.distinct >= min(names.distinct, 0.9)
        )
        return {
            "distinct": names.distinct,
            "filled": len(names.texts) / len(self.group.records),
            "agreeing_fields": math.sqrt(sum(strength[:3])),
            "class_in_label": bool(label & beginnings(names.label)),
            "class_in_title": bool(label & beginnings(self.group.title)),
            "earlier_names": names.column != self.group.name_column
            and any(len(c.texts) >= 0.9 * len(names.texts) and c.wordy > 0.7 for c in earlier),
            "no_class": not self.profile.iri,
        }


def _repeats(cells: Cells, names: Cells) -> bool:
    """Such a field agrees with whatever the names led to, as small letters do beside the capitals."""
    rows = islice(names.texts.items(), _SAMPLE)
    return all(cells.texts.get(row, "").casefold() == name.casefold() for row, name in rows)


def interpret(group: Group) -> Interpretation | None:
    """The best way to understand a group. None when unsure, as for most tables on the web."""
    best = max(interpretations(group), key=lambda one: one.probability, default=None)
    if best is None or best.probability < ACCEPT_FROM:
        return None
    if best.entities.extend():
        best.settle()
    return best


def interpretations(group: Group, *, hopeless: bool = False) -> Iterator[Interpretation]:
    """The few pairs of field and class that names make plausible, each tried on a sample of rows.

    The `hopeless` ones are needed only to fit the weights.
    """
    fields = _name_fields(group)
    keyed = keyed_rows(group) if fields else {}
    options = []
    for names in fields:
        rows = _sample(names, keyed if names is fields[0] else {})
        shares = class_shares(
            names, rows, keyed if names is fields[0] else {}, group.title, leading=names is fields[0]
        )
        least = max(
            _LEAST_SHARE, 0.6 * max(shares.values(), default=0.0), 0 if keyed else _LEAST_NAMES / len(rows)
        )
        options += [
            (share * names.distinct, names, iri, rows) for iri, share in shares.items() if share >= least
        ]
    options.sort(key=lambda option: -option[0])
    for _, names, class_iri, rows in options[:_MOST_TRIED]:
        entities = RowEntities(names, class_iri, rows, keyed if names is fields[0] else {}, trial=True)
        found = Interpretation(group, entities)
        if hopeless or not found.is_hopeless():
            found.weigh()
            yield found


def _name_fields(group: Group) -> list[Cells]:
    """Those of mostly different words, the one that the page shows as the name first."""
    least = max(2, 0.3 * len(group.records))
    fields = sorted(group.fields(), key=lambda cells: cells.column != group.name_column)
    named = (c for c in fields if len(c.texts) >= least and c.distinct >= 0.4 and c.wordy >= 0.5)
    return [cells for cells, _ in zip(named, range(_NAME_FIELDS), strict=False)]


def _sample(names: Cells, keyed: Mapping[int, str]) -> list[int]:
    """Where the KB has few of the rows, but surely has those, they stand for the group."""
    rows = list(names.texts)
    if len(rows) <= 2 * _LEAST_SURE:
        return rows
    links = names.linked(rows)
    typed = {iri for iri, entity in names.kb.entities(links.values()).items() if entity.types}
    sure = [
        row for row in rows if row in keyed or ((link := own_link(names, row)) and links.get(link) in typed)
    ]
    if len(sure) < _LEAST_SURE and len(rows) > _LONG:
        bearers = names.kb.candidates(names.texts.values())
        named = [row for row in rows if names.texts[row] in bearers]
        sure = named if len(named) >= _LEAST_KNOWN else sure
    rows = sure if _LEAST_SURE <= len(sure) < len(rows) / 2 else rows
    return rows[:: (len(rows) - 1) // _SAMPLE + 1]
