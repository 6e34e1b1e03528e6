import pytest

from factmill.cli.main import run
from factmill.kb.open import open_kb
from factmill.linking.resolve import Query, resolver
from factmill.pages.tables.table import Link

X, DBR = "http://x.example/", "http://dbpedia.org/resource/"
GRAPH = """
@prefix : <http://x.example/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix gn: <http://www.geonames.org/ontology#> .
@prefix dbr: <http://dbpedia.org/resource/> .
:france a :Country; rdfs:label "France" . :texas a :State; rdfs:label "Texas" .
:ohio a :State; rdfs:label "Ohio" . :maine a :State; rdfs:label "Maine" .
:paris a :Town; rdfs:label "Paris"; gn:population 1000; gn:parentFeature :france .
:paris-tx a :Town; rdfs:label "Paris"; gn:population 10; gn:parentFeature :texas .
:hilton a :Person; rdfs:label "Paris"; gn:population 5; :born :paris-tx .
:lyon a :Town; rdfs:label "Lyon"; gn:population 500; gn:parentFeature :france .
:louis a :Town; rdfs:label "Saint Louis" .
:troy-oh a :Town; rdfs:label "Troy, Ohio"; gn:population 50; gn:parentFeature :ohio .
:troy-me a :Town; rdfs:label "Troy, Maine"; gn:population 50; gn:parentFeature :maine .
:c rdfs:label "C (language)" . :orvin rdfs:label "Orvin (band)" . :cpp rdfs:label "C++" .
:dune rdfs:label "Dune"; :isbn "0-441-17271-7" . :dune-film rdfs:label "Dune"; gn:population 900 .
<http://dbpedia.org/resource/Newport,_Kestrin> a :Town; rdfs:label "Newport" .
:wales rdfs:label "Wales"; gn:population 3000000; <http://www.w3.org/2004/02/skos/core#altLabel> "Welsh" .
dbr:Great_Dunmow a :Town; rdfs:label "Great Dunmow", "Dunmow" .
""" + "".join(
    f':l{n} a :Tongue; rdfs:label "{n} language" . :p{n} :speaks :l{n} .'
    for n in ("Hindi", "Urdu", "Tamil", "Welsh", "Irish")
)


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resolve")
    (folder / "graph.ttl").write_text(GRAPH)
    assert run(["kb", "build", f"{folder}/graph.ttl", "-o", f"{folder}/kb.sqlite", "--workers", "0"]) == 0
    return resolver(open_kb(folder / "kb.sqlite"))


def wiki(title):
    return Link("here", "/wiki/" + title, title, "en")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Paris", X + "paris"),
        ("Paris, Texas", X + "paris-tx"),
        ("Paris (Texas)", X + "paris-tx"),
        ("Paris, Ohio", None),
        ("St Louis", X + "louis"),
        ("Lyon, France", X + "lyon"),
        ("Saint Louis, Lyon", None),
        ("Lyonn", None),
        ("Troy", None),
        (Query("Troy", context={"maine", "1902"}), X + "troy-me"),
        (Query("Troy", neighbours=[X + "ohio"]), X + "troy-oh"),
        ("France", None),
        ("Newport", DBR + "Newport,_Kestrin"),
        (Query("Paris", wiki("Newport, Kestrin")), DBR + "Newport,_Kestrin"),
        (Query("Newport", wiki("Newport, Lumbria")), None),
        (Query("Newport", wiki("Newport")), None),
        (Query("there", wiki("Dunmow")), DBR + "Great_Dunmow"),
        (Query("Paris", wiki("Paris, Texas")), X + "paris-tx"),
        (Query("Lyon", Link("Lyon", "https://elsewhere.example/")), X + "lyon"),
    ],
)
def test_a_birthplace_is_the_town_meant_or_stays_text(names, name, expected):
    (found,) = names.resolve([name], property=X + "born")
    assert (found and found.iri) == expected


def test_classes_signs_keys_and_usual_endings_decide(names):
    assert names.resolve(["Paris"], classes=[X + "Person"])[0].iri == X + "hilton"
    assert [one and one.iri for one in names.resolve(["C++", "C", "C#"])] == [X + "cpp", X + "c", None]
    assert names.resolve(["Orvin++", "Orvin++, Ohio"]) == [None, None]
    assert names.resolve(["Orvin++"], property=X + "speaks") == [None]
    by_key = Query("Dune", keys=[(X + "isbn", "978-0441172719")])
    assert [one.iri for one in names.resolve(["Dune", by_key])] == [X + "dune-film", X + "dune"]
    assert names.resolve(["Hindi"], property=X + "speaks")[0].iri == X + "lHindi"
    assert names.resolve(["Welsh"], property=X + "speaks")[0].iri == X + "lWelsh"


def test_a_near_miss_is_offered_but_never_chosen(names):
    ((near,),) = names.candidates(["Saint Louiss"], similar=True)
    assert (near.iri, near.by) == (X + "louis", "similar name")
    assert near.score < 0.75
