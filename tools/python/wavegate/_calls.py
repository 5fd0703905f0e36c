"""Waits for work that runs on threads of the compiled part, and passes on what it says."""

import contextlib
import inspect
import logging
import math
import select
import time
import warnings
from collections.abc import Callable, Generator

from . import _core
from ._errors import (
    ERRORS,
    CompileWarning,
    parse_diagnostics,
    reword,
    reword_diagnostics,
)

Progress = Callable[[int, int], object]

# How many seconds work gets to stop, before it is left to do so in the background.
COMPUTING = 0.2  # The compiler cannot be stopped, and has nothing to clean up.
RUNNING = 2.0  # It tells the peer, wipes its secrets and removes an unfinished preparation.
WRITING = math.inf

_TICK_MILLISECONDS = 100
_log = logging.getLogger("wavegate")


def stream(
    call: _core.Call,
    grace: float,
    progress: Progress | None = None,
    on_listen: Callable[[str], object] | None = None,
    on_tick: Callable[[], object] | None = None,
) -> Generator[str, None, None]:
    """Yields the results of the call as they come. An exception here, or close(), stops it."""
    try:
        shown = None
        ended = False
        while not ended:
            ended = _pause(call)
            for kind, content in call.take_events():
                text = content.decode(errors="backslashreplace")
                if kind == "result":
                    yield text
                elif kind != "listening":
                    _pass_on(kind, text)
                elif on_listen is not None:
                    on_listen(text)
            if progress is not None and (latest := call.progress()) and latest != shown:
                shown = latest
                progress(*latest)
            if on_tick is not None:
                on_tick()
    finally:
        with contextlib.closing(call):
            call.cancel()
            deadline = time.monotonic() + grace
            while not call.has_ended() and time.monotonic() < deadline:
                _pause(call)
                call.take_events()


def _pause(call: _core.Call) -> bool:
    """Until there is news or a tick has passed. Returns whether the work has ended."""
    if not call.has_ended():
        poll = select.poll()
        poll.register(call, select.POLLIN)
        poll.poll(_TICK_MILLISECONDS)
    return call.has_ended()


def _pass_on(kind: str, text: str) -> None:
    if kind == "warnings":
        for diagnostic in parse_diagnostics(reword_diagnostics(text)):
            warnings.warn(CompileWarning(diagnostic.text), stacklevel=_depth_in_package())
    elif kind == "disclosure":
        _log.info("%s", text.rstrip())
    elif kind == "notice":
        _log.warning("%s", text)
    else:
        raise ERRORS[kind](reword_diagnostics(text) if kind == "compile_error" else reword(text))


def _depth_in_package() -> int:
    """The stack level, for the caller of this, of the user's code."""
    depth = 0
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        depth += 1
        frame = frame.f_back
    return depth
