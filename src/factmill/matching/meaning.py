"""Which property a field means: its values agree beyond chance, and its label does not speak against it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import Known, entity_names, known_facts
from factmill.kb.names import words
from factmill.kb.records import Entity, PropertyInfo
from factmill.matching.evidence import Comparison, Facts, Tally, worth_comparing
from factmill.matching.group import Cells
from factmill.matching.labels import (
    LabelFit,
    Stems,
    covered,
    property_names,
    singles_one_out,
    stems,
    turns_around,
)
from factmill.matching.profiles import ClassProfile, class_profile
from factmill.matching.readings import has_periods, kind_of, possible_readings
from factmill.matching.resemblance import resemblance
from factmill.matching.rivalry import (
    Meaning,
    agreement_features,
    could_be_subject,
    of_another,
    rival_features,
    stand_together,
)
from factmill.matching.short_forms import short_forms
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
_EXPLAINED = 0.25
_MANY_RECORDS = 5
_RARE = 0.03
_REPEATING = 0.5
_DENSE = 10
"""Values for each subject."""
_BORROWED = 12
"""Other groups' evidence counts as at most this many rows of a group's own."""

PoolKey = tuple[str, Stems]
Pool = Mapping[PoolKey, Mapping[str, Tally]]
"""The evidence of all groups: by language and label, then by property."""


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
        self._named: dict[int, float] = {}
        self._fits: dict[int, dict[str, LabelFit]] = {}
        self.comparisons: dict[tuple[int, str], Comparison | None] = {}

    def pool_key(self, cells: Cells) -> PoolKey:
        return cells.lang.partition("-")[0], property_names(cells.kb, cells.lang).telling(cells.path)

    def label_fits(self, cells: Cells) -> dict[str, LabelFit]:
        if cells.index not in self._fits:
            names = property_names(cells.kb, cells.lang)
            declared = dict.fromkeys(names.equivalents(cells.column), LabelFit(1, 1, declared=True))
            self._fits[cells.index] = names.fits(cells.path, self._common) | declared
        return self._fits[cells.index]

    def compare_all(self) -> "FieldEvidence":
        """Each field with the properties that its rows' entities have, and those that its label names."""
        for cells in self.fields:
            # A label that one record of many has is read only for what it says, or as it is in other groups.
            is_stray = len(cells.texts) == 1 and len(self._facts) >= _MANY_RECORDS
            known = {} if is_stray else self._known_beside(cells)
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
        if best and self._may_abbreviate(best) and (forms := short_forms(cells, known)):
            best = Comparison(cells, info, short_forms=forms)
            best.measure(known)
        if best:
            best.measure_chance(known, elsewhere)
        return best

    def _may_abbreviate(self, comparison: Comparison) -> bool:
        """Any two fields with few values go together somehow, so a label or some names must agree first."""
        grades, cells = comparison.grades.values(), comparison.cells
        if (
            not comparison.info.takes_entities
            or cells.distinct > _REPEATING
            or sum(grades) > 0.8 * len(grades)
        ):
            return False
        named = self.label_fits(cells).get(comparison.info.iri, LabelFit()).score >= _NAMED_FROM
        return named or sum(grades) > 0.3 * len(grades)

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
            label = self.label_fits(comparison.cells).get(iri, LabelFit())
            if _is_ruled_out(comparison, tally, label):
                continue
            if everywhere := pooled[index].get(iri):
                others = everywhere.plus(tally, -1) if (index, iri) in own else everywhere
                tally = tally.plus(others, _BORROWED / (_BORROWED + others.compared))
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
        # In a table of a song contest, the language beside a country is that of its song.
        explained = {m.cells.index for m in found if m.tally.agreement > _EXPLAINED}
        others = (c for c in self.fields if c.index not in explained and not c.is_named)
        subjects = [cells for cells in others if could_be_subject(cells, self._subjects)]
        for meaning in found:
            beside = [other for other in by_property[meaning.info.iri] if stand_together(meaning, other)]
            meaning.features = (
                agreement_features(meaning)
                | self._label_features(meaning, understood)
                | self._kind_features(meaning)
                | rival_features(meaning, by_field[meaning.cells.index], beside)
                | {"of_other_subject": of_another(meaning, subjects)}
            )
            if probability(weights().meaning, meaning.features) > _HOPELESS:
                meaning.features["unlike"] = 1 - resemblance(meaning.comparison, self.profile)
            meaning.probability = probability(weights().meaning, meaning.features)

    def _best_named(self, cells: Cells) -> float:
        """How well the label names any property that the class has."""
        if cells.index not in self._named:
            fits, profile = self.label_fits(cells), self.profile
            own = (
                iri for iri, info in cells.kb.properties(fits).items() if profile.has(info) or not profile.iri
            )
            self._named[cells.index] = max((fits[iri].score for iri in own), default=0.0)
        return self._named[cells.index]

    def _label_features(self, meaning: Meaning, understood: float) -> Features:
        fit, cells, tally = meaning.label, meaning.cells, meaning.tally
        own = self.pool_key(cells)[1]
        # Figures of another year are inexact and lean to one side too, and are the same property.
        is_narrower = fit.of_label < 1 and not label_time(cells.label, cells.lang)
        near = tally.higher + tally.lower
        one_sided = min(abs(tally.higher - tally.lower) / math.sqrt(near + 4) / 3, 1)
        inexact = near / (tally.exact + near + 1)
        best_named = self._best_named(cells)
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
            "other_and_inexact": is_narrower * understood * inexact,
            "other_and_one_sided": is_narrower * one_sided * min(2 * inexact, 1),
            # `Land area` is always a little less than the area.
            "part_of_it": is_narrower * (fit.of_name == 1) * one_sided,
            "named_otherwise": max(best_named - fit.score, 0.0) ** 0.5 * bool(fit.of_name),
            "unrelated_label": unrelated * understood,
            "unrelated_literal": unrelated * understood * (not meaning.info.takes_entities),
            "names_the_range": of_range == 1,
            # `Largest city` is a city, but says that it is not just any, and nor is it the capital.
            "narrows_the_range": unrelated and 0 < of_range < 1,
            "singles_one_out": unrelated and meaning.info.takes_entities and singles_one_out(cells.label),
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
            "counting": kind == "number" and cells.counts_rows,
            "own_name": own_names / max(len(rows), 1),
            "dated_label": kind == "date" and "year" in topics(cells.label, cells.lang),
        }


def _is_ruled_out(comparison: Comparison, tally: Tally, label: LabelFit) -> bool:
    """By its label, or as agreement that any column of such names would have."""
    info = comparison.info
    if not info.takes_entities:
        return False
    if not tally.agreed:
        return any(turns_around(own, info.label) for own in comparison.cells.path[-1:])
    # Most countries have diplomatic relations, so the winners of silver have them with those of bronze.
    return not label.of_name and info.facts > _DENSE * info.subjects and tally.by_chance > tally.agreed / 2


def _may_fill(cells: Cells, info: PropertyInfo) -> bool:
    """With no facts, only its name speaks for a property, and a date under `Published` is no `publisher`."""
    written = {word.removesuffix("s") for word in words(cells.label)}
    is_verbatim = all(word.removesuffix("s") in written for word in words(without_suffix(info.label)))
    return is_verbatim or bool(kind_of(info)) or cells.wordy > 0.5 or "://" in cells.column


def _names_of(entity: Entity) -> frozenset[str]:
    return entity_names(entity.iri, entity.label)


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
