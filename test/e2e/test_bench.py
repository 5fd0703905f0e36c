"""The benchmarks run and check their results. Nothing here depends on how fast they are."""

import subprocess
import sys

from harness import BINARY, EDIT_DISTANCE, NO_GPU, ROOT, random_dna, wavegate


def test_everything_is_measured(device):
    run = wavegate("bench", "--json", "--device", device, "--threads=1", "-DCount=99")
    stats = run.json()["stats"]
    rates = "garble_and evaluate_and triples multiplications silent_cot ot link_bytes"
    for name in rates.split():
        assert stats[f"{name}_per_s"] > 0
    pairings = stats["pairings_per_s"]
    assert pairings["bn254"] > pairings["composite_1024"] > pairings["composite_3072"] > 0
    first = stats["back_ends"][0]
    assert device in ("auto", first["device"])
    assert list(first["work"]) == ["gates", "aes", "alignments"]
    assert stats["garble_and_per_s"] == first["work"]["gates"]["garble_and_per_s"]


def test_a_program_of_ones_own(device):
    job = [EDIT_DISTANCE, "-DN=40", "-DM=50", "--schedule=cross-slice"]
    stats = wavegate("bench", "--json", "--device", device, *job).json()["stats"]
    assert stats["and_gates"] == wavegate("inspect", "--json", *job).json()["stats"]["and_gates"]
    assert "AND/s, evaluate" in wavegate("bench", "--device", device, *job).out


def test_what_the_machine_lacks():
    assert "portable" in wavegate("bench", "--device=cpu", "--instruction-set=mmx").error(2)
    assert "no GPU is usable" in wavegate("bench", "--device=cuda", env=NO_GPU).error(4)


def test_the_script_times_whole_runs(write, device):
    genomes = [write(f">genome\n{random_dna(90, seed)}\n") for seed in (1, 2)]
    rows = ["edit-whole", "prepared-5000", "sw-60", "intersect-10k"]
    options = [f"--binary={BINARY}", f"--device={device}", "--repeat=1"]
    command = [sys.executable, ROOT / "tools/benchmark.py", *genomes, *options]
    lines = subprocess.check_output([*command, *(f"--row={row}" for row in rows)], text=True)
    assert [line.split()[0] for line in lines.splitlines()] == rows
