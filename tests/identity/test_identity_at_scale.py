"""Work that is cut into tasks and parts, here far smaller ones than by default."""

import pytest
from identities import V, resolved, thing, towns

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.identity import matching, parts, settle, tables
from factmill.kb import clusters
from factmill.kb.build import build_kb

LIKELIEST = {"threshold": 0.5, "corroborate": False}


def listed(source, rows, **more):
    return [
        thing(f"{source}{n}", label=row["name"], mayor=row["mayor"], people=row["people"], **more)
        for n, row in enumerate(rows)
    ]


def test_workers_give_the_same_merges_as_the_main_process(tmp_path, monkeypatch):
    rows = towns(60, 1)
    kb = build_kb([claim for claims in listed("k", rows[:40]) for claim in claims], tmp_path / "kb.sqlite")
    things = listed("a", rows) + listed("b", rows)
    things += [thing(f"c{n}", label=f"C {n}", same=f"d{n}", code=f"X-{n}") for n in range(40)]
    things += [thing(f"e{n}", code=f"x{n}") for n in range(40)]
    for module in (tables, parts, matching):
        monkeypatch.setattr(module, "BATCH", 8)
    monkeypatch.setattr(parts, "_PART_PAIRS", 30)
    monkeypatch.setattr(settle, "_BATCH_IRIS", 20)
    alone = resolved(*things, kb=kb, keys=[V + "code"])
    sent = []
    with Engine(Options(workers=2)) as engine:
        spread = engine.map
        monkeypatch.setattr(engine, "map", lambda f, *a, **k: sent.append(repr(f)) or spread(f, *a, **k))
        assert resolved(*things, kb=kb, keys=[V + "code"], engine=engine) == alone
    assert alone.report["merged"] == {"sameAs": 40, "key": 40, "similarity": 100}
    for step in ("_as_written", "_normalised", "_namesakes", "PairComparer", "PartJudge", "_decide"):
        assert any(step in function for function in sent), step


def test_a_small_job_starts_no_worker():
    engine = Engine(Options(spark="no such master"))
    assert len(resolved(*listed("a", towns(30, 1)), *listed("b", towns(30, 1)), engine=engine).links) == 30


@pytest.mark.parametrize("settings", [{}, LIKELIEST])
def test_two_large_sources_are_judged_in_parts_to_the_same_links(monkeypatch, settings):
    both = towns(150, 1)
    things = listed("a", both + towns(50, 2)) + listed("b", both + towns(80, 3))
    monkeypatch.setattr(parts, "_PART_PAIRS", 60)
    assert resolved(*things, **settings).links == {f"b{n}": f"a{n}" for n in range(150)}


def test_rivals_compete_though_they_lie_in_different_parts(monkeypatch):
    rows = towns(60, 1)
    things = listed("a", rows + rows[:10]) + listed("b", rows + towns(30, 2))
    monkeypatch.setattr(parts, "_PART_PAIRS", 40)
    monkeypatch.setattr(parts, "_PLACED", parts._PLACED.replace("hash(favourite)", "hash(one)"))
    found = resolved(*things)
    assert found.links == {f"b{n}": f"a{n}" for n in range(10, 60)}
    assert found.refused == {clusters.ONE_SOURCE}
