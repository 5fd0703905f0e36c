"""What released versions stored must open, whole. Its keys and secrets guard nothing."""

import json
import shutil
from pathlib import Path

import pytest

from harness import EDIT_DISTANCE, ROOT, both, finish, listening_port, wavegate

STORED = Path(__file__).parent / "stored"
FINGERPRINTS = {
    "alice": "ff71cabd4e3012f3b2820cfff958342a2ae6d1947cc24c2381f7d25a32cd1247",
    "bob": "eaf4c63a3022fd371327f574a4e2c5cd65ee77b14c6c4678453684e0e0d08735",
}
ROW = {"colour": "Blue", "counts": True, "codon": "GT", "mark": "?"}


@pytest.fixture
def copy(tmp_path):
    return lambda name: Path(shutil.copytree(STORED / name, tmp_path / name))


@pytest.fixture
def keys(copy):
    """Takes the place of fresh keys."""
    files = {role: folder / f"{role}.key" for folder in [copy("key-1")] for role in FINGERPRINTS}
    for file in files.values():
        file.chmod(0o600)
    return {role: (files[role], FINGERPRINTS[role]) for role in files}


@pytest.mark.parametrize(
    ("name", "digest", "values", "outputs"),
    [
        ("alignment", "c81842d0fec558a63c8ca420", ("HEAGAWGHEE", "PAWHEAE"), both(17)),
        (
            "types",
            "2c204f665b14d006b2380331",
            (ROW, [1, 2, 3, 3, 1]),
            {"alice": ROW, "bob": -1 + 8 - 15 + 9 - 1},
        ),
        ("types", "2c204f665b14d006b2380331", (ROW, [3, 3]), {"alice": ROW, "bob": 9}),
    ],
)
def test_a_plan(name, digest, values, outputs, either_way, inputs):
    plan = STORED / f"plan-1/{name}.plan"
    assert wavegate("inspect", "--json", plan).json()["digest"].startswith(digest)
    assert wavegate(*either_way, plan, *inputs(*values)).outputs() == outputs


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("version-*")))
def test_a_preparation(name, copy, local, inputs):
    folder = copy(name)
    case = json.loads((folder / "case.json").read_text())
    ended = wavegate(*local, "--prepared", folder, *inputs(*case["inputs"]))
    assert ended.outputs() == case["outputs"]


def test_a_preparation_that_names_no_filling_takes_that_of_its_source(copy, local, inputs):
    command = [*local, "--prepared", copy("padded-1"), "--pad=$", *inputs("kitten", "kit")]
    assert wavegate(*command, ROOT / "examples/padded_distance.sfdl").outputs() == both(3)


def test_a_checkpoint_of_both_parties(copy, local, write):
    folder = copy("batch-1")
    file = folder / "results.jsonl"
    files = ["--alice", write("100"), "--bob", write("1\n2\n3\n"), "-o", file]
    for done in (2, 3):
        ended = wavegate(*local, folder / "sum.sfdl", "--each", *files, "--resume")
        assert ended.json()["stats"]["pairs_done_before"] == done
    lines = file.read_text().splitlines()
    assert [json.loads(line)["outputs"]["bob"] for line in lines] == [101, 102, 103]


@pytest.mark.parametrize(
    ("name", "alice", "bob", "same", "other", "results"),
    [
        (
            "text",
            "acgt\n",
            '"acgt"\n"acgg"\n"tttt"\n',
            "--alice-input-format=text",
            "--alice-input-format=fasta",
            [0, 1, 3],
        ),
        ("column", "0\n5\n6\n", "0\n1\n2\n", "--no-header", "--header", [6, 7, 8]),
    ],
)
def test_a_checkpoint_whose_input_needs_an_option(
    name, alice, bob, same, other, results, copy, local, write
):
    folder = copy("batch-1-options")
    file = folder / f"{name}.jsonl"
    source = EDIT_DISTANCE if name == "text" else folder / "last.sfdl"
    files = ["--alice", write(alice), "--bob", write(bob), "-o", file]
    resume = [*local, source, "--each", *files, "--resume"]
    assert "another" in wavegate(*resume, other).error(1)
    assert wavegate(*resume, same).json()["stats"]["pairs_done_before"] == 2
    assert [json.loads(line)["outputs"]["bob"] for line in file.read_text().splitlines()] == results


def test_keys_and_a_checkpoint_on_each_side(copy, party):
    folder = copy("batch-1-two-sides")
    options = ["--each", "--resume", "--json", "--peer-records=3"]
    files = {"alice": folder / "alice.tsv", "bob": folder / "bob.jsonl"}
    parties = [
        party(role, EDIT_DISTANCE, None, *options, "--input", folder / f"{role}.fa", "-o", file)
        for role, file in files.items()
    ]
    assert [finish(each).json()["stats"]["pairs_done_before"] for each in parties] == [1, 1]
    hers, his = (file.read_text().splitlines() for file in files.values())
    assert [line.split("\t")[-1] for line in hers] == ["alice", "3", "1", "0"]
    assert [json.loads(line)["outputs"]["bob"] for line in his] == [3, 1, 0]


def test_an_authority_and_its_files(copy, background, write):
    folder = copy("credentials-1")
    authority, new = folder / "authority", folder / "new"
    revoke = ["authority", "revoke", authority, folder / "member", "-o", folder / "newer"]
    assert wavegate(*revoke).status == 0
    assert (authority / "revoked/62b63e270165bb07").exists()
    issue = ["authority", "issue", authority, "--role=lab", "--pseudonyms=2", "-o", new]
    assert wavegate(*issue).status == 0
    run = ["run", EDIT_DISTANCE, "--credential", new, "--peer-role=lab"]
    run += ["--revoked", folder / "list", "--input"]
    alice = background(*run, write("kitten"), "--as=alice", "--listen=127.0.0.1:0")
    address = f"--connect=127.0.0.1:{listening_port(alice)}"
    bob = background(*run, write("sitting"), "--as=bob", address)
    assert [finish(side).json() for side in (alice, bob)] == [3, 3]
