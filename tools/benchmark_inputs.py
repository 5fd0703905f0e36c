"""Seeded pairs of input files for tools/benchmark.py. Each function takes the two genomes."""

import json
import random
from collections.abc import Callable, Iterable, Sequence

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
Files = Callable[[Sequence[str]], Sequence[str]]


def protein(seed: int, letters: int) -> str:
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=letters))


def library_of(records: int, letters: int) -> str:
    generator = random.Random(records)
    lengths = [generator.randint(letters * 4 // 5, letters * 6 // 5) for _ in range(records)]
    return "".join(f">{n}\n{''.join(generator.choices(AMINO_ACIDS, k=n))}\n" for n in lengths)


def table(header: str, rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    lines = (separator.join(map(str, row)) for row in [header.split(), *rows])
    return "\n".join(lines) + "\n"


def numbers(count: int) -> Files:
    def draw(seed: int) -> str:
        generator = random.Random(seed)
        return json.dumps([generator.getrandbits(32) for _ in range(count)])

    return lambda _: (draw(0), draw(1))


def query_and_library(records: int, letters: int) -> Files:
    return lambda _: (f">query\n{protein(0, letters)}\n", library_of(records, letters))


def reads_and_reference(count: int, letters: int) -> Files:
    """Reads of the second genome, against the first."""

    def files(genomes: Sequence[str]) -> Sequence[str]:
        starts = random.Random(0).sample(range(len(genomes[1]) - letters), count)
        reads = (f"@{n}\n{genomes[1][n : n + letters]}\n+\n{'I' * letters}\n" for n in starts)
        return "".join(reads), f">reference\n{genomes[0]}\n"

    return files


def lists_of_ids(count: int) -> Files:
    """They share half of their ids, which stand in no order."""

    def ids(first: int) -> str:
        return "".join(f"P{n * 2654435761 % 10**10:010}\n" for n in range(first, first + count))

    return lambda _: (ids(0), ids(count // 2))


def ids_and_values(count: int) -> Files:
    def files(_: Sequence[str]) -> Sequence[str]:
        draw = random.Random(0)
        hers, his = (draw.sample(range(3 * count), count) for _ in range(2))
        return (
            table("id", ([f"P{n:08}"] for n in hers)),
            table("id value", ((f"P{n:08}", f"{draw.uniform(0, 5000):.2f}") for n in his)),
        )

    return files


def weights_and_variants(count: int) -> Files:
    def files(_: Sequence[str]) -> Sequence[str]:
        draw = random.Random(0)
        sites = [(1 + 22 * n // (2 * count), 100 * n + 1) for n in range(2 * count)]
        alleles = [draw.sample("ACGT", 2) for _ in sites]
        hers, his = (sorted(draw.sample(range(len(sites)), count)) for _ in range(2))
        weights = (
            (*sites[n], *draw.sample(alleles[n], 2), f"{draw.gauss(0, 0.01):.6e}") for n in hers
        )
        calls = (
            (
                *sites[n],
                ".",
                *alleles[n],
                ".",
                "PASS",
                ".",
                "GT",
                draw.choice(["0/0", "0/1", "1/1"]),
            )
            for n in his
        )
        return (
            table("chr_name chr_position effect_allele other_allele effect_weight", weights, "\t"),
            '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
            + table("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT sample", calls, "\t"),
        )

    return files


def allele_counts(count: int) -> Files:
    def cohort(seed: int) -> str:
        draw = random.Random(seed)
        alts = ((n, draw.randint(1800, 2300), draw.randint(1900, 2100)) for n in range(count))
        rows = (
            (f"rs{n}", 10000 - cases, cases, 10000 - others, others) for n, cases, others in alts
        )
        return table("id case_ref case_alt control_ref control_alt", rows)

    return lambda _: (cohort(0), cohort(1))
