"""Submissions that share calculations get the marks that each would get alone."""

from sheetfit import grade
from sheetfit.grading.workbook.scenario import Scenario
from tests.grading.by_cell import DATA, KEY, Y, book
from tests.grading.marking import Here


def marked(key, students):
    files = {f"{number}.xlsx": book(cells) for number, cells in enumerate(students)}
    results = grade(book(key), files, executor=Here()).submissions
    return [" ".join(mark.mistake or mark.verdict for mark in r.items) for r in results]


def test_workbooks_that_differ_only_in_a_name_are_recalculated_once(monkeypatch):
    books, snapshot = [], Scenario._snapshot

    def counted(scenario, trial):
        books.append(scenario.book)
        return snapshot(scenario, trial)

    monkeypatch.setattr(Scenario, "_snapshot", counted)
    swapped = KEY | {"F2": "=SLOPE(A2:A9,B2:B9)"}
    verdicts = marked(KEY, [swapped | {"H1": f"Student {letter}"} for letter in "ABC"])
    assert verdicts == ["swapped-xy correct correct follow-through"] * 3
    assert sum("Student" in " ".join(b.labels.texts.values()) for b in set(books)) == 1


def test_equal_values_from_other_formulas_or_words_are_not_shared():
    key = DATA | {
        "C1": ["kind", *"aabbaabb"],
        "E1": "a",
        "E2": [["Total", "=SUMIF(C2:C9,E1,B2:B9)"]],
    }
    typed = key | {"F2": f"={Y[0] + Y[1] + Y[4] + Y[5]}+0*SUMIF(C2:C9,E1,B2:B9)"}
    own = key | {"B2": Y[0] + 7}
    assert marked(key, [key, typed, own, key]) == ["correct", "typed-in", "correct", "correct"]
