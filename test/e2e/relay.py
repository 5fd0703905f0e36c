"""A loopback TCP relay that behaves as a slow or impatient network would."""

import contextlib
import select
import socket
import threading
import time


class Relay:
    def __init__(self, target_port, bytes_per_second=None, idle_seconds=None):
        self.forwarded = 0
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

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            opposite = {client: server, server: client}
            while opposite:
                ready, _, _ = select.select(list(opposite), [], [], self._idle_seconds)
                if not ready:
                    return
                for end in ready:
                    if not self._forward(end, opposite[end]):
                        opposite.pop(end).shutdown(socket.SHUT_WR)

    def _forward(self, source, target):
        data = source.recv(1 << 16)
        with self._throttle:
            self.forwarded += len(data)
            if self._rate:
                time.sleep(len(data) / self._rate)
        target.sendall(data)
        return bool(data)
