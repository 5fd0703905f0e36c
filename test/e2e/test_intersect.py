"""wavegate intersect, against Python's sets."""

import gzip
import json
import random
import signal

import pytest

from harness import DATA, EDIT_DISTANCE, NO_GPU, both, finish, random_dna, wavegate

TITLES = "#CHROM POS ID REF ALT QUAL FILTER INFO"


def ids(numbers):
    return [f"P{number:05}" for number in numbers]


def lines(items):
    return "".join(f"{item}\n" for item in items)


def vcf(records, samples="", length=1000):
    titles = f"{TITLES} FORMAT {samples}" if samples else TITLES
    text = f"##fileformat=VCFv4.2\n##contig=<ID=chr1,length={length}>\n{titles}\n{lines(records)}"
    return text.replace(" ", "\t")


@pytest.fixture
def intersect(tmp_path, device):
    """Runs both parties on files with these contents. A pair is a name's ending and a content."""

    def run(alice, bob, *options):
        files = []
        for party, given in (("alice", alice), ("bob", bob)):
            ending, content = given if isinstance(given, tuple) else (".txt", given)
            path = tmp_path / f"{party}{ending}"
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            files += [f"--{party}", path]
        return wavegate("intersect", "--local", "--json", "--device", device, *files, *options)

    return run


@pytest.fixture
def items(intersect):
    """The items of one file."""
    return lambda given, *options: intersect(given, given, "--reveal=items", *options).outputs()[
        "bob"
    ]


@pytest.mark.parametrize(("hers", "his"), [(1, 1), (40, 900), (900, 40), (2500, 2600)])
def test_the_count_and_the_items(hers, his, intersect):
    draw = random.Random(hers)
    alice, bob = (ids(draw.choices(range(hers + his), k=count)) for count in (hers, his))
    shared = sorted(set(alice) & set(bob))
    whole = intersect(lines(alice), lines(bob)).json()
    assert whole["outputs"] == both(len(shared))
    assert whole["stats"]["sizes"] == {"alice": len(set(alice)), "bob": len(set(bob))}
    assert whole["stats"]["receiver"] == ("bob" if len(set(bob)) < len(set(alice)) else "alice")
    assert intersect(lines(alice), lines(bob), "--reveal=items").outputs() == both(shared)


@pytest.mark.parametrize("learner", ["alice", "bob"])
@pytest.mark.parametrize(("reveal", "result"), [("count", 1), ("items", ["b"]), ("rows", ["b"])])
def test_one_party_alone_learns(learner, reveal, result, intersect):
    ended = intersect("a\nb\n", "b\nc\nd\n", "--to", learner, "--reveal", reveal)
    assert ended.outputs() == {learner: result}
    assert f"only {learner.title()} learns" in ended.err


def test_an_empty_file_is_the_empty_set(intersect):
    assert intersect("", "a\n").outputs() == both(0)
    assert intersect((".csv", ""), "\n \n", "--reveal=items").outputs() == both([])
    assert intersect("", vcf(["1 5 . A C . . ."])).outputs() == both(0)
    assert intersect("", ">a\nACGT\n", "--kmers=2").outputs() == both(0)
    assert intersect("id\n", "id\n1\n", "--column=id").outputs() == both(0)


def test_padding_hides_the_sizes_and_matches_nothing(intersect):
    small, large = (
        intersect(lines(ids(range(count))), "P00001\n", "--pad-to=60", "--reveal=items").json()
        for count in (2, 60)
    )
    assert small["outputs"] == large["outputs"] == both(["P00001"])
    assert small["stats"]["sizes"] == both(60)
    assert small["stats"]["alice"]["bytes"] == large["stats"]["alice"]["bytes"]
    assert intersect((".vcf", ""), vcf(["1 5 . A C . . ."]), "--pad-to=9").outputs() == both(0)
    columns = ["--alice-column=a", "--alice-column=b", "--bob-column=b", "--bob-column=a"]
    assert "different orders" in intersect("", "a,b\n1,2\n", "--pad-to=9", *columns).error(3)
    assert intersect("", "", "--pad-to=9").outputs() == both(0)
    assert "3 different items, which is more than --pad-to 2" in intersect(
        "a\nb\nc\na\n", "a\n", "--pad-to=2"
    ).error(1)


def test_the_peer_may_not_list_every_id(intersect):
    def against(own, count, *options):
        return intersect(lines(ids(range(own))), lines(ids(range(count))), *options)

    assert against(2, 1000).outputs() == both(2)
    assert "Alice must agree with --peer-items 1001" in against(2, 1001).error(3)
    assert against(2, 1001, "--peer-items=1001").outputs() == both(2)
    assert against(300, 1200).outputs() == both(300)
    assert "accepts 1200" in against(300, 1201).error(3)
    assert "accepts 5" in against(2, 6, "--peer-items=5").error(3)


@pytest.mark.parametrize(
    "content",
    [
        "b\r\n\r\n  a b\t\r\né",
        "\ufeffa b\rb\ré\rb\r",
        "b\u00a0\n\u3000a b\né\n".encode("utf-16"),
        gzip.compress("é\nb\na b\n".encode()),
        '["b", "a b", "\\u00e9", ""]',
    ],
)
def test_lists_as_they_are_saved(content, items):
    assert items(content) == ["a b", "b", "é"]


def test_items_are_text(items, intersect):
    texts = ["007", "7", "7.0", "A", "NA", "[x", "a", "a,b", 'q"\\', "#1", "=1+1"]
    assert items(lines(texts)) == sorted(texts)
    assert intersect("Ab\nAB\n", "aB\n", "--ignore-case", "--reveal=items").outputs() == both(
        ["ab"]
    )
    assert items("id\nx\n", "--header") == ["x"]
    assert items("id\nx\n", "--no-header") == ["id", "x"]
    assert items("a@b.ac.id\n") == ["a@b.ac.id"]
    assert items("Doe, J\nRoe, K\n") == ["Doe, J", "Roe, K"]


@pytest.mark.parametrize(
    ("content", "cause", "kept"),
    [
        ("a\tb\n", "a tab could part columns", ["a\tb"]),
        ("a\nb\u200bc\n", ":2: the item holds the character U+200B", ["a", "b\u200bc"]),
        ("1.2E+11\n", "with an exponent", ["1.2E+11"]),
        ("12.0\n13.0\n", "pandas or a spreadsheet", ["12.0", "13.0"]),
        ('"a"\n"b"\n', "in quotes", ['"a"', '"b"']),
        ('a\nb\n"c, d"\n', ":3: the item is in quotes", ['"c, d"', "a", "b"]),
        ("998\n999\n1,000\n", "grouped digits", ["1,000", "998", "999"]),
        ("id,n\na,1\n", "a table or a list", ["a,1", "id,n"]),
        ('id,name\na,"Doe, J"\n', "a table or a list", ['a,"Doe, J"', "id,name"]),
        ("id, n\na, 1\nb, 2\n", "a table or a list", ["a, 1", "b, 2", "id, n"]),
        ('"id"\na\nb\n', "could be a header", ['"id"', "a", "b"]),
        ("Patient_ID\nP1\n", ":1: this line could be a header", ["P1", "Patient_ID"]),
        ("a\u2060\n", "U+2060", ["a\u2060"]),
        ("# ids\na\n", "a comment or an item", ["# ids", "a"]),
        (">a\nAC\n", "give --kmers K", [">a", "AC"]),
        ('{"a": 1}', "expected a JSON list", ['{"a": 1}']),
    ],
)
def test_a_list_in_doubt(content, cause, kept, intersect, items):
    assert cause in intersect(content, "a\n").error(1)
    assert items(content, "--input-format=lines") == kept


def test_what_is_no_list(intersect):
    assert "save the file as UTF-8" in intersect(b"caf\xe9\n", "a\n").error(1)
    assert "a zero byte" in intersect("a\n".encode("utf-16-le"), "a\n").error(1)
    assert "limit of 65536 bytes" in intersect("a" * 65537, "a\n").error(1)
    assert intersect("a" * 65536, "a" * 65536).outputs() == both(1)


@pytest.mark.parametrize("ending", [".csv", ".TSV", ".csv.gz", ".CSV.GZ"])
def test_a_header_passes_for_no_item(ending, intersect, items):
    assert "--alice-column NAME" in intersect((ending, "id\n1\n"), "1\n").error(1)
    assert items((ending, "id\n1\n"), "--column=id") == ["1"]
    assert items((ending, '"2"\n1\n'), "--no-header") == ["1", "2"]


@pytest.mark.parametrize(
    "content",
    [
        'name,ID\nx,"b,c"\ny, a \nz,\n\n',
        "sep=;\nid;x\na;1,5\nb,c;2\n",
        "# made today\nPatients\n\nn\tid\n1\ta\n2\tb,c\n",
        '"","id"\n"1","a"\n"2","b,c"\n',
        '"id"\t"n"\n"1"\t"a"\t5\n"2"\t"b,c"\t6\n',
        "# id;n\na;1\nb,c;2\n",
    ],
)
def test_tables_as_they_are_saved(content, items):
    assert items((".csv", content), "--column=id") == ["a", "b,c"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,n\na,1\n", 'no column "id", but only "name", "n"'),
        ("n,id\n1,NA\n", ":2: column 2: this could be a missing key"),
        ("n,id\n1,a\n2\n", ":3: column 2: the row ends"),
        ("n,id\nSmith, J,a\n", "has 3 cells, but the header has 2"),
        ("id,n\na,1\nid,n\nb,2\n", ":3: the header stands here again"),
        ("id,n\na,1\nTotal,1\n", "a row of totals"),
        ("id,n\na,1\n(1 row)\n", "or a footer"),
        ('id\tn\na\t"tall\nb\t6"\n', "swallows the rows"),
        ("id,n\n12.0,1\n", "pandas or a spreadsheet"),
        ('id,n\n"a\n', "a quote is not closed"),
    ],
)
def test_a_table_in_doubt(content, cause, intersect):
    assert cause in intersect(content, "id\na\n", "--column=id").error(1)


def test_keys_of_several_columns(intersect):
    alice, bob = "a,b\n1,23\n12,3\n4,\n", "y\tz\tx\n3\t0\t12\n\t0\t4\n123\t0\t\n"
    hers = ["--alice-column=a", "--alice-column=b", "--reveal=items"]
    assert ":4: a cell of the key is empty" in intersect(alice, "", *hers).error(1)
    assert "several columns" in intersect((".csv", alice), "", "--header").error(1)
    hers += ["--alice-input-format=csv", "--bob-input-format=tsv"]
    shared = both(["12\t3", "4\t"])
    assert intersect(alice, bob, *hers, "--column=x", "--column=y").outputs() == shared
    numbers = ["--bob-no-header", "--bob-column=3", "--bob-column=1"]
    assert intersect(alice, bob, *hers, *numbers).outputs() == shared
    assert "keys of 2 columns and Bob has a plain" in intersect(
        alice, bob, *hers, "--column=x"
    ).error(3)
    assert "in different orders" in intersect(
        alice, alice.replace(",", "\t"), *hers, "--column=B", "--column=a"
    ).error(3)


def test_rows_are_ready_for_a_run(side, write):
    alice = side("alice", 'id,x\nc,3\n"a",1\nb,2\nb,2\n', "--column=id", "--reveal=rows")
    bob = side("bob", "y\tkey\n7\tq\n10\ta\n30\tc\n", "--column=key", "--reveal=rows")
    hers, his = (finish(each).out for each in (alice, bob))
    assert (hers, his) == ('id,x\n"a",1\nc,3\n', "y\tkey\n10\ta\n30\tc\n")
    source = write("""program Dot {
      const N;
      type Input = struct {struct {UInt<8> x}[N] alice, struct {UInt<8> y}[N] bob};
      type Output = struct {UInt<32> bob};
      function Output output(Input input) {
        var Int<32> i;
        for (i = 0 to N - 1) output.bob += input.alice[i].x * input.bob[i].y;
      }
    }""")
    files = ["--alice", write(hers), "--bob", write(his)]
    assert wavegate("run", "--local", "--json", source, *files).outputs() == {"bob": 100}


def test_rows_need_keys_of_their_own(intersect):
    table = "id,x\na,1\nb,2\na,3\n"
    assert intersect(table, table, "--column=id").outputs() == both(2)
    assert ":4: this row has the key of line 2" in intersect(
        table, "id\na\n", "--column=id", "--reveal=rows"
    ).error(1)
    whole = intersect("id,x\na,1\n", "a\n", "--alice-column=id", "--reveal=rows").json()
    assert (whole["outputs"], whole["headers"]) == (
        {"alice": ["a,1"], "bob": ["a"]},
        {"alice": "id,x"},
    )


def test_variants_have_one_spelling(intersect):
    alice = vcf(["chr1 10 rs1 CTT C,ct,GTT . . .", "chrM 7 . A C,* . q10 .", "chrx 9 . A G . . ."])
    bob = vcf(["1 10 . CT C . . .", "1 10 . C G . . .", "MT 7 . A *,C . . .", "X 9 . A G . . ."])
    shared = ["1:10:C:G", "1:10:CT:C", "MT:7:A:C", "X:9:A:G"]
    assert intersect(alice, bob, "--reveal=items").outputs() == both(shared)


def test_only_variants_that_are_carried_count(items):
    records = ["1 1 . A C,G,T . . . GT 0/0 0|2", "1 2 . A C . . . GT ./1 ./."]
    records += ["1 3 . A C . . . GT ./. 0/0", "1 4 . A C,<NON_REF> . . . GT 1/2 0"]
    records += ["1 5 . A <DEL> . . END=90 GT 0/1 1", "1 6 . A . . . . GT 0/0 0/0"]
    file = vcf(records, "ann ben")
    assert items(file) == ["1:1:A:G", "1:2:A:C", "1:4:A:C", "1:5:A:<DEL>:90"]
    assert items(file, "--alice-record=ben", "--bob-record=2") == ["1:1:A:G", "1:5:A:<DEL>:90"]
    assert items(vcf(["1 5 . A <DEL> . . END=90", "23 1 . A C . . .", "30 1 . A C . . ."])) == [
        "1:5:A:<DEL>:90",
        "23:1:A:C",
        "30:1:A:C",
    ]


def test_variants_in_doubt(intersect, items):
    plink = vcf(["23 9 . A G . . ."])
    assert "PLINK's X and Y" in intersect(plink, plink).error(1)
    assert items(plink, "--input-format=vcf") == ["23:9:A:G"]
    assert items(vcf(["1 70 . N <DEL>,<DUP> . . SVLEN=-100,7"])) == [
        "1:70:N:<DEL>:170",
        "1:70:N:<DUP>:77",
    ]
    several = [
        "1 70 . N <DEL>,<DEL> . . END=570;SVLEN=-50,-500",
        "1 9 . N <INS> . . END=9;SVLEN=40",
    ]
    assert items(vcf(several)) == ["1:70:N:<DEL>:120", "1:70:N:<DEL>:570", "1:9:N:<INS>:40"]
    ends = ["1 7 . N <INS> . . END=90", "1 70 . N <DEL>,<NON_REF> . . END=570;SVLEN=-501"]
    assert items(vcf(ends)) == ["1:70:N:<DEL>:570", "1:7:N:<INS>:90"]
    assert "neither END nor SVLEN" in intersect(vcf(["1 70 . N <DEL> . . ."]), "").error(1)
    twice = vcf(["1 5 . A G . . . GT 0/1", "1 5 . AT GT . . . GT 1/1"], "ann")
    assert "give the variant 1:5:A:G" in intersect(twice, twice, "--reveal=rows").error(1)


def test_rows_of_variants(intersect):
    alice, bob = vcf(["chr1 5 rs1 A C . . . GT 1/1"], "ann"), vcf(["1 5 . A C . . ."])
    whole = intersect(alice, bob, "--reveal=rows").json()
    assert whole["outputs"] == {
        "alice": ["1\t5\trs1\tA\tC\t0\t2"],
        "bob": ["1\t5\t.\tA\tC\tNA\tNA"],
    }
    assert whole["headers"] == both("chrom\tpos\tid\tref\talt\tref_count\talt_count")


def test_variants_meet_only_their_like(intersect):
    file = vcf(["1 5 . A C . . ."])
    assert "reference genomes differ" in intersect(file, vcf(["1 5 . A C . . ."], "", 999)).error(3)
    assert "variants from a VCF and Bob has a plain list" in intersect(file, "1:5:A:C\n").error(3)


def kmers(sequences, k):
    return {each[at : at + k] for each in sequences for at in range(len(each) - k + 1)}


def test_kmers(intersect):
    hers, his = [random_dna(300, 1), "AC", random_dna(90, 2)], [random_dna(500, 3)]
    alice = "".join(f">r\n{each[:50].lower()}\n{each[50:]}\n" for each in hers)
    bob = f"@r\n{his[0]}\n+\n{'I' * 500}\n"
    shared = kmers(hers, 5) & kmers(his, 5)
    assert intersect(alice, bob, "--kmers=5", "--reveal=items").outputs() == both(sorted(shared))

    def canonical(sequences):
        complement = str.maketrans("ACGT", "TGCA")
        return {min(each, each.translate(complement)[::-1]) for each in kmers(sequences, 5)}

    found = intersect(alice, bob, "--kmers=5", "--canonical", "--reveal=items").outputs()
    assert found == both(sorted(canonical(hers) & canonical(his)))
    assert "no base of DNA" in intersect(">p\nMKL\n", bob, "--kmers=2", "--canonical").error(1)
    assert "needs FASTA" in intersect("ACGT\n", bob, "--kmers=2").error(1)


@pytest.mark.skipif(DATA is None, reason="WAVEGATE_TEST_DATA is not set")
def test_kmers_of_real_genomes(intersect):
    files = [path.read_text() for path in sorted(DATA.rglob("MT-*.fa"))[:2]]
    sets = [kmers(["".join(text.splitlines()[1:]).upper()], 21) for text in files]
    assert intersect(*files, "--kmers=21").outputs() == both(len(sets[0] & sets[1]))


def test_each_party_prints_its_own_result(side):
    alice, bob = side("alice", "b\nc\na\n"), side("bob", "c\nb\n")
    assert [finish(each).out for each in (alice, bob)] == ["2\n", "2\n"]
    options = ["--reveal=items", "--to=alice"]
    alice, bob = side("alice", "b\nc\na\n", *options), side("bob", "c\nb\n", *options, "--json")
    assert (finish(alice).out, finish(bob).outputs()) == ("b\nc\n", {})


@pytest.mark.parametrize(
    ("hers", "his", "difference"),
    [
        (["--reveal=items"], [], "Alice has --reveal items and Bob has --reveal count"),
        (["--reveal=items"], ["--reveal=rows"], "Bob has --reveal rows"),
        (["--to=alice"], ["--to=bob"], "Alice has --to alice and Bob has --to bob"),
        ([], ["--to=bob"], "Alice has no --to"),
        (["--kmers=2"], ["--kmers=3"], "Alice has --kmers 2 and Bob has --kmers 3"),
        (["--kmers=2", "--canonical"], ["--kmers=2"], "Bob has no --canonical"),
        ([], ["--ignore-case"], "Bob has --ignore-case"),
        (["--pad-to=1001"], [], "Bob must agree with --peer-items 1001"),
    ],
)
def test_sides_that_ask_for_different_things(hers, his, difference, side):
    content = ">a\nACGT\n" if "--kmers=2" in hers else "a\n"
    for process in [side("alice", content, *hers), side("bob", content, *his)]:
        ended = finish(process)
        assert difference in ended.error(3)
        assert "public:" not in ended.err


def test_a_peer_that_runs_a_program(side, party):
    for process in [side("alice", "a\n"), party("bob", EDIT_DISTANCE, "kitten")]:
        assert "only Alice intersects sets" in finish(process).error(3)


def test_the_peer_learns_nothing_of_a_bad_file(side):
    alice, bob = side("alice", "a\n"), side("bob", "secret\u200b\n")
    assert "U+200B" in finish(bob).error(1)
    assert finish(alice).error(3).endswith("the peer gave up: its input is not valid")


def test_ctrl_c_ends_both_sides(side):
    options = ["--pad-to=2000000", "--device=cpu", "--threads=1"]
    alice, bob = side("alice", "a\n", *options), side("bob", "a\n", *options)
    assert alice.stderr.readline().startswith("public: ")
    alice.send_signal(signal.SIGINT)
    assert finish(alice, patience=10).status == -signal.SIGINT
    assert "interrupted" in finish(bob, patience=10).error(3)


def test_a_gpu_party_works_with_a_cpu_party(gpu, write):
    files = ["--alice", write(lines(range(50_000))), "--bob", write(lines(range(20_000, 90_000)))]
    for devices in ("cuda,cpu", "cpu,cuda"):
        whole = wavegate("intersect", "--local", "--json", "--device", devices, *files).json()
        assert (whole["outputs"], whole["stats"]["device"]) == (both(30_000), devices)


def test_wrong_usage(write):
    file = write("a\n")
    local = ["intersect", "--local", "--alice", file, "--bob", file]
    assert "exactly one of --local and --as" in wavegate("intersect").error(2)
    assert "give --bob FILE" in wavegate(*local[:-2]).error(2)
    assert "count, items or rows" in wavegate(*local, "--reveal=all").error(2)
    assert "no GPU is usable" in wavegate(*local, "--device=cuda", env=NO_GPU).error(4)
    assert wavegate(*local[:-1], "-", stdin=json.dumps(["a"])).out == "alice: 1\nbob: 1\n"
