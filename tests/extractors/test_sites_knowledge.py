"""Wrappers that a knowledge base teaches, their RDF, and the extractor in a project."""

import csv
import json

import pyoxigraph
import pytest
from extractors.shops import BOOKS, alder, birch, cedar, turtle, write_examples, write_site

from factmill.extractors.sites.wrapper import load_wrapper
from factmill.kb.build import build_kb
from factmill.sources.rdf import read_rdf

KB = "http://kb.test/"
KNOWN, SOLD = BOOKS[4:50], BOOKS[:12]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kb")
    (folder / "kb.ttl").write_text(turtle(KNOWN))
    build_kb(read_rdf(folder / "kb.ttl"), folder / "kb.sqlite")
    return folder / "kb.sqlite"


@pytest.fixture
def wrapper(cli, kb, tmp_path):
    shop = write_site(tmp_path / "alder", alder, SOLD)
    outcome = cli("sites", "learn", shop, "--kb", kb, "--class", KB + "Book", "-o", tmp_path / "w.toml")
    assert outcome.code == 0, outcome.err
    return tmp_path / "w.toml"


def triples(path):
    return {(q.subject.value, q.predicate.value, q.object) for q in pyoxigraph.parse(path=path)}


def about(facts, subject):
    return {(p.rpartition("/")[2].rpartition("#")[2], o.value) for s, p, o in facts if s == subject}


def iri(name):
    return KB + name.replace(" ", "_")


def test_pairs_discover_which_properties_a_site_shows(wrapper):
    site = load_wrapper(wrapper).sites[0]
    assert (site.class_, site.subject) == (KB + "Book", "name")
    assert {rule.property.removeprefix(KB): rule.datatype for rule in site.rules} == {
        "rdfs:label": "xsd:string",
        "author": "entity",
        "isbn": "xsd:string",
        "pages": "xsd:integer",
        "publisher": "entity",
        "released": "xsd:date",
    }


def test_with_no_known_book_on_the_site_only_what_a_label_names_is_taken(cli, kb, tmp_path):
    shop = write_site(tmp_path / "alder", alder, BOOKS[60:72])
    cli("sites", "learn", shop, "--kb", kb, "--class", KB + "Book", "-o", tmp_path / "w.toml")
    rules = load_wrapper(tmp_path / "w.toml").sites[0].rules
    assert [rule.attribute for rule in rules] == ["name", "isbn", "pages", "publisher"]


def test_known_subjects_are_linked_and_new_ones_minted(cli, kb, wrapper, tmp_path):
    cli("sites", "extract", tmp_path / "alder", "--wrapper", wrapper, "--kb", kb, "-o", tmp_path / "out.nt")
    facts, new, known = triples(tmp_path / "out.nt"), SOLD[1], SOLD[5]
    assert ("pages", str(known.pages)) in about(facts, iri(known.title))
    assert about(facts, "https://data.example/entity/alder/01.html") == {
        ("type", KB + "Book"),
        ("label", new.title),
        *(("author", iri(name)) for name in new.authors),
        ("isbn", new.isbn),
        ("pages", str(new.pages)),
        ("publisher", iri(new.publisher)),
        ("released", new.published.isoformat()),
    }


def test_rdf_needs_no_knowledge_base(cli, wrapper, tmp_path):
    cli("sites", "extract", tmp_path / "alder", "--wrapper", wrapper, "-o", tmp_path / "out.nq")
    dates = {o for _, p, o in triples(tmp_path / "out.nq") if p == KB + "released"}
    assert {(o.value, o.datatype.value[-5:]) for o in dates} == {
        (b.published.isoformat(), "#date") for b in SOLD
    }


def test_rdf_gives_each_values_page_and_xpath(cli, wrapper, tmp_path):
    cli("sites", "extract", tmp_path / "alder" / "01.html", "--wrapper", wrapper, "-o", tmp_path / "out.ttl")
    facts = triples(tmp_path / "out.ttl")
    said = dict(about(facts, next(s for s, _, o in facts if o.value == KB + "pages")))
    assert said["object"] == str(SOLD[1].pages)
    assert said["urn:factmill:vocab:locator"] == "xpath=/html/body/div[2]/ul/li[4]/text()[1]"
    assert "/doc/01.html/" in said["wasDerivedFrom"]


def test_a_namesake_is_not_taken_for_the_known_entity(cli, kb, wrapper, tmp_path):
    (tmp_path / "namesake.html").write_text(alder(BOOKS[70]).replace(BOOKS[70].title, KNOWN[0].title))
    cli(
        "sites",
        "extract",
        tmp_path / "namesake.html",
        "--wrapper",
        wrapper,
        "--kb",
        kb,
        "-o",
        tmp_path / "out.nt",
    )
    subjects = {s for s, p, _ in triples(tmp_path / "out.nt") if p == KB + "pages"}
    assert subjects == {"https://data.example/entity/namesake.html"}


@pytest.mark.parametrize(
    ("publisher", "flag"),
    [(BOOKS[30].authors[0], "outside the property's range"), ("Quill House", "functional")],
)
def test_a_claim_that_breaks_a_constraint_is_flagged(cli, kb, wrapper, tmp_path, publisher, flag):
    book = next(book for book in KNOWN if book.publisher == "Heron Press")
    (tmp_path / "odd.html").write_text(alder(book).replace(book.publisher, publisher))
    outcome = cli(
        "sites", "extract", tmp_path / "odd.html", "--wrapper", wrapper, "--kb", kb, "-o", tmp_path / "o.nt"
    )
    assert flag in outcome.err
    assert [flag in o.value for _, p, o in triples(tmp_path / "o.nt") if p.endswith("flagged")] == [True]


def test_an_unknown_class_gets_a_suggestion(cli, kb, tmp_path):
    outcome = cli(
        "sites", "learn", write_site(tmp_path / "s", alder, SOLD), "--kb", kb, "--class", KB + "Books"
    )
    assert outcome.code == 1
    assert f"did you mean '{KB}Book'" in outcome.err


def run(cli, folder, project):
    (folder / "factmill.toml").write_text(project)
    outcome = cli("run", folder / "factmill.toml")
    assert outcome.code == 0, outcome.err
    cli("export", folder / "out", "-o", folder / "graph.nt")
    return triples(folder / "graph.nt")


def learned(folder):
    return next((folder / "out").rglob("sites.toml"))


def test_a_project_with_only_a_kb_finds_the_site_and_keeps_its_wrapper(cli, kb, tmp_path):
    write_site(tmp_path / "pile", birch, SOLD)
    for number, book in enumerate(KNOWN[:5]):
        essay = (
            f"<title>Notes {number}</title><h1>What I read</h1><p>{book.title}</p><p>{book.authors[0]}</p>"
        )
        (tmp_path / "pile" / f"essay{number}.html").write_text(essay)
    project = f"kb = {json.dumps(str(kb))}\n[[source]]\ninputs = ['pile']\n"
    facts = run(cli, tmp_path, project)
    assert [site.class_ for site in load_wrapper(learned(tmp_path)).sites] == [KB + "Book"]
    assert {o.value for _, p, o in facts if p == KB + "released"} == {b.published.isoformat() for b in SOLD}
    before = learned(tmp_path).read_text()
    write_site(tmp_path / "pile", birch, [KNOWN[30]])
    assert iri(KNOWN[30].title) in {s for s, _, _ in run(cli, tmp_path, project)}
    assert learned(tmp_path).read_text() == before


def test_three_shops_and_examples_for_one_give_one_catalogue(cli, tmp_path):
    project = ""
    for template, books in ((alder, SOLD), (birch, BOOKS[6:18]), (cedar, BOOKS[8:20])):
        write_site(tmp_path / template.__name__, template, books)
        project += f"[[source]]\ninputs = ['{template.__name__}']\n"
        project += "examples = 'examples.jsonl'\n" * (template is alder)
    write_examples(tmp_path / "examples.jsonl", SOLD[:3])
    facts = run(cli, tmp_path, project)
    titles = sorted(o.value for _, p, o in facts if p.endswith("/title"))
    assert titles == sorted(book.title for book in BOOKS[:20])
    assert {o.value for _, p, o in facts if p.endswith("/published")} == {
        str(b.published) for b in BOOKS[:20]
    }


def crawl(path, host, books):
    pages = (
        {"id": f"{host}/{n}", "url": f"https://{host}/{n}", "html": alder(book)}
        for n, book in enumerate(books)
    )
    path.write_text("\n".join(map(json.dumps, pages)))


def test_a_new_site_has_no_other_page_read_again_and_wikipedia_gets_no_wrapper(cli, kb, tmp_path):
    (tmp_path / "in").mkdir()
    crawl(tmp_path / "in" / "a.jsonl", "one.example", KNOWN[:8])
    run(cli, tmp_path, f"kb = {json.dumps(str(kb))}\n[[source]]\ninputs = ['in']\nextractors = ['sites']\n")
    crawl(tmp_path / "in" / "b.jsonl", "two.example", KNOWN[8:16])
    crawl(tmp_path / "in" / "c.jsonl", "en.wikipedia.org/wiki", KNOWN[16:24])
    assert "(8 from an earlier run)" in cli("run", tmp_path / "factmill.toml").err
    sites = load_wrapper(learned(tmp_path)).sites
    assert [(site.name, site.own_domain_only) for site in sites] == [
        ("one.example", True),
        ("two.example", True),
    ]


def test_a_site_fills_a_spreadsheets_blanks_and_empty_column_and_adds_its_rows(cli, tmp_path):
    write_site(tmp_path / "shop", alder, BOOKS[:16])
    with (tmp_path / "books.csv").open("w", newline="") as file:
        rows = [(book.title, book.isbn, book.pages if n % 3 else "", "") for n, book in enumerate(BOOKS[:10])]
        csv.writer(file).writerows([("Title", "ISBN", "Pages", "Publisher"), *rows])
    run(cli, tmp_path, "kb = ['books.csv']\n[[source]]\ninputs = ['shop']\nextractors = ['sites']\n")
    cli("export", tmp_path / "out", "--table", "-o", tmp_path / "back.csv")
    with (tmp_path / "back.csv").open(encoding="utf-8-sig") as file:
        back = sorted(tuple(row[:4]) for row in list(csv.reader(file))[1:])
    assert back == sorted((book.title, book.isbn, str(book.pages), book.publisher) for book in BOOKS[:16])
