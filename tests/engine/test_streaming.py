import bz2
import gzip
import json
import random

import pytest
from projects import write_texts

from factmill.engine import planning
from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.model.errors import FactmillError, Skip
from factmill.pipeline.streaming import write_records
from factmill.sources import cuts

FAIL = set()


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(planning, "SMALL_FILE", 5000)
    monkeypatch.setattr(planning, "BATCH_BYTES", (20_000, 20_000))
    monkeypatch.setattr(cuts, "RANGE_BYTES", dict.fromkeys(cuts.RANGE_BYTES, (20_000, 20_000)))


def records(document, context):
    if document.id in FAIL:
        raise FactmillError("the server is down")
    if document.content == "skip":
        raise Skip("not wanted")
    yield {"id": document.id}


def convert(source, *, workers=0, limit=None):
    output = source.with_name("out.jsonl")
    with Engine(Options(workers, limit=limit)) as engine:
        summary = write_records([source], records, output, engine, kinds=["text"], key="ids")
    return summary, [json.loads(line)["id"] for line in output.read_text().splitlines()]


@pytest.fixture
def lines(tmp_path):
    generator = random.Random(3)
    write_texts(tmp_path / "d.jsonl", [generator.randbytes(150).hex() for _ in range(1000)])
    return (tmp_path / "d.jsonl").read_bytes().splitlines(keepends=True)


@pytest.mark.parametrize(
    "pack",
    [
        b"".join,
        lambda lines: gzip.compress(b"".join(lines)),
        lambda lines: b"".join(map(gzip.compress, lines)),
        lambda lines: bz2.compress(b"".join(lines), 1),
    ],
    ids=["plain", "gzip", "gzip members", "bzip2"],
)
def test_one_file_makes_many_shards_with_order_and_line_numbers_kept(tmp_path, lines, pack):
    lines[700] = b"{broken\n"
    lines[800] = b'{"text": "skip"}\n'
    (tmp_path / "d.jsonl").write_bytes(pack(lines))
    summary, ids = convert(tmp_path / "d.jsonl")
    assert summary.shards > 3
    assert ids == [f"d{n}" for n in range(1000) if n not in (700, 800)]
    assert (summary.read, summary.used, summary.rejected, summary.skipped) == (
        1000,
        998,
        1,
        {"not wanted": 1},
    )
    assert json.loads((tmp_path / "out.jsonl.rejects.jsonl").read_text())["place"] == "line 701"
    assert summary.exit_status == 0


@pytest.mark.parametrize("compress", [gzip.compress, lambda data: bz2.compress(data, 1)])
def test_a_cut_off_file_keeps_what_was_read_and_ends_with_status_3(tmp_path, lines, compress):
    data = compress(b"".join(lines))
    (tmp_path / "d.jsonl").write_bytes(data[: len(data) * 2 // 3])
    summary, ids = convert(tmp_path / "d.jsonl")
    assert len(ids) > 450
    assert ids == [f"d{n}" for n in range(len(ids))]
    assert (summary.exit_status, len(summary.damaged)) == (3, 1)


def test_a_failed_command_keeps_the_old_output_and_then_resumes(tmp_path, lines, monkeypatch):
    (tmp_path / "out.jsonl").write_text("old")
    with monkeypatch.context() as patch, pytest.raises(FactmillError):
        patch.setitem(globals(), "FAIL", {"d900"})
        convert(tmp_path / "d.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "old"
    summary, ids = convert(tmp_path / "d.jsonl")
    assert (len(ids), summary.reused > 800) == (1000, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.jsonl", "out.jsonl"]


def test_a_limit_reads_only_the_first_records(tmp_path, lines):
    assert convert(tmp_path / "d.jsonl", limit=3)[1] == ["d0", "d1", "d2"]


def test_results_keep_their_order_across_workers_and_errors_come_back():
    with Engine(Options(2)) as engine:
        assert list(engine.map(lambda n: print("noise") or n * n, range(20))) == [n * n for n in range(20)]
        with pytest.raises(ZeroDivisionError):
            list(engine.map(lambda n: 1 / n, [1, 0, 2]))
        assert list(engine.map(abs, [-1])) == [1]


def test_a_worker_that_always_dies_fails_the_work():
    with Engine(Options(1)) as engine, pytest.raises(FactmillError, match="workers keep dying"):
        list(engine.map(lambda status: __import__("os")._exit(status), [7]))


def test_an_input_is_never_replaced_by_the_output(tmp_path):
    write_texts(tmp_path / "out.jsonl", ["mine"])
    with pytest.raises(FactmillError, match="also an input"):
        convert(tmp_path / "out.jsonl")
    assert "mine" in (tmp_path / "out.jsonl").read_text()
