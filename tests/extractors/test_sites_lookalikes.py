"""Values that look like an attribute's and are not, and pages whose entities look alike."""

import csv
import random

import pytest
from extractors.shops import BOOKS, write_site

from factmill.extractors.sites.wrapper import load_wrapper

SOLD = BOOKS[:10]


def price(book):
    return f"${book.pages / 10:.2f}"


def phone(book):
    return f"(212) 555-0{book.pages}"


def day(book):
    return f"{book.published:%B} {book.published.day}, {book.published.year}"


def page(book, details, beside=""):
    return f"""<html lang="en"><title>{book.title}</title><div id="main"><h1>{book.title}</h1>
<ul class="details"><li><b>Publisher:</b> {book.publisher}</li>{details}</ul></div>{beside}"""


def labelled(label, value):
    return lambda book: page(book, f"<li><b>{label}:</b> {value(book)}</li>")


def with_teasers(book):
    others = random.Random(book.title).sample(BOOKS[20:], 3)
    cards = "".join(f"<li><a href='#'>{b.title}</a><p>Price:</p><p>{price(b)}</p></li>" for b in others)
    return page(book, "", f"<ul class='more'>{cards}</ul>")


@pytest.mark.parametrize(
    ("attribute", "value", "template", "is_shown"),
    [
        ("price", price, labelled("Price", price), True),
        ("price", price, labelled("Preis", price), True),
        ("price", price, labelled("You save", price), False),
        ("price", price, with_teasers, False),
        ("phone", phone, labelled("Tel.", phone), True),
        ("phone", phone, labelled("Fax", phone), False),
        ("fax", phone, labelled("Phone", phone), False),
        ("publication_date", day, labelled("Date", day), True),
        ("publication_date", day, labelled("Birth date", day), False),
    ],
)
def test_a_lookalike_gets_no_rule(cli, tmp_path, attribute, value, template, is_shown):
    (lists := tmp_path / "lists").mkdir()
    columns = {attribute: value, "title": lambda book: book.title, "publisher": lambda book: book.publisher}
    for name, read in columns.items():
        (lists / f"{name}.txt").write_text("\n".join(map(read, BOOKS[10:])))
    site, wrapper = write_site(tmp_path / "shop", template, SOLD), tmp_path / "w.toml"
    assert cli("sites", "learn", site, "--gazetteers", lists, "-o", wrapper).code == 0
    found = {rule.attribute for rule in load_wrapper(wrapper).sites[0].rules}
    assert found == {"title", "publisher", *[attribute] * is_shown}


def dated(book):
    """The title and the heading add a year to the name, and a link ends the list of authors."""
    year, authors = book.published.year, "".join(f"<a href='#'>{name}</a> " for name in book.authors)
    more = "<a href='#'>and 2 more credits</a>" * (book is BOOKS[13])
    return f"""<html lang="en"><title>{book.title} ({year})</title>
<div id="main"><h1>{book.title} <span>({year})</span></h1><p><b>Author:</b> {authors}{more}</p>
<dl><dt>Publisher</dt><dd>{book.publisher}</dd><dt>Pages</dt><dd>{book.pages}</dd></dl></div>"""


def filled(cli, folder, settings=""):
    with (folder / "books.csv").open("w", newline="") as file:
        rows = [(b.title, " | ".join(b.authors), b.publisher, b.pages) for b in SOLD]
        csv.writer(file).writerows([("Title", "Author", "Publisher", "Pages"), *rows])
    (folder / "factmill.toml").write_text(f"kb = ['books.csv']\n[[source]]\ninputs = ['shop']\n{settings}")
    assert cli("run", folder / "factmill.toml").code == 0
    cli("export", folder / "out", "--table", "-o", folder / "back.csv")
    with (folder / "back.csv").open(encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file) if row["status"] == "new"]


def test_new_rows_are_named_as_the_sheets_are_and_a_link_to_more_is_no_value(cli, tmp_path):
    write_site(tmp_path / "shop", dated, BOOKS[:14])
    new = filled(cli, tmp_path, "extractors = ['sites']")
    assert {row["Title"]: sorted(row["Author"].split(" | ")) for row in new} == {
        book.title: sorted(book.authors) for book in BOOKS[10:14]
    }


def test_a_page_gives_one_row_although_two_readers_name_it_and_namesakes_give_two(cli, tmp_path):
    write_site(tmp_path / "shop", dated, BOOKS[:13])
    first, remake = BOOKS[12], BOOKS[14]._replace(title=BOOKS[12].title)
    (tmp_path / "shop" / "remake.html").write_text(dated(remake))
    assert {row["Title"]: int(row["Pages"]) for row in filled(cli, tmp_path)} == {
        **{book.title: book.pages for book in BOOKS[10:12]},
        **{f"{book.title} ({book.published.year})": book.pages for book in (first, remake)},
    }
