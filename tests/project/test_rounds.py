"""A project of only a knowledge base and inputs, run again as its files and its knowledge base change."""

import shutil

import pytest
from projects import exported

import factmill
from factmill.kb.open import open_kb
from factmill.project.starters import DEMO

PROJECT = 'kb = "kb.sqlite"\n[[source]]\ninputs = ["wiki/", "site/", "crawl.warc", "towns.nq"]\n'


@pytest.fixture
def folder(tmp_path, cli):
    folder = shutil.copytree(DEMO, tmp_path / "project")
    (folder / "factmill.toml").write_text(PROJECT)
    assert cli("kb", "build", folder / "wikidata.json", "-o", folder / "kb.sqlite").code == 0
    return folder


def test_what_was_added_to_the_kb_is_not_new_again(folder, cli):
    factmill.run(folder, workers=0).export(folder / "new.nt", new=True)
    first = set((folder / "new.nt").read_text().splitlines())
    assert any("P1082" in line for line in first)
    assert not any("anchorOf" in line for line in first)
    assert cli("kb", "add", folder / "kb.sqlite", folder / "new.nt").code == 0
    factmill.run(folder, workers=0).export(folder / "new.nt", new=True)
    assert first.isdisjoint((folder / "new.nt").read_text().splitlines())
    kb = open_kb(folder / "kb.sqlite")
    town = "http://www.wikidata.org/entity/Q900000021"
    assert not [iri for iri in kb.backlinks([town]).get(town, ()) if "#char=" in iri]


def test_an_added_page_alone_is_read_and_the_result_equals_a_clean_run(folder, tmp_path):
    page = folder / "site" / "kestwick.html"
    aside = page.rename(tmp_path / page.name)
    factmill.run(folder, workers=0)
    aside.rename(page)
    summary = factmill.run(folder, workers=0).summary
    assert summary.read - summary.reused == 1
    updated = exported(folder / "out", tmp_path)
    shutil.rmtree(folder / "out" / ".work")
    factmill.run(folder, workers=0)
    assert exported(folder / "out", tmp_path) == updated


def test_relearning_says_that_it_keeps_an_edited_wrapper(folder, cli):
    (folder / "factmill.toml").write_text('kb = "kb.sqlite"\ninputs = "site/"\n')
    cli("run", folder)
    wrapper = folder / "out" / "learned" / "sites.toml"
    wrapper.write_text(edited := wrapper.read_text() + "# mine\n")
    assert "learned/sites.toml was edited" in cli("run", folder, "--relearn").err
    assert wrapper.read_text() == edited


def test_a_second_run_with_workers_reads_nothing_again(folder):
    (folder / "factmill.toml").write_text('kb = "kb.sqlite"\ninputs = ["companion/", "site/"]\n')
    factmill.run(folder, workers=1)
    summary = factmill.run(folder, workers=1).summary
    assert summary.reused == summary.read
