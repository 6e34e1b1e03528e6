"""Every command's function is called in one way, and all that it names can be imported."""

import inspect
import typing

import pytest

import factmill
from factmill.project.starters import write_demo

FUNCTIONS = {name: value for name in factmill.__all__ if inspect.isfunction(value := getattr(factmill, name))}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    factmill.build_knowledge_base(folder / "wikidata.json", folder / "kb.sqlite")
    return folder


def classes_in(hint):
    if inspect.isclass(hint):
        yield hint
    for inner in typing.get_args(hint):
        yield from classes_in(inner)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_a_signature_names_is_public_and_no_engine_is_required(name):
    function = FUNCTIONS[name]
    public = {each: getattr(factmill, each) for each in factmill.__all__}
    hints = typing.get_type_hints(function, localns=public | {"GivenKb": factmill.KnowledgeBase})
    ours = {
        kind for hint in hints.values() for kind in classes_in(hint) if kind.__module__.startswith("factmill")
    }
    assert {kind.__name__ for kind in ours if kind not in public.values()} == set()
    engine = inspect.signature(function).parameters.get("engine")
    assert engine is None or engine.default is not engine.empty


def test_a_knowledge_base_is_a_path_or_an_object(demo, tmp_path):
    engine = factmill.Engine(factmill.Options(workers=0))
    calls = {
        "tables.nt": lambda kb, out: factmill.extract_tables(demo / "wiki", out, engine, kb=kb),
        "annotations.jsonl": lambda kb, out: factmill.annotate_tables(demo / "wiki", kb, out, engine),
        "fused.nt": lambda kb, out: factmill.fuse(
            demo / "towns.nq", out, engine, kb=kb, links=demo / "gold.nt"
        ),
        "wrapper.toml": lambda kb, out: factmill.learn_sites(demo / "site", out, engine, kb=kb),
        "links.jsonl": lambda kb, out: factmill.link_documents(demo / "crawl.warc", kb, out, engine),
    }
    for name, call in calls.items():
        call(str(demo / "kb.sqlite"), tmp_path / f"path-{name}")
        call(factmill.open_kb(demo / "kb.sqlite"), tmp_path / f"object-{name}")
        assert (tmp_path / f"path-{name}").read_text() == (tmp_path / f"object-{name}").read_text() != ""


def test_one_page_gives_objects_without_a_file(demo):
    html = (demo / "wiki" / "lakes.html").read_text() + "<p>Many walk from Marlowe Quay to Lake Orvin.</p>"
    page, kb = factmill.WebPage(html), demo / "kb.sqlite"
    [table] = page.tables()
    assert "Lake Orvin" in table.values(0)
    assert [block.table for block in page.records() if block.kind == "table"] == [table]
    assert "Marlowe Quay" in [page.text[link.start : link.end] for link in page.links(kb)]
    claims = page.claims(kb)
    assert any(claim.locator.startswith("table=0;") for claim in claims)
    assert "mentions" not in {claim.dataset for claim in claims}
    with pytest.raises(factmill.UsageError, match="did you mean"):
        page.claims(kb, rule="rules.toml")


def test_inputs_may_be_a_generator_and_a_projects_kb_an_object(demo, tmp_path):
    engine = factmill.Engine(factmill.Options(workers=0))
    assert factmill.show_tables((demo / "wiki").glob("*.html"), tmp_path / "shown.jsonl", engine).used == 2
    kb = factmill.open_kb(demo / "kb.sqlite")
    project = factmill.Project.from_settings(kb=kb, inputs=demo / "towns.nq", output=tmp_path / "out")
    assert factmill.run(project, workers=0).kb.fingerprint == kb.fingerprint


def test_a_report_cannot_replace_the_output(demo, tmp_path):
    with pytest.raises(factmill.UsageError, match="also the output"):
        factmill.extract_tables(demo / "wiki", tmp_path / "a.jsonl", report=tmp_path / "a.jsonl")
