"""What can be said for and against a column as the place of an attribute. `weights.toml` weighs it."""

import math
from collections.abc import Sequence
from itertools import islice
from statistics import fmean

from factmill.extractors.sites import kinds
from factmill.extractors.sites.candidates import ColumnOffer
from factmill.extractors.sites.cleanup import Cleanup, clean, trim
from factmill.extractors.sites.likeness import words
from factmill.extractors.sites.pages import GLANCE, Placement
from factmill.extractors.sites.search import Search
from factmill.model.linear import Features
from factmill.model.values import loose_key

_ENOUGH_KNOWN = 3
"""So many distinct known values in a column are no accident."""
_OPEN_LIST = 10_000
"""A list this long is of names or codes, which pages seldom share."""
_LONGEST_LABEL = 4
"""In words. A longer text before a value is as likely to be a sentence."""
_COMMON_WORD = 1 / 3
"""A word in this share of the known values, such as "mpg", names them as well as a label does."""
_MOSTLY = 0.6
_AS_ALIKE = 0.6
"""A text whose likeness to the known values is within this of the column's would do as well."""


def features(candidate: ColumnOffer, search: Search, rivals: Sequence[Search]) -> Features:
    """`rivals` are the searches for the site's other attributes."""
    texts = [own[0] for own in islice(candidate.values.values(), 2 * GLANCE)]
    layout = search.template.layout(candidate.column)
    found = {
        "always": 1.0,
        **_resemblance(texts, search),
        **_rivalry(texts, search, rivals),
        **_naming(candidate, search, rivals),
        **lookalikes(candidate, search),
        **_cutting(candidate),
        **layout._asdict(),
        "missing": 1 - len(candidate.values) / len(search.template.pages),
    }
    return (
        found
        | _variety(texts, search, found, layout)
        | _excuses(found, layout)
        | _doubts(candidate, search, rivals, found)
    )


def _resemblance(texts: Sequence[str], search: Search) -> Features:
    """Of the column's values to the known ones."""
    gazetteer, judged = search.seed.gazetteer, [search.judge(text) for text in texts]
    known, kind = fmean(each.known for each in judged), fmean(each.kind for each in judged)
    hits = {text for text, each in zip(texts, judged, strict=True) if each.known == 1}
    vocabulary = gazetteer.profile.counts[0]
    # Where the known values have a format, they are near each other, and so should these be.
    nearness = fmean(map(gazetteer.nearest, texts[: GLANCE // 2]))
    looks = [each.apart_from_being_known for each in judged]
    usual = fmean(looks)
    return {
        "known": known,
        "some_known": min(len(hits) / _ENOUGH_KNOWN, 1.0),
        "known_words": fmean(fmean(word in vocabulary for word in words(text) or ("",)) for text in texts),
        "like_in_words": fmean(each.words for each in judged),
        "like_in_letters": fmean(each.letters for each in judged),
        "like_in_shape": fmean(each.shape for each in judged),
        "odd_length": fmean(each.length for each in judged),
        "right_kind": max(kind, 0.0),
        "wrong_kind": fmean(each.kind < 0 for each in judged),
        "off_format": max(gazetteer.closeness - nearness, 0.0) * (kind < 0.5) * (1 - known),
        "unevenly_alike": fmean(abs(each - usual) for each in looks),
    }


def _rivalry(texts: Sequence[str], search: Search, rivals: Sequence[Search]) -> Features:
    own, *others = (fmean(s.judge(text).overall for text in texts[: GLANCE // 2]) for s in (search, *rivals))
    return {"liker_a_rival": min(max([own, *others]) - own, 2.0)}


def _naming(candidate: ColumnOffer, search: Search, rivals: Sequence[Search]) -> Features:
    """Whether the words around the column name the attribute."""
    around, gazetteer = search.template.surroundings(candidate.column), search.seed.gazetteer
    label, in_label = around.label, search.named_by(around.label)
    named = in_label if len(label.split()) <= _LONGEST_LABEL else in_label / 2
    in_values = [gazetteer.profile.counts[0][word] for word in words(label) if "#" not in word]
    own_words = [words(texts[0]) for texts in islice(candidate.values.values(), 3)]
    return {
        "label_names_it": named,
        "label_says_no_more": fmean(search.named_by(word) > 0 for word in label.split() or [""]),
        "label_in_values": min(
            max(in_values, default=0) / max(len(gazetteer.examples), 1) / _COMMON_WORD, 1.0
        ),
        "label_names_a_rival": max([in_label, *(rival.named_by(label) for rival in rivals)]) - in_label,
        "label_names_a_lookalike": search.is_denied_by(label),
        "label_changes": around.mixed,
        "section_names_it": max(search.named_by(around.section) - named, 0.0),
        "markup_names_it": search.named_by(around.markup),
        "is_itself_the_label": fmean(
            search.named_by(" ".join(own)) * (len(own) < _LONGEST_LABEL) for own in own_words
        ),
    }


def lookalikes(candidate: ColumnOffer, search: Search) -> Features:
    """Other texts on the page that fit as well: a menu of them, or one that comes first."""
    twins, earlier = [], []
    for number in islice(candidate.values, 3):
        own = candidate.column.cells[number]
        first, subject = own[0], search.template.subjects[number] or own[0]
        fit = fmean(search.judge(text).overall for text in (trim(first.text), candidate.values[number][0]))
        alike = [
            node
            for other, node in search.likest(number)
            if other >= fit - _AS_ALIKE and node not in own and node.text != first.text
        ]
        twins.append(sum(node.branch.family == first.branch.family for node in alike))
        earlier.append(sum(subject.index <= node.index < first.index for node in alike))
    return {
        "lookalike_siblings": fmean(map(math.log1p, twins)),
        "earlier_lookalikes": fmean(map(math.log1p, earlier)),
    }


def _cutting(candidate: ColumnOffer) -> Features:
    """How much of the nodes' text the clean-up throws away, not counting a label."""
    pages, cleanup = list(islice(candidate.values, GLANCE)), candidate.cleanup
    label = len(cleanup.prefix) if cleanup.prefix.endswith(":") else 0
    whole = sum(
        max(len(trim(node.text)) - label, 1) for page in pages for node in candidate.column.cells[page]
    )
    kept = sum(len(text) for page in pages for text in candidate.values[page])
    return {
        "share_cut_away": max(1 - kept / whole, 0.0),
        "is_cut": _cuts(cleanup),
        # Its label and its place are then those of another text than the value.
        "skips_its_first_text": fmean(not clean(cleanup, candidate.column.cells[n][0].text) for n in pages),
    }


def _cuts(cleanup: Cleanup) -> bool:
    return bool(cleanup.before or cleanup.after or cleanup.suffix or cleanup.prefix.endswith(" "))


def _variety(texts: Sequence[str], search: Search, found: Features, layout: Placement) -> Features:
    """Whether the values differ from page to page as much as the known ones suggest."""
    gazetteer = search.seed.gazetteer
    variety = (len(set(map(loose_key, texts))) - 1) / (len(texts) - 1) if len(texts) > 1 else 0.5
    constant = variety == 0
    openness = min(math.log(len(gazetteer.values) + 1, _OPEN_LIST), 1.0)
    # A link under a fitting label that is the same on every page is an entry of a menu.
    labelled = max(found["label_names_it"], found["markup_names_it"] / 2) * (1 - layout.is_link)
    vouched = max(layout.in_title, layout.is_heading, labelled)
    in_words = max(found["label_names_it"], found["section_names_it"])
    could_be_the_name = not found["liker_a_rival"] and not gazetteer.kind
    return {
        "constant": constant,
        "constant_outside_title": constant * (1 - layout.in_title),
        "constant_link": constant * layout.is_link * (1 - layout.in_title),
        "entry_of_a_menu": constant * layout.is_link * (1 - layout.in_title) * in_words,
        "constant_but_vouched": constant * found["known"] * vouched,
        "repeats_in_open_list": (1 - variety) * openness**2,
        "subject_in_open_list": layout.is_subject * openness * could_be_the_name,
        "known_and_varied": found["known"] * math.sqrt(variety),
    }


def _doubts(candidate: ColumnOffer, search: Search, rivals: Sequence[Search], found: Features) -> Features:
    """Signs of a lookalike on a site that lacks the attribute.

    That no label names a column says much where the site's labels name the other attributes, and little
    where they name none: the site may be in another language than the attributes' names.
    """
    label = search.template.surroundings(candidate.column).label
    in_words = max(found["label_names_it"], found["section_names_it"])
    is_name = max(found["is_subject"], found["is_heading"] * found["in_title"])
    unnamed = (1 - max(in_words, found["markup_names_it"], found["label_in_values"])) * (1 - is_name)
    further_words = [word for word in label.split() if len(word) > 2 and not search.named_by(word)]
    # "Birth date" shares a word with a publication date, and has another in place of the rest.
    contrasts = bool(further_words) and 0 < found["label_names_it"] < 1 and found["label_in_values"] <= 0.5
    others_named = fmean(rival.is_labelled for rival in rivals) if rivals else 0.0
    return {
        "names_the_page": is_name * (not found["liker_a_rival"]),
        "no_attribute_is_named": not others_named and not search.is_labelled,
        "unnamed_where_others_are": unnamed * others_named,
        "named_otherwise": unnamed * others_named * bool(label),
        "named_elsewhere": unnamed * search.is_labelled,
        "named_more_narrowly": found["label_names_it"] * bool(further_words),
        "named_by_contrast": contrasts,
        "another_of_its_kind": contrasts and found["right_kind"] > 0.5,
        "half_named": 0 < in_words < 1,
        "only_markup_names_it": found["markup_names_it"] * (1 - found["label_names_it"]) * (1 - is_name),
        "only_of_its_kind": unnamed * bool(search.seed.gazetteer.kind),
        "alone_of_its_kind": found["labelled_path"] < 0.5 < found["right_kind"]
        and _is_alone_of_its_kind(candidate, search),
        "about_another_entity": found["in_a_teaser"] > _MOSTLY,
        "mostly_missing": found["missing"] > 0.5 and in_words < 1,
    }


def _is_alone_of_its_kind(candidate: ColumnOffer, search: Search) -> bool:
    """A page's one date needs no label, as one of several would."""
    kind = search.seed.gazetteer.kind
    pages = (search.template.pages[number] for number in islice(candidate.values, 3))
    found = ({text for node in page.nodes for text in kinds.find(kind, node.text)} for page in pages)
    return bool(kind) and all(len(own) == 1 for own in found)


def _excuses(found: Features, layout: Placement) -> Features:
    """A fitting label makes up for some faults, and two good signs are more than their sum."""
    named = found["label_names_it"] + found["section_names_it"]
    return {
        "missing_but_named": found["missing"] * named,
        "far_but_named": layout.far_from_subject * named,
        "known_and_in_title": found["known"] * layout.in_title,
    }
