import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.kb.build import build_kb
from factmill.linking.linker import Linker
from factmill.linking.reconcile import reconcile
from factmill.model.claim import literal
from factmill.model.vocab import DBO, RDFS_LABEL

X = "http://x.example/"


def links(linker, text, spans=None):
    found = linker.link(text, spans)
    return [(m.text, m.iri.removeprefix(X)) for m in found if m.iri and not m.slang]


def slang(linker, text, spans=None):
    return [(m.text, m.candidates[0].label) for m in linker.link(text, spans) if m.slang]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We flew to Paris.", [("Paris", "paris")]),
        ("She grew up in Paris, Texas.", [("Paris", "paris-tx"), ("Texas", "texas")]),
        ("The rodeo in Paris is the best in Texas.", [("Paris", "paris-tx"), ("Texas", "texas")]),
        ("Marie Curie won, and Curie was glad.", [("Marie Curie", "curie"), ("Curie", "curie")]),
        (
            "Ask the World Health Organization, for the WHO knows.",
            [("World Health Organization", "who"), ("WHO", "who")],
        ),
        ("A Russian ship met two French ones.", [("Russian", "russia"), ("French", "france")]),
        ("Trains run from ZURICH to Zurich.", [("ZURICH", "zurich"), ("Zurich", "zurich")]),
        ("The U.S. President met Russian Foreign Minister Orlov.", [("U.S.", "usa"), ("Russian", "russia")]),
        ("Thermometers hold Mercury, a toxic metal.", [("Mercury", "metal")]),
        ("The orbit of Mercury is near the Sun.", [("Mercury", "planet")]),
        ("No ibuprofen after a heart attack.", [("ibuprofen", "ibuprofen"), ("heart attack", "mi")]),
        ("She writes C++ at 3M.", [("C++", "cpp"), ("3M", "mmm")]),
        ("Depuis York nous avons pris le train.", [("York", "york")]),
        ("Nach Zürich fahren wir morgen.", [("Zürich", "zurich")]),
        ("It was Marie Curie FRS, OBE.", [("Marie Curie", "curie")]),
        ("Nella York wrote the book.", []),
        ("i love marie curie", [("marie curie", "curie")]),
        ("昨日琵琶湖に行った。", [("琵琶湖", "biwa")]),
        ("Marie Curie Visits France With Her Friends", [("Marie Curie", "curie"), ("France", "france")]),
        ("Mr Jackson lives in Jackson.", [("Jackson", "jackson")]),
    ],
)
def test_names_are_found_and_told_apart(linker, text, expected):
    assert links(linker, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "We read the New York Times.",
        "New York is large.",
        "They met Paris Hilton.",
        "He left the University of York.",
        "Andrew Jackson spoke. Jackson was tired.",
        "Reading is fun, and reading is cheap.",
        "Yorkshire and Parisienne.",
    ],
)
def test_fragments_and_ordinary_words_are_not_linked(linker, text):
    assert links(linker, text) == []


def test_two_senses_of_a_name_each_get_their_own_offset_in_code_points(linker):
    found = linker.link("🙂 From Paris, France to Paris, Texas.")
    assert [(m.start, m.iri) for m in found if m.text == "Paris"] == [(7, X + "paris"), (24, X + "paris-tx")]


def test_a_single_candidate_can_be_refused_and_is_then_kept_as_a_runner_up(linker):
    [mention] = Linker(linker.kb, threshold=1.0).link("He drove to Jackson.")
    assert (mention.iri, mention.candidates[0].iri) == (None, X + "jackson")
    assert mention.score == pytest.approx(1 - mention.candidates[0].score, abs=1e-3)
    assert linker.link("Mr Jackson said no.", [(3, 10)])[0].iri is None


def test_given_spans_are_answered_exactly_and_in_their_order(linker):
    text = "Marie Curei saw Paris, Texas !!"
    spans = [(16, 21), (0, 11), (29, 31), (16, 21)]
    found = linker.link(text, spans)
    assert [(m.start, m.end) for m in found] == spans
    assert [m.iri for m in found] == [X + "paris-tx", X + "curie", None, X + "paris-tx"]


def test_the_parts_of_the_scores_say_why_the_winner_won(linker):
    first, second = linker.link("In Paris, Texas.", explain=True)[0].candidates
    assert first.parts["coherence"] > second.parts.get("coherence", 0)
    assert sum(first.parts.values()) > sum(second.parts.values())


def test_labels_alone_are_enough(tmp_path):
    labels = ["Lake Orvin", "Brindle", "Port Ellery"]
    kb = build_kb([literal(f"{X}{n}", RDFS_LABEL, label) for n, label in enumerate(labels)], tmp_path / "kb")
    found = links(Linker(kb), "We crossed Lake Orvin from Brindle to Port Ellery.")
    assert found == [(label, str(n)) for n, label in enumerate(labels)]


def test_offsets_hold_in_a_text_of_many_passages(linker):
    text = "Nothing much happened until we came to France.\n" * 3000
    assert [m.start for m in linker.link(text)] == list(range(39, len(text), 47))


def test_slang_takes_the_best_voted_sense_and_leaves_everyday_words(linker):
    found = slang(linker, "Just yeet the ball, no cap, LOL.")
    assert found == [("yeet", "To throw hard."), ("no cap", "Truly."), ("LOL", "Laughing.")]


def test_slang_never_displaces_the_graph_nor_defines_a_name(linker):
    text = "Aaliyah sang in Paris. Dorvan came too, with Bork."
    assert links(linker, text) == [("Aaliyah", "aaliyah"), ("Paris", "paris")]
    assert slang(linker, text) == slang(linker, text, [(0, 7), (23, 29), (45, 49)]) == []
    assert slang(linker, "I met Bork. Bork, who is tall, waved.") == []
    assert slang(linker, "do not bork it", [(7, 11)]) == [("bork", "To break.")]


WORDS = [
    "Paris",
    "Mr",
    "of",
    "U.S.",
    "yeet",
    "Curie",
    "Marie",
    '"',
    "OR",
    "*",
    ", ",
    " ",
    "\n",
    "é",
    "湖",
    "-",
    "7",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map("".join), st.data())
def test_any_text_gives_sound_mentions(linker, text, data):
    found = linker.link(text)
    assert all(m.text == text[m.start : m.end] and 0 <= m.score <= 1 for m in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
    if text:
        start = data.draw(st.integers(0, len(text) - 1))
        span = (start, data.draw(st.integers(start + 1, len(text) + 2)))
        assert [(m.start, m.end) for m in linker.link(text, [span])] == [span]


def test_what_a_linker_saw_before_changes_no_answer(linker):
    linker.link("Marie Curie left Paris, Texas. Curie and Mr Jackson stayed.")
    text = "Curie saw Paris and Jackson."
    assert linker.link(text) == pickle.loads(pickle.dumps(linker)).link(text)


def test_reconciling_uses_types_and_property_values(linker):
    parent = "http://www.geonames.org/ontology#parentFeature"
    population = "http://www.geonames.org/ontology#population"
    assert reconcile(linker, "Paris")[0].iri == X + "paris"
    for properties in ({parent: ["Texas"]}, {parent: [X + "texas"]}, {population: ["25,000"]}):
        assert reconcile(linker, "Paris", properties=properties)[0].iri == X + "paris-tx"
    assert [c.iri for c in reconcile(linker, "Zurch", types=[DBO + "Place"])] == [X + "zurich"]
    assert reconcile(linker, "Paris", types=[DBO + "Person"]) == []
    assert [c.iri for c in reconcile(linker, "", properties={population: ["25000"]})] == [X + "paris-tx"]
