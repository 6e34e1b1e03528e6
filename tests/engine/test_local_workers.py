import os
import time

import pytest

from factmill.engine import local
from factmill.engine.core import Engine
from factmill.engine.options import Options


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)


def processes_that_meet(folder, workers):
    """Each task waits until three have begun, which takes three workers."""

    def meet(number):
        (folder / str(number)).touch()
        deadline = time.monotonic() + 30
        while len(os.listdir(folder)) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return os.getpid()

    with Engine(Options(workers=workers)) as engine:
        return set(engine.map(meet, range(3)))


def test_a_short_job_gets_one_worker(monkeypatch):
    monkeypatch.setattr(local, "ALONE_SECONDS", 3600)
    with Engine() as engine:
        assert len(set(engine.map(lambda _: os.getpid(), range(20)))) == 1


def test_a_job_that_goes_on_gets_a_worker_for_each_core(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "ALONE_SECONDS", 0.1)
    assert len(processes_that_meet(tmp_path, None)) == 3


def test_a_chosen_number_of_workers_starts_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "ALONE_SECONDS", 3600)
    assert len(processes_that_meet(tmp_path, 3)) == 3


def test_a_failure_does_not_wait_for_workers_that_are_not_yet_due(monkeypatch):
    monkeypatch.setattr(local, "ALONE_SECONDS", 3600)
    with Engine() as engine, pytest.raises(ZeroDivisionError):
        list(engine.map(lambda number: 1 / number, range(20)))
