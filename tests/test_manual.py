"""The manual's examples run, in order, in the demo's folder, and what it names exists."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import fields

import factmill
from factmill.pipeline.config import ProjectKeys, SourceKeys
from factmill.project.starters import write_demo

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text() for page in sorted((ROOT / "docs").glob("*.md"))}
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.M | re.S)
OWN_TEST = {"plugins.md"}
"""Its examples are files to save, which the tutorial's test does."""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    factmill.run(write_demo(folder), workers=0)
    return folder


@pytest.mark.parametrize(
    "name", [n for n, text in PAGES.items() if EXAMPLE.search(text) and n not in OWN_TEST]
)
def test_the_examples_run(name, demo, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "demo")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "FACTMILL_WORKERS": "0"}
    for language, code in EXAMPLE.findall(PAGES[name]):
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        assert "Warning: " not in re.sub(r"(?m)^Warning: .*", "", done.stderr)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    for folder, text in [(ROOT, readme), *((ROOT / "docs", text) for text in PAGES.values())]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (folder / target).exists(), target
    assert [name for name in PAGES if f"docs/{name}" not in readme] == []


def test_every_key_of_the_project_file_is_described():
    for key in (*fields(ProjectKeys), *fields(SourceKeys)):
        assert re.search(rf"\| `\[*{key.name}\]*`", PAGES["projects.md"]), key.name


def test_every_public_name_imports():
    for name in factmill.__all__:
        assert getattr(factmill, name)
