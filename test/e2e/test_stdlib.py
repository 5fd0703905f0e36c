"""The standard library, and the examples beside it, agree with plain models and known answers."""

import hashlib
import json
import math
import random
from fractions import Fraction

import pytest

from harness import ROOT, both, program, wavegate

EXAMPLES = ROOT / "examples"

# Key, block and ciphertext, from appendices B and C.1 of FIPS 197.
AES_VECTORS = [
    (
        0x2B7E151628AED2A6ABF7158809CF4F3C,
        0x3243F6A8885A308D313198A2E0370734,
        0x3925841D02DC09FBDC118597196A0B32,
    ),
    (
        0x000102030405060708090A0B0C0D0E0F,
        0x00112233445566778899AABBCCDDEEFF,
        0x69C4E0D86A7B0430D8CDB78070B4C55A,
    ),
]


@pytest.fixture
def check(write, inputs):
    """Checks calls on secret arguments, for all cases in one run, which must give no warning.

    `fields` declares the arguments, and a case lists their values. `calls` maps the text of a call
    to its result's type and its model, which takes a case.
    """

    def run(library, fields, cases, calls):
        names = [field.split()[-1] for field in fields]
        results = ", ".join(f"{kind} r{i}" for i, (kind, _) in enumerate(calls.values()))
        source = program(
            f"struct {{{', '.join(fields)}}}[{len(cases)}] alice, Boolean bob",
            f"Results[{len(cases)}] bob",
            f"""grid g[i = 0 to {len(cases) - 1}] {{
                  wire Results all;
                  slot {{ all = calls({", ".join(f"input.alice[i].{name}" for name in names)}); }}
                }}
                var Int<32> k;
                for (k = 0 to {len(cases) - 1}) output.bob[k] = g[k].all;""",
            f"""import "std/{library}.sfdl";
                type Results = struct {{{results}}};
                function Results calls({", ".join(fields)}) {{
                  {" ".join(f"calls.r{i} = {call};" for i, call in enumerate(calls))}
                }}""",
        )
        values = [dict(zip(names, case, strict=True)) for case in cases]
        ended = wavegate("simulate", "--json", write(source), *inputs(values, False))
        for case, got in zip(cases, ended.outputs()["bob"], strict=True):
            expected = {call: model(*case) for call, (_, model) in calls.items()}
            assert dict(zip(calls, got.values(), strict=True)) == expected, case
        assert "warning" not in ended.err

    return run


@pytest.fixture
def call(write, inputs):
    """Runs code outside any slot, where long loops stay rolled. Returns Bob's output.

    `alice` and `bob` each pair a type with a value.
    """

    def run(library, kind, body, alice, bob=("Boolean", False)):
        fields = f"{alice[0]} alice, {bob[0]} bob"
        source = program(fields, f"{kind} bob", body, f'import "std/{library}.sfdl";')
        ended = wavegate("simulate", "--json", write(source), *inputs(alice[1], bob[1]))
        return ended.outputs()["bob"]

    return run


def signed(value, width):
    half = 1 << (width - 1)
    return (value + half) % (2 * half) - half


def words(width, count):
    """The extremes of both signs, and random words of all magnitudes, without repeats."""
    rng, top = random.Random(width), 1 << width
    drawn = [rng.getrandbits(width) >> rng.choice([0, rng.randrange(width)]) for _ in range(count)]
    return sorted({0, 1, top // 2 - 1, top // 2, top - 1, *drawn})


@pytest.mark.parametrize("w", [1, 2, 7, 32, 67])
def test_bits(w, check):
    def digits(x):
        return f"{x:0{w}b}"

    def rotated(x, n):
        return int(digits(x)[n % w :] + digits(x)[: n % w], 2)

    def with_bit(x, n, value):
        return x & ~(1 << n) | value << n if 0 <= n < w else x

    word, count, size = f"UInt<{w}>", "UInt<32>", (w + 7) // 8
    of_a_word = {
        "reverseBits(x)": (word, lambda x: int(digits(x)[::-1], 2)),
        "parity(x)": ("Boolean", lambda x: x.bit_count() % 2 == 1),
        "popCount(x)": (count, int.bit_count),
        "leadingZeros(x)": (count, lambda x: w - x.bit_length()),
        "trailingZeros(x)": (count, lambda x: w - len(digits(x).rstrip("0"))),
        "bitLength(x)": (count, int.bit_length),
        "toBigEndian(x)": (f"UInt<8>[{size}]", lambda x: list(x.to_bytes(size, "big"))),
        "fromBigEndian(toBigEndian(x))": (word, lambda x: x),
        "rotateLeft(x, 3)": (word, lambda x: rotated(x, 3)),
    }
    check("bits", [f"{word} x"], [(x,) for x in words(w, 40)], of_a_word)

    places = [-1, 0, 1, w // 2, w - 1, w, w + 3, 2**32 - 1, 2**32]
    with_a_place = {
        "bitAt(x, n)": ("Boolean", lambda x, n: 0 <= n < w and x >> n & 1 == 1),
        "withBit(x, n, true)": (word, lambda x, n: with_bit(x, n, 1)),
        "withBit(x, n, false)": (word, lambda x, n: with_bit(x, n, 0)),
        "rotateLeft(x, n)": (word, lambda x, n: rotated(x, n % 2**32)),
        "rotateRight(x, n)": (word, lambda x, n: rotated(x, -(n % 2**32))),
    }
    cases = [(x, n) for x in words(w, 5) for n in places]
    check("bits", [f"{word} x", "Int<40> n"], cases, with_a_place)

    cases = [(x, y) for x in words(w, 3) for y in words(w, 3)]
    distance = {"hammingDistance(x, y)": (count, lambda x, y: (x ^ y).bit_count())}
    check("bits", [f"{word} x", f"{word} y"], cases, distance)


@pytest.mark.parametrize("kind", ["UInt", "Int"])
@pytest.mark.parametrize(("w", "k"), [(5, 1), (1, 2), (3, 6), (13, 7), (67, 8), (7, 17), (9, 37)])
def test_sorting_and_selection(w, k, kind, check):
    item = f"{kind}<{w}>"
    pool = [signed(x, w) if kind == "Int" else x for x in words(w, k)]
    rng = random.Random(k)
    cases = [(rng.choices(pool, k=k),) for _ in range(30)]
    calls = {
        "sort(v)": (f"{item}[{k}]", sorted),
        "median(v)": (item, lambda v: sorted(v)[(k - 1) // 2]),
        "argMin(v)": ("UInt<32>", lambda v: v.index(min(v))),
        "argMax(v)": ("UInt<32>", lambda v: v.index(max(v))),
    }
    check("sort", [f"{item}[{k}] v"], cases, calls)


@pytest.mark.parametrize("k", [3, 5, 9])
def test_a_network_that_sorts_all_zeros_and_ones_sorts_anything(k, check):
    cases = [([n >> i & 1 for i in range(k)],) for n in range(1 << k)]
    check("sort", [f"UInt<1>[{k}] v"], cases, {"sort(v)": (f"UInt<1>[{k}]", sorted)})


def test_structs_sort_by_their_last_field_first(check):
    rng, array = random.Random(1), "struct {UInt<9> value, UInt<2> key}[7]"
    rows = [{"value": rng.getrandbits(9), "key": rng.getrandbits(2)} for _ in range(7)]
    calls = {"sort(v)": (array, lambda v: sorted(v, key=lambda row: (row["key"], row["value"])))}
    check("sort", [f"{array} v"], [(rows,)], calls)


@pytest.mark.parametrize("length", [1, 6, 11])
def test_sorting_under_a_maximum_length(length, write, inputs):
    source = program(
        "Int<9>[N] alice, Boolean bob",
        "Int<9>[N] alice, Int<32>[3] bob",
        """output.alice = sort(input.alice);
           output.bob[0] = median(input.alice);
           output.bob[1] = argMin(input.alice);
           output.bob[2] = argMax(input.alice);""",
        'import "std/sort.sfdl"; const N;',
    )
    v = random.Random(length).choices(range(-256, 256), k=length)
    run = wavegate("simulate", "--json", write(source), "--max", "N=11", *inputs(v, False))
    selected = [sorted(v)[(length - 1) // 2], v.index(min(v)), v.index(max(v))]
    assert run.outputs() == {"alice": sorted(v), "bob": selected}


def items(length, seed=0):
    """Values of an Int<9>, with repeats."""
    return random.Random(length + seed).choices(range(-256, 256), k=length)


@pytest.mark.parametrize("k", [0, 63, 64, 65, 1000, 32769])
def test_sorting_long_arrays(k, call):
    kind, v = f"Int<9>[{k}]", items(k)
    assert call("sort", kind, "output.bob = sort(input.alice);", (kind, v)) == sorted(v)


@pytest.mark.parametrize(("n", "m"), [(32, 32), (32, 33), (90, 11)])
def test_sorting_both_parties_items(n, m, call):
    a, b, kind = items(n), items(m, seed=1), f"Int<9>[{n + m}]"
    body = f"""var Int<32> i;
               for (i = 0 to {n - 1}) output.bob[i] = input.alice[i];
               for (i = 0 to {m - 1}) output.bob[{n} + i] = input.bob[i];
               output.bob = sort(output.bob);"""
    assert call("sort", kind, body, (f"Int<9>[{n}]", a), (f"Int<9>[{m}]", b)) == sorted(a + b)


def test_one_plan_sorts_every_length(write, inputs, tmp_path):
    source = program(
        "Int<9>[N] alice, Boolean bob",
        "Int<9>[N] alice, Int<9>[N] bob",
        "output.alice = sort(input.alice); output.bob = top(input.alice, 3);",
        'import "std/sort.sfdl"; const N;',
    )
    plan = tmp_path / "sort.plan"
    assert wavegate("compile", write(source), "--max=N=70", "-o", plan).status == 0
    for length in (0, 1, 63, 64, 70):
        v = items(length)
        run = wavegate("simulate", "--json", plan, *inputs(v, False))
        assert run.outputs() == {"alice": sorted(v), "bob": greatest(v, 3)}


@pytest.mark.parametrize("k", [0, 1, 7, 300])
def test_sorting_by_keys(k, call):
    keys, kind = items(k), f"UInt<9>[{k}]"
    body = "output.bob = sortBy(input.alice, input.bob);"
    order = call("sort", kind, body, (kind, list(range(k))), (f"Int<9>[{k}]", keys))
    assert sorted(order) == list(range(k))
    assert [keys[i] for i in order] == sorted(keys)


@pytest.mark.parametrize(("n", "m"), [(0, 3), (3, 0), (1, 1), (5, 12), (256, 256), (701, 90)])
def test_merging(n, m, call):
    a, b = sorted(items(n)), sorted(items(m, seed=1))
    body, kind = "output.bob = merge(input.alice, input.bob);", f"Int<9>[{n + m}]"
    assert call("sort", kind, body, (f"Int<9>[{n}]", a), (f"Int<9>[{m}]", b)) == sorted(a + b)


def greatest(v, count):
    best = sorted(v, reverse=True)[:count]
    return best + [0] * (len(v) - len(best))


@pytest.mark.parametrize("k", [1, 2, 3, 5, 8, 11, 13])
def test_the_greatest_items(k, check):
    cases = [(items(k, seed),) for seed in range(200)]
    calls = {
        f"top(v, {count})": (f"Int<9>[{k}]", lambda v, count=count: greatest(v, count))
        for count in (0, 1, 2, 3, 4, 5, k + 1)
    }
    check("sort", [f"Int<9>[{k}] v"], cases, calls)


@pytest.mark.parametrize(
    ("k", "count"), [(1001, 0), (1001, 1), (1001, 3), (1026, 4), (777, 20), (100, 101)]
)
def test_the_greatest_of_many_items(k, count, call):
    kind, v = f"Int<16>[{k}]", random.Random(count).sample(range(-(2**15), 2**15 - 1), k)
    v[-1] = 2**15 - 1  # The last block is not whole.
    body = f"output.bob = top(input.alice, {count});"
    assert call("sort", kind, body, (kind, v)) == greatest(v, count)


@pytest.mark.parametrize("k", [600, 1025])
def test_selection_in_long_arrays(k, call):
    v = items(k)
    body = """output.bob[0] = median(input.alice);
              output.bob[1] = argMin(input.alice);
              output.bob[2] = argMax(input.alice);"""
    expected = [sorted(v)[(k - 1) // 2], v.index(min(v)), v.index(max(v))]
    assert call("sort", "Int<32>[3]", body, (f"Int<9>[{k}]", v)) == expected


@pytest.mark.parametrize(("w", "point"), [(4, 0), (4, 1), (5, 5), (13, 6), (32, 16), (67, 31)])
def test_fixed_point(w, point, check):
    one = 1 << point

    def nearest(x):
        return math.floor(Fraction(x, one) + Fraction(1, 2))

    def ratio(a, b):
        return math.trunc(Fraction(a * one, b)) if b else 0

    number = f"Int<{w}>"
    calls = {
        f"fixedFromInt(a, {point})": (number, lambda a, _: signed(a * one, w)),
        f"fixedFloor(a, {point})": (number, lambda a, _: a // one),
        f"fixedRound(a, {point})": (number, lambda a, _: nearest(a)),
        f"fixedMultiply(a, b, {point})": (number, lambda a, b: signed(nearest(a * b), w)),
        f"fixedDivide(a, b, {point})": (number, lambda a, b: signed(ratio(a, b), w)),
    }
    pool = [signed(x, w) for x in [*words(w, 10), one // 2, -(one // 2)]]
    check("fixed", [f"{number} a", f"{number} b"], [(a, b) for a in pool for b in pool], calls)


@pytest.mark.parametrize(("w", "e"), [(1, 1), (3, 4), (13, 7), (32, 3), (67, 1)])
def test_modular(w, e, check):
    rng, word = random.Random(w), f"UInt<{w}>"
    cases = [
        (a, b, m, big, rng.getrandbits(e))
        for m in words(w, 8)[1:]
        for a in (0, m - 1, rng.randrange(m))
        for b in (0, m - 1, rng.randrange(m))
        for big in (0, 2**w - 1, rng.getrandbits(w))
    ]
    cases += [(2**w - 1, 2**w - 2, 0, 1, 3 % 2**e)]

    def modulo(model):
        return word, lambda a, b, m, big, n: model(a, b, big) % (m or 2**w)

    calls = {
        "modAddReduced(a, b, m)": modulo(lambda a, b, _: a + b),
        "modSubtractReduced(a, b, m)": modulo(lambda a, b, _: a - b),
        "modMultiplyReduced(a, big, m)": modulo(lambda a, _, big: a * big),
        "modAdd(big, big, m)": modulo(lambda _, b, big: 2 * big),
        "modSubtract(a, big, m)": modulo(lambda a, _, big: a - big),
        "modSubtract(big, b, m)": modulo(lambda _, b, big: big - b),
        "modMultiply(big, big, m)": modulo(lambda _, b, big: big * big),
        "modPower(big, n, m)": (word, lambda a, b, m, big, n: pow(big, n, m or 2**w)),
    }
    fields = [f"{word} {name}" for name in ("a", "b", "m", "big")]
    check("modular", [*fields, f"UInt<{e}> n"], cases, calls)


@pytest.mark.parametrize("w", [65, 256])
def test_wide_modular(w, write, inputs, tmp_path):
    source = program(
        f"UInt<{w}>[2] alice, UInt<{w}> bob",
        f"UInt<{w}>[2] bob",
        """var UInt<65> exponent = input.alice[1];
           output.bob[0] = modMultiply(input.alice[0], input.alice[1], input.bob);
           output.bob[1] = modPower(input.alice[0], exponent, input.bob);""",
        'import "std/modular.sfdl";',
    )
    plan, rng, most = tmp_path / "power.plan", random.Random(w), 2**w - 1
    assert wavegate("compile", write(source), "-o", plan).status == 0
    drawn = [rng.getrandbits(w) for _ in range(3)]
    for a, b, m in [drawn, (most, most, most - 2), (most - 2, drawn[0], 0), (most, 0, 1)]:
        expected = [a * b % (m or 2**w), pow(a, b % 2**65, m or 2**w)]
        assert wavegate("simulate", "--json", plan, *inputs([a, b], m)).outputs()["bob"] == expected


def test_a_wide_power_keeps_only_its_latest_pass(write):
    source = program(
        "UInt<1024>[2] alice, UInt<1024> bob",
        "UInt<1024> bob",
        "output.bob = modPower(input.alice[0], input.bob, input.alice[1]);",
        'import "std/modular.sfdl";',
    )
    stats = wavegate("inspect", "--json", write(source)).json()["stats"]
    assert stats["label_memory_bytes"] < 100e6


def test_a_program_keeps_the_digest_that_checkpoints_hold(write, tmp_path):
    """It is the digest of the program's tokens, and those that each import first had."""
    source = """program Stored {
      import "std/sort.sfdl";
      import "std/modular.sfdl";
      type Input = struct {UInt<4>[3] alice, UInt<4> bob};
      type Output = struct {UInt<4> bob};
      function Output output(Input input) {
        output.bob = modAdd(median(input.alice), input.alice[0], input.bob);
      }
    }"""
    folder = tmp_path / "prepared"
    assert wavegate("run", "--local", write(source), "--prepare", folder).status == 0
    stored = json.loads((folder / "bob/preparation.json").read_text())["source_digest"]
    assert stored == "35633f24000d9f597f6090ba3bb078fc0935e381ea9f22f661e914a4cefbe07d"


def test_aes_sbox_matches_its_definition(check):
    powers = [1]  # Of the generator {03}.
    for _ in range(254):
        x = powers[-1]
        powers.append(x ^ x << 1 ^ (0x11B if x & 0x80 else 0))

    def sbox(x):
        inverse = powers[-powers.index(x)] if x else 0
        spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
        return (spread ^ spread >> 8 ^ 0x63) & 0xFF

    check("aes", ["UInt<8> x"], [(x,) for x in range(256)], {"aesSbox(x)": ("UInt<8>", sbox)})


def test_aes_key_schedule(check):
    last = {  # Appendices A.1 and C.1.
        AES_VECTORS[0][0]: 0xD014F9A8C9EE2589E13F0CC8B6630CA6,
        AES_VECTORS[1][0]: 0x13111D7FE3944A17F307A78B4D2B30C5,
    }
    calls = {"aes128ExpandKey(key)[10]": ("UInt<128>", last.get)}
    check("aes", ["UInt<128> key"], [(key,) for key in last], calls)


@pytest.mark.parametrize("chains", [False, True], ids=["ECB", "CBC"])
def test_aes_in_a_long_loop(chains, call):
    known = [  # Appendix F.1.1 of NIST SP 800-38A, whose key is that of FIPS 197.
        (0x6BC1BEE22E409F96E93D7E117393172A, 0x3AD77BB40D7A3660A89ECAF32466EF97),
        (0xAE2D8A571E03AC9C9EB76FAC45AF8E51, 0xF5D3D58503B9699DE785895A96FDBAAF),
        (0x30C81C46A35CE411E5FBC1191A0A52EF, 0x43B1CD7F598ECE23881B00E3ED030688),
        (0xF69F2445DF4F9B17AD2B417BE66C3710, 0x7B0C785E27E8AD3F8223207104725DD4),
    ]
    blocks, ciphertexts = map(list, zip(*random.Random(1).choices(known, k=500), strict=True))
    block, kind = "input.bob[i]", "UInt<128>[500]"
    if chains:
        block += " ^ (i > 0 ? output.bob[i - 1] : 0)"
        blocks = [x ^ last for x, last in zip(blocks, [0, *ciphertexts], strict=False)]
    body = f"""var Int<32> i;
               for (i = 0 to 499) output.bob[i] = aes128Encrypt(input.alice, {block});"""
    assert call("aes", kind, body, ("UInt<128>", AES_VECTORS[0][0]), (kind, blocks)) == ciphertexts


def digest(message):
    return int(hashlib.sha256(bytes(message)).hexdigest(), 16)


@pytest.mark.parametrize("length", [0, 55, 56, 65])
def test_sha256(length, check):
    cases = [(list(random.Random(seed).randbytes(length)),) for seed in range(3)]
    check("sha256", [f"Char[{length}] text"], cases, {"sha256(text)": ("UInt<256>", digest)})


@pytest.mark.parametrize("length", [4023, 4024])
def test_sha256_of_a_long_message(length, call):
    text = "".join(random.Random(length).choices("abcdefghij0123", k=length))
    got = call(
        "sha256", "UInt<256>", "output.bob = sha256(input.alice);", (f"Char[{length}]", text)
    )
    assert got == digest(text.encode())


def test_sha256_takes_blocks_as_the_standard_writes_them(check):
    abc = 0x61626380 << 480 | 24
    calls = {"sha256Compress(Sha256Initial, block)": ("UInt<256>", lambda _: digest(b"abc"))}
    check("sha256", ["UInt<512> block"], [(abc,)], calls)


@pytest.mark.parametrize(("key", "block", "ciphertext"), AES_VECTORS, ids=["B", "C.1"])
def test_aes_example(key, block, ciphertext, either_way, write):
    files = ["--alice", write(f"0x{key:032x}\n"), "--bob", write(f"0x{block:032x}\n")]
    assert wavegate(*either_way, EXAMPLES / "aes.sfdl", *files).outputs() == {"bob": ciphertext}


@pytest.mark.parametrize(
    ("alice", "bob"),
    [([120, 340, 95], [310, 180]), ([5, 9], [9, 1, 9]), ([], [7]), ([2**31], [3, 2**32 - 1])],
)
def test_auction(alice, bob, either_way, inputs):
    bids = alice + bob
    sale = {"winner": bids.index(max(bids)), "price": sorted([0, *bids])[-2]}
    run = wavegate(*either_way, EXAMPLES / "auction.sfdl", *inputs(alice, bob))
    assert run.outputs() == both(sale)


@pytest.mark.parametrize(("length", "key"), [(0, 0), (5, 0), (5, 7), (5, 8), (5, 2**32 - 1)])
def test_keyed_lookup(length, key, either_way, inputs):
    pairs = [(7, 700), (0, 0), (2**32 - 1, -(2**31)), (7, -1), (9, 900)][:length]
    table = [{"key": k, "value": v} for k, v in pairs]
    answer = {"found": key in dict(pairs), "value": dict(pairs).get(key, 0)}
    run = wavegate(*either_way, EXAMPLES / "keyed_lookup.sfdl", *inputs(table, key))
    assert run.outputs() == {"bob": answer}


@pytest.mark.parametrize(("n", "m"), [(0, 3), (3, 0), (1, 1), (21, 33)])
def test_set_intersection(n, m, either_way, inputs):
    rng, pool = random.Random(n), words(32, 40)
    alice, bob = rng.sample(pool, n), rng.sample(pool, m)
    run = wavegate(*either_way, EXAMPLES / "set_intersection.sfdl", *inputs(alice, bob))
    assert run.outputs() == {"bob": [item in alice for item in bob]}
