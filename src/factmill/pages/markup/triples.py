"""What all syntaxes of markup give, and the addresses that they are read against."""

import re
from typing import NamedTuple
from urllib.parse import urljoin

from turbohtml import Element

from factmill.model.iri import from_url
from factmill.model.vocab import SCHEMA

PAGE = "_:page"
"""Stands for a page that has no address of its own."""

_SCHEMA_SPELLINGS = re.compile(r"(?i)^https?://(?:www\.)?schema\.org/")


class Triple(NamedTuple):
    """An item with no IRI is `_:` and a name unique in its page, or for `_:/path` in its source."""

    subject: str
    predicate: str
    object: str
    datatype: str
    """Empty if the object is an IRI or an item."""
    language: str
    element: Element
    shown: bool = False
    """The object is text that people read, and so is written in the page's notation."""


class Addresses(NamedTuple):
    page: str = ""
    """The page's own. Empty if it has none, or names one that other pages name too."""
    base: str = ""
    """What its relative links start from, if that is known."""

    def item(self, reference: str) -> str | None:
        """What an `@id`, `itemid` or `resource` names. `#product` belongs to this page, whatever its base."""
        reference = reference.strip()
        if reference[:1] in ("", "#"):
            return resolve(self.page + reference, "") if self.page else f"{PAGE}{reference.replace('#', '-')}"
        if (iri := resolve(reference, self.base)) or self.base or ":" in reference:
            return iri
        return f"_:{reference}" if reference[0] == "/" else f"{PAGE}-{reference}"


def canonical(iri: str) -> str:
    """Every spelling of schema.org's namespace is one."""
    return _SCHEMA_SPELLINGS.sub(SCHEMA, iri)


def resolve(reference: str, base: str) -> str | None:
    """A link as a valid IRI, or None."""
    try:
        iri = from_url(urljoin(base, reference.strip())) if reference.strip() else None
    except ValueError:
        return None
    return canonical(iri) if iri and not iri.startswith(("javascript:", "data:", "file:")) else None
