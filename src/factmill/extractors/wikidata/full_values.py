"""Values for fusion and knowledge bases, which keep what Wikibase's simple values lose."""

from collections.abc import Mapping, Sequence

from factmill.extractors.wikidata.objects import date_datatype, unit_iri
from factmill.model.claim import Claim
from factmill.model.period import OPEN, PLANNED, UNKNOWN_END, Period, bounds, is_scope
from factmill.wikibase.entities import Snak, Statement
from factmill.wikibase.values import DAY, Quantity, Time

_START, _END, _POINT_IN_TIME = "P580", "P582", "P585"


def keep_meaning(claim: Claim, statement: Statement, written: str) -> None:
    """Give a statement's truthy claim its precision or unit, its scope and its locator."""
    value = statement.value
    if isinstance(value, Quantity):
        claim.object, claim.unit = value.amount.removeprefix("+"), unit_iri(value)
    elif isinstance(value, Time) and (day := value.gregorian()):
        claim.object, claim.datatype = day.iso(value.precision), date_datatype(value.precision)
        claim.precision, claim.found = min(value.precision, DAY), value.time
    locate(claim, statement, written)


def locate(claim: Claim, statement: Statement, written: str) -> None:
    """Say which statement a claim is from, and when it holds. `written` is its revision's day, if known."""
    claim.locator = f"statement={statement.id}"
    if qualifiers := statement.qualifiers():
        scope = _scope(qualifiers)
        is_planned = written and is_scope(written) and bounds(scope)[0] > bounds(written)[1]
        claim.scope = PLANNED + scope if is_planned else scope


def _scope(qualifiers: Mapping[str, Sequence[Snak]]) -> str:
    """A start or an end says more than a point in time. An end before its start leaves only the end."""
    starts, ends, points = (_times(qualifiers.get(name, ())) for name in (_START, _END, _POINT_IN_TIME))
    start, end = max(starts, key=bounds, default=""), max(ends, key=bounds, default="")
    stated_ends = sum(snak.snaktype != "novalue" for snak in qualifiers.get(_END, ()))
    if len(starts) > stated_ends > 0:
        end = ""
    elif stated_ends > len(ends) and (not end or bounds(end)[1] < bounds(start)[0]):
        return (start or OPEN) + UNKNOWN_END
    scope = Period(max(points, key=bounds, default=""), start, end).scope
    return scope if is_scope(scope) else Period(end=end).scope


def _times(snaks: Sequence[Snak]) -> list[str]:
    times = [snak.value for snak in snaks if isinstance(snak.value, Time)]
    texts = [day.iso(time.precision) for time in times if (day := time.gregorian())]
    return list(filter(is_scope, texts))
