"""`review` and its commands."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factmill.cli.common import say
from factmill.model.errors import UsageError

if TYPE_CHECKING:
    from factmill.model.decision import Decision
    from factmill.project.review import Review

_USUAL = Path("factmill.toml")
_TOLD = 10

ProjectFile = Annotated[
    Path, typer.Option("--project", metavar="FILE", help="The project file, or its folder.")
]
Subject = Annotated[str, typer.Argument(metavar="SUBJECT", help="An IRI, a prefixed name or a label.")]
Property = Annotated[str, typer.Argument(metavar="PROPERTY", help="An IRI, a prefixed name or a label.")]
Value = Annotated[
    str, typer.Argument(metavar="VALUE", help="A number, a date, a text, or an entity's name or IRI.")
]
Time = Annotated[
    str, typer.Option("--time", metavar="WHEN", help="When it holds: 2011, 1990/1995 or 1990/..")
]
Note = Annotated[str, typer.Option("--note", metavar="TEXT", help="Why; it is kept with the decision.")]
Anyway = Annotated[bool, typer.Option("--anyway", help="Even if no source states this value.")]
Source = Annotated[str, typer.Option("--source", metavar="NAME", help="Only in this source.")]
Nothing = Annotated[bool, typer.Option("--nothing", help="It means nothing: drop what was read from it.")]


def register(app: typer.Typer) -> None:
    review = typer.Typer(
        no_args_is_help=True, rich_markup_mode=None, help="Accept, reject and correct what a run found."
    )
    # A value may be negative, and is then no option.
    for name, command in (("accept", accept), ("reject", reject), ("set", set_)):
        review.command(name, context_settings={"ignore_unknown_options": True})(command)
    for other in (same, different, name_, field, queue, import_, list_, undo):
        review.command(other.__name__.rstrip("_"))(other)
    app.add_typer(review, name="review")


def accept(
    subject: Subject,
    property: Property,
    value: Value,
    time: Time = "",
    note: Note = "",
    anyway: Anyway = False,
    project: ProjectFile = _USUAL,
) -> None:
    """Make a stated value a fact, whatever its confidence and its rivals."""
    review = _open(project)
    _tell(review, review.accept(subject, property, value, time=time, note=note, anyway=anyway))


def reject(
    subject: Subject,
    property: Property,
    value: Value,
    time: Time = "",
    note: Note = "",
    anyway: Anyway = False,
    project: ProjectFile = _USUAL,
) -> None:
    """Keep a wrong value out of the graph."""
    review = _open(project)
    _tell(review, review.reject(subject, property, value, time=time, note=note, anyway=anyway))


def set_(
    subject: Subject,
    property: Property,
    value: Value,
    time: Time = "",
    note: Note = "",
    project: ProjectFile = _USUAL,
) -> None:
    """Give a subject this value of a property, and no other."""
    review = _open(project)
    _tell(review, review.set(subject, property, value, time=time, note=note))


def same(one: Subject, other: Subject, note: Note = "", project: ProjectFile = _USUAL) -> None:
    """Say that two subjects are one thing."""
    review = _open(project)
    _tell(review, review.same(one, other, note=note))


def different(one: Subject, other: Subject, note: Note = "", project: ProjectFile = _USUAL) -> None:
    """Say that two subjects are not one thing."""
    review = _open(project)
    _tell(review, review.different(one, other, note=note))


def name_(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As the pages write it.")],
    entity: Annotated[
        str | None, typer.Argument(metavar="[ENTITY]", help="An IRI, a prefixed name or a label.")
    ] = None,
    nothing: Nothing = False,
    source: Source = "",
    note: Note = "",
    project: ProjectFile = _USUAL,
) -> None:
    """Say which entity a name means."""
    if nothing == (entity is not None):
        raise UsageError("give either an ENTITY or --nothing")
    review = _open(project)
    _tell(review, review.name(name, entity, source=source, note=note))


def field(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="A column's header or a field's label.")],
    property: Annotated[
        str | None, typer.Argument(metavar="[PROPERTY]", help="An IRI, a prefixed name or a label.")
    ] = None,
    nothing: Nothing = False,
    source: Source = "",
    note: Note = "",
    project: ProjectFile = _USUAL,
) -> None:
    """Say which property a column or field means."""
    if nothing == (property is not None):
        raise UsageError("give either a PROPERTY or --nothing")
    review = _open(project)
    added = review.field(label, property, source=source, note=note)
    if any(decision.adopt for decision in added):
        say("This field gave no claims so far, so the next run reads the pages again.")
    _tell(review, added)


def queue(
    limit: Annotated[int, typer.Option("--limit", min=1, metavar="N", help="How many facts.")] = 20,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a sheet (.csv, .tsv or .xlsx) with a column for verdicts.",
        ),
    ] = None,
    ask: Annotated[bool, typer.Option("--ask", help="Ask for a verdict on each in turn.")] = False,
    project: ProjectFile = _USUAL,
) -> None:
    """Show the facts whose verdicts would settle most."""
    from factmill.report.terminal import printable

    review = _open(project)
    if ask and output:
        raise UsageError("--ask takes the verdicts here, and --output in a sheet: choose one")
    if ask:
        _tell(review, _ask(review, limit))
    elif output:
        count = review.write_sheet(output, limit=limit)
        say(f"Wrote {count:,} facts to {output}. Fill in its verdicts, then: factmill review import {output}")
    else:
        waiting = review.queue()
        for number, lines in enumerate(review.shown(waiting.questions(limit)), 1):
            print(printable(f"{number:>3}. " + "\n     ".join(lines)))
        say(
            f"Facts to review: {len(waiting):,}."
            + " To judge them in this order, add --ask or -o FILE.csv" * bool(waiting)
        )


def _ask(review: "Review", limit: int) -> list["Decision"]:
    """Each answer is stored at once, and the next question depends on it."""
    added: list[Decision] = []
    seen: set[str] = set()
    while len(seen) < limit:
        question = next((q for q in review.queue().questions(len(seen) + 1) if q.fact.id not in seen), None)
        if question is None:
            break
        seen.add(question.fact.id)
        say("", *review.shown([question])[0])
        answer = "?"
        while answer not in ("a", "r", "s", "q"):
            print("[a]ccept, [r]eject, [s]kip or [q]uit? ", end="", file=sys.stderr, flush=True)
            line = sys.stdin.readline()
            answer = line.strip()[:1].lower() if line else "q"
        if answer == "q":
            break
        if answer != "s":
            added += review.judge([question.fact], "accept" if answer == "a" else "reject", asked=True)
    return added


def import_(
    sheet: Annotated[
        str, typer.Argument(metavar="FILE", help="Exported facts, with a column called verdict.")
    ],
    note: Note = "",
    project: ProjectFile = _USUAL,
) -> None:
    """Take the verdicts from a sheet of facts."""
    review = _open(project)
    _tell(review, review.read_sheet(sheet, note=note))


def list_(project: ProjectFile = _USUAL) -> None:
    """List the decisions, and whether each still applies."""
    from factmill.pipeline.review.wording import headline
    from factmill.report.terminal import printable

    listed = _open(project).decisions()
    for decision, state in listed:
        made = decision.made.date() if decision.made else " " * 10
        note = f"  # {' '.join(decision.note.split())}" if decision.note else ""
        print(printable(f"{decision.id}  {made}  {headline(decision)}  [{state}]{note}"))
    if not listed:
        say("There are no decisions yet. `factmill review queue` shows where to start.")


def undo(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Default: those of the last command.")
    ] = None,
    project: ProjectFile = _USUAL,
) -> None:
    """Withdraw decisions."""
    review = _open(project)
    _tell(review, review.undo(*ids or ()), "Undone")


def _open(project: Path) -> "Review":
    from factmill.project.review import Review

    return Review(project)


def _tell(review: "Review", decisions: Sequence["Decision"], done: str = "Decided") -> None:
    import shlex

    from factmill.pipeline.review.wording import headline

    say(*(f"{done}: {headline(decision)} ({decision.id})" for decision in decisions[:_TOLD]))
    if len(decisions) > _TOLD:
        say(f"and {len(decisions) - _TOLD:,} more")
    if not decisions:
        say("Nothing new was decided.")
    if review.pending():
        project = "" if Path(review.project.name) == _USUAL else f" {shlex.quote(review.project.name)}"
        say(f"Kept in {review.file.path}. To apply: factmill run{project}")
