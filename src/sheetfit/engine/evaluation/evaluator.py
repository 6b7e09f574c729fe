"""Evaluating a run's formula for a batch of its cells. Each shape is compiled once a process."""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from typing import NamedTuple, cast

from sheetfit.engine.evaluation.compiler import Compiler, NeedsWorkbook, unsupported
from sheetfit.engine.evaluation.context import Compiled, EvaluationContext, Scope, Thunk
from sheetfit.engine.evaluation.storing import round_as_displayed
from sheetfit.engine.model import precedents
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.shapes import MOST_SHAPES, Shape
from sheetfit.formula.tree import Node, Reference
from sheetfit.functions.caller import Place
from sheetfit.functions.kinds import Operand
from sheetfit.functions.references import FEW_VALUES
from sheetfit.functions.signals import FAULTS, Unsupported
from sheetfit.values import Texts


class _Program(NamedTuple):
    """A compiled shape, and what the compiler found out about it."""

    thunk: Thunk
    is_volatile: bool = False
    needs_arrays: bool = False
    ranges: tuple[int, ...] = ()

    @classmethod
    def of(cls, compiler: Compiler, is_array: bool) -> "_Program":
        thunk = compiler.formula(is_array)
        is_volatile = bool(compiler.volatile_calls)
        return cls(thunk, is_volatile, compiler.needs_arrays, tuple(compiler.ranges))


@lru_cache(MOST_SHAPES)
def _shared_program(
    new_compiler: Callable[[Shape], Compiler], shape: Shape, is_array: bool
) -> _Program | None:
    """The shape, compiled for all workbooks; None if it needs one."""
    try:
        return _Program.of(new_compiler(shape), is_array)
    except NeedsWorkbook:
        return None


class Evaluator:
    """Evaluates formulas. It neither stores results nor calculates the cells that they read."""

    context_class: type[EvaluationContext] = EvaluationContext
    compiler_class: Callable[..., Compiler] = Compiler
    most_compiled = 50_000  # parameters in all formulas; about 50 MB if they share no shape

    def __init__(
        self, contents: Contents, on_dynamic_read: Callable[[Run, Sheet, Area], None]
    ) -> None:
        self.contents, self._on_dynamic_read = contents, on_dynamic_read
        self.context = self.context_class(contents, self._resolve)
        self.compiled: dict[Run, Compiled] = {}
        self._compiled_size = 0
        self.clearings = 0  # a formula that was compiled before the last one is no longer valid
        self.volatile: set[Run] = set()  # of those evaluated so far: random, or telling the time

    def compile(self, run: Run) -> Compiled:
        if (compiled := self.compiled.get(run)) is None:
            if self._compiled_size > self.most_compiled:
                self.compiled, self._compiled_size = {}, 0
            compiled = self.compiled[run] = self._compile(run)
            self._compiled_size += len(compiled.parameters) or 1
        return compiled

    def _compile(self, run: Run) -> Compiled:
        is_array = run.formula.mode is not Mode.PLAIN
        try:
            shape, parameters = run.formula.shaped
            program = shape.is_shared and _shared_program(self.compiler_class, shape, is_array)
            program = program or self._own_program(run, shape, is_array)
        except FormulaError:
            return Compiled(run, unsupported("engine.unreadable_formula"))
        except RecursionError:
            return Compiled(run, unsupported("engine.too_deep"))
        thunk, is_volatile, needs_arrays, ranges = program
        if is_volatile:
            self.volatile.add(run)
        for place in ranges:
            needs_arrays |= cast(Reference, parameters[place]).size > FEW_VALUES
        return Compiled(run, self.rounded(run, thunk), parameters, not needs_arrays)

    def _own_program(self, run: Run, shape: Shape, is_array: bool) -> _Program:
        """A shape with names or tables, shared on its sheet until the next edit where it can be."""
        programs: dict[Hashable, _Program] = self.context.remember(_Program, None, dict)
        if (program := programs.get((run.sheet, shape, is_array))) is None:
            compiler = self.compiler_class(shape, run, self.contents)
            program = _Program.of(compiler, is_array)
            if shape.is_shared and not compiler.is_for_run:
                programs[run.sheet, shape, is_array] = program
        return program

    def rounded(self, run: Run, thunk: Thunk) -> Thunk:
        """A formula's thunk, with any "precision as displayed"."""
        rounding = self.contents.settings.display_rounding
        if rounding and run.formula.text:  # one without text is in no cell
            return partial(round_as_displayed, thunk, rounding)
        return thunk

    def evaluate(self, compiled: Compiled, rows: Place, columns: Place) -> Operand:
        """The formula's result in these cells. Raises Pending, NoResult, Split or Unsupported."""
        context = self.context
        context.enter(compiled, rows, columns)
        try:
            return compiled.thunk(context)
        except FAULTS as fault:
            raise Unsupported("engine.fault", fault=repr(fault)) from fault
        finally:
            if context.dynamic_reads:
                self.report_dynamic_reads(compiled.run)

    def report_dynamic_reads(self, run: Run) -> None:
        for ref in self.context.dynamic_reads:
            self._on_dynamic_read(run, cast(Sheet, ref.sheet), ref.bounds)

    def dependencies(self, run: Run) -> precedents.Dependencies:
        """What the run's formula refers to, remembered until the next edit."""
        key, names = (precedents.read, run), self.contents.names
        return self.context.remember(key, None, lambda: precedents.read(run, names))

    def clear_caches(self) -> None:
        self.clearings += 1
        self.compiled, self._compiled_size = {}, 0
        self.context.forget()

    def use_texts(self, texts: Texts) -> None:
        """Change the workbook to another pool of texts."""
        self.clear_caches()  # they hold boxes of the old one
        self.contents.texts = self.context.texts = texts

    def _resolve(self, node: Node) -> Operand:
        """The operand that a name, a table or a spill stands for, as INDIRECT reads it."""
        context = self.context
        compiler = self.compiler_class(Shape(node, {}), context.run, self.contents)
        return compiler.operand(node, Scope(in_array_formula=True, on_arrays=True))(context)
