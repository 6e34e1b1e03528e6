"""Values for fusion and knowledge bases, which keep what Wikibase's simple values lose."""

from factmill.extractors.wikidata.objects import date_datatype, unit_iri
from factmill.model.claim import Claim
from factmill.wikibase.entities import Statement
from factmill.wikibase.values import DAY, Quantity, Time

_POINT_IN_TIME = "P585"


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
    for snak in statement.qualifiers().get(_POINT_IN_TIME, ()):
        if isinstance(snak.value, Time) and (day := snak.value.gregorian()):
            claim.scope = max(claim.scope, day.iso(snak.value.precision))
