"""align, find_reads and std/bio.sfdl agree with edlib and Biopython."""

import itertools
import json
import random
import re

import edlib
import pytest
from Bio.Align import substitution_matrices
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import reverse_complement, reverse_complement_rna

from harness import ROOT, both, program, random_dna, wavegate

ALIGN = ROOT / "examples/align.sfdl"
FIND_READS = ROOT / "examples/find_reads.sfdl"
BIO = 'import "std/bio.sfdl";'
IUPAC = "ACGTNURYSWKMBDHV"
PROTEIN = "ARNDCQEGHILKMFPSTWYVBZX*UOJ"


def mutated(text, rate, seed):
    chance = random.Random(seed)
    edits = (chance.choice(["", chance.choice("ACGT"), c + chance.choice("ACGT")]) for c in text)
    return "".join(e if chance.random() < rate else c for c, e in zip(text, edits, strict=True))


def alignment(query, target, with_cigar):
    found = edlib.align(query, target, task="path")
    # edlib gives no path for an empty sequence.
    cigar = found["cigar"] or (f"{len(query)}I" if query else f"{len(target)}D" if target else "")
    runs = [(int(count), kind) for count, kind in re.findall(r"(\d+)(\D)", cigar)]
    matches = sum(count for count, kind in runs if kind == "=")
    return {
        "distance": found["editDistance"],
        "identity": matches / sum(count for count, _ in runs) if runs else 1,
        "cigar": cigar if with_cigar else "",
    }


PAIRS = {
    "empty": ("", ""),
    "no query": ("", "ACGTACGTACGT"),
    "no target": ("ACG", ""),
    "one letter": ("A", "C"),
    "equal": ("GATTACA" * 15, "GATTACA" * 15),
    "unrelated": ("A" * 10, "C" * 21),
    "words": ("kitten, Sitting", "sitting kitten"),
    "repeats": ("ACACACACAC", "CACACAACACACA"),
    "runs of one": ("AxCxGxTxA", "ACGTA"),
    "random": (random_dna(40, 1), random_dna(33, 2)),
    "related": (random_dna(150, 3), mutated(random_dna(150, 3), 0.1, 4)),
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("cigar", [0, 1])
def test_align_equals_edlib(name, cigar, inputs):
    ended = wavegate("simulate", "--json", ALIGN, f"-DCigar={cigar}", *inputs(*PAIRS[name]))
    assert ended.outputs() == both(alignment(*PAIRS[name], cigar))


def test_align_writes_a_run_of_four_digits(inputs):
    pair = ("T", "A" * 1203 + "T")
    ended = wavegate("simulate", "--json", ALIGN, "-DCigar=1", *inputs(*pair))
    assert ended.outputs() == both(alignment(*pair, True))


def test_align_runs_privately_on_fasta(local, write):
    query, target = PAIRS["random"]
    files = ["--alice", write(f">q\n{query.lower()}\n"), "--bob", write(f">t\n{target}\n")]
    ended = wavegate(*local, ALIGN, "-DCigar=1", *files)
    assert ended.outputs() == both(alignment(query, target, True))


def test_align_gives_no_cigar_string_unless_asked(local, write):
    query = random_dna(20, 5)
    targets = [mutated(query, 0.5, seed) for seed in range(12)]
    files = ["--alice", write(query), "--bob", write("".join(f">t\n{t}\n" for t in targets))]
    ended = wavegate(*local, ALIGN, "--each", *files, "-o", results := write("").with_name("out"))
    assert ended.status == 0, ended.err
    got = [json.loads(line)["outputs"] for line in results.read_text().splitlines()]
    assert got == [both(alignment(query, target, False)) for target in targets]


def place(read, reference):
    read, reference = read.replace("U", "T"), reference.replace("U", "T")
    places = []
    for strand, letters in (("+", read), ("-", reverse_complement(read))):
        found = edlib.align(letters, reference, mode="HW", task="locations")
        # edlib gives no start for an empty sequence.
        start = found["locations"][0][0] or 0
        places.append({"position": start + 1, "strand": strand, "distance": found["editDistance"]})
    return min(places, key=lambda each: each["distance"])


def reads_of(reference, count, longest, seed):
    chance = random.Random(seed)
    for _ in range(count):
        start = chance.randrange(len(reference))
        piece = reference[start : start + chance.randint(1, longest)]
        read = mutated(piece, chance.choice([0, 0.1, 0.4]), chance.random())[:longest]
        yield reverse_complement(read) if chance.random() < 0.5 else read


GENOME = "".join(random.Random(6).choices(IUPAC, [20] * 4 + [1] * 12, k=400))
REPEATS = "".join(random.Random(7).choices(["AC", "GT", "A"], k=60))
SEARCHES = {
    "codes": ([*reads_of(GENOME, 60, 20, 8), GENOME[:20], GENOME[-20:], "", "N" * 20], GENOME),
    "ties": (["".join(letters) for letters in itertools.product("ACGT", repeat=4)], REPEATS),
    "one read": ([GENOME[50:350]], GENOME),
    "longer than the reference": (["GGACGTT", "T", "CC"], "ACG"),
    "one letter": (["A", "T", "C"], "A"),
    "no reference": (["ACG", ""], ""),
    "empty read": ([""], "ACGT"),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_find_reads_equals_edlib(name, inputs):
    reads, reference = SEARCHES[name]
    ended = wavegate("simulate", "--json", FIND_READS, *inputs(reads, reference))
    assert ended.outputs() == {"alice": [place(read, reference) for read in reads]}


@pytest.mark.parametrize("spacing", [1, 7, 1000])
def test_find_reads_sees_a_long_match_across_any_window_border(spacing, inputs):
    """Each read's best match skips 4 letters, and the matches start at consecutive positions."""
    reference = "".join(random.Random(9).choices(IUPAC.replace("U", ""), k=90))
    reads = [reference[i : i + 5] + reference[i + 9 : i + 14] for i in range(77)]
    options = [f"-DSpacing={spacing}", *inputs(reads, reference)]
    ended = wavegate("simulate", "--json", FIND_READS, *options)
    assert ended.outputs() == {"alice": [place(read, reference) for read in reads]}


def test_find_reads_runs_privately_on_fastq(local, write):
    reference = GENOME[:60]
    reads = [reference[3:11], reverse_complement(reference[40:46]), "NACGTT"]
    fastq = "".join(f"@r{i}\n{read}\n+\n{'I' * len(read)}\n" for i, read in enumerate(reads))
    files = ["--alice", write(fastq), "--bob", write(f">genome\n{reference.lower()}\n")]
    ended = wavegate(*local, FIND_READS, *files)
    assert ended.outputs() == {"alice": [place(read, reference) for read in reads]}


@pytest.fixture
def table(write, inputs):
    """The values of a function at all pairs of letters."""

    def run(function, kind, alphabet, letters):
        source = program(
            f"{alphabet}[N] alice, {alphabet}[N] bob",
            f"{kind}[N][N] bob",
            f"""var Int<32> i, j;
                for (i = 0 to N - 1) for (j = 0 to N - 1)
                  output.bob[i][j] = {function}(input.alice[i], input.bob[j]);""",
            f"{BIO} const N;",
        )
        ended = wavegate("simulate", "--json", write(source), *inputs(letters, letters))
        values = itertools.chain(*ended.outputs()["bob"])
        return dict(zip(itertools.product(letters, repeat=2), values, strict=True))

    return run


def test_codes_can_match_if_they_share_a_base(table):
    bases = {code: set(ambiguous_dna_values[code.replace("U", "T")]) for code in IUPAC}
    expected = {(a, b): bool(bases[a] & bases[b]) for a in IUPAC for b in IUPAC}
    assert table("iupacCanMatch", "Boolean", "Iupac", IUPAC) == expected


@pytest.mark.parametrize(
    ("name", "row_of_j"),
    [  # From the matrices that come with BLAST, in the order of PROTEIN.
        ("Blosum62", "-1 -2 -3 -3 -1 -2 -3 -4 -3 3 3 -3 2 0 -3 -2 -1 -2 -1 2 -3 -3 -1 -4 -1 -3 3"),
        ("Pam250", "-1 -3 -3 -3 -5 -2 -3 -4 -2 3 5 -3 3 2 -2 -2 -1 -3 -1 2 -3 -2 -1 -8 -5 -3 5"),
    ],
)
def test_protein_scores(name, row_of_j, table):
    matrix = substitution_matrices.load(name.upper())
    usual = str.maketrans("UO", "CK")
    pairs = itertools.product(PROTEIN.replace("J", ""), repeat=2)
    expected = {(a, b): matrix[a.translate(usual)][b.translate(usual)] for a, b in pairs}
    for letter, score in zip(PROTEIN, row_of_j.split(), strict=True):
        expected["J", letter] = expected[letter, "J"] = int(score)
    assert table(f"protein{name}", "Int<8>", "Protein", PROTEIN) == expected


def complementing(alphabet, function="reverseComplement"):
    fields = f"{alphabet}[N] alice, Boolean bob"
    body = f"output.bob = {function}(input.alice);"
    return program(fields, f"{alphabet}[N] bob", body, f"{BIO} const N;")


@pytest.mark.parametrize(
    ("alphabet", "text", "function", "model"),
    [
        ("Dna", "GATTACA", "reverseComplement", reverse_complement),
        ("Dna", "", "reverseComplement", reverse_complement),
        ("Dna5", "GATNNACA", "reverseComplement", reverse_complement),
        ("Iupac", IUPAC, "reverseComplement", reverse_complement),
        ("Rna", "GAUUACA", "reverseComplementRna", reverse_complement_rna),
    ],
)
def test_the_reverse_complement(alphabet, text, function, model, write, inputs):
    source = write(complementing(alphabet, function))
    ended = wavegate("simulate", "--json", source, *inputs(text, False))
    assert ended.outputs() == {"bob": model(text)}


@pytest.mark.parametrize("alphabet", ["Char", "Protein", 'alphabet "TCGA"', 'alphabet "ACG"'])
def test_other_letters_have_no_reverse_complement(alphabet, write):
    ended = wavegate("inspect", write(complementing(alphabet)), "-DN=3")
    assert ended.status != 0
    assert re.search(r"bio\.sfdl:.*error: .*(letter|alphabet)", ended.err)


def test_the_library_keeps_the_digest_of_programs_that_were_stored(tmp_path):
    source = ROOT / "examples/smith_waterman.sfdl"
    folder = tmp_path / "prepared"
    assert wavegate("run", "--local", source, "-DN=2", "-DM=2", "--prepare", folder).status == 0
    stored = json.loads((folder / "bob/preparation.json").read_text())["source_digest"]
    assert stored == "d8559aa87e44b43f5e8cdf7193ddf79b45f32c4392d20247329e2605b7feb083"
