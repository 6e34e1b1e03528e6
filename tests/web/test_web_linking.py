import json
from xml.etree import ElementTree

import pyoxigraph as ox
import pytest
from projects import E

from factmill.model.vocab import ITSRDF, NIF, WD

QUAY, ORVIN = WD + "Q900000021", WD + "Q900000001"
TEXT = "😀 We left Marlowe Quay to cross Lake Orvin."
CONTEXT = f"""@prefix nif: <{NIF}> .
<http://doc.example/1#char=0,43> a nif:Context ; nif:isString "{TEXT}" ; <{E}note> "kept" ."""


def annotated(web, **fields):
    return [
        r["@URI"]
        for r in web.post("/rest/annotate", data={"text": TEXT, **fields}).json().get("Resources", ())
    ]


def test_annotate_has_spotlights_shape_and_javas_offsets(web):
    reply = web.get("/rest/annotate", params={"text": TEXT}).json()
    assert (reply["@text"], reply["@confidence"], reply["@policy"]) == (TEXT, "0.5", "whitelist")
    first, second = reply["Resources"]
    assert (first["@URI"], first["@surfaceForm"], first["@offset"]) == (QUAY, "Marlowe Quay", "11")
    assert second["@URI"] == ORVIN and all(isinstance(value, str) for value in second.values())
    assert "Resources" not in web.get("/rest/annotate?text=nothing here").json()


def test_annotate_filters(web):
    town = "Wikidata:Q900000092"
    assert annotated(web, types=town) == annotated(web, types=town.replace("Wikidata:", WD)) == [QUAY]
    assert annotated(web, types=town, policy="blacklist") == [ORVIN]
    assert annotated(web, sparql="SELECT ?lake { ?lake wdt:P2046 ?area }") == [ORVIN]
    assert annotated(web, confidence="1.01") == annotated(web, support="99999999") == []


def test_a_list_of_one_is_a_bare_object_in_spot_and_candidates(web, namesakes):
    one = web.post("/rest/spot", data={"text": "At Marlowe Quay."}).json()["annotation"]
    assert one["surfaceForm"] == {"@name": "Marlowe Quay", "@offset": "3"}
    forms = web.post("/rest/candidates", data={"text": TEXT}).json()["annotation"]["surfaceForm"]
    assert [form["resource"]["@uri"] for form in forms] == ["Q900000021", "Q900000001"]
    reply = namesakes.post("/rest/candidates", data={"text": "We went to Ashby.", "confidence": 0})
    assert len(reply.json()["annotation"]["surfaceForm"]["resource"]) == 3


def test_spotlight_speaks_xml_and_turtle_too(web):
    def asked(kind):
        return web.post("/rest/annotate", data={"text": TEXT + "\x01"}, headers={"Accept": kind}).content

    assert [r.get("URI") for r in ElementTree.fromstring(asked("text/xml")).iter("Resource")] == [QUAY, ORVIN]
    assert set(links(asked("text/turtle")).values()) == {QUAY, ORVIN}


def test_unescaped_letters_in_a_form_are_utf8(namesakes):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = namesakes.post("/rest/annotate", content="text=On Zürimere&confidence=0".encode(), headers=form)
    assert reply.json()["Resources"][0]["@URI"] == E + "Mere"


def test_spotlight_fetches_no_url(web, bystander):
    url, calls = bystander
    for route in ("annotate", "spot", "candidates"):
        assert web.get(f"/rest/{route}", params={"url": url}).status_code == 400
    assert web.get("/rest/annotate?text=a&confidence=high").status_code == 400
    assert calls == []


def links(turtle):
    triples = ox.parse(turtle, ox.RdfFormat.TURTLE)
    return {t.subject.value: t.object.value for t in triples if t.predicate.value == ITSRDF + "taIdentRef"}


def post_nif(web, turtle):
    return web.post("/nif", content=turtle.encode(), headers={"Content-Type": "application/x-turtle"})


def span(start, end):
    return (
        f"<http://doc.example/1#char={start},{end}> nif:referenceContext <http://doc.example/1#char=0,43> ; "
        f"nif:beginIndex {start} ; nif:endIndex {end} ."
    )


def test_nif_returns_the_document_with_mentions_at_code_points(web):
    reply = post_nif(web, CONTEXT).content
    assert links(reply) == {"http://doc.example/1#char=10,22": QUAY, "http://doc.example/1#char=32,42": ORVIN}
    assert set(ox.parse(CONTEXT, ox.RdfFormat.TURTLE)) < set(ox.parse(reply, ox.RdfFormat.TURTLE))


def test_nif_links_only_the_given_spans(web):
    reply = post_nif(web, CONTEXT + span(32, 42) + span(5, 9))
    assert links(reply.content) == {"http://doc.example/1#char=32,42": ORVIN}


def test_nif_links_a_given_span_that_is_the_whole_text(web):
    whole, part = (f"http://doc.example/2#char=0,{end}" for end in (10, 4))
    turtle = f"""@prefix nif: <{NIF}> .
        <{whole}> a nif:Context, nif:Phrase ; nif:isString "Lake Orvin" ;
            nif:referenceContext <{whole}> ; nif:beginIndex 0 ; nif:endIndex 10 .
        <{part}> nif:referenceContext <{whole}> ; nif:beginIndex 0 ; nif:endIndex 4 ."""
    assert links(post_nif(web, turtle).content)[whole] == ORVIN


def test_nif_keeps_apart_the_mentions_of_one_documents_contexts(web):
    turtle = f"""@prefix nif: <{NIF}> .
        <http://doc.example/3#a> nif:isString "Marlowe Quay is small." .
        <http://doc.example/3#b> nif:isString "Marlowe Quay is old." ."""
    expected = {f"http://doc.example/3#{name}/char=0,12": QUAY for name in "ab"}
    assert links(post_nif(web, turtle).content) == expected


@pytest.mark.parametrize("turtle", ["not turtle", "", CONTEXT + span(40, 400), CONTEXT + span(9, 5)])
def test_bad_nif_is_a_400(web, turtle):
    assert post_nif(web, turtle).status_code == 400


def reconciled(client, **query):
    return client.post("/reconcile", data={"queries": json.dumps({"q0": query})}).json()["q0"]["result"]


def test_the_manifests_addresses_work(web):
    manifest = web.get("/reconcile").json()
    assert manifest["versions"] == ["0.2"] and manifest["identifierSpace"] and manifest["schemaSpace"]
    for service in ("view", "preview"):
        assert (
            "Marlowe Quay"
            in web.get(manifest[service]["url"].replace("{{id}}", QUAY), follow_redirects=True).text
        )
    for kind, prefix, name in [
        ("entity", "marl", "Marlowe Quay"),
        ("entity", QUAY, "Marlowe Quay"),
        ("entity", "Q900000021", "Marlowe Quay"),
        ("type", "to", "town"),
        ("property", "pop", "population"),
    ]:
        service = manifest["suggest"][kind]
        reply = web.get(service["service_url"] + service["service_path"], params={"prefix": prefix})
        assert reply.json()["result"][0]["name"] == name
    proposed = web.get("/reconcile/properties", params={"type": "Q900000092"}).json()["properties"]
    assert "population" in [entry["name"] for entry in proposed]


def test_only_a_sure_candidate_is_a_match(namesakes):
    def matches(**query):
        return [result["id"].removeprefix(E) for result in reconciled(namesakes, **query) if result["match"]]

    assert len(reconciled(namesakes, query="Ashby")) == 3
    assert len(reconciled(namesakes, query="Ashby", limit=1)) == 1
    assert matches(query="Ashby", limit=1) == matches(query="Ashby", type=E + "Town") == []
    assert matches(query="Zurimere") == ["Mere"]
    assert matches(query="Zurimeer") == []
    assert matches(query="Tarn# ", properties=None) == ["Sharp"]
    assert matches(query="Tarn") == matches(query="Tarn++", type=E + "Lake") == []
    assert matches(query="Ashby", type=[E + "Lake"]) == ["AshbyLake"]
    town = {"query": "Ashby", "type": E + "Town"}
    assert matches(**town, properties=[{"pid": E + "population", "v": 120}]) == ["AshbySouth"]
    assert matches(**town, properties=[{"pid": E + "lake", "v": [{"id": E + "Mere", "name": "M"}]}]) == [
        "AshbyNorth"
    ]
    assert (
        reconciled(namesakes, properties=[{"pid": E + "population", "v": "120"}])[0]["id"] == E + "AshbySouth"
    )


def test_every_key_of_a_batch_is_answered_and_a_bad_batch_is_refused(web):
    batch = {"a": {"query": "Marlowe Quay"}, "b": {"query": 1984}, "c": {}}
    reply = web.get("/reconcile", params={"queries": json.dumps(batch)}).json()
    assert [len(reply[key]["result"]) for key in "bc"] == [0, 0]
    assert reply["a"]["result"][0]["type"] == [{"id": WD + "Q900000092", "name": "town"}]
    assert web.post("/reconcile", data={"queries": "[1]"}).status_code == 400
    oversized = json.dumps({str(n): {"query": "a"} for n in range(501)})
    assert web.post("/reconcile", data={"queries": oversized}).status_code == 413


def test_extension_gives_texts_and_entities(namesakes):
    wanted = {
        "ids": [E + "AshbyNorth", "unknown"],
        "properties": [{"id": E + "population"}, {"id": E + "lake"}],
    }
    rows = namesakes.post("/reconcile", data={"extend": json.dumps(wanted)}).json()["rows"]
    assert list(rows[E + "AshbyNorth"].values()) == [
        [{"int": 9000}],
        [{"id": E + "Mere", "name": "Zürimere"}],
    ]
    assert list(rows["unknown"].values()) == [[], []]


def test_openapi_describes_every_interface(web):
    paths = web.get("/openapi.json").json()["paths"]
    assert {
        "/sparql",
        "/rest/annotate",
        "/rest/spot",
        "/rest/candidates",
        "/nif",
        "/reconcile",
    } <= paths.keys()
    assert all(path in web.get("/docs").text for path in paths)
