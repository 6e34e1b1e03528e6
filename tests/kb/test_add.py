import json
import random
import shutil

import pytest
from kb.graphs import EX, iris, turtle

from factmill.kb import build
from factmill.kb.backend import Standing
from factmill.kb.building.material import KbSelection
from factmill.kb.gazetteer import gazetteer
from factmill.kb.open import open_kb
from factmill.kb.records import ADDED
from factmill.model.claim import Claim, literal
from factmill.model.values import find_unit
from factmill.model.vocab import OWL_SAME_AS, RDF_TYPE, RDFS_LABEL, XSD_INTEGER

QUADS = f"""
<{EX}new> <http://www.w3.org/2000/01/rdf-schema#label> "Newhaven"@en <http://one.example/page> .
<{EX}vell> <{EX}motto> "Onward" <http://one.example/page> .
<{EX}vell> <{EX}motto> "Onward" <http://two.example/page> .
<{EX}vell> <{EX}mayor> <{EX}ada> <http://two.example/page> .
"""
PROJECT = '[[source]]\nname = "guides"\ninputs = ["guides.nq"]\n'


@pytest.fixture
def location(world, tmp_path):
    (tmp_path / "guides.nq").write_text(QUADS)
    return shutil.copy(world.backend.location, tmp_path / "kb.sqlite")


def mottoes(location, **options):
    facts = open_kb(location).facts_with(EX + "motto", **options)
    return [(fact.object, fact.dataset, fact.source, fact.graph) for fact in facts]


ADDED_MOTTOES = [("Onward", ADDED, f"{n}.example", f"http://{n}.example/page") for n in ("one", "two")]


def test_added_entities_are_found_and_nothing_old_is_lost(cli, world, location, tmp_path):
    assert cli("kb", "add", location, tmp_path / "guides.nq").code == 0
    kb = open_kb(location)
    assert iris(kb.candidates(["newhaven"])["newhaven"]) == iris(kb.search("newhaven")) == ["new"]
    assert kb.lookup(["harrowgate"]) == world.lookup(["harrowgate"])
    assert list(kb.all_slang()) == list(world.all_slang())
    assert kb.fingerprint != world.fingerprint


def test_added_facts_keep_their_sources_and_are_never_gold(cli, world, location, tmp_path):
    cli("kb", "add", location, tmp_path / "guides.nq")
    cli("kb", "add", location, turtle(tmp_path / "more.ttl", ':extra a :Town ; rdfs:label "Extra" .'))
    kb = open_kb(location)
    assert (mottoes(location), mottoes(location, added=True)) == ([], ADDED_MOTTOES)
    assert kb.facts([EX + "vell", EX + "new"]) == world.facts([EX + "vell"])
    assert EX + "motto" not in kb.properties()
    assert "Extra" not in gazetteer(kb, EX + "Town")
    assert "(added from two.example)" in cli("kb", "info", location, EX + "vell").out


def test_adding_what_is_known_changes_nothing(cli, world, world_files, location):
    assert cli("kb", "add", location, world_files / "world.ttl").code == 0
    assert open_kb(location).fingerprint == world.fingerprint


def test_a_run_and_its_export_with_provenance_add_the_same(cli, location, tmp_path):
    (tmp_path / "factmill.toml").write_text('kb = "kb.sqlite"\n' + PROJECT)
    assert cli("run", tmp_path / "factmill.toml").code == 0
    assert cli("export", tmp_path / "out", "--new", "--provenance", "-o", tmp_path / "new.nq").code == 0
    second = shutil.copy(location, tmp_path / "second.sqlite")
    assert cli("kb", "add", location, tmp_path / "out").code == 0
    assert cli("kb", "add", second, tmp_path / "new.nq").code == 0
    assert mottoes(location, added=True) == mottoes(second, added=True) == ADDED_MOTTOES
    assert open_kb(location).info.counts == open_kb(second).info.counts
    assert cli("kb", "build", tmp_path / "out", "-o", tmp_path / "own.sqlite").code == 0
    assert (
        json.loads(cli("kb", "search", tmp_path / "own.sqlite", "Newhaven", "--json").out)["match"] == "exact"
    )


def answers(kb, subjects, names):
    """All but popularity, which a patch leaves as it was."""
    entities = kb.entities(subjects)
    return (
        {
            iri: (e.iri, e.label, set(e.types), set(e.links), e.in_links, e.same_as)
            for iri, e in entities.items()
        },
        sorted(map(repr, kb.all_facts())),
        kb.backlinks(subjects),
        {
            key: (n.extends, {(c.iri, c.kind, c.count) for c in n.candidates})
            for key, n in kb.lookup(names).items()
        },
        {
            name: {match.iri for match in found}
            for name, found in kb.fuzzy(name + "x" for name in names).items()
        },
        {name: {match.iri for match in kb.search(name, limit=99)} for name in names},
        {iri: (info.size, set(kb.members(iri))) for iri, info in kb.classes().items()},
        sorted(map(repr, kb.facts_with(EX + "near", added=True))),
        kb.info.counts | {"anchors without an entity": 0},
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_answers_as_a_whole_build_does(world, tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    subjects = [EX + name for name in ("vell", "ada", "harrow1", "n1", "n2", "n3")]
    names = ["harrowgate", "harrowgate north", "newhaven", "upper newhaven moor", "upper", "upper newhaven"]
    claims = [literal(subject, RDFS_LABEL, draw.choice(names[:4]).title(), "en") for subject in subjects[2:]]
    claims += [Claim(draw.choice(subjects), EX + "near", draw.choice(subjects)) for _ in range(6)]
    claims += [Claim(draw.choice(subjects), RDF_TYPE, EX + draw.choice(["Town", "Hamlet"])) for _ in range(3)]
    claims += [Claim(draw.choice(subjects), OWL_SAME_AS, "http://page.example/1")]
    for claim in claims:
        claim.source, claim.graph = "one.example", "http://one.example/page"

    def added(name):
        path = shutil.copy(world.backend.location, tmp_path / name)
        with build.adding(path, KbSelection()) as material:
            material.add_claims(claims, Standing.ADDED)
        return answers(open_kb(path), [*subjects, "http://page.example/1"], names)

    with monkeypatch.context() as patched:
        patched.delattr(build, "write_tables")
        quickly = added("patched")
    monkeypatch.setattr(build, "can_patch", lambda *_: False)
    assert quickly == added("rebuilt")


@pytest.mark.parametrize("ending", ["nt", "nq"])
def test_times_and_units_come_back_from_an_export(cli, tmp_path, ending):
    metre = find_unit("m")
    said = [
        ("people", "40", "", "1901"),
        ("people", "90", "", "2011"),
        ("people", "40", "", "1950/1960"),
        ("height", "7", metre, ""),
    ]
    (tmp_path / "page.txt").write_text("A page.")
    (tmp_path / "said.py").write_text(
        "import factmill\n\nclass Said(factmill.Extractor):\n"
        "    name, accepts, datasets = 'said', ['text'], ['said']\n"
        "    def extract(self, document, context):\n"
        f"        for name, number, unit, scope in {said!r}:\n"
        f"            triple = {EX!r} + 'a', {EX!r} + name, number, {XSD_INTEGER!r}\n"
        "            yield factmill.Claim(*triple, unit=unit, scope=scope)\n"
    )
    (tmp_path / "factmill.toml").write_text('[[source]]\ninputs = "page.txt"\nextractors = "said.py"')
    export = tmp_path / f"facts.{ending}"
    assert cli("run", tmp_path / "factmill.toml").code == 0
    assert cli("export", tmp_path / "out", *["--provenance"] * (ending == "nq"), "-o", export).code == 0
    assert cli("kb", "build", export, "-o", tmp_path / "kb.sqlite").code == 0
    facts = open_kb(tmp_path / "kb.sqlite").all_facts()
    assert sorted((f.predicate.removeprefix(EX), f.object, f.unit, f.scope) for f in facts) == sorted(said)
