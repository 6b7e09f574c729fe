"""How far a point lies from the middle of the data, which intervals and diagnostics both need.

Leverage is the same for any columns that span the terms. Those used are the `basis`: the terms
themselves, or for a polynomial the powers of a standardised x, whose sums keep their digits.
"""

from collections.abc import Iterator

from sheetfit.reports.model.description import Cell, Figure, Lane, ReportTable, labelled
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.regression.model import RegressionModel


def leverage_working(model: RegressionModel, lane: Lane) -> Iterator[ReportTable]:
    """The means of the basis and the inverse of its cross-products, which leverage needs."""
    words, size = model.words, len(model.kept)
    table = cross_products(words, basis_name(model), size, model.const, lane, model.is_weighted)
    figures = {"total_weight": "SUM(weight)"} if model.is_weighted else {}
    if model.trendline.degree > 1:
        figures |= {"centre": "AVERAGE(raw_0)", "scale": "STDEV.P(raw_0)"}
    yield table._replace(rows=[*table.rows, *labelled(words, figures)])


def cross_products(
    words: ReportWording, basis: str, size: int, centred: bool, lane: Lane, weighted: bool = False
) -> ReportTable:
    """The table of `means`, `spreads` and `inverse` of the columns named `basis`."""
    columns = [f"{basis}[:,{index}]" for index in range(size)]
    means = [f"AVERAGE({column})" for column in columns]
    squares = [f"{'DEVSQ' if centred else 'SUMSQ'}({column})" for column in columns]
    # Scaled before it is inverted, as columns of unlike sizes would seem singular.
    scaled = f"({basis}-means)/spreads"
    if weighted:
        means = [f"SUMPRODUCT({column},weight)/total_weight" for column in columns]
        squares = [f"SUMPRODUCT(({c}-means[{i}])^2,weight)" for i, c in enumerate(columns)]
        scaled += "*root_weight"
    formula = f"MINVERSE(MMULT(TRANSPOSE({scaled}),{scaled}))/MMULT(TRANSPOSE(spreads),spreads)"
    inverse = Figure(formula, "inverse", size, size, array=True)
    rows: list[list[Cell]] = [
        [words("means"), *(Figure(mean if centred else 0, "means") for mean in means)],
        [words("spreads"), *(Figure(f"SQRT({total})", "spreads") for total in squares)],
        [words("inverse"), inverse if size > 1 else Figure(f"1/{squares[0]}", "inverse")],
    ]
    return ReportTable("leverage", rows, title=words("leverage"), lane=lane, ruled=False)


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
    at_centre = "1/total_weight+" if model.is_weighted else "1/observations+"
    return leverage_formula(basis, len(model.kept), at_centre if model.const else "")


def hat_value(model: RegressionModel) -> str:
    """The formula for the leverage of each of the data's own points, to fill down beside them."""
    leverage = leverage_of(model, basis_name(model))
    return f"@weight*({leverage})" if model.is_weighted else leverage


def leverage_formula(basis: str, size: int, at_centre: str = "") -> str:
    """The formula for leverage from the `cross_products`, after a term such as "1/n+"."""
    if size == 1:
        return f"{at_centre}(@{basis}-means)^2*inverse"
    return f"{at_centre}SUMPRODUCT(MMULT(@{basis}-means,inverse)*(@{basis}-means))"
