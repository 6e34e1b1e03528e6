import re
import shutil
import tomllib
from collections import Counter

import pytest
from projects import E, visible_files
from workbench_pages import link, parsed, table_address, texts

import factmill
from factmill.web.cache import IndexCache
from factmill.web.pages.excerpts import grid_around

WD, WDT = "http://www.wikidata.org/entity/", "http://www.wikidata.org/prop/direct/"
QUAY, ORVIN = WD + "Q900000021", WD + "Q900000001"


@pytest.mark.parametrize("typed", ["Marlowe Quay", "marlowe", "MARL", "Marlow Quay", "wd:Q900000021", QUAY])
def test_search_finds_an_entity_however_it_is_typed(web, typed):
    assert texts(parsed(web.get("/search", params={"q": typed})), "#hits .name")[0] == "Marlowe Quay"


@pytest.mark.parametrize("typed", ["", '"', "a AND NOT (", "*", "\x00", "x" * 5000])
def test_search_takes_any_text(web, typed):
    assert web.get("/search", params={"q": typed}).status_code == 200


def test_an_entity_page_marks_its_conflict_and_draws_its_neighbours(web):
    page = parsed(web.get("/entity", params={"iri": QUAY}))
    (contested,) = texts(page, ".contested")
    assert "12,480" in contested and "disputed" in contested and "%" in contested
    assert texts(page, ".contested s") == ["10,980"]
    assert "Lake Orvin" in texts(page, ".neighbours text")


def test_a_fact_that_the_kb_also_has_is_shown_once(web):
    page = parsed(web.get("/entity", params={"iri": ORVIN}))
    assert sum("146.2 km²" in fact for fact in texts(page, ".fact")) == 1
    assert sum("Marlowe Quay" in fact for fact in texts(page, "#links .fact")) == 1


def test_evidence_shows_the_cell_and_the_node_beside_the_losers_and_the_rule(web):
    page = parsed(web.get("/fact", params={"iri": QUAY, "property": WDT + "P1082"}))
    assert texts(page, "#supporters td.marked") == ["12.480"]
    assert texts(page, "#supporters blockquote mark") == ["12,480"]
    assert all("10,980" in rival for rival in texts(page, "#rivals .exhibit"))
    assert len(texts(page, "#rivals .exhibit")) == 2
    assert "Decided by Truth" in texts(page, ".decision")[0]
    assert texts(parsed(web.get(link(page, "Whole table"))), ".marked") == ["12.480"]


def test_a_mention_leads_to_its_sentence(web):
    links = parsed(web.get("/entity", params={"iri": QUAY})).select("#links .why")
    page = parsed(web.get(links[0].attrs["href"]))
    assert texts(page, "blockquote mark") == ["Marlowe Quay"]
    assert texts(page, "blockquote")[0].startswith("We left Marlowe Quay")


def test_disputes_are_listed_the_closest_first(web):
    rows = parsed(web.get("/conflicts")).select(".kept")
    shares = [float(texts(row, ".meter")[0].rstrip("%")) for row in rows]
    assert shares == sorted(shares) and len(shares) > 1
    assert not parsed(web.get("/conflicts", params={"property": WDT + "P571"})).select(".why")


def test_downloaded_rules_give_the_previewed_triples_in_a_new_run(web, project, tmp_path):
    address, choice = table_address(web, "Ferries"), {"property-4": E + "ferries", "datatype-4": "integer"}
    assert "unmapped" in texts(parsed(web.get(address)), "[data-header=Ferries]")[0]
    preview = [texts(row, "td") for row in parsed(web.post(address, data=choice)).select("#triples tr")]
    assert ["Lake Orvin", "ferries", "1", "new"] in preview

    folder = shutil.copytree(project, tmp_path / "copy")
    (folder / "rules.toml").write_bytes(web.post(address, data={**choice, "download": "1"}).content)
    facts = {
        (f["subject"], f["predicate"], f["object"])
        for f in factmill.run(folder, workers=0).facts().to_pylist()
    }
    assert (ORVIN, E + "ferries", "1") in facts
    assert sum(predicate == E + "ferries" for _, predicate, _ in facts) == sum(
        row[1] == "ferries" for row in preview
    )
    assert facts > {
        (f["subject"], f["predicate"], f["object"]) for f in factmill.Run(project / "out").facts().to_pylist()
    }


def test_a_new_choice_overrides_the_rule_that_a_header_had(web):
    page = parsed(web.post(table_address(web, "Abitanti"), data={"choose": "1 dbo:populationTotal"}))
    predicates = {cell.attrs["title"] for cell in page.select("#triples td.soft")}
    assert "http://dbpedia.org/ontology/populationTotal" in predicates and WDT + "P1082" not in predicates


@pytest.mark.parametrize(
    ("form", "said"), [({"property-4": "dbx:boats"}, "unknown prefix"), ({"rules": "[[column"}, "rules.toml")]
)
def test_a_mistake_in_a_mapping_is_named_and_nothing_is_downloaded(web, form, said):
    page = parsed(web.post(table_address(web, "Ferries"), data={**form, "download": "1"}))
    assert said in texts(page, "[role=alert]")[0]


def test_a_link_cannot_put_its_own_rules_in_a_file(web):
    for address in (table_address(web, "Ferries"), link(parsed(web.get("/wrappers")), "guide.example")):
        planted = parsed(web.get(address + "&rules=%23+planted&download=1&save=1"))
        assert texts(planted, "textarea") == texts(parsed(web.get(address)), "textarea")


def test_a_wrappers_alternative_and_property_can_be_chosen(web):
    address = link(parsed(web.get("/wrappers")), "guide.example")
    assert "Brindle population 8315" in [
        " ".join(texts(r, "td")) for r in parsed(web.get(address)).select("tr")
    ]
    rules = (
        '[[site]]\nname = "guide.example"\n[[site.rule]]\nattribute = "size"\nxpath = "//dt"\n'
        '[[site.rule.alternative]]\nxpath = "//dd"\nsamples = ["77"]\n'
    )
    form = {"rules": rules, "use": "0 0", "property-0": "wdt:P1082"}
    assert texts(parsed(web.post(address, data=form)), "#triples td")[1:] == ["population", "77"]
    (rule,) = tomllib.loads(web.post(address, data={**form, "download": "1"}).text)["site"][0]["rule"]
    assert (rule["xpath"], rule["property"], rule["alternative"][0]["xpath"]) == ("//dd", "wdt:P1082", "//dt")


def test_pasted_text_is_linked_with_its_runners_up(web, namesakes):
    page = parsed(web.post("/link", data={"text": "It was <b>glassoff</b> at Marlowe Quay."}))
    assert texts(page, ".linked a") == ["glassoff", "Marlowe Quay"]
    assert texts(page, ".linked") == ["It was <b>glassoff</b> at Marlowe Quay."]
    assert parsed(namesakes.post("/link", data={"text": "We went to Ashby."})).select(".runner-up")


def test_the_slang_graph_centres_on_a_word(web):
    assert set(texts(parsed(web.get("/slang?word=glassoff&depth=1")), "svg text")) == {"glassoff", "chopfest"}
    assert "glassoff" in texts(parsed(web.get("/slang?word=glassof")), ".notice")[0]


def test_every_example_of_the_editor_gives_rows(web):
    examples = parsed(web.get("/query")).select("a.chip")
    assert len(examples) > 3
    for example in examples:
        assert parsed(web.get(example.attrs["href"])).select("#results tbody tr"), example.text
    assert "not a valid" in texts(parsed(web.get("/query?query=SELEC")), "[role=alert]")[0]


def test_no_link_is_broken_and_no_page_holds_a_sources_markup(web, namesakes):
    for client in (web, namesakes):
        seen, queue = set(), ["/", *(["/search?q=onerror"] if client is web else [])]
        kinds = Counter()
        while queue:
            reply = client.get(queue.pop(), follow_redirects=True)
            assert reply.status_code == 200, reply.url
            page = parsed(reply)
            assert not page.select("img, [onerror], [onmouseover], script:not([src])"), reply.url
            found = {a.attrs["href"] for a in page.select("a[href^='/']")} - seen
            seen |= found
            # A few pages of each kind are as good as a hundred.
            for href in sorted(found):
                kinds[kind := re.sub("=[^&]*", "", href)] += 1
                queue += [href] * (kinds[kind] <= 8 and not href.startswith("/sparql"))
        assert len(seen) > 10


def test_markup_in_titles_and_cells_is_shown_as_text(web):
    page = parsed(web.get(table_address(web, "Inns")))
    assert texts(page, "h1") == ["Inns <script>alert(1)</script>"]
    assert {"<img src=x onerror=alert(3)> Quay", "{{ 7 * 7 }}"} < set(texts(page, ".sheet td"))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/entity?iri=nothing", 404),
        ("/entity", 400),
        ("/conflicts?page=0", 400),
        ("/fact?iri=a&property=b", 404),
        ("/table?document=a&key=b", 404),
        ("/wrapper?file=../factmill.toml&site=x", 404),
    ],
)
def test_a_bad_address_gets_one_line(web, path, status):
    reply = web.get(path)
    assert (reply.status_code, reply.text.count("\n")) == (status, 1)


def test_a_kb_alone_has_pages_and_says_what_needs_a_run(namesakes):
    assert "9000" in texts(parsed(namesakes.get("/entity", params={"iri": E + "AshbyNorth"})), ".fact")
    assert len(parsed(namesakes.get("/entity", params={"iri": E + "Town"})).select("#links .fact")) == 2
    assert "needs a run" in namesakes.get("/conflicts").text


def test_a_run_is_followed_as_it_changes_and_never_written_to(serving, tmp_path):
    def run(*lines):
        (tmp_path / "in.nt").write_text("".join(f"<{E}{s}> <{p}> {o} .\n" for s, p, o in lines))
        factmill.run(
            factmill.Project.from_settings(inputs=tmp_path / "in.nt", output=tmp_path / "out"), workers=0
        )

    def count():
        return client.get("/sparql?format=csv&query=SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").text.split()[1]

    run(("a", E + "size", '"1"'))
    with serving(tmp_path / "out", cache=tmp_path / "cache") as client:
        assert texts(parsed(client.get("/entity", params={"iri": E + "a"})), "bdi") == ["1"]
        assert count() == "1"
        assert "needs a knowledge base" in client.get("/rest/annotate?text=a").text

        same = ("b", "http://www.w3.org/2002/07/owl#sameAs", f"<{E}a>")
        run(same, ("b", E + "name", '"Bee"'), *(("a", E + "tag", f'"t{n:03}"') for n in range(150)))
        before = visible_files(tmp_path / "out")
        pages = [parsed(client.get("/entity", params={"iri": E + s}, follow_redirects=True)) for s in "ab"]
        assert all("Bee" in texts(page, "bdi") and "1" not in texts(page, "bdi") for page in pages)
        first = parsed(client.get(link(pages[0], "All values")))
        tags = texts(first, "bdi") + texts(parsed(client.get(link(first, "Next"))), "bdi")
        assert tags == [f"t{n:03}" for n in range(150)]
        assert int(count()) > 150
        assert len(list((tmp_path / "out" / ".work" / "workbench").iterdir())) == 1

        shutil.rmtree(tmp_path / "out" / ".work" / "workbench")
        assert parsed(client.get("/search?q=b"))
        assert visible_files(tmp_path / "out") == before

        shutil.rmtree(tmp_path / "out")
        assert "is gone" in client.get("/search?q=b").text
    assert [path.name for path in tmp_path.iterdir()] == ["in.nt"]


def test_a_run_that_cannot_hold_its_index_leaves_no_copy_of_its_facts(project, tmp_path, monkeypatch):
    run = shutil.copytree(project / "out", tmp_path / "out", ignore=shutil.ignore_patterns(".work"))
    (run / ".work").write_text("")
    earlier = tmp_path / "cache" / "workbench" / f"{'a' * 16}-{'b' * 16}"
    earlier.mkdir(parents=True)
    monkeypatch.setenv("FACTMILL_CACHE", str(tmp_path / "cache"))
    cache = IndexCache.of_run(run)
    folder = cache.folder("0" * 16)
    assert folder.is_dir() and not earlier.exists()
    cache.close()
    assert not folder.exists()


def test_the_api_forms_are_filled_from_the_kb(namesakes):
    page = parsed(reply := namesakes.get("/docs"))
    assert "Marlowe" not in reply.text
    asked = page.select("form[action='/reconcile'] [name=queries]")[0].attrs["value"]
    assert namesakes.post("/reconcile", data={"queries": asked}).json()["q0"]["result"]


def test_linking_is_stopped_at_the_time_limit(project, serving):
    with serving(project / "out", "--query-timeout", 0.1) as client:
        text = " ".join(f"Marlowe Quay and Lake Number{n}." for n in range(14_000))
        reply = client.post("/rest/annotate", data={"text": text})
        assert reply.status_code == 500 and "time limit of 0.1 s" in reply.text


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT * {\n ?a dbx:b ?c }", "line 2, column 5: the prefix dbx: is unknown"),
        ("SELECT * { ?a dbo:serviceStartYear ?c FILTR(?c > 1) }", "line 1, column 39: FILTR is not expected"),
        ("# add the names\nSELECT * { ?a ?b ?c\n ?d ?e ?f }", "line 3, column 2: ?d is not expected"),
        ("SELECT * { ?a ?b ?c", "a } is missing"),
        ('SELECT * { ?a ?b "c }', "column 18: this quote is never closed"),
    ],
)
def test_a_mistake_in_a_query_is_placed_and_named(web, query, said):
    message = web.get("/sparql", params={"query": query}).text
    assert said in message and "SERVICE" not in message and "read-only" not in message


def test_what_cannot_be_served_is_refused_in_one_line(cli, web, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACTMILL_CACHE", str(tmp_path))
    for arguments, code, said in [
        ((), 2, "nothing to serve"),
        ((tmp_path,), 1, "not a finished run"),
        (("--kb", "none.sqlite"), 1, "no such knowledge base"),
        ((project / "out", "--allow-origin", "*"), 2, "name one site"),
        ((project / "out", "--port", web.base_url.port), 1, "in use"),
    ]:
        outcome = cli("serve", *arguments)
        assert (outcome.code, outcome.err.count("\n")) == (code, 1) and said in outcome.err


def test_a_long_table_is_cut_to_its_headers_and_the_rows_near_the_cell():
    def cell(row, col, text, rowspan=1):
        return {"row": row, "col": col, "rowspan": rowspan, "colspan": 1, "text": text, "header": row == 0}

    cells = [
        cell(0, 0, "Group"),
        cell(0, 2, "N"),
        cell(1, 0, "all", 40),
        *(cell(n, 2, str(n)) for n in range(1, 41)),
    ]
    head, body = grid_around({"cells": cells}, "table=0;row=20;col=2").parts
    assert [box.text for box in head[0][1]] == ["Group", "", "N"]
    assert [number for number, _ in body] == list(range(17, 24))
    assert (body[0][1][0].text, body[0][1][0].rowspan) == ("all", 7)
    assert [box.text for _, boxes in body for box in boxes if box.marked] == ["20"]
