"""Ctrl-C, lost peers and the end of the interpreter, each in an interpreter of its own."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import ENDLESS, PATIENCE
from wavegate import PeerError

PRELUDE = """
import sys, threading, wavegate
sys.path.append(sys.argv[2])
from support import ENDLESS
distance = wavegate.Program(sys.argv[1])
def ready(*_):
    print("ready", flush=True)
def ready_soon():
    threading.Timer(0.3, ready).start()  # It needs the GIL.
SLOW = wavegate.Program.from_text('''program Slow {
  type Input = struct {Int<64> alice, Int<64> bob};
  type Output = struct {Int<64> bob};
  function Output output(Input input) {
    var Int<64> i, x = input.alice;
    for (i = 1 to 500) { x = x * input.alice + input.bob; i = 0; }  // So it is unrolled.
    output.bob = x;
  }}''', fairplay=True)
"""
STATUS = 42


@pytest.fixture(scope="module")
def plan_folder(distance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan") / "distance"
    distance.save(folder)
    return folder


@pytest.fixture
def interpreter(plan_folder):
    """Starts code, and waits until that calls ready()."""
    processes = []

    def start(code):
        process = subprocess.Popen(
            [sys.executable, "-c", PRELUDE + code, plan_folder, Path(__file__).parent],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        return process

    yield start
    for process in processes:
        with process:
            process.kill()


def exits_on(exception, statement):
    return f"try:\n  {statement}\nexcept {exception}:\n  sys.exit({STATUS})"


def assert_clean_end(process):
    _, errors = process.communicate(timeout=PATIENCE)
    assert (process.returncode, errors) == (STATUS, "")


def assert_answers_ctrl_c(process):
    start = time.monotonic()
    process.send_signal(signal.SIGINT)
    assert_clean_end(process)
    assert time.monotonic() - start < 4


def link_of(pair, way):
    return f"wavegate.Link(key={str(pair.keys['bob'])!r}, peer={pair.prints['alice']!r}, {way})"


def bob_of(pair):
    link = link_of(pair, f"connect={pair.address!r}")
    return f"distance.run_as('bob', ENDLESS, link={link}, device='cpu', progress=ready)"


@pytest.mark.parametrize(
    "statement",
    [
        "ready_soon(); SLOW.compile()",
        "ready_soon(); SLOW.run_local(1, 2)",
        "distance.simulate(ENDLESS, ENDLESS, progress=ready)",
        "distance.run_local(ENDLESS, ENDLESS, device='cpu', progress=ready)",
    ],
)
def test_ctrl_c_while_working(interpreter, statement):
    assert_answers_ctrl_c(interpreter(exits_on("KeyboardInterrupt", statement)))


def test_ctrl_c_while_waiting_for_a_peer(interpreter, pair):
    link = link_of(pair, "listen='127.0.0.1:0', on_listen=ready")
    statement = f"distance.run_as('bob', 'A', link={link})"
    assert_answers_ctrl_c(interpreter(exits_on("KeyboardInterrupt", statement)))


def test_ctrl_c_tells_the_peer(interpreter, pair, distance):
    alice = pair.start_alice(distance.run_as, ENDLESS, device="cpu")
    assert_answers_ctrl_c(interpreter(exits_on("KeyboardInterrupt", bob_of(pair))))
    with pytest.raises(PeerError, match="interrupted"):
        alice.result()


def test_the_end_of_the_interpreter_stops_a_daemon_thread(interpreter, pair, distance):
    alice = pair.start_alice(distance.run_as, ENDLESS, device="cpu")
    code = f"""
started = threading.Event()
say, ready = ready, lambda *_: started.set()
threading.Thread(target=lambda: {bob_of(pair)}, daemon=True).start()
started.wait()
say()
sys.exit({STATUS})"""
    assert_clean_end(interpreter(code))
    with pytest.raises(PeerError, match="interrupted"):
        alice.result()


def test_a_killed_peer_is_an_exception_and_no_sigpipe(interpreter, pair, distance):
    before = signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        alice = pair.start_alice(distance.run_as, ENDLESS, device="cpu")
        interpreter(bob_of(pair)).kill()
        with pytest.raises(PeerError):
            alice.result()
    finally:
        signal.signal(signal.SIGPIPE, before)
