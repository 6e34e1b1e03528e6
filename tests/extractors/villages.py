"""An invented country: a knowledge base that lacks a third of its facts, and texts that state them all."""

import json
import random
from itertools import product

import msgspec

from factmill import build_knowledge_base, open_kb
from factmill.extractors.base import Environment, Observed
from factmill.extractors.prose.extractor import ProseExtractor
from factmill.model.context import Context
from factmill.model.document import Document

E = "http://e.example/"
_SYLLABLES = ["Bar", "Dol", "Fen", "Gur", "Hal", "Kor", "Lum", "Mir", "Nov", "Tez", "Vas", "Zil"]
_STEMS = [first + second.lower() for first, second in product(_SYLLABLES, repeat=2)]
TOWNS = [stem + "ovia" for stem in _STEMS[:90]]
PEOPLE = [f"{first}a {last}sky" for first, last in zip(_STEMS, reversed(_STEMS), strict=True)]
FIRMS = [stem + "tronix" for stem in _STEMS[:40]]

ENGLISH = {
    "born": ["{p} was born in {t} on {day} May {year}.", "{p} (born {day} May {year}) is a native of {t}."],
    "work": ["She worked for {f}.", "He was employed by {f}.", "Later she worked for {f} and {g}."],
    "noise": ["She once visited {u}.", "He sued {h} in {later}.", "A statue stands in {u}."],
    "town": [
        "{t} is a town. It has a population of {n:,}. The town rises {feet:,} ft. It has {k} inns.",
        "{t} is a town that rises {metres} m high. It sells {k} cheeses and has a population of {n:,}.",
    ],
}
GERMAN = {
    "born": [
        "{p} wurde am {day}. Mai {year} in {t} geboren.",
        "{p} kam am {day}. Mai {year} in {t} zur Welt.",
    ],
    "work": ["Sie arbeitete bei {f}.", "Er war bei {f} angestellt.", "Danach arbeitete sie bei {f} und {g}."],
    "noise": ["Sie besuchte einmal {u}.", "Er verklagte {h} im Jahr {later}."],
    "town": ["{t} ist eine Stadt. Sie hat {n} Einwohner und {k} Gasthöfe. Die Stadt liegt {metres} m hoch."],
}
FINNISH = {
    "born": ["{p} syntyi vuonna {year} kaupungissa {t}."],
    "work": ["Hänen työnantajansa oli {f}."],
    "noise": ["Hän vieraili kerran kaupungissa {u}.", "Hän haastoi yhtiön {h} oikeuteen vuonna {later}."],
    "town": ["{t} on kaupunki. Siellä on {n} asukasta ja {k} majataloa."],
}


def iri(name):
    return E + name.replace(" ", "_")


def write_country(folder, sayings=ENGLISH, lang="en", more=""):
    """Writes kb.ttl and texts.jsonl, and returns the facts that only the texts have."""
    chance, texts, facts = random.Random(1), [], []
    for person in PEOPLE[:-4]:
        (town, other), (firm, second, sued) = chance.sample(TOWNS, 2), chance.sample(FIRMS, 3)
        year, day = chance.randint(1900, 1960), chance.randint(10, 28)
        forms = [chance.choice(sayings[part]) for part in ("born", *chance.sample(["work", "noise"], 2))]
        filled = {"p": person, "t": town, "u": other, "f": firm, "g": second, "h": sued}
        texts.append(" ".join(forms).format(**filled, year=year, day=day, later=year + 40))
        born = f'"{year}-05-{day}"^^xsd:date' if "{day}" in forms[0] else f'"{year}"^^xsd:gYear'
        firms = [firm, second] if "{g}" in "".join(forms) else [firm]
        facts += [(person, "birthPlace", [town]), (person, "birthDate", [born]), (person, "employer", firms)]
    for town in TOWNS[:-2]:
        people, metres, form = (
            chance.randint(3000, 90000),
            chance.randint(200, 900),
            chance.choice(sayings["town"]),
        )
        figures = {"n": people, "most": people * 99 // 100, "metres": metres, "feet": round(metres / 0.3048)}
        texts.append(form.format(t=town, k=chance.randint(2, 60), **figures))
        facts += [(town, "inhabitants", [str(people)]), (town, "elevation", [f"{metres}.0"])]
    lines = [f"@prefix : <{E}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."]
    lines.append("@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .")
    for kind, names in (("Town", TOWNS), ("Person", PEOPLE), ("Firm", FIRMS)):
        lines += [f'<{iri(name)}> a :{kind} ; rdfs:label "{name}"@{lang} .' for name in names]
    lines += [f'<{iri(firm)}> :motto "Onward" ; :seat <{iri(TOWNS[0])}> .' for firm in FIRMS[:5]]
    hidden = set()
    for subject, name, values in facts:
        if chance.random() < 1 / 3:
            hidden |= {
                (iri(subject), E + name, iri(v) if v[0].isalpha() else v.split("^")[0].strip('"'))
                for v in values
            }
        else:
            lines += [f"<{iri(subject)}> :{name} {f'<{iri(v)}>' if v[0].isalpha() else v} ." for v in values]
    (folder / "kb.ttl").write_text("\n".join([*lines, more]), "utf-8")
    records = ({"id": f"d{n}", "text": text, "lang": lang} for n, text in enumerate(texts))
    (folder / "texts.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    return hidden


class Country:
    """The extractor, taught by the country's texts."""

    def __init__(self, folder, sayings=ENGLISH, lang="en", more=""):
        self.folder, self.lang = folder, lang
        self.hidden = write_country(folder, sayings, lang, more)
        build_knowledge_base([folder / "kb.ttl"], folder / "kb.sqlite")
        self.environment = Environment(kb=open_kb(folder / "kb.sqlite"), folder=folder)
        self.extractor = ProseExtractor(None, self.environment)
        self.texts = [
            json.loads(line)["text"] for line in (folder / "texts.jsonl").read_text("utf-8").splitlines()
        ]
        self.learned = self.learn(self.texts)
        self.extractor.use(self.learned, "prose.toml")

    def document(self, text):
        return Document("text", text, text, lang=self.lang, identity=text)

    def learn(self, texts, previous=None):
        seen = [page for text in texts for page in self.extractor.observe(self.document(text), Context())]
        stored = msgspec.msgpack.decode(msgspec.msgpack.encode(seen))
        return ProseExtractor.learn([Observed(self.extractor, "", lambda: iter(stored))], previous)

    def claims(self, text, least=0.5):
        return [c for c in self.extractor.extract(self.document(text), Context()) if c.confidence >= least]

    def facts(self, text, least=0.5):
        return {(c.subject, c.predicate, c.object) for c in self.claims(text, least)}
