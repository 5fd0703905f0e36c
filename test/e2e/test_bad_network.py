"""Runs through a relay that harms them. Each party must give the right answer or a clear error."""

import collections
import os
from concurrent.futures import ThreadPoolExecutor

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
VALUES = {"alice": random_dna(37, seed=1), "bob": random_dna(45, seed=2)}
DISTANCE = edit_distance(*VALUES.values())


def test_no_fault_gives_a_wrong_answer_or_a_hang(party, tmp_path):
    plan = tmp_path / "plan"
    assert wavegate("compile", EDIT_DISTANCE, "-DN=37", "-DM=45", "-o", plan).status == 0
    options = [f"--timeout={TIMEOUT}", "--streams=2", "--device", "cpu"]

    def run(roles, make_relay):
        first = party(roles[0], plan, VALUES[roles[0]], *options, listens=True, via=0)
        with make_relay(listening_port(first)) as relay:
            second = party(
                roles[1], plan, VALUES[roles[1]], *options, listens=False, via=relay.port
            )
            return relay, [finish(side, patience=10 * TIMEOUT) for side in (first, second)]

    orders = [("alice", "bob"), ("bob", "alice")]
    unharmed = [run(roles, Relay) for roles in orders]
    for relay, ends in unharmed:
        assert [end.json() for end in ends] == [DISTANCE] * 2
        assert len(relay.lengths) == 6

    def harm(seed):
        lengths = unharmed[seed % 2][0].lengths
        relay, ends = run(orders[seed % 2], lambda port: FaultyRelay(port, seed, lengths))
        for end in ends:
            if end.status == 0:
                assert end.json() == DISTANCE, (seed, relay)
            else:
                assert end.error(3).startswith("wavegate: error: "), (seed, relay)
        outcome = "right" if ends[0].status == ends[1].status == 0 else "error"
        return relay.kind, outcome if relay.struck else "missed"

    with ThreadPoolExecutor(4 if IS_SANITIZED else 8) as pool:
        counts = collections.Counter(pool.map(harm, range(RUNS)))
    print(sorted(counts.items()))
    assert sum(counts[kind, "missed"] for kind in KINDS) < RUNS / 5
    assert counts["pause", "right"] > 0
    assert all(counts[kind, "error"] > 0 for kind in KINDS if kind != "pause")
