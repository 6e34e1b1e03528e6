"""Where Wikibase's triples go: into claims, or straight into lines of N-Triples.

A megabyte of dump holds 10,000 to 30,000 triples, so making a claim of each and then a line of each claim
takes longer than all the rest. A file of lines has no use for the claims.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from factmill.extractors.wikidata.objects import Object
from factmill.extractors.wikidata.wikis import WikiSite, term_tag
from factmill.model.claim import Claim
from factmill.model.vocab import RDF_LANG_STRING, RDF_TYPE, SCHEMA, WIKIBASE, XSD_STRING
from factmill.store.rdf_out import quoted
from factmill.wikibase.entities import LanguageText, Statement

_WIDE_SPECIALS = "\x85\u2028\u2029\ufffe\uffff"
"""What `quoted` escapes beyond ASCII."""
_WIDE_STARTS = bytes(character.encode()[0] for character in _WIDE_SPECIALS)
_PLAIN_BYTES = bytes(set(range(0x20, 0x100)) - set(b'"\\\x7f' + _WIDE_STARTS))
_CLOSERS: dict[str, str] = {}
"""What follows a term's text, for the codes met so far: a look-up takes a fraction of a cached call."""
_MOST_CODES = 4096


class Sink(Protocol):
    def link(self, subject: str, predicate: str, target: str, dataset: str) -> None:
        """Between two IRIs."""

    def add(self, subject: str, predicate: str, term: Object, dataset: str) -> None:
        """Any triple, blank nodes included."""

    def terms(
        self, subject: str, predicates: Sequence[str], terms: Collection[LanguageText], dataset: str
    ) -> None:
        """All of a subject's terms for these predicates, each under every one."""

    def article(self, article: str, item: str, wiki: WikiSite, title: str) -> None:
        """The triples that describe a sitelink."""


class ClaimSink:
    def __init__(self) -> None:
        self.claims: list[Claim] = []

    def link(self, subject: str, predicate: str, target: str, dataset: str) -> None:
        self.claims.append(Claim(subject, predicate, target, "", "", dataset))

    def add(self, subject: str, predicate: str, term: Object, dataset: str) -> None:
        text, datatype, language = term
        self.claims.append(Claim(subject, predicate, text, datatype, language, dataset))

    def terms(
        self, subject: str, predicates: Sequence[str], terms: Collection[LanguageText], dataset: str
    ) -> None:
        texts = [(term.value, term_tag(term.language)) for term in terms]
        for predicate in predicates:
            self.claims += [Claim(subject, predicate, t, RDF_LANG_STRING, tag, dataset) for t, tag in texts]

    def article(self, article: str, item: str, wiki: WikiSite, title: str) -> None:
        self.claims += (
            Claim(article, RDF_TYPE, SCHEMA + "Article", "", "", "sitelinks"),
            Claim(article, SCHEMA + "about", item, "", "", "sitelinks"),
            Claim(article, SCHEMA + "name", title, RDF_LANG_STRING, wiki.tag.lower(), "sitelinks"),
            Claim(article, SCHEMA + "inLanguage", wiki.tag, XSD_STRING, "", "sitelinks"),
            Claim(article, SCHEMA + "isPartOf", wiki.root, "", "", "sitelinks"),
            Claim(wiki.root, WIKIBASE + "wikiGroup", wiki.group, XSD_STRING, "", "sitelinks"),
        )


class FusionSink(ClaimSink):
    """Claims for a run or a knowledge base."""

    def terms(
        self, subject: str, predicates: Sequence[str], terms: Collection[LanguageText], dataset: str
    ) -> None:
        # Wikibase repeats a term under several predicates. To fusion those would be several facts.
        super().terms(subject, predicates[:1], terms, dataset)

    def attribute(self, first: int, subject: str, statement: Statement) -> None:
        """Mark the claims from the `first` on as coming from one statement about the subject."""
        for claim in self.claims[first:]:
            claim.node = claim.subject != subject
            claim.locator = f"statement={statement.id}"


class LineSink:
    """N-Triples, or with a graph N-Quads. It writes what `store.rdf_out` would, in another order."""

    def __init__(self, graph: str = "") -> None:
        self.end = f" <{graph}> .\n" if graph else " .\n"
        self.lines: list[str] = []
        """A caller may add lines of its own, which close with `end`."""
        self._blocks: list[bytes] = []
        self._in_blocks = 0

    def link(self, subject: str, predicate: str, target: str, dataset: str) -> None:
        self.lines.append(f"<{subject}> <{predicate}> <{target}>{self.end}")

    def add(self, subject: str, predicate: str, term: Object, dataset: str) -> None:
        text, datatype, language = term
        if not datatype:
            text = text if text[0] == "_" else f"<{text}>"
        elif datatype == XSD_STRING:
            text = quoted(text)
        else:
            text = f"{quoted(text)}@{language}" if language else f"{quoted(text)}^^<{datatype}>"
        start = subject if subject[0] == "_" else f"<{subject}>"
        self.lines.append(f"{start} <{predicate}> {text}{self.end}")

    def terms(
        self, subject: str, predicates: Sequence[str], terms: Collection[LanguageText], dataset: str
    ) -> None:
        if not terms:
            return
        (literals, count), end = _literals(terms), self.end.encode()
        for predicate in predicates:
            start = f"<{subject}> <{predicate}> ".encode()
            self._blocks += (start, literals.replace(b"\n", end + start), end)
        self._in_blocks += count * len(predicates)

    def article(self, article: str, item: str, wiki: WikiSite, title: str) -> None:
        root, group, _, tag = wiki
        end = self.end
        self._blocks.append(
            f"<{article}> <{RDF_TYPE}> <{SCHEMA}Article>{end}"
            f"<{article}> <{SCHEMA}about> <{item}>{end}"
            f'<{article}> <{SCHEMA}inLanguage> "{tag}"{end}'
            f"<{article}> <{SCHEMA}isPartOf> <{root}>{end}"
            f'<{root}> <{WIKIBASE}wikiGroup> "{group}"{end}'.encode()
        )
        self._blocks.append(f"<{article}> <{SCHEMA}name> {quoted(title)}@{tag.lower()}{end}".encode())
        self._in_blocks += 6

    def finish(self) -> tuple[bytes, int]:
        """The distinct lines, and how many they are."""
        lines = dict.fromkeys(self.lines)
        # Joined as text, one wide character would widen every line.
        return b"".join([*self._blocks, *map(str.encode, lines)]), self._in_blocks + len(lines)


def _literals(terms: Collection[LanguageText]) -> tuple[bytes, int]:
    """The distinct ones one a line, and how many they are.

    Terms are a third of a dump's lines, so they are encoded, and checked for escapes, all at once.
    """
    texts, closers = [term.value for term in terms], _closers(terms)
    if len(set(closers)) < len(closers) and len(set(texts)) < len(texts):
        texts, closers = map(list, zip(*dict.fromkeys(zip(texts, closers, strict=True)), strict=True))
    parts = ['"'] * (3 * len(texts))
    parts[1::3], parts[2::3] = texts, closers
    data = (joined := "".join(parts)).encode()
    suspects = data.translate(None, _PLAIN_BYTES)
    if len(suspects) > len(parts) and (
        len(suspects.translate(None, _WIDE_STARTS)) > len(parts)
        or any(map(joined.__contains__, _WIDE_SPECIALS))
    ):
        parts[1::3] = [quoted(text)[1:-1] for text in texts]
        data = "".join(parts).encode()
    return data[:-1], len(texts)


def _closers(terms: Collection[LanguageText]) -> list[str]:
    try:
        return [_CLOSERS[term.language] for term in terms]
    except KeyError:
        closers = [f'"@{term_tag(term.language)}\n' for term in terms]
        if len(_CLOSERS) < _MOST_CODES:
            _CLOSERS.update(zip([term.language for term in terms], closers, strict=True))
        return closers
