"""Random recurrences of which only a threshold shows, and near misses, against plain Python."""

import itertools
import json
import operator
import random
from dataclasses import dataclass

import pytest

from harness import program, wavegate

N, M = 22, 26
COMPARISONS = {">=": operator.ge, ">": operator.gt, "<": operator.lt, "<=": operator.le}


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(12 if metafunc.config.option.large else 2))


@dataclass
class Recurrence:
    """Expressions that mean the same in SFDL and in Python. Borders are zero."""

    score: str
    gap: str = "0"
    best: str = "max"


def local_alignment(rng):
    match, miss, gap = rng.randint(3, 7), rng.randint(1, 6), rng.randint(1, 6)
    step = f"pick(a == b, {match} + (a >> 2), -{miss})"
    return rng.choice(
        [
            Recurrence(f"max(0, diagonal + {step}, up - {gap}, left - {gap})"),
            Recurrence(f"max(-{miss}, diagonal + {step}, up - {gap}, left - a - 1)"),
            Recurrence(f"max(0, diagonal + {step}, gap)", f"max(upGap, up - {gap}) - 1"),
            Recurrence(f"min(0, diagonal - {step}, up + {gap}, left + {gap})", best="min"),
            # A high score may fall at once, and a greater neighbour may give a lesser score.
            Recurrence(f"max(0, pick(a == b, diagonal + {step}, (left & 7) - (up & 3)))"),
        ]
    )


def warping(least_step):
    step = f"abs(a - b) * 4 + pick(a == b, {least_step}, 1)"
    return Recurrence(f"{step} + min(up + 3, left + 2, diagonal)")


def scores_of(recurrence, alice, bob):
    names = "a, b, up, left, diagonal, upGap"
    functions = {"pick": lambda condition, yes, no: yes if condition else no}
    gap_of = eval(f"lambda {names}: {recurrence.gap}", functions)
    score_of = eval(f"lambda {names}, gap: {recurrence.score}", functions)
    h = [[0] * (len(bob) + 1) for _ in range(len(alice) + 1)]
    gaps = [0] * (len(bob) + 1)
    for (i, a), (j, b) in itertools.product(enumerate(alice, 1), enumerate(bob, 1)):
        around = (a, b, h[i - 1][j], h[i][j - 1], h[i - 1][j - 1], gaps[j])
        gaps[j] = gap_of(*around)
        h[i][j] = score_of(*around, gaps[j])
    return h


def slot_of(recurrence, at):
    return f"""var Int<32> a = input.alice[i - 1], b = input.bob[j - 1],
        up = {at("score", "i - 1", "j")}, left = {at("score", "i", "j - 1")},
        diagonal = {at("score", "i - 1", "j - 1")}, upGap = {at("gap", "i - 1", "j")};
      gap = {recurrence.gap};
      score = {recurrence.score};"""


def as_grid(recurrence, more=""):
    return f"""grid h[i = 0 to N][j = 0 to M] {{
      wire Int<32> score, gap, top;
      slot when (i == 0 || j == 0) {{}}
      slot {{ {slot_of(recurrence, lambda wire, i, j: f"h[{i}][{j}].{wire}")} {more} }}
    }}"""


def as_loops(recurrence, more):
    return f"""var Int<32>[M + 1][N + 1] scores, gaps;
    var Int<32> i, j, top;
    var Boolean found;
    for (i = 1 to N) for (j = 1 to M) {{
      var Int<32> score, gap;
      {slot_of(recurrence, lambda wire, i, j: f"{wire}s[{i}][{j}]")}
      scores[i][j] = score;
      gaps[i][j] = gap;
      {more}
    }}"""


def related_pairs(rng, sizes_vary):
    """Pieces of one sequence, changed more and more, so that scores lie far apart."""
    original = rng.choices(range(4), k=M)

    def copies(size):
        for rate in (0, 0.15, 0.4, 1, 1):
            start, length = rng.randint(0, M - size), rng.choice([size, size, rng.randint(1, size)])
            piece = original[start : start + (length if sizes_vary and rate else size)]
            yield [rng.randrange(4) if rng.random() < rate else letter for letter in piece]

    return [*copies(N), [255] * N], [*copies(M), [255] * M]


class Trial:
    """A recurrence, pairs of inputs, and a threshold that a middling pair meets exactly."""

    def __init__(self, seed, write, recurrence=None, sizes_vary=False):
        self.rng = random.Random(str(seed))
        self.write = write
        self.recurrence = recurrence or local_alignment(self.rng)
        self.best = {"max": max, "min": min}[self.recurrence.best]
        self.records = related_pairs(self.rng, sizes_vary)
        self.sizes_vary = sizes_vary
        self.pairs = list(itertools.product(*self.records))
        self.tables = [scores_of(self.recurrence, *pair) for pair in self.pairs]
        self.sign = self.rng.choice(sorted(COMPARISONS))

    def overall(self, h):
        return self.best(map(self.best, h))

    def threshold(self, measure):
        values = sorted({measure(h) for h in self.tables}, key=abs)
        return values[self.rng.randint(1, len(values) // 2)]

    def check(self, body, expected, saturates):
        """`body` sets output.bob to what `expected` gives for a table and Bob's input."""
        source = self.write(
            program(
                "UInt<8>[N] alice, UInt<8>[M] bob",
                "Int<32> bob",
                body,
                """const N; const M;
                function Int<32> pick(Boolean c, Int<32> x, Int<32> y) { pick = c ? x : y; }""",
            )
        )
        sizes = "--max" if self.sizes_vary else "-D"
        options = [source, sizes, f"N={N}", sizes, f"M={M}"]
        dump = wavegate("compile", *options, "--dump-after", "thresholds")
        assert dump.status == 0, dump.err
        assert ("saturates at" in dump.out) == saturates, body
        for role, records in zip(("alice", "bob"), self.records, strict=True):
            options += [f"--{role}", self.write("\n".join(map(json.dumps, records)))]
        run = wavegate("simulate", *options, "--each", "--input-format", "jsonl")
        assert run.status == 0, run.err
        results = {}
        for line in map(json.loads, run.out.splitlines()):
            results[line["records"]["alice"], line["records"]["bob"]] = line["outputs"]["bob"]
        wanted = [expected(h, bob) for h, (_, bob) in zip(self.tables, self.pairs, strict=True)]
        assert len(set(wanted)) > 1
        assert [results[pair] for pair in sorted(results)] == wanted, body


@pytest.mark.parametrize("spelling", ["all", "inner", "wire", "loops", "if", "flag", "sizes"])
def test_the_best_score_meets_a_threshold(spelling, seed, write):
    trial = Trial((spelling, seed), write, sizes_vary=spelling == "sizes")
    recurrence, best, sign = trial.recurrence, trial.recurrence.best, trial.sign
    beats = ">" if best == "max" else "<"
    limit = trial.threshold(trial.overall)
    if spelling == "flag":
        sign = beats
    code, top = {
        "all": (as_grid(recurrence), f"{best}(h[*][*].score)"),
        "inner": (as_grid(recurrence), f"{best}(h[1 to N][1 to M].score)"),
        "wire": (
            as_grid(recurrence, f"top = {best}(h[i - 1][j].top, h[i][j - 1].top, score);"),
            "h[N][M].top",
        ),
        "loops": (as_loops(recurrence, f"top = {best}(top, score);"), "top"),
        "if": (as_loops(recurrence, f"if (score {beats} top) top = score;"), "top"),
        "flag": (as_loops(recurrence, f"found = found || score {sign} {limit};"), None),
        "sizes": (as_grid(recurrence), f"{best}(h[1 to N][*].score)"),
    }[spelling]
    condition = f"{top} {sign} {limit}" if top else "found"
    trial.check(
        f"{code} if ({condition}) output.bob = 7;",
        lambda h, _: 7 * COMPARISONS[sign](trial.overall(h), limit),
        saturates=True,
    )


def test_two_thresholds(seed, write):
    trial = Trial(seed, write)
    top = f"{trial.recurrence.best}(h[*][*].score)"
    first, second = trial.threshold(trial.overall), trial.threshold(trial.overall)
    trial.check(
        f"""{as_grid(trial.recurrence)}
        output.bob = ({top} {trial.sign} {first} ? 1 : 0) + ({top} == {second} ? 2 : 0);""",
        lambda h, _: (
            COMPARISONS[trial.sign](trial.overall(h), first) + 2 * (trial.overall(h) == second)
        ),
        saturates=True,
    )


@pytest.mark.parametrize("miss", ["shown", "read", "secret", "rows", "columns", "corner", "sum"])
def test_near_misses_keep_their_scores(miss, seed, write):
    trial = Trial((miss, seed), write)
    name, best, overall = trial.recurrence.best, trial.best, trial.overall
    top = f"{name}(h[*][*].score)"
    measured, measure = {
        "rows": (f"{name}(h[9 to N][*].score)", lambda h: overall(h[9:])),
        "columns": (
            f"{name}(h[*][0 to M - 1].score)",
            lambda h: best(best(row[:-1]) for row in h),
        ),
        "corner": ("h[N][M].score", lambda h: h[N][M]),
        "sum": ("sum(h[N][*].score) / 8", lambda h: int(sum(h[N]) / 8)),
    }.get(miss, (top, overall))
    limit = trial.threshold(measure)
    secret, of_secret = (
        ("input.bob[1]", lambda bob: bob[1]) if miss == "secret" else (0, lambda _: 0)
    )
    added, of_added = {
        "shown": (top, overall),
        "read": ("(h[N][M - 1].score != 0 ? 2 : 0)", lambda h: 2 * (h[N][M - 1] != 0)),
    }.get(miss, (0, lambda _: 0))
    trial.check(
        f"""{as_grid(trial.recurrence)}
        output.bob = ({measured} {trial.sign} {limit} + {secret} ? 1 : 0) + {added};""",
        lambda h, bob: COMPARISONS[trial.sign](measure(h), limit + of_secret(bob)) + of_added(h),
        saturates=False,
    )


@pytest.mark.parametrize("least_step", [0, -1])
def test_a_cost_saturates_only_if_it_never_falls(least_step, seed, write):
    trial = Trial(seed, write, warping(least_step))
    limit = trial.threshold(lambda h: h[N][M])
    trial.check(
        f"{as_grid(trial.recurrence)} output.bob = h[N][M].score {trial.sign} {limit} ? 1 : 0;",
        lambda h, _: int(COMPARISONS[trial.sign](h[N][M], limit)),
        saturates=least_step >= 0,
    )
