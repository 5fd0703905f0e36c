"""Private two-party computation with garbled circuits and secret sharing.

>>> import wavegate
>>> program = wavegate.Program(wavegate.EXAMPLES / "edit_distance.sfdl")
>>> program.run_local("kitten", "sitting").alice
3
"""

from . import _core, curves
from ._errors import (
    CompileError,
    CompileWarning,
    Diagnostic,
    Error,
    InputError,
    MachineError,
    PeerError,
    SecurityError,
    UsageError,
)
from ._inputs import Input, Records
from ._link import Link, keygen
from ._machine import BackEnds, back_ends
from ._options import BatchOptions, RunOptions
from ._paths import EXAMPLES
from ._programs import Plan, Preparation, Program
from ._results import BatchResult, Inspection, PairResult, Result
from ._sets import Intersection, IntersectOptions, intersect, intersect_as

__version__ = _core.version()

__all__ = [
    "EXAMPLES",
    "BackEnds",
    "BatchOptions",
    "BatchResult",
    "CompileError",
    "CompileWarning",
    "Diagnostic",
    "Error",
    "Input",
    "InputError",
    "Inspection",
    "IntersectOptions",
    "Intersection",
    "Link",
    "MachineError",
    "PairResult",
    "PeerError",
    "Plan",
    "Preparation",
    "Program",
    "Records",
    "Result",
    "RunOptions",
    "SecurityError",
    "UsageError",
    "__version__",
    "back_ends",
    "curves",
    "intersect",
    "intersect_as",
    "keygen",
]
