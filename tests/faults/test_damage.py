"""A run after a power cut or a bad copy, and inputs that cannot be relied on."""

import os
import shutil

import pytest
from projects import words_project

from factmill.sources import files as input_files

EX = "http://ex.example/"
DAMAGES = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "holed": lambda data: data[: len(data) // 3] + bytes(len(data) // 3) + data[len(data) // 3 * 2 :],
}


def towns_project(folder):
    names = [f"{start}{end}" for start in ("Mar", "Ell", "Orv", "Tes") for end in ("low", "ery", "inia")]
    label, people = "<http://www.w3.org/2000/01/rdf-schema#label>", f"<{EX}population>"
    integer = "^^<http://www.w3.org/2001/XMLSchema#integer>"
    kb = [f'<{EX}{name}> {label} "{name}"@en .\n' for name in names]
    kb += [f'<{EX}{name}> {people} "{1000 + 37 * n}"{integer} .\n' for n, name in enumerate(names[:8])]
    (folder / "kb.nt").write_text("".join(kb))
    (folder / "in").mkdir()
    claims = [f'<{EX}{name}> {people} "{1000 + 37 * n}"{integer} .\n' for n, name in enumerate(names)]
    (folder / "in/a.nt").write_text("".join(claims))
    (folder / "in/b.nt").write_text("".join(claims[::2] * 60) + "a broken line\n")
    (folder / "factmill.toml").write_text('kb = ["kb.nt"]\n[[source]]\ninputs = "in"\nextractors = "rdf"\n')


@pytest.mark.parametrize("damage", DAMAGES)
def test_each_file_of_a_run_can_be_damaged_and_the_next_run_repairs_it(tmp_path, cli, damage):
    towns_project(tmp_path)
    out, good = tmp_path / "out", tmp_path / "good"

    def exports():
        return [cli("export", out, *options) for options in (("--with-kb", "--provenance"), ("--claims",))]

    assert cli("run", tmp_path).code == 0
    expected = [outcome.out for outcome in exports()]
    shutil.copytree(out, good)
    names = [file.relative_to(out) for file in sorted(out.rglob("*")) if file.is_file()]
    assert {"facts", "claims", "kb", "learned", ".work", "manifest.json"} <= {name.parts[0] for name in names}
    for name in names:
        shutil.rmtree(out)
        shutil.copytree(good, out)
        (out / name).write_bytes(DAMAGES[damage]((good / name).read_bytes()))
        for outcome, right in zip(exports(), expected, strict=True):
            told = outcome.code == 1 and outcome.err.count("\n") == 1 and name.name in outcome.err
            assert told or outcome.out == right, (name, outcome.err)
        rerun = cli("run", tmp_path)
        whole = (good / name).read_bytes()
        end = len(DAMAGES[damage](whole))
        # A cut between two lines cannot be told from a person's edit.
        if damage == "cut" and name.parts[0] == "learned" and b"\n" in whole[end - 1 : end + 1]:
            assert name.name in rerun.err
        else:
            assert (rerun.code, [outcome.out for outcome in exports()]) == (0, expected), (name, rerun.err)


def test_all_of_a_run_is_on_the_disk_before_its_manifest(tmp_path, cli, monkeypatch):
    synced, fsync = set(), os.fsync

    def noting(handle):
        if not (tmp_path / "out/manifest.json").exists():
            synced.add(os.fstat(handle).st_ino)
        fsync(handle)

    monkeypatch.setattr(os, "fsync", noting)
    towns_project(tmp_path)
    assert cli("run", tmp_path).code == 0
    kept = [path for path in (tmp_path / "out").rglob("*") if ".work" not in path.parts]
    assert [path for path in kept if path.stat().st_ino not in synced] == []


@pytest.mark.parametrize("event", ["changed", "removed", "grown"])
def test_an_input_that_changes_while_it_is_read_is_reported_and_read_again(tmp_path, cli, monkeypatch, event):
    right = f'<{EX}a> <{EX}p> "right" .\n'
    (file := tmp_path / "a.nt").write_text(right)
    (tmp_path / "factmill.toml").write_text('inputs = "a.nt"')
    digest = input_files.content_digest

    def then_disturb(path, **options):
        patch.undo()
        found = digest(path, **options)
        file.write_text(right.replace("right", "wrong") + "\n" * (event == "grown"))
        if event == "removed":
            file.unlink()
        return found

    with monkeypatch.context() as patch:
        patch.setattr(input_files, "content_digest", then_disturb)
        disturbed = cli("run", tmp_path)
    assert (disturbed.code, "changed while it was read" in disturbed.err) == (3, True)
    file.write_text(right)
    assert (cli("run", tmp_path).code, cli("export", tmp_path / "out").out) == (0, right)


def test_an_unreadable_folder_and_a_looping_link_cost_only_themselves(tmp_path, cli, monkeypatch):
    (tmp_path / "in/locked").mkdir(parents=True)
    (tmp_path / "in/a.nt").write_text(f'<{EX}a> <{EX}p> "1" .\n')
    (tmp_path / "in/self").symlink_to("self")
    (tmp_path / "factmill.toml").write_text('inputs = "in"')
    iterdir = type(tmp_path).iterdir

    def refusing(folder):  # Modes do not bind root.
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(type(tmp_path), "iterdir", refusing)
    done = cli("run", tmp_path)
    assert (done.code, "in/locked" in done.err, "in/self" in done.err) == (3, True, True)
    assert '"1"' in cli("export", tmp_path / "out").out


def test_a_second_project_does_not_replace_the_first_ones_run(tmp_path, cli):
    towns_project(tmp_path)
    (tmp_path / "trial.toml").write_text('inputs = "kb.nt"')
    assert cli("run", tmp_path).code == 0
    refused = cli("run", tmp_path / "trial.toml")
    assert (refused.code, "holds the run of factmill.toml" in refused.err) == (1, True)
    assert cli("run", tmp_path / "trial.toml", "--force").code == 0


def test_the_time_limit_holds_without_timer_signals(tmp_path, cli):
    project = words_project(tmp_path, ["a 1", "b 2 hang"])
    (tmp_path / "sitecustomize.py").write_text("import signal\ndel signal.setitimer\n")
    file = tmp_path / "factmill.toml"
    file.write_text("timeout = 1\n" + file.read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        outcome = cli("run", project, "--workers", 1)
    assert (outcome.code, "longer than the time limit" in outcome.err) == (3, True)
