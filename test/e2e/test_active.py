"""--security active, between honest parties and against a command that cheats."""

import json
import shutil
import subprocess

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    both,
    edit_distance,
    finish,
    listening_port,
    program,
    random_dna,
    wait_until,
    wavegate,
)

ACTIVE = "--security=active"
BOUNDED = [ACTIVE, "--max=N=50", "--max=M=50"]
WORDS = {"alice": "kitten", "bob": "sitting"}
ROLES = pytest.mark.parametrize(("honest", "cheat"), [("alice", "bob"), ("bob", "alice")])


@pytest.mark.parametrize(
    ("source", "alice", "bob", "options"),
    [
        ("edit_distance", random_dna(150, 1), random_dna(170, 2), []),
        ("edit_distance", random_dna(90, 1), random_dna(70, 2), ["--schedule=cross-slice"]),
        ("edit_distance", "", "", []),
        ("smith_waterman", "HEAGAWGHEE", "PAWHEAE", []),
        ("padded_distance", "ACGT", "AGGTC", ["-DN=9", "--pad=$"]),
        ("millionaires", 7, 9, ["-O0"]),
        ("set_intersection", [5, 1, 9], [9, 2, 5, 7], []),
    ],
)
def test_results_are_those_of_a_simulation(source, alice, bob, options, local, inputs):
    given = [source, *options, *inputs(alice, bob)]
    ended = wavegate(*local, ACTIVE, *given)
    assert ended.outputs() == wavegate("simulate", "--json", *given).outputs()
    assert ended.json()["stats"]["security"] == "active"
    assert ended.err.splitlines()[0].endswith("; security: active")


def test_the_first_line_names_the_usual_mode_too(local, inputs):
    ended = wavegate(*local, MILLIONAIRES, *inputs(1, 2))
    assert ended.err.splitlines()[0].endswith("; security: semi-honest")
    assert ended.json()["stats"]["security"] == "semi-honest"


def test_inputs_with_guards_and_an_output_for_one(local, inputs, write):
    source = program(
        "Kind?[<= 5] alice, UInt<8> bob",
        "UInt<8> bob",
        """var Int<32> i;
        for (i = 0 to 4) if (input.alice.items[i].value == Gamma) output.bob += input.bob;""",
        "type Kind = enum {Alpha, Beta, Gamma};",
    )
    ended = wavegate(*local, ACTIVE, write(source), *inputs(["Gamma", None, "Beta", "Gamma"], 21))
    assert ended.outputs() == {"bob": 42}


def test_inspect_gives_the_cost(local, inputs, tmp_path):
    stats = wavegate(*local, ACTIVE, "smith_waterman", *inputs("W" * 60, "P" * 50)).json()["stats"]
    inspect = ["inspect", "smith_waterman", "-DN=60", "-DM=50"]
    report = wavegate(*inspect, ACTIVE, "--json").json()
    assert report["cost"]["security"] == "active"
    for key in ("and_gates", "table_bytes"):
        assert report["stats"][key] == stats[key]
    for party, sent in report["cost"]["bytes_sent"].items():
        assert 0 < stats[party]["bytes_sent"] - sent < 3000
    text = wavegate(*inspect, ACTIVE, "--link=1Gb/s,10ms", "--html", tmp_path / "page.html").out
    assert "Security: active" in text
    assert ("derives" in wavegate(*inspect).out, "derives" in text) == (True, False)


def test_each_side_bounds_the_sizes_of_the_other(party):
    alice = party("alice", EDIT_DISTANCE, "kitten", ACTIVE, "--max=M=9")
    bob = party("bob", EDIT_DISTANCE, "sitting", ACTIVE, "-DN=6")
    assert [finish(side).json() for side in (alice, bob)] == [3, 3]
    alice = party("alice", EDIT_DISTANCE, "kitten", ACTIVE, "--max=M=6")
    bob = party("bob", EDIT_DISTANCE, "sitting", *BOUNDED)
    assert "Bob has M=7, but --max allows 0 to 6" in finish(alice).error(3)
    finish(bob).error(3)
    alone = party("alice", EDIT_DISTANCE, "kitten", ACTIVE, "--max=N=9")
    assert "give -D M=VALUE or --max M=VALUE" in finish(alone).error(2)


@pytest.mark.parametrize("rule", ["", "require M >= 2;"])
def test_no_size_of_the_peer_makes_an_input_invalid(rule, party, write):
    source = write(
        program(
            "UInt<M> alice, Boolean[M] bob", "UInt<1> bob", "output.bob = 1;", f"const M; {rule}"
        )
    )
    for value, width in [(200, 7), (200, 8), (1, 16 if rule else 1)]:
        alice = party("alice", source, value, ACTIVE, "--max=M=16")
        bob = party("bob", source, [True] * width, ACTIVE)
        assert "give -D M=VALUE" in finish(alice).error(2)
        assert "its options are wrong" in finish(bob).error(3)


def test_tests_with_one_peer_come_one_at_a_time(party, cheating, state_home):
    def meet(**process):
        alice = party("alice", MILLIONAIRES, 1, ACTIVE, via=0)
        return alice, party("bob", MILLIONAIRES, 2, ACTIVE, via=listening_port(alice), **process)

    first, staller = meet(**cheating("stall confirmation"))
    wait_until(lambda: list(state_home.glob("wavegate/tests-1/*/2*")))
    second, _ = meet()
    assert second.stderr.readline().startswith("public: ")
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(1)
    staller.kill()
    assert "left open" in finish(first).error(5)
    assert "give --failed-tests 1" in finish(second).error(5)


@ROLES
def test_there_is_no_falling_back(honest, cheat, party):
    sides = party(honest, MILLIONAIRES, 1, ACTIVE), party(cheat, MILLIONAIRES, 2)
    for side in sides:
        assert f"only {honest.title()} has --security active" in finish(side).error(3)


def test_what_trusts_the_peer_is_refused(local, inputs, tmp_path, write):
    run = [*local, ACTIVE, MILLIONAIRES]
    for options, reason in [
        (["--protocol=shared"], "safe only against an honest peer"),
        (["--protocol=turns"], "safe only against an honest peer"),
        (["--garbler=bob"], "both parties garble"),
        (["--prepared", tmp_path], "stored tables"),
    ]:
        assert reason in wavegate(*run, *inputs(1, 2), *options).error(2)
    assert "stored tables" in wavegate(*run, "--prepare", tmp_path / "new").error(2)
    assert wavegate(*run, *inputs(1, 2), "--protocol=garbled").status == 0
    assert wavegate("compile", MILLIONAIRES, "-o", tmp_path / "plan").status == 0
    assert "needs the program" in wavegate(*local, ACTIVE, tmp_path / "plan", *inputs(1, 2)).error(
        2
    )
    assert "with 'each'" in wavegate(*local, ACTIVE, "search", *inputs("W", "W")).error(2)
    sets = ["--alice", write("a\n"), "--bob", write("a\n")]
    assert "an honest peer" in wavegate("intersect", "--local", ACTIVE, *sets).error(2)
    assert "needs --security active" in wavegate(
        *local, MILLIONAIRES, "--each", "--tests=2", *inputs(1, 2)
    ).error(2)
    assert "semi-honest or active" in wavegate(*local, MILLIONAIRES, "--security=on").error(2)


@ROLES
@pytest.mark.parametrize(
    ("deviation", "cause"),
    [
        ("flip decoding", "failed, so the peer cheated"),
        ("flip pads", "opened a pad falsely"),
        ("leave confirmation", "left open"),
        ("leave pads", "left open"),
    ],
)
def test_a_cheat_gets_no_second_try(honest, cheat, deviation, cause, party, cheating, tmp_path):
    def meet(*options, **process):
        own = party(honest, EDIT_DISTANCE, WORDS[honest], *BOUNDED, *options)
        peer = party(cheat, EDIT_DISTANCE, WORDS[cheat], *BOUNDED, "--timeout=5", **process)
        return finish(own), peer

    assert cause in meet(**cheating(deviation))[0].error(5)
    refused, peer = meet()
    assert "give --failed-tests 1" in refused.error(5)
    peer.kill()
    peer.wait()
    assert meet("--failed-tests=1")[0].json() == 3
    assert cause in meet("--failed-tests=1", **cheating(deviation))[0].error(5)
    assert "give --failed-tests 2" in meet("--failed-tests=1")[0].error(5)


def test_the_record_is_of_one_peer_and_of_tests_alone(party, cheating, state_home, keys):
    def alice_meets(name="bob", **process):
        alice = party("alice", MILLIONAIRES, 1, ACTIVE, peer=name)
        party("bob", MILLIONAIRES, 2, ACTIVE, key=name, **process)
        return finish(alice)

    alice_meets(**cheating("leave point")).error(3)
    alice_meets(**cheating("flip decoding")).error(5)
    assert alice_meets("stranger").status == 0
    records = state_home / "wavegate/tests-1"
    assert [path.parent.name for path in records.glob("*/2*")] == [keys["bob"][1]]
    shutil.rmtree(records)
    records.touch()
    assert "cannot record the tests" in finish(party("alice", MILLIONAIRES, 1, ACTIVE)).error(4)


READS = [random_dna(5 + each, each) for each in range(7)]
DISTANCES = [edit_distance("GATTACA", read) for read in READS]


@pytest.fixture
def batch(one_party, write, tmp_path):
    """Alice's results, and how she ended."""

    def run(*options, his=(), **process):
        command = ["run", EDIT_DISTANCE, "--each", *BOUNDED, *options, "--input"]
        results = tmp_path / "results.jsonl"
        hers = ["--peer-records=7", "-o", results, "--resume"]
        alice = one_party("alice", [*command, write(">a\nGATTACA\n")], *hers)
        reads = write("".join(f">r\n{read}\n" for read in READS))
        bob = one_party("bob", [*command, reads], "--timeout=3", *his, **process)
        ended = finish(alice)
        finish(bob)
        lines = results.read_text().splitlines() if results.exists() else []
        return [json.loads(line)["outputs"]["alice"] for line in lines], ended

    return run


@pytest.mark.parametrize("tests", [1, 3, 100])
def test_a_batch(tests, batch):
    results, ended = batch(f"--tests={tests}")
    assert (results, ended.status) == (DISTANCES, 0)


def test_a_batch_has_one_test_at_its_end(batch, cheating):
    results, ended = batch(**cheating("flip confirmation"))
    assert (results, ended.status) == ([], 5)
    assert batch("--failed-tests=1", **cheating("flip confirmation 1"))[0] == DISTANCES


def test_more_tests_give_earlier_results(batch, cheating):
    results, ended = batch("--tests=3", **cheating("flip decoding 1"))
    assert (results, ended.status) == (DISTANCES[:3], 5)
    assert "--failed-tests 1" in batch("--tests=3")[1].error(5)


def test_a_batch_goes_on_if_its_user_insists(batch, cheating):
    assert batch("--tests=7", **cheating("leave pads 2"))[0] == DISTANCES[:2]
    # This Bob has kept no results, so he asks for the first two again.
    assert "asks again" in batch("--failed-tests=1")[1].error(5)
    assert batch("--failed-tests=2")[0] == DISTANCES
    assert "give --failed-tests 3" in batch("--failed-tests=2")[1].error(5)


def test_a_batch_resumes_if_both_have_kept_their_results(batch, cheating, tmp_path):
    his = ["-o", tmp_path / "his.jsonl", "--resume"]
    results, ended = batch("--tests=7", his=his, **cheating("leave point 2"))
    assert (results, ended.status) == (DISTANCES[:2], 3)
    assert batch(his=his)[0] == DISTANCES


def test_hanging_up_between_tests_gives_no_more_of_them(batch, cheating, tmp_path):
    options = {"his": ["-o", tmp_path / "his.jsonl", "--resume"], **cheating("leave point 1")}
    assert batch("--tests=2", **options)[0] == DISTANCES[:4]
    assert batch("--tests=2", **options)[0] == DISTANCES


def test_both_sides_need_the_same_tests(batch):
    assert "Alice has --tests 1 and Bob has --tests 2" in batch(his=["--tests=2"])[1].error(3)


def test_one_test_covers_several_plans(local, write):
    source = program(
        "UInt<8>[N] alice, UInt<8> bob",
        "UInt<8> alice, UInt<8> bob",
        "var UInt<N + 7> wide; wide = input.alice[0] + input.bob; "
        "output.alice = wide; output.bob = wide;",
        "const N;",
    )
    files = ["--alice", write("[1]\n[2, 0]\n[3]\n"), "--bob", write("10\n")]
    ended = wavegate(*local, ACTIVE, write(source), "--each", *files)
    *results, whole = map(json.loads, ended.out.splitlines())
    assert [each["outputs"] for each in results] == [both(11), both(13), both(12)]
    assert whole["stats"]["plans"] == 2
