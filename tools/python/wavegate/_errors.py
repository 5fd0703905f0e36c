"""The exceptions, one for each fault, and the compiler's diagnostics."""

from dataclasses import dataclass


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

    diagnostics: list[Diagnostic]


class UsageError(Error, ValueError):
    """An argument is wrong or missing."""


class PeerError(Error):
    """A fault of the peer or the network, including a peer with another program or other sizes."""


class MachineError(Error):
    """A fault of this machine: GPU, memory or disk."""


class SecurityError(Error):
    """A test of active security failed or was left open, in this run or an earlier one.

    It is no PeerError, since a retry could give a cheat another bit.
    """


class CompileWarning(UserWarning):
    """A warning of the compiler."""

    diagnostic: Diagnostic


ERRORS: dict[str, type[Error]] = {
    "input_error": InputError,
    "usage_error": UsageError,
    "peer_error": PeerError,
    "machine_error": MachineError,
    "security_error": SecurityError,
}


def exit_status(error: Error) -> int:
    """The command's, for the same fault."""
    statuses = {UsageError: 2, PeerError: 3, MachineError: 4, SecurityError: 5}
    return statuses.get(type(error), 1)
