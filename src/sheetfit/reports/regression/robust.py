"""Standard errors that allow for unequal spread: MacKinnon and White's HC3.

Each point has an influence on the fit's height at the means, and on each slope of the basis (see
leverage.py). The sum of their products is the covariance, from which any variance follows.
"""

from collections.abc import Iterator
from math import comb

from sheetfit.reports.model.description import Cell, Figure, Lane, ReportTable
from sheetfit.reports.regression.leverage import basis_name, hat_value, powers
from sheetfit.reports.regression.model import RegressionModel


def robust_working(model: RegressionModel) -> Iterator[ReportTable]:
    """The tables of `robust_se`, each `robust_se_N` and `robust_f`, and of each point's part."""
    words, size, basis = model.words, len(model.kept), basis_name(model)
    weight = "weight*" if model.is_weighted else ""
    slopes = f"MMULT(inverse,MMULT(TRANSPOSE({basis}-means),{weight}y))"
    # As t statistics and correlations, since variances of unlike sizes would seem singular.
    products = "MMULT(robust_spread,TRANSPOSE(robust_spread))"
    wald = f"SUM(MMULT(MINVERSE(sandwich[1:,1:]/{products}),robust_t)*robust_t)/{size}"
    covariance = "MMULT(TRANSPOSE(influences),influences)"
    spreads = "SQRT(MMULT(TRANSPOSE(influences[:,1:]^2),ROW(influences[:,0])^0))"
    rows: list[list[Cell]] = [
        [words("sandwich"), Figure(covariance, "sandwich", size + 1, size + 1, array=True)],
        [
            words("robust_slopes"),
            Figure(spreads, "robust_spread", size, array=True),
            Figure(f"{slopes}/robust_spread", "robust_t", size, array=True),
        ],
        [words("f"), Figure(wald, "robust_f", array=True)],
    ]
    for name, suffix, contrast in _contrasts(model):
        own = f"contrast{suffix}"
        error = Figure(f"SQRT(SUMPRODUCT(MMULT({own},sandwich)*{own}))", f"robust_se{suffix}")
        rows.append([name, error, *(Figure(factor, own) for factor in contrast)])
    yield ReportTable("robust", rows, title=words("sandwich"), lane=Lane.WORKING, ruled=False)
    yield _influences(model)


def relative_variance(model: RegressionModel, basis: str) -> str:
    """The formula for the fitted mean's variance over `ms_residual`, beside rows of the basis."""
    x = f"(@{basis}-means)"
    if len(model.kept) == 1:
        slopes = f"2*{x}*sandwich[0,1]+{x}^2*sandwich[1,1]"
    else:
        slopes = f"SUMPRODUCT((2*sandwich[0,1:]+MMULT({x},sandwich[1:,1:]))*{x})"
    return f"(sandwich[0,0]+{slopes})/ms_residual"


def _influences(model: RegressionModel) -> ReportTable:
    words, points, basis = model.words, model.points, basis_name(model)
    weight, total = ("@weight*", "total_weight") if model.is_weighted else ("", "observations")
    formulas = [f"@deleted/{total}" if model.const else "0"]
    formulas += [
        f"@deleted*SUMPRODUCT((@{basis}-means)*inverse[{index},:])"
        for index in range(len(model.kept))
    ]
    row = [
        Figure(f"{weight}@residual/(1-({hat_value(model)}))", "deleted", points),
        *(Figure(formula, "influences", points) for formula in formulas),
    ]
    head = ["e / (1 - h)", words("means"), *(term.name for term in model.kept)]
    return ReportTable("influences", [row], head, words("influences"), Lane.WORKING, beside=True)


def _contrasts(model: RegressionModel) -> Iterator[tuple[str, str, list[str | int]]]:
    """Each coefficient's name and suffix, and its factors for the height and each slope."""
    size, is_polynomial = len(model.kept), model.trendline.degree > 1
    if model.const:
        origin = powers(model, "0") if is_polynomial else ["0"] * size
        at_zero = [f"{value}-means[{index}]" for index, value in enumerate(origin)]
        yield model.words("intercept"), "", [1, *at_zero]
    for index, term in enumerate(model.kept):
        factors: list[str | int] = [int(other == index) for other in range(size)]
        if is_polynomial:
            shift = int(not model.const)  # without an intercept, each power has a plain x in it
            factors = [_in_power(other.power - shift, term.power - shift) for other in model.kept]
        yield term.name, f"_{term.place}", [0, *factors]


def _in_power(power: int, part: int) -> str | int:
    """The coefficient of x^part in a power of the standardised x."""
    if part > power:
        return 0
    centre = f"*(-centre)^{power - part}" if power > part else ""
    return f"{comb(power, part)}{centre}/scale^{power}"
