#!/usr/bin/env python3
"""Times the whole runs of docs/performance.md, with both parties on this machine.

The genomes are cut from two FASTA files of your choice, and the rest is generated. Every
result is compared with that of `wavegate simulate`, or of Python's sets. A row with a link runs
through a relay, which is started as
`RELAY LISTEN_PORT TARGET_PORT BITS_A_SECOND ROUND_TRIP_MS SECONDS`.
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import benchmark_inputs as made

ROOT = Path(__file__).resolve().parents[1]
GIGABIT = (1e9, 10)
INTERSECT = "intersect"


@dataclass(frozen=True)
class Row:
    program: str  # Among the examples, or else in tools/benchmarks; or INTERSECT.
    letters: int | None = None  # All of them if None.
    files: made.Files | None = None  # In place of letters.
    defines: tuple[str, ...] = ()
    is_protein: bool = False
    from_plan: bool = False
    is_prepared: bool = False
    records: int = 0  # Bob's, for --each. Their lengths are within a fifth of `letters`.
    link: tuple[float, float] | None = None  # Bits a second, and the round trip in ms.


ROWS = {
    "edit-500": Row("edit_distance", 500),
    "edit-1581": Row("edit_distance", 1581),
    "edit-5000": Row("edit_distance", 5000),
    "edit-whole": Row("edit_distance", None),
    "prepared-5000": Row("edit_distance", 5000, is_prepared=True),
    "sw-60": Row("smith_waterman", 60, is_protein=True, from_plan=True),
    "sw-1000": Row("smith_waterman", 1000, is_protein=True),
    "each-1000": Row("smith_waterman", 150, is_protein=True, records=1000),
    "cubic-60": Row("smith_waterman_cubic", 60, is_protein=True),
    "each-1000-1g": Row("smith_waterman", 150, is_protein=True, records=1000, link=GIGABIT),
    "each-1000-10g": Row("smith_waterman", 150, is_protein=True, records=1000, link=(1e10, 1)),
    "edit-5000-1g": Row("edit_distance", 5000, link=GIGABIT),
    "edit-5000-near": Row("edit_distance", 5000, link=(1e9, 0.2)),
    "each-60-300m": Row("smith_waterman", 60, is_protein=True, records=60, link=(3e8, 2)),
    "edit-5000-10g": Row("edit_distance", 5000, link=(1e10, 1)),
    "edit-whole-10g": Row("edit_distance", None, link=(1e10, 1)),
    "sw-1000-1g": Row("smith_waterman", 1000, is_protein=True, link=GIGABIT),
    "edit-1500-200m": Row("edit_distance", 1500, link=(2e8, 20)),
    "loops-5000": Row("edit_distance_loops", 5000),
    "loops-5000-10g": Row("edit_distance_loops", 5000, link=(1e10, 1)),
    "sort-1m-1g": Row("sort", files=made.numbers(2**20), link=GIGABIT),
    "vectors-10m": Row("vector_sum", files=made.numbers(10**7)),
    "search": Row("search", files=made.query_and_library(1000, 150), link=GIGABIT),
    "search-each": Row(
        "smith_waterman",
        150,
        is_protein=True,
        records=1000,
        defines=("-DGapOpen=11", "-DGapExtend=1"),
        link=GIGABIT,
    ),
    "align": Row("align", 1000, defines=("-DCigar=1",), link=GIGABIT),
    "find-reads": Row("find_reads", files=made.reads_and_reference(100, 150), link=GIGABIT),
    "linked-sum": Row("linked_sum", files=made.ids_and_values(10**6), link=GIGABIT),
    "risk-score": Row("risk_score", files=made.weights_and_variants(10**6), link=GIGABIT),
    "association": Row("association", files=made.allele_counts(500_000), link=GIGABIT),
    "intersect-10k": Row(INTERSECT, files=made.lists_of_ids(10**4)),
    "intersect-1m-1g": Row(INTERSECT, files=made.lists_of_ids(2**20), link=GIGABIT),
    "intersect-10m": Row(INTERSECT, files=made.lists_of_ids(10**7)),
}


def letters_of(fasta: Path) -> str:
    lines = fasta.read_text().splitlines()
    return "".join(line.strip() for line in lines if not line.startswith(">")).upper()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return int(holder.getsockname()[1])


def figures_of(printed: str) -> Any:
    *results, last = printed.splitlines()
    return {"outputs": [json.loads(line)["outputs"] for line in results], **json.loads(last)}


class Benchmark:
    def __init__(self, options: argparse.Namespace, row: Row, folder: Path) -> None:
        self.options = options
        self.row = row
        self.folder = folder
        self.source = ROOT / "examples" / f"{row.program}.sfdl"
        if not self.source.exists():
            self.source = ROOT / "tools/benchmarks" / self.source.name
        self.inputs: list[str] = []
        self.sizes: list[str] = []
        genomes = [letters_of(genome) for genome in options.genomes]
        files = row.files and row.files(genomes)
        for seed, (role, size) in enumerate([("alice", "N"), ("bob", "M")]):
            self.inputs.append(f"--{role}={folder / role}")
            if files:
                (folder / role).write_text(files[seed])
                continue
            if row.is_protein:
                letters = made.protein(seed, row.letters or 0)
            else:
                letters = genomes[seed][: row.letters]
            (folder / role).write_text(f">{role}\n{letters}\n")
            self.sizes.append(f"-D{size}={len(letters)}")
        if row.records:
            (folder / "bob").write_text(made.library_of(row.records, row.letters or 0))
            self.inputs.append("--each")
        self.fingerprints = {
            role: subprocess.check_output(
                [options.binary, "keygen", f"-o{folder / role}.key"], text=True
            ).strip()
            for role in ("alice", "bob")
        }
        if files and row.program == INTERSECT:
            count = len(set(files[0].split()).intersection(files[1].split()))
            self.expected = {"alice": count, "bob": count}
        else:
            self.expected = self.figures("simulate", *self.inputs)["outputs"]
        if row.from_plan:
            self.wavegate("compile", *self.sizes, f"-o{folder / 'plan'}")
            self.source = folder / "plan"

    def start_of(self, command: str) -> list[str | Path]:
        if self.row.program == INTERSECT:
            return [self.options.binary, INTERSECT]
        return [self.options.binary, command, self.source, *self.row.defines]

    def wavegate(self, command: str, *arguments: str) -> str:
        line = [*self.start_of(command), *arguments]
        ended = subprocess.run(line, capture_output=True, text=True, check=False)
        if ended.returncode != 0:
            sys.exit(f"wavegate {command} failed: {ended.stderr}")
        return ended.stdout

    def figures(self, command: str, *arguments: str) -> Any:
        return figures_of(self.wavegate(command, "--json", *arguments))

    def party(self, role: str, peer: str, *arguments: str) -> subprocess.Popen[bytes]:
        line = [*self.start_of("run"), "--json", f"--as={role}", *arguments]
        line += [f"--input={self.folder / role}", f"--key={self.folder / role}.key"]
        line += [f"--peer={self.fingerprints[peer]}"]
        if self.row.program != INTERSECT:
            line += ["--peer-records=1000"]
        if self.row.records:
            line += ["--each"]
        with (
            (self.folder / f"{role}.out").open("w") as out,
            (self.folder / f"{role}.err").open("w") as err,
        ):
            return subprocess.Popen(line, stdout=out, stderr=err)

    def through_relay(self, link: tuple[float, float], *arguments: str) -> Any:
        """The figures of two commands, joined as those of a local run are."""
        near, far = free_port(), free_port()
        line = [self.options.relay, *map(str, (near, far, *link, 86400))]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL) as relay:
            try:
                alice = self.party("alice", "bob", f"--listen=127.0.0.1:{far}", *arguments)
                bob = self.party("bob", "alice", f"--connect=127.0.0.1:{near}", *arguments)
                statuses = {"alice": alice.wait(), "bob": bob.wait()}
            finally:
                relay.terminate()
        for role, status in statuses.items():
            if status != 0:
                sys.exit(f"{role} failed: {(self.folder / f'{role}.err').read_text()}")
        hers, his = (figures_of((self.folder / f"{role}.out").read_text()) for role in statuses)
        if self.row.records:
            outputs = [a | b for a, b in zip(hers["outputs"], his["outputs"], strict=True)]
        else:
            outputs = hers["outputs"] | his["outputs"]
        return {"outputs": outputs, "stats": hers["stats"] | his["stats"]}

    def run(self, device: str, protocol: str) -> tuple[float, Any]:
        """The seconds of the whole command, or of its online phase, and its figures."""
        options = [f"--device={device}", *self.options.option]
        if self.row.program != INTERSECT:
            options.append(f"--protocol={protocol}")
        if self.row.is_prepared:
            folder = self.folder / "prepared"
            self.figures("run", "--local", *options, *self.sizes, f"--prepare={folder}")
            options.append(f"--prepared={folder}")
        start = time.perf_counter()
        if self.row.link:
            result = self.through_relay(self.row.link, *options)
        else:
            result = self.figures("run", "--local", *options, *self.inputs)
        seconds = time.perf_counter() - start
        if result["outputs"] != self.expected:
            sys.exit(f"the run gave {result['outputs']}, and the simulation {self.expected}")
        stats = result["stats"]
        return stats["bob"]["seconds"].get("online", seconds), stats


def describe(name: str, device: str, runs: list[tuple[float, Any]]) -> str:
    times = sorted(seconds for seconds, _ in runs)
    median = statistics.median_low(times)
    stats = next(stats for seconds, stats in runs if seconds == median)
    alice, bob = stats["alice"], stats["bob"]
    forecast = (
        f" forecast {stats['forecast_seconds']:.3f} s," if "forecast_seconds" in stats else ""
    )
    waits = (
        f", tables {bob['seconds']['tables']:.3f} s, waited most for the {stats['waited_most']}"
        if "waited_most" in stats
        else ""
    )
    return (
        f"{name:15} {device:9} on {stats['device']:9} {stats.get('protocol', ''):7} {median:7.3f} s"
        f" ({times[0]:.3f} to {times[-1]:.3f}),{forecast}"
        f" {(alice['bytes_sent'] + bob['bytes_sent']) / 1e6:.1f} MB sent,"
        f" {max(alice['peak_memory_bytes'], bob['peak_memory_bytes']) / 1e6:.0f} MB a party"
        f"{waits}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genomes", nargs=2, type=Path, metavar="FASTA")
    parser.add_argument("--row", action="append", choices=ROWS, help="by default, all of them")
    parser.add_argument("--device", action="append", help="as for run; by default auto")
    parser.add_argument("--protocol", action="append", help="as for run; by default auto")
    parser.add_argument("--relay", type=Path, help="without it, rows with a link are left out")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each, for a median")
    parser.add_argument("--option", action="append", default=[], help="as in --option=--threads=2")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/wavegate")
    parser.add_argument("--log", type=Path, help="gets a line of JSON for each run")
    options = parser.parse_args()
    names = options.row or [name for name, row in ROWS.items() if options.relay or not row.link]
    if not options.relay and any(ROWS[name].link for name in names):
        parser.error("a row with a link needs --relay")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            benchmark = Benchmark(options, ROWS[name], Path(folder))
            for device, protocol in product(
                options.device or ["auto"], options.protocol or ["auto"]
            ):
                runs = [benchmark.run(device, protocol) for _ in range(options.repeat)]
                print(describe(name, device, runs), flush=True)
                if options.log:
                    with options.log.open("a") as log:
                        for seconds, stats in runs:
                            print(json.dumps({"row": name, "wall": seconds, **stats}), file=log)


if __name__ == "__main__":
    main()
