#!/usr/bin/env python3
"""Runs both parties over an emulated distant link, and prints Bob's figures.

Packets are delayed below TCP, so its windows and slow start act as on a real network. It needs a
network namespace of its own:

    unshare --map-root-user --net tools/long_link.py SOURCE ALICE_FILE BOB_FILE
"""

import argparse
import collections
import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

HERE, THERE, PORT = "10.9.0.1", "10.9.0.2", 7400
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000


def open_tunnel() -> int:
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH", b"far", IFF_TUN | IFF_NO_PI))
    # Large packets, since Python handles each one.
    subprocess.run(["ip", "link", "set", "far", "up", "mtu", "65000"], check=True)
    subprocess.run(["ip", "address", "add", HERE, "peer", THERE, "dev", "far"], check=True)
    return tunnel


def reflect(tunnel: int, delay: float, bytes_per_second: float) -> None:
    """Returns each IPv4 packet late, with its addresses swapped, which keeps its checksums."""
    queues: list[collections.deque[tuple[float, bytes]]] = [collections.deque() for _ in range(2)]
    free_at = [0.0, 0.0]
    while True:
        due = min((queue[0][0] for queue in queues if queue), default=time.monotonic() + 1)
        if select.select([tunnel], [], [], max(due - time.monotonic(), 0))[0]:
            packet = os.read(tunnel, 1 << 16)
            way = packet[20:22] == PORT.to_bytes(2)
            free_at[way] = max(free_at[way], time.monotonic()) + len(packet) / bytes_per_second
            swapped = packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
            if packet[0] >> 4 == 4:
                queues[way].append((free_at[way] + delay, swapped))
        for queue in queues:
            while queue and queue[0][0] <= time.monotonic():
                os.write(tunnel, queue.popleft()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "alice", "bob"):
        parser.add_argument(name)
    parser.add_argument("--round-trip", type=float, default=0.05, help="in seconds")
    parser.add_argument("--rate", type=float, default=1e9, help="in bits a second")
    parser.add_argument("--binary", default=Path(__file__).parents[1] / "build/bin/wavegate")
    parser.add_argument("--protocol", default="garbled", help="as for run; by default garbled")
    options = parser.parse_args()
    if any(name == "eth0" or name.startswith(("en", "wl")) for _, name in socket.if_nameindex()):
        sys.exit("this is not a new network namespace; see --help")
    link = (open_tunnel(), options.round_trip / 2, options.rate / 8)
    threading.Thread(target=reflect, args=link, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        fingerprints = {
            role: subprocess.check_output(
                [options.binary, "keygen", f"-o{folder}/{role}"], text=True
            )
            for role in ("alice", "bob")
        }

        def command(role: str, peer: str, way: str) -> list[str]:
            keys = [f"--key={folder}/{role}", f"--peer={fingerprints[peer].strip()}"]
            own = [f"--as={role}", f"--input={getattr(options, role)}"]
            own.append(f"--protocol={options.protocol}")
            return [options.binary, "run", options.source, "--json", *own, *keys, way]

        listening = command("alice", "bob", f"--listen={HERE}:{PORT}")
        with subprocess.Popen(listening, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            time.sleep(0.5)  # So that Bob's time has no refused call in it.
            subprocess.run(command("bob", "alice", f"--connect={THERE}:{PORT}"), check=True)


if __name__ == "__main__":
    main()
