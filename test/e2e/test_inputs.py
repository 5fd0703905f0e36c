"""Files as other programs save them: each gives its right value, or advice that works."""

import gzip
import random
import re
import struct
import zlib

import pytest

from harness import EDIT_DISTANCE, both, edit_distance, finish, program, wavegate

TYPES = {
    "text": "Char[N]",
    "column": "Int<32>[N]",
    "matrix": "Int<32>[N][M]",
    "texts": "Char[N][M]",
    "people": "struct {Char[M] name, Int<32> amount}[N]",
}
ANNIE, BOBBY = {"name": "Annie", "amount": 12}, {"name": "Bobby", "amount": 3}


@pytest.fixture
def echo(write):
    """Runs a program that gives Alice's file to Bob."""

    def run(kind, content, *options, **streams):
        sizes = "const N; const M;" if "M" in TYPES[kind] else "const N;"
        declarations = f"{sizes} type T = {TYPES[kind]};"
        source = write(program("T alice", "T bob", "output.bob = input.alice;", declarations))
        file = "-" if content is None else write(content)
        return wavegate("simulate", "--json", source, "--alice", file, *options, **streams)

    return run


@pytest.mark.parametrize(
    ("kind", "content", "value"),
    [
        ("column", "3 14 15 92", [3, 14, 15, 92]),
        ("column", "3.000000000000000000e+00\n1.400000000000000000e+01\n", [3, 14]),
        ("column", "bid\n3\n14\n\n\n", [3, 14]),
        ("matrix", "3.000000000000000000e+00 -1.400000000000000000e+01\n", [[3, -14]]),
        ("matrix", '"V1" "V2"\n"1" 3 1e+05\n"2" 7 8\n', [[3, 100000], [7, 8]]),
        ("matrix", "Unnamed: 0,a,b\n0,3,4\n1,7,8\n", [[3, 4], [7, 8]]),
        ("people", '"name" "amount"\n"1" "Annie" 12\n"2" "Bobby" 3\n', [ANNIE, BOBBY]),
        ("people", '{"name":"Annie","amount":12}\n{"name":"Bobby","amount":3}\n', [ANNIE, BOBBY]),
        ("people", '"a;\n;b\n;",12\n', [{"name": "a;\n;b\n;", "amount": 12}]),
        ("texts", "ann@x.org\nbob@y.org\n", ["ann@x.org", "bob@y.org"]),
        ("text", gzip.compress(b">a\nacgt\n") + bytes(1000), "ACGT"),
        ("text", "ACGT\r\n\r\n", "ACGT"),
    ],
)
def test_an_ordinary_file_is_read(kind, content, value, echo):
    assert echo(kind, content).outputs()["bob"] == value


@pytest.mark.parametrize(
    ("kind", "content", "readings"),
    [
        ("text", "acgtacgt\n", ["ACGTACGT", "acgtacgt"]),
        ("text", "ACGT\nACGT\n\n", ["ACGTACGT", "ACGT\nACGT\n"]),
        ("text", "[sic\n", ["[sic"]),
        ("text", "", [""]),
        ("text", "CLUSTAL W\n\na AC\n", ["CLUSTAL W\n\na AC"]),
        ("column", "10\n\n30\n40\n", [[10, 30, 40]]),
        ("column", "A1001\n1002\n1003\n", [[1002, 1003]]),
        ("column", "l0\n20\n30\n", [[20, 30]]),
        ("column", "0\n20\n", [[20], [0, 20]]),
        ("column", "1,234\n", [[1, 234]]),
        ("column", "1 234\n", [[1, 234]]),
        ("matrix", "0,1\n30,40\n", [[[30, 40]], [[0, 1], [30, 40]]]),
        ("matrix", "id,a\n1,40\n", [[[1, 40]]]),
        ("texts", "email\na@b.c\n", [["a@b.c"], ["email", "a@b.c"]]),
        ("texts", "1 Elm St, Ayr\n2 Oak St, Ely\n", [["1 Elm St, Ayr", "2 Oak St, Ely"]]),
        ("texts", '"1\\tb"\n', [["1\tb"], ["1\\tb"]]),
        ("texts", "01\n44\nNA\n", [["01", "44", "NA"]]),
        ("texts", "alice\nbob42\n", [["bob42"], ["alice", "bob42"]]),
        ("texts", "# a b\nd@e.f\n", [["# a b", "d@e.f"]]),
        ("people", "# Ann,12\nBobby,3\n", [[{**ANNIE, "name": "# Ann"}, BOBBY]]),
        ("column", "1,2,,\n", [[1, 2]]),
        ("matrix", "1,2,\n3,4,\n", [[[1, 2], [3, 4]]]),
        ("people", "who,sum\nAnnie,12\n", [[ANNIE]]),
        ("people", "name,amount\nAnnie,12\nTotal,12\n", [[ANNIE, {**ANNIE, "name": "Total"}]]),
    ],
)
def test_each_option_that_an_error_names_settles_it(kind, content, readings, echo):
    error = echo(kind, content).error(1)
    options = re.findall(r"--alice-(?:input-format \w+|header|no-header)", error)
    assert [echo(kind, content, *each.split()).outputs()["bob"] for each in options] == readings


def test_an_unknown_format_is_a_fault_of_usage(echo):
    assert '"fasta"' in echo("text", "A", "--input-format=genbank").error(2)


def test_the_advice_on_several_records_works(either_way, write):
    files = ["--alice", write(">a\nAC\n"), "--bob", write(">a\nACGT\n>b\nAG\n")]
    error = wavegate(*either_way, EDIT_DISTANCE, *files).error(1)
    option = re.search(r"(\S+) NAME", error)[1]
    assert wavegate(*either_way, EDIT_DISTANCE, *files, option, "b").outputs() == both(1)


@pytest.mark.parametrize("text", ["mkvlaagiw", "acg", "Mkv", "A C", "MK*"])
def test_a_text_that_fasta_would_read_differently_does_not_meet_fasta(text, either_way, write):
    def run(other, *options):
        files = ["--alice", write(other), "--bob", write(text + "\n")]
        return wavegate(*either_way, EDIT_DISTANCE, *files, *options)

    letters = text.upper().strip("* ").replace(" ", "")
    fasta = f">p\n{text}\n"
    options = re.findall(r"--bob-input-format \w+", run(fasta).error(1))
    literally = both(edit_distance(letters, text))
    assert [run(fasta, *each.split()).outputs() for each in options] == [both(0), literally]
    assert run(letters).outputs() == literally


@pytest.mark.parametrize("content", ["MKVLAW*\n", '"MKVLAW*"'])
def test_a_final_stop_in_an_alphabet_does_not_meet_fasta(content, write):
    def run(alice, bob, *options):
        files = ["--alice", write(alice), "--bob", write(bob)]
        source = EDIT_DISTANCE.with_name("needleman_wunsch.sfdl")
        return wavegate("simulate", "--json", source, *files, *options)

    fasta = ">p\nMKVLAW*\n"
    assert "a final '*'" in run(fasta, content).error(1)
    itself = 5 + 5 + 4 + 4 + 4 + 11  # BLOSUM62's diagonal, on which '*' has 1.
    assert run(fasta, "mkvlaw").outputs() == both(itself)
    assert run(fasta, "MKVLAW*", "--bob-input-format=fasta").outputs() == both(itself)
    assert run(content, content).outputs() == both(itself + 1)


@pytest.mark.parametrize(
    ("content", "options", "settled"),
    [
        ('"acgtacgt"', [], '"acgtacgt"'),
        ('"ACGT"\n"acgt"\n', ["--each"], '"acgt"\n"acgt"\n'),
        ("ACGT\nacgt\n", ["--each", "--bob-input-format=lines"], '"acgt"\n"acgt"\n'),
    ],
)
def test_lower_case_in_any_form_does_not_meet_fasta(content, options, settled, either_way, write):
    def run(content, *options):
        files = ["--alice", write(">a\nacgt\n"), "--bob", write(content)]
        return wavegate(*either_way, EDIT_DISTANCE, *files, *options)

    option = re.search(r"--bob-input-format json\w*", run(content, *options).error(1))[0]
    assert run(settled, *options[:1], *option.split()).status == 0
    assert run(content.upper(), *options).status == 0


def test_the_peer_learns_only_that_the_input_was_bad(party, write):
    alice = party("alice", EDIT_DISTANCE, None, "--input", write(">p\nmkvlaagiw\n"))
    bob = party("bob", EDIT_DISTANCE, None, "--input", write("mkvlaagiw\n"))
    assert "--input-format fasta" in finish(bob).error(1)
    assert re.search("the peer gave up.*input", finish(alice).error(3))


def test_a_refused_spelling_spends_no_preparation(local, write, tmp_path):
    source = EDIT_DISTANCE.with_name("padded_distance.sfdl")
    assert wavegate(*local, source, "--prepare", tmp_path / "ready", "-DN=4").status == 0
    files = ["--alice", write("mkv"), "--bob", write(">p\nmkv\n")]
    command = [*local, "--prepared", tmp_path / "ready", "--pad=$", *files]
    assert "FASTA" in wavegate(*command).error(1)
    assert wavegate(*command, "--alice-input-format=fasta").outputs() == both(0)


def bgzf_block(data):
    """As section 4.1 of the SAM specification has it. With no data, it is the end block."""
    packer = zlib.compressobj(wbits=-15)
    body = packer.compress(data) + packer.flush()
    head = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return head + body + struct.pack("<II", zlib.crc32(data), len(data))


@pytest.mark.parametrize("length", [10, 9000])
@pytest.mark.parametrize("is_piped", [False, True])
def test_bgzip_is_read_only_with_its_end_block(length, is_piped, echo):
    def run(packed):
        if is_piped:
            return echo("text", None, stdin=packed.decode("latin-1"), encoding="latin-1")
        return echo("text", packed)

    letters = "".join(random.Random(1).choices("ACDEFGHIKLMNPQRSTVWY", k=length))
    head, body, end = map(bgzf_block, [b">a\nM", letters.encode(), b""])
    for whole in (head + body + end, head + end + body + end + bytes(100)):
        assert run(whole).outputs()["bob"] == "M" + letters
    for cut in (head, head + body, head + body[:-9], gzip.compress(b">a\n") + body):
        assert "cut short" in run(cut).error(1)


def test_lines_as_records(write):
    def run(content, *options):
        files = ["--alice", write("AC"), "--bob", write(content)]
        return wavegate("simulate", EDIT_DISTANCE, "--each", "--format=tsv", *files, *options)

    assert "--bob-input-format lines" in run("AC\nAGT\n").error(1)
    rows = run("AC\nAGT\n", "--bob-input-format=lines").out.splitlines()[1:]
    assert [row.split("\t")[-1] for row in rows] == ["0", "2"]
