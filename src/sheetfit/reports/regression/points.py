"""The points of --predict and the values of --solve, from whatever the user gives."""

import re
from collections.abc import Mapping
from datetime import date
from math import isfinite
from typing import Any

import numpy as np

from sheetfit.data import frames
from sheetfit.data.detection.cell_kinds import folded
from sheetfit.errors import SheetfitError
from sheetfit.formula.dates import to_serial
from sheetfit.formula.locales import LOCALES, locale_named
from sheetfit.formula.user_input.constants import read_constant
from sheetfit.reports.regression.model import RegressionModel

Point = list[float | str]


class PointReader:
    def __init__(self, model: RegressionModel, locale: str | None, date1904: bool) -> None:
        self._model, self._date1904 = model, date1904
        self._locales = [locale_named(locale)] if locale else list(LOCALES)

    def points(self, given: Any) -> tuple[list[Point], bool]:
        """The points, and whether one was given by itself and not in a list."""
        if hasattr(given, "columns"):
            return [self._point(row) for row in given.to_dict("records")], False
        width = len(self._model.labels)
        if _is_single(given) or isinstance(given, Mapping) or self._is_row(given):
            return [self._point(given)], True
        items = list(given)
        if width > 1 and items and self._is_one_point(items):
            return [self._point(given if frames.is_series(given) else items)], True
        return [self._point(item) for item in items], False

    def targets(self, given: Any) -> list[float]:
        return [self._number(item, "--solve") for item in ([given] if _is_single(given) else given)]

    def _is_row(self, given: object) -> bool:
        """True for a Series that has a predictor's name in its index, as a frame's row has."""
        names = set(map(folded, self._model.labels))
        return frames.is_series(given) and any(folded(str(key)) in names for key in given.index)

    def _is_one_point(self, items: list[Any]) -> bool:
        texts_of_points = all(isinstance(i, str) and re.search("[;,]", i) for i in items)
        return all(map(_is_single, items)) and not texts_of_points

    def _point(self, given: Any) -> Point:
        labels = self._model.labels
        if isinstance(given, str):
            given = self._split(given)
        if frames.is_series(given):
            given = given.to_dict()
        if isinstance(given, Mapping):
            given = self._by_name(given)
        values = [given] if _is_single(given) else list(given)
        if len(values) != len(labels):
            raise SheetfitError(
                f"--predict needs {len(labels)} values, for {'; '.join(labels)}, but has "
                f"{len(values)}; give them in that order with semicolons between"
            )
        return [self._value(place, value) for place, value in enumerate(values)]

    def _split(self, text: str) -> list[str] | dict[str, str]:
        """A comma is a decimal mark if there is one predictor, or semicolons part the values."""
        has_one = len(self._model.labels) == 1
        parts = [part.strip() for part in text.split(";" if has_one or ";" in text else ",")]
        if all("=" in part for part in parts):
            return {name: value.strip() for name, _, value in (p.rpartition("=") for p in parts)}
        return parts

    def _by_name(self, given: Mapping[Any, Any]) -> list[Any]:
        named = {folded(str(name)): value for name, value in given.items()}
        values = []
        for label, variable in zip(self._model.labels, self._model.data.predictors):
            name = next((n for n in map(folded, (label, variable.bare_name)) if n in named), None)
            if name is None:
                raise SheetfitError(f"--predict has no value for {label}; give one for each x")
            values.append(named[name])
        return values

    def _value(self, place: int, value: Any) -> float | str:
        model = self._model
        if (base := model.bases[place]) is not None:
            known = [base, *(str(term.category) for term in model.terms if term.predictor == place)]
            spelled = f"{value:.15g}" if isinstance(value, float) else str(value)
            if (name := {folded(n): n for n in known}.get(folded(spelled))) is None:
                cure = f"use one of {', '.join(known)}"
                raise SheetfitError(f"{model.labels[place]} has no category {value}; {cure}")
            return name
        number = self._number(value, "--predict")
        if model.trendline.logs_x and number <= 0:
            raise SheetfitError(
                f"the {model.trendline.name} model has no value at {value}; give x > 0"
            )
        return number

    def _number(self, value: Any, option: str) -> float:
        number = value
        if isinstance(value, str):
            # Even without a locale a comma is a decimal mark, unless it could mark thousands.
            is_decimal = re.fullmatch(r"[-+]?\d+,(?!\d{3}$)\d+", value.strip())
            text = value.replace(",", ".") if is_decimal and len(self._locales) > 1 else value
            try:
                number = read_constant(text, self._locales, self._date1904).value
            except SheetfitError:
                cure = "give one number or date at a time, with --locale if it is ambiguous"
                raise SheetfitError(f"{option} cannot use {value!r}; {cure}") from None
        elif isinstance(value, np.datetime64 | date):
            number = to_serial(np.array(value, "M8[us]").item(), self._date1904)
        if not isinstance(number, float | int | np.number) or not isfinite(number):
            raise SheetfitError(f"{option} cannot use {value!r}; give a number or a date")
        return float(number)


def _is_single(given: Any) -> bool:
    return isinstance(given, str) or not hasattr(given, "__iter__")
