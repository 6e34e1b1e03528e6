import pytest

from factmill.kb.build import build_kb
from factmill.linking.linker import Linker
from factmill.model.claim import Claim, literal
from factmill.model.document import Document
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL

X = "http://x.example/"
TOWNS = (
    "Brindle|Kestwick|São Paulo|New York|Zürich|Essen|Hamburg|Roma|Tours|Toledo|Madrid|Warszawa|Москва|Leiden"
)
PEOPLE = "Angela Merkel|Alcide De Gasperi|Ada Quillfeather"
THINGS = (
    "Seine|Art|Deutschland|Vereinigte Staaten|Italia|Stato|Lac Léman|Como|Para|Apollo|Apollo 11|Boeing|"
    "Machine Learning|HTML|Fax|Home"
)


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    claims = []
    for kind, names in (("Town", TOWNS), ("Person", PEOPLE), ("", THINGS)):
        for name in names.split("|"):
            iri = X + name.replace(" ", "_")
            claims += [literal(iri, RDFS_LABEL, name), *([Claim(iri, RDF_TYPE, X + kind)] if kind else [])]
    return Linker(build_kb(claims, tmp_path_factory.mktemp("languages") / "kb.sqlite"))


def linked(linker, text):
    return [m.iri.removeprefix(X).replace("_", " ") for m in linker.link(text) if m.iri]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Er verlor seine Mehrheit, wie es Art. 63 vorsieht, und das Essen war kalt.", []),
        ("de", "Seine Frau wohnt seit Jahren in Essen und nicht in Hamburg.", ["Essen", "Hamburg"]),
        (
            "de",
            "Gestern lobte Bundeskanzlerin Angela Merkel die Stadt Hamburg.",
            ["Angela Merkel", "Hamburg"],
        ),
        (
            "de",
            "Deutschlands Regierung spricht mit den Vereinigten Staaten.",
            ["Deutschland", "Vereinigte Staaten"],
        ),
        ("de", "Angela Merkel kam spät, und Merkels Rede war kurz.", ["Angela Merkel", "Angela Merkel"]),
        (
            "it",
            "Dell'Italia parlò il presidente Alcide De Gasperi a Roma.",
            ["Italia", "Alcide De Gasperi", "Roma"],
        ),
        ("it", "Stato di cose difficile: è stato un anno lungo per tutti.", []),
        ("fr", "Après deux tours du lac Léman, elle est partie à Tours.", ["Lac Léman", "Tours"]),
        ("es", "Como llovía, salimos para Madrid y Toledo. Para nada.", ["Madrid", "Toledo"]),
        ("es", "El alcalde Francisco de Toledo no quiso hablar con nadie.", []),
        ("nl", "Zij leiden een klein bedrijf in Leiden.", ["Leiden"]),
        ("ru", "Вчера мы долго гуляли по Москве.", ["Москва"]),
    ],
)
def test_the_language_is_detected_and_its_ordinary_words_and_inflections_known(
    linker, language, text, expected
):
    assert linker.read(Document("text", "a", text)).language == language
    assert linked(linker, text) == expected


@pytest.mark.parametrize(("stated", "used"), [("de-ch", "de"), ("english", "en"), ("utf-8", "en")])
def test_a_stated_language_is_believed_if_it_is_one(linker, stated, used):
    assert linker.read(Document("text", "a", "We walked to Brindle.", lang=stated)).language == used


def test_a_language_with_no_word_list_is_linked_by_capitals(linker):
    assert [m.text for m in linker.link("Mo lọ sí Brindle lánàá.", language="yo") if m.iri] == ["Brindle"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The crew of Apollo 13 later visited Brindle.", ["Brindle"]),
        ("They left Brindle in a Boeing 747.", ["Brindle"]),
        (
            "Apollo 11 flew. In Brindle 12 people watched, and Boeing 30 times.",
            ["Apollo 11", "Brindle", "Boeing"],
        ),
        (
            "Machine learning is taught in Brindle, and we like machine learning.",
            ["Machine Learning", "Brindle", "Machine Learning"],
        ),
        ("They drove from Brindle to Kest\u00adwick.", ["Brindle", "Kestwick"]),
        ("Home | Fax: 0123 | see index.html or www.Brindle.example/Kestwick for html", []),
        ("The town of Brindle teaches HTML.", ["Brindle", "HTML"]),
        ("We thanked Quillfeather for the book.", ["Ada Quillfeather"]),
        ("Towns\nBrindle\nKestwick\nNew York", ["Brindle", "Kestwick", "New York"]),
    ],
)
def test_numbers_case_hyphens_and_page_furniture(linker, text, expected):
    assert linked(linker, text) == expected


@pytest.mark.parametrize("change", [("o P", "o\nP"), ("w Y", "w\r\n  Y"), (" ", "\u00a0"), ("ü", "u\u0308")])
def test_how_a_name_is_broken_or_composed_changes_no_score(linker, change):
    text = "They flew from São Paulo to New York and on to Zürich."
    plain, changed = ([(m.iri, m.score) for m in linker.link(one)] for one in (text, text.replace(*change)))
    assert len(plain) == 3
    assert changed == plain


def test_a_listed_span_is_linked_on_less_evidence_unless_a_threshold_is_chosen(linker):
    assert (linker.threshold, linker.given_threshold) == (0.5, 0.22)
    assert Linker(linker.kb, threshold=0.8).given_threshold == 0.8
