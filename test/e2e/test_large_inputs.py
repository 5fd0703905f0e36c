"""The evaluator's input in a garbled run, where it is large enough for silent OT."""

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
