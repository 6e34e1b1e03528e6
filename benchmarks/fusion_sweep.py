"""Fusion where it is easily misled: flights with sources left out or copied, and worlds drawn at random."""

import gzip
import random
import re
import tempfile
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path
from statistics import fmean

import fusion_trials as trials
from fusion import SETS, accuracy, fused, items, learned, marked, matches, statements, tenths
from harness import parser, print_table

QUAD = re.compile(r'<([^>]*)> <([^>]*)> "(.*)"(?:\^\^<([^>]*)>)? <\w+://([^/>]*)/?([^>]*)> \.')
LDIF = "http://www4.wiwiss.fu-berlin.de/ldif/"
FIRST_SEED = 10_000
"""The defaults were chosen on seeds below 1,000."""
CLEARLY_WORSE = 0.05
GOLD_SUBJECTS = 30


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
    """The flights that have gold, and every tenth of the others."""
    gold = items(statements(folder / "gold.nt.gz"))
    with gzip.open(folder / "data.nq.gz", "rt", encoding="utf-8") as lines:
        rows = [match.groups() for line in lines if (match := QUAD.match(line))]
    kept = {subject for subject, _ in gold} | set(
        sorted({row[0] for row in rows if "ldif" not in row[5]})[::10]
    )
    return [
        trials.Said(*row[:3], row[3] or trials.XSD + "string", *row[4:]) for row in rows if row[0] in kept
    ], gold


def voting(claims, gold):
    """The accuracy of plain voting, with ties settled by lot."""
    votes = defaultdict(Counter)
    for subject, predicate, value, _ in {(*claim[:3], claim.source) for claim in claims}:
        votes[subject, predicate][value] += 1

    def chance(counts, wanted):
        tied = [value for value, count in counts.items() if count == max(counts.values())]
        return fmean([any(matches(value, one) for one in wanted) for value in tied] or [0])

    return fmean(chance(votes[item], wanted) for item, wanted in gold.items())


def report_unaided(worlds, work):
    """Each world is the name of its kind, its claims and their true values."""
    scores, marks = defaultdict(list), defaultdict(list)
    for kind, claims, gold in worlds:
        facts = fused(write_claims(work / "world.nq", claims), work)
        scores[kind].append((voting(claims, gold), accuracy(kind, items(facts), gold)))
        marks["flights" if kind.startswith("flights") else kind] += marked(facts, gold)
    rows = []
    for kind, found in scores.items():
        gains = [ours - theirs for theirs, ours in found]
        worse = sum(gain < -CLEARLY_WORSE for gain in gains)
        rows.append([kind, len(found), *map(fmean, zip(*found, strict=True)), worse, min(gains)])
    header = ["kind", "worlds", "voting", "no gold", "over 5 points worse", "worst difference"]
    print_table("Without gold", header, rows)
    marks["all generated"] = [mark for kind, found in marks.items() if kind != "flights" for mark in found]
    print_table(
        "Confidence without gold",
        ["kind", "from", "facts", "mean confidence", "share right"],
        ([kind, *row] for kind, found in marks.items() for row in tenths(found)),
    )


def changed_flights(data, seeds):
    days = [flights(data / "fusion" / name) for name in SETS[:2]]
    for seed in seeds:
        (claims, gold), chance = days[seed % 2], random.Random(seed)
        if seed % 3:
            count = chance.randint(4, 24)
            yield "flights, 4 to 24 of 35 sources left out", trials.without_sources(claims, count, seed), gold
        else:
            camp = chance.randint(5, 15), chance.choice((0.7, 0.85))
            yield "flights, 5 to 15 loose copiers added", trials.with_copiers(claims, *camp, seed), gold


def report_with_gold(seeds, work):
    """One more source is nearly always right. The subjects that have gold are not marked."""
    scores = defaultdict(list)
    for seed in seeds:
        kind, claims, gold = trials.random_world(seed)
        sure = trials.nearly_right(claims, gold, seed)
        shown = set(random.Random(seed).sample(sorted({subject for subject, _ in gold}), GOLD_SUBJECTS))
        datatypes = {claim.predicate: claim.datatype for claim in claims}
        (work / "gold.nt").write_text(
            "".join(f'<{s}> <{p}> "{v}"^^<{datatypes[p]}> .\n' for (s, p), (v,) in gold.items() if s in shown)
        )
        hidden = {item: wanted for item, wanted in gold.items() if item[0] not in shown}
        facts = learned(write_claims(work / "world.nq", claims + sure), work)
        answers = (accuracy(kind, items(rows), hidden) for rows in (sure, facts))
        scores[kind].append((voting(claims + sure, hidden), *answers))
    print_table(
        f"With gold on {GOLD_SUBJECTS} subjects",
        ["kind", "worlds", "voting", "the best source", "learned", "worst difference from that source"],
        (
            [kind, len(found), *map(fmean, zip(*found, strict=True)), min(c - b for _, b, c in found)]
            for kind, found in scores.items()
        ),
    )


def main():
    options = parser(__doc__)
    options.add_argument("--seed", type=int, default=FIRST_SEED, help="that of the first world")
    arguments = options.parse_args()
    seeds = range(arguments.seed, arguments.seed + (10 if arguments.quick else 300))
    with tempfile.TemporaryDirectory() as folder:
        worlds = (changed_flights(arguments.data, seeds[: len(seeds) // 10]), map(trials.random_world, seeds))
        report_unaided(chain(*worlds), Path(folder))
        report_with_gold(seeds[: len(seeds) // 5], Path(folder))


if __name__ == "__main__":
    main()
