"""JSON-LD, Microdata and OpenGraph as claims."""

import json

import pytest

from factmill.extractors.apply import claims_of
from factmill.extractors.markup import MarkupExtractor
from factmill.model.context import Context
from factmill.model.iri import compact, local_name
from factmill.pages.blocks import find_blocks
from factmill.pages.markup.claims import markup_claims
from factmill.sources.html import html_document

URL = "https://shop.test/books/1"
ITEM = "https://data.example/item/shop.test/books/1/"
BOOK = {
    "@context": "https://schema.org",
    "@type": "Book",
    "name": "Salt &amp; Slate",
    "datePublished": "2021-03-04",
    "numberOfPages": "212",
    "image": "/covers/1.jpg",
    "author": {"@type": "Person", "@id": "/people/ada", "name": "Ada Falk"},
    "offers": {"@type": "Offer", "price": "9.50", "priceCurrency": "EUR"},
}


def block(content):
    text = content if isinstance(content, str) else json.dumps(content)
    return f'<script type="application/ld+json">{text}</script>'


def page(markup, url=URL, name="1.html"):
    document = html_document(name, markup, url=url)
    document.stamp(source="shop", file=name, lang="en", base="https://data.example/")
    return document


def read(markup, url=URL, name="1.html"):
    context = Context()
    return claims_of([MarkupExtractor()], page(markup, url, name), context), context


def table(claims):
    return {
        (
            c.subject.removeprefix(ITEM),
            local_name(c.predicate),
            c.object.removeprefix(ITEM),
            compact(c.datatype),
        )
        for c in claims
    }


def test_json_ld_gives_typed_claims_with_their_place():
    claims, context = read(block(BOOK))
    assert table(claims) == {
        ("Salt_&_Slate", "type", "http://schema.org/Book", ""),
        ("Salt_&_Slate", "name", "Salt & Slate", "rdf:langString"),
        ("Salt_&_Slate", "datePublished", "2021-03-04", "xsd:date"),
        ("Salt_&_Slate", "numberOfPages", "212", "xsd:integer"),
        ("Salt_&_Slate", "image", "https://shop.test/covers/1.jpg", ""),
        ("Salt_&_Slate", "author", "https://shop.test/people/ada", ""),
        ("Salt_&_Slate", "offers", "j0-1", ""),
        ("https://shop.test/people/ada", "type", "http://schema.org/Person", ""),
        ("https://shop.test/people/ada", "name", "Ada Falk", "rdf:langString"),
        ("j0-1", "type", "http://schema.org/Offer", ""),
        ("j0-1", "price", "9.5", "xsd:decimal"),
        ("j0-1", "priceCurrency", "EUR", "xsd:string"),
    }
    assert {claim.locator for claim in claims} == {"xpath=/html/head/script"}
    assert all(claim.excerpt in context.excerpts for claim in claims)


def test_a_price_stays_on_its_offer_node():
    assert {claim.subject for claim in read(block(BOOK))[0] if claim.node} == {ITEM + "j0-1"}


def test_the_same_page_gives_the_same_claims():
    markup = block({**BOOK, "review": [{"author": {"name": name}, "text": name} for name in "abcdef"]})
    assert len({repr(read(markup)[0]) for _ in range(20)}) == 1


@pytest.mark.parametrize(
    "broken",
    [
        '{"name": ',
        '{"@context": "https://other.test/c.json", "name": "x"}',
        "[" * 5000,
        '{"@id": 7}',
        '{"a": NaN}',
    ],
)
def test_a_broken_block_costs_only_itself(broken):
    claims, context = read(block(broken) + block(BOOK) + '<meta property="og:title" content="Salt">')
    assert len(claims) == 13
    assert [problem.place for problem in context.problems] == ["/html/head/script[1]"]
    assert not context.failed


@pytest.mark.parametrize(
    "content",
    [
        '//<![CDATA[\n{"@type": "Lake", "name": "Orvin"}\n//]]>',
        '<!-- A lake. -->{"@type": "Lake", /* deep */ "name": "Orvin", // cold\n "url": "//a",}',
        '<!--\n{"@type": "Lake", "slogan": "It\\\'s blue"}\n{"name": "Orvin"}\n-->',
        '[{"@context": "http://schema.org/", "@type": "Lake", "name": "Orvin"}];',
        '{"@context": ["https://schema.org"], "@graph": [{"@type": "Lake", "name": "Orvin\n"}]}',
        '{"@context": {"s": "https://schema.org/"}, "@type": "s:Lake", "s:name": "Orvin"}',
    ],
)
def test_json_ld_is_read_as_sites_write_it(content):
    found = {(claim.predicate, claim.object) for claim in read(block(content))[0]}
    assert ("http://schema.org/name", "Orvin") in found
    assert "http://schema.org/Lake" in {value for _, value in found}


def test_microdata_follows_nesting_references_and_content():
    claims, _ = read(
        """<div itemscope itemtype="https://schema.org/Book" itemref="more"><h1 itemprop="name">Salt</h1>
        <p itemprop="offers" itemscope><span itemprop="price" content="9.50">9,50 €</span></p>
        <time itemprop="datePublished" datetime="2021-03">spring</time></div>
        <a id="more" itemprop="url sameAs" href="/salt?token=secret">link</a>"""
    )
    assert table(claims) == {
        ("Salt", "type", "http://schema.org/Book", ""),
        ("Salt", "name", "Salt", "rdf:langString"),
        ("Salt", "offers", "m1", ""),
        ("Salt", "datePublished", "2021-03", "xsd:gYearMonth"),
        ("Salt", "url", "https://shop.test/salt", ""),
        ("Salt", "sameAs", "https://shop.test/salt", ""),
        ("m1", "price", "9.5", "xsd:decimal"),
    }
    assert {c.locator for c in claims if c.predicate.endswith("price")} == {"xpath=/html/body/div/p/span"}


def test_opengraph_is_about_the_page_and_keeps_repeated_values():
    tags = [("og:image", "https://shop.test/a.jpg"), ("og:image", "/b.jpg"), ("book:isbn", "9780306406157")]
    claims, _ = read("".join(f'<meta property="{name}" content="{content}">' for name, content in tags))
    assert [(c.subject, c.predicate, c.object, c.dataset) for c in claims] == [
        (URL, "http://ogp.me/ns#image", "https://shop.test/a.jpg", "furniture"),
        (URL, "http://ogp.me/ns#image", "https://shop.test/b.jpg", "furniture"),
        (URL, "http://ogp.me/ns/book#isbn", "9780306406157", "opengraph"),
    ]


@pytest.mark.parametrize(
    ("lang", "name", "given", "expected"),
    [
        ("en", "price", "1,150.00", ("1150", "xsd:decimal")),
        ("de", "price", "1.150,50", ("1150.5", "xsd:decimal")),
        ("de", "price", "1.150", ("1.150", "xsd:string")),
        ("en", "price", "Call us", ("Call us", "xsd:string")),
        ("en", "price", 4.5, ("4.5", "xsd:decimal")),
        ("en", "datePublished", "20190305", ("2019-03-05", "xsd:date")),
        ("en", "datePublished", "1551744000", ("1551744000", "xsd:string")),
        ("en", "datePublished", "2019-03-05T10:00:00+0100", ("2019-03-05T10:00:00+01:00", "xsd:dateTime")),
        ("en", "datePublished", "0000-00-00", ("0000-00-00", "xsd:string")),
        ("en", "foundingDate", 1921, ("1921", "xsd:gYear")),
        ("en", "sku", 1234, ("1234", "xsd:string")),
        ("en", "availability", "InStock", ("http://schema.org/InStock", "")),
        ("en", "license", "terms/use.html", ("https://cdn.test/terms/use.html", "")),
        ("en", "license", "All rights reserved", ("All rights reserved", "xsd:string")),
        ("en", "genre", "Drama/Comedy", ("Drama/Comedy", "xsd:string")),
        ("en", "sameAs", "www.other.test/us", ("www.other.test/us", "xsd:string")),
    ],
)
def test_a_value_is_typed_by_its_property_or_stays_text(lang, name, given, expected):
    (claim,) = read(f'<html lang="{lang}"><base href="https://cdn.test/">' + block({name: given}))[0]
    assert (claim.object, compact(claim.datatype)) == expected


def test_microdata_text_is_what_the_page_shows():
    claims, _ = read(
        """<p itemscope><span itemprop="streetAddress">Dock 2<br>7 Mill Lane<script>x()</script></span>
        <s><b itemprop="price">$30</b></s><b itemprop="price">$19<sup>99</sup></b>
        <i itemprop="sku" hidden>K9</i><a itemprop="name" href="/mill">Mill</a>"""
    )
    assert [claim.object for claim in claims] == ["Dock 2 7 Mill Lane", "19.99", "K9", "Mill"]


def test_rdfa_lite():
    claims, _ = read(
        """<div vocab="https://schema.org/" prefix="ex: http://ex.test/" typeof="Book" resource="#it">
        <h1 property="name">Salt</h1><span property="ex:shelf og:title other:x">B2</span>
        <p property="offers" typeof="Offer"><b property="price">9.50</b></p>
        <a property="url" href="/salt">x</a><span typeof="mw:Entity" property="mw:x">&amp;</span></div>"""
    )
    assert table(claims) == {
        (URL + "#it", "type", "http://schema.org/Book", ""),
        (URL + "#it", "name", "Salt", "rdf:langString"),
        (URL + "#it", "shelf", "B2", "xsd:string"),
        (URL + "#it", "offers", "r1", ""),
        (URL + "#it", "url", "https://shop.test/salt", ""),
        ("r1", "type", "http://schema.org/Offer", ""),
        ("r1", "price", "9.5", "xsd:decimal"),
    }


@pytest.mark.parametrize("id", ["#it", "https://shop.test/#it"])
@pytest.mark.parametrize(
    "head", ['<link rel="canonical" href="https://shop.test/">', '<base href="https://shop.test/">']
)
def test_pages_that_share_an_address_do_not_share_their_products(head, id):
    markup = head + block({"@id": id, "@type": "Product"})
    assert len({read(markup, "", name)[0][0].subject for name in ("1.html", "2.html")}) == 2


def test_furniture_is_kept_apart_from_things():
    crumb = {"@type": "ListItem", "position": 1, "item": {"@id": "/books", "name": "Books"}}
    search = {"@type": "SearchAction", "target": {"@type": "EntryPoint", "urlTemplate": "/s?q={q}"}}
    cover = {"@type": "ImageObject", "url": "/1.jpg", "width": 300}
    book = {"@type": "Book", "name": "Salt", "image": cover, "isPartOf": {"@id": "#site"}}
    graph = [
        {"@type": "BreadcrumbList", "itemListElement": [crumb]},
        {"@type": "WebSite", "@id": "#site", "name": "Shop", "potentialAction": search},
        {
            "@type": "ItemPage",
            "name": "Salt | Shop",
            "author": {"@type": "Person", "name": "admin"},
            "mainEntity": book,
        },
    ]
    claims, _ = read(block({"@graph": graph}) + '<meta property="og:title" content="Salt | Shop">')
    facts = {claim.object for claim in claims if claim.dataset not in MarkupExtractor.evidence}
    assert facts == {"http://schema.org/Book", "Salt", "https://shop.test/1.jpg"}
    assert {"Books", "Shop", "admin", "300"} < {claim.object for claim in claims}


def test_items_are_records_with_nested_nodes_as_label_paths():
    weight = {"@type": "QuantitativeValue", "value": 1.125, "unitCode": "KGM"}
    binding = {"@type": "PropertyValue", "name": "Binding", "value": "Cloth"}
    document = page(block({**BOOK, "weight": weight, "additionalProperty": binding}))
    blocks = {found.shape: found for found in find_blocks(document, "markup")}
    (book,) = blocks["markup:Book"].records
    assert blocks.keys() == {"markup:Book", "markup:Person"}
    assert (book.field(book.name).text, book.types) == ("Salt & Slate", ("http://schema.org/Book",))
    fields = {field.path: field for field in book.fields}
    assert fields["offers", "price"].text == "9.5 EUR"
    assert fields["weight",].text == "1.1250 kg"
    assert fields["additionalProperty", "Binding"].text == "Cloth"
    assert [(a.text, a.href) for a in fields["author",].links] == [
        ("Ada Falk", "https://shop.test/people/ada")
    ]


def test_what_was_said_in_the_kbs_terms_is_not_said_again():
    document = page(block(BOOK))
    book = next(b for b in find_blocks(document, "markup") if b.shape == "markup:Book").records[0]
    said = [(book.locator, field.column) for field in book.fields if field.label in ("price", "name")]
    claims = list(
        markup_claims(document, Context(), "https://d.test/", {book.locator: "http://kb.test/1"}, said)
    )
    left = {local_name(claim.predicate) for claim in claims if claim.subject == "http://kb.test/1"}
    assert left == {"type", "datePublished", "numberOfPages", "image", "author"}
    assert not any(claim.node for claim in claims)


def test_an_item_keeps_its_iri_when_another_comes_before_it():
    def subjects(*books):
        return {c.object: c.subject for c in read(block(list(books)))[0] if c.predicate.endswith("/name")}

    assert subjects(BOOK).items() < subjects(BOOK | {"name": "Tidewater"}, BOOK).items()
