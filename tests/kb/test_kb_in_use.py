"""A knowledge base that is replaced while a command uses it."""

import shutil

import pytest

from factmill.kb.build import build_kb
from factmill.model.claim import literal
from factmill.model.errors import FactmillError
from factmill.model.vocab import RDFS_LABEL

E = "http://e.example/"


@pytest.fixture
def used(tmp_path):
    build_kb([literal(E + "b", RDFS_LABEL, "Other")], tmp_path / "other.sqlite")
    kb = build_kb([literal(E + name, RDFS_LABEL, name.upper()) for name in "ab"], tmp_path / "kb.sqlite")
    assert kb.labels([E + "a"]) == {E + "a": "A"}
    return kb


def test_one_that_is_copied_over_stops_with_a_message(used, tmp_path):
    shutil.copy2(tmp_path / "other.sqlite", tmp_path / "kb.sqlite")
    with pytest.raises(FactmillError, match="run the command again"):
        used.labels([E + "b"])


def test_one_that_is_moved_over_is_read_to_the_end(used, tmp_path):
    (tmp_path / "other.sqlite").replace(tmp_path / "kb.sqlite")
    assert used.labels([E + "b"]) == {E + "b": "B"}
