"""wavegate authority, and parties that meet by their credentials."""

import json
import shutil
import socket
import ssl
import stat
import subprocess

import pytest

from harness import EDIT_DISTANCE, MILLIONAIRES, finish, listening_port, wavegate

FEW = ["--months=2", "--pseudonyms=3"]


@pytest.fixture
def consortium(tmp_path):
    assert wavegate("authority", "init", tmp_path / "consortium").status == 0
    return tmp_path / "consortium"


@pytest.fixture
def issue(consortium, tmp_path):
    """Returns the credential's file, and its id."""

    def make(name, role="lab", authority=consortium):
        ended = wavegate(
            "authority", "issue", authority, "--role", role, *FEW, "-o", tmp_path / name
        )
        assert ended.status == 0, ended.err
        return tmp_path / name, ended.out.strip()

    return make


@pytest.fixture
def meet(background, write):
    """Alice listens. Each side is its credential, the role that it demands, and other options."""

    def run(alice, bob, command=("run", MILLIONAIRES), values=("1", "2"), patience=1, **bobs):
        def start(role, value, side, *way, **process):
            credential, peer_role, *extra = side
            own = ["--as", role, "--input", write(value), "--credential", credential]
            return background(*command, *own, "--peer-role", peer_role, *way, *extra, **process)

        first = start("alice", values[0], alice, "--listen=127.0.0.1:0", f"--timeout={patience}")
        way = f"--connect=127.0.0.1:{listening_port(first)}"
        second = start("bob", values[1], bob, way, **bobs)
        return finish(first), finish(second)

    return run


def succeed(ends):
    assert [end.status for end in ends] == [0, 0], ends
    return [end.out for end in ends]


def test_members_run_and_intersect(issue, meet):
    sides = (issue("a", "North Lab")[0], "clinic"), (issue("b", "clinic")[0], "North Lab")
    distance = ["run", EDIT_DISTANCE, "--streams=3", "--protocol=turns"]
    assert succeed(meet(*sides, distance, ("kitten", "sitting"), 30)) == ["3\n"] * 2
    assert succeed(meet(*sides, ["intersect"], ("a\nb\n", "b\n"), 30)) == ["1\n"] * 2


def test_all_who_are_refused_look_alike(issue, meet, consortium, tmp_path):
    wavegate("authority", "init", tmp_path / "other")
    alice, _ = issue("alice")
    gone, gone_id = issue("gone")
    assert wavegate("authority", "revoke", consortium, gone_id, "-o", tmp_path / "list").status == 0
    own = alice, "lab", "--revoked", tmp_path / "list"
    others = [
        issue("stranger", authority=tmp_path / "other")[0],
        issue("clinic", "clinic")[0],
        gone,
    ]
    messages = set()
    for other in others:
        for ends in (meet(own, (other, "lab"), patience=2), meet((other, "lab"), own, patience=2)):
            messages |= {end.error(3).partition("the secret")[2] for end in ends}
    assert len(messages) == 1
    assert "no member in the role 'lab'" in messages.pop()


def test_a_credential_holds_the_list_of_its_day(issue, meet, consortium, tmp_path):
    (old, _), (gone, _) = issue("old"), issue("gone")
    wavegate("authority", "revoke", consortium, "-o", tmp_path / "empty")
    wavegate("authority", "revoke", consortium, gone, "-o", tmp_path / "list")
    new, _ = issue("new")
    succeed(meet((old, "lab"), (gone, "lab"), patience=30))
    succeed(meet((new, "lab"), (old, "lab", "--revoked", tmp_path / "list"), patience=30))
    for end in meet((gone, "lab"), (new, "lab", "--revoked", tmp_path / "empty"), patience=2):
        end.error(3)


def test_beside_keys_both_must_fit(issue, meet, keys):
    def side(name, role, key, peer):
        return issue(name, role)[0], "lab", "--key", keys[key][0], "--peer", keys[peer][1]

    alice = side("a", "lab", "alice", "bob")
    succeed(meet(alice, side("b", "lab", "bob", "alice"), patience=30))
    assert "secret handshake" in meet(alice, side("c", "clinic", "bob", "alice"))[1].error(3)
    assert "refused this side's key" in meet(alice, side("d", "lab", "stranger", "alice"))[1].error(
        3
    )
    assert "expects a key" in meet(alice, (issue("e")[0], "lab"))[1].error(3)


@pytest.fixture
def call_as_stranger(background, tmp_path, write):
    """Returns the certificate and the pseudonym that a new listener shows."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=x"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.load_cert_chain(certificate, key)

    def call(credential):
        own = ["--as=alice", "--input", write("1"), "--credential", credential, "--peer-role=lab"]
        alice = background("run", MILLIONAIRES, *own, "--listen=127.0.0.1:0")
        address = "127.0.0.1", listening_port(alice)
        with context.wrap_socket(socket.create_connection(address)) as stranger:
            stranger.sendall(bytes(16))
            seen = stranger.getpeercert(binary_form=True), stranger.recv(48)[:16]
            stranger.sendall(bytes(32))
            assert stranger.recv(99) == b""
        return seen

    return call


def test_a_stranger_sees_nothing_twice(issue, call_as_stranger, tmp_path):
    credential, _ = issue("a")
    # A run that meets nobody shows none of the three pseudonyms.
    own = ["--as=alice", "--input", tmp_path / "absent", "--credential", credential]
    own += ["--peer-role=lab", "--listen=127.0.0.1:0", "--timeout=0.1"]
    wavegate("run", MILLIONAIRES, *own).error(1)
    assert len({part for _ in range(3) for part in call_as_stranger(credential)}) == 6


def test_machines_with_no_record_show_different_pseudonyms(issue, call_as_stranger, state_home):
    credential, _ = issue("a")

    def pseudonym():
        shutil.rmtree(state_home / "wavegate", ignore_errors=True)
        return call_as_stranger(credential)[1]

    first = pseudonym()
    assert any(pseudonym() != first for _ in range(30))


def test_a_batch_resumes_under_other_pseudonyms(issue, meet, tmp_path):
    results = tmp_path / "results.jsonl"
    alice = issue("a")[0], "lab", "--peer-records=3", "-o", results, "--resume"
    batch = (issue("b")[0], "lab"), ["run", MILLIONAIRES, "--each"], ("2\n", "1\n3\n5\n"), 30
    succeed(meet(alice, *batch))
    whole = results.read_text()
    results.write_text(whole.splitlines(keepends=True)[0])
    succeed(meet(alice, *batch))
    assert [json.loads(line) for line in results.read_text().splitlines()] == [
        json.loads(line) for line in whole.splitlines()
    ]


def test_failed_tests_count_against_the_role(issue, meet, cheating):
    alice, _ = issue("a")
    active = ["run", MILLIONAIRES, "--security=active"]
    bob = issue("b")[0], "lab"
    meet((alice, "lab"), bob, active, patience=30, **cheating("flip decoding"))[0].error(5)
    other = issue("c")[0], "lab", "--timeout=2"
    assert "--failed-tests 1" in meet((alice, "lab"), other, active)[0].error(5)
    clinics = [(issue(name, "clinic")[0], "clinic") for name in "de"]
    succeed(meet(*clinics, active, patience=30))


def test_and_against_a_key_that_is_pinned_too(issue, meet, party, cheating, keys):
    def side(own, peer):
        return issue(own)[0], "lab", "--key", keys[own][0], "--peer", keys[peer][1]

    active = ["run", MILLIONAIRES, "--security=active"]
    sides = side("alice", "bob"), side("bob", "alice")
    meet(*sides, active, patience=30, **cheating("flip decoding"))[0].error(5)
    assert "--failed-tests 1" in finish(party("alice", MILLIONAIRES, 1, active[-1])).error(5)


def test_files_are_private_and_never_overwritten(issue, consortium, tmp_path):
    credential, _ = issue("a")
    wavegate("authority", "revoke", consortium, "-o", tmp_path / "list")
    for path in [credential, tmp_path / "list", consortium, *consortium.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    before = credential.read_bytes()
    for command in (["issue", consortium, "--role=x"], ["revoke", consortium, credential]):
        assert "never written over" in wavegate("authority", *command, "-o", credential).error(2)
    nowhere = ["-o", tmp_path / "absent/list"]
    assert "cannot write" in wavegate("authority", "revoke", consortium, credential, *nowhere).err
    assert "new or an empty folder" in wavegate("authority", "init", consortium).error(2)
    assert (credential.read_bytes(), list((consortium / "revoked").iterdir())) == (before, [])
    new = ["-o", tmp_path / "new"]
    assert "neither the file" in wavegate(
        "authority", "revoke", consortium, "../secrets", *new
    ).error(1)
    assert "no authority's" in wavegate("authority", "issue", tmp_path, "--role=x", *new).error(1)
    assert "a role is" in wavegate("authority", "issue", consortium, "--role=a\nb", *new).error(2)


def test_files_as_they_are_saved_or_damaged(issue, meet, write, tmp_path):
    text = issue("a")[0].read_text()
    mailed = write(("\n" + text.replace("\n", " \r\n")).encode("utf-16"))
    succeed(meet((mailed, "lab"), (issue("b")[0], "lab"), patience=30))
    wavegate("authority", "init", tmp_path / "other")
    wavegate("authority", "revoke", tmp_path / "other", "-o", tmp_path / "list")

    def refusal(*options, status=1):
        own = ["--as=bob", "--input", write("1"), "--listen=127.0.0.1:0", "--timeout=0.1"]
        return wavegate("run", MILLIONAIRES, *own, *options).error(status)

    for content, cause in [
        (text.replace("role lab", "role boss"), "changed after it was signed"),
        (text[:900], "damaged"),
        (text.replace("credential 1", "credential 2"), "this version of Wavegate does not read"),
        ((tmp_path / "list").read_text(), "not a Wavegate credential"),
    ]:
        assert cause in refusal("--credential", write(content), "--peer-role=lab")
    own = ["--credential", mailed, "--peer-role=lab"]
    assert "not from the credential's" in refusal(*own, "--revoked", tmp_path / "list")
    assert "--revoked: the value is empty" in refusal(*own, "--revoked", "", status=2)
    assert "--peer-role ROLE" in refusal(*own[:2], status=2)
    assert "--key FILE" in refusal(*own, "--peer", "ab" * 32, status=2)


def test_what_else_the_folder_holds(issue, consortium, tmp_path):
    def revoke(*arguments):
        return wavegate("authority", "revoke", consortium, *arguments)

    assert revoke(issue("gone")[1], "-o", consortium / "revoked/list").status == 0
    assert issue("new")[0].read_text().count("\nrevoked ") == 6
    assert "not the name of a file" in revoke("-o", "").error(2)
    shutil.rmtree(consortium / "revoked")
    assert "revoked is missing" in revoke("-o", tmp_path / "list").error(1)


def test_a_foreign_file_revokes_nobody(issue, consortium, tmp_path):
    wavegate("authority", "init", tmp_path / "other")
    foreign, foreign_id = issue("foreign", authority=tmp_path / "other")
    # Now it has the id of a member.
    (consortium / "issued" / issue("member")[1]).rename(consortium / "issued" / foreign_id)
    ended = wavegate("authority", "revoke", consortium, foreign, "-o", tmp_path / "list")
    assert "neither the file" in ended.error(1)


def test_a_count_with_a_zero_in_front_is_decimal(consortium, tmp_path):
    terms = ["--role=x", "--months=010", "--pseudonyms=1", "-o", tmp_path / "a"]
    assert wavegate("authority", "issue", consortium, *terms).status == 0
    assert (tmp_path / "a").read_text().count("\nmonth ") == 10
