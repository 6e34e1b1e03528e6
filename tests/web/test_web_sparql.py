from concurrent.futures import ThreadPoolExecutor

import pyoxigraph as ox
import pytest

from factmill.web.sparql.evaluating import QueryRefused, evaluate
from factmill.web.sparql.messages import SparqlQuestion

POPULATION = "SELECT ?n { wd:Q900000021 wdt:P1082 ?n }"
RUNAWAY = "SELECT (COUNT(*) AS ?n) { " + " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12)) + " }"


def values(reply):
    assert reply.status_code == 200, reply.text
    return [[term["value"] for term in row.values()] for row in reply.json()["results"]["bindings"]]


def test_a_query_may_come_by_get_by_form_or_as_the_body(web):
    for reply in (
        web.get("/sparql", params={"query": POPULATION}),
        web.post("/sparql", data={"query": POPULATION}),
        web.post("/sparql", content=POPULATION, headers={"Content-Type": "application/sparql-query"}),
    ):
        assert values(reply) == [["12480"]]
        assert reply.headers["content-type"] == "application/sparql-results+json"


@pytest.mark.parametrize(
    ("query", "accept", "kind"),
    [
        (POPULATION, "application/sparql-results+xml", "application/sparql-results+xml"),
        (POPULATION, "text/csv;q=0.9, text/tab-separated-values", "text/tab-separated-values"),
        (POPULATION, "text/csv, */*", "text/csv"),
        (POPULATION, "application/json", "application/sparql-results+json"),
        ("DESCRIBE wd:Q900000021", "*/*", "text/turtle"),
        ("DESCRIBE wd:Q900000021", "application/rdf+xml", "application/rdf+xml"),
        ("CONSTRUCT WHERE { ?s wdt:P1082 ?n }", "application/ld+json", "application/ld+json"),
    ],
)
def test_accept_picks_the_format(web, query, accept, kind):
    reply = web.get("/sparql", params={"query": query}, headers={"Accept": accept})
    assert reply.headers["content-type"].partition(";")[0] == kind
    assert "12480" in reply.text


def test_provenance_is_in_named_graphs_which_a_request_can_pick(web):
    query = 'SELECT ?g { GRAPH ?g { wd:Q900000021 wdt:P1082 ?n } GRAPH ?m { ?g fm:source "atlas.example" } }'
    ((graph,),) = values(web.get("/sparql", params={"query": query}))
    assert values(web.get("/sparql", params={"query": POPULATION, "default-graph-uri": graph})) == [["10980"]]
    named = {"query": "SELECT ?g { GRAPH ?g { ?s ?p ?o } }", "named-graph-uri": graph}
    assert values(web.get("/sparql", params=named)) == [[graph]]


def test_the_kb_joins_in_when_asked_or_when_it_is_all_there_is(web, namesakes):
    query = {"query": "ASK { wd:Q900000021 wdt:P31 ?class }"}
    assert not web.get("/sparql", params=query).json()["boolean"]
    assert web.get("/sparql", params={**query, "with-kb": "true"}).json()["boolean"]
    assert namesakes.get("/sparql", params={"query": "ASK { ?s rdfs:label 'Zürimere'@en }"}).json()["boolean"]


@pytest.mark.parametrize("query", [[], ["SELECT"], ["ASK {}", "ASK {}"], [""]])
def test_anything_but_one_valid_query_is_a_400(web, query):
    assert web.get("/sparql", params={"query": query}).status_code == 400


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
        "ASK{sErViCe<URL>{?s ?p ?o}}",
        "ASK { SERVICESILENT<URL> { ?s ?p ?o } }",
        "ASK { SERVICE # a comment\n <URL> { ?s ?p ?o } }",
        "PREFIX e: <URL> ASK { SERVICEe:x { ?s ?p ?o } }",
        "PREFIX e: <URL> ASK { OPTIONAL { ?s ?p trueSERVICEe:x { } } }",
        "ASK { BIND(<URL> AS ?u) SERVICE ?u { ?s ?p ?o } }",
        "ASK { FILTER EXISTS { SERVICE <URL> { ?s ?p ?o } } }",
        "ASK { FILTER(1<2)SERVICE#>\n<URL> { ?s ?p ?o } }",
        "ASK { BIND('#' AS ?a) SERVICE <URL> { ?s ?p ?o } BIND('' AS ?b) }",
        r"ASK { \u0053ERV\U00000049CE <URL> { ?s ?p ?o } }",
        "LOAD <URL>",
        "INSERT DATA { <URL> <URL> 1 }",
        "ASK {} ; LOAD <URL>",
    ],
)
def test_nothing_is_fetched_or_changed_however_it_is_spelled(web, bystander, query):
    url, calls = bystander
    assert web.post("/sparql", data={"query": query.replace("URL", url)}).status_code == 400
    assert calls == []


def test_updates_are_refused_and_from_fetches_nothing(web, bystander):
    url, calls = bystander
    raw = web.post("/sparql", content="DROP ALL", headers={"Content-Type": "application/sparql-update"})
    assert raw.status_code == web.post("/sparql", data={"update": f"LOAD <{url}>"}).status_code == 403
    assert values(web.get("/sparql", params={"query": f"SELECT * FROM <{url}> {{ ?s ?p ?o }}"})) == []
    assert values(web.get("/sparql", params={"query": POPULATION})) == [["12480"]]
    assert calls == []


def test_the_word_service_is_fine_where_it_is_no_keyword(web):
    query = """PREFIX service: <http://e.example/service#> # SERVICE <x> {}
        SELECT ?service { VALUES ?service { "SERVICE <x> {}" service:Service } }"""
    found = values(web.get("/sparql", params={"query": query}))
    assert found == [["SERVICE <x> {}"], ["http://e.example/service#Service"]]


def test_a_runaway_query_is_stopped_while_others_are_answered(namesakes):
    quick = {"query": "ASK { ?s ?p ?o }"}
    with ThreadPoolExecutor(1) as background:
        namesakes.get("/sparql", params=quick)
        runaway = background.submit(namesakes.get, "/sparql", params={"query": RUNAWAY})
        answered = 0
        while not runaway.done():
            answered += namesakes.get("/sparql", params=quick).json()["boolean"]
    assert runaway.result().status_code == 500 and "time limit of 4 s" in runaway.result().text
    assert answered > 3
    assert namesakes.get("/sparql", params=quick).json()["boolean"]


def test_a_query_that_crashes_the_parser_costs_only_itself(web):
    assert web.post("/sparql", data={"query": "ASK " + "{" * 100_000}).status_code in (400, 500)
    assert values(web.get("/sparql", params={"query": POPULATION})) == [["12480"]]


def test_an_answer_past_the_size_limit_is_refused_and_not_cut():
    with pytest.raises(QueryRefused, match="over 100 bytes"):
        evaluate(ox.Store(), SparqlQuestion(f"SELECT * {{ BIND('{'x' * 200}' AS ?x) }}"), 100)


def test_a_graph_that_rdf_xml_cannot_hold_is_refused_and_not_garbled():
    query = "CONSTRUCT { <urn:x:s> <http://e.example/2011> 1 } {}"
    assert b"2011" in evaluate(ox.Store(), SparqlQuestion(query), 1000)[1]
    with pytest.raises(QueryRefused, match="ask for Turtle"):
        evaluate(ox.Store(), SparqlQuestion(query, graph_type="application/rdf+xml"), 1000)
