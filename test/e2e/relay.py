"""A loopback TCP relay that behaves as a slow or impatient network would."""

import collections
import contextlib
import itertools
import select
import socket
import threading
import time


class Relay:
    def __init__(self, target_port, bytes_per_second=None, idle_seconds=None):
        self.lengths = collections.Counter()  # By a connection's number and a direction.
        self._numbers = itertools.count()
        self._target = ("127.0.0.1", target_port)
        self._rate = bytes_per_second
        self._idle_seconds = idle_seconds
        self._throttle = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    @property
    def forwarded(self):
        with self._throttle:
            return self.lengths.total()

    def deliver(self, way, data, target):
        target.sendall(data)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            number = next(self._numbers)
            ways = {client: (number, "to the listener"), server: (number, "from the listener")}
            for end in ways:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            opposite = {client: server, server: client}
            while opposite:
                ready, _, _ = select.select(list(opposite), [], [], self._idle_seconds)
                if not ready:
                    return
                for end in ready:
                    if not self._forward(ways[end], end, opposite[end]):
                        opposite.pop(end).shutdown(socket.SHUT_WR)

    def _forward(self, way, source, target):
        data = source.recv(1 << 16)
        if self._rate:
            with self._throttle:
                time.sleep(len(data) / self._rate)
        if data:
            self.deliver(way, data, target)
        with self._throttle:
            self.lengths[way] += len(data)
        return bool(data)
