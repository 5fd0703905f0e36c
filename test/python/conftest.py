import queue
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import wavegate
from support import EDIT_DISTANCE, ENDLESS, PATIENCE

# A background job ignores Ctrl-C, and the interpreters that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Keeps the list of spent preparations out of the user's home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def distance():
    """The plan of edit distance, for any length that a test uses."""
    return wavegate.Program(EDIT_DISTANCE, maxima=dict.fromkeys("NM", len(ENDLESS))).compile()


class Pair:
    """Two keys, and a thread in which Alice listens."""

    def __init__(self, folder, pool):
        self.keys = {party: folder / f"{party}.key" for party in ("alice", "bob")}
        self.prints = {party: wavegate.keygen(key) for party, key in self.keys.items()}
        self.pool = pool
        self.address = None

    def start_alice(self, method, *arguments, **options):
        """Returns her future, once she listens."""
        addresses = queue.Queue()
        link = wavegate.Link(
            key=self.keys["alice"],
            peer=self.prints["bob"],
            listen="127.0.0.1:0",
            on_listen=addresses.put,
        )
        future = self.pool.submit(method, "alice", *arguments, link=link, **options)
        self.address = addresses.get(timeout=PATIENCE)
        return future

    @property
    def bob(self):
        return wavegate.Link(key=self.keys["bob"], peer=self.prints["alice"], connect=self.address)


@pytest.fixture
def pair(tmp_path):
    with ThreadPoolExecutor() as pool:
        yield Pair(tmp_path, pool)
