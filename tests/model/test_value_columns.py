import random

import pytest

from factmill.model import values
from factmill.model.vocab import XSD


def written(value):
    """A value as its lexical form and its unit's short name."""
    term = value and values.write(value)
    return term and f"{term.object} {term.unit.rpartition('/')[2]}".strip()


@pytest.mark.parametrize(
    ("lang", "label", "texts", "first"),
    [
        ("en", "Population (thousands)", "12|7", "12000"),
        ("en", "Turnover (£m)", "4.5|2", "4500000 poundSterling"),
        ("en", "Turnover (£m)", "4bn|2", "4000000000 poundSterling"),
        ("en", "GDP (millions of US$)", "4|2", "4000000 usDollar"),
        ("en", "Area (10³ km²)", "4|2", "4000 squareKilometre"),
        ("en", "Deaths (per 1,000)", "4|2", "4"),
        ("en", "Cases per km", "4|2", "4"),
        ("en", "Temperature (min)", "4|2", "4"),
        ("de", "Umsatz (TEUR)", "4|2", "4000 euro"),
        ("de", "Schulden", "2 Billionen €", "2000000000000 euro"),
        ("es", "Población (miles)", "4|2", "4000"),
        ("es", "Población", "4 mil|3 mil millones", "4000"),
        ("cs", "Obyvatel", "4 mil.|2 mil.", "4000000"),
        ("", "People", "4 mil|1|2|3", None),
        ("ru", "Население, тыс. чел.", "4|2", "4000"),
        ("ru", "Длина", "5 километров", "5 kilometre"),
        ("en", "Listeners", "2.5m|3m", "2500000"),
        ("en", "Reached", "2.5m|850k", "2500000"),
        ("en", "Height", "2.5m|3m", "2.5 metre"),
        ("en", "Result", "2.5m|3m", None),
        ("en", "Range", "40 NM|30 nmi", "40 nautialMile"),
        ("en", "Torque", "40 Nm|30 Nm", None),
        ("en", "Power", "40 mW|30 W|2 W|1 W", None),
        ("en", "Goal", "51'|88'", None),
        ("en", "Depth", "51'|88'", "51 foot"),
        ("en", "Sales", "5M|700K", "5000000"),
        ("en", "Duration", "45 m|30 m", "45 minute"),
        ("sv", "Omsättning (MSEK)", "4|2", "4000000 swedishKrona"),
        ("en", "Fare in Canadian dollars", "$4|$5", "4 canadianDollar"),
        ("en", "Fare (JMD)", "$4|$5", None),
        ("en", "GDP", "$4|$5", "4 usDollar"),
        ("en", "Seat", "3d|4g|7l", None),
        ("en", "Ref", "2020-13|2021-14", None),
        ("en", "Decade", "80s|90s", None),
        ("en", "Fare (AUD)", "$4|$5", "4 australianDollar"),
        ("en-NZ", "Fare", "$4|$5", "4 newZealandDollar"),
        ("es", "Precio", "$4|$5", None),
        ("zh", "价格", "¥4|¥5", "4 renminbi"),
        ("sv", "Pris", "4 kr|1 200 kr", "4 swedishKrona"),
        ("en", "Price", "€ 3.400,-|€ 5.100,-", "3400 euro"),
        ("en", "Length", "3 1/4|5", "3.25"),
        ("en", "Cells", "10⁵|5", "100000"),
        ("en", "States", "2⁸|1|2|3", None),
        ("th", "วันที่", "2 มกราคม 2565", "2022-01-02"),
        ("fa", "تاریخ", "1397/01/12", None),
        ("en", "Date", "3 May 5779", None),
        ("en", "Founded", "1999|1850", "1999"),
        ("en", "Season", "2008-09", "2008/2009"),
        ("en", "Change", "▼ 3|▲ 2", "-3"),
        ("en", "Price", "▼ 3|▲ 2", "3"),
        ("", "Part", "12E34|56E07", None),
    ],
)
def test_label_language_and_column_settle_a_reading_or_it_stays_text(lang, label, texts, first):
    texts = texts.split("|")
    assert written(values.column_type(texts, label, lang).read(texts[0])) == first


@pytest.mark.parametrize(
    ("label", "texts", "identifier"),
    [
        ("", "978-0-306-40615-7|0-19-852663-6", "isbn"),
        ("", "036000291452|4006381333931|012345678905", "gtin"),
        ("", "https://a.example/1|www.b.example", "url"),
        ("", "+31205550123|+15550100123", "phone"),
        ("", "01234|90210", "code"),
        ("Host", "10.100.200.123|192.168.100.200", "code"),
        ("SKU", "1001|1002", "code"),
        ("Part no.", "1001|1002", "code"),
        ("Code postal", "75001|69002", "code"),
        ("Lines of code", "1001|1002", ""),
        ("GDP", "21433226000000|2143322600001", ""),
        ("Change", "+1200|+35", ""),
    ],
)
def test_identifiers_are_told_from_numbers(label, texts, identifier):
    assert values.column_type(texts.split("|"), label, "en").identifier == identifier


def test_the_country_of_the_address_says_which_dollar():
    def fare(url):
        return written(values.column_type(["$4"], "Fare", "en", url=url).read("$4"))

    assert fare("https://ferry.example.ca/") == "4 canadianDollar"
    assert fare("https://ferry.example.co/") == fare("") == "4 usDollar"


@pytest.mark.parametrize(
    ("label", "scope"),
    [
        ("Population (2011 census)", "2011"),
        ("Pop. 1 July 2020", "2020-07-01"),
        ("2000 m", ""),
        ("Growth 2001–2011", "2001/2011"),
        ("Mayor since 2004", "2004/.."),
        ("Name before 1990", ""),
        ("GDP 2020 (constant 2015 US$)", "2020"),
        ("Index (2015=100)", ""),
        ("2010 and 2020", ""),
    ],
)
def test_a_label_dates_its_values(label, scope):
    assert values.column_type(["1"], label, "en").scope == scope


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "born 3 May 1950 in Oslo", {"3 May 1950": "1950-05-03"}),
        ("en", "rises 1,352 ft (412 m)", {"1,352 ft": "1352 foot", "412 m": "412 metre"}),
        (
            "en",
            "9,310 in 2011. March 31, 1938",
            {"9,310": "9310", "2011": "2011", "March 31, 1938": "1938-03-31"},
        ),
        (
            "en",
            "(1946–50), 2–3 million",
            {"1946": "1946", "50": "1950", "2": "2000000", "3 million": "3000000"},
        ),
        ("en", "the 3rd A320 of the 1980s, at 10:30 on January 5", {}),
        ("de", "am 3. Mai 1901 für 3,5 Mio. €", {"3. Mai 1901": "1901-05-03", "3,5 Mio. €": "3500000 euro"}),
        (
            "en",
            '"Arrivals in 2023". 90 miles per hour',
            {"2023": "2023", "90 miles per hour": "90 milePerHour"},
        ),
        ("it", "nel 1990 ha vinto", {"1990": "1990"}),
    ],
)
def test_values_are_found_inside_a_text(lang, text, expected):
    found = values.find_values(text, lang)
    assert {text[each.start : each.end]: written(each.value) for each in found} == expected


@pytest.mark.parametrize(
    ("literal", "mended"),
    [
        (("1931-01-01T00:00:00+02:00", "gYear"), ("1931", "gYear")),
        (("1931", "date"), ("1931", "gYear")),
        (("1.5", "integer"), ("1.5", "decimal")),
        (("1931-02-30", "date"), ("1931-02-30", "string")),
        (("+01", "integer"), ("+01", "integer")),
    ],
)
def test_an_ill_formed_literal_is_mended_or_made_a_string(literal, mended):
    assert values.well_formed(literal[0], XSD + literal[1]) == (mended[0], XSD + mended[1])


def test_no_text_or_label_raises_and_found_values_do_not_overlap():
    rng = random.Random(3)
    pieces = [
        *"0123456789" * 2,
        *".,-–:/ ()$%²⁄^e٣m",
        "1999",
        "10",
        " May ",
        " km",
        " million",
        "000",
        "年",
        "▼",
    ]
    for _ in range(4000):
        label, *texts = ("".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(3))
        lang = rng.choice(["", "en", "de", "th", "ja", "xx-!"])
        column = values.column_type(texts, label, lang, kind=rng.choice(["", "", *values.KINDS]))
        for text in texts:
            written(column.read(text))
            found = values.find_values(text, lang, ranges=rng.random() < 0.5)
            edges = [edge for each in found for edge in each[:2]]
            assert edges == sorted(edges), text
