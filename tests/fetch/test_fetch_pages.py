from pathlib import Path

import pytest
from fetch.mediawiki import Article, as_json, once

from factmill.project import fetch as api
from factmill.project.fetch_choice import PageChoice

REJECTS = "pages.jsonl.gz.rejects.jsonl"


def titles(*names):
    return [part for name in names for part in ("--title", name)]


def test_a_page_is_saved_once_under_its_own_title_with_its_version(fetch, saved):
    assert fetch(*titles("orra", "Lake_Orra")).code == 0
    [page] = saved()
    assert "<p>Lake Orra</p>" in page.pop("html")
    assert page == {
        "id": "Lake_Orra",
        "url": "https://en.wikipedia.org/wiki/Lake_Orra",
        "title": "Lake Orra",
        "lang": "en",
        "revision": 101,
        "date": "2024-05-01T10:00:00Z",
    }


def test_pages_that_cannot_be_had_are_listed_with_their_reasons(fetch, saved, wiki):
    wiki.redirects |= {"Here": "There", "There": "Here"}
    wiki.fault = once("revision/102", (403, {}, b""))
    wanted = "A|B", "https://it.wikipedia.org/wiki/Lago", "Lake Orra", "Nowhere", "Here", "Lake Vesna"
    assert fetch(*titles(*wanted)).code == 3
    assert saved("title") == ["Lake Orra"]
    reasons = ["not a valid title", "--lang it", "no such page", "circle", "403"]
    assert all(part in reason for part, reason in zip(reasons, saved("reason", REJECTS), strict=True))
    assert len(wiki.asked("revision/102")) == 1
    assert fetch("--title", "Lake Orra").code == 0
    assert not Path(REJECTS).exists()


def test_a_fetch_that_gets_nothing_leaves_the_previous_output(fetch, saved):
    fetch("--title", "Lake Orra")
    done = fetch("--title", "Nowhere")
    assert (done.code, saved("title")) == (1, ["Lake Orra"])
    assert "Nowhere: no such page" in done.err


def test_many_long_titles_go_in_batches(fetch, saved, wiki):
    wiki.articles = {f"Озеро {'ю' * 40} {n}": Article(n) for n in range(1, 53)}
    assert fetch(*titles(*wiki.articles)).code == 0
    assert saved("revision") == list(range(1, 53))


@pytest.mark.parametrize("has_rest", [True, False])
def test_edit_counts_come_on_request_with_or_without_the_rest_api(fetch, saved, wiki, has_rest):
    wiki.has_rest = has_rest
    wiki.articles["Lake Orra"] = Article(101, author="192.0.2.7", edits=5)
    assert fetch(*titles("Lake Orra", "AC/DC? (100% lake)"), "--edits").code == 0
    assert saved("indicators") == [{"edits": 5}, {"edits": 3, "author_edits": 5000}]
    assert "<p>AC/DC? (100% lake)</p>" in saved("html")[1]


def test_a_main_page_served_for_every_unknown_path_is_not_taken_for_the_page(fetch, saved, wiki):
    main = b'<html><meta name="generator" content="MediaWiki 1.31"><p>Welcome</p></html>'
    wiki.fault = once("rest.php", (200, {}, main))
    fetch("--title", "Lake Orra")
    assert saved("html") == ["<p>Lake Orra</p>"]


@pytest.mark.parametrize(
    ("route", "reply", "pause"),
    [
        ("api.php", (429, {"Retry-After": "42"}, b""), 42),
        ("rest.php", (429, {"Retry-After": "42"}, b""), 42),
        ("api.php", as_json({"error": {"code": "maxlag"}}), 5),
        ("api.php", as_json({"error": {"code": "maxlag"}}, headers={"Retry-After": "9"}), 9),
        ("api.php", as_json({"error": {"code": "internal_api_error_DBQueryError"}}), 1),
        ("api.php", as_json({}), 1),
        ("api.php", (200, {}, b"<html>Back soon</html>"), 1),
        ("api.php", lambda true: (200, {}, true[2][:-9]), 1),
        ("rest.php", lambda true: (200, {}, true[2][:-20]), 1),
        ("rest.php", lambda true: (200, {"Content-Length": 9999}, true[2]), 1),
        ("rest.php", (503, {}, b""), 1),
    ],
)
def test_a_passing_fault_costs_a_pause_and_changes_nothing(fetch, saved, wiki, pauses, route, reply, pause):
    fetch("--title", "Lake Orra", "--cache", "other", "-o", "clean.jsonl")
    wiki.fault = once(route, reply)
    assert fetch("--title", "Lake Orra").code == 0
    assert saved() == saved(name="clean.jsonl")
    assert max(pauses) == pytest.approx(pause)


def test_requests_keep_under_two_hundred_a_minute(fetch, wiki, pauses):
    fetch("--category", "Lakes")
    assert sum(pauses) >= (len(wiki.requests) - 1) * 60 / 200


def test_a_stopped_fetch_resumes_without_asking_twice(fetch, saved, wiki):
    wiki.fault = once("revision/102", (429, {"Retry-After": "3600"}, b""))
    done = fetch("--category", "Lakes")
    assert (done.code, Path("pages.jsonl.gz").exists()) == (1, False)
    assert "3600" in done.err
    wiki.requests.clear()
    assert fetch("--category", "Lakes").code == 0
    assert (len(wiki.requests), saved("revision")) == (1, [101, 102])


def test_a_page_that_keeps_failing_is_tried_again_by_the_next_run(fetch, saved, wiki):
    wiki.fault = lambda request, _: "revision/101" in request.path and (500, {}, b"")
    done = fetch("--category", "Lakes")
    assert (done.code, saved("document", REJECTS)) == (3, ["Lake Orra"])
    assert "Incomplete" in done.err
    wiki.fault = None
    assert (fetch("--category", "Lakes").code, saved("revision")) == (0, [101, 102])


def test_a_title_left_out_of_an_answer_is_not_remembered_as_missing(fetch, wiki):
    wiki.fault = once("titles=", as_json({"batchcomplete": True, "query": {"pages": []}}))
    assert fetch("--title", "Lake Orra").code == 1
    assert fetch("--title", "Lake Orra").code == 0


@pytest.mark.parametrize(("route", "most"), [("api.php", 1), ("rest.php", 5)])
def test_a_ban_ends_the_work(fetch, wiki, route, most):
    wiki.articles = {f"Lake {n}": Article(n) for n in range(1, 9)}
    wiki.fault = lambda request, _: route in request.path and (403, {}, b"")
    assert fetch(*titles(*wiki.articles)).code == 1
    assert len(wiki.asked(route)) == most


def test_a_list_that_never_ends_is_an_error(fetch, wiki):
    endless = as_json({"query": {}, "continue": {"cmcontinue": "0"}})
    wiki.fault = lambda request, _: "cmtitle" in request.fields and endless
    assert "the same part" in fetch("--category", "Lakes").err


def test_offline_gives_the_same_bytes_and_finds_any_page_fetched_before(fetch, saved, wiki):
    fetch("--category", "Lakes", "--edits")
    online = Path("pages.jsonl.gz").read_bytes()
    wiki.requests.clear()
    assert fetch("--category", "Lakes", "--edits", "--offline", "--contact", "").code == 0
    assert Path("pages.jsonl.gz").read_bytes() == online
    assert fetch(*titles("Lake Vesna", "Tarn Éske"), "--offline").code == 3
    assert (saved("title"), wiki.requests) == (["Lake Vesna"], [])
    assert "not in the cache" in saved("reason", REJECTS)[0]


def test_refresh_downloads_only_what_has_changed(fetch, saved, wiki):
    fetch("--category", "Lakes")
    wiki.articles["Lake Vesna"] = Article(200)
    assert "--refresh" in fetch("--category", "Lakes").err
    wiki.requests.clear()
    fetch("--category", "Lakes", "--refresh")
    assert (saved("revision"), len(wiki.asked("rest.php"))) == ([101, 200], 1)


def test_a_damaged_cache_is_filled_again(fetch, saved):
    fetch("--title", "Lake Orra")
    for entry in Path(".factmill-cache").glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:5])
    assert (fetch("--title", "Lake Orra").code, saved("revision")) == (0, [101])


def test_the_contact_is_sent_and_never_written_even_when_an_error_quotes_it(fetch, wiki):
    def quoting(request, _):
        error = {"code": "denied", "info": f"Not for {request.headers['User-Agent']}, sorry"}
        return request.fields.get("oldid") == "102" and as_json({"error": error})

    wiki.has_rest, wiki.fault = False, quoting
    said = fetch("--category", "Lakes", "-o", "pages.jsonl").err + fetch("--title", "Lake Vesna").err
    assert all("(ada@lakes.example)" in request.headers["User-Agent"] for request in wiki.requests)
    assert "Not for factmill, sorry" in said
    assert "ada@" not in said + "".join(path.read_text() for path in Path().glob("pages*"))


def test_the_python_function_does_what_the_command_does(address, tmp_path, saved):
    options = api.FetchOptions(lang="en", contact="ada@lakes.example", wiki=f"{address}/en/w")
    summary = api.fetch(PageChoice(title="Orra"), tmp_path / "pages.jsonl.gz", options)
    assert (summary.used, saved("title")) == (1, ["Lake Orra"])


@pytest.mark.parametrize("status", [413, 400])
def test_a_page_that_parsoid_refuses_changes_the_parser_of_no_other(fetch, saved, wiki, status):
    wiki.fault = once("revision/101", (status, {}, b"{}"))
    assert fetch(*titles("Lake Orra", "Lake Vesna")).code == 0
    assert ["</html>" in html for html in saved("html")] == [False, True]


@pytest.mark.parametrize("contact", ["Ada", "ada@", "lakes.example", "https://"])
def test_a_contact_must_be_an_address(fetch, wiki, contact):
    done = fetch("--title", "Lake Orra", "--contact", contact)
    assert (done.code, "e-mail address or a URL" in done.err, wiki.requests) == (2, True, [])


def test_a_failed_fetch_changes_no_file(fetch, wiki):
    fetch(*titles("Lake Orra", "No such lake"))
    before = {path: path.read_bytes() for path in Path().glob("pages*")}
    assert (len(before), fetch("--title", "Nor this").code) == (3, 1)
    assert {path: path.read_bytes() for path in Path().glob("pages*")} == before


def test_a_page_whose_new_revision_does_not_come_is_kept_as_it_was(fetch, saved, wiki):
    fetch("--category", "Lakes")
    wiki.articles["Lake Vesna"] = Article(200)
    wiki.fault = lambda request, _: "revision/200" in request.path and (500, {}, b"")
    assert (fetch("--category", "Lakes", "--refresh").code, saved("revision")) == (3, [101, 102])
