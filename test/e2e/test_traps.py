"""A program that would surprise its reader is refused, and its right twin is not."""

import json
import resource

import pytest

from harness import IS_SANITIZED, program, wavegate

DNA = 'type Dna = alphabet "ACGT";'


def refused(*arguments):
    ended = wavegate(*arguments)
    assert (ended.status, ended.out) == (1, ""), ended.err
    assert "help: " in ended.err
    return ended.err


def over(numbers, body, result="Int<32>", declarations=""):
    """Alice has the array `a`, and Bob gets `r`."""
    body = f"var {numbers} a = input.alice; var {result} r; {body} output.bob = r;"
    return program(f"{numbers} alice", f"{result} bob", body, declarations)


def four(body, result="Int<32>", declarations=""):
    return over("Int<8>[4]", f"var Int<16> i; {body}", result, declarations)


WIDE = "function Int<32> first(Int<16>[4] x) { first = x[0]; }"
POINTS = "type P = struct {Int<8> x, Int<8> y}; type Q = struct {Int<8> y, Int<8> x};"
ENUMS = "type Colour = enum {Red, Green}; type Pet = enum {Cat, Dog};"
STEPS = "grid g[k = 0 to 3] { wire Int<32> p, x; slot { p = k > 0 ? g[k - 1].p + 2 : 0; %s } }"

# The program, a part of its error, and what Fairplay's meaning makes of [1, 2, 3, 4].
FAIRPLAY = {
    "a Boolean as a number": (four("for (i = 0 to 3) r = r + (a[i] == a[i]);"), "'true' is -1", -4),
    "a Boolean beside a zero": (four("r = a[0] > 0 ? a[1] > 0 : 0;"), "'true' is -1", -1),
    "a Boolean constant": (four("r = K;", declarations="const Int<8> K = 1 < 2;"), "is -1", -1),
    "mixed levels": (four("r = a[3] | a[0] & 1;"), "share one level", 1),
    "a loose complement": (four("r = ~a[0] + a[1];"), "is looser", -4),
    "a comparison under a mask": (four("if (a[1] & 1 == 0) r = 1;"), "'(a[1] & 1) == 0'", 0),
    "a mask after a comparison": (four("if (0 != a[3] & 2) r = 1;"), "'0 != (a[3] & 2)'", 1),
    "a chain": (four("if (0 < a[3] < 2) r = 1;"), "write '0 < a[3] && a[3] < 2'", 1),
    "a choice of truths": (four("r = a[0] == 1 ? true : 0;"), "'((a[0] == 1 ? true : 0) ? 1", -1),
    "a flag": (four("r = a[1] & 2;", "Boolean"), "'(a[1] & 2) != 0'", False),
    "a flag as an argument": (
        four("r = f(a[1] & (1 << a[0]));", declarations="function Int<8> f(Boolean c) { f = -c; }"),
        "only the lowest",
        0,
    ),
    "a loop down": (four("for (i = 3 to 2) r = r + a[i];"), "'3 downto 2'", 0),
    "a loop down from a constant": (
        four("for (i = K - 1 to 0) r = r + a[i];", declarations="const K = 4;"),
        "only counts up",
        0,
    ),
    "the order of structs": (
        four("var P p, q; p.x = 1; q.y = 1; r = -(p < q);", declarations=POINTS),
        "counts most",
        1,
    ),
    "a member of another enum": (
        four("var Colour c = Red; r = -(c == Cat);", declarations=ENUMS),
        "paired by their numbers",
        1,
    ),
    "another enum": (four("r = Green;", "Pet", ENUMS), "paired by their numbers", "Dog"),
    "a divisor of zero": (four("r = a[3] / K;", declarations="const K = 0;"), "divisor is 0", 0),
    "a counter as a divisor": (four("for (i = 0 to 1) r = r + a[3] % i;"), "divisor is 0", 4),
    "a constant over zero": (four("r = K;", declarations="const K = 5 / 0;"), "divisor is 0", 0),
    "an index from a wire": (four(STEPS % "x = a[p];" + "r = sum(g[*].x);"), "on no input", 4),
    "an index from a wire, later": (four(STEPS % "" + "r = a[g[3].p];"), "on no input", 0),
    "a narrow counter": (
        four("var Int<8> k; for (k = 1 to 200) r = r + k;"),
        "'Int<8>', which cannot hold 200",
        1412,
    ),
    "a counter with no sign": (four("var UInt<8> k; for (k = -1 to 0) r = r + k;"), "hold -1", 255),
    "a changed counter": (four("for (i = 0 to 3) { r = r + a[i]; i = 3; }"), "counts a loop", 10),
    "a hidden variable": (
        four("var Int<8> K; K = a[0]; r = K;", declarations="const K = 5;"),
        "hides this variable",
        5,
    ),
    "a constant twice": (four("r = K;", declarations="const K = 1; const K = 2;"), "already", 2),
    "a type twice": (
        four("var T x = 9; r = x;", declarations="type T = Int<8>; type T = Int<3>;"),
        "already",
        1,
    ),
    "a member twice": (
        four("r = B;", declarations="type E = enum {A, B}; type F = enum {B, C};"),
        "already",
        0,
    ),
    "code after the end": (four("r = 1;") + " output.bob = 2; }", "closing brace", 1),
    "wider elements": (four("r = a;", "Int<16>[4]"), "bit by bit", [513, 1027, 0, 0]),
    "a wider parameter": (four("r = first(a);", declarations=WIDE), "bit by bit", 513),
    "a shorter array": (four("r = a;", "Int<8>[2]"), "bit by bit", [1, 2]),
    "a longer array": (four("a[3] = -4; r = a;", "Int<8>[5]"), "bit by bit", [1, 2, 3, -4, -1]),
    "another order of lengths": (
        four("var Int<8>[1][2][2] x = a; var Int<8>[4][1] y = x; r = y[0][3];"),
        "bit by bit",
        4,
    ),
    "through an operator": (four("r = a | a;", "Int<16>[4]"), "bit by bit", [513, 1027, 0, 0]),
    "unlike operands": (
        four("var Int<16>[2] b; b[0] = 513; b[1] = 1027; r = -(a == b);"),
        "paired",
        1,
    ),
    "moved fields": (
        four("var P p; p.x = 1; var Q q = p; r = q.x;", declarations=POINTS),
        "the field 'x' in different places",
        0,
    ),
    "an array as its element": (four("r = a;", "Int<8>"), "only the first bits", 1),
    "a number for every element": (four("r = 9;", "Int<8>[2]"), "only the first", [9, 0]),
    "a sum of arrays": (four("a[0] = -1; r = a + a;", "Int<8>[4]"), "one number", [-2, 5, 6, 8]),
    "a read past the end": (four("for (i = 0 to 4) r = r + a[i];"), "has no element 4", 10),
    "a read before the start": (four("for (i = 0 to 3) r = r + a[i - 1];"), "no element -1", 6),
    "a write past the end": (four("r[2] = 1;", "Int<8>[2]"), "has no element 2", [0, 0]),
    "an index under a secret condition": (four("if (a[0] > 0) r = a[4];"), "no element 4", 0),
    "an index in a slot": (
        four("grid g[k = 0 to 4] { wire Int<8> x; slot { x = a[k]; } } r = sum(g[*].x);"),
        "has no element 4 at g[4]",
        10,
    ),
    "an index that is not affine": (
        four("grid g[k = 0 to 99] { wire Int<8> x; slot { x = a[k * k % 5]; } } r = g[1].x;"),
        "has no element 4 at g[2]",
        2,
    ),
    "an index in a rolled loop": (
        four(
            """grid g[k = 0 to 20] { wire Int<16> x; slot { for (n = 0 to k) x = x + a[n]; } }
               r = g[20].x;"""
        ),
        "has no element 4 at g[4]",
        10,
    ),
}


@pytest.mark.parametrize("name", FAIRPLAY)
def test_fairplays_meaning_must_be_asked_for(name, write):
    source, cause, meaning = FAIRPLAY[name]
    command = ["simulate", "--json", write(source), "--alice", write("[1, 2, 3, 4]")]
    error = refused(*command)
    assert cause in error
    assert "--fairplay" in error
    assert wavegate(*command, "--fairplay").outputs() == {"bob": meaning}


def looping(loops, declarations=""):
    """Alice's array has the length N, and Bob gets the number of passes."""
    body = f"var Int<16> i, j; {loops} r = r + 1;"
    return over("Int<8>[N]", body, declarations=f"const N; {declarations}")


PASSES = """function Int<8> passes(Int<8> first, Int<8> last) {
  var Int<8> k;
  for (k = first to last) passes = passes + 1;
}"""
IN_SLOT = "grid g[k = 0 to N] { wire Int<8> x; slot { %s x = x + 1; } } r = sum(g[*].x) - 1;"
TERMS = "const Low = 1; const High = 5; const Int<8>[2] Weight = [2, 3];" + PASSES


@pytest.mark.parametrize(
    "loops",
    [
        "for (i = N to 2)",
        "for (i = N - 1 to Low)",
        "for (i = High to Low)",
        "for (i = 7 to Low)",
        "for (i = High to Low - 1)",
        "for (i = High + 1 to Low)",
        "const Next = High - 1; for (i = High to Next)",
        "for (i = N to High - 1)",
        "for (i = 0 to N - 1) for (j = i - 1 to 1)",
        "for (i = N - 1 to N - 3)",
        "for (i = N - 1 to N - High)",
        "for (i = N - 1 to N / 2)",
        "for (i = Low to -Low)",
        "for (i = 0 to N - 1) for (j = i to 1)",
        "for (i = 0 to N - 1) for (j = i + 1 to 1)",
        "for (i = 0 to N - 1) for (j = i + 1 to i)",
        "for (i = 0 to N - 1) for (j = N - 1 to i)",
        "for (i = 0 to N - 1) for (j = N - 1 to i + 1)",
        "for (i = 0 to 1) for (j = N to Weight[i])",
        "r = passes(1, 3); r = r + passes(N, 3);",
        "grid g[k = N to 1] { wire Int<8> x; slot { x = 1; } } r = sum(g[*].x);",
        IN_SLOT % "" + "r = max(g[N to N - 3].x);",
        IN_SLOT % "if (k > 0) x = max(g[k - 1 to 0].x);",
        IN_SLOT % "for (n = k to 1)",
        IN_SLOT % "for (n = N to k)",
        IN_SLOT % "for (n = N to Weight[k & 1])",
    ],
)
@pytest.mark.parametrize("size", ["-DN=8", "--max=N=8"])
def test_a_loop_that_would_count_down_is_refused(loops, size, write):
    command = ["inspect", write(looping(loops, TERMS)), size]
    assert "only counts up" in refused(*command)
    assert wavegate(*command, "--fairplay").status == 0


def span(first, last):
    return max(last - first + 1, 0)


@pytest.mark.parametrize(
    ("loops", "passes"),
    [
        ("for (i = 1 to N - 1)", lambda n: span(1, n - 1)),
        ("for (i = Low to N - 1)", lambda n: span(1, n - 1)),
        ("for (i = High to N)", lambda n: span(5, n)),
        ("for (i = 0 to N - High)", lambda n: span(0, n - 5)),
        ("const Last = N - 1; for (i = 2 to Last)", lambda n: span(2, n - 1)),
        ("const Last = N - 1; for (i = High to Last - 1)", lambda n: span(5, n - 2)),
        ("const Last = N - 1; for (i = High to Last)", lambda n: span(5, n - 1)),
        ("const Count = 1; for (i = Low to Count - 1)", lambda n: 0),
        ("for (i = N to 7)", lambda n: span(n, 7)),
        ("for (i = N + 1 to 2 * N - 1)", lambda n: span(n + 1, 2 * n - 1)),
        ("if (N <= 2) for (i = N to 2)", lambda n: span(n, 2)),
        ("for (i = 0 to N - 1) for (j = i + 1 to N - 1)", lambda n: n * (n - 1) // 2),
        ("for (i = 0 to N - 1) for (j = 1 to i - 1)", lambda n: sum(range(n - 1))),
        ("for (i = 0 to 3) for (j = i + 2 to 3)", lambda n: 3),
        ("for (i = 0 to 4) for (j = 3 to i)", lambda n: 3),
        ("for (i = 0 to 9) for (j = i to 3)", lambda n: 10),
        ("r = passes(1, N - 1) - 1;", lambda n: span(1, n - 1)),
        (IN_SLOT % "for (n = k + 2 to N)", lambda n: sum(range(n))),
    ],
)
def test_a_loop_may_be_meant_to_be_empty(loops, passes, write):
    command = ["simulate", "--json", write(looping(loops, TERMS))]
    for n, options in (0, []), (1, []), (8, []), (0, ["--max=N=8"]):
        run = wavegate(*command, *options, "--alice", write(str([0] * n)))
        assert run.outputs() == {"bob": passes(n)}


@pytest.mark.parametrize(
    "code", ["r = x / N;", "r = x % N;", IN_SLOT.replace("%s x = x + 1;", "x = 9 / N;")]
)
def test_a_size_of_zero_is_no_divisor(code, write, tmp_path):
    source = write(over("Int<8>[N]", f"var Int<8> x = 9; {code}", declarations="const N;"))
    none = ["--alice", write("[]")]
    assert "divisor is 0" in refused("simulate", source, *none)
    assert wavegate("compile", source, "--max=N=8", "-o", tmp_path / "plan").status == 0
    for command in [source, "--max=N=8"], [tmp_path / "plan"]:
        assert "not to be 0" in wavegate("simulate", *command, *none).error(1)
        assert wavegate("simulate", *command, "--alice", write("[1, 2]")).status == 0


def test_a_field_for_neither_party(inputs, write):
    body = "output.Alice = input.alice; output.bob = true;"
    source = write(program("Int<32> alice, Int<8> bob", "Int<32> Alice, Boolean bob", body))
    assert "'Alice' is named for neither party" in refused(
        "compile", source, "-o", f"{source}.plan"
    )
    outputs = wavegate("simulate", "--json", "--fairplay", source, *inputs(7, 0)).outputs()
    assert outputs == {"bob": {"Alice": 7, "bob": True}}


def test_a_parameter_that_is_not_named_input(inputs, write):
    text = program("Int<8> alice, Int<8> bob", "Int<8> bob", "output.bob = in.alice;")
    source = write(text.replace("Input input", "Input in"))
    assert "every input would be Bob's" in refused("simulate", source, *inputs(1, 2))


def letters(body, declarations=""):
    return over("Dna[4]", f"var Int<8> i; {body}", declarations=DNA + declarations)


def counted(length):
    return letters(f"var UInt<8>[{length}] n; for (i = 0 to 3) n[a[i]] = n[a[i]] + 1; r = n['A'];")


def in_grid(wires, code, result="g[9].x"):
    return over(
        "UInt<8>[10]",
        f"""grid g[i = 0 to 9] {{ wire {wires}; slot when (i == 0) {{}} slot {{ {code} }} }}
            r = {result};""",
    )


def two_alphabets(body):
    """Of Alice's letters, `b` has the first in another alphabet."""
    functions = """type Back = alphabet "TGCA"; type Counts = Int<8>[4];
      function Counts count(Dna x) { var Counts n; n[x] = 1; count = n; }
      function Int<8> atDna(Counts n, Dna x) { atDna = n[x]; }
      function Int<8> atBack(Counts n, Back x) { atBack = n[x]; }
      function Int<8> at(Counts n, UInt<8> k) { at = n[k]; }
      function T same<T>(T x) { same = x; }
      function Counts none() {}"""
    return letters(f"var Back b = 3 - a[0] + 0; var Counts n, m; {body}", functions)


MIXED_INDICES = [
    "n[a[0]] = 1; r = atBack(n, b);",
    "r = atDna(n, a[0]) + atBack(n, b);",
    "r = count(a[0])[b];",
    "r = atBack(same(same(count(a[0]))), b);",
    "n[a[0]] = 1; m = a[1] == a[2] ? n : none(); r = m[b];",
    "var UInt<8>[4] u = count(a[0]); r = u[b];",
    "var struct {Counts p, Counts q} s; s.q = count(a[0]); r = atBack(same(s).q, b);",
    "var Counts[2] rows; rows[1] = count(a[0]); for (i = 0 to 1) r = r + atBack(rows[i], b);",
    "grid g[k = 0 to 1] { wire Counts w; slot { w = count(a[k]); } } r = atBack(g[1].w, b);",
    "n[a[0]] = 1; for (i = 0 to 3) m[i] = n[i]; r = m[b];",
    "n[a[0]] = 1; for (i = 0 to 3) m[i] = m[i] + 2 * n[i]; r = m[b];",
    "var UInt<8> k = a[0]; n[k] = 1; r = n[b];",
    "r = at(count(a[0]), b);",
    "var UInt<8> k = a[0]; if (k == 'C') r = 1;",
    "var UInt<8> k = a[0]; if (b != k) r = 1;",
]


@pytest.mark.parametrize("body", MIXED_INDICES)
def test_an_array_keeps_its_alphabet_wherever_it_goes(body, write):
    assert "different codes" in refused("inspect", write(two_alphabets(body)))


@pytest.mark.parametrize(
    "body",
    [
        "n = count(a[0]); m[b] = 1; r = atDna(same(n), a[0]) + atBack(same(m), b);",
        "n = none(); m = none(); n[a[0]] = 1; m[b] = 1; r = n[a[0]] + m[b];",
        "n[a[0]] = 1; for (i = 0 to 3) m[i] = n[3 - i]; r = n[a[0]] + m[b];",
        "var UInt<8> k = a[0]; if (k == a[0]) r = 2;",
        "n[a[0]] = 1; m[b] = 1; r = at(n, a[0]) + at(m, b);",
        "var UInt<8> k = a[0]; n[k] = 1; k = b; m[k] = 1; r = n[a[0]] + m[b];",
        "var Counts[2] s; s[0] = count(a[0]); s[1][b] = 1; r = s[0][a[0]] + atBack(s[1], b);",
        """var struct {Counts p, Counts q} s; s.p = count(a[0]); s.q[b] = 1;
           s = same(s); r = atDna(s.p, a[0]) + atBack(s.q, b);""",
    ],
)
def test_arrays_of_two_alphabets_may_share_functions(body, write):
    run = wavegate("simulate", "--json", write(two_alphabets(body)), "--alice", write("CATG"))
    assert run.outputs() == {"bob": 2}


HOLDERS = """type Pair = struct {Int<32> secret, Int<32>[2] known};
  function Int<8> scaled(Int<32>[2] v) { scaled = %d * v[1]; }
  function Int<8> ofPair(Pair s) { ofPair = scaled(s.known); }"""


@pytest.mark.parametrize(
    "code",
    [
        "x = scaled(s.known);",
        "x = ofPair(s);",
        "if (k > 0) x = ofPair(g[k - 1].s);",
        "var Pair[2] t; t[1] = s; x = ofPair(t[k & 1]);",
        "for (n = 0 to 299) x = max(x, ofPair(s) + (a[0] > n ? 0 : -1));",
    ],
)
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_public_wire_must_fit_within_any_argument(code, is_imported, write):
    def source(factor):
        functions = HOLDERS % factor
        body = f"""grid g[k = 0 to 3] {{
            wire Pair s; wire Int<32> x;
            slot {{ s.secret = a[k]; s.known[1] = 2 * k; {code} }}
          }}
          r = g[3].x;"""
        return write(
            four(body, declarations=f'import "{write(functions)}";' if is_imported else functions)
        )

    assert "fit in 8 signed bits" in refused("inspect", source(100))
    run = wavegate("simulate", "--json", source(10), "--alice", write("[1, 2, 3, 4]"))
    assert run.outputs() == {"bob": 40 if "k - 1" in code else 60}


CARRIED = (
    STEPS % ""
    + """var Int<32>[2] kept; kept[1] = g[3].p;
  grid e[k = 0 to 1] { wire Int<32> x; slot { x = %s; } } r = e[1].x;"""
)

NOT_IN_FAIRPLAY = {
    "letters against a table": (
        letters("r = -(a == T);", 'const Char[4] T = "ACGT";'),
        "different codes",
    ),
    "letters in another order": (letters('var alphabet "TGCA"[4] b = a;'), "different codes"),
    "a letter that is lost": (letters('var alphabet "AC" b = a[0];'), "lacks"),
    "a character as an index": (counted(4), "a character is its byte: 65"),
    "a character as an index of a long array": (counted(256), "different codes"),
    "a table for another alphabet": (
        letters("r = Blosum62Scores[a[0]][a[1]];").replace(DNA, 'import "std/bio.sfdl";'),
        "different codes",
    ),
    "a byte as an index": (over("Char[4]", "var Int<8>[4] n; r = n[a[0]];"), "does not reach 'Z'"),
    "two alphabets in one array": (
        letters('var alphabet "TGCA" b; var Int<8>[4] n; n[a[0]] = 1; r = n[b];'),
        "different codes",
    ),
    "letters against bytes": (
        letters("r = -(a[0] == T[i]);", "const UInt<8>[2] T = ['A', 'C'];"),
        "a letter as its byte",
    ),
    "a byte as a letter": (letters("a[0] = K;", "const UInt<8> K = 'G';"), "a letter as its byte"),
    "the order of text": (letters("r = -(a < a);"), "its last letter first"),
    "an unsigned complement": (in_grid("Int<16> x", "x = ~a[i];"), "makes this unsigned value"),
    "a constant that wraps": (four("", declarations="const Int<8> K = 200;"), "become -56"),
    "a generic literal": (
        four("r = same(a[0], 300);", declarations="function T same<T>(T x, Int<8> y) {}"),
        "become 44",
    ),
    "a constant past a table": (
        four("", declarations="const Int<8>[2] T = [1, 2]; const K = T[2];"),
        "no element 2",
    ),
    "a sum of Booleans": (in_grid("Boolean x", "x = a[i] > 0;", "sum(g[*].x)"), "is negative"),
    "the greatest Boolean": (in_grid("Boolean x", "x = a[i] > 0;", "-max(g[*].x)"), "less than"),
    "a growing wire": (in_grid("UInt<8> x", "x = g[i - 1].x + a[i];"), "may not fit"),
    "a count under a condition": (
        in_grid("UInt<3> x", "x = g[i - 1].x; if (a[i] > 0) x = x + 1;"),
        "may not fit",
    ),
    "a difference": (in_grid("UInt<8> x", "x = a[i] - a[i - 1];"), "make the type signed"),
    "a wrong guard": (in_grid("UInt<8> x", "if (a[i] <= a[0]) x = a[i] - a[0];"), "may not fit"),
    "a product of indices": (in_grid("UInt<6> x", "x = i * i;"), "it is 64 at g[8]"),
    "a shift": (in_grid("UInt<8> x", "x = 1 << a[i];"), "may not fit"),
    "elements of another sign": (in_grid("Int<8>[10] x", "x = a;", "g[9].x[0]"), "an element or"),
    "fields of another sign": (
        in_grid(
            "struct {Int<8> p, Int<8> q} x",
            "var struct {Int<8> p, UInt<8> q} y; y.q = a[i]; x = y;",
            "g[9].x.q",
        ),
        "an element or field",
    ),
    "a result of another sign": (
        in_grid("UInt<8>[10] x", "x = a;", "0; var Int<8>[10] y = g[9].x; r = y[0]"),
        "an element or field",
    ),
    "a number in an array": (in_grid("Int<8>[2] x", "x = a[i] * 1000;", "g[9].x[0]"), "not fit"),
    "a public wire": (in_grid("UInt<40> x", "x = i << 30;"), "may not fit in 32 signed"),
    "a public wire in a function": (
        four(
            STEPS % "x = f(p);" + "r = g[3].x;",
            declarations="function Int<8> f(Int<32> p) { f = 100 * p; }",
        ),
        "does not fit in 8 signed bits",
    ),
    "a wire that a variable carries to a later grid": (
        four(CARRIED % "scaled(kept)", declarations=HOLDERS % 100),
        "fit in 8 signed bits",
    ),
    "a narrow result": (in_grid("UInt<40> x", "x = a[i] << 30;"), "may not fit in 32 signed"),
}


@pytest.mark.parametrize("name", NOT_IN_FAIRPLAY)
def test_what_fairplay_lacks_is_always_refused(name, write):
    source, cause = NOT_IN_FAIRPLAY[name]
    for flags in [], ["--fairplay"]:
        error = refused("inspect", write(source), *flags)
        assert cause in error
        assert "--fairplay" not in error


def test_a_narrow_edit_distance_in_an_imported_file(inputs, write):
    library = write("""function Int<32> distance<n, m>(Char[n] a, Char[m] b) {
      grid d[i = 0 to n][j = 0 to m] {
        wire Int<8> cost;
        slot when (i == 0 || j == 0) { cost = i + j; }
        slot {
          cost = min(d[i - 1][j].cost, d[i][j - 1].cost) + 1;
          cost = min(cost, d[i - 1][j - 1].cost + (a[i - 1] == b[j - 1] ? 0 : 1));
        }
      }
      distance = d[n][m].cost;
    }""")
    source = program(
        "Char[N] alice, Char[M] bob",
        "Int<32> bob",
        "output.bob = distance(input.alice, input.bob);",
        f'import "{library}"; const N; const M;',
    )
    command = ["simulate", "--json", write(source)]
    assert wavegate(*command, *inputs("A" * 126, "C" * 126)).outputs() == {"bob": 126}
    assert "8 signed bits" in refused(*command, *inputs("A" * 200, "C" * 200))


IDIOMS = {
    "bits": (four("var Boolean[8] b = a[2]; b[7] = true; var Int<8> x = b; r = x;"), -125),
    "clearing": (four("r = a; r = 0;", "Int<8>[4]"), [0, 0, 0, 0]),
    "low bits": (four("r = 100 * a[2];", "Int<8>"), 44),
    "another sign": (four("a[0] = -1; r = a;", "UInt<8>[4]"), [255, 2, 3, 4]),
    "rows": (four("r = a;", "Int<8>[2][2]"), [[1, 2], [3, 4]]),
    "through a number": (four("var Int<32> x = a; r = x;", "Int<16>[2]"), [513, 1027]),
    "a mask": (four("r = a[2] & (a[0] < a[1]);"), 3),
    "a tested bit": (four("r = (a[1] & 2) != 0;", "Boolean"), True),
    "a low bit": (four("r = a[2] >> 1 & 1;", "Boolean"), True),
    "a counted choice": (four("r = ((a[0] == 1 ? true : 0) ? 1 : 0);"), 1),
    "a loop turned round": (four("for (i = 1 to 3) r = r * 10 + a[(3 + 1 - i)];"), 432),
    "an empty loop": (four("var Int<8> k; for (i = 0 to 1) for (k = i + 1 to 1) r = r + 1;"), 1),
    "a guarded divisor": (four("for (i = 0 to 3) if (i > 0) r = r + a[3] / i;"), 7),
    "a guarded wire": (four(STEPS % "if (p < 4) x = a[p];" + "r = sum(g[*].x);"), 4),
    "a clamped wire": (four(STEPS % "x = a[min(p, 3)];" + "r = sum(g[*].x);"), 12),
    "a secret wire": (four(STEPS % "p = p + a[0]; x = a[p];" + "r = sum(g[*].x);"), 2),
    "signs that fit in a grid": (
        four("""grid g[k = 0 to 3] { wire UInt<8>[2] x; slot {
                  var Int<8>[2] y; y[0] = max(a[k], 0); y[1] = k; x = y; } }
                r = g[3].x[0] + g[3].x[1];"""),
        7,
    ),
    "bits in a grid": (
        four("""grid g[k = 0 to 3] { wire Boolean[8] x; slot { x = a[k] + 128; } }
                r = -g[3].x[7];"""),
        1,
    ),
    "an array for each alphabet": (
        four(
            'var Dna d; var alphabet "TGCA" e; var Int<8>[4] b; b[e] = 1; r = a[d] + b[e];',
            declarations=DNA,
        ),
        2,
    ),
    "a secret index": (four("r = a[a[3]] + a[a[2]];"), 4),
    "a guard": (four("for (i = 0 to 3) if (i > 0 && a[i - 1] < a[i]) r = r + 1;"), 3),
    "Fairplay's guard": (four("for (i = 0 to 3) if ((i > 0) & (a[i - 1] < a[i])) r = r + 1;"), 3),
    "a guard that follows": (four("for (i = 0 to 3) if ((a[i + 1] > 0) & (i < 3)) r = r + 1;"), 3),
    "a guard around": (four("for (i = 0 to 3) if ((i < 3) & (a[i] > 0)) r = r + a[i + 1];"), 9),
    "a bit outside a word": (
        four("r = -bitAt(a[0], 9);", declarations='import "std/bits.sfdl";'),
        0,
    ),
    "the same constant twice": (four("r = K;", declarations="const K = 2; const K = 2;"), 2),
    "words after the end": (four("r = 1;") + "; That is all.", 1),
}


@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_means_the_same_with_the_flag_and_without(name, write):
    source, expected = IDIOMS[name]
    for flags in [], ["--fairplay"]:
        run = wavegate("simulate", "--json", *flags, write(source), "--alice", write("[1,2,3,4]"))
        assert (run.outputs(), run.err) == ({"bob": expected}, "")


def test_records_are_sorted_by_the_values_of_their_fields(write):
    records = [{"v": v, "k": k} for v in (1, -5, 127, -1, -128) for k in (200, 3)]
    declarations = 'import "std/sort.sfdl"; type R = struct {Int<8> v, UInt<8> k};'
    body = "r = sort(a); r[0] = a[argMax(a)]; r[9] = a[argMin(a)];"
    source = write(over("R[10]", body, "R[10]", declarations))
    first, *middle, last = sorted(records, key=lambda record: (record["k"], record["v"]))
    run = wavegate("simulate", "--json", source, "--alice", write(json.dumps(records)))
    assert run.outputs() == {"bob": [last, *middle, first]}


def test_a_plan_refuses_the_sizes_at_which_an_index_strays(write, tmp_path):
    def compiled(body):
        source = over("Int<8>[N]", f"var Int<8> i; {body}", declarations="const N;")
        return ["compile", write(source), "--max", "N=6", "-o", tmp_path / f"{len(body)}.plan"]

    assert "no element 6 when N = 6" in refused(*compiled("for (i = 0 to N) r = r + a[i];"))
    in_slot = "grid g[k = 0 to N] { wire Int<8> x; slot { x = a[2]; } } r = g[0].x;"
    for body in "r = a[2];", in_slot:
        *_, plan = command = compiled(body)
        assert wavegate(*command).status == 0
        assert wavegate("simulate", "--json", plan, "--alice", write("[5,6,7]")).outputs() == {
            "bob": 7
        }
        error = wavegate("simulate", plan, "--alice", write("[5,6]")).error(1)
        assert "the index of a[2] to be in range" in error


def signed(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


# The wire, its slot, and its step in Python: p is its last value, and a and b are the inputs.
RECURRENCES = [
    ("UInt<8>", "if (a > b) x = a - b; else x = b - a;", lambda p, a, b: abs(a - b)),
    ("UInt<8>", "x = max(a, b) - min(a, b);", lambda p, a, b: abs(a - b)),
    ("UInt<8>", "x = a - a / 10 * 10;", lambda p, a, b: a % 10),
    ("UInt<8>", "x = ~a;", lambda p, a, b: 255 - a),
    ("UInt<1>", "x = a > b;", lambda p, a, b: int(a > b)),
    ("UInt<4>", "x = p; if (x != 15 && a > b) x = x + 1;", lambda p, a, b: min(p + (a > b), 15)),
    ("UInt<4>", "x = p == 9 ? 0 : p + 1;", lambda p, a, b: (p + 1) % 10),
    ("UInt<16>", "x = p + 1 == 50000 ? 0 : p + 1;", lambda p, a, b: p + 1),
    ("UInt<10>", "x = p + a >= 997 ? p + a - 997 : p + a;", lambda p, a, b: (p + a) % 997),
    ("UInt<8>", "if (b > 0) x = (p * 31 + a) % b;", lambda p, a, b: b and (p * 31 + a) % b),
    ("UInt<8>", "x = a > 255 - p ? 255 : p + a;", lambda p, a, b: min(p + a, 255)),
    ("UInt<8>", "x = p + ((a - p) >> 3);", lambda p, a, b: p + (a - p) // 8),
    ("UInt<16>", "x = b < 8 ? a << b : 0;", lambda p, a, b: a << b if b < 8 else 0),
    ("UInt<32>", "x = p + (a > b ? a - b : b - a);", lambda p, a, b: p + abs(a - b)),
    ("UInt<40>", "x = p + (a - b) * (a - b);", lambda p, a, b: p + (a - b) ** 2),
    ("UInt<128>", "x = p + (a << 70);", lambda p, a, b: p + (a << 70)),
    ("Int<32>", "x = (p * 31 + a) & 0xFFFFFFFF;", lambda p, a, b: signed(p * 31 + a, 32)),
    (
        "UInt<32>",
        "for (k = 0 to 299) x = x + (a - (b ^ k)) * (a - (b ^ k));",
        lambda p, a, b: sum((a - (b ^ k)) ** 2 for k in range(300)),
    ),
    (
        "UInt<9>",
        "for (k = 0 to 299) if (a > (b ^ k)) x = x + 1;",
        lambda p, a, b: sum(a > b ^ k for k in range(300)),
    ),
]


@pytest.mark.parametrize(("wire", "code", "step"), RECURRENCES, ids=[r[1] for r in RECURRENCES])
def test_a_recurrence_that_fits_compiles_for_any_length(wire, code, step, inputs, write):
    source = program(
        "UInt<8>[N] alice, UInt<8>[N] bob",
        f"{wire} bob",
        f"""grid g[i = 0 to N] {{
              wire {wire} x;
              slot when (i == 0) {{}}
              slot {{
                var UInt<8> a = input.alice[i - 1], b = input.bob[i - 1];
                var {wire} p = g[i - 1].x;
                {code}
              }}
            }}
            output.bob = g[N].x;""",
        "const N;",
    )
    alice, bob = [k * 89 % 256 for k in range(40)], [k * k * 5 % 256 for k in range(40, 0, -1)]
    expected = 0
    for a, b in zip(alice, bob, strict=True):
        expected = step(expected, a, b)
    run = wavegate("simulate", "--json", write(source), "--max", "N=100000", *inputs(alice, bob))
    assert (int(run.outputs()["bob"]), run.err) == (expected, "")


def test_reductions_fit_the_types_that_their_positions_allow(write):
    body = """grid g[i = 1 to 255] { wire UInt<1> x; slot { x = a[i - 1]; } }
              r[0] = sum(g[*].x); r[1] = argmin(g[*].x);"""
    source = write(over("UInt<1>[255]", body, "UInt<8>[2]"))
    run = wavegate("simulate", "--json", source, "--alice", write(str([1] * 254 + [0])))
    assert run.outputs() == {"bob": [254, 255]}


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs terabytes of addresses")
@pytest.mark.parametrize("megabytes", [460, 520, 600, 700])
def test_a_compiler_that_runs_out_of_memory_says_so(megabytes, write):
    # The loop assigns its counter, so it is unrolled.
    body = "var Int<32> i; for (i = 0 to 199999) { if (a[i] != a[i + 200000]) r += 1; i = 0; }"

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

    source = write(over("Boolean[400000]", body))
    ended = wavegate("inspect", "--fairplay", source, preexec_fn=limit)
    assert "out of memory" in ended.error(4)
