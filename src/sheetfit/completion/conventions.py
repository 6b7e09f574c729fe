"""What a sheet means by letters such as a and b, and by labels that books use differently."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from sheetfit.errors import SheetfitError
from sheetfit.formula.tree import Call, Name, Node, Operation, transform, walk
from sheetfit.quantities.expressions import (
    FITTED,
    INTERCEPT,
    SLOPE,
    X,
    Y,
    canonical,
    expression,
    is_variable,
    mean,
)
from sheetfit.quantities.notation import AMBIGUOUS
from sheetfit.quantities.vocabulary import LETTER, fold

_CURVE = re.compile(r"\by\b[^=]{0,6}=.*(?:x\s*\^|\^\s*\(?[\w*]*x|\b(?:ln|log|exp)\b)")
_OF_A_LINE = ("slope", "intercept", "r", "r_squared", "fitted", "predict", "sxy", "b1", "beta1")
_TESTS = ("f", "ms_regression", "standard_error", "df_residual", "significance_f")


class Unsettled(SheetfitError):
    """A label that the sheet does not settle. Its blank is left, with this as the reason."""


class LabelConventions:
    """The meanings of ambiguous names, from all the labels that belong to one table."""

    def __init__(
        self, labels: Sequence[str], read: Callable[[str], list[Node]], predictors: int
    ) -> None:
        self._predictors, self._read = predictors, read
        labels = list(dict.fromkeys(labels))
        readings = list(map(self._readings, labels))
        nodes = [node for parts in readings for part in parts for node in walk(part)]
        self._used = {node.name for node in nodes if isinstance(node, Name | Call)}
        wholes = (part for parts in readings for part in parts)
        self._asked = {node.name for node in wholes if isinstance(node, Name | Call)}
        self._said: dict[str, set[Node]] = {}
        for parts in readings:
            for letter, meaning in self._definitions(parts):
                self._said.setdefault(letter, set()).add(meaning)
        curves = [label for label in labels if _CURVE.search(fold(label))]
        self.curve = curves[0] if curves and not self._said else None

    @property
    def speaks_of_a_line(self) -> bool:
        """True if some label belongs to regression or correlation, and to no other method."""
        return bool(self._said or self._asked.intersection(_OF_A_LINE))

    @property
    def has_equation(self) -> bool:
        return bool(self._said)

    def learn(self, letter: str, meaning: Node) -> None:
        """Take a letter's meaning from the number beside it, which outweighs an equation."""
        self._said[letter] = {meaning}
        partner = {"a": "b", "b": "a"}.get(letter)
        if partner and partner not in self._said and not {"m", "c"} & self._used:
            self._said[partner] = {SLOPE if meaning == INTERCEPT else INTERCEPT}

    def meaning(self, readings: Sequence[Node]) -> Node:
        """The expression that a label asks for: that of its first part that is settled."""
        if Name("rmse") in readings and Name("standard_error") in readings:
            raise Unsettled("completion.divisor")
        refusals = []
        for reading in sorted(readings, key=is_letter):
            try:
                return canonical(transform(transform(reading, self._settled), self._as_fitted))
            except Unsettled as refusal:
                refusals.append(refusal)
        raise refusals[-1]

    def _readings(self, label: str) -> list[Node]:
        """A label's readings. An equation may stand in a sentence: "Use y = ax + b here"."""
        equation = re.search(r"=\s*([^=,;:]*\+[^=,;:]*)", label)
        found = self._read(label)
        words = equation[1].split() if equation else []
        for length in range(len(words), 0, -1):
            sums = [part for part in self._read(" ".join(words[:length])) if _terms(part)[1:]]
            if sums:
                return found + sums
        return found

    def _definitions(self, parts: Sequence[Node]) -> Iterator[tuple[str, Node]]:
        """The letters that one label defines, by an equation, a name or a formula."""
        letters = [part.name for part in parts if isinstance(part, Name) and is_letter(part)]
        for part in parts:
            yield from self._equation(part).items()
            if part in (SLOPE, INTERCEPT):
                yield from ((letter, part) for letter in letters)
            elif letters and isinstance(part, Operation):
                inner = [node for node in walk(part) if isinstance(node, Name) and is_letter(node)]
                if part.symbol == "-" and part.operands[0] == mean(Y) and len(inner) == 1:
                    yield from ((letters[0], INTERCEPT), (inner[0].name, SLOPE))
                elif canonical(part) == expression("sxy/sxx"):
                    yield letters[0], SLOPE

    def _equation(self, part: Node) -> dict[str, Node]:
        """The letters of a linear equation's right side; none if it is something else."""
        found: dict[str, Node] = {}
        for term in _terms(part):
            factors = (
                term.operands if isinstance(term, Operation) and term.symbol == "*" else [term]
            )
            letters = [node.name for node in factors if isinstance(node, Name) and is_letter(node)]
            variables = [node for node in factors if is_variable(node) and node != Y]
            if term == Name("residual"):
                continue
            if len(letters) != 1 or len(letters) + len(variables) != len(factors):
                return {}
            found[letters[0]] = _coefficient(variables[0]) if variables else INTERCEPT
        is_whole = len(set(found.values())) == self._predictors + 1
        return found if is_whole and INTERCEPT in found.values() else {}

    def _as_fitted(self, node: Node) -> Node:
        line = Operation("*", (SLOPE, X))
        is_line = set(_terms(node)) in ({INTERCEPT, line}, {INTERCEPT, Operation("*", (X, SLOPE))})
        return FITTED if is_line else node

    def _settled(self, node: Node) -> Node:
        if not isinstance(node, Name):
            return node
        if node.name in AMBIGUOUS:
            return Name(self._abbreviation(node.name))
        if not is_letter(node):
            return node
        said = self._said.get(node.name) or self._by_custom(node.name)
        if len(said) != 1:
            raise Unsettled("completion.letter", letter=node.name)
        return next(iter(said))

    def _by_custom(self, letter: str) -> set[Node]:
        """The meaning that a letter has in all books that use it with these others."""
        stem, used = letter.rstrip("0123456789"), self._used
        if stem != letter:
            counts_from_one = f"{stem}0" not in used and f"{stem}{self._predictors + 1}" in used
            place = int(letter[-1]) - counts_from_one
            is_paired = counts_from_one or f"{stem}0" in used or stem in ("b", "beta")
            if place == 0 or (is_paired and place <= self._predictors):
                variable = X if self._predictors == 1 else Name(f"x{place}")
                return {_coefficient(variable) if place else INTERCEPT}
            return set()
        if letter == "beta" or (letter == "m" and ({"b", "c"} & used) and "a" not in used):
            return {SLOPE}
        if letter == "alpha" and "beta" in used:
            return {INTERCEPT}
        if letter in ("b", "c") and "m" in used and not {"a", "b", "c"} - {letter} & used:
            return {INTERCEPT}
        if letter == "a" and {"b1", "b2"} <= used and "b0" not in used and self._predictors > 1:
            return {INTERCEPT}
        return set()

    def _abbreviation(self, name: str) -> str:
        used = self._used
        has_tests = bool(used.intersection(_TESTS))
        has_scores = bool(used & {"rmse", "mean_absolute_error"})
        if name == "mse" and has_tests != has_scores:
            return "ms_residual" if has_tests else "mean_squared_error"
        if name == "rmse" and not has_tests:
            return "root_mean_squared_error"
        if name == "ssr" and ("ss_residual" in used) != bool(used & {"ess", "ss_regression"}):
            return "ss_regression" if "ss_residual" in used else "ss_residual"
        if name == "ess" and "ss_residual" in used:
            return "ss_regression"
        if name in ("ssr", "ess"):
            raise Unsettled("completion.sum_of_squares")
        raise Unsettled("completion.divisor")


def is_letter(node: Node) -> bool:
    return isinstance(node, Name) and bool(LETTER.fullmatch(node.name))


def _coefficient(variable: Node) -> Node:
    return SLOPE if variable == X else Call("coefficient", (variable,))


def _terms(node: Node) -> list[Node]:
    if isinstance(node, Operation) and node.symbol == "+":
        return [term for operand in node.operands for term in _terms(operand)]
    return [node]


def stated_level(labels: Iterable[str]) -> set[float]:
    """The significance levels of the confidence levels that labels mention."""
    found = (re.findall(r"\b([89]\d(?:\.\d+)?)\s*%", fold(label)) for label in labels)
    return {round(1 - float(percent) / 100, 10) for percents in found for percent in percents}
