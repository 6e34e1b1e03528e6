"""Site records against gold values, by page and by value."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from factmill.model.errors import FactmillError
from factmill.report.score.base import Score, read_records

_WITHIN_FIGURES = r"(?<=\d)[.,:/](?=\d)"
_SIGNS = r"(?<=[^\W\d_])(?:\+\+|[+#])(?!\w)|(?<![\w)\s])[-−](?=\d)|^[-−](?=\d)|[$€£¥%]"
_KEPT = re.compile(rf"[^\W_]|{_WITHIN_FIGURES}|{_SIGNS}")
_LABEL = re.compile(r"[^:：]{0,40}[:：]\s*")


class Answer(NamedTuple):
    value: str
    """Its `key`."""
    node: str
    """The key of the text that it was cut from, if the value is what that text says. Otherwise empty."""


def key(text: str) -> str:
    """Without case, spaces or punctuation, but for the marks that change a number or a name."""
    return "".join(_KEPT.findall(unicodedata.normalize("NFKC", html.unescape(text)).casefold()))


def answer(item: Any) -> Answer:
    """Gold is often a whole text, `ISBN: 123` or `Ada Falk (author)`, which its chief part matches."""
    value, text = map(
        str, (item.get("value", ""), item.get("text", "")) if isinstance(item, dict) else (item, item)
    )
    return Answer(key(value), key(text) if _is_chief_part(value, text) else "")


def _is_chief_part(value: str, text: str) -> bool:
    """It is whole words or numbers of the text: the first after any label, those in brackets, or most."""
    label = _LABEL.match(text)
    starts = (text, text[label.end() :]) if label else (text,)
    whole_words = re.compile(rf"\W*{re.escape(value)}(?!\w|[.,]\d)")
    is_most = 2 * len(key(value)) > len(key(text)) and re.search(rf"(?:^|\s){whole_words.pattern}", text)
    return bool(key(value)) and bool(is_most or f"({value})" in text or any(map(whole_words.match, starts)))


def score(output: Path, gold: Path) -> list[Score]:
    """For each attribute, over the pages of the gold file."""
    answers: dict[str, list[dict[str, list[Answer]]]] = {}
    for place, record in read_records(output):
        parts = PurePosixPath(str(record.get("document", ""))).parts
        for start in range(len(parts)):
            answers.setdefault("/".join(parts[start:]), []).append(_answers(record, place))
    pages = []
    for place, record in read_records(gold):
        name = str(record.get("page") or record.get("document") or "")
        found = answers.get(name) or answers.get(str(PurePosixPath(name))) or [{}]
        if len(found) > 1:
            raise FactmillError(
                f"{place}: {len(found)} documents are called {name!r}; score one site at a time"
            )
        pages.append(
            (found[0], {a: {value for value, _ in each} for a, each in _answers(record, place).items()})
        )
    return scores(pages)


def _answers(record: Mapping[str, Any], place: str) -> dict[str, list[Answer]]:
    if not isinstance(record.get("values"), dict):
        raise FactmillError(
            f'{place}: "values" is missing; write {{"page": …, "values": {{attribute: [value]}}}}'
        )
    listed = {a: each if isinstance(each, list) else [each] for a, each in record["values"].items()}
    return {attribute: [answer(item) for item in items if item] for attribute, items in listed.items()}


def scores(pages: Sequence[tuple[Mapping[str, Sequence[Answer]], Mapping[str, set[str]]]]) -> list[Score]:
    """A score by page for each attribute, and one by value where some page has several gold values."""
    found = []
    for attribute in sorted({attribute for _, gold in pages for attribute in gold}):
        pairs = [(answers.get(attribute, ()), gold.get(attribute, set())) for answers, gold in pages]
        found.append(_by_page(attribute, pairs))
        if any(len(gold) > 1 for _, gold in pairs):
            found.append(_by_value(f"{attribute} (values)", pairs))
    return found


def _by_page(name: str, pairs: Sequence[tuple[Sequence[Answer], set[str]]]) -> Score:
    hits = sum(bool(answers) and not gold.isdisjoint(answers[0]) for answers, gold in pairs)
    return Score(name, hits, sum(bool(answers) for answers, _ in pairs), sum(bool(gold) for _, gold in pairs))


def _by_value(name: str, pairs: Iterable[tuple[Sequence[Answer], set[str]]]) -> Score:
    correct = found = expected = 0
    for answers, gold in pairs:
        keys = {text if value not in gold and text in gold else value for value, text in answers}
        correct, found, expected = correct + len(keys & gold), found + len(keys), expected + len(gold)
    return Score(name, correct, found, expected)
