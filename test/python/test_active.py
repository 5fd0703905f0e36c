import os
import subprocess

import pytest

import wavegate
from support import BUILD, EDIT_DISTANCE, MILLIONAIRES, PATIENCE

DISTANCE = wavegate.Program(EDIT_DISTANCE, maxima={"N": 20, "M": 20})


def test_single_runs_and_batches():
    for security in ("semi-honest", "active", "semi-honest"):
        result = DISTANCE.run_local("kitten", "sitting", security=security)
        assert (result.alice, result.stats["security"]) == (3, security)
    words = wavegate.Records(["a", "kit", "mitten"])
    batch = DISTANCE.run_each_local("kitten", words, security="active", tests=2)
    assert [pair.outputs["bob"] for pair in batch.results] == [6, 3, 1]


def test_inspect_counts_both_executions():
    usual, active = (MILLIONAIRES.inspect(security=mode) for mode in ("semi-honest", "active"))
    assert active.stats["table_bytes"] == 2 * usual.stats["table_bytes"]


def test_refusals(tmp_path):
    with pytest.raises(wavegate.UsageError, match="security='active' needs the program"):
        MILLIONAIRES.compile().run_local(1, 2, security="active")
    with pytest.raises(wavegate.UsageError, match="stored tables"):
        MILLIONAIRES.prepare_local(tmp_path / "folder", security="active")
    with pytest.raises(wavegate.UsageError, match="honest peer"):
        wavegate.intersect([], [], security="active")
    with pytest.raises(wavegate.UsageError, match="semi-honest or active"):
        MILLIONAIRES.run_local(1, 2, security=True)


def test_a_failed_test_has_its_own_exception(pair, tmp_path):
    cheat = BUILD / "bin/wavegate_cheat"
    if not cheat.exists():
        pytest.skip("the command that cheats is not built")
    alice = pair.start_alice(DISTANCE.run_as, "kitten", security="active")
    command = [cheat, "run", EDIT_DISTANCE, "--security=active", "-DN=6", "--as=bob", "--input=-"]
    command += ["--key", pair.keys["bob"], "--peer", pair.prints["alice"]]
    env = {**os.environ, "WAVEGATE_CHEAT": "flip decoding", "XDG_STATE_HOME": str(tmp_path)}
    subprocess.run([*command, "--connect", pair.address], input=b"sitting", env=env, check=False)
    with pytest.raises(wavegate.SecurityError, match="the peer cheated"):
        alice.result(PATIENCE)
    with pytest.raises(wavegate.SecurityError, match="failed_tests=1"):
        pair.start_alice(DISTANCE.run_as, "kitten", security="active").result(PATIENCE)
    alice = pair.start_alice(DISTANCE.run_as, "kitten", security="active", failed_tests=1)
    assert DISTANCE.run_as("bob", "sitting", link=pair.bob, security="active").bob == 3
    assert alice.result(PATIENCE).alice == 3
