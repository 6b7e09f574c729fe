"""The model of a logistic regression: its two outcomes, and its estimates."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from itertools import compress

import numpy as np

from sheetfit.data.dataset.observations import Observations
from sheetfit.errors import SheetfitError
from sheetfit.reports.model.sentences import literal
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.model import Key, RegressionModel
from sheetfit.stats.logit import LogitEstimates, Separation, fit_logit
from sheetfit.stats.nonlinear import NotConverged

# The words for the event that the alphabet does not put after their opposites, as it does "yes".
_EVENTS = ("ja", "sann", "bestått", "dead", "died", "default", "defaulted", "churn", "churned")


class LogitModel(RegressionModel):
    """A logit model. The event is the larger of two numbers, or the later of two texts."""

    def __init__(
        self,
        data: Observations,
        options: RegressionOptions,
        locale: str | None,
        date1904: bool,
        keys: Sequence[Key] = (),
        bases: Sequence[str | None] = (),
    ) -> None:
        super().__init__(data, options | {"model": "linear"}, locale, date1904, keys, bases)
        self.options = options

    def _estimate(self) -> None:
        self._check_data()
        self._find_outcomes()
        self.design = self._design()
        self.kept = list(compress(self.terms, self.design.kept))
        self.dropped = list(compress(self.terms, ~self.design.kept))
        self.estimates = self._maximise()
        self.fit = partial(copy, self.estimates)  # type: ignore[arg-type]

    @property
    def size(self) -> int:
        """The number of coefficients that are estimated."""
        return len(self.kept) + self.const

    @property
    def takes_y_as_given(self) -> bool:
        return not self.data.response.categories and self.outcomes == ("0", "1")

    @property
    def y_formula(self) -> str:
        """The formula for 1 at the event and 0 at the other outcome, and an error at a third."""
        if not self.data.response.categories:
            other, event = (f"@raw_y={outcome}" for outcome in self.outcomes)
        elif tuple(map(str.upper, self.outcomes)) == ("FALSE", "TRUE"):
            # As text, TRUE is in the language of the user's Excel.
            other, event = (
                f'OR(INDEX(source_y,@place)={v},@raw_y="{v}")' for v in ("FALSE", "TRUE")
            )
        else:
            other, event = (f'@raw_y&""={literal(outcome).formula}' for outcome in self.outcomes)
        return f"IF({event},1,IF({other},0,#VALUE!))"

    def _find_outcomes(self) -> None:
        """Name the two outcomes, with the event last, and code y as 0 and 1."""
        y, names = self.data.y, self.data.response.categories
        values = [y.min(), y.max()]
        if not ((y == values[0]) | (y == values[1])).all():
            raise SheetfitError(
                "fitting.not_binary", y=str(self.data.response), count=len(np.unique(y))
            )
        if names:
            values.sort(key=lambda v: (names[int(v)].lower() in _EVENTS, names[int(v)].lower()))
        other, event = (names[int(value)] if names else f"{value:.15G}" for value in values)
        self.outcomes = other, event
        self.response = (y == values[1]).astype(float)

    def _maximise(self) -> LogitEstimates:
        try:
            return fit_logit(self.response, self.design.factored)
        except NotConverged:
            raise SheetfitError("fitting.logit_not_converged") from None
        except Separation as found:
            terms = [self.terms[column] for column in found.columns]
            if found.alone:
                names = ", ".join(term.name for term in terms)
                raise SheetfitError("fitting.separation", names=names, y=self.y_label) from None
            names = ", ".join(dict.fromkeys(self.labels[term.predictor] for term in terms))
            raise SheetfitError("fitting.joint_separation", names=names, y=self.y_label) from None
