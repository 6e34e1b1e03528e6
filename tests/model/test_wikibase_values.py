from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from factmill.wikibase.values import from_julian


def test_the_day_after_the_last_julian_one_was_the_fifteenth():
    assert from_julian(1582, 10, 5) == (1582, 10, 15)


@given(st.integers(4, 9000), st.integers(1, 12), st.integers(1, 28))
def test_four_julian_years_are_always_1461_days(year, month, day):
    assert (date(*from_julian(year + 4, month, day)) - date(*from_julian(year, month, day))).days == 1461
