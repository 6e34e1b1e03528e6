"""What real endpoints do to values and lists, played by local ones."""

import json
import re

import pytest
import wikidata_samples as made
from kb.endpoints import Endpoint, number_after, serving
from kb.graphs import EX, PREFIXES

from factmill.kb.open import open_kb
from factmill.model.vocab import WD, WDT
from factmill.sources import wikidata_service
from factmill.sources.http import Manners, PoliteClient
from factmill.sources.sparql import Incomplete, SparqlClient

EMPTY = (200, {}, b'{"results": {"bindings": []}}')
TIMED_OUT = (500, {}, b"Virtuoso S1TAT Error")


def test_numbers_that_a_reply_rounds_keep_their_digits(cli, tmp_path):
    def rounding(query, body):
        results = json.loads(body)
        for row in results["results"]["bindings"]:
            if row.get("o", {}).get("datatype", "").endswith("double"):
                row["o"]["value"] = f"{float(row['o']['value']):g}"
        return 200, {}, json.dumps(results).encode()

    lake = ":orvin a :Lake ; :area 123456791.25e0 ; :lat 45.123456e0, 45.123459e0 ."
    with serving(Endpoint(PREFIXES + lake, fault=rounding)) as url:
        assert cli("kb", "build", "--endpoint", url, "--class", EX + "Lake", "-o", tmp_path / "kb").code == 0
    numbers = {fact.object for fact in open_kb(tmp_path / "kb").all_facts() if fact.datatype}
    assert numbers == {"123456791.25", "45.123456", "45.123459"}


@pytest.mark.parametrize("fails_at", ["", ">= STR", "DESC"])
def test_a_list_without_a_count_is_taken_only_if_its_end_is_confirmed(fails_at):
    def fault(query, _):
        if "COUNT" in query:
            return TIMED_OUT
        return EMPTY if number_after("OFFSET", query) or (fails_at and fails_at in query) else None

    things = PREFIXES + "".join(f":{start}{n} a :Thing ." for start in "aé東" for n in range(9))
    with serving(Endpoint(things, fault=fault)) as url, PoliteClient(manners=Manners(attempts=1)) as http:
        client = SparqlClient(url, http, page_size=10)
        if fails_at:
            with pytest.raises(Incomplete, match="nor confirm"):
                client.select(["s"], f"?s a <{EX}Thing>")
        else:
            assert len(client.select(["s"], f"?s a <{EX}Thing>")) == 27


def service(cli, dump):
    """A dump as the query service has it: with statement nodes, and IRIs for blank nodes."""
    done = cli("wikidata", dump, "--profile", "full")
    assert done.code == 0, done.err
    text = re.sub(r"<\S+EntityData/(\w+)>(?= \S+dateModified)", rf"<{WD}\1>", done.out)
    return Endpoint(re.sub(r"_:(\w+) ", r"<http://www.wikidata.org/.well-known/genid/\1> ", text))


def facts(kb):
    return {
        (f.subject, f.predicate, f.object, f.datatype, f.language, f.unit, f.scope) for f in kb.all_facts()
    }


def test_a_kb_from_wikidatas_service_equals_one_from_the_dump(cli, tmp_path, monkeypatch):
    since = {"P580": [made.time("+1990-00-00", 9)], "P582": [made.time("+1994-05-00", 10)]}
    person = made.item(
        "Q7",
        labels=made.terms(en="Ada Quill", de="Ada Feder"),
        aliases={"en": [{"language": "en", "value": name} for name in ("Ada", "A. Quill")]},
        sitelinks={"enwiki": {"title": "Ada Quill"}, "enwikiquote": {"title": "Ada Quill"}},
        P31=made.link("Q6"),
        P20={"snaktype": "somevalue"},
        P2048=made.quantity("+196", "Q174728"),
        P569=made.time("+1952-00-00", 9),
        P570=made.time("-0044-03-15", calendar=made.JULIAN),
        P571=made.time("-0500-00-00", 7),
        P39=made.statement(made.link("Q5"), qualifiers=since),
        P26=made.statement(made.link("Q5"), qualifiers={"P582": [{"snaktype": "somevalue"}]}),
        P108=made.statement(made.link("Q5"), qualifiers={"P580": [made.time("+2031-00-00", 9)]}),
        modified="2024-05-01T10:00:00Z",
        P1082=[made.quantity("+5"), made.statement(made.quantity("+6"), "preferred")],
        P625=made.place(45.123456, 9.5),
        P856=made.text("https://ada.example/", "url"),
        P214=made.text("0012", "external-id"),
    )
    classes = [
        made.item("Q5", labels=made.terms(en="human"), descriptions=made.terms(en="a species")),
        made.item("Q6", labels=made.terms(en="writer"), P279=made.link("Q5")),
    ]
    height = {"type": "property", "id": "P2048", "datatype": "quantity", "labels": made.terms(en="height")}
    main = [person, *classes, height, {"entity": "Q70", "redirect": "Q7"}]
    scholarly = [made.item("Q8", labels=made.terms(en="On Quills"), P31=made.link("Q6"), P50=made.link("Q7"))]
    for name, entities in (("main", main), ("scholarly", scholarly), ("all", main + scholarly)):
        (tmp_path / f"{name}.json").write_text(made.dump(*entities))
    build = ("kb", "build", "--class", WD + "Q5", "-o")
    assert cli(*build, tmp_path / "dumped", tmp_path / "all.json").code == 0
    with (
        serving(service(cli, tmp_path / "main.json")) as url,
        serving(service(cli, tmp_path / "scholarly.json")) as other,
    ):
        monkeypatch.setattr(wikidata_service, "OTHER_PARTS", {"127.0.0.1": other})
        assert cli(*build, tmp_path / "served", "--endpoint", url).code == 0
    served, dumped = open_kb(tmp_path / "served"), open_kb(tmp_path / "dumped")
    assert facts(served) == facts(dumped)
    everyone = [WD + id for id in ("Q5", "Q6", "Q7", "Q8", "Q70")]
    assert served.entities(everyone) == dumped.entities(everyone)
    values = {fact.predicate.removeprefix(WDT): fact for fact in served.facts([WD + "Q7"])[WD + "Q7"]}
    assert (values["P26"].scope, values["P108"].scope) == ("../?", ">2031/..")
    assert ("P20" in values, values["P569"].object, values["P2048"].unit) == (False, "1952", WD + "Q174728")
