"""Programs, plans and preparations: the things that run."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from . import _core
from ._batches import Batch, BatchOptions, accepted_records, run_options, tell_peer
from ._calls import COMPUTING, RUNNING, WRITING, Progress, stream
from ._errors import Error, UsageError
from ._inputs import request_for
from ._link import Link
from ._options import RunOptions, constants, integer, run_request
from ._paths import LIBRARY, StrPath, fixed
from ._results import BatchResult, Inspection, Result, parse_inspection, parse_result

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Role = Literal["alice", "bob"]
Schedule = Literal["wavefront", "cross-slice"]


@dataclass(frozen=True)
class _Source:
    """A file, a text with its name, a plan, or none of them where a preparation holds the plan."""

    path: Path | None = None
    text: str | None = None
    plan: _core.Plan | None = None
    defines: dict[str, int] = field(default_factory=dict)
    maxima: dict[str, int] = field(default_factory=dict)
    optimises: bool = True
    fairplay: bool = False
    schedule: str = "wavefront"
    tile: int | None = None

    def request(self) -> _core.ProgramRequest:
        return _core.ProgramRequest(LIBRARY, **vars(self))


class _Runnable:
    _source: _Source
    _prepared: Path | None = None

    def run_local(
        self, alice: object = None, bob: object = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Runs both parties in this process, over TLS on loopback and with throwaway keys."""
        return self._as_both(alice, bob, options)

    def run_as(
        self, role: Role, input: object = None, *, link: Link, **options: Unpack[RunOptions]
    ) -> Result:
        """Runs one party against a peer. Alice garbles and Bob evaluates."""
        return self._as_one(role, input, link, options)

    def _as_both(
        self, alice: object, bob: object, options: RunOptions, prepare: Path | None = None
    ) -> Result:
        run = run_request(options, prepare, self._prepared)
        requests = self._source.request(), request_for(alice), request_for(bob), run
        [text] = stream(_core.run_local(*requests), RUNNING, options.get("progress"))
        return parse_result(text)

    def _as_one(
        self,
        role: Role,
        value: object,
        link: Link,
        options: RunOptions,
        prepare: Path | None = None,
    ) -> Result:
        run = run_request(options, prepare, self._prepared)
        requests = self._source.request(), role, request_for(value), link._request(), run
        progress = options.get("progress")
        [text] = stream(_core.run_as(*requests), RUNNING, progress, link.on_listen)
        return parse_result(text)


class Program(_Runnable):
    """An SFDL program, a saved plan, or an SHDL or Bristol circuit. Each call reads it afresh.

    `defines` sets sizes and overrides constants, and `maxima` leaves sizes open up to a bound.
    All options are as on the command line. It never changes, so threads may share it.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        defines: Mapping[str, int] | None = None,
        maxima: Mapping[str, int] | None = None,
        optimise: bool = True,
        fairplay: bool = False,
        schedule: Schedule = "wavefront",
        tile: int | None = None,
    ) -> None:
        if isinstance(path, str) and ("\n" in path or path.rstrip().endswith("}")):
            raise UsageError("Program takes a path; for source text, use Program.from_text")
        self._source = _Source(
            fixed(path),
            defines=constants("defines", defines),
            maxima=constants("maxima", maxima),
            optimises=bool(optimise),
            fairplay=bool(fairplay),
            schedule=schedule,
            tile=None if tile is None else integer("tile", tile, 1, 1 << 16),
        )

    @staticmethod
    def from_text(
        text: str,
        *,
        name: StrPath = "<text>",
        defines: Mapping[str, int] | None = None,
        maxima: Mapping[str, int] | None = None,
        optimise: bool = True,
        fairplay: bool = False,
        schedule: Schedule = "wavefront",
        tile: int | None = None,
    ) -> Program:
        """SFDL source. `name` stands for its file, in diagnostics and for imports."""
        program = Program(
            Path(),
            defines=defines,
            maxima=maxima,
            optimise=optimise,
            fairplay=fairplay,
            schedule=schedule,
            tile=tile,
        )
        program._source = replace(program._source, path=Path(name), text=text)
        return program

    def define(self, /, **values: int) -> Self:
        """A copy with these sizes or constants set."""
        other = copy.copy(self)
        other._source = replace(
            self._source, defines=self._source.defines | constants("defines", values)
        )
        return other

    def compile(self) -> Plan:
        """Compiles once for many runs. Each size needs a value in `defines` or in `maxima`."""
        call = _core.compile(self._source.request())
        [digest] = stream(call, COMPUTING)
        plan = call.plan()
        assert plan is not None
        return Plan(plan, digest, self._source)

    def inspect(self) -> Inspection:
        """Who learns what, and the cost of a run. An open size counts at its maximum."""
        figures, text = stream(_core.inspect(self._source.request()), COMPUTING)
        return parse_inspection(figures, text)

    def html(self) -> str:
        """The page of `wavegate inspect --html`."""
        [page] = stream(_core.render_page(self._source.request()), COMPUTING)
        return page

    def simulate(
        self,
        alice: object = None,
        bob: object = None,
        *,
        grids: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Result:
        """Computes both results in the clear, and every value of the small grids so named."""
        names = [grids] if isinstance(grids, str) else list(grids)
        requests = self._source.request(), request_for(alice), request_for(bob), names
        [text] = stream(_core.simulate(*requests), COMPUTING, progress)
        return parse_result(text)

    def simulate_each(
        self, alice: object = None, bob: object = None, **options: Unpack[BatchOptions]
    ) -> BatchResult:
        """Computes in the clear what run_each_local() does."""
        run_request(run_options(options))  # It refuses unknown options.
        with contextlib.closing(Batch(options)) as batch:
            if options.get("resume"):
                raise UsageError("a simulation cannot be resumed")
            batch.read(self._source.request(), {"alice": alice, "bob": bob})
            batch.open()
            return batch.collect(_core.simulate_batch(batch.core))

    def run_each_local(
        self, alice: object = None, bob: object = None, **options: Unpack[BatchOptions]
    ) -> BatchResult:
        """Runs each of Alice's records against each of Bob's, with both parties in this process.

        An input is Records, the path of a file of records, or a single value.
        """
        run = run_request(run_options(options))
        with contextlib.closing(Batch(options)) as batch:
            batch.read(self._source.request(), {"alice": alice, "bob": bob})
            return batch.collect(_core.run_batch_local(batch.core, batch.open(), run))

    def run_each_as(
        self,
        role: Role,
        input: object = None,
        *,
        link: Link,
        peer_records: int = 1,
        **options: Unpack[BatchOptions],
    ) -> BatchResult:
        """One party's side of that, against a peer that brings at most `peer_records`."""
        accepted = accepted_records(peer_records)
        run = run_request(run_options(options))
        with contextlib.closing(Batch(options)) as batch:
            try:
                batch.read(self._source.request(), {role: input})
                standing = batch.open()
            except Error as error:
                if not isinstance(error, UsageError):
                    tell_peer(link, error)
                raise
            call = _core.run_batch_as(batch.core, standing, (0, 1), link._request(), accepted, run)
            return batch.collect(call, link)

    def prepare_local(self, folder: StrPath, **options: Unpack[RunOptions]) -> Preparation:
        """Stores both sides of one run, before its inputs exist. Every size must be defined."""
        return _prepared(folder, self._as_both(None, None, options, fixed(folder)))

    def prepare_as(
        self, role: Role, folder: StrPath, *, link: Link, **options: Unpack[RunOptions]
    ) -> Preparation:
        """Moves the tables of one run, and stores this party's side. The peer must do likewise."""
        return _prepared(folder, self._as_one(role, None, link, options, fixed(folder)))

    def __repr__(self) -> str:
        return f"<Program {self._source.path}>"


class Plan(Program):
    """A compiled program, as Program.compile() gives it. Equal digests mean equal plans."""

    def __init__(self, plan: _core.Plan, digest: str, origin: _Source) -> None:
        self.name = plan.name
        self.digest = digest
        self._plan = plan
        # A plan from a file may have had its open sizes set.
        sizes = {k: v for k, v in origin.defines.items() if k in plan.open_sizes}
        self._source = _Source(plan=plan, defines=sizes, schedule=origin.schedule, tile=origin.tile)

    def save(self, folder: StrPath) -> None:
        """Writes a folder, whole or not at all. It replaces a plan, and nothing else."""
        [] = stream(_core.save_plan(self._plan, fixed(folder)), WRITING)

    def __repr__(self) -> str:
        return f"<Plan {self.name} {self.digest[:12]}>"


class Preparation(_Runnable):
    """The folder of a prepared run, which runs once.

    With `program`, a run first checks that the preparation was made for that. `stats` has the
    figures of preparing, if this object came from that.
    """

    def __init__(self, folder: StrPath, program: Program | None = None) -> None:
        self.folder = self._prepared = fixed(folder)
        self.stats: dict[str, object] | None = None
        self._source = _Source() if program is None else program._source

    def __repr__(self) -> str:
        return f"<Preparation {self.folder}>"


def _prepared(folder: StrPath, preparing: Result) -> Preparation:
    preparation = Preparation(folder)
    preparation.stats = preparing.stats
    return preparation
