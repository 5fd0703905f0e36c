"""Sizes that the peer sets must not take more memory than this machine can spare."""

import resource

import pytest

from harness import IS_SANITIZED, finish, program

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="sanitizers need much address space")
FIRST = program("Boolean alice, Char[M] bob", "Char bob", "output.bob = input.bob[0];", "const M;")


def within(megabytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)}


@pytest.mark.parametrize("batch", [[], ["--each"]])
def test_a_long_input_of_the_peer(batch, party, write):
    source = write(FIRST)
    options = ["--device", "cpu", "--protocol=garbled", *batch]  # On shares it would fit.
    alice = party("alice", source, True, *options, **within(3000))
    bob = party("bob", source, "A" * 10**7, *options)
    assert "this machine can spare" in finish(alice).error(4)
    assert finish(bob).status in (3, 4)


def test_more_than_any_machine_has(party, write, tmp_path):
    source = write(FIRST.replace("Char[M]", "Char[M][1000]").replace("bob[0]", "bob[0][0]"))
    alice = party("alice", source, None, "--prepare", tmp_path)
    bob = party("bob", source, None, "--prepare", tmp_path, "-DM=500000")
    assert any("this machine can spare" in finish(each).err for each in (alice, bob))
