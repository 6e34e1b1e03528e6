"""Reading an export: its facts with their times, units and sources, and none of the losing values."""

from factmill.kb.building.workspace import Workspace
from factmill.model.claim import CONFLICT, KNOWN
from factmill.model.period import OPEN
from factmill.model.vocab import FM, PROV, RDF, XSD
from factmill.store.triples import DATE_PRECISION, STATUS, TIMES, UNIT, is_number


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
    """Give facts the times and units that stand beside their triples. Other reification is left alone."""
    marks = ", ".join(f"'{mark}'" for mark in (UNIT, *TIMES, DATE_PRECISION, STATUS, FM + "scope"))
    if not workspace.has_rows(f"FROM {view} WHERE predicate IN ({marks})"):
        return
    workspace.save("statement", _STATEMENTS.format(view=view, marks=marks))
    workspace.save("measured", _MEASURED.format(view=view))
    numbers = [name for (name,) in workspace.rows(f"SELECT DISTINCT datatype FROM {view}") if is_number(name)]
    workspace.save(view, _FOLDED.format(view=view), numbers=[XSD + "decimal", *numbers])


def _field(predicate: str) -> str:
    return f"coalesce(max(object) FILTER (predicate = '{predicate}'), '')"


def _of_object(column: str) -> str:
    return f"max({column}) FILTER (predicate = '{RDF}object')"


_POINT, _START, _END = map(_field, TIMES)
_STATEMENTS = f"""
    SELECT subject AS iri, {_field(RDF + "subject")} AS about, {_field(RDF + "predicate")} AS property,
        {_of_object("object")} AS value, {_of_object("datatype")} AS value_type,
        {_of_object("language")} AS value_language, {_field(UNIT)} AS value_unit, {_field(STATUS)} AS status,
        CASE WHEN {_START} || {_END} = '' THEN {_POINT} || {_field(FM + "scope")} ELSE
            coalesce(nullif({_START}, ''), '{OPEN}') || '/' || coalesce(nullif({_END}, ''), '{OPEN}')
        END AS held,
        try_cast({_field(DATE_PRECISION)} AS INTEGER) AS value_precision,
        min(source) AS sayer, min(graph) AS place, min(standing) AS rank
    FROM {{view}} WHERE subject IN (SELECT subject FROM {{view}} WHERE predicate IN ({{marks}}))
        AND regexp_matches(subject, 'fact/[0-9a-f]{{{{32}}}}$')
    GROUP BY subject HAVING about <> '' AND property <> '' AND value IS NOT NULL"""
_MEASURED = f"""
    SELECT source, subject AS predicate, min(object) AS usual_unit FROM {{view}}
    WHERE predicate = '{UNIT}' AND datatype = '' AND subject IN (SELECT predicate FROM {{view}})
    GROUP BY ALL HAVING count(DISTINCT object) = 1"""
_FOLDED = f"""
    SELECT c.* REPLACE (if(unit = '' AND datatype IN $numbers, coalesce(usual_unit, ''), unit) AS unit)
    FROM {{view}} c LEFT JOIN measured USING (source, predicate)
    ANTI JOIN statement s ON (c.subject, c.predicate, c.object, c.source) = (about, property, value, sayer)
    WHERE c.subject NOT IN (SELECT iri FROM statement)
        AND NOT (c.predicate = '{UNIT}' AND c.subject IN (SELECT predicate FROM measured))
    UNION ALL
    SELECT about, property, value, value_type, value_language, value_unit, held, value_precision, false,
        sayer, place, rank
    FROM statement WHERE status NOT IN ('{CONFLICT}', '{KNOWN}')"""
_META = f"SELECT graph FROM claim WHERE predicate = '{FM}outcome'"
_DESCRIBED = f"""
    SELECT subject AS graph, {_field(FM + "outcome")} AS outcome, {_field(FM + "source")} AS source,
        {_field(PROV + "wasDerivedFrom")} AS document, {_field(FM + "unit")} AS unit,
        {_field(FM + "scope")} AS scope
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
