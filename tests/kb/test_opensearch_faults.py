"""A busy OpenSearch, played by a local server."""

import json
from types import SimpleNamespace

import pytest
from kb.endpoints import serving

from factmill.kb import opensearch
from factmill.model.errors import FactmillError


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(opensearch, "time", SimpleNamespace(sleep=taken.append))
    return taken


def write(answer):
    with serving(answer) as url:
        writer = opensearch.OpenSearchWriter(opensearch.Server(f"{url}/kb"), "kb-new")
        writer.put("name", [("a", b"1"), ("b", b"2")])
        writer.flush()


def bulk_reply(*statuses):
    items = [{"index": {"status": s} | ({"error": {"reason": "why"}} if s > 300 else {})} for s in statuses]
    return 200, {}, json.dumps({"errors": max(statuses) > 300, "items": items}).encode()


@pytest.mark.parametrize("whole", [True, False])
def test_a_busy_server_is_waited_for_minutes_and_gets_only_what_it_refused(pauses, whole):
    sizes = []

    def answer(request):
        sizes.append(size := request.body.count(b"\n") // 2)
        if sum(pauses) > 300:
            return bulk_reply(*[201] * size)
        return (429, {}, b"{}") if whole else bulk_reply(*[201] * (size - 1), 429)

    write(answer)
    assert (sum(pauses) > 300, sizes[-1]) == (True, 2 if whole else 1)


def test_a_record_that_can_never_be_taken_fails_at_once(pauses):
    with pytest.raises(FactmillError, match="refused a record"):
        write(lambda request: bulk_reply(201, 400))
    assert pauses == []
