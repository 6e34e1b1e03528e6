"""What a run counts as facts, what it says of them, and what it does not do twice."""

import json

import pytest
from projects import E, disputed_texts, words_project, write_texts

import factmill
from factmill.model.vocab import WD, WDT
from factmill.store import index

LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"

SENTENCES = """
from factmill import Claim, Extractor

class Sentences(Extractor):
    name = "sentences"
    accepts = ["text"]
    datasets = ["relations", "furniture"]
    evidence = ["furniture"]

    def extract(self, document, context):
        text = document.content
        excerpt = context.excerpt("all", {"kind": "text", "start": 0, "text": text})
        subject, verb, value = text.split()
        place = f"char={len(text) - len(value)},{len(text)};subject=0,{len(subject)}"
        terms = ("http://e.example/" + word for word in (subject, verb, value))
        yield Claim(*terms, locator=place, excerpt=excerpt, confidence=0.2 if verb == "fears" else 0.95)
        yield document.url, "http://e.example/menu", "Home", "furniture"
"""

COUNTER = """
from collections import Counter
import tomllib
from factmill import Learner

class Counting(Learner):
    name = "counting"
    accepts = ["text"]
    datasets = ["counts"]
    sample_bytes = SAMPLE

    def observe(self, document, context):
        yield document.source

    @classmethod
    def learn(cls, observed, previous):
        with open("lessons.log", "a") as log:
            log.write("learned\\n")
        seen = Counter(source for one in observed for source in one.observations())
        return "".join(f'"{source}" = {count}\\n' for source, count in sorted(seen.items()))

    def use(self, learned, name):
        self.counts = tomllib.loads(learned)

    def learned_for(self, source):
        return str(self.counts.get(source))

    def extract(self, document, context):
        yield "http://" + document.source, "http://e.example/pages", self.counts.get(document.source, 0)
"""


def plugin_project(folder, code, texts, settings=""):
    project = words_project(folder, texts, settings=settings)
    (folder / "words.py").write_text(code)
    return project


@pytest.fixture(scope="module")
def sentences(tmp_path_factory):
    texts = ["Ann likes Bob", "Ann fears Cy"]
    project = plugin_project(tmp_path_factory.mktemp("p"), SENTENCES, texts, "[fusion]\nthreshold = 0.5")
    return factmill.run(project, workers=0)


def test_a_plugins_evidence_is_no_fact_and_is_exported_only_by_name(sentences, cli):
    assert (sentences.report["facts"], sentences.report["evidence"]) == (1, {"furniture": 2})
    for options in ([], ["--new"], ["--claims"]):
        assert "Home" not in cli("export", sentences.folder.path, *options).out
        assert cli("export", sentences.folder.path, *options, "--dataset", "furniture").out.count("Home") == 2
    assert "furniture 2" in repr(sentences)


def test_an_explanation_marks_both_ends_and_says_what_withheld_a_claim(sentences):
    why = sentences.explain("Ann")
    assert why.facts[0].supporters[0].sentence == "[Ann] likes [Bob]"
    assert why["facts"][0]["id"] == why.facts[0].id
    assert [claim.object for claim in why.withheld] == [E + "Cy"]
    assert "(confidence 0.20, and 0.5 is needed)" in str(why)


def test_the_index_leads_to_the_same_explanation_through_fewer_files(tmp_path, monkeypatch):
    project = words_project(tmp_path, disputed_texts(4))
    write_texts(tmp_path / "more" / "texts.jsonl", ["other 1"])
    project.write_text(project.read_text() + '[[source]]\ninputs = ["more"]\nextractors = ["words.py"]\n')
    expected = factmill.run(project, workers=0).explain("s2")
    monkeypatch.setattr(index, "FEW_FILES", 0)
    run = factmill.run(project, workers=0)
    assert run.explain("s2") == run.explain(E + "s2") == expected
    assert expected.facts[0].supporters[0].document.url
    files = run.folder.claims.files
    assert (len(index.files_with(run.folder.index_files, files, [E + "s2"])), len(files)) == (1, 2)


def test_a_learner_is_not_taught_twice_and_only_what_its_lesson_changed_is_read_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = plugin_project(tmp_path, COUNTER.replace("SAMPLE", "None"), ["a", "b"])

    def add(name, host):
        (tmp_path / "in" / name).write_text(json.dumps({"url": f"http://{host}/{name}", "text": "c"}) + "\n")
        run = factmill.run(project, workers=0)
        return run.summary.reused, dict(
            zip(*run.claims().select(["source", "object"]).to_pydict().values(), strict=True)
        )

    for _ in range(2):
        factmill.run(project, workers=0)
    assert (tmp_path / "lessons.log").read_text() == "learned\n"
    assert add("new.jsonl", "new.example") == (
        2,
        {"host0.example": "1", "host1.example": "1", "new.example": "1"},
    )
    assert add("old.jsonl", "host0.example") == (
        1,
        {"host0.example": "2", "host1.example": "1", "new.example": "1"},
    )


def test_a_learner_may_ask_for_a_sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = factmill.run(plugin_project(tmp_path, COUNTER.replace("SAMPLE", "8_000"), ["a"] * 400), workers=0)
    assert 70 < sum(map(int, run.facts()["object"].to_pylist())) < 130
    assert run.summary.used == 400


@pytest.mark.parametrize(
    ("lang", "body", "facts", "advice"),
    [
        ("en", "Nobody lives in these hills.", "", "No entity of the knowledge base was recognised"),
        ("en", "We sailed to Marlowe Quay in spring.", "", "has names but no properties to fill"),
        ("en", "We sailed to Marlowe Quay.", f'<{E}quay> <{E}berths> "4" .', "no field, column or sentence"),
        ("fi", "Kukaan ei asu täällä.", "", "no names in the language of 1 document (fi)"),
    ],
)
def test_a_run_that_gives_nothing_says_why(tmp_path, cli, monkeypatch, lang, body, facts, advice):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kb.nt").write_text(f'<{E}quay> {LABEL} "Marlowe Quay"@en .\n{facts}\n')
    (tmp_path / "page.html").write_text(f"<html lang={lang}><meta charset=utf-8><p>{body}</p>")
    (tmp_path / "factmill.toml").write_text('kb = ["kb.nt"]\ninputs = ["page.html"]\n')
    assert advice in cli("run").err.partition("Why there are no new facts")[2]
    assert advice in (tmp_path / "out" / "report.html").read_text()


def statement(property_id, value, **times):
    def snak(name, kind, value):
        return {
            "snaktype": "value",
            "property": name,
            "datatype": kind,
            "datavalue": {"type": kind, "value": value},
        }

    qualifiers = {
        name: [snak(name, "time", {"time": f"+{time}T00:00:00Z", "precision": 11 - time.count("-00")})]
        for name, time in times.items()
    }
    main = snak(property_id, "quantity", {"amount": f"+{value}", "unit": "1"})
    return {"id": f"Q1${value}", "rank": "normal", "mainsnak": main, "qualifiers": qualifiers}


def dump(path, *statements):
    claims = {}
    for one in statements:
        claims.setdefault(one["mainsnak"]["property"], []).append(one)
    labels = {"en": {"language": "en", "value": "Quay"}}
    path.write_text(json.dumps({"type": "item", "id": "Q1", "labels": labels, "claims": claims}) + "\n")
    return str(path)


def test_wikidatas_qualifiers_give_the_time(tmp_path):
    items = dump(
        tmp_path / "dump.json",
        statement("P1", 1, P585="2011-10-09"),
        statement("P2", 2, P580="1946-00-00", P582="1950-06-00"),
        statement("P3", 3, P580="1990-00-00", P585="2000-00-00"),
        statement("P4", 4, P580="1990-00-00", P582="1980-00-00"),
    )
    run = factmill.run(factmill.Project.from_settings(inputs=[items], output=tmp_path / "out"), workers=0)
    scopes = {row["object"]: row["scope"] for row in run.facts().to_pylist()}
    assert scopes == {"1": "2011-10-09", "2": "1946/1950-06", "3": "1990/..", "4": "../1980", "Quay": ""}
    run.export(tmp_path / "claims.nq", claims=True)
    assert '<http://schema.org/validThrough> "1950-06"' in (tmp_path / "claims.nq").read_text()


def test_with_the_knowledge_base_only_the_latest_of_both_is_plain(tmp_path):
    kb = dump(
        tmp_path / "kb.json",
        statement("P1082", 10, P585="1901-00-00"),
        statement("P1082", 20, P585="2001-00-00"),
    )
    for year, value, latest in (("1950", 15, 20), ("2021", 30, 30)):
        items = dump(tmp_path / f"{year}.json", statement("P1082", value, P585=f"{year}-00-00"))
        project = factmill.Project.from_settings(kb=[kb], inputs=[items], output=tmp_path / year)
        run = factmill.run(project, workers=0)
        plain = run.query(f"SELECT ?n {{ <{WD}Q1> <{WDT}P1082> ?n }}", with_kb=True)
        assert plain["n"].to_pylist() == [latest]
        dated = run.query(
            "SELECT ?n { [ rdf:object ?n; schema:observationDate [] ] } ORDER BY ?n", with_kb=True
        )
        assert dated["n"].to_pylist() == sorted([10, 20, value])
