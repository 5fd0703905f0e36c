import itertools
import json
import os
import signal
import socket

import pytest

pytest.register_assert_rewrite("harness")

from harness import BINARY, start, wavegate  # noqa: E402

# A background job ignores Ctrl-C, and the commands that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--device", default="auto", help="where the tests of results run")
    parser.addoption("--large", action="store_true", help="also run the cases that take minutes")


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Keeps the list of spent preparations out of the user's home, and apart for each test."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def gpu():
    """Skips a test if there is no usable GPU."""
    cuda = wavegate("--version").out.splitlines()[-1]
    assert cuda.startswith("cuda: ")
    if cuda.startswith("cuda: not usable"):
        pytest.skip(cuda)


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes in a new file, and returns its path."""
    numbers = itertools.count()

    def save(content):
        path = tmp_path / f"file {next(numbers)}.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def inputs(write):
    """The options that give both parties these values, as JSON."""

    def options(alice, bob):
        return ["--alice", write(json.dumps(alice)), "--bob", write(json.dumps(bob))]

    return options


@pytest.fixture
def local(device):
    """The start of a command line that runs both parties on the device under test."""
    return ["run", "--local", "--json", "--device", device]


@pytest.fixture(params=["simulate", "local"])
def either_way(request, local):
    return local if request.param == "local" else ["simulate", "--json"]


@pytest.fixture
def background():
    """Starts commands, and ends those that a test leaves running."""
    processes = []

    def launch(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    yield launch
    for process in processes:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """A key's file and its fingerprint, by name."""
    folder = tmp_path_factory.mktemp("keys")
    return {
        name: (folder / name, wavegate("keygen", "-o", folder / name).out.strip())
        for name in ("alice", "bob", "stranger")
    }


@pytest.fixture
def port():
    """A loopback port that no other test gets. It refuses connections until a party listens."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def one_party(background, keys, port, device):
    """Starts a command as one party. By default Alice listens, and each has the right keys."""

    def launch(role, command, *extra, listens=None, via=port, key=None, peer=None, **process):
        listens = role == "alice" if listens is None else listens
        other = "bob" if role == "alice" else "alice"
        options = {
            "--as": role,
            "--key": keys[key or role][0],
            "--peer": keys[peer or other][1],
            "--listen" if listens else "--connect": f"127.0.0.1:{via}",
        }
        if not any(str(word).startswith("--device") for word in extra):
            options["--device"] = device
        return background(*command, *itertools.chain(*options.items()), *extra, **process)

    return launch


@pytest.fixture
def cheating(tmp_path_factory):
    """The options of a process that deviates so, and keeps no record of it."""
    command = BINARY.with_name("wavegate_cheat")
    if not command.exists():
        pytest.skip("the command that cheats is not built")

    def options(deviation):
        state = str(tmp_path_factory.mktemp("cheat"))
        env = {**os.environ, "WAVEGATE_CHEAT": deviation, "XDG_STATE_HOME": state}
        return {"executable": command, "env": env}

    return options


@pytest.fixture
def party(one_party, write):
    """Starts one party of a run, with its input as a value."""

    def launch(role, source, value, *extra, **options):
        given = [] if value is None else ["--input", write(json.dumps(value))]
        return one_party(role, ["run", source, *given], *extra, **options)

    return launch


@pytest.fixture
def side(one_party, write):
    """Starts one party of an intersection, with the content of its file."""

    def launch(role, content, *extra, **options):
        return one_party(role, ["intersect", "--input", write(content)], *extra, **options)

    return launch
