"""The one declaration of a function, from which its coercion, arity and listing follow.

A function is written once, for a whole batch of cells. Its annotations are kinds (see `kinds`),
and it returns boxed values or bools, shaped (cells, rows, columns), or any other operand:

    @function("SQRT")
    def sqrt(number: Number) -> Number:
        return np.sqrt(number)      # NaN and infinity become #NUM!

An argument that is one value for the whole batch comes as a NumPy scalar. With the steps of
`stats.elementwise`, such as `where`, a lone cell then needs no array at all.

What NumPy cannot do on arrays is annotated with Python's own types, or `Item` and `Grid`. The
body is then called for each value in turn, and returns a Python value, an `Error` or a `Grid`:

    @function("REPT")
    def repeat(text: str, times: int) -> str | Error: ...

`*more: Annotated[Any, REFERENCE, SCALAR]` takes arguments that repeat in groups. A return kind
that is not scalar says that the result may spill, and `Operand` that it may be a reference.
"""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, get_args

from sheetfit.functions.kinds import OPERAND, PYTHON_KINDS, Kind
from sheetfit.i18n.messages import Message

Body = TypeVar("Body", bound=Callable[..., Any])

MOST_ARGUMENTS = 255  # Excel's limit
_HAS_STAR_ARGS = 0x04  # inspect.CO_VARARGS, without that slow import
DECLARED: dict[str, "Function"] = {}


class Function:
    """A worksheet function or an operator.

    volatile: its result is random or the time, so a saved one is never stale.
    has_dynamic_references: it refers to cells that its arguments do not name, as OFFSET does.
    by_mode: its result depends on whether the formula is a plain one.
    on_floats: the body also works on Python floats, which are quicker still than NumPy's.
    empty_is_default: these parameters, or all for True, take their defaults when left empty.
        Any other value left empty is a blank, so INDEX(A1:B2,1,) is INDEX(A1:B2,1,0).
    counts: how many arguments it takes, where its parameters cannot say that.
    """

    def __init__(
        self,
        name: str,
        body: Callable[..., Any],
        *,
        volatile: bool = False,
        has_dynamic_references: bool = False,
        by_mode: bool = False,
        on_floats: bool = False,
        empty_is_default: bool | tuple[str, ...] = False,
        counts: range | None = None,
    ) -> None:
        self.name, self.body, self.counts = name, body, counts
        self.volatile, self.by_mode = volatile, by_mode
        self.has_dynamic_references = has_dynamic_references
        self.on_floats, self.empty_is_default = on_floats, empty_is_default

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        code = self.body.__code__
        return code.co_varnames[: code.co_argcount]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [_kinds_in(self.body.__annotations__[name])[0] for name in self.parameters]

    @cached_property
    def repeating(self) -> list[Kind]:
        """The kinds of the arguments after the named ones."""
        if self.gathers:
            return self.kinds[-1:]
        code = self.body.__code__
        if not code.co_flags & _HAS_STAR_ARGS:
            return []
        rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount]
        return _kinds_in(self.body.__annotations__[rest])

    @cached_property
    def defaults(self) -> tuple[Any, ...]:
        return self.body.__defaults__ or ()

    @cached_property
    def least(self) -> int:
        """The number of required arguments."""
        return len(self.parameters) - len(self.defaults)

    @cached_property
    def per_value(self) -> bool:
        """True if the body is called for each value in turn, and not for a whole batch."""
        return any(kind.per_value for kind in self.kinds + self.repeating)

    @cached_property
    def chooses(self) -> bool:
        """True if it only picks among its arguments, as IF does, and needs no coercion."""
        kinds = self.kinds + self.repeating
        return bool(kinds) and all(kind.raw or kind.branch for kind in kinds)

    @cached_property
    def elementwise(self) -> bool:
        """True if each element of the result depends only on that of each argument."""
        kinds = self.kinds + self.repeating
        return not (self.volatile or self.may_spill) and all(kind.scalar for kind in kinds)

    @cached_property
    def gathers(self) -> bool:
        """True if its last parameter takes all the remaining arguments, as a list."""
        return bool(self.kinds) and self.kinds[-1].gathers

    @cached_property
    def is_cacheable(self) -> bool:
        """True if its result depends on its operands alone, and not on the calling cell."""
        return not (self.volatile or self.has_dynamic_references or self.by_mode)

    @cached_property
    def may_spill(self) -> bool:
        return not all(kind.scalar for kind in _kinds_in(self.body.__annotations__["return"]))

    @cached_property
    def may_refer(self) -> bool:
        """True if its result may be a reference, as that of INDEX is."""
        return OPERAND in _kinds_in(self.body.__annotations__["return"])

    @property
    def is_abandoned(self) -> bool:
        """True if the import of its module was interrupted, so that it is declared anew."""
        module = sys.modules.get(self.body.__module__)
        return module is None or vars(module) is not self.body.__globals__

    @property
    def family(self) -> str:
        return self.body.__module__.split(".")[3]

    def kind_at(self, position: int) -> Kind:
        if position < len(self.kinds):
            return self.kinds[position]
        return self.repeating[(position - len(self.kinds)) % len(self.repeating)]

    def kinds_for(self, count: int) -> list[Kind]:
        """The kinds of so many arguments, which are no fewer than the named parameters."""
        if count == len(self.kinds):
            return self.kinds
        return [self.kind_at(position) for position in range(count)]

    def defaults_when_empty(self, position: int) -> bool:
        """True if this argument takes its default when left empty, and not a blank."""
        if isinstance(self.empty_is_default, bool):
            return self.empty_is_default
        return self.parameters[position] in self.empty_is_default

    def miscount(self, count: int) -> Message | None:
        """What is wrong with this number of arguments, if anything, as said after its name."""
        least, most = self.least, MOST_ARGUMENTS if self.repeating else len(self.kinds)
        if self.counts:
            least, most = self.counts[0], self.counts[-1]
        if least <= count <= most:
            repeated, group = count - len(self.kinds), len(self.repeating)
            if not self.counts and repeated > 0 and repeated % group:
                return Message("functions.takes_groups", size=group)
            return None
        if least < most:
            return Message("functions.takes_between", least=least, most=most, count=count)
        code = "functions.takes_one" if most == 1 else "functions.takes_exactly"
        return Message(code, wanted=most, count=count)


def function(*names: str, **traits: Any) -> Callable[[Body], Body]:
    """Declare a function under its names. `Function` lists the traits."""

    def declare(body: Body) -> Body:
        for name in names:
            if name in DECLARED and not DECLARED[name].is_abandoned:
                first = DECLARED[name].body.__module__
                raise ValueError(f"{name} is declared twice: in {first} and in {body.__module__}")
            DECLARED[name] = Function(name, body, **traits)
        return body

    return declare


def _kinds_in(annotation: Any) -> list[Kind]:
    """The kinds that an annotation names, such as `Number`, `str` or `Grid | None`."""
    if hasattr(annotation, "__metadata__"):
        return list(annotation.__metadata__)
    if annotation in PYTHON_KINDS:
        return [PYTHON_KINDS[annotation]]
    return [kind for member in get_args(annotation) for kind in _kinds_in(member)]
