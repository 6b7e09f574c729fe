import json

import numpy as np
import pytest
import statsmodels.api as sm

import sheetfit
from sheetfit.audit.suggest import suggest
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.toolpak.inputs.columns import RegressionInputs
from sheetfit.toolpak.output.regressions import find_blocks
from sheetfit.toolpak.recording.verdicts import audit_blocks, is_stale
from sheetfit.toolpak.refitting.refresh import refit, refresh_blocks
from sheetfit.values import Error
from sheetfit.xlsx.document import Document
from tests.places import SHARED, needs_shared
from tests.tables import document_of, put

RANDOM = np.random.default_rng(5)
X = RANDOM.normal(50, 10, (20, 2)).round(1)
Y = (3 + X @ [2, -1] + RANDOM.normal(0, 4, 20)).round(1)


def output(y, x, names=("a", "b"), const=True, residuals=False, alpha=0.01):
    """The ToolPak's layout, with statsmodels' numbers and words that no language has."""
    fit = sm.OLS(y, sm.add_constant(x) if const else x).fit()
    n, error = len(y), np.sqrt(fit.scale)
    columns = [fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(), fit.conf_int(alpha)]
    terms = [[0, *[Error.NA] * 7]] * (not const) + np.column_stack(columns).tolist()
    rows = [["?"], [], ["?"]]
    rows += [["?", v] for v in (fit.rsquared**0.5, fit.rsquared, fit.rsquared_adj, error, n)]
    rows += [[], ["?"], [None, "?"]]
    rows += [["?", fit.df_model, fit.ess, fit.mse_model, fit.fvalue, fit.f_pvalue]]
    rows += [["?", fit.df_resid, fit.ssr, fit.scale], ["?", n - const, fit.ess + fit.ssr]]
    rows += [[], [None, "?"], *([name, *term] for name, term in zip(("?", *names), terms))]
    if residuals:
        rows += [[], [], [], ["?"], [], ["?", "Predicted y", "?", "?", None, "?", "y"]]
        standard = fit.resid / np.sqrt(fit.ssr / (n - 1))
        lists = enumerate(zip(fit.fittedvalues, fit.resid, standard, np.sort(y)))
        rows += [[i + 1, f, e, s, None, 100 * (i + 0.5) / n, v] for i, (f, e, s, v) in lists]
    return rows


def workbook(at="F1", **options):
    document = document_of([["y", "a", "b"], *np.column_stack([Y, X]).tolist()])
    put(document, at, output(Y, X, **options))
    return document


def cells(document, area):
    return document.workbook.values(document.workbook.sheet("Ark1"), Area.parse(area))


def assert_block(document, expected):
    found = cells(document, f"F1:N{len(expected) + 2}")
    for row, wanted in zip(found, [*expected, [], []]):
        near = [pytest.approx(v, 1e-7, 1e-300) if isinstance(v, float) else v for v in wanted]
        assert row == [*near, *[None] * (9 - len(wanted))]


def data(document, last=21):
    values = np.array(cells(document, f"A2:C{last}"))
    return values[:, 0], values[:, 1:]


@pytest.mark.parametrize("at", ["F1", "C30", "Annet!B5"])
@pytest.mark.parametrize("const", [True, False])
def test_a_block_and_its_inputs_are_found_anywhere(at, const):
    (audit,) = audit_blocks(workbook(at, const=const, names=("?", "?")))
    assert (audit.verdict, audit.block.const, audit.block.points) == ("matches", const, 20)
    assert list(map(str, [audit.inputs.y, *audit.inputs.x])) == [
        f"Ark1!{column}2:{column}21" for column in "ABC"
    ]


@pytest.mark.parametrize("options", [{}, {"residuals": True}, {"const": False}])
@pytest.mark.parametrize(
    "changes",
    [{"A5": 60}, {"A5": 1e9}, {"C9": 44}, {"A5": 60, "A6": 50, "A9": 40}, {"A5": 60, "B7": 45}],
)
def test_changed_data_make_it_stale_and_refresh_makes_it_right(changes, options):
    document = workbook(**options)
    for cell, value in changes.items():
        put(document, cell, [[value]])
    ((audit, _),) = refresh_blocks(document)
    assert audit.verdict == "stale"
    assert_block(document, output(*data(document), **options))
    assert audit_blocks(document)[0].verdict == "matches"


def test_the_changed_row_is_named():
    document = workbook()
    put(document, "B7", [[X[5, 0] + 0.1]])
    assert audit_blocks(document)[0].evidence == "row 7 has changed"


def test_a_deleted_row_shortens_the_residual_output():
    document = workbook(residuals=True)
    put(document, "A8", [*cells(document, "A9:C21"), [None] * 3])
    assert refresh_blocks(document)[0].audit.evidence == "a row has been deleted"
    assert_block(document, output(*data(document, 20), residuals=True))


def test_rows_below_may_be_held_back_so_they_are_taken_in_only_when_asked():
    document = workbook(residuals=True)
    put(document, "A22", [[50, 48, 47], [61, 55, 49]])
    ((audit, after),) = refresh_blocks(document)
    assert (audit.verdict, str(audit.longer.y), after) == ("matches", "Ark1!A2:A23", None)
    refresh_blocks(document, extend=True)
    assert_block(document, output(*data(document, 23), residuals=True))


def test_rows_that_we_append_make_it_stale(tmp_path):
    (rows := tmp_path / "rows.csv").write_text("y,a,b\n50,48,47\n61,55,49\n")
    book = sheetfit.open(workbook().to_bytes())
    book.append(rows)
    book = sheetfit.open(book.to_bytes())
    assert "is stale: rows have been appended" in str(book.check())
    book.refresh()
    assert_block(book.document, output(*data(book.document, 23)))
    assert not book.check().found_something


def test_residual_output_does_not_grow_over_other_cells():
    document = workbook(residuals=True)
    put(document, "A22", [[50, 48, 47]])
    put(document, "G46", [["mine"]])
    with pytest.raises(SheetfitError, match="Ark1!F46:I46"):
        refresh_blocks(document, extend=True)


def test_notes_and_formulas_survive_and_forecasts_follow():
    document = workbook()
    own = {"J13": "a note", "K13": 7.0, "N19": 123.0}
    for cell, value in {**own, "M19": "=1+1", "P1": "=G17+G18*10", "A5": 60}.items():
        put(document, cell, [[value]])
    refresh_blocks(document)
    expected = sm.OLS(data(document)[0], sm.add_constant(X)).fit().params
    assert cells(document, "P1") == [[pytest.approx(expected[0] + 10 * expected[1])]]
    assert {cell: cells(document, cell)[0][0] for cell in own} == own
    assert cells(document, "M19") == [[2]]


@pytest.mark.parametrize("other", [np.log(Y), Y * 10, RANDOM.normal(500, 10, 20)])
def test_other_data_under_the_same_x_accuse_no_one(other):
    document = workbook()
    put(document, "A2", other[:, None].tolist())
    ((audit, after),) = refresh_blocks(document)
    assert (audit.verdict, after) == ("inputs-not-found", None)


def test_swapped_inputs_do_not_match():
    document = workbook()
    ((block, _, (y, (a, b)), *_),) = audit_blocks(document)
    assert not is_stale(document.workbook, block, RegressionInputs(y, (a, b)))
    assert is_stale(document.workbook, block, RegressionInputs(a, (y, b)))


def test_a_bare_regression_takes_a_blocks_inputs():
    found = suggest(workbook())
    assert (found.source, str(found.y), len(found.x)) == ("toolpak", "Ark1!A2:A21", 2)


def opened(name):
    document = Document.open(SHARED / "excel" / name)
    document.workbook.settings = document.workbook.settings._replace(keeps_volatile=True)
    return document


@needs_shared
def test_every_block_that_excel_wrote_matches_its_data():
    cases = json.loads((SHARED / "excel/toolpak.json").read_text("utf-8"))
    cases = [case for case in cases if case["args"][0] == "regress"]
    confirmed = set()
    for name in {case["file"] for case in cases}:
        for block, verdict, *_ in audit_blocks(opened(name)):
            assert verdict != "stale", (name, block.address)
            if verdict == "matches":
                confirmed.add((name, block.sheet, str(Area.cell(*block.address.area[:2]))))
    assert {(case["file"], case["sheet"], case["cell"]) for case in cases} <= confirmed


@needs_shared
def test_excels_collinear_statistics_are_known_and_put_right_by_a_refit():
    document = opened("coursework/eb9170.xlsx")
    audit = next(a for a in audit_blocks(document) if a.block.has_wrong_statistics)
    assert audit.verdict == "matches"
    refit(document, audit.block, audit.inputs)
    y, x, _ = audit.inputs.complete_rows(document.workbook)
    fit = sm.OLS(y, sm.add_constant(x[:, ~audit.block.dropped])).fit()
    block = next(b for b in find_blocks(document.workbook) if b.address == audit.block.address)
    assert block.cells[block.anova][0, [0, 3]] == pytest.approx([fit.df_model, fit.fvalue])
    assert block.cells[block.statistics][2, 0] == pytest.approx(fit.rsquared_adj)
    assert not is_stale(document.workbook, block, audit.inputs)


@pytest.mark.parametrize("rows", [[3], [3, 8, 11]])
def test_a_near_copy_of_the_data_is_never_taken_for_them(rows):
    """The copy differs from the old data in one row, which would be proof if it stood alone."""
    real, copy = Y.copy(), Y.copy()
    real[rows] += 5
    copy[15] += 7
    document = document_of([["y", "a", "b"], *np.column_stack([real, X]).tolist()])
    put(document, "Kopi!A1", [["y", "a", "b"], *np.column_stack([copy, X]).tolist()])
    put(document, "Utdata!A1", output(Y, X))
    (refreshed,) = refresh_blocks(document)
    assert (refreshed.audit.verdict, refreshed.after) == ("inputs-not-found", None)
