"""From a party's input in Python to what the runtime reads: a file, JSON or FASTA."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from . import _core
from ._errors import UsageError
from ._options import integer
from ._paths import fixed

_DEEPEST = 64  # Twice that of any type.


@dataclass(frozen=True)
class Input:
    """A party's input, with options.

    `record` picks one record of a FASTA or FASTQ file, by its name or by its number from 1.
    `pad` fills each text with this letter up to the length in `defines`, to hide its own.
    """

    value: object = field(repr=False)
    _: KW_ONLY
    record: str | int | None = None
    pad: str | None = None


class _RefusedError(Exception):
    """Its message names a place and a type, and never a value."""


def request_for(given: object) -> _core.InputRequest:
    """A bad value is refused only once the work runs, which then tells the peer."""
    options = given if isinstance(given, Input) else Input(given)
    value, record, pad = options.value, options.record, options.pad
    if pad is not None and not (isinstance(pad, str) and len(pad) == 1 and pad.isascii()):
        raise UsageError("pad takes one letter, such as '$'")
    if record is not None and not isinstance(value, os.PathLike):
        raise UsageError("record applies only to a file; name it with a pathlib.Path")
    if record is not None and not isinstance(record, str):
        record = f"number={integer('record', record, 1, sys.maxsize)}"

    form, content, path = "none", "", Path()
    try:
        if isinstance(value, os.PathLike):
            form, path = "file", fixed(value)
        elif (letters := _letters_of(value, "$")) is not None:
            form, content = "fasta", f">{_name_of(value)}\n{letters}\n"
        elif value is not None:
            form, content = "json", json.dumps(_plain(value, "$", 0), separators=(",", ":"))
    except _RefusedError as refusal:
        form, content = "refused", str(refusal)
    encoded = content.encode(errors="backslashreplace")
    return _core.InputRequest(
        form, encoded, path, record, None if pad is None else ord(pad), None, None
    )


def _is(value: object, module: str, *names: str) -> bool:
    """A package that nobody has imported has made no value, so it need not be installed."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in names)


def is_one_text(value: object) -> bool:
    return (
        isinstance(value, str | bytes)
        or _is(value, "Bio.SeqRecord", "SeqRecord")
        or _is(value, "Bio.Seq", "Seq", "MutableSeq")
    )


def _letters_of(value: Any, place: str) -> str | None:
    """Of a Biopython sequence or record; None for anything else."""
    if _is(value, "Bio.SeqRecord", "SeqRecord"):
        value = value.seq
    elif not _is(value, "Bio.Seq", "Seq", "MutableSeq"):
        return None
    if value is None or not getattr(value, "defined", True):
        raise _RefusedError(f"{place}: the sequence's letters are not defined")
    letters = value if isinstance(value, str) else bytes(value).decode("latin-1")
    if not (letters.isascii() and letters.isprintable()) or any(c in letters for c in " >;#"):
        raise _RefusedError(f"{place}: the sequence holds a space, or a sign that is no letter")
    return letters


def _name_of(sequence: object) -> str:
    """As a FASTA header can hold it."""
    name = getattr(sequence, "id", None)
    return "_".join(name.split()) if isinstance(name, str) and name != "<unknown id>" else ""


def _from_numpy(value: Any, place: str) -> object:
    if value.dtype.names:
        return list(value) if value.ndim else {name: value[name] for name in value.dtype.names}
    if value.dtype.kind not in "biuSUTO" and value.size:
        raise _RefusedError(
            f"{place}: an array or scalar of {value.dtype} has no exact meaning; "
            "scale it and convert it to integers"
        )
    if value.dtype.kind == "S":
        return sys.modules["numpy"].char.decode(value, "utf-8", "surrogateescape").tolist()
    return value.tolist()


def _plain(value: Any, place: str, depth: int) -> object:
    """As json.dumps() takes it."""
    if depth > _DEEPEST:
        raise _RefusedError("the value is nested too deeply, or holds itself")
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        # Python will not write a long integer in decimal.
        return value if value.bit_length() <= 1024 else hex(value)
    if _is(value, "numpy.ma.core", "MaskedConstant") or value is None:
        raise _RefusedError(f"{place}: a value is missing")
    if _is(value, "numpy", "ndarray", "generic"):
        return _plain(_from_numpy(value, place), place, depth + 1)
    if (letters := _letters_of(value, place)) is not None:
        return letters.upper().removesuffix("*")
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise _RefusedError(f"{place}: the keys of a dict must be strings")
        return {key: _plain(item, f"{place}.{key}", depth + 1) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item, f"{place}[{i}]", depth + 1) for i, item in enumerate(value)]
    raise _RefusedError(
        f"{place}: expected an int, bool, str, bytes, list, dict, array or sequence, "
        f"but found a {type(value).__name__}"
    )
