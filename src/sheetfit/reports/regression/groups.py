"""The fits of one y in each group of rows, found for many groups at a time."""

from itertools import compress

import numpy as np

from sheetfit.data.dataset.observations import Observations
from sheetfit.data.dataset.term_formulas import as_typed
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.reports.model.linked_copies import holds_dates
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.model import HIGHEST_LEVERAGE, LARGEST_VALUE, RegressionModel
from sheetfit.reports.rendering.cells import date_text
from sheetfit.stats.estimates import BatchEstimates, LinearDesign
from sheetfit.values import Ints, Mask

Group = str | float | None  # its name; None where the rows are not grouped


class PooledModel(RegressionModel):
    """The terms of all the groups together, which are not themselves fitted."""

    def _estimate(self) -> None:
        self.kept, self.dropped = self.terms, []


class GroupedRows:
    """The rows of one y in groups. The pooled model has each group's points one after another."""

    def __init__(
        self, data: Observations, options: RegressionOptions, locale: str | None, date1904: bool
    ) -> None:
        self._settings = options, locale, date1904
        self._unobserved = data.unobserved
        self.names, self._codes = _groups(data)
        order = np.argsort(self._codes[data.used + data.start], kind="stable")
        self.pooled = PooledModel(data.subset(order, data.unobserved[:0]), *self._settings)
        self.counts = np.bincount(self._codes[data.used + data.start], minlength=len(self.names))
        self.starts = self.counts.cumsum() - self.counts
        self.refusals: dict[int, Message] = {}
        self.remarks: dict[int, str] = {}  # on those that are fitted without some terms

    def observations(self, group: int) -> Observations:
        """One group's rows."""
        points = np.arange(self.counts[group]) + self.starts[group]
        if not len(points):
            raise SheetfitError("terms.no_rows")
        unobserved = self._unobserved[self._codes[self._unobserved] == group]
        data = self.pooled.data.subset(points, unobserved)
        data.refuse_undefined()
        return data

    def _refuse(self, group: int, refusal: SheetfitError) -> None:
        """Note why a group is not fitted, without the ranges that all groups share."""
        self.refusals[group] = refusal.message
        if refusal.code == "reports.too_few_rows":
            counts = {"fewest": refusal.fields["fewest"], "rows": int(self.counts[group])}
            self.refusals[group] = Message("terms.too_few_in_group", **counts)

    def _remark_on(self, group: int, model: RegressionModel) -> None:
        """Note the terms that a group's model lacks, and any base category of its own."""
        words, kept = model.words, {term[1:] for term in model.kept}
        remarks = [
            words("note_categories", name=label, detail=base)
            for label, base, usual in zip(model.labels, model.bases, self.pooled.bases)
            if base != usual
        ]
        if lacking := [term.name for term in self.pooled.terms if term[1:] not in kept]:
            remarks.insert(0, words("not_estimated", terms=words.listing(lacking)))
        if remarks:
            self.remarks[group] = words("space").join(remarks)


class GroupFits(GroupedRows):
    """The linear fits of one y.

    `is_estimated` and the `estimates` have a row for each group, and the intercept first.
    """

    def __init__(
        self, data: Observations, options: RegressionOptions, locale: str | None, date1904: bool
    ) -> None:
        super().__init__(data, options, locale, date1904)
        groups, width = len(self.names), len(self.pooled.terms) + 1
        self.is_estimated = np.zeros((groups, width), bool)
        self.estimates = BatchEstimates(
            *np.full((2, groups, width), np.nan), *np.full((3, groups), np.nan)
        )
        for count in np.unique(self.counts[self.counts > width - 1 + options["intercept"]]):
            self._fit_together(np.flatnonzero(self.counts == count))
        for group in np.flatnonzero(~self.is_estimated.any(axis=1)).tolist():
            self._fit_alone(group)

    def model(self, group: int) -> RegressionModel:
        """One group's own model. Making it refuses what cannot be fitted."""
        return RegressionModel(self.observations(group), *self._settings)

    @np.errstate(all="ignore")
    def _fit_together(self, groups: Ints) -> None:
        """Fit groups of one size in a batch, but for those that have any fault."""
        model, robust = self.pooled, self.pooled.options["robust"]
        points = self.starts[groups, None] + np.arange(self.counts[groups[0]])
        is_usable = np.abs(model.response) < LARGEST_VALUE
        for column in (*model.matrix.T, *model.data.x.T):
            is_usable &= np.abs(column) < LARGEST_VALUE
        if (weights := model.data.weights) is not None:
            is_usable &= np.isfinite(weights) & (weights > 0)
        y = model.response[points]
        is_sound: Mask = is_usable[points].all(axis=1) & (y != y[:, :1]).any(axis=1)
        groups, points, y = groups[is_sound], points[is_sound], y[is_sound]
        if not len(groups):
            return
        x = np.moveaxis(model.matrix.T[:, points], 0, -1)
        design = LinearDesign(x, model.const, None if weights is None else weights[points])
        is_whole = design.kept.all(axis=1)
        if robust:
            is_whole &= design.leverages().max(axis=1) <= HIGHEST_LEVERAGE
        for figures, found in zip(self.estimates, design.fit_each(y, robust)):
            figures[groups[is_whole]] = found[is_whole]
        self.is_estimated[groups[is_whole], not model.const :] = True

    def _fit_alone(self, group: int) -> None:
        """Fit a group that lacks some terms, or note why it cannot be fitted."""
        try:
            model = self.model(group)
        except SheetfitError as refusal:
            self._refuse(group, refusal)
            return
        fit, terms = model.fit(), self.pooled.terms
        places = {term[1:]: term.place + 1 for term in terms}
        own = [0, *(places[term[1:]] for term in model.terms)]
        is_kept = np.append(model.const, fit.kept)
        columns = list(compress(own, is_kept))
        self.is_estimated[group, columns] = True
        coefficients, errors, *sums = self.estimates
        coefficients[group, columns] = fit.coefficients[is_kept]
        errors[group, columns] = fit.standard_errors[is_kept]
        for figures, found in zip(sums, (*fit.anova[:2], fit.df_residual)):
            figures[group] = found
        self._remark_on(group, model)


def _groups(data: Observations) -> tuple[list[Group], Ints]:
    """The groups' names, and the group of each row of the columns, or -1."""
    variable = data.columns.groups
    if variable is None:
        return [None], np.zeros(len(data.given[0].values), np.int64)
    is_known = np.isfinite(variable.values)
    codes = np.where(is_known, variable.values, -1).astype(np.int64)
    names: list[Group] = list(map(as_typed, variable.categories))
    source = data.columns[data.specification.by[0].columns[0]]
    if variable.is_date and holds_dates(source):
        names = [date_text(float(day), data.columns.date1904) for day in variable.categories]
    return names, codes
