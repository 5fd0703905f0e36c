"""A loopback relay that harms one TCP stream, in a way and at a point that a seed picks."""

import contextlib
import random
import socket
import threading

from relay import Relay

KINDS = ("cut", "reset", "stall", "pause", "truncate", "flip", "drop", "insert", "repeat")


class FaultyRelay(Relay):
    """`lengths` gives the bytes that each connection carries in a whole run, by direction."""

    def __init__(self, target_port, seed, lengths):
        super().__init__(target_port)
        self._random = random.Random(seed)
        self.kind = KINDS[seed % len(KINDS)]
        self._victim = self._random.choice(sorted(lengths))
        length = lengths[self._victim]
        # Most of the protocol lies in the first and the last bytes.
        edge = min(int(length ** self._random.random()), length - 1)
        self._offset = self._random.choice(
            [edge, length - 1 - edge, self._random.randrange(length)]
        )
        self._released = threading.Event()
        self.struck = False

    def __exit__(self, *_):
        self._released.set()
        super().__exit__()

    def __repr__(self):
        return f"{self.kind} at byte {self._offset} of {self._victim}"

    def deliver(self, way, data, target):
        at = self._offset - self.lengths[way]
        if way != self._victim or at >= len(data):
            target.sendall(data)
        elif not self.struck:
            self.struck = True
            target.sendall(data[:at])
            self._strike(data[:at], data[at:], target)
        elif self.kind != "truncate":
            target.sendall(data)

    def _strike(self, before, rest, target):
        count = self._random.choice([1, 5, 300])
        match self.kind:
            case "cut":
                raise ConnectionAbortedError
            case "reset":
                target.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, (1).to_bytes(8, "little"))
                raise ConnectionAbortedError
            case "stall":
                self._released.wait()
            case "pause":
                self._released.wait(0.05)
                target.sendall(rest)
            case "truncate":
                with contextlib.suppress(OSError):
                    target.shutdown(socket.SHUT_WR)
            case "flip":
                target.sendall(bytes([rest[0] ^ 1 << self._random.randrange(8)]) + rest[1:])
            case "drop":
                target.sendall(rest[count:])
            case "insert":
                target.sendall(self._random.randbytes(count) + rest)
            case "repeat":
                target.sendall(before + rest + before + rest)
