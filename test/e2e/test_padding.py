"""--pad: the lengths stay secret, and the result is that of the sequences without the filling."""

import json
import random

import pytest

from harness import (
    DATA,
    EDIT_DISTANCE,
    ROOT,
    both,
    data_cases,
    edit_distance,
    finish,
    random_dna,
    wavegate,
)

EXAMPLES = ROOT / "examples"
AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYVBZX*"
PADDED = ROOT / "examples/padded_distance.sfdl"


@pytest.mark.parametrize(("n", "m"), [(0, 0), (0, 40), (40, 40), (17, 33), (39, 5)])
def test_padding_hides_the_lengths_and_keeps_the_distance(n, m, either_way, write):
    alice, bob = random_dna(n, seed=5), random_dna(m, seed=6)
    files = ["--alice", write(f">a\n{alice}\n"), "--bob", write(f'"{bob}"')]
    result = wavegate(*either_way, PADDED, "-DN=40", "--pad=$", *files).json()
    assert result["outputs"] == both(edit_distance(alice, bob))
    assert result["stats"]["sizes"] == {"N": 40}


def test_padded_runs_send_the_same_bytes(local, inputs):
    runs = [
        wavegate(*local, PADDED, "-DN=40", "--pad=$", *inputs(*pair)).json()["stats"]["bob"]
        for pair in [("", "A"), ("C" * 40, "GT" * 15)]
    ]
    assert runs[0]["bytes"] == runs[1]["bytes"]


def test_padding_needs_an_agreed_length(either_way, inputs):
    command = [*either_way, PADDED, "--pad=$", *inputs("ACGT", "AC")]
    assert "give -D N=" in wavegate(*command).error(2)
    assert "found 4 letters" in wavegate(*command, "-DN=3").error(1)


def all_pairs(source, texts, write, *options):
    """The result of each text against each."""
    lines = write("".join(json.dumps(text) + "\n" for text in texts))
    ended = wavegate("simulate", source, "--each", "--alice", lines, "--bob", lines, *options)
    assert ended.status == 0, ended.err
    return [json.loads(line)["outputs"]["bob"] for line in ended.out.splitlines()]


@pytest.mark.parametrize(
    ("name", "letters", "sizes", "constants"),
    [
        ("dna_distance", "ACGT", ["-DN=12"], []),
        ("banded_distance", "AC", ["-DN=12"], ["-DK=3"]),
        ("banded_distance", "ACGT", ["-DN=15"], ["-DK=0"]),
        *[
            (name, letters, ["-DN=12", "-DM=14"], [f"-DGapOpen={start}", f"-DGapExtend={more}"])
            for name in ("smith_waterman", "needleman_wunsch")
            for letters, start, more in [(AMINO_ACIDS, 12, 7), ("W*X", 1, 1), ("AC*", 0, 0)]
        ],
        ("needleman_wunsch", "WAD*", ["-DN=12", "-DM=12"], ["-DGapOpen=5", "-DGapExtend=-2"]),
    ],
)
def test_a_padded_example_agrees_with_the_plain_one(name, letters, sizes, constants, write):
    """test_recurrences.py holds the plain ones to published scores."""
    draw = random.Random(1)
    texts = ["".join(draw.choices(letters, k=length)) for length in [*range(13), 3, 7, 12]]
    plain = all_pairs(EXAMPLES / f"{name}.sfdl", texts, write, *constants)
    options = [*constants, *sizes, "--pad=$"]
    assert all_pairs(EXAMPLES / f"padded_{name}.sfdl", texts, write, *options) == plain
    assert len(plain) == len(texts) ** 2


@pytest.mark.parametrize("data", data_cases(lambda data: [data]))
def test_real_proteins(data):
    alice, bob = (DATA / "sequences" / name for name in ("loveliesbleeding.pro", "beta.faa"))
    command = ["simulate", "--json", "-DN=450", "-DM=450", "--alice", alice, "--bob", bob]
    padded = wavegate(*command, EXAMPLES / "padded_smith_waterman.sfdl", "--pad=$")
    assert padded.outputs() == both(26)
    plain = wavegate(*command, EXAMPLES / "smith_waterman.sfdl", "--pad=*")
    assert "declares its filling" in plain.error(2)


@pytest.mark.parametrize("batch", [[], ["--each"]])
def test_only_the_declared_filling_pads(batch, either_way, inputs, tmp_path):
    command = [*either_way, *batch, *inputs("AAAAAAAACGT", "CGT")]
    plain = wavegate(*command, EDIT_DISTANCE, "-DN=20", "-DM=20", "--pad=$")
    assert "declares its filling" in plain.error(2)
    plan = tmp_path / "plan"
    assert wavegate("compile", PADDED, "--max=N=30", "-o", plan).status == 0
    for source in (PADDED, plan):
        assert "must be '$'" in wavegate(*command, source, "-DN=20", "--pad=#").error(2)
        result = wavegate(*command, source, "-DN=20", "--pad=$").out.splitlines()[0]
        assert json.loads(result)["outputs"] == both(8)


def test_a_preparation_keeps_its_filling(local, inputs, tmp_path):
    assert wavegate(*local, PADDED, "-DN=9", "--prepare", tmp_path).status == 0
    command = [*local, "--prepared", tmp_path, *inputs("kitten", "sitting")]
    assert "must be '$'" in wavegate(*command, "--pad=#").error(2)
    assert wavegate(*command, "--pad=$").outputs() == both(3)


def test_a_filling_among_the_letters_is_refused(inputs):
    assert "'$'" in wavegate("simulate", PADDED, *inputs("A$C", "AGC")).error(1)


@pytest.mark.parametrize("batch", [[], ["--each"]])
def test_padded_text_is_read_before_the_parties_meet(batch, party):
    """So the peer cannot time it. A bad letter shows when that was."""
    source = EXAMPLES / "padded_dna_distance.sfdl"
    alone = party("bob", source, "ACGU", "-DN=9", "--pad=$", "--timeout=100", *batch)
    assert "'U'" in finish(alone, patience=30).error(1)
