"""Prefixed names as Sieve files write them."""

from collections.abc import Mapping

from factmill.model.errors import suggest
from factmill.model.iri import compact, expand, is_iri, segment
from factmill.model.vocab import FM, LDIF, OWL, RDF, RDFS, XSD

SIEVE = "http://sieve.wbsg.de/vocab/"
PROVENANCE_GRAPH = LDIF + "provenance"
PREDECLARED = {"ldif": LDIF, "sieve": SIEVE, "rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "fm": FM}


def resolve(name: str, prefixes: Mapping[str, str]) -> str:
    """A name as an IRI, knowing only these prefixes and the predeclared. Raises ValueError with the fix."""
    known = {**PREDECLARED, **prefixes}
    prefix, colon, local = name.partition(":")
    if colon and prefix not in known and prefix != "urn" and name[0] != "<" and not local.startswith("//"):
        raise ValueError(f"unknown prefix {prefix!r} in {name!r}: declare it, or {suggest(prefix, known)}")
    return expand(name, known)


def shorten(iri: str, prefixes: Mapping[str, str]) -> str:
    """The name that `resolve` reads back as this IRI."""
    return compact(iri, {**prefixes, **{p: n for p, n in PREDECLARED.items() if p not in prefixes}})


def metric_iri(name: str) -> str:
    """Native policies may give a metric a bare name. In RDF and in XML it lies in Sieve's namespace."""
    name = name.removeprefix("sieve:")
    return name if is_iri(name) else SIEVE + segment(name)
