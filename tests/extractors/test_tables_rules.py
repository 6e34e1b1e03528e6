import gzip
import json
import re

import pytest

from factmill.extractors.base import Environment
from factmill.extractors.tables.draft import add_rule, column_rule
from factmill.extractors.tables.extractor import TablesExtractor, TablesSettings
from factmill.extractors.tables.rules import load_rules, pack_names, parse_rules
from factmill.kb.build import build_kb
from factmill.model import values
from factmill.model.claim import Claim, literal
from factmill.model.context import Context
from factmill.model.errors import FactmillError
from factmill.model.iri import compact, local_name
from factmill.model.vocab import DBO, DBR, RDF_TYPE, RDFS_LABEL
from factmill.pages.markup import read_markup
from factmill.pages.prose import prose
from factmill.pages.tables.excerpt import from_excerpt
from factmill.project.tables import preview_claims
from factmill.sources.html import html_document

LINK = "<a href='/wiki/{0}'>{0}</a>".format


def page(markup, lang="en", **fields):
    fields = {"url": f"https://{lang or 'en'}.wikipedia.org/wiki/Brindle", "revision": 7} | fields
    document = html_document("page", markup, lang=lang, **fields)
    document.lang = lang
    document.stamp(source="wiki", file="page", lang="", base="https://data.example/")
    return document


def table(*rows):
    lines = (
        f"<tr>{''.join(f'<{tag}>{text}' for text in row)}"
        for tag, row in zip(["th"] + ["td"] * 99, rows, strict=False)
    )
    return f"<table>{''.join(lines)}</table>"


def extract(document, rules="", kb=None, context=None, **settings):
    parsed = load_rules([rules]) if rules in pack_names() else parse_rules(rules)
    environment = Environment(kb=kb, for_fusion=True)
    extractor = TablesExtractor(TablesSettings(annotate=False, **settings), environment, parsed)
    return list(extractor.extract(document, context or Context()))


def records(claims):
    """The values of each subject by property, without what ties rows to their page."""
    found = {}
    for claim in claims:
        if claim.dataset != "rows":
            own = found.setdefault(claim.subject, {})
            name = local_name(claim.predicate)
            own[name] = " + ".join(filter(None, (own.get(name), compact(claim.object))))
    return list(found.values())


def column(texts, rule="", header="X", lang="en", kb=None, context=None):
    markup = table(("No", header), *((n, text) for n, text in enumerate(texts)))
    rules = f'[[column]]\nheader = "X"\nproperty = "dbo:x"\n{rule}'
    return [
        compact(c.object) for c in extract(page(markup, lang), rules, kb, context) if c.dataset == "cells"
    ]


VOTES = '[[column]]\nheader = "Popular votes"\nproperty = "dbo:popularVote"\n'


@pytest.mark.parametrize(
    "header", ["POPULAR VOTES", "Popular<br>votes", "Popular votes (2011)", "Popular votes:"]
)
def test_a_header_is_forgiven_its_case_spacing_and_trailing_bracket(header):
    assert records(extract(page(table(("Party", header), ("Reed", "1,200"))), VOTES)) == [
        {"popularVote": "1200"}
    ]


def test_a_bracket_is_not_forgiven_beside_the_exact_header():
    markup = table(("Party", "Popular votes (%)", "Popular votes"), ("Reed", "60", "1,200"))
    assert records(extract(page(markup), VOTES)) == [{"popularVote": "1200"}]


@pytest.mark.parametrize(
    ("condition", "fits"),
    [
        ('section = "results"', True),
        ('section = "Polls"', False),
        ('caption = "Council*"', True),
        ('caption = { it = "Council*" }', False),
        ('parent = "First round"', True),
        ('parent = "Second round"', False),
        ('lang = ["en", "de"]', True),
        ('lang = "it"', False),
        ('kind = "key-value"', False),
    ],
)
def test_a_rule_applies_only_where_its_conditions_hold(condition, fits):
    markup = """<h2>Results</h2><h3>Town</h3><table><caption>Council, 2011</caption>
        <tr><th rowspan=2>Party<th>First round<tr><th>Popular votes<tr><td>Reed<td>9</table>"""
    assert bool(extract(page(markup), VOTES + condition)) is fits


def test_a_claim_says_where_it_stands_and_its_row_is_tied_to_the_page():
    context = Context()
    markup = "<h2>Results</h2>" + table(("Party", "Popular votes"), ("Reed", "1,200<sup>a</sup>"))
    claims = extract(page(markup), f'class = "dbo:Result"\nlink = "dbo:result"\n{VOTES}', context=context)
    row = "https://data.example/row/en.wikipedia.org/wiki/Brindle/7/0/1"
    assert [(compact(c.subject), compact(c.predicate), compact(c.object)) for c in claims] == [
        ("dbr:Brindle", "dbo:result", row),
        (row, "rdf:type", "dbo:Result"),
        (row, "fm:section", "Results"),
        (row, "dbo:popularVote", "1200"),
    ]
    votes = claims[-1]
    assert (votes.locator, votes.found, votes.rule) == ("table=0;row=1;col=1", "1,200a", "Popular votes")
    assert votes.node
    assert context.excerpts[votes.excerpt]["columns"][1]["property"] == DBO + "popularVote"


def test_equal_tables_and_blocks_side_by_side_never_share_a_row():
    markup = table(("Party", "Popular votes"), ("Reed", "9")) * 2
    markup += table(("Party", "Popular votes") * 2, ("Reed", "9", "Ferry", "8"))
    assert [row["popularVote"] for row in records(extract(page(markup), VOTES))] == ["9", "9", "9", "8"]


@pytest.mark.parametrize(
    ("texts", "rule", "header", "lang", "values"),
    [
        (["6.296.184", "688.718", "15&nbsp;614"], "", "X", "it", ["6296184", "688718", "15614"]),
        (["34,54", "−1,2", "–", "n/a"], "", "X", "it", ["34.54", "-1.2"]),
        (["1.234", "5.678.901"], "", "X", "en", ["1234", "5678901"]),
        (
            ["25 febbraio 2013", "3 maggio<br>2014"],
            'datatype = "date"',
            "X",
            "it",
            ["2013-02-25", "2014-05-03"],
        ),
        (["100<br>200"], 'datatype = "integer"', "X", "fr", ["100", "200"]),
        (["2", "500 m"], 'unit = "m"', "X (km)", "en", ["2000", "500"]),
        (["2 km", "3 km", "500 m"], "", "X", "en", ["2", "3", "0.5"]),
        (["<img alt=Decrease> 14", "<img alt=Increase> 9"], "", "X (change)", "en", ["-14", "9"]),
        (["▼ 14", "▲ 9"], "", "X", "en", ["14", "9"]),
        (["1.5", "2"], "", "X (thousands)", "en", ["1500", "2000"]),
        (
            ["1998–2002", "2004, 2007"],
            'datatype = "year"\nend = "dbo:end"',
            "X",
            "en",
            ["1998", "2002", "2004", "2007"],
        ),
        (["2008–09", "2010", "2011–12 (loan)"], "", "X (year)", "en", ["2008/2009", "2010", "2011/2012"]),
        (["2008-09", "2009/10"], "", "X", "en", ["2008/2009", "2009/2010"]),
        (["2008-09", "2008-10"], "", "X", "en", ["2008-09", "2008-10"]),
        (["1–2", "0–3", "555-1234"], "", "X", "en", ["1–2", "0–3", "555-1234"]),
        (["$5", "$7", "£9"], "", "X", "en", ["5", "7", "£9"]),
        (["$5", "$7", "£9"], 'datatype = "decimal"', "X", "en", ["5", "7"]),
        (["12 / 150", "0 / 150"], 'datatype = "integer"', "X (seats)", "en", ["12", "0"]),
        (["1<sup>1</sup>⁄<sub>2</sub>", "2<p>+</p>3⁄4", "3"], "", "X", "en", ["1.5", "2.75", "3"]),
        (["3rd", "50%", "many"], 'datatype = "integer"', "X", "en", ["3"]),
        (['"Reeds"[a]', "M*A*S*H", "007"], 'datatype = "string"', "X", "en", ["Reeds", "M*A*S*H", "007"]),
    ],
)
def test_values_are_read_by_language_and_by_column(texts, rule, header, lang, values):
    assert column(texts, rule, header, lang) == values


@pytest.mark.parametrize(
    ("texts", "datatypes"),
    [(["01234", "90210", "10001"], {"string"}), (["3 May 1901", "1902", "4 June 1903"], {"date", "gYear"})],
)
def test_a_bare_number_takes_its_type_from_the_rest_of_its_column(texts, datatypes):
    claims = extract(page(table(("No", "X"), *enumerate(texts))), keep_unmapped=True)
    assert {local_name(claim.datatype) for claim in claims if claim.rule == "X"} == datatypes


def test_a_number_that_can_be_read_two_ways_is_reported_and_not_guessed():
    context = Context()
    assert column(["1.234", "5.678"], lang="", context=context) == ["1.234", "5.678"]
    assert column(["1.234", "5.678"], 'datatype = "decimal"', lang="") == []
    assert "'1.234' under 'X' can be read in two ways" in context.problems[0].reason


@pytest.mark.parametrize(
    ("text", "rule", "values"),
    [
        (f"{LINK('Ada')} ({LINK('Incumbent')})", "", ["dbr:Ada"]),
        (f"{LINK('Ada')}, Ben and {LINK('Cy')}", "", ["dbr:Ada", "dbr:Cy", "Ben"]),
        (f"{LINK('Ada')}<br><a class=new href='/wiki/Ben'>Ben</a>", "", ["dbr:Ada", "Ben"]),
        (f"<span class=flagicon><a href='/wiki/Peru'><img></a></span> {LINK('Lima')}", "", ["dbr:Lima"]),
        (f"Won the {LINK('Cup')} twice", "", ["Won the Cup twice"]),
        (f"{LINK('Ada')} of Brindle", 'datatype = "entity"', ["dbr:Ada"]),
        (LINK("File:Ada.jpg"), 'datatype = "entity"', ["File:Ada.jpg"]),
        ("<a href='//example.org/a b'>site</a>", 'datatype = "url"', ["https://example.org/a%20b"]),
    ],
)
def test_links_become_entities(text, rule, values):
    assert column([text], rule) == values


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    things = {"Orvin": "Lake", "Orvin_(band)": "Band", "Tessel_(north)": "Lake", "Tessel_(south)": "Lake"}
    claims = [Claim(DBR + name, RDF_TYPE, DBO + kind) for name, kind in things.items()]
    claims += [literal(DBR + name, RDFS_LABEL, name.replace("_", " "), "en") for name in things]
    claims.append(Claim(DBR + "Old_Orvin", DBO + "wikiPageRedirects", DBR + "Orvin"))
    return build_kb(claims, tmp_path_factory.mktemp("kb") / "kb.sqlite")


def test_unlinked_text_is_an_entity_only_if_the_kb_leaves_no_doubt(kb):
    texts = ["Orvin", "Tessel", "Myrrin", LINK("Old_Orvin")]
    assert column(texts, kb=kb) == ["dbr:Orvin", "Tessel", "Myrrin", "dbr:Orvin"]
    assert column(texts[:1], 'class = "dbo:Band"', kb=kb) == ["dbr:Orvin_(band)"]
    assert column(texts[:1]) == ["Orvin"]


def test_the_details_under_a_name_are_not_more_names():
    details = f"{LINK('Reeds')}<ul><li>Released: 1999<li>Label: {LINK('Heron')}<li>Live</ul>"
    assert column([details, "Rushes"], 'datatype = "entity"') == ["dbr:Reeds", "Rushes"]


def test_links_follow_the_redirects_that_came_with_the_page():
    document = page(table(("No", "Popular votes"), (1, LINK("Old"))))
    document.redirects = {"Old": "New"}
    assert records(extract(document, VOTES)) == [{"popularVote": "dbr:New"}]


def test_a_subject_column_makes_dated_claims_about_its_entities():
    rules = VOTES + '[[column]]\nheader = "Town"\nrole = "subject"\n'
    rules += '[[column]]\nheader = "Year"\nrole = "scope"'
    markup = table(("Town", "Year", "Popular votes"), (LINK("Kestwick"), 2001, 9), ("Sorrelby", 2011, 8))
    claims = extract(page(markup), rules)
    assert [(local_name(c.subject), c.object, c.scope, c.node) for c in claims] == [
        ("Kestwick", "9", "2001", False),
        ("Sorrelby", "Sorrelby", "", False),
        ("Sorrelby", "8", "2011", False),
    ]


def test_a_key_value_table_can_describe_its_page():
    markup = "<table class=infobox><tr><th>Popular votes<td>9<tr><th>Mayor<td>Ada</table>"
    [claim] = extract(page(markup), f'about = "page"\n{VOTES}')
    assert (claim.subject, claim.object, claim.node) == (DBR + "Brindle", "9", False)


def test_a_grid_of_figures_is_turned_if_the_rules_know_its_side():
    markup = table(("Party", "Reed", "Ferry"), ("Votes", 120, 80), ("Seats", 3, 2))
    assert records(extract(page(markup), "elections")) == [
        {"party": "Reed", "popularVote": "120", "P1410": "3"},
        {"party": "Ferry", "popularVote": "80", "P1410": "2"},
    ]


def test_records_stacked_in_a_transposed_table_stay_apart():
    markup = """<table><tr><th>Party<td>Reed<td>Ferry<tr><th>Votes<td>120<td>80<tr><th>Seats<td>3<td>2
        <tr><th>Party<td>Hill<tr><th>Votes<td>7</table>"""
    assert records(extract(page(markup), "elections")) == [
        {"party": "Reed", "popularVote": "120", "P1410": "3"},
        {"party": "Ferry", "popularVote": "80", "P1410": "2"},
        {"party": "Hill", "popularVote": "7"},
    ]


def test_the_election_pack_skips_summary_rows_and_not_names_like_them():
    rows = [("Reinhold", 5), ("Blankenship", 4), ("Blank votes", 3), ("Reed hold", 2)]
    found = records(extract(page(table(("Candidate", "Votes"), *rows)), "elections"))
    assert [row["P726"] for row in found] == ["Reinhold", "Blankenship"]


def test_a_row_for_the_other_parties_is_a_record_though_its_label_spans_columns():
    rows = "<tr><td>Reeds<td>Ada<td>50<tr><td colspan=2>Independents<td>7<tr><td colspan=2>Ballots<td>57"
    found = records(extract(page(f"<table><tr><th>Party<th>Leader<th>Votes{rows}</table>"), "elections"))
    assert [(row["party"], row["popularVote"]) for row in found] == [("Reeds", "50"), ("Independents", "7")]


def test_unmapped_columns_are_kept_only_on_request():
    document = page(table(("Seats won %", "Popular votes"), ("2.5", "9")))
    assert records(extract(document, VOTES)) == [{"popularVote": "9"}]
    kept = records(extract(document, VOTES, keep_unmapped=True))
    assert kept == [{"popularVote": "9", "seatsWonPercent": "2.5"}]


def test_a_rule_added_to_a_kept_excerpt_previews_what_a_run_would_claim():
    document, context = page(table(("Lake", "Depth"), (LINK("Orvin"), "412"))), Context()
    assert extract(document, VOTES, context=context) == []
    excerpt = json.loads(json.dumps(context.excerpts["table=0"]))
    rules = add_rule(VOTES, column_rule(from_excerpt(excerpt).columns[0], DBO + "lake", "entity"))
    assert preview_claims(excerpt, document.info(), rules) == extract(document, rules) != []


def test_the_election_pack_reads_an_italian_page():
    markup = f"""<h2>Risultati</h2><table>
        <tr><th colspan=2>Liste<th>Voti<th>Voti (%)<th>Differenza (%)<th>Seggi
        <tr><td bgcolor=red><td>{LINK("Unione_dei_Laghi")} (UdL)<td>6.296.184<td>34,54<td>−1,66<td>197
        <tr><td><td>Altre liste<td>688.718<td>3,8<td>–<td>–
        <tr><td><td>Schede bianche<td>15 614<td><td><td>
        <tr><th colspan=2>Totale<th>6.984.902<th>100<th><th>197</table>"""
    markup += table(
        ("Candidati", "Voti (Primo Turno)", "% (Primo Turno)", "Voti  (Secondo Turno)", "%  (Secondo Turno)"),
        ("Ada Riva", "688.718", "32,19%", "1.083.755", "46,52%"),
    )
    claims = extract(page(markup, "it"), "elections")
    party = "http://it.dbpedia.org/resource/Unione_dei_Laghi"
    assert records(claims) == [
        {"party": party, "popularVote": "6296184", "percentage": "34.54", "P1410": "197"},
        {"party": "Altre liste", "popularVote": "688718", "percentage": "3.8"},
        {"P726": "Ada Riva"},
        {"popularVote": "688718", "percentage": "32.19"},
        {"popularVote": "1083755", "percentage": "46.52"},
    ]
    assert [c.object for c in claims if c.predicate.endswith("round")] == ["Primo Turno", "Secondo Turno"]


@pytest.mark.parametrize(
    ("pack", "markup", "expected"),
    [
        (
            "careers",
            """<table><tr><th rowspan=2>Club<th rowspan=2>Season<th colspan=2>League<th colspan=2>Cup
            <tr><th>Apps<th>Goals<th>Apps<th>Goals<tr><td>Brindle<td>2010–11<td>28<td>14<td>2<td>0</table>""",
            [
                {"team": "Brindle", "season": "2010–11"},
                {"numberOfMatches": "28", "numberOfGoals": "14"},
                {"numberOfMatches": "2", "numberOfGoals": "0"},
            ],
        ),
        (
            "discographies",
            """<h2>Singles</h2><table><tr><th rowspan=2>Year<th rowspan=2>Title<th colspan=2>Peak positions
            <tr><th>UK<th>US<tr><td>1999<td>"Reeds"<td>4<td>—</table>""",
            [{"year": "1999", "title": "Reeds"}, {"P1352": "4"}],
        ),
        (
            "filmographies",
            "<h2>Filmography</h2>" + table(("Year", "Title", "Role"), (1999, LINK("Reeds"), "Ada")),
            [{"year": "1999", "film": "dbr:Reeds", "role": "Ada"}],
        ),
        (
            "filmographies",
            "<h2>Work</h2>" + table(("Year", "Title", "Role"), ("2008–09", LINK("Reeds"), "Ada")),
            [{"year": "2008", "activeYearsEndYear": "2009", "film": "dbr:Reeds", "role": "Ada"}],
        ),
    ],
)
def test_each_pack_reads_its_own_tables_and_no_others(pack, markup, expected):
    found = {name: records(extract(page(markup), name)) for name in pack_names()}
    assert found == {name: expected if name == pack else [] for name in pack_names()}


def test_the_packs_use_properties_that_the_ontology_has(data):
    ontology = gzip.decompress((data / "wikidata/dbpedia/ontology.nt.gz").read_bytes()).decode()
    properties = set(re.findall(r"<(\S+)> <\S+#type> <\S+Property>", ontology))
    tables = load_rules(pack_names()).tables
    used = {
        iri for t in tables for c in t.column for iri in (c.property, c.end, t.link) if iri.startswith(DBO)
    }
    assert len(used) > 30
    assert used <= properties


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VOTES + 'datatyp = "integer"', "line 4: .*unknown key 'datatyp': did you mean 'datatype'"),
        (VOTES + 'datatype = "interger"', "line 4: unknown datatype 'interger': did you mean 'integer'"),
        (VOTES + 'role = "Subject"', "line 4: .*unknown role 'Subject': did you mean 'subject'"),
        (VOTES + 'unit = "furlongs per"', "line 4: unknown unit"),
        (VOTES.replace("dbo:", "dob:"), "line 3: unknown prefix 'dob'"),
        ("format = 2\nnovelty = 1", "newer format"),
    ],
)
def test_a_mistake_in_the_rules_is_named_with_its_line(text, message):
    with pytest.raises(FactmillError, match=f"rules.toml.*{message}"):
        parse_rules(text, "rules.toml")


@pytest.mark.parametrize(
    ("header", "term", "rule", "scope"),
    [
        ("Staff", "1990–95", "", "1990/1995"),
        ("Staff", "May 1990 – present", "", "1990-05/.."),
        ("Staff", "3 May 1990", "", "1990-05-03"),
        ("Staff (2011)", "1990", "", "2011"),
        ("Staff (2011)", "1990", 'scope = "2001/2005"', "2001/2005"),
        ("Staff (2011)", "1990", 'scope = "none"', ""),
    ],
)
def test_a_rule_a_header_or_a_column_dates_a_claim(header, term, rule, scope):
    rules = '[[column]]\nheader = "Term"\nrole = "scope"\n'
    rules += f'[[column]]\nheader = "Staff"\nproperty = "dbo:staff"\n{rule}'
    claims = extract(page(table(("Mill", "Term", header), ("Reed", term, 40))), rules)
    assert [claim.scope for claim in claims if claim.predicate == DBO + "staff"] == [scope]


def test_rules_know_a_header_that_looks_like_a_record():
    rows = "<tr><td>Sculler<td>Boathouse<tr><td>Ana<td>Norby<tr><td>Ben<td>Sudby"
    claims = extract(page(f"<table>{rows}</table>"), '[[column]]\nheader = "Sculler"\nproperty = "dbo:rower"')
    assert records(claims) == [{"rower": "Ana"}, {"rower": "Ben"}]


def test_emphasis_goes_whole_and_names_are_no_blanks():
    texts = ["**Ida Roe**", "*Ida*", "M*A*S*H", "Nan", "NaN"]
    markup = table(("No", "X"), *enumerate(texts))
    claims = extract(page(markup), '[[column]]\nheader = "X"\nproperty = "dbo:x"')
    assert [record["x"] for record in records(claims)] == ["Ida Roe", "Ida", "M*A*S*H", "Nan"]


@pytest.mark.parametrize(
    ("lang", "content", "amount"),
    [
        ("en", "<s>$30</s> $18<sup>75</sup>", "18.75"),
        ("de", "<span hidden>9</span>1.250,50 €", "1250.5"),
        ("cs", "2 mil. Kč", "2000000"),
    ],
)
def test_a_table_markup_and_running_text_read_one_price_alike(lang, content, amount):
    cell = f'<p itemscope><span itemprop="price">{content}</span>'
    document = page(table(("Mill", "X"), ("Reed", cell)), lang)
    by_rule = extract(document, '[[column]]\nheader = "X"\nproperty = "dbo:x"')[-1]
    (marked_up,) = read_markup(document).statements
    in_text = values.write(values.find_values(prose(document), lang)[0].value)
    assert (by_rule.object, by_rule.unit) == (marked_up.term.object, marked_up.term.unit)
    assert (by_rule.object, by_rule.unit) == (amount, in_text.unit) and in_text.object == amount
