import gzip
import json
import re

import pytest
from identities import V, iri, resolved, thing, towns
from msgspec import structs

from factmill.kb import clusters
from factmill.store.rdf_out import nquads

LIKELIEST = {"threshold": 0.5, "corroborate": False}
ORRIN = {"label": "Lake Orrin", "area": 41.5, "outflow": "Tessel"}


def test_a_run_merges_what_agrees_in_name_and_more():
    assert resolved(thing("a1", **ORRIN), thing("b1", **ORRIN | {"label": "Orrin, Lake"})).links == {
        "b1": "a1"
    }


@pytest.mark.parametrize(
    "other",
    [
        {"label": "Lake Orrin"},
        {"label": "Lake Orrin", "outflow": "Tessel"},
        {"label": "Lake Orrin", "area": 900.0, "outflow": "Avon"},
        ORRIN | {"label": "Kestwick Water"},
        ORRIN | {"label": "Lake Orrin 2"},
        ORRIN | {"label": "Lake Orrin Dam"},
        ORRIN | {"a": "Town"},
    ],
    ids=["name alone", "name and a word", "namesake", "other name", "sequel", "a word more", "other class"],
)
def test_a_run_does_not_merge(other):
    assert resolved(thing("a1", a="Lake", **ORRIN), thing("b1", **other)).links == {}


@pytest.mark.parametrize(
    ("change", "merged"),
    [
        ({}, True),
        ({"label": "Orrina Tessel"}, True),
        ({"label": "Orrina Tessel", "shire": "East"}, False),
        ({"people": 90_000}, False),
    ],
    ids=["equal", "a slip", "a twin", "a namesake"],
)
def test_a_pair_that_differs_where_no_other_match_does_is_not_merged(change, merged):
    listed = [{"label": town.pop("name"), **town} for town in towns(12, 1)]
    things = [thing(f"{source}{n}", **town) for source in "ab" for n, town in enumerate(listed)]
    one = {
        "label": "Orrin Tessel",
        "mayor": "Ada Quill",
        "street": "4 Petrel Lane",
        "shire": "S1",
        "people": 900,
    }
    found = resolved(*things, thing("a99", **one), thing("b99", **one | change))
    assert len(found.links) == 12 + merged


def test_matching_can_be_turned_off():
    assert resolved(thing("a1", **ORRIN), thing("b1", **ORRIN), match=False).links == {}


@pytest.mark.parametrize("settings", [{}, LIKELIEST])
def test_look_alikes_of_one_source_are_reported_and_not_merged(settings):
    found = resolved(thing("a1", **ORRIN), thing("a2", **ORRIN), thing("b1", **ORRIN), **settings)
    assert (found.links, found.refused) == ({}, {clusters.ONE_SOURCE})


def test_the_better_of_two_overwhelming_candidates_wins():
    record = {f"code{n}": f"X{n}7-{n}" for n in range(16)}
    near = record | {"code0": "other 1", "code1": "other 2"}
    assert resolved(thing("a1", **near), thing("a2", **record), thing("b1", **record), **LIKELIEST).links == {
        "b1": "a2"
    }


def test_duplicates_joined_by_a_key_do_not_compete():
    twins = [thing(name, code="k7", **ORRIN) for name in ("a1", "a2")]
    assert resolved(*twins, thing("b1", **ORRIN), keys=[V + "code"]).links == {"a2": "a1", "b1": "a1"}


def test_sources_that_share_their_iris_are_not_matched():
    shared = [thing(f"r{n}", source=source, x=n) for n in range(5) for source in "ab"]
    assert resolved(*shared, thing("r8", source="a", **ORRIN), thing("r9", source="b", **ORRIN)).links == {}


def test_misspelt_records_match_under_other_property_names_and_strangers_do_not():
    both, left, right = towns(40, 1), towns(30, 2), towns(20, 3)
    things = [thing(f"a{n}", **town) for n, town in enumerate(both + left)]
    for n, town in enumerate(both + right):
        name = town["name"][:-1] if n % 3 == 0 else town["name"].upper()
        things.append(
            thing(f"b{n}", called=name, mayor=town["mayor"][: -n % 5 + 12], people=town["people"] + n % 7)
        )
    assert resolved(*things, **LIKELIEST).links == {f"b{n}": f"a{n}" for n in range(40)}


def write(path, things):
    path.write_bytes(
        nquads([structs.replace(c, graph=f"http://{c.source}.example/") for t in things for c in t])
    )
    return path


def pairs(text):
    return {frozenset(re.findall("<(.*?)>", line)[::2]) for line in text.splitlines()}


def test_match_writes_every_pair_of_a_cluster_with_reasons_in_any_input_order(cli, tmp_path):
    things = [thing(f"{source}{n}", **town) for source in "abc" for n, town in enumerate(towns(4, 1))]
    done = cli("match", write(tmp_path / "towns.nq", things), "--merges", tmp_path / "why.jsonl")
    assert pairs(done.out) == {
        frozenset((iri(f"{a}{n}"), iri(f"{b}{n}"))) for a, b in ("ab", "ac", "bc") for n in range(4)
    }
    assert cli("match", write(tmp_path / "towns.nq", things[::-1])).out == done.out
    first = json.loads((tmp_path / "why.jsonl").read_text().splitlines()[0])
    assert (first["by"], first["outcome"]) == ("similarity", "merged")
    assert "mayor +" in first["evidence"]


def test_match_says_why_one_source_gives_nothing(cli, tmp_path):
    done = cli("match", write(tmp_path / "one.nq", [thing("a1", **ORRIN), thing("a2", **ORRIN)]))
    assert (done.code, done.out) == (0, "")
    assert "one source" in done.err


def test_match_refuses_a_bad_key_and_input_that_is_not_rdf(cli, tmp_path):
    (tmp_path / "page.html").write_text("<p>Hello</p>")
    bad_key = cli("match", tmp_path / "page.html", "--key", "shema:isbn")
    assert (bad_key.code, "did you mean 'schema'" in bad_key.err) == (2, True)
    not_rdf = cli("match", tmp_path / "page.html")
    assert (not_rdf.code, "no RDF" in not_rdf.err) == (1, True)


def test_a_run_exports_the_merged_iri_as_same_as_and_keeps_the_claims_as_they_were(cli, tmp_path):
    write(
        tmp_path / "shops.nq",
        [thing("a1", isbn="0306406152", pages=311), thing("b1", isbn="9780306406157", year=1999)],
    )
    project = f'[[source]]\ninputs = ["shops.nq"]\n[identity]\nkeys = ["{V}isbn"]\nprefer = ["b.example"]\n'
    (tmp_path / "factmill.toml").write_text(project)
    assert cli("run", tmp_path / "factmill.toml").code == 0
    facts = cli("export", tmp_path / "out").out
    assert f'<{iri("b1")}> <{V}pages> "311"' in facts
    assert f"<{iri('b1')}> <http://www.w3.org/2002/07/owl#sameAs> <{iri('a1')}>" in facts
    assert f"<{iri('a1')}> <{V}pages>" in cli("export", tmp_path / "out", "--claims").out
    assert json.loads((tmp_path / "out" / "merges.jsonl").read_text())["evidence"] == "ISBN 9780306406157"


@pytest.mark.parametrize(("name", "floor"), [("restaurants", 0.97), ("movies", 0.95)])
def test_match_reaches_its_floor_on_real_data(cli, data, name, floor):
    def sources(pair):
        return frozenset(subject.rpartition("_")[0] for subject in pair)

    gold = pairs(gzip.decompress((data / "fusion" / name / "gold-links.nt.gz").read_bytes()).decode())
    covered = set(map(sources, gold))
    found = {
        pair
        for pair in pairs(cli("match", data / "fusion" / name / "data.nq.gz").out)
        if sources(pair) in covered
    }
    assert 2 * len(found & gold) / (len(found) + len(gold)) >= floor


@pytest.mark.parametrize("command", ["fuse", "run"])
def test_a_refused_same_as_is_no_fact(cli, tmp_path, command):
    owl = "http://www.w3.org/2002/07/owl#"
    stated = [("a1", "sameAs", "b1"), ("a1", "differentFrom", "b1"), ("a2", "sameAs", "b2")]
    (tmp_path / "links.nt").write_text("".join(f"<{iri(s)}> <{owl}{p}> <{iri(o)}> .\n" for s, p, o in stated))
    (tmp_path / "factmill.toml").write_text('[[source]]\ninputs = ["links.nt"]\n')
    if command == "run":
        cli("run", tmp_path / "factmill.toml")
    done = cli("export", tmp_path / "out") if command == "run" else cli("fuse", tmp_path / "links.nt")
    links = [line for line in done.out.splitlines() if "sameAs" in line]
    assert links == [f"<{iri('a2')}> <{owl}sameAs> <{iri('b2')}> ."]


@pytest.mark.parametrize("command", ["fuse", "match"])
@pytest.mark.parametrize("name", ["shops.nq", "links.nq"])
def test_an_input_is_never_written_over(cli, tmp_path, command, name):
    for file in ("shops.nq", "links.nq"):
        write(tmp_path / file, [thing("a1", pages=311)])
    before = (tmp_path / name).read_bytes()
    done = cli(command, tmp_path / "shops.nq", "--links", tmp_path / "links.nq", "-o", tmp_path / name)
    assert (done.code, (tmp_path / name).read_bytes()) == (2, before)
    assert "also an input" in done.err
