"""What a property's name says about how many values it has."""

import re

from factmill.kb import roles
from factmill.model.iri import expand, local_name

_LISTS = (
    "rdfs:seeAlso rdfs:subPropertyOf rdfs:domain rdfs:range rdfs:member owl:equivalentClass "
    "owl:equivalentProperty owl:differentFrom owl:disjointWith skos:exactMatch skos:closeMatch skos:broader "
    "skos:narrower skos:related dct:subject dct:references schema:sameAs schema:mentions foaf:knows "
    "foaf:page foaf:isPrimaryTopicOf dbo:wikiPageWikiLink dbo:wikiPageExternalLink prov:wasDerivedFrom"
)
OPEN_ENDED = frozenset(
    {*roles.TYPES, *roles.SUBCLASSES, *roles.IDENTITY, *roles.ALIASES, *map(expand, _LISTS.split())}
)
"""Properties of common vocabularies where one value never tells against another."""

_WIKIDATA = {
    "child": "P40",
    "sibling": "P3373",
    "relative": "P1038",
    "author": "P50",
    "actor": "P161 P725",
    "member": "P463 P527 P54",
    "award": "P166 P1411",
    "genre": "P136",
    "occupation": "P106 P39",
    "employer": "P108 P69",
    "neighbour": "P47 P190",
    "work": "P800 P1056",
    "participant": "P710 P1344",
    "founder": "P112",
    "subsidiary": "P355 P150",
    "population": "P1082",
    "area": "P2046",
    "elevation": "P2044",
    "length": "P2043 P2048 P2049 P4511 P2047",
    "mass": "P2067",
    "birth": "P569 P570 P571 P576",
}
_WORDS_OF = {expand(f"wdt:{name}"): [word] for word, names in _WIKIDATA.items() for name in names.split()}

_SEVERAL = re.compile(
    "(?:child|children|son|daughter|kid|offspring|grandchild|parent|sibling|brother|sister|relative|cousin|"
    "friend|colleague|student|pupil|alumni|alumnus|member|author|coauthor|contributor|founder|actor|cast|"
    "starring|performer|participant|player|employee|award|prize|nomination|genre|tag|keyword|category|topic|"
    "occupation|employer|skill|interest|hobby|ingredient|product|subsidiary|branch|neighbou?r|border|twin|"
    "tributary|track|episode|work|publication|citation|reference|influenced?|know|contain|include|feature|"
    "amenity|image|photo|review)s?"
)
_ONE = re.compile(
    "area|population|density|elevation|altitude|height|depth|width|length|diameter|distance|duration|runtime|"
    "mass|weight|volume|speed|temperature|humidity|pressure|level|price|latitude|longitude|lat|long|total|"
    "count|birth|death|born|died|founding|founded|inception"
)
_FILLERS = frozenset(("has", "is", "of", "by", "name", "with"))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def names_a_list(iri: str, label: str = "") -> bool:
    """Whether a thing commonly has several such entities or texts: its last word is `child`, `award`, …"""
    return any(map(_SEVERAL.fullmatch, _words(iri, label)[-1:]))


def names_a_reading(iri: str, label: str = "") -> bool:
    """Whether a thing has just one such number or date at a time: an area, a price, a date of birth."""
    return any(map(_ONE.fullmatch, _words(iri, label)))


def _words(iri: str, label: str) -> list[str]:
    words = _WORDS_OF.get(iri) or _WORD.findall(label or local_name(iri))
    return [word for word in map(str.lower, words) if word not in _FILLERS]
