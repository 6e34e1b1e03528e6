"""The file of a person's decisions. It only grows, so comments survive and nothing is ever lost."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import tomli_w
from msgspec import Struct, structs

from factmill.model import values
from factmill.model.decision import ON_FACTS, Decision, Kind, not_undone, standing
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import compact, expand, is_resource
from factmill.model.period import period
from factmill.model.vocab import RDF_LANG_STRING, XSD_STRING
from factmill.store.files import replacing
from factmill.store.text import read_text
from factmill.store.toml import parse_toml

FORMAT_VERSION = 1

_HEADING = f"""\
# Decisions made with `factmill review`. Every run of the project obeys them. Keep this file with the project.
# Of two decisions on the same matter, the lower one holds. You may edit, add and delete entries.

format = {FORMAT_VERSION}
"""
_WAIT_SECONDS = 30
_NEEDED = {
    **dict.fromkeys(ON_FACTS, ("subject", "property", "value")),
    **dict.fromkeys(("same", "different"), ("subject", "other")),
    "name": ("name",),
    "field": ("field",),
    "undo": ("undoes",),
}
_IRIS = ("subject", "property", "datatype", "unit", "entity")


class _Entry(Struct, kw_only=True, forbid_unknown_fields=True):
    """A decision as the file has it."""

    id: str = ""
    kind: Kind
    about: str = ""
    subject: str = ""
    other: str = ""
    property: str = ""
    value: Any = ""
    datatype: str = ""
    language: str = ""
    unit: str = ""
    precision: int | None = None
    time: Any = ""
    name: str = ""
    entity: str = ""
    field: str = ""
    source: str = ""
    adopt: bool = False
    undoes: str = ""
    asked: bool = False
    note: str = ""
    made: Any = None

    def __post_init__(self) -> None:
        for key in _NEEDED[self.kind]:
            if getattr(self, key) == "":
                raise ValueError(f"the key {key!r} is missing: add it")
        for key in (*_IRIS, "other"):
            setattr(self, key, getattr(self, key) and _iri(getattr(self, key)))
        self.time = period(_text(self.time)).scope
        self.made = _moment(self.made) if self.made else None
        if self.kind in ON_FACTS:
            self._read_value()

    def _read_value(self) -> None:
        """One that was typed in may lack its datatype."""
        text = self.value = _text(self.value)
        if self.language:
            self.datatype = RDF_LANG_STRING
        if self.datatype:
            return
        with suppress(ValueError):
            self.value = _iri(text)
            return
        value = values.parse(text, "en", unit=self.unit)
        term = (value and values.write(value)) or values.Term(text, XSD_STRING)
        self.value, self.datatype, self.unit = term.object, term.datatype, term.unit

    def decision(self) -> Decision:
        fields = {key: value for key, value in structs.asdict(self).items() if key not in _OWN_KEYS}
        return Decision(**fields, object=self.other or self.value, scope=self.time).with_id()


_OWN_KEYS = ("value", "other", "time")


class _File(Struct, forbid_unknown_fields=True):
    format: int = FORMAT_VERSION
    decision: list[_Entry] = []


def _iri(text: str) -> str:
    return text if text.startswith("_:") and is_resource(text) else expand(text)


def _text(value: object) -> str:
    """TOML reads what is typed without quotes as a number, a date or a truth value."""
    if isinstance(value, list | dict):
        raise ValueError("give one value in each entry, in quotes")
    if isinstance(value, date):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)


def _moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(_text(value))
    except ValueError:
        raise ValueError(
            f"{value!r} is not a time: write made = 2024-05-01T12:00:00Z, or leave it out"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _entry_text(decision: Decision) -> str:
    keys = structs.asdict(decision) | {"time": decision.scope}
    keys |= {key: compact(keys[key]) for key in _IRIS}
    said = decision.object if decision.datatype else compact(decision.object)
    keys["value" if decision.kind in ON_FACTS else "other"] = said
    given = {key: keys[key] for key in _Entry.__struct_fields__ if keys.get(key) not in (None, "", False)}
    if decision.precision is not None:
        given["precision"] = decision.precision
    assert decision.made
    del given["made"]
    made = decision.made.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return f"\n[[decision]]\n{tomli_w.dumps(given)}made = {made}\n"


def decisions_path(project_file: str | os.PathLike[str]) -> Path:
    """`factmill.decisions.toml` for `factmill.toml`, so that two projects in a folder stay apart."""
    return Path(project_file).with_suffix(".decisions.toml")


class DecisionsFile:
    """Any number of threads and processes may read and write it at once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def log(self) -> list[Decision]:
        """Every entry, oldest first."""
        return self._parse(self._text())

    def standing(self) -> list[Decision]:
        return standing(self.log())

    def add(self, decisions: Iterable[Decision]) -> list[Decision]:
        """Store them, all or none, as one step to undo. Returns the ones that were not standing already."""
        wanted = list(decisions)

        def unsaid(log: list[Decision]) -> list[Decision]:
            said = {(d.content(), note) for d in standing(log) for note in (d.note, "")}
            return [d for d in dict.fromkeys(wanted) if (d.content(), d.note) not in said]

        return self._append(unsaid)

    def undo(self, *ids: str) -> list[Decision]:
        """Withdraw these decisions, or with no ids those of the last step. Returns them."""
        chosen: list[Decision] = []

        def withdrawals(log: list[Decision]) -> list[Decision]:
            chosen.extend(self._to_undo(not_undone(log), ids))
            return [Decision(kind="undo", undoes=d.id, about=d.about) for d in chosen]

        self._append(withdrawals)
        return chosen

    def _to_undo(self, live: list[Decision], ids: Sequence[str]) -> list[Decision]:
        if not live:
            raise FactmillError(f"{self.path}: there is no decision to undo")
        if not ids:
            return [d for d in live if d.made == live[-1].made] if live[-1].made else live[-1:]
        by_id = {decision.id: decision for decision in live}
        for id in ids:
            if id not in by_id:
                hint = suggest(id, by_id) if len(by_id) < 5 else "`factmill review list` shows their ids"
                raise FactmillError(f"{self.path} has no standing decision {id}: {hint}")
        return [by_id[id] for id in dict.fromkeys(ids)]

    def _append(self, choose: Callable[[list[Decision]], list[Decision]]) -> list[Decision]:
        from filelock import FileLock, Timeout

        path = Path(os.path.realpath(self.path))
        try:
            with FileLock(path.with_name(f".{path.name}.lock"), timeout=_WAIT_SECONDS):
                text = self._text()
                log = self._parse(text)
                made = _now_after(log)
                added = [structs.replace(d, made=made, id="").with_id() for d in choose(log)]
                if added:
                    text = (text.rstrip("\n") + "\n" if text.strip() else _HEADING) + "".join(
                        map(_entry_text, added)
                    )
                    self._parse(text)  # Nothing is stored that the next run could not read.
                    with replacing(path, durable=True) as stream:
                        stream.write(text.encode())
                return added
        except Timeout:
            raise FactmillError(f"{self.path}: another factmill is writing here; try again") from None

    def _text(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def _parse(self, text: str) -> list[Decision]:
        entries = parse_toml(text, _File, str(self.path), FORMAT_VERSION).decision
        return [entry.decision() for entry in entries]


def _now_after(log: list[Decision]) -> datetime:
    """Each step has a time of its own, by which its decisions are undone together."""
    now, taken = datetime.now(UTC), {decision.made for decision in log}
    now = now.replace(microsecond=now.microsecond // 1000 * 1000)
    while now in taken:
        now += timedelta(milliseconds=1)
    return now
