"""Input past a limit of docs/limits.md is refused at once, in little memory."""

import gzip
import os
import re
import resource

import pytest

from harness import EDIT_DISTANCE, IS_SANITIZED, ROOT, program, start, wavegate

OPERATIONS, GATES, NESTING = "16777216 operations", "33554432 gates", "1000 levels"
MOST_SECONDS = 120 if IS_SANITIZED else 10  # Then it counts as hung.
AUCTION = ROOT / "examples/auction.sfdl"


def refusal(*arguments):
    """The error of a command, once its status, its processor time and its memory are checked."""
    with start(*arguments) as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        error = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 1, error
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"{seconds:.2f} s, {megabytes:.0f} MB")
    assert IS_SANITIZED or (seconds < 2 and megabytes < 500)
    return error


@pytest.fixture
def repeated(tmp_path):
    """Writes a large file piece by piece: the memory of this process counts toward its child's."""
    path = tmp_path / "plan.json"

    def save(head, unit, count, tail=b""):
        with path.open("wb") as file:
            file.write(head)
            for _ in range(100):
                file.write(unit * (count // 100))
            file.write(tail)
        return path

    yield save
    path.unlink(missing_ok=True)


def numbers(body, width=32, declarations="", alice=""):
    inputs = f"Int<{width}>{alice} alice, Int<{width}> bob"
    return program(inputs, f"Int<{width}> bob", f"var Int<32> i, j, k, n; {body}", declarations)


def unrolled(source):
    """Lets each loop assign its counter, which needs --fairplay and keeps it from being rolled."""
    return re.sub(r"for \(([ijmn]) = [^()]*\)", r"\g<0> if (0) \1 = 0; else", source)


def loop(passes, operator, width):
    step = f"output.bob = (output.bob {operator} input.alice) ^ input.bob;"
    return numbers(f"for (i = 1 to {passes}) {step}", width)


UPDATE = "output.bob = output.bob ^ (input.alice + j);"
SQUARE = f"for (i = 0 to k) for (j = 0 to k) {UPDATE}"
DOUBLING = "function Int<32> f0(Int<32> x) { f0 = x + 1; }" + "".join(
    f"function Int<32> f{k + 1}(Int<32> x) {{ f{k + 1} = f{k}(f{k}(x)); }}" for k in range(40)
)
CUBE = """grid g[i = 0 to 30000][j = 0 to 30000][k = 0 to 30000] { wire Int<32> v;
  slot when (i == 0 || j == 0 || k == 0) { v = input.bob & 0xFFFFFFFF; }
  slot { v = (g[i - 1][j][k].v + g[i][j - 1][k].v + g[i][j][k - 1].v) & 0xFFFFFFFF; } }
  output.bob = g[30000][30000][30000].v;"""


def in_slot(code):
    return f"grid g[a = 0 to 3] {{ wire Int<32> v; slot {{ {code} }} }} output.bob = g[3].v;"


PROGRAMS = {
    "source": (numbers(" " * 2**20), "1 MiB"),
    "width": (numbers("", 65537), "65536 bits"),
    "type": (numbers("", alice="[1 << 30]"), "4294967296 bits"),
    "table": (numbers("", declarations="const Int<8>[5000][5000] T = [1];"), "4194304 values"),
    "output": (program("", "Boolean[2][2][2][2][400000] bob", ""), "4194304 values"),
    "parentheses": (numbers("i = " + "(" * 400000 + "1" + ")" * 400000 + ";"), NESTING),
    "blocks": (numbers("{" * 500000 + "}" * 500000), NESTING),
    "conditions": (numbers("if (i)" * 150000 + "i = 1;"), NESTING),
    "sum": (numbers("i = " + "1+" * 500000 + "1;"), NESTING),
    "signs": (numbers("i = " + "-" * 1000000 + "1;"), NESTING),
    "subscripts": (numbers("i = j" + "[1]" * 330000 + ";"), NESTING),
    "loop": (numbers(f"for (j = 0 to 1000000000) {UPDATE}"), OPERATIONS),
    "endless loop": (numbers(f"var Int<64> m; for (m = 0 to 1 << 39) {UPDATE}"), OPERATIONS),
    "square": (numbers(f"k = 9999; {SQUARE}"), OPERATIONS),
    "triangle": (
        numbers(f"for (i = 0 to 19999) {{ k = i / 2; for (j = 0 to k) {UPDATE} }}"),
        OPERATIONS,
    ),
    "falling triangle": (numbers(f"for (i = 0 to 9999) for (j = i to 9999) {UPDATE}"), OPERATIONS),
    "calls under a test of an input": (
        numbers("for (i = 0 to 9999) if (input.bob > i) n = f12(n);", declarations=DOUBLING),
        OPERATIONS,
    ),
    "a loop under a test of a secret": (
        numbers(f"n = input.bob; for (i = 0 to 99999) if (n > i) for (j = 0 to 999) {UPDATE}"),
        OPERATIONS,
    ),
    "square in a branch": (numbers(f"if (input.bob > 0) {{ k = 9999; {SQUARE} }}"), OPERATIONS),
    "square from a table": (
        numbers(f"k = T[1]; {SQUARE}", 32, "const Int<16>[2] T = [1, 9999];"),
        OPERATIONS,
    ),
    "calls": (numbers("output.bob = f40(input.alice);", declarations=DOUBLING), OPERATIONS),
    "calls in a slot": (numbers(in_slot("v = f40(input.bob);"), declarations=DOUBLING), OPERATIONS),
    "lookup in a slot": (
        numbers(in_slot("v = input.alice[input.bob];"), alice="[10000000]"),
        OPERATIONS,
    ),
    "product": (numbers("output.bob = input.alice * input.bob;", 65536), GATES),
    "quotient": (numbers("output.bob = input.alice / input.bob;", 65536), GATES),
    "products": (loop(10000, "*", 64), GATES),
    "wide sums": (loop(5000, "+", 4096), GATES),
    "wide logic": (loop(400, ">> 1 &", 65536), GATES),
    "cube": (numbers(CUBE), "64 GiB"),
    "cube of bits": (
        numbers(CUBE.replace("Int<32>", "Int<1>").replace("0xFFFFFFFF", "1")),
        "268435456 rows",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(name, write):
    source, limit = PROGRAMS[name]
    assert limit in refusal("inspect", "--fairplay", write(unrolled(source)))


@pytest.mark.parametrize(
    "name", ["loop", "square", "triangle", "a loop under a test of a secret", "products"]
)
def test_loops_that_stay_rolled_are_within_the_limits(name, write):
    report = wavegate("inspect", "--json", write(PROGRAMS[name][0])).json()
    assert report["unrolled_loops"] == []


SCATTER = "a[(i * i + i * j) % 1000] += a[j % 1000] ^ input.bob;"
NOT_AFFINE = {
    "loop": f"for (i = 0 to 99999999) {SCATTER}",
    "square": f"for (i = 0 to 9999) for (j = 0 to 9999) {SCATTER}",
    "guarded triangle": f"""for (i = 0 to 1999) for (j = 0 to 1999)
        if (i < j && i > 0) {{ {SCATTER * 9} }}""",
    "table": """var Int<32>[1001][1001] d;
        for (i = 1 to 1000) for (j = 1 to 1000) d[i][i * j % 1001] =
          min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] == input.bob ? 0 : 1));
        a[1] = d[1000][1];""",
}


@pytest.mark.parametrize("name", NOT_AFFINE)
def test_long_loops_whose_subscripts_are_not_affine(name, write):
    body = f"var Int<32>[1000] a = input.alice; {NOT_AFFINE[name]} output.bob = a[1];"
    assert OPERATIONS in refusal("inspect", write(numbers(body, alice="[1000]")))


FAR_WITHIN = {
    "a table decides": numbers(
        f"k = 99; for (n = 0 to 4999) if (n < 2 && On[n] == 1) {SQUARE}",
        8,
        "const UInt<1>[2] On = [0, 1];",
    ),
    "a wide constant decides": numbers(
        f"k = 99; for (n = 0 to 4999) if ((((1 << 99) >> n) & 1) == 1) {SQUARE}", 8
    ),
    "a variable decides": numbers(
        f"if (input.bob > 0) for (n = 1 to 5000) {{ k = n % 4901; if (k == 99) {SQUARE} }}", 8
    ),
    "only the first pass is dear": numbers(f"k = 99; for (n = 0 to 4999) {{ {SQUARE} k = 0; }}", 8),
    "passes that soon have no inner ones": numbers(
        f"for (n = 0 to 99999) for (j = n to 99) {UPDATE}", 8
    ),
    "a bound that wraps": numbers(
        f"var UInt<2> w; for (n = 0 to 9999) {{ w = n; for (j = 0 to w) {UPDATE} }}", 8
    ),
    "a secret condition that turns public": numbers(
        f"k = 99; var Int<8> x = input.bob; for (n = 0 to 4999) {{ if (x > 0) {SQUARE} x = 0; }}", 8
    ),
    "a loop that stays rolled": numbers(
        in_slot("for (p = 0 to 9) for (q = 0 to 2000000) v = v ^ input.bob;"), 8
    ),
    "a slot that never runs": numbers(
        in_slot("v = 1;").replace("slot", "slot when (0) { v = f40(input.bob); } slot"),
        32,
        DOUBLING,
    ),
    "narrow subscripts": numbers(
        "for (i = 0 to 999) { k = input.bob; output.bob = output.bob ^ input.alice[k]; }",
        3,
        alice="[20000]",
    ),
    "bits that are only put together": numbers(
        "for (i = 0 to 4094) output.bob = output.bob + ((input.alice[i] & 1) << i);",
        4096,
        alice="[4095]",
    ),
}


@pytest.mark.parametrize("spelling", [str, unrolled], ids=["plain", "unrolled"])
@pytest.mark.parametrize("name", FAR_WITHIN)
def test_programs_that_only_look_large(name, spelling, write):
    source = write(spelling(FAR_WITHIN[name]))
    assert wavegate("inspect", "--json", "--fairplay", source).json()["stats"]["slots"] > 0


def test_a_long_wavefront():
    assert "268435456 rows" in refusal("inspect", EDIT_DISTANCE, f"-DN={10**8}", f"-DM={10**8}")


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ((b'{"a":', b"[", 10**8), "512 levels"),
        ((b'{"a": [', b"{},", 5 * 10**7), "16777216 values"),
        ((b"{", b" ", 27 * 10**7), "256 MiB"),
        ((b"4000000000 4000000000\n2 1 1\n1 1\n2 1 0 1 2 AND", b"\n", 100), "the file has 1"),
        ((b"0 4000000000\n1 4000000000\n1 1", b"\n", 100), "the limit is 16777216"),
        ((b"0 4000000000\n60000 ", b"65536 ", 60000, b"\n1 1\n"), "the limit is 16777216"),
        ((b"1 9\n2 1 1\n1 1\n4000000000 4000000000 ", b"0 ", 100), "a wire's number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_plans_and_circuits(content, limit, repeated):
    assert limit in refusal("inspect", repeated(*content))


@pytest.mark.parametrize(
    ("source", "content", "limit"),
    [
        (EDIT_DISTANCE, (b">a\n", b"A", 27 * 10**7), "256 MiB"),
        (EDIT_DISTANCE, (b"", gzip.compress(b"A" * 10**7), 100), "256 MiB"),
        (EDIT_DISTANCE, (b'"', b"A", 10**8, b'"'), "64 MiB"),
        (AUCTION, (b"", b"[", 6 * 10**7), "256 levels"),
        (AUCTION, (b"[", b"1,", 4 * 10**7, b"1]"), "33554432 values"),
        (AUCTION, (b"", b"1\n", 13 * 10**7), "33554432 cells"),
        (AUCTION, (b"", b"# a\n", 6 * 10**7), "1048576 lines of comments"),
        (AUCTION, (b"\xff\xfe", b"\x2d\x4e", 10**8), "64 MiB for UTF-16"),
        (AUCTION, (b"", b"1,", 9 * 10**6), "1048576 columns"),
        (AUCTION, (b"", b"1 ", 9 * 10**6), "1048576 columns"),
        (AUCTION, (b"[", b"9", 2 * 10**7, b"]"), "more than 65536 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inputs(source, content, limit, repeated, write):
    bob = write("[1]" if source == AUCTION else "A")
    assert limit in refusal("simulate", source, "--alice", repeated(*content), "--bob", bob)


def test_a_chromosome_where_a_gene_is_expected(repeated, write):
    files = ["--alice", repeated(b">a\n", b"ACGT" * 20 + b"\n", 3 * 10**6), "--bob", write("A")]
    assert "allows 0 to 9999" in refusal("simulate", EDIT_DISTANCE, "--max=N=9999", *files)


def test_an_endless_input(write):
    assert "256 MiB" in refusal("simulate", AUCTION, "--alice=/dev/zero", "--bob", write("[1]"))


def test_too_many_different_sizes_in_a_batch(write):
    records = write("".join(f">r\n{'A' * length}\n" for length in range(1100)))
    files = ["--alice", records, "--bob", records]
    assert "1048576 different sizes" in refusal("simulate", EDIT_DISTANCE, "--each", *files)
