"""Finding a function by name. Only the module that declares it is imported."""

import os
from functools import cache
from importlib import import_module

from sheetfit.functions.declare import DECLARED, Function

_FAMILIES = "sheetfit.functions.families"
# A line has a module and the names that it declares, between tabs. See docs/list_functions.py.
INDEX = os.path.join(os.path.dirname(__file__), "families", "index.txt")


def find(name: str) -> Function | None:
    """The function or operator with this English name, if sheetfit calculates it."""
    if name not in DECLARED and name in _modules_by_name():
        _finish_import(_modules_by_name()[name])
    if name not in DECLARED:
        return None
    _finish_import(DECLARED[name].body.__module__)
    return DECLARED[name]


def all_functions() -> dict[str, Function]:
    """Every worksheet function that is calculated, in alphabetical order."""
    _import_all()
    return {name: DECLARED[name] for name in sorted(DECLARED) if name[0].isalpha()}


def index() -> str:
    """What INDEX should hold, from the declarations."""
    _import_all()
    names: dict[str, list[str]] = {}
    for name, function in sorted(DECLARED.items()):
        names.setdefault(function.body.__module__, []).append(name)
    return "".join(
        "\t".join([module.removeprefix(f"{_FAMILIES}."), *names[module]]) + "\n"
        for module in sorted(names)
        if module.startswith(_FAMILIES)
    )


@cache
def _modules_by_name() -> dict[str, str]:
    with open(INDEX, encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    return {name: f"{_FAMILIES}.{module}" for module, *names in rows for name in names}


@cache
def _finish_import(module: str) -> None:
    """Wait for a module that another thread is importing, or redo one that Ctrl-C stopped."""
    import_module(module)


def _import_all() -> None:
    import pkgutil

    for module in pkgutil.walk_packages(import_module(_FAMILIES).__path__, f"{_FAMILIES}."):
        _finish_import(module.name)
