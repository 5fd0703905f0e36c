"""Checks the options that the compiled part takes as machine integers."""

import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from . import _core
from ._calls import Progress
from ._errors import UsageError


class RunOptions(TypedDict, total=False):
    """The keyword arguments of every run. The first four are as on the command line."""

    device: str
    threads: int | None
    streams: int | None
    timeout: float
    progress: Progress | None


def integer(name: str, value: Any, lowest: int, highest: int) -> int:
    if not hasattr(value, "__index__") or not lowest <= operator.index(value) <= highest:
        raise UsageError(f"{name} takes an integer from {lowest} to {highest}")
    return operator.index(value)


def constants(name: str, values: Mapping[str, int] | None) -> dict[str, int]:
    return {
        key: integer(f"{name}[{key!r}]", value, -(2**63), 2**63 - 1)
        for key, value in (values or {}).items()
    }


def run_request(
    options: RunOptions, prepare: Path | None = None, prepared: Path | None = None
) -> _core.RunRequest:
    if unknown := sorted(options.keys() - RunOptions.__annotations__.keys()):
        raise TypeError(
            f"unexpected keyword argument {unknown[0]!r}; "
            f"the options are {', '.join(RunOptions.__annotations__)}"
        )
    threads, streams = options.get("threads"), options.get("streams")
    return _core.RunRequest(
        options.get("device", "auto"),
        0 if threads is None else integer("threads", threads, 1, 1024),
        0 if streams is None else integer("streams", streams, 1, 32),
        float(options.get("timeout", 60)),
        prepare,
        prepared,
    )
