"""Decisions on what a field means, applied to stored claims."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.decisions.teaching import field_label
from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.model import values
from factmill.model.claim import Claim
from factmill.model.decision import Decision
from factmill.model.values import Term, name_key
from factmill.model.vocab import XSD_STRING

DATASET = "reviewed"
"""Of the claims whose values were read again for another property. No extractor says that those are in the
knowledge base's terms, so the trust stage puts them there."""


def field_names(rule: str, extractor: str) -> list[str]:
    """What a person may call the field behind a claim: its label, or its whole rule."""
    label = rule.partition(" ")[2] if extractor in ("sites", "markup") else field_label(rule)
    is_header = extractor == "tables" and ", column " not in rule
    return [rule] if is_header or not label else [label, rule]


class Fields:
    def __init__(
        self, decisions: Sequence[Decision], kb: KnowledgeBase | None, languages: Mapping[str, str]
    ) -> None:
        """`languages` are those of the documents."""
        self._kb, self._languages = kb, languages
        self._by_key: dict[str, list[Decision]] = defaultdict(list)
        for decision in sorted(decisions, key=lambda d: not d.source):
            self._by_key[_key(decision.field)].append(decision)

    def _on(self, rule: str, extractor: str) -> list[Decision]:
        """One on a single column comes before one on all columns with its label."""
        names = reversed(field_names(rule, extractor)) if rule else ()
        return [decision for name in names for decision in self._by_key.get(_key(name), ())]

    def concerned(self, batch: pa.RecordBatch) -> pa.Array:
        if not self._by_key:
            return pa.repeat(False, len(batch))
        readers = pa.table(batch).group_by(["rule", "extractor"]).aggregate([]).to_pylist()
        rules = [reader["rule"] for reader in readers if self._on(**reader)]
        return pc.is_in(batch["rule"], pa.array(rules, pa.string()))

    def apply(self, claims: Sequence[Claim]) -> Iterator[tuple[Decision, Claim, bool]]:
        """Changes the claims in place. Yields each that a decision covers, and whether it is to be kept."""
        columns: dict[tuple[str, ...], list[Claim]] = defaultdict(list)
        for claim in claims if self._by_key else ():
            if claim.predicate not in roles.TYPES:
                columns[
                    claim.rule, claim.extractor, claim.source, self._languages.get(claim.document, "")
                ].append(claim)
        for (rule, extractor, source, lang), column in columns.items():
            if decision := next((d for d in self._on(rule, extractor) if d.source in ("", source)), None):
                if decision.property:
                    self._remap(column, decision.property, field_names(rule, extractor)[0], lang)
                yield from ((decision, claim, bool(decision.property)) for claim in column)

    def _remap(self, column: list[Claim], predicate: str, label: str, lang: str) -> None:
        """Values were typed and scaled for the old property, so they are read again from their text."""
        info = self._kb.properties([predicate]).get(predicate) if self._kb else None
        kind = values.kind_of(info.datatype) if info else ""
        moved = [claim for claim in column if claim.predicate != predicate]
        reading = values.column_type([claim.found for claim in moved], label.split(" / "), lang, kind=kind)
        for claim in moved:
            keeps_link = not claim.datatype and (info is None or info.takes_entities)
            if claim.found and not keeps_link:
                value = reading.read(claim.found) if kind or info is None else None
                if value is None and kind and kind == values.kind_of(claim.datatype):
                    # The text can be read in two ways, and the old property's values had shown which.
                    value = values.value_of(claim)
                term = (value and values.write(value)) or Term(claim.found, XSD_STRING)
                claim.object, claim.datatype, claim.language, claim.unit, claim.precision = term
                claim.dataset = DATASET if info else claim.dataset
        for claim in column:
            claim.predicate, claim.confidence = predicate, 1.0


def _key(label: str) -> str:
    return name_key(label) or label.strip()
