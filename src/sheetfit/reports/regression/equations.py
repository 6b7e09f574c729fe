"""The fitted equation on the original scale, as a sentence."""

from collections.abc import Iterator, Sequence

from sheetfit.reports.model.description import Paragraph
from sheetfit.reports.model.sentences import Sentence, choice, joined
from sheetfit.reports.model.wording import ReportWording
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import SUPERSCRIPTS, CurveForm

_MOST_TERMS = 12  # a longer equation is read more easily from the coefficient table
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

Part = tuple[str, str]  # a coefficient's formula, and the symbol that it multiplies


def equation_text(model: RegressionModel) -> Iterator[Paragraph]:
    """The fitted equation, and what its symbols stand for."""
    if len(model.kept) > _MOST_TERMS:
        return
    words, trendline = model.words, model.trendline
    legend = {"y": model.y_label}
    logged: list[Part] = []
    plain: list[Part] = []
    for number, term in enumerate(model.kept, 1):
        symbol = "x" if model.is_simple else "x" + str(number).translate(_SUBSCRIPTS)
        legend[symbol] = model.labels[term.predictor] if term.category is None else term.name
        if model.is_date(term.predictor):
            legend[symbol] = words("day_number", x=legend[symbol])
        is_logged = trendline.logs_x and term.category is None
        parts = logged if is_logged else plain
        parts.append((term.b, symbol + SUPERSCRIPTS[term.power]))
    meanings = [words("stands_for", symbol=s, name=n) for s, n in legend.items() if s != n.lower()]
    right = equation(words, trendline, "b" if model.const else None, plain, logged)
    sentences = [right, words("where", meanings=words.listing(meanings))] if meanings else [right]
    yield Paragraph("equation", sentences, words("fitted_equation"), may_grow=any(model.bases))


def equation(
    words: ReportWording,
    trendline: CurveForm,
    intercept: str | None,
    plain: Sequence[Part],
    logged: Sequence[Part],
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
    return joined([words("fitted_y"), " = ", _sum(words, parts, digits)])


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
