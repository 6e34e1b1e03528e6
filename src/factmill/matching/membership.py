"""Whether a group is so surely all of one class that its unknown records can be new members."""

from factmill.kb.names import short_name
from factmill.matching.candidates import RowCandidate, own_link
from factmill.matching.classes import beginnings
from factmill.matching.group import Cells, Group
from factmill.matching.mapping import GroupMapping
from factmill.matching.profiles import class_profile
from factmill.matching.row_entities import RowEntities
from factmill.model.values import name_words

_SURE_GROUP = 0.6
"""A list of soundtracks, some of them of known games, is read for those and founds no others."""
_LEAST_KNOWN = 0.25
"""Below this share of known records, only a field that the KB confirms shows the class of the others."""
_LEAST_MEMBERS = 3
_MANY_MEMBERS, _SURE_BY_NAMES = 10, 0.75
"""With this many known members and this probability, the names alone show the class."""
_LEAST_CONFIRMED = 2
_DISTINCT = 0.8
"""A field with more repeats holds the values of other things, unless the other fields show otherwise."""


def is_of_one_class(group: Group, entities: RowEntities, mapping: GroupMapping) -> bool:
    """A wrong entity is worse than a missing one, so this asks for more than reading the known rows does."""
    if not mapping.class_iri:
        return False
    if group.name_column:
        # These are one page's records, and the mapping sums up the site's.
        is_known = mapping.known >= _LEAST_KNOWN or any(field.first[0] for field in mapping.fields)
        return is_known and (mapping.kind != "listing" or mapping.probability >= _SURE_GROUP)
    names = entities.names
    members = sum(_is_member(names, row, best) for row, best in entities.best(0.5).items())
    if mapping.probability < _SURE_GROUP or members < _LEAST_MEMBERS:
        return False
    if any(right >= max(_LEAST_CONFIRMED, judged / 2) for right, judged in (f.first for f in mapping.fields)):
        return True
    label = beginnings(class_profile(group.kb, mapping.class_iri).label)
    is_named = not label.isdisjoint(beginnings(f"{names.label} {group.title}"))
    by_names = members >= _MANY_MEMBERS and mapping.probability >= _SURE_BY_NAMES
    return names.distinct >= _DISTINCT and (
        by_names or (is_named and members >= _LEAST_KNOWN * len(names.texts))
    )


def _is_member(names: Cells, row: int, best: RowCandidate) -> bool:
    """`Iowa` is not the state if it links to the page of a team."""
    link = own_link(names, row)
    leads_elsewhere = (
        link is not None
        and not best.features["linked"]
        and not set(name_words(short_name(link.title))) <= set(name_words(best.entity.label))
    )
    return bool(best.features["in_class"]) and not leads_elsewhere
