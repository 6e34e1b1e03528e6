"""DBpedia's `lexemes` dataset."""

from collections.abc import Iterable, Iterator

from factmill.extractors.wikidata.dbpedia.values import dbpedia_object
from factmill.extractors.wikidata.objects import Object
from factmill.extractors.wikidata.view import EntityView
from factmill.extractors.wikidata.vocabulary import ONTOLEX
from factmill.extractors.wikidata.wikis import term_tag
from factmill.model.claim import Claim
from factmill.model.iri import segment
from factmill.model.vocab import DBO, NIF, OWL_SAME_AS, RDF_LANG_STRING, RDF_TYPE, RDFS_LABEL, WD, WIKIBASE
from factmill.wikibase.entities import LanguageText, Lexeme, StatementHolder

_LEX = "http://lex.dbpedia.org/"
_OWN = _LEX + "wikidata/"
_PROPERTY = _LEX + "property/"
_NAMES = {
    "Q1860": "English",
    "Q188": "German",
    "Q150": "French",
    "Q1321": "Spanish",
    "Q652": "Italian",
    "Q5146": "Portuguese",
    "Q7411": "Dutch",
    "Q7737": "Russian",
    "Q809": "Polish",
    "Q9027": "Swedish",
    "Q9035": "Danish",
    "Q9056": "Czech",
    "Q397": "Latin",
    "Q5287": "Japanese",
    "Q1084": "noun",
    "Q24905": "verb",
    "Q34698": "adjective",
    "Q380057": "adverb",
    "Q36224": "pronoun",
    "Q4833830": "preposition",
    "Q36484": "conjunction",
    "Q83034": "interjection",
    "Q63116": "numeral",
}

Triple = tuple[str, str, Object]


def lexeme_claims(lexeme: Lexeme, view: EntityView) -> list[Claim]:
    return [
        Claim(subject, predicate, *term, "lexemes") for subject, predicate, term in _triples(lexeme, view)
    ]


def _triples(lexeme: Lexeme, view: EntityView) -> Iterator[Triple]:
    iri = _OWN + lexeme.id
    yield from _subject(lexeme, "Lexeme", "LexicalEntry", view)
    yield from _strings(iri, "lemma", view.terms(lexeme.lemmas.values()))
    yield _link(iri, DBO + "language", _named(lexeme.language))
    yield _link(iri, _PROPERTY + "lexicalcategory", _named(lexeme.category))
    for form in lexeme.forms:
        yield _link(iri, ONTOLEX + "lexicalForm", _OWN + form.id)
        yield from _subject(form, "Form", "Form", view)
        yield from _strings(_OWN + form.id, "form", view.terms(form.representations.values()))
        for feature in form.features:
            yield _link(_OWN + form.id, _PROPERTY + "grammaticalFeature", WD + feature)
    for sense in lexeme.senses:
        yield _link(iri, ONTOLEX + "sense", _OWN + sense.id)
        yield from _subject(sense, "Sense", "LexicalSense", view)
        yield from _strings(_OWN + sense.id, "lexicalSense", view.terms(sense.glosses.values()))


def _subject(subject: StatementHolder, wikibase: str, ontolex: str, view: EntityView) -> Iterator[Triple]:
    iri = _OWN + subject.id
    yield _link(iri, OWL_SAME_AS, subject.iri)
    yield _link(iri, RDF_TYPE, WIKIBASE + wikibase)
    yield _link(iri, RDF_TYPE, ONTOLEX + ontolex)
    for property_id, statements in view.statements(subject):
        for snak in (statement.mainsnak for statement in statements if statement.rank != "deprecated"):
            if snak.datavalue and view.shows(snak):
                term = dbpedia_object(snak.datavalue.value, view.datatype(property_id, snak))
                yield iri, _PROPERTY + property_id, term


def _strings(owner: str, role: str, terms: Iterable[LanguageText]) -> Iterator[Triple]:
    for term in terms:
        iri = f"{_LEX}resource/{segment(term.value.replace(' ', '_'))}"
        yield _link(iri, RDF_TYPE, NIF + "String")
        yield _link(iri, _PROPERTY + role, owner)
        yield iri, RDFS_LABEL, (term.value, RDF_LANG_STRING, term_tag(term.language))


def _link(subject: str, predicate: str, target: str) -> Triple:
    return subject, predicate, (target, "", "")


def _named(item_id: str) -> str:
    return _LEX + _NAMES[item_id] if item_id in _NAMES else WD + item_id
