"""Runs whose tables travel before the inputs exist."""

import json
import os
import shutil
import signal
import stat

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    ROOT,
    both,
    edit_distance,
    finish,
    listening_port,
    program,
    random_dna,
    wait_until,
    wavegate,
)

ALICE, BOB = random_dna(70, seed=1), random_dna(45, seed=2)
SIZES = ["-DN=70", "-DM=45"]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "prepared run"


@pytest.fixture
def prepare(local, folder):
    def run(*arguments, into=folder):
        return wavegate(*local, "--prepare", into, *(arguments or [EDIT_DISTANCE, *SIZES]))

    return run


@pytest.fixture
def spend(local, folder, inputs):
    def run(*arguments, values=(ALICE, BOB)):
        return wavegate(*local, "--prepared", folder, *inputs(*values), *arguments)

    return run


def is_unused(folder):
    return [(folder / role / "secrets").exists() for role in ("alice", "bob")]


@pytest.mark.parametrize("schedule", ["wavefront", "cross-slice"])
@pytest.mark.parametrize(("n", "m"), [(0, 0), (3, 0), (1, 1), (31, 33), (500, 400)])
def test_the_result_is_right(n, m, schedule, prepare, spend):
    made = prepare(EDIT_DISTANCE, f"-DN={n}", f"-DM={m}", "--schedule", schedule).json()
    assert made["outputs"] == {}
    values = random_dna(n, seed=3), random_dna(m, seed=4)
    used = spend(EDIT_DISTANCE, values=values).json()
    assert used["outputs"] == both(edit_distance(*values))
    stats = used["stats"]
    assert made["stats"]["bob"]["bytes"]["tables"]["received"] == stats["table_bytes"]
    # Labels for the inputs and the outputs, and nothing for any gate.
    assert sum(stats["bob"]["bytes"]["online"].values()) < 8 * 17 * (n + m) + 1000
    assert stats["bob"]["tables_in_gpu_memory"] == (stats["device"] == "cuda")


def test_gates_that_alice_would_know_are_whole(local, prepare, spend, inputs, write):
    source = write(
        program(
            "UInt<8>[2] alice, UInt<8> bob",
            "UInt<8> alice, UInt<8> bob",
            """var UInt<8> mixed = input.alice[0] + input.bob;
               output.alice = mixed & input.alice[1]; output.bob = mixed & (input.bob ^ 255);""",
        )
    )
    values = [200, 0xDE], 77
    whole = wavegate(*local, source, *inputs(*values)).json()
    assert prepare(source).status == 0
    used = spend(values=values).json()
    assert used["outputs"] == whole["outputs"] == {"alice": 21 & 0xDE, "bob": 21 & ~77}
    assert used["stats"]["table_bytes"] == whole["stats"]["table_bytes"] + 8 * 16


def test_work_that_a_party_does_alone(prepare, spend):
    source = ROOT / "examples/needleman_wunsch.sfdl"
    assert prepare(source, "-DN=6", "-DM=4", "-DGapOpen=0", "-DGapExtend=4").status == 0
    assert spend(values=("WWAAWW", "WWWW")).outputs() == both(36)


def test_plain_output(folder, inputs):
    made = wavegate("run", "--local", MILLIONAIRES, "--prepare", folder)
    assert (made.status, made.out) == (0, "")
    used = wavegate("run", "--local", "--prepared", folder, *inputs(5, 3))
    assert used.out == "alice: true\nbob: false\n"
    assert "online" in used.err


def test_two_machines(party, tmp_path):
    def run(option, values):
        parties = [
            party(role, EDIT_DISTANCE, value, *SIZES, option, tmp_path / f"at {role}'s")
            for role, value in zip(("alice", "bob"), values, strict=True)
        ]
        return [finish(each) for each in parties]

    assert [(each.status, each.out) for each in run("--prepare", (None, None))] == [(0, "")] * 2
    distance = f"{edit_distance(ALICE, BOB)}\n"
    assert [each.out for each in run("--prepared", (ALICE, BOB))] == [distance] * 2


def test_it_serves_once_and_leaves_no_secret(prepare, spend, folder):
    assert prepare().status == 0
    for file in [folder / "alice", *folder.glob("*/secrets"), folder / "bob/tables"]:
        assert stat.S_IMODE(file.stat().st_mode) & 0o077 == 0
    # A second name for the same blocks shows whether they were erased or only unlinked.
    os.link(folder / "alice/secrets", folder / "alias")
    assert spend().status == 0
    assert (folder / "alias").read_bytes() == b""
    assert not (folder / "bob/tables").exists()
    assert "already been used" in spend().error(1)
    assert prepare().status == 0
    assert spend().outputs() == both(edit_distance(ALICE, BOB))


@pytest.mark.parametrize(("restored", "other"), [("alice", "bob"), ("bob", "alice")])
def test_one_restored_side_cannot_use_it_again(
    restored, other, prepare, spend, party, folder, state_home
):
    assert prepare().status == 0
    shutil.copytree(folder / restored, folder / "backup")
    assert spend().status == 0
    shutil.rmtree(folder / restored)
    (folder / "backup").rename(folder / restored)
    shutil.rmtree(state_home)
    values = {"alice": ALICE, "bob": BOB}
    hopeful = party(restored, EDIT_DISTANCE, values[restored], "--prepared", folder, "--timeout=5")
    refusing = party(other, EDIT_DISTANCE, values[other], "--prepared", folder)
    assert "already been used" in finish(refusing).error(1)
    assert finish(hopeful).error(3)


def test_a_copy_is_spent_with_the_original(prepare, spend, local, inputs, folder, tmp_path):
    assert prepare().status == 0
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert spend().status == 0
    again = wavegate(*local, "--prepared", copy, *inputs(ALICE, BOB))
    assert "a copy of one that has already been used" in again.error(1)
    assert False in is_unused(copy)


def test_of_two_copies_that_run_at_once_one_is_refused(prepare, party, folder, tmp_path):
    assert prepare().status == 0
    folders = [folder, shutil.copytree(folder, tmp_path / "copy")]
    alices = [party("alice", EDIT_DISTANCE, ALICE, "--prepared", each, via=0) for each in folders]
    ports = [listening_port(alice) for alice in alices]
    elsewhere = {**os.environ, "XDG_STATE_HOME": str(tmp_path / "another machine")}
    for each, port, env in zip(folders, ports, [None, elsewhere], strict=True):
        bob = finish(party("bob", EDIT_DISTANCE, BOB, "--prepared", each, via=port, env=env))
        assert bob.status == (0 if each == folder else 3)
    assert finish(alices[0]).status == 0
    assert "a copy of one" in finish(alices[1]).error(1)


def test_the_list_of_spent_ones_must_be_writable(prepare, spend, folder, write, monkeypatch):
    assert prepare().status == 0
    monkeypatch.setenv("XDG_STATE_HOME", str(write("a file")))
    assert "set XDG_STATE_HOME" in spend().error(4)
    assert is_unused(folder) == [True, True]
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(folder))
    assert spend().status == 0
    assert len(list(folder.glob(".local/state/wavegate/*/*"))) == 2


def test_a_crash_after_the_claim_is_cleaned_up(prepare, spend, folder):
    assert prepare().status == 0
    (folder / "alice/secrets").rename(folder / "alice/spent")
    assert "already been used" in spend().error(1)
    assert (folder / "alice/spent").read_bytes() == b""


@pytest.mark.parametrize("victim", ["alice", "bob"])
def test_a_party_that_is_killed_after_its_claim_stays_spent(victim, prepare, party, folder):
    assert prepare(EDIT_DISTANCE, "-DN=900", "-DM=900").status == 0
    parties = {
        role: party(role, EDIT_DISTANCE, "A" * 900, "--prepared", folder)
        for role in ("alice", "bob")
    }
    wait_until((folder / victim / "spent").exists)
    parties[victim].send_signal(signal.SIGKILL)
    for process in parties.values():
        finish(process)
    again = party(victim, EDIT_DISTANCE, "C" * 900, "--prepared", folder, "--timeout=0.2")
    assert "already been used" in finish(again).error(1)


def test_a_folder_serves_one_process_at_a_time(prepare, party, folder):
    assert prepare().status == 0
    first, second = (
        party("bob", EDIT_DISTANCE, BOB, "--prepared", folder, "--timeout=3") for _ in range(2)
    )
    errors = {ended.status: ended.err for ended in (finish(first), finish(second))}
    assert "in use by another run" in errors[1]
    assert "cannot connect" in errors[3]


@pytest.mark.parametrize(
    ("arguments", "values", "status", "words"),
    [
        ([], (ALICE, BOB + "A"), 1, "45"),
        ([], (17, BOB), 1, "file"),
        ([MILLIONAIRES], (ALICE, BOB), 1, "made for another program"),
        (["-DN=71"], (ALICE, BOB), 2, "the preparation has N=70"),
        (["-DK=1"], (ALICE, BOB), 2, "made without it"),
        ([EDIT_DISTANCE, "-O0"], (ALICE, BOB), 1, "other options"),
        (["--max=N=99"], (ALICE, BOB), 2, "already compiled"),
        (["--schedule=cross-slice"], (ALICE, BOB), 2, "another schedule"),
    ],
)
def test_a_mistake_does_not_spend_it(arguments, values, status, words, prepare, spend, folder):
    assert prepare().status == 0
    assert words in spend(*arguments, values=values).error(status)
    assert is_unused(folder) == [True, True]


def test_sides_of_different_preparations(prepare, spend, folder, tmp_path):
    assert prepare().status == prepare(into=tmp_path / "other").status == 0
    shutil.rmtree(folder / "bob")
    (tmp_path / "other/bob").rename(folder / "bob")
    assert "not prepared together" in spend().error(3)
    assert is_unused(folder) == [True, True]


def test_a_peer_with_another_kind_of_run(party, folder):
    alice = party("alice", MILLIONAIRES, None, "--prepare", folder)
    bob = party("bob", MILLIONAIRES, 3)
    assert "this side has --prepare" in finish(alice).error(3)
    assert "the runs differ" in finish(bob).error(3)
    assert list(folder.iterdir()) == []


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


DAMAGE = {
    "first byte": lambda content: flip(content, 0),
    "middle byte": lambda content: flip(content, len(content) // 2),
    "last byte": lambda content: flip(content, len(content) - 1),
    "cut": lambda content: content[:-16],
    "longer": lambda content: content + bytes(16),
    "empty": lambda _: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "file", ["alice/secrets", "bob/secrets", "bob/tables", "alice/preparation.json"]
)
def test_damage_is_never_a_wrong_result(file, damage, prepare, spend, folder):
    assert prepare().status == 0
    (folder / file).write_bytes(DAMAGE[damage]((folder / file).read_bytes()))
    assert str((folder / file).parent) in spend().error(1)


def test_another_plan_or_a_later_format(prepare, spend, folder):
    assert prepare().status == 0
    assert wavegate("compile", MILLIONAIRES, "-o", folder / "bob/plan").status == 0
    assert "not the plan that was prepared" in spend().error(1)
    record = folder / "bob/preparation.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "version": 99}))
    assert "format version 99" in spend().error(1)


def test_nothing_is_overwritten(prepare, spend, folder, tmp_path):
    assert prepare().status == 0
    assert "has not been used" in prepare().error(2)
    assert spend().status == 0
    work = tmp_path / "work"
    own = [folder / "alice/plan/notes.txt"]
    own += [work / role / name for role in ("alice", "bob") for name in ("tables", "spent")]
    for file in own:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    assert "other files" in prepare().error(2)
    assert "other files" in prepare(into=work).error(2)
    assert "no finished" in wavegate("run", "--local", "--prepared", work).error(1)
    assert {file.read_text() for file in own} == {"mine"}


@pytest.mark.parametrize(
    "name",
    ["tables/results.csv", "tables", "spent", ".plan.old/plan.json", "wavegate.partial/notes"],
)
@pytest.mark.parametrize("role", ["alice", "bob"])
def test_a_users_file_in_a_spent_folder_survives(role, name, prepare, spend, folder):
    assert prepare(MILLIONAIRES).status == spend(values=(1, 2)).status == 0
    own = folder / role / name
    own.parent.mkdir(exist_ok=True)
    own.write_text("mine")
    assert "already been used" in spend(values=(1, 2)).error(1)
    assert "other files" in prepare(MILLIONAIRES).error(2)
    assert own.read_text() == "mine"


def test_what_a_crash_left_unfinished_is_replaced(prepare, spend, folder):
    assert prepare(EDIT_DISTANCE, *SIZES, "-O0").status == 0
    (folder / "alice/secrets").rename(folder / "alice/wavegate.partial")
    shutil.rmtree(folder / "bob")
    (folder / "bob").mkdir()
    (folder / "bob/wavegate.partial").touch()
    (folder / "alice/plan").rename(folder / "alice/.plan.77.0.partial")
    assert "no finished" in spend().error(1)
    assert prepare(EDIT_DISTANCE, *SIZES, "-O0").status == 0
    assert spend(EDIT_DISTANCE, *SIZES, "-O0").outputs() == both(edit_distance(ALICE, BOB))


def test_too_little_disk_is_found_first(prepare, folder):
    # Some 30 TB of tables.
    assert "too little disk" in prepare(EDIT_DISTANCE, "-DN=300000", "-DM=300000").error(4)
    assert not list(folder.glob("bob/*"))


def test_wrong_usage(prepare, inputs, folder):
    assert "reads no input" in prepare(MILLIONAIRES, *inputs(1, 2)).error(2)
    assert "--prepared" in prepare(MILLIONAIRES, "--prepared", folder).error(2)
    assert "cannot open" in wavegate("run", "--local", "--prepared", folder).error(1)
