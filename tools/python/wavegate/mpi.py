"""A batch over many GPUs and hosts: run one party with mpirun, and `python -m wavegate.mpi`.

Each rank runs its share against the peer's rank of the same number, over a TLS link of their own.
MPI never reaches the other party: it carries how far the batch has come, and this party's results.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from . import _core
from ._batches import Batch, BatchOptions, accepted_records, run_options, tagged, tell_peer
from ._calls import RUNNING, stream
from ._errors import CompileError, Error, InputError, MachineError, exit_status, keep_flags
from ._inputs import Input
from ._link import Link
from ._options import run_request
from ._programs import Program
from ._ranks import Host, address_of, require_one_world
from ._results import parse_json

if TYPE_CHECKING:
    from mpi4py import MPI

_PAUSE_SECONDS = 0.02  # MPI's own waits spin, and would take a core from TLS.
_T = TypeVar("_T")


def _assignment(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    try:
        return name, int(value, 16 if value.startswith("0x") else 10)
    except ValueError:
        raise argparse.ArgumentTypeError(f"takes NAME=VALUE, not {text!r}") from None


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="wavegate-mpi",
        description="Runs one party of 'wavegate run --each' on each rank that mpirun starts.",
        epilog="Rank r takes the port PORT + r. Several addresses share out the ranks in blocks.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("source", metavar="SOURCE", type=Path, help="a program, a plan or a circuit")
    add("--as", dest="role", choices=["alice", "bob"], required=True)
    add("--input", metavar="FILE", type=Path, help="this party's records, which every rank reads")
    add("--record", metavar="NAME", help="take one FASTA record, by name or by number from 1")
    add("--pad", metavar="LETTER", help="fill text up to the length that -D gives")
    add("--input-format", metavar="FORM", help="the form of that file, if it could be of two")
    for flag, value in (("--header", True), ("--no-header", False)):
        add(flag, dest="header", action="store_const", const=value, help="of a table's first row")
    add("--key", metavar="FILE", required=True, help="this party's key, from keygen")
    add("--peer", metavar="FINGERPRINT", required=True, help="what the peer's keygen printed")
    add("--peer-records", metavar="MAX", type=int, default=1, help="the most that it may bring")
    way = parser.add_mutually_exclusive_group(required=True)
    for flag in ("--listen", "--connect"):
        way.add_argument(flag, metavar="HOST:PORT", action="append", help="once, or for each host")
    for flag, name in (("-D", "defines"), ("--max", "maxima")):
        add(flag, dest=name, metavar="NAME=VALUE", type=_assignment, action="append", default=[])
    add("-O", dest="optimise", type=int, choices=[0, 1], default=1)
    add("--fairplay", action="store_true", help="accept what surprises, with Fairplay's meaning")
    add("--each", action="store_true", help="implied")
    add("-o", "--output", metavar="FILE", help="where rank 0 writes the results")
    add("--resume", action="store_true", help="go on with the batch in that file, if it exists")
    add("--format", choices=["jsonl", "tsv"])
    add("--json", action="store_true", help="end with the figures of each rank")
    add("--device", choices=["auto", "cuda", "cpu"], default="auto")
    add("--threads", metavar="N", type=int, help="of each rank's CPU back end")
    add("--streams", metavar="N", type=int, help="TLS connections for each rank's tables")
    add("--timeout", metavar="SECONDS", type=float, default=60)
    arguments = parser.parse_args()
    if arguments.output == "-":
        arguments.output = None
    if Path("-") in (arguments.input, arguments.source):
        parser.error("only rank 0 has standard input; give a file that every rank can read")
    if arguments.resume and arguments.output is None:
        parser.error("--resume needs the results in a file; give -o FILE")
    if arguments.json and arguments.format == "tsv" and arguments.output is None:
        parser.error("--json and TSV cannot both go to standard output")
    return arguments


def _print(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        raise MachineError(f"cannot write to standard output: {error.strerror}") from None


class _Gatherer:
    """Rank 0's part: it keeps what all ranks send."""

    def __init__(self, world: MPI.Intracomm, batch: Batch, arguments: argparse.Namespace) -> None:
        self._world = world
        self._batch = batch
        self._prints = arguments.output is None
        self._has_headers = arguments.format == "tsv"
        self._has_printed = False
        self.endings: dict[int, dict[str, Any] | Error] = {}

    def take(self, rank: int, kind: str, content: Any) -> None:
        if kind == "end":
            self.endings[rank] = content
        elif kind == "lines" and self._prints:
            is_later = self._has_headers and self._has_printed
            _print(content.partition("\n")[2] if is_later else content)
            self._has_printed = True
        else:
            self._batch.keep(kind, content)

    def poll(self) -> None:
        while (message := self._world.improbe()) is not None:
            self.take(*message.recv())


class _CannotKeepError(Exception):
    """Rank 0 cannot keep the results, so no rank should go on."""

    def __init__(self, cause: Error) -> None:
        self.cause = cause


class _Rank:
    def __init__(self, world: MPI.Intracomm, host: Host, arguments: argparse.Namespace) -> None:
        self._world = world
        self._arguments = arguments
        self._options = BatchOptions(
            device=arguments.device,
            threads=host.threads() if arguments.threads is None else arguments.threads,
            streams=arguments.streams,
            timeout=arguments.timeout,
            output=arguments.output,
            format=arguments.format,
            resume=arguments.resume,
        )
        self._batch = Batch(self._options)
        self._accepted = accepted_records(arguments.peer_records)
        address = address_of(arguments.listen or arguments.connect, world.rank, world.size)
        way: dict[str, Any] = {"listen" if arguments.listen else "connect": address}
        self._link = Link(key=arguments.key, peer=arguments.peer, **way)
        self._gatherer = _Gatherer(world, self._batch, arguments)

    def _on_all(self, step: Callable[[], _T]) -> list[_T]:
        """What each rank gets from the step. If one fails, all tell their peers and raise that."""
        try:
            outcome: _T | Error = step()
        except Error as error:
            outcome = error
        outcomes: list[Any] = self._world.allgather(outcome)
        for each in outcomes:
            if isinstance(each, Error):
                tell_peer(self._link, each)
                raise each
        return outcomes

    def _read(self) -> str:
        arguments = self._arguments
        program = Program(
            arguments.source,
            defines=dict(arguments.defines),
            maxima=dict(arguments.maxima),
            optimise=arguments.optimise != 0,
            fairplay=arguments.fairplay,
        )
        given = Input(
            arguments.input,
            record=arguments.record,
            pad=arguments.pad,
            format=arguments.input_format,
            header=arguments.header,
        )
        return self._batch.read(program._source.request(), {arguments.role: given})

    def _open(self, digests: list[str]) -> str:
        if digests[self._world.rank] != digests[0]:
            raise InputError(f"rank {self._world.rank} reads another program or input than rank 0")
        return self._batch.open() if self._world.rank == 0 else ""

    def _send(self, kind: str, content: Any) -> None:
        if self._world.rank != 0:
            self._world.send((self._world.rank, kind, content), dest=0)
        else:
            self._gather(lambda: self._gatherer.take(0, kind, content))

    def _poll(self) -> None:
        if self._world.rank == 0:
            self._gather(self._gatherer.poll)

    @staticmethod
    def _gather(step: Callable[[], None]) -> None:
        try:
            step()
        except Error as error:
            raise _CannotKeepError(error) from error

    def _run_share(self, standing: str) -> dict[str, Any]:
        share = self._world.rank, self._world.size
        run = run_request(run_options(self._options))
        link = self._link._request()
        call = _core.run_batch_as(self._batch.core, standing, share, link, self._accepted, run)
        stats: dict[str, Any] = {}
        with contextlib.closing(stream(call, RUNNING, on_tick=self._poll)) as news:
            for kind, text in tagged(news):
                if kind == "stats":
                    stats = parse_json(text)
                elif kind != "json":
                    self._send(kind, text)
        return stats

    def run(self) -> None:
        """A rank that fails leaves the others to finish their shares, and rank 0 to report it."""
        start = time.monotonic()
        digests = self._on_all(self._read)
        standing = self._on_all(lambda: self._open(digests))[0]
        try:
            self._send("end", self._run_share(standing))
        except Error as error:
            self._send("end", error)
        endings = self._gatherer.endings
        while self._world.rank == 0 and len(endings) < self._world.size:
            time.sleep(_PAUSE_SECONDS)
            self._poll()
        barrier = self._world.Ibarrier()
        while not barrier.Test():
            time.sleep(_PAUSE_SECONDS)
        if self._world.rank == 0:
            self._report([endings[rank] for rank in sorted(endings)], time.monotonic() - start)

    def _report(self, endings: list[Any], seconds: float) -> None:
        failures = [(rank, each) for rank, each in enumerate(endings) if isinstance(each, Error)]
        if failures:
            # A fault of the peer may be the echo of another rank's own.
            rank, failure = min(failures, key=lambda pair: exit_status(pair[1]) == 3)
            is_local = len(failures) < len(endings)
            raise type(failure)(f"rank {rank}: {failure}") if is_local else failure
        stats = {key: endings[0][key] for key in ("records", "pairs_done_before")}
        for key in ("pairs", "and_gates", "table_bytes"):
            stats[key] = sum(each[key] for each in endings)
        if self._arguments.json:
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
    arguments = _parse_arguments()
    keep_flags()
    host = Host.from_environment()
    # Before MPI starts, since that may start CUDA.
    if arguments.device != "cpu":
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
        _Rank(world, host, arguments).run()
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
