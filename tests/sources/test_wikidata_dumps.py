import bz2
import gzip
import json

import pytest
from wikidata_samples import dump, item, link, page, terms, text, triples, xml_dump

from factmill.sources.read import read_documents
from factmill.wikibase.values import EntityId

A, B = item("Q1", labels=terms(en="Å")), item("Q2", labels=[], claims=[])
REPLY = {"entities": {"Q1": A, "Q404": {"id": "Q404", "missing": ""}, "Q2": B}, "success": 1}


def read(tmp_path, content, name="dump"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents([tmp_path / name]))


@pytest.mark.parametrize(
    "content",
    [
        dump(A, B),
        dump(A, B).replace("\n]", ",\n"),
        "\ufeff" + dump(A, B).replace("\n", "\r\n\r\n"),
        dump(A, B).encode("utf-16"),
        f"{json.dumps(A)}\n{json.dumps(B)}",
        f"[{json.dumps(A)},\n{json.dumps(B)}]",
        json.dumps([A, B]),
        json.dumps([A, B], indent=2, ensure_ascii=False),
        json.dumps(REPLY),
        json.dumps(REPLY, indent=1).encode("utf-16"),
        b"".join(gzip.compress(line) for line in dump(A, B).encode().splitlines(keepends=True)),
    ],
    ids=range(11),
)
def test_every_shape_of_json_gives_the_same_entities(tmp_path, content):
    documents = read(tmp_path, content)
    assert [(d.id, d.content.label("en")) for d in documents] == [("Q1", "Å"), ("Q2", None)]


def test_json_lines_of_pages_are_not_taken_for_entities(tmp_path):
    (document,) = read(tmp_path, json.dumps({"id": "Q1", "type": "item", "text": dump(A)}), "pages.jsonl")
    assert document.kind == "text"


def test_revisions_of_an_entity_share_its_identity(tmp_path):
    old, new = read(tmp_path, dump(item(lastrevid=1), item(lastrevid=2, modified="2020-01-01T00:00:00Z")))
    assert old.identity == new.identity == "http://www.wikidata.org/entity/Q1"
    assert (old.revision, new.revision, new.date) == (1, 2, "2020-01-01T00:00:00Z")
    assert old.graph != new.graph


def test_parts_that_nobody_asks_for_are_not_decoded(tmp_path):
    (document,) = read(tmp_path, dump(item(labels={"en": 1}, P1={"mainsnak": 1}, P31=link("Q5"))))
    assert [value.id for value in document.content.values("P31", EntityId)] == ["Q5"]


@pytest.mark.parametrize("bad", ['{"type": "item", "id"', '{"type": "item"}', "7", '{"entity": []}'])
def test_a_broken_line_is_rejected_with_its_number(cli, tmp_path, bad):
    (tmp_path / "d.json").write_text(f"[\n{bad},\n{json.dumps(A)},\n\n{bad},\n{json.dumps(B)}\n]\n")
    assert cli("wikidata", tmp_path / "d.json", "-o", tmp_path / "o.nt").code == 3
    rejects = [json.loads(line) for line in (tmp_path / "o.nt.rejects.jsonl").read_text().splitlines()]
    assert [reject["number"] for reject in rejects] == [2, 5]
    assert "wd:Q2 rdf:type wikibase:Item" in triples((tmp_path / "o.nt").read_text())


def test_redirects_become_same_as(cli, tmp_path):
    (tmp_path / "d.xml").write_text(xml_dump(page("Q7", (1, {"entity": "Q7", "redirect": "Q1"}))))
    (tmp_path / "r.json").write_text(json.dumps({"entities": {"Q8": A | {"redirects": {"from": "Q8"}}}}))
    found = triples(cli("wikidata", tmp_path, "--dataset", "redirects").out)
    assert found == {"wd:Q7 owl:sameAs wd:Q1", "wd:Q8 owl:sameAs wd:Q1"}


def test_of_a_history_only_the_newest_revision_is_read(tmp_path):
    history = page("Q1", *[(number, item(labels=terms(en=f"<{number}>"))) for number in (9, 10, 8)])
    (document,) = read(tmp_path, xml_dump(page("Talk", (1, "hi"), model="wikitext"), history))
    assert (document.revision, document.content.label("en")) == (10, "<10>")


def test_the_legacy_form_reads_like_todays(tmp_path):
    claim = {"m": ["value", 31, "wikibase-entityid", {"entity-type": "item", "numeric-id": 5}], "rank": 2}
    claim |= {"q": [["novalue", 2]], "g": "q1$a", "refs": [[["value", 3, "string", "x"]]]}
    old = {"entity": ["item", 1], "aliases": {"en": {"3": "B"}}, "links": {"enwiki": "A"}, "claims": [claim]}
    entity = read(tmp_path, xml_dump(page("Q1", (1, old))))[0].content
    (statement,) = entity.best("P31")
    assert (statement.value.id, statement.rank, list(statement.qualifiers())) == ("Q5", "preferred", ["P2"])
    assert statement.references()[0].snaks["P3"][0].value == "x"
    assert (entity.aliases["en"][0].value, entity.sitelinks["enwiki"].title) == ("B", "A")


@pytest.mark.parametrize(
    "table", [None, "P1\turl\n", 'property,label,datatype\r\nwd:P1,"a, b",wikibase:Url\r\n']
)
def test_xml_takes_datatypes_from_later_property_pages_or_a_table(cli, tmp_path, table):
    pages = [page("Q1", (1, item(P1=text("http://a.example/") | {"datatype": ""})))]
    if table:
        (tmp_path / "types.tsv").write_text(table)
    else:
        declared = {"type": "property", "id": "P1", "datatype": "url"}
        pages.append(page("Property:P1", (2, declared), model="wikibase-property"))
    (tmp_path / "d.xml").write_text(xml_dump(*pages))
    options = ("--property-types", tmp_path / "types.tsv") if table else ()
    assert "wd:Q1 wdt:P1 http://a.example/" in triples(cli("wikidata", tmp_path / "d.xml", *options).out)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<?xml version="1.0"?><!DOCTYPE mediawiki [<!ENTITY a "b">]>' + xml_dump(), "entity declarations"),
        ('<!DOCTYPE other [<!ENTITY a "b">]>' + xml_dump(), "entity declarations"),
        (f"<mediawiki>{page('A', (1, '[[B]]'), model='wikitext')}</mediawiki>", "rendered HTML is needed"),
    ],
    ids=["entities", "entities under another name", "wikitext"],
)
def test_xml_that_cannot_be_used_is_refused_with_the_reason(cli, tmp_path, content, message):
    (tmp_path / "d.xml").write_text(content)
    outcome = cli("wikidata", tmp_path / "d.xml")
    assert outcome.code == 1
    assert "d.xml: " in outcome.err
    assert message in outcome.err


@pytest.mark.parametrize("lost", [13, 40])
def test_cut_off_xml_keeps_what_was_read_and_says_so(cli, tmp_path, lost):
    (tmp_path / "d.xml").write_text(xml_dump(page("Q1", (1, A)), page("Q2", (2, B)))[:-lost])
    outcome = cli("wikidata", tmp_path / "d.xml")
    assert outcome.code == 3
    assert 'wd:Q1 rdfs:label "Å"@en' in triples(outcome.out)


@pytest.mark.parametrize("name", ["d.json", "d.xml", "d.xml.bz2"])
def test_a_file_that_is_cut_into_shards_loses_and_repeats_nothing(cli, tmp_path, monkeypatch, name):
    monkeypatch.setattr("factmill.engine.planning.SMALL_FILE", 0)
    monkeypatch.setattr("factmill.sources.cuts.RANGE_BYTES", {"": (999, 999), "bz2": (999, 999)})
    entities = [item(f"Q{number}", labels=terms(en="x" * number)) for number in range(1, 120)]
    content = dump(*entities) if name == "d.json" else xml_dump(*[page("Q", (1, e)) for e in entities])
    lines = content.encode().splitlines(keepends=True)
    (tmp_path / name).write_bytes(b"".join(map(bz2.compress, lines) if name.endswith("bz2") else lines))
    outcome = cli("wikidata", tmp_path / name, "--dataset", "types")
    assert outcome.code == 0
    assert [line.split(">")[0].rpartition("/")[2] for line in outcome.out.splitlines()] == [
        e["id"] for e in entities
    ]
