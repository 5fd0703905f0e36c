"""Dynamic programs, against published scores and against plain Python."""

import functools
import itertools
import json
import random

import pytest

from harness import DATA, ROOT, both, data_cases, edit_distance, program, random_dna, wavegate

EXAMPLES = ROOT / "examples"
LONGEST_IN_CI = {"smith_waterman_cubic": 60, "smith_waterman": 310, "needleman_wunsch": 310}


def records_of(path):
    records = path.read_text().upper().split(">")[1:]
    return ["".join("".join(record.splitlines()[1:]).split()) for record in records]


def published(data):
    for name in ("expected.json", "expected_extra.json"):
        for number, case in enumerate(json.loads((data / "sequences" / name).read_text())):
            tasks = [case["task"]] + ["smith_waterman_cubic"] * (case["task"] == "smith_waterman")
            for task in tasks:
                yield pytest.param({**case, "task": task}, id=f"{task}-{name}-{number}")


@pytest.mark.parametrize("case", data_cases(published))
def test_real_sequences(case, local, write, request):
    source = (EXAMPLES / f"{case['task']}.sfdl").read_text()
    command = [*local, write(source.replace("blosum62", case.get("matrix", "blosum62").lower()))]
    if "gap_open" in case:
        command += [f"-DGapOpen={case['gap_open']}", f"-DGapExtend={case['gap_extend']}"]
    for role in ("alice", "bob"):
        file = DATA / "sequences" / case[role]
        record = case.get(f"{role}_record", 0)
        letters = records_of(file)[record][: case["first"]]
        if len(letters) > LONGEST_IN_CI.get(case["task"], 1000) and not request.config.option.large:
            pytest.skip("this is long; give --large")
        if case["first"]:
            command += [f"--{role}", write(f">cut\n{letters}\n")]
        else:
            command += [f"--{role}", file, f"--{role}-record={record + 1}"]
    run = wavegate(*command, patience=3600)
    assert run.outputs() == both(case["expected"])
    for role in ("alice", "bob"):
        assert run.json()["stats"][role]["peak_memory_bytes"] < 2e9


@pytest.mark.parametrize("data", data_cases(lambda data: [data]))
@pytest.mark.parametrize("name", ["BLOSUM62", "PAM250"])
def test_every_score_of_a_matrix(data, name, write, inputs):
    lines = (data / "sequences" / name).read_text().splitlines()
    letters, *rows = [line.split() for line in lines if not line.startswith("#")]
    source = program(
        "AminoAcid[24] alice, AminoAcid[24] bob",
        "Int<8>[24][24] bob",
        f"""var Int<8> a, b; for (a = 0 to 23) for (b = 0 to 23)
            output.bob[a][b] = {name.lower()}(input.alice[a], input.bob[b]);""",
        'import "std/bio.sfdl";',
    )
    run = wavegate("simulate", "--json", write(source), *inputs("".join(letters), "".join(letters)))
    assert run.outputs() == {"bob": [[int(score) for score in row[1:]] for row in rows]}


def test_gap_conventions(either_way, inputs):
    command = [*either_way, EXAMPLES / "needleman_wunsch.sfdl"]
    assert wavegate(*command, *inputs("WWAWW", "WWWW")).outputs() == both(25)
    linear = ["-DGapOpen=0", "-DGapExtend=4"]
    assert wavegate(*command, *linear, *inputs("WWAAWW", "WWWW")).outputs() == both(36)
    assert wavegate(*command, *inputs("", "WWW")).outputs() == both(-33)


def test_a_score_past_16_bits(local, inputs, request):
    way = local if request.config.option.large else ["simulate", "--json"]
    run = wavegate(*way, EXAMPLES / "smith_waterman.sfdl", *inputs("W" * 3000, "W" * 3000))
    assert run.outputs() == both(33000)


@pytest.fixture(params=["simulate", "wavefront", "cross-slice"])
def every_way(request, local):
    if request.param == "simulate":
        return ["simulate", "--json"]
    return [*local, "--schedule", request.param]


def test_dna_distance(every_way, inputs):
    alice, bob = random_dna(70, seed=1), random_dna(45, seed=2)
    run = wavegate(*every_way, EXAMPLES / "dna_distance.sfdl", *inputs(alice, bob))
    assert run.outputs() == both(edit_distance(alice, bob))


def test_banded_distance(every_way, inputs):
    alice = random_dna(300, seed=1)
    bob = alice[:50] + alice[54:200] + "TTT" + alice[200:]
    command = [*every_way, EXAMPLES / "banded_distance.sfdl", "-DK=7"]
    assert wavegate(*command, *inputs(alice, bob)).outputs() == both(edit_distance(alice, bob))
    assert wavegate(*command, *inputs(alice, bob[:200])).outputs() == both(10**9)


@pytest.mark.parametrize("name", ["edit_distance", "lcs", "needleman_wunsch", "smith_waterman"])
def test_optimising_changes_only_the_cost(name, local, inputs):
    files = inputs(random_dna(60, seed=4), random_dna(75, seed=5))
    full, plain = (wavegate(*local, EXAMPLES / f"{name}.sfdl", o, *files) for o in ("-O1", "-O0"))
    assert full.outputs() == plain.outputs()
    assert full.json()["stats"]["and_gates"] < plain.json()["stats"]["and_gates"] / 2


def test_time_warping(every_way, inputs):
    draw = random.Random(1)
    alice, bob = ([draw.randint(-32768, 32767) for _ in range(n)] for n in (25, 40))

    @functools.cache
    def cost(i, j):
        if i == 0 or j == 0:
            return 0 if i == j else float("inf")
        before = min(cost(i - 1, j), cost(i, j - 1), cost(i - 1, j - 1))
        return abs(alice[i - 1] - bob[j - 1]) + before

    run = wavegate(*every_way, EXAMPLES / "time_warping.sfdl", *inputs(alice, bob))
    assert run.outputs() == both(cost(25, 40))


@pytest.mark.parametrize("sizes", [[], ["--max=States=20", "--max=N=50"]])
def test_viterbi(sizes, every_way, inputs):
    draw = random.Random(2)
    states = range(12)
    model = {
        "start": [draw.randrange(256) for _ in states],
        "move": [[draw.randrange(256) for _ in states] for _ in states],
        "emit": [[draw.randrange(256) for _ in "ACGT"] for _ in states],
    }
    letters = random_dna(30, seed=3)
    costs = model["start"]
    for letter in map("ACGT".index, letters):
        costs = [
            min(costs[a] + model["move"][a][b] for a in states) + model["emit"][b][letter]
            for b in states
        ]
    run = wavegate(*every_way, EXAMPLES / "viterbi.sfdl", *sizes, *inputs(model, letters))
    assert run.outputs() == both({"cost": min(costs), "state": costs.index(min(costs))})


def test_knapsack_at_a_secret_capacity(every_way, inputs, write):
    weights, worths = [12, 7, 30, 1, 19, 25], [90, 40, 200, 3, 150, 170]
    source = program(
        "UInt<8>[6] alice, Int<8> bob",
        "Int<32> bob",
        """grid best[i = 0 to 6][room = 0 to 70] {
             wire Int<32> worth;
             slot when (i == 0) {}
             slot when (room < Weight[i - 1]) { worth = best[i - 1][room].worth; }
             slot { worth = max(best[i - 1][room].worth,
                                best[i - 1][room - Weight[i - 1]].worth + input.alice[i - 1]); }
           }
           output.bob = best[6][input.bob].worth;""",
        f"const Int<8>[6] Weight = {weights};",
    )
    packs = [
        (sum(itertools.compress(weights, taken)), sum(itertools.compress(worths, taken)))
        for taken in itertools.product([0, 1], repeat=6)
    ]
    for room in (57, 70, 71, -1):
        best = max(worth for weight, worth in packs if weight <= room) if 0 <= room <= 70 else 0
        assert wavegate(*every_way, write(source), *inputs(worths, room)).outputs() == {"bob": best}


def test_a_batch_gives_all_its_results(every_way, inputs, write):
    source = program(
        "Int<8>[20] alice, UInt<4>[30] bob",
        "Int<16>[30][20] bob",
        """grid t[i = 1 to 20][j = 0 to 29] {
             wire Int<12> product;
             slot { product = input.alice[i - 1] * input.bob[j]; }
           }
           var Int<8> a, b;
           for (a = 0 to 19) for (b = 0 to 29) output.bob[a][b] = t[a + 1][b].product;""",
    )
    alice, bob = list(range(-128, 127, 13)), [7 * k % 16 for k in range(30)]
    run = wavegate(*every_way, write(source), *inputs(alice, bob))
    assert run.outputs() == {"bob": [[a * b for b in bob] for a in alice]}


def test_an_interval_table(every_way, write):
    sides = [random.Random(seed).randint(1, 15) for seed in range(21)]
    source = program(
        "UInt<4>[N + 1] alice",
        "Int<32> bob",
        """grid m[i = 0 to N - 1][j = 0 to N - 1] {
             wire Int<32> cost;
             slot when (i >= j) {}
             slot {
               cost = 1 << 30;
               for (k = i to j - 1) {
                 var Int<32> split = m[i][k].cost + m[k + 1][j].cost
                                   + input.alice[i] * input.alice[k + 1] * input.alice[j + 1];
                 if (split < cost) cost = split;
               }
             }
           }
           output.bob = m[0][N - 1].cost;""",
        "const N = 20;",
    )

    @functools.cache
    def cost(i, j):
        splits = range(i, j)
        products = (sides[i] * sides[k + 1] * sides[j + 1] for k in splits)
        totals = (cost(i, k) + cost(k + 1, j) + p for k, p in zip(splits, products, strict=True))
        return min(totals, default=0)

    run = wavegate(*every_way, write(source), "--alice", write(json.dumps(sides)))
    assert run.outputs() == {"bob": cost(0, 19)}


def test_where_the_best_match_ends(every_way, inputs, write):
    """Three dimensions, a struct wire, an imported circuit, and a read at the place found."""
    circuit = write("1 3\n2 1 1\n1 1\n\n2 1 0 1 2 AND\n")
    source = program(
        "Char[9] alice_a, Char[7] alice_b, Char[11] bob",
        "Int<8>[3] alice, Run bob",
        """grid g[i = 0 to 9][j = 0 to 7][k = 0 to 11] {
             wire Run run;
             slot when (i == 0 || j == 0 || k == 0) {}
             slot {
               var Char letter = input.bob[k - 1];
               if (both(input.alice_a[i - 1] == letter, input.alice_b[j - 1] == letter)) {
                 run.length = g[i - 1][j - 1][k - 1].run.length + 1;
                 run.last = letter;
               }
             }
           }
           output.alice = argmax(g[*][*][*].run.length);
           output.bob = g[output.alice[0]][output.alice[1]][output.alice[2]].run;""",
        f'import circuit "{circuit}" as both; type Run = struct {{UInt<8> length, UInt<8> last}};',
    )
    values = inputs({"alice_a": "xxGATTyyy", "alice_b": "GATTzGA"}, "GAwwwGATTww")
    expected = {"alice": [6, 4, 9], "bob": {"length": 4, "last": ord("T")}}
    assert wavegate(*every_way, write(source), *values).outputs() == expected


@pytest.mark.parametrize("name", ["edit_distance", "smith_waterman", "smith_waterman_cubic"])
@pytest.mark.parametrize("schedule", [[], ["--schedule=cross-slice", "--tile=3"]])
def test_a_run_costs_what_inspect_says(name, schedule, local, inputs):
    source = EXAMPLES / f"{name}.sfdl"
    values = inputs("A" * 40, "C" * 50)
    stats = wavegate(*local, "--protocol=garbled", source, *schedule, *values).json()["stats"]
    foretold = wavegate("inspect", source, *schedule, "-DN=40", "-DM=50", "--json").json()["stats"]
    for key in ("and_gates", "table_bytes", "slots", "slices", "label_memory_bytes"):
        assert stats["alice"][key] == stats["bob"][key] == foretold[key]
    for key in ("and_gates", "table_bytes", "sizes"):
        assert stats[key] == foretold[key]
    rows = 2 * foretold["and_gates"] - foretold["half_gates"] + foretold["corrections"]
    assert foretold["table_bytes"] == 16 * rows
    assert (foretold["corrections"] > 0) == bool(schedule)
    assert stats["bob"]["bytes_received"] == stats["alice"]["bytes_sent"] > stats["table_bytes"]


def test_the_tutorial(every_way, inputs):
    run = wavegate(*every_way, EXAMPLES / "best_match.sfdl", *inputs("GATTA", "CATTAG"))
    assert run.outputs() == {"alice": 8, "bob": {"i": 5, "j": 5}}
