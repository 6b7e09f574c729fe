"""PCRE2 syntax that the `regex` package spells otherwise."""

import re

from sheetfit.functions.signals import Unsupported

_VERTICAL_SPACE = r"\n\x0b\f\r\x85\u2028\u2029"
_ESCAPES = {"e": r"\x1b", "z": r"\Z", "Z": r"(?=\n?\Z)", "N": r"[^\n]", "H": r"[^\h]"}
_ESCAPES |= {"v": f"[{_VERTICAL_SPACE}]", "V": f"[^{_VERTICAL_SPACE}]"}
_ESCAPES_IN_CLASS = {"e": r"\x1b", "v": _VERTICAL_SPACE}
# Settings of the whole pattern, relative groups, and negated spaces within a class.
_NO_SPELLING = r"^\(\*[A-Z_]+[)=]|\(\?[a-z]*[UJ]|\\g\{?-"
_NO_SPELLING_IN_CLASS = ("H", "V")
_QUOTED = r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
_CHARACTER = rf"""{_QUOTED} | \\(?:x\{{|N\{{U\+)(?P<hex>[0-9A-Fa-f]{{1,8}})\}}
  | \\x(?P<short_hex>[0-9A-Fa-f])(?![0-9A-Fa-f]) | \\o\{{(?P<octal>[0-7]{{1,8}})\}}
  | \\c(?P<control>[ -~])"""
_IN_CLASS = rf"(?sx) {_CHARACTER} | \\(?P<escape>.)"
_OUTSIDE = rf"""(?sx) {_CHARACTER}
  | \\(?:k[<{{']|g\{{)(?P<group>\w+)[>}}'] | \\g(?P<number>\d+) | \\g[<'](?P<call>\w+)[>']
  | \(\?'(?P<name>\w+)' | \\(?P<escape>.)
  | (?P<class>\[\^?\]?(?:\[:\^?\w+:\]|\\Q.*?\\E|\\.|[^\]\\])*+\])"""
_TEMPLATES = {"group": r"\g<{}>", "number": r"\g<{}>", "call": "(?&{})", "name": "(?P<{}>"}


def respelled(pattern: str) -> str:
    if lacking := re.search(_NO_SPELLING, pattern):
        raise Unsupported("functions.regex_syntax", token=lacking[0])
    return re.sub(_OUTSIDE, lambda word: _respelled(word, _ESCAPES), pattern)


def _respelled(word: re.Match[str], escapes: dict[str, str]) -> str:
    kind = str(word.lastgroup)
    text = word[kind]
    if kind == "class":
        return re.sub(_IN_CLASS, lambda inner: _respelled(inner, _ESCAPES_IN_CLASS), text)
    if kind == "quoted":
        return re.escape(text)
    if kind == "escape":
        if text in _NO_SPELLING_IN_CLASS and text not in escapes:
            raise Unsupported("functions.regex_syntax", token=f"[{word[0]}]")
        return escapes.get(text, word[0])
    if kind in _TEMPLATES:
        return _TEMPLATES[kind].format(text)
    if kind == "control":
        return rf"\x{ord(text.upper()) ^ 0x40:02x}"
    return rf"\U{int(text, 8 if kind == 'octal' else 16):08x}"
