import html
import random
import re
import tomllib
from itertools import permutations

import pytest
import turbohtml
from extractors.villages import ENGLISH, FINNISH, FIRMS, GERMAN, PEOPLE, TOWNS, Country, E, iri, write_country
from fastapi.testclient import TestClient

import factmill
from factmill.extractors.base import Environment
from factmill.extractors.prose.candidates import find_candidates
from factmill.extractors.prose.extractor import ProseExtractor, ProseSettings
from factmill.extractors.prose.modality import unasserted
from factmill.extractors.prose.sentence import Sentence
from factmill.extractors.prose.wording import wording
from factmill.model.claim import locator_parts
from factmill.model.context import Context
from factmill.model.document import Document
from factmill.model.errors import FactmillError
from factmill.web.app import create_app

ANN, BEA = PEOPLE[-2:]
TOWN, OTHER = TOWNS[-2:]
FIRM, SECOND, THIRD = FIRMS[:3]
BORN = (iri(ANN), E + "birthPlace", iri(TOWN))
WORKS = (iri(ANN), E + "employer", iri(FIRM))


@pytest.fixture(scope="module")
def country(tmp_path_factory):
    return Country(tmp_path_factory.mktemp("country"))


def found_of_hidden(country, names):
    items = {fact[:2] for fact in country.hidden if fact[1].removeprefix(E) in names}
    wanted = {fact for fact in country.hidden if fact[:2] in items}
    found = {fact for text in country.texts for fact in country.facts(text, 0.7) if fact[:2] in items}
    assert found <= wanted
    return len(found) / len(wanted)


def test_it_finds_the_facts_that_the_kb_lacks_and_no_others(country):
    assert found_of_hidden(country, {"birthPlace", "birthDate", "employer", "inhabitants"}) > 0.9


@pytest.mark.parametrize(("sayings", "lang"), [(GERMAN, "de"), (FINNISH, "fi")])
def test_it_learns_other_languages_with_or_without_pronouns(tmp_path, sayings, lang):
    country = Country(tmp_path, sayings, lang)
    assert found_of_hidden(country, {"birthPlace", "birthDate", "employer", "inhabitants"}) > 0.85
    if lang == "de":
        assert country.facts(f"{ANN} arbeitete bei {FIRM}.", 0.2) == {WORKS}
        assert not country.facts(f"{ANN} arbeitete bei {FIRM} nie.", 0)
        assert not country.facts(f"{ANN} soll in {TOWN} geboren sein.", 0)
    else:
        assert country.facts(f"{ANN} syntyi vuonna 1950 kaupungissa {TOWN}.", 0.2) >= {BORN}
        assert not country.facts(f"{ANN} ei syntynyt vuonna 1950 kaupungissa {TOWN}.", 0)


@pytest.mark.parametrize(
    ("lang", "stated", "denied"),
    [
        ("pl", "urodziła się w <town> .", "nie urodziła się w <town> ."),
        ("cs", "se narodila v <town> nebo jinde .", "se nenarodila v <town> ."),
        ("tr", "<town> ' da doğdu .", "<town> ' da doğmadı ."),
        ("nb", "bodde i <town> .", "bodde ikke i <town> ."),
        ("ja", "は <town> で 生 ま れ た 。", "は <town> で 生 ま れ な か っ た 。"),
        ("ko", "<town> 에서 태어났다 .", "<town> 에서 태어나지 않았다 ."),
    ],
)
def test_a_negation_may_be_a_word_a_prefix_or_an_ending(lang, stated, denied):
    for text, is_denied in ((stated, False), (denied, True)):
        tokens = ["<person>", *text.split()]
        hedged = unasserted(Sentence(0, 0, tokens, []), wording(lang))
        assert (tokens.index("<town>") in hedged) == is_denied


def test_quantities_come_in_the_unit_and_datatype_of_the_kb(country):
    text = f"{TOWN} is a town. It has a population of 9,310. The town rises 1,000 ft above the sea."
    claims = {c.predicate: (c.object, c.datatype.partition("#")[2], c.unit) for c in country.claims(text)}
    assert claims == {E + "inhabitants": ("9310", "integer", ""), E + "elevation": ("304.8", "decimal", "")}


def test_a_sentence_gives_one_figure_for_a_property(country):
    text = f"{TOWN} is a town that rises 1,000 ft (305 m), of which 200 m are rock."
    assert [c.object for c in country.claims(text, 0) if c.predicate == E + "elevation"] == ["304.8"]


def test_a_figure_close_to_the_known_one_is_not_learned_as_it(tmp_path):
    sayings = ENGLISH | {"town": ["{t} has a population of {n:,}, and {most:,} of them are locals."]}
    country = Country(tmp_path, sayings)
    assert not country.facts(f"{TOWN} is small, and 9,250 of them are locals.", 0.1)
    assert country.facts(f"{TOWN} has a population of 9,310.") == {(iri(TOWN), E + "inhabitants", "9310")}


def test_a_property_that_holds_between_most_things_is_not_learned(tmp_path):
    write_country(tmp_path)
    trading = [f"<{iri(a)}> :tradesWith <{iri(b)}> ." for a, b in permutations(FIRMS[:30], 2)]
    with (tmp_path / "kb.ttl").open("a") as kb:
        kb.write("\n".join(trading))
    (tmp_path / "factmill.toml").write_text('kb = "kb.ttl"\n[[source]]\ninputs = ["texts.jsonl"]\n')
    factmill.run(tmp_path / "factmill.toml", workers=0)
    learned = tomllib.loads((tmp_path / "out" / "learned" / "prose.toml").read_text("utf-8"))
    assert "any sentence seems to state it" in learned["not_learned"][E + "tradesWith"]


def test_pairs_that_only_occur_together_are_no_facts(country):
    text = f"{ANN} was born in {TOWN}. She once visited {OTHER}. She sued {FIRM} in 1990."
    assert country.facts(text, 0.3) == {BORN}


def test_lists_appositions_and_short_names_are_read(country):
    text = f"{ANN}, a painter, was born in {TOWN}. {ANN.split()[1]} worked for {FIRM}, {SECOND} and {THIRD}."
    assert country.facts(text, 0.3) == {BORN, *((*WORKS[:2], iri(firm)) for firm in (FIRM, SECOND, THIRD))}


def test_a_pronoun_stands_for_the_subject_of_the_sentence_before(country):
    text = f"{BEA} was born in {OTHER}. {ANN} was born in {TOWN}. She worked for {FIRM}."
    assert {fact for fact in country.facts(text) if fact[1] == E + "employer"} == {WORKS}


def test_a_sentence_that_opens_with_another_person_is_not_about_the_topic(country):
    text = f"{ANN} was born in {OTHER}. Dr. {BEA} was employed by {FIRM}."
    assert WORKS not in country.facts(text, 0)


def test_late_in_a_page_a_sentence_with_a_cue_is_read(country):
    text = f"{ANN} was born in {TOWN}. {'She sang. ' * 30}She worked for {FIRM}."
    assert country.facts(text, 0.3) == {BORN, WORKS}


def test_once_a_birthplace_is_stated_other_towns_need_a_cue(country):
    text = f"{ANN} was born in {TOWN}. She was in {OTHER} on 12 May 1950."
    assert {fact for fact in country.facts(text, 0) if fact[1] == E + "birthPlace"} == {BORN}


def test_a_long_page_is_weighed_in_passages(country):
    page = country.extractor._outliner.outline(country.document(" ".join(country.texts * 3)))
    kinds = {(left.kind, right.kind) for s in page.sentences for left in s.ends for right in s.ends}
    passages = list(find_candidates(page, kinds))
    assert len(passages) > 1 and max(len(passage.ends) for passage in passages) < 1600


def test_a_pronoun_for_a_stranger_gives_nothing(country):
    text = f"Quillon Brathwaite was born in {TOWN}. He was employed by {FIRM}."
    assert not country.facts(text, 0.2)


@pytest.mark.parametrize(
    "text",
    [
        "{} was not born in {}.",
        "{} wasn't born in {}.",
        "{} may have been born in {}.",
        "It is rumoured that {}, who paints, was born in {}.",
        "{} was born in {}, allegedly.",
        "If {} was born in {}, the record is wrong.",
        "Was {} born in {}?",
        "Her aunt said that {} was born in {}.",
        "{} was born in {}, it is claimed.",
        "It is a myth that {} was born in {}.",
        "Had {} been born in {}, things were different.",
        f"{{}} was born in {{}} or {OTHER}.",
        "{} paints. Her father was born in {}.",
        "{}'s elder sister was born in {}.",
        "The son of {} was born in {}.",
        "{} married Quillon Brathwaite, who was born in {}.",
    ],
)
def test_what_is_not_asserted_is_no_fact(country, text):
    assert not country.facts(text.format(ANN, TOWN), 0)


def test_the_end_of_a_period_is_no_date_of_birth(country):
    assert country.facts(f"{ANN} worked for {FIRM} until 12 May 1999.", 0) == {WORKS}


def test_a_bound_is_no_value(country):
    assert country.facts(f"{ANN} was born in {TOWN} before 12 May 1950.", 0.1) == {BORN}


def test_a_relatives_facts_are_the_relatives(country):
    text = f"{BEA} paints. Her mother, {ANN}, who was born in {TOWN}, worked for {FIRM}."
    assert {fact[0] for fact in country.facts(text, 0.1)} == {iri(ANN)}


def test_a_plan_is_no_fact(country):
    assert country.facts(f"{ANN} was born in {TOWN}. She plans to work for {FIRM}.", 0.1) == {BORN}


@pytest.mark.parametrize(
    "text",
    [
        "{}, who never married, was born in {}.",
        "{} was born in {} and never left.",
        "{} was not tall, but was born in {}.",
    ],
)
def test_a_negation_of_something_else_does_no_harm(country, text):
    assert BORN in country.facts(text.format(ANN, TOWN), 0.1)


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        (f"{ANN} worked for {FIRM} from 1946 to 1950.", "1946/1950"),
        (f"From May 1946 until 1950, {ANN} worked for {FIRM}.", "1946-05/1950"),
        (f"{ANN} worked for {FIRM} (1946–50).", "1946/1950"),
        (f"{ANN} has worked for {FIRM} since 1990.", "1990/.."),
        (f"{ANN} worked for {FIRM} until 1950.", "../1950"),
        (f"{ANN} (1901–1977) worked for {FIRM}.", ""),
        (f"{ANN} worked for {FIRM} and died in 1977.", ""),
        (f"{TOWN} has a population of 9,310 in the 2011 census.", "2011"),
        (f"As of the 2011 census, {TOWN} has a population of 9,310.", "2011"),
        (f"Founded in 1850, {TOWN} has a population of 9,310.", ""),
    ],
)
def test_a_stated_time_becomes_the_claims_time(country, text, scope):
    claims = [c for c in country.claims(text, 0) if c.predicate in (E + "employer", E + "inhabitants")]
    assert [claim.scope for claim in claims] == [scope]


def test_a_claim_has_its_sentence_and_both_ends(country):
    text, context = f"{ANN} was born in {TOWN}. Later she worked for {FIRM}.", Context()
    claims = country.extractor.extract(country.document(text), context)
    claim = next(claim for claim in claims if claim.predicate == E + "employer")
    marked = {
        end: text[slice(*map(int, span.split(",")))] for end, span in locator_parts(claim.locator).items()
    }
    assert marked == {"char": FIRM, "subject": "she"}
    assert context.excerpts[claim.excerpt]["text"] == f"Later she worked for {FIRM}."


def test_copies_of_a_sentence_are_one_witness(country):
    texts = (
        f"{ANN} was born in {TOWN}.",
        f"News.\n\n{ANN} was born[12] in {TOWN}",
        f"{ANN} is a native of {TOWN}.",
    )
    first, copy, other = (country.claims(text, 0)[0].witness for text in texts)
    assert first == copy != other


def test_a_page_is_read_but_not_its_headings_and_cells(country):
    markup = f"""<title>{ANN}</title><h2>{BEA} was born in {OTHER}</h2><p>{ANN} was born in {TOWN}.</p>
        <table><tr><td>{BEA} worked for {SECOND}</table><p>She worked for {FIRM}.</p>"""
    page = Document("html", "page", turbohtml.parse(markup), title=ANN, lang="en")
    claims = country.extractor.extract(page, Context())
    assert {(c.subject, c.predicate, c.object) for c in claims if c.confidence > 0.3} == {BORN, WORKS}


def test_the_file_shows_phrases_precision_and_what_was_not_learned(country):
    learned = tomllib.loads(country.learned)
    employer = learned["properties"][E + "employer"]
    assert "S worked for O" in employer["phrases"] and employer["precision"] > 0.9
    reasons = {row["property"]: row["reason"] for row in country.extractor.summarise([])["not learned"]}
    assert "for 0 of the subjects" in reasons[E + "seat"] and "not entities" in reasons[E + "motto"]


def test_learning_does_not_depend_on_order_and_keeps_a_model_that_still_holds(country):
    assert country.learn(random.Random(2).sample(country.texts, len(country.texts))) == country.learned
    assert country.learn(country.texts[:-3], previous=country.learned) == country.learned


def test_a_model_reads_another_crawl_without_learning(country):
    (country.folder / "given.toml").write_text(country.learned, "utf-8")
    extractor = ProseExtractor(ProseSettings(model="given.toml"), country.environment)
    claims = extractor.extract(country.document(f"{ANN} was born in {TOWN}."), Context())
    assert not extractor.needs_learning() and BORN in {(c.subject, c.predicate, c.object) for c in claims}


def test_a_model_of_another_language_or_vocabulary_is_named_as_the_cause(country):
    foreign = country.learned.replace(E, "http://other.example/").replace('"en"', '"de"')
    (country.folder / "foreign.toml").write_text(foreign, "utf-8")
    extractor, context = ProseExtractor(ProseSettings(model="foreign.toml"), country.environment), Context()
    assert not list(extractor.extract(country.document(f"{ANN} was born in {TOWN}."), context))
    vocabulary, language = extractor.summarise(context.notes)["advice"]
    assert "none of the properties of foreign.toml" in vocabulary and "pages in en" in language


def test_a_broken_model_is_refused_by_name(country):
    with pytest.raises(FactmillError, match=r"mine\.toml"):
        ProseExtractor(None, country.environment).use(
            country.learned.replace("subjects =", "subjets ="), "mine.toml"
        )


@pytest.mark.parametrize("texts", [[], ["Nothing here."], [f"{ANN} met {BEA} in {TOWN} in 1990."]])
def test_pages_that_teach_nothing_give_an_empty_model(country, texts):
    assert not tomllib.loads(country.learn(texts))["properties"]


def test_it_stays_off_for_a_kb_of_names_alone(tmp_path):
    (tmp_path / "kb.nt").write_text(f'<{E}a> <http://www.w3.org/2000/01/rdf-schema#label> "A" .\n')
    factmill.build_knowledge_base([tmp_path / "kb.nt"], tmp_path / "kb.sqlite")
    assert not ProseExtractor(None, Environment(kb=factmill.open_kb(tmp_path / "kb.sqlite"))).fits()
    assert not ProseExtractor().fits()


def test_a_run_needs_only_a_kb_and_inputs_and_the_workbench_marks_both_ends(tmp_path):
    hidden = {fact for fact in write_country(tmp_path) if fact[1] == E + "birthPlace"}
    (tmp_path / "factmill.toml").write_text('kb = "kb.ttl"\n[[source]]\ninputs = ["texts.jsonl"]\n')
    new = factmill.run(tmp_path / "factmill.toml", workers=1).facts(new=True).to_pylist()
    found = {(f["subject"], f["predicate"], f["object"]) for f in new if f["predicate"] == E + "birthPlace"}
    assert found <= hidden and len(found) > 0.9 * len(hidden)
    subject, _, town = min(found)
    with TestClient(create_app(str(tmp_path / "out")), base_url="http://localhost") as client:
        entity = client.get("/entity", params={"iri": subject}).text
        links = [html.unescape(link) for link in re.findall(r'href="(/fact\?[^"]*birthPlace[^"]*)"', entity)]
        marks = re.findall(r'<mark class="(\w+)"[^>]*>([^<]*)', client.get(links[0]).text)
    assert [iri(text) for _, text in marks[:2]] == [subject, town]
