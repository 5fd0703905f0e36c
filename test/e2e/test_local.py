"""How `run --local` ends when something goes wrong, and what it leaves behind."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    NO_GPU,
    both,
    finish,
    program,
    wait_for_progress,
    wait_until,
    wavegate,
)

PHASES = ["meet", "compile", "setup", "tables", "outputs"]


def living_processes():
    """Maps each process, except those that have ended, to its parent."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(stat.parent.name)] = int(parent)
    return parents


@pytest.fixture
def long_run(background, inputs):
    """Starts a run of minutes, and returns it and its parties' ids once it shows progress."""

    def launch(*extra):
        command = ["run", "--local", "--device=cpu", EDIT_DISTANCE, *extra]
        process = background(
            *command,
            *inputs("A" * 50000, "C" * 50000),
            start_new_session=True,
        )
        wait_for_progress(process)
        parties = [id_ for id_, parent in living_processes().items() if parent == process.pid]
        assert len(parties) == 2
        return process, parties

    return launch


def test_plain_results_and_standard_input(write):
    command = ["run", "--local", MILLIONAIRES, "--alice", write("4"), "--bob", "-"]
    run = wavegate(*command, stdin="9\n")
    assert (run.status, run.out) == (0, "alice: false\nbob: true\n")
    phases = ", ".join(rf"{name} [\d.]+ s \([\d.]+ k?B\)" for name in PHASES)
    summary = f"{phases}; waited most for the (garbler|link|evaluator)"
    assert re.fullmatch(f"public: .*\n{summary}\n", run.err)


def test_a_run_on_shares_speaks_of_no_tables_and_no_garbler(inputs):
    run = wavegate("run", "--local", MILLIONAIRES, "--protocol", "shared", *inputs(4, 9))
    assert re.search(r", gates [\d.]+ s .*; waited most for (Alice|Bob|the link)\n$", run.err)
    assert not re.search("table|garbl|evaluator", run.err)


@pytest.mark.parametrize("bad", [2**63, "many", [1]])
@pytest.mark.parametrize("side", [0, 1])
def test_the_error_is_that_of_the_party_at_fault(bad, side, inputs):
    options = inputs(*([bad, 1] if side == 0 else [1, bad]))
    error = wavegate("run", "--local", MILLIONAIRES, *options).error(1)
    assert str(options[1 + 2 * side]) in error


def test_inputs_that_disagree_on_a_size(either_way, inputs, write):
    source = write(program("Char[N] alice, Char[N] bob", "Boolean bob", "", "const N;"))
    error = wavegate(*either_way, source, *inputs("abc", "abcd")).error(1)
    assert "N=3 and Bob" in error
    assert "N=4" in error


def test_diagnostics_come_once(inputs, write):
    def run(body):
        source = write(program("Int<8> alice, Int<8> bob", "Int<8> bob", body))
        return wavegate("run", "--local", "--json", source, *inputs(1, 2))

    warned = run("var Int<32> n = input.bob << 20, unused = (n << n) >> n;")
    warnings = warned.err.partition("\n")[2]
    alone = wavegate("inspect", warnings.split(":")[0])
    assert (warned.status, warnings[: len(alone.err)]) == (0, alone.err)
    assert warnings.count("warning:") == alone.err.count("warning:") > 0
    refused = run("output.bob = missing;")
    assert (refused.status, refused.err.count("error:")) == (1, 1)


def test_without_a_gpu(inputs):
    command = ["run", "--local", "--json", EDIT_DISTANCE, *inputs("A" * 650, "C" * 650)]
    result = wavegate(*command, "--threads=1", env=NO_GPU).json()
    assert (result["outputs"], result["stats"]["device"]) == (both(650), "cpu")
    for devices in ("cuda", "cpu,cuda", "cuda,cpu"):
        assert "no GPU is usable: " in wavegate(*command, "--device", devices, env=NO_GPU).error(4)


def test_a_closed_pipe_or_a_full_disk(inputs):
    command = ["run", "--local", MILLIONAIRES, *inputs(1, 2)]
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in wavegate(*command, stdout=writer).error(4)
    os.close(writer)
    with Path("/dev/full").open("w") as full:
        assert "No space left" in wavegate(*command, stdout=full).error(4)


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_an_interruption_ends_both_parties(send, number, long_run):
    process, parties = long_run()
    send(process.pid, number)
    assert finish(process).error(-number) == "wavegate: interrupted"
    assert not living_processes().keys() & parties


def test_a_suspended_run_goes_on(long_run):
    process, _ = long_run("--timeout=1")
    os.killpg(process.pid, signal.SIGSTOP)
    time.sleep(2)
    os.killpg(process.pid, signal.SIGCONT)
    for _ in range(2):
        assert "AND/s" in process.stderr.readline()


def test_the_parties_do_not_outlive_a_killed_command(long_run):
    process, parties = long_run()
    process.kill()
    wait_until(lambda: not living_processes().keys() & parties)


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_party_is_the_cause(victim, long_run):
    process, parties = long_run()
    os.kill(parties[victim], signal.SIGKILL)
    assert "process was ended by signal 9" in finish(process).error(4)
    assert not living_processes().keys() & parties
