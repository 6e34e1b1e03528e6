"""All the rows of a SPARQL query, from endpoints that cap, cut short and throttle their replies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

import msgspec
from msgspec import Struct, field

from factmill.model.errors import FactmillError
from factmill.model.iri import is_iri, page_url
from factmill.model.vocab import PREFIXES
from factmill.sources.http import PoliteClient, Reply, TryAgain, Unavailable
from factmill.store.rdf_out import quoted
from factmill.store.sorting import batched

IRIS_A_QUERY = 100
_RESULTS = "application/sparql-results+json"
_LONGEST_GET = 2000
_ATTEMPTS = 4
_TIME_OUT = re.compile(rb"S1TAT|S1T00|TimeoutException|(?i:timed out|execution time)")


class BoundTerm(Struct, frozen=True):
    type: str
    """`uri`, `bnode`, `literal` or Virtuoso's `typed-literal`."""
    value: str
    language: str = field(default="", name="xml:lang")
    datatype: str = ""


class _Bindings(Struct):
    bindings: list[dict[str, BoundTerm]]


class _Results(Struct):
    results: _Bindings


Row = tuple[BoundTerm | None, ...]
"""In the order of the variables asked for. An unbound one is None."""


class Incomplete(Unavailable):
    """The endpoint gave only a part of the answer. A smaller question may do better."""


class _TooDeep(Incomplete):
    """Virtuoso sorts only so many rows, however often it is asked."""


def iri_term(iri: str) -> str:
    """An IRI for a query. Anything else is refused, since it could change the query's meaning."""
    if not is_iri(iri):
        raise FactmillError(f"{iri!r} is not an IRI: write it like http://dbpedia.org/ontology/Lake")
    return f"<{iri}>"


def in_languages(lang: Sequence[str]) -> str:
    """A filter that drops each ?o which is text in another language."""
    matches = "".join(f" || LANGMATCHES(LANG(?o), {quoted(tag)})" for tag in (*lang, "mul"))
    return f'FILTER(!isLiteral(?o) || LANG(?o) = ""{matches})' if lang else ""


def is_unknown(term: BoundTerm) -> bool:
    """A blank node, or the IRI that stands for one. Wikidata gives "unknown value" so."""
    return term.type == "bnode" or (term.type == "uri" and "/.well-known/genid/" in term.value)


class SparqlClient:
    def __init__(self, endpoint: str, http: PoliteClient, *, page_size: int = 10_000) -> None:
        self.name = page_url(endpoint)
        self._endpoint = endpoint
        self._http = http
        self._page_size = page_size

    def select(self, variables: Sequence[str], pattern: str) -> list[Row]:
        """Every distinct row, or `Incomplete`. Name variables without `?`; common prefixes are declared."""
        names = " ".join(f"?{name}" for name in variables)
        distinct = f"SELECT DISTINCT {names} WHERE {{\n{pattern}\n}}"
        total = self._count(distinct)
        try:
            rows = self._by_offset(
                variables, f"SELECT {names} WHERE {{ {{ {distinct} ORDER BY {names} }} }}", total
            )
            return self._checked(rows, total)
        except Incomplete:
            if len(variables) > 1:
                raise
        return self._checked(self._by_key(variables[0], pattern, total), total)

    def has_any(self, pattern: str) -> bool:
        return bool(self._ask(f"SELECT ?s WHERE {{\n{pattern}\n}} LIMIT 1", ["s"]))

    def at(self, endpoint: str) -> "SparqlClient":
        """A client for another endpoint, with the same manners and cache."""
        return SparqlClient(endpoint, self._http, page_size=self._page_size)

    def select_for(
        self, variable: str, iris: Iterable[str], variables: Sequence[str], pattern: str
    ) -> Iterator[Row]:
        """The rows in which a variable is one of these IRIs. A batch that times out is halved."""
        pending = list(batched(sorted(iris), IRIS_A_QUERY))
        while pending:
            batch = pending.pop()
            try:
                yield from self.select(
                    variables, f"VALUES ?{variable} {{ {' '.join(map(iri_term, batch))} }} {pattern}"
                )
            except Incomplete:
                if len(batch) == 1:
                    raise
                pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]

    def _count(self, distinct: str) -> int | None:
        """None if the endpoint runs out of time: a count in a partial reply is wrong."""
        try:
            rows = self._ask(f"SELECT (COUNT(*) AS ?total) WHERE {{ {{ {distinct} }} }}", ["total"])
        except Incomplete:
            return None
        return int(term.value) if rows and (term := rows[0][0]) and term.value.isdecimal() else None

    def _by_offset(self, variables: Sequence[str], query: str, total: int | None) -> list[Row]:
        """A cap need not be announced, so a short page is not the last: only the count says which is.

        Without a count, each page starts with the last row of the one before, so an empty reply is no end.
        """
        rows: dict[Row, None] = {}
        offset = 0
        while total is None or offset < total:
            known = [next(reversed(rows))] if rows and total is None else []
            page = self._page(f"{query} OFFSET {offset - len(known)}", variables)
            if total is None and not (page and page[: len(known)] == known):
                raise self._unconfirmed()
            if not (page := page[len(known) :]):
                break
            offset, before = offset + len(page), len(rows)
            rows.update(dict.fromkeys(page))
            if len(rows) == before:
                raise Incomplete(f"{self.name} sends the same rows for every page: narrow the query")
        return list(rows)

    def _by_key(self, variable: str, pattern: str, total: int | None) -> list[Row]:
        """Each page must start with the row that it was asked from, and the end is asked for from behind."""
        key = f"STR(?{variable})"

        def query(condition: str, order: str) -> str:
            return f"SELECT DISTINCT ?{variable} WHERE {{\n{pattern}\n{condition} }} ORDER BY {order}"

        rows = self._page(query("", key), [variable])
        while rows and (last := rows[-1][0]) and (total is None or len(rows) < total):
            # Virtuoso compares an IRI's text with a string in another encoding, but rightly with an IRI's.
            bound = (
                f"STR(<{last.value}>)" if last.type == "uri" and is_iri(last.value) else quoted(last.value)
            )
            page = self._page(query(f"FILTER({key} >= {bound})", key), [variable])
            if page[:1] != rows[-1:] or len(page) == 1 or page[-1] == page[0]:
                break
            rows += page[1:]
        if total is None and not (
            rows and self._ask(f"{query('', f'DESC({key})')} LIMIT 1", [variable]) == rows[-1:]
        ):
            raise self._unconfirmed()
        return list(dict.fromkeys(rows))

    def _unconfirmed(self) -> Incomplete:
        return Incomplete(
            f"{self.name} cannot count the rows, nor confirm their end: narrow the query, or use a dump"
        )

    def _checked(self, rows: list[Row], total: int | None) -> list[Row]:
        if total is not None and len(rows) < total:
            raise Incomplete(
                f"{self.name} gave {len(rows):,} of {total:,} rows: narrow the query, or use a dump"
            )
        return rows

    def _page(self, query: str, variables: Sequence[str]) -> list[Row]:
        """After a time-out, ask for less."""
        size = self._page_size
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._ask(f"{query} LIMIT {size}", variables)
            except _TooDeep:
                raise
            except Incomplete:
                size = max(2, size // 4)
        return self._ask(f"{query} LIMIT {size}", variables)

    def _ask(self, query: str, variables: Sequence[str]) -> list[Row]:
        used = sorted(set(re.findall(r"\b([a-z][a-z0-9]*):", query)).intersection(PREFIXES))
        query = "".join(f"PREFIX {prefix}: <{PREFIXES[prefix]}>\n" for prefix in used) + query
        method = "GET" if len(quote(query)) < _LONGEST_GET else "POST"
        reply = self._http.request(
            self._endpoint, {"query": query}, method=method, accept=_RESULTS, check=self._check
        )
        if reply.status != 200:
            hint = "check the query" if reply.status == 400 else "check the endpoint's address"
            raise FactmillError(f"{self.name} answered {reply.status} ({reply.excerpt()}): {hint}")
        bindings = msgspec.json.decode(reply.body, type=_Results).results.bindings
        return [tuple(map(binding.get, variables)) for binding in bindings]

    def _check(self, reply: Reply) -> None:
        timed_out = Incomplete(
            f"{self.name} ran out of time and gave a partial reply: narrow the query, or use a dump"
        )
        if reply.status >= 500 and b"SR353" in reply.body:
            raise _TooDeep(f"{self.name} cannot sort so many rows (SR353): narrow the query, or use a dump")
        marked = reply.headers.get("x-sql-state") == "S1TAT" or "x-sparql-anytime" in reply.headers
        if marked or reply.status in (206, 504) or (reply.status >= 500 and _TIME_OUT.search(reply.body)):
            raise timed_out
        if reply.status != 200:
            return
        try:
            msgspec.json.decode(reply.body, type=_Results)
        except msgspec.DecodeError:
            if b"TimeoutException" in reply.body or b"SPARQL-QUERY: queryStr=" in reply.body:
                raise timed_out from None
            if reply.body.lstrip()[:1] in (b"{", b""):
                raise TryAgain("the reply broke off") from None
            raise FactmillError(
                f"{self.name} does not answer with SPARQL results: check the address"
            ) from None
