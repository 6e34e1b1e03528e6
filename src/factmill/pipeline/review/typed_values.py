"""From a subject, a property and a value as a person types them to a decision on a fact."""

from collections.abc import Iterator, Sequence
from itertools import product

from msgspec import structs

from factmill.fusion.decisions.coverage import Closeness, fit_of, value_of
from factmill.kb import roles
from factmill.kb.records import PropertyInfo
from factmill.matching import scales
from factmill.model import values
from factmill.model.claim import Claim, Fact
from factmill.model.decision import Decision, Kind
from factmill.model.errors import FactmillError, UsageError
from factmill.model.period import overlap, period, recency
from factmill.model.values import Notation, Number, Resource, Term, Text, Value, name_key
from factmill.model.vocab import DBO, RDF_LANG_STRING, XSD_STRING
from factmill.pipeline.review.lookup import Lookup, as_iri
from factmill.report.explanation import shown_time, shown_value

Said = Fact | Claim

_LISTED = 8
_ADVICE = {
    "accept": "To give it that value, use `review set`",
    "reject": "To reject it in advance, add --anyway",
}
_AS_FOUND = Closeness.SAME - 0.5
"""Typing what the page shows means that claim, unless the text is just another's value."""


class TypedFact:
    def __init__(self, lookup: Lookup, subject: str, property: str, value: str, time: str, lang: str) -> None:
        self._lookup, self._lang = lookup, lang or "en"
        self._typed, self._text = (subject, property), _unquoted(value.strip())
        try:
            self._time = period(time.strip()).scope
        except ValueError as error:
            raise UsageError(f"--time: {error}") from None
        if not self._text:
            raise UsageError("the value is empty: to remove a value, reject it")
        self._slots: dict[tuple[str, str], list[Said]] = {}
        problems = []
        for iri in lookup.subjects(subject):
            said = lookup.said_of(iri)
            try:
                for predicate in lookup.properties(property, {one.predicate for one in said}):
                    self._slots[iri, predicate] = [one for one in said if one.predicate == predicate]
            except FactmillError as error:
                problems.append(error)
        if not self._slots:
            raise problems[0]
        everything = [one for said in self._slots.values() for one in said]
        self._names = lookup.names(one.unit if one.datatype else one.object for one in everything)

    def judged(self, kind: Kind, *, anyway: bool = False, advice: str = "") -> Decision:
        """To accept or reject the stated value that is meant. Namesakes are told apart by who has it."""
        stated = [one for said in self._slots.values() for one in said if overlap(self._time, one.scope)]
        fits = [self._fit(one) for one in stated]
        best = [one for one, fit in zip(stated, fits, strict=True) if fit == max(fits) and fit]
        if not best:
            if anyway or not self._lookup.run:
                return structs.replace(self.given(), kind=kind)
            raise FactmillError(f"{self._unstated(stated)}. {advice or _ADVICE[kind]}")
        slot = self._slot({(one.subject, one.predicate) for one in best})
        first = best[0]
        if others := [
            o for o in best if fit_of(value_of(o), value_of(first), slot[1], self._names) < Closeness.COARSER
        ]:
            raise FactmillError(
                f"{self._text} may be {self._listed([first, *others], ' or ', iris=True)}: give one of them"
            )
        scopes = [one.scope for one in best if isinstance(one, Fact)] or [one.scope for one in best]
        scope = self._time if kind == "reject" else max(scopes, key=recency) or self._time
        return structs.replace(Decision.on(first, kind), scope=scope)

    def means(self, said: Said) -> bool:
        return bool(self._fit(said))

    def given(self) -> Decision:
        """To set the value, in the form that its property has."""
        slot = self._slot({slot for slot, said in self._slots.items() if said} or set(self._slots))
        return Decision(
            kind="set", subject=slot[0], property=slot[1], scope=self._time, **self._term(slot)._asdict()
        )

    def _slot(self, slots: set[tuple[str, str]]) -> tuple[str, str]:
        subject, predicate = (sorted({slot[part] for slot in slots}) for part in (0, 1))
        return self._lookup.only(self._typed[0], subject), self._lookup.only(self._typed[1], predicate)

    def _unstated(self, stated: Sequence[Said]) -> str:
        has = f"it has {self._listed(stated, ', ')}" if stated else "it has no value of that property"
        return f"{self._typed[0]} has no {self._typed[1]} {self._text}{shown_time(self._time)}: {has}"

    def _listed(self, saids: Sequence[Said], between: str, *, iris: bool = False) -> str:
        names = {} if iris else self._names
        shown = dict.fromkeys(shown_value(one, names)[:80] + shown_time(one.scope) for one in saids)  # type: ignore[arg-type]
        return between.join(list(shown)[:_LISTED]) + (", …" if len(shown) > _LISTED else "")

    def _fit(self, said: Said) -> float:
        value = value_of(said)
        if self._text == said.object:
            return Closeness.SAME + 1
        fits = [fit_of(value, typed, said.predicate, self._names) for typed in self._readings(said)]
        claims = said.supporters if isinstance(said, Fact) else [said]
        as_found = any(claim.found.strip().casefold() == self._text.casefold() for claim in claims)
        # Other roundings are equally near, whichever side has more digits.
        return max(_AS_FOUND * as_found, *(fit if fit == Closeness.SAME else bool(fit) for fit in fits))

    def _readings(self, said: Said) -> Iterator[Value]:
        """All that the text may mean. Only a stated value is taken, so every notation can be tried."""
        text, value = self._text, value_of(said)
        yield Text(text)
        if isinstance(value, Text):
            yield Text(text.removesuffix(f"@{said.language}").strip('"'))
        elif isinstance(value, Resource):
            yield Resource(self._written(as_iri(text)))
            bearers = self._lookup.kb.candidates([text]).get(text, ()) if self._lookup.kb else ()
            yield from (Resource(candidate.iri) for candidate in bearers)
        kind = values.kind_of(said.datatype)
        usual = values.parse(text, self._lang, kind) if kind else None
        others = (Notation(decimal=mark, day_first=first) for mark, first in product(".,", (True, False)))
        for typed in dict.fromkeys(
            [usual, *(values.parse_with(text, n, kind) for n in others)] if kind else ()
        ):
            if isinstance(typed, Number) and isinstance(value, Number) and typed.unit and not value.unit:
                yield Number(values.in_base_unit(typed)[0])
            if typed is not None:
                yield typed

    def _written(self, iri: str) -> str:
        return self._lookup.kb.resolve([iri]).get(iri, iri) if self._lookup.kb and iri else iri

    def _term(self, slot: tuple[str, str]) -> Term:
        kb, predicate, text = self._lookup.kb, slot[1], self._text
        info = kb.properties([predicate]).get(predicate) if kb else None
        info = info if info and (info.facts or info.range) else None
        like = next(iter(self._slots[slot]), None) or self._lookup.example(predicate)
        if like is None and info is None:
            if ":" in text and as_iri(text):
                return Term(as_iri(text))
            value = values.parse(text, self._lang) if predicate not in roles.NAMES else None
            return (value and values.write(value)) or self._as_text("")
        model = Term("", info.datatype, info.language, info.unit) if info else _form(like)
        if not model.datatype:
            return self._as_entity(slot)
        if values.kind_of(model.datatype):
            return self._as_literal(predicate, model, info)
        if model.datatype in (XSD_STRING, RDF_LANG_STRING):
            return self._as_text(like.language if like else model.language)
        return Term(text, model.datatype)

    def _as_text(self, language: str) -> Term:
        text, at, tag = self._text.rpartition('"@')
        if at and text.startswith('"'):
            return Term(text[1:], RDF_LANG_STRING, tag.lower())
        return Term(self._text, RDF_LANG_STRING if language else XSD_STRING, language)

    def _as_entity(self, slot: tuple[str, str]) -> Term:
        stated = {one.object for one in self._slots[slot] if not one.datatype and self._fit(one) >= _AS_FOUND}
        if len(stated) == 1:
            return Term(stated.pop())
        if slot[1] in roles.TYPES and self._lookup.kb:
            classes = self._lookup.kb.classes().values()
            if named := [one.iri for one in classes if name_key(one.label) == name_key(self._text)]:
                return Term(self._lookup.only(self._text, named))
        return Term(self._lookup.entity(self._text))

    def _as_literal(self, predicate: str, model: Term, info: PropertyInfo | None) -> Term:
        kind = values.kind_of(model.datatype)
        value = values.parse(self._text, self._lang, kind)
        if value is None:
            example = {"number": "1234.5", "date": "2024-05-31", "time": "14:30"}.get(kind)
            hint = f": write it like {example}" if example else ""
            raise FactmillError(f"{self._text!r} is not one clear {kind}, which {self._typed[1]} takes{hint}")
        unit = scales.unit_of(info) if info else model.unit
        if isinstance(value, Number) and kind == "number":
            if value.unit and not unit and predicate.startswith(DBO):
                value = Number(values.in_base_unit(value)[0])
            elif value.unit and not unit:
                return values.write(value) or Term(self._text, XSD_STRING)
            elif not value.unit:
                value = Number(value.amount, unit)
            elif not values.convert(value, unit):
                if not (values.is_currency(value.unit) and values.is_currency(unit)):
                    raise FactmillError(f"{self._text} is in a unit that {self._typed[1]} cannot have")
                unit = value.unit
        # A day is not cut down to the year that the property usually has.
        if term := values.write(value, "" if kind == "date" else model.datatype, unit):
            return term
        # In 12.480 the point is most likely meant for thousands. A conversion leaves a fraction by itself.
        if kind == "number" and not (isinstance(value, Number) and value.unit):
            raise FactmillError(f"{self._typed[1]} takes a whole number, and {self._text} does not fit")
        return values.write(value, "", unit) or Term(self._text, XSD_STRING)


def _form(like: Said | None) -> Term:
    assert like
    return Term("", like.datatype, like.language, like.unit)


def _unquoted(text: str) -> str:
    """A value may be pasted as N-Triples or `explain` has it."""
    if text.startswith('"') and '"^^' in text:
        return text[1:].rpartition('"^^')[0]
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' and '"' not in text[1:-1] else text
