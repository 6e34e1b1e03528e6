"""Which IRIs are one entity, by owl:sameAs, redirects and sitelinks, and which of them is written."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from factmill.kb import roles
from factmill.kb.backend import Standing
from factmill.kb.building.refusals import refused_links
from factmill.kb.building.workspace import Workspace
from factmill.kb.clusters import Merge, components
from factmill.model.iri import dbpedia_iri, normalise
from factmill.model.vocab import OWL_SAME_AS

_PAIRS = pa.schema([("a", pa.string()), ("b", pa.string()), ("redirect", pa.bool_())])
_WIKI_PAGE = re.compile(
    r"https?://([a-z\-]+)\.(wik(?:ipedia|iquote|isource|ivoyage|inews|ibooks|iversity|tionary|imedia|idata))"
    r"\.org/wiki/(.+)"
)


def join_identities(workspace: Workspace, prefer: Sequence[str]) -> list[Merge]:
    """Make the view `alias`: each `iri` of a group, its `canonical`, and whether it is only a `redirect`.

    Returns the owl:sameAs links that were refused.
    """
    workspace.load("implied", _PAIRS, _implied_pairs(workspace))
    workspace.save("pair", _STATED, identity=roles.IDENTITY, redirects=roles.REDIRECTS)
    if not workspace.has_rows("FROM pair"):
        workspace.save("alias", "SELECT a AS iri, b AS canonical, redirect FROM pair")
        return []
    workspace.save("joined", _NUMBERED)
    _number_groups(workspace, "core", "NOT stated")
    _number_groups(workspace, "component", "true")
    if refused := refused_links(workspace):
        workspace.load("refused", _PAIRS, ((merge.subject, merge.other, False) for merge in refused))
        workspace.save("pair", "FROM pair ANTI JOIN refused USING (a, b)")
        workspace.save("claim", _WITHOUT_REFUSED, same=OWL_SAME_AS)
        workspace.save("joined", "SELECT * EXCLUDE (component) FROM joined")
        _number_groups(workspace, "component", "true")
    workspace.save("weight", _WEIGHTS, identity=roles.IDENTITY, added=int(Standing.ADDED))
    workspace.save("alias", _CHOSEN, prefer=[*prefer, ""])
    return refused


def _implied_pairs(workspace: Workspace) -> Iterator[tuple[str, str, bool]]:
    """Sitelinks and their DBpedia resources lead to their item, and escapes do not make two IRIs."""
    query = "SELECT subject, object FROM claim WHERE predicate = $about AND datatype = ''"
    for page, item in workspace.rows(query, about=roles.ABOUT):
        if match := _WIKI_PAGE.fullmatch(page):
            edition, project, title = match.groups()
            yield page, item, True
            if project == "wikipedia":
                yield dbpedia_iri(unquote(title), edition), item, False
    for (iri,) in workspace.rows(_ESCAPED):
        if (normal := normalise(iri)) != iri:
            yield normal, iri, False


def _number_groups(workspace: Workspace, column: str, condition: str) -> None:
    """Add a column to `joined` that is the same for the IRIs which these pairs connect."""
    ((size,),) = workspace.rows("SELECT count(*) FROM joined")
    edges = workspace.db.execute(f"{_EDGES} WHERE {condition}").fetchnumpy()
    groups = components(size, edges["a"], edges["b"])
    workspace.db.register("grouped", pa.table({"id": np.arange(size), column: groups}))
    workspace.save("joined", "FROM joined JOIN grouped USING (id)")
    workspace.db.unregister("grouped")


_EDGES = "SELECT x.id AS a, y.id AS b FROM pair JOIN joined x ON x.iri = a JOIN joined y ON y.iri = b"
_WITHOUT_REFUSED = """
    FROM claim WHERE predicate <> $same OR (subject, object) NOT IN (SELECT (a, b) FROM refused)"""
_ESCAPED = """
    SELECT DISTINCT iri FROM (
        SELECT subject AS iri FROM claim UNION ALL SELECT object FROM claim WHERE datatype = ''
    ) WHERE contains(iri, '%') AND contains(iri, 'dbpedia.org/resource/')"""
_STATED = """
    SELECT subject AS a, object AS b, predicate IN $redirects AS redirect,
        predicate NOT IN $redirects AS stated FROM claim
    WHERE predicate IN $identity AND datatype = '' AND subject <> object AND NOT node
    UNION ALL SELECT *, false FROM implied"""
_NUMBERED = """
    SELECT iri, (row_number() OVER () - 1)::INTEGER AS id, redirect, target, links FROM (
        SELECT iri, bool_or(redirect) AS redirect, bool_or(target) AS target, bool_or(links) AS links FROM (
            SELECT a AS iri, redirect, false AS target, stated AS links FROM pair
            UNION ALL SELECT b, false, true, false FROM pair
        ) GROUP BY iri)"""
_WEIGHTS = """
    SELECT subject AS iri, count(*) AS facts, bool_or(standing <> $added) AS gold,
        regexp_extract(subject, '^[^/]*//[^/]*') AS host
    FROM claim WHERE predicate NOT IN $identity AND subject IN (SELECT iri FROM joined) GROUP BY subject"""
# Only what is said of the group itself counts, so that no other triple renames it. The graph that links out
# is the user's own more often than not, and it wins everywhere, so that IRIs are not mixed.
_CHOSEN = """
    WITH weighed AS (
        SELECT *, bool_or(links AND gold) OVER (PARTITION BY component, host) AS links_out
        FROM joined LEFT JOIN weight USING (iri)),
    ranked AS (
        SELECT iri, redirect, first_value(iri) OVER (
            PARTITION BY component
            ORDER BY redirect, list_position([starts_with(iri, start) FOR start IN $prefer], true),
                gold DESC NULLS LAST, links_out DESC, host, facts DESC, target DESC, iri
        ) AS canonical FROM weighed)
    SELECT iri, canonical, redirect AND iri <> canonical AS redirect FROM ranked"""
