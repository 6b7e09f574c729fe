"""Many texts as places in one long text, which spares making an object of each."""

from collections.abc import Sequence

import numpy as np

from sheetfit.values import Ints, Mask


class Strings:
    """A list of texts, each given by its start and length in one string."""

    def __init__(self, whole: str, characters: np.ndarray, starts: Ints, lengths: Ints) -> None:
        self._whole, self.characters, self.starts, self.lengths = whole, characters, starts, lengths

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Strings":
        whole, lengths = "".join(texts), np.fromiter(map(len, texts), np.int64, len(texts))
        return cls(whole, codes_of(whole), lengths.cumsum() - lengths, lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def at(self, places: Ints | Mask | Sequence[int] | slice) -> list[str]:
        """Some of the texts, as Python strings."""
        starts, whole = self.starts[places], self._whole
        ends = starts + self.lengths[places]
        return [whole[start:end] for start, end in zip(starts.tolist(), ends.tolist())]

    def of_length(self, places: Ints, length: int) -> np.ndarray:
        """The characters of texts of this length: a row for each, but stored column by column."""
        codes, size = self.characters, self.characters.itemsize
        windows = np.ndarray(len(codes) - length + 1, f"V{length * size}", codes, 0, (size,))
        rows = windows[self.starts[places]].view(codes.dtype).reshape(-1, length)
        return np.asfortranarray(rows)

    def picked(self, places: Ints, present: Mask) -> "Strings":
        """The texts at these places, and empty ones where none is present."""
        starts, lengths = (part.take(places, mode="clip") for part in (self.starts, self.lengths))
        return Strings(self._whole, self.characters, starts, lengths * present)


def codes_of(text: str) -> np.ndarray:
    """The text's character codes, in a byte each where that is enough."""
    try:
        return np.frombuffer(text.encode("latin-1"), np.uint8)
    except UnicodeEncodeError:
        return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
