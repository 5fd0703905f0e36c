"""The cost with which `inspect` opens, against what a live run sends."""

import re

import pytest

from harness import EDIT_DISTANCE, MILLIONAIRES, ROOT, program, wavegate

# The cost leaves out the handshake, and the headers of the messages.
MARGIN_BYTES = 600
ONLY_ALICE_GIVES = program("UInt<8>[500] alice", "UInt<8>[500] bob", "output.bob = input.alice;")
ONLY_BOB_GIVES = program("UInt<8>[500] bob", "UInt<8>[500] alice", "output.alice = input.bob;")


def check_against_run(source, *run):
    stats = wavegate(*run, "--protocol=garbled", source).json()["stats"]
    sizes = [f"-D{name}={value}" for name, value in stats["sizes"].items()]
    cost = wavegate("inspect", source, *sizes, "--json").json()["cost"]
    assert cost["and_gates"] == stats["and_gates"]
    for party, foretold in cost["bytes_sent"].items():
        assert 0 <= stats[party]["bytes_sent"] - foretold <= MARGIN_BYTES, party


@pytest.mark.parametrize(
    ("source", "alice", "bob"),
    [
        (MILLIONAIRES, 3, 4),
        (EDIT_DISTANCE, "A" * 40, "C" * 150),
        (ROOT / "examples/smith_waterman.sfdl", "A" * 30, "C" * 20),
    ],
    ids=["millionaires", "edit distance", "inputs that a party derives"],
)
def test_the_bytes_each_way_are_those_of_a_run(source, alice, bob, local, inputs):
    check_against_run(source, *local, *inputs(alice, bob))


@pytest.mark.parametrize(
    ("text", "flag"),
    [(ONLY_ALICE_GIVES, "--alice"), (ONLY_BOB_GIVES, "--bob")],
    ids=["alice", "bob"],
)
def test_inputs_and_outputs_count_where_there_are_no_gates(text, flag, local, write):
    check_against_run(write(text), *local, flag, write(str([7] * 500)))


def test_a_link_takes_the_time_of_the_bytes_and_the_rounds():
    command = ["inspect", EDIT_DISTANCE, "-DN=1000", "-DM=1000"]
    cost = wavegate(*command, "--json").json()["cost"]
    screen = wavegate(*command).out
    assert len(screen.splitlines()) <= 24
    for party, sent in cost["bytes_sent"].items():
        assert f"\nBytes from {party.title()}: {sent} (" in screen
    shown = re.findall(r"^  \d+ .b/s, \d+ ms: ([\d.]+) (m?)s$", screen, re.MULTILINE)
    assert len(shown) == 3
    for link, (number, milli) in zip(cost["links"], shown, strict=True):
        seconds = 8 * cost["bytes_sent"]["alice"] / link["bits_per_s"]
        seconds += cost["rounds"] * link["round_trip_seconds"]
        assert link["seconds"] == pytest.approx(seconds)
        assert float(number) / (1000 if milli else 1) == pytest.approx(seconds, rel=0.01)
