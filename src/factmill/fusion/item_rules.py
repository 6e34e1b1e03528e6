"""What the policy, the ontology and the KB say about each item of a bucket, before any vote is counted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factmill.fusion.arrays import Array
from factmill.fusion.bucket import Bucket
from factmill.fusion.ontology import AUTO, MANY, ONE, Ontology
from factmill.fusion.policy.model import Policy, PolicyRule
from factmill.fusion.vocabulary import OPEN_ENDED
from factmill.fusion.voting.functions import KEEP_ALL, fusion_function
from factmill.model.vocab import RDF_TYPE


class ItemRules:
    def __init__(self, bucket: Bucket, policy: Policy, ontology: Ontology) -> None:
        self.rules = [*policy.rules, policy.default]
        self.rule = _rule_numbers(bucket, policy)
        """For each item, a position in `rules`."""
        self.is_default: Array = self.rule == len(policy.rules)
        self.node: Array = bucket.array("node")[bucket.item_row]
        predicates = bucket.names("predicate")
        declared = np.array([_declared(name, ontology) for name in predicates])[bucket.item_predicate]
        stated = self.each(_stated)
        given = np.where(self.is_default & (declared > 0), declared, np.where(stated, stated, declared))
        in_kb = np.array([ontology.in_kb.get(name, AUTO) for name in predicates])[bucket.item_predicate]
        self.cardinality: Array = np.where(given, given, in_kb)
        """AUTO where only the claims can tell."""
        self.judged_by_kb: Array = np.array([name in ontology.forms for name in predicates])[
            bucket.item_predicate
        ]
        open_ended = np.array([name in OPEN_ENDED for name in predicates])[bucket.item_predicate]
        unruled = open_ended & self.is_default & (declared != ONE)
        # Two sellers' offers for one book are no rivals.
        holds_nodes = bucket.items_with(bucket.array("to_node"))
        unruled |= holds_nodes & (declared != ONE)
        self.keep_all: Array = self.node | unruled | self.each(lambda rule: rule.function in KEEP_ALL)
        self.kb_wins = self.each(lambda rule: (rule.kb or policy.kb) == "wins")

    def each(self, read: Callable[[PolicyRule], Any]) -> Array:
        """Something about each item's rule."""
        return np.array([read(rule) for rule in self.rules])[self.rule]


def _declared(predicate: str, ontology: Ontology) -> int:
    if predicate in ontology.single:
        return ONE
    return MANY if predicate in ontology.several or predicate in OPEN_ENDED else AUTO


def _stated(rule: PolicyRule) -> int:
    if rule.values != "auto":
        return ONE if rule.values == "one" else MANY
    if not rule.property:
        return AUTO
    if fusion_function(rule.function).single:
        return ONE
    return MANY if rule.function == "Support" else AUTO


def _rule_numbers(bucket: Bucket, policy: Policy) -> Array:
    numbers = np.full(bucket.items, len(policy.rules))
    codes = {name: code for code, name in enumerate(bucket.names("predicate"))}
    for number, rule in reversed(list(enumerate(policy.rules))):
        if rule.property in codes:
            fits = bucket.item_predicate == codes[rule.property]
            numbers[fits & _of_class(bucket, rule.classes) if rule.classes else fits] = number
    return numbers


def _of_class(bucket: Bucket, classes: list[str]) -> Array:
    table = bucket.table
    typed = pc.and_(pc.equal(table["predicate"], RDF_TYPE), pc.is_in(table["object"], pa.array(classes)))
    subject = bucket.codes("subject")
    return np.isin(subject[bucket.item_row], subject[typed.to_numpy()])
