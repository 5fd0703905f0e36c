"""std/table.sfdl and the programs on tables agree with pandas and SciPy."""

import json
import random
from decimal import Decimal, localcontext

import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from harness import both, program, wavegate


@pytest.fixture(autouse=True)
def exact_decimals():
    with localcontext(prec=80):
        yield


def outputs_of(*arguments):
    ended = wavegate(*arguments)
    assert ended.status == 0, ended.err
    return json.loads(ended.out, parse_float=Decimal)["outputs"]


def frame(rows, columns):
    return pd.DataFrame(rows, columns=columns.split(), dtype=object)


def records(table):
    return table.astype(object).where(table.notna(), None).to_dict("records")


def padding(**bounds):
    return [f"-D{name}={bound}" for name, bound in bounds.items() if bound is not None]


@pytest.fixture
def library(write, inputs):
    """Gives Bob's output of a body that uses the library."""

    def run(fields, result, body, alice, bob, *options):
        source = program(
            fields, f"{result} bob", body, 'import "std/table.sfdl"; const N; const M;'
        )
        return outputs_of("simulate", "--json", write(source), *inputs(alice, bob), *options)["bob"]

    return run


@pytest.fixture
def tables(write):
    """The options that give both parties these frames, as CSV."""

    def options(alice, bob):
        files = [write(table.to_csv(index=False)) for table in (alice, bob)]
        return ["--alice", files[0], "--bob", files[1]]

    return options


# The rows of each side, and the bounds that hide them.
SHAPES = [(0, 0, None, None), (1, 1, None, None), (5, 0, None, 3), (37, 90, None, None)]
SHAPES += [(150, 107, 161, 128)]
# The least and the greatest, and zero, which padding has too.
KEYS = [-128, -1, 0, 1, 127]


def random_keys(rng, count):
    return [rng.choice(KEYS) if rng.random() < 0.4 else rng.randint(-40, 40) for _ in range(count)]


def in_order(rows):
    """Checks that keys ascend, and puts the rows with one key in an order too."""
    assert [row["key"] for row in rows] == sorted(row["key"] for row in rows)
    return sorted(rows, key=lambda row: (row["key"], row["left"]))


@pytest.mark.parametrize(("m", "n", "left_bound", "right_bound"), SHAPES)
def test_join(library, m, n, left_bound, right_bound):
    rng = random.Random(m)
    left = frame(zip(random_keys(rng, m), range(m), strict=True), "key left")
    right = frame([(key, rng.randint(-9, 9)) for key in random_keys(rng, n)], "key right")
    got = library(
        """struct {Int<8> key, UInt<8> left}[<= N] alice,
           struct {Int<8> key, Int<5> right}[<= M] bob""",
        "struct {Int<8> key, UInt<8> left, Int<5>? right}[<= N]",
        "output.bob = join(input.alice, input.bob);",
        records(left),
        records(right),
        *padding(N=left_bound, M=right_bound),
    )
    greatest = right.groupby("key", as_index=False).max()
    expected = left.merge(greatest, how="left", on="key").sort_values(["key", "left"])
    assert in_order(got) == records(expected)


@pytest.mark.parametrize(("m", "n", "left_bound", "right_bound"), [SHAPES[0], *SHAPES[-2:]])
def test_a_loose_join(library, m, n, left_bound, right_bound):
    rng = random.Random(n)
    left = [(key, rng.randrange(4), i) for i, key in enumerate(random_keys(rng, m))]
    right = [(key, rng.randrange(4), rng.randint(-9, 9)) for key in random_keys(rng, n)]

    def match(key, detail):
        values = [(other, value) for k, other, value in right if k == key]
        for wanted in (detail, 0):
            if suited := [value for other, value in values if detail == 0 or other == wanted]:
                return max(suited)
        return None

    got = library(
        """struct {Int<8> key, UInt<2> detail, UInt<8> value}[<= N] alice,
           struct {Int<8> key, UInt<2> detail, Int<5> value}[<= M] bob""",
        "struct {Int<8> key, UInt<8> left, Int<5>? right}[<= N]",
        "output.bob = joinLoosely(input.alice, input.bob);",
        records(frame(left, "key detail value")),
        records(frame(right, "key detail value")),
        *padding(N=left_bound, M=right_bound),
    )
    expected = [{"key": key, "left": i, "right": match(key, detail)} for key, detail, i in left]
    assert in_order(got) == sorted(expected, key=lambda row: (row["key"], row["left"]))


@pytest.mark.parametrize(("count", "bound"), [(0, None), (1, None), (0, 2), (64, None), (99, 130)])
def test_groups_and_distinct_keys(library, count, bound):
    rng = random.Random(count)
    rows = [(key, Decimal(rng.randint(-999, 999)) / 100) for key in random_keys(rng, count)]
    table = frame(rows, "key value")
    got = library(
        "struct {Int<8> key, Decimal<20, 2> value}[<= N] alice, Int<8>[<= M] bob",
        """struct {struct {Int<8> key, Decimal<20, 2>? sum, UInt<32> count}[<= N] groups,
                   Int<8>[<= M] keys}""",
        "output.bob.groups = groupBy(input.alice); output.bob.keys = distinct(input.bob);",
        [{"key": key, "value": str(value)} for key, value in rows],
        list(table.key),
        *padding(N=bound, M=bound),
    )
    groups = table.groupby("key").value.agg(["sum", "count"]).reset_index()
    assert got == {"groups": records(groups), "keys": sorted(table.key.unique())}


def test_rows_past_the_length_take_no_part(library):
    got = library(
        "struct {UInt<8> key, UInt<8> value}[<= N] alice, struct {UInt<8> k, UInt<8> v}[<= M] bob",
        "struct {UInt<8> key, UInt<8> left, UInt<8>? right}[<= N]",
        "input.alice.length = 2; input.bob.length = 1; output.bob = join(input.alice, input.bob);",
        records(frame([(7, 1), (5, 2), (6, 3)], "key value")),
        records(frame([(7, 10), (5, 20), (7, 30)], "k v")),
    )
    assert got == [{"key": 5, "left": 2, "right": None}, {"key": 7, "left": 1, "right": 10}]


def test_keys_of_text_and_values_of_floats(library):
    table = frame([("eye", 0.5), ("ear", -2.25), ("eye", -0.125), ("", 1e300)], "key value")
    got = library(
        "struct {Char[<= 3] key, Float64 value}[<= N] alice, Boolean[M] bob",
        "struct {Char[<= 3] key, Float64? sum, UInt<32> count}[<= N]",
        "output.bob = groupBy(input.alice);",
        records(table),
        [],
    )
    assert {row["key"]: float(row["sum"]) for row in got} == dict(table.groupby("key").value.sum())


def test_a_sum_that_does_not_fit_is_missing(library):
    rows = [(1, 200), (2, 200), (1, 56), (2, 55), (1, 0)]
    got = library(
        "struct {UInt<2> key, UInt<8> value}[<= N] alice, Boolean[M] bob",
        "struct {UInt<2> key, UInt<8>? sum, UInt<32> count}[<= N]",
        "output.bob = groupBy(input.alice);",
        records(frame(rows, "key value")),
        [],
    )
    assert got == [{"key": 1, "sum": None, "count": 3}, {"key": 2, "sum": 255, "count": 2}]


@pytest.mark.parametrize(("count", "share"), [(0, 1), (1, 1), (32, 0.05), (33, 1), (300, 0.5)])
def test_compact(library, count, share):
    rng = random.Random(count)
    items = [rng.randint(1, 255) for _ in range(count)]
    keeps = [rng.random() < share for _ in items]
    body = "output.bob = compact(input.alice, input.bob);"
    got = library("UInt<8>[N] alice, Boolean[N] bob", "UInt<8>[N]", body, items, keeps, "-DM=0")
    assert got == list(pd.Series(items)[keeps]) + [0] * keeps.count(False)


def linked_sum(alice, bob):
    values = bob.value[bob.id.isin(alice.id)]
    count = int(values.count())
    return {"alice": {"count": count, "sum": values.sum()}, "bob": {"count": count}}


def people(rng, count, first=0):
    return [f"patient-{first + rng.randrange(count * 2):06}" for _ in range(count)]


@pytest.mark.parametrize(
    ("n", "m", "first", "bounds"),
    [(0, 0, 0, {}), (40, 30, 1000, {}), (3000, 66_000, 0, {}), (50, 70, 0, {"N": 64, "M": 100})],
    ids=["empty", "no match", "many", "padded"],
)
def test_linked_sum(tables, n, m, first, bounds):
    rng = random.Random(n)
    alice = frame([(name, "x") for name in people(rng, n, first)], "id note")
    values = [Decimal(rng.randint(-(10**14), 10**14)).scaleb(-rng.randrange(25)) for _ in range(m)]
    values = [None if rng.random() < 0.2 else value for value in values]
    bob = frame(zip(values, people(rng, m), strict=True), "value id")
    got = outputs_of("simulate", "--json", "linked_sum", *tables(alice, bob), *padding(**bounds))
    assert got == linked_sum(alice, bob)


def test_linked_sum_runs_privately(local, tables):
    alice = frame(["b", "a", "c", "a"], "id")
    rows = [("a", Decimal("0.1")), ("d", 5), ("c", None), ("a", Decimal("0.2")), ("b", -1)]
    bob = frame(rows, "id value")
    assert outputs_of(*local, "linked_sum", *tables(alice, bob)) == linked_sum(alice, bob)


@pytest.mark.parametrize(("name", "gates"), [("linked_sum", 4_300), ("risk_score", 9_000)])
def test_each_party_sorts_its_own_rows(name, gates):
    """A joint sort would take over 30,000 more gates for each row."""
    rows = 2_000_000
    stats = wavegate("inspect", "--json", name, *padding(N=rows, M=rows)).json()["stats"]
    assert stats["and_gates"] < gates * rows


VCF_HEADER = """##fileformat=VCFv4.2
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tsample
"""


@pytest.fixture
def score(write):
    """Of weights in a file of the PGS Catalog, and calls in a VCF."""

    def run(weights, calls, *options):
        vcf = VCF_HEADER
        for chrom, pos, ref, alt, genotype in calls:
            vcf += f"chr{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\tPASS\t.\tGT\t{genotype}\n"
        pgs = "#format_version=2.0\n" + weights.to_csv(sep="\t", index=False)
        files = ["--alice", write(pgs), "--bob", write(vcf)]
        return outputs_of("simulate", "--json", "risk_score", *files, *options)

    return run


WEIGHT_COLUMNS = "chr_name chr_position effect_allele other_allele effect_weight"


@pytest.mark.parametrize(("has_other", "bounds"), [(True, {}), (False, {"N": 333, "M": 300})])
def test_risk_score(score, has_other, bounds):
    rng = random.Random(has_other)
    sites = [(chrom, pos) for chrom in "12X" for pos in range(1, 120)]
    genotypes = ["0/0", "0/1", "1|0", "1/1", "./.", "1"]
    calls = [(*at, *rng.sample("ACGT", 2), rng.choice(genotypes)) for at in rng.sample(sites, 280)]
    rows = [(*rng.choice(sites), *rng.sample("ACGT", 2)) for _ in range(300)]
    rows = [(*row, Decimal(f"{rng.gauss(0, 1e-4):.15e}")) for row in rows]
    weights = frame(rows, WEIGHT_COLUMNS)
    if not has_other:
        weights = weights.drop(columns="other_allele")

    dosages = [(c, p, ref, alt, gt.count("0")) for c, p, ref, alt, gt in calls]
    dosages += [(c, p, alt, ref, gt.count("1")) for c, p, ref, alt, gt in calls]
    terms = weights.merge(frame(dosages, WEIGHT_COLUMNS.replace("effect_weight", "copies")))
    assert len(terms) > 20
    expected = (terms.effect_weight * terms.copies).sum()
    assert score(weights, sorted(calls), *padding(**bounds)) == {"bob": expected}


def test_risk_score_picks_the_right_record(score):
    calls = [
        (1, 10, "A", "AT", "1/1"),
        (1, 10, "A", "G", "0/1"),
        (1, 20, "C", "G,T", "1/2"),
        (1, 30, "G", ".", "0/0"),
        (1, 40, "T", "TA", "0/0"),
        (1, 40, "TA", "T", "0/1"),
        (1, 50, "C", "A", "0/0"),
        (1, 50, "C", "T", "0/1"),
        (1, 50, "C", "G", "./."),
    ]
    copies = {
        (10, "A", "G"): 1,
        (10, "A", "AT"): 0,
        (10, "AT", "A"): 2,
        (10, "AT", None): 2,
        (10, "G", "C"): 0,
        (20, "T", "C"): 1,
        (20, "C", "G"): 0,
        (20, "G", None): 1,
        (30, "G", "A"): 2,
        (30, "G", None): 2,
        (30, "A", "G"): 0,
        (30, "G", "GT"): 0,
        (40, "T", "TA"): 1,
        (40, "TA", "T"): 0,
        (50, "C", None): 1,
        (50, "C", "G"): 0,
        (60, "A", "C"): 0,
        (None, "A", "G"): 0,
    }
    # Each weight has a digit of the score to itself.
    rows = [(1, *allele, Decimal(1).scaleb(-i)) for i, allele in enumerate(copies, 1)]
    digits = "".join(map(str, copies.values()))
    assert score(frame(rows, WEIGHT_COLUMNS), calls) == {"bob": Decimal(f"0.{digits}")}


COUNTS = ["case_ref", "case_alt", "control_ref", "control_alt"]
MOST_ALLELES = 2**24 - 1


def cohort(counts):
    return frame([(f"rs{i}", *row) for i, row in enumerate(counts)], " ".join(["id", *COUNTS]))


@pytest.mark.parametrize("threshold", [None, 4])
def test_association(tables, threshold):
    rng = random.Random(threshold or 0)

    def draw(size):
        spread = 1 + int(size**0.5) * 20
        return [size + rng.randrange(spread) for _ in COUNTS]

    sizes = [int(2 ** rng.uniform(0, 23)) for _ in range(300)]
    # Empty margins, a statistic of exactly 4, and the greatest counts.
    edges = [[0, 0, 0, 0], [0, 0, 9, 90], [0, 90, 0, 9], [1, 0, 0, 1], [MOST_ALLELES] * 4]
    edges += [[MOST_ALLELES, 0, 0, MOST_ALLELES], [0, MOST_ALLELES, MOST_ALLELES, MOST_ALLELES]]
    alice, bob = (cohort([*map(draw, sizes), *edges]) for _ in range(2))

    def passes(a, b, c, d):
        if 0 in (a + b, c + d, a + c, b + d):
            return False
        statistic = chi2_contingency([[a, b], [c, d]], correction=False).statistic
        return bool(statistic > (threshold or 29.7168))

    expected = [passes(*row) for row in (alice[COUNTS] + bob[COUNTS]).to_numpy()]
    assert 5 < sum(expected) < 290
    options = [*tables(alice, bob), *padding(Threshold=threshold)]
    got = outputs_of("simulate", "--json", "association", *options)
    assert got == both({"same_ids": True, "passes": expected})


def test_association_passes_none_if_an_id_differs(tables):
    alice = cohort([[900, 0, 0, 900]] * 3)
    bob = alice.assign(id=["rs0", "rs2", "rs1"])
    got = outputs_of("simulate", "--json", "association", *tables(alice, bob))
    assert got == both({"same_ids": False, "passes": [False] * 3})
