"""A progress bar that appears once a run has taken a while, and leaves nothing behind."""

import sys
import time
from typing import Any

from fuzzyrough._base.checks import check_flag

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 20


class Progress:
    def __init__(self, wanted: bool | None) -> None:
        if wanted is not None:
            check_flag("progress", wanted)
        self._in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        is_watched = self._in_notebook or getattr(sys.stderr, "isatty", bool)()
        self._shown = is_watched if wanted is None else wanted
        self._start = time.monotonic()
        self._next_draw = self._start + (0 if wanted else _QUIET_SECONDS)
        self._fraction: float | None = None
        self._text = "preparing"
        self._display: _Terminal | _Notebook | None = None

    def update(self, text: str, fraction: float | None) -> None:
        """With no `fraction`, the end cannot be foreseen and the bar only shows life."""
        self._text = text
        self._fraction = None if fraction is None else min(1, max(0, fraction))
        self.tick()

    def tick(self) -> None:
        if not self._shown or (now := time.monotonic()) < self._next_draw:
            return
        self._next_draw = now + _REDRAW_SECONDS
        self._display = self._display or (_Notebook() if self._in_notebook else _Terminal())
        self._display.draw(f"{self._text}, {now - self._start:.0f} s", self._fraction)

    def close(self) -> None:
        if self._display:
            self._display.erase()
            self._display = None


class _Terminal:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        # It draws from the calling thread and captures no output, so it disturbs no host program.
        self._live = Live(
            console=Console(stderr=True, force_terminal=True, force_jupyter=False),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def draw(self, text: str, fraction: float | None) -> None:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        line = Table.grid(padding=(0, 1))
        bar = ProgressBar(1, fraction or 0, _BAR_WIDTH, pulse=fraction is None)
        line.add_row("fuzzyrough", bar, text)
        self._live.update(line, refresh=True)

    def erase(self) -> None:
        self._live.stop()


class _Notebook:
    """One output that is replaced in place. rich would need ipywidgets for that."""

    def __init__(self) -> None:
        self._handle: Any = sys.modules["IPython.display"].DisplayHandle()
        self._show = self._handle.display

    def draw(self, text: str, fraction: float | None) -> None:
        value = "" if fraction is None else f' value="{fraction:.3f}"'
        html = f"fuzzyrough <progress{value}></progress> {text}"
        self._show({"text/html": html, "text/plain": f"fuzzyrough: {text}"}, raw=True)
        self._show = self._handle.update

    def erase(self) -> None:
        self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
