"""Sizes that the peer sets must not take more memory than this machine can spare."""

import resource

import pytest

from harness import IS_SANITIZED, finish, program

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="sanitizers need much address space")


def held_whole(rows):
    """The second loop waits for the first, so the labels of all of Bob's input are held at once."""
    each = f"for (k = 0 to {rows - 1}) for (i = 0 to M - 1)"
    kind, letter = (
        ("Char[M]", "input.bob[i]") if rows == 1 else (f"Char[M][{rows}]", "input.bob[k][i]")
    )
    body = f"""var Int<32> i, k; var Char mask;
               {each} mask += {letter} ^ (input.alice ? 90 : 0);
               {each} output.bob += {letter} ^ mask;"""
    return program(f"Boolean alice, {kind} bob", "Char bob", body, "const M;")


def within(megabytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)}


@pytest.mark.parametrize("batch", [[], ["--each"]])
def test_a_long_input_of_the_peer(batch, party, write):
    source = write(held_whole(rows=1))
    options = ["--device", "cpu", "--protocol=garbled", *batch]  # On shares it would fit.
    alice = party("alice", source, True, *options, **within(3000))
    bob = party("bob", source, "A" * (3 * 10**7), *options)
    assert "this machine can spare" in finish(alice).error(4)
    assert finish(bob).status in (3, 4)


def test_more_than_any_machine_has(party, write, tmp_path):
    source = write(held_whole(rows=1000))
    alice = party("alice", source, None, "--prepare", tmp_path)
    bob = party("bob", source, None, "--prepare", tmp_path, "-DM=400000")
    assert any("this machine can spare" in finish(each).err for each in (alice, bob))
