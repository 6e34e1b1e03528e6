from factmill.linking.linker import Linker
from factmill.model.document import Document


def test_a_document_is_linked_once_for_linkers_with_the_same_settings(kb_path):
    document = Document("text", "a", "Marie Curie met Ada Quill in Paris.")
    linked = Linker(kb_path).read(document)
    assert Linker(kb_path).read(document) is linked
    assert Linker(kb_path, threshold=0.999).read(document) is not linked
    assert [(name.text, bool(name.iri)) for name in linked.names] == [
        ("Marie Curie", True),
        ("Ada Quill", False),
        ("Paris", True),
    ]


def test_sentences_run_past_abbreviations_and_wrapped_lines(kb_path):
    sentences = [
        "Early life",
        "Robert A. Taft (b. 1889) joined Acme Inc. in the\nspring, with Dr. Curie.",
        '"Why Paris?"',
        "He left for the U.S. in 1920.",
    ]
    linked = Linker(kb_path).read(Document("text", "a", f"{sentences[0]}\n\n{' '.join(sentences[1:])}\n"))
    assert [linked.text[start:end] for start, end in linked.sentences] == sentences
    paris = next(mention for mention in linked.mentions if mention.text == "Paris")
    assert linked.sentence_of(paris) == linked.sentences[2]
