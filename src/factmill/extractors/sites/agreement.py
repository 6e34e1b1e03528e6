"""Whether a text on a page states a known value, when the site's way of writing values is not yet known."""

import re
from functools import lru_cache

from factmill.extractors.sites import kinds
from factmill.extractors.sites.cleanup import trim
from factmill.model import values
from factmill.model.vocab import XSD_DOUBLE

_NOTATIONS = (values.Notation("", ".", False), values.Notation("de", ",", True))
_DIGIT = re.compile(r"\d")

plain = lru_cache(maxsize=1 << 16)(values.normalise)


@lru_cache(maxsize=1 << 14)
def _readings(text: str) -> tuple[values.Value, ...]:
    if len(text) > 80 or not _DIGIT.search(text):
        return ()
    found = [values.parse_with(text, notation) for notation in _NOTATIONS]
    found += [
        values.parse(date, lang, "date") for date in kinds.find("date", text) for lang in kinds.LANGUAGES
    ]
    # Many knowledge bases give every area in square metres, and do not say so.
    sizes = [values.magnitude(value) for value in found if isinstance(value, values.Number) and value.unit]
    found += [values.read(repr(size), XSD_DOUBLE) for size in sizes]
    return tuple(dict.fromkeys(value for value in found if value))


def shows(text: str, value: values.Value) -> bool:
    """Whether a cleaned text is this value."""
    if isinstance(value, values.Text):
        return values.same_name(text, value.text)
    return any(values.agree(each, value, values.CLOSE) for each in _readings(text))


def states(text: str, value: values.Value) -> bool:
    """Whether a node's text has this value in it."""
    if isinstance(value, values.Text):
        is_inside = f" {plain(value.text)} " in f" {plain(text)} "
        return is_inside or (len(text) < 2 * len(value.text) + 10 and shows(trim(text), value))
    return any(shows(part, value) for part in _parts(text))


@lru_cache(maxsize=1 << 14)
def _parts(text: str) -> tuple[str, ...]:
    pieces = (text, *re.split(r": | [|·•\-–] |; ", text)) if _DIGIT.search(text) else ()
    return tuple(dict.fromkeys(map(trim, pieces)))
