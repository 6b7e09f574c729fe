"""A Book that is interrupted, shared by threads, recalculated and edited many times over."""

import gc
import itertools
import random
import sys
import threading
from datetime import datetime

import pytest

import sheetfit
from sheetfit.engine.recalc import garbage
from sheetfit.functions.families.dates import parts

CELLS = "A1:H12"
MODEL = {
    "A1": [3, 1, 4, 1, 5],
    "B1:B5": '=A1&" km"',
    "C1": "=SEQUENCE(A1)",
    "D1": 0,
    "D2:D6": "=MAX(D$1:D1)+A1",
    "E1": "=SUM(OFFSET(C1,0,0,A1))+COUNTIF(B1:B5,B2)",
    "F1:F4": "=SEQUENCE(1,2,A2)",
}
CONTENTS = [
    *(None, 1, 2, 5, "north", "North", "=A1+{n}", '=A2&"{n}"', "=SEQUENCE(1+MOD({n},3))"),
    *('=COUNTIF(A1:A6,"north")', "=SUM(OFFSET(A1,MOD({n},4),0,2))", "=WEBSERVICE({n})"),
]


def book_of(*entries):
    book = sheetfit.open(seed=1)
    for entry in entries:
        book.fill(entry)
    return book


def shown(book):
    book.recalc()
    workbook = book.document.workbook
    sheet, area = workbook.names.locate(CELLS, workbook.sheets[0])
    return workbook.values(sheet, area), [sheet.formula_text(*cell) for cell in area.cells()]


def interrupted(work, line):
    """Press Ctrl-C at this line of our own code, and say whether the work came that far."""
    lines = itertools.count()

    def trace(frame, event, _):
        if "sheetfit" not in frame.f_globals.get("__name__", ""):
            return None
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("edit", [{"A1": 6}, {"A1": 2}, {"C2": "in the way"}])
def test_a_calculation_survives_ctrl_c(edit):
    expected = shown(book_of(MODEL, edit))
    for line in itertools.count(0, 211):
        (book := book_of(MODEL)).recalc()
        book.fill(edit)
        if not interrupted(book.recalc, line):
            break
        assert shown(book) == expected, line
    assert line > 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "edit", [{"A2": ["a", "b", 7, 8, 9, 10], "H1": 2}, {"C2:C9": "=A1*2"}, {"A2:D3": None}]
)
def test_an_interrupted_edit_is_made_whole_or_not_at_all(edit):
    before, after = shown(book_of(MODEL)), shown(book_of(MODEL, edit))
    outcomes = []
    for line in itertools.count(0, 23):
        (book := book_of(MODEL)).recalc()
        if not interrupted(lambda book=book: book.fill(edit), line):
            break
        outcomes.append(shown(book))
        assert outcomes[-1] in (before, after), line
    assert before in outcomes and after in outcomes


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_sheet_whose_adding_was_interrupted_is_saved():
    for line in itertools.count(0, 13):
        book = book_of()
        if not interrupted(lambda book=book: book.add_sheet("New"), line):
            break
        if "New" not in book.sheets:
            book.add_sheet("New")
        book["New!A1"] = 4
        saved = sheetfit.open(book.to_bytes())
        assert (saved.sheets, saved["New!A1"]) == (["Sheet1", "New"], 4), line
    assert line > 0


def random_entry(rng):
    content = rng.choice(CONTENTS)
    is_formula = str(content).startswith("=")
    column, top = rng.choice("BCD" if is_formula else "AABCD"), rng.randint(1, 6)
    if "SEQUENCE" in str(content):
        column, height = "E", 0
    else:
        height = rng.choice([0, 0, 4])
    if is_formula:
        content = content.format(n=rng.randrange(1000))
    return {f"{column}{top}:{column}{top + height}": content}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("seed", range(8))
def test_any_sequence_of_edits_and_interruptions_gives_a_fresh_books_results(seed, monkeypatch):
    monkeypatch.setattr(garbage, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(garbage.GarbageCollector, "_has_many_new_texts", lambda *_: True)
    rng, book, entries = random.Random(seed), book_of(), []
    for _ in range(60):
        entries.append(entry := random_entry(rng))
        if rng.random() < 0.3:
            interrupted(lambda entry=entry: book.fill(entry), rng.randrange(800))
        book.fill(entry)
        if rng.random() < 0.3:
            interrupted(book.recalc, rng.randrange(2000))
        elif rng.random() < 0.5:
            book.recalc()
    expected = book_of(*entries)
    assert shown(book) == shown(expected) == shown(sheetfit.open(book.to_bytes()))
    assert book.problems() == expected.problems()


def test_threads_read_and_edit_one_book():
    book, seen = book_of({"A1": 0, "B1:B300": '=$A$1&"-"&ROW()', "C1:C300": "=LEN(B1)"}), []

    def work(first):
        for number in range(first, first + 15):
            book["A1"] = number
            rows = book["B1:C300"]
            seen.append(len({text.split("-")[0] for text, _ in rows}) == 1)
            seen.append(all(len(text) == length for text, length in rows))

    threads = [threading.Thread(target=work, args=[10**power]) for power in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen == [True] * 120


@pytest.mark.parametrize(
    "formula", ["=RAND()", "=RANDBETWEEN(1,1E9)", "=RANDARRAY(2)", "=LAMBDA(x,x+RAND())(1)"]
)
def test_recalc_draws_again_and_the_seed_repeats_every_draw(formula):
    def draws():
        book, found = book_of({"A1": formula, "B1": "=A1*2"}), []
        for _ in range(5):
            book.recalc()
            found.append(book["A1"])
            assert book["B1"] == 2 * found[-1] == 2 * book["A1"]
        return found

    assert len(set(draws())) == 5 and draws() == draws()


def test_recalc_draws_again_what_check_left_as_saved():
    book = sheetfit.open(book_of({"A1:A9": "=RAND()"}).to_bytes())
    book.check()
    saved = book["A9"]
    book.recalc()
    assert book["A9"] != saved


def test_recalc_reads_the_clock_again(monkeypatch):
    class Clock(datetime):
        day_of_january = 1

        @classmethod
        def now(cls):
            return datetime(2024, 1, cls.day_of_january, 12)

    monkeypatch.setattr(parts, "datetime", Clock)
    book = book_of({"A1": "=NOW()", "A2": "=DAY(TODAY())"})
    assert book["A1:A2"] == [[45292.5], [1]]
    Clock.day_of_january = 2
    book.recalc()
    assert book["A1:A2"] == [[45293.5], [2]]


@pytest.mark.parametrize("formula", ["=SUM(OFFSET(A1,0,0,2))*{}", "=SEQUENCE(2,1,{})+RAND()"])
def test_replaced_formulas_are_forgotten(formula):
    book = book_of({"C1": formula.format(0)})
    sheet = book.document.active_sheet
    for edit in range(300):
        book.fill({"C1": formula.format(edit), "A2": edit})
        assert book["C1"] >= edit
    gc.collect()
    runs = [run for run in gc.get_objects() if type(run) is type(sheet.runs[0])]
    assert sum(run.sheet is sheet for run in runs) < 60
    assert len(sheet.edited) < 100


def test_replaced_texts_are_forgotten_and_the_others_keep_their_meaning():
    book = book_of({"A1": "Kept", "B1:B50": '=REPT("x",999)&ROW()&"/"&$D$1'})
    book["C1"] = '=COUNTIF(A:A,"KEPT")+(UPPER(B7)=B7)+COUNTIF(B1:B50,"*/"&D1)'
    for edit in range(150):
        book["D1"] = edit
        assert (book["B7"], book["C1"]) == ("x" * 999 + f"7/{edit}", 52)
    assert len(book.document.workbook.texts.strings) < 2_000


def test_a_recursive_lambda_leaves_the_recursion_limit_as_it_was():
    limit = sys.getrecursionlimit()
    countdown = "=LET(f,LAMBDA(g,n,IF(n=0,0,1+g(g,n-1))),f(f,{}))"
    assert sheetfit.evaluate(countdown.format(400)) == 400
    with pytest.raises(sheetfit.SheetfitError):
        sheetfit.evaluate(countdown.format(100_000))
    assert sys.getrecursionlimit() == limit
