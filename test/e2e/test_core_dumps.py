"""A process that holds a key or an input leaves no core dump, wherever dumps go."""

import os
import resource
import signal
import subprocess

import pytest

from harness import EDIT_DISTANCE, IS_SANITIZED, listening_port


def allow_dumps():
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))


def dumps_core(process):
    process.send_signal(signal.SIGQUIT)
    return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_DUMPED


@pytest.fixture
def dumping(tmp_path):
    """The options of a process that may dump its core."""
    if IS_SANITIZED:
        pytest.skip("sanitizers turn dumps off")

    def prepare():
        signal.signal(signal.SIGQUIT, signal.SIG_DFL)
        allow_dumps()

    options = {"cwd": tmp_path, "preexec_fn": prepare}
    with subprocess.Popen(["sleep", "100"], **options) as control:
        if not dumps_core(control):
            pytest.skip("this machine makes no core dumps")
    return options


def test_a_party(party, dumping):
    alice = party("alice", EDIT_DISTANCE, "ACGT", via=0, **dumping)
    listening_port(alice)
    # Its limit still allows a dump, so it is the flag that counts, which pipes obey too.
    assert resource.prlimit(alice.pid, resource.RLIMIT_CORE)[0] not in (0, 1)
    assert not dumps_core(alice)


def test_a_simulation(background, inputs, dumping):
    process = background("simulate", EDIT_DISTANCE, *inputs("A" * 10**5, "C" * 10**5), **dumping)
    assert "AND" in process.stderr.readline()
    assert not dumps_core(process)
