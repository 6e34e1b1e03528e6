"""An invented country of lakes, as a knowledge base with gaps and as tables."""

import random
from html import escape
from typing import NamedTuple

import factmill
from factmill.kb.build import build_kb
from factmill.model.claim import Claim, literal
from factmill.model.iri import local_name
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, RDFS_SUBCLASS_OF, XSD

EX = "http://lakeland.example/"
METRE = "http://dbpedia.org/datatype/metre"
REGIONS = ["Norrow", "Estmark", "Sudvale", "Westering", "Midhollow"]


class Lake(NamedTuple):
    name: str
    depth: int
    area: int
    """In square kilometres. The KB has it in square metres, and does not say so."""
    region: str
    surveyed: int

    @property
    def iri(self):
        return f"{EX}Lake_{self.name}"


def _lakes():
    rng = random.Random(3)
    starts = ["Bran", "Orv", "Myr", "Ans", "Per", "Tess", "Veld", "Quil", "Hal", "Cald"]
    names = [start + end for end in ("ock", "inder", "agar", "owby", "emund", "ithra") for start in starts]
    return [
        Lake(
            name,
            rng.randrange(20, 900),
            rng.randrange(3, 400),
            rng.choice(REGIONS),
            rng.randrange(1700, 1990),
        )
        for name in names
    ]


LAKES = _lakes()
UNKNOWN = LAKES[::3]
"""The KB has these lakes, but no facts about them."""
TWIN = EX + "Lake_Orvock_(Farshore)"


def _thing(iri, label, kind):
    return [literal(iri, RDFS_LABEL, label, "en"), Claim(iri, RDF_TYPE, EX + kind)]


def build(path):
    claims = [Claim(EX + kind, RDFS_SUBCLASS_OF, EX + "Place") for kind in ("Lake", "Region", "Town")]
    for region in [*REGIONS, "Farshore"]:
        claims += _thing(EX + region, region, "Region")
        claims.append(literal(EX + region, RDFS_LABEL, region[::-1].title(), "it"))
    claims += _thing(EX + "Dunmarrow", "Dunmarrow", "Town")
    claims += _thing(TWIN, "Lake Orvock", "Lake")
    claims += [
        Claim(TWIN, EX + "depth", "7", XSD + "integer", unit=METRE),
        Claim(TWIN, EX + "region", EX + "Farshore"),
    ]
    claims.append(Claim(TWIN, EX + "frozeOn", "1963-01-20", XSD + "date"))
    for lake in LAKES:
        claims += _thing(lake.iri, f"Lake {lake.name}", "Lake")
        if lake not in UNKNOWN:
            claims += [
                Claim(lake.iri, EX + "depth", str(lake.depth), XSD + "integer", unit=METRE),
                Claim(lake.iri, EX + "area", f"{lake.area}e6", XSD + "double"),
                Claim(lake.iri, EX + "region", EX + lake.region),
                Claim(lake.iri, EX + "surveyYear", str(lake.surveyed), XSD + "gYear"),
            ]
    return build_kb(claims, path)


def page(header, rows):
    lines = ["".join(f"<th>{escape(text)}</th>" for text in header)]
    lines += ["".join(f"<td>{escape(str(text))}</td>" for text in row) for row in rows]
    return '<meta charset="utf-8"><table>' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def turtle(lakes=LAKES, more=""):
    """The KB as a file, with labelled properties. It lacks the lakes that are left out."""
    lines = [f"@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .", more]
    lines += [f':{region} a :Region; rdfs:label "{region}"@en .' for region in REGIONS]
    for lake in lakes:
        facts = "" if lake in UNKNOWN else f"; :depth {lake.depth}; :region :{lake.region}"
        lines.append(f'<{lake.iri}> a :Lake; rdfs:label "Lake {lake.name}"@en{facts} .')
    return "\n".join(lines)


def article(title, body, lang="en"):
    head = f'<!doctype html><html lang="{lang}"><meta charset="utf-8"><title>{title}</title>'
    return f"{head}<h1>{title}</h1>{body}"


def infobox(rows):
    cells = "".join(f"<tr><th>{label}</th><td>{text}</td></tr>" for label, text in rows.items())
    return f'<table class="infobox">{cells}</table>'


def new_facts(folder, kb, pages, more="", extractors='["tables", "records"]'):
    """Run a project, and give its new facts by subject and property, without the namespace."""
    (folder / "pages").mkdir(exist_ok=True)
    name = "kb.ttl" if kb.startswith("@prefix") else "kb.csv"
    (folder / name).write_text(kb, "utf-8")
    for file, html in pages.items():
        (folder / "pages" / f"{file}.html").write_text(html, "utf-8")
    project = (
        f'kb = "{name}"\nbase = "{EX}"\n{more}\n[[source]]\ninputs = ["pages/"]\nextractors = {extractors}\n'
    )
    (folder / "factmill.toml").write_text(project, "utf-8")
    found = {}
    for fact in factmill.run(folder, workers=0).facts().to_pylist():
        if fact["status"] == "new":
            item = fact["subject"].removeprefix(EX), local_name(fact["predicate"])
            found.setdefault(item, set()).add(fact["object"].removeprefix(EX))
    return found
