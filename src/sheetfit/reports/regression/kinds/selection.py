"""The choice of a subset of the predictors, and the regression on the one that is chosen."""

from collections.abc import Callable, Iterator, Sequence
from math import isnan
from typing import NamedTuple, cast

from sheetfit.data.dataset.observations import Observations
from sheetfit.errors import SheetfitError
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import (
    POSITIVE,
    STATISTIC,
    Block,
    Cell,
    Figure,
    Lane,
    Paragraph,
    Report,
    ReportTable,
)
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.options import Points, RegressionOptions
from sheetfit.reports.regression.headline import linear_headline
from sheetfit.reports.regression.kinds.common import watching, wording
from sheetfit.reports.regression.linear_kind import LinearKind
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import Key, RegressionModel
from sheetfit.reports.regression.points import Point, PointReader
from sheetfit.reports.regression.report import describe, linear_blocks
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.stats.subsets import MOST_FOR_ALL_SUBSETS, Criterion, Subset, rank_subsets
from sheetfit.values import Error

_SHOWN = 10  # subsets
_FIGURES = ("parameters", "aic", "bic", "adjusted_r_squared", "leave_one_out")


class RankedSubset(NamedTuple):
    """A subset of the predictors, with the figures of its fit."""

    terms: list[str]
    parameters: int  # with the intercept
    aic: float
    bic: float
    adjusted_r_squared: float
    leave_one_out: float | None  # the root mean square error; None if a point cannot be left out


class SelectionModel(RegressionModel):
    """The regression on the best subset, in the rows that are complete for every candidate."""

    def __init__(
        self,
        data: Observations,
        options: RegressionOptions,
        locale: str | None,
        date1904: bool,
        keys: Sequence[Key] = (),
        bases: Sequence[str | None] = (),
    ) -> None:
        """`keys` and `bases` are not used, as they were of the subset that was chosen then."""
        plain: RegressionOptions = {"predict": (), "solve": (), "robust": False}
        full = RegressionModel(data, options | plain, locale, date1904)
        groups = _groups(full)
        columns = [
            [t.place for t in full.terms if t.predictor in group] for group in groups.values()
        ]
        criterion = cast(Criterion, options["select"])
        self.ranking = rank_subsets(
            full.response, full.matrix, columns, full.const, criterion, _SHOWN, data.weights
        )
        self.candidates = list(groups)
        self.subsets = [_named(subset, self.candidates) for subset in self.ranking.subsets]
        self.chosen = next(subset.terms for subset in self.subsets if subset.terms)
        self.full_reader = full.reader
        self.named_points, _ = _named_points(full.reader, options["predict"])
        places = sorted(place for name in self.chosen for place in groups[name])
        options = options | {"predict": self.named_points or options["predict"]}
        super().__init__(_with_predictors(data, places), options, locale, date1904)


class SelectionResult(RegressionResult):
    """The fit of the chosen subset. `subsets` has the ten best, with the best first."""

    def __init__(
        self, model: SelectionModel, describe: Callable[[], Report], inputs: Snapshot
    ) -> None:
        super().__init__(model, describe, inputs)
        self.subsets, self.chosen = model.subsets, model.chosen
        self._full_reader = model.full_reader

    def _points(self, given: Points) -> tuple[list[Point], bool]:
        """The points, from values for every candidate or for the chosen ones."""
        named, is_one = _named_points(self._full_reader, given)
        return (super()._points(named)[0], is_one) if named else super()._points(given)


class SelectionKind(LinearKind):
    """Least squares on the subset of the predictors that AIC or BIC prefers."""

    model = SelectionModel

    def describe(self, model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
        selection = cast(SelectionModel, model)
        report = describe(
            model, links, [*_ranking(selection), *linear_blocks(model, links)], choice
        )
        report = linear_headline(report, model)
        stored = report.recipe.options
        labels = [x.label for x in model.inputs.predictors]
        points = selection.named_points or [dict(zip(labels, p)) for p in model.new_points]
        stored = {**stored, "options": {**stored["options"], "predict": points}}
        facts = {**report.facts, "select": model.options["select"], "chosen": selection.chosen}
        report = report._replace(recipe=report.recipe._replace(options=stored), facts=facts)
        return watching(report, model.data.given)

    def result(
        self, model: RegressionModel, report: Callable[[], Report], inputs: Snapshot
    ) -> SelectionResult:
        return SelectionResult(cast(SelectionModel, model), report, inputs)


def _groups(model: RegressionModel) -> dict[str, list[int]]:
    """The places of the predictors that go in or out together, by their name.

    A category is one predictor, but its product with a number is one for each of its values.
    """
    groups: dict[str, list[int]] = {}
    for place, (label, variable) in enumerate(zip(model.labels, model.data.predictors)):
        is_formula = variable.term is not None and bool(variable.term.formula)
        name = label.partition(": ")[0] if is_formula else label
        if name in groups and not is_formula:  # two columns under one header
            name = str(variable)
        groups.setdefault(name, []).append(place)
    return groups


def _named(subset: Subset, names: Sequence[str]) -> RankedSubset:
    error = None if isnan(subset.leave_one_out) else subset.leave_one_out
    return RankedSubset([names[member] for member in subset.members], *subset[1:5], error)


def _named_points(reader: PointReader, given: Points) -> tuple[list[dict[str, object]], bool]:
    """Points by name, and whether one was given by itself; none unless they have every x."""
    try:
        points, is_one = reader.points(given)
    except SheetfitError:  # they may have values for the chosen ones alone
        return [], False
    return [dict(zip((x.label for x in reader.predictors), point)) for point in points], is_one


def _with_predictors(data: Observations, places: list[int]) -> Observations:
    """The same rows with only some of their predictors, and the notes that still apply."""
    predictors = [data.predictors[place] for place in places]
    named = {(variable.address, variable.name) for variable in predictors}
    notes = [n for n in data.notes if n.kind != "categories" or (n.addresses[0], n.name) in named]
    return data._replace(predictors=predictors, x=data.x[:, places], notes=notes)


def _ranking(model: SelectionModel) -> Iterator[Block]:
    """The table of the best subsets, and what was chosen."""
    words, own, criterion = model.words, wording(model), str(model.options["select"]).upper()
    rows = [_row(own, rank, subset) for rank, subset in enumerate(model.subsets, 1)]
    head = [words("rank"), *map(own, _FIGURES[:3]), words("adjusted_r_squared")]
    head += [own("leave_one_out"), own("subset_terms")]
    title, fields = own("ranked_by", criterion=criterion), ("rank", *_FIGURES, "terms")
    yield ReportTable("selection", rows, head, title, Lane.BESIDE, fields=fields)
    left = [name for name in model.candidates if name not in model.chosen]
    names = {"criterion": criterion, "kept": own.listing(model.chosen)}
    if not model.subsets[0].terms:
        verdict = own("chosen_none", **names)
    elif left:
        verdict = own("chosen", left=own.listing(left), **names)
    else:
        verdict = own("chosen_all", criterion=criterion)
    search = "all_subsets" if model.ranking.is_exhaustive else "stepwise"
    searched = own(search, count=model.ranking.compared, most=MOST_FOR_ALL_SUBSETS)
    yield Paragraph("selection_in_words", [verdict, searched, own("flatters")], gap=0)


def _row(words: ReportWording, rank: int, subset: RankedSubset) -> list[Cell]:
    error = subset.leave_one_out
    return [
        Figure(rank, centred=True),
        Figure(subset.parameters, centred=True),
        Figure(subset.aic, number_format="0.00"),
        Figure(subset.bic, number_format="0.00"),
        Figure(subset.adjusted_r_squared, number_format=STATISTIC, centred=True),
        Error.NA if error is None else Figure(error, number_format=POSITIVE, centred=True),
        words("comma").join(subset.terms) or words("no_terms"),
    ]
