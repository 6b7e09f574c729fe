"""The adapter to the `formulas` package, which is slow to import and waits for the first call."""

from functools import lru_cache
from importlib import import_module
from typing import Any

from sheetfit.values import Error


@lru_cache(maxsize=4096)
def call_formulas(routine: str, *arguments: Any) -> float | Error:
    """The result of "module.name" in `formulas.functions`, for arguments already coerced."""
    from formulas.errors import FoundError
    from formulas.tokens.operand import XlError

    module, name = routine.split(".")
    try:
        result = getattr(import_module(f"formulas.functions.{module}"), name)(*arguments)
    except FoundError as failure:
        result = failure.err
    return Error(str(result)) if isinstance(result, XlError) else float(result)
