"""Small graphs for the tests of identity."""

import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from factmill.identity.resolve import resolve
from factmill.identity.settings import IdentitySettings
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS, RDF_TYPE, RDFS_LABEL, XSD_DOUBLE, XSD_INTEGER, XSD_STRING
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore
from factmill.store.parquet import read_table, to_table, write_table

V = "http://vocab.example/"
_PREDICATES = {"a": RDF_TYPE, "label": RDFS_LABEL, "same": OWL_SAME_AS}
_DATATYPES = {str: XSD_STRING, int: XSD_INTEGER, float: XSD_DOUBLE}


def iri(name):
    """`a1` is a subject of the source `a`."""
    return f"http://{name[0]}.example/{name}"


def thing(name, /, source=None, node=False, **properties):
    claims = []
    for key, given in properties.items():
        for value in given if isinstance(given, list) else [given]:
            text, datatype = {"a": (f"{V}{value}", ""), "same": (iri(str(value)), "")}.get(
                key, (str(value), _DATATYPES[type(value)])
            )
            predicate = _PREDICATES.get(key, V + key)
            claims.append(Claim(iri(name), predicate, text, datatype, node=node, source=source or name[0]))
    return claims


def towns(count, seed):
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice("bdklmnrstv") + draw.choice("aeiou") for _ in range(4)).title()

    return [
        {
            "name": word(),
            "mayor": f"{word()} {word()}",
            "people": draw.randrange(900, 90_000),
            "shire": f"S{n % 4}",
        }
        for n in range(count)
    ]


def store_of(things, folder):
    """In three files, with the claims of each subject spread over all."""
    claims = [claim for claims in things for claim in claims]
    files = [folder / f"claims{n}.parquet" for n in range(3)]
    for n, file in enumerate(files):
        write_table(to_table(claims[n::3], CLAIM_SCHEMA), file)
    return ClaimStore(files)


class Resolved(NamedTuple):
    links: dict
    """Short names, each with the one that survives it."""
    refused: set
    report: dict
    merges: list


def resolved(*things, kb=None, links=(), base="https://minted.example/", engine=None, earlier=(), **settings):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        claims = store_of(things, folder)
        with resolve(claims, IdentitySettings(**settings), links, kb, base, earlier, engine) as resolution:
            path = resolution.write_links(folder / "links.parquet")
            rows = read_table(path).to_pylist() if path else []
            short = {row["subject"].rpartition("/")[2]: row["canonical"].rpartition("/")[2] for row in rows}
            report = resolution.report()
            return Resolved(short, set(report["refused"]), report, list(resolution.merges()))
