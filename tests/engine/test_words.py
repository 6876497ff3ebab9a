"""Names as they are shortened."""

from hypothesis import given
from hypothesis import strategies as st

from featurelens.base.words import fitting


def test_names_that_do_not_fit_lose_what_they_share():
    names = [f"average_concentration_of_compound_{number}_in_the_morning" for number in (10, 11, 12)]
    assert fitting(names, lambda name: True) == names
    assert fitting(names, lambda name: len(name) < 20)[0] == "…compound_10…"
    assert fitting(names, lambda name: len(name) < 8)[2] == "…12…"


def test_a_family_of_long_names_is_told_apart_beside_other_names():
    names = ["age", *(f"Concentration of metabolite {number} in the plasma of the morning" for number in (1, 2))]
    assert fitting(names, lambda name: len(name) < 20) == ["age", "…metabolite 1…", "…metabolite 2…"]


@given(st.lists(st.text("ab_ 1", max_size=12), unique=True), st.text("ab_ ", max_size=20), st.text("ab_ ", max_size=20))
def test_names_that_differ_still_do(middles, start, end):
    assert len(set(fitting([start + middle + end for middle in middles], lambda name: False))) == len(middles)
