"""Splitting and number reading, against the csv module and `float`."""

import csv
import io
import random

import pytest

from sheetfit.data.importing.delimited import read_fields
from sheetfit.data.text_values.text_columns import read_column


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_fields_come_back_as_the_csv_module_wrote_them(quoting):
    rng = random.Random(1)
    for _ in range(100):
        pieces = ["a", "月", '"', ";", "\n", "\r\n", "b c"]
        rows = [["".join(rng.choices(pieces, k=rng.randrange(4))) for _ in "xyz"] for _ in "1234"]
        text = io.StringIO()
        csv.writer(text, delimiter=";", quoting=quoting).writerows(rows)
        assert read_fields(f"sep=;\n{text.getvalue()}".encode(), "a.csv", "utf-8").rows == rows


def test_stray_quotation_marks_are_read_as_the_csv_module_reads_them():
    text = 'part;size\npipe;12" long\n"a;b"c;3" x 4"\n'
    expected = list(csv.reader(io.StringIO(text), delimiter=";"))
    assert read_fields(text.encode(), "a.csv").rows == expected


def test_numbers_of_any_length_are_the_nearest_doubles():
    rng = random.Random(1)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randrange(12) for _ in range(3000)]
    texts = [f"{number:.{rng.randrange(12)}f}" for number in numbers]
    texts += ["1e5", "007.5e2", ".5", "9007199254740993", "123456789012345678901234"]
    assert read_column(texts, ".").values.tolist() == list(map(float, texts))
