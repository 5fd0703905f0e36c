"""The keyword arguments of runs, as the compiled part takes them."""

import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, Literal, TypedDict

from ._calls import Progress
from ._errors import UsageError
from ._paths import StrPath, fixed
from ._results import PairResult

Role = Literal["alice", "bob"]
Security = Literal["semi-honest", "active"]
Constant = int | float | Decimal


class RunOptions(TypedDict, total=False):
    """The keyword arguments of every run. All but `progress` are as on the command line.

    `link_speed` is its `--link`.
    """

    security: Security
    failed_tests: int
    protocol: Literal["auto", "garbled", "shared", "turns"]
    link_speed: str | None
    device: str | tuple[str, str]
    garbler: Role
    threads: int | None
    streams: int | None
    timeout: float
    progress: Progress | None


class InspectOptions(TypedDict, total=False):
    """The keyword arguments that say which run is inspected."""

    security: Security
    protocol: Literal["auto", "garbled", "shared", "turns"]
    link_speed: str | None
    pairs: int | None
    device: str | tuple[str, str]
    garbler: Role
    threads: int | None


class BatchOptions(RunOptions, total=False):
    """`output`, `format`, `resume` and `tests` are as on the command line."""

    tests: int
    output: StrPath | None
    format: str | None
    resume: bool
    on_result: Callable[[PairResult], object] | None


_MOST = {
    "threads": 1024,
    "streams": 32,
    "tile": 1 << 16,
    "pairs": 1 << 20,
    "peer_records": 2**32 - 1,
    "tests": 2**32 - 1,
    "peer_items": 2**32 - 1,
    "pad_to": 1 << 27,
    "kmers": 1024,
}
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "timeout": float,
    "resume": bool,
    "output": fixed,
    "canonical": bool,
    "ignore_case": bool,
    "failed_tests": lambda value: integer("failed_tests", value, 0, 2**32 - 1),
    "security": str,
    "reveal": str,
    "to": str,
}


def integer(name: str, value: Any, lowest: int, highest: int) -> int:
    if not hasattr(value, "__index__") or not lowest <= operator.index(value) <= highest:
        raise UsageError(f"{name} takes an integer from {lowest} to {highest}")
    return operator.index(value)


def constants(name: str, values: Mapping[str, Any] | None) -> dict[str, int]:
    return {
        key: integer(f"{name}[{key!r}]", value, -(2**63), 2**63 - 1)
        for key, value in (values or {}).items()
    }


def overrides(defines: Mapping[str, Constant] | None) -> dict[str, dict[str, Any]]:
    """The settings for whole values, and for fractions, which go as the text that shows them."""
    given = dict(defines or {})
    fractions = {k: str(given.pop(k)) for k in list(given) if isinstance(given[k], float | Decimal)}
    return {"defines": constants("defines", given), "fractions": fractions}


def checked(**settings: Any) -> dict[str, Any]:
    """Leaves out what is None, and makes the rest fit the machine's types."""
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        if name in _MOST:
            given[name] = integer(name, value, 1, _MOST[name])
        elif name in _CONVERSIONS:
            given[name] = _CONVERSIONS[name](value)
        elif name == "device" and isinstance(value, tuple | list):
            given[name] = ",".join(map(str, value))
        elif name in ("device", "garbler", "format", "schedule", "role", "protocol", "link_speed"):
            given[name] = str(value)
    return given


def refuse_unknown(options: Mapping[str, object], kind: type) -> None:
    known = kind.__annotations__
    if unknown := sorted(options.keys() - known.keys()):
        raise TypeError(
            f"unexpected keyword argument {unknown[0]!r}; the options are {', '.join(known)}"
        )
