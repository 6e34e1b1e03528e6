"""Records of a known class that are none of the KB's entities: how likely each is new, and its IRI."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from factmill.kb.interface import KnowledgeBase
from factmill.kb.known import known_facts
from factmill.matching.candidates import RowCandidate, own_link
from factmill.matching.evidence import Comparison, Witness
from factmill.matching.group import Cells, Group, split
from factmill.matching.identifiers import key_properties, keyed_rows
from factmill.matching.mapping import GroupMapping
from factmill.matching.membership import is_of_one_class
from factmill.matching.names import MINOR, are_siblings
from factmill.matching.places import lie_apart, locates, names_a_place, place_key
from factmill.matching.profiles import GENERIC_FROM, ClassProfile, class_profile
from factmill.matching.readings import TypedCells, kind_of
from factmill.matching.resemblance import usual_values
from factmill.matching.row_entities import RowEntities
from factmill.matching.statements import RowSubject
from factmill.matching.twins import Twin, Twins
from factmill.matching.weights import weights
from factmill.model.claim import Claim, literal
from factmill.model.iri import dbpedia_iri, local_name, mint
from factmill.model.linear import Features, probability
from factmill.model.values import identifier_key, name_key, name_words
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, WD, WDT
from factmill.pages.records import Value
from factmill.pages.tables.table import Link

NEW_FROM = 0.4
"""The probability from which a new entity is claimed. Whether it becomes a fact is for fusion to say."""
_KNOWN_FROM = 0.6
"""A row whose best candidate is this likely is not weighed as a new entity."""
_LONGEST_CODE = 3
_NEARLY_ALL = 0.85
_LIKELY_TWIN = 0.5
_BY_VALUES = 0.9
"""The most that values alone can give: a code may have passed to another entity."""
_TAG = re.compile(r", [A-Z]{2,5}$")
_TOPIC_OF = re.compile(r"(?:.* )?(\w+) (?:of|in) (?:the )?")
_AT_AN_EVENT = re.compile(r" (?:at|in) the ")
_STYLES = frozenset(
    name_words(
        "republic kingdom state states principality duchy emirate commonwealth federation province region "
        "county district city town municipality borough canton isle university college diocese"
    )
)
"""They are part of a full name, as in `Republic of Ireland`."""
_MARKS = " *†‡^"


def entity_iri(base: str, profile: ClassProfile, name: str, link: Link | None = None, key: str = "") -> str:
    """It depends on nothing else, so every table, page and run gives the same.

    `Lake Foss`, `Foss Lake` and `FOSS` are one lake. `key` tells namesakes apart.
    """
    if link and link.title:
        return dbpedia_iri(link.title, link.lang)
    return mint(base, "entity", local_name(profile.iri), core_name(profile, name), *filter(None, [key]))


def core_name(profile: ClassProfile, name: str) -> str:
    """Its words in one order, without those that only name the class."""
    own, kinds = name_words(name), name_words(profile.label)
    telling = [
        w
        for w in own
        if w not in MINOR and not any(w == k or (len(w) > 4 and k.startswith(w)) for k in kinds)
    ] or own
    letters = sorted({word for word in telling if word[0].isalpha()})
    return "-".join([*letters, *(word for word in telling if not word[0].isalpha())]) or name_key(name)


def entity_claims(kb: KnowledgeBase, subject: RowSubject, class_iri: str, lang: str) -> Iterator[Claim]:
    """The label and the type of a new entity; nothing for a known one."""
    if subject.name is None:
        return
    tagged = any(kb.info.languages) and next(iter(kb.info.languages)) != ""
    typing = WDT + "P31" if class_iri.startswith(WD) else RDF_TYPE
    for claim in (
        literal(subject.iri, RDFS_LABEL, label_of(subject.name.text), lang if tagged else ""),
        Claim(subject.iri, typing, class_iri),
    ):
        claim.locator, claim.found = subject.name.locator, subject.name.shown or subject.name.text
        claim.confidence = round(subject.probability, 4)
        yield claim


def label_of(text: str) -> str:
    return text.partition("\n")[0].strip(_MARKS)


def identify(group: Group, mapping: GroupMapping, base: str) -> dict[int, RowSubject]:
    """Each record's entity, known or new, under a mapping that was learned from other records."""
    names = group.columns.get(mapping.names)
    if names is None or not names.texts:
        return {}
    entities = RowEntities(names, mapping.class_iri, list(names.texts), keyed_rows(group))
    entities.rule_out_siblings()
    entities.rank(_witnesses(group, mapping))
    return entities.subjects() | new_subjects(group, entities, mapping, base)


def _witnesses(group: Group, mapping: GroupMapping) -> list[Witness]:
    known, witnesses = group.kb.properties(field.property for field in mapping.fields), []
    for field in mapping.fields:
        if (
            (cells := group.columns.get(field.field))
            and (info := known.get(field.property))
            and not field.inverse
        ):
            typed = TypedCells(cells, info, field.reading) if kind_of(info) else None
            agreement = field.probability * (field.first[0] + 1) / (field.first[1] + 1.25)
            witnesses.append((Comparison(cells, info, typed, short_forms=field.short_forms), agreement))
    return witnesses


def new_subjects(
    group: Group, entities: RowEntities, mapping: GroupMapping, base: str
) -> dict[int, RowSubject]:
    """For the rows that are likelier new than about their best candidate, or are a member by another name."""
    if not is_of_one_class(group, entities, mapping):
        return {}
    names, profile = entities.names, class_profile(group.kb, mapping.class_iri)
    linked, keys = entities.subjects(), row_keys(group, mapping)
    namesakes = {*mapping.namesakes, *namesakes_among(names, keys, profile)}
    subjects, renamed, places = {}, {}, _places_of_namesakes(group, names, mapping, profile)
    for row, (features, twin) in weighed_rows(group, entities, mapping).items():
        if twin.identity:
            facts = known_facts(group.kb, [twin.iri]).get(twin.iri, {})
            renamed[row] = RowSubject(twin.iri, _BY_VALUES * twin.identity, facts, agreement=1.0)
            continue
        chance = probability(weights().novelty, features)
        # A name with nothing beside it, where the others have values, is a heading.
        if features["sparse"] == 1 and mapping.fields and not (features["own_page"] or group.name_column):
            continue
        # Where the KB has nearly all, the one entity that is left with the row's values has been renamed.
        if mapping.known >= _NEARLY_ALL and features["twin"] >= _LIKELY_TWIN and not features["own_key"]:
            continue
        if chance >= NEW_FROM and (row not in linked or chance > linked[row].probability):
            label = label_of(names.texts[row])
            if _has_a_tag(label, profile) or _is_known_in_full(group, names, row):
                continue
            if "\n" in names.texts[row] and not features["other_key"] and _names_a_member(label, profile):
                continue
            is_shared = features["other_key"] or core_name(profile, label) in namesakes
            key = keys.get(row, "") * bool(is_shared) or places.get(row, "")
            iri = entity_iri(base, profile, label, _page_link(names, row, profile), key)
            subjects[row] = RowSubject(iri, chance, {}, names.values[row][0])
    # A row's link may lead to an entity of another class, and an earlier run's entity may have been added.
    taken = group.kb.entities(subject.iri for subject in subjects.values())
    return renamed | {row: subject for row, subject in subjects.items() if subject.iri not in taken}


def _has_a_tag(label: str, profile: ClassProfile) -> bool:
    """As the team in `Joe Pearce, BC` is, where the class's own names have nothing of the kind."""
    return bool(_TAG.search(label)) and not any("," in name for name in profile.names)


def _names_a_member(label: str, profile: ClassProfile) -> bool:
    """As the first line of a cell does that goes on with `operated by` another airline."""
    bearers = (one.iri for one in profile.kb.candidates([label]).get(label, ()))
    return any(profile.iri in classes for classes in profile.kb.classes_of(bearers).values())


def _is_known_in_full(group: Group, names: Cells, row: int) -> bool:
    """Whether the KB has its name with another of its values behind it, as `Anaheim` and `California`."""
    others = (cells.texts.get(row) for cells in group.fields() if cells is not names and cells.wordy > 0.5)
    keys = [name_key(f"{label_of(names.texts[row])} {text}") for text in others if text and name_key(text)]
    return any(name.candidates for name in group.kb.lookup(keys).values())


def _places_of_namesakes(
    group: Group, names: Cells, mapping: GroupMapping, profile: ClassProfile
) -> dict[int, str]:
    """The key of each row's place, where another row has its name and lies elsewhere."""
    stated = {field.field for field in mapping.fields if locates(group.kb, field.property)}
    others = [cells for cells in group.fields() if cells is not names]
    fields = [c for c in others if c.column in stated or (names_a_place(c.label) and c.wordy > 0.5)]
    bearers: dict[str, list[int]] = {}
    for row, text in names.texts.items() if fields else ():
        bearers.setdefault(core_name(profile, label_of(text)), []).append(row)
    keys: dict[int, str] = {}
    for rows in (rows for rows in bearers.values() if len(rows) > 1):
        texts = (dict.fromkeys(cells.texts[row] for row in rows if row in cells.texts) for cells in fields)
        if any(lie_apart(group.kb, [one], [other]) for own in texts for one, other in pairwise(own)):
            keys |= {row: place_key(c.texts[row] for c in fields if row in c.texts) for row in rows}
    return keys


def _page_link(names: Cells, row: int, profile: ClassProfile) -> Link | None:
    """Unless it leads to a part of a page, or to a page that other rows link to by other names."""
    link = own_link(names, row)
    if link is None or "#" in link.href or _is_about_a_side(link, profile):
        return None
    ours, theirs = set(name_words(link.text)), set(name_words(link.title))
    return link if 2 * len(ours & theirs) >= len(ours) else None


def _is_about_a_side(link: Link, profile: ClassProfile) -> bool:
    """As `Demographics of Peru` and `Peru at the 2012 Olympics` are, under the text `Peru`."""
    before, name, after = link.title.partition(link.text)
    if name and (topic := _TOPIC_OF.fullmatch(before)):
        # Among battles, `Battle of Hastings` is the full name of `Hastings`.
        usual = profile.usual_words(GENERIC_FROM).union(_STYLES, name_words(profile.label))
        return topic[1].lower() not in usual
    return bool(_AT_AN_EVENT.match(after))


def row_keys(group: Group, mapping: GroupMapping) -> dict[int, str]:
    """Each row's identifier, where the group has a field for one of the KB's keys."""
    wanted = key_properties(group.kb)
    fields = sorted(
        (f.property, f.field) for f in mapping.fields if f.property in wanted and f.field in group.columns
    )
    return {
        row: key
        for _, column in reversed(fields)
        for row, text in group.columns[column].texts.items()
        if (key := identifier_key(text))
    }


def namesakes_among(names: Cells, keys: Mapping[int, str], profile: ClassProfile) -> list[str]:
    """The names that rows with different identifiers bear."""
    pairs = {
        (core_name(profile, label_of(names.texts[row])), key)
        for row, key in keys.items()
        if row in names.texts
    }
    return sorted(name for name, count in Counter(name for name, _ in pairs).items() if count > 1)


def weighed_rows(
    group: Group, entities: RowEntities, mapping: GroupMapping
) -> dict[int, tuple[Features, Twin]]:
    """For each row that has no likely candidate: what speaks for its being new, and its likeliest twin."""
    names, profile = entities.names, class_profile(group.kb, mapping.class_iri)
    linked = entities.subjects()
    rows = [row for row in entities.candidates if row not in linked or linked[row].probability < _KNOWN_FROM]
    rows = [row for row in rows if _is_whole_name(names.texts[row], names.label)]
    if not (rows and profile.iri):
        return {}
    witnesses, keys = _witnesses(group, mapping), row_keys(group, mapping)
    fields = [cells for cells in group.fields() if cells is not names]
    usual_count = max(sum(len(cells.texts) for cells in fields) / len(group.records), 1)
    taken = {one.iri for one in linked.values() if one.probability >= _KNOWN_FROM}
    members = Twins(profile, witnesses, taken)
    twins = {
        row: members.of(row, label_of(names.texts[row]), (c.entity.iri for c in entities.candidates[row]))
        for row in rows
    }
    odds = min(mapping.probability, 0.999) / (1 - min(mapping.probability, 0.999))
    of_group = {
        "bias": 1,
        "group": math.log(max(odds, 0.01)),
        "known": mapping.known,
        "nearly_all_known": max(mapping.known - 0.8, 0.0) * 5,
        "no_field": not mapping.fields,
    }
    mostly_linked = sum(bool(names.links(row)) for row in names.texts) > 0.7 * len(names.texts)
    generic, repeats = profile.usual_words(GENERIC_FROM), Counter(names.texts.values())
    features = {
        row: of_group
        | _nearness(label_of(names.texts[row]), entities.candidates[row])
        | twins[row].features()
        | _name_features(names.values[row][0], profile, generic)
        | {
            "sparse": max(1 - sum(row in cells.texts for cells in fields) / usual_count, 0.0),
            "unusual_values": _unusual(row, witnesses, profile),
            "repeated": repeats[names.texts[row]] > 1,
            "own_key": row in keys,
            "no_page": mostly_linked and not names.links(row),
            "own_page": bool(_page_link(names, row, profile) or group.records[row].link),
        }
        for row in rows
    }
    return {row: (features[row], twins[row]) for row in rows}


def _is_whole_name(text: str, header: str) -> bool:
    """Not cut short, no code such as `UK`, and no repeated header."""
    label = label_of(text)
    return (
        any(map(str.isalnum, label))
        and not label.endswith(("...", "…"))
        and not (
            label.isupper()
            and label.replace(".", "").isalpha()
            and len(label.replace(".", "")) <= _LONGEST_CODE
        )
        and name_key(label) != name_key(header)
    )


def _nearness(name: str, candidates: Sequence[RowCandidate]) -> Features:
    possible = [c for c in candidates if not c.among_rows["other_key"]]
    inside = [c for c in possible if c.features["in_class"] and not c.among_rows["taken"]]
    return {
        "other_key": len(possible) < len(candidates) and any(c.features["exact"] for c in candidates),
        "candidate": math.sqrt(sum(c.probability for c in inside if not c.features["numbers_differ"])),
        "other_candidate": math.sqrt(sum(c.probability for c in possible if not c.features["in_class"])),
        "likely_candidate": max((c.probability for c in possible), default=0.0),
        "misspelt": any(
            c.features["cell_covered"] < 1 > c.features["name_covered"]
            and not c.features["numbers_differ"]
            and not are_siblings(name, c.entity.label)
            for c in inside
        ),
        "holds_a_name": any(
            c.features["name_covered"] == 1 and not c.features["numbers_differ"] for c in inside
        ),
        "within_a_name": any(c.features["cell_within"] for c in inside),
        "name_of_another": any(c.features["exact"] and not c.features["in_class"] for c in possible),
        "link_to_another": any(c.features["linked"] for c in possible),
    }


def _name_features(name: Value, profile: ClassProfile, generic: Collection[str]) -> Features:
    label = label_of(name.text)
    own = name_words(label)
    lengths = [len(name_words(other)) for other in profile.names] or [len(own)]
    return {
        "longer_than_usual": sum(length < len(own) - 1 for length in lengths) / len(lengths),
        "class_word": any(word in generic for word in own),
        "only_class_words": all(word in generic for word in own),
        "several_parts": len(split(name.text)) > 1,
        "with_aside": "(" in label,
        "lower_case": label[:1].islower(),
        "initials": label.isupper() and len(label) < 6,
        "garbled": "\ufffd" in label or "?" in label[:-1],
    }


def _unusual(row: int, witnesses: Sequence[Witness], profile: ClassProfile) -> float:
    """The share of a row's numbers and dates that no member of the class would have, as a total's."""
    read = [(c.typed.value(row), c.info.iri) for c, _ in witnesses if c.typed and row in c.cells.texts]
    odd = [not usual_values(profile, iri)(value) for value, iri in read if value]
    return sum(odd) / max(len(odd), 1)
