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
from sheetfit.reports.regression.model import POWERS, Model
from sheetfit.reports.regression.options import Shape

_CANDIDATES = ("linear", "exponential", "logarithmic", "power", "poly:2")
_FIELDS = ("model", "standard_error", "ss_residual", "r_squared", "equation")


def comparison(model: Model) -> Iterator[Block]:
    model.need_simple("--model compare")
    words, shapes, remarks = model.words, [], []
    for shape in map(Shape.named, _CANDIDATES):
        name = words(_key(shape))
        if cells := model.not_positive(shape):
            remarks.append(words("not_positive", model=name, cells=cells))
        elif shape.degree == 1 or len(np.unique(model.values(0))) > shape.degree + 1:
            shapes.append(shape)
    ranked = [
        Figure(
            f"INDEX(candidate_{field},MATCH(@rank,candidate_rank,0))",
            f"ranked_{field}",
            len(shapes),
            number_format=STATISTIC if field == "r_squared" else None,
            centred=field in ("model", "r_squared"),
        )
        for field in _FIELDS
    ]
    head = [words("rank"), *(words(f"compared_{field}") for field in _FIELDS)]
    row = [Figure(np.arange(1, len(shapes) + 1), "rank", centred=True), *ranked]
    title = words("comparison")
    yield ReportTable("comparison", [row], head, title, Lane.BESIDE, fields=("rank", *_FIELDS))
    best = words.sentence("best", model=Sentence("ranked_model[0]", 16), y=model.y_label)
    yield Paragraph("comparison_in_words", [best, *remarks], gap=0)
    rows = [_candidate(model, shape, place) for place, shape in enumerate(shapes)]
    yield ReportTable("candidates", rows, title=title, lane=Lane.WORKING, ruled=False)


def _candidate(model: Model, shape: Shape, place: int) -> list[Cell]:
    words, const, fit = model.words, model.options.intercept, f"candidate_{place}"
    powers = range(1, shape.degree + 1)
    xs = shape.of_x("raw_0") if shape.degree == 1 else f"raw_0^{{{','.join(map(str, powers))}}}"
    linest = f"LINEST({shape.of_y('raw_y')},{xs},{int(const)})"
    intercept, slopes = f"{fit}[-1]", {power: f"{fit}[{-1 - power}]" for power in powers}
    fitted = "+".join([intercept, *(f"{b}*{shape.of_x('raw_0', p)}" for p, b in slopes.items())])
    parts = [(b, "x" + POWERS[power]) for power, b in slopes.items()]
    plain, logged = ([], parts) if shape.logs_x else (parts, [])
    spelled = equation(words, shape, intercept if const else None, plain, logged)
    squares, error = f"candidate_ss_residual[{place},0]", f"candidate_standard_error[{place},0]"
    # Of two that are equally good, the earlier and simpler comes first.
    better = f"SUMPRODUCT(--(candidate_standard_error<{error}))"
    equal = f"SUMPRODUCT(--(candidate_standard_error[:{place + 1},0]={error}))"
    return [
        Figure([words(_key(shape))], "candidate_model"),
        Figure(f"{better}+{equal}", "candidate_rank"),
        Figure(
            f"SQRT({squares}/(observations-{shape.degree + const}))", "candidate_standard_error"
        ),
        Figure(f"SUMPRODUCT((raw_y-{shape.back(f'({fitted})')})^2)", "candidate_ss_residual"),
        Figure(f"1-{squares}/ss_total", "candidate_r_squared"),
        Figure(unless_error(spelled, "").formula, "candidate_equation"),
        Figure(linest, fit, 1, shape.degree + 1, array=True),
    ]


def _key(shape: Shape) -> str:
    return "model_" + shape.name.replace(":", "_")
