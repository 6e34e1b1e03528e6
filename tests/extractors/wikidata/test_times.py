"""Statements that do not hold now, although they have no end date."""

import pytest
import wikidata_samples as made

import factmill
from factmill.kb.open import open_kb

UNKNOWN, NONE = {"snaktype": "somevalue"}, {"snaktype": "novalue"}


def year(number):
    return made.time(f"+{number}-00-00", 9)


def during(snak, **qualifiers):
    return made.statement(snak, qualifiers=qualifiers)


def run_on(folder, **claims):
    (folder / "dump.json").write_text(made.dump(made.item(modified="2024-05-01T10:00:00Z", **claims)))
    project = factmill.Project.from_settings(inputs=[str(folder / "dump.json")], output=folder / "out")
    return factmill.run(project, workers=0)


@pytest.mark.parametrize(
    ("qualifiers", "scope", "is_plain"),
    [
        ({"P580": [year(1990)], "P582": [UNKNOWN]}, "1990/?", False),
        ({"P582": [UNKNOWN]}, "../?", False),
        ({"P580": [year(1990), year(2000)], "P582": [year(1995), UNKNOWN]}, "2000/?", False),
        ({"P580": [year(1990), year(2000)], "P582": [UNKNOWN]}, "2000/..", True),
        ({"P580": [year(1990)], "P582": [NONE]}, "1990/..", True),
        ({"P580": [year(2024)]}, "2024/..", True),
        ({"P580": [year(2025)]}, ">2025/..", False),
        ({"P585": [year(2050)]}, ">2050", False),
    ],
)
def test_only_what_holds_is_a_plain_triple_and_the_rest_is_kept(cli, tmp_path, qualifiers, scope, is_plain):
    run = run_on(tmp_path, P26=during(made.link("Q2"), **qualifiers))
    assert [row["scope"] for row in run.facts().to_pylist()] == [scope]
    run.export(tmp_path / "facts.nt")
    assert ("wd:Q1 wdt:P26 wd:Q2" in made.triples((tmp_path / "facts.nt").read_bytes())) == is_plain
    assert cli("kb", "build", tmp_path / "facts.nt", "-o", tmp_path / "kb").code == 0
    assert [fact.scope for fact in open_kb(tmp_path / "kb").all_facts() if "P26" in fact.predicate] == [scope]


def test_a_forecast_does_not_replace_the_latest_count(tmp_path):
    counts = [during(made.quantity(f"+{n}"), P585=[year(n)]) for n in (2010, 2020, 2050)]
    run_on(tmp_path, P1082=counts).export(tmp_path / "facts.nt")
    plain = [t for t in made.triples((tmp_path / "facts.nt").read_bytes()) if t.startswith("wd:Q1 wdt:P1082")]
    assert plain == ['wd:Q1 wdt:P1082 "2020"^^xsd:decimal']
