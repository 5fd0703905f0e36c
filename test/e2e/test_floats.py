"""Floats agree with NumPy's to the bit, or with exact fractions where it has no such operation."""

import itertools
import random
import subprocess
import sys
from fractions import Fraction
from math import floor, isfinite, trunc

import numpy as np
import pytest

from harness import ROOT, program, wavegate

LIBRARY = 'import "std/float.sfdl"; const UInt<32> Single = 0; const UInt<64> Double = 0;'
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Format:
    """Makes operands as bits, and turns bits into NumPy's floats and back."""

    def __init__(self, width):
        self.width = width
        self.real, self.word = np.dtype(f"f{width // 8}"), np.dtype(f"u{width // 8}")
        self.fraction = np.finfo(self.real).nmant
        self.special = (1 << (width - 1 - self.fraction)) - 1
        self.bias = self.special >> 1
        self.sign = 1 << (width - 1)
        self.infinity = self.special << self.fraction
        self.nan = self.infinity | 1 << (self.fraction - 1)

    def floats(self, bits):
        return np.asarray(bits, self.word).view(self.real)

    def bits(self, floats):
        floats = np.asarray(floats).astype(self.real)
        return np.where(np.isnan(floats), self.word.type(self.nan), floats.view(self.word))

    def edges(self):
        one = 1 << self.fraction
        fields = [0, 1, 2, self.bias - 1, self.bias, self.special - 1, self.special]
        sizes = [field * one + low for field in fields for low in (0, 1, one >> 1, one - 1)]
        return np.array([sign | size for sign in (0, self.sign) for size in sizes], self.word)

    def draw(self, rng, fields):
        """Floats with these exponent fields. Runs of equal bits make ties and long carries."""
        count, top = len(fields), 1 << self.fraction

        def run():
            return (1 << rng.integers(self.fraction + 1, size=count)) - 1

        noise = rng.integers(top, size=count)
        kinds = [noise, noise & run(), noise & ~run(), noise | run(), run() ^ run() ^ run()]
        fraction = np.choose(rng.integers(len(kinds), size=count), kinds).astype(self.word)
        head = np.clip(fields, 0, self.special) + rng.integers(2, size=count) * (self.special + 1)
        return head.astype(self.word) << self.fraction | fraction

    def near(self, rng, centres):
        """Exponent fields that are often very close to the centres, and always within reach."""
        reach = rng.choice([1, self.fraction + 4], len(centres))
        return centres + rng.integers(-reach, reach + 1)

    def pairs(self, seed, count):
        """Operands whose sums cancel, and whose products and quotients overflow or underflow."""
        rng = np.random.default_rng(seed)
        anywhere = rng.integers(self.special + 1, size=(2, count))
        ends = self.near(rng, rng.choice([0, self.bias, self.special], count))
        first = np.clip(np.where(rng.integers(2, size=count), anywhere[0], ends), 0, self.special)
        end = rng.choice([0, self.special], count)
        centres = [anywhere[1], first, first, end + self.bias - first, first + self.bias - end]
        second = self.near(rng, np.choose(rng.integers(len(centres), size=count), centres))
        a, b = self.draw(rng, first), self.draw(rng, second)
        neighbours = a ^ (b & (self.sign | 7))
        return a, np.where(rng.integers(16, size=count), b, neighbours)

    def nearest(self, number):
        """The bits of the float that is nearest to a fraction."""
        size = abs(number)
        if size == 0:
            return 0
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent = max(exponent - (size < Fraction(2) ** exponent), 1 - self.bias)
        digits = round(size / Fraction(2) ** (exponent - self.fraction))
        bits = min(((exponent + self.bias - 1) << self.fraction) + digits, self.infinity)
        return bits | self.sign * (number < 0)


@pytest.fixture(params=[32, 64])
def form(request):
    return Format(request.param)


@pytest.fixture
def large(request):
    if not request.config.option.large:
        pytest.skip("this is long; give --large")


@pytest.fixture
def compute(write, inputs):
    """Gives the results of calls on each pair of Alice's `a` and Bob's `b`, from a rolled loop."""

    def run(kind, calls, a, b=None, constants=""):
        b = [0] * len(a) if b is None else b
        results = ", ".join(f"{result}[N] r{i}" for i, result in enumerate(calls.values()))
        stores = " ".join(f"output.bob.r{i}[i] = {call};" for i, call in enumerate(calls))
        source = program(
            f"{kind}[N] alice, {kind}[N] bob",
            f"struct {{{results}}} bob",
            f"""var Int<32> i;
                var {kind} a, b;
                for (i = 0 to N - 1) {{ a = input.alice[i]; b = input.bob[i]; {stores} }}""",
            f"{LIBRARY} const N; {constants}",
        )
        operands = inputs(*(x.tolist() if isinstance(x, np.ndarray) else x for x in (a, b)))
        ended = wavegate("simulate", "--json", write(source), *operands)
        outputs = ended.outputs()["bob"]
        assert "warning" not in ended.err
        return {call: outputs[f"r{i}"] for i, call in enumerate(calls)}

    return run


def assert_same(call, got, expected, *operands):
    expected = expected.tolist() if isinstance(expected, np.ndarray) else expected
    if got != expected:
        cases = zip(got, expected, *operands, strict=True)
        wrong = [[hex(number) for number in case] for case in cases if case[0] != case[1]]
        pytest.fail(f"{call} has {len(wrong)} wrong; got, expected, operands: {wrong[:3]}")


def check_exact_operations(compute, form, a, b):
    x, y = form.floats(a), form.floats(b)
    other = Format(96 - form.width)
    word = f"UInt<{form.width}>"
    numbers = {
        "floatAdd(a, b)": x + y,
        "floatSubtract(a, b)": x - y,
        "floatMultiply(a, b)": x * y,
        "floatDivide(a, b)": x / y,
        # NumPy leaves the order of the two zeros open.
        "floatMin(a, b)": np.where(x == y, form.floats(a | b), np.minimum(x, y)),
        "floatMax(a, b)": np.where(x == y, form.floats(a & b), np.maximum(x, y)),
        "floatSqrt(a)": np.sqrt(x),
        "floatNegate(a)": -x,
        "floatAbs(a)": np.abs(x),
        "floatResize(b, a)": x,
    }
    cases = {call: (word, form.bits(floats)) for call, floats in numbers.items()} | {
        "floatLess(a, b)": ("Boolean", x < y),
        "floatLessEqual(a, b)": ("Boolean", x <= y),
        "floatEqual(a, b)": ("Boolean", x == y),
        f"floatResize({like(other)}, a)": (f"UInt<{other.width}>", other.bits(x)),
    }
    got = compute(word, {call: kind for call, (kind, _) in cases.items()}, a, b)
    for call, (_, expected) in cases.items():
        assert_same(call, got[call], expected, a, b)


def like(form):
    return "Single" if form.width == 32 else "Double"


def test_exact_operations(compute, form):
    edges = np.array(list(itertools.product(form.edges(), repeat=2))).T
    check_exact_operations(compute, form, *np.hstack([edges, form.pairs(1, 5000)]))


@pytest.mark.usefixtures("large")
def test_exact_operations_on_a_million_operands(compute, form):
    for seed in range(10, 20):
        check_exact_operations(compute, form, *form.pairs(seed, 100_000))


def test_narrowing_rounds_at_both_ends_of_the_range(compute):
    single, double, rng = Format(32), Format(64), np.random.default_rng(2)
    a = double.draw(rng, double.bias + single.near(rng, rng.choice([-137, 0, 127], 4000)))
    [got] = compute("UInt<64>", {"floatResize(Single, a)": "UInt<32>"}, a).values()
    assert_same("floatResize", got, single.bits(double.floats(a)), a)


def scale_constants(places):
    return " ".join(f"const UInt<{(10**d).bit_length() + d % 3}> Ten{d} = {10**d};" for d in places)


def hard_integers(form, width, scale, count):
    """Integers of all lengths, and those at and beside a tie between two floats."""
    rng, top = random.Random(count), 1 << (width - 1)
    numbers = [0, 1, -1, top - 1, -top]
    for _ in range(count):
        plain = rng.getrandbits(rng.randrange(width))
        bits = min(form.nearest(Fraction(plain, scale)), form.infinity - 2)
        tie = sum(map(Fraction, form.floats([bits, bits + 1]).tolist())) / 2
        beside = floor(tie * scale) + rng.choice([-1, 0, 0, 1])
        numbers.append(rng.choice([plain, beside]) * rng.choice([-1, 1]))
    return [n for n in numbers if -top <= n < top]


def check_scaled(compute, form, width, places, count):
    a = [n for d in places for n in hard_integers(form, width, 10**d, count)]
    calls = {f"floatFromScaled({like(form)}, a, Ten{d})": f"UInt<{form.width}>" for d in places}
    got = compute(f"Int<{width}>", calls, a, constants=scale_constants(places))
    for d, call in zip(places, calls, strict=True):
        assert_same(call, got[call], [form.nearest(Fraction(n, 10**d)) for n in a], a)


@pytest.mark.parametrize(
    ("width", "places"), [(1, [0, 1]), (9, [0, 2]), (64, [0, 1, 18]), (1200, [0, 45, 330])]
)
def test_scaled_integers_become_the_nearest_float(compute, form, width, places):
    check_scaled(compute, form, width, places, 200)


def check_rounding(compute, form, a, places, width):
    cases = list(itertools.product(places, enumerate([round, floor, trunc])))
    calls = {f"floatRounded(a, Ten{d}, {mode})": f"Int<{width}>" for d, (mode, _) in cases}
    got = compute(f"UInt<{form.width}>", calls, a, constants=scale_constants(places))
    exact = [Fraction(x) if isfinite(x) else 0 for x in form.floats(a).tolist()]
    half = 1 << (width - 1)
    for (d, (_, model)), call in zip(cases, calls, strict=True):
        expected = [(model(x * 10**d) + half) % (2 * half) - half for x in exact]
        assert_same(call, list(map(int, got[call])), expected, a)


@pytest.mark.parametrize(("width", "places"), [(32, [0, 2]), (1400, [0, 100])])
def test_floats_round_to_scaled_integers(compute, form, width, places):
    rng = np.random.default_rng(3)
    fields = [rng.integers(form.special, size=200), form.near(rng, np.full(500, form.bias + 2))]
    a = np.hstack([form.edges(), form.draw(rng, np.hstack(fields))])
    check_rounding(compute, form, a, places, width)


@pytest.mark.usefixtures("large")
def test_a_million_conversions_each_way(compute, form):
    for seed in range(10):
        check_scaled(compute, form, 80, [0, 6], 50_000 + seed)
        rng = np.random.default_rng(seed)
        a = form.draw(rng, form.bias + rng.integers(-30, 70, size=100_000))
        check_rounding(compute, form, a, [seed], 64)


FUNCTIONS = {
    "floatExp(a)": np.exp,
    "floatLog(a)": np.log,
    "floatLogistic(a)": lambda x: 1 / (1 + np.exp(-x)),
}


def arguments_of_functions(form, seed, count):
    """Any floats, those for which exp is finite, and those near 1 or an end of a table's step."""
    rng, reach = np.random.default_rng(seed), (form.bias + form.fraction + 2) * np.log(2)
    small = form.floats(form.draw(rng, form.bias - rng.integers(1, form.fraction + 9, size=count)))
    numbers = [
        rng.uniform(-reach, reach, count),
        rng.uniform(-4, 4, count),
        small,
        1 + small,
        rng.integers(64, 256, size=count) / 128 + small / 256,
    ]
    return np.hstack([form.edges(), form.pairs(seed, count)[0], *map(form.bits, numbers)])


def largest_errors(compute, form, a):
    """In units of the last place. Where 0, infinity or NaN is right, anything else is too far."""
    if np.finfo(np.longdouble).nmant < 63:
        pytest.skip("long double is too narrow to judge by")
    word = f"UInt<{form.width}>"
    errors = {}
    for call, got in compute(word, dict.fromkeys(FUNCTIONS, word), a).items():
        exact = FUNCTIONS[call](form.floats(a).astype(np.longdouble))
        nearest = form.bits(exact)
        exponent = np.maximum(np.frexp(exact)[1] - 1, 1 - form.bias)
        error = np.ldexp(np.abs(form.floats(got) - exact), form.fraction - exponent)
        is_special = (exact == 0) | ~np.isfinite(form.floats(nearest))
        differs = np.where(np.array(got, form.word) == nearest, 0, np.inf)
        errors[call] = np.where(is_special, differs, error).max()
    return errors


def test_functions_are_within_one_ulp(compute, form):
    errors = largest_errors(compute, form, arguments_of_functions(form, 0, 3000))
    assert all(error < 1 for error in errors.values()), errors


@pytest.mark.usefixtures("large")
def test_functions_on_three_million_arguments(compute, form):
    for seed in range(1, 11):
        errors = largest_errors(compute, form, arguments_of_functions(form, seed, 50_000))
        print({call: f"{error:.3f}" for call, error in errors.items()})
        assert all(error < 1 for error in errors.values()), errors


# The AND gates at 32 and 64 bits, of a result that is cut to that width.
COSTS = {
    "floatAdd(a, b)": (545, 1192),
    "floatMultiply(a, b)": (1255, 4025),
    "floatDivide(a, b)": (1296, 4484),
    "floatSqrt(a)": (523, 1977),
    "floatMin(a, b)": (157, 317),
    "floatLess(a, b) ? 1 : 0": (104, 204),
    "floatExp(a)": (1613, 4755),
    "floatLog(a)": (1513, 4882),
    "floatLogistic(a)": (2630, 8536),
    "floatFromScaled(a, signed, Ten0)": (224, 506),
    "floatFromScaled(a, signed, Ten6)": (605, 1308),
    "floatRounded(a, Ten0, 0)": (443, 960),
}


@pytest.mark.parametrize("call", COSTS)
def test_the_cost_in_a_loop_of_a_million_passes(write, form, call):
    word, passes = f"UInt<{form.width}>", 10**6
    source = program(
        f"{word}[2][{passes}] alice, {word}[2][{passes}] bob",
        f"{word}[{passes}] bob",
        f"""var Int<32> i;
            for (i = 0 to {passes - 1}) {{
              var {word} a = input.alice[i][0] ^ input.bob[i][0];
              var {word} b = input.alice[i][1] ^ input.bob[i][1];
              var Int<{form.width}> signed = a;
              output.bob[i] = {call};
            }}""",
        LIBRARY + scale_constants([0, 6]),
    )
    gates = wavegate("inspect", "--json", write(source)).json()["cost"]["and_gates"]
    assert gates / passes == pytest.approx(COSTS[call][form.width == 64], rel=0.01)


def test_a_recurrence_in_the_slots_of_a_grid(either_way, write, inputs, form):
    """Every function takes values from wires, which the compiler watches for wraps."""
    word, other = f"UInt<{form.width}>", Format(96 - form.width)
    source = program(
        f"{word}[3] alice, {word}[3] bob",
        f"{word}[2] bob",
        f"""grid g[i = 0 to 2][j = 0 to 2] {{
              wire {word} value, echo;
              slot when (i == 0 || j == 0) {{ value = floatAdd(input.alice[i], input.bob[j]); }}
              slot {{
                var {word} a = g[i - 1][j].value, b = g[i][j - 1].value;
                var {word} c = floatResize(a, floatResize({like(other)}, floatMultiply(a, b)));
                var Int<64> cents = floatRounded(c, Ten2, 0) & 0xFFFFFFFFFFFFFFFF;
                c = floatDivide(floatFromScaled(a, cents, Ten2), floatSqrt(floatAbs(a)));
                value = floatLess(a, b) ? floatSubtract(c, floatMin(a, b)) : floatNegate(c);
                echo = floatLogistic(floatLog(floatExp(value)));
              }}
            }}
            output.bob[0] = g[2][2].value;
            output.bob[1] = g[2][2].echo;""",
        LIBRARY + scale_constants([2]),
    )
    x, y = np.random.default_rng(6).uniform(-1, 2, (2, 3)).astype(form.real)
    value = np.add.outer(x, y)
    for i, j in itertools.product([1, 2], repeat=2):
        a, b = value[i - 1, j], value[i, j - 1]
        c = round(Fraction(float(np.float32(a * b))), 2)
        c = form.floats([form.nearest(c)])[0] / np.sqrt(abs(a))
        value[i, j] = c - min(a, b) if a < b else -c
    operands = inputs(form.bits(x).tolist(), form.bits(y).tolist())
    got, echo = form.floats(wavegate(*either_way, write(source), *operands).outputs()["bob"])
    assert got == value[2, 2] != 0
    assert echo == pytest.approx(1 / (1 + np.exp(-got)), rel=1e-5)


def test_tables_are_as_their_tool_prints_them():
    printed = subprocess.check_output([sys.executable, ROOT / "tools/float_tables.py"], text=True)
    assert printed == (ROOT / "stdlib/std/float/tables.sfdl").read_text()


def written(floats):
    """As JSON has them."""
    return [x if isfinite(x) else str(x) for x in floats.tolist()]


def test_the_operators_of_the_types(write, inputs, form):
    real = f"Float{form.width}"
    edges = np.array(list(itertools.product(form.edges()[::3], repeat=2))).T
    x, y = form.floats(np.hstack([edges, form.pairs(7, 300)]))
    tenth = form.real.type(0.1)
    numbers = {
        "x + y * x": x + y * x,
        "(x - y) / -y": (x - y) / -y,
        "sqrt(abs(x))": np.sqrt(np.abs(x)),
        "0.1 * x + 3": tenth * x + 3,
        "x >= y ? x : 5e-8": np.where(x >= y, x, form.real.type(5e-8)),
        "x != y && !(x > 1) ? i : -y": np.where((x != y) & ~(x > 1), np.arange(len(x)), -y),
        "x * -0.0": x * -0.0,
        "Float32(x) * Float64(y)": x.astype(np.float32) * y.astype(np.float64),
    }
    stores = " ".join(f"output.bob[{k}][i] = {text};" for k, text in enumerate(numbers))
    source = program(
        f"{real}[N] alice, {real}[N] bob",
        f"{real}[N][{len(numbers)}] bob",
        f"""var Int<32> i;
            for (i = 0 to N - 1) {{ var {real} x = input.alice[i], y = input.bob[i]; {stores} }}""",
        "const N;",
    )
    ended = wavegate("simulate", "--json", write(source), *inputs(written(x), written(y)))
    for (text, expected), got in zip(numbers.items(), ended.outputs()["bob"], strict=True):
        got = form.bits(list(map(float, got))).tolist()
        assert_same(text, got, form.bits(expected), form.bits(x), form.bits(y))


def test_the_program_of_the_manual(either_way, write, inputs):
    source = (ROOT / "docs/numbers.md").read_text().split("## Floats")[1].split("```")[1]
    model = {"weights": [0.8, -1.5e-2, 2], "intercept": -0.25}
    ended = wavegate(*either_way, write(source), *inputs(model, [1.5, 70, 0.125]))
    assert ended.outputs()["bob"] == pytest.approx(1 / (1 + np.exp(-0.15)), rel=1e-6)
