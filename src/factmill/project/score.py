"""`factmill score`: which scorer an output needs, told by its ending or the shape of its records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from factmill.model import values
from factmill.model.errors import FactmillError, UsageError
from factmill.model.lists import as_list
from factmill.report.score import annotations, facts, links, sites
from factmill.report.score.base import Score, read_records
from factmill.store.files import Location

_BY_KEY = {"mentions": links.score, "values": sites.score, "entities": annotations.score}
_RECORDS = (".jsonl", ".ndjson", ".json")


def score_output(output: Location, gold: Location, tolerances: str | Sequence[str] = ()) -> list[Score]:
    """Precision, recall and F1 of links, site records, table annotations, or the facts of RDF or a run."""
    output, gold, tolerances = Path(output), Path(gold), as_list(tolerances)
    for path in (output, gold):
        if not path.exists():
            raise FactmillError(f"{path}: no such file; check the path")
    endings = [] if output.is_dir() else [suffix.lower() for suffix in output.suffixes[-2:]]
    if not {".tsv", *_RECORDS}.intersection(endings):
        try:
            tolerance = values.parse_tolerance(*tolerances) if tolerances else values.EXACT
        except ValueError as error:
            raise UsageError(f"--tolerance: {error}") from None
        return facts.score(output, gold, tolerance)
    if tolerances:
        raise UsageError("--tolerance is for facts: leave it out, or score RDF or a run")
    if ".tsv" in endings:
        return links.score(output, gold)
    for place, record in read_records(output):
        for key, score in _BY_KEY.items():
            if key in record:
                return score(output, gold)
        raise FactmillError(
            f"{place}: not a record of `link`, `sites extract` or `tables annotate`: score one of those"
        )
    raise FactmillError(f"{output} holds no records: check the command that wrote it")


def score_record(score: Score) -> dict[str, object]:
    return score._asdict() | {name: round(getattr(score, name), 4) for name in ("precision", "recall", "f1")}


def score_lines(scores: Sequence[Score]) -> Iterator[str]:
    """A table, in per cent."""
    width = max((len(score.name) for score in scores), default=0)
    yield f"{'':{width}}  precision  recall      F1  correct    found     gold"
    for s in scores:
        shares = f"{100 * s.precision:9.1f}  {100 * s.recall:6.1f}  {100 * s.f1:6.1f}"
        yield f"{s.name:{width}}  {shares}  {s.correct:7}  {s.found:7}  {s.expected:7}"
