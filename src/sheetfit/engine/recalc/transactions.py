"""Changes of several steps that Ctrl-C cannot leave half made."""

from collections.abc import Callable

from sheetfit.errors import SheetfitError


class Transactions:
    """The changes that are under way. One that is interrupted is made again from its start."""

    def __init__(self) -> None:
        self.is_interrupted = False  # so any result, and anything remembered, may be half made
        self._unfinished: list[Callable[[], None]] = []  # each change is part of the one before

    def run(self, change: Callable[[], None]) -> None:
        """Make a change, which must be safe to repeat."""
        self._unfinished.append(change)
        self._finish_last(is_repeat=False)

    def finish_interrupted(self) -> None:
        self.is_interrupted = False
        while self._unfinished:
            self._finish_last(is_repeat=True)

    def _finish_last(self, is_repeat: bool) -> None:
        try:
            self._unfinished[-1]()
        except Exception as failure:
            # A refusal would only come again, and so would whatever has now come twice.
            if is_repeat or isinstance(failure, SheetfitError):
                self._unfinished, self.is_interrupted = [], True
            raise
        self._unfinished.pop()
