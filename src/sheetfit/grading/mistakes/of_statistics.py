"""Mistakes in the statistics. Where two account for an answer, the one declared first is named."""

from collections.abc import Iterator
from itertools import combinations, permutations, product

import numpy as np

from sheetfit.formula.regression_signatures import REGRESSION_SIGNATURES
from sheetfit.formula.tree import Call, Constant, Node, Operation, Reference
from sheetfit.grading.mistakes.declaring import Facts, result, rewrite, sample
from sheetfit.grading.workbook.trees import bare, call, number_in, operation, with_operand
from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats

ASYMMETRIC = {name: form for name, form in REGRESSION_SIGNATURES.items() if not form.is_symmetric}
_CONST = {name: form.const for name, form in ASYMMETRIC.items() if form.const}
_MOST_VARIABLES, _MOST_PAIRED = 8, 4  # that are fitted on all the others, and also two by two
_MOST_SWAPS = 10  # all pairs of five variables
_SAMPLE_AND_POPULATION = (
    ("STDEV.S", "STDEV.P"),
    ("STDEV", "STDEVP"),
    ("VAR.S", "VAR.P"),
    ("VAR", "VARP"),
    ("COVARIANCE.S", "COVARIANCE.P"),
    ("COVARIANCE.S", "COVAR"),
)
_TWO_TAILED_INVERSES = ("T.INV.2T", "TINV", "CONFIDENCE", "CONFIDENCE.T", "CONFIDENCE.NORM")
_QUANTILES = ("T.INV", "NORM.S.INV", "NORMSINV")
_T_FUNCTIONS = ("T.INV.2T", "TINV", "T.INV", "T.DIST", "T.DIST.2T", "T.DIST.RT", "TDIST")
_F_FUNCTIONS = ("F.DIST", "F.DIST.RT", "FDIST", "F.INV", "F.INV.RT", "FINV")


@result("sign")
def negated(right: Floats, facts: Facts) -> Iterator[Floats]:
    yield -right
    yield np.abs(right)


@result("r-vs-r2")
def squared_or_rooted(right: Floats, facts: Facts) -> Iterator[Floats]:
    if right.shape[1] == 1 and (np.abs(right) <= 1).all():
        yield from (right**2, np.sqrt(right), -np.sqrt(right))


@rewrite("r-vs-r2")
def other_correlation(node: Node, facts: Facts) -> Iterator[Node]:
    yield from _renamed(node, (("CORREL", "RSQ"), ("PEARSON", "RSQ")))


@sample("swapped-xy")
def swapped_variables(table: Floats) -> Iterator[Floats]:
    for pair in list(combinations(range(len(table)), 2))[:_MOST_SWAPS]:
        swapped = table.copy()
        swapped[list(pair)] = table[list(pair[::-1])]
        yield swapped


@rewrite("swapped-xy")
def swapped_arguments(node: Node, facts: Facts) -> Iterator[Node]:
    if type(node) is Call and node.name in ASYMMETRIC:
        y, x = ASYMMETRIC[node.name].y, ASYMMETRIC[node.name].x
        if len(node.operands) > x:
            yield with_operand(with_operand(node, y, node.operands[x]), x, node.operands[y])


@result("slope-vs-intercept")
def other_coefficient(right: Floats, facts: Facts) -> Iterator[Floats]:
    """The slopes for an intercept, or the intercept for a slope, of any fit among the data."""
    table = facts.table
    if right.shape[1] > 1 or not 2 <= len(table) <= _MOST_VARIABLES or np.isnan(table).any():
        return
    places = range(len(table))
    models = {(y, *(x for x in places if x != y)) for y in places}
    if len(table) <= _MOST_PAIRED:
        models |= set(permutations(places, 2))
    for y, *x in sorted(models):
        fitted = least_squares(table[y], table[x].transpose(1, 2, 0)).coefficients.T[:, :, None]
        if np.allclose(fitted[0], right):
            yield from fitted[1:]
        elif any(np.allclose(slope, right) for slope in fitted[1:]):
            yield fitted[0]


@rewrite("slope-vs-intercept")
def coefficients_mixed_up(node: Node, facts: Facts) -> Iterator[Node]:
    """SLOPE for INTERCEPT or back, and `b + a*x` for `a + b*x`."""
    yield from _renamed(node, (("SLOPE", "INTERCEPT"),))
    if type(node) is Operation and node.symbol == "+" and len(node.operands) == 2:
        for constant, term in permutations(map(bare, node.operands)):
            if type(term) is Operation and term.symbol == "*":
                for slope, x in permutations(term.operands):
                    if (number_in(slope) is None) == (number_in(constant) is None):
                        yield operation(slope, "+", operation(constant, "*", x))


@rewrite("no-intercept")
def through_the_origin(node: Node, facts: Facts) -> Iterator[Node]:
    """The function's counterpart for a line without an intercept."""
    if type(node) is not Call:
        return
    name, operands = node
    if name in _CONST:
        given = operands[_CONST[name] :][:1]
        yield with_operand(node, _CONST[name], Constant(given == (Constant(False),)))
    elif name == "INTERCEPT" or (name == "AVERAGE" and len(facts.table) > 1):
        yield Constant(0.0)
    elif name in ("FORECAST", "FORECAST.LINEAR") and len(operands) == 3:
        yield call("INDEX", call("TREND", *operands[1:], operands[0], False), 1)
        yield operation(operands[0], "*", call("SLOPE", *operands[1:]))
    elif place := {"SLOPE": (1, 1), "RSQ": (3, 1), "STEYX": (3, 2)}.get(name):
        yield call("INDEX", call("LINEST", *operands, False, True), *place)


@rewrite("no-intercept")
def intercept_left_out(node: Node, facts: Facts) -> Iterator[Node]:
    if type(node) is Operation and node.symbol == "+" and len(node.operands) == 2:
        for constant, term in permutations(map(bare, node.operands)):
            is_product = type(term) is Operation and term.symbol == "*"
            if type(constant) is Reference and is_product and not _is_inference(facts):
                yield term


@result("sample-vs-population")
def divided_by_n(right: Floats, facts: Facts) -> Iterator[Floats]:
    if not _is_count(right):
        yield from _scaled(right, facts.points, facts.points - 1)


@rewrite("sample-vs-population")
def other_deviation(node: Node, facts: Facts) -> Iterator[Node]:
    yield from _renamed(node, _SAMPLE_AND_POPULATION)


@result("one-vs-two-tailed")
def halved_or_doubled(right: Floats, facts: Facts) -> Iterator[Floats]:
    is_probability = any("DIST" in name or "TEST" in name for name in facts.functions)
    if is_probability and ((right >= 0) & (right <= 1)).all():
        yield from (right / 2, right * 2, 1 - right / 2)


@rewrite("one-vs-two-tailed")
def other_tails(node: Node, facts: Facts) -> Iterator[Node]:
    """A distribution function or a quantile with the other number of tails."""
    yield from _renamed(node, (("T.DIST.2T", "T.DIST.RT"),))
    if type(node) is not Call or not node.operands:
        return
    level = node.operands[0]
    levels = [operation(level, "*", 2), operation(level, "/", 2)]
    if node.name in _QUANTILES:
        levels += [operation(levels[0], "-", 1), operation(operation(level, "+", 1), "/", 2)]
    if node.name in _QUANTILES + _TWO_TAILED_INVERSES:
        yield from (with_operand(node, 0, other) for other in levels)
        yield from _renamed(node, (("T.INV.2T", "T.INV"), ("TINV", "T.INV")))
    elif node.name in ("TDIST", "T.TEST", "TTEST") and len(node.operands) > 2:
        yield with_operand(node, 2, operation(3, "-", node.operands[2]))


@result("wrong-df")
def divided_by_other_df(right: Floats, facts: Facts) -> Iterator[Floats]:
    if _is_count(right):
        return
    for lost in {2, facts.predictors + 1}:
        for other in {0, 1, 2, lost - 1, lost + 1} - {lost}:
            yield from _scaled(right, facts.points - lost, facts.points - other)


@rewrite("wrong-df")
def other_degrees_of_freedom(node: Node, facts: Facts) -> Iterator[Node]:
    """A t or F function, or a count such as `n-2`, with other degrees of freedom."""
    most = max(2, facts.predictors + 1)
    if type(node) is Call and node.name in _T_FUNCTIONS + _F_FUNCTIONS:
        places = (1, 2) if node.name in _F_FUNCTIONS else (1,)
        for place, degrees in zip(places, node.operands[1:]):
            for step, symbol in product(sorted({1, 2, most - 1, most}), "+-"):
                yield with_operand(node, place, operation(degrees, symbol, step))
    elif type(node) is Operation and node.symbol == "-" and len(node.operands) == 2:
        lost, usual = number_in(node.operands[1]), {0, 1, 2, most - 1, most, most + 1}
        others = sorted(usual - {lost}) if lost in usual else []
        yield from (with_operand(node, 1, Constant(float(other))) for other in others)


@rewrite("interval-kind")
def other_interval(node: Node, facts: Facts) -> Iterator[Node]:
    """A prediction interval for a confidence interval or back: they differ by 1 under the root."""
    if type(node) is Call and node.name == "SQRT" and node.operands:
        for symbol in "+-":
            yield call("SQRT", operation(node.operands[0], symbol, 1))
    elif type(node) is Operation and node.symbol == "+" and len(node.operands) == 2:
        if any(_is_one_over(bare(term)) for term in node.operands):
            yield from (operation(node, symbol, 1) for symbol in "+-")
        for term, other in permutations(map(bare, node.operands)):
            if number_in(other) == 1 or (_is_square(term) and _is_square(other)):
                yield term


@rewrite("sign")
def plus_for_minus(node: Node, facts: Facts) -> Iterator[Node]:
    if type(node) is Operation and node.symbol in "+-" and len(node.operands) == 2:
        yield node._replace(symbol="+" if node.symbol == "-" else "-")


def _renamed(node: Node, pairs: tuple[tuple[str, str], ...]) -> Iterator[Node]:
    """The call with the other function of each pair that it is in."""
    if type(node) is Call:
        yield from (node._replace(name=b) for p in pairs for a, b in (p, p[::-1]) if a == node.name)


def _scaled(right: Floats, one: int, other: int) -> Iterator[Floats]:
    """The values as if divided by one count in place of the other, under a root or not."""
    if min(one, other) > 0:
        yield from (right * (one / other) ** power for power in (0.5, -0.5, 1, -1))


def _is_count(right: Floats) -> bool:
    return bool((right % 1 == 0).all())


def _is_inference(facts: Facts) -> bool:
    """True if the item uses a quantile, so that an added product is a margin of error."""
    return not facts.functions.isdisjoint(_TWO_TAILED_INVERSES + _QUANTILES)


def _is_one_over(node: Node) -> bool:
    return type(node) is Operation and node.symbol == "/" and number_in(node.operands[0]) == 1


def _is_square(node: Node) -> bool:
    return type(node) is Operation and node.symbol == "^" and number_in(node.operands[1]) == 2
