"""From a party's input in Python to what the runtime reads: a file, its content, or JSON."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import chain, repeat, starmap
from operator import gt
from pathlib import Path
from typing import Any, cast

from . import _core
from ._errors import UsageError
from ._numbers import plain_number, with_integers
from ._options import integer
from ._paths import fixed

_DEEPEST = 64  # Twice that of any type.
_DECIMAL_LIMIT = 2**1024  # A smaller number is finite, and Python will write it in decimal.
_FILE_NAME = re.compile(
    r"(\.{0,2}|~)/\S*\w|[^\n]*\w\.(f(ast)?[aq]|f[afnr][ans]|fas|mfa|pro|pep|nu|seq|aln|gbk?|[sb]am"
    r"|vcf|txt|[ct]sv|jsonl?|b?gz)",
    re.IGNORECASE,
)
_GZIP = re.compile(rb"\x1f\x8b\x08[\0-\x1f].{14}", re.DOTALL)


@dataclass(frozen=True)
class Input:
    """A party's input, with options.

    `record` picks a record of FASTA or FASTQ, or a sample of a VCF, by name or by number from 1.
    `pad` fills each text with this letter up to the length in `defines`, to hide its own.
    `format` and `header` settle how a file is read. With a `format`, a str or bytes is what such
    a file would hold, and "text" takes any value literally.
    """

    value: object = field(repr=False)
    _: KW_ONLY
    record: str | int | None = None
    pad: str | None = None
    format: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Records:
    """A party's many inputs, each as a single run takes it. `pad` is as for Input."""

    values: Iterable[object] = field(repr=False)
    _: KW_ONLY
    pad: str | None = None


class RefusedError(Exception):
    """Its message names a place and a type, and never a value."""


@dataclass
class _Reading:
    """What holds for a whole value, while _plain() goes through its parts."""

    is_literal: bool
    has_sequence: bool = False


def request_for(given: object, missing: str = "NA") -> _core.InputRequest:
    """A bad value is refused only once the work runs, which then tells the peer.

    `missing` is the cell for a frame's missing value.
    """
    options = given if isinstance(given, Input) else Input(given)
    value, record, pad, format = options.value, options.record, options.pad, options.format
    if pad is not None and not (isinstance(pad, str) and len(pad) == 1 and pad.isascii()):
        raise UsageError("pad takes one letter, such as '$'")
    if not (format is None or (isinstance(format, str) and format.isascii())):
        raise UsageError("format takes a name, such as 'csv'")
    if not isinstance(options.header, bool | None):
        raise UsageError("header takes True or False")
    if isinstance(value, bytearray):
        value = bytes(value)
    is_literal = format == "text" and not isinstance(value, os.PathLike)
    is_content = format is not None and not is_literal and isinstance(value, str | bytes)
    is_frame = is_of(value, "pandas", "DataFrame")
    header = options.header
    if is_frame and (record is not None or header is False or format not in (None, "csv")):
        raise UsageError("a DataFrame has a header, no records and no format but 'csv'")
    # Titles that are words must name the fields, as in a file. Others could pass for values.
    if is_frame and not all(str(title)[:1].isalpha() for title in cast(Any, value).columns):
        header = True
    if not (isinstance(value, os.PathLike) or is_content or is_frame):
        if (record, options.header) != (None, None) or (format is not None and not is_literal):
            raise UsageError(
                "record, format and header apply only to a file; name it with a pathlib.Path"
            )
        format = None
    if record is not None and not isinstance(record, str):
        record = f"number={integer('record', record, 1, sys.maxsize)}"

    path = Path()
    content: str | bytes = ""
    reading = _Reading(is_literal)
    try:
        if isinstance(value, os.PathLike):
            form, path = "file", fixed(value)
        elif is_content and isinstance(value, str | bytes):
            form, content = "content", value
        elif is_frame:
            form, content = "content", _table_of(value, missing)
        elif (letters := letters_of(value, "$")) is not None:
            form, content = "content", f">{_name_of(value)}\n{letters}\n"
        elif value is None:
            form = "none"
        else:
            form = "literal" if is_literal else "json"
            content = _json_of(value, reading)
    except RefusedError as error:
        return refusal(str(error))
    encoded = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    code = None if pad is None else ord(pad)
    return _core.InputRequest(
        form, encoded, path, record, code, format, header, reading.has_sequence
    )


def _json_of(value: Any, reading: _Reading) -> str | bytes:
    if is_of(value, "pandas", "Series") and _is_unmasked(value.values, "iu"):
        value = value.values
    if _is_unmasked(value, "iu") and value.ndim > 0:
        return _core.json_of_integers(value.astype(f"={value.dtype.kind}8", order="C").data)
    return json.dumps(_plain(value, "$", 0, reading), separators=(",", ":"))


def _is_unmasked(value: Any, kinds: str) -> bool:
    """Whether it is a NumPy array of one of these kinds, in which nothing can be missing."""
    is_array = is_of(value, "numpy", "ndarray") and not is_of(value, "numpy.ma", "MaskedArray")
    return is_array and value.dtype.kind in kinds


def refusal(reason: str) -> _core.InputRequest:
    content = reason.encode(errors="backslashreplace")
    return _core.InputRequest("refused", content, Path(), None, None, None, None, False)


def requests_for(given: object) -> list[_core.InputRequest]:
    """A party's inputs to a batch."""
    shared = Input(None)
    if isinstance(given, Input) and isinstance(given.value, Records | Iterator):
        shared, given = given, given.value
    if isinstance(given, Iterator):  # Such as SeqIO.parse(), which no single run takes.
        given = Records(given)
    if not isinstance(given, Records):
        return [request_for(given)]
    if isinstance(given.values, Mapping):
        raise UsageError("Records would take the keys of a dict; give its values()")
    is_one = _is_one_text(given.values) or is_of(given.values, "pandas", "DataFrame")
    if is_one or not isinstance(given.values, Iterable):
        raise UsageError(
            "Records takes several inputs, such as a list of strings; a file needs no Records"
        )
    if given.pad is not None:
        shared = replace(shared, pad=given.pad)
    return [
        request_for(value if isinstance(value, Input) else replace(shared, value=value))
        for value in given.values
    ]


def _refuse_files(text: str | bytes, place: str) -> None:
    """Refuses a file's name or packed bytes in place of a text. The runtime checks the letters."""
    # Path.is_file() raises on a long text.
    if _FILE_NAME.fullmatch(os.fsdecode(text)) or os.path.isfile(text):  # noqa: PTH113
        remedy = "a pathlib.Path" if place == "$" else "what the file holds"
        raise RefusedError(
            f"{place}: this could be the name of a file, or a text; give {remedy}, or "
            "Input(value, format='text')"
        )
    if isinstance(text, bytes) and _GZIP.match(text):
        raise RefusedError(
            f"{place}: these bytes could be a FASTA or FASTQ file, or a text; give Input(value, "
            "format=...) with 'fasta', 'fastq' or 'text'"
        )


def is_of(value: object, module: str, *names: str) -> bool:
    """A package that nobody has imported has made no value, so it need not be installed."""
    loaded = sys.modules.get(module)
    return any(isinstance(value, getattr(loaded, name, ())) for name in names)


def _is_one_text(value: object) -> bool:
    return (
        isinstance(value, str | bytes)
        or is_of(value, "Bio.SeqRecord", "SeqRecord")
        or is_of(value, "Bio.Seq", "Seq", "MutableSeq")
    )


def letters_of(value: Any, place: str) -> str | None:
    """Of a Biopython sequence or record; None for anything else."""
    if is_of(value, "Bio.SeqRecord", "SeqRecord"):
        value = value.seq
    elif not is_of(value, "Bio.Seq", "Seq", "MutableSeq"):
        return None
    if value is None or not getattr(value, "defined", True):
        raise RefusedError(f"{place}: the sequence's letters are not defined")
    letters = value if isinstance(value, str) else bytes(value).decode("latin-1")
    if not (letters.isascii() and letters.isprintable()) or any(c in letters for c in " >;#"):
        raise RefusedError(f"{place}: the sequence holds a space, or a sign that is no letter")
    return letters


def _name_of(sequence: object) -> str:
    """As a FASTA header can hold it."""
    name = getattr(sequence, "id", None)
    return "_".join(name.split()) if isinstance(name, str) and name != "<unknown id>" else ""


def _from_numpy(value: Any, place: str) -> object:
    if value.dtype.names:
        return list(value) if value.ndim else {name: value[name] for name in value.dtype.names}
    if value.dtype.kind == "f" and value.dtype.itemsize <= 8:
        return with_integers(value.tolist(), value.dtype.itemsize) if value.ndim else value.tolist()
    if value.dtype.kind not in "biuSUTO" and value.size:
        raise RefusedError(
            f"{place}: an array or scalar of {value.dtype} has no exact meaning; "
            "convert it to integers or to float64"
        )
    if value.dtype.kind == "S":
        return sys.modules["numpy"].char.decode(value, "utf-8", "surrogateescape").tolist()
    return value.tolist()


def _from_series(series: Any) -> Any:
    kind, itemsize = series.dtype.kind, getattr(series.dtype, "itemsize", 0)
    is_float = kind == "f" and 0 < itemsize <= 8
    return with_integers(series.tolist(), itemsize) if is_float else series.tolist()


def values_of(collection: Any) -> Any:
    """As Python's own numbers and strings, if it is an array or a column."""
    if is_of(collection, "pandas", "Series", "Index"):
        return _from_series(collection)
    is_array = is_of(collection, "numpy", "ndarray") and collection.ndim > 0
    return _from_numpy(collection, "$") if is_array else collection


def _table_of(frame: Any, missing: str) -> str:
    """As CSV, so that its columns are picked as a file's are. Its index is left out."""

    def cell(value: Any, place: str) -> str:
        if type(value) is str:
            return '"' + value.replace('"', '""') + '"'
        if type(value) in (int, float) and abs(value) < _DECIMAL_LIMIT:
            return str(value)
        if isinstance(value, date):
            return missing if str(value) == "NaT" else str(value)
        is_number = isinstance(value, float | Decimal)
        plain = value if isinstance(value, str) else _plain(value, place, 1, _Reading(True))
        if isinstance(plain, list | dict):
            raise RefusedError(f"{place}: a cell holds one number or text, but found several")
        if isinstance(plain, str) and not is_number:
            return cell(str.__str__(plain), place)
        return missing if plain is None else str(plain)

    def column(name: object, series: Any) -> Iterable[str]:
        # As pandas writes them, times have no clock if all in their column are midnight.
        dtype = getattr(series.dtype, "categories", series).dtype
        is_times = dtype.kind == "M"
        values = series.astype(dtype).astype(str).where(series.notna()) if is_times else series
        return chain([cell(str(name), "$")], map(cell, _from_series(values), repeat(f"$.{name}")))

    rows = zip(*starmap(column, frame.items()), strict=True)
    return "\n".join([*map(",".join, rows), ""])


def _are_plain_numbers(items: list[Any]) -> bool:
    """Or rows of them. Millions take a tenth of the time that _plain() would take for each."""
    types = set(map(type, items))
    if types <= {list, tuple}:
        items = list(chain.from_iterable(items))
        types = set(map(type, items))
    return types <= {bool, int, float} and all(map(gt, repeat(_DECIMAL_LIMIT), map(abs, items)))


def _plain(value: Any, place: str, depth: int, reading: _Reading) -> object:
    """As json.dumps() takes it."""
    if depth > _DEEPEST:
        raise RefusedError("the value is nested too deeply, or holds itself")
    if isinstance(value, str | bytes | bytearray) and not reading.is_literal:
        _refuse_files(value if isinstance(value, str) else bytes(value), place)
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        # Python will not write a long integer in decimal.
        return value if abs(value) < _DECIMAL_LIMIT else hex(value)
    if isinstance(value, float | Decimal):
        return plain_number(value)
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise RefusedError(f"{place}: the keys of a dict must be strings")
        return {
            key: _plain(item, f"{place}.{key}", depth + 1, reading) for key, item in value.items()
        }
    if isinstance(value, list) and _are_plain_numbers(value):
        return value
    is_na = value is getattr(sys.modules.get("pandas"), "NA", None)
    if value is None or is_na or is_of(value, "numpy.ma.core", "MaskedConstant"):
        return None
    if is_of(value, "pandas", "Series", "Index"):
        return _plain(_from_series(value), place, depth + 1, reading)
    if is_of(value, "pandas", "DataFrame"):
        columns = {name: _from_series(series) for name, series in value.items()}
        if len(columns) != len(value.columns):
            raise RefusedError(f"{place}: two columns have one name")
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return _plain(rows, place, depth + 1, reading)
    if is_of(value, "numpy", "ndarray", "generic"):
        values = _from_numpy(value, place)
        return values if _is_unmasked(value, "biu") else _plain(values, place, depth + 1, reading)
    if (letters := letters_of(value, place)) is not None:
        reading.has_sequence = True
        return letters.upper().removesuffix("*")
    if isinstance(value, Sequence):
        return [_plain(item, f"{place}[{i}]", depth + 1, reading) for i, item in enumerate(value)]
    raise RefusedError(
        f"{place}: expected a number, bool, str, bytes, list, dict, array, frame or sequence, "
        f"but found a {type(value).__name__}"
    )
