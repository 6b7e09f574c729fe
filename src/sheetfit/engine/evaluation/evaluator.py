"""Evaluating a run's formula for a batch of its cells, with a cache of compiled formulas."""

from collections.abc import Callable
from typing import cast

from sheetfit.engine.evaluation.compiler import Compiler
from sheetfit.engine.evaluation.context import EvaluationContext, Scope
from sheetfit.engine.model import precedents
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place
from sheetfit.functions.calling import Thunk
from sheetfit.functions.kinds import Operand
from sheetfit.functions.signals import FAULTS, Unsupported
from sheetfit.values import Texts


class Evaluator:
    """Evaluates formulas. It neither stores results nor calculates the cells that they read."""

    context_class: type[EvaluationContext] = EvaluationContext
    compiler_class: type[Compiler] = Compiler
    most_compiled = 20_000  # formulas; about 40 MB

    def __init__(
        self, contents: Contents, on_dynamic_read: Callable[[Run, Sheet, Area], None]
    ) -> None:
        self.contents, self._on_dynamic_read = contents, on_dynamic_read
        self.context = self.context_class(contents, self._resolve)
        self.compiled: dict[Run, Thunk] = {}
        self.clearings = 0  # a formula that was compiled before the last one is no longer valid
        self._on_arrays: set[Run] = set()  # of the compiled runs of several cells
        self.volatile: set[Run] = set()  # of those evaluated so far: random, or telling the time

    def compile(self, run: Run) -> Thunk:
        if (thunk := self.compiled.get(run)) is None:
            if len(self.compiled) > self.most_compiled:
                self.compiled.clear()
            compiler = self.compiler_class(self.context, run)
            thunk = compiler.formula()
            if compiler.volatile_calls:
                self.volatile.add(run)
            if compiler.needs_arrays and run.size > 1:
                self._on_arrays.add(run)
            self.compiled[run] = thunk
        return thunk

    def works_on_floats(self, run: Run) -> bool:
        """True if one cell of a filled formula can be evaluated without arrays, and so quickly."""
        try:
            self.compile(run)
        except RecursionError:
            return False
        return run not in self._on_arrays

    def evaluate(self, thunk: Thunk, run: Run, rows: Place, columns: Place) -> Operand:
        """The thunk's result in these cells. Raises Pending, NoResult, Split or Unsupported."""
        self.context.enter(run, rows, columns)
        try:
            return thunk()
        except FAULTS as fault:
            raise Unsupported("engine.fault", fault=repr(fault)) from fault
        finally:
            if self.context.dynamic_reads:
                self.report_dynamic_reads(run)

    def report_dynamic_reads(self, run: Run) -> None:
        for ref in self.context.dynamic_reads:
            self._on_dynamic_read(run, cast(Sheet, ref.sheet), ref.bounds)

    def dependencies(self, run: Run) -> precedents.Dependencies:
        """What the run's formula refers to, remembered until the next edit."""
        key, names = (precedents.read, run), self.contents.names
        return self.context.remember(key, None, lambda: precedents.read(run, names))

    def clear_caches(self) -> None:
        self.clearings += 1
        self.compiled.clear()
        self._on_arrays.clear()
        self.context.forget()

    def use_texts(self, texts: Texts) -> None:
        """Change the workbook to another pool of texts."""
        self.clear_caches()  # they hold boxes of the old one
        self.contents.texts = self.context.texts = texts

    def _resolve(self, node: Node) -> Operand:
        scope = Scope((1, 1), in_array_formula=True, on_arrays=True)
        return self.compiler_class(self.context, self.context.run).operand(node, scope)()
