"""The data that a page embeds for machines: JSON-LD, Microdata, RDFa Lite and OpenGraph."""

from factmill.pages.markup.items import property_names, read_markup
from factmill.pages.markup.triples import resolve

__all__ = ["property_names", "read_markup", "resolve"]
