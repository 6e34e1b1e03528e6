

def turtle(lakes=LAKES, more=""):
    """The KB as a file, with labelled properties. It lacks the lakes that are left out."""
    lines = [f"@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .", more]
    lines += [f':{region} a :Region; rdfs:label "{region}"@en .' for region in REGIONS]
    for lake in lakes:
        facts = "" if lake in UNKNOWN else f"; :depth {lake.depth}; :region :{lake.region}"
        lines.append(f'<{lake.iri}> a :Lake; rdfs:label "Lake {lake.name}"@en{facts} .')
    return "\n".join(lines)


def article(title, body, lang="en"):
    return f'<!doctype html><html lang="{lang}"><meta charset="utf-8"><title>{title}</title><h1>{title}</h1>{body}'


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
    project = f'kb = "{name}"\nbase = "{EX}"\n{more}\n[[source]]\ninputs = ["pages/"]\nextractors = {extractors}\n'
    (folder / "factmill.toml").write_text(project, "utf-8")
    found = {}
    for fact in factmill.run(folder, workers=0).facts().to_pylist():
        if fact["status"] == "new":
            item = fact["subject"].removeprefix(EX), local_name(fact["predicate"])
            found.setdefault(item, set()).add(fact["object"].removeprefix(EX))
    return found
