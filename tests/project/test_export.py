"""Exports of small runs: units and times in RDF, and the formats for other tools."""

import csv
import json
import re
from pathlib import Path

import msgspec
import pyarrow.parquet as pq
import pyoxigraph as ox
import pytest

import factmill
from factmill.model.claim import Evidence, Fact
from factmill.model.document import DocumentInfo
from factmill.model.vocab import PREFIXES, RDF_LANG_STRING, RDFS_LABEL, WD, WDT, XSD, XSD_STRING
from factmill.store.claims import DOCUMENT_SCHEMA
from factmill.store.facts import facts_table
from factmill.store.parquet import to_table, write_table
from factmill.store.run import FORMAT_VERSION, Manifest
from factmill.store.run_layout import TABLES

BASE, PAGE = "https://data.example/", "https://towns.example/page"
METRE, FOOT, DOLLAR, EURO = (WD + item for item in ("Q11573", "Q3710", "Q4917", "Q4916"))
NEW, OTHER = BASE + "entity/newton", BASE + "entity/other"


def fact(subject, predicate, value, datatype="", **more):
    subject, value = (WD + term if re.fullmatch(r"Q\d+", term) else term for term in (subject, value))
    predicate = WDT + predicate if predicate[0] == "P" else predicate
    datatype = datatype if ":" in datatype or not datatype else XSD + datatype
    said = Evidence(subject, value, datatype, source="towns.example", document="page", graph=PAGE)
    return Fact(subject, predicate, value, datatype, **{"dataset": "facts", "supporters": [said], **more})


def known(value, scope=""):
    return [Evidence(WD + "Q1", value, XSD + "integer", scope=scope)]


FACTS = [
    fact("Q1", "P1082", "2115", "integer", scope="1901"),
    fact("Q1", "P1082", "7340", "integer", scope="2011-10-09"),
    fact("Q1", "P6", "Q8", scope="1946/1950-06"),
    fact("Q1", "P6", "Q9", scope="2010/..", single=True),
    fact("Q1", "P166", "Q20", scope="1990"),
    fact("Q1", "P166", "Q21", scope="1995"),
    fact("Q1", "P2044", "1000", "integer", unit=FOOT),
    fact("Q2", "P2044", "1000", "integer", unit=METRE),
    fact("Q3", "P2044", "12.5", "decimal", unit=METRE),
    fact("Q1", "P2284", "5", "integer", unit=DOLLAR),
    fact("Q2", "P2284", "5", "integer", unit=EURO),
    fact("Q3", "P2284", "7", "integer", unit=DOLLAR),
    fact("Q1", "P571", "-0043-03", "gYearMonth"),
    fact("Q2", "P571", "1900", "gYear", precision=7),
    fact("Q2", "P1082", "50", "integer", scope="1950", kb_values=known("90", "2000")),
    fact("Q3", "P1082", "99", "integer", scope="2020", status="update", kb_values=known("90", "2000")),
    fact("Q4", "P1082", "90", "integer", status="known", in_kb=True),
    fact("Q4", "P1082", "10", "integer", status="conflict", rule="KnowledgeBase", kb_values=known("90")),
    fact("Q1", "P1451", 'Say "no",\tthen\nCREATE', RDF_LANG_STRING, language="en"),
    fact("Q1", "P625", "Point(9.5 -45.25)", "http://www.opengis.net/ont/geosparql#wktLiteral"),
    fact("Q1", "P47", NEW),
    fact(NEW, RDFS_LABEL, "Newton", XSD_STRING),
    fact(NEW, "P31", "Q515"),
    fact(NEW, "P47", OTHER),
    fact(OTHER, RDFS_LABEL, "Other", XSD_STRING),
    fact(OTHER, "P31", "Q515"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    page = DocumentInfo("page", "page", "html", PAGE, PAGE, "towns.example", PAGE, lang="en-gb")
    write_table(facts_table(FACTS), folder / "facts/0.parquet")
    write_table(to_table([page], DOCUMENT_SCHEMA), folder / "documents/0.parquet")
    tables = {table: ["0.parquet"] * (folder / table).exists() for table in TABLES}
    (folder / "manifest.json").write_bytes(msgspec.json.encode(Manifest(FORMAT_VERSION, BASE, tables)))
    return factmill.Run(folder)


def asker(run, path, **options):
    run.export(path, **options)
    store = ox.Store()
    store.load(path=path)
    return lambda query: {
        tuple(term.value.rpartition("/")[2] for term in row)
        for row in store.query(f"SELECT {query}", prefixes=PREFIXES)
    }


def test_only_what_holds_now_is_a_plain_triple_and_the_rest_has_its_time(run, tmp_path):
    ask = asker(run, tmp_path / "all.ttl")
    assert ask("?s ?n { ?s wdt:P1082 ?n }") == {("Q1", "7340"), ("Q3", "99"), ("Q4", "90")}
    assert ask("?o { wd:Q1 wdt:P6|wdt:P166 ?o }") == {("Q9",), ("Q20",), ("Q21",)}
    dated = "?n ?t { [ rdf:predicate wdt:P1082; rdf:object ?n; schema:observationDate ?t ] }"
    assert ask(dated) == {("2115", "1901"), ("7340", "2011-10-09"), ("50", "1950"), ("99", "2020")}
    ended = "?o ?a ?b { [ rdf:object ?o; schema:validFrom ?a; schema:validThrough ?b ] }"
    assert ask(ended) == {("Q8", "1946", "1950-06")}
    assert ask("?s { ?s wdt:P571 [] }") == {("Q1",)}
    assert ask("?y ?p { [ rdf:object ?y; wikibase:timePrecision ?p ] }") == {("1900", "7")}


def test_a_property_has_one_unit_and_what_cannot_take_it_keeps_its_own(run, tmp_path):
    ask = asker(run, tmp_path / "all.nt")
    heights = ask("?n ?u { [] wdt:P2044 ?n . wdt:P2044 schema:unitCode ?u }")
    assert heights == {(amount, "Q11573") for amount in ("304.8", "1000", "12.5")}
    assert ask("?s ?u { ?s wdt:P2284 [] . wdt:P2284 schema:unitCode ?u }") == {
        ("Q1", "Q4917"),
        ("Q3", "Q4917"),
    }
    assert ask("?s ?n ?u { [ rdf:subject ?s; rdf:object ?n; schema:unitCode ?u ] }") == {("Q2", "5", "Q4916")}


def test_new_and_changes_share_nothing_and_changes_have_the_known_value(run, tmp_path):
    run.export(tmp_path / "new.jsonl", new=True)
    new = list(map(json.loads, (tmp_path / "new.jsonl").read_text().splitlines()))
    assert {record["id"] for record in new} == {fact.id for fact in FACTS if fact.status == "new"}
    run.export(tmp_path / "changes.csv", changes=True)
    rows = csv.DictReader((tmp_path / "changes.csv").read_text().splitlines())
    changes = {(row["status"], row["object"], row["kb_value"], row["kb_scope"]) for row in rows}
    assert changes == {("update", "99", "90", "2000"), ("conflict", "10", "90", "")}
    ask = asker(run, tmp_path / "changes.nt", changes=True)
    beside = "?n ?status ?old { [ rdf:object ?n; fm:status ?status; fm:knownValue/rdf:object ?old ] }"
    assert ask(beside) == {("99", "update", "90"), ("10", "conflict", "90")}
    assert ask("?n { [] wdt:P1082 ?n }") == {("99",)}
    assert run.facts(changes=True).num_rows == 2


def test_quickstatements(run, cli, tmp_path):
    told = cli("export", run.folder.path, "--new", "-o", tmp_path / "new.qs").err
    reference = f'\tS854\t"{PAGE}"'
    lines = [line.removesuffix(reference) for line in (tmp_path / "new.qs").read_text().splitlines()]
    assert (tmp_path / "new.qs").read_text().count(reference) == len(lines) - 4
    assert {
        "Q1\tP2044\t1000U3710",
        "Q2\tP2284\t5U4916",
        "Q1\tP1082\t7340\tP585\t+2011-10-09T00:00:00Z/11",
        "Q1\tP6\tQ8\tP580\t+1946-00-00T00:00:00Z/9\tP582\t+1950-06-00T00:00:00Z/10",
        "Q1\tP571\t-0044-03-00T00:00:00Z/10",
        "Q2\tP571\t+1900-00-00T00:00:00Z/7",
        'Q1\tP1451\ten:"Say "no", then CREATE"',
        "Q1\tP625\t@-45.25/9.5",
    } <= set(lines)
    assert lines[lines.index("CREATE") :] == [
        *("CREATE", 'LAST\tLen\t"Newton"', "LAST\tP31\tQ515", "Q1\tP47\tLAST"),
        *("CREATE", 'LAST\tLen\t"Other"', "LAST\tP31\tQ515"),
    ]
    assert "left out (1): they link two new items" in told


def test_parquet_has_the_records_with_their_types(run, tmp_path):
    for name in ("all.parquet", "all.jsonl"):
        run.export(tmp_path / name, provenance=True)
    records = list(map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines()))
    assert pq.read_table(tmp_path / "all.parquet").to_pylist() == records
    assert len(records) == len(FACTS) - 1


def test_nodes_and_edges_load_into_a_graph_database(run, tmp_path):
    kuzu = pytest.importorskip("kuzu")
    nodes, edges = tmp_path / "graph.nodes.csv", tmp_path / "edges.csv"
    counts = run.export(nodes), run.export(edges)

    def columns(path):
        names = [name.partition(":") for name in path.read_text().partition("\n")[0].split(",")]
        types = {"long": "INT64", "double": "DOUBLE", "boolean": "BOOLEAN"}
        return [f"`{name or kind.lower() + 's'}` {types.get(kind, 'STRING')}" for name, _, kind in names]

    database = kuzu.Database(":memory:", buffer_pool_size=1 << 27, max_db_size=1 << 28, max_num_threads=1)
    connection = kuzu.Connection(database)
    connection.execute(f"CREATE NODE TABLE Node({', '.join(columns(nodes))}, PRIMARY KEY (id))")
    connection.execute(f"CREATE REL TABLE Edge(FROM Node TO Node, {', '.join(columns(edges)[2:])})")
    for table, path in (("Node", nodes), ("Edge", edges)):
        connection.execute(f"COPY {table} FROM '{path}' (HEADER = true, ESCAPE = '\"')")

    def ask(query):
        return sorted(map(tuple, connection.execute(query).get_all()))

    assert (ask("MATCH (n) RETURN count(*)")[0][0], ask("MATCH ()-[e]->() RETURN count(*)")[0][0]) == counts
    town = f"MATCH (n {{id: '{WD}Q1'}})"
    assert ask(f"{town} RETURN n.P1082, n.P1082_time, n.P2044_m, n.P1451_en") == [
        (7340, "2011-10-09", 304.8, 'Say "no",\tthen CREATE')
    ]
    assert ask(f"{town}-[e {{types: 'P1082'}}]->(v) RETURN v.value, e.time") == [("2115", "1901")]
    assert ask(f"{town}-[e {{types: 'P6'}}]->() RETURN e.time, e.current") == [
        ("1946/1950-06", False),
        ("2010/..", True),
    ]
    assert ask(f"{town}-[{{types: 'P47'}}]->(m) RETURN m.name, m.labels") == [("Newton", "Entity;Q515")]


def test_a_plugin_adds_an_output_format(run, cli, tmp_path):
    (tmp_path / "ids.py").write_text(
        "from factmill.pipeline.export.format import OutputFormat\n"
        "from factmill.store.output import open_output\n"
        "class Ids(OutputFormat):\n"
        "    endings = ('.ids.csv',)\n"
        "    def write(self, export, output, ending):\n"
        "        ids = sorted(fact.id for fact in export.facts())\n"
        "        with open_output(output) as write:\n"
        "            write(' '.join(ids).encode())\n"
        "        return len(ids)\n"
    )
    output = tmp_path / "changed.ids.csv"
    told = cli("export", run.folder.path, "--changes", "--plugin", tmp_path / "ids.py", "-o", output)
    assert told.err.startswith("Wrote 2 facts")
    assert Path(output).read_text().split() == sorted(
        f.id for f in FACTS if f.status in ("update", "conflict")
    )
    assert ".nodes.csv" in cli("export", run.folder.path, "-o", tmp_path / "a.ids").err
