"""What a user asks to have fitted, as terms over a list of columns that are each read once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from sheetfit.data.dataset.selection import Data, DataFinder
from sheetfit.data.dataset.term_formulas import ROW_NUMBER, is_formula, read_term
from sheetfit.data.dataset.variables import ROW_NUMBERS, TermSource
from sheetfit.data.detection import DataRange
from sheetfit.errors import SheetfitError

StoredTerms: TypeAlias = Sequence[Sequence[tuple[Sequence[int], str, str, int, bool]]]


class Request(NamedTuple):
    """The terms as the user names them: headers, ranges, or formulas over headers."""

    ys: Sequence[Data]
    xs: Sequence[Data]
    categories: Sequence[Data] = ()
    lags: Sequence[str] = ()  # each as DATA=N
    weights: Data | None = None
    by: Data | None = None


class Specification(NamedTuple):
    """The terms in each role. There is at most one for the weights, and one for the groups."""

    ys: Sequence[TermSource]
    xs: Sequence[TermSource]
    weights: Sequence[TermSource] = ()
    by: Sequence[TermSource] = ()

    @classmethod
    def plain(cls, columns: int) -> Self:
        """The first column as y, and each of the others as an x."""
        y, *xs = (TermSource((place,)) for place in range(columns))
        return cls([y], xs)

    @classmethod
    def from_json(cls, stored: StoredTerms) -> Self:
        return cls(*([TermSource(tuple(term[0]), *term[1:]) for term in role] for role in stored))

    @property
    def is_many(self) -> bool:
        """True if it asks for a fit for each group or each y."""
        return len(self.ys) > 1 or bool(self.by)


def specify(
    finder: DataFinder,
    request: Request,
    labels: bool | None,
    locale: str | None,
    categorical: Mapping[Data, tuple[str, ...]] | None = None,
) -> tuple[list[DataRange], Specification]:
    """The columns that a request needs, and its terms over them.

    `categorical` gives the declared categories of some items, in their order.
    """
    lags = [_lag(text) for text in request.lags]
    weights, by = ([] if item is None else [item] for item in (request.weights, request.by))
    lagged = [item for item, _ in lags]
    items = [*request.ys, *request.xs, *request.categories, *lagged, *weights, *by]
    formulas = {item: read_term(str(item), locale) for item in items if is_formula(item)}
    names = [name for item in items for name in (formulas[item][1] if item in formulas else [item])]
    found = _find(finder, [name for name in dict.fromkeys(names) if name != ROW_NUMBER], labels)
    for item, categories in (categorical or {}).items():
        found[item] = [source._replace(categories=categories) for source in found[item]]
    columns = _DistinctColumns(found)

    def terms(given: Sequence[Data]) -> list[TermSource]:
        return [term for item in given for term in columns.terms(item, formulas.get(item))]

    ys, xs = terms(request.ys), terms(request.xs)
    for category in terms(request.categories):
        places = [place for place, x in enumerate(xs) if x[:2] == category[:2]] or [len(xs)]
        xs[places[0] : places[0] + 1] = [category._replace(is_category=True)]
    xs += [term._replace(lag=steps) for item, steps in lags for term in terms([item])]
    if not xs:
        raise SheetfitError("data.no_x")
    for y in ys:
        if y in xs and not y.formula and len(ys) == 1:
            raise SheetfitError("data.y_in_x", cells=columns.sources[y.columns[0]].line.address)
    groups = [term._replace(is_category=True) for term in terms(by)]
    specification = Specification(ys, xs, terms(weights), groups)
    for name in ("weights", "by"):
        if len(getattr(specification, name)) > 1:
            raise SheetfitError("terms.one_column", name=name)
    return columns.sources, specification


class _DistinctColumns:
    """The distinct columns that have been asked for, in order."""

    def __init__(self, found: Mapping[Data, list[DataRange]]) -> None:
        self._found = found
        self.sources: list[DataRange] = []

    def terms(self, item: Data, formula: tuple[str, list[str]] | None) -> list[TermSource]:
        """The term that a formula is, or one for each column of a range."""
        if formula is None:
            return [TermSource((self._place(source),)) for source in self._found[item]]
        text, headers = formula
        places = tuple(
            ROW_NUMBERS if header == ROW_NUMBER else self._place(self._only(header, item))
            for header in headers
        )
        return [TermSource(places, text, str(item).strip()[1:].strip())]

    def _only(self, header: str, term: Data) -> DataRange:
        source, *others = self._found[header]
        if others or source.line.length == 1:
            raise SheetfitError("terms.not_a_header", header=header, term=str(term))
        return source

    def _place(self, source: DataRange) -> int:
        lines = [known.line for known in self.sources]
        if source.line in lines:
            return lines.index(source.line)
        self.sources.append(source)
        return len(lines)


def _find(
    finder: DataFinder, names: list[Data], labels: bool | None
) -> dict[Data, list[DataRange]]:
    """The columns of each name. A block of them lies the same way as the first."""
    found = finder.sources(names, labels)
    lengths = {block[0].line.length for block in found}
    is_across = [block[0].line.in_rows for block in found]
    if any(is_across) and (is_across[0] or len(lengths) > 1) and max(map(len, found)) > 1:
        found = finder.sources(names, labels, in_rows=True)
    return dict(zip(names, found))


def _lag(text: str) -> tuple[str, int]:
    """The column and the number of rows in `Sales=1`."""
    item, _, steps = (part.strip() for part in text.rpartition("="))
    if not item or not steps.isdecimal() or not int(steps):
        raise SheetfitError("terms.bad_lag", text=text)
    return item, int(steps)
