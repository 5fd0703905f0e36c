"""A batch over many GPUs and hosts: run one party with mpirun, and `python -m wavegate.mpi`.

Each rank runs its jobs against the peer's rank of the same number, over a TLS link of their own.
MPI never reaches the other party: it carries how far the batch has come, and this party's results.
"""

from __future__ import annotations

import json
import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _core
from ._calls import RUNNING, stream
from ._errors import CompileError, Error, InputError, MachineError, exit_status
from ._paths import LIBRARY
from ._ranks import Host, address_of, require_one_world
from ._results import parse_json

if TYPE_CHECKING:
    from mpi4py import MPI

_PAUSE_SECONDS = 0.02  # MPI's own waits spin, and would take a core from TLS.


def _print(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        raise MachineError(f"cannot write to standard output: {error.strerror}") from None


class _CannotKeepError(Exception):
    """Rank 0 cannot keep the results, so no rank should go on."""

    def __init__(self, cause: Error) -> None:
        self.cause = cause


class _Gatherer:
    """Rank 0's part: it keeps what all ranks send."""

    def __init__(self, world: MPI.Intracomm, file: _core.ResultFile | None, is_tsv: bool) -> None:
        self._world = world
        self._file = file
        self._has_headers = is_tsv
        self._has_printed = False
        self.endings: dict[int, dict[str, Any] | Error] = {}

    def open(self, digest: str) -> _core.Standing:
        return _core.fresh_standing() if self._file is None else self._file.open(digest)

    def take(self, rank: int, kind: str, content: Any) -> None:
        try:
            if kind == "end":
                self.endings[rank] = content
            elif self._file is not None and kind == "met":
                self._file.meet(json.loads(content))
            elif self._file is not None:
                self._file.append(content)
            elif kind == "lines":
                is_later = self._has_headers and self._has_printed
                _print(content.partition("\n")[2] if is_later else content)
                self._has_printed = True
        except Error as error:
            raise _CannotKeepError(error) from error

    def poll(self) -> None:
        while self._world.rank == 0 and (message := self._world.improbe()) is not None:
            self.take(*message.recv())


class _Rank:
    def __init__(
        self, world: MPI.Intracomm, host: Host, arguments: _core.Arguments, given: dict[str, Any]
    ) -> None:
        way = "listen" if given["listen"] else "connect"
        address = address_of(given[way], world.rank, world.size)
        threads = given["threads"] or host.threads()
        arguments.update({"library": LIBRARY, way: [address], "threads": threads})
        self._world = world
        self._json = given["json"]
        file = _core.ResultFile(arguments) if given["has_file"] else None
        self._gatherer = _Gatherer(world, file, given["is_tsv"])
        self._call = _core.run_rank(arguments, (world.rank, world.size))
        self._has_agreed = False
        self._refusal: Error | None = None

    def _on_all(self, action: Callable[[], object]) -> list[Any]:
        """What each rank gets from the action. If one fails, all raise that."""
        try:
            outcome = action()
        except Error as error:
            outcome = error
        outcomes: list[Any] = self._world.allgather(outcome)
        for each in outcomes:
            if isinstance(each, Error):
                raise each
        return outcomes

    def _open(self, digests: list[str]) -> _core.Standing | None:
        if digests[self._world.rank] != digests[0]:
            raise InputError(f"rank {self._world.rank} reads another program or input than rank 0")
        return self._gatherer.open(digests[0]) if self._world.rank == 0 else None

    def _agree(self, digest: str | Error) -> None:
        """Every rank comes here once, with the digest of its records or the reason why not."""
        self._has_agreed = True
        try:
            digests = self._on_all(lambda: digest)
            self._call.answer(self._on_all(lambda: self._open(digests))[0])
        except Error as error:
            self._refusal = error
            self._call.refuse(exit_status(error))

    def _send(self, kind: str, content: Any) -> None:
        if self._world.rank == 0:
            self._gatherer.take(0, kind, content)
        else:
            self._world.send((self._world.rank, kind, content), dest=0)

    def run(self) -> None:
        """A rank that fails leaves the others to finish their jobs, and rank 0 to report it."""
        start = time.monotonic()
        hear: dict[str, Callable[[str], object]] = {
            "listening": len,
            "digest": self._agree,
            "met": lambda token: self._send("met", token),
            "lines": lambda lines: self._send("lines", lines),
        }
        try:
            [text] = stream(self._call, RUNNING, None, hear, self._gatherer.poll)
            self._send("end", parse_json(text)["stats"])
        except Error as error:
            if not self._has_agreed:
                self._agree(error)
            if self._refusal is not None:
                raise self._refusal from None
            self._send("end", error)
        endings = self._gatherer.endings
        while self._world.rank == 0 and len(endings) < self._world.size:
            time.sleep(_PAUSE_SECONDS)
            self._gatherer.poll()
        barrier = self._world.Ibarrier()
        while not barrier.Test():
            time.sleep(_PAUSE_SECONDS)
        if self._world.rank == 0:
            self._report([endings[rank] for rank in sorted(endings)], time.monotonic() - start)

    def _report(self, endings: list[Any], seconds: float) -> None:
        failures = [(rank, each) for rank, each in enumerate(endings) if isinstance(each, Error)]
        if failures:
            rank, failure = failures[_core.root_cause([exit_status(each) for _, each in failures])]
            is_local = len(failures) < len(endings)
            raise type(failure)(f"rank {rank}: {failure}") if is_local else failure
        stats = {key: endings[0][key] for key in ("records", "pairs_done_before")}
        for key in ("pairs", "and_gates", "table_bytes"):
            stats[key] = sum(each[key] for each in endings)
        ran = {each["protocol"] for each in endings if each["pairs"]} or {endings[0]["protocol"]}
        stats["protocol"] = ",".join(sorted(ran))
        stats["rounds"] = max(each["rounds"] for each in endings)
        if self._json:
            _print(json.dumps({"stats": {**stats, "seconds": seconds, "ranks": endings}}) + "\n")
        else:
            print(
                f"{stats['pairs']} pairs on {len(endings)} ranks, {seconds:.2f} s", file=sys.stderr
            )


def _complain(error: BaseException) -> None:
    print(
        error if isinstance(error, CompileError) else f"wavegate: error: {error}", file=sys.stderr
    )


def main() -> None:
    arguments = _core.Arguments()
    try:
        given = _core.parse_rank_words(arguments, sys.argv[1:])
    except Error as error:
        _complain(error)
        sys.exit(exit_status(error))
    if given["help"]:
        print(given["help"], end="")
        return
    host = Host.from_environment()
    # Before MPI starts, since that may start CUDA.
    if given["device"] != "cpu":
        host.claim_gpu()
    # A process that holds secrets lets no other read its memory, which these two ways would do.
    os.environ.setdefault("OMPI_MCA_btl_vader_single_copy_mechanism", "none")
    os.environ.setdefault("OMPI_MCA_smsc", "^cma")
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        _complain(MachineError(f"this needs Open MPI and 'pip install mpi4py': {error}"))
        sys.exit(4)
    world = MPI.COMM_WORLD
    logging.basicConfig(format="%(message)s", level="INFO" if world.rank == 0 else "WARNING")
    # As mpirun and Slurm end a job. The run then tells its peer and wipes its secrets.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        require_one_world(world.size)
        _Rank(world, host, arguments, given).run()
    except Error as error:
        if world.rank == 0:
            _complain(error)
        sys.exit(exit_status(error))
    except _CannotKeepError as stop:
        _complain(stop.cause)
        world.Abort(exit_status(stop.cause))
    except KeyboardInterrupt:
        # Finalising MPI would wait for the other ranks.
        os._exit(128 + signal.SIGINT)
    except BaseException:
        traceback.print_exc()
        world.Abort(4)


if __name__ == "__main__":
    main()
