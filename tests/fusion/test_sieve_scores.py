import pickle
from datetime import UTC, datetime
from importlib.metadata import EntryPoint

import pytest
from identities import store_of

from factmill.fusion.metrics import scoring
from factmill.fusion.metrics.indicators import iso, moment, newest_plausible
from factmill.fusion.metrics.names import PROVENANCE_GRAPH
from factmill.fusion.metrics.quality import assess, check_metric
from factmill.fusion.policy.model import Metric
from factmill.model.claim import Claim
from factmill.model.document import DocumentInfo
from factmill.model.errors import FactmillError
from factmill.model.vocab import LDIF, RDF_LANG_STRING, XSD_DATE_TIME, XSD_STRING
from factmill.store.claims import DOCUMENT_SCHEMA, ClaimStore
from factmill.store.parquet import to_table, write_table

EX = "http://ex.example/"
GRAPH = "http://en.example/page"
CLAIM = Claim(EX + "town", EX + "people", "5", XSD_STRING, graph=GRAPH)


def said(subject, predicate, value, datatype=XSD_STRING, language="", graph=PROVENANCE_GRAPH):
    return Claim(
        subject, predicate if ":" in predicate else EX + predicate, value, datatype, language, graph=graph
    )


@pytest.fixture
def quality(tmp_path):
    def assessed(metrics, *statements, now=None, **options):
        return assess(metrics, {"ex": EX}, store_of([[CLAIM, *statements]], tmp_path), now, **options)

    return assessed


@pytest.mark.parametrize(
    ("function", "params", "indicators", "expected"),
    [
        ("TimeCloseness", {"timeSpan": 10}, ["2013-12-29T01:00:00Z"], 0.8),
        ("timecloseness", {"any": "10"}, ["2001-01-01", "2013-12-29", "soon"], 0.7),
        ("TimeCloseness", {"timeSpan": 10}, ["2013-12-30T23:00:00.250-01:00"], 1.0),
        ("TimeCloseness", {"timeSpan": 10}, ["2014-03-01T00:00:00Z"], 1.0),
        ("TimeCloseness", {"timeSpan": 10}, ["2013-01-01T00:00:00Z"], 0.0),
        ("NormalizedCount", {"maxCount": 200}, ["50"], 0.25),
        ("NormalizedCount", {"maxCount": 200}, ["900"], 1.0),
        ("NormalizedCount", {"maxCount": 200}, ["-3", "many"], 0.0),
        ("ScoredList", {"list": f"http://a.example/  {GRAPH}"}, [], 0.5),
        ("ScoredList", {"list": "http://en.example"}, [], 0.0),
        ("ScoredPrefixList", {"list": "x: http://en. y: http://"}, [], 0.75),
        ("ScoredRegexList", {"list": r"http://en .*\.example/\w+"}, [], 0.5),
        ("Threshold", {"min": 2, "max": 1}, ["2.5", "2"], 1.0),
        ("Threshold", {"max": 2}, ["2.5", "2"], 0.0),
        ("Threshold", {"min": 2}, [], 0.0),
        ("Interval", {"from": 1, "to": 3}, ["1", "3"], 1.0),
        ("Interval", {"from": 1, "to": 3}, ["2", "x"], 0.0),
        ("Interval", {"from": 1, "to": 3}, [], 0.0),
        ("SetMembership", {"set": "bot admin"}, ["admin"], 1.0),
        ("SetMembership", {"set": "bot admin"}, ["admin", "guest"], 0.0),
    ],
)
def test_scoring_functions(quality, function, params, indicators, expected):
    metrics = {"m": Metric(function, params, ["?GRAPH/ex:sign"])}
    found = quality(metrics, *(said(GRAPH, "sign", text) for text in indicators), now="2014-01-01")
    assert found.score("m", CLAIM) == pytest.approx(expected)
    assert any("m is zero everywhere" in warning for warning in found.warnings) == (expected == 0)


EDITS = [
    said(GRAPH, "edit", "_:one", ""),
    said(GRAPH, "edit", "_:two", ""),
    said("_:one", "size", "10"),
    said("_:one", "by", EX + "bot", ""),
    said("_:one", "on", "2011-05-01"),
    said("_:two", "size", "9"),
    said("_:two", "by", "ann"),
    said(EX + "review", "of", GRAPH, ""),
    said(EX + "review", "stars", "4", RDF_LANG_STRING, "en"),
    said(EX + "review", "stars", "7", RDF_LANG_STRING, "de"),
]


@pytest.mark.parametrize(
    ("paths", "largest"),
    [
        ([f"?g/ex:edit/<{EX}size>"], 10),
        (["?GRAPH/ex:edit[ex:by = ann]/ex:size"], 9),
        (["?GRAPH/ex:edit[ex:by != ex:bot]/ex:size"], 9),
        (["?GRAPH/ex:edit[ex:size < 10]/ex:size"], 9),
        (["?GRAPH/ex:edit[ex:on >= 2011-01-01]/ex:size"], 10),
        ([r"?GRAPH\ex:of/ex:stars"], 7),
        ([r"?GRAPH\ex:of/ex:stars[@lang = en]"], 4),
        (["?GRAPH/ex:edit/ex:size", "?GRAPH/ex:absent"], 0),
    ],
)
def test_paths(quality, paths, largest):
    found = quality({"m": Metric("NormalizedCount", {"maxCount": 100}, paths)}, *EDITS)
    assert found.score("m", CLAIM) == largest / 100


def test_indicators_can_be_limited_to_the_provenance_graph(quality):
    metrics = {"m": Metric("NormalizedCount", {"maxCount": 10}, ["?GRAPH/ex:stars"])}
    boast = said(GRAPH, "stars", "10", graph=GRAPH)
    assert [quality(metrics, boast, provenance_only=only).score("m", CLAIM) for only in (False, True)] == [
        1,
        0,
    ]


def test_aggregates_are_computed_written_as_rdf_and_survive_pickling(quality):
    metrics = {
        "listed": Metric("ScoredList", {"list": f"a: b: {GRAPH}"}),
        "first": Metric("ScoredList", {"list": GRAPH}),
        "both": Metric("Average", parts=["listed", "first"]),
    }
    facts = pickle.loads(pickle.dumps(quality(metrics))).facts()
    assert [(f.subject, f.predicate.rpartition("/")[2], f.object) for f in facts] == [
        (GRAPH, "listed", "0.3333"),
        (GRAPH, "first", "1.0000"),
        (GRAPH, "both", "0.6667"),
    ]
    with pytest.raises(FactmillError, match="part of itself"):
        quality({"loop": Metric("Average", parts=["loop"])})


def test_now_is_the_newest_date_and_an_outlier_neither_sets_it_nor_wins(quality):
    dates = {"http://a.example/": "2011-01-01", "http://b.example/": "2012-06-01", GRAPH: "2999-01-01"}
    statements = [
        said(g, LDIF + "lastUpdate", f"{date}T00:00:00Z", XSD_DATE_TIME) for g, date in dates.items()
    ]
    found = quality(
        {"m": Metric("TimeCloseness", {"timeSpan": 900}, ["?GRAPH/ldif:lastUpdate"])}, *statements
    )
    assert (found.now, found.score("m", CLAIM), found.time(CLAIM)) == ("2012-06-01T00:00:00Z", 0, None)
    assert "2999-01-01" in found.warnings[0]


@pytest.mark.parametrize(
    ("years", "newest"),
    [
        ([2010, 2011, 2020], 2020),
        ([1970, 1970, 2013], 2013),
        ([2011] * 60 + [2016], 2011),
        ([1995, 2025], 2025),
    ],
)
def test_a_late_date_is_an_outlier_only_against_enough_others(years, newest):
    moments = [datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in years]
    assert iso(newest_plausible(moments)).startswith(str(newest))


def test_a_runs_date_extractor_confidence_and_source_are_indicators(tmp_path):
    page = DocumentInfo(
        "d", "p", "html", "p", "urn:g", "shop.example", "https://shop.example/p", date="2020-01-01"
    )
    page.indicators = {"edits": 30.0}
    write_table(to_table([page], DOCUMENT_SCHEMA), tmp_path / "documents.parquet")
    claim = Claim(
        EX, EX, "", confidence=0.6, graph="urn:g", extractor="sites", source=page.source, document="d"
    )
    claims = ClaimStore(store_of([[claim]], tmp_path).files, [tmp_path / "documents.parquet"])
    metrics = {
        "date": Metric("TimeCloseness", {"timeSpan": 10}, ["?GRAPH/ldif:hasImportJob/ldif:lastUpdate"]),
        "confidence": Metric("NormalizedCount", {"maxCount": 1}, ["?GRAPH/fm:confidence"]),
        "edits": Metric("NormalizedCount", {"maxCount": 100}, ["?GRAPH/fm:edits"]),
        "extractor": Metric("ScoredList", {"list": "tables sites"}, ["?GRAPH/fm:extractor"]),
        "source": Metric("SetMembership", {"set": "shop.example"}, ["?GRAPH/ldif:hasDatasource"]),
        "url": Metric("ScoredPrefixList", {"list": "https://shop.example/"}),
    }
    found = assess(metrics, {}, claims, "2020-01-02")
    assert [found.score(name, claim) for name in metrics] == [0.9, 0.6, 0.3, 0.5, 1, 1]
    assert found.time(claim) == moment("2020-01-01")


class Shortness(scoring.ScoringFunction):
    needs_input = False

    def score(self, indicators):
        return self.number("limit") / len(indicators.names[0])


def test_a_plug_in_adds_a_scoring_function(quality, monkeypatch):
    monkeypatch.setattr(EntryPoint, "load", lambda _: Shortness)
    monkeypatch.setattr(
        "importlib.metadata.entry_points", lambda group: [EntryPoint("Shortness", "x:y", group)]
    )
    assert quality({"m": Metric("shortness", {"limit": 11})}).score("m", CLAIM) == 0.5


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (Metric("TimeClosness"), "did you mean 'TimeCloseness'"),
        (Metric("TimeCloseness", {"timeSpan": "0"}), "a number above 0"),
        (Metric("TimeCloseness", {"timeSpan": 5}), "needs an input"),
        (Metric("ScoredRegexList", {"list": "("}), "not a regular expression"),
        (Metric("Interval", {"from": 3, "to": 1}), "above 3"),
        (Metric("Threshold", {"min": 1}, ["ex:size"]), "must start with a variable"),
        (Metric("Threshold", {"min": 1}, ["?G/ex:a[ex:b]"]), "cannot read"),
    ],
)
def test_a_faulty_metric_says_what_to_change(metric, message):
    with pytest.raises(ValueError, match=message):
        check_metric(metric, {"ex": EX})
