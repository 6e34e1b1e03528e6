"""Fused facts against gold values, and owl:sameAs links against gold links."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

from factmill.fusion.gold_agreement import SEVERAL_GOLD, is_correct, is_gold, several_share, typed_gold
from factmill.kb.roles import reachable
from factmill.model import values
from factmill.model.claim import Claim, Fact
from factmill.model.errors import FactmillError
from factmill.model.vocab import OWL_SAME_AS
from factmill.report.score.base import Score
from factmill.sources.rdf import read_rdf
from factmill.store.run import RunFolder, is_run

Items = dict[tuple[str, str], list[values.Value]]
Clusters = dict[str, tuple[str, ...]]
"""For each linked IRI, all the IRIs of its thing."""


def score(output: Path, gold: Path, tolerance: values.Tolerance = values.EXACT) -> list[Score]:
    """Only the subjects and properties that the gold has are judged, under any IRI that is linked to them."""
    truth = list(read_rdf(str(gold)))
    if not truth:
        raise FactmillError(f"{gold}: no statements to score against; give N-Triples or Turtle")
    predicates = {fact.predicate for fact in truth} | {OWL_SAME_AS}
    facts = [fact for fact in _facts(output) if fact.predicate in predicates]
    scores = []
    if true_links := _clusters(truth):
        found, expected = _pairs(_clusters(facts)), _pairs(true_links)
        scores.append(Score("links", len(found & expected), len(found), len(expected)))
    same = _clusters([*facts, *truth])
    if wanted := _items(truth, same):
        scores += _value_scores(_items(facts, same), wanted, tolerance)
    return scores


def _facts(output: Path) -> Iterator[Claim | Fact]:
    return RunFolder(output).facts.facts() if is_run(output) else read_rdf(str(output))


def _clusters(facts: Iterable[Claim | Fact]) -> Clusters:
    edges = defaultdict(list)
    for fact in facts:
        if fact.predicate == OWL_SAME_AS:
            edges[fact.subject].append(fact.object)
            edges[fact.object].append(fact.subject)
    clusters: Clusters = {}
    for iri in edges:
        if iri not in clusters:
            members = tuple(sorted(reachable([iri], edges)))
            clusters |= dict.fromkeys(members, members)
    return clusters


def _pairs(clusters: Clusters) -> set[tuple[str, str]]:
    return {
        pair for iri, members in clusters.items() if iri == members[0] for pair in combinations(members, 2)
    }


def _items(facts: Iterable[Claim | Fact], same: Clusters) -> Items:
    items: dict[tuple[str, str], dict[str, values.Value]] = defaultdict(dict)
    for fact in facts:
        if fact.predicate != OWL_SAME_AS:
            subject, target = (same.get(iri, [iri])[0] for iri in (fact.subject, fact.object))
            value = values.value_of(fact) if fact.datatype else values.Resource(target)
            items[subject, fact.predicate][values.key(value)] = value
    return {item: list(found.values()) for item, found in items.items()}


def _value_scores(found: Items, wanted: Items, tolerance: values.Tolerance) -> list[Score]:
    """An item is a subject and property, and is right or wrong as a whole."""
    by_property = defaultdict(list)
    for item in wanted:
        by_property[item[1]].append(item)
    pairs = []
    for items in by_property.values():
        golds = typed_gold([wanted[item] for item in items], tolerance)
        several = several_share(golds) > SEVERAL_GOLD
        pairs += [(found.get(item, []), gold, several) for item, gold in zip(items, golds, strict=True)]
    right = sum(is_correct(answer, gold, tolerance, several=whole) for answer, gold, whole in pairs)
    true = sum(min(sum(is_gold(v, gold, tolerance) for v in answer), len(gold)) for answer, gold, _ in pairs)
    return [
        Score("items", right, sum(bool(answer) for answer, _, _ in pairs), len(pairs)),
        Score("values", true, sum(len(answer) for answer, _, _ in pairs), sum(map(len, wanted.values()))),
    ]
