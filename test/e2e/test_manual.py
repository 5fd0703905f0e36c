"""The commands, programs and links of the README and docs/.

The two-machine walk-through is in test_two_hosts.py, and Python and MPI are in test/python.
"""

import os
import re
import subprocess
import textwrap

import pytest

from harness import BINARY, PATIENCE, ROOT, program, random_dna, wavegate

DOCS = ROOT / "docs"
PAGES = {"README.md": ROOT / "README.md"} | {
    str(path.relative_to(DOCS)): path for path in sorted(DOCS.rglob("*.md"))
}
# Stands in for the manual's 5,000 letters, whose tables are 9 GB.
LETTERS = 40


def blocks_of(page):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", PAGES[page].read_text(), re.DOTALL | re.M)
    return [(kind, textwrap.dedent(text).replace("\\\n", "")) for kind, text in found]


def commands_of(page):
    """Each that needs no more than the command itself, and the lines that it is shown to print."""
    commands = []
    for kind, text in blocks_of(page):
        if text.startswith("$ "):
            for entry in re.split(r"^\$ ", text, flags=re.M)[1:]:
                line, *shown = entry.splitlines()
                commands.append((line, shown))
        elif kind == "sh":
            lines = re.findall(r"^(?:build/bin/)?(wavegate .*)", text, re.M)
            commands += [(line.replace("=5000", f"={LETTERS}"), []) for line in lines]
    return commands


def pattern_of(shown):
    """A line of three dots stands for any lines."""
    return "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line + "\n") for line in shown)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_the_commands_print_what_is_shown(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for seed, name in enumerate("AB"):
        (tmp_path / f"{name}.fa").write_text(f">{name}\n{random_dna(LETTERS, seed)}\n")
    environment = {**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    for line, shown in commands_of(page):
        options = {"cwd": tmp_path, "env": environment, "timeout": PATIENCE}
        ended = subprocess.run(["bash", "-ec", line], capture_output=True, text=True, **options)
        assert ended.returncode == 0, (line, ended.stderr)
        if shown:
            assert re.fullmatch(pattern_of(shown), ended.stdout), (line, ended.stdout)


def programs_of(page):
    return [text for kind, text in blocks_of(page) if not kind and not text.startswith("$ ")]


def test_the_tutorial_shows_its_example():
    example = " ".join((ROOT / "examples/best_match.sfdl").read_text().split())
    _, *parts = programs_of("tutorial.md")
    assert len(parts) == 2
    for part in parts:
        assert " ".join(part.split()) in example


def test_the_architecture_shows_its_example():
    _, grid = programs_of("internals/architecture.md")
    example = (ROOT / "examples/edit_distance.sfdl").read_text()
    assert " ".join(grid.split()) in " ".join(example.split())


def test_the_architecture_lists_the_passes_in_order():
    passes = re.findall(
        r'^  \{"([\w-]+)", (\w+)', (ROOT / "compiler/compile.cpp").read_text(), re.M
    )
    section = PAGES["internals/architecture.md"].read_text().split("## The passes")[1]
    cells = re.findall(r"^\|[^|]*\|([^|]*)\|", section.split("\n## ")[0], re.M)
    listed = re.findall(r"`([\w-]+)`(\\\*)?", "".join(cells))
    assert passes
    assert [(name, "Full" if star else "Plain") for name, star in listed] == passes


def test_the_programs_of_the_language_and_library(write, inputs):
    def result(source, alice, bob):
        return wavegate("simulate", write(source), "--json", *inputs(alice, bob)).outputs()

    blocks = programs_of("language.md")
    matches, function, search, generics, constants, required, gathering, grid, hashed = blocks
    assert result(matches, "ACGT", "ACGA") == {"alice": 3, "bob": False}

    uses = "difference(input.bob, -100), total(input.alice), last(input.alice)"
    uses += ", Rounds, Mask, Moves[2][1], Gap.extend, Greeting[1]"
    expressions = re.findall(r"\w+(?:\(.*?\)|[^,]*)", uses)
    body = "".join(f"output.bob[{i}] = {use};" for i, use in enumerate(expressions))
    declarations = function + generics + constants
    source = program("UInt<8>[2] alice, Int<8> bob", "Int<16>[8] bob", body, declarations)
    assert result(source, [200, 99], 100) == {"bob": [200, 299, 99, 10, 240, 1, 7, ord("e")]}

    body = "output.bob = find(input.alice, input.bob);"
    source = program("UInt<8>[3] alice, UInt<8> bob", "Int<32> bob", body, search)
    assert [result(source, [4, 7, 7], wanted)["bob"] for wanted in (7, 9)] == [1, -1]

    body = "var Char[N] a = input.alice; var Char[M] b = input.bob; var UInt<32> result;"
    body += f"{grid} output.bob = result;"
    source = program("Char[N] alice, Char[M] bob", "UInt<32> bob", body, "const N; const M;")
    assert result(source, "KITTEN", "SITTING") == {"bob": 4}

    body = "var Char[M] text = input.bob; grid h[i = 0 to M - 1] {" + hashed + "}"
    body += "output.bob = h[M - 1].hash;"
    declarations = "const N; const M; const GapOpen = 0;" + required
    source = program("Char[N] alice, Char[M] bob", "Int<32> bob", body, declarations)
    whole = sum(ord(letter) * 31**k for k, letter in enumerate(reversed("overflowed")))
    assert result(source, "ABCDE", "overflowed") == {"bob": (whole + 2**31) % 2**32 - 2**31}

    distance = program(
        "Int<8> alice, Int<8> bob", "Int<32> bob", "output.bob = abs(input.alice - input.bob);"
    )
    source = write(gathering.replace("program Distance { ... }", distance))
    files = ["--alice", write("10"), "--bob", write("3\n14\n-9\n")]
    assert wavegate("simulate", source, "--json", *files).outputs() == {"alice": 4}

    [imported] = programs_of("stdlib.md")
    declarations, body = imported.split("...")
    assert result(
        program("Int<8>[3] alice, Boolean bob", "Int<8> bob", body, declarations), [9, -1, 4], True
    ) == {"bob": 4}


def anchors_of(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", PAGES[page].read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), (name, anchor)


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\(docs/([\w/-]+\.md)", PAGES["README.md"].read_text())
    assert {"README.md", *linked} == set(PAGES)
