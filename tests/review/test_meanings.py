"""Decisions on names, fields and pairs."""

from towns import KNOWN, NAMES, E, exported, population

NEW = NAMES[20]


NEW_TOWNS = [
    start + end for start in ("Zell", "Quarn", "Yox", "Vint") for end in ("moor", "ley", "water", "ry")
]


def add_new_towns(towns, threshold):
    page = towns / "towns.html"
    rows = (
        f"<tr><td>{name}<td>{20_001 + n:,}<td>{1250 + n}<td>Dene<td>Jo" for n, name in enumerate(NEW_TOWNS)
    )
    page.write_text(page.read_text().replace("</table>", "".join(rows) + "</table>"))
    with open("factmill.toml", "a") as project:
        project.write(f"[fusion]\nthreshold = {threshold}")


def test_a_name_in_a_value_means_the_entity_given(towns, ok):
    assert exported("river", new=True)[NEW] == "Avel"
    ok("review", "name", "avel", E + "Avel_South")
    ok("review", "name", "Brame", "--nothing")
    assert "(1 from an earlier run)" in ok("run")
    rivers = exported("river", new=True)
    assert rivers[NEW] == "Avel_South"
    assert set(rivers.values()) == {"Avel_South", "Corve", "Dene"}
    assert '"avel" means' in ok("explain", "out", NEW)


def test_a_name_of_a_row_moves_its_facts(towns, ok):
    ok("review", "name", NEW, "Dene", "--source", "gazetteer")
    ok("run")
    found = exported("population", new=True)
    assert NEW not in found
    assert found["Dene"] == "37085"


def test_a_new_entity_can_be_a_known_one_or_none(towns, ok):
    add_new_towns(towns, 0.3)
    ok("run")
    assert len(exported("population", new=True)) == len(NAMES) - KNOWN + 16
    ok("review", "name", "Zellmoor", "Brame")
    ok("review", "name", "Quarnley", "--nothing")
    ok("review", "reject", "Yoxwater", "name", "Yoxwater")
    ok("review", "same", "Vintry", "Corve")
    ok("run")
    found = exported("population", new=True)
    assert (found["Brame"], found["Corve"], len(found)) == ("20001", "20016", len(NAMES) - KNOWN + 14)
    assert not any(
        name in ok("export", "out", "--new").lower() for name in ("zellmoor", "quarnley", "yoxwater")
    )


def test_an_accepted_fact_brings_its_new_entity(towns, ok):
    add_new_towns(towns, 1)
    ok("run")
    ok("review", "accept", "Zellmoor", "population", "20001")
    ok("run")
    new = ok("export", "out", "--new")
    assert all(part in new for part in ('"Zellmoor"', f"<{E}Town>", '"20001"'))


def test_a_field_means_another_property_or_nothing(towns, ok):
    ok("review", "field", "population", "voters")
    ok("review", "field", "Founded", "--nothing")
    assert "(1 from an earlier run)" in ok("run")
    assert exported("population") == exported("founded") == {}
    assert exported("voters", new=True) == {name: str(population(n)) for n, name in enumerate(NAMES)}
    ok("review", "field", "Founded", "founded")
    ok("run")
    assert len(exported("founded", new=True)) == len(NAMES) - KNOWN


def test_a_field_that_gave_no_claims_is_adopted(towns, ok, cli):
    assert "did you mean 'mayor'" in cli("review", "field", "Major", E + "mayor").err
    assert "reads the pages again" in ok("review", "field", "mayor", E + "mayor")
    assert "no longer applies" not in ok("run")
    assert exported("mayor", new=True)[NEW] == f"Mayor of {NEW}"


def test_two_things_are_kept_apart_whatever_their_sources_say(tmp_path, monkeypatch, ok):
    monkeypatch.chdir(tmp_path)
    same = "<http://www.w3.org/2002/07/owl#sameAs>"
    (tmp_path / "in.nt").write_text(f'<{E}a> {same} <{E}b> .\n<{E}a> <{E}p> "1" .\n<{E}b> <{E}q> "2" .\n')
    (tmp_path / "factmill.toml").write_text('inputs = ["in.nt"]')
    ok("run")
    assert exported("q") == {"a": "2"}
    ok("review", "different", E + "a", E + "b")
    ok("review", "same", E + "a", E + "gone")
    assert ok("run").count("no longer applies") == 1
    assert exported("q") == {"b": "2"}
    ok("review", "reject", E + "b", "q", "2")
    ok("review", "same", E + "b", E + "a")
    ok("run")
    assert (exported("p"), exported("q")) == ({"a": "1"}, {})
