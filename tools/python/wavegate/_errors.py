"""The exceptions, one for each fault, and the compiler's diagnostics."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning of the compiler. `text` adds the source line, notes and help."""

    severity: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    text: str

    def __str__(self) -> str:
        return self.text


class Error(Exception):
    """The base of Wavegate's exceptions."""


class InputError(Error, ValueError):
    """A fault in an input, a plan, a key file or a preparation, or a file that cannot be read."""


class CompileError(Error):
    """The compiler refused the program."""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return parse_diagnostics(str(self))


class UsageError(Error, ValueError):
    """An argument is wrong or missing."""


class PeerError(Error):
    """A fault of the peer or the network, including a peer with another program or other sizes."""


class MachineError(Error):
    """A fault of this machine: GPU, memory or disk."""


class CompileWarning(UserWarning):
    """A warning of the compiler."""

    @property
    def diagnostic(self) -> Diagnostic:
        return parse_diagnostics(str(self))[0]


ERRORS: dict[str, type[Error]] = {
    "compile_error": CompileError,
    "input_error": InputError,
    "usage_error": UsageError,
    "peer_error": PeerError,
    "machine_error": MachineError,
}


def exit_status(error: Error) -> int:
    """The command's, for the same fault."""
    statuses = {UsageError: 2, PeerError: 3, MachineError: 4}
    return statuses.get(type(error), 1)


# A message with a place is followed by the source line and its marks, which may hold anything.
_MESSAGE = re.compile(
    r"^(?P<head>(?:(?P<file>.+?):(?P<line>\d+):(?P<column>\d+): )?"
    r"(?P<severity>error|warning|note|help): (?P<message>.*))"
    r"(?P<excerpt>(?(file)\n.*\n.*))",
    re.MULTILINE,
)

_FLAGS = [
    (r"-D (\w+)=(-?\w+)", r"defines={'\1': \2}"),
    (r"--max (\w+)=(-?\w+)", r"maxima={'\1': \2}"),
    (r"-D\b", "defines"),
    (r"--max\b", "maxima"),
    (r"-O0\b", "optimise=False"),
    (r"--fairplay\b", "fairplay=True"),
    (r"--input-format (\w+)", r"format='\1'"),
    (r"--input-format\b", "format"),
    (r"--record (NAME|NUMBER)\b", r"record=\1"),
    (r"--record number=(\d+)", r"record=\1"),
    (r"--header\b", "header=True"),
    (r"--no-header\b", "header=False"),
    (r"--peer-records (\d+)", r"peer_records=\1"),
    (r"--as\b", "role"),
    (r"with --each\b", "with run_each_local or run_each_as"),
    (r"--each\b", "a batch"),
    (r"--local\b", "run_local"),
    (r"--grid\b", "grids"),
    (r"--(device|format|pad|prepared?|record|resume|schedule|tile|timeout)\b", r"\1"),
    (r"-o\b", "output"),
    (r"SOURCE out\b", "the program out"),
]


def keep_flags() -> None:
    """For a process that has the command's flags: messages then stay as they are."""
    _FLAGS.clear()


def reword(message: str) -> str:
    """With the arguments of this package in place of the command's flags."""
    for flag, argument in _FLAGS:
        message = re.sub(r"(?<!\S)" + flag, argument, message)
    return message


def reword_diagnostics(text: str) -> str:
    return _MESSAGE.sub(lambda found: reword(found["head"]) + found["excerpt"], text)


def parse_diagnostics(text: str) -> list[Diagnostic]:
    diagnostics: list[Diagnostic] = []
    for found in _MESSAGE.finditer(text):
        if found["severity"] in ("error", "warning"):
            line, column = (int(n) if n else None for n in found.group("line", "column"))
            diagnostics.append(
                Diagnostic(
                    found["severity"], found["message"], found["file"], line, column, found[0]
                )
            )
        elif diagnostics:
            diagnostics[-1] = replace(diagnostics[-1], text=f"{diagnostics[-1]}\n{found[0]}")
    return diagnostics
