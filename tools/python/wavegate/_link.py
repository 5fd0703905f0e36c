"""Keys, and the way to a peer on another machine."""

from collections.abc import Callable
from dataclasses import dataclass

from . import _core
from ._calls import WRITING, stream
from ._errors import UsageError
from ._paths import StrPath, fixed


def keygen(path: StrPath) -> str:
    """Makes a private key file, never over an existing one, and returns its fingerprint."""
    [fingerprint] = stream(_core.keygen(fixed(path)), WRITING)
    return fingerprint


@dataclass(frozen=True, kw_only=True)
class Link:
    """How to meet the peer. It holds nothing open, and serves any number of runs.

    `key` is this party's key file, and `peer` the other's fingerprint. `credential` and
    `peer_role` stand in their place or beside them, and `revoked` is a newer list than the
    credential's. One of `listen` and `connect` is "HOST:PORT". `on_listen` gets that address once
    it is bound, with port 0 resolved.
    """

    key: StrPath | None = None
    peer: str | None = None
    credential: StrPath | None = None
    peer_role: str | None = None
    revoked: StrPath | None = None
    listen: str | None = None
    connect: str | None = None
    on_listen: Callable[[str], object] | None = None

    def __post_init__(self) -> None:
        if (self.listen is None) == (self.connect is None):
            raise UsageError("a Link needs exactly one of listen and connect, as 'HOST:PORT'")
        for name in ("peer", "peer_role", "listen", "connect"):
            if not isinstance(getattr(self, name), str | None):
                raise UsageError(f"a Link's {name} takes a str")
        for name in ("key", "peer", "credential", "peer_role", "revoked"):
            if getattr(self, name) == "":
                raise UsageError(f"a Link's {name} is empty")

    def _settings(self) -> dict[str, object]:
        way = "connect" if self.listen is None else "listen"
        files = {"key": self.key, "credential": self.credential, "revoked": self.revoked}
        return {
            **{name: fixed(path) for name, path in files.items() if path is not None},
            "peer": self.peer or "",
            "peer_role": self.peer_role or "",
            way: [getattr(self, way)],
        }
