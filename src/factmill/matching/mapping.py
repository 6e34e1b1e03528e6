"""What is learned for a group, as plain data that a file can hold and a person can edit."""

from typing import Annotated

from msgspec import Meta, Struct, field

from factmill.matching.readings import FieldReading

Probability = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]


class FieldMapping(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A field states a property."""

    field: str
    property: str
    probability: Probability = 1.0
    first: tuple[Count, Count] = (0, 0)
    """Of the values that come first in the field: how many the KB confirms, and how many it can judge."""
    later: tuple[Count, Count] = (0, 0)
    """Likewise of those that follow another, as a country follows a town."""
    reading: FieldReading = FieldReading()
    short_forms: dict[str, str] = {}
    """The field's own names for entities, which the KB does not have."""
    doubted: tuple[str, ...] = ()
    """Entities that the field names, but that the KB mostly refutes where it can judge them."""
    inverse: bool = False
    """The field's values are the subjects, and the record's entity is their value, as in a list of alumni."""


class GroupMapping(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The records of a group are of one class, and these of their fields state its properties."""

    kind: str = ""
    """That of its blocks."""
    shape: str = ""
    """That of its blocks, where a site has several of one kind."""
    class_iri: str = field(default="", name="class")
    names: str = ""
    """The field that names each record's entity. Empty if the records are about their page's subject."""
    probability: Probability = 1.0
    """That the records are of this class."""
    known: Probability = 0.5
    """The share of the records whose entity the KB has."""
    namesakes: tuple[str, ...] = ()
    """The keys of names that several new entities bear, which only their identifiers tell apart."""
    fields: list[FieldMapping] = field(default_factory=list, name="field")
