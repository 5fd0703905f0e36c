"""A command that fails or is interrupted leaves each file whole, or as it was."""

import ctypes
import os
import re
import resource
import signal
import subprocess
import sys
import time

import pytest

from harness import (
    EDIT_DISTANCE,
    MILLIONAIRES,
    both,
    finish,
    program,
    wait_until,
    wavegate,
)

SIZES = ["-DN=9", "-DM=9"]


def room_for(count):
    """The options of a process whose disk is full once a file has this many bytes."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (count, count))}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("form", ["plan", "llvm", "shdl", "bristol"])
@pytest.mark.parametrize("existing", ["none", "file", "link"])
def test_a_full_disk_keeps_what_was_compiled_before(form, existing, tmp_path):
    out = tmp_path / "out.circuit"
    if existing != "none":
        small = ["-DN=1", "-DM=1"]
        assert wavegate("compile", EDIT_DISTANCE, *small, "--emit", form, "-o", out).status == 0
    if existing == "link":
        out.symlink_to(out.rename(tmp_path / "elsewhere"))
    before = contents(tmp_path)
    command = ["compile", EDIT_DISTANCE, *SIZES, "--emit", form, "-o", out]
    assert "cannot write" in wavegate(*command, **room_for(1000)).error(4)
    assert contents(tmp_path) == before


def test_a_circuit_is_not_replaced_without_its_format_file(tmp_path):
    (tmp_path / "out.circuit").touch()
    (tmp_path / "out.fmt").mkdir()
    before = contents(tmp_path)
    wavegate("compile", MILLIONAIRES, "--emit=shdl", "-o", tmp_path / "out.circuit").error(2)
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_no_key(tmp_path):
    assert "cannot write" in wavegate("keygen", "-o", tmp_path / "key", **room_for(100)).error(4)
    assert contents(tmp_path) == {}


def test_a_full_disk_leaves_no_part_of_a_result(either_way, inputs, tmp_path):
    results = tmp_path / "results"
    results.write_text("earlier\n")
    with results.open("a") as file:
        command = [*either_way, MILLIONAIRES, *inputs(1, 2)]
        assert "standard output" in wavegate(*command, stdout=file, **room_for(30)).error(4)
    assert results.read_text() == "earlier\n"


def test_ctrl_c_while_a_plan_is_saved(background, write, tmp_path):
    body = "output.bob = input.alice * input.bob;"
    source = write(program("Int<200> alice, Int<200> bob", "Int<200> bob", body))
    folder = tmp_path / "plans"
    folder.mkdir()
    process = background("compile", source, "-o", folder / "product")
    while not any(folder.iterdir()):
        assert process.poll() is None or any(folder.iterdir())
    process.send_signal(signal.SIGINT)
    assert finish(process).status in (0, -signal.SIGINT)
    assert [path.name for path in folder.iterdir()] == ["product"]
    assert wavegate("inspect", folder / "product").status == 0


def test_a_pipe_that_nobody_reads_does_not_hold_off_a_signal(background, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = background("compile", MILLIONAIRES, "--emit=llvm", "-o", tmp_path / "pipe")
    time.sleep(0.5)
    process.terminate()
    assert finish(process, patience=5).status == -signal.SIGTERM


def test_ctrl_c_removes_an_unfinished_preparation(background, tmp_path):
    command = ["run", "--local", "--device=cpu", EDIT_DISTANCE, "-DN=2000", "-DM=2000"]
    process = background(*command, "--prepare", tmp_path)
    wait_until(lambda: (tmp_path / "bob/plan").exists())
    process.send_signal(signal.SIGINT)
    assert finish(process).error(-signal.SIGINT) == "wavegate: interrupted"
    assert contents(tmp_path) == {}


def test_a_user_s_circuit_in_a_spent_preparation_is_spared(inputs, tmp_path):
    folder = tmp_path / "prepared"
    prepare = ["run", "--local", MILLIONAIRES, "--prepare", folder]
    assert wavegate(*prepare).status == 0
    assert wavegate("run", "--local", "--prepared", folder, *inputs(1, 2)).status == 0
    own = folder / "bob/plan/own.circuit"
    own.write_text("mine")
    assert "holds other files" in wavegate(*prepare).error(2)
    assert own.read_text() == "mine"


def hold_gpu_memory(spare_bytes):
    """In a process of its own: takes all but so much, until its input ends."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context, memory, free, total = (ctypes.c_size_t() for _ in range(4))
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(free.value - spare_bytes)) == 0
    print("held", flush=True)
    sys.stdin.read()


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("spare_mebibytes", [64, 640])
def test_too_little_gpu_memory(spare_mebibytes, inputs):
    command = ["run", "--local", "--json", EDIT_DISTANCE, *inputs("A" * 3000, "C" * 3000)]
    hold = [sys.executable, __file__, str(spare_mebibytes << 20)]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        assert "out of memory" in wavegate(*command, "--device=cuda").error(4)
        ended = wavegate(*command, "--device=auto", "--threads=1")
        assert ended.outputs() == both(3000)
        assert re.search("running on the CPU: .*out of memory", ended.err)


if __name__ == "__main__":
    hold_gpu_memory(int(sys.argv[1]))


def closing(*streams):
    return {"preexec_fn": lambda: [os.close(stream) for stream in streams]}


def test_no_socket_takes_the_place_of_a_closed_stream(party):
    alice = party("alice", MILLIONAIRES, 1)
    assert "cannot write" in finish(party("bob", MILLIONAIRES, 2, **closing(0, 1))).error(4)
    assert finish(alice).status == 0


def test_nor_does_a_file_of_results(inputs, tmp_path):
    command = ["run", MILLIONAIRES, "--local", "--each", *inputs(1, 2), "-o", tmp_path / "out.tsv"]
    assert wavegate(*command, **closing(2)).status == 0
    assert len((tmp_path / "out.tsv").read_text().splitlines()) == 2


def test_closed_input_is_not_empty_text(write):
    command = ["simulate", EDIT_DISTANCE, "--alice", write("A"), "--bob", "-"]
    assert "cannot read" in wavegate(*command, **closing(0)).error(1)
