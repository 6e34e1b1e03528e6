"""Fit the weights of matching on the gold that is not held out, and rewrite weights.toml."""

import tempfile
from collections.abc import Iterator
from copy import copy
from pathlib import Path

import harness
import hidden
import matching_gold
import msgspec
import new_entities
import t2d
from matching_gold import GoldTable

from factmill.extractors.records import observing
from factmill.extractors.records.file import KEY_VALUE
from factmill.extractors.records.learning import learn_sites
from factmill.kb.open import open_kb
from factmill.matching import weights as weights_module
from factmill.matching.evidence import Tally
from factmill.matching.group import Group
from factmill.matching.interpretation import Interpretation, interpret, interpretations
from factmill.matching.meaning import field_evidence
from factmill.matching.membership import is_of_one_class
from factmill.matching.new_entities import weighed_rows
from factmill.matching.profiles import class_profile, main_class
from factmill.matching.rivalry import Meaning
from factmill.matching.statements import RowSubject, statements
from factmill.matching.weights import weights
from factmill.model.document import Document
from factmill.model.linear import Example, fit
from factmill.sources.read import read_documents

PREFACE = "Log-odds, fitted by benchmarks/matching_train.py."
PENALTIES = {"entity": 0.2, "group": 0.2, "meaning": 1.5, "value": 1.0, "novelty": 1.0}
# What T2D cannot teach: it has no links, keys or markup, hardly an alias, no table without a class and no
# part without its whole, and it takes sequels for their originals.
FIXED = {
    "entity": {
        "linked": 8.0,
        "numbers_differ": -1.0,
        "other_name": -1.5,
        "other_key": -12.0,
        "confirmed_class": 2.0,
    },
    "group": {"no_class": -1.0},
    "novelty": {"nearly_all_known": -2.5, "no_field": -0.5, "no_page": -1.0},
    "value": {"at_odds": -1.5},
    "meaning": {"declared": 2.0, "part_of_it": -6.0, "singles_one_out": -3.0},
}
# The features overlap, and lookalikes are rare in the gold. So each starts from a guess and keeps its sign.
PRIORS = {
    "meaning": {
        **dict.fromkeys(
            ("agreement", "beyond_chance", "exact", "proven", "of_name", "same_label", "of_class"), 1.5
        ),
        **dict.fromkeys(("support", "surprise", "relative_support", "of_label", "usage", "dated_label"), 0.3),
        **dict.fromkeys(("names_the_range", "same_label_alone"), 1),
        **dict.fromkeys(
            ("refuted", "alias", "narrower_label", "unrelated_label", "converted", "prose"), -0.5
        ),
        **dict.fromkeys(("unrelated_literal", "other_precision", "named_otherwise", "better_field"), -1),
        **dict.fromkeys(("better_property", "better_named_property", "better_named_field", "unlike"), -2),
        **dict.fromkeys(("other_and_inexact", "other_and_one_sided", "better_field_for_one_value"), -3),
        "narrows_the_range": -3,
        "names_another": -1,
        "rare_and_unchecked": -2,
        "same_figures": 2,
        "of_other_subject": -2,
        "later_copy": -0.5,
        "own_name": -7,
        "counting": -3,
        "less_exact_field": -0.5,
    },
    "value": {
        "meaning": 1,
        "untested_meaning": 1,
        "subject": 2,
        "confirmed": 0.5,
        "well_confirmed": 0.5,
        "rarely_new": -0.5,
        "unchecked": -0.5,
        "name_score": 2,
        "class_fits": 0.3,
        "times_taken": 0.1,
        **dict.fromkeys(("unusual", "within_text", "zero", "aside", "with_aside", "later_of_one"), -1),
        "never_taken": -0.3,
        "doubted": -1,
        "dropped_aside": -0.5,
        "of_another": -3,
        "corroborated": 0.3,
        "contradicted": -0.5,
    },
    "novelty": {
        "group": 0.5,
        "class_word": 0.3,
        "own_key": 2,
        "other_key": 0.5,
        "own_page": 0.7,
        **dict.fromkeys(("likely_candidate", "twin", "named_twin", "sparse", "unusual_values"), -2),
        **dict.fromkeys(("candidate", "other_candidate", "misspelt", "holds_a_name"), -1),
        **dict.fromkeys(("within_a_name", "name_of_another", "garbled", "longer_than_usual"), -1),
        **dict.fromkeys(("only_class_words", "lower_case", "initials"), -1),
        "several_parts": -0.5,
        "link_to_another": -5,
    },
}
SHORT = (2, 6)
ROWS_A_TABLE = 60
"""A long table must not outweigh the others."""
NEW_ROWS_A_TABLE = 200


def group_examples(kb, gold: GoldTable) -> Iterator[Example]:
    answer = (gold.t2d["key_column"], gold.t2d["class"]) if gold.t2d["status"] == "matchable" else None
    # Few of T2D's tables are short, so their first rows stand in for those that are.
    for table in (gold, gold.shortened(6)):
        tried = list(interpretations(table.group(kb), hopeless=True))
        right = [n for n, one in enumerate(tried) if (key_of(gold, one), one.profile.iri) == answer]
        yield Example.or_none([one.features for one in tried], right)


def key_of(gold: GoldTable, found: Interpretation) -> int:
    """The gold's key column, if it has the same names as the one that was chosen."""
    table, names = gold.table, found.names
    for index, column in enumerate(table.columns):
        if any(key == column.position for _, _, key in gold.right):
            texts = table.values(index)
            if sum(texts[row] in text or text in texts[row] for row, text in names.texts.items()) > 0.7 * len(
                names.texts
            ):
                return column.position
    return table.columns[names.index].position


def understood(kb, gold: GoldTable) -> Interpretation | None:
    """None if the gold cannot judge how the table was understood."""
    found = interpret(gold.group(kb))
    if (
        found
        and gold.t2d
        and (gold.t2d["status"], gold.t2d["key_column"]) != ("matchable", key_of(gold, found))
    ):
        return None
    return found


def entity_examples(kb, gold: GoldTable) -> Iterator[Example]:
    """With a KB that lacks some of the entities, it also learns when none is right."""
    if not (found := understood(kb, gold)) or found.profile.iri != gold.t2d["class"]:
        return
    entities, candidates = {row: iri for row, iri, _ in gold.t2d["entities"]}, found.entities.candidates
    for row, options in list(candidates.items())[:: len(candidates) // 100 + 1]:
        answer = entities.get(gold.table.rows[row].position)
        right = [n for n, option in enumerate(options) if option.entity.iri == answer]
        yield Example.or_none([option.features | option.in_context() for option in options], right)


def means(gold: GoldTable, found: Interpretation) -> dict[tuple[int, str], bool]:
    """By field and property. Pairs that the gold leaves open are missing."""
    key, verdicts = key_of(gold, found), {}
    for meaning in found.meanings:
        entry = gold.table.columns[meaning.cells.index].position, meaning.info.iri, key
        is_open = entry in gold.ignore or (gold.t2d and could_be_right(meaning))
        if entry in gold.right or not is_open:
            verdicts[meaning.cells.index, meaning.info.iri] = entry in gold.right
    return verdicts


def could_be_right(meaning: Meaning) -> bool:
    """T2D names no synonyms and leaves out many a right column, so it refutes only what is plainly unfit."""
    return meaning.tally.agreement > 0.5 or meaning.label.score == 1


def meaning_examples(kb, gold: GoldTable) -> Iterator[Example]:
    if not (whole := understood(kb, gold)):
        return
    verdicts = means(gold, whole)

    def examples(found: list[Meaning], weight: float) -> Iterator[Example]:
        for meaning in found:
            answer = verdicts.get((meaning.cells.index, meaning.info.iri))
            unseen = all(
                (m.cells.index, m.info.iri) != (meaning.cells.index, meaning.info.iri) for m in whole.meanings
            )
            if answer is not None or (unseen and not is_listed(gold, whole, meaning)):
                yield Example.yes_no(meaning.features, bool(answer), weight)

    yield from examples(whole.meanings, 1)
    # Pages often have a lookalike without the real thing, and a KB may have no fact to compare.
    wrong = [copy(m) for m in whole.meanings if verdicts.get((m.cells.index, m.info.iri)) is False]
    whole.evidence.weigh(wrong)
    yield from examples(wrong, 0.3)
    unchecked = [Meaning(m.comparison, Tally(), m.label) for m in whole.meanings if m.label.score >= 0.5]
    whole.evidence.weigh(unchecked)
    yield from examples(unchecked, 0.5)
    for rows in SHORT:
        yield from examples(few_rows(whole, rows), 0.5)


def is_listed(gold: GoldTable, found: Interpretation, meaning: Meaning) -> bool:
    entry = gold.table.columns[meaning.cells.index].position, meaning.info.iri, key_of(gold, found)
    return entry in gold.right or entry in gold.ignore


def few_rows(found: Interpretation, count: int) -> list[Meaning]:
    """The meanings that the facts of a few rows give."""
    subjects = list(found.entities.subjects().items())
    some = {row: subject.iri for row, subject in subjects[len(subjects) // 3 :][:count]}
    return field_evidence(found.group.kb, found.evidence.fields, some, found.profile.iri).meanings()


def value_examples(kb, gold: GoldTable, answers: hidden.Answers) -> Iterator[Example]:
    """Values for hidden facts, and those of the columns that the audit calls wrong."""
    if not (found := interpret(gold.group(kb))):
        return
    verdicts, by_field = means(gold, found), {}
    mapping = found.mapping()
    for stated in statements(found.group, mapping.fields, found.profile, found.entities.subjects()):
        item, term = (stated.subject.iri, stated.mapping.property), stated.read.term
        if stated.features.get("unknown_name"):
            continue
        pair = found.group.columns[stated.mapping.field].index, item[1]
        if not gold.t2d and verdicts.get(pair) is False and hidden.is_hidden(*item):
            by_field.setdefault(pair, []).append((stated.features, False))
        elif item in answers.hidden:
            right = answers.is_right(item, term.object, bool(term.datatype))
            if right or not (stated.read.scope and "number" in stated.features):
                by_field.setdefault(pair, []).append((stated.features, right))
    for judged in by_field.values():
        yield from (Example.yes_no(*one, min(ROWS_A_TABLE / 3 / len(judged), 1)) for one in judged)


def novelty_examples(kb, gold: GoldTable) -> Iterator[Example]:
    """With the KB that lacks a quarter of T2D's entities."""
    if not (found := interpret(gold.group(kb))):
        return
    mapping = found.mapping()
    if not is_of_one_class(found.group, found.entities, mapping):
        return
    rows = weighed_rows(found.group, found.entities, mapping)
    for row, (features, _) in rows.items():
        truth, _ = new_entities.truth(gold.t2d, gold.table.rows[row].position, found.profile.iri)
        # T2D leaves a row unlabelled mostly because DBpedia lacks it.
        weight = min(NEW_ROWS_A_TABLE / len(rows), 1)
        is_new = truth in ("removed", "absent", "unlabelled")
        yield Example.yes_no(features, is_new, weight)


def article_examples(kb, documents: list[Document], answers: hidden.Answers) -> Iterator[Example]:
    """Values of infoboxes for hidden facts. The mapping is learned from all pages, as in a run."""
    seen = [
        msgspec.to_builtins(one) for document in documents for one in observing.observations(document, kb)
    ]
    sites = learn_sites(kb, "", observing.site_samples(seen, observing.promising_sites(seen)), [])
    mappings = {
        (site.name, one.class_iri): one for site in sites for one in site.groups if one.kind == KEY_VALUE
    }
    for document in documents:
        record, subject = observing.page_records(document).fields, observing.subject_of(document, kb)
        mapping = subject and mappings.get((document.source, main_class(kb, subject.iri)))
        if not (record and mapping) or t2d.in_third(subject.iri):
            continue
        group, subjects = (
            Group(kb, [record], document.lang),
            {0: RowSubject(subject.iri, subject.probability)},
        )
        for stated in statements(group, mapping.fields, class_profile(kb, mapping.class_iri), subjects):
            if (item := (subject.iri, stated.mapping.property)) in answers.hidden and not stated.features.get(
                "unknown_name"
            ):
                term = stated.read.term
                yield Example.yes_no(
                    stated.features, answers.is_right(item, term.object, bool(term.datatype))
                )


def refit(name: str, examples: Iterator[Example]) -> None:
    prior, penalty = PRIORS.get(name, {}), PENALTIES[name]
    fitted = fit(
        examples,
        penalty=lambda feature: 0.01 if feature == "bias" else penalty,
        start=prior,
        fixed=FIXED.get(name),
        positive=[feature for feature, weight in prior.items() if weight > 0],
        negative=[feature for feature, weight in prior.items() if weight < 0],
    )
    setattr(weights(), name, fitted)
    Path(weights_module.__file__).with_name("weights.toml").write_text(weights().to_toml(PREFACE))


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PENALTIES, default=list(PENALTIES), help="in this order")
    arguments = parser.parse_args()
    data = arguments.data
    tables = [gold for gold in matching_gold.t2d_tables(data, arguments.quick) if not gold.held_out]
    matchable = [gold for gold in tables if gold.t2d["status"] == "matchable"]
    audited = [gold for gold in matching_gold.audit_tables(data) if not gold.held_out]
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.kbs or Path(temporary)).resolve()
        builders = (
            hidden.whole_kb,
            new_entities.lacking_kb,
            hidden.dbpedia_kb,
            hidden.wikidata_kb,
            hidden.articles_kb,
        )
        whole, lacking, dbpedia, wikidata, articles = (open_kb(build(data, folder)) for build in builders)

        def each(examples, kb, golds: list[GoldTable], *more) -> list[Example]:
            return [example for gold in golds for example in examples(kb, gold, *more)]

        def values() -> Iterator[Example]:
            answers = hidden.Answers(hidden.items_of(data / "tables" / "kb.nt.gz"))
            yield from each(
                value_examples,
                dbpedia,
                [g for g in tables if g.t2d["status"] != "negative"] + audited,
                answers,
            )
            answers = hidden.Answers(hidden.wikidata_items(data / "audit" / "wikidata.json.gz"))
            yield from each(value_examples, wikidata, audited, answers)
            documents = list(read_documents(data / "pages" / "articles" / "pages.jsonl.gz"))
            yield from article_examples(articles, documents, hidden.article_answers(data))

        examples = {
            "entity": lambda: each(entity_examples, lacking, matchable),
            "group": lambda: each(group_examples, whole, tables),
            "meaning": lambda: (
                each(meaning_examples, whole, matchable)
                + each(meaning_examples, dbpedia, audited)
                + each(meaning_examples, wikidata, audited)
            ),
            "value": values,
            "novelty": lambda: each(novelty_examples, lacking, tables),
        }
        for name in arguments.only:
            refit(name, examples[name]())


if __name__ == "__main__":
    main()
