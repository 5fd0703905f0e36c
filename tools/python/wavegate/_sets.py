"""Private set intersection."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _core
from ._calls import RUNNING, Progress, stream
from ._errors import UsageError
from ._inputs import Input, RefusedError, is_of, letters_of, refusal, request_for, values_of
from ._link import Link
from ._options import Role, Security, checked, refuse_unknown
from ._paths import LIBRARY
from ._results import Result, parse_json

if TYPE_CHECKING:
    from typing_extensions import Unpack

Columns = str | int | Sequence[str | int]


class IntersectOptions(TypedDict, total=False):
    """All but `progress` are as on the command line, where `link_speed` is `--link`.

    `column` may be a dict by party.
    """

    reveal: Literal["count", "items", "rows"]
    to: Role | None
    pad_to: int | None
    peer_items: int | None
    column: Columns | Mapping[Role, Columns] | None
    kmers: int | None
    canonical: bool
    ignore_case: bool
    security: Security
    link_speed: str | None
    device: str | tuple[str, str]
    threads: int | None
    streams: int | None
    timeout: float
    progress: Progress | None


@dataclass(frozen=True, repr=False)
class Intersection(Result):
    """Each output is a count, or a list of strings. `headers` has the line above a party's rows."""

    headers: Mapping[str, str] | None = None


def intersect(alice: object, bob: object, **options: Unpack[IntersectOptions]) -> Intersection:
    """Finds what two sets share, with both parties in this process.

    A set is a pathlib.Path, a DataFrame, or any collection of strings and integers.
    """
    return _intersect({"alice": alice, "bob": bob}, options, None, local=True)


def intersect_as(
    role: Role, input: object, *, link: Link, **options: Unpack[IntersectOptions]
) -> Intersection:
    """One party's side of that, against a peer."""
    return _intersect({role: input}, options, link, role=role)


def _intersect(
    inputs: Mapping[str, object], options: IntersectOptions, link: Link | None, **settings: Any
) -> Intersection:
    refuse_unknown(options, IntersectOptions)
    column = options.get("column")
    by_party: Mapping[Any, Any] = (
        column if isinstance(column, Mapping) else dict.fromkeys(inputs, column)
    )
    if not by_party.keys() <= {"alice", "bob"}:
        raise UsageError("a dict of columns has the keys 'alice' and 'bob'")
    has_sequences = options.get("kmers") is not None
    columns = {party: _names(by_party.get(party), given) for party, given in inputs.items()}
    arguments = _core.Arguments()
    arguments.update(
        checked(
            **options,
            **settings,
            **(link._settings() if link else {}),
            library=LIBRARY,
            values={party: [_request(given, has_sequences)] for party, given in inputs.items()},
            columns=columns,
        )
    )
    hear = {"listening": (link and link.on_listen) or len}
    [text] = stream(_core.intersect(arguments), RUNNING, options.get("progress"), hear)
    whole = parse_json(text)
    return Intersection(whole["outputs"], whole["stats"], headers=whole.get("headers"))


def _names(columns: Columns | None, given: object) -> list[str]:
    value: Any = given.value if isinstance(given, Input) else given
    if columns is None and is_of(value, "pandas", "DataFrame"):
        if len(value.columns) > 1:
            raise UsageError("a DataFrame of several columns needs column= for its key")
        columns = list(value.columns)
    several = [columns] if isinstance(columns, str | int) else columns
    return [str(name) for name in ([] if several is None else several)]


def _request(given: object, has_sequences: bool) -> _core.InputRequest:
    """A bad value is refused only once the work runs, which then tells the peer."""
    options = given if isinstance(given, Input) else Input(given)
    value = options.value
    if options.pad is not None:
        raise UsageError("a set takes no pad; pad_to hides its size")
    is_content = options.format is not None and isinstance(value, str | bytes)
    if isinstance(value, os.PathLike) or is_content:
        return request_for(options)
    if is_of(value, "pandas", "DataFrame"):
        return request_for(replace(options, header=options.header in (None, True)), missing="")
    if (options.record, options.header) != (None, None):
        raise UsageError("record and header apply only to a file; name it with a pathlib.Path")
    try:
        if has_sequences:
            return request_for(Input(_fasta_of(value), format="fasta"))
        return _core.InputRequest.of_items(_lines_of(value), is_literal=options.format is not None)
    except RefusedError as error:
        return refusal(str(error))


def _elements(value: Any) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise RefusedError(
            f"expected a collection of items, but found a {type(value).__name__}; "
            "name a file with a pathlib.Path"
        )
    return list(values_of(value))


def _fasta_of(value: object) -> str:
    is_one = isinstance(value, str) or letters_of(value, "$") is not None
    records = []
    for i, each in enumerate([value] if is_one else _elements(value)):
        letters = each if isinstance(each, str) else letters_of(each, f"$[{i}]")
        if letters is None or any(mark in letters for mark in ">;#"):
            raise RefusedError(f"$[{i}]: expected the letters of a sequence")
        records.append(f">{i + 1}\n{letters}\n")
    return "".join(records)


def _lines_of(value: object) -> bytes:
    items = _elements(value)
    types = set(map(type, items))
    if types != {str}:
        items = list(map(str, items) if types == {int} else map(_text_of, range(len(items)), items))
    text = "\n".join(items)
    if "\r" in text or text.count("\n") != max(len(items) - 1, 0):
        place = next(i for i, item in enumerate(items) if "\r" in item or "\n" in item)
        raise RefusedError(f"$[{place}]: an item cannot hold a line end")
    return text.encode(errors="surrogatepass")


def _text_of(place: int, item: Any) -> str:
    """A missing value is a blank line, and so no item."""
    if is_of(item, "numpy", "generic"):
        item = item.item()
    if isinstance(item, str):
        return item
    if type(item) is int:
        return str(item)
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    is_na = is_of(item, "pandas._libs.missing", "NAType")
    if item is None or is_na or (isinstance(item, float) and math.isnan(item)):
        return ""
    raise RefusedError(
        f"$[{place}]: an item is a str or an int, but this is a {type(item).__name__}"
        + ("; for keys of several columns, give a DataFrame" if isinstance(item, tuple) else "")
    )
