"""Finding the repeats among many texts by hashing."""

import random

import pytest

from sheetfit.data.text_values.encoded_texts import encoded
from sheetfit.data.text_values.text_columns import read_column


@pytest.mark.parametrize("kinds", [3, 5000])
def test_each_text_is_found_once(kinds):
    rng = random.Random(kinds)
    starts = ["", "x" * 7, "x" * 37, "x" * 39, "ø" * 30]  # around the widths that are hashed
    texts = [rng.choice(starts) + str(rng.randrange(kinds)) for _ in range(9000)] + [""]
    distinct, which = encoded(texts).distinct()
    assert len(distinct) == len(set(texts))
    assert [distinct[place].decode() for place in which] == texts


def test_a_zero_character_is_not_taken_for_the_end_of_a_number():
    assert str(read_column(["12", "12\0"]).values.tolist()) == "[12.0, nan]"
