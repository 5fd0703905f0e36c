"""Inputs and outputs."""

import gzip
import json
import math
import os
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord

import wavegate
from support import echo
from wavegate import Input, InputError, UsageError

TEXT = echo("Char[N]", "const N;")
NUMBERS = echo("Int<70>[N]", "const N;")
ROWS = echo("struct {Int<8> x, Boolean y}[2]")
DNA = echo("Dna[N]", 'import "std/bio.sfdl"; const N;')
TEXTS = echo("Char[N][M]", "const N; const M;")
FLOATS = echo("Float64[N]", "const N;")
GAPS = echo("Int<70>?[N]", "const N;")
TABLE = echo("struct {Digest<32> id, Decimal<32, 2>? cost, Char[<= 9]? note}[<= N]", "const N;")
CYCLE = []
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    ("program", "given", "expected"),
    [
        (echo("Boolean"), np.True_, True),
        (echo("UInt<64>"), np.uint64(2**64 - 1), 2**64 - 1),
        (echo("Int<8>"), np.array(-128), -128),
        (echo("Colour", "type Colour = enum {Red, Green};"), "Green", "Green"),
        (NUMBERS, (-(2**69), 2**69 - 1), [-(2**69), 2**69 - 1]),
        (NUMBERS, np.arange(6)[::-2], [5, 3, 1]),
        (NUMBERS, np.array([2**68, np.int8(1)], dtype=object), [2**68, 1]),
        (NUMBERS, np.array([]), []),
        (NUMBERS, np.array([], int), []),
        (NUMBERS, np.array([-(2**63), 258], ">i8"), [-(2**63), 258]),
        (NUMBERS, pd.Series([2**64 - 1, 0], dtype="u8"), [2**64 - 1, 0]),
        (echo("Int<70>?[2][2]"), [(1, 2**68), (math.nan, 4)], [[1, 2**68], [None, 4]]),
        (NUMBERS, b"\x00\xff", [0, 255]),
        (echo("Int<8>[2][3]"), np.array([[1, 2, 3], [4, 5, 6]]).T, [[1, 4], [2, 5], [3, 6]]),
        (ROWS, [{"y": True, "x": 1}] * 2, [{"x": 1, "y": True}] * 2),
        (ROWS, np.ones(2, dtype=[("y", "?"), ("x", "i1")]), [{"x": 1, "y": True}] * 2),
        (TEXT, Input(__file__, format="text"), __file__),
        (TEXT, Input(">a\nacgt\n", format="text"), ">a\nacgt\n"),
        (TEXT, Input(b">a\nacgt\n", format="text"), ">a\nacgt\n"),
        (TEXT, Input(">a\nac\ngt\n", format="fasta"), "ACGT"),
        (TEXT, Input(b">a\nA\n>b\nC", format="fasta", record="b"), "C"),
        (NUMBERS, Input("0\n5\n", format="csv", header=True), [5]),
        (NUMBERS, Input("0\n5\n", format="csv", header=False), [0, 5]),
        (TEXT, "kitten", "kitten"),
        (TEXT, b"ACGTACGT", "ACGTACGT"),
        (TEXT, Input(bytearray(b">a\nacgt\n"), format="fasta"), "ACGT"),
        (TEXTS, ["Anna", "John"], ["Anna", "John"]),
        (TEXTS, Input(["a.fa", "acgt"], format="text"), ["a.fa", "acgt"]),
        (DNA, "acgt", "ACGT"),
        (TEXT, '>é "x"\n', '>é "x"\n'),
        (TEXT, "", ""),
        (TEXT, b"\x1f\x8b\x00", [0x1F, 0x8B, 0]),
        (TEXT, np.array([b"a", b"C"]), "aC"),
        (TEXT, Seq("mkV*"), "MKV"),
        (TEXT, Seq(""), ""),
        (DNA, SeqRecord(MutableSeq("acgt"), id="private"), "ACGT"),
        (echo("Char[2][2]"), [Seq("ab"), SeqRecord(Seq("cd*"))], ["AB", "CD"]),
        (FLOATS, np.array([0.1, 2, -np.inf]), [0.1, 2.0, -math.inf]),
        (FLOATS, [10**301], [1e301]),
        (FLOATS, np.array([0.1], dtype="f4"), [float(np.float32(0.1))]),
        (GAPS, np.array([1, np.nan]), [1, None]),
        (GAPS, np.ma.array([1, 2], mask=[0, 1]), [1, None]),
        (GAPS, pd.Series([2**62 + 1, None], dtype="Int64"), [2**62 + 1, None]),
        (GAPS, [None, math.nan, 3], [None, None, 3]),
        (echo("Int<8>[2][2]"), pd.DataFrame([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (echo("Char[<= 3][2]"), [Seq("a"), Seq("cde")], ["A", "CDE"]),
        (echo("Char[4]", "filling '$';"), Input("ab", pad="$"), "ab$$"),
    ],
)
def test_a_value_comes_back(program, given, expected):
    assert program.simulate(given).outputs == {"bob": expected}


@pytest.mark.parametrize("sign", [1, -1])
def test_integers_pass_the_limit_on_decimal_digits(sign):
    value = sign * 7**7000
    result = echo("Int<20000>").run_local(value)
    assert result.bob - value == 0
    assert repr(result).startswith("Result(")


@pytest.mark.parametrize(
    ("program", "given", "message"),
    [
        (echo("Int<8>"), 128, "needs 9 bits"),
        (echo("Int<8>"), True, "expected an integer"),
        (echo("Int<8>"), 2.0, "without a fraction"),
        (NUMBERS, np.array([1.5]), "without a fraction"),
        (NUMBERS, np.array([2.0**53]), "without a fraction"),
        (NUMBERS, np.array([1j]), "complex128"),
        (FLOATS, [math.nan], "found null"),
        (echo("Decimal<32, 2>"), 0.1 + 0.2, "17 decimal places"),
        (TABLE, pd.DataFrame({"id": [1], "cost": [1]}), 'no column "note"'),
        (TABLE, pd.DataFrame({"id": [1, None], "cost": 1, "note": "a"}), "the key is missing"),
        (TABLE, pd.DataFrame({"id": ["1.0"], "cost": 1, "note": "a"}), "format='csv'"),
        (NUMBERS, np.array([1], dtype="datetime64[ns]"), "datetime64"),
        (NUMBERS, np.ma.array([1, 2], mask=[0, 1]), r"\$\[1\]: .* found null"),
        (NUMBERS, {1, 2}, "found a set"),
        (NUMBERS, CYCLE, "holds itself"),
        (NUMBERS, [1, Path("x")], r"\$\[1\].*Path"),
        # As files, these three would be a table or a text.
        (NUMBERS, 5, "expected a list"),
        (NUMBERS, "5", "expected a list"),
        (TEXT, 5, "expected a string"),
        (TEXT, "\ud800", "Alice's input"),
        (TEXT, Seq(";ACGT"), "no letter"),
        (TEXT, Seq("AC\n>GT"), "no letter"),
        (TEXT, Seq(None, length=4), "not defined"),
        (DNA, Seq("ACGN"), "'N'"),
        (ROWS, [{1: 2}], "must be strings"),
        (TEXT, __file__, "name of a file"),
        (TEXT, "mistyped.fasta", r"pathlib\.Path, or Input\(value, format='text'\)"),
        (TEXT, b"data/a.fa.gz", "name of a file"),
        (TEXT, {"alice": "a.fa"}, "name of a file"),
        (TEXT, ">a\nACGT\n", "format='fasta'.*format='text'"),
        (TEXT, {"alice": "@a\nACGT\n+\nIIII\n"}, "format='fastq'"),
        (TEXT, b">a\nACGT\n", "format='fasta'"),
        (TEXT, gzip.compress(b">a\nACGT\n"), "FASTA"),
        (TEXT, b"acgtacgt", "could be a sequence"),
        (TEXT, b"ACGT\nACGT\n", "could be a sequence"),
        (TEXT, b"ACGTACGT\n", "could be a sequence"),
        (TEXT, b">caf\xc3\xa9\nACGTACGT\n", "format='fasta'"),
        (TEXT, b"# c\n>a\nACGTACGT\n", "format='fasta'"),
        (TEXT, bytearray(b">a\nACGTACGT\n"), "format='fasta'"),
        (TEXT, ">a\nACGTACGT\n".encode("utf-16"), "format='fasta'"),
        (TEXT, b"# STOCKHOLM 1.0\na ACGT\n//\n", "Stockholm"),
        (TEXT, ">a\nACGT ACGT\n", "format='fasta'"),
        (TEXT, ">a\nACGT-ACGT\n", "format='fasta'"),
        (TEXTS, ["a.fa", "b.fa"], r"\$\[0\]: this could be the name of a file"),
        (TEXTS, [">a\nACGT", ">b\nACGT"], r"\$\[0\]: this could be a sequence"),
        (TEXTS, ["Jonathan", "acgtacgt"], r"\$\[1\]: this could be a sequence"),
        (TEXTS, ["ACGT", "acgt"], "could be a sequence"),
        (TEXT, "ACGT\n", "could be a sequence"),
        (TEXT, "acgtacgt", "could be a sequence"),
        (TEXT, "CLUSTAL W\n\na ACGT\n", "Clustal"),
        (NUMBERS, Input("0\n5\n", format="csv"), "header=True or header=False"),
        (TEXT, Path("absent\udcff.fa"), "absent"),
    ],
)
def test_a_bad_value_is_refused(program, given, message):
    with pytest.raises(InputError, match=message):
        program.simulate(given)


def test_decimals_and_floats_come_back_as_such():
    program = echo("struct {Decimal<128, 30> d, Decimal<8, 0> whole, Float64[2] f}")
    exact = Decimal("-1234567.000000000000000000000000000001")
    given = {"d": exact, "whole": 5, "f": [5e-324, "nan"]}
    [pair] = program.simulate_each(wavegate.Records([given]))
    for result in (program.simulate(given).bob, pair.outputs["bob"]):
        assert (result["d"], result["whole"], result["f"][0]) == (exact, 5, 5e-324)
        assert (type(result["whole"]), type(result["f"][0])) == (Decimal, float)
        assert math.isnan(result["f"][1])


def test_a_frame_is_read_as_a_table():
    frame = pd.DataFrame(
        {"other": 0, "Note": ['a,"b', None], "ID": [123.0, 7.0], "cost": [np.nan, 0.25]}
    )
    keys = ["0x" + sha256(key).hexdigest()[-8:] for key in (b"123", b"7")]
    assert TABLE.simulate(frame).bob == [
        {"id": keys[0], "cost": None, "note": 'a,"b'},
        {"id": keys[1], "cost": Decimal("0.25"), "note": None},
    ]


def test_several_fields_are_a_dict():
    program = wavegate.Program.from_text("""program P {
        type Input = struct {Int<8> alice_x, Int<8> alice_y};
        type Output = struct {Int<9> bob_sum, Int<9> bob_gap};
        function Output output(Input input) {
          output.bob_sum = input.alice_x + input.alice_y;
          output.bob_gap = input.alice_x - input.alice_y;
        }}""")
    result = program.simulate({"alice_x": 2, "alice_y": 5})
    assert (result.alice, result.bob) == (None, {"bob_sum": 7, "bob_gap": -3})
    with pytest.raises(InputError, match="give a dict"):
        program.simulate("2,5")
    with pytest.raises(InputError, match="takes no input"):
        program.simulate({"alice_x": 2, "alice_y": 5}, 1)
    with pytest.raises(UsageError, match="Alice has an input"):
        program.simulate()


def test_files_and_their_records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("-")
    path.write_bytes(gzip.compress(b">2\nac\n>b\ngt\n"))
    assert [TEXT.simulate(Input(path, record=r)).bob for r in ("b", 1, 2)] == ["GT", "AC", "GT"]
    with pytest.raises(InputError, match="record=NAME or record=NUMBER") as refusal:
        TEXT.simulate(path)
    assert "--" not in str(refusal.value).replace(str(tmp_path), "")
    for wrong in (
        Input("ac", record=1),
        Input(path, record=0),
        Input("ac", pad="$$"),
        Input("ac", header=True),
        Input(path, header="no"),
        Input(path, format="genbank"),
        Input([65], format="csv"),
    ):
        with pytest.raises(UsageError):
            TEXT.simulate(wrong)


def test_names_of_files_are_never_compared(distance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("genome").write_text(">a\nACGT\n")
    for wrong in ("genome", "b.fa", ">b\nACGA\n"):
        with pytest.raises(InputError, match="format='text'"):
            distance.run_local("ACGT", wrong)
        with pytest.raises(InputError, match=r"record 2.*format='text'"):
            distance.run_each_local("ACGT", wavegate.Records(["ACGT", wrong]))
    assert distance.run_local(Path("genome"), Input("genome", format="text")).bob == 6


def test_a_word_in_lower_case_does_not_meet_a_sequence(distance):
    with pytest.raises(InputError, match=r"format='fasta'.*format='text'"):
        distance.run_local("mkv", Seq("mkv"))
    assert distance.run_local(Input("mkv", format="fasta"), Seq("mkv")).bob == 0
    assert distance.run_local(Input("mkv", format="text"), Seq("mkv")).bob == 3


def test_a_sequence_within_a_value_counts_as_one():
    same = wavegate.Program.from_text("""program Same {
      type Input = struct {Char[3][1] alice, Char[3][1] bob};
      type Output = struct {Boolean bob};
      function Output output(Input input) { output.bob = input.alice == input.bob; }
    }""")
    with pytest.raises(InputError, match="other party's FASTA"):
        same.simulate(["mkv"], [Seq("mkv")])
    assert same.simulate(["MKV"], [Seq("mkv")]).bob is True
    assert same.simulate(["mkv"], ["mkv"]).bob is True
    assert same.simulate(Input(["mkv"], format="text"), [Seq("mkv")]).bob is False


def test_options_around_records_apply_to_each(distance):
    records = Input(wavegate.Records(["acgt", "AC.fa"]), format="text")
    assert [pair.outputs["bob"] for pair in distance.simulate_each("ACGT", records)] == [4, 3]


def test_random_bytes_are_no_sequence():
    data = np.random.default_rng(1).bytes(100_000)
    assert TEXT.simulate(data).bob == TEXT.simulate(Input(data, format="text")).bob


@pytest.mark.skipif("WAVEGATE_TEST_DATA" not in os.environ, reason="WAVEGATE_TEST_DATA is not set")
def test_real_records_give_the_known_distance(distance):
    folder = Path(os.environ["WAVEGATE_TEST_DATA"], "data/sequences")
    cases = json.loads((folder / "expected.json").read_text())
    case = next(c for c in cases if c["task"] == "edit_distance" and c["first"] == 200)
    alice, bob = (SeqIO.read(folder / case[party], "fasta")[:200] for party in ("alice", "bob"))
    assert distance.run_local(alice, bob).bob == case["expected"]


def test_a_length_gives_its_size_through_arithmetic():
    program = echo("Int<8>[2 * N + 1]", "const N;")
    assert program.simulate(np.arange(5)).outputs["bob"] == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match="no value of N gives that"):
        program.simulate([1, 2])
