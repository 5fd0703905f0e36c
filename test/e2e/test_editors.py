"""The editors' syntax files colour each word of the grammar, and no name that looks like one."""

import json
import re
import shutil
import subprocess

import pytest
from babi.highlight import Grammars, highlight_line

from harness import ROOT

# Each letter under a word is its class. Other words have none.
SAMPLE = """
program P { import "std/bio.sfdl"; import circuit "a.circuit" as both; // if 1
k           k      s               k      k       s           k        c  c  c
  const UInt<8> K = 0xFF; type E = enum {a}; type B = alphabet "AC\\"for"; /* var
  k     t    n      n     k        t         k        t        s   s      c  c
  */ function Boolean f(struct {Char c, Int<2> x2} v) { var Int<8> grid, sum, wire, slot;
  c  k        t         t       t       t   n           k   t   n
  for (slot = wire to grid) if (sum == 'i') f = true; else f = false; when = min + UInt;
  k                k        k          s        b     k        b
  grid g[i = 0 to 9] { wire Char w; slot when (i) {} slot { w = abs(max(argmin(g))); } }
  k          n k  n    k    t       k    k           k          f   f   f
  require K > 0; filling 'x'; require = filling;
  k           n  k       s
  for (step = K downto 0 step 2) return step; return -K; return = downto; return -= step; return;
  k             k      n k    n  k            k                                           k
  import matrix "m" for B as S; each bob program Q { each = matrix; }
  k      k      s   k     k     k        k
  var Decimal<8, 1> d = round(5e3); var Digest<8> Decimal; var Float32 x = sqrt(Digest);
  k   t       n  n      f     n     k   t      n           k   t           f
""".strip("\n").splitlines()
LINES, MARKS = SAMPLE[::2], SAMPLE[1::2]


def in_vim(tmp_path):
    if not shutil.which("vim"):
        pytest.skip("vim is not installed")
    (tmp_path / "a.sfdl").write_text("\n".join(LINES))
    groups = "map(range(1, len(getline(g:row))), {_, c -> synIDattr(synID(g:row, c, 1), 'name')})"
    script = [
        "let g:rows = []",
        f"for g:row in range(1, line('$')) | call add(g:rows, {groups}) | endfor",
        "call writefile([json_encode(g:rows)], 'groups.json')",
        "qa!",
    ]
    setup = f"let &runtimepath = '{ROOT}/lang/vim,' . &runtimepath | filetype plugin on | syntax on"
    options = ["-es", "-N", "-u", "NONE", "-i", "NONE", "--cmd", setup]
    commands = [word for line in script for word in ("-c", line)]
    subprocess.run(["vim", *options, *commands, "a.sfdl"], cwd=tmp_path, check=True, timeout=60)
    names = ["Keyword", "Type", "Boolean", "Builtin", "Number", "String", "Comment"]
    classes = {"": " "} | {f"sfdl{name}": c for name, c in zip(names, "ktbfnsc", strict=True)}
    rows = json.loads((tmp_path / "groups.json").read_text())
    return ["".join(classes[group] for group in row) for row in rows]


def in_vscode(tmp_path):
    """With another engine for TextMate grammars."""
    folder = ROOT / "lang/vscode"
    (grammar,) = json.loads((folder / "package.json").read_text())["contributes"]["grammars"]
    shutil.copy(folder / grammar["path"], tmp_path / f"{grammar['scopeName']}.json")
    compiler = Grammars(str(tmp_path)).compiler_for_file("a.sfdl", LINES[0])
    names = ["keyword", "storage", "constant.l", "support", "constant.n", "string", "comment"]
    classes = {"source": " "} | dict(zip(names, "ktbfnsc", strict=True))
    state, rows = compiler.root_state, []
    for number, line in enumerate(LINES):
        state, regions = highlight_line(compiler, state, line + "\n", number == 0)
        rows.append("")
        for start, end, scopes in regions:
            (letter,) = (c for name, c in classes.items() if scopes[-1].startswith(name))
            rows[-1] += letter * (end - start)
    return rows


@pytest.mark.parametrize("colour", [in_vim, in_vscode])
def test_each_word_has_its_class(colour, tmp_path):
    for line, marks, classes in zip(LINES, MARKS, colour(tmp_path), strict=True):
        words = re.finditer(r"""["'][\w/.]+|\w+|//|/\*|\*/""", line)
        starts = {word.start() for word in words}
        found = "".join(classes[at] if at in starts else " " for at in range(len(line)))
        assert found.rstrip() == marks, line


def test_the_sample_has_every_word_of_the_grammar():
    grammars = "".join(path.read_text() for path in (ROOT / "lang").glob("*.g4"))
    words = set(re.findall(r"'([A-Za-z]{2,})'", grammars))
    assert "grid" in words
    assert words <= set(re.findall(r"\w+", " ".join(LINES)))
