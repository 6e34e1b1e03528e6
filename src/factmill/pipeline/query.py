"""SPARQL over a run."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyoxigraph as ox

from factmill.model.errors import FactmillError, UsageError
from factmill.model.vocab import ITSRDF, NIF, PREFIXES, XSD, XSD_DECIMAL
from factmill.pipeline.query_mistakes import mistake_in
from factmill.sources.streams import as_stream
from factmill.store.export import write_statements
from factmill.store.files import Location
from factmill.store.output import open_output, output_format
from factmill.store.rdf_out import SYNTAXES, Quad, RdfStatement, nquads
from factmill.store.records_out import RECORD_FORMATS, records_layout, serialise_records
from factmill.store.sorting import batched

Answer = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples

_NAMES_GRAPHS = re.compile(r"(?i)\b(?:GRAPH|FROM)\b")
_NO_KEYWORDS = re.compile(
    r"""(\"{3}|'{3}|["'])(?:\\.|(?!\1)[^\\])*\1|<[^<>\s]*>|#[^\n]*|[?$@]\w+|(?<![\w.-])[\w-]*:[\w-]*""", re.S
)
"""Strings, IRIs, comments, variables, language tags and prefixed names."""
_NAMES_MENTIONS = re.compile(rf"\b(?:nif|itsrdf):|{re.escape(NIF)}|{re.escape(ITSRDF)}")
_NUMBERS = {XSD + "integer": int, XSD_DECIMAL: float, XSD + "double": float, XSD + "float": float}
_RESULT_FORMATS = {"json": ox.QueryResultsFormat.JSON, "xml": ox.QueryResultsFormat.XML}


def load_store(statements: Iterable[RdfStatement]) -> ox.Store:
    store = ox.Store()
    store.load(as_stream(map(nquads, batched(statements, 20_000))), ox.RdfFormat.N_QUADS, lenient=True)
    return store


def check(sparql: str) -> None:
    """The usual prefixes need no declaring."""
    try:
        # Asked of an empty store first, so that a typo does not wait for the graph to load.
        ox.Store().query(sparql, prefixes=PREFIXES)
    except SyntaxError as error:
        raise FactmillError(f"the query is not valid SPARQL: {mistake_in(sparql, error)}") from None
    except RuntimeError as error:
        raise FactmillError(f"the query cannot be answered: {error}; keep to SPARQL 1.1") from None


def reads_graphs(sparql: str) -> bool:
    return bool(_NAMES_GRAPHS.search(_NO_KEYWORDS.sub(" ", sparql)))


def reads_mentions(sparql: str) -> bool:
    """Whether it names a term of the vocabularies that mentions are written in."""
    return bool(_NAMES_MENTIONS.search(sparql))


def rows_of(found: Answer) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The column names and the rows, with numbers as numbers and all else as text."""
    if isinstance(found, ox.QueryBoolean):
        return ["answer"], iter([{"answer": bool(found)}])
    is_table = isinstance(found, ox.QuerySolutions)
    names = [v.value for v in found.variables] if is_table else ["subject", "predicate", "object"]  # type: ignore[union-attr]
    return names, ({name: _plain(term) for name, term in zip(names, row, strict=True)} for row in found)


def _plain(term: Any) -> Any:
    if isinstance(term, ox.Literal) and term.datatype.value in _NUMBERS:
        try:
            number = _NUMBERS[term.datatype.value](term.value)
        except ValueError:
            return term.value
        # A decimal may have more digits than a float keeps.
        exact = term.datatype.value != XSD_DECIMAL or Decimal(str(number)) == Decimal(term.value)
        return number if exact and abs(number) < 2**63 else term.value
    return term.value if isinstance(term, ox.Literal | ox.NamedNode) else term and str(term)


def as_table(found: Answer) -> pa.Table:
    names, rows = rows_of(found)
    listed = list(rows)
    columns = {name: [row[name] for row in listed] for name in names}
    for name, values in columns.items():
        if any(isinstance(value, str) for value in values):
            columns[name] = [None if value is None else str(value) for value in values]
    return pa.table(columns)


def write_answer(found: Answer, output: Location | None) -> None:
    """Rows as records or as SPARQL's JSON or XML, triples as RDF. Standard output gets TSV or N-Triples."""
    is_graph = isinstance(found, ox.QueryTriples)
    formats = [*SYNTAXES, *RECORD_FORMATS, *(() if is_graph else _RESULT_FORMATS)]
    format = output_format(output, formats, "nt" if is_graph else "tsv")
    if format in SYNTAXES:
        if not isinstance(found, ox.QueryTriples):
            raise UsageError(
                f"{output}: only CONSTRUCT and DESCRIBE give RDF; write .csv, .tsv, .jsonl or .json"
            )
        write_statements(map(_quad, found), output, format)
        return
    if format in _RESULT_FORMATS and not isinstance(found, ox.QueryTriples):
        with open_output(output) as write:
            write(found.serialize(format=_RESULT_FORMATS[format]) or b"")
        return
    names, rows = rows_of(found)
    with open_output(output, records_layout(format, names)) as write:
        for batch in batched(rows, 10_000):
            write(serialise_records(batch, format, names))


def _quad(triple: ox.Triple) -> Quad:
    subject, predicate, value = triple.subject, triple.predicate.value, triple.object
    if isinstance(value, ox.Triple):
        raise FactmillError("triple terms (RDF 1.2) cannot be written: keep to SPARQL 1.1")
    name = subject.value if isinstance(subject, ox.NamedNode) else str(subject)
    if isinstance(value, ox.Literal):
        return Quad(name, predicate, value.value, value.datatype.value, value.language or "")
    return Quad(name, predicate, value.value if isinstance(value, ox.NamedNode) else str(value))
