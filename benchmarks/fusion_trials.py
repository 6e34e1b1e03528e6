"""Hard cases for fusion without gold: flights with sources left out, camps of copiers, and noisy readings.

Each gives claims and the true values, the same on every run.
"""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

XSD = "http://www.w3.org/2001/XMLSchema#"
EX = "http://example.org/"


class Said(NamedTuple):
    subject: str
    predicate: str
    value: str
    datatype: str
    source: str
    page: str = ""
    updated: str = ""

    @property
    def graph(self):
        return f"http://{self.source}/{self.page}"


def without_sources(claims, count, seed):
    gone = set(random.Random(seed).sample(sorted({claim.source for claim in claims}), count))
    return [claim for claim in claims if claim.source not in gone]


def with_copiers(claims, count, fidelity, seed):
    """New sources that repeat a share `fidelity` of one source's values, and take the rest from any other."""
    chance, by_item = random.Random(seed), defaultdict(list)
    for claim in claims:
        by_item[claim[:2]].append(claim)
    origin = chance.choice([name for name, _ in Counter(c.source for c in claims).most_common(20)])
    return claims + [
        (claim if chance.random() < fidelity else chance.choice(by_item[claim[:2]]))._replace(
            source=f"copy{n}.example"
        )
        for claim in claims
        if claim.source == origin
        for n in range(count)
    ]


def copiers(seed, *, independent, camp, fidelity, origin=0.55, own=0.6, scatter=10, items=300):
    """A camp repeats a share `fidelity` of a poor source's values, and finds the rest out for itself."""
    chance = random.Random(seed)
    skills = [chance.uniform(0.7, 0.9) for _ in range(independent)]
    claims, gold = [], {}
    for number in range(items):
        item, truth = (f"{EX}thing{number}", f"{EX}code"), chance.randrange(100, 900)
        gold[item] = {f"v{truth}"}

        def guess(skill, truth=truth):
            return (
                truth
                if chance.random() < skill
                else truth + chance.choice((-1, 1)) * chance.randint(1, scatter)
            )

        copied = guess(origin)
        stated = {f"own{n}": guess(skill) for n, skill in enumerate(skills)}
        stated |= {f"camp{n}": copied if chance.random() < fidelity else guess(own) for n in range(camp)}
        claims += [
            Said(*item, f"v{value}", XSD + "string", f"{source}.example")
            for source, value in stated.items()
            if chance.random() < 0.85
        ]
    return claims, gold


def readings(seed, *, revisions=0.0, biased=0, junk=0.0, dated=True, one_graph=False, sources=12, items=300):
    """Temperatures in whole degrees. Sources misread by a degree or two, and some are always three too high.

    A share `revisions` of readings follow one to three earlier ones, and a share `junk` is nonsense.
    """
    chance = random.Random(seed)
    skills = [chance.uniform(0.35, 0.75) for _ in range(sources)]
    claims, gold = [], {}
    for number in range(items):
        item, truth = (f"{EX}hour{number}", f"{EX}t"), chance.randint(10, 95)
        gold[item] = {str(truth)}
        drift = chance.choice((-1, 1))
        for source, skill in enumerate(skills):
            if chance.random() < 0.2:
                continue
            last = truth + (0 if chance.random() < skill else chance.choice((-2, -1, -1, 1, 1, 2)))
            last += 3 * (source < biased)
            earlier = chance.randint(1, 3) if chance.random() < revisions else 0
            for visit in range(earlier + 1):
                value = last + drift * (earlier - visit)
                value = chance.choice((0, -9999, 999)) if chance.random() < junk else value
                page, time = ("", "") if one_graph else (f"{number}/{visit}", f"2024-05-01T1{visit}:00:00")
                claims.append(
                    Said(*item, str(value), XSD + "integer", f"site{source}.example", page, time * dated)
                )
    return claims, gold


GENERATED = {
    "5 copiers at 85% beside 5 others": lambda seed: copiers(seed, independent=5, camp=5, fidelity=0.85),
    "5 copiers at 70% beside 5 others": lambda seed: copiers(seed, independent=5, camp=5, fidelity=0.7),
    "8 copiers at 70% beside 5 others": lambda seed: copiers(seed, independent=5, camp=8, fidelity=0.7),
    "4 copiers at 80% beside 6 others": lambda seed: copiers(seed, independent=6, camp=4, fidelity=0.8),
    "8 copiers at 50% beside 6 others": lambda seed: copiers(seed, independent=6, camp=8, fidelity=0.5),
    "no copiers, 4 sources": lambda seed: copiers(seed, independent=4, camp=0, fidelity=0),
    "readings": readings,
    "readings, revised": lambda seed: readings(seed, revisions=0.5),
    "readings, revised with no dates": lambda seed: readings(seed, revisions=0.5, dated=False),
    "readings, revised within one graph": lambda seed: readings(seed, revisions=0.5, one_graph=True),
    "readings, 4 of 12 sources biased": lambda seed: readings(seed, biased=4),
    "readings, revised, biased and 10% junk": lambda seed: readings(seed, revisions=0.4, biased=3, junk=0.1),
}
