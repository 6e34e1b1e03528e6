"""From what a person types to the subjects, properties and values of a run."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.kb import roles
from factmill.kb.interface import KnowledgeBase
from factmill.kb.names import readable, typed_iri
from factmill.model.claim import Claim, Fact
from factmill.model.errors import FactmillError, suggest
from factmill.model.iri import compact, local_name, normalise
from factmill.model.values import name_key, without_suffix
from factmill.pipeline.explain import subjects_named
from factmill.pipeline.review.fields import field_names
from factmill.store.facts import FactStore
from factmill.store.index import files_with
from factmill.store.parquet import matching_rows, to_structs
from factmill.store.run import RunFolder

_LISTED = 8


def as_iri(text: str) -> str:
    """Empty for a text that is no IRI, prefixed name or Wikidata id."""
    with suppress(FactmillError):
        return normalise(typed_iri(text.strip()))
    return ""


class Lookup:
    """Either the run or the knowledge base may be missing."""

    def __init__(self, run: RunFolder | None, kb: KnowledgeBase | None) -> None:
        self.run, self.kb = run, kb

    def subjects(self, text: str) -> list[str]:
        """All that the text may mean. The run's own come before the knowledge base's other entities."""
        text, iri = text.strip(), as_iri(text)
        written = self.kb.resolve([iri]).get(iri, "") if self.kb and iri else ""
        found: Collection[str] = ()
        if self.run:
            found = subjects_named(self.run, self.kb, written or iri or text) or self._labelled(text)
        if not found and written:
            found = [written]
        if not found and self.kb:
            found = {candidate.iri for candidate in self.kb.candidates([text]).get(text, ())}
        if not found and iri and ":" in text:
            found = [iri]
        if not found:
            near = self.kb.fuzzy([text], limit=1, cutoff=0.75).get(text) if self.kb else None
            hint = f"did you mean {near[0].name!r}?" if near else "give an IRI, a prefixed name or a label"
            raise FactmillError(
                f"nothing is called {text!r}{'' if self.run else ', and there is no run yet'}: {hint}"
            )
        return sorted(found)

    def _labelled(self, text: str) -> set[str]:
        """By claims, since a doubtful entity has no facts."""
        assert self.run
        found = set()
        for batch in self.run.claims.batches(["subject", "predicate", "object"]):
            labels = batch.filter(pc.is_in(batch["predicate"], pa.array(roles.NAMES))).to_pydict()
            pairs = zip(labels["subject"], labels["object"], strict=True)
            found |= {subject for subject, label in pairs if name_key(label) == name_key(text)}
        return found

    def subject(self, text: str) -> str:
        return self.only(text, self.subjects(text))

    def entity(self, text: str) -> str:
        """As `subject`, but the knowledge base's namesakes count as much as the run's."""
        iri = as_iri(text)
        namesakes = self.kb.candidates([text]).get(text, ()) if self.kb and not iri else ()
        return self.only(text, sorted({c.iri for c in namesakes}) or self.subjects(text))

    def end(self, text: str) -> str:
        """One of a pair. An IRI stays as it is, even if the run has merged it into another."""
        return as_iri(text) if ":" in text and as_iri(text) else self.subject(text)

    def only(self, text: str, iris: Sequence[str]) -> str:
        if len(iris) == 1:
            return iris[0]
        entities = self.kb.entities(iris) if self.kb else {}
        told = {iri: entity.description or entity.label for iri, entity in entities.items()}
        shown = ", ".join(
            compact(iri) + (f" ({told[iri]})" if told.get(iri) else "") for iri in iris[:_LISTED]
        )
        raise FactmillError(f"{text} names {len(iris)} things; give one of them: {shown}")

    def said_of(self, subject: str) -> list[Fact | Claim]:
        """Its facts, then the values that lost or were too doubtful, then the knowledge base's."""
        said: list[Fact | Claim] = []
        if run := self.run:
            facts = FactStore(files_with(run.index_files, run.facts.files, [subject])).about([subject])
            aliases = {subject, *(c.subject for f in facts for c in (*f.supporters, *f.rivals) if c.document)}
            said += facts
            for rows in matching_rows(
                files_with(run.index_files, run.claims.files, aliases), "subject", aliases
            ):
                said += [structs.replace(claim, subject=subject) for claim in to_structs(rows, Claim)]
        known = self.kb.facts([subject], added=True).get(subject, ()) if self.kb else ()
        return [*said, *known]

    def example(self, predicate: str) -> Claim | None:
        """Any claim of the property, to show what its values look like."""
        rows = next(matching_rows(self.run.claims.files if self.run else (), "predicate", [predicate]), None)
        return to_structs(rows.slice(0, 1), Claim)[0] if rows else None

    def properties(self, text: str, present: Collection[str]) -> list[str]:
        """Those among `present` by their whole name, else the KB's or the run's, else by part of a name."""
        iri = as_iri(text)
        if iri in present or (iri and ":" in text):
            return [iri]
        if found := self._called(text, present):
            return found
        everywhere = {*(self.kb.properties() if self.kb else ()), *roles.LABELS[:1], *roles.TYPES[:1]}
        for batch in self.run.claims.batches(["predicate"]) if self.run else ():
            everywhere.update(batch["predicate"].unique().to_pylist())
        found = (
            [iri]
            if iri in everywhere
            else self._called(text, everywhere) or self._called(text, present, in_part=True)
        )
        if not found:
            names = self.names(present or everywhere).values()
            raise FactmillError(f"there is no property {text!r}: {suggest(text, {n.lower() for n in names})}")
        return found

    def _called(self, text: str, iris: Collection[str], *, in_part: bool = False) -> list[str]:
        labels, key = self.names(iris), name_key(text)
        found = []
        for iri in sorted(iris):
            names = [local_name(iri), readable(local_name(iri)), labels[iri], without_suffix(labels[iri])]
            names += ["name"] * (iri in roles.LABELS) + ["type", "class"] * (iri in roles.TYPES)
            if any(key == own or (in_part and key and key in own) for own in map(name_key, names)):
                found.append(iri)
        return found

    def names(self, iris: Iterable[str]) -> dict[str, str]:
        """Something to show for each: the KB's label, else the run's, else the end of the IRI."""
        wanted = set(iris)
        names = (
            self.kb.display_names(wanted)
            if self.kb
            else {iri: local_name(iri).replace("_", " ") for iri in wanted}
        )
        unknown = wanted.difference(self.kb.labels(wanted) if self.kb else ())
        for rows in matching_rows(self.run.claims.files if self.run else (), "subject", unknown):
            labels = rows.filter(pc.is_in(rows["predicate"], pa.array(roles.LABELS)))
            names.update(zip(labels["subject"].to_pylist(), labels["object"].to_pylist(), strict=True))
        return names

    def fields(self, text: str, source: str) -> list[str]:
        return self.among(text, self.all_fields(source))

    @staticmethod
    def among(text: str, labels: Collection[str]) -> list[str]:
        """The labels that the text names. Those that differ only in a unit go together."""
        for shorten in (str, without_suffix, lambda name: without_suffix(name.rpartition(" / ")[2])):
            if found := {
                name_key(name): name for name in labels if name_key(shorten(name)) == name_key(text)
            }:
                if len({name_key(without_suffix(name)) for name in found.values()}) > 1:
                    shown = "; ".join(sorted(found.values())[:_LISTED])
                    raise FactmillError(f"{text} names {len(found)} fields; give one of them: {shown}")
                return sorted(found.values())
        return []

    def unmatched_fields(self) -> list[str]:
        """Those that the run's report lists as having no property."""
        sections = self.run.report()["sections"].values() if self.run else ()
        return [
            row["field"] for part in sections if isinstance(part, dict) for row in part.get("unmatched", ())
        ]

    def all_fields(self, source: str) -> list[str]:
        found = set()
        for batch in self.run.claims.batches(["rule", "extractor", "source"]) if self.run else ():
            for row in pa.table(batch).group_by(batch.schema.names).aggregate([]).to_pylist():
                if row["rule"] and source in ("", row["source"]):
                    found.update(field_names(row["rule"], row["extractor"]))
        return sorted(found)

    def check_source(self, source: str) -> None:
        if source and self.run:
            known = {
                name for b in self.run.claims.batches(["source"]) for name in b["source"].unique().to_pylist()
            }
            if source not in known:
                raise FactmillError(
                    f"no claim has the source {source!r}: {suggest(source, sorted(known)[:200])}"
                )
