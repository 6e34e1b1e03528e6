"""The steps that cut values out of a node's text, and which steps are worth trying on a column."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from factmill.extractors.sites import kinds
from factmill.model.errors import suggest
from factmill.model.values import is_blank

_LOOSE_START = re.compile(r"^(?:[\s:：|,;»›>•·/)\]]|[-–—](?=\s))+")
_LOOSE_END = " :：|,;«»›>•·([-–—"
_NO_CENTS = re.compile(r"\d[.,][-–]{1,2}$")
_TOKEN = re.compile(r"\w+|\W")
_LABEL = re.compile(r"[^:：]{1,40}[:：](?![/\d])")
_BREAKS = (" | ", " - ", " – ", " — ", " · ", " • ", " » ", " > ", "; ", " (", " [", " #", ": ", " / ", ", ")
CONJUNCTIONS = (" and ", " & ")
"""These are also inside names, so they separate only values that are known."""
_LIST_SEPARATORS = (", ", "; ", " | ", " / ", " · ", " • ", ",", "/", "|", *CONJUNCTIONS)
_USUAL = 0.75


class Cleanup(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The steps run in this order. Separators left dangling at either end always go."""

    prefix: str = ""
    suffix: str = ""
    after: tuple[str, ...] = ()
    """Keep what follows each of these in turn. A text without them has no value."""
    before: tuple[str, ...] = ()
    """Keep what precedes the first of these."""
    pattern: str = ""
    """Keep each match of this regular expression, or of its first group."""
    find: str = ""
    """Keep the first value of this kind."""
    split: str = ""

    def __post_init__(self) -> None:
        if self.find and self.find not in kinds.KINDS:
            raise ValueError(f"unknown kind {self.find!r}: {suggest(self.find, kinds.KINDS)}")
        if "" in self.after or "" in self.before:
            raise ValueError("`after` and `before` cannot hold an empty text: remove it")
        try:
            re.compile(self.pattern)
        except re.error as error:
            raise ValueError(f"{self.pattern!r} is not a regular expression: {error}") from None


def trim(text: str) -> str:
    text = _LOOSE_START.sub("", text)
    # The dash of `7.600,-` stands for no cents, and shows which mark is the decimal one.
    whole_amount = _NO_CENTS.search(text) if text[-1:] in "-–" else None
    text = text if whole_amount else text.rstrip(_LOOSE_END)
    if text.endswith(")") and "(" not in text:
        return text[:-1]
    return text[1:-1] if text.startswith("(") and text.find(")") == len(text) - 1 else text


@lru_cache(maxsize=1 << 16)
def clean(cleanup: Cleanup, text: str) -> tuple[str, ...]:
    """The values in one node's text."""
    text = trim(text).removeprefix(cleanup.prefix).removesuffix(cleanup.suffix)
    if text == cleanup.prefix.rstrip(_LOOSE_END):
        return ()
    for separator in cleanup.after:
        text = text.partition(separator)[2]
    for separator in cleanup.before:
        text = text.partition(separator)[0]
    parts: Sequence[str] = [text]
    if cleanup.pattern:
        parts = [match[min(match.re.groups, 1)] or "" for match in re.finditer(cleanup.pattern, text)]
    if cleanup.find:
        parts = [found for part in parts for found in kinds.find(cleanup.find, part)[:1]]
    if cleanup.split:
        parts = [piece for part in parts for piece in _split(part, cleanup.split)]
    return tuple(value for value in map(trim, parts) if any(map(str.isalnum, value)) and not is_blank(value))


def _split(text: str, separator: str) -> list[str]:
    """A separator inside brackets separates nothing."""
    pieces: list[str] = []
    for piece in text.split(separator):
        if pieces and pieces[-1].count("(") > pieces[-1].count(")"):
            pieces[-1] += separator + piece
        else:
            pieces.append(piece)
    return pieces


def proposals(texts: Sequence[str], kind: str) -> list[Cleanup]:
    """Clean-ups to try on a column, the gentlest first. That one only drops a label."""
    trimmed = list(dict.fromkeys(map(trim, texts)))
    gentle = Cleanup(prefix=_shared_label(trimmed))
    bases = [gentle]
    if len(trimmed) > 2:
        prefix, suffix = _shared_end(trimmed, start=True) or gentle.prefix, _shared_end(trimmed, start=False)
        bases += [Cleanup(prefix), Cleanup(gentle.prefix, suffix), Cleanup(prefix, suffix)]
    found = list(dict.fromkeys(bases))
    for base in dict.fromkeys((gentle, bases[-1])):
        found += _cuts(base, [value for text in trimmed for value in clean(base, text)])
    return [*found, replace(gentle, find=kind)] if kind else found


def around(text: str, value: str) -> Iterator[Cleanup]:
    """Clean-ups that cut this very value out of this text by what stands on either side of it."""
    head, found, tail = trim(text).partition(value)
    if not found or not (head or tail):
        return
    # The punctuation alone, and then with the word beyond it.
    openings = [
        match[0] for pattern in (r"\W*$", r"[^\W\d]*\W*$") if (match := re.search(pattern, head[-40:]))
    ]
    closings = [match[0] for pattern in (r"\W*", r"\W*[^\W\d]*") if (match := re.match(pattern, tail[:40]))]
    for opening, closing in product(openings, closings):
        after = (opening,) * head.count(opening) if opening else ()
        if len(after) <= 3:
            yield Cleanup(after=after, before=(closing,) if closing else ())


def _usual(found: Sequence[str]) -> str:
    best, count = Counter(found).most_common(1)[0] if found else ("", 0)
    return best if count >= _USUAL * len(found) else ""


def _shared_label(texts: Sequence[str]) -> str:
    """With one distinct text, a colon is as likely to be part of a name, unless little precedes it."""
    label = _usual([match[0] if (match := _LABEL.match(text)) else "" for text in texts])
    return label if len(texts) > 1 or len(label.split()) < 3 else ""


def _shared_end(texts: Sequence[str], *, start: bool) -> str:
    """The words with which nearly all the texts start or end."""
    rows = [_TOKEN.findall(text)[:: 1 if start else -1] for text in texts]
    shared: list[str] = []
    while token := _usual(
        ["".join(row[len(shared) :][:1]) if row[: len(shared)] == shared else "" for row in rows]
    ):
        shared.append(token)
    # Only whole words go: "www." and "$" are parts of their values.
    while shared and not shared[-1].isspace():
        shared.pop()
    return "".join(shared if start else reversed(shared))


def _cuts(base: Cleanup, texts: Sequence[str]) -> Iterator[Cleanup]:
    def share(part: str) -> float:
        return sum(part in text for text in texts) / max(len(texts), 1)

    breaks = [separator for separator in _BREAKS if share(separator) >= 0.6]
    if len(texts) > 2:
        inner = dict.fromkeys(f" {word} " for word in texts[0].split()[1:-1] if word.rstrip(":").isalpha())
        breaks = [word for word in inner if share(word) >= 0.9][:2] + breaks
    if not breaks and all(len(text) < 24 and any(map(str.isdigit, text)) for text in texts):
        breaks = [separator for separator in ("/", " ") if share(separator) == 1][:1]
    for separator in breaks[:4]:
        yield replace(base, before=(separator,))
        yield replace(base, after=(separator,))
        for other in breaks[:4]:
            yield replace(base, after=(separator,), before=(other,))
        if (most := min(text.count(separator) for text in texts)) > 1:
            yield replace(base, after=(separator,) * most)
    if breaks and len(asides := tuple(s for s in _BREAKS[:11] if share(s))) > 1:
        yield replace(base, before=asides)
    present = [separator for separator in _LIST_SEPARATORS if share(separator)]
    for separator in present:
        if separator != separator.strip() or not any(separator in other != separator for other in present):
            yield replace(base, split=separator)
