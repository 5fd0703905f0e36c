"""One program on each of many records."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import cast

from . import _core
from ._calls import COMPUTING, RUNNING, WRITING, stream
from ._errors import Error, InputError, UsageError, exit_status
from ._inputs import Input, is_one_text, request_for
from ._link import Link
from ._options import RunOptions, integer
from ._paths import StrPath, fixed
from ._results import BatchResult, PairResult, parse_json


@dataclass(frozen=True)
class Records:
    """A party's many inputs, each as a single run takes it. `pad` is as for Input."""

    values: Iterable[object] = field(repr=False)
    _: KW_ONLY
    pad: str | None = None


class BatchOptions(RunOptions, total=False):
    """`output`, `format` and `resume` are as on the command line."""

    output: StrPath | None
    format: str | None
    resume: bool
    on_result: Callable[[PairResult], object] | None


def run_options(options: BatchOptions) -> RunOptions:
    own = BatchOptions.__annotations__.keys() - RunOptions.__annotations__.keys()
    return cast(RunOptions, {name: value for name, value in options.items() if name not in own})


def accepted_records(peer_records: int) -> int:
    return integer("peer_records", peer_records, 1, 2**32 - 1)


def _requests_for(given: object) -> list[_core.InputRequest]:
    shared = Input(None)
    if isinstance(given, Input) and isinstance(given.value, Records | Iterator):
        shared, given = given, given.value
    if isinstance(given, Iterator):  # Such as SeqIO.parse(), which no single run takes.
        given = Records(given)
    if not isinstance(given, Records):
        return [request_for(given)]
    if isinstance(given.values, Mapping):
        raise UsageError("Records would take the keys of a dict; give its values()")
    if is_one_text(given.values) or not isinstance(given.values, Iterable):
        raise UsageError(
            "Records takes several inputs, such as a list of strings; a file needs no Records"
        )
    if given.pad is not None:
        shared = replace(shared, pad=given.pad)
    return [
        request_for(value if isinstance(value, Input) else replace(shared, value=value))
        for value in given.values
    ]


class Batch:
    """The steps of one batch: read(), open(), and then a run whose news goes to keep()."""

    def __init__(self, options: BatchOptions) -> None:
        output = options.get("output")
        self.core = _core.Batch()
        self._options = options
        self._has_list = False
        self._file = None if output is None else fixed(output)
        if options.get("resume") and output is None:
            raise UsageError("resume needs the results in a file; give output")

    @contextlib.contextmanager
    def _explaining_lists(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self._has_list:
                raise
            raise InputError(f"{error} (a list is one input; for many, use Records)") from None

    def read(self, program: _core.ProgramRequest, inputs: Mapping[str, object]) -> str:
        """Returns a digest of the program and the records, which must not go to the peer."""
        records = dict(zip(inputs, map(_requests_for, inputs.values()), strict=True))
        form = self._options.get("format")
        call = _core.read_batch(self.core, program, records, form, self._file)
        self._has_list = any(isinstance(given, list | tuple) for given in inputs.values())
        with self._explaining_lists():
            [digest] = stream(call, COMPUTING)
        return digest

    def open(self) -> str:
        """Returns how far the batch has come, for a run."""
        resumes = bool(self._options.get("resume"))
        [standing] = stream(_core.open_batch(self.core, self._file, resumes), WRITING)
        return standing

    def keep(self, kind: str, text: str) -> None:
        if self._file is not None and kind in ("met", "lines"):
            [] = stream((_core.meet if kind == "met" else _core.store)(self.core, text), WRITING)

    def close(self) -> None:
        """Lets another run have the file."""
        self.core.close()

    def collect(self, call: _core.Call, link: Link | None = None) -> BatchResult:
        results = []
        stats = {}
        on_result = self._options.get("on_result")
        on_listen = None if link is None else link.on_listen
        news = stream(call, RUNNING, self._options.get("progress"), on_listen)
        with self._explaining_lists(), contextlib.closing(news):
            for kind, text in tagged(news):
                self.keep(kind, text)
                if kind == "stats":
                    stats = parse_json(text)
                for line in text.split("\n")[:-1] if kind == "json" else []:
                    results.append(PairResult(**parse_json(line)))
                    if on_result is not None:
                        on_result(results[-1])
        return BatchResult(results, stats)


def tagged(news: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The kind and the text of each thing that a run says."""
    for item in news:
        kind, _, text = item.partition(" ")
        yield kind, text


def tell_peer(link: Link, failure: Error) -> None:
    """Looks briefly for a waiting peer, to say that this side gave up, and nothing more."""
    with contextlib.suppress(Error):
        call = _core.give_up(link._request(), exit_status(failure))
        [] = stream(call, RUNNING, on_listen=link.on_listen)
