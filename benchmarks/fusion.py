"""Fusion: accuracy beside plain voting, hard cases, calibration, CPU time, and growth with the claims.

Accuracy is marked here by the data's own rules, with none of factmill's code.
"""

import gzip
import hashlib
import json
import os
import random
import re
import tempfile
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from unittest import mock

import fusion_trials as trials
from harness import factmill, parser, print_table

SETS = ("flight-2011-12-08", "flight-2011-12-09", "book", "population")
LITERAL = re.compile(r'<([^>]*)> <([^>]*)> "(.*)"(?:\^\^<[^>]*>)?(?: <\w+://([^/>]*)[^>]*>)? \.')
CLOCK = re.compile(r"(\d\d):(\d\d):\d\d")
QUAD = re.compile(r'<([^>]*)> <([^>]*)> "(.*)"(?:\^\^<([^>]*)>)? <\w+://([^/>]*)/?([^>]*)> \.')
LDIF = "http://www4.wiwiss.fu-berlin.de/ldif/"
XSD_INTEGER = "<http://www.w3.org/2001/XMLSchema#integer>"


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


def fused(claims, work, *options):
    measured = factmill("fuse", claims, *options, "-o", work / "facts.jsonl", "--workers", 0)
    facts = [json.loads(line) for line in (work / "facts.jsonl").read_text().splitlines()]
    return [(f["subject"], f["predicate"], f["object"], f["confidence"]) for f in facts], measured


def fold(subject):
    return hashlib.sha1(subject.encode()).digest()[0] % 2


def cross_validated(name, folder, work):
    lines = gzip.decompress((folder / "gold.nt.gz").read_bytes()).decode().splitlines(keepends=True)
    tolerance = ["--tolerance", "10min"] if name.startswith("flight") else []
    facts = []
    for training in (0, 1):
        (work / "gold.nt").write_text("".join(x for x in lines if fold(x[1 : x.index(">")]) == training))
        claims, policy = folder / "data.nq.gz", work / "policy.toml"
        factmill("learn", claims, "--gold", work / "gold.nt", *tolerance, "-o", policy, "--workers", 0)
        facts += [fact for fact in fused(claims, work, "--policy", policy)[0] if fold(fact[0]) != training]
    return facts


def report_accuracy(data, work, names):
    rows, marks = [], {}
    for name in names:
        folder = data / "fusion" / name
        gold = items(statements(folder / "gold.nt.gz"))
        unaided, _ = fused(folder / "data.nq.gz", work)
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


def write_claims(path, claims):
    dates = sorted({(claim.graph, claim.updated) for claim in claims if claim.updated})
    with path.open("w") as file:
        file.writelines(
            f'<{c.subject}> <{c.predicate}> "{c.value}"^^<{c.datatype}> <{c.graph}> .\n' for c in claims
        )
        file.writelines(
            f'<{graph}> <{LDIF}lastUpdate> "{date}"^^<{trials.XSD}dateTime> <{LDIF}provenance> .\n'
            for graph, date in dates
        )
    return path


def flights(folder):
    """The flights that have gold, and every fifth of the others."""
    gold = items(statements(folder / "gold.nt.gz"))
    with gzip.open(folder / "data.nq.gz", "rt", encoding="utf-8") as lines:
        rows = [match.groups() for line in lines if (match := QUAD.match(line))]
    kept = {subject for subject, _ in gold} | set(
        sorted({row[0] for row in rows if "ldif" not in row[5]})[::5]
    )
    return [
        trials.Said(*row[:3], row[3] or trials.XSD + "string", *row[4:]) for row in rows if row[0] in kept
    ], gold


def report_trials(data, work, seeds):
    days = [flights(data / "fusion" / name) for name in SETS[:2]]

    def changed(change, *settings):
        return lambda seed: (change(days[seed % 2][0], *settings, seed), days[seed % 2][1])

    cases = {
        "flights, 6 of 35 sources left out": changed(trials.without_sources, 6),
        "flights, 15 of 35 sources left out": changed(trials.without_sources, 15),
        "flights, 10 copiers at 80% added": changed(trials.with_copiers, 10, 0.8),
        **trials.GENERATED,
    }
    rows = []
    for name, make in cases.items():
        scores = []
        for claims, gold in map(make, seeds if name.startswith("flights") else seeds[:3]):
            found = items(fused(write_claims(work / "trial.nq", claims), work)[0])
            voted = voting(name, ((*claim[:3], claim.source) for claim in claims))
            scores.append((accuracy(name, voted, gold), accuracy(name, found, gold)))
        rows.append(
            [name, len(scores), *map(fmean, zip(*scores, strict=True)), min(b - a for a, b in scores)]
        )
    print_table("Hard cases", ["case", "trials", "voting", "no gold", "worst difference"], rows)


def report_speed(data, work):
    folder = data / "fusion" / SETS[0]
    claims, gold = folder / "data.nq.gz", folder / "gold.nt.gz"
    commands = {
        "fuse": ["fuse", claims, "-o", work / "facts.nt"],
        "learn": ["learn", claims, "--gold", gold, "--tolerance", "10min", "-o", work / "policy.toml"],
    }
    measured = {name: factmill(*command) for name, command in commands.items()}
    print_table(
        "One flight day",
        ["command", "CPU s", "peak MB"],
        ([n, m.cpu, round(m.peak_mb)] for n, m in measured.items()),
    )


def write_synthetic(path, claims):
    """Forty sources of accuracy 0.6 to 0.95 on ten properties, with one to five claims on each item."""
    chance = random.Random(1)
    written = entity = 0
    with path.open("w") as file:
        while written < claims:
            entity += 1
            for predicate in range(10):
                truth = chance.randrange(1000, 100_000)
                for source in chance.sample(range(40), chance.choice((1, 1, 2, 3, 5))):
                    value = (
                        truth if chance.random() < 0.6 + source * 0.009 else truth + chance.randint(-50, 50)
                    )
                    file.write(
                        f"<http://example.org/e{entity}> <http://example.org/p{predicate}> "
                        f'"{value}"^^{XSD_INTEGER} <http://s{source}.example/> .\n'
                    )
                    written += 1


@contextmanager
def counting_files(folder):
    """Gives a set that ends up with the name of every scratch file of fusion that was seen in the folder."""
    seen, done = set(), threading.Event()

    def watch():
        while not done.wait(0.2):
            seen.update(n for path, _, names in os.walk(folder) if path.endswith("fusion") for n in names)

    with mock.patch.dict(os.environ, TMPDIR=str(folder)), ThreadPoolExecutor(1) as threads:
        threads.submit(watch)
        try:
            yield seen
        finally:
            done.set()


def report_scale(work, sizes):
    rows = []
    for size in sizes:
        write_synthetic(work / "many.nq", size)
        with counting_files(work) as seen:
            measured = factmill("fuse", work / "many.nq", "-o", work / "many.nt", "--workers", 1)
        files = sum(not name.startswith(".") for name in seen)
        rows.append(
            [
                f"{size:,}",
                round(measured.cpu),
                round(measured.cpu / size * 1e6),
                round(measured.peak_mb),
                files,
            ]
        )
    print_table(
        "Scale", ["claims", "CPU s", "CPU s per million", "largest process, MB", "scratch files"], rows
    )


def main():
    options = parser(__doc__)
    options.add_argument("--only", choices=["accuracy", "trials", "speed", "scale"])
    options.add_argument("--claims", type=int, default=4_000_000, help="the larger of the two sizes")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if arguments.only in (None, "accuracy"):
            report_accuracy(arguments.data, work, SETS[2:3] if arguments.quick else SETS)
        if arguments.only in (None, "trials") and not arguments.quick:
            report_trials(arguments.data, work, range(1000, 1010))
        if arguments.only in (None, "speed"):
            report_speed(arguments.data, work)
        if arguments.only in (None, "scale"):
            report_scale(work, [50_000] if arguments.quick else [arguments.claims // 10, arguments.claims])


if __name__ == "__main__":
    main()
