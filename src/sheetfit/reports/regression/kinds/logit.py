"""Logistic regression: its model, its report, and the fit as Python programs get it."""

from collections.abc import Callable, Iterator
from typing import NoReturn, cast

import numpy as np

from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.errors import SheetfitError
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import (
    POSITIVE,
    Block,
    Cells,
    Figure,
    Lane,
    Objective,
    Paragraph,
    Report,
    ReportTable,
    labelled,
)
from sheetfit.reports.model.sentences import choice
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression import prediction, summary
from sheetfit.reports.regression.kinds.classification import (
    classification,
    probability_of,
    ranks,
    roc,
)
from sheetfit.reports.regression.kinds.common import refuse_options, wording
from sheetfit.reports.regression.kinds.headlines import logit_headline
from sheetfit.reports.regression.kinds.iterated import (
    Estimate,
    FitSummary,
    IteratedKind,
    describe_iterated,
    next_step,
    step_table,
)
from sheetfit.reports.regression.kinds.logit_model import LogitModel
from sheetfit.reports.regression.leverage import cross_products, leverage_formula
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.stats.logit import LogitEstimates
from sheetfit.values import Floats

_NOT_WITH = "weights robust select season ahead solve probability diagnostics explain"


class LogitResult(RegressionResult):
    """A fitted logit model. Coefficients are log odds, and their `t` is a z statistic.

    `fitted` and predictions are probabilities, and both intervals are those of the probability.
    """

    estimates: LogitEstimates  # type: ignore[assignment]

    @property
    def odds_ratios(self) -> dict[str, float]:
        """The odds ratio of each term, for a rise of 1."""
        rows = [row for row in self.coefficients[1:] if row.standard_error is not None]
        with np.errstate(over="ignore"):
            return {row.name: float(np.exp(row.estimate)) for row in rows}

    @property
    def log_likelihood(self) -> float:
        return self.estimates.log_likelihood

    @property
    def r_squared(self) -> float:
        """McFadden's R²."""
        return 1 - self.log_likelihood / self.estimates.null_log_likelihood

    @property
    def standard_error(self) -> float:
        raise SheetfitError("fitting.no_figure", name="standard_error")

    def _on_scale_of_fit(self, x: Floats, level: float) -> NoReturn:
        raise SheetfitError("fitting.not_with", name="solve", other="model", setting=" logit")


class LogitKind(IteratedKind):
    """Logistic regression."""

    model, name = LogitModel, "logit"

    def observe_each(self, data: DataSet, options: RegressionOptions) -> list[Observations]:
        refuse_options(options, _NOT_WITH, "model", " logit")
        return data.observations(text_y=True)

    def summarise(self, model: RegressionModel) -> FitSummary:
        logit, words = cast(LogitModel, model), wording(model)
        named = [(model.words("intercept"), "b", 0)] if model.const else []
        named += [(term.name, term.b, term.place + 1) for term in model.kept]
        estimates, values = [], logit.estimates.coefficients.tolist()
        for column, (label, name, place) in enumerate(named, 1):
            error = f"fit[1,{logit.size - column}]/fit[2,1]"
            p = f"2*NORM.S.DIST(-ABS({name}/({error})),TRUE)"
            estimates.append(Estimate(label, name, values[place], error, p))
        share = "AVERAGE(y)" if model.const else "0.5"
        null = f"SUM(y)*LN({share})+(COUNT(y)-SUM(y))*LN(1-{share})"
        statistics = {
            "log_likelihood": (words("log_likelihood"), "SUM(contribution)"),
            "r_squared": (words("mcfadden_r_squared"), f"1-SUM(contribution)/({null})"),
        }
        working = [_at_each_point(logit), step_table(words, logit.size)]
        if not model.const:
            working.append(ReportTable("origin", [[Figure(0, "b")]], lane=Lane.WORKING))
        return FitSummary(estimates, statistics, working, [_event(logit)])

    def describe(self, model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
        logit = cast(LogitModel, model)
        report = describe_iterated(model, links, _blocks(logit), choice, self.name)
        report = logit_headline(report, model)
        estimates = ["b"] * model.const + [term.b for term in model.kept]
        return report._replace(
            facts={**report.facts, "event": logit.outcomes[1]},
            objective=Objective("log_likelihood", "max", estimates),
        )

    def result(
        self, model: RegressionModel, report: Callable[[], Report], inputs: Snapshot
    ) -> LogitResult:
        return LogitResult(model, report, inputs)


def _event(model: LogitModel) -> str:
    other, event = model.outcomes
    return wording(model)("event", y=model.y_label, event=event, other=other)


def _blocks(model: LogitModel) -> Iterator[Block]:
    words = wording(model)
    yield Paragraph("event_in_words", [_event(model)])
    yield from _statistics(model)
    yield _coefficients(model)
    yield _odds_ratios(model)
    yield from classification(words, model.outcomes)
    yield from next_step(model, model.size)
    yield _constants(model)
    if model.has_points:
        yield cross_products(model.words, "slopes", model.size, False, Lane.WORKING)
        yield from _predictions(model)
    if model.options["residuals"] or model.options["plots"]:
        yield _residuals(model)
    yield from roc(words, model.points)
    yield _at_each_point(model)
    yield ranks(words, model.points)


def _statistics(model: LogitModel) -> Iterator[Block]:
    """The statistics and the likelihood-ratio test."""
    words, own = model.words, wording(model)
    share = "events/observations" if model.const else "0.5"
    figures = {
        "log_likelihood": "SUM(contribution)",
        "null_log_likelihood": f"events*LN({share})+(observations-events)*LN(1-{share})",
        "mcfadden_r_squared": "1-log_likelihood/null_log_likelihood",
        "aic": f"2*{model.size}-2*log_likelihood",
        "bic": f"LN(observations)*{model.size}-2*log_likelihood",
        "events": "SUM(y)",
        "observations": "COUNT(y)",
    }
    head = [words("statistics"), None]
    yield ReportTable(
        "statistics", labelled(own, figures), head, words("summary"), title_gap=1, across=True
    )
    rows: Cells = [
        [own("chi_square"), Figure("2*(log_likelihood-null_log_likelihood)", "chi_square")],
        [own("df"), Figure(len(model.kept), "df")],
        [own("p_value"), Figure("CHISQ.DIST.RT(MAX(chi_square,0),df)", "p_value")],
    ]
    yield ReportTable("likelihood_ratio", rows, title=own("likelihood_ratio"))
    level, p = own.format_number(100 * model.alpha), own.p_value("p_value")
    significant, not_significant = (
        own.sentence(f"logit_{verdict}", level=level, p=p, y=model.y_label)
        for verdict in ("significant", "not_significant")
    )
    verdict = choice((f"p_value<{model.alpha:.12G}", significant), otherwise=not_significant)
    yield Paragraph("conclusion", [verdict], gap=0)


def _coefficients(model: LogitModel) -> ReportTable:
    """The coefficient table. LINEST gives the last slope first, and errors for its own scatter."""
    named = [(model.words("intercept"), "", model.const)]
    named += [(term.name, f"_{term.place}", term in model.kept) for term in model.terms]
    rows, column = [], model.size
    for (name, suffix, is_kept), estimate in zip(named, model.estimates.coefficients.tolist()):
        column -= is_kept
        error = f"fit[1,{column}]/fit[2,1]"
        rows.append(
            summary.coefficient_row(name, suffix, estimate if is_kept else None, error, True)
        )
    table = summary.coefficient_table(model, rows)
    z_stat, t_stat = wording(model)("z_stat"), model.words("t_stat")
    return table._replace(head=[z_stat if label == t_stat else label for label in table.head])


def _odds_ratios(model: LogitModel) -> ReportTable:
    own = wording(model)
    rows: Cells = []
    for term in model.kept:
        margin = f"t_critical*se_{term.place}"
        logs = (term.b, f"{term.b}-{margin}", f"{term.b}+{margin}")
        rows.append([term.name, *(Figure(f"EXP({log})") for log in logs)])
    head = [None, own("odds_ratio"), *_limits(model)]
    fields = ("name", "odds_ratio", "lower", "upper")
    return ReportTable("odds_ratios", rows, head, own("odds_ratios"), fields=fields)


def _limits(model: LogitModel) -> list[str]:
    level = model.words.format_number(100 * model.options["confidence"])
    return [model.words(end, level=level) for end in ("lower", "upper")]


def _constants(model: LogitModel) -> ReportTable:
    """The critical values, under the names that the coefficient table reads."""
    words = wording(model)
    rows: Cells = [
        [words("z_usual"), Figure("NORM.S.INV(0.975)", "t_usual")],
        [words("z_critical"), Figure(f"-NORM.S.INV({model.alpha / 2:.12G})", "t_critical")],
    ]
    return ReportTable("constants", rows, lane=Lane.WORKING, ruled=False)


def _at_each_point(model: LogitModel) -> ReportTable:
    """The log odds at each point, and the weighted fit that Newton's method makes of them."""
    words, own, points = model.words, wording(model), model.points
    margin = "(2*@y-1)*@log_odds"  # the log odds of what happened
    row = [
        Figure(model.fitted, "log_odds", points),
        Figure(f"MIN({margin},0)-LN(1+EXP(-ABS(@log_odds)))", "contribution", points),
        Figure(f"(2*@y-1)*EXP(-{margin}/2)", "misses", points),
        Figure(
            "EXP(-ABS(@log_odds)/2)/(1+EXP(-ABS(@log_odds)))",
            "root_variance slopes" if model.const else "root_variance",
            points,
        ),
        *(Figure(f"@{term.x}*@root_variance", "slopes", points) for term in model.kept),
    ]
    head = [*map(own, ("log_odds", "log_likelihood", "pearson", "root_variance"))]
    head += [words("weighted", name=term.name) for term in model.kept]
    return ReportTable(
        "at_each_point", [row], head, own("at_each_point"), Lane.WORKING, beside=True
    )


def _residuals(model: LogitModel) -> ReportTable:
    words, own, points = model.words, wording(model), model.points
    row = [
        Figure(np.arange(1, points + 1), "observation"),
        Figure(probability_of("@log_odds"), "fitted", points),
        Figure("@y-@fitted", "residual", points),
        Figure("@misses", height=points),
    ]
    head = [words("observation"), own("event_probability"), words("residuals"), own("pearson")]
    fields = ("observation", "predicted", "residual", "pearson_residual")
    return ReportTable(
        "residuals", [row], head, words("residual_output"), gap=3, title_gap=1, fields=fields
    )


def _predictions(model: LogitModel) -> Iterator[Block]:
    """The probability at each new point, with its interval."""
    own = wording(model)
    head = dict(zip(("estimate", "lower", "upper"), [own("event_probability"), *_limits(model)]))
    for table, prefix, count in prediction.point_tables(model, _probabilities, head):
        yield table
        values = [f"@{prefix}_{place}" for place in range(len(model.labels))]
        basis = ["1"] * model.const + [prediction.term_at(model, t, values) for t in model.kept]
        row = [
            Figure(prediction.fitted_at(model, values), f"{prefix}_fitted", count),
            Figure(leverage_formula(f"{prefix}_basis", model.size), f"{prefix}_variance", count),
            *(Figure(formula, f"{prefix}_basis", count) for formula in basis),
            *prediction.terms_at(model, prefix, count),
        ]
        labels = [own("log_odds"), own("variance")]
        yield ReportTable(f"{prefix}_working", [row], labels, lane=Lane.WORKING)


def _probabilities(model: RegressionModel, prefix: str, height: int) -> list[Figure]:
    margin = f"t_critical*SQRT(@{prefix}_variance)"
    return [
        Figure(
            probability_of(f"@{prefix}_fitted{shift}"),
            f"{prefix}_{name}",
            height,
            number_format=POSITIVE,
        )
        for name, shift in (("estimate", ""), ("lower", f"-{margin}"), ("upper", f"+{margin}"))
    ]
