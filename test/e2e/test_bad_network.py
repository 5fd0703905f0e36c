"""Runs through a relay that harms them. Each party must give the right answer or a clear error."""

import collections
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults import KINDS, FaultyRelay
from harness import (
    EDIT_DISTANCE,
    IS_SANITIZED,
    edit_distance,
    finish,
    listening_port,
    random_dna,
    wavegate,
)
from relay import Relay

RUNS = int(os.environ.get("WAVEGATE_TEST_FAULTS", 90 if IS_SANITIZED else 540))
TIMEOUT = 4 if IS_SANITIZED else 1.5


# The connections are for control, for two streams of each garbler's tables, for the supply and a
# strand, and for the hand-overs and the conversions into each garbling.
@pytest.mark.parametrize(
    ("protocol", "link", "lengths", "connections", "runs"),
    [
        ("garbled", "loopback", (37, 45), 3, RUNS),
        ("shared", "loopback", (37, 45), 3, max(RUNS // 6, 36)),
        ("turns", "loopback", (37, 45), 7, max(RUNS // 6, 36)),
        ("turns", "1Mb/s,20ms", (200, 210), 11, max(RUNS // 6, 36)),
    ],
    ids=["garbled", "shared", "turns", "turns-and-shares"],
)
def test_no_fault_gives_a_wrong_answer_or_a_hang(
    protocol, link, lengths, connections, runs, party, tmp_path
):
    values = {"alice": random_dna(lengths[0], seed=1), "bob": random_dna(lengths[1], seed=2)}
    distance = edit_distance(*values.values())
    plan = tmp_path / "plan"
    sizes = [f"-DN={lengths[0]}", f"-DM={lengths[1]}"]
    assert wavegate("compile", EDIT_DISTANCE, *sizes, "-o", plan).status == 0
    choice = [f"--protocol={protocol}", f"--link={link}"]
    options = [f"--timeout={TIMEOUT}", "--streams=2", "--device", "cpu", *choice]

    def start(role, **way):
        return party(role, plan, values[role], *options, **way)

    harm_runs(start, distance, connections, runs, aims_well=protocol != "turns")


def test_nor_under_active_security(party):
    values = {"alice": random_dna(37, seed=1), "bob": random_dna(45, seed=2)}
    options = [f"--timeout={TIMEOUT}", "--streams=2", "--device=cpu", "-DN=37", "-DM=45"]
    options += ["--security=active", "--failed-tests=9999"]

    def start(role, **way):
        return party(role, EDIT_DISTANCE, values[role], *options, **way)

    harm_runs(start, edit_distance(*values.values()), 5, max(RUNS // 6, 36), aims_well=False)


def test_nor_in_an_intersection(side):
    items = {"alice": range(90), "bob": range(60, 200)}

    def start(role, **way):
        content = "".join(f"{item}\n" for item in items[role])
        return side(role, content, f"--timeout={TIMEOUT}", "--device=cpu", **way)

    harm_runs(start, 30, 3, max(RUNS // 6, 36), aims_well=False)


def harm_runs(start, result, connections, runs, aims_well):
    """Connections of different lengths that open at once may swap numbers, and so escape a fault.

    A run that has none such `aims_well`.
    """

    def run(roles, make_relay):
        first = start(roles[0], listens=True, via=0)
        with make_relay(listening_port(first)) as relay:
            second = start(roles[1], listens=False, via=relay.port)
            return relay, [finish(side, patience=10 * TIMEOUT) for side in (first, second)]

    orders = [("alice", "bob"), ("bob", "alice")]
    unharmed = [run(roles, Relay) for roles in orders]
    for relay, ends in unharmed:
        assert [end.json() for end in ends] == [result] * 2
        assert len(relay.lengths) == 2 * connections

    def harm(seed):
        carried = unharmed[seed % 2][0].lengths
        relay, ends = run(orders[seed % 2], lambda port: FaultyRelay(port, seed, carried))
        for end in ends:
            if end.status == 0:
                assert end.json() == result, (seed, relay)
            else:
                status = 5 if "error: the test of active security was left" in end.err else 3
                assert end.error(status).startswith("wavegate: error: "), (seed, relay)
        outcome = "right" if ends[0].status == ends[1].status == 0 else "error"
        return relay.kind, outcome if relay.struck else "missed"

    with ThreadPoolExecutor(4 if IS_SANITIZED else 8) as pool:
        counts = collections.Counter(pool.map(harm, range(runs)))
    print(sorted(counts.items()))
    missed = sum(counts[kind, "missed"] for kind in KINDS)
    assert missed < (max(runs / 5, 15) if aims_well else runs / 3 + 10)
    # All faults of one kind may miss by chance, so such a kind gets more tries.
    for seed in range(runs, 4 * runs):
        kind = KINDS[seed % len(KINDS)]
        if counts[kind, "right"] + counts[kind, "error"] == 0:
            counts[harm(seed)] += 1
    assert counts["pause", "right"] > 0
    # A late fault does no harm, so among a few runs one kind may do none.
    harmless = [kind for kind in KINDS if kind != "pause" and counts[kind, "error"] == 0]
    assert len(harmless) <= (0 if runs >= 90 and aims_well else 2), harmless


class StretchingRelay(Relay):
    """Makes one TLS record of the listener's first connection claim the greatest length."""

    def __init__(self, target_port, record):
        super().__init__(target_port)
        self._records_before = record
        self._pending = b""

    def deliver(self, way, data, target):
        if way != (0, "from the listener") or self._records_before < 0:
            return target.sendall(data)
        self._pending += data
        while self._records_before > 0 and len(self._pending) >= (
            size := 5 + int.from_bytes(self._pending[3:5])
        ):
            target.sendall(self._pending[:size])
            self._pending = self._pending[size:]
            self._records_before -= 1
        if self._records_before == 0 and len(self._pending) >= 5:
            target.sendall(self._pending[:3] + (1 << 14).to_bytes(2) + self._pending[5:])
            self._records_before -= 1
        return None


def test_heartbeats_that_fill_an_altered_record_are_no_sign_of_life(party):
    options = [f"--timeout={TIMEOUT}", "--protocol=garbled", "--link=loopback"]
    alice = party("alice", EDIT_DISTANCE, "kitten", *options, via=0)
    with StretchingRelay(listening_port(alice), record=10) as relay:
        bob = party("bob", EDIT_DISTANCE, "sitting", *options, via=relay.port)
        assert "silent" in finish(bob, patience=10 * TIMEOUT).error(3)
        finish(alice, patience=10 * TIMEOUT).error(3)
