"""ToolPak output after edits of our own, which record its inputs."""

import io
import pickle

import numpy as np
import pytest
import statsmodels.api as sm
import xlsxwriter
from scipy import stats

import sheetfit
from sheetfit import cli
from sheetfit.toolpak.recording import tracking
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from tests.toolpak.test_regressions import X, Y, output

TABLE = [["y", "a", "b"], *np.column_stack([Y, X]).tolist()]
OTHER_Y = (500 - 7 * Y[::-1]).tolist()
NEW_ROWS = b"y,a,b\n50,48,47\n61,55,49\n"


def opened(plots=(), **sheets):
    """Sheets of rows, as another program saves them. `plots` are pairs of x and y ranges."""
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        for x, y in plots:
            chart = book.add_chart({"type": "scatter"})
            chart.add_series({"categories": x, "values": y})
            sheet.insert_chart("L1", chart)
    return sheetfit.open(content.getvalue())


def reopened(book):
    return sheetfit.open(book.to_bytes())


def assert_refitted(book, cells="Data!A2:C21"):
    book = reopened(book)
    assert [audit.verdict for audit in book.check().blocks] == ["stale"]
    book.refresh()
    rows = np.array([row for row in book[cells] if None not in row])
    expected = sm.OLS(rows[:, 0], sm.add_constant(rows[:, 1:])).fit().params
    assert np.ravel(book["Fit!B17:B19"]) == pytest.approx(expected)
    book = reopened(book)
    assert not book.check().found_something
    return book


def test_inputs_that_are_replaced_beyond_recognition_are_refitted():
    book = opened(Data=TABLE, Fit=output(Y, X))
    book.fill({"A1": ["cost", *OTHER_Y], "B1": ["size", *np.sqrt(X[:, 0])]})
    assert_refitted(book)
    assert any("Fit!A1:I19 is stale" in note for note in book.notes)


def test_an_edit_that_reaches_the_inputs_through_formulas_is_recorded():
    shares = [[f"=Raw!A{row}/AVERAGE(Raw!A:A)", *x] for row, x in enumerate(X.tolist(), 2)]
    book = opened(Raw=TABLE, Data=[TABLE[0], *shares], Fit=output(Y / Y.mean(), X))
    book["Raw!A5"] = 9000
    assert_refitted(book)


@pytest.mark.parametrize("order", [("Data", "Fit", "Copy"), ("Data", "Copy", "Fit")])
def test_an_unchanged_copy_does_not_hide_an_edit(order):
    book = opened(**{name: output(Y, X) if name == "Fit" else TABLE for name in order})
    book["Data!A2"] = OTHER_Y
    assert "old numbers still stand in Copy!A2:A21" in str(reopened(book).check())
    assert_refitted(book)


def test_a_block_beside_its_own_data_is_not_refitted_to_an_edited_copy():
    book = opened(Raw=TABLE, Fit=[*TABLE, [], *output(Y, X)])
    book["Raw!A2"] = OTHER_Y
    assert not reopened(book).check().found_something
    assert "not the copy in Raw!A2:A21" in book.notes[0]


@pytest.mark.parametrize("cleared", ["A5", "A20:C21", "A2:C2"])
def test_cleared_rows_are_left_out_and_named(cleared):
    book = opened(Data=TABLE, Fit=output(Y, X, residuals=True))
    book[cleared] = None
    assert "left out for lack of a number in Data!A" in str(assert_refitted(book).check())


def test_an_error_among_the_inputs_is_refused_by_name():
    book = opened(Data=TABLE, Fit=output(Y, X))
    book["B7"] = "=1/0"
    with pytest.raises(sheetfit.SheetfitError, match="Data!B7"):
        reopened(book).refresh()


def test_sorting_makes_residual_output_stale():
    book = opened(Data=TABLE, Fit=output(Y, X, residuals=True))
    book["A2"] = sorted(TABLE[1:])
    book = assert_refitted(book)
    assert np.sum(book["Fit!B26:C45"], axis=1) == pytest.approx(np.sort(Y))


def test_plots_grow_with_the_residual_output():
    plots = [("=Data!$B$2:$B$21", "=Fit!$C$26:$C$45"), ("=Fit!$F$26:$F$45", "=Fit!$G$26:$G$45")]
    book = opened(plots, Data=TABLE, Fit=output(Y, X, residuals=True))
    book.append(NEW_ROWS, sheet="Data")
    book = assert_refitted(book, "Data!A2:C23")
    assert [(str(s.x), str(s.y)) for chart in charts_in(book.document) for s in chart.series] == [
        ("Data!B2:B23", "Fit!C26:C47"),
        ("Fit!F26:F47", "Fit!G26:G47"),
    ]


def test_a_gap_never_shifts_the_residuals_in_a_plot():
    plots = [("=Data!$B$2:$B$21", "=Fit!$C$26:$C$45")]
    book = opened(plots, Data=TABLE, Fit=output(Y, X, residuals=True))
    book["Data!A5"] = None
    with pytest.raises(sheetfit.SheetfitError, match="Data!A5"):
        book.refresh()


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_edits_and_saves_ends_in_a_right_refit(seed):
    random, book = np.random.default_rng(seed), opened(Data=TABLE, Fit=output(Y, X, residuals=True))
    for step in random.choice(["cell", "column", "append", "reopen", "save", "refresh"], 7):
        numbers = random.normal(50, 20, 20).round(1).tolist()
        if step == "cell":
            book[f"Data!B{random.integers(2, 22)}"] = numbers[0]
        elif step == "column":
            book["Data!A2"] = numbers
        elif step == "append":
            book.append("y,a,b\n{},{},{}\n".format(*numbers).encode(), sheet="Data")
        elif step == "reopen":
            book = reopened(book)
        elif step == "save":
            book.to_bytes()
        else:
            book.refresh()
    book["Data!C2"] = 1
    assert_refitted(book, "Data!A2:C40")


def test_a_block_of_anothers_residuals_follows_it():
    residuals = sm.OLS(Y, sm.add_constant(X)).fit().resid
    lags = output(residuals[1:], residuals[:-1, None], names=["lag"])
    book = opened(Data=TABLE, Fit=output(Y, X, residuals=True), Lags=lags)
    book["Data!A5"] = 300
    (book := reopened(book)).refresh()
    assert book["Lags!B18"] == pytest.approx(book.evaluate("=SLOPE(Fit!C27:C45,Fit!C26:C44)"))


def test_rows_typed_under_the_inputs_are_pointed_out():
    book = opened(Data=TABLE, Fit=output(Y, X))
    book["A22"] = [[50, 48, 47]]
    book.to_bytes()
    assert "`refresh()` with `extend=`" in book.notes[0]


def test_output_whose_inputs_are_unknown_is_said_to_be_in_doubt():
    book = opened(Data=[["note"]], Fit=output(Y, X))
    book["A2"] = 1
    book.to_bytes()
    assert "Fit!A1:I19 were not found" in book.notes[0]


def test_a_record_lapses_when_the_tool_is_run_again():
    book = opened(
        Data=TABLE,
        Other=[["y", "a", "b"], *np.column_stack([OTHER_Y, X]).tolist()],
        Fit=output(Y, X),
    )
    book["Data!A5"] = 300
    book = reopened(book)
    book["Fit!A1"] = [[*row, *[None] * (9 - len(row))] for row in output(np.array(OTHER_Y), X)]
    (audit,) = reopened(book).check().blocks
    assert (audit.verdict, audit.inputs.y.sheet) == ("matches", "Other")


def test_the_note_that_release_0_1_0_left_of_appended_rows_is_read():
    book = opened(Data=[*TABLE, [50, 48, 47]], Fit=output(Y, X))
    save_settings(book.document, {"outgrown": [book["Fit!C13"]]})
    assert_refitted(book, "Data!A2:C22")


def test_edits_search_once_and_record_only_what_they_change(monkeypatch):
    searches, search = [], tracking._search
    monkeypatch.setattr(tracking, "_search", lambda *given: searches.append(1) or search(*given))
    book, plain = opened(Data=TABLE, Fit=output(Y, X)), opened(Data=TABLE)
    for value in range(3):
        book["F1"] = plain["A2"] = value
        assert len(searches) == min(value, 1)
        saved, _ = reopened(book), reopened(plain)
    assert (len(searches), book.notes, load_settings(saved.document)) == (1, [], {})


def _descriptive():
    d, spread = stats.describe(Y, bias=False), Y.std(ddof=1)
    figures = [d.mean, stats.sem(Y), np.median(Y), "-", spread, d.variance, d.kurtosis, d.skewness]
    figures += [np.ptp(Y), *d.minmax, Y.sum(), d.nobs]
    return [["y"], [], *(["?", figure] for figure in figures)]


def _t_test():
    samples, test = np.array([Y, X[:, 0]]), stats.ttest_ind(Y, X[:, 0], equal_var=False)
    rows = [samples.mean(1), samples.var(1, ddof=1), [20, 20], [0], [round(test.df)], test[:1]]
    return [[None, "y", "a"], *(["?", *row] for row in rows)]


def _anova():
    return [["?"] * 5, *(["?", 20, v.sum(), v.mean(), v.var(ddof=1)] for v in (Y, *X.T))]


def _correlation():
    matrix = np.corrcoef([Y, *X.T])
    return [[None, *"yab"], *([name, *matrix[i, : i + 1]] for i, name in enumerate("yab"))]


def _histogram():
    bins = [30.05, 50.05, 70.05]
    counts, _ = np.histogram(Y, [-np.inf, *bins, np.inf])
    return [["?", "?"], *zip([*bins, "More"], counts.tolist())]


def _z_test():
    means = [Y.mean(), X[:, 0].mean()]
    z = (means[0] - means[1]) / np.sqrt(9 / 20 + 4 / 20)
    rows = [means, [9, 4], [20, 20], [0], [z], [stats.norm.sf(abs(z))]]
    return [[None, "y", "a"], *(["?", *row] for row in rows)]


def _covariance():
    matrix = np.cov([Y, *X.T], ddof=0)
    rows = [["?", *matrix[i, :i], f"=VARP(Data!${c}$2:${c}$21)"] for i, c in enumerate("ABC")]
    return [[None, *"yab"], *rows]


def _replicated_anova():
    rows, table = [["?", *"yab"]], np.column_stack([Y, X])
    for part in (table[:10], table[10:], table):
        figures = [[len(part)] * 3, part.sum(0), part.mean(0), part.var(0, ddof=1)]
        rows += [["?"], *(["?", *row] for row in figures), []]
    return rows


OTHER_TOOLS = [_descriptive, _t_test, _z_test, _anova, _replicated_anova]
OTHER_TOOLS += [_correlation, _covariance, _histogram]


@pytest.mark.parametrize("tool", OTHER_TOOLS)
@pytest.mark.parametrize("appends", [False, True])
def test_the_other_tools_output_is_said_to_be_stale(tool, appends):
    book = opened(Data=TABLE, Out=tool())
    book["Data!F1"] = 1
    assert not reopened(book).check().found_something
    if appends:
        book.append(NEW_ROWS, sheet="Data")
    else:
        book["Data!A2"] = OTHER_Y
    findings = reopened(book).check()
    assert (
        findings.found_something and findings.to_json()["toolpak_other"][0]["cells"][:4] == "Out!"
    )
    assert "is stale" in book.notes[0]


def test_rows_without_a_header_are_not_taken_for_residual_output():
    book = opened(Fit=output(Y, X), Data=TABLE)
    assert book.append(b"50,48,47\n").address.sheet == "Data"


def test_inputs_that_are_formulas_on_another_sheet_take_in_appended_rows():
    copy = [[f"=Data!{column}{row}" for column in "ABC"] for row in range(2, 22)]
    logs = [[f"=LN({cell[1:]})" for cell in row] for row in copy]
    book = opened(Data=TABLE, Logs=[TABLE[0], *logs], Fit=output(np.log(Y), np.log(X)))
    book.append(NEW_ROWS)
    assert_refitted(reopened(book), "Logs!A2:C23")


def test_fill_leaves_output_and_its_plots_for_refresh_and_exits_with_0(tmp_path, capsys):
    plots = [("=Data!$B$2:$B$21", "=Fit!$C$26:$C$45")]
    book, rows = tmp_path / "book.xlsx", tmp_path / "rows.csv"
    opened(plots, Data=TABLE, Fit=output(Y, X, residuals=True)).save(book)
    rows.write_bytes(NEW_ROWS)
    assert cli.run(["fill", str(book), "--append", str(rows), "--in-place"]) == 0
    said = capsys.readouterr().err
    assert "Fit!A1:I19 is stale" in said and "miss the new rows" not in said
    assert cli.run(["check", str(book)]) == 1
    assert cli.run(["refresh", str(book), "--in-place"]) == 0
    assert cli.run(["check", str(book)]) == 0
    ((series,),) = (chart.series for chart in charts_in(sheetfit.open(book).document))
    assert (str(series.x), str(series.y)) == ("Data!B2:B23", "Fit!C26:C47")


@pytest.mark.parametrize(
    ("language", "words"), [("nb", "er utdatert: rad 5 er endret"), ("zh-TW", "第 5 列已變更")]
)
def test_a_verdict_is_worded_in_the_users_language_after_pickling(language, words):
    book = opened(Data=TABLE, Fit=output(Y, X))
    book["Data!A5"] = 900
    assert words in pickle.loads(pickle.dumps(book.check())).worded(language)
