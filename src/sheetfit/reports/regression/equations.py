"""The fitted equation on the scale of y, and the ranking of the trendlines' equations."""

from collections.abc import Iterator, Sequence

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
from sheetfit.reports.model.sentences import ReportWording, Sentence, choice, joined, unless_error
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import SUPERSCRIPTS, CurveForm
from sheetfit.stats.design import Design

_CANDIDATES = ("linear", "exponential", "logarithmic", "power", "poly:2")
_FIELDS = ("model", "standard_error", "ss_residual", "r_squared", "equation")
_MOST_TERMS = 12  # a longer equation is read more easily from the coefficient table
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

Part = tuple[str, str]  # a coefficient's formula, and the symbol that it multiplies


def equation_text(model: RegressionModel, left: str = "") -> Iterator[Paragraph]:
    """The fitted equation, and what its symbols stand for. `left` takes the place of ŷ."""
    if (fitted := fitted_equation(model, left)) is None:
        return
    words, legend = model.words, {} if left else {"y": model.y_label}
    for number, term in enumerate(model.kept, 1):
        symbol = _symbol(model, number)
        legend[symbol] = model.labels[term.predictor] if term.category is None else term.name
        if model.is_date(term.predictor):
            legend[symbol] = words("day_number", x=legend[symbol])
    meanings = [words("stands_for", symbol=s, name=n) for s, n in legend.items() if s != n.lower()]
    sentences = [fitted, words("where", meanings=words.listing(meanings))] if meanings else [fitted]
    yield Paragraph("equation", sentences, words("fitted_equation"), may_grow=any(model.bases))


def fitted_equation(model: RegressionModel, left: str = "") -> Sentence | str | None:
    """The model's equation, or None if it has too many terms to read."""
    if len(model.kept) > _MOST_TERMS:
        return None
    logged: list[Part] = []
    plain: list[Part] = []
    for number, term in enumerate(model.kept, 1):
        parts = logged if model.trendline.logs_x and term.category is None else plain
        parts.append((term.b, _symbol(model, number) + SUPERSCRIPTS[term.power]))
    return equation(model.words, model.trendline, "b" if model.const else None, plain, logged, left)


def _symbol(model: RegressionModel, number: int) -> str:
    return "x" if model.is_simple else "x" + str(number).translate(_SUBSCRIPTS)


def equation(
    words: ReportWording,
    trendline: CurveForm,
    intercept: str | None,
    plain: Sequence[Part],
    logged: Sequence[Part],
    left: str = "",
) -> Sentence | str:
    """The equation as a sentence. `logged` are the terms that are fitted as logarithms."""
    digits = 6 if trendline.degree == 1 else 8  # the terms of a polynomial cancel one another
    if trendline.logs_y:
        factors: list[Sentence | str] = [_factor(words, intercept)] if intercept else []
        factors += [joined([f"{x}^", words.number(b, digits)]) for b, x in logged]
        if plain:
            factors.append(joined(["e^(", _sum(words, plain, digits), ")"]))
        return joined([words("fitted_y"), " = ", joined(factors, " · ")])
    parts = [*((b, f" ln({x})") for b, x in logged), *plain]
    constant = [(intercept, "")] if intercept else []
    if words("intercept_first") == "yes":
        parts = constant + parts
    else:
        parts = (parts[::-1] if trendline.degree > 1 else parts) + constant
    return joined([left or words("fitted_y"), " = ", _sum(words, parts, digits)])


def _factor(words: ReportWording, logarithm: str) -> Sentence:
    """The constant factor of a curve, as a power of e if it is too large or small to write out."""
    power = joined(["e^", words.number(logarithm, 9)])
    return choice((f"ABS({logarithm})<20", words.number(f"EXP({logarithm})", 6)), otherwise=power)


def _sum(words: ReportWording, parts: Sequence[Part], digits: int) -> Sentence | str:
    """The terms joined by plus and minus signs."""
    (first, symbol), *others = parts
    pieces: list[Sentence | str] = [words.number(first, digits), symbol]
    for b, symbol in others:
        pieces += [
            choice((f"{b}<0", " - "), otherwise=" + "),
            words.number(f"ABS({b})", digits),
            symbol,
        ]
    return joined(pieces)


def comparison(model: RegressionModel) -> Iterator[Block]:
    """The ranking of the trendlines that these data allow, and its working."""
    words, trendlines, remarks = model.words, [], []
    for trendline in map(CurveForm.named, _CANDIDATES):
        name = words(_key(trendline))
        if cells := model.not_positive(trendline):
            remarks.append(words("not_positive", model=name, cells=cells))
        elif _can_fit(model, trendline):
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


def _can_fit(model: RegressionModel, trendline: CurveForm) -> bool:
    """True if a trendline is a model of its own for these terms, and they can bear it."""
    if trendline.degree > 1:
        return model.is_simple and len(np.unique(model.values(0))) > trendline.degree + 1
    if not trendline.logs_x:
        return True
    columns = model.matrix[:, [term in model.kept for term in model.terms]]
    is_numeric = [term.category is None for term in model.kept]
    columns[:, is_numeric] = np.log(columns[:, is_numeric])
    return any(is_numeric) and bool(Design(columns[None], model.const).kept[..., 1:].all())


def _design(model: RegressionModel, trendline: CurveForm) -> tuple[str, list[Part]]:
    """The formula for a trendline's columns side by side, and each one's formula and symbol."""
    if trendline.degree > 1:
        powers = range(1, trendline.degree + 1)
        columns = [(trendline.of_x("xs", power), "x" + SUPERSCRIPTS[power]) for power in powers]
        return f"xs^{{{','.join(map(str, powers))}}}", columns
    columns = [
        (trendline.of_x(term.x) if term.category is None else term.x, _symbol(model, number))
        for number, term in enumerate(model.kept, 1)
    ]
    if not trendline.logs_x or all(term.category is None for term in model.kept):
        return trendline.of_x("xs"), columns
    dummies = "{" + ",".join("0" if term.category is None else "1" for term in model.kept) + "}"
    return f"LN(xs*(1-{dummies})+{dummies})+xs*{dummies}", columns


def _candidate(model: RegressionModel, trendline: CurveForm, place: int) -> list[Cell]:
    """A trendline's row of working: its rank, errors, equation and fit."""
    words, const, fit = model.words, model.const, f"candidate_{place}"
    xs, columns = _design(model, trendline)
    linest = f"LINEST({trendline.of_y('raw_y')},{xs},{int(const)})"
    intercept = fitted = f"{fit}[-1]"
    plain: list[Part] = []
    logged: list[Part] = []
    for number, (column, symbol) in enumerate(columns, 1):
        slope = f"{fit}[{-1 - number}]"
        fitted += f"+{slope}*{column}"
        parts = logged if column.startswith("LN(") else plain
        parts.append((slope, symbol))
    text: Sentence | str = ""
    if len(columns) <= _MOST_TERMS:
        text = equation(words, trendline, intercept if const else None, plain, logged)
    squares, error = f"candidate_ss_residual[{place},0]", f"candidate_standard_error[{place},0]"
    # Of two that are equally good, the earlier and simpler comes first.
    better = f"SUMPRODUCT(--(candidate_standard_error<{error}))"
    equal = f"SUMPRODUCT(--(candidate_standard_error[:{place + 1},0]={error}))"
    return [
        Figure([words(_key(trendline))], "candidate_model"),
        Figure(f"{better}+{equal}", "candidate_rank"),
        Figure(
            f"SQRT({squares}/(observations-{len(columns) + const}))", "candidate_standard_error"
        ),
        Figure(f"SUMPRODUCT((raw_y-{trendline.back(f'({fitted})')})^2)", "candidate_ss_residual"),
        Figure(f"1-{squares}/ss_total", "candidate_r_squared"),
        Figure(unless_error(text, "").formula, "candidate_equation"),
        Figure(linest, fit, 1, len(columns) + 1, array=True),
    ]


def _key(trendline: CurveForm) -> str:
    """The name of a trendline's label in the catalogue."""
    return "model_" + trendline.name.replace(":", "_")
