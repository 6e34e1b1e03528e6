"""Rights and locks on a real S3 server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import fsspec.config
import pytest

from factmill.model.errors import FactmillError
from factmill.store.files import create_new, locate
from factmill.store.lock import locked

pytestmark = pytest.mark.services

TRIPLE = '<http://ex.example/a> <http://ex.example/p> "1" .\n'


@pytest.fixture
def project(tmp_path):
    def write(output):
        (tmp_path / "a.nt").write_text(TRIPLE)
        (tmp_path / "factmill.toml").write_text(f'inputs = "a.nt"\noutput = "{output}"')
        return tmp_path

    return write


def act_as(monkeypatch, user):
    monkeypatch.setitem(fsspec.config.conf, "s3", fsspec.config.conf["s3"] | {"key": user, "secret": user})


def test_the_right_to_write_under_one_prefix_is_enough(s3, cli, project, monkeypatch):
    act_as(monkeypatch, "team")
    done = cli("run", project("s3://data/team/out"))
    assert done.code == 0, done.err
    assert cli("export", "s3://data/team/out", "-o", "s3://data/team/graph.nt").code == 0
    assert s3.cat("data/team/graph.nt").decode() == TRIPLE
    refused = cli("export", "s3://data/team/out", "-o", "s3://data/others/graph.nt")
    assert (refused.code, "s3://data/others/graph.nt" in refused.err) == (1, True), refused.err


def test_a_mistyped_bucket_is_named_and_not_made(s3, cli, project, monkeypatch):
    act_as(monkeypatch, "writer")
    done = cli("run", project("s3://dtaa/out"))
    assert (done.code, "dtaa" in done.err, s3.exists("dtaa")) == (1, True, False), done.err


def test_of_those_who_create_one_object_at_once_only_one_succeeds(s3):
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda n: create_new(locate("s3://data/once"), b"%d" % n), range(8))) == 1


@pytest.mark.parametrize("stale", [False, True])
def test_of_those_who_take_a_lock_at_once_only_one_holds_it(s3, stale):
    if stale:
        s3.pipe("data/race/lock.1", b"elsewhere 1 0.0")
    start, end, holders = threading.Barrier(6), threading.Barrier(6), []

    def take(number):
        start.wait()
        with suppress(FactmillError), locked(locate("s3://data/race/lock"), "out"):
            holders.append(number)
            return end.wait(60)
        return end.wait(60)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(take, range(6)))
    assert (len(holders), s3.find("data/race")) == (1, [])
