"""What makes linking fast must not change its answers."""

import pytest

from factmill.kb import key_filter
from factmill.kb.build import build_kb
from factmill.kb.building.material import Anchor
from factmill.kb.open import open_kb
from factmill.linking import candidates, linked_text
from factmill.linking.english_lemmas import EnglishLemmas
from factmill.linking.language import language_of
from factmill.linking.linker import Linker
from factmill.model.claim import Claim, literal
from factmill.model.document import Document
from factmill.model.vocab import RDFS_LABEL

X = "http://x.example/"
TEXT = "Reading is fun. Marie Curie met Ada Quill in Paris, Texas. Curie then read of Mercury, a toxic metal."


def test_names_are_found_alike_once_their_keys_are_filtered(kb_path):
    kb, keys = open_kb(kb_path), ["3m", "marie", "marie curie", "zurich", "琵 琶 湖"]
    before = open_kb(kb_path).lookup(keys)
    assert not kb.lookup(f"no name {number}" for number in range(5000))
    asked, get = [], kb.backend.get
    kb.backend.get = lambda table, some: asked.extend(some) or get(table, some)
    assert kb.lookup([*keys, *(f"nor {number}" for number in range(1000))]) == before
    assert len(before) == len(keys) < len(asked) < 300


def test_a_filter_is_kept_for_the_next_process_and_for_that_content_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTMILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(key_filter, "_FEWEST_KEPT", 1)
    monkeypatch.setattr(key_filter, "_FEWEST_LOOKUPS", 0)
    for name in ("alpha", "beta"):
        kb = build_kb([literal(X + "a", RDFS_LABEL, name)], tmp_path / "kb.sqlite")
        kb.lookup(["first"])
        assert list(kb.lookup(["alpha", "beta"])) == [name]
    again = open_kb(tmp_path / "kb.sqlite")
    again.backend.all_keys = None
    again.lookup(["first"])
    assert list(again.lookup(["alpha", "beta"])) == ["beta"]


def test_explaining_changes_no_score(linker):
    plain, explained = (linker.link(TEXT, explain=explain) for explain in (False, True))
    assert [(m.iri, m.score) for m in plain] == [(m.iri, m.score) for m in explained]
    assert all(choice.parts for mention in explained for choice in mention.candidates)


def test_a_carried_document_is_not_read_again(linker, monkeypatch):
    observed, extracted = Document("text", "a", TEXT), Document("text", "a", TEXT)
    observed.to_carry = {}
    first = linker.read(observed)
    extracted.brought = observed.to_carry
    monkeypatch.delattr(Linker, "ask")
    monkeypatch.delattr(linked_text, "Tokens")
    second = linker.read(extracted)
    assert (second.names, second.sentences) == (first.names, first.sentences)
    assert len(second.sentences) == 3


def test_the_dictionary_is_made_again_if_its_cache_is_damaged_or_unwritable(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTMILL_CACHE", str(tmp_path))
    assert EnglishLemmas().get("geese") == "goose"
    (kept,) = tmp_path.glob("*/*")
    whole = kept.read_bytes()
    kept.write_bytes(whole[:1000])
    assert (EnglishLemmas().get("geese"), EnglishLemmas().get("gees e")) == ("goose", "")
    assert kept.read_bytes() == whole
    monkeypatch.setenv("FACTMILL_CACHE", str(kept / "below a file"))
    assert EnglishLemmas().get("geese") == "goose"


def test_a_common_word_that_is_seldom_a_link_is_a_name_only_before_its_region(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "_MANY_ANCHORS", 1)
    claims = [literal(X + name, RDFS_LABEL, name) for name in ("Battle", "Sussex", "Mobile")]
    claims.append(Claim(X + "Battle", "http://www.geonames.org/ontology#parentFeature", X + "Sussex"))
    anchors = [
        Anchor(name, X + name, times) for name, times in [("Battle", 2), ("Sussex", 9), ("Mobile", 40)]
    ]
    linker = Linker(build_kb(claims, tmp_path / "kb.sqlite", anchors=anchors), threshold=0)
    assert [m.text for m in linker.link("We saw the Battle from Mobile.", language="en")] == ["Mobile"]
    assert [m.text for m in linker.link("We live in Battle, Sussex.", language="en")] == ["Battle", "Sussex"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("It is the oldest of the lakes that lie north of the town, and it is deep.", "en"),
        ("Gestern haben wir im Kino mit unseren Freunden den Film The Lord of the Rings gesehen.", "de"),
        ("Het is een van de oudste meren in het noorden, of het was dat in ieder geval.", "nl"),
    ],
)
def test_a_few_english_words_do_not_make_a_text_english(text, language):
    assert language_of(text, "", ["en"]) == language
