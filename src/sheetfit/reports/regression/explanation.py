"""The working as a textbook shows it."""

from collections.abc import Iterator

from sheetfit.reports.model.description import (
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
    labelled,
)
from sheetfit.reports.model.sentences import Sentence, choice, integer, joined
from sheetfit.reports.model.wording import ReportWording
from sheetfit.reports.regression.model import RegressionModel

_MOST_ROWS_SHOWN, _DIGITS = 30, 6
_DENOMINATORS = "{" + ",".join(map(str, range(1, 101))) + "}"


def working(model: RegressionModel) -> Iterator[Block]:
    """The sums and steps that give a fit of one term by hand. Other fits have none."""
    if len(model.terms) > 1:
        return
    words, const = model.words, model.const
    figures = {"sum_xy": "SUMPRODUCT(x_0,y)", "sum_xx": "SUMSQ(x_0)"}
    if const:
        figures = {
            "mean_x": "AVERAGE(x_0)",
            "mean_y": "AVERAGE(y)",
            "sxy": "SUMPRODUCT(x_0-mean_x,y-mean_y)",
            "sxx": "DEVSQ(x_0)",
            "syy": "DEVSQ(y)",
        }
    if const and words("shows_variances") == "yes":
        sums = {"covariance": "sxy", "variance_x": "sxx", "variance_y": "syy"}
        figures |= {name: f"{total}/(observations-1)" for name, total in sums.items()}
    rows = labelled(words, figures)
    yield ReportTable("sums", rows, title=words("by_hand"), lane=Lane.BESIDE)
    yield Paragraph("working", _steps(model, list(figures)), gap=0)
    denominators = [Figure(_denominator(name), f"{name}_denominator") for name in ("b", "b_0")]
    yield ReportTable(
        "fractions", [[words("denominators"), *denominators]], lane=Lane.WORKING, ruled=False
    )
    if const and model.points <= _MOST_ROWS_SHOWN:
        yield _deviations(model)


def _steps(model: RegressionModel, names: list[str]) -> list[Sentence | str]:
    """A sentence for each step from the named sums to the slope and intercept."""
    words = model.words
    fields: dict[str, Sentence | str] = {name: words.number(name, _DIGITS) for name in names}
    fields |= {
        "x": model.terms[0].name,
        "y": model.y_name,
        "slope": _fraction_and_decimal(words, "b_0"),
    }
    if not model.const:
        return [words.sentence(key, **fields) for key in ("step_names", "step_origin")]
    fields |= {
        "n": integer("observations"),
        "sum_x": words.number("SUM(x_0)", _DIGITS),
        "sum_y": words.number("SUM(y)", _DIGITS),
        "intercept": _fraction_and_decimal(words, "b"),
        "at_mean": words.number(
            "IF(ABS(b+b_0*mean_x-mean_y)<=1E-9*(ABS(b)+ABS(mean_y)),mean_y,NA())", _DIGITS
        ),
        "b0": _operand(words, "b"),
        "b1": _operand(words, "b_0"),
        "times_mean_x": _bracketed("mean_x", fields["mean_x"]),
    }
    steps = ["names", "means", "sums"]
    if "covariance" in names:
        steps.append("variances")
    return [words.sentence(f"step_{s}", **fields) for s in [*steps, "slope", "intercept", "check"]]


def _denominator(name: str) -> str:
    """A formula for the least denominator that makes a figure a simple fraction, or else 1."""
    multiples = f"{name}*{_DENOMINATORS}"
    is_whole = f"(ABS({multiples}-ROUND({multiples},0))<1E-9)*(ABS({multiples})<100000)"
    return f"IFERROR(MATCH(1,{is_whole},0),1)"


def _fraction(name: str) -> Sentence | str:
    below = f"{name}_denominator"
    return joined([integer(f"ROUND({name}*{below},0)"), "/", integer(below)])


def _fraction_and_decimal(words: ReportWording, name: str) -> Sentence | str:
    """A figure as "13/28 ≈ 0.464286", or as the decimal alone."""
    sign = choice((f"MOD(10000,{name}_denominator)=0", " = "), otherwise=" ≈ ")
    fraction = choice((f"{name}_denominator>1", joined([_fraction(name), sign])))
    return joined([fraction, words.number(name, _DIGITS)])


def _operand(words: ReportWording, name: str) -> Sentence:
    """A figure as it stands in a sum: as a fraction if it is one, and bracketed if negative."""
    decimal = words.number(name, _DIGITS)
    return _bracketed(name, choice((f"{name}_denominator>1", _fraction(name)), otherwise=decimal))


def _bracketed(name: str, text: Sentence | str) -> Sentence:
    """A figure's text, in brackets if the figure is negative."""
    return choice((f"{name}<0", joined(["(", text, ")"])), otherwise=text)


def _deviations(model: RegressionModel) -> ReportTable:
    """The table of each point's deviations from the means, with their products and squares."""
    columns = {
        "each_x": "@x_0",
        "each_y": "@y",
        "x_deviation": "@each_x-mean_x",
        "y_deviation": "@each_y-mean_y",
        "product": "@x_deviation*@y_deviation",
        "square": "@x_deviation^2",
    }
    summed = ("each_x", "each_y", "product", "square")
    rows: list[list[Cell]] = [
        [None, *(Figure(formula, name, model.points) for name, formula in columns.items())],
        ["Σ", *(Figure(f"SUM({name})") if name in summed else None for name in columns)],
    ]
    head = [None, "x", "y", "x - x̄", "y - ȳ", "(x - x̄)(y - ȳ)", "(x - x̄)²"]
    return ReportTable(
        "deviations", rows, head, model.words("deviations"), Lane.DETAILS, beside=True
    )
