"""Splitting and number reading, against the csv module and `float`."""

import csv
import io
import math
import random
from fractions import Fraction

import pytest

import sheetfit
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


def test_numbers_next_to_halfway_between_two_doubles():
    rng, texts = random.Random(2), []
    for _ in range(3000):
        number = rng.uniform(1, 10) * 10.0 ** rng.randrange(-4, 19)
        halfway = Fraction(number) + Fraction(math.ulp(number)) / 2
        decimals = max(0, rng.choice([16, 17, 18]) - math.floor(math.log10(number)))
        digits = str(math.floor(halfway * 10**decimals) + rng.randrange(2)).zfill(decimals + 1)
        texts.append(f"{digits[: len(digits) - decimals]}.{digits[len(digits) - decimals :]}")
    assert read_column(texts, ".").values.tolist() == list(map(float, texts))


def test_a_long_file_keeps_each_value_in_its_row():
    rng = random.Random(3)
    rows = [[rng.uniform(-9, 9), f"id {rng.randrange(9999)}", n / 100] for n in range(70_000)]
    lines = [f"{x!r};{name};{round(share * 100)} %" for x, name, share in rows]
    assert sheetfit.open("\r\n".join(lines).encode())["A1:C70000"] == rows


def test_a_separator_outside_ascii():
    data = 'sep=§\nx§y\n"a§b"§2'.encode()
    assert read_fields(data, "a.csv", "utf-8").rows == [["x", "y"], ["a§b", "2"]]
