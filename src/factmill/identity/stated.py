"""Merges that someone has stated: the claims, link files, the knowledge base or the settings."""

from collections.abc import Iterable
from functools import partial
from itertools import combinations

from factmill.identity.settings import IdentitySettings
from factmill.identity.tables import Rows, Tables
from factmill.kb import roles
from factmill.kb.clusters import KB, SAME_AS, SETTING, Merge
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import Claim
from factmill.model.values import loose_key
from factmill.model.vocab import OWL_SAME_AS

_CLAIMED_SAME = """
INSERT INTO merge SELECT subject, object, ?, 1, 'stated by ' || min(source), '' FROM claim
WHERE predicate = ? AND datatype = '' AND confidence >= 0.5 GROUP BY subject, object
"""
_CLAIMED_DIFFERENT = (
    "INSERT INTO different SELECT subject, object FROM claim WHERE predicate = ? AND datatype = ''"
)
_LINKED = 'CREATE TABLE linked AS SELECT DISTINCT unnest([subject, other]) AS iri FROM merge WHERE "by" = ?'
_LINKED_NAMES = """
CREATE TABLE stated_name AS SELECT DISTINCT subject, object FROM claim
WHERE list_contains(?, predicate) AND datatype <> '' AND subject IN (FROM linked)
"""
_MENTIONED = """
CREATE TABLE mentioned AS
(SELECT iri FROM voice UNION SELECT object FROM claim WHERE datatype = ''
 UNION SELECT subject FROM merge UNION SELECT other FROM merge)
EXCEPT SELECT iri FROM node
"""


def propose_stated(space: Tables, settings: IdentitySettings, links: Iterable[Claim]) -> None:
    space.run(_CLAIMED_SAME, SAME_AS, OWL_SAME_AS)
    space.run(_CLAIMED_DIFFERENT, roles.DIFFERENT_FROM)
    space.propose(Merge(first, other, SETTING) for first, *others in settings.same for other in others)
    space.insert("different", (pair for group in settings.different for pair in combinations(group, 2)))
    space.run("CREATE TABLE given (subject TEXT, predicate TEXT, object TEXT)")
    space.insert(
        "given", ((link.subject, link.predicate, link.object) for link in links if not link.datatype)
    )
    space.run(
        "INSERT INTO different SELECT subject, object FROM given WHERE predicate = ?", roles.DIFFERENT_FROM
    )
    space.run(
        "INSERT INTO merge SELECT subject, object, ?, 1, 'in a link file', '' FROM given WHERE predicate = ?",
        SAME_AS,
        OWL_SAME_AS,
    )


def name_linked(space: Tables, kb: KnowledgeBase | None) -> None:
    """Note the names of all that owl:sameAs joins, by which a chain of links is checked."""
    space.run(_LINKED, SAME_AS)
    space.run(_LINKED_NAMES, list(roles.NAMES))
    space.fill("linked_name", _name_keys, "FROM stated_name")
    if kb:
        space.fill("linked_name", partial(_kb_name_keys, kb), "FROM linked")


def _name_keys(named: Rows) -> Rows:
    return [(iri, loose_key(name)) for iri, name in named]


def _kb_name_keys(kb: KnowledgeBase, iris: Rows) -> Rows:
    known = kb.names(iri for (iri,) in iris)
    return [(iri, loose_key(name)) for iri in known for name in known[iri]]


def propose_known(space: Tables, kb: KnowledgeBase) -> None:
    """Note the IRIs that the KB writes, and join to them those that it knows as other names."""
    space.run(_MENTIONED)
    space.run("CREATE TABLE written (iri TEXT, own TEXT)")
    space.fill("written", partial(_as_written, kb), "SELECT iri FROM mentioned ORDER BY iri")
    space.run("INSERT INTO in_kb SELECT own FROM written")
    space.run("INSERT INTO merge SELECT iri, own, ?, 1, '', '' FROM written WHERE iri <> own", KB)


def _as_written(kb: KnowledgeBase, iris: Rows) -> Rows:
    return list(kb.resolve(iri for (iri,) in iris).items())
