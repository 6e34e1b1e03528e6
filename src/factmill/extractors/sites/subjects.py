"""Which entity a page that a wrapper has read is about. `matching` decides, as for any other record."""

from collections.abc import Mapping

from factmill.extractors.sites.reading import PageReading
from factmill.kb.interface import KnowledgeBase
from factmill.matching.group import Group
from factmill.matching.identifiers import keyed_rows
from factmill.matching.mapping import FieldMapping, GroupMapping
from factmill.matching.new_entities import core_name, identify
from factmill.matching.profiles import class_profile
from factmill.matching.statements import RowSubject
from factmill.model.document import Document
from factmill.model.iri import expand
from factmill.pages.records import Field, Record, Value


def page_entity(
    kb: KnowledgeBase, reading: PageReading, properties: Mapping[str, str], document: Document, base: str
) -> RowSubject | None:
    """A known entity or a new one, or None if it is not clear. `properties` are by attribute."""
    site, found = reading.site, reading.values
    rules = [rule for rule in site.rules if rule.attribute in found]
    fields = [
        Field(
            rule.attribute,
            (rule.label or rule.attribute,),
            [Value(each.value, f"xpath={each.xpath}") for each in found[rule.attribute]],
        )
        for rule in rules
    ]
    group = Group(kb, [Record(fields, "", site.subject, document.url)], document.lang, url=document.url)
    if site.subject not in found:
        return RowSubject(iri) if (iri := keyed_rows(group).get(0)) else None
    class_iri = next(iter(kb.classes([expand(site.class_)] if site.class_ else [])), "")
    mapping = GroupMapping(
        class_iri=class_iri,
        names=site.subject,
        # No page knows the site's other names, so any may have a namesake that only its key tells apart.
        namesakes=(core_name(class_profile(kb, class_iri), found[site.subject][0].value),),
        fields=[
            FieldMapping(
                rule.attribute, properties[rule.attribute], rule.confidence, (rule.support, rule.support)
            )
            for rule in rules
            if rule.attribute != site.subject
        ],
    )
    return identify(group, mapping, base).get(0)
