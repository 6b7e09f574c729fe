"""The options of each kind of report, declared once for Python and the command.

Each key is annotated with its Python type and an `Option`, from which the command makes its flag.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from math import isfinite
from numbers import Integral, Real
from typing import (
    Annotated,
    Literal,
    NamedTuple,
    SupportsFloat,
    TypeAlias,
    TypedDict,
    TypeVar,
    cast,
    get_type_hints,
)

from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address

Scalar: TypeAlias = SupportsFloat | str | date
Points: TypeAlias = Scalar | Iterable[object]  # one point, a list of them, or a data frame
Numbers: TypeAlias = str | Sequence[float]  # as text, "10,20" or "1,5;2,5"
Variables: TypeAlias = str | Address | Iterable[object]  # headers or ranges; with arrays, values
Settings: TypeAlias = str | Sequence[str] | Mapping[str, float]  # as text, "NAME=VALUE"

_LOWEST_PERCENTAGE = 50  # a smaller number is neither a likely percentage nor a fraction


class Option(NamedTuple):
    """An option's default, its form in the command, and the check of a given value.

    A "flag" is only turned on, a "switch" also has a --no- form, and "texts" may be repeated.
    """

    default: object
    kind: Literal["flag", "switch", "number", "integer", "text", "texts"]
    help: str
    metavar: str | None = None
    check: Callable[[str, object], object] | None = (
        None  # of name and value; gives the value to use
    )


def split_numbers(text: str) -> list[float] | None:
    """The numbers in a list such as "10,20" or "1,5;2,5", or None if it is no such list."""
    from sheetfit.formula.user_input.constants import read_number

    if ":" in text:  # whole rows such as 2:2, and not a time of day
        return None
    items = text.replace(",", ".").split(";") if ";" in text else text.split(",")
    try:
        return [read_number(item) for item in items if item.strip()]
    except SheetfitError:
        return None


def confidence_level(name: str, value: object) -> float:
    """A confidence level as a fraction. As in the ToolPak's dialog, it may be a percentage."""
    level = _number(name, value)
    if _LOWEST_PERCENTAGE <= level < 100:
        return float(f"{level / 100:.15g}")
    if not 0 < level < 1:
        raise SheetfitError("reports.bad_confidence", level=level)
    return level


def alpha_of(level: float) -> float:
    """One minus a confidence level, without the rounding error of the subtraction."""
    return float(f"{1 - level:.12g}")


def _number(name: str, value: object) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise SheetfitError("reports.not_a_number", name=name, value=repr(value))
    return float(value)


def _numbers(name: str, value: object) -> list[float]:
    items = split_numbers(value) if isinstance(value, str) else value
    numbers = [_number(name, item) for item in items] if isinstance(items, Iterable) else []
    if not numbers:
        raise SheetfitError("reports.not_numbers", name=name, value=repr(value))
    return numbers


def _fraction(name: str, value: object) -> float:
    if not 0 < (fraction := _number(name, value)) < 1:
        raise SheetfitError("reports.not_a_fraction", name=name, value=fraction)
    return fraction


def _count(name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise SheetfitError("reports.not_a_count", name=name, value=repr(value))
    return int(value)


def _variances(name: str, value: object) -> list[float]:
    variances = _numbers(name, value)
    if len(variances) != 2 or min(variances) <= 0:
        raise SheetfitError("reports.bad_variances")
    return variances


def _bins(name: str, value: object) -> object:
    """A histogram's limits in order, or else the name of the cells that hold them."""
    if isinstance(value, Address) or (isinstance(value, str) and split_numbers(value) is None):
        return value
    return sorted(_numbers(name, value))


def _criterion(name: str, value: object) -> str:
    if (criterion := str(value).strip().lower()) not in ("aic", "bic"):
        raise SheetfitError("terms.bad_criterion", value=str(value))
    return criterion


def _settings(name: str, value: object) -> list[str]:
    """Each setting as the text NAME=VALUE, in the order given."""
    if isinstance(value, Mapping):
        # With an exponent, no locale takes the point of 1.234 for a thousands separator.
        texts = (f"{v:.16E}" if isinstance(v, float) and v % 1 else v for v in value.values())
        return [f"{key}={text}" for key, text in zip(value, texts)]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return [str(value)]


def _flag(help: str) -> Option:
    return Option(False, "flag", help, check=lambda _, value: bool(value))


class ReportOptions(TypedDict, total=False):
    """The options that all reports share: how the data are read, and where the report goes."""

    labels: Annotated[
        bool | None,
        Option(None, "switch", "Whether each range begins with its name; else the cells show it."),
    ]
    exclude: Annotated[
        str | int | Iterable[int | str],
        Option((), "texts", "Sheet rows to leave out: 5,7-9.", "ROWS"),
    ]
    sheet: Annotated[
        str | None, Option(None, "text", "The sheet that the data are on; else all are searched.")
    ]
    language: Annotated[str, Option("en", "text", "Of the report: en, nb or zh-TW.")]
    to: Annotated[
        str | bool | None,
        Option(None, "text", "Where the report goes; else on a new sheet.", "SHEET!A1"),
    ]
    values: Annotated[bool, _flag("Write constants, and not live formulas.")]
    overwrite: Annotated[bool, _flag("Let a report cover occupied cells.")]


class FitOptions(ReportOptions, total=False):
    """The options of `regress` that apply to each fit."""

    intercept: Annotated[bool, Option(True, "switch", "Without one, the constant is zero.")]
    confidence: Annotated[
        float, Option(0.95, "number", "The level of intervals: 0.95 or 95.", check=confidence_level)
    ]
    residuals: Annotated[bool, _flag("Add the residual output.")]
    probability: Annotated[bool, _flag("Add the probability output.")]
    plots: Annotated[bool, _flag("Add residual, line fit and normal probability plots.")]
    diagnostics: Annotated[bool, _flag("Check the model's assumptions.")]
    predict: Annotated[
        Points,
        Option((), "texts", "Estimate y at X, or at a range; for several, 10;3.", "X"),
    ]
    solve: Annotated[
        Points,
        Option((), "texts", "Find the x of a reading, replicates 2;3, or a range.", "Y"),
    ]
    replicates: Annotated[
        int, Option(1, "integer", "Each Y to solve for is the mean of N readings.", "N", _count)
    ]
    model: Annotated[
        str,
        Option("linear", "text", "linear, exponential, logarithmic, power, poly:N, logit, compare"),
    ]
    category: Annotated[
        Variables, Option((), "texts", "An --x of numbers that stand for categories.", "DATA")
    ]
    lag: Annotated[
        Settings, Option((), "texts", "Add a column's value N rows earlier.", "DATA=N", _settings)
    ]
    weights: Annotated[
        Variables | None, Option(None, "text", "Weigh each row by this: =1/Dose^2.", "TERM")
    ]
    robust: Annotated[bool, _flag("Give standard errors that allow unequal spread (HC3).")]
    select: Annotated[
        str | None, Option(None, "text", "Choose among the terms.", "[aic|bic]", _criterion)
    ]
    season: Annotated[
        int | None, Option(None, "integer", "Fit a trend and a season of N periods.", "N", _count)
    ]
    ahead: Annotated[int | None, Option(None, "integer", "Forecast N periods.", "N", _count)]
    curve: Annotated[
        str | None, Option(None, "text", "Fit a named curve, or a formula.", "NAME|=FORMULA")
    ]
    start: Annotated[
        Settings, Option((), "texts", "A parameter's starting value.", "NAME=VALUE", _settings)
    ]
    explain: Annotated[bool, _flag("Show the working, and what the figures mean.")]


class RegressionOptions(FitOptions, total=False):
    """The options of `regress`."""

    by: Annotated[Variables | None, Option(None, "text", "Make one fit for each group.", "DATA")]


class AnalysisOptions(ReportOptions, total=False):
    """The options of `analyze`. Each tool in analysis/tools.py lists those that it takes."""

    grouped_by: Annotated[
        str | None, Option(None, "text", "How the variables lie.", "[columns|rows]")
    ]
    alpha: Annotated[
        float, Option(0.05, "number", "The level of significance; else 0.05.", check=_fraction)
    ]
    difference: Annotated[
        float, Option(0.0, "number", "The hypothesized mean difference; else 0.", check=_number)
    ]
    variances: Annotated[Numbers, Option((), "text", "The two known variances.", "A,B", _variances)]
    confidence: Annotated[
        float | None,
        Option(None, "number", "Add the mean's margin at this level.", check=confidence_level),
    ]
    largest: Annotated[int | None, Option(None, "integer", "Add the Kth largest.", "K", _count)]
    smallest: Annotated[int | None, Option(None, "integer", "Add the Kth smallest.", "K", _count)]
    bins: Annotated[
        Numbers | Address,
        Option((), "text", "Upper limits: cells, or a list such as 10,20,30.", "DATA", _bins),
    ]
    cumulative: Annotated[bool, _flag("Add the cumulative percentage.")]
    pareto: Annotated[bool, _flag("Add the bins in order of frequency.")]
    chart: Annotated[bool, _flag("Add a chart to the sheet.")]
    rows_per_sample: Annotated[
        int | None,
        Option(None, "integer", "For replication; else as the row labels show.", check=_count),
    ]
    interval: Annotated[
        int, Option(3, "integer", "How many values are averaged; else 3.", check=_count)
    ]
    damping: Annotated[
        float, Option(0.3, "number", "The weight of the last forecast; else 0.3.", check=_fraction)
    ]
    standard_errors: Annotated[bool, _flag("Add the forecasts' standard errors.")]


Options = TypeVar("Options", bound=ReportOptions)


@cache
def declared(kind: type) -> dict[str, Option]:
    """The options of a kind of report by name: its own, and then the shared ones."""
    hints = get_type_hints(kind, include_extras=True)
    names = sorted(hints, key=lambda name: name in ReportOptions.__annotations__)
    return {name: hints[name].__metadata__[0] for name in names}


def with_defaults(kind: type[Options], given: Mapping[str, object]) -> Options:
    """Every option of a kind of report: checked where it is given, and else its default."""
    options = declared(cast(type, kind))
    values = {name: option.default for name, option in options.items()}
    for name, value in given.items():
        if name not in options:
            raise SheetfitError("reports.unknown_option", name=name, known=", ".join(options))
        if value is not None:
            check = options[name].check
            values[name] = check(name, value) if check else value
    return cast(Options, values)


def own_options(options: ReportOptions) -> dict[str, object]:
    """The options that are particular to the kind of report, which a workbook stores."""
    shared = declared(ReportOptions)
    return {name: value for name, value in options.items() if name not in shared}
