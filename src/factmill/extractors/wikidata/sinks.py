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
        self._end = f" <{graph}> .\n" if graph else " .\n"
        self._lines: list[str] = []
        self._blocks: list[bytes] = []
        self._in_blocks = 0

    def link(self, subject: str, predicate: str, target: str, dataset: str) -> None:
        self._lines.append(f"<{subject}> <{predicate}> <{target}>{self._end}")

    def add(self, subject: str, predicate: str, term: Object, dataset: str) -> None:
        text, datatype, language = term
        if not datatype:
            text = text if text[0] == "_" else f"<{text}>"
        elif datatype == XSD_STRING:
            text = quoted(text)
        else:
            text = f"{quoted(text)}@{language}" if language else f"{quoted(text)}^^<{datatype}>"
        start = subject if subject[0] == "_" else f"<{subject}>"
        self._lines.append(f"{start} <{predicate}> {text}{self._end}")

    def terms(
        self, subject: str, predicates: Sequence[str], terms: Collection[LanguageText], dataset: str
    ) -> None:
        literals = dict.fromkeys([f"{quoted(t.value)}@{term_tag(t.language)}".encode() for t in terms])
        if literals:
            end = self._end.encode()
            for predicate in predicates:
                start = f"<{subject}> <{predicate}> ".encode()
                self._blocks += (start, (end + start).join(literals), end)
            self._in_blocks += len(literals) * len(predicates)

    def article(self, article: str, item: str, wiki: WikiSite, title: str) -> None:
        root, group, _, tag = wiki
        end = self._end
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
        lines = dict.fromkeys(self._lines)
        # Joined as text, one wide character would widen every line.
        return b"".join([*self._blocks, *map(str.encode, lines)]), self._in_blocks + len(lines)
