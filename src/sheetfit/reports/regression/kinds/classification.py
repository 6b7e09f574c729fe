"""How well a logit fit tells its outcomes apart: the classification table and the ROC curve."""

from collections.abc import Iterator

import numpy as np

from sheetfit.reports.model.description import (
    PERCENT,
    STATISTIC,
    Block,
    Cells,
    Curve,
    Figure,
    Lane,
    Plot,
    ReportTable,
)
from sheetfit.reports.model.sentences import ReportWording

_MOST_CUTOFFS = 200  # of the ROC curve; its area counts every point all the same
_DECIMALS = 11  # log odds that differ by less are tied, whichever program rounded them


def classification(words: ReportWording, outcomes: tuple[str, str]) -> Iterator[Block]:
    """The confusion table at a cutoff that the user may type over; then accuracy and AUC."""
    predicts_one = f"(score>ROUND(LN(cutoff/(1-cutoff)),{_DECIMALS}))"
    rows: Cells = [
        [
            words("observed_as", value=outcomes[0]),
            Figure("observations-events-false_positives", "true_negatives"),
            Figure(f"SUMPRODUCT((1-y)*{predicts_one})", "false_positives"),
        ],
        [
            words("observed_as", value=outcomes[1]),
            Figure("events-true_positives", "false_negatives"),
            Figure(f"SUMPRODUCT(y*{predicts_one})", "true_positives"),
        ],
    ]
    head = [None, *(words("predicted_as", value=outcome) for outcome in outcomes)]
    fields = ("observed", "predicted_0", "predicted_1")
    title = words("classification")
    yield ReportTable("classification", rows, head, title, Lane.BESIDE, fields=fields)
    shares = {
        "accuracy": "(true_positives+true_negatives)/observations",
        "sensitivity": "true_positives/events",
        "specificity": "true_negatives/(observations-events)",
    }
    # The area is the Mann-Whitney statistic of the ranks.
    area = "(SUMPRODUCT(y,rank)-events*(events+1)/2)/events/(observations-events)"
    rows = [[words("cutoff"), Figure([0.5], "cutoff", is_input=True)]]
    rows += [[words(name), Figure(f, name, number_format=PERCENT)] for name, f in shares.items()]
    rows.append([words("auc"), Figure(area, "auc", number_format=STATISTIC)])
    yield ReportTable("performance", rows, lane=Lane.BESIDE)


def roc(words: ReportWording, points: int) -> Iterator[Block]:
    """The ROC curve and its chart. Each row takes as ones the points at or above a cutoff."""
    places = np.linspace(points, 1, min(points, _MOST_CUTOFFS)).round()
    height, reached = len(places), "(score>=INDEX(rising,@roc_place))"
    first = [None, Figure(1, "roc_cutoff"), Figure(0, "roc_x"), Figure(0, "roc_y")]
    rest = [
        Figure(places, "roc_place"),
        Figure(probability_of("INDEX(rising,@roc_place)"), "roc_cutoff", height),
        Figure(f"SUMPRODUCT((1-y)*{reached})/(observations-events)", "roc_x", height),
        Figure(f"SUMPRODUCT(y*{reached})/events", "roc_y", height),
    ]
    rates = words("false_positive_rate"), words("true_positive_rate")
    head = [words("rank_of_cutoff"), words("cutoff"), *rates]
    fields = ("rank", "cutoff", "false_positive_rate", "true_positive_rate")
    yield ReportTable(
        "roc", [first, rest], head, words("roc"), Lane.DETAILS, fields=fields, is_plotted=True
    )
    yield ReportTable(
        "chance", [[Figure([0.0, 1.0], "guess")]], [words("chance")], "", Lane.WORKING, beside=True
    )
    curves = [
        Curve(words("this_model"), "roc_x", "roc_y", "line"),
        Curve(words("chance"), "guess", "guess", "dashed"),
    ]
    yield Plot("roc_plot", "scatter", curves, words("roc"), *rates, wide=True)


def ranks(words: ReportWording, points: int) -> ReportTable:
    """Each point's rank by its log odds, with ties averaged.

    RANK.AVG would take the square of the points. Two binary searches find the ends of a tie.
    """
    ends = "MATCH(@score,rising,1)+observations+1-MATCH(-@score,negated,1)"
    row = [
        Figure(np.arange(1, points + 1), "position"),
        Figure(f"ROUND(@log_odds,{_DECIMALS})", "score", points),
        Figure("SMALL(score,position)", "rising", points, array=True),
        Figure("-INDEX(rising,observations+1-@position)", "negated", points),
        Figure(f"({ends})/2", "rank", points),
        Figure("@y*@position", "event_place", points),
    ]
    head = [None, *map(words, ("log_odds", "rising", "negated", "mean_rank", "events"))]
    return ReportTable("ranks", [row], head, words("ranks"), Lane.WORKING, beside=True)


def probability_of(log_odds: str) -> str:
    """The formula for the probability at some log odds. EXP overflows a little past 700."""
    return f"1/(1+EXP(MIN(-({log_odds}),700)))"
