"""What the run added, and judging it."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx
import pytest
from projects import E
from workbench_pages import hidden, link, parsed, post, run_again, texts

import factmill
from factmill.project.review import Review
from factmill.web.app import create_app
from factmill.web.pages.excerpts import passage
from factmill.web.settings import ServerSettings

JSON = {"Accept": "application/json"}


def cards(web, **asked):
    return parsed(web.get("/", params=asked)).select(".addition")


def decide(web, form, kind, **more):
    reply = post(web, "/decide", {**hidden(form), "kind": kind, **more}, **JSON)
    assert reply.status_code == 200, reply.text
    return reply.json()


def form_of(card):
    return card.select("form.judge")[0]


def test_it_opens_on_as_many_facts_entities_and_changes_as_the_report_counts(web, project):
    report, page = factmill.Run(project / "out").report, parsed(web.get("/"))
    counts = report["new_facts"], report["new_entities"], report["updates"] + report["conflicts"]
    assert texts(page, ".tabs .tag") == [f"{count:,}" for count in counts] and all(counts)
    assert all(texts(card, ".evidence")[0] for card in page.select(".addition"))
    assert page.select(".addition td.marked")
    assert all("The knowledge base has" in texts(c, ".known")[0] for c in cards(web, view="changes"))


@pytest.mark.parametrize("name", ["class", "property", "source"])
def test_each_choice_of_a_filter_gives_as_many_as_it_says(web, name):
    options = parsed(web.get("/")).select(f"select[name={name}] option")[1:]
    assert len(options) > 1
    for option in options[-3:]:
        promised = int(option.text.rpartition("(")[2].rstrip(")"))
        assert len(cards(web, **{name: option.attrs["value"]})) == min(promised, 25)


def test_confidence_narrows_the_list(web):
    shares = [float(texts(card, ".facts .meter")[0].rstrip("%")) for card in cards(web, least=75, most=97)]
    assert shares and all(75 <= share <= 97 for share in shares)
    assert web.get("/?least=high").status_code == 400


def test_a_sentence_has_both_ends_marked():
    sentence = {"kind": "text", "start": 100, "text": "😀 Ann was born on Mere."}
    pieces = passage(sentence, "char=118,122;subject=102,105")
    assert [piece for piece in pieces if piece.role] == [("Ann", "subject"), ("Mere", "value")]
    assert "".join(piece.text for piece in pieces) == sentence["text"]
    assert [piece.text for piece in passage(sentence, "char=118,122;subject=3,9") if piece.role] == ["Mere"]


def test_decisions_are_saved_shown_undone_and_applied_by_a_run(editable):
    web, folder = editable
    first, second, third = cards(web, property=E + "height")[:3]
    decide(web, form_of(first), "reject")
    undone = decide(web, form_of(second), "reject")["made"]
    assert post(web, "/decide", {"undo": undone}).status_code == 303
    decide(web, third.select(".correct form")[0], "set", typed="77", note="measured")
    page = parsed(web.get("/", params={"property": E + "height"}))
    assert [mark.attrs["data-said"] for mark in page.select(".mark")][:3] == ["rejected", "", "corrected"]
    assert texts(page, "#waiting") == ["2 decisions not yet applied"]
    assert "measured" in texts(parsed(web.get("/decisions")), ".fact")[0]

    assert "has finished" in run_again(web)
    facts = factmill.Run(folder / "out").facts().to_pylist()
    heights = {fact["subject"]: fact["object"] for fact in facts if fact["predicate"] == E + "height"}
    one, two, three = (hidden(form_of(card))["fact"].split()[0] for card in (first, second, third))
    assert one not in heights and two in heights and heights[three] == "77"
    assert texts(parsed(web.get("/")), "#waiting") == [""]
    stale = post(web, "/decide", {**hidden(form_of(first)), "kind": "accept"})
    assert stale.status_code == 409 and "reload" in stale.text


def test_a_group_is_judged_in_one_step_that_overrules_nobody(editable):
    web, folder = editable
    card = cards(web, property=E + "height")[0]
    decide(web, form_of(card), "accept")
    group = parsed(web.get(link_in(card, "read this way")))
    sweep = group.select(".heading form")[0]
    assert post(web, "/decide", {**hidden(sweep), "kind": "reject", "version": "old"}).status_code == 409
    made = decide(web, sweep, "reject")["made"]
    assert len(made) == len(group.select(".addition")) - 1 > 1
    post(web, "/decide", {"undo": " ".join(made)})
    assert [one.decision.kind for one in Review(folder).decisions()] == ["accept"]


def link_in(card, text):
    return next(a.attrs["href"] for a in card.select("a") if text in a.text)


def test_tabs_that_decide_at_once_lose_nothing(editable):
    web, folder = editable
    forms = [form_of(card) for card in cards(web)[:8]]
    with ThreadPoolExecutor(8) as tabs:
        made = list(tabs.map(lambda form: decide(web, form, "accept")["made"], forms))
    assert {one.decision.id for one in Review(folder).decisions()} == {id for (id,) in made}
    for _ in range(2):
        post(web, "/decide", {"undo": made[0]})
    assert len(Review(folder).decisions()) == 7


def test_the_queue_a_field_and_a_losing_value_can_be_decided(editable):
    web, folder = editable
    decide(web, form_of(parsed(web.get("/queue")).select(".addition")[0]), "accept")
    decide(web, parsed(web.get("/groups")).select(".correct form")[0], "field", nothing="1")
    lost = parsed(web.get(link(parsed(web.get("/disagreements")), "Evidence"))).select("#values form")[0]
    decide(web, lost, "accept", rival=lost.select("[name=rival]")[0].attrs["value"])
    asked, field, rival = tomllib.loads((folder / "factmill.decisions.toml").read_text())["decision"]
    assert asked["asked"] and field["kind"] == "field" and rival["value"] == "1850"


def test_a_run_that_fails_says_why(editable):
    web, folder = editable
    (folder / "pages").rename(folder / "moved")
    assert "did not finish" in (said := run_again(web)) and "pages" in said
    assert cards(web)


def test_only_its_own_pages_change_the_project(web, project):
    form = {**hidden(form_of(cards(web)[0])), "kind": "reject"}
    table = link(parsed(web.get("/tables")), "Lakes")
    for address, fields in (("/decide", form), ("/run", {}), (table, {"save": "1", "rules": ""})):
        assert web.post(address, data=fields).status_code == 403
        assert post(web, address, fields, Origin="https://tools.example").status_code == 403
    assert web.get("/decide", params=form).status_code == 405
    assert not (project / "factmill.decisions.toml").exists() and (project / "rules.toml").read_text()
    assert "tools.example" not in web.get("/").headers["content-security-policy"]
    assert link(parsed(web.get("/run?back=//elsewhere.example")), "Go on") == "/"


@pytest.mark.parametrize(
    ("settings", "visitor", "status"),
    [
        ({}, "127.0.0.1", 303),
        ({}, "192.0.2.7", 403),
        ({"host": "0.0.0.0"}, "127.0.0.1", 403),
        ({"hosts": ("graph.example",)}, "127.0.0.1", 403),
        ({"edits": False}, "127.0.0.1", 403),
        ({"host": "0.0.0.0", "edits": True}, "192.0.2.7", 303),
    ],
)
def test_by_default_changes_are_taken_only_on_loopback(project, settings, visitor, status):
    """In process: nothing listens, and nothing connects."""
    app = create_app(str(project / "out"), settings=ServerSettings(**settings))

    async def visit():
        transport = httpx.ASGITransport(app, client=(visitor, 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await post(client, "/decide", {"undo": "none"}), await client.get("/")

    reply, page = anyio.run(visit)
    assert reply.status_code == status
    assert bool(parsed(page).select("button[value=reject]")) == (status == 303)
