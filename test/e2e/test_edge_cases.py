"""Small programs and circuits of the kinds that compilers of circuits get wrong."""

import itertools

import pytest

from harness import both, program, wavegate

ARITHMETIC = [
    # Alice's type and value, Bob's, the result's type, the code, and the result.
    *[
        (f"Int<{n}>", -1, "Int<8>", 0, f"Int<{n}>", "r = a + b;", -1)
        for n in (1, 7, 13, 31, 33, 65)
    ],
    ("Int<12>", -100, "Int<8>", 0, "Int<12>", "r = a >> 3;", -13),
    ("UInt<16>", 5, "Int<8>", 0, "UInt<16>", "r = a; r = ~r; r = r >> 12;", 15),
    ("UInt<16>", 0, "Int<8>", 0, "UInt<16>", "r = 5; r = ~r; r = r >> 12;", 15),
    ("Int<8>", 0, "Int<8>", 3, "Int<16>", "r = 200 >> b;", 25),
    ("Int<8>", 0, "Int<8>", 40, "Int<16>", "r = 200 >> b;", 0),
    ("Int<8>", 7, "Int<8>", 2, "Int<9>", "r = a / b;", 3),
    ("Int<8>", -7, "Int<8>", 2, "Int<9>", "r = a / b;", -3),
    ("Int<8>", -7, "Int<8>", 2, "Int<9>", "r = a % b;", -1),
    ("Int<8>", -128, "Int<8>", -1, "Int<9>", "r = a / b;", 128),
    ("Int<8>", 5, "Int<8>", 0, "Int<9>", "r = a / b;", 0),
    ("Int<8>", 5, "Int<8>", 3, "Boolean", "r = -(a > b) > -(a < b);", True),
    (
        *("Int<8>", 1, "Int<8>", 0, "Int<8>"),
        "var Int<8>[3] t; t[0] = 9; t[1] = a; t[2] = 4; r = t[0] + t[2];",
        13,
    ),
    ("Int<8>", 0, "UInt<2>", 2, "Int<8>", "const Int<8>[3] T = [5, 6, 7]; r = T[b];", 7),
    ("Int<8>", 0, "UInt<2>", 3, "Int<8>", "const Int<8>[3] T = [5, 6, 7]; r = T[b];", 0),
]


@pytest.mark.parametrize("case", ARITHMETIC, ids=lambda case: f"{case[4]} {case[5]}")
def test_arithmetic(case, either_way, inputs, write):
    hers, alice, his, bob, result, code, expected = case
    body = f"""var {hers} a = input.alice; var {his} b = input.bob; var {result} r;
               {code} output.alice = r; output.bob = r;"""
    source = program(f"{hers} alice, {his} bob", f"{result} alice, {result} bob", body)
    assert wavegate(*either_way, write(source), *inputs(alice, bob)).outputs() == both(expected)


@pytest.mark.parametrize(("alice", "bob"), [(0, 0), (1, 3), (2, 1), (3, 3)])
def test_the_rarer_bristol_gates(alice, bob, either_way, inputs, write):
    gates = ["4 2 0 1 2 3 4 5 MAND", "1 1 0 6 NOT", "1 1 3 7 EQW", "1 1 1 8 EQ"]
    circuit = write("\n".join(["4 9", "2 2 2", "1 5", "", *gates, ""]))
    expected = alice & bob | (~alice & 1) << 2 | (bob >> 1) << 3 | 1 << 4
    outputs = wavegate(*either_way, circuit, *inputs(alice, bob)).outputs()
    assert [int(value, 16) for value in outputs["bob"]] == [expected]


@pytest.mark.parametrize("form", ["bristol", "shdl"])
def test_an_exported_comparison_on_all_inputs(form, either_way, inputs, write, tmp_path):
    exported = tmp_path / "less.circuit"
    less = program(
        "Int<8> alice, Int<8> bob", "Boolean bob", "output.bob = input.alice < input.bob;"
    )
    options = ["--reveal-outputs"] if form == "bristol" else []
    assert wavegate("compile", write(less), "--emit", form, *options, "-o", exported).status == 0
    source = program(
        "Int<8>[256] alice, Int<8>[256] bob",
        "UInt<1>[256][256] bob",
        """grid g[i = 0 to 255][j = 0 to 255] {
             wire UInt<1> below;
             slot { below = less(input.alice[i], input.bob[j]) & 1; }
           }
           var Int<16> a, b;
           for (a = 0 to 255) for (b = 0 to 255) output.bob[a][b] = g[a][b].below;""",
        f'import circuit "{exported}" as less;',
    )
    numbers = list(range(-128, 128))
    rows = wavegate(*either_way, write(source), *inputs(numbers, numbers)).outputs()["bob"]
    expected = [int(a < b) for a, b in itertools.product(numbers, repeat=2)]
    assert list(itertools.chain(*rows)) == expected
