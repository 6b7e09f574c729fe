"""A section of a number format that shows digits: `#,##0.00`, `0.0E+00` or `# ?/?`."""

import re
from collections.abc import Callable
from functools import cache

from sheetfit.functions.families.text.digits import (
    fixed_digits,
    general,
    scientific_digits,
)
from sheetfit.functions.families.text.format_tokens import Token
from sheetfit.functions.signals import ExcelError, Unsupported
from sheetfit.values import Error

Writer = Callable[[float], str]
_PADDING = {"0": "0", "?": " ", "#": ""}
_DIGIT = "\0"  # stands for any digit; no cell can hold it
_FRACTION = r"(?:(?P<whole>.*[0#?]),*(?P<gap>x+))?(?P<top>[0#?]+)x*/x*(?P<bottom>[0#?]+|9[09]*)"


def number_writer(tokens: list[Token]) -> Writer:
    """A function that formats a number by the tokens of a section."""
    shape = "".join(map(_shape, tokens))
    if "@" in shape:
        raise ExcelError(Error.VALUE)
    if "." not in shape and re.search(r"0,00?(?![0#?,])", shape):
        raise Unsupported("functions.decimal_comma_format")
    if "G" in shape or not re.search("[0#?]", shape):
        return _general_writer(tokens)
    if fraction := re.search(_FRACTION, shape):
        return _fraction_writer(tokens, fraction)
    if "/" in shape:
        raise ExcelError(Error.VALUE)
    if "E" in shape:
        return _scientific_writer(tokens, shape)
    return _fixed_writer(tokens, shape)


def _shape(token: Token) -> str:
    """One character for each token, so that a regular expression can read a section."""
    if token.kind == "literal":
        return "9" if token.text in tuple("123456789") else "x"
    return {"general": "G", "exponent": "E"}.get(token.kind, token.text)


class _Placeholders:
    """Digit placeholders, with the literal text before each and after the last."""

    def __init__(self, tokens: list[Token], thousands: bool = False) -> None:
        self.thousands = thousands
        self.pads: list[str] = []
        self.texts = [""]
        for token in tokens:
            if token.kind == "digit":
                self.pads.append(_PADDING[token.text])
                self.texts.append("")
            elif token.kind != "," or not self.pads:
                self.texts[-1] += token.text
        self._between = [(place, text) for place, text in enumerate(self.texts[1:-1]) if text]

    def whole(self, digits: str) -> str:
        """The whole digits, filled in from the right. The first place takes any extra."""
        cells = [*self.pads[: max(0, len(self.pads) - len(digits))], *digits]
        if self.thousands:
            for place in range(len(cells) - 4, -1, -3):
                cells[place] += "," if cells[place].strip() else cells[place]
        return self._with_texts(cells)

    def decimals(self, digits: str) -> str:
        digits = digits.rstrip("0")
        return self._with_texts([*digits, *self.pads[len(digits) :]])

    def _with_texts(self, cells: list[str]) -> str:
        for place, text in self._between:
            cells[place - len(self.pads)] += text
        return self.texts[0] + "".join(cells) + (self.texts[-1] if self.pads else "")


def _around_point(
    tokens: list[Token], thousands: bool = False
) -> tuple[_Placeholders, str, _Placeholders]:
    point = next((place for place, token in enumerate(tokens) if token.kind == "."), len(tokens))
    mark = "." if point < len(tokens) else ""
    return _Placeholders(tokens[:point], thousands), mark, _Placeholders(tokens[point + 1 :])


def _groups_thousands(shape: str) -> bool:
    return bool(re.search("[0#?],+[0#?]", shape.partition(".")[0]))


def _general_writer(tokens: list[Token]) -> Writer:
    def write(number: float) -> str:
        text = "".join(general(number) if t.kind == "general" else t.text for t in tokens)
        return ("-" if number < 0 else "") + text

    return write


def _fixed_writer(tokens: list[Token], shape: str) -> Writer:
    dividers = "".join(re.findall(r"(?<=[0#?]),++(?![^.]*[0#?])", shape))
    scale = 2 * shape.count("%") - 3 * len(dividers)
    before, point, after = _around_point(tokens, _groups_thousands(shape))

    places = len(after.pads)

    @cache
    def template(wholes: int, decimals: int) -> str:
        """The text for so many digits before and after the point, with %s for each."""
        text = before.whole(_DIGIT * wholes) + point + after.decimals(_DIGIT * decimals)
        return text.replace("%", "%%").replace(_DIGIT, "%s")

    def write(number: float) -> str:
        whole, decimals = fixed_digits(number, places, scale)
        digits = whole + decimals.rstrip("0")
        text = template(len(whole), len(digits) - len(whole)) % tuple(digits)
        return "-" + text if number < 0 and digits else text

    return write


def _scientific_writer(tokens: list[Token], shape: str) -> Writer:
    place = shape.index("E")
    before, point, after = _around_point(tokens[:place], _groups_thousands(shape[:place]))
    power, mark = _Placeholders(tokens[place + 1 :]), tokens[place].text
    letter, plus = mark[0] + power.texts[0], mark[1].strip("-")
    power.texts[0] = ""  # the sign stands next to the digits, after any text
    if not before.pads or not power.pads:
        raise Unsupported("functions.scientific_format")

    def write(number: float) -> str:
        whole, decimals, exponent = scientific_digits(number, len(after.pads), len(before.pads))
        mantissa = before.whole(whole or "0" * len(before.pads)) + point + after.decimals(decimals)
        sign = "-" if exponent < 0 else plus
        return (
            ("-" if number < 0 else "") + mantissa + letter + sign + power.whole(str(abs(exponent)))
        )

    return write


def _fraction_writer(tokens: list[Token], match: re.Match[str]) -> Writer:
    from fractions import Fraction

    def text(start: int, end: int | None) -> str:
        return "".join(token.text for token in tokens[start:end])

    wholes, tops, bottom = match["whole"] or "", match["top"], text(*match.span("bottom"))
    gap = text(*match.span("gap")) if wholes else ""
    whole_end = match.start("gap" if wholes else "top")
    before = _Placeholders(tokens[:whole_end], _groups_thousands(wholes))
    top = _Placeholders(tokens[match.start("top") : match.end("top")])
    bar, after = text(match.end("top"), match.start("bottom")), text(match.end(), None)
    fixed = int(bottom) if match["bottom"].startswith("9") else 0

    def write(number: float) -> str:
        size = Fraction(abs(number))
        denominator = fixed or size.limit_denominator(10 ** len(bottom) - 1).denominator
        whole, numerator = 0, int(size * denominator + Fraction(1, 2))
        sign = "-" if number < 0 and numerator else ""
        if wholes:
            whole, numerator = divmod(numerator, denominator)
        under = str(denominator).ljust(bottom.count("?")).zfill(0 if fixed else bottom.count("0"))
        fraction = top.whole(str(numerator)) + bar + under
        # What is left out becomes spaces if a ? asks for them.
        if wholes and not numerator and "0" not in tops:
            spaces = " " * len(gap + fraction) if "?" in wholes + tops + bottom else ""
            return sign + before.whole(str(whole)) + spaces + after
        if whole or "0" in wholes or (not numerator and "?" in wholes):
            return sign + before.whole(str(whole)) + gap + fraction + after
        spaces = " " * len(gap) if "?" in wholes + tops else ""
        return sign + before.whole("") + spaces + fraction + after

    return write
