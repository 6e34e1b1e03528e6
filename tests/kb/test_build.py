import json
import pickle
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kb.graphs import EX, WORLD, iris, turtle
from msgspec import msgpack

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.kb.build import build_kb
from factmill.kb.open import open_kb
from factmill.model.claim import literal
from factmill.model.errors import FactmillError
from factmill.model.vocab import DBR, RDFS_LABEL, WD
from factmill.pipeline.kb.build import project_kb
from factmill.project.kb import build_knowledge_base
from factmill.sources.rdf import read_rdf
from factmill.store.lock import locked

TWINS = """
:a rdfs:label "Orrin"@en ; :height 3 ; :width 4 ; owl:sameAs other:x .
other:x rdfs:label "Orrino"@it .
other:y rdfs:label "Old Orrin"@en ; owl:sameAs other:x .
:b rdfs:label "Bell" ; :near other:y .
"""


def item(number, label, sitelinks=(), language="en", **statements):
    def claim(prop, target):
        value = {"type": "wikibase-entityid", "value": {"entity-type": "item", "id": f"Q{target}"}}
        snak = {"snaktype": "value", "property": prop, "datatype": "wikibase-item", "datavalue": value}
        return {"type": "statement", "id": f"Q{number}${prop}", "rank": "normal", "mainsnak": snak}

    labels = {language: label, "de": f"{label} auf Deutsch"}
    return {
        "type": "item",
        "id": f"Q{number}",
        "labels": {tag: {"language": tag, "value": text} for tag, text in labels.items()},
        "sitelinks": {site: {"site": site, "title": label} for site in sitelinks},
        "claims": {prop: [claim(prop, target)] for prop, target in statements.items()},
    }


@pytest.fixture
def dump(tmp_path):
    items = [
        item(10, "Tarn Hollow", ["enwiki", "dewiki", "frwiki"], P31=2),
        item(11, "Lake Ob", language="mul", P31=1),
        item(12, "Mount Ob", P31=3),
        item(1, "lake"),
        item(2, "tarn", P279=1),
        item(3, "mountain"),
    ]
    path = tmp_path / "dump.json"
    path.write_text("[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n")
    return path


def test_the_order_and_repeats_of_claims_do_not_change_the_knowledge_base(world_files, tmp_path):
    claims = list(read_rdf([world_files / "world.ttl", turtle(tmp_path / "twins.ttl", TWINS)]))
    first = build_kb(claims, tmp_path / "a").fingerprint
    assert build_kb(random.Random(1).sample(claims * 2, 2 * len(claims)), tmp_path / "b").fingerprint == first
    assert build_kb(claims[1:], tmp_path / "c").fingerprint != first


@pytest.mark.parametrize(
    ("prefer", "written"), [([], EX + "a"), (["http://other.example/"], "http://other.example/x")]
)
def test_entities_joined_by_same_as_are_one_candidate_under_the_chosen_iri(build, tmp_path, prefer, written):
    kb = build([turtle(tmp_path / "twins.ttl", TWINS)], tmp_path / "kb", prefer=prefer)
    found = kb.candidates(["Orrin", "Orrino", "Old Orrin"])
    assert [[c.iri for c in candidates] for candidates in found.values()] == [[written]] * 3
    assert kb.entities([EX + "b"])[EX + "b"].links == (written,)
    assert kb.info.counts["entities"] == 2


@pytest.mark.parametrize(
    "links",
    [":a owl:sameAs :b ; owl:differentFrom :b .", "other:x owl:sameAs :a, other:y . other:y owl:sameAs :b ."],
    ids=["stated to be different", "a chain"],
)
def test_a_link_that_a_run_would_refuse_is_refused_with_a_warning(tmp_path, links):
    graph = turtle(tmp_path / "graph.ttl", f':a rdfs:label "Orrin" . :b rdfs:label "Bell" . {links}')
    kb, summary = build_knowledge_base(graph, tmp_path / "kb", Engine(Options(workers=0)))
    assert kb.labels([EX + "a", EX + "b"]) == {EX + "a": "Orrin", EX + "b": "Bell"}
    assert "were not followed" in summary.details["kb"]["warnings"][0]


def test_facts_about_other_things_do_not_rename_a_joined_entity(build, tmp_path):
    more = "".join(f'other:z{n} rdfs:label "Zed {n}" .' for n in range(30))
    kb = build([turtle(tmp_path / "twins.ttl", TWINS + more)], tmp_path / "kb")
    assert kb.resolve(["http://other.example/x"]) == {"http://other.example/x": EX + "a"}


def test_a_class_keeps_its_subclasses_and_only_the_labels_of_the_rest(build, world_files, tmp_path):
    kb = build([world_files / "world.ttl"], tmp_path / "kb", classes=[EX + "Town"], lang=["it"])
    assert kb.candidates(["San Vellino", "Saint-Véllin"]).keys() == {"San Vellino"}
    kb = build([world_files / "world.ttl"], tmp_path / "kb", classes=[EX + "Town"])
    assert iris(kb.candidates(["Harrowgate"])["Harrowgate"]) == ["harrow2", "harrow1"]
    assert kb.labels([EX + "ada", EX + "band"]) == {EX + "ada": "Ada Quillfeather"}
    assert not kb.candidates(["Ada Quillfeather"])


def test_a_dump_is_filtered_by_class_and_language_with_sitelinks_as_popularity(cli, dump, tmp_path):
    assert cli("kb", "build", dump, "--class", "Q1", "--lang", "en", "-o", tmp_path / "kb").code == 0
    kb = open_kb(tmp_path / "kb")
    names = ["Tarn Hollow", "Lake Ob", "Mount Ob", "Tarn Hollow auf Deutsch"]
    assert list(kb.candidates(names)) == names[:2]
    tarn = kb.entities([DBR + "Tarn_Hollow"])[DBR + "Tarn_Hollow"]
    assert (tarn.iri, tarn.popularity, tarn.types) == (WD + "Q10", 3, (WD + "Q2",))
    assert kb.classes()[WD + "Q1"].size == 2


def test_wikidata_as_rdf_gives_the_same_names_and_popularity_as_its_dump(cli, build, dump, tmp_path):
    assert cli("wikidata", dump, "--profile", "full", "-o", tmp_path / "full.nt").code == 0
    kb = build([tmp_path / "full.nt"], tmp_path / "kb")
    assert [(c.iri, c.popularity) for c in kb.candidates(["Tarn Hollow"])["Tarn Hollow"]] == [(WD + "Q10", 3)]
    assert kb.resolve([DBR + "Tarn_Hollow"]) == {DBR + "Tarn_Hollow": WD + "Q10"}


@settings(max_examples=4)
@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from('ab "*'), max_size=12), min_size=40))
def test_any_label_finds_its_entity(tmp_path, labels):
    kb = build_kb([literal(f"{EX}{n}", RDFS_LABEL, text) for n, text in enumerate(labels)], tmp_path / "kb")
    found = kb.candidates(labels)
    assert all(
        str(n) in iris(found[text]) for n, text in enumerate(labels) if text.strip() and text.isprintable()
    )


def test_slices_and_workers_do_not_change_the_result(monkeypatch, tmp_path):
    monkeypatch.setattr("factmill.kb.building.by_entity._SLICE", 2048)
    towns = "".join(f':t{n} a :Town ; rdfs:label "Town {n}" ; :in :land .' for n in range(1500))
    graph = turtle(tmp_path / "g.ttl", towns + ':land rdfs:label "Land" .')
    with Engine(Options(workers=1)) as engine:
        sliced, _ = build_knowledge_base([graph], tmp_path / "sliced", engine)
    monkeypatch.undo()
    whole = build_kb(read_rdf([graph]), tmp_path / "whole")
    assert (sliced.info, sliced.properties(), sliced.classes()) == (
        whole.info,
        whole.properties(),
        whole.classes(),
    )
    assert (
        len(set(sliced.members(EX + "Town"))) == sliced.entities([EX + "land"])[EX + "land"].in_links == 1500
    )
    assert len(sliced.backlinks([EX + "land"])[EX + "land"]) == 1000


def test_a_failed_build_keeps_the_old_file_and_resumes(cli, dump, tmp_path, world):
    output = shutil.copy(world.backend.location, tmp_path / "kb")
    failed = cli("kb", "build", dump, "--class", "dbo:Absent", "-o", output)
    assert (failed.code, "no entity of the class dbo:Absent" in failed.err) == (1, True)
    assert open_kb(output).fingerprint == world.fingerprint
    assert "(6 from an earlier run)" in cli("kb", "build", dump, "-o", output).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dump.json", "kb"]


def test_anchors_and_link_counts_are_counted_in_wikipedia_pages(build, tmp_path):
    link = '<a href="/wiki/Orrin_(river)">Orrin</a>'
    bodies = [
        f"<p>The {link} and the {link}.</p>",
        "<p>Orrin again.</p>",
        "<p>An Orrin.</p>",
        "<p>Orrington.</p>",
    ]
    (tmp_path / "pages").mkdir()
    for number, body in enumerate(bodies):
        navigation = f'<div class="navbox">{link}</div><a href="/wiki/Other">more</a>'
        (tmp_path / "pages" / f"{number}.html").write_text(f"<html><body>{body}{navigation}</body></html>")
    graph = turtle(tmp_path / "g.ttl", f'<{DBR}Orrin_(river)> rdfs:label "River O"@en .')
    kb = build([graph, tmp_path / "pages"], tmp_path / "kb")
    name = kb.lookup(["orrin"])["orrin"]
    assert (name.candidates[0].count, name.link_counts) == (1, {"Orrin": (1, 3)})
    assert kb.info.counts["facts"] == 1


def test_a_knowledge_base_is_an_input_that_loses_nothing(build, world, tmp_path):
    assert build([world.backend.location], tmp_path / "copy").fingerprint == world.fingerprint


def test_a_cut_off_input_gives_what_was_read_and_status_3(cli, tmp_path):
    path = turtle(tmp_path / "cut.ttl", WORLD + ":x rdfs:label ")
    done = cli("kb", "build", path, "-o", tmp_path / "kb")
    assert (done.code, "Incomplete" in done.err) == (3, True)
    assert open_kb(tmp_path / "kb").candidates(["Northmark"])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([], 2, "nothing to build from"),
        (["notes.txt"], 1, "holds no facts"),
        (["absent.nt"], 1, "no such file"),
        (["notes.txt", "--class", "Town"], 2, "not an IRI"),
        (["notes.txt", "--lang", "english"], 2, "not a language code"),
        (["notes.txt", "--slang-share", "20"], 2, "such as 0.2"),
        (["--endpoint", "http://127.0.0.1/sparql"], 2, "add --class"),
    ],
)
def test_a_mistake_is_told_in_one_line_and_writes_nothing(
    cli, tmp_path, monkeypatch, arguments, code, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Some notes.")
    done = cli("kb", "build", *arguments, "-o", "kb")
    assert (done.code, message in done.err, done.err.count("\n")) == (code, True, 1)
    assert not (tmp_path / "kb").exists()


def test_another_kind_of_file_is_never_overwritten(cli, tmp_path):
    graph = turtle(tmp_path / "g.ttl", WORLD)
    assert "is not a knowledge base" in cli("kb", "build", graph, "-o", graph).err
    assert graph.read_text().endswith(WORLD)


def test_a_second_build_of_one_file_is_refused_and_leaves_the_first_alone(cli, world_files, tmp_path):
    with locked(tmp_path / ".kb.build" / "lock", "kb"):
        assert "another factmill" in cli("kb", "build", world_files / "world.ttl", "-o", tmp_path / "kb").err
        assert (tmp_path / ".kb.build" / "lock").exists()


def test_files_that_cannot_be_opened_are_named_for_what_they_are(cli, world, world_files, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other")) as db:
        db.execute("CREATE TABLE meta (key, value)")
    with closing(sqlite3.connect(shutil.copy(world.backend.location, tmp_path / "newer"))) as db, db:
        db.execute("UPDATE meta SET value = ? WHERE key = 'info'", [msgpack.encode({"format": 99})])
    (tmp_path / "cut").write_bytes((world_files / "kb.sqlite").read_bytes()[:20_000])
    (tmp_path / "empty").touch()
    messages = {"newer": "newer format (99", "cut": "damaged or cut off", "absent": "no such knowledge base"}
    messages |= dict.fromkeys(
        ["other", "empty", ".", world_files / "world.ttl"], "not a factmill knowledge base"
    )
    for name, message in messages.items():
        done = cli("kb", "info", tmp_path / name)
        assert (done.code, message in done.err) == (1, True), name


def test_a_worker_refuses_a_file_that_was_replaced_under_it(world, tmp_path):
    sent = pickle.dumps(open_kb(shutil.copy(world.backend.location, tmp_path / "kb")))
    build_kb([], tmp_path / "kb")
    with pytest.raises(FactmillError, match="was replaced"):
        pickle.loads(sent).lookup(["northmark"])


def test_a_project_builds_its_knowledge_base_once_for_each_content(world, world_files, tmp_path):
    names = ["world.ttl", "slang.csv", "anchors.tsv", "counts.tsv"]
    for name in names:
        shutil.copy(world_files / name, tmp_path)
    with Engine(Options(workers=0)) as engine:
        assert (
            project_kb("kb.sqlite", world_files, tmp_path / "cache", engine).fingerprint == world.fingerprint
        )
        assert project_kb(names, tmp_path, tmp_path / "cache", engine).fingerprint == world.fingerprint
        (built,) = (tmp_path / "cache").iterdir()
        inode = built.stat().st_ino
        project_kb(names, tmp_path, tmp_path / "cache", engine)
        assert built.stat().st_ino == inode
        turtle(tmp_path / "world.ttl", TWINS)
        assert project_kb(names, tmp_path, tmp_path / "cache", engine).candidates(["Orrin"])
        turtle(tmp_path / "world.ttl", TWINS + ":cut :off")
        with pytest.raises(FactmillError, match="incomplete"):
            project_kb(names, tmp_path, tmp_path / "cache", engine)


def test_a_real_dump_gives_named_and_typed_entities(build, data, tmp_path):
    kb = build([data / "wikidata" / "json" / "dump-2021.json.gz"], tmp_path / "kb", lang=["en"])
    items = kb.entities({fact.subject for fact in kb.facts_with("http://www.wikidata.org/prop/direct/P31")})
    named = [entity for entity in items.values() if entity.label and entity.iri.startswith(WD + "Q")]
    found = kb.candidates(entity.label for entity in named)
    assert len(named) > 20
    assert sum(entity.iri in iris(found.get(entity.label, ())) for entity in named) > 0.8 * len(named)
