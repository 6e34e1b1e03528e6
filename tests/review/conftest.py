import shutil

import pytest
from towns import write_project

import factmill


@pytest.fixture(scope="session")
def finished_towns(tmp_path_factory):
    folder = tmp_path_factory.mktemp("towns")
    write_project(folder)
    factmill.run(folder, workers=0)
    return folder


@pytest.fixture
def towns(finished_towns, tmp_path, monkeypatch):
    """The working folder is a copy of the project, with its run."""
    shutil.copytree(finished_towns, tmp_path / "towns")
    monkeypatch.chdir(tmp_path / "towns")
    return tmp_path / "towns"


@pytest.fixture
def ok(cli):
    """Runs a command that has to succeed, and gives all that it printed."""

    def invoke(*arguments):
        outcome = cli(*arguments)
        assert outcome.code == 0, outcome.err
        return outcome.out + outcome.err

    return invoke
