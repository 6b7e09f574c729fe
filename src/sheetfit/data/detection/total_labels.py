"""The words that people put beside totals and other statistics."""

import re
from enum import IntEnum
from weakref import WeakKeyDictionary

import numpy as np

from sheetfit.values import Boxed, Ints, Texts, is_text, payload


class Says(IntEnum):
    NOTHING = 0
    TOTAL = 1  # no firm, person or category is called this
    SUM = 2
    MEAN = 3
    STATISTIC = 4


_WORDS = re.compile(  # a group for each kind, in their order
    r"(?is)\W*(?:"
    r"((?:sums?|totals|totalsum|sub-?total|grand total|delsum|i alt|til sammen|insgesamt|итого)\b"
    r"|st\w*\W*(?:dev|avv)|[合總总小][計计]|[總总]和|加總|標準差|标准差)"
    r"|((?:tota(?:l|lt|al|le)|summ?[ae]|somm?[ae]|samlet|gesamt|всего|сумма|σ)\b|∑"
    r"|.*+(?:(?<=\stotal)|(?<=\stotalt)|(?<=\ssum)|(?<=\si alt)|(?<=[合總总小][計计])))"
    r"|((?:average|avg|mean|(?:gjennom)?snitt|gennemsnit|middel(?:verdi)?|medel(?:värde)?"
    r"|mittelwert|durchschnitt|moyenne|promedio|média|gemiddelde|среднее)\b|平均)"
    r"|((?:(?:min|max|maks)(?:imum)?|lowest|highest|lavest|høyest|median|count|antall|n|sd|var"
    r"|vari[aâ]n\w+)\b|最[大小]|中位數|變異數))"
)
_UNREAD = -1
_READ: WeakKeyDictionary[Texts, Ints] = WeakKeyDictionary()  # every column asks of the same labels


def said_by(texts: Texts, cells: Boxed) -> Ints:
    """What each cell says, as a `Says`."""
    known = _READ.get(texts, np.zeros(0, np.int64))
    if lacking := len(texts.strings) - len(known):
        known = _READ[texts] = np.append(known, np.full(lacking, _UNREAD))
    said, places = np.zeros(cells.shape, np.int64), payload(cells[is_text(cells)])
    new = np.unique(places[known[places] == _UNREAD])
    matches = (_WORDS.match(texts.strings[place].rstrip(" :：")) for place in new.tolist())
    known[new] = np.array([match.lastindex if match else Says.NOTHING for match in matches])
    said[is_text(cells)] = known[places]
    return said
