"""What the server and a query process say to each other."""

from msgspec import Struct


class SparqlQuestion(Struct):
    query: str
    results_type: str = "application/sparql-results+json"
    graph_type: str = "text/turtle"
    """The media type of the answer to CONSTRUCT or DESCRIBE."""
    default_graphs: list[str] = []
    named_graphs: list[str] = []
    rows: int = 0
    """If set, the answer is a `Rows` of at most so many, whatever the query's form."""


class QueryOrder(Struct):
    question: SparqlQuestion
    store: str
    seconds: float
    most_bytes: int


class QueryReply(Struct):
    """One line, followed by `size` bytes of the answer or of a message."""

    status: int
    media_type: str
    size: int


class ResultTerm(Struct, array_like=True):
    object: str
    datatype: str = ""
    language: str = ""


class Rows(Struct):
    names: list[str]
    rows: list[list[ResultTerm | None]]
