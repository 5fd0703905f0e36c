"""What calls return. The dicts are those of the command's --json."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any


def parse_json(text: str) -> Any:
    """Exact at any width: int() alone refuses a string of more than 4,300 digits.

    The module ends each Decimal with "E0", and no other number.
    """
    load = partial(json.loads, parse_float=lambda s: Decimal(s) if s.endswith("E0") else float(s))
    try:
        return load(text)
    except ValueError:
        return load(text, parse_int=lambda s: int(Decimal(s)))


@dataclass(frozen=True, repr=False)
class Result:
    """The outputs that this process may see, by party, and the figures of the run."""

    outputs: dict[str, Any]
    stats: dict[str, Any]
    grids: dict[str, Any] = field(default_factory=dict)

    @property
    def alice(self) -> Any:
        """None if she has no output, or if this was Bob's side."""
        return self.outputs.get("alice")

    @property
    def bob(self) -> Any:
        """None if he has no output, or if this was Alice's side."""
        return self.outputs.get("bob")

    def __repr__(self) -> str:
        try:
            shown = ", ".join(f"{party}={value!r}" for party, value in self.outputs.items())
        except ValueError:
            shown = "<integers too long to print in decimal>"
        return f"{type(self).__name__}({shown})"


@dataclass(frozen=True)
class PairResult:
    """What this process knows of one pair of records, by party. Records count from 1."""

    records: dict[str, int]
    names: dict[str, str]
    outputs: dict[str, Any]


@dataclass(frozen=True, repr=False)
class BatchResult:
    """The results that a batch has added, in the order in which they came, and its figures."""

    results: list[PairResult]
    stats: dict[str, Any]

    def __iter__(self) -> Iterator[PairResult]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        return f"<BatchResult of {len(self)} pairs>"


@dataclass(frozen=True, repr=False)
class Inspection:
    """Who learns what, and what a run costs. It prints as `wavegate inspect` does."""

    program: str
    digest: str
    stats: dict[str, Any]
    parties: dict[str, Any]
    figures: dict[str, Any]
    text: str
    cost: dict[str, Any]
    unrolled_loops: list[dict[str, Any]]

    def __repr__(self) -> str:
        return self.text.rstrip("\n")
