"""The examples give the right answers, from inputs as people save them."""

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    ROOT,
    both,
    edit_distance,
    program,
    random_dna,
    wavegate,
)


@pytest.mark.parametrize(
    ("n", "m"),
    [(0, 0), (0, 4), (5, 0), (1, 1), (31, 31), (31, 33), (33, 32), (65, 64), (1, 700), (900, 3)],
)
def test_awkward_lengths(n, m, either_way, inputs):
    alice, bob = random_dna(n, seed=n), random_dna(m, seed=m + 1000)
    run = wavegate(*either_way, EDIT_DISTANCE, *inputs(alice, bob))
    assert run.outputs() == both(edit_distance(alice, bob))


@pytest.mark.parametrize(("n", "m"), [(0, 0), (0, 7), (1, 40), (33, 31), (40, 40)])
def test_one_plan_serves_every_length_up_to_its_maximum(n, m, either_way, inputs, tmp_path):
    plan = tmp_path / "plan"
    assert wavegate("compile", EDIT_DISTANCE, "--max=N=40", "--max=M=40", "-o", plan).status == 0
    alice, bob = random_dna(n, seed=1), random_dna(m, seed=2)
    run = wavegate(*either_way, plan, *inputs(alice, bob))
    assert run.outputs() == both(edit_distance(alice, bob))


@pytest.mark.parametrize(
    ("alice", "bob"), [(5, 3), (3, 5), (7, 7), (-1, 0), (2**63 - 1, -(2**63)), (2**40, 2**40 + 1)]
)
def test_millionaires(alice, bob, either_way, inputs):
    run = wavegate(*either_way, MILLIONAIRES, *inputs(alice, bob))
    assert run.outputs() == {"alice": alice > bob, "bob": bob > alice}


def test_wide_outputs_are_exact(either_way, inputs, write):
    source = program(
        "Int<200> alice, Int<200> bob", "Int<201> bob", "output.bob = input.alice + input.bob;"
    )
    run = wavegate(*either_way, write(source), *inputs(3**120, -(5**70)))
    assert run.outputs() == {"bob": 3**120 - 5**70}


def test_memory_does_not_follow_the_area(inputs):
    def measure(length):
        values = inputs("A" * length, "C" * length)
        options = ["--local", "--json", "--device=cpu", "--protocol=garbled"]
        run = wavegate("run", *options, EDIT_DISTANCE, *values)
        assert run.outputs() == both(length)
        stats = run.json()["stats"]
        peak = max(stats[role]["peak_memory_bytes"] for role in ("alice", "bob"))
        return stats["table_bytes"], peak

    (few_tables, low_peak), (many_tables, high_peak) = measure(300), measure(600)
    assert high_peak - low_peak < (many_tables - few_tables) / 8


@pytest.mark.parametrize(
    ("content", "distance"),
    [
        pytest.param(b">a\nacgt\n", 0, id="lower case"),
        pytest.param(b">a\n", 4, id="no letters"),
        pytest.param(b">a\r\nAC\r\nGT\r\n", 0, id="CRLF"),
        pytest.param(b"\n>a\n\nAC\n\nGT\n\n", 0, id="blank lines"),
        pytest.param(b"; a comment\n>a\nACGT", 0, id="comment"),
        pytest.param(b"\xef\xbb\xbf>a\nACGT\n", 0, id="byte-order mark"),
        pytest.param(">a\nAC\u00a0GT\n", 0, id="no-break space"),
        pytest.param(b"ACGT\n", 0, id="plain text"),
    ],
)
def test_sequence_files(content, distance, local, write):
    run = wavegate(*local, EDIT_DISTANCE, "--alice", write(content), "--bob", write(">b\nACGT\n"))
    assert run.outputs() == both(distance)


def test_records_are_picked_and_never_joined(either_way, write):
    records = write(">one\nAAAA\n>two\nAACC\n>three\nCCCCC\n")
    command = [*either_way, EDIT_DISTANCE, "--alice", records, "--bob", records, "--bob-record=3"]
    assert "record" in wavegate(*command).error(1)
    assert wavegate(*command, "--alice-record", "two").outputs() == both(3)


@pytest.mark.parametrize("letter", "UNR")
def test_a_letter_outside_the_alphabet_is_an_error(letter, either_way, write):
    source = program(
        "Base[N] alice",
        "Boolean bob",
        "output.bob = input.alice[0] == input.alice[1];",
        'const N; type Base = alphabet "ACGT";',
    )
    fasta = write(f">a\nACGT\nAC{letter}T\n")
    error = wavegate(*either_way, write(source), "--alice", fasta).error(1)
    assert f"'{letter}'" in error
    assert f"{fasta}:3" in error


@pytest.mark.parametrize("devices", ["cuda,cuda", "cuda,cpu", "cpu,cuda"])
@pytest.mark.parametrize(("n", "m"), [(0, 3), (33, 31), (300, 500)])
@pytest.mark.usefixtures("gpu")
def test_back_ends_work_together(devices, n, m, inputs):
    alice, bob = random_dna(n, seed=3), random_dna(m, seed=4)
    command = ["run", "--local", "--json", "--protocol=garbled", "--device", devices, EDIT_DISTANCE]
    result = wavegate(*command, *inputs(alice, bob)).json()
    assert result["outputs"] == both(edit_distance(alice, bob))
    assert [result["stats"][role]["device"] for role in ("alice", "bob")] == devices.split(",")


def test_tables_as_inputs(either_way, write):
    alice = write("\ufeffBid\r\n120\r\n340\r\n95\r\n".encode("utf-16-le"))
    command = [*either_way, ROOT / "examples/auction.sfdl", "--alice", alice, "--bob", "-"]
    assert wavegate(*command, stdin="310;180\n").outputs() == both({"winner": 1, "price": 310})
