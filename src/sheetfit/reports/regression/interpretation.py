"""The slopes, the intercept, R squared and the standard error in words, with names and units."""

from sheetfit.data.dataset.variables import Variable
from sheetfit.reports.model.description import Paragraph
from sheetfit.reports.model.sentences import Sentence, choice, joined
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.terms import Term

_MOST_SLOPES = 20


def meaning(model: RegressionModel) -> Paragraph:
    """The paragraph that says what the fit's figures mean."""
    words, y = model.words, _name(model.data.response, model.y_label)
    slopes = [_slope(model, term, y) for term in model.kept[:_MOST_SLOPES]]
    if model.trendline.degree > 1:
        slopes = [words("no_single_slope")]
    share = words.rounded("100*r_squared", 1)
    about = "share_explained" if model.const else "share_about_zero"
    subject = f"ln({y})" if model.trendline.logs_y else y
    r_squared = words.sentence(
        about, r_squared=words.rounded("r_squared", 4), share=share, y=subject
    )
    sentences = [*slopes, _intercept(model, y), r_squared, _standard_error(model, y)]
    return Paragraph("meaning", sentences, words("meaning"))


def _slope(model: RegressionModel, term: Term, y: str) -> Sentence | str:
    """The sentence on how y changes with one term."""
    words, trendline, variable = model.words, model.trendline, model.data.predictors[term.predictor]
    x, change = _name(variable, model.labels[term.predictor]), term.b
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
    others = words("others_equal") if len(model.labels) > 1 else ""
    return words.sentence("effect", cause=cause, y=y, way=way, amount=amount, others=others)


def _intercept(model: RegressionModel, y: str) -> Sentence | str:
    """The sentence on the intercept, which warns if its point lies outside the data."""
    words, origin = model.words, int(model.trendline.logs_x)
    if not model.const:
        return words("no_intercept")
    x = _name(model.data.predictors[0], model.labels[0])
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


def _name(variable: Variable, label: str) -> str:
    return variable.bare_name or label
