"""Merges that someone has stated: the claims, link files, the knowledge base or the settings."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, combinations

from factmill.identity.loading import is_used
from factmill.identity.partition import Partition, Rows
from factmill.identity.settings import IdentitySettings
from factmill.identity.tables import TASK_ROWS, Tables
from factmill.kb import roles
from factmill.kb.clusters import KB, SAME_AS, SETTING
from factmill.kb.interface import KnowledgeBase
from factmill.model.claim import Claim
from factmill.model.values import loose_key
from factmill.model.vocab import OWL_SAME_AS
from factmill.store.sorting import batched

_STATING = [OWL_SAME_AS, roles.DIFFERENT_FROM]

_CLAIMS = """
SELECT subject, object, predicate = $1 AS same, source FROM claim
WHERE datatype = '' AND predicate IN ($1, $2) AND (confidence >= 0.5 OR predicate = $2)
"""
_CLAIMED = f"""
CREATE TABLE stated AS
SELECT subject, object, same, '{SAME_AS}' AS ground, 'stated by ' || min(source) AS evidence
FROM claimed GROUP BY subject, object, same
"""
_DIFFERENT = """
SELECT subject, object FROM stated WHERE NOT same UNION SELECT object, subject FROM stated WHERE NOT same
"""
_NAMES = "SELECT subject, object FROM claim WHERE list_contains(?, predicate) AND datatype <> ''"
_LINKED_NAMES = "SELECT DISTINCT subject, object FROM stated_name WHERE subject IN (FROM linked)"
_MENTIONED = """
(FROM mentioned UNION SELECT iri FROM voice UNION SELECT subject FROM merge) EXCEPT FROM node ORDER BY ALL
"""


def propose_stated(space: Tables, settings: IdentitySettings, links: Iterable[Claim]) -> None:
    if is_used(space, _STATING):
        space.extract("claimed", _CLAIMS, *_STATING)
        space.each(_propose_claimed, spends="claimed")
    given = chain(
        ((first, other, True, SETTING, "") for first, *others in settings.same for other in others),
        ((*pair, False, SETTING, "") for group in settings.different for pair in combinations(group, 2)),
        (
            (link.subject, link.object, link.predicate == OWL_SAME_AS, SAME_AS, "in a link file")
            for link in links
            if link.predicate in _STATING and not link.datatype
        ),
    )
    space.spread(_propose_given, batched(given, TASK_ROWS // 5))


def _propose_claimed(here: Partition) -> None:
    here.run(_CLAIMED)
    _send_stated(here)


def _propose_given(here: Partition, rows: Rows) -> None:
    here.run("CREATE TABLE stated (subject TEXT, object TEXT, same BOOL, ground TEXT, evidence TEXT)")
    here.insert("stated", rows)
    _send_stated(here)


def _send_stated(here: Partition) -> None:
    here.send("merge", "SELECT subject, object, ground, 1, evidence, '' FROM stated WHERE same")
    here.send("different", _DIFFERENT)
    ends = "SELECT DISTINCT unnest([subject, object]) FROM stated WHERE same AND ground = ?"
    here.send("linked", ends, SAME_AS)


def name_linked(space: Tables, kb: KnowledgeBase | None) -> None:
    """Note the names of all that owl:sameAs joins, by which a chain of links is checked."""
    if space.size("linked"):
        space.extract("stated_name", _NAMES, list(roles.NAMES))
        space.each(partial(_name_linked, kb), spends="linked stated_name")


def _name_linked(kb: KnowledgeBase | None, here: Partition) -> None:
    here.run("CREATE TABLE found (iri TEXT, name TEXT)")
    here.fill("found", _name_keys, _LINKED_NAMES)
    if kb:
        here.fill("found", partial(_kb_name_keys, kb), "SELECT DISTINCT iri FROM linked")
    here.send("linked_name", "FROM found")


def _name_keys(named: Rows) -> Rows:
    return [(iri, loose_key(name)) for iri, name in named]


def _kb_name_keys(kb: KnowledgeBase, iris: Rows) -> Rows:
    known = kb.names(iri for (iri,) in iris)
    return [(iri, loose_key(name)) for iri in known for name in known[iri]]


def propose_known(space: Tables, kb: KnowledgeBase) -> None:
    """Note the IRIs that the KB writes, and join to them those that it knows as other names."""
    space.extract("mentioned", "SELECT DISTINCT object AS iri FROM claim WHERE datatype = ''")
    space.send("mentioned", "SELECT DISTINCT other FROM merge", reads="merge")
    space.each(partial(_propose_known, kb), reads="node voice merge", spends="mentioned")


def _propose_known(kb: KnowledgeBase, here: Partition) -> None:
    here.run("CREATE TABLE written (iri TEXT, own TEXT)")
    here.fill("written", partial(_as_written, kb), _MENTIONED)
    here.send("in_kb", "SELECT DISTINCT own FROM written")
    here.send("merge", "SELECT iri, own, ?, 1, '', '' FROM written WHERE iri <> own", KB)


def _as_written(kb: KnowledgeBase, iris: Rows) -> Rows:
    return list(kb.resolve(iri for (iri,) in iris).items())
