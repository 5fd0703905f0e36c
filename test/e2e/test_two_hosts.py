"""Two hosts in network namespaces of the test's own, joined by a cable and to nothing else."""

import json
import re
import shutil
import subprocess
import sys
import time

import pytest

from harness import (
    BINARY,
    EDIT_DISTANCE,
    ROOT,
    edit_distance,
    finish,
    listening_port,
    random_dna,
    wait_for_progress,
)

VALUES = {"alice": random_dna(137, seed=1), "bob": random_dna(145, seed=2)}
DISTANCE = edit_distance(*VALUES.values())
NUMBERS = {"alice": 1, "bob": 2}
NAMES = "".join(
    f"192.0.2.{n} {role}.test {role}.example.org\n2001:db8::{n} {role}.test {role}6.test\n"
    for role, n in NUMBERS.items()
)
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Host:
    """It lasts as long as its first process, so nothing is left behind."""

    def __init__(self, command):
        self._first = subprocess.Popen([*command, "sh", "-c", "echo; exec cat"], **PIPES)
        self._started = [self._first]
        self.id = self._first.pid
        if not self._first.stdout.readline():
            pytest.skip(f"no network namespace here: {self._first.communicate()[1].decode()}")
        self.enter = ["nsenter", f"-t{self.id}", "-U", "--preserve-credentials", "-n", "-m"]

    def start(self, *command):
        self._started.append(
            subprocess.Popen([*self.enter, *map(str, command)], text=True, **PIPES)
        )
        return self._started[-1]

    def shell(self, script):
        ended = finish(self.start("sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {script}"))
        assert ended.status == 0, ended.err

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            with process:
                process.kill()


@pytest.fixture
def hosts(tmp_path):
    if not shutil.which("ip", path="/usr/sbin:/sbin:/usr/bin:/bin"):
        pytest.skip("iproute2 is not installed")
    files = {
        "hosts": NAMES,
        "resolv.conf": "nameserver 192.0.2.1\n",
        "nsswitch.conf": "hosts: files dns\n",
    }
    with (
        Host(["unshare", "--map-root-user", "--net", "--mount"]) as alice,
        Host([*alice.enter, "unshare", "--net", "--mount"]) as bob,
    ):
        alice.shell(f"ip link add cable type veth peer name cable netns {bob.id}")
        for host, n in zip((alice, bob), NUMBERS.values(), strict=True):
            for name, text in files.items():
                (tmp_path / name).write_text(text)
                host.shell(f"mount --bind '{tmp_path / name}' /etc/{name}")
            host.shell(f"""ip link set lo up; ip link set cable up
                           ip address add 192.0.2.{n}/24 dev cable
                           ip address add 2001:db8::{n}/64 dev cable nodad""")
        yield {"alice": alice, "bob": bob}


@pytest.fixture
def site(hosts, keys, write):
    def launch(role, *extra, value=None):
        other = "bob" if role == "alice" else "alice"
        own = ["--as", role, "--key", keys[role][0], "--peer", keys[other][1], "--device=cpu"]
        file = write(json.dumps(value or VALUES[role]))
        return hosts[role].start(BINARY, "run", EDIT_DISTANCE, *own, "--input", file, *extra)

    return launch


@pytest.mark.parametrize(("listener", "caller"), [("alice", "bob"), ("bob", "alice")])
@pytest.mark.parametrize(
    ("listen", "connect"),
    [
        ("0.0.0.0", "192.0.2.{n}"),
        ("[::]", "[2001:db8::{n}]"),
        ("[::]", "192.0.2.{n}"),
        ("{role}.test", "{role}.test"),
        ("{role}6.test", "{role}.test"),  # Of its two addresses, only the second answers.
    ],
)
def test_addresses_and_names(listener, caller, listen, connect, site):
    names = {"role": listener, "n": NUMBERS[listener]}
    first = site(listener, f"--listen={listen.format(**names)}:0")
    second = site(caller, f"--connect={connect.format(**names)}:{listening_port(first)}")
    assert [finish(side).json() for side in (first, second)] == [DISTANCE] * 2


def test_the_walk_through(hosts, tmp_path):
    page = (ROOT / "docs/two-machines.md").read_text().replace("\\\n", "")
    shutil.copy(EDIT_DISTANCE, tmp_path)
    for role, letters in VALUES.items():
        (tmp_path / f"{role[0]}.fa").write_text(f">{role}\n{letters}\n")
    fingerprints, runs = {}, []
    for role, line in re.findall(r"(alice|bob)\$ +wavegate (.*)", page):
        words = [fingerprints.get(word, word) for word in line.split()]
        process = hosts[role].start("env", "-C", tmp_path, BINARY, *words)
        if words[0] == "run":
            runs.append(process)
            continue
        ended = finish(process)
        assert ended.status == 0, ended.err
        if words[0] == "keygen":
            fingerprints[f"{role.upper()}_FINGERPRINT"] = ended.out.strip()
    ends = [finish(process) for process in runs]
    assert [end.json() for end in ends] == [DISTANCE] * 2
    assert ends[0].err.splitlines()[0].replace("M=145, N=137", "M=4990, N=5000") in page


def test_the_caller_waits_for_the_network_to_come_up(hosts, site):
    hosts["bob"].shell("ip link set cable down")
    sides = site("bob", "--connect=alice.test:7400"), site("alice", "--listen=0.0.0.0:7400")
    time.sleep(1)
    hosts["bob"].shell("ip link set cable up")
    assert [finish(side).json() for side in sides] == [DISTANCE] * 2


def test_a_pulled_cable(hosts, site):
    ways = {"alice": "--listen=0.0.0.0:7400", "bob": "--connect=alice.test:7400"}
    sides = [site(role, way, "--timeout=2", value="A" * 50000) for role, way in ways.items()]
    wait_for_progress(sides[1])
    hosts["alice"].shell("ip link set cable down")
    for side in sides:
        assert "lost" in finish(side, patience=8).error(3)


def test_a_name_server_that_never_answers(hosts, site):
    deaf = "import socket; s = socket.socket(type=2); s.bind(('192.0.2.1', 53)); print(); input()"
    hosts["alice"].start(sys.executable, "-uc", deaf).stdout.readline()
    for way in ("--connect", "--listen"):
        ended = finish(site("bob", f"{way}=unknown.test:7400", "--timeout=0.5"), patience=4)
        assert "the name server does not answer" in ended.error(3)


def test_a_full_disk_under_a_preparation(hosts, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    hosts["bob"].shell(f"mount -t tmpfs -o size=300k none '{disk}'")
    command = ["run", EDIT_DISTANCE, "--local", "-DN=100", "-DM=100", "--prepare", disk]
    assert "too little disk" in finish(hosts["bob"].start(BINARY, *command)).error(4)
    hosts["bob"].shell(f"""test -z "$(ls -A '{disk}')" """)
