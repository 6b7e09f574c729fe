"""The list of functions for `sheetfit functions` and the docs, made from the declarations."""

from typing import NamedTuple

from sheetfit.formula.locales import Locale
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.functions.catalogue import all_functions
from sheetfit.functions.declare import Function

# These bind names, so the engine has them and no family does.
_SPECIAL_FORMS = {
    "LAMBDA": ("[parameter]", "...", "calculation"),
    "LET": ("name", "value", "...", "calculation"),
}


class ListedFunction(NamedTuple):
    """One function's line in the list."""

    name: str
    local_name: str
    family: str
    arguments: tuple[str, ...]


def calculated(locale: Locale) -> list[ListedFunction]:
    """The functions that are calculated, by family and alphabetical within each."""
    entries = [("logical", name, arguments) for name, arguments in _SPECIAL_FORMS.items()]
    entries += [(f.family, name, _arguments(f)) for name, f in all_functions().items()]
    return [
        ListedFunction(name, locale.local_name(name), family.replace("_", " "), arguments)
        for family, name, arguments in sorted(entries)
    ]


def missing() -> list[str]:
    """The names of Excel's functions that are not calculated."""
    return sorted(excel_functions().keys() - all_functions().keys() - _SPECIAL_FORMS.keys())


def _arguments(function: Function) -> tuple[str, ...]:
    """A function's parameters as the list shows them: `[optional]`, and `...` if they repeat."""
    names = [name.strip("_") for name in function.parameters]
    marked = [name if place < function.least else f"[{name}]" for place, name in enumerate(names)]
    return (*marked, "...") if function.repeating else tuple(marked)
