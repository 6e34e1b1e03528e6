"""Reading an export: its facts with their times, units and sources, and none of the losing values."""

from factmill.kb.building.workspace import Workspace
from factmill.model.vocab import FM, PROV
from factmill.store.folding import find_statements, folded, object_of


def fold_exports(workspace: Workspace) -> None:
    """Each graph that the export describes holds one source's own value. It becomes a source of its fact."""
    if not workspace.has_rows(f"FROM claim WHERE predicate = '{FM}outcome'"):
        _fold_statements(workspace, "claim")
        return
    workspace.save("described", _DESCRIBED)
    workspace.save("fused", _FUSED)
    _fold_statements(workspace, "fused")
    workspace.save("support", _SUPPORT)
    workspace.save("claim", _SOURCED)


def _fold_statements(workspace: Workspace, view: str) -> None:
    if find_statements(workspace.db, view):
        workspace.save(view, folded(view))


_META = f"SELECT graph FROM claim WHERE predicate = '{FM}outcome'"
_DESCRIBED = f"""
    SELECT subject AS graph, {object_of(FM + "outcome")} AS outcome, {object_of(FM + "source")} AS source,
        {object_of(PROV + "wasDerivedFrom")} AS document, {object_of(FM + "unit")} AS unit,
        {object_of(FM + "scope")} AS scope
    FROM claim WHERE graph IN ({_META}) GROUP BY subject HAVING outcome <> ''"""
_FUSED = f"FROM claim ANTI JOIN described USING (graph) WHERE graph NOT IN ({_META})"
# A source may have written the value in another way; it is then credited with the property's values.
_SUPPORT = """
    SELECT subject, predicate, object, d.source, d.document, d.unit, d.scope,
        (subject, predicate, object) IN (SELECT (subject, predicate, object) FROM fused) AS same
    FROM claim JOIN described d USING (graph) WHERE outcome = 'supporter'"""
_SOURCED = """
    WITH joined AS (
        SELECT f.*, s.source AS sayer, s.document, s.scope AS since,
            max(CASE WHEN s.object = f.object THEN s.unit END)
                OVER (PARTITION BY f.subject, f.predicate, f.object) AS stated_unit
        FROM fused f LEFT JOIN support s
        ON s.subject = f.subject AND s.predicate = f.predicate AND (s.object = f.object OR NOT s.same)
            AND f.scope IN ('', s.scope))
    SELECT subject, predicate, object, datatype, language,
        coalesce(nullif(unit, ''), stated_unit, '') AS unit,
        coalesce(nullif(scope, ''), since, '') AS scope, precision, node, coalesce(sayer, source) AS source,
        coalesce(document, graph) AS graph, standing
    FROM joined"""
