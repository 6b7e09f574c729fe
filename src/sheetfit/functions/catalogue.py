"""Finding a function by name. Families are imported only as they are needed."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from sheetfit.functions import families
from sheetfit.functions.declare import DECLARED, Function

# Most workbooks need no more than these.
_COMMONEST = (
    *("operators", "regression", "totals", "logical", "arithmetic", "conditional", "lookup"),
    *("rounding", "information", "descriptive", "distributions", "matrices"),
)


def find(name: str) -> Function | None:
    if name not in DECLARED:
        for family in _family_names():
            import_module(f"{families.__name__}.{family}")
            if name in DECLARED:
                break
    if name not in DECLARED:
        return None
    _finish_import(DECLARED[name].body.__module__)
    return DECLARED[name]


def all_functions() -> dict[str, Function]:
    """Every worksheet function that is calculated, in alphabetical order."""
    find("")
    return {name: DECLARED[name] for name in sorted(DECLARED) if name[0].isalpha()}


@cache
def _finish_import(module: str) -> None:
    """Another thread may be halfway through the module, or Ctrl-C may have stopped there."""
    import_module(module)


def _family_names() -> Iterator[str]:
    present = [module.name for module in pkgutil.iter_modules(families.__path__)]
    yield from (name for name in _COMMONEST if name in present)
    yield from present
