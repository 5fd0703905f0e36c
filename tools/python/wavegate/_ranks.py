"""What falls to one rank of an MPI job: an address, a GPU and cores."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import _core
from ._errors import UsageError
from ._paths import COMMAND


def address_of(addresses: Sequence[str], rank: int, ranks: int) -> str:
    """The addresses share out the ranks in equal blocks, and each rank adds itself to the port."""
    parts = [address.rpartition(":") for address in addresses]
    if ranks % len(parts) != 0:
        raise UsageError(f"{ranks} ranks cannot be shared out over {len(parts)} addresses")
    for address, (_, _, port) in zip(addresses, parts, strict=True):
        if not (port.isdecimal() and 0 < int(port) <= 65536 - ranks):
            raise UsageError(f"{address} needs a port from 1 to {65536 - ranks}, as HOST:PORT")
    host, _, port = parts[rank * len(parts) // ranks]
    return f"{host}:{int(port) + rank}"


def choose_gpu(version: str, visible: str | None, local_rank: int) -> str | None:
    """A value for CUDA_VISIBLE_DEVICES, given its present one and what --version prints."""
    usable = re.findall(r"^gpu (\d+): (?!not usable)", version, re.MULTILINE)
    if not usable:
        return None
    number: str = usable[local_rank % len(usable)]
    return number if visible is None else visible.split(",")[int(number)].strip()


def _first_number(variables: Mapping[str, str], default: int, *names: str) -> int:
    found = (re.match(r"\d+", variables.get(name, "")) for name in names)
    return next((int(number[0]) for number in found if number), default)


def require_one_world(ranks: int, variables: Mapping[str, str] = os.environ) -> None:
    """Tasks that MPI has not joined would all be rank 0, and take the same port and file."""
    names = "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"
    if ranks == 1 and (tasks := _first_number(variables, 1, *names)) > 1:
        raise UsageError(
            f"the job has {tasks} tasks, but MPI made this one rank 0 of 1; start it with "
            "'srun --mpi=pmix', or with the mpirun of the MPI that mpi4py uses"
        )


@dataclass(frozen=True)
class Host:
    """This rank's place among those on its machine."""

    rank: int
    ranks: int

    @staticmethod
    def from_environment(variables: Mapping[str, str] = os.environ) -> Host:
        """As Open MPI, MPICH or Slurm's srun gives it."""
        return Host(
            _first_number(
                variables, 0, "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"
            ),
            _first_number(
                variables,
                1,
                "OMPI_COMM_WORLD_LOCAL_SIZE",
                "MPI_LOCALNRANKS",
                "SLURM_STEP_TASKS_PER_NODE",
            ),
        )

    def claim_gpu(self) -> None:
        """Leaves this process one GPU. The command lists them, so CUDA has not yet started here."""
        listing = subprocess.run(
            [COMMAND, "--version"], capture_output=True, text=True, check=False
        )
        gpu = choose_gpu(listing.stdout, os.environ.get("CUDA_VISIBLE_DEVICES"), self.rank)
        if gpu is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu

    def threads(self) -> int:
        """Half of this rank's cores, since TLS needs the rest."""
        usable, allowed = _core.usable_cores(), len(os.sched_getaffinity(0))
        # A quota covers all the ranks of a container, where an affinity may be one rank's alone.
        shared = usable if usable < allowed else os.cpu_count() or 1
        own = min(usable, shared // max(self.ranks, 1))
        return max(1, (own + 1) // 2)
