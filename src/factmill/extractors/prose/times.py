"""When a sentence says that a statement holds: "from 1946 to 1950", "since 1990", "in the 2011 census"."""

from collections.abc import Iterator
from typing import NamedTuple

from factmill.extractors.prose.sentence import DATE, End, Sentence
from factmill.extractors.prose.wording import Phrases, Wording
from factmill.model.period import Period, is_scope

_NEAR = 4
"""The most tokens between a time and the end that it belongs to."""
_BREAKS = frozenset(",;:，")


class _Stated(NamedTuple):
    first: int
    last: int
    """The places of its tokens, the words that introduce it included."""
    period: Period


def stated_time(sentence: Sentence, subject: End, value: End, wording: Wording, *, points: bool) -> str:
    """The scope of a statement, or "". Without `points`, only an interval counts."""
    if value.kind == DATE or f"<{DATE}>" not in sentence.tokens:
        return ""
    tokens = sentence.tokens
    earlier, later = sorted((subject.place, value.place))
    is_number = value.way == "value"
    others = [
        end.place for end in sentence.ends if end.way == "name" and end is not subject and end is not value
    ]
    following, preceding = [], []
    for stated in _stated(sentence, wording):
        bracketed = tokens[stated.first - 1] == "("
        if (stated.period.point and not points) or not is_scope(stated.period.scope):
            continue
        if stated.first > later:
            gap = tokens[later + 1 : stated.first]
            # The years in brackets after a person's name are those of a life.
            is_life = bracketed and (value if value.place == later else subject).person is not False
            if len(gap) <= (2 * _NEAR if is_number else 1) and not _is_cut(gap, wording) and not is_life:
                following.append(stated)
        elif stated.first == 0 or (is_number and _opens(tokens, stated, wording)):
            # An opening time belongs to the first statement, not to one that a later time or clause brings.
            between = tokens[stated.last + 1 : later]
            if (
                f"<{DATE}>" not in between
                and "," not in between[_NEAR:]
                and not wording.aside.places(between)
            ):
                preceding.append(stated)
        elif stated.last < later and not bracketed and not _is_cut(tokens[stated.last + 1 : later], wording):
            is_inside = stated.first > earlier and not any(earlier < place < later for place in others)
            if later - stated.last <= _NEAR + 1 and (is_inside or is_number):
                preceding.append(stated)
    return next((stated.period.scope for stated in [*following, *reversed(preceding)]), "")


def _is_cut(gap: list[str], wording: Wording) -> bool:
    return not (_BREAKS.isdisjoint(gap) and wording.conjunctions.isdisjoint(gap))


def _opens(tokens: list[str], stated: _Stated, wording: Wording) -> bool:
    """As in "As of the 2010 census, …", but not "Founded in 1850, …"."""
    before = tokens[: stated.first]
    return len(before) <= _NEAR + 2 and any(phrase[0] == 0 for phrase in wording.at.places(before))


def _stated(sentence: Sentence, wording: Wording) -> Iterator[_Stated]:
    tokens = sentence.tokens
    dates = [end for end in sentence.ends if end.kind == DATE]

    def led_by(phrases: Phrases, date: End) -> int:
        return phrases.closing(tokens[: date.place])

    while dates:
        date = dates.pop(0)
        since, until = led_by(wording.since, date), led_by(wording.until, date)
        link = max(led_by(wording.to, dates[0]), led_by(wording.until, dates[0])) if dates else 0
        joined = link and dates[0].place - date.place == link + 1
        if joined and (since or tokens[date.place + 1] not in wording.conjunctions):
            last = dates.pop(0)
            yield _Stated(date.place - since, last.place, Period(start=date.thing, end=last.thing))
        elif until:
            yield _Stated(date.place - until, date.place, Period(end=date.thing))
        elif ever_since := led_by(wording.ever_since, date):
            yield _Stated(date.place - ever_since, date.place, Period(start=date.thing))
        else:
            yield _Stated(date.place - led_by(wording.at, date), date.place, Period(date.thing))
