from dataclasses import dataclass
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurelens.base.errors import InputError
from featurelens.base.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class Example(Settings):
    number: int | None = setting(None, "Number", "A count.", low=1)
    rate: float = setting(0.5, "Rate", "A share.", low=0, high=1)
    kind: Literal["a", "auto"] = setting("a", "Kind", "A choice.")
    on: bool = setting(False, "On", "A switch.")
    names: tuple[str, ...] = setting((), "Names", "A list.")


names = st.lists(
    st.text(st.characters(exclude_categories=("Cs",), exclude_characters="\0"), min_size=1).filter(
        lambda n: n == n.strip()
    )
)


@given(st.none() | st.integers(min_value=1), st.floats(0, 1), st.sampled_from(["a", "auto"]), st.booleans(), names)
def test_any_values_survive_being_written_as_text(number, rate, kind, on, names):
    values = Example(number=number, rate=rate, kind=kind, on=on, names=tuple(names))
    assert Example.parse({name: s.format(getattr(values, name)) for name, s in Example.settings().items()}) == values


@pytest.mark.parametrize("texts", [{"number": "0"}, {"number": "1.5"}, {"rate": "inf"}, {"kind": "b"}, {"on": "maybe"}])
def test_a_bad_value_is_refused_by_name(texts):
    with pytest.raises(InputError, match=f"^{next(iter(texts))} must be"):
        Example.parse(texts)


@pytest.mark.parametrize("digits", [10, 19, 400])
def test_a_huge_number_is_refused_with_the_limit(digits):
    with pytest.raises(InputError, match="no larger than 2147483647"):
        Example.parse({"number": "9" * digits})
