"""Claims typed in a line, and fusion run on them in this process."""

import tempfile
from pathlib import Path

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.fusion.core import FusionJob, fuse_claims
from factmill.fusion.policy.model import Policy
from factmill.model.claim import Claim
from factmill.model.vocab import XSD_DOUBLE, XSD_INTEGER, XSD_STRING
from factmill.store.claims import CLAIM_SCHEMA, DOCUMENT_SCHEMA, ClaimStore
from factmill.store.parquet import to_table, write_table

EX = "http://example.org/"
_DATATYPES = {int: XSD_INTEGER, float: XSD_DOUBLE, str: XSD_STRING}


def says(source, value, subject="lake", predicate="depth", **fields):
    """`a/2` is the second document of source `a`."""
    name = source.partition("/")[0]
    given = {"datatype": _DATATYPES[type(value)], "graph": f"http://{source}", "document": source, **fields}
    subject, predicate = (iri if "://" in iri else EX + iri for iri in (subject, predicate))
    return Claim(subject, predicate, str(value), source=name, **given)


def stored(claims, folder, *, documents=(), shards=1):
    files = [folder / f"claims-{number}.parquet" for number in range(shards)]
    for number, file in enumerate(files):
        write_table(to_table(claims[number::shards], CLAIM_SCHEMA), file)
    write_table(to_table(documents, DOCUMENT_SCHEMA), folder / "documents.parquet")
    return ClaimStore(files, [folder / "documents.parquet"])


def job(claims, folder, *, documents=(), shards=1, workers=0, **settings):
    store = stored(claims, folder, documents=documents, shards=shards)
    return FusionJob(store, folder / "fusion", Engine(Options(workers)), **settings)


def fuse(claims, policy=None, *, threshold=None, **settings):
    """The facts and the report."""
    with tempfile.TemporaryDirectory() as folder:
        fused = fuse_claims(job(claims, Path(folder), **settings), policy or Policy(), threshold=threshold)
        return list(fused.facts.facts()), fused.report


def facts(claims, policy=None, **settings):
    return fuse(claims, policy, **settings)[0]


def kept(claims, policy=None, *, subject="lake", **settings):
    return sorted(fact.object for fact in facts(claims, policy, **settings) if fact.subject == EX + subject)


def nquads(path, claims):
    lines = (f'<{c.subject}> <{c.predicate}> "{c.object}"^^<{c.datatype}> <{c.graph}> .\n' for c in claims)
    path.write_text("".join(lines))
    return path
