"""`--protocol turns`, and links that are faster one way than the other."""

import contextlib
import json
import re
import socket
import threading
import time

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    both,
    edit_distance,
    finish,
    program,
    random_dna,
    wavegate,
)
from relay import Relay

TURNS = "--protocol=turns"
ALICE, BOB = random_dna(300, seed=3), random_dna(320, seed=4)
DISTANCE = edit_distance(ALICE, BOB)
SIZES = ["-DN=300", "-DM=320"]
OTHER = {"alice": "bob", "bob": "alice"}


class TwoWayRelay(Relay):
    """Its directions run side by side, and each piece waits for `hold`. The listener is Alice."""

    PIECE_BYTES = 1 << 14

    def __init__(self, target_port, hold):
        super().__init__(target_port)
        self._hold = hold

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            bobs = threading.Thread(target=self._carry, args=("bob", client, server), daemon=True)
            bobs.start()
            self._carry("alice", server, client)
            bobs.join()

    def _carry(self, sender, source, target):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(self.PIECE_BYTES):
                self._hold(sender, data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


def link_with_slow(sender):
    return f"--link=from-{sender}=20Mb/s,from-{OTHER[sender]}=1Gb/s,100ms"


def part_sent_by(party, stats):
    return stats[party]["bytes_sent"] / (stats["alice"]["bytes_sent"] + stats["bob"]["bytes_sent"])


@pytest.mark.parametrize(("a", "b"), [("", ""), ("", "AC"), ("A", "C"), ("kitten", "sitting")])
def test_small_jobs(a, b, local, inputs):
    whole = wavegate(*local, EDIT_DISTANCE, *inputs(a, b), TURNS).json()
    assert (whole["outputs"], whole["stats"]["protocol"]) == (both(edit_distance(a, b)), "turns")


@pytest.mark.parametrize("garbler", ["alice", "bob"])
def test_each_party_sends_half_whoever_is_named(garbler, local, inputs):
    whole = wavegate(*local, EDIT_DISTANCE, *inputs(ALICE, BOB), TURNS, "--garbler", garbler).json()
    assert whole["outputs"] == both(DISTANCE)
    assert part_sent_by("alice", whole["stats"]) == pytest.approx(0.5, abs=0.1)


def test_a_flat_circuit(local, inputs, write):
    source = program(
        "UInt<256> alice, UInt<256> bob",
        "UInt<512> alice, Boolean bob",
        "output.alice = input.alice * input.bob; output.bob = input.alice < input.bob;",
    )
    a, b = 3**160, 7**91
    whole = wavegate(*local, write(source), *inputs(a, b), TURNS).json()
    assert whole["outputs"] == {"alice": a * b, "bob": a < b}
    assert part_sent_by("alice", whole["stats"]) == pytest.approx(0.5, abs=0.2)


def test_a_reduction(local, inputs, write):
    source = program(
        "UInt<8>[N] alice, UInt<8>[N] bob",
        "UInt<32> alice, UInt<32> bob",
        """grid g[i = 0 to N - 1] { wire UInt<16> x; slot { x = input.alice[i] * input.bob[i]; } }
           output.alice = sum(g[*].x);
           output.bob = output.alice;""",
        "const N;",
    )
    a, b = [i * i % 251 for i in range(3000)], [i * 7 % 256 for i in range(3000)]
    whole = wavegate(*local, write(source), *inputs(a, b), TURNS).json()
    assert whole["outputs"] == both(sum(x * y for x, y in zip(a, b, strict=True)))
    assert part_sent_by("alice", whole["stats"]) == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("records", [3, 40])
def test_a_batch_says_so(records, write):
    bobs = [BOB[first : first + 20 + first % 7] for first in range(records)]
    files = ["--alice", write(json.dumps(ALICE)), "--bob", write("\n".join(map(json.dumps, bobs)))]
    run = wavegate("run", "--local", "--each", EDIT_DISTANCE, *files, TURNS)
    results = [json.loads(line)["outputs"]["bob"] for line in run.out.splitlines()]
    assert results == [edit_distance(ALICE, each) for each in bobs]
    assert run.err.splitlines()[1].startswith("protocol: turns, with ")


def test_a_peer_follows_with_no_probe_for_a_small_job(party):
    sides = (
        party("alice", MILLIONAIRES, 3, "--json", TURNS),
        party("bob", MILLIONAIRES, 4, "--json"),
    )
    for stats in [finish(side).json()["stats"] for side in sides]:
        assert stats["protocol"] == "turns"
        assert stats.keys().isdisjoint({"link", "forecast_seconds"})


def test_a_peer_that_insists_on_another_is_refused(party):
    sides = (
        party("alice", MILLIONAIRES, 3, TURNS),
        party("bob", MILLIONAIRES, 4, "--protocol=garbled"),
    )
    for side in sides:
        assert "Alice has --protocol turns and Bob has --protocol garbled" in finish(side).error(3)


def test_turns_cannot_be_prepared(local, tmp_path):
    run = wavegate(*local, MILLIONAIRES, f"--prepare={tmp_path / 'p'}", TURNS)
    assert "applies only to garbling" in run.error(2)


@pytest.mark.parametrize("slow", ["alice", "bob"])
def test_the_turns_follow_the_rates_that_are_given(slow, local, inputs):
    whole = wavegate(*local, EDIT_DISTANCE, *inputs(ALICE, BOB), TURNS, link_with_slow(slow)).json()
    assert whole["outputs"] == both(DISTANCE)
    assert whole["stats"]["link"]["bits_per_s_from"] == {slow: 20e6, OTHER[slow]: 1e9}
    assert whole["stats"]["link"]["bits_per_s"] == 20e6
    assert part_sent_by(slow, whole["stats"]) < 0.2


@pytest.mark.parametrize("slow", ["alice", "bob"])
def test_a_probe_finds_the_slow_direction(slow, party, port):
    throttle = threading.Lock()

    def hold(sender, data):
        if sender == slow:
            with throttle:
                time.sleep(8 * len(data) / 8e6)

    with TwoWayRelay(port, hold) as relay:
        sides = (
            party("alice", EDIT_DISTANCE, ALICE, "--json", TURNS),
            party("bob", EDIT_DISTANCE, BOB, "--json", via=relay.port),
        )
        alice, bob = (finish(side).json() for side in sides)
    assert alice["outputs"] | bob["outputs"] == both(DISTANCE)
    rates = bob["stats"]["link"]["bits_per_s_from"]
    assert rates[slow] < 1.5 * 8e6 < rates[OTHER[slow]]
    assert part_sent_by(slow, alice["stats"] | bob["stats"]) < 0.35


def test_a_probe_sees_past_the_window_of_one_connection(party, port):
    delay = 0.02
    with TwoWayRelay(port, lambda *_: time.sleep(delay)) as relay:
        party("alice", EDIT_DISTANCE, ALICE * 10, TURNS)
        bob = party("bob", EDIT_DISTANCE, BOB * 10, via=relay.port)
        line = next(line for line in bob.stderr if line.startswith("protocol: "))
    rates = [1e6 * float(number) for number in re.findall(r"([\d.]+) Mb/s", line)]
    assert min(rates) > 2 * 8 * TwoWayRelay.PIECE_BYTES / delay


@pytest.mark.parametrize("slow", ["alice", "bob"])
def test_a_slow_upload_is_no_worse_than_garbling_the_fast_way(slow):
    command = ["inspect", EDIT_DISTANCE, "-DN=3000", "-DM=3000", "--json", link_with_slow(slow)]
    chosen = wavegate(*command).json()["cost"]["bytes_sent"]
    garbled = wavegate(*command, "--protocol=garbled", "--garbler", OTHER[slow]).json()["cost"]
    on_the_link = max(chosen[slow] / 20e6, chosen[OTHER[slow]] / 1e9)
    assert on_the_link <= 1.01 * garbled["bytes_sent"][OTHER[slow]] / 1e9


def test_inspect_names_both_garblers():
    command = ["inspect", EDIT_DISTANCE, *SIZES, TURNS, link_with_slow("bob")]
    screen = wavegate(*command).out
    assert "\nProtocol: turns\n" in screen
    assert "\nGarbler: Alice and Bob, in turns\n" in screen
    assert "\n  from-alice=1 Gb/s, from-bob=20 Mb/s, 100 ms: " in screen
    assert "garbled by Alice and Bob, in turns" in wavegate(*command, "--html=-").out


def test_the_forecast_counts_the_time_before_the_choice(local, inputs):
    stats = wavegate(*local, EDIT_DISTANCE, *inputs(ALICE, BOB), TURNS).json()["stats"]
    before = min(stats[party]["seconds"]["compile"] for party in OTHER)
    assert before < stats["forecast_seconds"] < stats["seconds"] + 5


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("1Gb/s,50Mb/s,10ms", "from-alice=1Gb/s,from-bob=50Mb/s,10ms"),
        ("from-alice=1Gb/s,10ms", "a rate and a round trip"),
        ("from-bob=1Gb/s,from-bob=1Gb/s,10ms", "a rate and a round trip"),
        ("from-alice=1Gb/s,from-bob=1Gb/s", "a rate and a round trip"),
        ("from-alice=1Gb/s,from-bob=1GB/s,10ms", "it counts bits"),
        ("from-alice=1Gb/s,from-bob=0Gb/s,10ms", "1 kb/s to 100 Tb/s"),
    ],
)
def test_two_rates_need_both_names(link, words):
    assert words in wavegate("inspect", MILLIONAIRES, "--link", link).error(2)
