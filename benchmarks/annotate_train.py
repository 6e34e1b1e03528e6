"""Fit the table annotator's weights on the T2D tables that are not held out, and rewrite weights.toml."""

from pathlib import Path

import harness
import numpy as np
import t2d
import tomli_w
from scipy.optimize import minimize
from scipy.special import logsumexp

from factmill.kb.open import open_kb
from factmill.matching import model
from factmill.matching.annotator import of_all_rows, studies
from factmill.matching.cells import Cells
from factmill.pages.tables.reader import table_from_rows

# A choice is its options' features and the index of the right one, None if all are wrong.
Choice = tuple[list[model.Features], int | None]

HEADING = "# Log-odds, fitted to the T2Dv2 gold standard by benchmarks/annotate_train.py.\n\n"
PENALTIES = {"entity": 0.1, "property": 0.15, "table": 0.1}
# What T2D cannot teach: it has no links, hardly an alias and no table without a class, and it takes sequels
# for their originals.
FIXED = {
    "entity": {"linked": 8.0, "numbers_differ": -1.0, "other_name": -1.5},
    "property": {},
    "table": {"no_class": -1.0},
}


def choices_of(kb, gold: dict, titled: bool) -> dict[str, list[Choice]]:
    table = table_from_rows(gold["rows"])
    columns = [Cells(kb, table, index, "") for index in range(len(table.columns))]
    title = (gold["page_title"] or "") * titled
    tried = list(studies(kb, columns, title))
    answer = (gold["key_column"], gold["class"]) if gold["status"] == "matchable" else None
    right = index_of(answer, [(study.key.position, study.class_iri) for study in tried])
    choices = {"table": [([study.features for study in tried], right)], "entity": [], "property": []}
    if right is None:
        return choices
    study, properties = of_all_rows(tried[right], kb, columns, title), dict(gold["properties"])
    entities = {row: iri for row, iri, _ in gold["entities"]}
    # A long table must not outweigh the others.
    for row, found in list(study.candidates.items())[:: len(study.candidates) // 100 + 1]:
        index = index_of(entities.get(table.rows[row].position), [option.entity.iri for option in found])
        choices["entity"].append(([option.features | option.in_context() for option in found], index))
    for column in columns:
        found = [match for match in study.matches if match.column is column]
        index = index_of(properties.get(column.position), [match.info.iri for match in found])
        choices["property"].append(([match.features for match in found], index))
    return choices


def index_of(answer, options: list) -> int | None:
    return options.index(answer) if answer in options else None


def fit(choices: list[Choice], penalty: float, fixed: dict[str, float]) -> dict[str, float]:
    """A conditional logit in which "none of these" has the score 0."""
    choices = [choice for choice in choices if choice[0]]
    names = ["bias", *sorted({name for options, _ in choices for name in options[0]} - set(fixed))]
    width = 1 + max(len(options) for options, _ in choices)
    features, given = np.zeros((len(choices), width, len(names))), np.zeros((len(choices), width))
    for number, (options, _) in enumerate(choices):
        features[number, 1 : 1 + len(options)] = [[1, *(o[name] for name in names[1:])] for o in options]
        given[number, 1 : 1 + len(options)] = [sum(o[name] * fixed[name] for name in fixed) for o in options]
        given[number, 1 + len(options) :] = -np.inf
    right = features[np.arange(len(choices)), [0 if index is None else index + 1 for _, index in choices]]
    ridge = np.array([0.0] + [penalty] * (len(names) - 1))

    def loss(weights):
        scores = features @ weights + given
        total = logsumexp(scores, axis=1)
        expected = np.einsum("co,cof->f", np.exp(scores - total[:, None]), features)
        value = (total - right @ weights).sum() + ridge @ weights**2
        return value, expected - right.sum(axis=0) + 2 * ridge * weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 2) for name, weight in zip(names, fitted, strict=True)} | fixed


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--kb", required=True, help="built from tables/kb.nt.gz")
    parser.add_argument("--rounds", type=int, default=2, help="each model's features depend on the others")
    arguments = parser.parse_args()
    kb = open_kb(arguments.kb)
    tables = [table for table in t2d.load(arguments.data, arguments.quick) if not t2d.held_out(table)]
    for _ in range(arguments.rounds):
        # Tables come with and without a title, so the weights must not lean on one.
        found = [choices_of(kb, table, titled=number % 2 == 0) for number, table in enumerate(tables)]
        # Few of T2D's tables are short, so their first rows stand in for those that are.
        short = [choices_of(kb, table | {"rows": table["rows"][:7]}, titled=False) for table in tables]
        found += [choices | {"entity": [], "property": []} for choices in short]
        for name, penalty in PENALTIES.items():
            model.weights()[name] = fit([c for choices in found for c in choices[name]], penalty, FIXED[name])
    Path(model.__file__).with_name("weights.toml").write_text(HEADING + tomli_w.dumps(model.weights()))


if __name__ == "__main__":
    main()
