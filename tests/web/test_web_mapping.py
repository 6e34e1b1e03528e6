"""Mapping tables and choosing among a wrapper's rules: what is previewed and saved is what a run gives."""

import shutil
import tomllib
from collections import Counter

import pytest
from projects import E
from workbench_pages import link, parsed, post, table_address, texts

import factmill
from factmill.web.editing.merging import merge


def facts(folder):
    rows = factmill.run(folder, workers=0).facts().to_pylist()
    return {(f["subject"].removeprefix(E), f["predicate"].removeprefix(E), f["object"]) for f in rows}


def rows(page):
    return [texts(row, "td") for row in page.select("#triples tr")]


def draft(page):
    return page.select("textarea")[0].text


def test_a_table_that_the_kb_mapped_shows_what_it_gives(towers):
    page = parsed(towers.get(table_address(towers, "Northern")))
    assert "The knowledge base maps this table" in texts(page, "#triples")[0]
    assert {"known", "new", "loses to the KB"} <= {row[-1] for row in rows(page)}


def test_the_preview_equals_the_export_and_no_other_fact_changes(editable):
    web, folder = editable
    before = facts(folder)
    # The pages have no titles, the other has the same headers, and this is the second "Gold".
    page = parsed(post(web, table_address(web, "Northern"), {"property-4": "silver medals", "save": "1"}))
    assert not page.select("[role=alert]")
    assert [texts(one, ".fact .tag") for one in page.select("[data-header=Gold]")] == [
        ["unmapped"],
        ["silver medals"],
    ]
    previewed = {(row[0], row[2]) for row in rows(page) if row[1] == "silver medals" and row[3] == "new"}

    after = facts(folder)
    assert before < after and len(previewed) == 12
    names = {subject: value for subject, predicate, value in before if predicate.endswith("#label")}
    assert list(names.values()) == ["Boxhold"]
    assert {(names.get(subject, subject), value) for subject, _, value in after - before} == previewed
    assert {predicate for _, predicate, _ in after - before} == {"silverMedals"}
    assert (folder / "factmill.toml").read_text().startswith("# Towers\n")


def test_values_that_will_not_be_facts_are_marked(editable):
    web, folder = editable
    page = parsed(post(web, table_address(web, "Northern"), {"property-2": "height", "save": "1"}))
    fates = Counter(row[3] for row in rows(page) if row[1] == "height" and int(row[2]) > 1000)
    assert fates.total() == 12 and not {"new", "known"} & set(fates)
    assert not [fact for fact in facts(folder) if fact[1] == "height" and int(fact[2]) > 1000]


def test_without_a_kb_the_first_rule_keeps_the_other_columns(towers_project, serving, tmp_path):
    shutil.copytree(towers_project / "pages", tmp_path / "pages")
    (tmp_path / "factmill.toml").write_text('inputs = ["pages"]  # saved by hand\n')
    before = facts(tmp_path)
    with serving(tmp_path / "out") as web:
        parsed(post(web, table_address(web, "Northern"), {"property-1": "schema:height", "save": "1"}))
    after = facts(tmp_path)
    assert len(after) == len(before) and all(p.endswith("/height") for _, p, _ in before - after)
    assert "# saved by hand" in (tmp_path / "factmill.toml").read_text()


def test_a_datatype_alone_can_be_changed_and_misfits_get_a_reason(towers):
    address = table_address(towers, "Northern")
    first = parsed(towers.post(address, data={"property-5": "motto"}))
    page = parsed(towers.post(address, data={"rules": draft(first), "datatype-5": "integer"}))
    (unread,) = texts(page, "[data-header=Motto] .unread")
    assert "12 cells gave no value" in unread and "Onward" in unread
    assert [rule.get("datatype") for rule in tomllib.loads(draft(page))["column"] if "property" in rule] == [
        "integer"
    ]
    assert (
        "no property yet"
        in texts(parsed(towers.post(address, data={"datatype-5": "year"})), "[role=alert]")[0]
    )


def test_a_mistyped_property_name_is_not_made_a_new_property(towers):
    page = parsed(towers.post(table_address(towers, "Northern"), data={"property-3": "silver medal"}))
    assert "did you mean 'silver medals'" in texts(page, "[role=alert]")[0]
    assert page.select("[name=property-3]")[0].attrs["value"] == "silver medal"


def test_two_tabs_that_save_rules_keep_both(editable):
    web, folder = editable
    for word, name in (("Northern", "silver medals"), ("Southern", "schema:award")):
        form = {"base": "", "rules": "# mine\n", "property-3": name, "save": "1"}
        assert not parsed(post(web, table_address(web, word), form)).select("[role=alert]")
    saved = (folder / "rules.toml").read_text()
    assert "silverMedals" in saved and "schema:award" in saved and "# mine" in saved


def test_a_rules_file_outside_the_project_is_never_written(editable, tmp_path_factory):
    web, folder = editable
    shared = tmp_path_factory.mktemp("shared") / "common.toml"
    shared.write_text("# everyone's\n")
    (folder / "rules.toml").symlink_to(shared)
    (folder / "factmill.toml").write_text(
        'kb = "kb.ttl"\n[[source]]\ninputs = "pages"\nrules = "rules.toml"\n'
    )
    parsed(post(web, table_address(web, "Northern"), {"property-3": "silver medals", "save": "1"}))
    assert shared.read_text() == "# everyone's\n"
    assert tomllib.loads((folder / "factmill.toml").read_text())["source"][0]["rules"] == [
        "rules-2.toml",
        "rules.toml",
    ]


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [("nab", "mab", "nmab"), ("Ab", "aB", "AB"), ("b", "abc", "bc"), ("Ab", "Ab", "Ab"), ("ab", "c", "c")],
)
def test_drafts_are_merged_section_by_section(mine, theirs, merged):
    def file(headers):
        return "\n".join(f'[[column]]\nheader = "{header}"\n' for header in headers)

    assert merge(file("ab"), file(mine), file(theirs)) == (file(merged), False)
    text, clashed = merge(file("ab"), file("xb"), file("yb"))
    assert clashed and '# header = "y"' in text and tomllib.loads(text) == tomllib.loads(file("xb"))


def test_a_chosen_alternative_of_a_wrapper_holds_in_the_next_run(project, serving, tmp_path):
    folder = shutil.copytree(project, tmp_path / "copy")
    learned = folder / "out" / "learned" / "sites.toml"
    rule = next(
        r for r in tomllib.loads(learned.read_text())["site"][0]["rule"] if r.get("property") == "wdt:P571"
    )
    lines = "".join(f"{key} = {rule[key]!r}\n" for key in ("attribute", "property"))
    own = 'attribute = "name"\nxpath = "//h1"\nproperty = "rdfs:label"\n'
    other = f"xpath = {rule['xpath']!r}\nconfidence = 0.001\n"
    learned.write_text(
        f'[[site]]\nname = "guide.example"\nsubject = "name"\n# my note\n[[site.rule]]\n{own}'
        f'[[site.rule]]\n{lines}xpath = "//nothing"\n[[site.rule.alternative]]\n{other}'
    )
    with serving(folder / "out") as web:
        address = link(parsed(web.get("/wrappers")), "guide.example")
        assert not parsed(post(web, address, {"use": "1 0", "save": "1"})).select("[role=alert]")
    assert "# my note" in learned.read_text()
    assert sum(predicate.endswith("P571") for _, predicate, _ in facts(folder)) > 5


def test_an_edited_xpath_loses_the_samples_of_the_old_one(web):
    address = link(parsed(web.get("/wrappers")), "guide.example")
    page = parsed(web.get(address))
    rule = next(r for r in tomllib.loads(draft(page))["site"][0]["rule"] if "8,315" in r.get("samples", ()))
    edited = parsed(web.post(address, data={"rules": draft(page).replace(rule["xpath"], "//em", 1)}))
    assert "no samples" in texts(edited, "#triples")[0] and "8315" not in texts(edited, "#triples")[0]
    assert "8,315" not in texts(edited, f"[data-attribute='{rule['attribute']}'] > .chips")[0]
