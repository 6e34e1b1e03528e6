import time

import pytest
from kb.endpoints import Endpoint, number_after, serving
from kb.graphs import EX, PREFIXES, WORLD, iris

from factmill.kb.open import open_kb
from factmill.model.errors import FactmillError
from factmill.sources.http import Forbidden, Manners, PoliteClient, Refused, TryAgain, Unavailable
from factmill.sources.sparql import Incomplete, SparqlClient

QUICK = Manners(backoff=0.001, attempts=3)
THINGS = PREFIXES + "".join(f":t{n} a dbo:Thing ." for n in range(25))
EMPTY = b'{"head": {"vars": ["s"]}, "results": {"bindings": []}}'


def scripted(*replies):
    remaining = list(replies)
    return serving(lambda request: remaining.pop(0))


def things(endpoint):
    with serving(endpoint) as url, PoliteClient(manners=QUICK) as http:
        return {
            term.value for (term,) in SparqlClient(url, http, page_size=16).select(["s"], "?s a dbo:Thing")
        }


def test_the_operator_is_named_on_one_line_and_never_cached(tmp_path):
    seen = []

    def answer(request):
        seen.append(request.headers)
        return 200, {}, b"page"

    with serving(answer) as url, PoliteClient("me@example.org\r\nX-Evil: 1", cache=tmp_path) as http:
        http.request(url)
    assert "(me@example.org X-Evil: 1)" in seen[0]["User-Agent"] and "X-Evil" not in seen[0]
    assert [b"me@" in path.read_bytes() for path in tmp_path.glob("*/*")] == [False]


def test_retry_after_is_obeyed(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with scripted((429, {"Retry-After": "30"}, b""), (200, {}, b"ok")) as url, PoliteClient() as http:
        assert http.request(url).body == b"ok"
    assert round(max(pauses)) == 30


@pytest.mark.parametrize(
    ("replies", "error"),
    [
        ([(403, {}, b"")], Forbidden),
        ([(429, {"Retry-After": "86400"}, b"")], Refused),
        ([(503, {}, b"")] * 3, Unavailable),
        ([(200, {"Content-Length": 99}, b"cut")] * 3, Unavailable),
    ],
)
def test_a_request_that_cannot_succeed_ends_with_its_reason(replies, error):
    with scripted(*replies) as url, PoliteClient(manners=QUICK) as http, pytest.raises(error) as raised:
        http.request(url.replace("//", "//user:secret@"))
    assert "secret" not in str(raised.value)


def test_only_a_checked_reply_is_cached_and_then_serves_offline(tmp_path):
    def check(reply):
        if reply.body == b"maxlag":
            raise TryAgain("lagging")

    script = scripted((200, {}, b"maxlag"), (200, {}, b"good"))
    with script as url, PoliteClient(cache=tmp_path, manners=QUICK) as http:
        http.request(url, {"page": "A"}, check=check)
    with PoliteClient(cache=tmp_path, offline=True) as http:
        assert http.request(url, {"page": "A"}).body == b"good"
        with pytest.raises(Unavailable, match="not in the cache"):
            http.request(url, {"page": "B"})


TIME_OUTS = [
    (200, {"X-SQL-State": "S1TAT"}, EMPTY),
    (206, {}, EMPTY),
    (500, {}, b"Virtuoso S1TAT Error"),
    (504, {}, b""),
    (200, {}, b'{"results": {"bind SPARQL-QUERY: queryStr= java.util.concurrent.TimeoutException'),
]


def test_a_silent_cap_loses_no_rows():
    assert len(things(Endpoint(THINGS, cap=7))) == 25


@pytest.mark.parametrize("reply", TIME_OUTS)
def test_a_time_out_is_met_with_smaller_pages_and_is_never_an_empty_result(reply):
    slow = Endpoint(
        THINGS, fault=lambda q, _: reply if "COUNT" in q or number_after("LIMIT", q) > 5 else None
    )
    assert len(things(slow)) == 25
    with pytest.raises(Incomplete):
        things(Endpoint(THINGS, fault=lambda *_: reply))


def test_a_limit_on_sorting_is_met_by_paging_by_key():
    refusal = (500, {}, b"Virtuoso 22023 Error SR353")
    endpoint = Endpoint(THINGS, fault=lambda query, _: refusal if number_after("OFFSET", query) else None)
    assert len(things(endpoint)) == 25
    assert sum(number_after("OFFSET", query) > 0 for query in endpoint.queries) == 1


def test_fewer_rows_than_were_counted_are_an_error():
    def fault(query, _):
        return (200, {}, EMPTY) if number_after("OFFSET", query) or ">= STR" in query else None

    with pytest.raises(Incomplete, match="16 of 25 rows"):
        things(Endpoint(THINGS, fault=fault))


def test_a_web_page_is_not_taken_for_an_endpoint():
    with pytest.raises(FactmillError, match="does not answer with SPARQL"):
        things(lambda request: (200, {}, b"<html>Welcome</html>"))


def test_a_class_is_built_from_an_endpoint_and_resumes(cli, build, world_files, tmp_path):
    banned = [(403, {}, b"")]
    endpoint = Endpoint(
        PREFIXES + WORLD, 5, lambda query, _: "Redirects" in query and banned and banned.pop()
    )
    with serving(endpoint) as url:
        command = ("kb", "build", "--endpoint", url, "--class", EX + "Town", "-o", tmp_path / "kb")
        assert cli(*command).code == 1
        endpoint.queries.clear()
        assert cli(*command).code == 0
    assert "Redirects" in endpoint.queries[0]
    kb, local = (
        open_kb(tmp_path / "kb"),
        build([world_files / "world.ttl"], tmp_path / "b", classes=[EX + "Town"]),
    )
    towns = list(local.members(EX + "Town"))
    assert kb.facts(towns) == local.facts(towns) and len(towns) == 3
    assert iris(kb.candidates(["Vellin Town"])["Vellin Town"]) == ["vell"]
    assert kb.labels([EX + "ada"]) == {EX + "ada": "Ada Quillfeather"}


@pytest.mark.parametrize(
    "reply", [(200, {}, b'{"docs": [{"error": {}}]}'), (404, {}, b"{}"), (200, {}, b"<p>")]
)
def test_a_shared_index_that_answers_badly_is_an_error_and_no_miss(cli, reply):
    with scripted((200, {}, b'{"kb-factmill-0": {}}'), reply) as url:
        done = cli("kb", "search", url.replace("//", "//user:secret@") + "/kb", "Orrin")
    assert (done.code, "server failed" in done.err, "secret" in done.err) == (1, True, False)
