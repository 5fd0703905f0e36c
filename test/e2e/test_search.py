"""Bundled programs by name, and programs that gather a batch, of which `search` is one."""

import json
import random

import pytest
from Bio import Align
from Bio.Align import substitution_matrices

from harness import ROOT, finish, program, wavegate

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"


def fasta(sequences):
    return "".join(f">p{number}\n{letters}\n" for number, letters in enumerate(sequences))


def best_hits(query, library, count, gap_open=11, gap_extend=1):
    aligner = Align.PairwiseAligner(
        mode="local",
        substitution_matrix=substitution_matrices.load("BLOSUM62"),
        open_gap_score=-gap_open - gap_extend,
        extend_gap_score=-gap_extend,
    )
    hits = [{"record": n, "score": aligner.score(query, p)} for n, p in enumerate(library, 1)]
    return sorted(hits, key=lambda hit: -hit["score"])[:count]


def proteins(seed, count):
    draw = random.Random(seed)
    query = "".join(draw.choices(AMINO_ACIDS, k=24))
    library = ["".join(draw.choices(AMINO_ACIDS, k=draw.randint(1, 30))) for _ in range(count)]
    library[-1] = library[count // 2] = query[:11] + query[13:]
    return query, library


def test_list_describes_every_example():
    lines = wavegate("list").out.splitlines()
    assert [line.split()[0] for line in lines] == sorted(
        path.stem for path in (ROOT / "examples").glob("*.sfdl")
    )
    assert all(line.endswith(".") and len(line.split()) > 4 for line in lines)
    assert wavegate("list", "search").out == (ROOT / "examples/search.sfdl").read_text()
    assert "no bundled program is named 'serch'" in wavegate("list", "serch").error(2)


def test_a_file_goes_before_a_bundled_name_but_a_folder_does_not(tmp_path, inputs):
    command = ["simulate", "--json", "millionaires", *inputs(1, 2)]
    (tmp_path / "millionaires").mkdir()
    assert wavegate(*command, cwd=tmp_path).outputs() == {"alice": False, "bob": True}
    (tmp_path / "millionaires").rmdir()
    own = program("Int<8> alice, Int<8> bob", "Int<8> bob", "output.bob = input.alice + input.bob;")
    (tmp_path / "millionaires").write_text(own)
    assert wavegate(*command, cwd=tmp_path).outputs() == {"bob": 3}


@pytest.mark.parametrize(
    ("way", "count", "top", "gaps"),
    [
        (["simulate"], 1, 10, (11, 1)),
        (["simulate"], 37, 5, (3, 2)),
        (["run", "--local", "--protocol=shared"], 6, 10, (11, 1)),
        (["run", "--local", "--garbler=bob"], 5, 1, (11, 1)),
    ],
)
def test_search_gives_biopythons_best(way, count, top, gaps, write):
    query, library = proteins(count, count)
    files = ["--alice", write(fasta([query])), "--bob", write(fasta(library))]
    constants = [f"-DTop={top}", f"-DGapOpen={gaps[0]}", f"-DGapExtend={gaps[1]}"]
    run = wavegate(*way, "search", "--json", *files, *constants)
    assert run.outputs() == {"alice": best_hits(query, library, top, *gaps)}


def test_search_takes_one_query(write):
    files = ["--alice", write(fasta(["WW", "AA"])), "--bob", write(fasta(["WW"]))]
    assert "pick it with --alice-record" in wavegate("simulate", "search", *files).error(1)


@pytest.mark.parametrize(
    "command",
    [["compile", "-DRecords=2"], ["run", "--local", "--each"], ["run", "--local", "--prepare=p"]],
)
def test_what_does_not_suit_two_parts_is_refused(command, tmp_path):
    assert "runs in two parts" in wavegate(*command, "search", cwd=tmp_path).error(2)


def gathering(inner="Int<8>", outer="Int<8>", learner="alice"):
    return f"""program Total {{
      const R;
      each bob program Product {{
        type Input = struct {{Int<4> alice, Int<4> bob}};
        type Output = struct {{{inner} alice}};
        function Output output(Input input) {{ output.alice = input.alice * input.bob; }}
      }}
      type Output = struct {{Int<16> {learner}}};
      function Output output({outer}[R] products) {{ output.{learner} = sum(products); }}
    }}"""


def test_the_two_parts_must_agree_on_the_result(write):
    files = ["--alice", write("3"), "--bob", write("1\n2\n")]
    ended = wavegate("simulate", write(gathering(outer="UInt<8>")), *files)
    assert ended.status == 1
    assert "of the type that the other 'output' takes" in ended.err


def test_inspect_shows_both_parts(write):
    figures = wavegate("inspect", "--json", write(gathering()), "-DR=3").json()
    assert [field["name"] for field in figures["parties"]["alice"]["learns"]] == ["alice"]
    assert figures["each"]["parties"]["alice"]["learns"][0]["name"] == "alice_share"


READS = program(
    "Char[<= 3][R] alice, Char bob",
    "Boolean[R] alice",
    "var Int<32> r; for (r = 0 to R - 1) output.alice[r] = input.alice[r][0] == input.bob;",
    "const R;",
)


EQUAL_READS = (
    READS.replace("Char[<= 3]", "Dna[2]")
    .replace("Char bob", "Dna bob")
    .replace("const R;", 'const R; type Dna = alphabet "ACGT";')
)


@pytest.mark.parametrize(
    ("source", "given", "guest", "needs_consent", "result"),
    [
        (gathering(), {"alice": "-3", "bob": "1\n2\n-7\n"}, "bob", False, {"alice": 12}),
        (gathering(learner="bob"), {"alice": "-3", "bob": "1\n2\n-7\n"}, "bob", True, {"bob": 12}),
        (
            READS,
            {"alice": '["a", "ba", ""]', "bob": '"b"'},
            "alice",
            True,
            {"alice": [False, True, False]},
        ),
        (
            EQUAL_READS,
            {"alice": ">1\nAC\n>2\nCC\n>3\nGC\n", "bob": '"C"'},
            "alice",
            True,
            {"alice": [False, True, False]},
        ),
    ],
)
def test_records_count_if_their_owner_learns(
    source, given, guest, needs_consent, result, party, write
):
    path = write(source)

    def ends(*consent):
        started = [
            party(
                role,
                path,
                None,
                "--json",
                "--input",
                write(text),
                *(consent if role != guest else []),
            )
            for role, text in given.items()
        ]
        return [finish(process) for process in started]

    if needs_consent:
        for ended in ends("--peer-records=2"):
            assert "brings 3 records" in ended.error(3)
    alice, bob = ends("--peer-records=3") if needs_consent else ends()
    assert alice.outputs() | bob.outputs() == result, json.dumps(given)
