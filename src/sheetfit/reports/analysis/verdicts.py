"""A test's outcome in words, which also tell its level: the ToolPak's tables do not."""

from sheetfit.reports.analysis.study import Study
from sheetfit.reports.model.sentences import Sentence, choice


def verdict(study: Study, claim: str, p: str, two_tailed: bool = False) -> Sentence:
    words, alpha = study.words, study.settings.alpha
    figure = words.sentence("two_tailed", p=words.p_value(p)) if two_tailed else words.p_value(p)
    fields = {"claim": words(f"claim_{claim}"), "p": figure, "level": words.shown(100 * alpha)}
    return choice(
        (f"{p}<{alpha:.12G}", words.sentence("shown", **fields)),
        otherwise=words.sentence("not_shown", **fields),
    )
