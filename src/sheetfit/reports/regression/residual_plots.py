"""The plots that go with the diagnostics."""

from collections.abc import Iterator
from math import ceil, log2

import numpy as np

from sheetfit.reports.model.description import (
    Block,
    Curve,
    Figure,
    Lane,
    Plot,
    ReportTable,
    labelled,
)
from sheetfit.reports.regression.model import RegressionModel

_MOST_JOINED = 200  # lines between more points would hide them


def residual_plots(model: RegressionModel) -> Iterator[Block]:
    """The residuals' histogram (with Sturges' number of bins), and three scatter plots of them."""
    words, bins = model.words, ceil(log2(model.points)) + 1
    residuals, predicted = words("residuals"), words("predicted", y=model.y_name)
    ends = {"lowest": "MIN(residual)", "bin_width": f"(MAX(residual)-lowest)/{bins}"}
    yield ReportTable("bins", labelled(words, ends), lane=Lane.WORKING, ruled=False)
    places = "1-INT(LOG10(bin_width+(bin_width=0)))"
    # The limits are raised a hair, so that rounding does not decide for a residual on one.
    limits = "lowest+bin_width*(bin[:-1]+1E-9)"
    row = [
        Figure(np.arange(1, bins + 1), "bin"),
        Figure(f"ROUND(lowest+bin_width*(@bin-0.5+1E-9),{places})", "bin_middle", bins),
        Figure(f"FREQUENCY(residual,{limits})", "frequency", bins, array=True),
    ]
    head = [None, words("bin_middle"), words("frequency")]
    yield ReportTable("histogram", [row], head, words("histogram"), Lane.WORKING)
    curves = [Curve(words("frequency"), "bin_middle", "frequency")]
    yield Plot(
        "residual_histogram", "column", curves, words("histogram"), residuals, words("frequency")
    )
    curves = [Curve(residuals, "fitted", "residual")]
    yield Plot("against_fitted", "scatter", curves, words("pattern"), predicted, residuals)
    curves = [
        Curve(
            residuals, "observation", "residual", "both" if model.points <= _MOST_JOINED else None
        )
    ]
    yield Plot("in_order", "scatter", curves, words("order"), words("observation"), residuals)
    curves = [Curve(words("standardised"), "leverage", "standardised")]
    yield Plot(
        "influence", "scatter", curves, words("unusual"), words("leverage"), words("standardised")
    )
