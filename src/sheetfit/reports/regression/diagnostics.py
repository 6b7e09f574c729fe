"""Checks of what a regression assumes, each ending in a plain sentence."""

from collections.abc import Iterator

from sheetfit.reports.model.description import (
    LAPSING,
    POSITIVE,
    STATISTIC,
    Block,
    Cells,
    Figure,
    Lane,
    Paragraph,
    ReportTable,
    labelled,
)
from sheetfit.reports.model.sentences import ReportWording, Sentence, choice, integer, joined
from sheetfit.reports.regression.leverage import basis_name, hat_value
from sheetfit.reports.regression.linking import source_row
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.plots import residual_plots
from sheetfit.reports.regression.summary import IS_PERFECT
from sheetfit.stats.durbin_watson import durbin_watson, lower_tail

# The residual degrees of freedom that a check needs before it is read.
_FEWEST_TO_TELL = 4
_FEWEST_FOR_UNUSUAL = 5  # with fewer, a standardised residual can hardly pass 2
_FEWEST_FOR_ORDER = 13  # Durbin and Watson's tables begin at 15 points
_FEWEST_TO_TRUST = 18  # with fewer, a test can miss much, and says so
_LEVEL, _HIGH_VIF = 0.05, 5  # the textbooks' conventions
_SAME_STATISTIC = "1E-9"  # programs' roundings differ by less, and a corrected value by more


def diagnostics(model: RegressionModel) -> Iterator[Block]:
    """All the checks, their plots, and the table of each point's influence."""
    yield from _normality(model)
    yield from _pattern(model)
    yield from autocorrelation(model)
    yield from _unusual_points(model)
    if len(model.kept) > 1 and model.trendline.degree == 1:
        yield from _collinearity(model)
    yield from residual_plots(model)
    yield _points(model)


def _normality(model: RegressionModel) -> Iterator[Block]:
    """The Jarque-Bera test of normal residuals."""
    residual = model.judged
    deviations, variance = f"({residual}-AVERAGE({residual}))", f"VAR.P({residual})"
    figures = {
        "skewness": f"SUMPRODUCT({deviations}^3)/observations/{variance}^1.5",
        "excess_kurtosis": f"SUMPRODUCT({deviations}^4)/observations/{variance}^2-3",
        "jarque_bera": "observations/6*(skewness^2+excess_kurtosis^2/4)",
        "normality_p": "CHISQ.DIST.RT(jarque_bera,2)",
    }
    verdict = _verdict(model, "normality", "normality_p", _FEWEST_TO_TRUST)
    yield from _check(model, "normality", figures, verdict)


def _pattern(model: RegressionModel) -> Iterator[Block]:
    """Ramsey's RESET with the squared fit, and Koenker's form of the Breusch-Pagan test."""
    const, basis = model.const, basis_name(model)
    square = "((fitted-AVERAGE(y))^2)" if const else "(fitted^2)"
    weighted, spread = square, f"{'DEVSQ' if const else 'SUMSQ'}({square})"
    size = f"SUMSQ({square})"
    if model.is_weighted:
        weighted, size = f"({square}*weight)", f"SUMPRODUCT({square}^2,weight)"
        mean = f"SUMPRODUCT({weighted})/total_weight" if const else "0"
        spread = f"SUMPRODUCT(({square}-{mean})^2,weight)"
    products = f"MMULT(TRANSPOSE({weighted}),{basis}-means)"
    # With two values of the fit, or a term for each value, a bend cannot show.
    can_show = f"AND(df_residual>1,square_left>1E-9*MAX(square_spread,1E-9*{size}))"
    working = {
        "square_spread": spread,
        "square_left": f"square_spread-SUMPRODUCT(MMULT({products},inverse)*{products})",
        "square_gain": f"IF({can_show},SUMPRODUCT(residual*{weighted})^2/square_left,NA())",
    }
    rows = labelled(model.words, working)
    yield ReportTable("bend_working", rows, lane=Lane.WORKING, ruled=False)
    figures = {
        "bend_f": "square_gain*(df_residual-1)/MAX(ss_residual-square_gain,1E-16*ss_residual)",
        "bend_p": "F.DIST.RT(bend_f,1,df_residual-1)",
        "funnel_lm": f"observations*RSQ({model.judged}^2,fitted)",
        "funnel_p": "CHISQ.DIST.RT(funnel_lm,1)",
    }
    verdicts = [_verdict(model, test, f"{test}_p") for test in ("bend", "funnel")]
    yield from _check(model, "pattern", figures, *verdicts)


def autocorrelation(model: RegressionModel) -> Iterator[Block]:
    """The Durbin-Watson test.

    No formula gives its exact p, which is a constant that lapses when the data change. The verdict
    then goes by the normal approximation, of mean 2 and variance 4/n.
    """
    words, residual = model.words, model.judged
    figures = {"durbin_watson": f"SUMXMY2({residual}[1:],{residual}[:-1])/SUMSQ({residual})"}
    d = words.rounded("durbin_watson", 2)
    p = "IFERROR(p_two_tail,2*NORM.S.DIST(-ABS(durbin_watson-2)*SQRT(observations)/2,TRUE))"
    verdict = choice(
        (f"{p}>={_LEVEL}", words.sentence("order_fine", d=d)),
        ("IFERROR(p_positive<0.5,durbin_watson<2)", words.sentence("order_positive", d=d)),
        otherwise=words.sentence("order_negative", d=d),
    )
    verdict = _if_enough_points(model, "order", verdict, _FEWEST_FOR_ORDER)
    table, sentences = _check(model, "order", figures, verdict)
    yield from (table, _exact_p(model), sentences)


def _exact_p(model: RegressionModel) -> ReportTable:
    """The table of Durbin-Watson's p against positive autocorrelation, and against either."""
    residuals, p = model.fit().solution.residuals, "NA()"
    if residuals.any():
        statistic = durbin_watson(residuals)
        is_same = f"ABS(durbin_watson-{statistic:.15G})<{_SAME_STATISTIC}"
        p = f"IF({is_same},{lower_tail(statistic, model.design.factored):.12G},NA())"
    words = ReportWording(model.words.language, "fits")
    figures = {"p_positive": p, "p_two_tail": "2*MIN(p_positive,1-p_positive)"}
    rows: Cells = [
        [words(name), Figure(formula, name, number_format=POSITIVE)]
        for name, formula in figures.items()
    ]
    return ReportTable(LAPSING, rows, lane=Lane.BESIDE, gap=0)


def _unusual_points(model: RegressionModel) -> Iterator[Block]:
    """The counts of outliers and points of high leverage, and the largest Cook's distance."""
    words, terms = model.words, "(observations-df_residual)"
    figures = {
        "outliers": "SUMPRODUCT(--(ABS(standardised)>2))",
        "high_leverage": f"SUMPRODUCT(--(leverage>3*{terms}/observations*(1+1E-9)))",
        "largest_cook": "MAX(cook)",
    }
    unit = "column" if model.data.response.in_rows else "row"

    ranked = {
        "most_outlying": "ABS(standardised)",
        "most_leverage": "leverage",
        "most_steering": "cook",
    }
    rows = {name: f"INDEX(source_row,{_largest(column)})" for name, column in ranked.items()}
    yield ReportTable("worst", labelled(words, rows), lane=Lane.WORKING, ruled=False)

    def worst(name: str) -> Sentence | str:
        return words.sentence(unit, number=integer(name))

    outliers = words.sentence(
        "outliers_found",
        count=integer("outliers"),
        points=integer("observations"),
        row=worst("most_outlying"),
    )
    far = words.sentence(
        "leverage_found", count=integer("high_leverage"), row=worst("most_leverage")
    )
    cook = words.rounded("largest_cook", 2)
    verdicts = {
        "outliers": choice(("outliers>0", outliers), otherwise=words("outliers_fine")),
        "leverage": choice(("high_leverage>0", far), otherwise=words("leverage_fine")),
        "influence": choice(
            (
                "largest_cook>1",
                words.sentence("influence_found", row=worst("most_steering"), cook=cook),
            ),
            otherwise=words.sentence("influence_fine", cook=cook),
        ),
    }
    sentences = (
        _if_enough_points(model, topic, verdict, _FEWEST_FOR_UNUSUAL)
        for topic, verdict in verdicts.items()
    )
    yield from _check(model, "unusual", figures, *sentences)


def _collinearity(model: RegressionModel) -> Iterator[Block]:
    """The variance inflation factor of each term."""
    words = model.words
    rows: Cells = [
        [
            Figure([term.name], "vif_names"),
            Figure(f"inverse[{index},{index}]*spreads[{index}]^2", "vif", number_format=POSITIVE),
        ]
        for index, term in enumerate(model.kept)
    ]
    head, title = [None, words("vif")], words("collinearity")
    yield ReportTable("vif", rows, head, title, Lane.BESIDE, fields=("name", "vif"))
    worst = labelled(words, {"most_overlapping": f"INDEX(vif_names,{_largest('vif')})"})
    yield ReportTable("worst_vif", worst, lane=Lane.WORKING, ruled=False)
    name = Sentence("most_overlapping", max(len(term.name) for term in model.kept))
    largest = words.rounded("MAX(vif)", 1)
    verdict = choice(
        (f"MAX(vif)>{_HIGH_VIF}", words.sentence("vif_found", name=name, vif=largest)),
        otherwise=words.sentence("vif_fine", vif=largest),
    )
    yield Paragraph("vif_in_words", [verdict], gap=0)


def _largest(column: str) -> str:
    """A formula for the place of a column's largest value: the first, if rounding ties them."""
    return f"MATCH(TRUE,{column}>=MAX({column})*(1-1E-9),0)"


def _points(model: RegressionModel) -> ReportTable:
    """Each point's standardised residual, leverage and Cook's distance.

    A point that has a term to itself is fitted exactly, and has no residual to judge.
    """
    words, points = model.words, model.points
    judged = f"IF(OR(@leverage>1-1E-9,{IS_PERFECT}),0,{{}})"
    cook = "@standardised^2*@leverage/(1-@leverage)/(observations-df_residual)"
    flag = choice(("ABS(@standardised)>2", words("beyond_two")))
    row = [
        Figure(source_row(model), "source_row", points),
        Figure(
            judged.format(f"@{model.judged}/standard_error/SQRT(1-@leverage)"),
            "standardised",
            points,
            number_format=STATISTIC,
        ),
        Figure(hat_value(model), "leverage", points, number_format=POSITIVE),
        Figure(judged.format(cook), "cook", points, number_format=STATISTIC),
        Figure(flag.formula, "", points, centred=True),
    ]
    where = "source_column" if model.data.response.in_rows else "source_row"
    head = [*map(words, (where, "standardised", "leverage", "cook")), None]
    fields = ("row", "standardised_residual", "leverage", "cook", "flag")
    return ReportTable(
        "points", [row], head, words("points"), Lane.DETAILS, fields=fields, beside=True
    )


def _check(
    model: RegressionModel, key: str, figures: dict[str, str], *verdicts: Sentence
) -> Iterator[Block]:
    """A check's table of figures, and its verdicts under it."""
    rows: Cells = [
        [model.words(name), Figure(formula, name, number_format=_format(name))]
        for name, formula in figures.items()
    ]
    yield ReportTable(key, rows, title=model.words(key), lane=Lane.BESIDE)
    yield Paragraph(f"{key}_in_words", verdicts, gap=0)


def _format(name: str) -> str | None:
    """The number format of a check's figure."""
    if name in ("outliers", "high_leverage"):
        return None
    return STATISTIC if name in ("skewness", "excess_kurtosis") else POSITIVE


def _verdict(model: RegressionModel, test: str, p: str, fewest: int = _FEWEST_TO_TELL) -> Sentence:
    """The sentence that reads a test's p-value, with a caution if there are few points."""
    words, p_text = model.words, model.words.p_value(p)
    fine = words.sentence(f"{test}_fine", p=p_text)
    if fewest < _FEWEST_TO_TRUST:
        weak = words.sentence("few_points", points=integer("observations"))
        fine = joined(
            [fine, choice((f"df_residual<{_FEWEST_TO_TRUST}", joined([words("space"), weak])))]
        )
    verdict = choice(
        (f"ISNA({p})", words("cannot_bend")),
        (f"{p}<{_LEVEL}", words.sentence(f"{test}_found", p=p_text)),
        otherwise=fine,
    )
    return _if_enough_points(model, test, verdict, fewest)


def _if_enough_points(
    model: RegressionModel, topic: str, verdict: Sentence, fewest: int
) -> Sentence:
    """The verdict, unless there are too few points for it or the fit is perfect."""
    words = model.words
    few = words.sentence(
        "too_few", points=integer("observations"), question=words(f"{topic}_question")
    )
    cases = ((f"df_residual<{fewest}", few), (IS_PERFECT, words("no_residuals")))
    return choice(*cases, otherwise=verdict)
