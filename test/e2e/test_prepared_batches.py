"""Batches whose tables travel before the records exist, and runs that Bob garbles."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import Popen

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    ROOT,
    Ended,
    both,
    edit_distance,
    finish,
    program,
    random_dna,
    wavegate,
)

Run = Callable[..., Ended]
Write = Callable[[str], Path]
Inputs = Callable[[object, object], list[object]]
Party = Callable[..., Popen[str]]

ROLES = ("alice", "bob")
QUERY = random_dna(20, seed=1)
RECORDS = [random_dna(13, seed) for seed in range(2, 8)]
SIZES = ["-DN=20", "-DM=13"]


def fasta(texts: Sequence[str]) -> str:
    return "".join(f">r{number}\n{text}\n" for number, text in enumerate(texts))


def distances(records: Sequence[str], queries: Sequence[str] = (QUERY,)) -> list[object]:
    return [both(edit_distance(query, text)) for query in queries for text in records]


def outputs_in(text: str) -> list[object]:
    return [line["outputs"] for line in map(json.loads, text.splitlines()) if "records" in line]


def outputs_of(ended: Ended) -> list[object]:
    assert ended.status == 0, ended.err
    return outputs_in(ended.out)


def files_in(folder: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    return tmp_path / "prepared batch"


@pytest.fixture
def prepare(local: list[str], folder: Path) -> Callable[..., None]:
    def run(pairs: int, *arguments: object) -> None:
        options = ["--each", "--prepare", folder, "--pairs", pairs]
        ended = wavegate(*local, *options, *(arguments or [EDIT_DISTANCE, *SIZES]))
        assert ended.status == 0, ended.err

    return run


@pytest.fixture
def spend(local: list[str], folder: Path, write: Write) -> Run:
    def run(
        records: Sequence[str], *extra: object, queries: Sequence[str] = (QUERY,), at: Path = folder
    ) -> Ended:
        files = ["--alice", write(fasta(queries)), "--bob", write(fasta(records))]
        return wavegate(*local, "--each", "--prepared", at, *files, *extra)

    return run


@pytest.mark.parametrize("garbler", ROLES)
def test_every_pair_is_right(garbler: str, prepare: Run, spend: Run, folder: Path) -> None:
    prepare(6, EDIT_DISTANCE, *SIZES, "--garbler", garbler)
    assert [(folder / role / "tables").exists() for role in ROLES] == [
        role != garbler for role in ROLES
    ]
    queries = [QUERY, QUERY[::-1]]
    assert outputs_of(spend(RECORDS[:3], queries=queries)) == distances(RECORDS[:3], queries)
    assert "already been used" in spend(RECORDS[:1]).error(1)


@pytest.mark.parametrize("garbler", ROLES)
def test_two_machines(garbler: str, party: Party, write: Write, tmp_path: Path) -> None:
    def run(option: str, options: dict[str, list[object]]) -> list[Ended]:
        parties = [
            party(role, EDIT_DISTANCE, None, "--each", option, tmp_path / role, *options[role])
            for role in ROLES
        ]
        return [finish(each) for each in parties]

    made = run("--prepare", both([*SIZES, "--pairs=6", "--garbler", garbler]))
    assert [(each.status, each.out) for each in made] == [(0, "")] * 2
    for records in (RECORDS[:2], RECORDS[2:]):
        alice = ["--input", write(QUERY), "--peer-records=4"]
        used = run("--prepared", {"alice": alice, "bob": ["--input", write(fasta(records))]})
        for role, ended in zip(ROLES, used, strict=True):
            assert outputs_of(ended) == [{role: edit_distance(QUERY, text)} for text in records]


def test_more_pairs_than_one_group_holds(
    prepare: Run, local: list[str], folder: Path, write: Write
) -> None:
    prepare(4300, MILLIONAIRES)
    for alices in ([70], range(2, 142, 2)):
        bobs = range(40, 100)
        lines = [write("\n".join(map(str, values))) for values in (alices, bobs)]
        options = ["--each", "--prepared", folder, "--alice", lines[0], "--bob", lines[1]]
        assert outputs_of(wavegate(*local, *options)) == [
            {"alice": a > b, "bob": b > a} for a in alices for b in bobs
        ]


def test_a_part_is_spent_and_then_the_rest(
    prepare: Run, spend: Run, local: list[str], inputs: Inputs, folder: Path
) -> None:
    prepare(6)
    assert outputs_of(spend(RECORDS[:2])) == distances(RECORDS[:2])
    single = wavegate(*local, "--prepared", folder, *inputs(QUERY, RECORDS[2]))
    assert [single.outputs()] == distances(RECORDS[2:3])
    assert "3 pair(s) left, and this run needs 4" in spend(RECORDS[2:]).error(1)
    assert outputs_of(spend(RECORDS[3:])) == distances(RECORDS[3:])
    assert not [*folder.glob("*/secrets"), *folder.glob("*/tables")]


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (RECORDS[:4], "3 pair(s) left"),
        ([RECORDS[0], RECORDS[1] + "A"], "13"),
        ([RECORDS[0], RECORDS[1][1:]], "13"),
    ],
    ids=["too many", "too long", "too short"],
)
def test_a_mistake_spends_nothing(
    records: list[str], words: str, prepare: Run, spend: Run, folder: Path
) -> None:
    prepare(3)
    before = files_in(folder)
    assert words in spend(records).error(1)
    assert files_in(folder) == before
    assert outputs_of(spend(RECORDS[:3])) == distances(RECORDS[:3])


def test_padded_records_may_have_any_length(prepare: Run, spend: Run) -> None:
    prepare(4, ROOT / "examples/padded_distance.sfdl", "-DN=24")
    records = [random_dna(length, seed=length) for length in (24, 0, 1, 17)]
    assert outputs_of(spend(records, "--pad=$")) == distances(records)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_copy_cannot_spend_a_pair_again(
    count: int, prepare: Run, spend: Run, folder: Path, tmp_path: Path
) -> None:
    prepare(6)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert spend(RECORDS[:2]).status == 0
    assert "a copy of one that has already been used" in spend(RECORDS[:count], at=copy).error(1)
    assert outputs_of(spend(RECORDS[2:])) == distances(RECORDS[2:])


@pytest.mark.parametrize("behind", ROLES)
def test_a_side_skips_what_only_its_peer_has_spent(
    behind: str, prepare: Run, spend: Run, folder: Path, state_home: Path, tmp_path: Path
) -> None:
    """As if that side had crashed just before its claim."""
    prepare(6)
    backup = shutil.copytree(folder / behind, tmp_path / "backup")
    assert spend(RECORDS[:2]).status == 0
    shutil.rmtree(folder / behind)
    backup.rename(folder / behind)
    shutil.rmtree(state_home)
    assert "4 pair(s) left" in spend(RECORDS[:5]).error(1)
    assert outputs_of(spend(RECORDS[2:])) == distances(RECORDS[2:])


def test_resuming_spends_pairs_only_on_missing_results(
    prepare: Run, spend: Run, tmp_path: Path
) -> None:
    prepare(6)
    file = tmp_path / "results.jsonl"
    assert spend(RECORDS[:4], "-o", file).status == 0
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:3]))
    for pairs in (1, 0):
        assert spend(RECORDS[:4], "-o", file, "--resume").json()["stats"]["pairs"] == pairs
        assert outputs_in(file.read_text()) == distances(RECORDS[:4])
    assert "1 pair(s) left" in spend(RECORDS[:2]).error(1)


def test_wrong_usage(local: list[str], folder: Path) -> None:
    command = [*local, MILLIONAIRES, "--prepare", folder]
    assert "--pairs" in wavegate(*command, "--each").error(2)
    assert "--each" in wavegate(*command, "--pairs=2").error(2)
    for pairs in (0, 2**20 + 1):
        assert "--pairs" in wavegate(*command, "--each", "--pairs", pairs).error(2)


def test_bob_garbles_a_live_and_a_prepared_run(
    local: list[str], inputs: Inputs, write: Write, folder: Path
) -> None:
    """The parties' inputs and outputs differ in width, so a swap would show."""
    body = """output.alice = input.alice[0] + input.bob;
              output.bob = input.alice[1] & input.bob;"""
    source = write(program("UInt<8>[2] alice, UInt<8> bob", "UInt<9> alice, UInt<8> bob", body))
    command = [*local, source, "--garbler=bob"]
    values = inputs([200, 0xDE], 77)
    live = wavegate(*command, *values).json()
    assert live["stats"]["alice"]["bytes"]["tables"]["received"] >= live["stats"]["table_bytes"] > 0
    assert wavegate(*command, "--prepare", folder).status == 0
    used = wavegate(*local, "--prepared", folder, *values)
    assert live["outputs"] == used.outputs() == {"alice": 277, "bob": 0xDE & 77}


def test_bob_garbles_a_batch(local: list[str], write: Write) -> None:
    records = [random_dna(length, seed=length) for length in (41, 0, 7)]
    files = ["--alice", write(QUERY), "--bob", write(fasta(records))]
    ended = wavegate(*local, EDIT_DISTANCE, "--each", "--garbler=bob", *files)
    assert outputs_of(ended) == distances(records)


def test_both_must_name_the_same_garbler(party: Party) -> None:
    parties = party("alice", MILLIONAIRES, 5), party("bob", MILLIONAIRES, 3, "--garbler=bob")
    for each in parties:
        assert "--garbler" in finish(each).error(3)
