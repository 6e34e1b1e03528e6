"""All that a group's records say under a mapping, for the extractors that read them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from factmill.matching.group import Group
from factmill.matching.mapping import GroupMapping
from factmill.matching.new_entities import entity_claims
from factmill.matching.profiles import class_profile
from factmill.matching.statements import RowSubject, statements
from factmill.matching.unmatched import adopted_fields, note_unmatched
from factmill.model.claim import Claim
from factmill.model.context import Context


class Said(NamedTuple):
    """A claim and where it stands. The extractor gives it its dataset, rule and excerpt."""

    row: int
    column: str
    claim: Claim


def group_claims(
    group: Group,
    mapping: GroupMapping,
    subjects: Mapping[int, RowSubject],
    adopted: Mapping[str, str] | None = None,
    context: Context | None = None,
) -> Iterator[Said]:
    """The labels and types of new entities, then the fields' values. `context` notes the other fields."""
    profile = class_profile(group.kb, mapping.class_iri)
    for row, subject in subjects.items():
        for claim in entity_claims(group.kb, subject, mapping.class_iri, group.lang):
            yield Said(row, mapping.names, claim)
    own = adopted_fields(group, adopted or {}, but=mapping.names)
    taken = {field.field for field in own}
    fields = [*own, *(field for field in mapping.fields if field.field not in taken and not field.inverse)]
    for stated in statements(group, fields, profile, subjects):
        yield Said(stated.read.row, stated.mapping.field, stated.claim())
    if context:
        note_unmatched(
            context, group, {mapping.names, *taken, *(f.field for f in mapping.fields)}, profile, subjects
        )
