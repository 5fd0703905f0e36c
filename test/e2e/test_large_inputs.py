"""Inputs that are large enough for silent OT, and for portions."""

import json
import random

import pytest

from harness import program, wavegate

WORD_BITS = 32
COUNT_ABOVE = program(
    "UInt<32> alice, UInt<32>[N] bob",
    "UInt<32> alice",
    """grid g[i = 0 to N - 1] {
      wire UInt<1> above;
      slot { above = input.bob[i] > input.alice ? 1 : 0; }
    }
    output.alice = sum(g[*].above);""",
    "const N;",
)
BOOTSTRAP_BYTES = 1_400_000


def count_above(limit, words):
    return {"alice": sum(word > limit for word in words)}


def random_words(count):
    return random.Random(count).choices(range(2**WORD_BITS), k=count)


@pytest.fixture
def garbled(local, write):
    return [*local, "--protocol=garbled", write(COUNT_ABOVE)]


@pytest.mark.parametrize("count", [10_001, 40_001], ids=["one iteration", "two iterations"])
def test_a_bit_of_input_takes_about_a_bit(count, garbled, inputs):
    words = random_words(count)
    limit = 2**31
    run = wavegate(*garbled, *inputs(limit, words)).json()
    assert run["outputs"] == count_above(limit, words)
    assert run["stats"]["bob"]["bytes_sent"] < BOOTSTRAP_BYTES + count * WORD_BITS / 8
    cost = wavegate("inspect", garbled[-1], f"-DN={count}", "--json").json()["cost"]
    for party, foretold in cost["bytes_sent"].items():
        assert 0 <= run["stats"][party]["bytes_sent"] - foretold <= 1000, party


def test_the_jobs_of_a_batch_have_one_bootstrap(garbled, write):
    words = random_words(1001)
    limits = words[:60]
    files = ["--alice", write("\n".join(map(str, limits))), "--bob", write(json.dumps(words))]
    ended = wavegate(*garbled, "--each", *files)
    assert ended.status == 0, ended.err
    *results, last = map(json.loads, ended.out.splitlines())
    assert [result["outputs"] for result in results] == [count_above(x, words) for x in limits]
    bits = len(limits) * len(words) * WORD_BITS
    assert last["stats"]["bob"]["bytes_sent"] < BOOTSTRAP_BYTES + 1.2 * bits / 8


@pytest.mark.parametrize("protocol", ["garbled", "turns"])
def test_a_long_input_streams(protocol, local, write, inputs):
    words = random_words(300_000)
    limit = 2**30
    run = wavegate(*local, f"--protocol={protocol}", write(COUNT_ABOVE), *inputs(limit, words))
    assert run.outputs() == count_above(limit, words)
    assert run.json()["stats"]["bob"]["label_memory_bytes"] < 0.6 * len(words) * WORD_BITS * 16


def test_the_garblers_input_takes_no_bytes(local, write, inputs):
    words = random_words(2000)
    command = [*local, "--garbler=bob", write(COUNT_ABOVE), *inputs(5, words)]
    run = wavegate(*command).json()
    assert run["outputs"] == count_above(5, words)
    assert run["stats"]["bob"]["bytes_sent"] < run["stats"]["table_bytes"] + 10_000


def test_a_long_output_streams(local, write):
    source = program(
        "Int<4>[N] alice, Int<4>[N] bob",
        "Int<5>[N] bob",
        "var Int<32> i; for (i = 0 to N - 1) output.bob[i] = input.alice[i] + input.bob[i];",
        "const N;",
    )
    hers, his = (random.Random(seed).choices(range(-8, 8), k=700_000) for seed in (1, 2))
    files = ["--alice", write("\n".join(map(str, hers))), "--bob", write(json.dumps(his))]
    run = wavegate(*local, "--protocol=garbled", write(source), *files)
    assert run.outputs() == {"bob": [a + b for a, b in zip(hers, his, strict=True)]}
    assert run.json()["stats"]["bob"]["label_memory_bytes"] < 0.5 * len(hers) * 13 * 16
