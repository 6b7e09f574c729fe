"""The t tests of each slope, and of the correlation."""

from collections.abc import Iterator

from sheetfit.reports.model.description import (
    POSITIVE,
    STATISTIC,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
)
from sheetfit.reports.model.sentences import Sentence, choice
from sheetfit.reports.regression.model import RegressionModel

IS_PERFECT = "ss_residual<=1E-24*ss_total"
_FIELDS = ("estimate", "t", "p_one_tail", "critical_one_tail", "p_two_tail", "critical_two_tail")


def tests(model: RegressionModel) -> Iterator[Block]:
    """The table of t tests, and the conclusion under it."""
    words, alpha = model.words, model.alpha
    has_one_slope = len(model.terms) == 1
    rows = [
        _row(
            words("slope") if has_one_slope else term.name, Figure(term.b), f"t_{term.place}", alpha
        )
        for term in model.kept
    ]
    if has_one_slope and model.const:
        # 1 - r² is taken from the sums of squares, where it has not lost its digits.
        t = "correlation*SQRT(df_residual*ss_total/ss_residual)"
        rows.append(_row(words("correlation"), Figure("CORREL(x_0,y)", "correlation"), t, alpha))
    level = words.format_number(100 * alpha)
    title = words("tests", level=level)
    head = [None, *map(words, _FIELDS)]
    yield ReportTable("tests", rows, head, title, Lane.BESIDE, fields=("name", *_FIELDS))
    yield Paragraph("conclusion", [_conclusion(model, level)], gap=0)


def _row(name: str, estimate: Figure, t: str, alpha: float) -> list[Cell]:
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
        (
            f"significance_f<{model.alpha:.12G}",
            words.sentence(f"{subject}_significant", **fields),
        ),
        otherwise=words.sentence(f"{subject}_not_significant", **fields),
    )
