"""Gradescope's results.json."""

import orjson

from sheetfit.grading.scoring.marks import Grades, Mark, SubmissionResult, best_of
from sheetfit.grading.scoring.wording import Words


def gradescope_files(grades: Grades, students: int, words: Words) -> dict[str, bytes]:
    """The results.json files by path: one for a single student, or one for each submission.

    `students` is how many the files are known to come from. One may have handed in several.
    """
    results, chosen = grades.submissions, {}
    if students <= 1:
        best = best_of(results)
        unknown = [result for result in results if result.score is None]
        chosen["results.json"] = unknown[0] if unknown and best.score != best.max_score else best
    if students > 1 or sum(not result.error for result in results) > 1:
        chosen |= {f"gradescope/{result.stem}/results.json": result for result in results}
    return {
        name: orjson.dumps(_results(result, words), option=orjson.OPT_INDENT_2)
        for name, result in chosen.items()
    }


def _results(result: SubmissionResult, words: Words) -> dict[str, object]:
    waiting = words("waiting", count=len(result.to_review)) if result.to_review else ""
    score = {} if result.score is None else {"score": result.score}
    return {
        **score,
        "output": " ".join(filter(None, (result.error, waiting, result.comment))),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "tests": [_test(number, mark) for number, mark in enumerate(result.items, 1)],
    }


def _test(number: int, mark: Mark) -> dict[str, object]:
    return {
        "name": f"{mark.title} ({mark.key})" if mark.title else mark.key,
        "number": str(number),
        "score": mark.points,
        "max_score": mark.max_points,
        "status": "passed" if mark.points >= mark.max_points else "failed",
        "output": "\n".join(filter(None, (mark.feedback, mark.solution))),
        "tags": list(filter(None, (mark.verdict, mark.mistake))),
    }
