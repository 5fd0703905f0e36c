"""Plain loops stay rolled, cost what a grid does, and agree with plain models."""

import itertools
import json
import random

import pytest

from harness import IS_SANITIZED, edit_distance, program, random_dna, wavegate

QUICK = 120 if IS_SANITIZED else 10  # Seconds, on a busy machine.


def loops(inputs, outputs, body, declarations=""):
    """A program with the size N, and three counters."""
    return program(inputs, outputs, f"var Int<32> i, j, k; {body}", f"const N; {declarations}")


def numbers(count, below, seed=0):
    return random.Random(seed).choices(range(below), k=count)


def defines(sizes):
    return [f"-D{name}={value}" for name, value in sizes.items()]


def and_gates(report):
    return report["stats"]["and_gates"]


def is_rolled(report):
    return any(stage["name"].startswith("loop") for stage in report["figures"]["stages"])


def compiled_bytes(source, plan, *options):
    ended = wavegate("compile", source, *options, "-o", plan, patience=QUICK)
    assert ended.status == 0, ended.err
    return sum(file.stat().st_size for file in plan.iterdir())


@pytest.fixture
def rolled(write):
    """What `inspect` reports of a program, all of whose long loops must stay rolled."""

    def inspect(source, *options, **sizes):
        report = wavegate("inspect", "--json", write(source), *options, *defines(sizes)).json()
        assert is_rolled(report)
        assert report["unrolled_loops"] == []
        return report

    return inspect


@pytest.fixture
def result(write, inputs):
    """Bob's output."""

    def run(source, alice, bob, *options, command=("simulate", "--json")):
        return wavegate(*command, write(source), *options, *inputs(alice, bob)).outputs()["bob"]

    return run


def distance(body):
    cost = "(input.alice[i - 1] == input.bob[j - 1] ? 0 : 1)"
    return loops(
        "Char[N] alice, Char[M] bob", "Int<32> bob", body.replace("COST", cost), "const M;"
    )


DISTANCES = {
    "table": distance("""
        var Int<32>[M + 1][N + 1] d;
        for (i = 0 to N) d[i][0] = i;
        for (j = 0 to M) d[0][j] = j;
        for (i = 1 to N) for (j = 1 to M)
          d[i][j] = min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + COST);
        output.bob = d[N][M];"""),
    "two rows": distance("""
        var Int<32>[M + 1] above, row;
        for (j = 0 to M) above[j] = j;
        for (i = 1 to N) {
          row[0] = i;
          for (j = 1 to M) row[j] = min(min(above[j], row[j - 1]) + 1, above[j - 1] + COST);
          above = row;
        }
        output.bob = above[M];"""),
    "one row": distance("""
        var Int<32>[M + 1] row;
        for (j = 0 to M) row[j] = j;
        for (i = 1 to N) {
          var Int<32> corner = row[0];
          row[0] = i;
          for (j = 1 to M) {
            var Int<32> up = row[j];
            row[j] = min(corner + COST, up + 1, row[j - 1] + 1);
            corner = up;
          }
        }
        output.bob = row[M];"""),
    "rows that take turns": distance("""
        var Int<32>[M + 1][2] d;
        for (j = 0 to M) d[0][j] = j;
        for (i = 1 to N) {
          d[i % 2][0] = i;
          for (j = 1 to M)
            d[i % 2][j] = min(d[(i - 1) % 2][j] + 1, d[i % 2][j - 1] + 1,
                              d[(i - 1) % 2][j - 1] + COST);
        }
        output.bob = d[N % 2][M];"""),
}


@pytest.mark.parametrize("form", DISTANCES)
def test_edit_distance(form, rolled, result):
    source = DISTANCES[form]
    for n, m in [(90, 71), (65, 100)]:
        a, b = random_dna(n, seed=n), random_dna(m, seed=m)
        rolled(source, N=n, M=m)
        assert result(source, a, b) == edit_distance(a, b)


@pytest.mark.parametrize("form", DISTANCES)
def test_edit_distance_carries_differences(form, rolled):
    report = rolled(DISTANCES[form], N=1000, M=1000)
    assert any("differences" in stage.get("form", "") for stage in report["figures"]["stages"])
    assert and_gates(report) <= 11.1 * 1000**2


def matrix_product(order):
    return loops(
        "UInt<8>[N][N] alice, UInt<8>[N][N] bob",
        "UInt<32>[N][N] bob",
        "".join(f"for ({counter} = 0 to N - 1) " for counter in order)
        + "output.bob[i][j] += input.alice[i][k] * input.bob[k][j];",
    )


def matrix_case(n):
    a, b = ([numbers(n, 256, seed + row) for row in range(n)] for seed in (0, n))
    return a, b, [[sum(a[i][k] * b[k][j] for k in range(n)) for j in range(n)] for i in range(n)]


@pytest.mark.parametrize("order", ["ijk", "ikj", "kji"])
def test_matrix_product(order, rolled, result):
    a, b, expected = matrix_case(19)
    # A product of two bytes takes 84 AND, and adding it 16.
    assert and_gates(rolled(matrix_product(order), N=19)) <= 1.15 * (84 + 16) * 19**3
    assert result(matrix_product(order), a, b) == expected


def hamming(body):
    return loops("UInt<1>[N] alice, UInt<1>[N] bob", "UInt<32> bob", body)


HAMMING = {
    "loop": hamming("for (i = 0 to N - 1) if (input.alice[i] != input.bob[i]) output.bob += 1;"),
    "sum of a grid": hamming("""
        grid g[i = 0 to N - 1] { wire UInt<1> d; slot { d = input.alice[i] ^ input.bob[i]; } }
        output.bob = sum(g[*].d);"""),
    "chain": hamming("""
        grid g[i = 0 to N - 1] {
          wire UInt<32> count;
          slot { count = (i > 0 ? g[i - 1].count : 0) + (input.alice[i] ^ input.bob[i]); }
        }
        output.bob = g[N - 1].count;"""),
}


@pytest.mark.parametrize("form", HAMMING)
def test_hamming_distance(form, write, result):
    report = wavegate("inspect", "--json", write(HAMMING[form]), "-DN=1000000").json()
    assert and_gates(report) <= 1.05 * 10**6
    a, b = numbers(20011, 2, seed=1), numbers(20011, 2, seed=2)
    assert result(HAMMING[form], a, b) == sum(x != y for x, y in zip(a, b, strict=True))


HISTOGRAM = loops(
    "UInt<4>[N] alice, UInt<4>[N] bob",
    "UInt<32>[13] bob",
    """for (i = 0 to N - 1) {
         var UInt<4> x = input.alice[i] ^ input.bob[i];
         output.bob[x] = output.bob[x] + 1;
       }""",
)


def histogram_case(n):
    a, b = numbers(n, 16, seed=1), numbers(n, 16, seed=2)
    values = [x ^ y for x, y in zip(a, b, strict=True)]
    return a, b, [values.count(x) for x in range(13)]


def test_a_histogram_drops_what_is_out_of_range(rolled, result):
    a, b, expected = histogram_case(3001)
    # For each value and bin, one AND tells whether it is that one, and one more counts it.
    assert and_gates(rolled(HISTOGRAM, N=3001)) <= 2.5 * 13 * 3001
    assert result(HISTOGRAM, a, b) == expected


POOLED = {
    "sum": ("UInt<64>", "output.bob += VALUE;", sum),
    "maximum": ("UInt<16>", "if (VALUE > output.bob) output.bob = VALUE;", max),
    "histogram": (
        "UInt<32>[8]",
        "output.bob[VALUE >> 13] += 1;",
        lambda values: [sum(x >> 13 == top for x in values) for top in range(8)],
    ),
}


def pooled(name):
    kind, step, _ = POOLED[name]
    steps = "".join(step.replace("VALUE", f"input.{party}[i]") for party in ("alice", "bob"))
    body = f"for (i = 0 to N - 1) {{ {steps} }}"
    return loops("UInt<16>[N] alice, UInt<16>[N] bob", f"{kind} bob", body)


def pooled_case(name, n):
    a, b = numbers(n, 2**16, seed=1), numbers(n, 2**16, seed=2)
    return a, b, POOLED[name][2](a + b)


@pytest.mark.parametrize("name", POOLED)
def test_each_party_reduces_its_own_values(name, rolled, result):
    few, many = (and_gates(rolled(pooled(name), N=n)) for n in (5003, 10**6))
    # Only the results grow, each of at most eight by eight bits.
    assert many <= few + 8 * 8
    assert many <= 8 * 32
    a, b, expected = pooled_case(name, 5003)
    assert result(pooled(name), a, b) == expected


LOOKUP = loops(
    "UInt<16>[N] alice, Int<32> bob", "UInt<16> bob", "output.bob = input.alice[input.bob];"
)
UPDATE = loops(
    "UInt<16>[N] alice, Int<32> bob",
    "UInt<16>[N] bob",
    "output.bob = input.alice; output.bob[input.bob] = input.bob + 7;",
)


@pytest.mark.parametrize("index", [-1, 0, 4096, 5002, 5003, 2**16 + 1])
def test_a_secret_index_into_a_long_table(index, result):
    table = numbers(5003, 2**16)
    assert result(LOOKUP, table, index) == (table[index] if 0 <= index < 5003 else 0)
    updated = [index + 7 if i == index else x for i, x in enumerate(table)]
    assert result(UPDATE, table, index) == updated


@pytest.mark.parametrize("source", [LOOKUP, UPDATE], ids=["read", "write"])
def test_a_secret_index_costs_one_choice_an_element(source, rolled):
    assert and_gates(rolled(source, N=5003)) <= 1.1 * 17 * 5003


NEAREST = loops(
    "Char[12][N] alice, Char[15] bob",
    "UInt<8>[N] bob",
    """for (k = 0 to N - 1) {
         grid d[i = 0 to 12][j = 0 to 15] {
           wire UInt<8> cost;
           slot when (i == 0 || j == 0) { cost = i + j; }
           slot {
             cost = min(d[i - 1][j].cost + 1, d[i][j - 1].cost + 1,
                        d[i - 1][j - 1].cost + (input.alice[k][i - 1] == input.bob[j - 1] ? 0 : 1));
           }
         }
         output.bob[k] = d[12][15].cost;
       }""",
)


def test_a_grid_inside_a_loop(write, result):
    def stages(n):
        report = wavegate("inspect", "--json", write(NEAREST), f"-DN={n}").json()
        assert report["unrolled_loops"] == []
        return len(report["figures"]["stages"])

    assert stages(20000) <= stages(200) < 20
    words, wanted = [random_dna(12, seed) for seed in range(200)], random_dna(15, seed=-1)
    assert result(NEAREST, words, wanted) == [edit_distance(word, wanted) for word in words]


def running_sums(condition):
    return loops(
        "UInt<8>[N] alice, UInt<8> bob",
        "UInt<16>[N] bob",
        f"""for (i = 0 to N - 1) output.bob[i] = input.alice[i] ^ input.bob;
            if ({condition}) for (i = 1 to N - 1) output.bob[i] += output.bob[i - 1];
            else for (i = 0 to N - 2) output.bob[i] = max(output.bob[i], output.bob[i + 1]);""",
    )


def running_model(values, mask, holds):
    masked = [x ^ mask for x in values]
    if holds:
        return [x % 2**16 for x in itertools.accumulate(masked)]
    return [max(masked[i : i + 2]) for i in range(len(masked))]


@pytest.mark.parametrize("mask", [100, 101])
def test_loops_under_a_secret_condition(mask, rolled, result):
    source, values = running_sums("input.bob > 100"), numbers(6000, 256)
    rolled(source, N=6000)
    assert result(source, values, mask) == running_model(values, mask, mask > 100)


@pytest.mark.parametrize("n", [0, 1, 700, 701, 6000])
def test_loops_under_a_condition_on_a_size(n, rolled, result):
    source, values = running_sums("N > 700"), numbers(n, 256)
    rolled(source, "--max=N=6000", N=n)
    assert result(source, values, 9, "--max=N=6000") == running_model(values, 9, n > 700)


@pytest.mark.parametrize("form", DISTANCES)
def test_one_plan_serves_every_size(form, write, tmp_path, inputs):
    plan = tmp_path / "distance.plan"
    maxima = "--max=N=5000", "--max=M=5000"
    assert wavegate("compile", write(DISTANCES[form]), *maxima, "-o", plan).status == 0
    for n, m in [(0, 0), (0, 4), (5, 0), (1, 1), (40, 57), (57, 40)]:
        a, b = random_dna(n, seed=1), random_dna(m, seed=2)
        printed = wavegate("simulate", "--json", plan, *inputs(a, b)).json()
        assert printed["outputs"] == {"bob": edit_distance(a, b)}
        assert and_gates(printed) <= 12 * n * m + 30 * (n + m + 1)


@pytest.mark.parametrize("rows", [2, 3, 4])
@pytest.mark.parametrize("back", [0, 1])
def test_any_row_of_those_that_take_turns(rows, back, write, tmp_path, inputs):
    row = f"(N + {rows - back}) % {rows}"
    source = loops(
        "UInt<8>[N] alice, UInt<8>[M] bob",
        "Result bob",
        f"""var UInt<8>[M + 1][{rows}] d;
        for (j = 0 to M) d[0][j] = j + 5;
        for (i = 1 to N)
          for (j = 1 to M)
            d[i % {rows}][j] = (d[(i - 1) % {rows}][j - 1] + d[i % {rows}][j])
                               ^ (input.alice[i - 1] & input.bob[j - 1]);
        output.bob.corner = d[{row}][M];
        for (j = 0 to M) output.bob.row[j] = d[{row}][j];""",
        "const M; type Result = struct {UInt<8> corner, UInt<8>[M + 1] row};",
    )
    plan = tmp_path / "rows.plan"
    assert wavegate("compile", write(source), "--max=N=900", "--max=M=900", "-o", plan).status == 0
    for n, m in [(0, 0), (0, 3), (1, 0), *((n, 4) for n in range(1, 7)), (31, 17)]:
        a, b = numbers(n, 256, seed=n), numbers(m, 256, seed=9)
        d = [[j + 5 if i == 0 else 0 for j in range(m + 1)] for i in range(rows)]
        for i, j in itertools.product(range(1, n + 1), range(1, m + 1)):
            total = d[(i - 1) % rows][j - 1] + d[i % rows][j]
            d[i % rows][j] = total % 256 ^ (a[i - 1] & b[j - 1])
        last = d[(n - back) % rows]
        printed = wavegate("simulate", "--json", plan, *inputs(a, b))
        assert printed.outputs() == {"bob": {"corner": last[m], "row": last}}


def test_a_short_record_pays_for_its_own_length(write, either_way):
    query = random_dna(60, seed=0)
    records = [random_dna(length, seed=length) for length in (3, 900, 0, 11, 5, 8, 2, 20)]
    files = "--alice", write(query), "--bob", write("\n".join(map(json.dumps, records)))
    ended = wavegate(*either_way, write(DISTANCES["two rows"]), "--each", *files)
    assert ended.status == 0, ended.err
    *lines, last = map(json.loads, ended.out.splitlines())
    assert [line["outputs"]["bob"] for line in lines] == [edit_distance(query, r) for r in records]
    assert last["stats"]["plans"] == 1
    assert and_gates(last) <= 14 * len(query) * sum(map(len, records))


@pytest.mark.parametrize("protocol", ["garbled", "shared", "turns"])
def test_every_protocol(protocol, local, result):
    a, b, table = random_dna(70, seed=1), random_dna(81, seed=2), numbers(5003, 2**16)
    for source, alice, bob, expected in [
        (DISTANCES["one row"], a, b, edit_distance(a, b)),
        (matrix_product("ikj"), *matrix_case(17)),
        (HISTOGRAM, *histogram_case(3001)),
        (pooled("histogram"), *pooled_case("histogram", 5003)),
        (LOOKUP, table, 4321, table[4321]),
    ]:
        assert result(source, alice, bob, "--protocol", protocol, command=local) == expected


def picking(body):
    return loops("UInt<8>[N] alice, UInt<8> bob", "Int<32> bob", f"output.bob = -1; {body}")


SELECTIONS = {
    "first greatest": (
        picking("""var UInt<8> best;
            for (i = 0 to N - 1) if ((input.alice[i] ^ input.bob) > best) {
              best = input.alice[i] ^ input.bob; output.bob = i; }"""),
        lambda a, b: max(range(len(a)), key=lambda i: a[i] ^ b),
    ),
    "first least, with no start": (
        picking("""var UInt<8> best;
            for (i = 0 to N - 1) if (i == 0 || (input.alice[i] ^ input.bob) < best) {
              best = input.alice[i] ^ input.bob; output.bob = i; }"""),
        lambda a, b: a.index(b),
    ),
    "last match": (
        picking("for (i = 0 to N - 1) if (input.alice[i] == input.bob) output.bob = i;"),
        lambda a, b: len(a) - 1 - a[::-1].index(b),
    ),
    "first match": (
        picking("""var Boolean found;
            for (i = 0 to N - 1) if (!found && input.alice[i] == input.bob) {
              found = true; output.bob = i; }"""),
        lambda a, b: a.index(b),
    ),
}


@pytest.mark.parametrize("name", SELECTIONS)
def test_a_selection_takes_few_slices(name, rolled, result):
    source, model = SELECTIONS[name]
    values = numbers(20000, 256)
    assert rolled(source, N=20000)["stats"]["slices"] < 20
    assert result(source, values, 77) == model(values, 77)


def moving(subscript):
    return loops(
        "UInt<8>[N] alice, UInt<10> bob",
        "UInt<8>[N] bob",
        f"for (i = 0 to N - 1) output.bob[i] = input.alice[{subscript}];",
    )


@pytest.mark.parametrize(
    ("subscript", "model"),
    [
        ("i + input.bob", lambda a, w: a[w:] + [0] * w),
        ("i - input.bob", lambda a, w: [0] * w + a[:-w]),
        ("(i + input.bob) % N", lambda a, w: a[w:] + a[:w]),
    ],
)
def test_reads_share_a_secret_shift(subscript, model, rolled, result):
    values = numbers(5000, 256)
    assert and_gates(rolled(moving(subscript), N=5000)) < 2 * 5000 * 8 * 10
    assert result(moving(subscript), values, 777) == model(values, 777)


def test_passes_that_a_remainder_skips_are_free(rolled, result):
    def products(head):
        body = f"{head} output.bob[i] = input.alice[i] * input.bob;"
        return loops("UInt<16>[N] alice, UInt<16> bob", "UInt<16>[N] bob", body)

    guarded = products("for (i = 0 to N - 1) if (i % 4 == 1)")
    stepped = products("for (i = 1 to N - 1 step 4)")
    assert and_gates(rolled(guarded, N=2002)) == and_gates(rolled(stepped, N=2002))
    values = numbers(2002, 2**16)
    expected = [x * 999 % 2**16 if i % 4 == 1 else 0 for i, x in enumerate(values)]
    assert result(guarded, values, 999) == expected


def test_a_counter_under_a_remainder_stays_public(write):
    body = """for (i = 0 to N - 1)
        if (i % 64 == 0) { output.bob[k] = input.alice[i] & input.bob; k += 1; }"""
    source = write(loops("UInt<16>[N] alice, UInt<16> bob", "UInt<16>[N] bob", body))
    assert and_gates(wavegate("inspect", "--json", source, "-DN=2048").json()) == 32 * 16


def test_a_write_outside_its_array_is_not_read_back(rolled, result):
    body = """var UInt<16>[N] kept;
        for (i = 1 to N) { kept[i] = input.alice[i - 1] * input.bob; output.bob ^= kept[i]; }"""
    source = loops("UInt<16>[N] alice, UInt<16> bob", "UInt<16> bob", body)
    rolled(source, "--fairplay", N=3000)
    assert result(source, [1] + [0] * 2998 + [2], 5, "--fairplay") == 5


def test_many_calls_share_a_circuit(write, tmp_path, result):
    mix = "function UInt<32> mix(UInt<32> a, UInt<32> b) { mix = (a * b + (a >> 3)) * (a ^ b); }"

    def calls(count):
        step = "output.bob = mix(output.bob, input.alice[{}]) + mix(0, 0);"
        body = "".join(map(step.format, range(count)))
        return program(
            f"UInt<32>[{count}] alice, UInt<32> bob",
            "UInt<32> bob",
            f"output.bob = input.bob; {body}",
            mix,
        )

    few, many = (compiled_bytes(write(calls(n)), tmp_path / f"{n}.plan") for n in (20, 100))
    assert many < 1.5 * few
    values, state = numbers(100, 2**32), 12345
    for value in values:
        state = (state * value + (state >> 3)) * (state ^ value) % 2**32
    assert result(calls(100), values, 12345) == state


def test_a_bound_with_a_remainder_follows_the_size(write, tmp_path, inputs):
    body = "for (i = 0 to (N >> 3 << 2) - 1) output.bob[i] = input.alice[i] * input.bob;"
    source = write(loops("UInt<16>[N] alice, UInt<16> bob", "UInt<16>[N] bob", body))
    plan = tmp_path / "any.plan"
    compiled_bytes(source, plan, "--max", "N=100000")
    short, long = (
        and_gates(wavegate("inspect", "--json", plan, f"-DN={n}").json()) for n in (100, 100000)
    )
    assert 500 * short < long
    for n in (0, 7, 8, 103):
        values = numbers(n, 2**16)
        expected = [x * 3 % 2**16 if i < n // 8 * 4 else 0 for i, x in enumerate(values)]
        assert wavegate("simulate", "--json", plan, *inputs(values, 3)).outputs()["bob"] == expected


LARGE = {
    "selection": SELECTIONS["first greatest"][0],
    "shift": moving("i + input.bob"),
    **DISTANCES,
    "matrix product": matrix_product("kji"),
    "hamming distance": HAMMING["loop"],
    "histogram": HISTOGRAM,
    "pooled sum": pooled("sum"),
    "lookup": LOOKUP,
    "update": UPDATE,
    "grid in a loop": NEAREST,
    "secret condition": running_sums("input.bob > 100"),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_plan_does_not_grow_with_the_size(name, write, tmp_path):
    def plan_bytes(n):
        sizes = {"N": n, "M": n} if name in DISTANCES else {"N": n}
        return compiled_bytes(write(LARGE[name]), tmp_path / f"{n}.plan", *defines(sizes))

    n = 30 if name == "matrix product" else 500 if name in DISTANCES else 30000
    small, large = plan_bytes(n), plan_bytes(10 * n)
    # Wider sums and one more level of a tree are all that may be added.
    # The matrix product's plan just over doubles.
    assert large < min((2.1 if name == "matrix product" else 2) * small, 2 * 10**6)


def total(declarations, term):
    return loops(
        "UInt<8>[N] alice, UInt<8>[N] bob",
        "UInt<12> bob",
        f"{declarations} for (k = 0 to N - 1) output.bob = output.bob * 3 + {term};",
    )


def test_a_plain_variable_keeps_its_low_bits(rolled, result):
    source = total("", "(input.alice[k] ^ input.bob[k])")
    a, b = numbers(9000, 256, seed=1), numbers(9000, 256, seed=2)
    rolled(source, N=9000)
    whole = 0
    for x, y in zip(a, b, strict=True):
        whole = whole * 3 + (x ^ y)
    assert result(source, a, b) == whole % 2**12


def test_a_value_from_a_wire_must_still_fit(write, rolled):
    grid = "grid g[i = 0 to N - 1] { wire UInt<8> x; slot { x = input.alice[i] ^ input.bob[i]; } }"
    ended = wavegate("inspect", write(total(grid, "g[k].x")), "-DN=9000", patience=QUICK)
    assert (ended.status, ended.out) == (1, "")
    assert "may not fit" in ended.err
    rolled(total(grid, "g[k].x & 0xFFF"), N=9000)


@pytest.mark.parametrize(
    ("step", "index"),
    [
        ("output.bob[i] = input.alice[i + 1] & input.bob;", 10**6),
        ("output.bob[i - 1] = input.alice[i] & input.bob;", -1),
        ("if (i > 900000) output.bob[i] = input.alice[i + 1] & input.bob;", 10**6),
    ],
)
def test_a_subscript_out_of_range_is_a_quick_error(step, index, write):
    body = f"for (i = 0 to N - 1) {step}"
    source = loops("UInt<8>[N] alice, UInt<8> bob", "UInt<8>[N] bob", body)
    ended = wavegate("inspect", write(source), "-DN=1000000", patience=QUICK)
    assert (ended.status, ended.out) == (1, "")
    assert f"has no element {index}" in ended.err


@pytest.mark.parametrize(
    ("step", "options", "reason"),
    [
        (
            "output.bob[i * i % N] += output.bob[i] & input.bob;",
            [],
            "a subscript of that is not affine",
        ),
        ("{ output.bob[i] &= input.bob; i = 0; }", ["--fairplay"], "it assigns its own counter"),
    ],
)
def test_inspect_names_an_unrolled_loop(step, options, reason, write):
    body = f"output.bob = input.alice;\nfor (i = 0 to N - 1) {step}"
    source = loops("UInt<16>[N] alice, UInt<16> bob", "UInt<16>[N] bob", body)
    line = source[: source.index("for (")].count("\n") + 1
    command = "inspect", write(source), "-DN=600", *options
    [loop] = wavegate(*command, "--json").json()["unrolled_loops"]
    assert loop["line"] == line
    assert reason in loop["reason"]
    assert f"Unrolled: the loop at line {line}, since {loop['reason']}\n" in wavegate(*command).out


def test_writes_of_single_passes_keep_their_order(result):
    source = loops(
        "Int<16>[N] alice, Int<16>[N] bob",
        "Int<16> bob",
        """var Int<16>[N] a;
        for (i = 0 to N - 1) {
          if (i == N - 1) a[0] = a[0] ^ input.alice[i];
          a[i / N] = (a[i / N] >> 1) ^ (input.alice[i] & input.bob[i]);
          if (i == N - 2) a[0] = a[0] ^ input.bob[i];
        }
        output.bob = a[0];""",
    )
    alice, bob = numbers(300, 30000), numbers(300, 30000, 1)
    expected = 0
    for i in range(300):
        expected ^= alice[i] * (i == 299)
        expected = (expected >> 1) ^ (alice[i] & bob[i]) ^ (bob[i] * (i == 298))
    assert result(source, alice, bob) == expected


def test_reads_at_different_secrets_share_no_shift(result):
    source = loops(
        "UInt<4>[N] alice, UInt<4>[N] bob",
        "UInt<4> bob",
        """var UInt<4> s, u;
        for (i = 0 to N - 1) {
          s = input.alice[s + 1] ^ input.bob[i];
          u = input.alice[u + 2] ^ s;
        }
        output.bob = u;""",
    )
    alice, bob = numbers(300, 16), numbers(300, 16, 1)
    s = u = 0
    for each in bob:
        s = alice[s + 1] ^ each
        u = alice[u + 2] ^ s
    assert result(source, alice, bob) == u
