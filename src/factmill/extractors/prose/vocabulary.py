"""The KB's properties that a sentence could state, with the kinds of their ends and their names."""

from collections import Counter
from collections.abc import Iterable, Mapping

from factmill.extractors.prose.learned import LearnedProperty
from factmill.extractors.prose.sentence import DATE, UNTYPED
from factmill.extractors.prose.things import Things, is_statable, value_kind
from factmill.kb.interface import KnowledgeBase
from factmill.kb.records import PropertyInfo
from factmill.model.values import kind_of
from factmill.model.vocab import WD, WDT

LEAST_SUBJECTS = 4
ANY_QUANTITY = "*"
"""Among `objects`, until the sentences have shown what the KB's bare numbers measure."""

_LEAST_SHARE = 0.02


def teachable(things: Things) -> tuple[dict[str, LearnedProperty], dict[str, str]]:
    """The properties that could be learned, as yet without weights, and why each of the others cannot."""
    found, reasons = {}, {}
    for iri, info in things.kb.properties().items():
        if not is_statable(iri):
            continue
        objects = _kinds(things, info.object_types, info.range) if info.takes_entities else _value_kinds(info)
        if not objects:
            reasons[iri] = "its values are not entities, dates or numbers"
        elif info.subjects < LEAST_SUBJECTS:
            reasons[iri] = f"the knowledge base has it for fewer than {LEAST_SUBJECTS} subjects"
        else:
            found[iri] = LearnedProperty(
                label=info.label,
                subjects=_kinds(things, info.subject_types, info.domain),
                objects=objects,
                datatype=info.datatype,
                unit=info.unit,
                single=1.0 if info.functional else info.single_share,
            )
    # The learned file names other properties by their labels.
    labels: Counter[str] = Counter()
    for wanted in found.values():
        labels[wanted.label] += 1
        wanted.label += f" {labels[wanted.label]}" if labels[wanted.label] > 1 else ""
    return found, reasons


def names_of(iri: str, kb: KnowledgeBase) -> list[str]:
    """A property's labels and aliases. Wikidata keeps them under another IRI."""
    aliases = kb.names({iri, iri.replace(WDT, WD)}).values()
    return [kb.properties([iri])[iri].label, *(name for names in aliases for name in names)]


def _kinds(things: Things, used: Mapping[str, int], declared: Iterable[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for name, count in used.items():
        counts[things.sort_of((name,)).kind] += count
    usual = {kind for kind, count in counts.items() if count >= _LEAST_SHARE * counts.total()}
    return sorted({*usual, *(things.sort_of((name,)).kind for name in declared), UNTYPED})


def _value_kinds(info: PropertyInfo) -> list[str]:
    kind = kind_of(info.datatype)
    if kind == "date":
        return [DATE]
    if kind != "number":
        return []
    return [value_kind(info.unit)] if info.unit else [ANY_QUANTITY]
