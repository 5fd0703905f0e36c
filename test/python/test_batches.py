"""One program on many records."""

import json

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import wavegate
from support import EDIT_DISTANCE, ENDLESS, MILLIONAIRES, PATIENCE, edit_distance

WORDS = ["SITTING", "", "KITTEN", "MITTENS"]
DISTANCES = [edit_distance("KITTEN", word) for word in WORDS]


@pytest.mark.parametrize("method", ["simulate_each", "run_each_local"])
def test_values_records_and_files(method, tmp_path):
    run = getattr(wavegate.Program(EDIT_DISTANCE), method)
    path = tmp_path / "words.fa"
    path.write_text("".join(f">w{i}\n{word}\n" for i, word in enumerate(WORDS)))
    records = (SeqRecord(Seq(word.lower()), id=f"w{i}") for i, word in enumerate(WORDS))
    for many in (wavegate.Records(WORDS), wavegate.Records(records), path):
        seen = []
        batch = run("KITTEN", many, on_result=seen.append)
        assert [pair.outputs["alice"] for pair in batch] == DISTANCES
        assert seen == batch.results
        assert (batch.stats["plans"], len(batch)) == (1, 4)
        assert seen[3].records == {"alice": 1, "bob": 4}
        assert seen[3].names == ({} if getattr(many, "values", None) is WORDS else {"bob": "w3"})


def test_bad_records_are_named():
    with pytest.raises(wavegate.InputError, match="Bob's record 2"):
        MILLIONAIRES.run_each_local(1, wavegate.Records([2, 2.5]))
    with pytest.raises(wavegate.InputError, match="Bob has no records"):
        MILLIONAIRES.run_each_local(1, wavegate.Records([]))


@pytest.mark.parametrize(
    "values", ["12", Seq("AC"), SeqRecord(Seq("AC")), {"a": "AC"}, EDIT_DISTANCE]
)
def test_what_only_looks_like_records(values, distance):
    with pytest.raises(wavegate.UsageError, match="Records"):
        distance.simulate_each("A", wavegate.Records(values))


def test_records_that_are_not_marked_as_such(distance):
    assert [
        pair.outputs["bob"] for pair in distance.simulate_each("KITTEN", iter(WORDS))
    ] == DISTANCES
    with pytest.raises(wavegate.InputError, match=r"pathlib\.Path"):
        distance.simulate_each("A", str(EDIT_DISTANCE))
    with pytest.raises(wavegate.InputError, match="use Records"):
        distance.simulate_each("KITTEN", WORDS)


def test_two_parties_resume(distance, pair, tmp_path):
    files = {role: tmp_path / f"{role}.jsonl" for role in ("alice", "bob")}

    def run():
        options = {role: {"output": file, "resume": True} for role, file in files.items()}
        alice = pair.start_alice(distance.run_each_as, "KITTEN", peer_records=4, **options["alice"])
        bob = distance.run_each_as("bob", wavegate.Records(WORDS), link=pair.bob, **options["bob"])
        return len(alice.result(PATIENCE)), len(bob)

    assert run() == (4, 4)
    files["bob"].write_text("".join(files["bob"].read_text().splitlines(keepends=True)[:1]))
    assert run() == (0, 3)
    for role, file in files.items():
        lines = map(json.loads, file.read_text().splitlines())
        assert [line["outputs"][role] for line in lines] == DISTANCES


def test_the_peer_may_bring_one_record_unless_more_are_accepted(distance, pair):
    alice = pair.start_alice(distance.run_each_as, "KITTEN")
    with pytest.raises(wavegate.PeerError, match="Alice must agree with peer_records=4"):
        distance.run_each_as("bob", wavegate.Records(WORDS), link=pair.bob)
    with pytest.raises(wavegate.PeerError, match="Bob brings 4 records"):
        alice.result(PATIENCE)


def test_an_exception_stops_a_batch_and_frees_its_file(distance, tmp_path):
    def stop(done, total):
        raise ZeroDivisionError

    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            distance.run_each_local(
                ENDLESS, wavegate.Records([ENDLESS] * 2), output=tmp_path / "out", progress=stop
            )


def test_the_peer_hears_of_a_bad_record(pair):
    alice = pair.start_alice(MILLIONAIRES.run_each_as, 1)
    with pytest.raises(wavegate.InputError):
        MILLIONAIRES.run_each_as("bob", wavegate.Records([2, 1j]), link=pair.bob)
    with pytest.raises(wavegate.PeerError, match="its input is not valid"):
        alice.result(PATIENCE)


@pytest.mark.parametrize("garbler", ["alice", "bob"])
def test_a_prepared_batch_is_spent_in_parts(garbler, tmp_path):
    preparation = MILLIONAIRES.prepare_local(tmp_path / "prepared", pairs=3, garbler=garbler)
    assert preparation.stats[garbler]["bytes_sent"] > preparation.stats["table_bytes"]
    batch = preparation.run_each_local(5, wavegate.Records([4, 6]))
    assert [pair.outputs["alice"] for pair in batch] == [True, False]
    assert preparation.run_local(7, 2).alice is True
    with pytest.raises(wavegate.InputError):
        preparation.run_local(7, 2)
