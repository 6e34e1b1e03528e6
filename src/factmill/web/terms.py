"""Values, places and addresses as the pages show them."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from factmill.kb import roles
from factmill.model.claim import CONFLICT, Claim, Evidence, Fact, locator_parts
from factmill.model.document import digest
from factmill.model.values import Number, value_of
from factmill.report.explanation import shown_time as shown_time
from factmill.report.templating import quantity
from factmill.store.selection import OVERRULED

_PLACES = {"col": "column", "char": "characters"}


def is_readable(language: str) -> bool:
    """Whether a text is in the workbench's own language, or in none."""
    return language in ("", "en", "mul")


def is_naming(predicate: str) -> bool:
    """Whether it gives a label or a type."""
    return predicate in roles.LABELS or predicate in roles.TYPES


def address(path: str, **parameters: object) -> str:
    """Empty parameters are left out."""
    query = "&".join(f"{name}={_quoted(str(value))}" for name, value in parameters.items() if value)
    return f"{path}?{query}" if query else path


@lru_cache(maxsize=4096)
def _quoted(text: str) -> str:
    return quote(text, safe=":/")


def entity_address(iri: str) -> str:
    return address("/entity", iri=iri)


def value_id(fact: Fact) -> str:
    """Tells a fact from the other values of its property, and survives a new run."""
    return digest(fact.object, fact.datatype, fact.language, fact.unit, fact.scope, fact.graph)[:10]


def value_key(said: Fact | Evidence) -> str:
    """Tells the values of a dispute apart."""
    return digest(said.object, said.language, said.unit, said.scope)[:10]


def fact_address(fact: Fact) -> str:
    return address("/fact", iri=fact.subject, property=fact.predicate, value=value_id(fact))


def reference(fact: Fact) -> str:
    """Names the fact in a form."""
    return f"{fact.subject} {fact.predicate} {value_id(fact)}"


def web_address(url: str) -> str:
    """A crawled address if it is safe to link to, else nothing."""
    return url if url.startswith(("http://", "https://")) else ""


def literal_text(said: Fact | Claim | Evidence, labels: Mapping[str, str]) -> str:
    """A number has its unit, which may be its datatype."""
    if not isinstance(value := value_of(said), Number):
        return said.object
    return quantity(str(value.amount), value.unit, labels.get(value.unit, ""))


def probability(claim: Evidence) -> float:
    """That its value is true. A run of format 1 has only the claim's own confidence."""
    return claim.confidence if claim.probability is None else claim.probability


def is_overruled(fact: Fact) -> bool:
    """It lost to the knowledge base, and so is not in the graph."""
    return (fact.status, fact.rule) == (CONFLICT, OVERRULED)


def place(locator: str) -> str:
    """As words. An XPath is left out: it is too long for a line of text."""
    if xpath_of(locator) == locator:
        return ""
    parts = {
        name: value for name, value in locator_parts(locator).items() if name not in ("xpath", "subject")
    }
    return ", ".join(f"{_PLACES.get(name, name)} {value.replace(',', '–')}" for name, value in parts.items())


def xpath_of(locator: str) -> str:
    """A record's locator may be a bare XPath."""
    return locator if locator.startswith("/") else locator_parts(locator).get("xpath", "")


def rival_values(fact: Fact) -> list[list[Evidence]]:
    """The losing claims, gathered by value, the likeliest first."""
    groups: dict[tuple[str, ...], list[Evidence]] = {}
    for rival in fact.rivals:
        groups.setdefault((rival.object, rival.language, rival.unit), []).append(rival)
    return sorted(groups.values(), key=lambda group: (-max(map(probability, group)), -len(group)))


def sources(claims: list[Evidence]) -> list[str]:
    return list(dict.fromkeys(claim.source for claim in claims))
