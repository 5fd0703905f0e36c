"""Decimals against Python's fractions, and the other types and imports for real data."""

import json
import math
import random
from decimal import Decimal
from fractions import Fraction

import pytest
from Bio.Align import substitution_matrices

from harness import program, wavegate

ROW = "type Row = struct {Decimal<32, 2> a, Decimal<24, 4> b, Int<12> n};"


def rounded(mode, value, places):
    return Fraction(mode(value * 10**places), 10**places)


def quotient(a, b):
    return a / b if b else Fraction(0)


# Each result is stored in a Decimal<96, 8>.
EXPRESSIONS = {
    "a + b - n": lambda a, b, n: a + b - n,
    "a * b * 0.5 + 1e-8": lambda a, b, n: a * b / 2 + Fraction(1, 10**8),
    "-a * n + 2.5e3": lambda a, b, n: -a * n + 2500,
    "min(a, b, n) + max(abs(b), 0.25)": lambda a, b, n: min(a, b, n) + max(abs(b), Fraction(1, 4)),
    "a < b ? a : b == 0.5 ? n : 7.125": lambda a, b, n: a if a < b else n if b == 0.5 else 7.125,
    "round(a * b, 3)": lambda a, b, n: rounded(round, a * b, 3),
    "round(a)": lambda a, b, n: round(a),
    "floor(b, 1)": lambda a, b, n: rounded(math.floor, b, 1),
    "truncate(a / b, 5)": lambda a, b, n: rounded(math.trunc, quotient(a, b), 5),
    "round(b / a, 6)": lambda a, b, n: rounded(round, quotient(b, a), 6),
    "floor(b / n)": lambda a, b, n: math.floor(quotient(b, n)),
    "round(n / 8, 2)": lambda a, b, n: rounded(round, Fraction(n, 8), 2),
    "round(Float64(a) * 2, 2)": lambda a, b, n: 2 * a,
}


def exact_outputs(ended):
    assert ended.status == 0, ended.err
    return json.loads(ended.out, parse_float=Decimal)["outputs"]


def test_arithmetic_is_exact(write):
    draw = random.Random(1)

    def units(bits):
        limit = 2 ** (bits - 1)
        return draw.choice(
            [0, 50, -150, 250, 1250, -limit, limit - 1, draw.randrange(-limit, limit)]
        )

    rows = [(Decimal(units(32)) / 100, Decimal(units(24)) / 10**4, units(12)) for _ in range(300)]
    stores = "".join(f"output.bob[i][{k}] = {text};" for k, text in enumerate(EXPRESSIONS))
    source = program(
        "Row[N] alice",
        f"Decimal<96, 8>[{len(EXPRESSIONS)}][N] bob, Decimal<48, 4>[3] bob_all",
        f"""var Int<32> i; var Decimal<24, 4>[N] bs;
        for (i = 0 to N - 1) {{
          var Decimal<32, 2> a = input.alice[i].a; var Decimal<24, 4> b = input.alice[i].b;
          var Int<12> n = input.alice[i].n; bs[i] = b; {stores} }}
        output.bob_all[0] = sum(bs); output.bob_all[1] = min(bs);
        output.bob_all[2] = argmax(bs);""",
        "const N;" + ROW,
    )
    table = "[" + ",".join(f'{{"a": {a:f}, "b": {b:f}, "n": {n}}}' for a, b, n in rows) + "]"
    found = exact_outputs(wavegate("simulate", "--json", write(source), "--alice", write(table)))
    for (a, b, n), values in zip(rows, found["bob"]["bob"], strict=True):
        for (text, model), value in zip(EXPRESSIONS.items(), values, strict=True):
            assert Fraction(value) == model(Fraction(a), Fraction(b), n), (text, a, b, n)
    bs = [b for _, b, _ in rows]
    assert found["bob"]["bob_all"] == [sum(bs), min(bs), bs.index(max(bs))]


def test_decimals_and_floats_sort(write, inputs):
    source = program(
        "Decimal<16, 1>[4] alice, Float32[4] bob",
        "Decimal<16, 1>[4] alice, Float32[4] bob, UInt<8>[3] bob_at",
        """output.alice = sort(input.alice); output.bob = sort(input.bob);
        output.bob_at[0] = argMax(input.alice); output.bob_at[1] = argmin(input.bob);
        output.bob_at[2] = argMax(input.bob);""",
        'import "std/sort.sfdl";',
    )
    values = [0.5, -2.5, 30.0, -1.5]
    assert wavegate("simulate", "--json", write(source), *inputs(values, values)).outputs() == {
        "alice": sorted(values),
        "bob": {"bob": sorted(values), "bob_at": [2, 1, 2]},
    }


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("a = a * a;", "would lose decimal places"),
        ("a = 0.125;", "would lose decimal places"),
        ("n = a;", "would lose decimal places"),
        ("a = f;", "would lose decimal places"),
        ("a = a / 3;", "needs its number of places"),
        ("a = n / 3;", "divides whole numbers"),
        ("f = n / 3;", "divides whole numbers"),
        ("f = f + n / 3;", "divides whole numbers"),
        ("f = f + (1 + -(n / 2));", "divides whole numbers"),
        ("f = 1e309;", "too large or too small"),
        ("var Float64[2] fs; if (fs == fs) n = 1;", "cannot be compared as a whole"),
        ("f = n > 0 ? 1 / n : 0;", "divides whole numbers"),
        ("a = round(n / 7 * 100, 2);", "divides whole numbers"),
        ("var Int<8>? m; n = m;", "may be missing"),
        ("var Int<8>? m; m = 5;", "may be missing"),
        ("var Int<8>? m; if (m == 0) n = 1;", "may be missing"),
        ("var Boolean? m; if (m) n = 1;", "may be missing"),
        ("var UInt<1>[<= 3] m; n = m;", "is a bounded list"),
        ("var Digest<64> k; var Digest<32> l; if (k == l) n = 1;", "differ even for the same key"),
        ("a = a << 1;", "a whole number is needed"),
        ("f = f & 1;", "a whole number is needed"),
        ("if (f) n = 1;", "a whole number is needed"),
        ("n = ns[a];", "a whole number is needed"),
        ("a = (n < 3);", "'true' is -1"),
        ("ns = as;", "in different ways"),
        ("if (ns == as) n = 1;", "in different ways"),
        ("ns = n > 0 ? ns : as;", "in different ways"),
        ("f = sqrt(n);", "takes a float"),
        ("f = 1e999;", "at most 400 decimal places"),
    ],
)
def test_what_would_lose_a_fraction_is_refused(statement, message, write):
    declarations = """var Decimal<32, 2> a; var Int<32> n = input.alice; var Float64 f;
                      var Int<32>[2] ns; var Decimal<32, 2>[2] as;"""
    ended = wavegate(
        "inspect", write(program("Int<32> alice", "Int<8> bob", declarations + statement))
    )
    assert ended.status == 1
    assert message in ended.err


def test_a_constant_takes_a_fraction_if_its_type_does(write):
    source = write(
        program(
            "",
            "Decimal<16, 2> alice, Float64 bob",
            "output.alice = Rate; output.bob = Level;",
            "const Decimal<16, 2> Rate = 0.5; const Float64 Level = 5e-8; const Whole = 1;",
        )
    )

    def run(*defines):
        return wavegate("simulate", "--json", source, *(f"-D{each}" for each in defines))

    assert run().outputs() == {"alice": 0.5, "bob": 5e-8}
    assert run("Rate=-1.25", "Level=3").outputs() == {"alice": -1.25, "bob": 3}
    assert run("Rate=7", "Level=0.1").outputs() == {"alice": 7, "bob": 0.1}
    assert "not a value of type" in run("Rate=0.125").error(2)
    assert "not a value of type" in run("Rate=400").error(2)
    assert "declared a Decimal or a float" in run("Whole=0.5").error(2)


def test_generic_functions_take_bounded_lists_and_missing_values(write):
    source = program(
        "Decimal<16, 1>?[<= 5] alice",
        "Decimal<32, 1>? bob",
        "output.bob = total(input.alice);",
        """function Decimal<32, d>? total<w, d, k>(Decimal<w, d>?[<= k] values) {
             var Int<32> i;
             for (i = 0 to k - 1) if (values[i].present) total.value += values[i].value;
             total.present = values.length > 0;
           }""",
    )
    for given, total in [("[1.5, null, -4]", -2.5), ("[]", None)]:
        run = wavegate("simulate", "--json", write(source), "--alice", write(given))
        assert run.outputs() == {"bob": total}


def scoring(matrix_path, letters):
    return program(
        "Letter[N] alice",
        "Int<8>[N][N] bob",
        """var Int<32> i, j; for (i = 0 to N - 1) for (j = 0 to N - 1)
             output.bob[i][j] = Score[input.alice[i]][input.alice[j]];""",
        f"""const N; type Letter = alphabet "{letters}";
            import matrix "{matrix_path}" for Letter as Score;""",
    )


@pytest.mark.parametrize(
    ("name", "letters", "scored_as"),
    [("BLOSUM45", "WAUOJ*", "WACKX*"), ("NUC.4.4", "UGCARX", "TGCARN")],
)
def test_a_matrix_is_imported_for_any_alphabet(name, letters, scored_as, write):
    matrix = substitution_matrices.load(name)
    saved = write(format(matrix, "%i").replace("\n", "\r\n"))
    run = wavegate(
        "simulate", "--json", write(scoring(saved, letters)), "--alice", write(letters + "A")
    )
    assert run.outputs()["bob"] == [
        [matrix[a][b] for b in scored_as + "A"] for a in scored_as + "A"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" A C\nA 1 0\n", "ends before its last row"),
        (" A C\nA 1\nC 0 1\n", ":2: the row does not have one score"),
        (" A C\nA 1 0.5\nC 0 1\n", "not a whole number"),
        (" A G\nA 1 0\nG 0 1\n", "no row for 'C'"),
    ],
)
def test_a_bad_matrix_is_refused(text, message, write):
    ended = wavegate("inspect", "-DN=1", write(scoring(write(text), "AC")))
    assert ended.status == 1
    assert message in ended.err


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_of_the_library_gives_way(order, write):
    declarations = "".join(['import "std/bio.sfdl";', "type Protein = Int<8>;"][::order])
    source = program("Protein alice", "Protein bob", "output.bob = -input.alice;", declarations)
    assert wavegate("simulate", "--json", write(source), "--alice", write("5")).outputs() == {
        "bob": -5
    }
