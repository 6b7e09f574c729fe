"""Number formats as a region with the decimal comma spells them: `# ##0,00` or `dd.mm.åååå`."""

import re
from functools import lru_cache

from sheetfit.formula.regions import Region
from sheetfit.functions.signals import Unsupported

# Points and commas that are only text pass as private characters, so that they stay what they are.
_HIDE, _REVEAL = str.maketrans(".,", "\ue000\ue001"), str.maketrans("\ue000\ue001", ".,")
_WORD = r"""(?isx) (?P<text>"[^"]*"?|[\\_*].) | (?P<general>standard)
  | (?P<names>m{3,}|DAY{3,}) | (?<=[0\#?])(?P<thousands>GROUP)(?=[0\#]{3})
  | (?<=[0\#?])(?P<foreign>\.)(?=[0\#?]) | (?P<decimal>(?<=[0\#?]),|,(?=[0\#?])) | ."""


@lru_cache(maxsize=256)
def american_code(code: str, region: Region) -> str:
    letters = dict.fromkeys("ydh", "") | dict(zip(region.date_letters, "ydh"))
    group = r"\." if region.thousands == "." else r"\s"

    def translated(word: re.Match[str]) -> str:
        letter = letters.get(word[0].lower(), word[0].translate(_HIDE))
        if word["names"] or word["foreign"] or not letter:
            raise Unsupported("functions.local_format", format=code)
        marks = {"general": "General", "thousands": ",", "decimal": "."}
        return marks.get(str(word.lastgroup), letter)

    pattern = _WORD.replace("DAY", region.date_letters[1]).replace("GROUP", group)
    return re.sub(pattern, translated, code)


def revealed(text: str) -> str:
    return text.translate(_REVEAL)
