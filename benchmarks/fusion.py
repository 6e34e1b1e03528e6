"""Fusion on real data: accuracy beside plain voting, and calibration.

Accuracy is marked here by the data's own rules, with none of factmill's code.
"""

import gzip
import hashlib
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from harness import parser, print_table

import factmill
from factmill.engine.core import Engine
from factmill.engine.options import Options

IN_PROCESS = Engine(Options(workers=0))
SETS = ("flight-2011-12-08", "flight-2011-12-09", "book", "population")
LITERAL = re.compile(r'<([^>]*)> <([^>]*)> "(.*)"(?:\^\^<[^>]*>)?(?: <\w+://([^/>]*)[^>]*>)? \.')
CLOCK = re.compile(r"(\d\d):(\d\d):\d\d")


def statements(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        yield from (match.groups() for line in lines if (match := LITERAL.match(line)))


def items(rows):
    found = defaultdict(set)
    for subject, predicate, value, *_ in rows:
        found[subject, predicate].add(value)
    return found


def matches(value, gold):
    times = CLOCK.fullmatch(value), CLOCK.fullmatch(gold)
    if not all(times):
        return value == gold
    a, b = (int(time[1]) * 60 + int(time[2]) for time in times)
    return min((a - b) % 1440, (b - a) % 1440) <= 10


def accuracy(name, answers, gold):
    def right(answer, wanted):
        if name == "book":
            return answer == wanted
        return len(answer) == 1 and any(matches(value, one) for value in answer for one in wanted)

    return sum(right(answers.get(item, set()), wanted) for item, wanted in gold.items()) / len(gold)


def voting(name, rows):
    """The most stated value; for books, the most stated list of surnames."""
    stated = defaultdict(list)
    for subject, predicate, value, source in sorted(set(rows)):
        stated[(subject, predicate), source].append(value)
    votes = defaultdict(Counter)
    for (item, _), found in stated.items():
        votes[item].update([tuple(found)] if name == "book" else [(value,) for value in found])
    return {item: set(min(counts, key=lambda v: (-counts[v], v))) for item, counts in votes.items()}


def fused(claims, work, policy=None):
    factmill.fuse(claims, work / "facts.jsonl", IN_PROCESS, policy)
    facts = [json.loads(line) for line in (work / "facts.jsonl").read_text().splitlines()]
    return [(f["subject"], f["predicate"], f["object"], f["confidence"]) for f in facts]


def learned(claims, work, tolerance=()):
    """The facts, by a policy that is learned from gold.nt in the folder `work`."""
    factmill.learn(
        claims, work / "gold.nt", work / "policy.toml", IN_PROCESS, tolerance=tolerance, force=True
    )
    return fused(claims, work, work / "policy.toml")


def fold(subject):
    return hashlib.sha1(subject.encode()).digest()[0] % 2


def cross_validated(name, folder, work):
    lines = gzip.decompress((folder / "gold.nt.gz").read_bytes()).decode().splitlines(keepends=True)
    tolerance = ["10min"] if name.startswith("flight") else []
    facts = []
    for training in (0, 1):
        (work / "gold.nt").write_text("".join(x for x in lines if fold(x[1 : x.index(">")]) == training))
        found = learned(folder / "data.nq.gz", work, tolerance)
        facts += [fact for fact in found if fold(fact[0]) != training]
    return facts


def report_accuracy(data, work, names):
    rows, marks = [], {}
    for name in names:
        folder = data / "fusion" / name
        gold = items(statements(folder / "gold.nt.gz"))
        unaided = fused(folder / "data.nq.gz", work)
        answers = (
            voting(name, statements(folder / "data.nq.gz")),
            items(unaided),
            items(cross_validated(name, folder, work)),
        )
        rows.append([name, *(accuracy(name, found, gold) for found in answers)])
        marks[name] = marked(unaided, gold)
    print_table("Accuracy", ["data", "voting", "no gold", "learned, two-fold"], rows)
    marks["all"] = [mark for found in marks.values() for mark in found]
    print_table(
        "Confidence without gold",
        ["data", "from", "facts", "mean confidence", "share right"],
        ([name, *row] for name, found in marks.items() for row in tenths(found)),
    )


def marked(facts, gold):
    return [
        (confidence, any(matches(value, one) for one in gold[subject, predicate]))
        for subject, predicate, value, confidence in facts
        if (subject, predicate) in gold
    ]


def tenths(marks):
    bands = defaultdict(list)
    for mark in marks:
        bands[min(int(mark[0] * 10), 9) / 10].append(mark)
    return [[low, len(found), *map(fmean, zip(*found, strict=True))] for low, found in sorted(bands.items())]


def main():
    arguments = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report_accuracy(arguments.data, Path(folder), SETS[2:3] if arguments.quick else SETS)


if __name__ == "__main__":
    main()
