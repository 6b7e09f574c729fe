"""What `explain` adds: the working as a textbook shows it, and what the figures mean."""

from collections.abc import Iterator

from sheetfit.data.dataset.variables import Variable
from sheetfit.reports.model.description import (
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
    labelled,
)
from sheetfit.reports.model.sentences import ReportWording, Sentence, choice, integer, joined
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import Term

_MOST_SLOPES = 20
_MOST_ROWS_SHOWN, _DIGITS = 30, 6
_DENOMINATORS = "{" + ",".join(map(str, range(1, 101))) + "}"


def working(model: RegressionModel) -> Iterator[Block]:
    """The sums and steps that give a fit of one term by hand. Other fits have none."""
    if len(model.terms) > 1 or model.is_weighted:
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


def meaning(model: RegressionModel) -> Paragraph:
    """The paragraph that says what the fit's figures mean."""
    words, y = model.words, bare_name(model.data.response, model.y_label)
    slopes = [_slope(model, term, y) for term in model.kept[:_MOST_SLOPES]]
    if model.trendline.degree > 1:
        slopes = [words("no_single_slope")]
    share = words.rounded("100*r_squared", 1)
    about = "share_explained" if model.const else "share_about_zero"
    subject = f"ln({y})" if model.trendline.logs_y else y
    r_squared = words.sentence(
        about, r_squared=words.rounded("r_squared", 4), share=share, y=subject
    )
    sentences = [*slopes, _intercept(model, y), r_squared]
    if not model.is_weighted:  # else the standard error is not in the units of y
        sentences.append(_standard_error(model, y))
    return Paragraph("meaning", sentences, words("meaning"))


def _slope(model: RegressionModel, term: Term, y: str) -> Sentence | str:
    """The sentence on how y changes with one term."""
    others = model.words("others_equal") if len(model.labels) > 1 else ""
    return model.words.sentence("effect", y=y, others=others, **effect_parts(model, term))


def effect_parts(model: RegressionModel, term: Term) -> dict[str, Sentence | str]:
    """The `cause`, and the `way` and `amount` that y changes by, for a sentence on one term."""
    words, trendline, variable = model.words, model.trendline, model.data.predictors[term.predictor]
    x, change = bare_name(variable, model.labels[term.predictor]), term.b
    if term.category is not None:
        cause = words(
            "cause_category", x=x, category=term.category, base=model.bases[term.predictor]
        )
    elif trendline.logs_x:
        cause, change = words("cause_doubling", x=x), f"{term.b}*LN(2)"
    else:
        unit = words("day") if variable.is_date else variable.unit
        step = unit if unit[:1].isdigit() else f"1 {unit or words('unit')}"
        cause = words("cause_step", x=x, step=step)
    if trendline.logs_y:
        amount = words.sentence("percent", number=words.number(f"100*ABS(EXP({change})-1)", 3))
    else:
        amount = _amount(model, f"ABS({change})")
    way = choice((f"{term.b}<0", words("lower_by")), otherwise=words("higher_by"))
    return {"cause": cause, "way": way, "amount": amount}


def _intercept(model: RegressionModel, y: str) -> Sentence | str:
    """The sentence on the intercept, which warns if its point lies outside the data."""
    words, origin = model.words, int(model.trendline.logs_x)
    if not model.const:
        return words("no_intercept")
    x = bare_name(model.data.predictors[0], model.labels[0])
    where = []
    if model.numeric:
        where.append(f"{x} = {origin}" if model.is_simple else words("every_x", origin=origin))
    where += [f"{name} = {base}" for name, base in zip(model.labels, model.bases) if base]
    fields = {"y": y, "point": words("comma").join(where)}
    outside = ",".join(f"MIN(raw_{p})>{origin},MAX(raw_{p})<{origin}" for p in model.numeric)
    beyond = words.sentence("intercept_beyond", intercept=words.number("b"), **fields)
    within = words.sentence(
        "intercept_within", amount=_amount(model, model.trendline.back("b")), **fields
    )
    return choice((f"OR({outside or 'FALSE'})", beyond), otherwise=within)


def _standard_error(model: RegressionModel, y: str) -> Sentence | str:
    """The sentence on how far y typically lies from the fit."""
    words = model.words
    if model.trendline.logs_y:
        share = words.number("100*(EXP(standard_error)-1)", 3)
        return words.sentence("typical_share", s=words.number("standard_error"), share=share, y=y)
    typical = words.sentence("typical_miss", amount=_amount(model, "standard_error"))
    share = words.rounded("100*standard_error/ABS(AVERAGE(y))", 1)
    against = words.sentence("against_mean", share=share, y=y, mean=_amount(model, "AVERAGE(y)"))
    mean_is_zero = "ABS(AVERAGE(y))<=1E-9*standard_error"
    return joined(
        [typical, choice((mean_is_zero, ""), otherwise=joined([words("space"), against]))]
    )


def _amount(model: RegressionModel, formula: str) -> Sentence | str:
    """A figure with the unit of y, which may itself be an amount, such as "1000 kr"."""
    unit = model.data.response.unit
    after = f" × {unit}" if unit[:1].isdigit() else f" {unit}".rstrip()
    return joined([model.words.number(formula), after])


def bare_name(variable: Variable, label: str) -> str:
    return variable.bare_name or label
