"""Values for fusion and knowledge bases, which keep what Wikibase's simple values lose."""

from collections.abc import Mapping, Sequence

from factmill.extractors.wikidata.objects import date_datatype, unit_iri
from factmill.model.claim import Claim
from factmill.model.period import Period, bounds, is_scope
from factmill.wikibase.entities import Snak, Statement
from factmill.wikibase.values import DAY, Quantity, Time

_START, _END, _POINT_IN_TIME = "P580", "P582", "P585"


def keep_meaning(claim: Claim, statement: Statement) -> None:
    """Give a statement's truthy claim its precision or unit, its scope and its locator."""
    value = statement.value
    if isinstance(value, Quantity):
        claim.object, claim.unit = value.amount.removeprefix("+"), unit_iri(value)
    elif isinstance(value, Time) and (day := value.gregorian()):
        claim.object, claim.datatype = day.iso(value.precision), date_datatype(value.precision)
        claim.precision, claim.found = min(value.precision, DAY), value.time
    locate(claim, statement)


def locate(claim: Claim, statement: Statement) -> None:
    """Say which statement a claim is from, and when it holds."""
    claim.locator = f"statement={statement.id}"
    if qualifiers := statement.qualifiers():
        claim.scope = _scope(qualifiers)


def _scope(qualifiers: Mapping[str, Sequence[Snak]]) -> str:
    """A start or an end says more than a point in time. An end before its start leaves only the end."""
    starts, ends, points = (_times(qualifiers.get(name, ())) for name in (_START, _END, _POINT_IN_TIME))
    start, end = max(starts, key=bounds, default=""), max(ends, key=bounds, default="")
    if len(starts) > len(ends) > 0:
        end = ""
    scope = Period(max(points, key=bounds, default=""), start, end).scope
    return scope if is_scope(scope) else Period(end=end).scope


def _times(snaks: Sequence[Snak]) -> list[str]:
    times = [snak.value for snak in snaks if isinstance(snak.value, Time)]
    texts = [day.iso(time.precision) for time in times if (day := time.gregorian())]
    return list(filter(is_scope, texts))
