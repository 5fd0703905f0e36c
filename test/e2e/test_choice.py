"""The choice of a protocol: --protocol, --link, the probe, and what `inspect` says of them."""

import json
import time

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    edit_distance,
    finish,
    program,
    random_dna,
    wavegate,
)
from relay import Relay

SLOW_AND_NEAR = "10Mb/s,0.1ms"
FAST_AND_FAR = "10Gb/s,1s"
ALICE, BOB = random_dna(150, seed=1), random_dna(160, seed=2)
DISTANCE = edit_distance(ALICE, BOB)
SIZES = ["-DN=150", "-DM=160"]
# Each AND gate waits for another.
CHAIN = program(
    "UInt<8> alice, UInt<8> bob",
    "UInt<8> alice, UInt<8> bob",
    """grid g[i = 0 to 30000] {
         wire UInt<8> x;
         slot when (i == 0) { x = input.alice ^ input.bob; }
         slot { x = ((g[i - 1].x + input.bob) ^ (g[i - 1].x >> 5)) & 0xFF; }
       }
       output.alice = g[30000].x; output.bob = g[30000].x;""",
)


class DistantRelay(Relay):
    """It also delays each short message by half a round trip."""

    def __init__(self, target_port, bytes_per_second, round_trip):
        super().__init__(target_port, bytes_per_second)
        self._delay = round_trip / 2

    def deliver(self, way, data, target):
        if len(data) < 1000:
            time.sleep(self._delay)
        target.sendall(data)


def stats_of(*sides):
    """Of both parties, who must have the right result and the same choice."""
    alice, bob = (finish(side).json() for side in sides)
    assert (alice["outputs"], bob["outputs"]) == ({"alice": DISTANCE}, {"bob": DISTANCE})
    for key in ("protocol", "shallow", "rounds", "link", "and_gates"):
        assert alice["stats"].get(key) == bob["stats"].get(key), key
    return alice["stats"] | bob["stats"]


@pytest.fixture
def meet(party):
    def run(alices=(), bobs=(), source=EDIT_DISTANCE, **bobs_way):
        return (
            party("alice", EDIT_DISTANCE, ALICE, "--json", *alices),
            party("bob", source, BOB, "--json", *bobs, **bobs_way),
        )

    return run


@pytest.mark.parametrize(
    ("link", "protocols"),
    [
        (SLOW_AND_NEAR, ("shared", "turns")),
        (FAST_AND_FAR, ("garbled",)),
        ("loopback", ("garbled",)),
    ],
)
def test_a_run_takes_what_inspect_foretells(link, protocols, local, inputs):
    whole = wavegate(*local, EDIT_DISTANCE, *inputs(ALICE, BOB), "--link", link).json()
    stats = whole["stats"]
    assert whole["outputs"]["bob"] == DISTANCE
    cost = wavegate("inspect", EDIT_DISTANCE, *SIZES, "--json", "--link", link).json()["cost"]
    assert stats["protocol"] in protocols
    assert not stats["link"]["probed"]
    for key in ("protocol", "shallow", "rounds", "and_gates"):
        assert stats[key] == cost[key] == cost["weighed"][0][key]
    for party, foretold in cost["bytes_sent"].items():
        assert stats[party]["bytes_sent"] == pytest.approx(foretold, rel=0.1, abs=2000)


def test_inspect_shows_the_choice_and_keeps_the_garbled_counts():
    command = ["inspect", EDIT_DISTANCE, *SIZES]
    plain = wavegate(*command, "--json").json()
    chosen = wavegate(*command, "--json", "--link", SLOW_AND_NEAR).json()
    assert (plain["cost"]["protocol"], plain["stats"]) == ("garbled", chosen["stats"])
    [garbled] = [each for each in chosen["cost"]["weighed"] if each["protocol"] == "garbled"]
    on_the_link = 8 * plain["cost"]["bytes_sent"]["alice"] / 10e6
    assert chosen["cost"]["seconds"] < on_the_link < garbled["seconds"]
    screen = wavegate(*command, "--link", SLOW_AND_NEAR).out
    for words in (
        f"\nProtocol: {chosen['cost']['protocol']}",
        "10 Mb/s, 100 us: ",
        "Not chosen: g",
    ):
        assert words in screen
    page = wavegate(*command, "--link", SLOW_AND_NEAR, "--html=-").out
    assert f"<th>{chosen['cost']['protocol']}" in page


def test_a_batch_shares_where_one_pair_does_not():
    command = ["inspect", EDIT_DISTANCE, *SIZES, "--json", "--link=1Gb/s,10ms"]
    assert wavegate(*command).json()["cost"]["protocol"] == "garbled"
    assert wavegate(*command, "--pairs=2000").json()["cost"]["protocol"] == "shared"


def test_a_probe_finds_a_slow_link(meet, port):
    def probed_rate():
        with DistantRelay(port, bytes_per_second=2e6, round_trip=0.002) as relay:
            stats = stats_of(*meet(via=relay.port))
        assert stats["protocol"] != "garbled"
        assert stats["link"]["probed"]
        assert stats["link"]["round_trip_seconds"] >= 0.002
        return stats["link"]["bits_per_s"]

    # A busy machine may delay the pings, and the burst then seems to have taken less of its time.
    assert any(1e6 < probed_rate() < 1.5 * 16e6 for _ in range(4))


@pytest.mark.parametrize(
    ("source", "protocol"), [(MILLIONAIRES, "auto"), (CHAIN, "garbled")], ids=["small", "settled"]
)
def test_no_probe_where_it_cannot_matter(source, protocol, party, write):
    path = write(source) if isinstance(source, str) else source
    options = ["--json", "--protocol", protocol]
    sides = party("alice", path, 3, *options), party("bob", path, 4, *options)
    for stats in [finish(side).json()["stats"] for side in sides]:
        assert (stats["protocol"], stats.get("link")) == ("garbled", None)
        assert (stats["table_bytes"] > 5e6) == (source == CHAIN)


def test_a_chain_that_is_too_deep_for_shares_goes_in_turns(local, inputs, write):
    job = [*local, write(CHAIN), *inputs(3, 4), "--link=10Mb/s,10ms"]
    turns, garbled = (wavegate(*job, *more).json() for more in ([], ["--protocol=garbled"]))
    assert (turns["stats"]["protocol"], turns["outputs"]) == ("turns", garbled["outputs"])
    for role in ("alice", "bob"):
        assert turns["stats"][role]["bytes_sent"] < 0.6 * garbled["stats"]["alice"]["bytes_sent"]


def test_one_link_serves_both_and_of_two_the_slower_holds(meet):
    one = stats_of(*meet(["--link", SLOW_AND_NEAR]))
    assert one["link"] == {
        "bits_per_s": 10e6,
        "bits_per_s_from": {"alice": 10e6, "bob": 10e6},
        "round_trip_seconds": pytest.approx(1e-4),
        "probed": False,
    }
    assert one["protocol"] != "garbled"
    two = stats_of(*meet(["--link", SLOW_AND_NEAR], ["--link", FAST_AND_FAR]))
    assert two["link"] == one["link"] | {"round_trip_seconds": 1}
    assert two["protocol"] == "garbled"


@pytest.mark.parametrize(
    ("protocol", "link"),
    [("garbled", SLOW_AND_NEAR), ("shared", FAST_AND_FAR), ("turns", FAST_AND_FAR)],
)
@pytest.mark.parametrize("insister", ["alices", "bobs"])
def test_auto_follows_a_peer_that_insists(protocol, link, insister, meet):
    sides = meet(**{insister: ["--link", link, "--protocol", protocol]})
    assert stats_of(*sides)["protocol"] == protocol


@pytest.mark.parametrize(
    ("garbler", "evaluator", "bobs"), [("alice", "bob", []), ("bob", "alice", ["--garbler=bob"])]
)
def test_a_named_garbler_is_the_only_one(garbler, evaluator, bobs, meet):
    options = ["--link", SLOW_AND_NEAR, "--garbler", garbler]
    stats = stats_of(*meet(options, bobs))
    assert stats["protocol"] == "garbled"
    assert stats[garbler]["bytes_sent"] > 100 * stats[evaluator]["bytes_sent"]
    cost = wavegate("inspect", "--json", EDIT_DISTANCE, *SIZES, *options).json()["cost"]
    assert [each["protocol"] for each in cost["weighed"]] == ["garbled"]


@pytest.mark.parametrize("protocol", ["shared", "turns"])
def test_a_peer_cannot_overrule_a_named_garbler(protocol, meet):
    for side in meet(["--garbler=alice"], ["--protocol", protocol]):
        assert "--garbler by itself means garbled" in finish(side).error(3)


@pytest.mark.parametrize("protocol", ["shared", "turns"])
def test_a_named_protocol_holds_beside_a_named_garbler(protocol, meet):
    options = ["--garbler=bob", "--protocol", protocol]
    assert stats_of(*meet(options, options))["protocol"] == protocol


def test_two_that_insist_must_agree(meet):
    for side in meet(["--protocol=garbled"], ["--protocol=shared"]):
        assert "Alice has --protocol garbled and Bob has --protocol shared" in finish(side).error(3)


def test_a_shallow_plan_needs_the_program_on_both_sides(party, write, tmp_path):
    source = write(
        program(
            "UInt<512> alice, UInt<512> bob",
            "Boolean alice, Boolean bob",
            "output.alice = input.alice < input.bob; output.bob = output.alice;",
        )
    )
    assert wavegate("compile", source, "-o", tmp_path / "plan").status == 0
    options = ["--json", "--protocol=shared", "--link", FAST_AND_FAR]
    rounds = []
    for bobs in (source, tmp_path / "plan"):
        sides = party("alice", source, 3, *options), party("bob", bobs, 4, *options)
        _, bob = [finish(side).json() for side in sides]
        assert (bob["outputs"], bob["stats"]["shallow"]) == ({"bob": True}, bobs == source)
        rounds.append(bob["stats"]["rounds"])
    assert rounds[0] < rounds[1] / 4


def test_a_batch_on_shares_says_so(write):
    bobs = [BOB[:length] for length in (20, 31, 20)]
    files = ["--alice", write(json.dumps(ALICE)), "--bob", write("\n".join(map(json.dumps, bobs)))]
    run = wavegate("run", "--local", "--each", EDIT_DISTANCE, *files, "--protocol=shared")
    results = [json.loads(line)["outputs"]["bob"] for line in run.out.splitlines()]
    assert results == [edit_distance(ALICE, each) for each in bobs]
    assert run.err.splitlines()[1].startswith("protocol: shared, with ")


def test_what_only_garbling_can_do(local, inputs, tmp_path):
    job = [*local, EDIT_DISTANCE, *SIZES, "--link", SLOW_AND_NEAR]
    given = inputs(ALICE, BOB)
    for options in (
        [f"--prepare={tmp_path / 'p'}"],
        [f"--prepared={tmp_path / 'p'}", *given],
        ["--schedule=cross-slice", *given],
    ):
        for other in ("--protocol=shared", "--protocol=turns"):
            assert "applies only to garbling" in wavegate(*job, *options, other).error(2)
        assert wavegate(*job, *options).json()["stats"]["protocol"] == "garbled"


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--protocol=mixed", "takes auto, garbled, shared or turns"),
        ("--link=1Gb/s", "a rate and a round trip"),
        ("--link=1,5Gb/s,10ms", "a rate and a round trip"),
        ("--link=10ms,1Gb/s", "the rate is a number of"),
        ("--link=1GB/s,10ms", "it counts bits"),
        ("--link=1mb/s,10ms", "not '1mb/s'"),
        ("--link=1000,10ms", "not '1000'"),
        ("--link=-1Gb/s,10ms", "not '-1Gb/s'"),
        ("--link=nanGb/s,10ms", "the rate is"),
        ("--link=1.2.3Gb/s,10ms", "the rate is"),
        (f"--link={'9' * 400}Gb/s,10ms", "the rate is"),
        ("--link=1Gb/s,10", "the round trip is a number of"),
        ("--link=0Gb/s,10ms", "1 kb/s to 100 Tb/s"),
        ("--link=1Gb/s,61s", "at most 60 s"),
    ],
    ids=lambda text: text[:24],
)
def test_wrong_words_are_refused(option, words):
    for command in (["inspect"], ["run", "--local"]):
        assert words in wavegate(*command, MILLIONAIRES, option).error(2)
