"""How names are normalised. The index and everything that queries it must use these functions."""

import re
from itertools import accumulate

from factmill.model.errors import UsageError
from factmill.model.iri import expand
from factmill.model.values.keys import name_key
from factmill.model.values.names import WORD, fold, without_suffix, words
from factmill.model.vocab import WD, WDT

__all__ = [
    "WORD",
    "fold",
    "name_key",
    "prefixes",
    "readable",
    "short_name",
    "shorter_names",
    "typed_iri",
    "words",
]

_WIKIDATA_ID = re.compile(r"(?i)(?:https?://(?:www\.|m\.)?wikidata\.org/wiki/(?:Property:)?)?([QP]\d+)")
_CAMEL = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def short_name(label: str) -> str:
    """A label less what tells it from its namesakes: `Paris, Texas` and `Paris (band)` are `Paris`."""
    return without_suffix(label).partition(", ")[0] or label


def shorter_names(label: str) -> list[str]:
    """The label without its bracketed suffix, and its `short_name`, where they differ from it."""
    if ", " not in label and " (" not in label:
        return []
    return [name for name in (without_suffix(label), short_name(label)) if name and name != label]


def prefixes(key: str) -> list[str]:
    """A key's first word, its first two and so on, short of the whole."""
    return list(accumulate(key.split(" ")[:-1], "{} {}".format))


def typed_iri(name: str) -> str:
    """An IRI as a person types it: in full, prefixed, or as a Wikidata id or its page's address."""
    if match := _WIKIDATA_ID.fullmatch(name):
        id = match[1].upper()
        return (WD if id[0] == "Q" else WDT) + id
    try:
        return expand(name)
    except ValueError as error:
        raise UsageError(str(error)) from None


def readable(local: str) -> str:
    """The last part of a class's or property's IRI as words: `birthPlace` is `birth place`."""
    return _CAMEL.sub(" ", local).replace("_", " ").lower()
