"""A field's cells as objects of one property: in the KB's datatype and unit, or as its entities."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import words
from factmill.kb.records import PropertyInfo
from factmill.linking.qualifiers import full_label
from factmill.linking.resolve import Query, Resolved, resolver
from factmill.matching import scales
from factmill.matching.group import Cells, is_cut_short, split
from factmill.matching.mapping import FieldMapping
from factmill.matching.profiles import ClassProfile
from factmill.matching.readings import TypedCells, kind_of
from factmill.matching.resemblance import entity_fit, usual_values
from factmill.matching.twins import value_holders
from factmill.matching.whereabouts import Listed, only_say_where
from factmill.model import values
from factmill.model.iri import from_url
from factmill.model.linear import Features
from factmill.model.values import Date, Term, Text
from factmill.model.values.names import says_there_are_more
from factmill.model.vocab import RDF_LANG_STRING, XSD, XSD_STRING, XSD_YEAR
from factmill.pages.records import Record
from factmill.pages.records import Value as PageValue
from factmill.pages.tables.table import Link

_ASIDE = re.compile(r"\([^()]*\)")
_CODE = re.compile(r" \(([A-Z]{2})\)")
_WORD = re.compile(r"[^\W\d_]{2}")
_OFFSET = re.compile(r"[^\W\d][-−+±]\d")
_NONE = frozenset(words("none keine kein aucun aucune ninguno ninguna nessuno nessuna nenhum nenhuma geen"))
_QUOTES = '"“„«'
_ONE_VALUE = 0.8
_LEAST_ROWS = 3
_LEAST_SCORE = 0.4
_CONTEXT_FIELDS = 12


class ReadValue(NamedTuple):
    row: int
    term: Term
    source: PageValue
    features: Features
    scope: str = ""
    later: bool = False
    """Another value of its cell comes before it."""
    name: "Name | None" = None
    """What names the entity. The term is this name's text if the KB has no such entity."""
    around: tuple[str, ...] = ()
    """The places that its cell names only to say where it is."""


class Name(NamedTuple):
    text: str
    link: Link | None = None
    aside: bool = False
    """It stands in brackets."""
    code: str = ""
    """The capitals in brackets after it, such as those of a state."""


def read_values(
    cells: Cells,
    mapping: FieldMapping,
    profile: ClassProfile,
    subjects: Mapping[int, str],
    records: Sequence[Record],
) -> list[ReadValue]:
    """For the rows in `subjects`, which has their entities."""
    info = cells.kb.properties([mapping.property]).get(mapping.property)
    rows = [row for row in subjects if row in cells.texts]
    if info is None or not (info.facts or kind_of(info) or (info.takes_entities and info.range)):
        return list(_as_they_come(cells, rows))
    if kind_of(info):
        return list(_typed(cells, info, mapping, profile, rows))
    if _takes_addresses(info, profile):
        return list(_addresses(cells, info, rows))
    if info.takes_entities:
        return list(_entities(cells, info, mapping, profile, {row: subjects[row] for row in rows}, records))
    return list(_texts(cells, info, profile, {row: subjects[row] for row in rows}))


def _as_they_come(cells: Cells, rows: list[int]) -> Iterator[ReadValue]:
    """Nothing is known of the property, so the field's own texts say what kind its values are."""
    column = values.column_type(cells.glance, cells.path, cells.lang, url=cells.url)
    for row in rows:
        for line in (line for value in cells.values[row] for line in value.lines()):
            value = column.read(line.text)
            term = (value and values.write(value)) or Term(line.text, XSD_STRING)
            yield ReadValue(row, term, line, {"text": 1}, column.scope)


def _typed(
    cells: Cells, info: PropertyInfo, mapping: FieldMapping, profile: ClassProfile, rows: list[int]
) -> Iterator[ReadValue]:
    typed, is_usual = TypedCells(cells, info, mapping.reading), usual_values(profile, info.iri)
    for row in rows:
        if (parsed := typed.parsed(row)) and (term := scales.as_property(parsed.value, info)):
            is_date = isinstance(parsed.value, Date)
            features: Features = {
                "date" if is_date else "number": 1,
                "coarse_date": is_date and term.datatype == XSD_YEAR != info.datatype,
                "within_text": not parsed.whole and not is_date,
                "unusual": not is_usual(parsed.value),
                "zero": term.object == "0",
                "more_lines": "\n" in cells.texts[row],
            }
            yield ReadValue(row, term, parsed.source, features, parsed.scope)


def _texts(
    cells: Cells, info: PropertyInfo, profile: ClassProfile, subjects: Mapping[int, str]
) -> Iterator[ReadValue]:
    language, is_usual = (
        cells.lang if info.datatype == RDF_LANG_STRING else "",
        usual_values(profile, info.iri),
    )
    datatype = (
        RDF_LANG_STRING if language else XSD_STRING if info.datatype == RDF_LANG_STRING else info.datatype
    )
    known = [fact.object for own in profile.known.get(info.iri, ()) for fact in own.facts]
    # An address has commas of its own.
    is_whole = info.single_share > _ONE_VALUE or sum(len(split(text)) > 1 for text in known) > 0.2 * len(
        known
    )
    # A code that another entity has shows that the row is about that one.
    are_codes = len(set(known)) == len(known) > _LEAST_ROWS and all(text.upper() == text for text in known)
    holders = value_holders(cells.kb, info.iri).by_value if are_codes else {}
    # `None` may be what a dish's allergens are, but it is nobody's code or motto.
    takes_none = 2 * len(set(known)) < len(known)
    for row, subject in subjects.items():
        lines = [
            line for value in cells.values[row] for line in value.lines() if not values.is_blank(line.text)
        ]
        found = [(t, line) for line in lines for t in _texts_in(line.text, is_whole=is_whole)]
        if found and found[0][0].lower() in _NONE and not takes_none:
            continue
        if len(found) > 1 and says_there_are_more(found[-1][0]):
            found.pop()
        for number, (text, line) in enumerate(found):
            features = _place_features(number, len(found), info) | {
                "text": 1,
                "unusual": not is_usual(Text(text)),
                "with_aside": "(" in text,
                "of_another": subject not in holders.get(values.name_key(text), [subject]),
            }
            yield ReadValue(row, Term(text, datatype, language), line, features, later=number > 0)


def _texts_in(line: str, *, is_whole: bool) -> Sequence[str]:
    return [line] if (is_whole or line[0] in _QUOTES) and not is_cut_short(line) else split(line)


def _place_features(number: int, count: int, info: PropertyInfo) -> Features:
    return {"later": number > 0, "among": math.log(count), "later_of_one": (number > 0) * info.single_share}


def _takes_addresses(info: PropertyInfo, profile: ClassProfile) -> bool:
    """Such as a home page, which is an IRI but no entity of the KB's."""
    if not info.takes_entities or info.object_types:
        return info.datatype == XSD + "anyURI"
    iris = {iri for known in profile.known.get(info.iri, ()) for iri in known.entities}
    return bool(iris) and len(profile.kb.entities(iris)) < len(iris) / 2


def _addresses(cells: Cells, info: PropertyInfo, rows: list[int]) -> Iterator[ReadValue]:
    for row in rows:
        value = cells.values[row][0]
        written = [*(link.href for link in value.links if not link.title), value.text]
        if iri := next((from_url(url) for url in written if url.startswith(("http://", "https://"))), None):
            yield ReadValue(row, Term(iri, info.datatype), value, {"text": 1})


def _entities(
    cells: Cells,
    info: PropertyInfo,
    mapping: FieldMapping,
    profile: ClassProfile,
    subjects: Mapping[int, str],
    records: Sequence[Record],
) -> Iterator[ReadValue]:
    lines = [(row, line) for row in subjects for value in cells.values[row] for line in value.lines()]
    contexts = {row: _context(records[row]) for row in subjects}

    def resolved(asked: list[tuple[int, Name]]) -> dict[tuple[int, Name], Resolved]:
        queries = [Query(name.text, name.link, (), [subjects[row]], contexts[row]) for row, name in asked]
        found = resolver(cells.kb).candidates(queries, property=info.iri)
        found = [_by_code(cells.kb, name, own) for (_, name), own in zip(asked, found, strict=True)]
        named = {
            key: own[0] for key, own in zip(asked, found, strict=True) if own and own[0].score >= _LEAST_SCORE
        }
        short = ((key, mapping.short_forms.get(key[1].text)) for key in asked)
        return named | {key: Resolved(iri, 1.0, "name") for key, iri in short if iri and not key[1].link}

    # `Bosnia and Herzegovina` is one name, and `Bosnia and Serbia` is two.
    found = resolved(
        [(row, Name(line.text)) for row, line in lines if not line.links and len(split(line.text)) > 1]
    )
    by_row: dict[int, dict[Name, PageValue]] = {}
    for row, line in lines:
        whole = found.get((row, Name(line.text)))
        for name in [Name(line.text), *_qualifiers(line.text)] if whole else names_in(line):
            by_row.setdefault(row, {}).setdefault(name, line)
    found |= resolved(
        [(row, name) for row, names in by_row.items() for name in names if (row, name) not in found]
    )
    iris = sorted({one.iri for one in found.values()})
    fits = entity_fit(profile, info, iris)
    taken = resolver(cells.kb).use.times_taken(info.iri, iris)
    variety = profile.variety(info.iri)
    for row, names in by_row.items():
        named = {name: one.iri for name in names if (one := found.get((row, name)))}
        listed = [Listed(name.text, named.get(name, ""), line) for name, line in names.items()]
        places = only_say_where(cells.kb, info, listed, cells.lang)
        around = tuple(listed[n].iri for n in sorted(places))
        usable = [
            name
            for n, (name, (_, iri, _)) in enumerate(zip(names, listed, strict=True))
            if n not in places and (fits.get(iri) is not False or taken[iri])
        ]
        if len(usable) > 1 and says_there_are_more(usable[-1].text):
            usable.pop()
        for number, name in enumerate(usable):
            features = _place_features(number, len(usable), info) | {"aside": name.aside}
            if one := found.get((row, name)):
                term = Term(one.iri)
                features |= {
                    "linked": one.by == "link",
                    "name_score": math.log(one.score),
                    "class_fits": bool(fits.get(one.iri)),
                    "never_taken": not taken[one.iri],
                    # Each country has a currency of its own, but few games have a genre of their own.
                    "rarely_new": (not taken[one.iri]) * (1 - variety),
                    "times_taken": math.log1p(min(taken[one.iri], 50)),
                    "doubted": one.iri in mapping.doubted,
                    "dropped_aside": not name.link and f"{name.text} (" in names[name].text,
                    "itself": one.iri == subjects[row],
                }
            else:
                term, features = Term(name.text, XSD_STRING), features | {"unknown_name": 1, "class_fits": 1}
            yield ReadValue(row, term, names[name], features, later=number > 0, name=name, around=around)


def _by_code(kb: KnowledgeBase, name: Name, found: list[Resolved]) -> list[Resolved]:
    """`Cleveland (MS)` is the namesake whose qualifier the code could be short for, if there is one."""
    if not name.code or not found or found[0].by != "name":
        return found
    entities = kb.entities(one.iri for one in found)
    pattern = re.compile(".*".join(name.code.lower()))
    qualifiers = {one: full_label(entities[one.iri]).partition(", ")[2].lower() for one in found}
    fitting = [one for one, qualifier in qualifiers.items() if pattern.match(qualifier)]
    if not fitting:
        return [one for one, qualifier in qualifiers.items() if not qualifier]
    share = sum(one.score for one in found) / sum(one.score for one in fitting)
    return [one._replace(score=one.score * share) for one in fitting]


def _qualifiers(text: str) -> list[Name]:
    """In `Lyon, France` the country is a value too."""
    return [Name(part) for part in split(text.partition(", ")[2])]


def names_in(line: PageValue) -> list[Name]:
    """Its links, and the parts of its text that have none, in their order."""
    asides = [match.span() for match in _ASIDE.finditer(line.text)]
    placed, position = [], 0
    for link in line.links:
        start = line.text.find(link.text, position)
        position = max(position, start + len(link.text))
        if _WORD.search(link.text) and not _explains_a_part(link, line.text[start : position + 2]):
            placed.append((start, Name(link.text, link, any(low < start < high for low, high in asides))))
    for part in split(_ASIDE.sub("", line.text) if "," in "".join(_ASIDE.findall(line.text)) else line.text):
        is_linked = any(link.text in part or part in link.text for link in line.links)
        if not is_linked and _WORD.search(part) and not _is_dated(part):
            start = line.text.find(part)
            code = _CODE.match(line.text, start + len(part))
            placed.append((start, Name(part, code=code[1] if code else "")))
    return [name for _, name in sorted(placed, key=lambda item: item[0])]


def _explains_a_part(link: Link, shown: str) -> bool:
    """As a link to UTC does in `UTC-6`, which is another time zone."""
    return bool(link.title and _OFFSET.search(shown)) and not any(map(str.isdigit, link.title))


def _is_dated(text: str) -> bool:
    return any(map(str.isdigit, text)) and values.parse(text, "en") is not None


def _context(record: Record) -> frozenset[str]:
    return frozenset(
        word for field in record.fields[:_CONTEXT_FIELDS] for word in words(field.values[0].text[:200])
    )
