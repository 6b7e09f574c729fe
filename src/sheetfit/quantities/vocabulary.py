"""The words of labels in all languages, and how a label is split into them.

A file in labels/ has a line for each meaning: `slope: slope | gradient`. Case, accents, spaces
and hyphens do not count. A meaning is a quantity, an operator of the notation, or `filler`.
A line for one of the `TOPICS` lists words that are looked for anywhere in a text.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

from sheetfit.quantities.table import DEFINITIONS, QUANTITIES

UNKNOWN = "?"
LONGEST_LABEL = 120  # characters; a longer text is prose
NUMBER = re.compile(r"\d+(?:\.\d+)?")
LETTER = re.compile(r"(?:[abcmkw]|alpha|beta|theta)\d?")  # what coefficients are called
# What is usually x or y, words for kinds of model and test, and "error" in its loose sense.
TOPICS = (
    *("cause", "outcome", "straight_line", "several_predictors", "other_fit"),
    *("one_sided", "two_sided", "hypothesis", "loose_error"),
)
_SHORTEST_STEM = 4  # letters of a topic's word that count inside a compound
_LONGEST_PHRASE = 12  # words, or Chinese characters
_SHORTEST_MISSPELT, _LIKENESS = 7, 0.87  # one slip in a long word; short words differ by one
_SHORTEST_PART = 3  # letters, of a compound word
_JOINERS = ("-", ".", "'", "/")
_BEFORE_FOLDING = str.maketrans(
    {"²": "^2", "³": "^3", "ˆ": "^", "∑": " sum ", "Σ": " sum ", "Ʃ": " sum ", "¯": " bar "}
    | {"√": " sqrt ", "α": " alpha", "β": " beta", "θ": " theta", "ρ": " rho ", "ε": " e "}
    | dict.fromkeys("−–—", "-")
    | dict.fromkeys("·×⋅∙•∗", "*")
    | dict.fromkeys("’′´`", "'")
    | {"_": " ", "[": "(", "]": ")", "÷": "/", "≈": "=", "，": ",", "、": ",", "。": "."}
)
_SPELLINGS = (
    (r"^\s*(?:←|<[-=]+)|(?:→|[-=]+>)\s*$", ""),  # an arrow to the label's cell
    (r"\bх\b", "x"),  # Cyrillic
    (r"\bу\b", "y"),
    ("[\u0304\u0305]", " bar "),
    ("(?<=[ybβ])\u0302|\u0302(?=y)", " hat "),
    ("[\u0300-\u036f]", ""),
    (r"[<{⟨]([xy^2*i ]+)[>}⟩]", r"(mean(\1))"),
    (r"\|([^|]+)\|", r" abs(\1)"),
    (r"\*\*", "^"),
    (r"(?<=y)\s*\^(?!\s*[\d(])|(?<![\w)])\^(?=y)", " hat "),
    (r"(?<=y)(i?)'", r"\1 hat "),
    (r"(?<=[xyi)])\s*\.\s*(?=[xy(])", "*"),
    (r"(?<=\d),(?=\d)(?!\d00\b)", "."),  # 40,000 is no decimal number
)
_PIECE = re.compile(r"[\u3400-\u9fff]|[^\W\d\u3400-\u9fff]+|\d+(?:\.\d+)?|\S")


@lru_cache(4096)
def fold(text: str) -> str:
    """The text in lower case without accents, and with bars, hats and Greek spelt out."""
    plain = unicodedata.normalize("NFKD", text.translate(_BEFORE_FOLDING)).lower()
    for pattern, spelling in _SPELLINGS:
        plain = re.sub(pattern, spelling, plain)
    return " ".join(plain.split())


def pieces(text: str) -> list[str]:
    """The words, numbers and signs of a text. Each Chinese character is a word."""
    return _PIECE.findall(fold(text))


def phrase_key(text: str) -> str:
    """The form in which phrases are compared."""
    return "".join(piece for piece in pieces(text) if piece not in _JOINERS)


@cache
def phrases() -> dict[str, list[str]]:
    """The phrases for each meaning, as they are written, in all languages."""
    found: dict[str, list[str]] = {}
    for path in sorted(Path(__file__).with_name("labels").glob("*.txt")):
        for line in path.read_text("utf-8").splitlines():
            if not line.startswith("//"):
                meaning, _, words = line.partition(":")
                found.setdefault(meaning, []).extend(map(str.strip, words.split("|")))
    return found


def synonyms() -> list[list[str]]:
    """The groups of labels that name one quantity, each with and without its hyphens."""
    named = (*QUANTITIES, *DEFINITIONS, "p")
    groups = [words for meaning, words in phrases().items() if meaning in named]
    return [
        [
            spelling
            for word in words
            for spelling in (word.replace("-", " "), word.replace(" ", "-"))
        ]
        for words in groups
    ]


@cache
def meanings() -> dict[str, str]:
    """The meaning of each phrase, by its `phrase_key`."""
    listed = {meaning: words for meaning, words in phrases().items() if meaning not in TOPICS}
    return {phrase_key(word): meaning for meaning, words in listed.items() for word in words}


def mentions(text: str, topic: str) -> bool:
    """True if the text has one of a topic's words, alone or in a compound."""
    return bool(_topic_pattern(topic).search(fold(text)))


@cache
def _topic_pattern(topic: str) -> re.Pattern[str]:
    patterns = []
    for word in map(fold, phrases()[topic]):
        stem = re.escape(word)
        if not word.isascii():
            patterns.append(stem)
        elif len(word) < _SHORTEST_STEM:
            patterns.append(rf"\b{stem}\b")
        else:
            patterns += [rf"\b{stem}", rf"{stem}\b"]
    return re.compile("|".join(patterns))


def tokens(text: str, names: Mapping[str, str]) -> list[str]:
    """The meanings of a label's words, with its numbers and signs, and without fillers.

    `names` gives the variable that a header, or a word of one, stands for, by `phrase_key`.
    """
    if len(text) > LONGEST_LABEL:
        return [UNKNOWN]
    parts, start = pieces(text), 0
    found: list[str] = []
    while start < len(parts):
        length, read = _longest_phrase(parts[start : start + _LONGEST_PHRASE], names)
        if read[0] not in found[-1:] or read[0] not in names.values() or parts[start] in "xy":
            found += read  # else it is one more word of the same header
        start += length
        if (
            read[0] in names.values()
            and parts[start : start + 1] == ["2"]
            and len(parts[start - 1]) > 2
        ):
            found.append(UNKNOWN)  # "Group 2" is no square
    return _without_fillers(" ".join(found).split())


def _without_fillers(words: list[str]) -> list[str]:
    """The words that count. Fillers between two variables become &, as "y vs x" is no product."""
    kept: list[str] = []
    for before, word in pairwise(["", *words]):
        if before == "filler" and {word, *kept[-1:]} == {"x", "y"}:
            kept.append("&")
        if word != "filler":
            kept.append(word)
    return kept


def _longest_phrase(parts: list[str], names: Mapping[str, str]) -> tuple[int, list[str]]:
    """How many of the pieces make the first phrase, and its meanings."""
    if NUMBER.fullmatch(parts[0]) or not parts[0].isalpha():
        return 1, [parts[0]]
    keys = list(accumulate("" if piece in _JOINERS else piece for piece in parts))
    for length in range(len(parts), 0, -1):
        phrase, key = parts[:length], keys[length - 1]
        if phrase[-1] in _JOINERS:
            continue
        is_arithmetic = "-" in phrase and len(key) <= len("xy2")
        if key in names and not is_arithmetic:
            return length, [names[key]]
        if key in meanings() and not is_arithmetic:
            return length, [meanings()[key]]
        if LETTER.fullmatch(spelt := "".join(phrase)):
            return length, [spelt]
    for cut in range(_SHORTEST_PART, len(parts[0]) - _SHORTEST_PART + 1):  # "Gjennomsnittspris"
        head, name = parts[0][:cut], parts[0][cut:]
        if name in names and (meaning := meanings().get(head) or meanings().get(head[:-1])):
            return 1, [meaning, names[name]]
    return 1, list(_word(parts[0]))


@lru_cache(4096)
def _word(word: str) -> tuple[str, ...]:
    """The meanings of a word that is not listed: symbols run together, or a misspelling."""
    if word[1:] == "x" and LETTER.fullmatch(word[0]):
        return word[0], "x"
    if split := next(_splits(word), None):
        return split
    if len(word) >= _SHORTEST_MISSPELT:
        alike = [
            key for key in _misspellable() if key[0] == word[0] and abs(len(key) - len(word)) < 2
        ]
        for key in get_close_matches(word, alike, 1, _LIKENESS):
            return (meanings()[key],)
    return (UNKNOWN,)


@cache
def _misspellable() -> list[str]:
    """The phrases that do not end in a symbol: "multiples" is no slip for "multiple r"."""
    words = (word for listed in phrases().values() for word in listed)
    symbolic = {phrase_key(word) for word in words if len(word.split()[-1]) == 1}
    return [key for key in meanings() if key not in symbolic]


def _splits(word: str) -> Iterator[tuple[str, ...]]:
    """The ways to read a word such as `sumxiyi` as listed words. Short ones must be symbols."""
    if not word:
        yield ()
    for length in range(len(word), 0, -1):
        head = word[:length]
        if head in meanings() and (length > 2 or head in ("x", "y", "xi", "yi", "n", "sq", "ss")):
            for rest in _splits(word[length:]):
                yield meanings()[head], *rest
                return
