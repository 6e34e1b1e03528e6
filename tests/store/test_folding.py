"""Times and units survive a trip through factmill's own RDF."""

import json

from factmill.model.claim import Fact
from factmill.model.values import find_unit
from factmill.model.vocab import XSD_INTEGER
from factmill.store.triples import replaced

TABLE = "Peak,Height,Climbers (2011)\nOrvin,1000 ft,40\nBrindle,1000 m,90\n"
RULES = """
[[column]]
header = "Peak"
role = "subject"

[[column]]
header = "Height"
property = "http://example.org/height"

[[column]]
header = "Climbers (2011)"
property = "http://example.org/climbers"
"""


def meanings(path):
    records = map(json.loads, path.read_text().splitlines())
    return sorted((r["predicate"], r["object"], r["unit"], r["scope"]) for r in records)


def test_extracted_rdf_is_fused_with_its_times_and_units(cli, tmp_path):
    (tmp_path / "peaks.csv").write_text(TABLE)
    (tmp_path / "rules.toml").write_text(RULES)
    for name in ("claims.jsonl", "claims.nq"):
        given = tmp_path / "peaks.csv", "--rules", tmp_path / "rules.toml"
        assert cli("tables", "extract", *given, "-o", tmp_path / name).code == 0
    assert cli("fuse", tmp_path / "claims.nq", "-o", tmp_path / "fused.jsonl").code == 0
    fused = meanings(tmp_path / "fused.jsonl")
    assert fused == meanings(tmp_path / "claims.jsonl")
    assert ("http://example.org/height", "1000", find_unit("ft"), "") in fused
    assert ("http://example.org/climbers", "40", "", "2011") in fused


def test_a_day_replaces_the_year_that_it_lies_in():
    year, day = (
        Fact("urn:x:a", "urn:x:people", number, XSD_INTEGER, scope=scope)
        for number, scope in (("300", "2011"), ("900", "2011-10-09"))
    )
    assert replaced([year, day]) == {year.id}
