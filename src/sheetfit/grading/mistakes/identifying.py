"""Trying the known mistakes on a wrong answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import chain, islice, tee

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.formula.tree import Node, transform
from sheetfit.grading.answer_key.cases import Case
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Thing
from sheetfit.grading.mistakes import of_ranges, of_statistics  # noqa: F401  they declare
from sheetfit.grading.mistakes.declaring import REPAIRS, RESULTS, REWRITES, SAMPLES, Facts
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.grading.workbook.indexed import Edits
from sheetfit.grading.workbook.scenario import Scenario, Trials
from sheetfit.grading.workbook.tolerance import Tolerance, agree, varies
from sheetfit.values import BLANK, Boxed, Ints, is_number

_FORMULAS_PER_COST, _CELLS_PER_COST = 8, 10_000  # that take as long as one small variant
_FEWEST_SAMPLED = 5  # points; with fewer, a shortened sample fits by accident
_MOST_VARIANTS = 24  # of each mistake
_MOST_WORK = 2_000  # variants for one submission, of which a long or large one counts more


# A mistake, and the values that go with it. A trial is worked out only when it is asked for.
Variants = Iterator[tuple[str, Iterable[Boxed]]]


class MistakeFinder:
    """Names the known mistake that explains an answer, within a budget of calculations."""

    def __init__(
        self, case: Case, scenario: Scenario, lines: list[Address], as_numbers: Trials | None
    ) -> None:
        """`as_numbers` are the data with no number stored as text, if they have any such."""
        self._case, self._scenario, self._lines, self._as_numbers = (
            case,
            scenario,
            lines,
            as_numbers,
        )
        # Seeking answers by their mistakes must not use up what naming the mistakes needs.
        self._work_left = dict.fromkeys((False, True), _MOST_WORK)

    def name(
        self, item: Item, answer: Ints, tolerance: Tolerance, fully: bool = True
    ) -> str | None:
        """The mistake that explains the answer. Its formulas are rewritten only if `fully`."""
        given, formulas = self._scenario.values[:, answer], self._scenario.chain(answer).formulas
        right = self._case.right(item)
        if not varies(given) and varies(right) and not agree(given[:1], right[:1], tolerance):
            given = given[:1]  # it is typed

        def is_right(trials: Iterable[Boxed]) -> bool:
            return _agree(
                trials, list(self._case.rights(item)), partial(agree, tolerance=tolerance)
            )

        def is_given(trials: Iterable[Boxed]) -> bool:
            return _agree(trials, [given], lambda made, own: agree(own, made, tolerance))

        attempts = chain(
            ((*variant, is_right) for variant in self._repaired(answer, formulas)),
            ((*variant, is_given) for variant in self._of_key(item) if is_number(given[0]).any()),
            (
                (*variant, is_right)
                for variant in self._rewritten(item, answer, formulas if fully else [])
            ),
        )
        cells = self._scenario.book.cells.count
        cost = 1 + len(formulas) // _FORMULAS_PER_COST + cells // _CELLS_PER_COST
        with np.errstate(all="ignore"):
            for mistake, trials, accounts_for_it in attempts:
                self._work_left[fully] -= cost
                if self._work_left[fully] < 0:
                    return None
                if accounts_for_it(trials):
                    return mistake
        return None

    def _repaired(self, answer: Ints, formulas: list[Filled]) -> Variants:
        """The answer's values with each repair made to the student's data or formulas."""
        if self._as_numbers and formulas:
            yield "text-numbers", self._scenario.variant(answer, {}, self._as_numbers)
        for mistake, repair in REPAIRS:
            repaired = {
                filled: filled.with_tree(repair(filled, self._lines)) for filled in formulas
            }
            edits = {filled: edit for filled, edit in repaired.items() if edit is not filled}
            alone = [{filled: edit} for filled, edit in islice(edits.items(), _MOST_VARIANTS)]
            for chosen in [edits, *alone] if len(edits) > 1 else alone:
                yield mistake, self._scenario.variant(answer, chosen)

    def _rewritten(self, item: Item, answer: Ints, formulas: list[Filled]) -> Variants:
        """The answer's values with each mix-up undone in the student's formulas."""
        for mistake, edits in _rewrites(formulas, self._facts(item)):
            yield mistake, self._scenario.variant(answer, edits)

    def _of_key(self, item: Item) -> Variants:
        """The key's values with each mistake. Students with the same data share the work."""

        def make() -> Variants:
            mistakes = _mistaken_keys(self._case, item, self._facts(item))
            return _kept((mistake, _kept(trials)) for mistake, trials in mistakes)

        shared = self._case.cached((item, MistakeFinder), make)
        return ((mistake, copy(trials)) for mistake, trials in copy(shared))

    def _facts(self, item: Item) -> Facts:
        return self._case.cached((item, Facts), lambda: _facts_of(self._case, item))


def _facts_of(case: Case, item: Item) -> Facts:
    """The item's facts. Its table is the key's longest, or empty if its columns differ."""
    key = case.key
    series = case.data.series[: len(key.inputs.tables[0])] if key.inputs.tables else []
    table = np.array(series if len({v.shape for v in series}) == 1 else np.zeros((0, 1, 0)))
    used = key.book.chain(item.indexes)
    names = {name for filled in used.formulas for name in trees.functions(filled.tree)}
    if (used.reads & key.book.in_block).any():
        names.add("T.DIST")  # as the block's p-values are calculated
    points = int(is_number(table[:, 0]).all(0).sum())
    return Facts(points, max(len(table) - 1, 1), frozenset(names), table)


def _mistaken_keys(case: Case, item: Item, facts: Facts) -> Variants:
    """The item's values with each mistake made in the key's result, formulas or data."""
    key = case.key
    for mistake, result in RESULTS:
        yield from ((mistake, values) for values in result(case.right(item), facts))
    originals = {
        key.normalised.get(f, f): f for f in key.book.chain(item.indexes, key.normalised).formulas
    }
    rewrites = key.cached((item, Facts), lambda: list(_rewrites(list(originals), facts)))
    for mistake, edits in rewrites:
        edits = {originals[filled]: edit for filled, edit in edits.items()}
        yield mistake, case.variant(item, edits, case.data)
    if facts.points < _FEWEST_SAMPLED:
        return
    for mistake, sample in SAMPLES:
        for table in sample(facts.table):
            series = [*np.where(is_number(table), table, BLANK), *case.data.series[len(table) :]]
            yield mistake, case.variant(item, {}, case.data._replace(series=series))


def _rewrites(formulas: Sequence[Filled], facts: Facts) -> Iterator[tuple[str, Edits]]:
    """Each mistake made in one place at a time, and then in all at once."""
    for mistake, rewrite in REWRITES:
        options = partial(rewrite, facts=facts)  # type: ignore[call-arg]
        trials = ((f, tree) for f in formulas for tree in trees.variations(f.tree, options))
        places = list(islice(trials, _MOST_VARIANTS))
        yield from ((mistake, {filled: filled.with_tree(tree)}) for filled, tree in places)
        if len(places) > 1:
            yield mistake, {f: f.with_tree(_everywhere(f.tree, options)) for f in formulas}


def _everywhere(tree: Node, options: Callable[[Node], Iterator[Node]]) -> Node:
    return transform(tree, lambda node: next(options(node), node))


def _agree(
    trials: Iterable[Boxed], targets: list[Boxed], same: Callable[[Boxed, Boxed], bool]
) -> bool:
    """Whether they equal one of the targets, with no more trials than it takes to tell."""
    seen: list[Boxed] = []
    for values in islice(trials, len(targets[0])):
        seen.append(values)
        if not is_number(seen[0]).any():
            return False
        if not any(same(np.array(seen), target[: len(seen)]) for target in targets):
            return False
    return True


def _kept(things: Iterable[Thing]) -> Iterator[Thing]:
    """A lazy iterator of which each `copy` starts anew, with nothing calculated twice."""
    return tee(things, 1)[0]
