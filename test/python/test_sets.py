import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq

import wavegate
from support import PATIENCE


def shared(alice, bob, **options):
    result = wavegate.intersect(alice, bob, reveal="items", **options)
    assert result.alice == result.bob
    return result.bob


@pytest.mark.parametrize(
    "given",
    [
        ["1", "22", "3"],
        {1, 22, 3},
        (b"1", 22, None, "3", float("nan"), ""),
        range(1, 23, 21),
        np.array([1, 22, 22]),
        np.array(["22", "1"]),
        pd.Series([1, None, 22]),
        pd.Series([1, None, 22], dtype="Int64"),
        pd.Series(["1", None, "22"]),
        wavegate.Input("1\n22\n", format="lines"),
    ],
)
def test_collections(given):
    assert shared(given, (str(number) for number in (22, 1, 5))) == ["1", "22"]


def test_the_default_is_a_count(tmp_path):
    (tmp_path / "ids").write_text("a\nb\n")
    seen = []
    result = wavegate.intersect(
        tmp_path / "ids", ["b", ">c"], progress=lambda *now: seen.append(now)
    )
    assert (result.alice, result.bob, result.stats["sizes"]) == (1, 1, {"alice": 2, "bob": 2})
    assert seen[-1] == (4, 4)
    assert wavegate.intersect([], ["a"], to="bob", pad_to=5).outputs == {"bob": 0}


def test_a_list_is_never_taken_for_a_file():
    for items in ([">a", "AC"], ["# a"], ["[1]"], ["##fileformat=VCFv4.2"]):
        assert shared(items, items) == items


def test_frames():
    alice = pd.DataFrame({"id": [1, None, 3], "day": ["x", "y", "z"]})
    bob = pd.DataFrame({"key": [3, None, 1], "day": ["z", "y", "q"]})
    assert shared(alice, bob, column={"alice": "id", "bob": "key"}) == ["1", "3"]
    columns = {"alice": ["id", "day"], "bob": ["key", "day"]}
    assert shared(alice.dropna(), bob.dropna(), column=columns) == ["3\tz"]
    rows = wavegate.intersect(alice, [3], column={"alice": "id"}, reveal="rows")
    assert (rows.alice, rows.headers) == (['3,"z"'], {"alice": '"id","day"'})


def test_a_frame_is_a_table():
    assert shared(pd.DataFrame({"id": ["a", "b"]}), ["a"]) == ["a"]
    dated = pd.DataFrame({"id": ["a", "b"], "born": pd.to_datetime(["1980-02-03", None])})
    assert shared(dated, ["1980-02-03", "NaT"], column={"alice": "born"}) == ["1980-02-03"]
    assert shared(dated[["born"]].astype("category"), ["1980-02-03"]) == ["1980-02-03"]
    timed = pd.DataFrame({"at": pd.to_datetime(["2000-01-02 00:00", "2000-01-02 10:30"])})
    assert shared(timed, timed.to_csv(index=False).splitlines()[1:]) == [
        "2000-01-02 00:00:00",
        "2000-01-02 10:30:00",
    ]
    with pytest.raises(wavegate.UsageError, match="needs column="):
        wavegate.intersect(dated, dated)


def test_sequences():
    assert shared("acgta", [Seq("GTA"), "CG"], kmers=3) == ["GTA"]
    assert shared(Seq("AAC"), "GTT", kmers=3, canonical=True) == ["AAC"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("ids.txt", "name a file with a pathlib.Path"),
        ({"a": 1}, "found a dict"),
        (["a", "b\nc"], r"\$\[1\]: an item cannot hold a line end"),
        ([1.5], "this is a float"),
        ([True], "this is a bool"),
        ([("a", 1)], "give a DataFrame"),
        (["a", b"\xff"], "UTF-8"),
        (["a", "b\u200b"], "U\\+200B"),
    ],
)
def test_what_is_no_set(given, cause):
    with pytest.raises(wavegate.InputError, match=cause):
        wavegate.intersect(given, ["a"])


def test_options_are_checked():
    with pytest.raises(wavegate.PeerError, match="peer_items=1001"):
        wavegate.intersect(["a"], range(1001))
    with pytest.raises(wavegate.UsageError, match="reveal takes"):
        wavegate.intersect([], [], reveal="all")
    with pytest.raises(wavegate.UsageError, match="canonical needs kmers"):
        wavegate.intersect([], [], canonical=True)
    with pytest.raises(TypeError, match="garbler"):
        wavegate.intersect([], [], garbler="bob")


def test_two_parties(pair):
    alice = pair.start_alice(wavegate.intersect_as, ["a", "b"], reveal="items")
    bob = wavegate.intersect_as("bob", ["b", "c"], link=pair.bob, reveal="items")
    assert (alice.result(PATIENCE).outputs, bob.outputs) == ({"alice": ["b"]}, {"bob": ["b"]})


def test_an_exception_from_progress_stops_both():
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wavegate.intersect([], [], pad_to=3_000_000, device="cpu", threads=1, progress=stop)
