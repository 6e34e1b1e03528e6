"""A project of 42 towns in one table. The knowledge base has the values of the first 12."""

import json

from factmill import Run

E = "http://e.example/"
XSD = "http://www.w3.org/2001/XMLSchema#"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
KNOWN = 12
NAMES = [
    start + end
    for start in ("Ash", "Brack", "Cold", "Dun", "Elm", "Fen", "Gorse")
    for end in ("by", "ford", "holm", "mouth", "stead", "wick")
]
RIVERS = ("Avel", "Brame", "Corve", "Dene")


def population(n):
    return 12_345 + 1_237 * n


def founded(n):
    return 1203 + 11 * n


def write_project(folder, settings="", population=population):
    """Two rivers are called Avel. The towns lie on the first."""
    lines = [f'<{E}Avel_South> {LABEL} "Avel" .', f"<{E}Avel_South> {TYPE} <{E}River> ."]
    for river in RIVERS:
        lines += [f'<{E}{river}> {LABEL} "{river}" .', f"<{E}{river}> {TYPE} <{E}River> ."]
    for n, name in enumerate(NAMES):
        lines += [f'<{E}{name}> {LABEL} "{name}" .', f"<{E}{name}> {TYPE} <{E}Town> ."]
        if n < KNOWN:
            lines += [
                f'<{E}{name}> <{E}population> "{12_345 + 1_237 * n}"^^<{XSD}integer> .',
                f'<{E}{name}> <{E}founded> "{founded(n)}"^^<{XSD}gYear> .',
                f"<{E}{name}> <{E}river> <{E}{RIVERS[n % 4]}> .",
                f'<{E}ward{n}> <{E}voters> "{7 + n * n}"^^<{XSD}integer> .',
            ]
    (folder / "kb.nt").write_text("\n".join(lines) + "\n")
    rows = (
        f"<tr><td>{name}<td>{population(n):,}<td>{founded(n)}<td>{RIVERS[n % 4]}<td>Mayor of {name}"
        for n, name in enumerate(NAMES)
    )
    head = "<tr><th>Town<th>Population<th>Founded<th>River<th>Mayor"
    (folder / "towns.html").write_text(f"<title>Towns</title><table>{head}{''.join(rows)}</table>")
    source = 'name = "gazetteer"\ninputs = ["towns.html"]\nextractors = ["tables"]'
    (folder / "factmill.toml").write_text(f'kb = "kb.nt"\n[[source]]\n{source}\n{settings}')


def exported(name, **options):
    """The values of one property in the working folder's run, by the end of each subject's IRI."""
    Run("out").export("facts.jsonl", tell=lambda line: None, **options)
    with open("facts.jsonl") as lines:
        records = [record for record in map(json.loads, lines) if record["predicate"] == E + name]
    found = {}
    for record in records:
        found.setdefault(record["subject"].removeprefix(E), []).append(record["object"].removeprefix(E))
    return {subject: " ".join(sorted(values)) for subject, values in found.items()}
