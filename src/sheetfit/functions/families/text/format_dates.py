"""A section of a number format that shows a date or a time: `d mmm yyyy` or `[h]:mm:ss.0`."""

from collections.abc import Callable
from functools import lru_cache

from sheetfit.formula.dates import DAY_SECONDS, MONTHS, calendar, last_day, weekdays
from sheetfit.functions.families.text.format_tokens import Token
from sheetfit.functions.signals import ExcelError
from sheetfit.values import Error

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# What one letter shows, what two show, and so on, as fields of str.format.
_FIELDS = {
    "y": ("{short_year:02}", "{short_year:02}", "{year}"),
    "e": ("{year}",),
    "m": (
        "{month}",
        "{month:02}",
        "{month_name:.3}",
        "{month_name}",
        "{month_name:.1}",
        "{month_name}",
    ),
    "d": ("{day}", "{day:02}", "{weekday:.3}", "{weekday}"),
    "h": ("{hour}", "{hour:02}"),
    "n": ("{minute}", "{minute:02}"),
    "s": ("{second}", "{second:02}"),
}
_MOST_DECIMALS = 3
_BLOCK = 256  # days whose calendar is worked out together


def date_writer(tokens: list[Token], date1904: bool) -> Callable[[float], str]:
    """A function that formats a serial by the tokens of a date or time section."""
    template, decimals = _template(tokens)
    halves = next((token.text for token in tokens if token.kind == "half"), "")
    half_names = (halves.upper() if len(halves) > 3 else halves).split("/")
    ticks, end = 10**decimals, last_day(date1904) + 1
    earliest = -end if date1904 else -1e-99  # only the 1904 system shows negative dates
    is_count = not decimals and not any(token.kind in ("date", "half") for token in tokens)

    def write(number: float) -> str:
        if not is_count and not earliest < number < end:
            raise ExcelError(Error.VALUE)
        seconds, fraction = divmod(int(abs(number) * DAY_SECONDS * ticks + 0.5), ticks)
        days, hour = divmod(seconds // 3600, 24)
        days = min(days, end)  # a count of hours may pass the calendar's end
        year, month, day, weekday = _calendar_block(days // _BLOCK, date1904)[days % _BLOCK]
        sign = "-" if number < 0 else ""
        return sign + template.format(
            year=year,
            short_year=year % 100,
            month=month,
            month_name=MONTHS[month - 1],
            day=day,
            weekday=_WEEKDAYS[weekday],
            hour=(hour % 12 or 12) if halves else hour,
            half=half_names[hour // 12] if halves else "",
            minute=seconds // 60 % 60,
            second=seconds % 60,
            fraction=fraction,
            h=seconds // 3600,
            m=seconds // 60,
            s=seconds,
        )

    return write


@lru_cache(maxsize=2048)
def _calendar_block(block: int, date1904: bool) -> list[tuple[int, ...]]:
    days = range(block * _BLOCK, (block + 1) * _BLOCK)
    parts = (*calendar(days, date1904), weekdays(days, date1904))
    return list(zip(*(part.tolist() for part in parts)))


def _template(tokens: list[Token]) -> tuple[str, int]:
    """The section as a template for str.format, and the number of decimals in its seconds."""
    minutes, template, decimals = _places_of_minutes(tokens), "", 0
    elapsed = {token.text[0].lower() for token in tokens if token.kind == "elapsed"}
    for place, (kind, text) in enumerate(tokens):
        # Beside [h], a plain h shows the same total.
        is_total = text[:1].lower() in elapsed and (text[0] not in "mM" or place in minutes)
        if kind == "elapsed" or (kind == "date" and is_total):
            template += f"{{{text[0].lower()}:0{len(text)}}}"
        elif kind == "date":
            fields = _FIELDS["n" if place in minutes else text[0].lower()]
            template += fields[min(len(text), len(fields)) - 1]
        elif kind == "half":
            template += "{half}"
        elif text == "0" and kind == "digit" and tokens[place - decimals - 1].kind == ".":
            template += "" if decimals else "{fraction:0*}"
            decimals += 1
        elif kind in ("digit", "general", "exponent", "@", "%"):
            raise ExcelError(Error.VALUE)
        else:
            template += text.replace("{", "{{").replace("}", "}}")
    if decimals > _MOST_DECIMALS:
        raise ExcelError(Error.VALUE)
    return template.replace("{fraction:0*}", f"{{fraction:0{decimals}}}"), decimals


def _places_of_minutes(tokens: list[Token]) -> set[int]:
    """The positions of the m and mm that mean minutes, and not the month.

    They stand after hours, before seconds, or after seconds that have no minutes before them.
    """
    codes = [
        (place, t.text.lower()) for place, t in enumerate(tokens) if t.kind in ("date", "elapsed")
    ]
    letters = ["", "", *(text[0] for _, text in codes), ""]
    return {
        place
        for (place, text), earlier, before, after in zip(codes, letters, letters[1:], letters[3:])
        if text in ("m", "mm")
        and (before == "h" or after == "s" or (before == "s" and earlier != "m"))
    }
