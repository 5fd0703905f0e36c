"""What this machine can run on."""

from dataclasses import dataclass

from . import _core
from ._calls import COMPUTING, stream


@dataclass(frozen=True)
class BackEnds:
    """The CPU's instruction set, and either the GPU's name or why none is usable."""

    cpu: str
    cuda: str | None
    why_no_cuda: str | None


def back_ends() -> BackEnds:
    cpu, cuda, why_no_cuda = stream(_core.find_back_ends(), COMPUTING)
    return BackEnds(cpu, cuda or None, why_no_cuda or None)
