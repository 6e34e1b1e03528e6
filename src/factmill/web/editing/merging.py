"""Joining a draft of a TOML file with what was saved over the file meanwhile."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

_SECTION = re.compile(r"^(?=\[\[?[A-Za-z][\w.]*\]\]?[ \t]*(?:#.*)?$)", re.M)
_SET_ASIDE = "# This was saved elsewhere while you were changing the same part. Keep what you want of it."


class Merged(NamedTuple):
    text: str
    clashed: bool


def sections(text: str) -> list[str]:
    """What stands before the first table, and then each table."""
    return [part.strip() for part in _SECTION.split(text)]


def joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def merge(base: str, draft: str, saved: str) -> Merged:
    """Both began as `base`. Where both changed a section, the saved one becomes a comment."""
    if saved in (base, draft) or draft == base:
        return Merged(saved if draft == base else draft, False)
    old = sections(base)
    (my_forms, my_additions), (their_forms, their_additions) = (
        _changes(old, text) for text in (draft, saved)
    )
    parts, clashed = [], False
    for n, (before, mine, theirs) in enumerate(zip(old, my_forms, their_forms, strict=True)):
        parts.append(theirs if mine == before else mine)
        if before not in (mine, theirs) and mine != theirs:
            clashed = True
            parts.append(
                "\n".join([_SET_ASIDE, *(f"# {line}" for line in theirs.splitlines() or ["(deleted)"])])
            )
        parts += [*my_additions[n], *(part for part in their_additions[n] if part not in my_additions[n])]
    return Merged(joined(parts), clashed)


def _changes(old: list[str], text: str) -> tuple[list[str], list[list[str]]]:
    """For each old section: what it is now, which is empty if it is gone, and what was put after it."""
    head, *new = sections(text)
    forms = [head, *old[1:]]
    additions: list[list[str]] = [[] for _ in old]
    for kind, start, end, new_start, new_end in SequenceMatcher(
        None, old[1:], new, autojunk=False
    ).get_opcodes():
        if kind != "equal":
            own, gone = new[new_start:new_end], end - start
            forms[start + 1 : end + 1] = (own + [""] * gone)[:gone]
            additions[end] += own[gone:]
    return forms, additions
