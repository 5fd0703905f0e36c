"""Waits for work that runs on threads of the compiled part, and passes on what it says."""

import contextlib
import inspect
import json
import logging
import math
import select
import time
import warnings
from collections.abc import Callable, Generator, Mapping

from . import _core
from ._errors import ERRORS, CompileError, CompileWarning, Diagnostic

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
    hear: Mapping[str, Callable[[str], object]] | None = None,
    on_tick: Callable[[], object] | None = None,
) -> Generator[str, None, None]:
    """Yields the results of the call as they come. An exception here, or close(), stops it.

    `hear` has a function for each further kind of event that the call posts.
    """
    try:
        shown = None
        ended = False
        while not ended:
            ended = _pause(call)
            for kind, content in call.take_events():
                text = content.decode(errors="backslashreplace")
                if kind == "result":
                    yield text
                elif hear is not None and kind in hear:
                    hear[kind](text)
                else:
                    _pass_on(kind, text)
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
        for fields in json.loads(text):
            warning = CompileWarning(fields["text"])
            warning.diagnostic = Diagnostic(**fields)
            warnings.warn(warning, stacklevel=_depth_in_package())
    elif kind == "compile_error":
        diagnostics = [Diagnostic(**fields) for fields in json.loads(text)]
        error = CompileError("\n".join(each.text for each in diagnostics))
        error.diagnostics = diagnostics
        raise error
    elif kind in ERRORS:
        raise ERRORS[kind](text)
    else:
        _log.log(logging.INFO if kind == "disclosure" else logging.WARNING, "%s", text)


def _depth_in_package() -> int:
    """The stack level, for the caller of this, of the user's code."""
    depth = 0
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        depth += 1
        frame = frame.f_back
    return depth
