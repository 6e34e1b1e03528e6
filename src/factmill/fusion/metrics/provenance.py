"""What is known about the origin of a claim: statements about its graph, and what the run recorded."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from factmill.fusion.metrics.indicators import moment
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.metrics.paths import Node
from factmill.model.vocab import FM, LDIF, XSD

if TYPE_CHECKING:
    from factmill.store.claims import ClaimStore

LAST_UPDATE = LDIF + "lastUpdate"
IMPORT_JOB = LDIF + "hasImportJob"

_DATE_TYPES = [XSD + name for name in ("date", "dateTime", "dateTimeStamp")]
_RECORDED_AS = {LAST_UPDATE: FM + "date", LDIF + "hasDatasource": FM + "source"}


class Traced(Protocol):
    """A claim, or a fact's evidence."""

    graph: str
    source: str
    extractor: str
    confidence: float
    document: str


class ClaimOrigin(NamedTuple):
    graph: str
    source: str
    extractor: str
    confidence: float
    document: str

    @classmethod
    def of(cls, claim: Traced) -> "ClaimOrigin":
        return cls(claim.graph, claim.source, claim.extractor, claim.confidence, claim.document)


@dataclass
class Provenance:
    forward: dict[tuple[str, str], list[Node]] = field(default_factory=dict)
    backward: dict[tuple[str, str], list[Node]] = field(default_factory=dict)
    newest: dict[str, float] = field(default_factory=dict)
    """The latest date that the provenance graph gives for each of its subjects."""
    recorded: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each document that is not RDF: its date, its URL and its own indicators, by predicate."""

    def moments(self) -> Iterator[float]:
        yield from self.newest.values()
        dates = (record.get(FM + "date", "") for record in self.recorded.values())
        yield from (found for found in map(moment, dates) if found is not None)


def read_provenance(
    claims: "ClaimStore", forward: Collection[str], backward: Collection[str], *, provenance_only: bool
) -> Provenance:
    """Keeps only dates and the statements of the predicates that some path follows, in its direction."""
    import pyarrow.compute as pc

    provenance = Provenance(recorded=dict(_recorded(claims)))
    in_provenance = pc.field("graph") == PROVENANCE_GRAPH
    dated = in_provenance & pc.field("datatype").isin(_DATE_TYPES)
    followed = pc.field("predicate").isin([*forward, *backward])
    wanted = (followed & in_provenance) if provenance_only else followed
    columns = ["subject", "predicate", "object", "language", "datatype", "graph"]
    for batch in claims.batches(columns):
        for subject, predicate, text, language in _rows(batch.filter(wanted).select(columns[:4]).to_pydict()):
            if predicate in forward:
                provenance.forward.setdefault((subject, predicate), []).append(Node(text, language))
            if predicate in backward:
                provenance.backward.setdefault((predicate, text), []).append(Node(subject))
        for subject, text in _rows(batch.filter(dated).select(["subject", "object"]).to_pydict()):
            if (found := moment(text)) is not None:
                provenance.newest[subject] = max(found, provenance.newest.get(subject, found))
    return provenance


def _rows(columns: dict[str, list[str]]) -> Iterator[tuple[str, ...]]:
    return zip(*columns.values(), strict=True)


def _recorded(claims: "ClaimStore") -> Iterator[tuple[str, dict[str, str]]]:
    for document in claims.documents(["key", "kind", "url", "date", "indicators"]).to_pylist():
        if document["kind"] != "rdf":
            record = {"url": document["url"], "date": document["date"], **dict(document["indicators"])}
            yield document["key"], {FM + name: f"{value}" for name, value in record.items() if value != ""}


class Trail:
    """The statements that a path sees. What the run recorded of a claim reads as stated of its graph."""

    def __init__(self, provenance: Provenance, origin: ClaimOrigin) -> None:
        self._provenance = provenance
        self._graph = origin.graph
        self._recorded = {
            FM + "source": origin.source,
            FM + "extractor": origin.extractor,
            FM + "confidence": repr(origin.confidence),
            **provenance.recorded.get(origin.document, {}),
        }
        self.names = [origin.graph]
        if origin.document in provenance.recorded:
            self.names += filter(None, (self._recorded.get(FM + "url"), origin.source))

    def objects(self, subject: Node, predicate: str) -> Iterable[Node]:
        stated = self._provenance.forward.get((subject.text, predicate), [])
        if stated or subject.text != self._graph:
            return stated
        if predicate == IMPORT_JOB:
            # With no job on record, the graph stands for its own import.
            return [subject]
        recorded = self._recorded.get(_RECORDED_AS.get(predicate, predicate))
        return [Node(recorded)] if recorded else []

    def subjects(self, predicate: str, value: Node) -> Iterable[Node]:
        return self._provenance.backward.get((predicate, value.text), [])
