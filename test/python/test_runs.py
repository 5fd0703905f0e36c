"""Local, two-party and prepared runs."""

import logging
import queue
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wavegate
from support import EDIT_DISTANCE, ENDLESS, MILLIONAIRES, PATIENCE, edit_distance
from wavegate import InputError, PeerError, Preparation, Program


class EnoughError(Exception):
    pass


def enough(_done, _total):
    raise EnoughError


def held():
    """The numbers of descriptors and threads."""
    return [len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task")]


def assert_holds_no_more_than(before):
    deadline = time.monotonic() + 1  # A thread is listed for a moment after it is joined.
    while any(now > then for now, then in zip(held(), before, strict=True)):
        assert time.monotonic() < deadline, (held(), before)
        time.sleep(0.01)


def test_a_local_run_reports_progress_and_disclosure(distance, caplog):
    calls = []
    with caplog.at_level(logging.INFO, "wavegate"):
        result = distance.run_local(
            "kitten",
            "sitting",
            device=("cpu", "cpu"),
            threads=2,
            streams=1,
            progress=lambda *figures: calls.append((*figures, threading.get_ident())),
        )
    assert result.outputs == {"alice": 3, "bob": 3}
    assert (result.stats["device"], result.stats["bob"]["streams"]) == ("cpu", 1)
    assert calls[-1] == (*[result.stats["table_bytes"]] * 2, threading.get_ident())
    [line] = caplog.messages
    assert "(M=7, N=6)" in line


def test_the_protocol_follows_the_link(distance):
    a, b, link = "ACGT" * 40, "GATC" * 35, "10Mb/s,0.1ms"
    sized = distance.define(N=len(a), M=len(b))
    foretold = sized.inspect(link_speed=link).cost["protocol"]
    assert foretold != "garbled"
    named = ("garbled", "shared", "turns")
    assert f"<th>{foretold}" in sized.html(link_speed=link)
    for protocol, expected in {"auto": foretold, **{name: name for name in named}}.items():
        calls = []
        result = distance.run_local(
            a,
            b,
            device="cpu",
            protocol=protocol,
            link_speed=link,
            progress=lambda *figures, calls=calls: calls.append(figures),
        )
        assert (result.bob, result.stats["protocol"]) == (edit_distance(a, b), expected)
        assert calls[-1] == (result.stats["table_bytes"],) * 2
    with pytest.raises(wavegate.UsageError, match="link_speed takes a rate and a round trip"):
        distance.run_local(a, b, link_speed="fast")


def test_turns_follow_the_rate_of_each_direction(distance):
    a, b, link = "ACGT" * 70, "GATC" * 75, "from-alice=1Gb/s,from-bob=20Mb/s,100ms"
    calls = []
    result = distance.run_local(
        a, b, protocol="turns", link_speed=link, progress=lambda *figures: calls.append(figures)
    )
    stats = result.stats
    assert (result.alice, stats["protocol"]) == (edit_distance(a, b), "turns")
    assert stats["alice"]["bytes_sent"] > 4 * stats["bob"]["bytes_sent"]
    assert calls[-1] == (stats["table_bytes"],) * 2
    cost = distance.define(N=len(a), M=len(b)).inspect(protocol="turns", link_speed=link).cost
    assert cost["links"][0]["bits_per_s_from"] == {"alice": 1e9, "bob": 20e6}


@pytest.mark.parametrize("inputs", [("ab", ["?", None]), ([300], "ab"), ("ab", [300])])
def test_a_local_run_fails_with_the_root_cause(distance, inputs):
    with pytest.raises(InputError, match="'s input"):
        distance.run_local(*inputs)


def test_inputs_that_disagree_on_a_size_are_at_fault():
    with pytest.raises(InputError, match="N=2"):
        Program(wavegate.EXAMPLES / "padded_distance.sfdl").run_local("ab", "abc")


def test_cuda_runs_or_says_why_not():
    found = wavegate.back_ends()
    if found.cuda:
        result = MILLIONAIRES.run_local(2, 1, device="cuda")
        assert (result.alice, result.stats["device"]) == (True, "cuda")
    else:
        with pytest.raises(wavegate.MachineError) as refusal:
            MILLIONAIRES.run_local(2, 1, device="cuda")
        assert found.why_no_cuda.split(";")[0] in str(refusal.value)


def test_the_peer_may_be_the_command(pair):
    alice = pair.start_alice(MILLIONAIRES.run_as, 5)
    command = [sys.executable, "-m", "wavegate", "run", wavegate.EXAMPLES / "millionaires.sfdl"]
    command += ["--as", "bob", "--input", "-", "--key", pair.keys["bob"]]
    command += ["--peer", pair.prints["alice"], "--connect", pair.address]
    assert subprocess.check_output(command, input="7", text=True, timeout=PATIENCE) == "true\n"
    assert alice.result().outputs == {"alice": False}


def test_the_peer_hears_of_a_bad_input_but_not_its_details(pair):
    alice = pair.start_alice(MILLIONAIRES.run_as, 5)
    with pytest.raises(InputError, match="complex"):
        MILLIONAIRES.run_as("bob", 1j, link=pair.bob)
    with pytest.raises(PeerError, match="input") as failure:
        alice.result()
    assert "complex" not in str(failure.value)


def test_a_key_is_never_replaced(pair):
    before = pair.keys["bob"].read_bytes()
    with pytest.raises(wavegate.Error, match="exists"):
        wavegate.keygen(pair.keys["bob"])
    assert pair.keys["bob"].read_bytes() == before


def test_a_local_preparation_runs_once_and_only_for_its_program(distance, tmp_path):
    program = distance.define(N=6, M=7)
    assert program.prepare_local(tmp_path / "p").stats["sizes"] == {"M": 7, "N": 6}
    with pytest.raises(InputError, match="another program"):
        Preparation(tmp_path / "p", MILLIONAIRES.compile()).run_local(1, 2)
    assert Preparation(tmp_path / "p", program).run_local("kitten", "sitting").alice == 3
    with pytest.raises(InputError, match="used"):
        Preparation(tmp_path / "p").run_local("kitten", "sitting")


def test_two_parties_prepare_and_run(pair, tmp_path):
    alice = pair.start_alice(MILLIONAIRES.prepare_as, tmp_path / "hers")
    his = MILLIONAIRES.prepare_as("bob", tmp_path / "his", link=pair.bob)
    alice = pair.start_alice(alice.result().run_as, 9)
    assert his.run_as("bob", 2, link=pair.bob).outputs == {"bob": False}
    assert alice.result().outputs == {"alice": True}


def test_an_exception_in_progress_stops_both_parties(distance, pair):
    alice = pair.start_alice(distance.run_as, ENDLESS, device="cpu")
    with pytest.raises(EnoughError):
        distance.run_as("bob", ENDLESS, link=pair.bob, device="cpu", progress=enough)
    with pytest.raises(PeerError, match="interrupted"):
        alice.result()


def test_a_stopped_preparation_leaves_no_file(distance, tmp_path):
    with pytest.raises(EnoughError):
        distance.define(N=1200, M=1200).prepare_local(tmp_path, device="cpu", progress=enough)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_many_jobs_share_a_process_and_leave_nothing_behind(distance):
    def job(seed):
        draw = random.Random(seed)
        a, b = ("".join(draw.choices("ACGT", k=draw.randrange(30))) for _ in "ab")
        program = Program(EDIT_DISTANCE) if seed % 4 == 3 else distance
        assert program.run_local(a, b, device="cpu").bob == edit_distance(a, b)
        with pytest.raises(InputError):
            distance.run_local(a, [300], device="cpu")

    job(0)
    before = held()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(job, range(8)))
    assert_holds_no_more_than(before)


def test_a_stopped_simulation_does_not_go_on(distance):
    before = held()
    with pytest.raises(EnoughError):
        distance.simulate(ENDLESS, ENDLESS, progress=enough)
    assert_holds_no_more_than(before)


@pytest.mark.parametrize("call", ["simulate('A', 'C')", "run_local('A', 'C')"])
def test_secrets_turn_core_dumps_off(call):
    code = f"""if True:
        import ctypes, wavegate
        is_dumpable = lambda: ctypes.CDLL(None).prctl(3, 0, 0, 0, 0)  # PR_GET_DUMPABLE
        program = wavegate.Program(wavegate.EXAMPLES / "edit_distance.sfdl")
        before = is_dumpable()
        program.{call}
        print(before, is_dumpable())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 0\n"


def test_members_meet_by_their_credentials(tmp_path):
    def authority(*words):
        command = [sys.executable, "-m", "wavegate", "authority", *words]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    authority("init", "folder")
    for name in ("a", "b"):
        authority("issue", "folder", "--role=lab", "--pseudonyms=1", "-o", name)
    authority("revoke", "folder", "a", "-o", "list")
    addresses = queue.Queue()
    hers = wavegate.Link(
        credential=tmp_path / "a", peer_role="lab", listen="127.0.0.1:0", on_listen=addresses.put
    )
    with ThreadPoolExecutor() as pool:
        alice = pool.submit(wavegate.intersect_as, "alice", ["x", "y"], link=hers)
        his = {"credential": tmp_path / "b", "peer_role": "lab"}
        his["connect"] = addresses.get(timeout=PATIENCE)
        with pytest.raises(wavegate.PeerError, match="secret handshake failed"):
            wavegate.intersect_as("bob", [], link=wavegate.Link(**his, revoked=tmp_path / "list"))
        assert wavegate.intersect_as("bob", ["y"], link=wavegate.Link(**his)).bob == 1
        assert alice.result(PATIENCE).alice == 1
