"""Sparing Typer's check of plain values must change neither what is taken nor what is refused."""

import subprocess
import sys
from enum import StrEnum
from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

from factmill.cli.plain_values import spare_plain_values


class Profile(StrEnum):
    truthy = "truthy"
    full = "full"


def outcome(arguments):
    app = typer.Typer(rich_markup_mode=None)

    @app.command()
    def command(
        inputs: list[str],
        ids: list[str] | None = None,
        output: str | None = None,
        workers: Annotated[int | None, typer.Option(min=1)] = None,
        port: Annotated[int, typer.Option(max=9)] = 1,
        profile: Profile = Profile.truthy,
    ):
        print(ascii((inputs, ids, output, workers, port, profile)))

    result = CliRunner().invoke(app, arguments)
    return result.exit_code, result.output


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["a", "é b"], 0),
        (["a\tb", "--ids", "Q1", "--ids", "", "--output", "-"], 0),
        (["a", "--workers", "02", "--profile", "full"], 0),
        (["a", "--workers", "0"], 2),
        (["a", "--workers", "two"], 2),
        (["a", "--port", "10"], 2),
        (["a", "--profile", "other"], 2),
        ([], 2),
    ],
)
def test_values_are_taken_and_refused_as_by_typer_alone(arguments, status, monkeypatch):
    alone = outcome(arguments)
    # So that the hook is put back after the test.
    monkeypatch.setattr(typer.core, "build_runtime_param", typer.core.build_runtime_param)
    spare_plain_values()
    assert outcome(arguments) == alone
    assert alone[0] == status


def test_a_command_with_plain_values_loads_no_pydantic(tmp_path):
    (page := tmp_path / "page.html").write_text("<table><tr><td>Lyon</table>")
    program = "from factmill.cli.main import main; main()"
    arguments = ["tables", "show", "--all", page, "--workers", "1"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", program, *arguments], capture_output=True, text=True
    )
    assert "Lyon" in done.stdout
    assert "typer" in done.stderr and "pydantic" not in done.stderr
