"""The t, z and F tests of two samples."""

from collections.abc import Iterator

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.reports.analysis.study import Study
from sheetfit.reports.model.description import Block, Cell, Cells, Figure, Paragraph, ReportTable
from sheetfit.reports.model.sentences import Sentence, choice

_EXCESS = "(mean[0]-mean[1]-difference)"
_SPREADS = ("variance[0]/observations[0]", "variance[1]/observations[1]")
_SPREAD = f"({'+'.join(_SPREADS)})"


def paired(study: Study) -> Iterator[Block]:
    """t-Test: Paired Two Sample for Means."""
    own = [_row_of_one(study, "pearson_correlation", "CORREL(v_0,v_1)")]
    spread = "VAR.S(v_0-v_1)/observations[0]"
    yield from _t_test(study, "t_test_paired", own, "observations[0]-1", spread)


def equal_variances(study: Study) -> Iterator[Block]:
    """t-Test: Two-Sample Assuming Equal Variances."""
    own = [_row_of_one(study, "pooled_variance", "(DEVSQ(v_0)+DEVSQ(v_1))/df")]
    spread = "pooled_variance*(1/observations[0]+1/observations[1])"
    yield from _t_test(study, "t_test_equal", own, "SUM(observations)-2", spread)


def unequal_variances(study: Study) -> Iterator[Block]:
    """Welch's t test, with its degrees of freedom rounded as in the ToolPak."""
    shares = "+".join(f"({spread})^2/(observations[{i}]-1)" for i, spread in enumerate(_SPREADS))
    df = f"ROUND({_SPREAD}^2/({shares}),0)"
    yield from _t_test(study, "t_test_unequal", [], df, "+".join(_SPREADS))


def z_test(study: Study) -> Iterator[Block]:
    """z-Test: Two Sample for Means, with known variances."""
    if not study.options["variances"]:
        raise SheetfitError("reports.no_variances")
    variances = np.array(study.options["variances"]).tolist()
    known = [Figure(variance, "variance", is_input=True) for variance in variances]
    rows: Cells = [
        _row_per_sample(study, "mean", "AVERAGE({})"),
        [study.words("known_variance"), *known],
        _row_per_sample(study, "observations", "COUNT({})"),
        _difference(study),
        _row_of_one(study, "z", f"{_EXCESS}/SQRT{_SPREAD}"),
        *_tails(study, "z", "NORM.S.DIST(-ABS(z),TRUE)", "-NORM.S.INV({})"),
    ]
    yield from _test(study, "z_test", rows, _on_means(study))


def f_test(study: Study) -> Iterator[Block]:
    """F-Test Two-Sample for Variances. The one tail is that which F lies towards."""
    words, alpha = study.words, f"{study.alpha:.12G}"
    p = "IF(f<1,F.DIST(f,df[0],df[1],TRUE),F.DIST.RT(f,df[0],df[1]))"
    critical = f"IF(f<1,F.INV({alpha},df[0],df[1]),F.INV.RT({alpha},df[0],df[1]))"
    rows: Cells = [
        *_moments(study, "f-test"),
        _row_per_sample(study, "df", "COUNT({})-1"),
        _row_of_one(study, "f", "variance[0]/variance[1]"),
        [words("f_p_one_tail"), Figure(p, "p_one_tail")],
        [words("f_critical_one_tail"), Figure(critical, "critical_one_tail")],
    ]
    conclusion = study.verdict("variances", "2*MIN(p_one_tail,1-p_one_tail)", two_tailed=True)
    yield from _test(study, "f_test", rows, conclusion)


def _t_test(study: Study, key: str, own: Cells, df: str, spread: str) -> Iterator[Block]:
    """A t test, from its own rows and the formulas for its df and squared standard error."""
    rows: Cells = [
        *_moments(study, "t-test"),
        *own,
        _difference(study),
        _row_of_one(study, "df", df),
        [study.words("t_stat"), Figure(f"{_EXCESS}/SQRT({spread})", "t")],
        *_tails(study, "t", "T.DIST.RT(ABS(t),df)", "-T.INV({},df)"),
    ]
    yield from _test(study, key, rows, _on_means(study))


def _test(study: Study, key: str, rows: Cells, conclusion: Sentence) -> Iterator[Block]:
    yield ReportTable("test", rows, [None, *study.labels], study.words(key), title_gap=1)
    yield Paragraph("conclusion", [conclusion], study.words("conclusion"))


def _on_means(study: Study) -> Sentence:
    """The verdict on whether the means differ, or differ by the hypothesized amount."""
    equal, other = (study.verdict(claim, "p_two_tail", True) for claim in ("means", "difference"))
    return choice(("difference=0", equal), otherwise=other)


def _moments(study: Study, tool: str) -> Cells:
    """The rows of means, variances and counts."""
    for sample in study.samples:
        sample.require(2, tool)
    formulas = {"mean": "AVERAGE({})", "variance": "VAR.S({})", "observations": "COUNT({})"}
    return [_row_per_sample(study, name, formula) for name, formula in formulas.items()]


def _tails(study: Study, letter: str, p: str, critical: str) -> Cells:
    """The rows of p-values and critical values, for one tail and for two."""
    formulas = {
        "p_one_tail": p,
        "critical_one_tail": critical.format(f"{study.alpha:.12G}"),
        "p_two_tail": "2*p_one_tail",
        "critical_two_tail": critical.format(f"{study.alpha:.12G}/2"),
    }
    return [[study.words(f"{letter}_{name}"), Figure(f, name)] for name, f in formulas.items()]


def _difference(study: Study) -> list[Cell]:
    figure = Figure(study.options["difference"], "difference", is_input=True)
    return [study.words("difference"), figure]


def _row_of_one(study: Study, name: str, formula: str) -> list[Cell]:
    """A labelled row with one figure."""
    return [study.words(name), Figure(formula, name)]


def _row_per_sample(study: Study, name: str, formula: str) -> list[Cell]:
    """A labelled row with a figure for each sample."""
    return [study.words(name), *(Figure(formula.format(s.name), name) for s in study.samples)]
