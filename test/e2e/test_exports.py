"""An exported circuit gives the same values to the same parties, or is refused."""

import subprocess
import sys

import pytest

from harness import DATA, EDIT_DISTANCE, MILLIONAIRES, both, program, wavegate

TYPES = """type Colour = enum {Red, Green, Blue};
           type Base = alphabet "AC/]";
           type Row = struct {Colour colour, UInt<3> count, Base base};"""


@pytest.fixture
def export(write, tmp_path):
    def run(text, form, *options):
        out = tmp_path / "out.circuit"
        ended = wavegate("compile", write(text), "--emit", form, "-o", out, *options)
        assert ended.status == 0, ended.err
        return out

    return run


def swap(kind):
    fields = f"{kind} alice, {kind} bob"
    return program(fields, fields, "output.alice = input.bob; output.bob = input.alice;", TYPES)


@pytest.mark.parametrize(
    ("kind", "alice", "bob", "invalid"),
    [
        ("UInt<16>", 40000, 65535, -1),
        ("UInt<1>", 1, 0, -1),
        ("Int<1>", -1, 0, 1),
        ("Int<16>", -25536, 7, 40000),
        ("Boolean", True, False, 2),
        ("Char[3]", "abc", "x z", "abcd"),
        ("Base[4]", "AC/]", "]]AA", "ACGT"),
        ("Colour", "Blue", "Red", "Pink"),
        (
            "Row[2]",
            [{"colour": "Blue", "count": 7, "base": "]"}] * 2,
            [{"colour": "Green", "count": 4, "base": "C"}] * 2,
            [{"colour": "Green", "count": 8, "base": "C"}] * 2,
        ),
    ],
)
def test_shdl_keeps_every_type(kind, alice, bob, invalid, export, inputs, tmp_path):
    circuit = export(swap(kind), "shdl")
    again = tmp_path / "again.circuit"
    assert wavegate("compile", circuit, "--emit=shdl", "-o", again).status == 0
    outputs = wavegate("simulate", "--json", again, *inputs(alice, bob)).outputs()
    assert repr(outputs) == repr({"alice": bob, "bob": alice})
    wavegate("simulate", circuit, *inputs(invalid, bob)).error(1)


@pytest.mark.skipif(DATA is None, reason="WAVEGATE_TEST_DATA is not set")
def test_another_evaluator_reads_the_same_files(export):
    circuit = export(swap("UInt<16>"), "shdl")
    evaluator = [sys.executable, DATA.parent / "reference/shdl_eval.py"]
    files = [circuit, circuit.with_suffix(".fmt")]
    printed = subprocess.check_output([*evaluator, *files, "input.alice=40000", "input.bob=5"])
    assert printed.split() == [b"output.alice", b"5", b"output.bob", b"40000"]


def test_an_imported_export_stays_unsigned(export, inputs, write):
    body = "output.bob = input.alice;"
    circuit = export(program("UInt<16> alice", "UInt<16> bob", body), "shdl")
    source = program(
        "UInt<16> alice, Boolean bob",
        "Int<32> bob",
        "output.bob = same(input.alice);",
        f'import circuit "{circuit}" as same;',
    )
    ended = wavegate("simulate", "--json", write(source), *inputs(40000, True))
    assert ended.outputs() == {"bob": 40000}


def test_bristol_through_shdl_stays_unsigned(export, inputs):
    circuit = export("2 4\n2 1 1\n1 2\n\n2 1 0 1 2 AND\n2 1 0 1 3 OR\n", "shdl")
    assert wavegate("simulate", "--json", circuit, *inputs(1, 0)).outputs() == both(["0x2"])


def test_a_format_file_left_from_another_export_is_refused(export, inputs, write):
    def telling(party):
        body = f"output.{party} = input.alice + input.bob;"
        return program("Int<8> alice, Int<8> bob", f"Int<9> {party}", body)

    circuit = export(telling("bob"), "shdl")
    circuit.write_text(wavegate("compile", write(telling("alice")), "--emit=shdl").out)
    assert "has no such port" in wavegate("simulate", circuit, *inputs(1, 2)).error(1)


def test_two_format_files_must_agree(export, inputs, tmp_path):
    circuit = export(swap("Int<8>"), "shdl")
    ports = (tmp_path / "out.fmt").read_text()
    (tmp_path / "out.circuit.fmt").write_text(ports)
    assert wavegate("simulate", circuit, *inputs(1, 2)).status == 0
    (tmp_path / "out.circuit.fmt").write_text(ports.replace("Bob output", "Alice output"))
    assert "either could be" in wavegate("simulate", circuit, *inputs(1, 2)).error(1)


@pytest.mark.parametrize(
    ("outputs", "body", "revealed"),
    [
        ("Int<8> alice, Int<8> bob", "output.alice = 1; output.bob = input.bob;", ["0x01", "0x02"]),
        ("Int<8> alice", "output.alice = input.bob;", ["0x02"]),
        ("Int<8> bob", "output.bob = input.alice;", ["0x07"]),
    ],
)
def test_bristol_reveals_outputs_only_when_told_to(outputs, body, revealed, export, inputs, write):
    text = program("Int<8> alice, Int<8> bob", outputs, body)
    assert "--reveal-outputs" in wavegate("compile", write(text), "--emit=bristol").error(2)
    circuit = export(text, "bristol", "--reveal-outputs")
    assert wavegate("simulate", "--json", circuit, *inputs(7, 2)).outputs() == both(revealed)


@pytest.mark.parametrize("form", ["plan", "shdl"])
def test_nor_from_a_compiled_source(form, export):
    compiled = export(MILLIONAIRES.read_text(), form)
    assert "--reveal-outputs" in wavegate("compile", compiled, "--emit=bristol").error(2)


def test_one_output_for_both_needs_no_leave():
    assert wavegate("compile", EDIT_DISTANCE, "-DN=3", "-DM=3", "--emit=bristol").status == 0


def test_bob_s_input_stays_his_when_alice_has_none(export, write):
    body = "output.alice = ~input.bob; output.bob = output.alice;"
    circuit = export(program("Int<4> bob", "Int<4> alice, Int<4> bob", body), "bristol")
    circuit = export(circuit.read_text(), "bristol")
    ended = wavegate("simulate", "--json", circuit, "--bob", write("5"))
    assert ended.outputs() == both(["0xa", "0xa"])


def test_bristol_values_of_any_width_read_back(export, inputs):
    body = "output.bob = input.alice; output.bob[1] = input.alice[1] ^ input.bob;"
    text = program("UInt<40000>[2] alice, UInt<40000> bob", "UInt<40000>[2] bob", body)
    bristol = export(text, "bristol", "--reveal-outputs")
    alice, bob = 3**50470, 5**17000
    for form in ("plan", "shdl"):
        assert wavegate("compile", bristol, "--emit", form, "-o", bristol.parent / form).status == 0
    for source in (bristol, bristol.parent / "plan", bristol.parent / "shdl"):
        outputs = wavegate("simulate", "--json", source, *inputs(hex(alice), hex(bob))).outputs()
        assert outputs == both([f"0x{alice ^ bob << 40000:020000x}"])
    for too_wide in (hex(1 << 80000), "1" + "0" * 24083, "9" * 10**6):
        assert "UInt<80000>" in wavegate("simulate", bristol, *inputs(too_wide, 0)).error(1)
