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


QUANTITIES = {
    "temperature": (55, 12, 0),
    "humidity": (60, 18, 0),
    "pressure": (3000, 20, 2),
    "haze": (9, 2, 0),
}
"""The mean and the spread in steps of the last digit, and the number of decimals."""


def feeds(seed, *, sizes, fidelity, revisions, biased, rounding, hours):
    """Hourly weather on sites that take it from a few feeds, of which `sizes` has the numbers of sites.

    A site that is not up to date shows its feed's reading of the hour before. One that revises shows both,
    with no dates. A share `rounding` of the sites leave out the last decimal.
    """
    chance = random.Random(seed)
    rounds = {(f, n): chance.random() < rounding for f, size in enumerate(sizes) for n in range(size)}
    offsets = [chance.choice((-2, -1, 1, 2)) * (chance.random() < biased) for _ in sizes]
    skills = [chance.uniform(0.4, 0.95) for _ in sizes]
    claims, gold = [], {}
    for name, (mean, spread, decimals) in QUANTITIES.items():
        truth, before = mean, [mean] * len(sizes)
        datatype = XSD + ("decimal" if decimals else "integer")
        for hour in range(hours):
            truth = round(chance.gauss(mean, spread)) if hour % 10 == 0 else truth + chance.randint(-2, 2)
            item = f"{EX}hour{hour}", EX + name
            gold[item] = {_decimal(truth, decimals)}
            now = [
                truth + offset + (chance.random() > skill) * chance.choice((-3, -2, -1, -1, 1, 1, 2, 3))
                for offset, skill in zip(offsets, skills, strict=True)
            ]
            before = before if hour % 10 else now
            for (feed, site), coarse in rounds.items():
                shown = {now[feed] if chance.random() < fidelity else before[feed]}
                shown |= {before[feed], now[feed]} if chance.random() < revisions else set()
                shown = {_decimal(round(n, -1) if coarse and decimals else n, decimals) for n in shown}
                if chance.random() < 0.85:
                    claims += [Said(*item, n, datatype, f"site{feed}-{site}.example") for n in sorted(shown)]
            before = now
    return claims, gold


def _decimal(steps, decimals):
    return f"{steps / 10**decimals:g}"


SETTINGS = {
    copiers: {
        "independent": range(2, 9),
        "camp": range(10),
        "fidelity": (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1),
        "origin": (0.3, 0.5, 0.7, 0.9),
        "own": (0, 0.4, 0.7, 0.85),
        "scatter": (1, 3, 30),
        "items": (100, 300),
    },
    readings: {
        "sources": (4, 8, 12, 16),
        "biased": range(6),
        "revisions": (0, 0.3, 0.8),
        "junk": (0, 0.05, 0.25),
        "dated": (False, True),
        "one_graph": (False, False, True),
        "items": (100, 200),
    },
    feeds: {
        "sizes": ((1,) * 8, (4, 1, 1, 1, 1), (3, 3, 2, 1, 1), (6, 3, 2, 1, 1, 1, 1), (5, 4), (4, 4, 4)),
        "fidelity": (0.7, 0.85, 0.97),
        "revisions": (0, 0.2, 0.5),
        "biased": (0, 0.2, 0.4),
        "rounding": (0, 0.2),
        "hours": (50, 100),
    },
}


def random_world(seed):
    """The kind of a world, and its claims and true values under settings that are drawn at random."""
    chance = random.Random(f"settings {seed}")
    make = (copiers, readings, copiers, feeds)[seed % 4]
    settings = {name: chance.choice(options) for name, options in SETTINGS[make].items()}
    return make.__name__, *make(seed, **settings)


def nearly_right(claims, gold, seed):
    """A source that is right on 98% of the items, and otherwise repeats one of the claims."""
    chance, some = random.Random(f"sure {seed}"), {claim[:2]: claim for claim in claims}
    return [
        Said(*item, min(gold[item]) if chance.random() < 0.98 else said.value, said.datatype, "sure.example")
        for item, said in some.items()
    ]
