"""What a label asks for. Most are notation; tests, limits and predictions are sets of words."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Call, Constant, Name, Node
from sheetfit.quantities.expressions import (
    INTERCEPT,
    SLOPE,
    X,
    Y,
    canonical,
    expression,
    is_variable,
)
from sheetfit.quantities.notation import AMBIGUOUS, read_notation
from sheetfit.quantities.table import DEFINITIONS, QUANTITIES
from sheetfit.quantities.vocabulary import LETTER, NUMBER, UNKNOWN, fold, tokens

_PUNCTUATION = frozenset("().,:;-'\"=%")
_NAMED = {*QUANTITIES, *DEFINITIONS, *AMBIGUOUS, "fitted"}
_FIGURES = {"slope", "intercept", "r", "r_squared", "ss_total", "ss_regression", "ss_residual"}
_COMPOUNDS = {
    frozenset(words.split()): parse(quantity)
    for quantity, spellings in {
        "ss_residual": ("ss residual", "ss residual sum", "residual squared sum"),
        "ss_regression": ("ss regression", "ss fitted", "sum squared regression"),
        "ss_total": ("ss sum", "ss y deviation"),
        "sxx": ("ss x deviation",),
        "ms_residual": ("ms residual", "residual variance"),
        "ms_regression": ("ms regression",),
        "df_residual": ("df", "df residual"),
        "df_regression": ("df regression",),
        "df_total": ("df sum",),
        "f": ("f regression",),
        "slope": ("slope fitted",),
        "intercept": ("intercept fitted", "intercept at y", "intercept y"),
        "r_squared": ("r_squared fitted",),
        "(x-AVERAGE(x))*(y-AVERAGE(y))": ("deviation product",),
        "sxy": ("deviation product sum",),
        "significance_f": ("p f", "significance_f regression"),
        "adjusted_r_squared": ("adjusted r_squared", "adjusted r ^ 2"),
        "standard_error": ("se", "se regression", "se residual", "se fitted", "se coefficient"),
        "sample_covariance": ("covariance sample", "covariance sample x y"),
        "population_covariance": ("covariance population", "covariance population x y"),
        "r": ("r fitted", "r sample", "r x y", "r sample x y"),
    }.items()
    for words in spellings
}
# In brackets after a name, these change what it means.
_QUALIFIERS = {"adjusted", "population", "ln", "squared", "%", "other", "rank", "lower", "upper"}
_NUMBERING = re.compile(  # "2. Slope?"
    r"^\s*(?:(?:Q?\d+[.)]|Q\d+:?|\(?[a-h\d]\)|[a-h]\.)\s+(?![-+*/=^])"
    r"|[（(]\d+[）)](?=[^\W\d])|[\d一二三四五六七八九十]+[、．])"
)
_SPREADS = {"sd": "STDEV", "variance": "VAR"}


def read_label(text: str, names: Mapping[str, str]) -> list[Node]:
    """The readings of a label's parts: `b = Sxy/Sxx` and `Slope (b)` have two each."""
    text = _NUMBERING.sub("", text)
    words = tokens(text, names)
    if set(words) <= {UNKNOWN}:
        return []
    if whole := _prediction(words) or _correlation(words):
        return [whole]
    parts = [part for part in re.split(r"[=:]", fold(text)) if part.strip()]
    readings = [_read_part(part, names) for part in parts]
    if readings[:1] == [[Name("residual")]] and not all(readings):  # "Error = (K - y)^2"
        return []
    if ":" in text and not all(readings[1:]):  # "Slope: the price falls" is a remark
        return []
    return [reading for found in readings for reading in found]


def _read_part(text: str, names: Mapping[str, str]) -> list[Node]:
    """The readings of a text that may end in an explanation or a unit, in brackets."""
    text = text.strip().rstrip("?. ")
    words = tokens(text, names)
    if match := re.fullmatch(r"([^(),]+?)\s*[(,](.+?)\)?", text):
        head, tail = (tokens(part, names) for part in match.groups())
        name, remark = _read_words(head), _read_words(tail)
        is_product = bool({"sum", "mean", "-"} & set(tail)) and head == ["observations"]
        is_product |= head == ["p"] and "x" in tail  # P(X > x) is no p-value
        if name and not is_variable(name) and not is_product and not _inference(words):
            if remark and not is_variable(remark) and not isinstance(remark, Constant):
                return [] if _disagree(name, remark) else [name, remark]
            if not remark and not set(tail) & _QUALIFIERS:
                return [name]
        if remark == Name("observations") and re.fullmatch(r"[a-zа-я]+\(n\)", text):
            return []  # some function of n
        if remark and not is_variable(remark) and set(head) - {str(remark[0])} == {UNKNOWN}:
            return [remark]
        is_described = UNKNOWN in head and set(head) <= {UNKNOWN, "x", "y", "sum", "time", "/"}
        if remark in (SLOPE, INTERCEPT) and is_described:  # "Cost per hour (slope)"
            return [remark]
    letters = [Name(word) for word in words if LETTER.fullmatch(word)]
    rest = [word for word in words if not LETTER.fullmatch(word) and word not in (",", "-", "/")]
    if len(letters) == 1 and rest in (["slope"], ["intercept"]):
        return [Name(rest[0]), *letters]
    if found := _read_words(words):
        return [found]
    return _said_twice(words)


def _disagree(name: Node, remark: Node) -> bool:
    """True for the names of two different figures, as in "Correlation (R²)"."""
    figures = {canonical(node) for node in (name, remark)}
    return len(figures) > 1 and figures <= set(map(expression, _FIGURES))


def _said_twice(words: Sequence[str]) -> list[Node]:
    """The reading of a name that is followed by its symbol: "Sample mean x̄", "判定係數 R²"."""
    for cut in range(1, len(words)):
        name, symbol = _read_words(words[:cut]), _read_words(words[cut:])
        if name and symbol and canonical(name) == canonical(symbol):
            return [name]
        if name and isinstance(symbol, Name) and symbol.name in AMBIGUOUS:
            return [name]
    return []


def _read_words(words: Sequence[str]) -> Node | None:
    if UNKNOWN in words:
        return None
    if not {"product", "se", "t", "p", *_NAMED}.isdisjoint(set(words) - {"fitted"}):
        words = [word for word in words if word != "&"]  # "covariance of x and y"
    if "-" in words[1:-1] and words[-1] in ("residual", "deviation") and words[-2] != "-":
        words = words[:-1]  # "x - mean(x) deviation" says it twice
    present = set(words) - _PUNCTUATION
    if len(present - {"coefficient"}) > 1:
        present -= {"coefficient"}
    if frozenset(present) in _COMPOUNDS:
        return _COMPOUNDS[frozenset(present)]
    if found := _inference(words) or _spread(present):
        return found
    plain: list[str] = []
    for word, following in pairwise([*words, ""]):
        is_hyphen = word == "-" and following in ("bar", "hat", "squared")
        is_repeat = word == following and word in (*_NAMED, "sum", "mean")
        if word not in ("coefficient", "regression", "sample", ".") and not is_hyphen | is_repeat:
            plain.append(word)
    if plain[:1] == ["mean"] and plain[-1] == "bar":
        plain = plain[:-1] if is_variable(Name(plain[1])) else plain  # "Mean x̄"
        plain = list(dict.fromkeys(plain)) if len(set(plain)) == 2 else plain
    if plain[1:] and plain[0] in _NAMED and plain[1:] in (["x", "y"], ["y", "x"]):
        plain = plain[:1]  # "slope of y on x"
    if plain[:1] == ["("] and ")" not in plain and plain[-2:] == ["^", "2"]:
        plain.insert(-2, ")")  # "(y-ŷ^2" has lost a bracket
    return read_notation(plain)


def _spread(present: set[str]) -> Node | None:
    """A standard deviation or variance: the sample's, unless the label says otherwise."""
    variables = [Name(word) for word in present if is_variable(Name(word))]
    others = present - {"sample", "population", *(variable.name for variable in variables)}
    if len(variables) != 1 or len(others) != 1 or not others <= _SPREADS.keys():
        return None
    kind = "P" if "population" in present else "S"
    return Call(f"{_SPREADS[others.pop()]}.{kind}", tuple(variables))


def _inference(words: Sequence[str]) -> Node | None:
    """A coefficient, its standard error, test or limit, or a critical value."""
    levels = [float(word) for word, after in pairwise(words) if after == "%" and word[0].isdigit()]
    present = {word for word in words if word not in _PUNCTUATION}
    present -= {word for word in present if NUMBER.fullmatch(word) and float(word) in levels}
    level = tuple(Constant(round(1 - percent / 100, 10)) for percent in levels[:1])
    if present in ({"critical", "t"}, {"critical", "f"}):
        return Call("critical_t" if "t" in present else "critical_f", level)
    subjects = [subject for word in sorted(present) if (subject := _subject(word))]
    asked = {word for word in present if not _subject(word)} - {"regression"}
    if SLOPE in subjects and any(isinstance(subject, Call) for subject in subjects):
        subjects = [subject for subject in subjects if isinstance(subject, Call)]  # "Slope of x2"
        asked = asked or {"coefficient"}
    if SLOPE in subjects or INTERCEPT in subjects:
        subjects = [subject for subject in subjects if subject in (SLOPE, INTERCEPT)]
    if len(subjects) > 1:
        return None
    if asked == {"coefficient"} and subjects:
        return subjects[0]
    asked -= {"coefficient"}
    if asked in ({"t"}, {"p"}) and subjects == [Name("r")]:
        subjects = []  # the test of r is that of the slope
    if Name("r") in subjects:
        return None
    if asked in ({"t"}, {"p"}) or (asked == {"se"} and subjects):
        return Call(asked.pop(), (subjects[0] if subjects else SLOPE,))
    sides, kind = asked & {"lower", "upper"}, asked - {"lower", "upper"}
    if len(sides) != 1 or not kind <= {"confidence", "prediction_interval", "fitted", "mean", "y"}:
        return None
    if "prediction_interval" in kind or kind - {"y"} == {"fitted"}:
        subjects = [Name("one_value")]
    elif kind - {"confidence"}:
        subjects = [Name("mean_value")]
    unnamed = Name("confidence" if kind else "unnamed")
    return Call(f"{sides.pop()}_limit", (subjects[0] if subjects else unnamed, *level))


def _subject(word: str) -> Node | None:
    """The coefficient that a word stands for in a test."""
    if word in ("slope", "intercept", "r") or LETTER.fullmatch(word):
        return Name(word)
    if word.startswith("x") and is_variable(Name(word)):
        return SLOPE if word == "x" else Call("coefficient", (Name(word),))
    return None


def _correlation(words: Sequence[str]) -> Node | None:
    """The correlation of a pair that a label names, among whatever other words."""
    variables = list(dict.fromkeys(Name(word) for word in words if is_variable(Name(word))))
    others = {word for word in words if not is_variable(Name(word))} - _PUNCTUATION
    if len(variables) != 2 or others - {"coefficient", "sample", "/", "&", "at", UNKNOWN} != {"r"}:
        return None
    return Name("r") if set(variables) == {X, Y} else Call("CORREL", tuple(variables))


def _prediction(words: Sequence[str]) -> Node | None:
    """`predict(x, ...)` for "Price at x = 10" or "ŷ(10)", and `solve(y)` for "x when y = 0"."""
    if words[:2] == ["coefficient", "y"]:  # "Estimate y"
        words = ["fitted", *words[1:]]
    places = [place for place, word in enumerate(words) if NUMBER.fullmatch(word)]
    variables = [(place, word) for place, word in enumerate(words) if is_variable(Name(word))]
    others = {word for word in words if not NUMBER.fullmatch(word) and not is_variable(Name(word))}
    allowed = {"fitted", "hat", "at", "new", "time", "&", UNKNOWN} | _PUNCTUATION - {"%"}
    is_asked = bool(others & {"fitted", "hat", "at"}) or (words[:2] == ["y", "("])
    is_asked |= "=" in others and len(variables) > 1 and UNKNOWN not in others
    if not places or (places[0] == 0 and words[1:2] in (["."], [")"])):
        return None
    if places[0] == 1 and words[0] == "fitted" and not others & {"at", "time"}:
        return None  # "Model 1"
    if not is_asked or not others <= allowed or words.count(UNKNOWN) > 3:
        return None
    if not variables and not (others & {"at", "(", "time"} and "fitted" in others):
        return None
    is_y_given = "y" in words[max(places[0] - 2, 0) : places[0]] and "at" in words[: places[0] - 1]
    if is_y_given and len(places) == 1 and words[0] == "x":
        return Call("solve", (_signed(words, places[0]),))
    if "y" in words[max(places[0] - 2, 0) : places[0]] and words[places[0] - 1] in ("y", "="):
        return None  # the number is a y
    inputs = [(place, word) for place, word in variables if word != "y"]
    if any(word.startswith("column") for _, word in inputs):
        return None
    if len(places) == 1 and {word for _, word in inputs} <= {"x"}:
        is_placed = bool(inputs or others & {"at", "time"}) or "(" in words[: places[0]]
        is_of_y = "y" in words or "fitted" in others or "=" in others
        return Call("predict", (_signed(words, places[0]),)) if is_placed and is_of_y else None
    if len(inputs) != len(places) or "x" in words:
        return None
    ordered = sorted(zip((int(word[1:]) for _, word in inputs), places))
    return Call("predict", tuple(_signed(words, place) for _, place in ordered))


def _signed(words: Sequence[str], place: int) -> Constant:
    is_negative = place > 1 and words[place - 1] == "-" and words[place - 2] in ("=", "(", "at")
    return Constant(-float(words[place]) if is_negative else float(words[place]))
