"""--each: one program on every record, its forms of results, and resuming."""

import csv
import gzip
import json
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults import FaultyRelay
from harness import (
    DATA,
    EDIT_DISTANCE,
    IS_SANITIZED,
    MILLIONAIRES,
    NOTICE,
    ROOT,
    both,
    data_cases,
    edit_distance,
    finish,
    listening_port,
    program,
    random_dna,
    wait_until,
    wavegate,
)
from relay import Relay

QUERY = random_dna(30, seed=1)
RECORDS = {f"r{length}": random_dna(length, seed=length) for length in (41, 0, 7, 70, 30)}
DISTANCES = [edit_distance(QUERY, letters) for letters in RECORDS.values()]


def fasta(records):
    return "".join(f">{name} a secret note\n{letters}\n" for name, letters in records.items())


def lines_of(ended):
    """The results, and the figures of --json or None."""
    assert ended.status == 0, ended.err
    lines = [json.loads(line) for line in ended.out.splitlines()]
    return lines, lines.pop()["stats"] if lines and "stats" in lines[-1] else None


def stored(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def each(write):
    def run(command, source, alice, bob, *extra, **options):
        files = ["--alice", write(alice), "--bob", write(bob)]
        return wavegate(*command, source, "--each", *files, *extra, **options)

    return run


@pytest.fixture
def side(party, write):
    """Starts one party of a batch."""

    def launch(role, text, *extra, source=EDIT_DISTANCE, accepts=1000, **options):
        extra += () if accepts is None else (f"--peer-records={accepts}",)
        return party(role, source, None, "--each", "--input", write(text), *extra, **options)

    return launch


def test_records_of_different_lengths_share_a_plan(each, either_way):
    ended = each(either_way, EDIT_DISTANCE, QUERY, fasta(RECORDS))
    results, stats = lines_of(ended)
    assert results == [
        {"records": {"alice": 1, "bob": number}, "names": {"bob": name}, "outputs": both(distance)}
        for number, (name, distance) in enumerate(zip(RECORDS, DISTANCES, strict=True), 1)
    ]
    assert (stats["plans"], stats["pairs"], stats["records"]) == (1, 5, {"alice": 1, "bob": 5})
    if "run" in either_way:
        assert "(Alice 1, Bob 5) and the sizes of each (M from 0 to 70, N=30)" in ended.err
        assert stats["bob"]["table_bytes"] == stats["table_bytes"]


def test_many_against_many_is_every_pair(each, local):
    alices = {"x": "ACGT", "y": "TTGACCA"}
    results, _ = lines_of(each(local, EDIT_DISTANCE, fasta(alices), fasta(RECORDS)))
    assert [(*result["names"].values(), result["outputs"]["bob"]) for result in results] == [
        (a, b, edit_distance(alices[a], RECORDS[b])) for a in alices for b in RECORDS
    ]


@pytest.mark.parametrize(
    "text",
    [
        gzip.compress(fasta(RECORDS).replace("\n", "\r\n\r\n").lower().encode()),
        fasta(RECORDS).encode("utf-16"),
        "".join(f"@{name}\n{text}\n+\n{'@' * len(text)}\n" for name, text in RECORDS.items()),
        "\ufeff\n" + " \r\n\r\n".join(map(json.dumps, RECORDS.values())),
    ],
    ids=["gzip", "utf-16", "fastq", "json lines"],
)
def test_every_form_of_records(each, text):
    results, _ = lines_of(each(["simulate"], EDIT_DISTANCE, QUERY, text))
    assert [result["outputs"]["bob"] for result in results] == DISTANCES


def test_later_rounds_start_from_clear_labels(each, local, write):
    """Only part of the output is written, and the lines are more than fit in a round."""
    source = program(
        "UInt<8> alice, UInt<8>[N] bob",
        "UInt<9>[N + 2] bob",
        "var Int<32> i; for (i = 0 to N - 1) output.bob[i] = input.alice + input.bob[i];",
        "const N;",
    )
    lists = [[number % 251] * (number % 7) for number in range(4300)]
    results, _ = lines_of(each(local, write(source), "9", "\n".join(map(json.dumps, lists))))
    assert [result["outputs"] for result in results] == [
        {"bob": [9 + value for value in values] + [0, 0]} for values in lists
    ]


def test_a_program_that_needs_its_sizes_gets_a_plan_for_each(each, either_way, write):
    source = program(
        "Int<8> alice, Int<8>[N] bob",
        "Int<9> alice",
        "output.alice = input.alice + input.bob[Middle];",
        "const N; const Middle = N / 2;",
    )
    ended = each(either_way, write(source), "100", "[1, 2, 3]\n[4]\n[5, 6, 7]\n")
    results, stats = lines_of(ended)
    assert {result["records"]["bob"]: result["outputs"]["alice"] for result in results} == {
        1: 102,
        2: 104,
        3: 106,
    }
    assert stats["plans"] == 2
    assert "take 2 plans" in ended.err
    assert "error" not in ended.err


def test_a_stored_plan_and_padding(each, local, tmp_path):
    plan = tmp_path / "plan"
    assert wavegate("compile", EDIT_DISTANCE, "-DN=30", "--max=M=70", "-o", plan).status == 0
    padded = [ROOT / "examples/padded_distance.sfdl", "--pad=$", "-DN=72"]
    for source, *extra in ([plan], padded):
        results, _ = lines_of(each(local, source, QUERY, fasta(RECORDS), *extra))
        assert [result["outputs"]["bob"] for result in results] == DISTANCES


@pytest.mark.parametrize(
    ("source", "alice", "bob", "extra", "message"),
    [
        ("dna_distance", "AC", ">a\nAC\n>b\nAC\nGU\n", [], ".txt:5: 'U'"),
        ("dna_distance", "AC", '"AC"\n\n"AU"\n', [], ".txt:3: $[1]: 'U'"),
        ("edit_distance", "AC", '"AC"\nAC\n', [], ".txt:2:1: not valid JSON"),
        ("edit_distance", "AC", '"AC"\n12\n', [], ".txt:2: expected a string"),
        ("edit_distance", "AC", "AC\nGT\n", [], "neither FASTA nor JSON Lines"),
        ("edit_distance", "AC", ">a\nAC\n>b\nACG\n", ["-DM=2"], "Bob's record 2 has M=3"),
        ("edit_distance", "AC", ">a\nA\n>b\nACG\n", ["--max=M=2"], "Bob's record 2 has M=3"),
        ("edit_distance", "AC", "\n", [], "Bob has no records"),
        ("millionaires", "1", "2\n3\n1e99\n", [], ".txt:3: "),
        ("millionaires", "1\n" * 4097, "2\n" * 4097, [], "limit of 16777216 pairs"),
    ],
    ids=range(10),
)
def test_a_bad_record_is_named_before_any_runs(each, local, source, alice, bob, extra, message):
    assert message in each(local, ROOT / f"examples/{source}.sfdl", alice, bob, *extra).error(1)


@pytest.mark.parametrize(
    "extra", [["--resume"], ["--format=csv"], ["--prepare=x"], ["--schedule=cross-slice"]]
)
def test_wrong_usage(each, local, extra):
    assert each(local, MILLIONAIRES, "1", "2", *extra).error(2)


def test_tsv_keeps_names_as_text(each, write):
    kept = ["sp|P69905|HBA_HUMAN", "BRCA1", "seq1", "Mayer", 'a"b', "Zoë"]
    marked = ["SEPT2", "March1", "oct-4", "2310009E13", "007", "=1+1", "@x", "-1", "TRUE", "'q"]
    text = fasta(dict.fromkeys(kept + marked, "A")).encode("latin-1")
    ended = each(["simulate"], EDIT_DISTANCE, "AC", text, "--format=tsv")
    rows = list(csv.DictReader(ended.out.splitlines(), delimiter="\t"))
    assert [row["bob_name"] for row in rows] == kept + [f"'{name}" for name in marked]
    assert list(rows[0]) == ["alice_record", "bob_record", "bob_name", "alice", "bob"]
    results, _ = lines_of(each(["simulate"], EDIT_DISTANCE, "AC", text))
    assert [result["names"]["bob"] for result in results] == kept + marked


def test_tsv_gives_each_member_a_column(each, write):
    source = program(
        "Row alice, Boolean bob",
        "Row alice",
        "output.alice = input.alice;",
        "type Row = struct {Int<8> n, Char[2] text, Int<8>[2] list};",
    )
    rows = [{"n": -1, "text": text, "list": [1, 2]} for text in ("=1", "a\n", "},")]
    ended = each(
        ["simulate"], write(source), "\n".join(map(json.dumps, rows)), "true", "--format=tsv"
    )
    assert list(csv.reader(ended.out.splitlines(), delimiter="\t")) == [
        ["alice_record", "bob_record", "alice.n", "alice.text", "alice.list"],
        ["1", "1", "-1", "'=1", "[1,2]"],
        ["2", "1", "-1", '\'"a\\n"', "[1,2]"],
        ["3", "1", "-1", "'},", "[1,2]"],
    ]


def test_names_stay_with_their_owner(side, port):
    """The traffic does not even depend on their lengths."""
    sent = []
    for suffix in ("", "x" * 500):
        records = {name + suffix: letters for name, letters in RECORDS.items()}
        alice, bob = side("alice", f">query\n{QUERY}"), side("bob", fasta(records), "--json")
        (alices, _), (bobs, stats) = lines_of(finish(alice)), lines_of(finish(bob))
        assert [result["names"] for result in alices] == [{"alice": "query"}] * 5
        assert [result["outputs"] for result in alices] == [{"alice": d} for d in DISTANCES]
        assert [result["names"] for result in bobs] == [{"bob": name} for name in records]
        sent.append(stats["bob"]["bytes_sent"])
    assert sent[0] == sent[1]


def test_both_must_ask_for_it(side, party):
    for process in (party("alice", EDIT_DISTANCE, QUERY), side("bob", fasta(RECORDS))):
        assert "only Bob has --each, with 5 record(s)" in finish(process).error(3)


@pytest.mark.parametrize(("host", "guest"), [("alice", "bob"), ("bob", "alice")])
@pytest.mark.parametrize("accepts", [None, 4])
def test_a_party_takes_no_more_records_than_it_agreed_to(host, guest, accepts, side):
    for process in (side(host, QUERY, accepts=accepts), side(guest, fasta(RECORDS), accepts=None)):
        message = finish(process).error(3)
        assert f"{guest.title()} brings 5 records, and {host.title()} accepts" in message
    for process in (side(host, QUERY, accepts=5), side(guest, fasta(RECORDS), accepts=None)):
        assert len(lines_of(finish(process))[0]) == 5


def test_a_bad_record_is_not_shown_to_the_peer(side):
    source = ROOT / "examples/dna_distance.sfdl"
    alice, bob = side("alice", "AC", source=source), side("bob", ">a\nA\n>b\nU\n", source=source)
    assert "'U'" in finish(bob).error(1)
    assert finish(alice).error(3).endswith("gave up: its input is not valid")


@pytest.mark.parametrize("option", ["-DM=7", "--max=M=7"])
def test_sizes_that_the_peer_refuses(side, option):
    ends = [finish(each) for each in (side("alice", QUERY, option), side("bob", fasta(RECORDS)))]
    owner, other = ends if "max" in option else reversed(ends)
    assert "Bob's record 1 has M=41" in owner.error(3)
    assert "sizes differ" in other.error(3)


class Batch:
    """Two parties with files of results."""

    def __init__(self, side, folder, query=QUERY, records=RECORDS):
        self._side = side
        self.texts = {"alice": query, "bob": fasta(records)}
        self.files = {role: folder / f"{role}.jsonl" for role in self.texts}

    def start(self, role, *extra, **options):
        file = self.files[role]
        return self._side(role, self.texts[role], "-o", file, "--json", *extra, **options)

    def run(self, *extra, **options):
        processes = [self.start(role, *extra, **options) for role in self.texts]
        return [finish(process) for process in processes]

    def expect(self, distances):
        for role, file in self.files.items():
            found = sorted((line["records"]["bob"], line["outputs"][role]) for line in stored(file))
            assert found == list(enumerate(distances, 1))


def test_a_killed_batch_resumes(side, tmp_path):
    records = {f"r{seed}": random_dna(150 + seed % 9, seed) for seed in range(9)}
    query = random_dna(100, seed=99)
    distances = [edit_distance(query, letters) for letters in records.values()] * 15
    letters = list(records.values()) * 15
    batch = Batch(side, tmp_path, query, {f"r{i}": text for i, text in enumerate(letters)})
    # On shares, all of these would be one group.
    alice, bob = batch.start("alice", "--protocol=garbled"), batch.start("bob")
    wait_until(lambda: batch.files["bob"].exists() and batch.files["bob"].stat().st_size > 0)
    bob.send_signal(signal.SIGKILL)
    assert finish(alice).error(3)
    assert 0 < len(batch.files["bob"].read_text().splitlines()) < len(letters)
    stats = batch.run("--resume")[0].json()["stats"]
    assert stats["pairs"] + stats["pairs_done_before"] == len(letters)
    batch.expect(distances)


@pytest.mark.skipif(IS_SANITIZED, reason="a whole group of jobs is long under sanitizers")
def test_a_batch_on_shares_resumes_after_its_first_group(side, tmp_path):
    # The last record's many rounds keep the second group busy.
    letters = ["A", "CG"] * (1 << 15) + [random_dna(20000, seed=3)]
    batch = Batch(side, tmp_path, "AC", {f"r{i}": text for i, text in enumerate(letters)})
    options = {"accepts": len(letters)}
    alice, bob = (batch.start(role, "--protocol=shared", **options) for role in batch.files)
    wait_until(lambda: all(file.exists() and file.stat().st_size for file in batch.files.values()))
    bob.send_signal(signal.SIGINT)
    assert finish(bob).error(-signal.SIGINT)
    assert "interrupted" in finish(alice).error(3)
    stats = batch.run("--resume", "--protocol=shared", **options)[0].json()["stats"]
    assert 0 < stats["pairs"] == len(letters) - stats["pairs_done_before"] < len(letters)
    batch.expect([1, 2] * (1 << 15) + [edit_distance("AC", letters[-1])])


@pytest.mark.parametrize("count", [3, 40], ids=["cut", "whole"])
def test_a_batch_in_turns_resumes_from_any_point(count, side, tmp_path):
    letters = [random_dna(7 * seed % 30, seed) for seed in range(count)]
    batch = Batch(side, tmp_path, QUERY, {f"r{i}": text for i, text in enumerate(letters)})
    for kept in (0, 1, count - 1, count):
        if kept > 0:
            file = batch.files["bob"]
            file.write_text("".join(file.read_text().splitlines(keepends=True)[:kept]))
        for ended in batch.run("--resume", "--protocol=turns", accepts=count):
            assert ended.json()["stats"]["pairs"] == count - kept
        batch.expect([edit_distance(QUERY, text) for text in letters])


def test_shares_reach_no_file_and_no_log(side, tmp_path):
    def leavings(protocol):
        """The results, the length of each file, and the lines of the log that are no notices."""
        (folder := tmp_path / protocol).mkdir()
        batch = Batch(side, folder)
        log = "".join(ended.err for ended in batch.run(f"--protocol={protocol}"))
        batch.expect(DISTANCES)
        return (
            [file.read_text() for file in batch.files.values()],
            {file.name: file.stat().st_size for file in folder.iterdir()},
            [line for line in log.splitlines() if not NOTICE.search(line)],
        )

    assert leavings("shared") == leavings("turns") == leavings("garbled")


def test_each_side_gets_only_what_it_lacks(side, tmp_path):
    batch = Batch(side, tmp_path)
    assert [ended.json()["stats"]["pairs"] for ended in batch.run("--resume")] == [5, 5]
    alices, bobs = (file.read_text().splitlines(keepends=True) for file in batch.files.values())
    batch.files["alice"].write_text("".join(alices[:3]) + alices[3][:-2])
    batch.files["bob"].write_text("".join(bobs[1:]))
    for pairs in (3, 0):
        assert [ended.json()["stats"]["pairs"] for ended in batch.run("--resume")] == [pairs] * 2
        batch.expect(DISTANCES)
    assert batch.files["alice"].read_text() == "".join(alices)


def test_both_must_resume_the_same_batch(side, tmp_path):
    batch = Batch(side, tmp_path)
    batch.run()
    batch.files["bob"] = tmp_path / "another.jsonl"
    alice, bob = batch.run("--resume")
    assert "the peer does not resume the same one" in alice.error(3)
    assert "the peer resumes a batch" in bob.error(3)


@pytest.mark.parametrize(("keeper", "other"), [("alice", "bob"), ("bob", "alice")])
def test_a_peer_with_no_file_of_results_can_be_resumed_with(keeper, other, side, tmp_path):
    batch = Batch(side, tmp_path)
    file = batch.files[keeper]

    def run(text=batch.texts[other], *extra):
        return [
            finish(each) for each in (batch.start(keeper, "--resume"), side(other, text, *extra))
        ]

    assert [ended.status for ended in run()] == [0, 0]
    whole = file.read_text()
    part = "".join(whole.splitlines(keepends=True)[:2])
    file.write_text(part)
    for ended in run(batch.texts[other].replace("A", "C")):
        assert "the same input as before" in ended.error(3)
    for extra in ([], ["-o", batch.files[other], "--resume"]):
        file.write_text(part)
        assert [ended.status for ended in run(batch.texts[other], *extra)] == [0, 0]
        assert file.read_text() == whole
    batch.expect(DISTANCES)


@pytest.mark.parametrize("form", ["jsonl", "tsv"])
def test_resuming_takes_and_removes_only_its_own_lines(form, each, local, tmp_path):
    file = tmp_path / f"results.{form}"

    def run(*extra, library=RECORDS):
        command = local[:2] + local[3:]
        return each(command, EDIT_DISTANCE, QUERY, fasta(library), f"--format={form}", *extra)

    assert run("-o", file).status == 0
    whole = file.read_text()
    others = run(library={name: letters[::-1] for name, letters in RECORDS.items()}).out
    for text in (others, whole + "my note", "my note"):
        file.write_text(text)
        assert "not a result of the batch" in run("-o", file, "--resume").error(1)
        assert file.read_text() == text
    last = whole.rindex("\n", 0, -1) + 1
    for text in (
        whole[:3],
        whole[: last + 1],
        whole[:-2] + "\0" * 9,
        whole[: whole.index("\n") + 1],
    ):
        file.write_text(text)
        assert run("-o", file, "--resume").status == 0
        assert file.read_text() == whole


def test_a_batch_that_never_began_may_change(side, each, local, tmp_path):
    batch = Batch(side, tmp_path)
    for process in (batch.start("alice", "--resume", "--max=M=7"), batch.start("bob", "--resume")):
        assert finish(process).error(3)
    batch.texts["alice"] = QUERY[:9]
    batch.run("--resume")
    batch.expect([edit_distance(QUERY[:9], letters) for letters in RECORDS.values()])

    source, options = ROOT / "examples/dna_distance.sfdl", ["-o", tmp_path / "out", "--resume"]
    assert each(local, source, "AC", "AU", *options).error(1)
    assert each(local, source, "AC", "AT", *options).json()["stats"]["pairs"] == 1


def test_the_checkpoint_replaces_no_other_file(each, local, tmp_path):
    (tmp_path / "db.batch").write_text(">a\nAC\n")
    ended = each(local, MILLIONAIRES, "1", "2", "-o", tmp_path / "db")
    assert "is not a checkpoint" in ended.error(1)
    assert (tmp_path / "db.batch").read_text() == ">a\nAC\n"


def test_results_are_never_lost_or_mixed(each, local, tmp_path):
    file, checkpoint = tmp_path / "out.tsv", tmp_path / "out.tsv.batch"

    def run(*extra, query=QUERY, **options):
        return each(local, EDIT_DISTANCE, query, fasta(RECORDS), "-o", file, *extra, **options)

    run().json()
    whole, saved = file.read_text(), checkpoint.read_text()
    assert checkpoint.stat().st_mode & 0o077 == 0
    part = "".join(whole.splitlines(keepends=True)[:3])
    file.write_text(part)
    assert "give --resume" in run().error(2)
    assert "another program, role, constant or input" in run("--resume", query="A").error(1)
    assert "another --format" in run("--resume", "--format=jsonl").error(2)
    full = (len(part) + 5,) * 2
    limited = run("--resume", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, full))
    assert "File too large" in limited.error(4)
    for text, message in ((saved[:60], "damaged"), (saved.replace("1", "2", 1), "format version")):
        checkpoint.write_text(text)
        assert message in run("--resume").error(1)
    checkpoint.unlink()
    assert "is missing" in run("--resume").error(1)
    assert file.read_text() == part

    checkpoint.write_text(saved)
    file.write_text(part + "junk\n")
    assert "out.tsv:4: this line is not a result" in run("--resume").error(1)
    file.write_text(part, newline="\r")
    assert "out.tsv:1: lines end in CR" in run("--resume").error(1)
    file.write_text(part + " \n", newline="\r\n")
    assert run("--resume").json()["stats"]["pairs"] == 3
    assert file.read_text().replace(" \n", "") == whole


@pytest.mark.parametrize(("protocol", "runs"), [("garbled", 18), ("shared", 9), ("turns", 9)])
def test_faults_of_the_network_lose_and_repeat_nothing(protocol, runs, side, tmp_path):
    def run(batch, make_relay):
        options = ["--resume", "--device", "cpu", f"--timeout={4 if IS_SANITIZED else 1.5}"]
        options.append(f"--protocol={protocol}")
        alice = batch.start("alice", *options, via=0)
        with make_relay(listening_port(alice)) as relay:
            ends = [finish(batch.start("bob", *options, via=relay.port)), finish(alice)]
        assert all(end.status == 0 or end.error(3) for end in ends), relay
        return relay

    def harm(seed):
        folder = tmp_path / str(seed)
        folder.mkdir()
        batch = Batch(side, folder)
        run(batch, lambda port: FaultyRelay(port, seed, lengths))
        run(batch, Relay)
        batch.expect(DISTANCES)

    lengths = run(Batch(side, tmp_path), Relay).lengths
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(harm, range(4 if IS_SANITIZED else runs)))


def library_cases(data):
    cases = json.loads((data / "sequences/expected_extra.json").read_text())
    return [case for case in cases if "alice_record" in case]


@pytest.mark.skipif(IS_SANITIZED, reason="long under sanitizers, and on no path of its own")
@pytest.mark.parametrize("case", data_cases(library_cases))
def test_a_real_library(case, local, request):
    folder = DATA / "sequences"
    # The library stands on Bob's side if he picks a record of it too, and else on Alice's.
    many = "bob" if "bob_record" in case else "alice"
    pick = [f"--alice-record={case['alice_record'] + 1}"] if many == "bob" else []
    is_private = request.config.getoption("--large") or case["expected"] == -295
    results, _ = lines_of(
        wavegate(
            *(local if is_private else ["simulate"]),
            ROOT / f"examples/{case['task']}.sfdl",
            *("--each", "--alice", folder / case["alice"], "--bob", folder / case["bob"], *pick),
            *(f"-DGapOpen={case['gap_open']}", f"-DGapExtend={case['gap_extend']}"),
        )
    )
    assert len(results) == 12
    assert results[case[f"{many}_record"]]["outputs"] == both(case["expected"])
