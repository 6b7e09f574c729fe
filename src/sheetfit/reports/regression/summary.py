"""The tables of the ToolPak's Regression, cell for cell, and the t tests of each slope."""

from collections.abc import Iterator

import numpy as np

from sheetfit.quantities.table import QUANTITIES
from sheetfit.reports.model.description import (
    POSITIVE,
    STATISTIC,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
    labelled,
)
from sheetfit.reports.model.sentences import Sentence, choice
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.values import Error

IS_PERFECT = "ss_residual<=1E-24*ss_total"
_TEST_FIELDS = (
    "estimate",
    "t",
    "p_one_tail",
    "critical_one_tail",
    "p_two_tail",
    "critical_two_tail",
)
_STATISTICS = {
    "multiple_r": QUANTITIES["multiple_r"].formula,
    "r_squared": "fit[2,0]",
    "adjusted_r_squared": QUANTITIES["adjusted_r_squared"].formula,
    "standard_error": "fit[2,1]",
    "observations": "COUNT(y)",
}
_COEFFICIENT = ("name", "estimate", "standard_error", "t", "p")


def summary(model: RegressionModel) -> Iterator[Block]:
    """The regression statistics, the ANOVA and coefficient tables, and their working."""
    words = model.words
    of_weighted = {"r_squared": "ss_regression/ss_total"} if model.is_weighted else {}
    rows = labelled(words, _STATISTICS | of_weighted)
    head, title = [words("statistics"), None], words("summary")
    yield ReportTable("statistics", rows, head, title, title_gap=1, across=True)
    yield _anova(model)
    yield _coefficients(model)
    yield from _working(model)


def per_point(model: RegressionModel) -> Iterator[Block]:
    """The residual and probability output. The diagnostics need the residuals, shown or not."""
    words, options, points = model.words, model.options, model.points
    shows_residuals = options["residuals"] or options["plots"]
    if shows_residuals or options["diagnostics"] or options["robust"]:
        judged = "@residual*@root_weight" if model.is_weighted else "@residual"
        row = [
            Figure(np.arange(1, points + 1), "observation"),
            Figure(model.fitted, "fitted", points),
            Figure("@y-@fitted", "residual", points),
            Figure(f"{judged}/residual_spread", "standard_residual", points),
        ]
        predicted = words("predicted", y=model.y_name)
        head = [words("observation"), predicted, words("residuals"), words("standard_residuals")]
        lane = Lane.MAIN if shows_residuals else Lane.WORKING
        yield ReportTable(
            "residuals",
            [row],
            head,
            words("residual_output"),
            lane,
            gap=3 if shows_residuals else 1,
            title_gap=1,
            beside=not shows_residuals,
            fields=("observation", "predicted", "residual", "standard_residual"),
        )
        if model.is_weighted:
            row = [Figure(judged, "weighted_residual", points)]
            head = [words("weighted", name=words("residuals"))]
            yield ReportTable("weighted_residuals", [row], head, lane=Lane.WORKING, beside=True)
    if options["probability"] or options["plots"]:
        row = [
            Figure(100 * (np.arange(points) + 0.5) / points, "percentile"),
            # As one array, y is sorted once and not for each row.
            Figure(
                "SMALL(y,ROUND(percentile*observations/100+0.5,0))", "sorted_y", points, array=True
            ),
        ]
        yield ReportTable(
            "probability",
            [row],
            [words("percentile"), model.y_name],
            words("probability_output"),
            gap=1 if shows_residuals else 3,
            title_gap=1,
            beside=shows_residuals,
            fields=("percentile", "y"),
        )


def _anova(model: RegressionModel) -> ReportTable:
    words, explained = model.words, "fit[4,0]"
    if model.is_weighted and model.const:
        explained = "INDEX(LINEST(weighted_y,root_weight,0,1),5,2)-ss_residual"
    f = "robust_f" if model.options["robust"] else QUANTITIES["f"].formula
    rows: list[list[Cell]] = [
        [
            words("regression"),
            Figure(QUANTITIES["df_regression"].formula, "df_regression"),
            Figure(explained, "ss_regression"),
            Figure(QUANTITIES["ms_regression"].formula, "ms_regression"),
            Figure(f, "f"),
            Figure(QUANTITIES["significance_f"].formula, "significance_f", number_format=POSITIVE),
        ],
        [
            words("residual"),
            Figure("fit[3,1]", "df_residual"),
            Figure("fit[4,1]", "ss_residual"),
            Figure(QUANTITIES["ms_residual"].formula, "ms_residual"),
        ],
        [
            words("total"),
            Figure("observations-1" if model.const else "observations", "df_total"),
            Figure("ss_regression+ss_residual", "ss_total"),
        ],
    ]
    head = [None, *map(words, ("df", "ss", "ms", "f", "significance_f"))]
    return ReportTable(
        "anova", rows, head, words("anova"), fields=("source", "df", "ss", "ms", "f", "p")
    )


def _coefficients(model: RegressionModel) -> ReportTable:
    """The coefficient table, from LINEST, which gives the last term first."""
    columns = {term: column for column, term in enumerate(reversed(model.kept))}

    def row(name: str, suffix: str, column: int | None) -> list[Cell]:
        error = f"robust_se{suffix}" if model.options["robust"] else f"fit[1,{column}]"
        return coefficient_row(name, suffix, None if column is None else f"fit[0,{column}]", error)

    rows = [row(model.words("intercept"), "", len(columns) if model.const else None)]
    rows += [row(term.name, f"_{term.place}", columns.get(term)) for term in model.terms]
    return coefficient_table(model, rows)


def coefficient_table(model: RegressionModel, rows: list[list[Cell]]) -> ReportTable:
    """The ToolPak's coefficient table, of rows that `coefficient_row` gives."""
    words, options = model.words, model.options
    level = words.percentage(options["confidence"])
    head = [None, *map(words, ("coefficients", "standard_error", "t_stat", "p_value"))]
    head += [words("lower_95"), words("upper_95")]
    head += [words("lower", level=level), words("upper", level=level)]
    return ReportTable(
        "coefficients",
        rows,
        head,
        fields=(*_COEFFICIENT, "lower_95", "upper_95", "lower", "upper"),
        sheet_only=(7, 8) if options["confidence"] == 0.95 else (5, 6),
    )


def coefficient_row(
    name: str, suffix: str, estimate: str | float | None, error: str, is_z: bool = False
) -> list[Cell]:
    """A coefficient's row, from its estimate and standard error. It may have no estimate."""
    b, se, t, p = (f"{figure}{suffix}" for figure in ("b", "se", "t", "p"))
    if estimate is None:
        return [name, Figure(0, b), *[Error.NA] * 7]
    tails = f"2*NORM.S.DIST(-ABS({t}),TRUE)" if is_z else f"T.DIST.2T(ABS({t}),df_residual)"
    return [
        name,
        Figure(estimate, b),
        Figure(error, se),
        Figure(f"{b}/{se}", t),
        Figure(tails, p, number_format=POSITIVE),
        *(Figure(f"{b}{sign}{by}*{se}") for by in ("t_usual", "t_critical") for sign in "-+"),
    ]


def _working(model: RegressionModel) -> Iterator[ReportTable]:
    """The LINEST array that the tables read, and the constants that they share."""
    words, width = model.words, len(model.kept) + 1
    linest = f'IFNA(LINEST(y,xs,{int(model.const)},1),"")'
    if model.is_weighted:
        width += model.const
        linest = 'IFNA(LINEST(weighted_y,weighted_xs,0,1),"")'
    fit = Figure(linest, "fit", 5, width, array=True)
    yield ReportTable("fit", [[fit]], title=words("working"), lane=Lane.WORKING, ruled=False)
    yield constants(model)


def constants(model: RegressionModel) -> ReportTable:
    """The table of the critical values and other constants that the tables share."""
    figures = {
        "t_usual": "T.INV.2T(0.05,df_residual)",
        "t_critical": f"T.INV.2T({model.alpha:.12G},df_residual)",
        "residual_spread": "SQRT(ss_residual/(observations-1))",
    }
    rows = labelled(model.words, figures)
    return ReportTable("constants", rows, lane=Lane.WORKING, ruled=False)


def tests(model: RegressionModel) -> Iterator[Block]:
    """The table of t tests, and the conclusion under it."""
    words, alpha = model.words, model.alpha
    has_one_slope = len(model.terms) == 1
    rows = [
        _test_row(
            words("slope") if has_one_slope else term.name, Figure(term.b), f"t_{term.place}", alpha
        )
        for term in model.kept
    ]
    if has_one_slope and model.const and model.is_ordinary:
        # 1 - r² is taken from the sums of squares, where it has not lost its digits.
        t = "correlation*SQRT(df_residual*ss_total/ss_residual)"
        rows.append(
            _test_row(words("correlation"), Figure("CORREL(xs,y)", "correlation"), t, alpha)
        )
    level = words.format_number(100 * alpha)
    title = words("tests", level=level)
    head = [None, *map(words, _TEST_FIELDS)]
    yield ReportTable("tests", rows, head, title, Lane.BESIDE, fields=("name", *_TEST_FIELDS))
    yield Paragraph("conclusion", [_conclusion(model, level)], gap=0)


def _test_row(name: str, estimate: Figure, t: str, alpha: float) -> list[Cell]:
    """One test's row. The one tail is that which the estimate points to, as in the ToolPak."""
    return [
        name,
        estimate,
        Figure(t),
        Figure(f"T.DIST.RT(ABS({t}),df_residual)", number_format=POSITIVE),
        Figure(f"-T.INV({alpha:.12G},df_residual)", number_format=STATISTIC),
        Figure(f"T.DIST.2T(ABS({t}),df_residual)", number_format=POSITIVE),
        Figure("t_critical", number_format=STATISTIC),
    ]


def _conclusion(model: RegressionModel, level: str) -> Sentence:
    """The sentence that says whether the slope, or the whole model, is significant."""
    words, subject = model.words, "slope" if len(model.terms) == 1 else "model"
    fields: dict[str, Sentence | str] = {
        "level": level,
        "p": words.p_value("significance_f"),
        "y": model.y_name,
    }
    return choice(
        (IS_PERFECT, words("perfect")),
        (f"significance_f<{model.alpha:.12G}", words.sentence(f"{subject}_significant", **fields)),
        otherwise=words.sentence(f"{subject}_not_significant", **fields),
    )
