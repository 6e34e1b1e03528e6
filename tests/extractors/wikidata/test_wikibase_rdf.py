import pytest
from hypothesis import given
from hypothesis import strategies as st
from wikidata_samples import (
    JULIAN,
    dump,
    item,
    link,
    place,
    quantity,
    snak,
    statement,
    terms,
    text,
    time,
    triples,
)

from factmill.extractors.base import Environment
from factmill.extractors.wikidata.extractor import WikidataExtractor, WikidataSettings
from factmill.extractors.wikidata.hashes import php_float
from factmill.extractors.wikidata.wikibase_rdf import FOR_KB
from factmill.extractors.wikidata.wikis import site, term_tag
from factmill.model.context import Context
from factmill.model.iri import language_tag
from factmill.model.vocab import RDFS_LABEL, WD, WDT, XSD_YEAR
from factmill.sources.wikidata import entity_document, read_entities
from factmill.store.rdf_out import nquads


def document_of(entity):
    return entity_document(*read_entities(dump(entity).encode())[0])


def fusion_claims(entity, **settings):
    extractor = WikidataExtractor(WikidataSettings(**settings), Environment(for_fusion=True))
    return extractor.extract(document_of(entity), Context())


def test_only_the_best_rank_is_truthy(convert):
    entity = item(
        P1=[statement(link("Q2"), "preferred"), link("Q3")],
        P2=[statement(link("Q4"), "deprecated"), link("Q5")],
        P3=statement(link("Q6"), "deprecated"),
        P4=[statement({"snaktype": "novalue"}, "preferred"), link("Q7")],
    )
    assert convert(entity) == {
        "wd:Q1 rdf:type wikibase:Item",
        "wd:Q1 wdt:P1 wd:Q2",
        "wd:Q1 wdt:P2 wd:Q5",
        "wd:Q1 rdf:type wdno:P4",
    }


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (time("+2014-01-05", 11, JULIAN), '"2014-01-18T00:00:00Z"^^xsd:dateTime'),
        (time("-0100-07-12", 11, JULIAN), '"-0099-07-10T00:00:00Z"^^xsd:dateTime'),
        (time("+0001-01-01", 11, JULIAN), '"0000-12-30T00:00:00Z"^^xsd:dateTime'),
        (time("+1500-02-31", 11, JULIAN), '"1500-03-12T00:00:00Z"^^xsd:dateTime'),
        (time("-2014-01-05", 9, JULIAN), '"-2013-01-01T00:00:00Z"^^xsd:dateTime'),
        (time("-9000-02-03", 11, JULIAN), '"-8999-02-03T00:00:00Z"^^xsd:dateTime'),
        (time("+0200-02-31"), '"0200-02-28T00:00:00Z"^^xsd:dateTime'),
        (time("-2000000200-05-22", 8), '"-2000000200-01-01T00:00:00Z"^^xsd:dateTime'),
        (time("+00000001952-00-00", 9), '"1952-01-01T00:00:00Z"^^xsd:dateTime'),
        (time("+0000-01-01"), '"+0000-01-01T00:00:00Z"'),
        (time("+1400-01-01", 11, WD + "Q9"), '"+1400-01-01T00:00:00Z"'),
        (quantity("+0.10000000000000000001"), '"+0.10000000000000000001"^^xsd:decimal'),
        (quantity(12), '"+12"^^xsd:decimal'),
        (place("1.5", 2), '"Point(2 1.5)"^^geo:wktLiteral'),
        (place(1, 2, "Q405"), f'"<{WD}Q405> Point(2 1)"^^geo:wktLiteral'),
        (text("http://a.example/"), '"http://a.example/"'),
        (text(" http://a.example/a b|c#d#e ", "url"), "http://a.example/a%20b%7Cc#d%23e"),
        (text("no address", "url"), '"no address"^^xsd:anyURI'),
        (
            text("É (1).jpg", "commonsMedia"),
            "http://commons.wikimedia.org/wiki/Special:FilePath/%C3%89%20%281%29.jpg",
        ),
        (text("Data:A b.map", "geo-shape"), "http://commons.wikimedia.org/data/main/Data:A+b.map"),
        (snak("wikibase-entityid", {"entity-type": "item", "numeric-id": "5"}), "wd:Q5"),
    ],
)
def test_values_are_written_as_wikibase_writes_them(convert, value, expected):
    assert convert(item(P1=value), "--dataset", "truthy") == {f"wd:Q1 wdt:P1 {expected}"}


def test_floats_are_spelled_as_in_php():
    numbers = (1e-5, 1 / 36000, 0.0001, 12.0)
    assert [php_float(n) for n in numbers] == ["1.0E-5", "2.7777777777778E-5", "0.0001", "12"]


def test_a_coordinate_without_precision_gets_an_arcsecond(convert):
    said = {t.partition(" ")[2] for t in convert(item(P1=place(1, 2, precision=None)), "--profile", "full")}
    assert "rdf:type wikibase:GeoAutoPrecision" in said
    assert 'wikibase:geoPrecision "0.00027777777777778"^^xsd:double' in said


def test_an_unknown_datatype_falls_back_on_its_value_type_and_is_counted(cli, tmp_path):
    (tmp_path / "d.json").write_text(dump(item(P1=text("x", "hologram"), P2=snak("bad", [1]))))
    outcome = cli("wikidata", tmp_path / "d.json", "--dataset", "truthy")
    assert triples(outcome.out) == {'wd:Q1 wdt:P1 "x"'}
    assert "unknown datatype hologram 1" in outcome.err
    assert "unknown value type, left out 1" in outcome.err


@pytest.mark.parametrize(
    "broken",
    [
        item(P1=link("Q2> <x")),
        item(P1=quantity("1e3")),
        item(P1=quantity("+1", "Q1 Q2")),
        item(P1=time("yesterday")),
        item(**{"P1> <x": link("Q2")}),
        item(P1=statement(link("Q2"), qualifiers={"P 2": [link("Q3")]})),
        item(P1=statement(link("Q2"), references=[{"hash": "> <", "snaks": {}}])),
        item(sitelinks={"enwiki": {"title": "A", "badges": ["> <"]}}),
        item(labels={"en": 3}),
    ],
)
def test_what_would_break_the_output_costs_only_its_entity(cli, tmp_path, broken):
    (tmp_path / "d.json").write_text(dump(item("Q9"), broken))
    outcome = cli("wikidata", tmp_path / "d.json", "--profile", "full")
    assert outcome.code == 3
    assert "line 3: wikidata: " in outcome.err
    assert triples(outcome.out)
    assert "/Q1>" not in outcome.out


def test_sites_are_known_by_their_ids():
    assert site("be_x_oldwiki") == ("https://be-tarask.wikipedia.org/", "wikipedia", "be-tarask", "be-tarask")
    assert site("zh_min_nanwikiquote").tag == "nan"
    assert site("sourceswiki")[:2] == ("https://wikisource.org/", "sources")
    assert site("myownwiki") is None


@given(st.text(max_size=24) | st.from_regex(r"[a-z]{2}(-x)?(-[a-z0-9]{1,12}){0,2}", fullmatch=True))
def test_any_language_code_becomes_a_valid_tag(code):
    assert language_tag(term_tag(code)) == term_tag(code) != ""


def test_codes_that_are_no_tags_stay_apart():
    codes = ("sr-ec", "zh-classical", "de-x-Q123456789", "de-x-Q123456780")
    assert [term_tag(c) for c in codes] == ["sr-ec", "lzh", "de-x-q1234567-89", "de-x-q1234567-80"]


@given(st.text(st.characters(codec="utf-8")))
def test_the_direct_lines_are_those_of_the_claims(words):
    entity = item(
        lastrevid=3,
        labels=terms(en=words, fr="é"),
        aliases={"en": [{"language": "en", "value": words}] * 2},
        sitelinks={"nds_nlwiki": {"title": words, "badges": ["Q7"]}},
        P1=[text(words), text(words), text(words, "url"), {"snaktype": "somevalue"}],
        P2=statement(time("+2000-01-01"), references=[{"snaks": {"P3": [quantity("+1")]}}]),
    )
    extractor, document = WikidataExtractor(WikidataSettings(profile="full")), document_of(entity)
    claims = extractor.extract(document, Context())
    for claim in claims:
        claim.graph = document.graph
    lines = extractor.lines(document, Context(), quads=True)
    assert sorted(lines.splitlines()) == sorted(nquads(claims).splitlines())
    assert len(triples(lines)) == len(lines.splitlines())


@pytest.mark.parametrize("mark", [*'"\\\n\x00\x7f\x85\u2028\u2029\ufffe\uffff', "\xa0", "\u2013", "\ufb01"])
def test_terms_checked_in_bulk_are_escaped_as_single_ones_are(mark):
    extractor, document = WikidataExtractor(), document_of(item(labels=terms(en=f"a{mark}", fr="é")))
    expected = sorted(nquads(extractor.extract(document, Context())).splitlines())
    # The first call also meets the language codes.
    for _ in range(2):
        assert sorted(extractor.lines(document, Context(), quads=False).splitlines()) == expected


def test_one_pass_over_an_entity_gives_what_a_filtered_one_does(convert):
    entity = item(
        lastrevid=3,
        modified="2020-01-01T00:00:00Z",
        labels=terms(en="Quay"),
        aliases=[],
        sitelinks={"enwiki": {"title": "Quay"}},
        P1=[statement(text("a"), "deprecated")],
        P2=[statement(text("b"), "preferred")],
        P3=[text("c"), statement(text("d"), "preferred")],
    )
    whole = convert(entity, "--profile", "full")
    assert whole == convert(entity, "--profile", "full", "--id", "Q1")
    assert {line for line in whole if " wdt:" in line} == {'wd:Q1 wdt:P2 "b"', 'wd:Q1 wdt:P3 "d"'}


def test_for_fusion_values_keep_their_meaning():
    area = statement(quantity("+1.5", "Q712226"), qualifiers={"P585": [time("+2011-00-00", 9)]})
    entity = item(labels=terms(en="A"), P1=area, P2=time("+1200-00-00", 7), P3={"snaktype": "somevalue"})
    label, size, founded = fusion_claims(entity)
    assert label.predicate == RDFS_LABEL
    assert (size.object, size.unit, size.scope) == ("1.5", WD + "Q712226", "2011")
    assert size.locator == f"statement={area['id']}"
    assert (founded.object, founded.datatype, founded.precision) == ("1200", XSD_YEAR, 7)


def test_for_fusion_statement_nodes_are_never_voted_on():
    claims = fusion_claims(
        item(P1=quantity("+1")), profile="full", datasets=("truthy", "statements", "values")
    )
    assert {c.predicate for c in claims if not c.node} == {WDT + "P1", "http://www.wikidata.org/prop/P1"}


def test_a_knowledge_base_gets_sitelink_counts_and_dbpedia_names():
    links = {wiki: {"title": "Lake A"} for wiki in ("enwiki", "itwiki", "enwikiquote")}
    claims = fusion_claims(item(sitelinks=links), datasets=FOR_KB, languages=("en",))
    assert [claim.object for claim in claims] == ["3", "http://dbpedia.org/resource/Lake_A"]
