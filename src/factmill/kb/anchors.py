"""Anchor and link counts from Wikipedia's HTML."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from factmill.kb.names import WORD
from factmill.model.document import Document
from factmill.model.iri import dbpedia_iri
from factmill.pages.text import page_text
from factmill.pages.wiki_links import edition, read_link

_FURNITURE = ".navbox a, nav a, #mw-navigation a, #catlinks a, .reference a, .references a, .hatnote a"
_LONGEST = 100


def page_anchors(document: Document) -> Iterator[tuple[str, str]]:
    """The distinct pairs of link text and DBpedia IRI. A page of another site has none."""
    own = edition(document.url, document.lang)
    if not own:
        return
    furniture = set(document.tree.select(_FURNITURE))
    shown = page_text(document).shown
    found: dict[tuple[str, str], None] = {}
    for element in document.tree.select("a[href]"):
        text = " ".join(shown(element).value.split())
        if 0 < len(text) <= _LONGEST and element not in furniture:
            link = read_link(element, text, own)
            if link and link.title and link.lang == own:
                found[text, dbpedia_iri(document.redirects.get(link.title, link.title), own)] = None
    yield from found


def page_prose(document: Document) -> tuple[str, set[str]]:
    """The text of its paragraphs, and the link texts in them."""
    reader = page_text(document)

    def texts(selector: str) -> Iterator[str]:
        return (" ".join(reader.shown(element).value.split()) for element in document.tree.select(selector))

    return "\n".join(texts("p")), set(texts("p a[href]"))


class NameCounter:
    """Counts the texts that contain each of some names, as whole words and spelled exactly so."""

    def __init__(self, names: Collection[str]) -> None:
        self._whole: dict[str, bool] = {}
        for name in names:
            self._whole.update({name[: w.end()]: False for w in WORD.finditer(name)})
        self._whole.update(dict.fromkeys(names, True))

    def count(self, texts: Iterable[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(self._names_in(text))
        return counts

    def _names_in(self, text: str) -> set[str]:
        spans = [word.span() for word in WORD.finditer(text)]
        found = set()
        for first, (start, _) in enumerate(spans):
            for last in range(first, len(spans)):
                end = spans[last][1]
                if (whole := self._whole.get(text[start:end])) is None:
                    break
                if whole:
                    found.add(text[start:end])
                # A name may end in a stop or a bracket, as `U.S.` does.
                if self._whole.get(text[start : end + 1]) and not text[end : end + 1].isalnum():
                    found.add(text[start : end + 1])
        return found
