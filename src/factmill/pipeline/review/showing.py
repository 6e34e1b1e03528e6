"""The queue's questions with their evidence, for a terminal or a sheet."""

from collections.abc import Iterator, Sequence
from typing import Any

from factmill.model.claim import NEW, Evidence, Fact
from factmill.model.iri import compact
from factmill.pipeline.explain import Citer
from factmill.pipeline.review.lookup import Lookup
from factmill.pipeline.review.queue import QueuedFact
from factmill.report.explanation import shown_place, shown_time, shown_value


def question_records(questions: Sequence[QueuedFact], lookup: Lookup) -> Iterator[dict[str, Any]]:
    assert lookup.run
    facts = [question.fact for question in questions]
    saids: list[Fact | Evidence] = [*facts, *(value for fact in facts for value in fact.kb_values)]
    iris = {said.unit if said.datatype else said.object for said in saids}
    names = lookup.names(iris.union(*((fact.subject, fact.predicate) for fact in facts)) - {""})
    best = [max(fact.supporters, key=lambda claim: claim.confidence) for fact in facts]
    citer = Citer(lookup.run, best)
    for number, (question, fact, claim) in enumerate(zip(questions, facts, best, strict=True), 1):
        cited = citer.claim(claim, fact.predicate)
        evidence = [shown_place(cited), cited.sentence and f'"{" ".join(cited.sentence.split())}"']
        if fact.status != NEW:
            known = ", ".join(shown_value(value, names) + shown_time(value.scope) for value in fact.kb_values)
            evidence.append(f"the knowledge base has {known}")
        yield {
            "question": number,
            "about": names.get(fact.subject) or compact(fact.subject),
            "says": names.get(fact.predicate) or compact(fact.predicate),
            "value": shown_value(fact, names) + shown_time(fact.scope),
            "confidence": round(fact.confidence, 2),
            "evidence": "\n".join(filter(None, evidence)),
            "alike": question.alike,
            **{
                name: getattr(fact, name)
                for name in ("subject", "predicate", "object", "unit", "scope", "id")
            },
        }


def question_lines(record: dict[str, Any]) -> list[str]:
    alike = f", {record['alike']:,} more were read this way" if record["alike"] else ""
    said = "{about}: {says} = {value}".format_map(record)
    return [f"{said}  (confidence {record['confidence']:.2f}{alike})", *record["evidence"].splitlines()]
