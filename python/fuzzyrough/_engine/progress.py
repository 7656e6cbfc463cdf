"""A progress bar that appears once a run has taken a while."""

import sys
import time

from fuzzyrough._base.checks import check_flag

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.1
_WIDTH = 20


class Progress:
    """One line on standard error, redrawn in place. Terminals and notebooks both honour that."""

    def __init__(self, wanted: bool | None) -> None:
        if wanted is not None:
            check_flag("progress", wanted)
        self._shown = _is_watched() if wanted is None else wanted
        self._start = time.monotonic()
        self._next_draw = self._start + (0 if wanted else _QUIET_SECONDS)
        self._drawn = 0
        self._fraction: float | None = None
        self._text = "preparing"

    def update(self, text: str, fraction: float | None) -> None:
        """With no `fraction`, the end cannot be foreseen and the bar only shows life."""
        self._text, self._fraction = text, fraction
        self.tick()

    def tick(self) -> None:
        if not self._shown or (now := time.monotonic()) < self._next_draw:
            return
        self._next_draw, elapsed = now + _REDRAW_SECONDS, now - self._start
        if self._fraction is None:
            bar = " " * (int(elapsed * 8) % (_WIDTH - 2)) + "==="
        else:
            bar = "=" * round(_WIDTH * min(1, max(0, self._fraction)))
        self._write(f"fuzzyrough [{bar:<{_WIDTH}}] {self._text}, {elapsed:.0f} s")

    def close(self) -> None:
        if self._drawn:
            self._write("", end="\r")

    def _write(self, line: str, end: str = "") -> None:
        print(f"\r{line:<{self._drawn}}", end=end, file=sys.stderr, flush=True)
        self._drawn = len(line)


def _is_watched() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or getattr(sys.stderr, "isatty", bool)()
