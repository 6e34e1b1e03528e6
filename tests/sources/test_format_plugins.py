import json
import zipfile

import pytest

from factmill.engine.shipping import load_module
from factmill.model.errors import FactmillError
from factmill.sources.files import find_files
from factmill.sources.formats import document_kinds, formats_in, installed_formats
from factmill.sources.read import read_documents

PLUGIN = """
import io, zipfile
from factmill.model.document import Document
from factmill.sources.format import Format

class Notes(Format):
    name = "notes"
    endings = (".notes",)
    kinds = ("note",)

    def documents(self, record, origin, context):
        text = zipfile.ZipFile(io.BytesIO(record.data)).read("body").decode()
        yield Document("note", origin.name, text)
"""


@pytest.fixture
def notes(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.notes", "w") as archive:
        archive.writestr("body", "Orvin is deep")
    return tmp_path / "a.notes"


def test_a_plugin_file_adds_a_format_and_a_kind(notes):
    formats = formats_in(load_module("notes.py", PLUGIN), "notes.py")
    [document] = read_documents(find_files(notes, formats=formats))
    assert (document.kind, document.content) == ("note", "Orvin is deep")
    assert "note" in set(document_kinds(formats)) - set(document_kinds())


def test_an_installed_format_reaches_the_workers(notes, tmp_path, monkeypatch, cli):
    table = '"table", origin.name, [["Lake", "Depth"], ["Orvin", "412"], ["Myrrin", "97"]]'
    source = PLUGIN.replace('"note", origin.name, text', table).replace('"note"', '"table"')
    (tmp_path / "my_notes.py").write_text(source)
    (info := tmp_path / "my_notes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-notes\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[factmill.formats]\nnotes = my_notes:Notes\n")
    monkeypatch.syspath_prepend(tmp_path)
    installed_formats.cache_clear()
    try:
        assert cli("tables", "extract", notes, "--workers", 1, "-o", tmp_path / "o.jsonl").code == 0
    finally:
        installed_formats.cache_clear()
    assert "412" in [json.loads(line)["object"] for line in (tmp_path / "o.jsonl").read_text().splitlines()]


def test_a_slip_in_a_format_is_named():
    with pytest.raises(FactmillError, match="Notes needs a line like endings"):
        formats_in(load_module("notes.py", PLUGIN.replace('(".notes",)', '(".notes")')), "notes.py")
