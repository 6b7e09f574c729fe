"""Finding a function by name. Families are imported only as they are needed."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from sheetfit.functions.declare import DECLARED, Function

_FAMILIES = "sheetfit.functions.families"
# Most workbooks need no more than these.
_COMMONEST = (
    *("operators", "regression", "totals", "logical", "arithmetic", "conditional", "lookup"),
    *("rounding", "information", "descriptive", "distributions", "matrices"),
)


def find(name: str) -> Function | None:
    """The function or operator with this English name, if sheetfit calculates it."""
    if name not in DECLARED:
        for module in _family_modules():
            _finish_import(module)
            if name in DECLARED:
                break
        else:
            return None
    _finish_import(DECLARED[name].body.__module__)
    return DECLARED[name]


def all_functions() -> dict[str, Function]:
    """Every worksheet function that is calculated, in alphabetical order."""
    find("")  # no function has this name, so every family is imported
    return {name: DECLARED[name] for name in sorted(DECLARED) if name[0].isalpha()}


@cache
def _finish_import(module: str) -> None:
    """Wait for a module that another thread is importing, or redo one that Ctrl-C stopped."""
    import_module(module)


def _family_modules() -> Iterator[str]:
    """The names of all modules that may declare functions, the commonest families first."""
    commonest = [f"{_FAMILIES}.{family}" for family in _COMMONEST]
    for family in commonest + _modules_in(_FAMILIES):
        yield from _modules_in(family)


@cache
def _modules_in(name: str) -> list[str]:
    """The names of a package's modules; for a plain module, its own."""
    folders = getattr(import_module(name), "__path__", [])
    return [f"{name}.{module.name}" for module in pkgutil.iter_modules(folders)] or [name]
