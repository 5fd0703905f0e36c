"""Two commands, each with its own key, that meet over loopback."""

import re
import signal
import socket
import stat
import time

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    edit_distance,
    finish,
    listening_port,
    program,
    random_dna,
    wait_for_progress,
    wait_until,
    wavegate,
)
from relay import Relay

ALICE, BOB = random_dna(37, seed=1), random_dna(45, seed=2)
DISTANCE = edit_distance(ALICE, BOB)


def results(*processes):
    return [finish(process).json() for process in processes]


def errors(*processes):
    return [finish(process).error(3) for process in processes]


def table_bytes(length):
    sizes = [f"-DN={length}", f"-DM={length}"]
    return wavegate("inspect", "--json", EDIT_DISTANCE, *sizes).json()["stats"]["table_bytes"]


@pytest.mark.parametrize("listener", ["alice", "bob"])
@pytest.mark.parametrize("first", ["alice", "bob"])
def test_either_role_listens_and_either_starts_first(listener, first, party):
    values = {"alice": ALICE, "bob": BOB}
    early = party(first, EDIT_DISTANCE, values.pop(first), listens=first == listener)
    time.sleep(0.7)
    second, value = values.popitem()
    late = party(second, EDIT_DISTANCE, value, listens=second == listener)
    assert results(early, late) == [DISTANCE, DISTANCE]


@pytest.mark.parametrize("sizes", [["-DN=37", "-DM=45"], ["--max=N=50", "--max=M=50"]])
def test_a_plan_meets_itself_and_its_source(sizes, party, tmp_path):
    plan = tmp_path / "plan"
    assert wavegate("compile", EDIT_DISTANCE, *sizes, "-o", plan).status == 0
    assert results(party("alice", plan, ALICE), party("bob", plan, BOB)) == [DISTANCE] * 2
    from_source = party("bob", EDIT_DISTANCE, BOB, *sizes)
    assert results(party("alice", plan, ALICE), from_source) == [DISTANCE] * 2


def test_comments_make_no_difference(party, write):
    annotated = write("// Reviewed.\n" + EDIT_DISTANCE.read_text().replace("\n", "\r\n"))
    sides = party("alice", EDIT_DISTANCE, ALICE), party("bob", annotated, BOB)
    assert results(*sides) == [DISTANCE] * 2


def test_each_sees_only_their_own_output(party, write):
    fields = ", ".join(
        f"Int<{bits}> {role}_{name}"
        for role in ("alice", "bob")
        for name, bits in zip("abcd", (27, 61, 27, 61), strict=True)
    )
    body = """output.alice = input.alice_a + input.alice_b + input.bob_c + input.bob_d;
              output.bob = input.bob_a + input.bob_b - input.alice_c - input.alice_d;"""
    source = write(program(fields, "Int<64> alice, Int<64> bob", body))
    hers = {"alice_a": 2**26 - 1, "alice_b": 2**59, "alice_c": -5, "alice_d": 70}
    his = {"bob_a": -(2**26), "bob_b": 900, "bob_c": 11, "bob_d": -(2**60)}
    alice, bob = results(
        party("alice", source, hers, "--json"), party("bob", source, his, "--json")
    )
    assert alice["outputs"] == {"alice": 2**26 - 1 + 2**59 + 11 - 2**60}
    assert bob["outputs"] == {"bob": -(2**26) + 900 + 5 - 70}


def test_a_party_with_no_input_needs_no_file(party, write):
    source = write(program("Int<8> alice", "Int<9> bob", "output.bob = input.alice + 1;"))
    assert results(party("alice", source, 127), party("bob", source, None)) == [None, 128]


def test_different_sizes(party):
    alice = party("alice", EDIT_DISTANCE, "A" * 200, "-DN=200")
    for error in errors(alice, party("bob", EDIT_DISTANCE, BOB, "-DN=201")):
        assert "Alice has N=200 and Bob has N=201" in error


def test_different_programs(party, write):
    altered = write(MILLIONAIRES.read_text().replace("input.bob > ", "input.bob >= "))
    for error in errors(party("alice", MILLIONAIRES, 1), party("bob", altered, 2)):
        assert "the programs differ" in error


def test_different_schedules(party):
    alice = party("alice", EDIT_DISTANCE, ALICE, "--schedule=cross-slice")
    for error in errors(alice, party("bob", EDIT_DISTANCE, BOB)):
        assert "the schedules differ" in error


def test_the_peer_cannot_override_a_constant(party, write):
    body = "output.bob = input.alice & Mask;"
    source = write(program("Int<8> alice", "Int<8> bob", body, "const Mask = 1;"))
    for error in errors(party("alice", source, 77), party("bob", source, None, "-DMask=127")):
        assert "Mask=127" in error


def test_the_same_role_twice(party):
    second = party("alice", MILLIONAIRES, 2, listens=False, key="bob", peer="alice")
    for error in errors(party("alice", MILLIONAIRES, 1), second):
        assert "both sides are Alice" in error


@pytest.mark.parametrize("bad", [[987654321], 987654321 << 64], ids=["shape", "value"])
def test_the_peer_hears_of_a_bad_input_but_not_what_it_was(bad, party):
    alice = party("alice", MILLIONAIRES, 1, via=0)
    chosen = listening_port(alice)
    finish(party("bob", MILLIONAIRES, bad, via=chosen)).error(1)
    error = finish(alice).error(3)
    assert re.search("the peer gave up: .*input", error)
    assert not re.search(r"\d", error)


def test_a_missing_key(keys, port, tmp_path):
    command = ["run", MILLIONAIRES, "--as=bob", "--input=-", f"--connect=127.0.0.1:{port}"]
    peer, key = f"--peer={keys['alice'][1]}", f"--key={keys['bob'][0]}"
    assert "needs --key" in wavegate(*command, peer).error(2)
    assert "needs --peer" in wavegate(*command, key).error(2)
    assert "no key: cannot read" in wavegate(*command, peer, "--key", tmp_path / "no").error(1)


def test_a_missing_peer(party):
    assert "did not connect" in errors(party("alice", MILLIONAIRES, 1, "--timeout=0.3"))[0]
    assert "cannot connect" in errors(party("bob", MILLIONAIRES, 1, "--timeout=0.3"))[0]


def test_strangers_are_dropped_and_the_peer_still_gets_in(party):
    alice = party("alice", MILLIONAIRES, 1, via=0)
    chosen = listening_port(alice)
    with socket.create_connection(("127.0.0.1", chosen)) as stray:
        stray.sendall(b"GET / HTTP/1.0\r\n\r\n")
    (refused,) = errors(party("bob", MILLIONAIRES, 2, via=chosen, key="stranger"))
    (mistaken,) = errors(party("bob", MILLIONAIRES, 2, via=chosen, peer="stranger"))
    assert "key" in refused
    assert "key" in mistaken
    assert refused != mistaken
    assert results(alice, party("bob", MILLIONAIRES, 2, via=chosen)) == [False, True]


def test_keygen(tmp_path):
    key = tmp_path / "key"
    made = wavegate("keygen", "-o", key)
    assert re.fullmatch(r"[0-9a-f]{64}\n", made.out)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    before = key.read_bytes()
    assert "exists" in wavegate("keygen", "-o", key).error(2)
    assert key.read_bytes() == before


@pytest.mark.parametrize("victim", ["alice", "bob"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "suspended"])
@pytest.mark.parametrize("protocol", ["garbled", "shared"])
def test_the_peer_vanishes_mid_run(victim, number, protocol, party):
    options = ["--timeout=2", "--device", "cpu", "--protocol", protocol]
    sides = {role: party(role, EDIT_DISTANCE, "A" * 50000, *options) for role in ("alice", "bob")}
    wait_for_progress(sides["bob"])
    sides.pop(victim).send_signal(number)
    _, survivor = sides.popitem()
    error = finish(survivor, patience=6).error(3)
    assert "peer" in error
    assert number == signal.SIGKILL or "silent" in error


@pytest.mark.parametrize("victim", ["alice", "bob"])
def test_the_peer_hears_of_ctrl_c(victim, party):
    sides = {role: party(role, EDIT_DISTANCE, "A" * 50000) for role in ("alice", "bob")}
    wait_for_progress(sides[victim])
    sides[victim].send_signal(signal.SIGINT)
    assert finish(sides.pop(victim), patience=6).error(-signal.SIGINT) == "wavegate: interrupted"
    assert errors(*sides.values()) == ["wavegate: error: the peer gave up: it was interrupted"]


@pytest.mark.parametrize(
    ("protocol", "victim", "number", "message"),
    [
        ("shared", "alice", signal.SIGKILL, "peer"),
        ("shared", "bob", signal.SIGINT, "the peer gave up: it was interrupted"),
        ("shared", "bob", signal.SIGSTOP, "silent"),
        ("turns", "alice", signal.SIGINT, "the peer gave up: it was interrupted"),
        ("turns", "alice", signal.SIGSTOP, "silent"),
        ("turns", "bob", signal.SIGKILL, "peer"),
    ],
)
def test_a_signal_in_the_middle_of_gates_on_shares(protocol, victim, number, message, party):
    choice = "--protocol=shared" if protocol == "shared" else "--link=1Gb/s,200ms"
    sides = {
        role: party(role, EDIT_DISTANCE, "A" * 30000, choice, "--timeout=2", "--device", "cpu")
        for role in ("alice", "bob")
    }
    assert f"protocol: {protocol}" in wait_for_progress(sides["bob"])
    hit = sides.pop(victim)
    hit.send_signal(number)
    if number == signal.SIGINT:
        assert finish(hit, patience=6).error(-signal.SIGINT) == "wavegate: interrupted"
    assert message in finish(*sides.values(), patience=6).error(3)


def test_the_peer_is_killed_while_this_side_compiles(party, write):
    body = "output.bob = (output.bob + input.bob) * input.alice;" * 1500
    source = write(program("Int<64> alice, Int<64> bob", "Int<64> bob", body))
    alice = party("alice", source, 1, via=0)
    bob = party("bob", source, 1, via=listening_port(alice))
    time.sleep(1.5)
    alice.kill()
    assert "lost the peer" in finish(bob, patience=4).error(3)


def test_ctrl_c_while_waiting_for_the_peer(party):
    alice = party("alice", MILLIONAIRES, 1, via=0)
    listening_port(alice)
    time.sleep(0.2)
    alice.send_signal(signal.SIGINT)
    assert finish(alice, patience=1.5).error(-signal.SIGINT) == "wavegate: interrupted"


def test_a_run_starts_by_saying_what_it_reveals(party, write):
    fields = "Int<8>[N] alice, Int<8> bob", "Boolean bob_is_less, Int<8> bob_first"
    source = write(program(*fields, "output.bob_first = input.alice[0];", "const N;"))
    for side in party("alice", source, [5, 6, 7], "--json"), party("bob", source, 1):
        assert finish(side).err.splitlines()[0] == (
            "public: the program and its sizes (N=3); Alice learns no output; "
            "Bob learns output.bob_is_less, output.bob_first; security: semi-honest"
        )


def test_a_relay_that_cuts_idle_links_while_one_side_is_slow(party, port):
    length = 300
    with Relay(port, bytes_per_second=table_bytes(length), idle_seconds=2) as relay:
        alice = party("alice", EDIT_DISTANCE, "A" * length, "--protocol=garbled")
        bob = party("bob", EDIT_DISTANCE, "C" * length, via=relay.port)
        wait_until(lambda: relay.forwarded > 1 << 20)
        alice.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        alice.send_signal(signal.SIGCONT)
        assert results(alice, bob) == [length, length]


def test_a_long_run_shows_progress_up_to_the_end(party, port):
    length = 300
    with Relay(port, bytes_per_second=table_bytes(length) / 5) as relay:
        alice = party("alice", EDIT_DISTANCE, "A" * length, "--device", "cpu", "--protocol=garbled")
        bob = finish(party("bob", EDIT_DISTANCE, "C" * length, "--device", "cpu", via=relay.port))
        assert (finish(alice).json(), bob.json()) == (length, length)
    _, *earlier, last, summary = bob.err.splitlines()
    assert summary.endswith("waited most for the link")
    assert earlier
    for line in earlier:
        assert re.fullmatch(r" +\d+%  [\d.]+ \w? ?AND/s, [\d.]+ \w?B/s, (.* left|starting)", line)
    assert last.startswith("100%")
