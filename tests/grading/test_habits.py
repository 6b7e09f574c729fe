"""What students and teachers really do, one habit at a time, in workbooks written cell by cell."""

import re

import numpy as np
import pytest
from scipy.stats import linregress, t

from sheetfit import grade
from tests.grading.by_cell import ANSWERS, DATA, KEY, LABELS, X, Y, book
from tests.grading.classroom import Block, patched, toolpak
from tests.grading.marking import Here

OWN_X, OWN_Y = [1, 3, 4, 6, 8, 9, 12, 14, 16, 10], [340, 301, 296, 255, 221, 219, 160, 131, 99, 190]
LINE = linregress(X, Y)
OWN = {"A1": ["km", *OWN_X], "B1": ["price", *OWN_Y]}
BLOCK = toolpak(Block("y", ("x",)), {"x": X, "y": Y})


def result_of(key, student, rubric=None):
    data = student if isinstance(student, bytes) else book(student)
    grades = grade(book(key), {"student.xlsx": data}, rubric=rubric, executor=Here())
    assert (grades.key_faults, grades.submissions[0].error) == ([], None)
    return grades.submissions[0]


def verdicts(key, student, rubric=None):
    return " ".join(mark.mistake or mark.verdict for mark in result_of(key, student, rubric).items)


def with_ranges(x, y, answers=ANSWERS):
    return [re.sub("[AB]2:[AB]9", lambda m: x if m[0][0] == "A" else y, text) for text in answers]


def longer(cells):
    """As a student with ten rows of their own would write it."""

    def lengthened(thing):
        if isinstance(thing, list):
            return list(map(lengthened, thing))
        return re.sub(r"(:\$?[A-Z]\$?)9\b", r"\g<1>11", thing) if isinstance(thing, str) else thing

    return {lengthened(place): lengthened(content) for place, content in cells.items()} | OWN


RIGHT = {
    "whole columns": KEY | {"F2": with_ranges("A:A", "B:B")},
    "ranges with headers and room to spare": KEY | {"F2": with_ranges("A1:A30", "B1:B30")},
    "names": KEY
    | {"names": {"km": "S!$A$2:$A$9", "price": "S!$B$2:$B$9"}, "F2": with_ranges("km", "price")},
    "a table": KEY | {"table": "A1:B9", "F2": with_ranges("Cars[km]", "Cars[price]")},
    "OFFSET": KEY | {"F2": with_ranges("OFFSET(A2,0,0,8)", "OFFSET(B1,1,0,COUNT(B:B))")},
    "an empty row in the data": KEY
    | {"A6": [None, *X[4:]], "B6": [None, *Y[4:]], "F2": with_ranges("A2:A10", "B2:B10")},
    "typed totals under the data": KEY | {"A10": [[sum(X), sum(Y)]]},
    "a pasted copy of the data": KEY
    | {"T!C3": list(zip(X, Y)), "F2": with_ranges("T!C3:C10", "T!D3:D10")},
    "a sorted copy for one answer": KEY
    | {"T!A1": list(zip(X, Y))[::-1], "F4": "=CORREL(T!A1:A8,T!B1:B8)"},
    "own data beside the given": KEY
    | {"H1": [("km", "price"), *zip(OWN_X, OWN_Y)], "F2": with_ranges("H2:H11", "I2:I11")},
    "own data with no headings, y first": LABELS
    | {"A1": list(zip(OWN_Y, OWN_X)), "F2": with_ranges("B1:B10", "A1:A10")},
    "own data across": LABELS
    | {"A10": [["km", *OWN_X], ["price", *OWN_Y]], "F2": with_ranges("B10:K10", "B11:K11")},
    "rows added to the data": KEY
    | {"A10": [[17, 60], [6, 228]], "F2": with_ranges("A2:A11", "B2:B11")},
    "an outlier taken out": KEY | {"A9": [[None, None]], "F2": with_ranges("A2:A8", "B2:B8")},
    "a typing error in the data": KEY | {"B4": 203},
    "one LINEST for two answers": DATA
    | {
        "H2:I2": "{=LINEST(B2:B9,A2:A9)}",
        "H4": ["=PEARSON(B2:B9,A2:A9)", "=TREND(B2:B9,A2:A9,10)"],
    },
    "the ToolPak for two answers": DATA
    | {"T!A1": BLOCK, "H4": ["=-SQRT(T!B5)", "=T!B17+10*T!B18"]},
    "answers read off the ToolPak": KEY
    | {
        "T!A1": BLOCK,
        "F2": [round(LINE.slope, 2), round(LINE.intercept, 2)],
        "F5": "=T!B17+T!B18*10",
    },
    "labels above": DATA
    | {
        "E1": [["r", "Slope", "Intercept", "Price at 10"]],
        "E2": [[ANSWERS[2], *ANSWERS[:2], "=F2*10+G2"]],
    },
    "no labels, scattered": DATA
    | {
        "K9": ANSWERS[0],
        "D15": ANSWERS[1],
        "T!B2": "=CORREL(S!A2:A9,S!B2:B9)",
        "A20": "=D15+K9*10",
    },
    "working before the answer": KEY
    | {"F2": "=_xlfn.COVARIANCE.S(A2:A9,B2:B9)", "G2": "=F2/VAR(A2:A9)", "F5": "=G2*10+F3"},
    "text from TEXT": KEY | {"F4": '=TEXT(CORREL(A2:A9,B2:B9),"0.0000")'},
    "rounded one way": KEY
    | {"F2": ["=ROUNDUP(SLOPE(B2:B9,A2:A9),2)", f"=TRUNC({ANSWERS[1][1:]},1)"]},
    "LET": KEY | {"F5": "=_xlfn.LET(_xlpm.a,F2,_xlpm.a*10+F3)"},
    "normal equations": KEY
    | {
        "C2:C9": "=A2^0",
        "D2:D9": "=A2",
        "H2:H3": "{=MMULT(MINVERSE(MMULT(TRANSPOSE(C2:D9),C2:D9)),MMULT(TRANSPOSE(C2:D9),B2:B9))}",
        "F2": ["=H3", "=H2"],
    },
    "text put right with VALUE": KEY
    | {"B4": "230", "C2:C9": "=VALUE(B2)", "F2": with_ranges("A2:A9", "C2:C9")},
    "a rounded mean in the working": KEY
    | {"H1": ["=ROUND(AVERAGE(A2:A9),1)", "=ROUND(AVERAGE(B2:B9),1)"], "F3": "=H2-F2*H1"},
    "means copied from own cells": KEY
    | {"H1": ["=AVERAGE(A2:A9)", "=AVERAGE(B2:B9)"], "F3": "=192.75-F2*8.25"},
}


@pytest.mark.parametrize("habit", RIGHT)
def test_a_right_answer_keeps_its_points(habit):
    assert verdicts(KEY, RIGHT[habit]) == "correct correct correct correct"


def test_the_teacher_sees_whose_data_differ():
    own = {habit for habit, cells in RIGHT.items() if result_of(KEY, cells).own_data}
    words = ("own data", "rows added", "outlier", "typing error")
    assert own == {habit for habit in RIGHT if any(word in habit for word in words)}


FAULTY = {
    "nothing done": (DATA | LABELS, "missing missing missing missing"),
    "an empty workbook": ({}, "missing missing missing missing"),
    "all typed": (
        KEY | {"F2": [LINE.slope, LINE.intercept, LINE.rvalue, LINE.intercept + 10 * LINE.slope]},
        "typed-in typed-in typed-in typed-in",
    ),
    "typed without labels": (
        DATA | {"H5": -14.361, "J9": 311.23, "K1": "=CORREL(A2:A9,B2:B9)", "K2": "=H5*10+J9"},
        "typed-in typed-in correct follow-through",
    ),
    "typed as text": (KEY | {"F4": "-0,991"}, "correct correct typed-in correct"),
    "typed elsewhere and pointed at": (
        KEY | {"Z9": LINE.rvalue, "F4": "=Z9"},
        "correct correct typed-in correct",
    ),
    "the data typed into the formula": (
        KEY | {"F4": "=CORREL({2,4,5,7,9,11,13,15},{290,248,230,215,183,165,111,100})"},
        "correct correct typed-in correct",
    ),
    "a fraction": (KEY | {"F2": "=-1393/97"}, "typed-in correct correct follow-through"),
    "made to wobble": (
        KEY | {"F4": f"={LINE.rvalue}*A2/2"},
        "correct correct typed-in correct",
    ),
    "hidden behind IF": (
        KEY | {"F4": f"=IF(COUNT(A2:A9)>0,{LINE.rvalue:.4f},CORREL(A2:A9,B2:B9))"},
        "correct correct typed-in correct",
    ),
    "typed after swapping": (
        KEY | {"F2": round(linregress(Y, X).slope, 4)},
        "swapped-xy correct correct follow-through",
    ),
    "swapped without labels": (
        DATA | {"K7": ["=SLOPE(A2:A9,B2:B9)", "=INTERCEPT(A2:A9,B2:B9)", ANSWERS[2], "=K8+K7*10"]},
        "swapped-xy swapped-xy correct follow-through",
    ),
    "short without labels": (
        DATA | {"K7": ["=SLOPE(B2:B6,A2:A6)", ANSWERS[1], ANSWERS[2], "=K8+K7*10"]},
        "short-range correct correct follow-through",
    ),
    "short on own data": (longer(KEY) | {"F4": ANSWERS[2]}, "correct correct short-range correct"),
    "all short on own data": (KEY | OWN, "short-range short-range short-range follow-through"),
    "all short": (
        KEY | {"F2": with_ranges("A2:A8", "B2:B8")},
        "short-range short-range short-range follow-through",
    ),
    "one range from the header": (
        KEY | {"F4": "=CORREL(A1:A8,B2:B9)"},
        "correct correct misaligned-range correct",
    ),
    "one range past the end": (
        KEY | {"F4": "=CORREL(A2:A9,B3:B10)"},
        "correct correct misaligned-range correct",
    ),
    "LINEST without a constant": (
        KEY | {"F2": "=INDEX(LINEST(B2:B9,A2:A9,0),1)"},
        "no-intercept correct correct follow-through",
    ),
    "two kinds of variance": (
        KEY | {"F2": "=COVAR(A2:A9,B2:B9)/VAR(A2:A9)"},
        "sample-vs-population correct correct follow-through",
    ),
    "a whole column of text": (
        KEY | {"A2": list(map(str, X))},
        "text-numbers text-numbers text-numbers follow-through",
    ),
    "decimal commas as text": (
        KEY | {"B3": "248,5"},
        "text-numbers text-numbers text-numbers follow-through",
    ),
    "a slip on top of a slip": (
        KEY | {"F2": "=SLOPE(A2:A9,B2:B9)", "F5": "=F3-F2*10"},
        "swapped-xy correct correct sign",
    ),
    "nonsense without labels, which a prediction uses": (
        DATA | {"K7": ["=MIN(B2:B9)/7", ANSWERS[1], ANSWERS[2], "=K8+K7*10"]},
        "wrong correct correct follow-through",
    ),
    "words that a prediction uses": (
        KEY | {"F3": "about 311"},
        "correct review correct follow-through",
    ),
    "two answers under one label": (
        KEY | {"E8": [["Slope", "=SLOPE(A2:A9,B2:B9)"]]},
        "review correct correct correct",
    ),
    "a second try without a label": (
        KEY | {"F4": "=RSQ(A2:A9,B2:B9)", "H9": ANSWERS[2]},
        "correct correct review correct",
    ),
    "a percentage": (KEY | {"F4": "=100*CORREL(A2:A9,B2:B9)"}, "correct correct review correct"),
    "a link to another file": (KEY | {"F4": "=[1]Ark1!F4"}, "correct correct review correct"),
    "a misspelt function": (
        KEY | {"F4": "=KORELASJON(A2:A9,B2:B9)"},
        "correct correct review correct",
    ),
    "something unknown, somewhere": (
        DATA | {"K7": [*ANSWERS[:2], None, "=K8+K7*10"], "M1": "=SUM(A2:B9)/1000"},
        "correct correct missing correct",
    ),
}


@pytest.mark.parametrize("habit", FAULTY)
def test_a_fault_gets_its_verdict(habit):
    student, expected = FAULTY[habit]
    assert verdicts(KEY, student) == expected


@pytest.mark.parametrize(
    ("formula", "verdict"), [("=SLOPE(A2:A9,B2:B9)", "swapped-xy"), ("=_xll.FIT(B2:B9)", "review")]
)
def test_a_saved_result_counts_for_nothing(formula, verdict):
    honest = book(KEY | {"F2": formula})
    cell = f"<f>{formula[1:]}</f>".encode()
    forged = patched(honest, cell + b"<v></v>", cell + b"<v>%r</v>" % float(LINE.slope))
    assert forged != patched(honest, b"", b"")
    assert verdicts(KEY, forged) == f"{verdict} correct correct follow-through"


BY_HAND = DATA | {
    "C1": [["dx", "dy", "dx*dy", "dx^2"]],
    "C2:C9": "=A2-$I$2",
    "D2:D9": "=B2-$I$3",
    "E2:E9": "=C2*D2",
    "F2:F9": "=C2^2",
    "H2": [
        ["mean x", "=AVERAGE(A2:A9)"],
        ["mean y", "=SUM(B2:B9)/8"],
        ["slope", "=SUM(E2:E9)/SUM(F2:F9)"],
        ["check", "=SUM(C2:C9)"],
    ],
}
TRENDLINE = {"trendline": ("A2:A9", "B2:B9", {"trendlineType": "linear"})}
GROWTH = linregress(X, np.log(Y))
CURVE = np.polyfit(X, Y, 2)
KINDS = {
    "C1": ["fuel", *"DBBDDBDB"],
    "D2:D9": '=IF(C2="D",1,0)',
    "F2": '=AVERAGEIF(C2:C9,"D",B2:B9)',
}
PAIRS = {
    "a table by hand, on longer data": (BY_HAND, longer(BY_HAND) | {"I3": "=SUM(B2:B11)/10"}),
    "sums under the table, on longer data": (
        DATA | {"C2:C9": "=A2*B2", "A10:C10": "=SUM(A2:A9)", "E2": "=C10/A10"},
        OWN | {"C2:C11": "=A2*B2", "A12:C12": "=SUM(A2:A11)", "E2": "=C12/A12"},
    ),
    "a key that rounds": (KEY | {"F2": "=ROUND(SLOPE(B2:B9,A2:A9),1)"}, KEY),
    "a key that types from its trendline": (
        DATA | TRENDLINE | {"E2": "=-14.361*10+311.23", "C2:C9": "=-14.361*A2+311.23"},
        OWN
        | {"trendline": ("A2:A11", "B2:B11", {"trendlineType": "linear"})}
        | {"E2": "=FORECAST(10,B2:B11,A2:A11)", "C2:C11": "=FORECAST(A2,B$2:B$11,A$2:A$11)"},
    ),
    "a key that types from a calculator": (
        DATA | {"C1": "fitted", "C2:C9": "=-14.36*A2+311.2"},
        DATA | {"C1": "fitted", "C2:C9": "=FORECAST(A2,B$2:B$9,A$2:A$9)"},
    ),
    "t from a table, inside the formula": (
        DATA | {"E2": [["margin", "=_xlfn.T.INV.2T(0.05,6)*STEYX(B2:B9,A2:A9)"]]},
        DATA | {"E2": [["margin", f"={t.ppf(0.975, 6):.3f}*STEYX(B2:B9,A2:A9)"]]},
    ),
    "an exponential trendline, copied": (
        DATA
        | {
            "trendline": ("A2:A9", "B2:B9", {"trendlineType": "exp"}),
            "E2": "=GROWTH(B2:B9,A2:A9,20)",
        },
        DATA
        | {"trendline": ("A2:A9", "B2:B9", {"trendlineType": "exp"})}
        | {"E2": f"={np.exp(GROWTH.intercept):.2f}*EXP({GROWTH.slope:.3f}*20)"},
    ),
    "a parabola, copied": (
        DATA | {"E2": "{=SUM(LINEST(B2:B9,A2:A9^{1,2})*{400,20,1})}"},
        DATA
        | {"trendline": ("A2:A9", "B2:B9", {"trendlineType": "poly", "order": 2})}
        | {"E2": "={:.4f}*20^2+{:.3f}*20+{:.2f}".format(*CURVE)},
    ),
    "two cells for one LINEST": (
        DATA | {"E2:F2": "{=LINEST(B2:B9,A2:A9)}"},
        DATA | {"E5": ANSWERS[1::-1]},
    ),
    "one array for a filled run": (
        DATA | {"C2:C9": "=FORECAST(A2,B$2:B$9,A$2:A$9)"},
        OWN | {"D2:D11": "{=TREND(B2:B11,A2:A11)}"},
    ),
    "residuals from the ToolPak's own list": (
        DATA | {"T!A1": BLOCK, "C2:C9": "=B2-T!$B$17-T!$B$18*A2"},
        DATA
        | {"T!A1": BLOCK}
        | {
            "T!A25": [
                [n, (f := LINE.intercept + LINE.slope * x), y - f]
                for n, (x, y) in enumerate(zip(X, Y), 1)
            ]
        },
    ),
    "predictions typed one by one": (
        DATA | {"E2": [10, 20, 30], "F2:F4": "=FORECAST(E2,B$2:B$9,A$2:A$9)"},
        DATA | {"H2": [f"=FORECAST({x},B2:B9,A2:A9)" for x in (10, 20, 30)]},
    ),
    "x runs on for forecasts, on longer data": (
        DATA | {"A10": [17, 19], "C2:C11": "=FORECAST(A2,B$2:B$9,A$2:A$9)"},
        OWN | {"A12": [17, 19], "C2:C13": "=FORECAST(A2,B$2:B$11,A$2:A$11)"},
    ),
    "categories in own data": (DATA | KINDS, longer(KINDS) | {"C2": list("BBDDBDDDBB")}),
    "time counted by ROW": (
        {"A1": ["t", *range(1, 9)], "B1": ["y", *Y], "E2": "=FORECAST(9,B2:B9,A2:A9)"},
        {"B1": ["y", *Y], "E2": "=INDEX(TREND(B2:B9,,9),1)"},
    ),
    "the same sum twice": (
        DATA
        | {"E2": [["by function", ANSWERS[0]], ["by LINEST", "=INDEX(LINEST(B2:B9,A2:A9),1)"]]},
        DATA | {"G7": [["a", ANSWERS[0]], ["b", "=INDEX(LINEST(B2:B9,A2:A9),1)"]]},
    ),
    "two sets of data, moved": (
        KEY
        | {
            "T!A1": [("km", "price"), *zip(OWN_X, OWN_Y)],
            "T!E2": [["Slope", "=SLOPE(B2:B11,A2:A11)"]],
        },
        {
            "S!A1": [("km", "price"), *zip(OWN_X, OWN_Y)],
            "S!E2": [["Slope", "=SLOPE(B2:B11,A2:A11)"]],
        }
        | {f"U!{place}": content for place, content in KEY.items()},
    ),
    "predictors in another order": (
        DATA
        | {"C1": ["age", 1, 3, 2, 6, 5, 9, 7, 12], "E2": "=T!B17+T!B18*10+T!B19*4"}
        | {
            "T!A1": toolpak(
                Block("y", ("x", "z")), {"x": X, "y": Y, "z": [1, 3, 2, 6, 5, 9, 7, 12]}
            )
        },
        {"A1": ["price", *Y], "B1": ["age", 1, 3, 2, 6, 5, 9, 7, 12], "C1": ["km", *X]}
        | {"F1": toolpak(Block("y", ("z", "x")), {"x": X, "y": Y, "z": [1, 3, 2, 6, 5, 9, 7, 12]})}
        | {"A12": "=G17+G19*10+G18*4"},
    ),
    "random data": (
        {"A2:A9": "=RANDBETWEEN(1,99)+ROW()*100", "B2": Y, "E2": ANSWERS[0]},
        {"A2:A9": "=RAND()", "B2": Y, "E2": ANSWERS[0]},
    ),
    "no data, only given numbers": (
        {"A1": [["a", 1.5], ["b", 20], ["x", 7], ["y", "=B1*B3+B2"]]},
        {"C3": [["x", 7], ["b", 20], ["a", 1.5], ["y", "=D4+D5*D3"]]},
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_other_kinds_of_key(name):
    assert set(verdicts(*PAIRS[name]).split()) == {"correct"}


def test_a_wrong_step_by_hand_costs_once():
    student = BY_HAND | {"I2": "=AVERAGE(A2:A8)"}
    follows = "follow-through"
    expected = f"{follows} correct {follows} {follows} short-range correct {follows} {follows}"
    assert verdicts(BY_HAND, student) == expected


def test_pasted_values_are_typed_in():
    key = DATA | {"C1": "e", "C2:C9": "=B2-FORECAST(A2,B$2:B$9,A$2:A$9)", "E2": "=SUMSQ(C2:C9)"}
    residuals = [y - LINE.intercept - LINE.slope * x for x, y in zip(X, Y)]
    assert verdicts(key, key | {"C2": residuals}) == "typed-in follow-through"
    assert verdicts(key, key | {"C5": residuals[3]}) == "typed-in follow-through"
    assert (
        verdicts(key, DATA | {"H5": residuals, "J1": "=SUMSQ(H5:H12)"}) == "typed-in follow-through"
    )


def test_what_the_key_types_may_be_typed():
    key = DATA | TRENDLINE | {"E2": [["Slope", -14.36], ["Kind", "linear"]]}
    rubric = b'[items."S!F2"]\n[items."S!F3"]'
    for slope, verdict in [(-14.361, "typed-in"), (ANSWERS[0], "correct")]:
        result = result_of(key, key | {"F2": slope}, rubric)
        assert ([mark.verdict for mark in result.items], result.score) == (
            [verdict, "correct", "correct"],
            3,
        )
    assert verdicts(key, key | {"F2": [-15, "straight"]}, rubric) == "wrong review correct"
