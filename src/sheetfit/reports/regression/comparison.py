"""The kinds of trendline, ranked by how near they come to y itself."""

from collections.abc import Iterator

import numpy as np

from sheetfit.reports.model.description import (
    STATISTIC,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
)
from sheetfit.reports.model.sentences import Sentence, unless_error
from sheetfit.reports.regression.equations import equation
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import SUPERSCRIPTS, CurveForm

_CANDIDATES = ("linear", "exponential", "logarithmic", "power", "poly:2")
_FIELDS = ("model", "standard_error", "ss_residual", "r_squared", "equation")


def comparison(model: RegressionModel) -> Iterator[Block]:
    """The ranking of the trendlines that these data allow, and its working."""
    words, trendlines, remarks = model.words, [], []
    for trendline in map(CurveForm.named, _CANDIDATES):
        name = words(_key(trendline))
        if cells := model.not_positive(trendline):
            remarks.append(words("not_positive", model=name, cells=cells))
        elif trendline.degree == 1 or len(np.unique(model.values(0))) > trendline.degree + 1:
            trendlines.append(trendline)
    ranked = [
        Figure(
            f"INDEX(candidate_{field},MATCH(@rank,candidate_rank,0))",
            f"ranked_{field}",
            len(trendlines),
            number_format=STATISTIC if field == "r_squared" else None,
            centred=field in ("model", "r_squared"),
        )
        for field in _FIELDS
    ]
    head = [words("rank"), *(words(f"compared_{field}") for field in _FIELDS)]
    row = [Figure(np.arange(1, len(trendlines) + 1), "rank", centred=True), *ranked]
    title = words("comparison")
    yield ReportTable("comparison", [row], head, title, Lane.BESIDE, fields=("rank", *_FIELDS))
    best = words.sentence("best", model=Sentence("ranked_model[0]", 16), y=model.y_label)
    yield Paragraph("comparison_in_words", [best, *remarks], gap=0)
    rows = [_candidate(model, trendline, place) for place, trendline in enumerate(trendlines)]
    yield ReportTable("candidates", rows, title=title, lane=Lane.WORKING, ruled=False)


def _candidate(model: RegressionModel, trendline: CurveForm, place: int) -> list[Cell]:
    """A trendline's row of working: its rank, errors, equation and fit."""
    words, const, fit = model.words, model.const, f"candidate_{place}"
    powers = range(1, trendline.degree + 1)
    xs = (
        trendline.of_x("raw_0")
        if trendline.degree == 1
        else f"raw_0^{{{','.join(map(str, powers))}}}"
    )
    linest = f"LINEST({trendline.of_y('raw_y')},{xs},{int(const)})"
    intercept, slopes = f"{fit}[-1]", {power: f"{fit}[{-1 - power}]" for power in powers}
    fitted = "+".join(
        [intercept, *(f"{b}*{trendline.of_x('raw_0', p)}" for p, b in slopes.items())]
    )
    parts = [(b, "x" + SUPERSCRIPTS[power]) for power, b in slopes.items()]
    plain, logged = ([], parts) if trendline.logs_x else (parts, [])
    text = equation(words, trendline, intercept if const else None, plain, logged)
    squares, error = f"candidate_ss_residual[{place},0]", f"candidate_standard_error[{place},0]"
    # Of two that are equally good, the earlier and simpler comes first.
    better = f"SUMPRODUCT(--(candidate_standard_error<{error}))"
    equal = f"SUMPRODUCT(--(candidate_standard_error[:{place + 1},0]={error}))"
    return [
        Figure([words(_key(trendline))], "candidate_model"),
        Figure(f"{better}+{equal}", "candidate_rank"),
        Figure(
            f"SQRT({squares}/(observations-{trendline.degree + const}))", "candidate_standard_error"
        ),
        Figure(f"SUMPRODUCT((raw_y-{trendline.back(f'({fitted})')})^2)", "candidate_ss_residual"),
        Figure(f"1-{squares}/ss_total", "candidate_r_squared"),
        Figure(unless_error(text, "").formula, "candidate_equation"),
        Figure(linest, fit, 1, trendline.degree + 1, array=True),
    ]


def _key(trendline: CurveForm) -> str:
    """The name of a trendline's label in the catalogue."""
    return "model_" + trendline.name.replace(":", "_")
