"""Patterns in which * is any text, ? is any character, and ~ makes the next one plain."""

import re
from collections.abc import Callable
from fnmatch import translate

import numpy as np

_TOKEN = r"(?s)~(.?)|(\[)"


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text or "~" in text


def prefix_of(pattern: str) -> str:
    """The "ab" of the pattern "ab*", and "" for a pattern of any other form."""
    return pattern[:-1] if pattern.endswith("*") and not is_pattern(pattern[:-1]) else ""


class PatternIndex:
    """Texts to match patterns against, whatever their letter case."""

    def __init__(self, texts: list[str]) -> None:
        self._lower = [text.lower() for text in texts]
        self._joined = "~".join(self._lower)
        self._ends = np.cumsum([len(text) + 1 for text in self._lower])

    def matching(self, pattern: str) -> list[int]:
        """The positions of the texts that match the pattern from end to end."""
        pattern, lower = pattern.lower(), self._lower
        longest = max(re.split("[*?~]", pattern), key=len)
        candidates = self._containing(longest) if longest else range(len(lower))
        if not candidates or pattern == f"*{longest}*":
            return list(candidates)
        fits = _matcher(pattern)
        return [place for place in candidates if fits(lower[place])]

    def _containing(self, piece: str) -> list[int]:
        """The positions of the texts that may contain a piece, found in one pass."""
        between = self._joined.split(piece)[:-1]
        ends = np.fromiter(map(len, between), np.int64, len(between)) + len(piece)
        return list(dict.fromkeys(self._ends.searchsorted(ends.cumsum()).tolist()))


def _matcher(pattern: str) -> Callable[[str], object]:
    """A function that tests a whole text against a pattern."""

    def plain(token: re.Match[str]) -> str:
        character = token[1] or token[2] or ""
        return f"[{character}]" if character in ("*", "?", "[") else character

    # The standard library's translation never backtracks without end, as ".*" for "*" would.
    return re.compile(translate(re.sub(_TOKEN, plain, pattern))).match
