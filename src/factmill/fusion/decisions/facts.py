"""Decisions against the facts. They come last, so no policy, threshold or knowledge base can undo them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from factmill.fusion.bucket import EARLIER, LATER
from factmill.fusion.decisions.claims import Heard
from factmill.fusion.decisions.coverage import Closeness, FactDecisions, Slot, displaced, value_of
from factmill.fusion.references import KB_GRAPH, Case, kb_finding
from factmill.fusion.vocabulary import OPEN_ENDED
from factmill.kb import roles
from factmill.kb.interface import SOURCE, KnowledgeBase
from factmill.kb.known import Known
from factmill.model import values
from factmill.model.claim import CONFLICT, KNOWN, NEW, UPDATE, Claim, Evidence, Fact
from factmill.model.decision import REVIEW, REVIEWER, Decision, decision_iri
from factmill.store.facts import FACTS, FactStore, facts_table
from factmill.store.parquet import parquet_writer, to_structs, write_table
from factmill.store.selection import OVERRULED

_USUALLY_ONE = 0.8
_DONE = {"accept": "accepted", "set": "set"}


@dataclass
class Enforcer:
    decisions: FactDecisions
    kb: KnowledgeBase | None
    base: str
    heard: Mapping[Slot, Sequence[Heard]]
    """Without the claims, a decided fact cites only what the other facts cited."""

    def enforce(self, store: FactStore, folder: Path) -> FactStore:
        """Files with no decided subject stay as they are. All facts of a subject stay in one file."""
        subjects, files = pa.array(self.decisions.subjects, pa.string()), []
        self._known = self.kb.facts(self.decisions.subjects, added=True) if self.kb else {}
        self._slots = defaultdict(list)
        for subject, predicate in self.decisions.by_slot:
            self._slots[subject].append(predicate)
        for number, file in enumerate(store.files):
            part = FactStore([file])
            if pc.is_in(part.table(["subject"])["subject"], subjects).to_numpy().any():
                file = folder / f"decided-{number:05}.parquet"
                self._rewrite(part, subjects, file)
            files.append(file)
        if unclaimed := [fact for subject in sorted(self._slots) for fact in self._of_subject(subject, [])]:
            write_table(facts_table(unclaimed), folder / "decided.parquet")
            files.append(folder / "decided.parquet")
        return FactStore(files)

    def _rewrite(self, part: FactStore, subjects: pa.Array, target: Path) -> None:
        found = defaultdict(list)
        with parquet_writer(target, FACTS) as writer:
            for batch in part.batches():
                decided = pc.is_in(batch["subject"], subjects)
                writer.write_batch(batch.filter(pc.invert(decided)))
                for fact in to_structs(batch.filter(decided), Fact):
                    found[fact.subject].append(fact)
            writer.write_table(facts_table([f for s in found for f in self._of_subject(s, found[s])]))

    def _of_subject(self, subject: str, facts: list[Fact]) -> list[Fact]:
        predicates = self._slots.pop(subject)
        kept = [fact for fact in facts if fact.predicate not in predicates]
        for predicate in predicates:
            kept += self._of_slot((subject, predicate), [f for f in facts if f.predicate == predicate])
        if subject in self._known:
            return kept
        if decided := [fact for fact in kept if fact.rule == REVIEW]:
            kept += self._names(subject, kept)
        nameless = not any(fact.predicate in roles.LABELS for fact in kept)
        # Who rejects the only name of a new entity says that there is no such thing.
        return decided if nameless and set(predicates).intersection(roles.LABELS) else kept

    def _names(self, subject: str, facts: list[Fact]) -> Iterator[Fact]:
        """A new entity that was too doubtful gets its name and type along with an accepted fact."""
        for role in (roles.LABELS, roles.TYPES):
            heard = [h for p in role for h in self.heard.get((subject, p), ()) if not h.verdict]
            if heard and not any(fact.predicate in role for fact in facts):
                claim, evidence, _ = max(heard, key=lambda h: h.evidence.confidence)
                fact = Fact(subject, claim.predicate, claim.object, claim.datatype, claim.language)
                fact.dataset, fact.confidence, fact.supporters = (
                    claim.dataset,
                    evidence.confidence,
                    [evidence],
                )
                fact.rule, fact.reason = "PassItOn", "a fact about this entity was accepted"
                yield fact

    def _of_slot(self, slot: Slot, facts: list[Fact]) -> list[Fact]:
        known = [claim for claim in self._known.get(slot[0], ()) if claim.predicate == slot[1]]
        refuted = [claim for claim in known if self.decisions.rejects(claim)]
        kept = [fact for fact in facts if not self.decisions.rejects(fact)]
        for fact in kept:
            if refuted and fact.single and fact.status == NEW and not fact.kb_values:
                fact.status, fact.kb_values = CONFLICT, _as_evidence(refuted)
        for decision in self.decisions.by_slot[slot]:
            if decision.kind != "reject":
                kept = self._with_value(decision, kept, known, self._is_single(slot[1], facts))
        return kept

    def _is_single(self, predicate: str, facts: Sequence[Fact]) -> bool:
        if facts or not self.kb or predicate in OPEN_ENDED:
            return any(fact.single for fact in facts)
        info = self.kb.properties([predicate]).get(predicate)
        return info is not None and (info.functional or info.single_share >= _USUALLY_ONE)

    def _with_value(
        self, decision: Decision, facts: list[Fact], known: list[Claim], single: bool
    ) -> list[Fact]:
        """A value that is set replaces all others. One that is accepted replaces those that it lost to."""
        agreeing = [fact for fact in facts if self._agrees(decision, fact)]
        others = [fact for fact in facts if not any(fact is own for own in agreeing)]
        believed = [fact for fact in agreeing if (fact.status, fact.rule) != (CONFLICT, OVERRULED)]
        alone = decision.kind == "set" or (single and not believed)
        ousts = displaced(decision, others) if alone else [False] * len(others)
        ousted = [f for f, out in zip(others, ousts, strict=True) if out and f.rule != REVIEW]
        fact = self._decided_fact(decision, [*agreeing, *ousted], len(agreeing))
        fact.single = single or decision.kind == "set"
        if believed and decision.kind == "accept" and believed[0].status != KNOWN:
            fact.status, fact.kb_values = believed[0].status, believed[0].kb_values
        else:
            self._compare(fact, decision, known)
        return [*(f for f in others if not any(f is out for out in ousted)), fact]

    def _agrees(self, decision: Decision, fact: Fact) -> bool:
        """The same value at another time is another fact."""
        if fact.rule == REVIEW or (fact.scope != decision.scope and not displaced(decision, [fact])[0]):
            return fact.scope == decision.scope and self.decisions.fit(decision, fact) == Closeness.SAME
        return bool(self.decisions.fit(decision, fact))

    def _decided_fact(self, decision: Decision, replaced: list[Fact], agreeing: int) -> Fact:
        slot = decision.subject, decision.property
        heard = self.heard.get(slot, ())
        own = [h for h in heard if h.verdict and h.verdict.decision == decision and h.verdict.right]
        said: Decision | Fact = decision
        if agreeing and decision.kind == "accept" and decision.datatype and not replaced[0].datatype:
            said = replaced[0]  # The name that was accepted has since been linked.
        cited = [claim for fact in replaced for claim in (*fact.supporters, *fact.rivals)]
        backing = [
            *(h.evidence for h in own),
            *(claim for fact in replaced[:agreeing] for claim in fact.supporters),
            *(claim for claim in cited if self.decisions.fit(decision, claim)),
        ]
        supporters = _distinct([self._as_evidence(decision), *(c for c in backing if c.source != SOURCE)])
        rivals = [c for c in _distinct([*backing, *cited])[len(_distinct(backing)) :] if c.source != SOURCE]
        like: list[Fact | Claim] = [*replaced, *(h.claim for h in heard)]
        when = f" on {decision.made.date()}" if decision.made else ""
        return Fact(
            *slot,
            said.object,
            said.datatype,
            said.language,
            like[0].dataset if like else REVIEWER,
            bool(like) and like[0].node,
            said.unit,
            said.precision,
            decision.scope,
            rule=REVIEW,
            reason=f"{_DONE[decision.kind]}{when}" + (f": {decision.note}" if decision.note else ""),
            graph=replaced[0].graph if replaced else "",
            supporters=[structs.replace(claim, probability=1.0) for claim in supporters],
            rivals=[structs.replace(claim, probability=0.0) for claim in rivals],
        )

    def _as_evidence(self, d: Decision) -> Evidence:
        evidence = Evidence(d.subject, d.object, d.datatype, d.language, d.unit, REVIEWER, scope=d.scope)
        evidence.graph, evidence.extractor, evidence.rule = decision_iri(d, self.base), REVIEWER, d.kind
        return structs.replace(evidence, precision=d.precision)

    def _compare(self, fact: Fact, decision: Decision, claims: list[Claim]) -> None:
        """Give it its status against the knowledge base. A value that is set differs in its least digit."""
        known = Known(claims, {}).in_language(fact.language) if claims else None
        if known is None:
            return
        if any(self._is_known(decision, claim) for claim in known.facts):
            fact.status, fact.in_kb = KNOWN, True
        elif fact.single:
            standing = kb_finding(Case(values.Resource(""), fact.scope, math.nan, known)).standing
            fact.status = {LATER: UPDATE, EARLIER: NEW}.get(standing, CONFLICT)
            fact.kb_values = _as_evidence((known.at(fact.scope) or known.at("") or known).facts)

    def _is_known(self, decision: Decision, claim: Claim) -> bool:
        fit = self.decisions.fit(decision, claim)
        if decision.kind == "accept":
            return bool(fit) and not self.decisions.rejects(claim)
        is_text = isinstance(value_of(decision), values.Text)
        return fit == Closeness.SAME and (not is_text or decision.object == claim.object)


def _as_evidence(known: Iterable[Claim]) -> list[Evidence]:
    return [
        Evidence(
            c.subject,
            c.object,
            c.datatype,
            c.language,
            c.unit,
            SOURCE,
            "",
            KB_GRAPH,
            scope=c.scope,
            precision=c.precision,
        )
        for c in known
    ]


def _distinct(claims: Iterable[Evidence]) -> list[Evidence]:
    found: dict[tuple[str, ...], Evidence] = {}
    for c in claims:
        found.setdefault((c.subject, c.object, c.scope, c.source, c.graph, c.extractor, c.locator), c)
    return list(found.values())
