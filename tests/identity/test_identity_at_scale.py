"""Work that is cut into tasks and parts, here far smaller ones than by default."""

import random
from itertools import product

import pyarrow as pa
import pytest
from identities import V, iri, resolved, thing, towns

from factmill.engine import heaps
from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.identity import loading, matching, partition, parts, settle, shuffle
from factmill.kb import clusters
from factmill.kb.build import build_kb
from factmill.model.claim import Claim
from factmill.model.vocab import OWL_SAME_AS, RDFS_LABEL, XSD_STRING
from factmill.store.parquet import write_table

LIKELIEST = {"threshold": 0.5, "corroborate": False}


def listed(source, rows, **more):
    return [
        thing(f"{source}{n}", label=row["name"], mayor=row["mayor"], people=row["people"], **more)
        for n, row in enumerate(rows)
    ]


def mixed_world(seed, folder):
    """Subjects that merge on every ground, and some that must not. Also the options of `resolved`."""
    draw, rows = random.Random(seed), towns(60, seed)
    known = [claim for claims in listed("k", rows[:25], a="Town") for claim in claims]
    known += [claim for n in range(5) for claim in thing(f"k{n}", code=f"K-{n}")]
    things = listed("a", rows, a="Town") + listed("b", rows[10:]) + listed("g", rows[:8], a="Ship")
    things += [thing(f"h{n}", title=row["name"], head=row["mayor"]) for n, row in enumerate(rows[:30])]
    things += [thing(f"c{n}", label=f"C {n % 30}", same=f"d{n % 35}", code=f"X-{n}") for n in range(40)]
    things += [thing(f"e{n}", code=f"{draw.choice('xk')}{draw.randrange(40)}") for n in range(40)]
    things += [thing("n1", node=True, same="a1"), thing("a2", same="n1")]
    things += [thing("a3", label=[f"Name {n}" for n in range(20)])]
    things += [thing(f"r{n}", source=source, label=f"R {n}") for n in range(6) for source in "ab"[: n + 1]]
    for source, n in product("ab", range(12, 30)):
        holder, child = iri(f"{source}{n - 10 * (source == 'b')}"), f"https://minted.example/{source}{n}"
        things.append(
            [
                Claim(holder, V + "twin", iri(f"a{n % 7}"), source=source),
                Claim(holder, V + "founder", child, source=source),
                Claim(child, RDFS_LABEL, "Ann Smith", XSD_STRING, source=source),
            ]
        )
    write_table(pa.table({"subject": [iri("b45"), iri("e7")]}), folder / "earlier.parquet")
    return things, {
        "kb": build_kb(known, folder / "kb.sqlite"),
        "keys": [V + "code"],
        "links": [Claim(iri("f1"), OWL_SAME_AS, iri("a50"))],
        "same": [[iri("a59"), iri("c1")]],
        "different": [[iri("a40"), iri("b30")]],
        "earlier": [folder / "earlier.parquet"],
    }


def record_tasks(engine, monkeypatch):
    sent, spread = [], engine.map
    monkeypatch.setattr(engine, "map", lambda f, *a, **k: sent.append(repr(f)) or spread(f, *a, **k))
    return sent


@pytest.mark.parametrize(("seed", "settings"), [(1, {}), (2, LIKELIEST)])
def test_partitions_on_workers_give_the_merges_of_the_main_process(tmp_path, monkeypatch, seed, settings):
    things, options = mixed_world(seed, tmp_path)
    monkeypatch.setattr(parts, "_PART_PAIRS", 40)
    monkeypatch.setattr(settle, "_BATCH_IRIS", 40)
    alone = resolved(*things, **options, **settings)
    assert set(alone.report["merged"]) == set(clusters.GROUNDS) - {clusters.KB}
    assert {clusters.OVERRULED, clusters.ONE_SOURCE} <= alone.refused
    assert alone.links["a55"] == "b45"
    monkeypatch.setattr(loading, "_PARTITION_CLAIMS", 300)
    monkeypatch.setenv("FACTMILL_SCRATCH", str(tmp_path / "scratch"))
    with Engine(Options(workers=2)) as engine:
        sent = record_tasks(engine, monkeypatch)
        assert resolved(*things, engine=engine, **options, **settings) == alone
    for step in ("_survey", "_send_pieces", "_compare", "_judge", "_decide_batches"):
        assert any(step in function for function in sent), step
    assert not list((tmp_path / "scratch").iterdir())


def test_many_partitions_are_reached_in_rounds_and_may_be_larger_than_memory(tmp_path, monkeypatch):
    things, options = mixed_world(3, tmp_path)
    alone = resolved(*things, **options)
    monkeypatch.setattr(loading, "_PARTITION_CLAIMS", 300)
    monkeypatch.setattr(heaps, "_FAN_OUT", 2)
    monkeypatch.setattr(shuffle, "TASK_ROWS", 40)
    monkeypatch.setenv("FACTMILL_SCRATCH", f"memory://{tmp_path.name}")
    assert resolved(*things, **options) == alone


def test_the_only_partition_gives_its_batches_to_the_workers(tmp_path, monkeypatch):
    things, options = mixed_world(4, tmp_path)
    for module in (partition, matching):
        monkeypatch.setattr(module, "BATCH", 8)
    monkeypatch.setattr(parts, "_PART_PAIRS", 30)
    monkeypatch.setattr(settle, "_BATCH_IRIS", 20)
    alone = resolved(*things, **options)
    with Engine(Options(workers=2)) as engine:
        sent = record_tasks(engine, monkeypatch)
        assert resolved(*things, engine=engine, **options) == alone
    for step in ("_as_written", "_normalised", "_namesakes", "PairComparer", "PartJudge", "_decide"):
        assert any(step in function for function in sent), step


def test_long_texts_are_cut_before_they_travel(monkeypatch):
    things = listed("a", towns(30, 1), story="Once upon a time. " * 1000) + listed("b", towns(30, 1))
    sizes, deal = [], heaps.deal
    monkeypatch.setattr(heaps, "deal", lambda rows, *rest: sizes.append(rows.nbytes) or deal(rows, *rest))
    monkeypatch.setattr(loading, "_PARTITION_CLAIMS", 150)
    assert len(resolved(*things).links) == 30
    assert 0 < max(sizes) < 100_000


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
    monkeypatch.setattr(parts, "_SLOTTED", parts._SLOTTED.replace("hash(favourite)", "hash(one)"))
    found = resolved(*things)
    assert found.links == {f"b{n}": f"a{n}" for n in range(10, 60)}
    assert found.refused == {clusters.ONE_SOURCE}
