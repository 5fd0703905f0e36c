"""An input's length gives a size, also through arithmetic."""

import json

import pytest

from harness import program, wavegate

CONSTANTS = "const N; const K = 2; const Twice = K * N; const UInt<8> Half = (1 << K) / 2;"


@pytest.fixture
def source(write):
    """Bob gets N and the sum of Alice's array, which has this length."""

    def save(length, bob="Boolean"):
        body = "output.bob[0] = N; output.bob[1] = sum(input.alice);"
        fields = f"Int<8>[{length}] alice, {bob} bob", "Int<16>[2] bob"
        return write(program(*fields, body, CONSTANTS))

    return save


@pytest.mark.parametrize(
    ("length", "count", "size"),
    [
        ("N + 1", 1, 0),
        ("N + 1", 4, 3),
        ("N - 1", 4, 5),
        ("2 * N", 6, 3),
        ("2 * N - 1", 0, 0),
        ("(N + K) * 3", 9, 1),
        ("Twice + Half", 8, 3),
        ("7 - N", 2, 5),
    ],
)
@pytest.mark.parametrize("options", [[], ["--max=N=9"]])
def test_a_length_gives_its_size(length, count, size, options, source, inputs):
    ended = wavegate("simulate", "--json", source(length), *inputs([5] * count, True), *options)
    assert ended.outputs() == {"bob": [size, 5 * count]}


def test_an_overridden_constant_counts(either_way, source, inputs):
    ended = wavegate(*either_way, source("Twice + Half"), *inputs([1] * 10, True), "-DK=3")
    assert ended.outputs() == {"bob": [2, 10]}


def test_a_plan_infers_it_too(source, inputs, tmp_path):
    plan = tmp_path / "plan"
    assert wavegate("compile", source("2 * N + 1"), "--max=N=9", "-o", plan).status == 0
    assert wavegate("simulate", "--json", plan, *inputs([1] * 7, True)).outputs() == {"bob": [3, 7]}


@pytest.mark.parametrize(
    ("length", "count"), [("N + 1", 0), ("2 * N", 3), ("N + 3", 2), ("3 - N", 4)]
)
def test_a_length_that_no_size_gives_is_refused(length, count, source, inputs):
    ended = wavegate("simulate", source(length), *inputs([1] * count, True))
    assert f"found {count} elements, but the length is" in ended.error(1)
    assert "no value of N gives that" in ended.err


@pytest.mark.parametrize("size", [0, 1])
def test_an_empty_array_may_leave_the_size_open(size, source, inputs):
    assert "-D N=VALUE" in wavegate("simulate", source("N - 1"), *inputs([], True)).err
    ended = wavegate("simulate", "--json", source("N - 1", "Int<8>[N]"), *inputs([], [1] * size))
    assert ended.outputs() == {"bob": [size, 0]}


def test_lengths_must_agree(source, inputs):
    path = source("N + 1", "struct {Int<8>[N] a, Int<8>[2 * N] b}")
    ended = wavegate("simulate", path, *inputs([1, 2], {"a": [1], "b": [1] * 4}))
    assert "found 4 elements, which makes N 2, but $.a has 1, which makes it 1" in ended.error(1)
    ended = wavegate("simulate", path, *inputs([1], {"a": [1], "b": [1] * 2}))
    assert "the sizes differ" in ended.err


def test_each_record_of_a_batch_has_its_own(either_way, source, write):
    files = "--alice", write("[1]\n[1, 2, 3]\n[4, 4]\n"), "--bob", write("true")
    ended = wavegate(*either_way, source("N + 1"), "--each", *files)
    results = [json.loads(line) for line in ended.out.splitlines()[:3]]
    assert [result["outputs"]["bob"] for result in results] == [[0, 1], [2, 6], [1, 8]]
