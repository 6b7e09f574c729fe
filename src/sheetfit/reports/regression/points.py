"""The points to predict at and the values to solve for, from whatever the user gives."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np

from sheetfit.data import frames
from sheetfit.data.detection.labels import normalise_label
from sheetfit.data.python_values import as_number
from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.user_input.constants import read_number
from sheetfit.reports.regression.terms import CurveForm, Predictor

Point = list[float | str]  # a number or a category for each predictor


class PointReader(NamedTuple):
    """A reader of points that are given as text, numbers, lists, mappings or pandas objects."""

    predictors: Sequence[Predictor]
    trendline: CurveForm
    locale: str | None
    date1904: bool

    def points(self, given: object) -> tuple[list[Point], bool]:
        """The points, and whether one was given by itself and not in a list."""
        if isinstance(given, tuple) and not given:
            return [], False
        if hasattr(given, "columns") and hasattr(given, "to_dict"):
            return [self._point(row) for row in given.to_dict("records")], False
        if _is_scalar(given) or isinstance(given, Mapping) or self._is_frame_row(given):
            return [self._point(given)], True
        items = _items(given)
        if self._is_one_point(items):
            return [self._point(given if frames.is_series(given) else items)], True
        return [self._point(item) for item in items], False

    def samples(self, given: object) -> tuple[list[list[float]], bool]:
        """The readings of each sample to solve for, and whether one was given by itself."""
        items = np.asarray(given).tolist() if frames.is_frame(given) else _items(given)
        return list(map(self._readings, items)), _is_scalar(given)

    def _readings(self, sample: object) -> list[float]:
        """One reading, or the replicates in a list or in a text such as "0,31;0,33"."""
        if isinstance(sample, str):
            sample = sample.split("," if re.search(r"\..*,.*\.", sample) else ";")
        if readings := [self._number(reading, "solve") for reading in _items(sample)]:
            return readings
        raise SheetfitError("reports.not_numbers", name="solve", value=repr(sample))

    def _is_frame_row(self, given: object) -> bool:
        """True for a Series that has a predictor's name in its index, as a frame's row has."""
        if not frames.is_series(given):
            return False
        names = {normalise_label(predictor.label) for predictor in self.predictors}
        return any(normalise_label(str(key)) in names for key in given.index)

    def _is_one_point(self, items: list[object]) -> bool:
        """True if the items are the values of several predictors, and not a list of points."""
        are_points = all(isinstance(item, str) and re.search("[;,]", item) for item in items)
        return len(self.predictors) > 1 and all(map(_is_scalar, items)) and not are_points

    def _point(self, given: object) -> Point:
        if isinstance(given, str):
            given = self._split(given)
        elif frames.is_series(given):
            given = given.to_dict()
        values = self._in_order(given) if isinstance(given, Mapping) else _items(given)
        if len(values) != len(self.predictors):
            names = "; ".join(predictor.label for predictor in self.predictors)
            raise SheetfitError(
                "reports.point_length", needed=len(self.predictors), names=names, given=len(values)
            )
        return list(map(self._value, self.predictors, values))

    def _split(self, text: str) -> list[str] | dict[str, str]:
        """The values in "10;3" or "Age=10,Size=3". With one x, a comma is a decimal mark."""
        separator = ";" if len(self.predictors) == 1 or ";" in text else ","
        parts = [part.strip() for part in text.split(separator)]
        if all("=" in part for part in parts):
            return {name: value.strip() for name, _, value in (p.rpartition("=") for p in parts)}
        return parts

    def _in_order(self, given: Mapping[object, object]) -> list[object]:
        """The values of a mapping from predictors' names, in the order of the predictors."""
        named = {normalise_label(str(name)): value for name, value in given.items()}
        values = []
        for label, bare_name, *_ in self.predictors:
            names = [name for name in map(normalise_label, (label, bare_name)) if name in named]
            if not names:
                raise SheetfitError("reports.point_lacks", name=label)
            values.append(named[names[0]])
        return values

    def _value(self, predictor: Predictor, value: object) -> float | str:
        if predictor.categories:
            return category_of(predictor, value)
        number = self._number(value, "predict")
        if self.trendline.logs_x and number <= 0:
            raise SheetfitError("reports.x_not_positive", model=self.trendline.name, x=str(value))
        return number

    def _number(self, value: object, option: str) -> float:
        if isinstance(value, str):
            locale = locale_named(self.locale) if self.locale else None
            try:
                return read_number(value, locale, self.date1904)
            except SheetfitError:
                raise SheetfitError("reports.unreadable", name=option, value=repr(value)) from None
        number = as_number(value, self.date1904)
        if number is None or not isfinite(number):
            raise SheetfitError("reports.not_number_or_date", name=option, value=repr(value))
        return number


def category_of(predictor: Predictor, value: object) -> str:
    """The predictor's own spelling of a category."""
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    for category in predictor.categories:
        if normalise_label(category) == normalise_label(text):
            return category
    known = ", ".join(predictor.categories)
    raise SheetfitError("reports.no_category", name=predictor.label, value=text, known=known)


def _is_scalar(given: object) -> bool:
    return isinstance(given, str) or not isinstance(given, Iterable)


def _items(given: object) -> list[object]:
    """The members of a collection, or else the one value."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
