"""How many wrong facts 30 decisions remove: in the queue's order, and on facts taken at random.

The reviewer is simulated. It answers as the gold does, and passes over facts that the gold does not judge.
"""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

import audit
import harness
import hidden
import msgspec
import prose

import factmill
from factmill.model.claim import NEW, Fact
from factmill.project.review import Review
from factmill.store.selection import Selection

DECISIONS = 30
THRESHOLD = 0.3
SEEDS = 3
HEADER = [
    *("data", "judged", "wrong", "queue: wrong removed", "right lost", "random: wrong removed", "right lost"),
    "ratio",
]

Judge = Callable[[Fact], bool | None]
"""Whether a fact is right, or None if the gold does not say."""


def audit_judge(data: Path, items: dict) -> Judge:
    gold, labels = audit.Gold(data), hidden.Answers(items).labels
    verdicts = {"right": True, "wrong": False}
    return lambda fact: verdicts.get(gold.verdict(msgspec.to_builtins(fact), labels.get(fact.subject, "")))


def prose_judge(data: Path, corpus: str) -> Judge:
    gold = prose.scorer(data, "prose")["Gold"](data / "prose" / corpus)
    return lambda fact: next(gold.judge([(fact.subject, fact.predicate, fact.object)]))


def cases(data: Path, kbs: Path) -> dict[str, Callable[[], tuple[Path, Path, Judge]]]:
    """Each gives a KB, the inputs and their judge."""
    pages = data / "audit" / "pages.jsonl.gz"

    def corpus(name: str) -> tuple[Path, Path, Judge]:
        folder = data / "prose" / name
        kb = hidden.build(kbs / f"{name}.sqlite", hidden.lines_of(folder / "kb.nt.gz"))
        return kb, folder / "docs.jsonl.gz", prose_judge(data, name)

    return {
        "knowledgenet": lambda: corpus("knowledgenet"),
        "redocred": lambda: corpus("redocred"),
        "audit-wikidata": lambda: (
            hidden.wikidata_kb(data, kbs),
            pages,
            audit_judge(data, hidden.wikidata_items(data / "audit" / "wikidata.json.gz")),
        ),
        "audit-dbpedia": lambda: (
            hidden.dbpedia_kb(data, kbs),
            pages,
            audit_judge(data, hidden.items_of(data / "tables" / "kb.nt.gz")),
        ),
    }


def judged_facts(project: Path, judge: Judge) -> list[tuple[Fact, bool]]:
    """Run the project, and judge its new facts."""
    facts = Selection(factmill.run(project, workers=0).folder.facts, [NEW]).facts()
    return [(fact, right) for fact in facts if (right := judge(fact)) is not None]


def follow_the_queue(review: Review, judge: Judge) -> None:
    """The queue is asked again after each verdict, as `review queue --ask` does. The project is not run."""

    def answerable() -> Iterator[tuple[Fact, bool]]:
        queue = review.queue()
        for limit in (50, 500, len(queue)):
            facts = (question.fact for question in queue.questions(limit) if question.fact.status == NEW)
            yield from ((fact, right) for fact in facts if (right := judge(fact)) is not None)

    for _ in range(DECISIONS):
        fact, right = next(answerable())
        review.judge([fact], "accept" if right else "reject", asked=True)


def measure(project: Path, judge: Judge, seeds: int) -> list[object]:
    review = Review(project)
    review.file.path.unlink(missing_ok=True)
    before = judged_facts(project, judge)

    def effect() -> tuple[int, int]:
        """Wrong facts removed, less any that came in; and right facts lost, less any that came in."""
        after = [right for _, right in judged_facts(project, judge)]
        review.file.path.unlink()
        verdicts = [right for _, right in before]
        return verdicts.count(False) - after.count(False), verdicts.count(True) - after.count(True)

    follow_the_queue(review, judge)
    queued, by_chance = effect(), []
    for seed in range(seeds):
        for fact, right in random.Random(seed).sample(sorted(before, key=lambda one: one[0].id), DECISIONS):
            review.judge([fact], "accept" if right else "reject", asked=True)
        by_chance.append(effect())
    removed, lost = map(fmean, zip(*by_chance, strict=True))
    wrong = sum(not right for _, right in before)
    ratio = f"{queued[0] / removed:.1f}" if removed > 0 else "no end"
    return [len(before), wrong, *queued, f"{removed:.1f}", f"{lost:.1f}", ratio]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--threshold", type=float, default=THRESHOLD)
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        chosen = list(cases(arguments.data, (arguments.kbs or folder).resolve()).items())
        for name, case in chosen[:1] if arguments.quick else chosen:
            kb, inputs, judge = case()
            project = folder / f"{name}.toml"
            settings = f"kb = '{kb}'\ninputs = ['{inputs}']\noutput = '{name}'\n"
            project.write_text(f"{settings}[fusion]\nthreshold = {arguments.threshold}\n", "utf-8")
            rows.append([name, *measure(project, judge, 1 if arguments.quick else SEEDS)])
    harness.print_table(f"{DECISIONS} decisions at a threshold of {arguments.threshold}", HEADER, rows)


if __name__ == "__main__":
    main()
