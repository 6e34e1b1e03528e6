"""Whether a site's new lesson says the same as its last. If so the last stays, and no page is read again."""

from factmill.extractors.records.file import SiteLesson
from factmill.matching.mapping import FieldMapping, GroupMapping

_MOVED = 0.05
_KNOWN_MOVED = 0.15
_GROWN = 1.5
"""Evidence that has grown by more than this factor gives noticeably other confidences."""


def says_the_same(old: SiteLesson, new: SiteLesson) -> bool:
    templates = [{one.class_iri: one.pages for one in site.templates} for site in (old, new)]
    return (
        old.subjects == new.subjects
        and templates[0].keys() == templates[1].keys()
        and all(_about_as_many(count, templates[1][iri]) for iri, count in templates[0].items())
        and len(old.groups) == len(new.groups)
        and all(map(_same_group, old.groups, new.groups))
    )


def _about_as_many(old: int, new: int) -> bool:
    return max(old, new) <= _GROWN * min(old, new)


def _same_group(old: GroupMapping, new: GroupMapping) -> bool:
    fields = [{(one.field, one.property, one.inverse): one for one in group.fields} for group in (old, new)]
    what = [(one.kind, one.shape, one.class_iri, one.names, one.namesakes) for one in (old, new)]
    return (
        what[0] == what[1]
        and abs(old.probability - new.probability) <= _MOVED
        and abs(old.known - new.known) <= _KNOWN_MOVED
        and fields[0].keys() == fields[1].keys()
        and all(_same_field(one, fields[1][key]) for key, one in fields[0].items())
    )


def _same_field(old: FieldMapping, new: FieldMapping) -> bool:
    return (
        (old.reading, old.short_forms) == (new.reading, new.short_forms)
        and abs(old.probability - new.probability) <= _MOVED
        and _same_counts(old.first, new.first)
        and _same_counts(old.later, new.later)
    )


def _same_counts(old: tuple[int, int], new: tuple[int, int]) -> bool:
    shares = [(confirmed + 1) / (judged + 1) for confirmed, judged in (old, new)]
    return _about_as_many(old[1], new[1]) and abs(shares[0] - shares[1]) <= 2 * _MOVED
