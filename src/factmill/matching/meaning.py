"""Which property a field means: its values agree beyond chance, and its label does not speak against it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known, entity_names, known_facts
from factmill.kb.names import words
from factmill.kb.records import Entity, PropertyInfo
from factmill.matching import scales
from factmill.matching.evidence import Comparison, Facts, Tally, worth_comparing
from factmill.matching.group import Cells
from factmill.matching.labels import LabelFit, Stems, covered, property_names, stems
from factmill.matching.profiles import ClassProfile, class_profile
from factmill.matching.readings import has_periods, kind_of, possible_readings
from factmill.matching.resemblance import resemblance
from factmill.matching.vocabulary import can_be_stated
from factmill.matching.weights import weights
from factmill.model.linear import Features, probability
from factmill.model.values import Date, label_time, name_key, without_suffix
from factmill.model.values.labels import topics
from factmill.model.vocab import XSD_YEAR

MEANS_FROM = 0.4
"""The probability from which a field is read as a property."""
_HOPELESS = 0.01
_COMPARED = 100
"""More rows would change a field's agreement by too little to matter."""
_NAMED_FROM = 0.5
_RARE = 0.03
_PROOF = 8
"""The surprise, in nats, at which agreement is about two thirds of a proof."""
_BORROWED = 12
"""Other groups' evidence counts as at most this many rows of a group's own."""
_SEVERAL = 0.9
"""A property takes several values if fewer of its subjects than this have just one."""

PoolKey = tuple[str, Stems]
Pool = Mapping[PoolKey, Mapping[str, Tally]]
"""The evidence of all groups: by language and label, then by property."""


@dataclass
class Meaning:
    """A field, a property, and how likely it is that the one states the other."""

    comparison: Comparison
    tally: Tally
    label: LabelFit
    features: Features = field(default_factory=dict)
    probability: float = 0.0

    @property
    def cells(self) -> Cells:
        return self.comparison.cells

    @property
    def info(self) -> PropertyInfo:
        return self.comparison.info


class FieldEvidence:
    """A group's fields beside the facts of its rows' entities. `subjects` and `facts` are by row."""

    def __init__(
        self,
        fields: Sequence[Cells],
        subjects: Mapping[int, Entity],
        facts: Mapping[int, Facts],
        profile: ClassProfile,
    ) -> None:
        self.fields, self.profile, self._subjects, self._facts = fields, profile, subjects, facts
        self._common = stems(profile.label, fields[0].lang if fields else "")
        self._known: dict[int, dict[str, dict[int, Known]]] = {}
        self.comparisons: dict[tuple[int, str], Comparison | None] = {}

    def pool_key(self, cells: Cells) -> PoolKey:
        return cells.lang.partition("-")[0], property_names(cells.kb, cells.lang).telling(cells.path)

    def label_fits(self, cells: Cells) -> dict[str, LabelFit]:
        names = property_names(cells.kb, cells.lang)
        fits, declared = names.fits(cells.path, self._common), names.equivalents(cells.column)
        return fits | dict.fromkeys(declared, LabelFit(1, 1, declared=True)) if declared else fits

    def compare_all(self) -> "FieldEvidence":
        """Each field with the properties that its rows' entities have, and those that its label names."""
        for cells in self.fields:
            known = self._known_beside(cells)
            named = [iri for iri, fit in self.label_fits(cells).items() if fit.score >= _NAMED_FROM]
            self.compare(cells, [*worth_comparing(cells, known), *named])
        return self

    def compare(self, cells: Cells, properties: Iterable[str]) -> None:
        wanted = sorted(
            {iri for iri in properties if (cells.index, iri) not in self.comparisons and can_be_stated(iri)}
        )
        for iri, info in cells.kb.properties(wanted).items():
            known = self._known_beside(cells).get(iri, {})
            usable = known or self.profile.has(info) or not self.profile.iri
            usable = usable and (info.facts > 0 or _may_fill(cells, info))
            self.comparisons[cells.index, iri] = self._best_reading(cells, info, known) if usable else None

    def _known_beside(self, cells: Cells) -> dict[str, dict[int, Known]]:
        """By property and then by row, for a sample of the rows that have this field."""
        if cells.index not in self._known:
            rows = [row for row in cells.texts if self._facts.get(row)]
            by_property = self._known[cells.index] = {}
            for row in rows[:: len(rows) // _COMPARED + 1]:
                for iri, known in self._facts[row].items():
                    by_property.setdefault(iri, {})[row] = known
        return self._known[cells.index]

    def _best_reading(
        self, cells: Cells, info: PropertyInfo, known: Mapping[int, Known]
    ) -> Comparison | None:
        elsewhere = self.profile.known.get(info.iri, ())
        if kind_of(info):
            options = [
                Comparison(cells, info, typed) for typed in possible_readings(cells, info, known, elsewhere)
            ]
        else:
            options = (
                [Comparison(cells, info)]
                if cells.wordy > 0.3 or not info.takes_entities or not info.facts
                else []
            )
        for option in options:
            option.measure(known)
        best = max(options, key=lambda option: sum(option.grades.values()), default=None)
        if best:
            best.measure_chance(known, elsewhere)
        return best

    def meanings(self, pool: Pool | None = None) -> list[Meaning]:
        """The pairs that have anything in their favour, likeliest first."""
        pooled = {cells.index: (pool or {}).get(self.pool_key(cells), {}) for cells in self.fields}
        own = set(self.comparisons)
        for cells in self.fields:
            self.compare(cells, [iri for iri, tally in pooled[cells.index].items() if tally.exact])
        found = []
        for (index, iri), comparison in self.comparisons.items():
            if comparison is None:
                continue
            tally = comparison.tally()
            if everywhere := pooled[index].get(iri):
                others = everywhere.plus(tally, -1) if (index, iri) in own else everywhere
                tally = tally.plus(others, _BORROWED / (_BORROWED + others.compared))
            label = self.label_fits(comparison.cells).get(iri, LabelFit())
            if tally.agreed > 0.05 * tally.compared or label.score >= _NAMED_FROM:
                found.append(Meaning(comparison, tally, label))
        self.weigh(found)
        return sorted(
            found, key=lambda meaning: (-meaning.probability, meaning.cells.index, meaning.info.iri)
        )

    def weigh(self, found: Sequence[Meaning]) -> None:
        """Give each its features, among them how it stands beside its rivals, and its probability."""
        # Labels in a language that the KB's properties have no names in say nothing, for or against.
        labelled = [cells for cells in self.fields if self.pool_key(cells)[1]]
        understood = sum([bool(self.label_fits(cells)) for cells in labelled]) / max(len(labelled), 1)
        by_field: dict[int, list[Meaning]] = {}
        by_property: dict[str, list[Meaning]] = {}
        for meaning in found:
            by_field.setdefault(meaning.cells.index, []).append(meaning)
            by_property.setdefault(meaning.info.iri, []).append(meaning)
        for meaning in found:
            beside = [other for other in by_property[meaning.info.iri] if _stand_together(meaning, other)]
            meaning.features = (
                _agreement_features(meaning)
                | self._label_features(meaning, understood)
                | self._kind_features(meaning)
                | _rival_features(meaning, by_field[meaning.cells.index], beside)
            )
            if probability(weights().meaning, meaning.features) > _HOPELESS:
                meaning.features["unlike"] = 1 - resemblance(meaning.comparison, self.profile)
            meaning.probability = probability(weights().meaning, meaning.features)

    def _label_features(self, meaning: Meaning, understood: float) -> Features:
        fit, cells, tally = meaning.label, meaning.cells, meaning.tally
        own = self.pool_key(cells)[1]
        # Figures of another year are inexact and lean to one side too, and are the same property.
        is_narrower = fit.of_label < 1 and not label_time(cells.label, cells.lang)
        near = tally.higher + tally.lower
        one_sided = min(abs(tally.higher - tally.lower) / math.sqrt(near + 4) / 3, 1)
        best_named = max((other.score for other in self.label_fits(cells).values()), default=0.0)
        unrelated = bool(own) and not fit.of_name
        kinds = cells.kb.display_names(list(meaning.info.object_types)[:3]).values()
        of_range = max((covered(own, stems(kind, cells.lang)) for kind in kinds), default=0.0)
        return {
            "same_label": fit.of_label == 1 == fit.of_name,
            "of_label": fit.of_label,
            "of_name": fit.of_name,
            "alias": fit.alias,
            "declared": fit.declared,
            "narrower_label": bool(fit.of_name) and fit.of_label < 1,
            "other_and_inexact": is_narrower * understood * near / (tally.exact + near + 1),
            "other_and_one_sided": is_narrower * one_sided,
            # `Land area` is always a little less than the area.
            "part_of_it": is_narrower * (fit.of_name == 1) * one_sided,
            "named_otherwise": max(best_named - fit.score, 0.0) ** 0.5 * bool(fit.of_name),
            "unrelated_label": unrelated * understood,
            "unrelated_literal": unrelated * understood * (not meaning.info.takes_entities),
            "names_the_range": of_range == 1,
            # `Largest city` is a city, but says that it is not just any, and nor is it the capital.
            "narrows_the_range": unrelated and 0 < of_range < 1,
            "names_another": best_named == 1 and fit.score < _NAMED_FROM and of_range < 1,
            "same_label_alone": (fit.of_label == 1 == fit.of_name) / (1 + tally.compared),
        }

    def _kind_features(self, meaning: Meaning) -> Features:
        cells, info, typed = meaning.cells, meaning.info, meaning.comparison.typed
        kind, reading = kind_of(info), meaning.comparison.reading
        first = next(filter(None, map(typed.value, cells.texts)), None) if typed and kind == "date" else None
        rows = [row for row in cells.texts if row in self._subjects][:20]
        own_names = sum([name_key(cells.texts[row]) in _names_of(self._subjects[row]) for row in rows])
        return {
            "of_class": self.profile.has(info),
            "usage": math.sqrt(usage := self.profile.usage(info) if info.facts else 0.5),
            "rare_and_unchecked": (usage < _RARE) / (1 + meaning.tally.agreed),
            "number": kind == "number",
            "date": kind == "date",
            "text": not kind and not info.takes_entities,
            "converted": reading.factor != 1,
            "prose": 0.0 if kind else cells.long_winded,
            "periods": kind == "date" and has_periods(cells),
            # Years fit a founding year better than a founding date, and full dates the reverse.
            "other_precision": isinstance(first, Date)
            and (first.month is None) != (info.datatype == XSD_YEAR),
            "unit_datatype": bool(scales.unit_of(info)) and not info.unit,
            "counting": kind == "number" and cells.counts_rows,
            "own_name": own_names / max(len(rows), 1),
            "dated_label": kind == "date" and "year" in topics(cells.label, cells.lang),
        }


def _may_fill(cells: Cells, info: PropertyInfo) -> bool:
    """With no facts, only its name speaks for a property, and a date under `Published` is no `publisher`."""
    written = {word.removesuffix("s") for word in words(cells.label)}
    is_verbatim = all(word.removesuffix("s") in written for word in words(without_suffix(info.label)))
    return is_verbatim or bool(kind_of(info)) or cells.wordy > 0.5 or "://" in cells.column


def _names_of(entity: Entity) -> frozenset[str]:
    return entity_names(entity.iri, entity.label)


def _agreement_features(meaning: Meaning) -> Features:
    tally = meaning.tally
    rows = tally.compared + 1
    beyond_chance = max(tally.agreed - tally.by_chance, 0.0) / rows
    proven = (1 - math.exp(-max(tally.surprise, 0.0) / _PROOF)) * min(beyond_chance / 0.3, 1)
    return {
        "bias": 1,
        "agreement": math.sqrt(max(tally.agreement, 0.0)),
        "beyond_chance": beyond_chance,
        "exact": tally.exactness,
        "support": math.log1p(min(max(tally.distinct, 0.0), 30)),
        "surprise": math.log1p(min(max(tally.surprise, 0.0), 40)),
        "refuted": math.log1p(min(tally.compared, 16)) * max(1 - tally.agreement / 0.25, 0.0),
        "proven": proven,
        # Names recur in many roles, but a number or a date that is the same to the digit is the same thing.
        "same_figures": proven * tally.exactness * (meaning.comparison.typed is not None),
        "unchecked": 1 / rows,
    }


def _stand_together(one: Meaning, other: Meaning) -> bool:
    """Two labels that are never in one record are two words for one thing, and no rivals."""
    shared = one.cells.texts.keys() & other.cells.texts.keys()
    return 2 * len(shared) >= len(one.cells.texts)


def _rival_features(meaning: Meaning, of_field: list[Meaning], of_property: list[Meaning]) -> Features:
    tally, score = meaning.tally, meaning.label.score
    alike = [other for other in of_field if kind_of(other.info) == kind_of(meaning.info)]
    single = meaning.comparison.typed is not None or meaning.info.single_share >= _SEVERAL
    elsewhere = max(other.tally.agreement for other in of_property) - tally.agreement
    return {
        "relative_support": tally.agreed / (max(other.tally.agreed for other in alike) + 1),
        "better_property": max(other.tally.agreement for other in alike) - tally.agreement,
        "better_named_property": max(other.label.score for other in alike) - score,
        "better_field": elsewhere,
        "better_field_for_one_value": elsewhere * single,
        "less_exact_field": max(other.tally.exactness for other in of_property) - tally.exactness,
        "better_named_field": max(other.label.score for other in of_property) - score,
    }


def chosen(meanings: Sequence[Meaning], least: float = MEANS_FROM) -> list[Meaning]:
    """Of two fields that fit one property the better takes it, unless the property has several values."""
    kept: list[Meaning] = []
    confirmed = {m.cells.index for m in meanings if m.probability >= least and m.tally.exactness > 0.5}
    for meaning in meanings:
        # `Published` is not also the publisher, if the KB shows that it is the date.
        if meaning.cells.index in confirmed and not meaning.info.facts:
            continue
        if meaning.probability >= least and not any(_repeats(meaning, other) for other in kept):
            kept.append(meaning)
    return kept


def _repeats(meaning: Meaning, better: Meaning) -> bool:
    """A town and a state may both be where a museum is, but it has only one height."""
    several = (
        meaning.comparison.typed is None
        and meaning.info.single_share < _SEVERAL
        and meaning.tally.agreement > 0.4
    )
    if meaning.info.iri != better.info.iri or several:
        return False
    times = {label_time(one.cells.label, one.cells.lang) for one in (meaning, better)}
    return len(times - {""}) < 2 and _stand_together(meaning, better)


def field_evidence(
    kb: KnowledgeBase, fields: Sequence[Cells], subjects: Mapping[int, str], class_iri: str | None = None
) -> FieldEvidence:
    """For rows whose entities are known. The class is their commonest, unless it is given."""
    entities = kb.entities(subjects.values())
    by_row = {row: entities[iri] for row, iri in subjects.items() if iri in entities}
    if class_iri is None:
        classes = Counter(iri for entity in by_row.values() for iri in entity.types)
        class_iri = min(
            classes, key=lambda iri: (-classes[iri], class_profile(kb, iri).size, iri), default=""
        )
    facts = known_facts(kb, {entity.iri for entity in by_row.values()})
    known = {row: facts.get(entity.iri, {}) for row, entity in by_row.items()}
    return FieldEvidence(fields, by_row, known, class_profile(kb, class_iri)).compare_all()
