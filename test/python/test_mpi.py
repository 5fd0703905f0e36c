"""Two ranks a side, on this machine."""

import contextlib
import csv
import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys

import pytest

import wavegate
from support import EDIT_DISTANCE, PATIENCE, ROOT, edit_distance
from wavegate._ranks import Host, address_of, choose_gpu, require_one_world

QUERY = "ACGTTGCAAC" * 4
LENGTHS = [200, 10, 20, 0, 90, 30, 50]
RECORDS = ["".join(random.Random(n).choices("ACGT", k=n)) for n in LENGTHS]
DISTANCES = [edit_distance(QUERY, letters) for letters in RECORDS]


@pytest.fixture
def port():
    """The first of two loopback ports in a row that no other test gets."""
    while True:
        with socket.socket() as first, socket.socket() as second:
            for holder in (first, second):
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            first.bind(("127.0.0.1", 0))
            try:
                second.bind(("127.0.0.1", first.getsockname()[1] + 1))
            except (OSError, OverflowError):
                continue
            yield first.getsockname()[1]
            return


@pytest.fixture
def cluster(pair, port, tmp_path):
    """Runs both parties, and gives each one's exit status, output and errors."""
    if shutil.which("mpirun") is None:
        pytest.skip("there is no mpirun")
    pytest.importorskip("mpi4py")
    (tmp_path / "alice.fa").write_text(f">query\n{QUERY}\n")
    (tmp_path / "bob.fa").write_text("".join(f">r{len(text)}\n{text}\n" for text in RECORDS))

    def usual(role, other, way):
        return [
            *(EDIT_DISTANCE, "--as", role, "--input", f"{role}.fa", "--key", pair.keys[role]),
            *("--peer", pair.prints[other], way, f"127.0.0.1:{port}"),
        ]

    def start(role, arguments):
        scratch = tmp_path / f"mpi-{role}"
        scratch.mkdir(exist_ok=True)
        command = [
            *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 2),
            *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
            *("--mca", "orte_tmpdir_base", scratch, sys.executable, "-m", "wavegate.mpi"),
            *arguments,
        ]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            map(str, command), cwd=tmp_path, stdin=subprocess.DEVNULL, **streams
        )

    def run(alices, bobs, whole=False):
        if not whole:
            alices = [*usual("alice", "bob", "--listen"), "--peer-records=7", *alices]
            bobs = usual("bob", "alice", "--connect") + bobs
        with contextlib.ExitStack() as stack:
            sides = [start("alice", alices), start("bob", bobs)]
            for side in sides:
                stack.callback(side.terminate)
            texts = [side.communicate(timeout=PATIENCE) for side in sides]
            return [(side.returncode, *text) for side, text in zip(sides, texts, strict=True)]

    return run


def test_ranks_share_out_by_cost_and_resume(cluster, tmp_path):
    options = ["-o", "alice.jsonl", "--resume", "--json"], ["-o", "bob.tsv", "--resume"]

    def run_and_check():
        alice, bob = cluster(*options)
        assert (alice[0], bob[0]) == (0, 0), (alice, bob)
        lines = map(json.loads, (tmp_path / "alice.jsonl").read_text().splitlines())
        found = sorted((line["records"]["bob"], line["outputs"]["alice"]) for line in lines)
        assert found == list(enumerate(DISTANCES, 1))
        rows = csv.DictReader((tmp_path / "bob.tsv").read_text().splitlines(), delimiter="\t")
        assert sorted((row["bob_name"], int(row["bob"])) for row in rows) == sorted(
            (f"r{length}", distance) for length, distance in zip(LENGTHS, DISTANCES, strict=True)
        )
        return json.loads(alice[1])["stats"]

    ranks = run_and_check()["ranks"]
    # The longest record costs about as much as all the others.
    assert sorted(rank["pairs"] for rank in ranks) in ([1, 6], [2, 5])
    assert ranks[0]["table_bytes"] == pytest.approx(ranks[1]["table_bytes"], rel=0.1)
    file = tmp_path / "bob.tsv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:4]))
    stats = run_and_check()
    assert (stats["pairs"], stats["pairs_done_before"]) == (4, 3)


def test_each_rank_chooses_for_its_part_of_the_link(cluster):
    alice, bob = cluster(["--json", "--link=2Mb/s,0ms"], [])
    assert (alice[0], bob[0]) == (0, 0), (alice, bob)
    *lines, last = map(json.loads, alice[1].splitlines())
    assert sorted(line["outputs"]["alice"] for line in lines) == sorted(DISTANCES)
    ranks = last["stats"]["ranks"]
    assert [rank["link"]["bits_per_s"] for rank in ranks] == [1e6, 1e6]
    assert set(last["stats"]["protocol"].split(",")) == {rank["protocol"] for rank in ranks}
    assert "garbled" not in last["stats"]["protocol"]


def test_each_rank_has_a_test_of_active_security(cluster):
    active = ["--security=active", "--max=N=200", "--max=M=200"]
    alice, _ = cluster(active, active)
    assert (alice[0], "give --tests 2" in alice[2]) == (2, True), alice
    alice, bob = cluster([*active, "--tests=2"], [*active, "--tests=2"])
    assert (alice[0], bob[0]) == (0, 0), (alice, bob)
    lines = map(json.loads, alice[1].splitlines())
    assert sorted(line["outputs"]["alice"] for line in lines) == sorted(DISTANCES)


def test_ranks_garble_in_turns(cluster):
    link = "--link=from-alice=1Gb/s,from-bob=500Mb/s,1ms"
    alice, bob = cluster(["--json", "--protocol=turns", link], [])
    assert (alice[0], bob[0]) == (0, 0), (alice, bob)
    *lines, last = map(json.loads, alice[1].splitlines())
    assert sorted(line["outputs"]["alice"] for line in lines) == sorted(DISTANCES)
    assert last["stats"]["protocol"] == "turns"
    assert last["stats"]["ranks"][0]["link"]["bits_per_s_from"] == {"alice": 5e8, "bob": 2.5e8}


@pytest.mark.parametrize("protocol", ["auto", "turns"])
def test_more_ranks_than_pairs(protocol, cluster, tmp_path):
    (tmp_path / "bob.fa").write_text(f">only\n{RECORDS[1]}\n")
    for status, out, errors in cluster(["-o", "-", "--protocol", protocol], []):
        assert status == 0, errors
        assert list(json.loads(out)["outputs"].values()) == [DISTANCES[1]]


def test_a_bad_input_ends_all_ranks_of_both_parties(cluster, tmp_path):
    (tmp_path / "bob.fa").write_text(">a\nAC\n>b\nA1\n")
    alice, bob = cluster(["--timeout=20"], [])
    assert (alice[0], bob[0]) == (3, 1), (alice, bob)
    assert bob[2].count("bob.fa:4: ") == 1
    assert alice[2].count("wavegate: error: the peer gave up: its input is not valid") == 1


def test_the_manual(cluster, pair, port, tmp_path):
    page = (ROOT / "docs/batches.md").read_text().replace("\\\n", "")
    shutil.copy(EDIT_DISTANCE, tmp_path)
    (tmp_path / "alice.fa").rename(tmp_path / "query.fa")
    (tmp_path / "bob.fa").rename(tmp_path / "library.fa")
    ours = {f"{role}.key": key for role, key in pair.keys.items()}
    ours |= {f"{role.upper()}_FINGERPRINT": text for role, text in pair.prints.items()}
    ours |= dict.fromkeys(["0.0.0.0:7400", "alice.example.org:7400"], f"127.0.0.1:{port}")
    lines = re.findall(r"\$ +mpirun -n 2 --bind-to none wavegate-mpi (.*)", page)
    ends = cluster(*([ours.get(word, word) for word in line.split()] for line in lines), whole=True)
    assert [status for status, _, _ in ends] == [0, 0], ends
    for role in ("alice", "bob"):
        rows = csv.DictReader((tmp_path / f"{role}.tsv").read_text().splitlines(), delimiter="\t")
        assert sorted(int(row[role]) for row in rows) == sorted(DISTANCES)


def test_tasks_that_mpi_has_not_joined_are_refused(pair, tmp_path):
    pytest.importorskip("mpi4py")
    command = [sys.executable, "-m", "wavegate.mpi", EDIT_DISTANCE, "--as=alice", "-o", "out"]
    command += ["--key", pair.keys["alice"], "--peer", pair.prints["bob"], "--listen=127.0.0.1:9"]
    tasks = {**os.environ, "SLURM_STEP_NUM_TASKS": "2", "OMPI_MCA_btl": "self"}
    ended = subprocess.run(command, cwd=tmp_path, env=tasks, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "srun --mpi=pmix" in ended.stderr
    assert not (tmp_path / "out").exists()
    require_one_world(1, {"OMPI_COMM_WORLD_SIZE": "1", "SLURM_NTASKS": "8"})
    require_one_world(8, {"SLURM_NTASKS": "8"})


def test_addresses():
    hosts = ["a:7000", "[::1]:8000"]
    assert [address_of(hosts, rank, 4) for rank in range(4)] == [
        *("a:7000", "a:7001", "[::1]:8002", "[::1]:8003")
    ]
    for addresses, ranks in ((hosts, 3), (["a:0"], 1), (["a"], 1), (["a:65535"], 2)):
        with pytest.raises(wavegate.UsageError):
            address_of(addresses, 0, ranks)


def test_each_rank_of_a_host_takes_its_own_gpu():
    version = "cpu: aes-ni\ngpu 0: A\ngpu 1: not usable: too old\ngpu 2: B\ncuda: A\n"
    assert [choose_gpu(version, None, rank) for rank in range(3)] == ["0", "2", "0"]
    assert choose_gpu(version, "5,GPU-x, 7", 1) == "7"
    assert choose_gpu("cuda: not usable: no NVIDIA driver is installed\n", None, 0) is None
    assert Host.from_environment(
        {"SLURM_LOCALID": "3", "SLURM_STEP_TASKS_PER_NODE": "4(x2)"}
    ) == Host(3, 4)


def test_ranks_resume_with_the_tests_that_are_left(cluster, tmp_path):
    active = ["--security=active", "--max=N=200", "--max=M=200", "--tests=2", "--resume", "--json"]
    files = [tmp_path / "alice.jsonl", tmp_path / "bob.jsonl"]
    options = [[*active, "-o", file] for file in files]
    assert [side[0] for side in cluster(*options)] == [0, 0]
    for file in files:
        lines = file.read_text().splitlines(keepends=True)
        file.write_text("".join(line for line in lines if json.loads(line)["records"]["bob"] > 2))
    alice, _ = cluster(*options)
    assert [rank["pairs"] for rank in json.loads(alice[1])["stats"]["ranks"]] == [2, 0]
