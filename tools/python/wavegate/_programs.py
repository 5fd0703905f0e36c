"""Programs, plans and preparations: the things that run."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._calls import COMPUTING, RUNNING, WRITING, Progress, stream
from ._errors import InputError, UsageError
from ._inputs import Records, request_for, requests_for
from ._link import Link
from ._options import (
    BatchOptions,
    Constant,
    InspectOptions,
    Role,
    RunOptions,
    checked,
    constants,
    overrides,
    refuse_unknown,
)
from ._paths import LIBRARY, StrPath, fixed, is_bundled
from ._results import BatchResult, Inspection, PairResult, Result, parse_json

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Schedule = Literal["wavefront", "cross-slice"]


class _Runnable:
    _settings: dict[str, Any]

    def run_local(
        self, alice: object = None, bob: object = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Runs both parties in this process, over TLS on loopback and with throwaway keys."""
        return self._run_one({"alice": alice, "bob": bob}, options, local=True)

    def run_as(
        self,
        role: Role,
        input: object = None,
        *,
        link: Link,
        peer_records: int = 1,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Runs one party against a peer, which may get results for `peer_records` sequences."""
        return self._run_one({role: input}, options, link, role=role, peer_records=peer_records)

    def run_each_local(
        self, alice: object = None, bob: object = None, **options: Unpack[BatchOptions]
    ) -> BatchResult:
        """Runs each of Alice's records against each of Bob's, with both parties in this process.

        An input is Records, the path of a file of records, or a single value.
        """
        return self._run_each({"alice": alice, "bob": bob}, options, local=True)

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
        return self._run_each({role: input}, options, link, role=role, peer_records=peer_records)

    def _arguments(self, **settings: Any) -> _core.Arguments:
        arguments = _core.Arguments()
        arguments.update({"library": LIBRARY, **self._settings, **checked(**settings)})
        return arguments

    def _run(
        self,
        options: Mapping[str, Any],
        link: Link | None,
        on_lines: Callable[[str], object] = len,
        **settings: Any,
    ) -> Any:
        """Returns the object of --json."""
        call = _core.run(
            self._arguments(**options, **settings, **(link._settings() if link else {}))
        )
        hear = {"lines": on_lines, "listening": (link and link.on_listen) or len}
        grace = RUNNING if link or settings.get("local") else COMPUTING
        [text] = stream(call, grace, options.get("progress"), hear)
        return parse_json(text)

    def _run_one(
        self,
        inputs: Mapping[str, object],
        options: RunOptions,
        link: Link | None = None,
        **settings: Any,
    ) -> Result:
        refuse_unknown(options, RunOptions)
        values = {
            party: requests_for(value) if isinstance(value, Records) else [request_for(value)]
            for party, value in inputs.items()
        }
        whole = self._run(options, link, values=values, **settings)
        grids = {grid["wire"]: grid["values"] for grid in whole.get("grids", [])}
        return Result(whole["outputs"], whole["stats"], grids)

    def _run_each(
        self,
        inputs: Mapping[str, object],
        options: BatchOptions,
        link: Link | None = None,
        **settings: Any,
    ) -> BatchResult:
        refuse_unknown(options, BatchOptions)
        values = {party: requests_for(given) for party, given in inputs.items()}
        results = []

        def take(lines: str) -> None:
            for line in lines.split("\n")[:-1]:
                results.append(PairResult(**parse_json(line)))
                if on_result := options.get("on_result"):
                    on_result(results[-1])

        try:
            whole = self._run(options, link, take, values=values, each=True, **settings)
        except InputError as error:
            if not any(isinstance(given, list | tuple) for given in inputs.values()):
                raise
            raise InputError(f"{error} (a list is one input; for many, use Records)") from None
        return BatchResult(results, whole["stats"])


class Program(_Runnable):
    """A bundled program by name, an SFDL program, a saved plan, or an SHDL or Bristol circuit.

    Each call reads it afresh, but compiles it only if the text or the sizes are new.

    `defines` sets sizes and overrides constants, and `maxima` leaves sizes open up to a bound.
    All options are as on the command line. It never changes, so threads may share it.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        defines: Mapping[str, Constant] | None = None,
        maxima: Mapping[str, int] | None = None,
        optimise: bool = True,
        fairplay: bool = False,
        schedule: Schedule = "wavefront",
        tile: int | None = None,
    ) -> None:
        if isinstance(path, str) and ("\n" in path or path.rstrip().endswith("}")):
            raise UsageError("Program takes a path; for source text, use Program.from_text")
        self._settings = checked(
            path=Path(path) if is_bundled(path) else fixed(path),
            cache=_core.PlanCache(),
            **overrides(defines),
            maxima=constants("maxima", maxima),
            optimise=bool(optimise),
            fairplay=bool(fairplay),
            schedule=schedule,
            tile=tile,
        )

    @staticmethod
    def from_text(
        text: str,
        *,
        name: StrPath = "<text>",
        defines: Mapping[str, Constant] | None = None,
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
        program._settings |= {"path": Path(name), "text": text}
        return program

    def define(self, /, **values: Constant) -> Self:
        """A copy with these sizes or constants set."""
        other = copy.copy(self)
        other._settings = self._settings | {
            kind: {k: v for k, v in self._settings.get(kind, {}).items() if k not in values} | given
            for kind, given in overrides(values).items()
        }
        return other

    def compile(self, *, shallow: bool = False) -> Plan:
        """Compiles once for many runs. Each size needs a value in `defines` or in `maxima`.

        A `shallow` plan has more gates, and takes fewer rounds on shares.
        """
        call = _core.compile(self._arguments(), bool(shallow))
        [digest] = stream(call, COMPUTING)
        plan = call.plan()
        assert plan is not None
        return Plan(plan, digest, self._settings)

    def inspect(self, *, stages: bool = False, **options: Unpack[InspectOptions]) -> Inspection:
        """Who learns what, and the cost of a run. An open size counts at its maximum."""
        refuse_unknown(options, InspectOptions)
        call = _core.inspect(self._arguments(**options), bool(stages))
        figures, text = stream(call, COMPUTING)
        return Inspection(**parse_json(figures), text=text)

    def html(self, **options: Unpack[InspectOptions]) -> str:
        """The page of `wavegate inspect --html`."""
        refuse_unknown(options, InspectOptions)
        [page] = stream(_core.render_page(self._arguments(**options)), COMPUTING)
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
        return self._run_one({"alice": alice, "bob": bob}, {"progress": progress}, grids=names)

    def simulate_each(
        self, alice: object = None, bob: object = None, **options: Unpack[BatchOptions]
    ) -> BatchResult:
        """Computes in the clear what run_each_local() does."""
        if options.get("resume"):
            raise UsageError("a simulation cannot be resumed")
        return self._run_each({"alice": alice, "bob": bob}, options)

    def prepare_local(
        self, folder: StrPath, *, pairs: int | None = None, **options: Unpack[RunOptions]
    ) -> Preparation:
        """Stores both sides of one run, or of `pairs` comparisons, before their inputs exist.

        Every size must be defined.
        """
        return self._prepare(folder, pairs, options, None, local=True)

    def prepare_as(
        self,
        role: Role,
        folder: StrPath,
        *,
        link: Link,
        pairs: int | None = None,
        **options: Unpack[RunOptions],
    ) -> Preparation:
        """Prepares with the peer, which must call this too, and stores this party's side."""
        return self._prepare(folder, pairs, options, link, role=role)

    def _prepare(
        self,
        folder: StrPath,
        pairs: int | None,
        options: RunOptions,
        link: Link | None,
        **settings: Any,
    ) -> Preparation:
        preparation = Preparation(folder)
        settings |= {"prepare": preparation.folder, "pairs": pairs, "each": pairs is not None}
        preparation.stats = self._run_one({}, options, link, **settings).stats
        return preparation

    def __repr__(self) -> str:
        return f"<Program {self._settings['path']}>"


class Plan(Program):
    """A compiled program, as Program.compile() gives it. Equal digests mean equal plans."""

    def __init__(self, plan: _core.Plan, digest: str, origin: Mapping[str, Any]) -> None:
        self.name = plan.name
        self.digest = digest
        self._plan = plan
        # A plan from a file may have had its open sizes set.
        sizes = {k: v for k, v in origin["defines"].items() if k in plan.open_sizes}
        self._settings = checked(
            plan=plan, defines=sizes, schedule=origin["schedule"], tile=origin.get("tile")
        )

    def save(self, folder: StrPath) -> None:
        """Writes a folder, whole or not at all. It replaces a plan, and nothing else."""
        [] = stream(_core.save_plan(self._plan, fixed(folder)), WRITING)

    def __repr__(self) -> str:
        return f"<Plan {self.name} {self.digest[:12]}>"


class Preparation(_Runnable):
    """The folder of prepared comparisons, each of which runs once.

    With `program`, a run first checks that the preparation was made for that. `stats` has the
    figures of preparing, if this object came from that.
    """

    def __init__(self, folder: StrPath, program: Program | None = None) -> None:
        self.folder = fixed(folder)
        self.stats: dict[str, object] | None = None
        self._settings = ({} if program is None else program._settings) | {"prepared": self.folder}

    def __repr__(self) -> str:
        return f"<Preparation {self.folder}>"
