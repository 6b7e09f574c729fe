"""How far a point lies from the middle of the data, which intervals and diagnostics both need.

Leverage is the same for any columns that span the terms. Those used are the `basis`: the terms
themselves, or for a polynomial the powers of a standardised x, whose sums keep their digits.
"""

from collections.abc import Iterator

from sheetfit.reports.model.description import Cell, Figure, Lane, ReportTable, labelled
from sheetfit.reports.regression.model import RegressionModel


def leverage_working(model: RegressionModel, lane: Lane) -> Iterator[ReportTable]:
    """The means of the basis and the inverse of its cross-products, which leverage needs."""
    words, size, basis = model.words, len(model.kept), basis_name(model)
    centred, squares = model.const, "DEVSQ" if model.const else "SUMSQ"
    means = [
        Figure(f"AVERAGE({basis}[:,{index}])" if centred else 0, "means") for index in range(size)
    ]
    if size == 1:
        inverse = Figure(f"1/{squares}({basis})", "inverse")
    else:
        # Scaled before it is inverted, as columns of unlike sizes would seem singular.
        products = f"MMULT(TRANSPOSE(({basis}-means)/spreads),({basis}-means)/spreads)"
        formula = f"MINVERSE({products})/MMULT(TRANSPOSE(spreads),spreads)"
        inverse = Figure(formula, "inverse", size, size, array=True)
    spreads = [Figure(f"SQRT({squares}({basis}[:,{index}]))", "spreads") for index in range(size)]
    rows: list[list[Cell]] = [
        [words("means"), *means],
        [words("spreads"), *spreads],
        [words("inverse"), inverse],
    ]
    if model.trendline.degree > 1:
        rows += labelled(words, {"centre": "AVERAGE(raw_0)", "scale": "STDEV.P(raw_0)"})
    yield ReportTable("leverage", rows, title=words("leverage"), lane=lane, ruled=False)


def basis_table(model: RegressionModel, lane: Lane) -> Iterator[ReportTable]:
    """A polynomial's basis at each point. Other models need no table for theirs."""
    if model.trendline.degree > 1:
        row = [Figure(power, "basis", model.points) for power in powers(model, "@raw_0")]
        yield ReportTable("basis", [row], title=model.words("basis"), lane=lane, beside=True)


def basis_name(model: RegressionModel) -> str:
    return "basis" if model.trendline.degree > 1 else "xs"


def powers(model: RegressionModel, x: str) -> list[str]:
    """The formulas of a polynomial's basis at x. With no intercept, each is zero where x is."""
    standard = f"(({x}-centre)/scale)"
    first = standard if model.const else x
    return [first, *(f"{first}*{standard}^{power}" for power in range(1, model.trendline.degree))]


def leverage_of(model: RegressionModel, basis: str) -> str:
    """The formula for leverage, to fill down beside these rows of the basis."""
    at_centre = "1/observations+" if model.const else ""
    if len(model.kept) == 1:
        return f"{at_centre}(@{basis}-means)^2*inverse"
    return f"{at_centre}SUMPRODUCT(MMULT(@{basis}-means,inverse)*(@{basis}-means))"
