"""Compiling, inspecting, and the compiler's diagnostics."""

import json
import pickle
import subprocess
import sys
import warnings

import pytest

import wavegate
from support import EDIT_DISTANCE, MILLIONAIRES, echo, edit_distance
from wavegate import Program, UsageError

TRAP = """program Trap {
  type Input = struct {Int<8> alice, Int<8> bob};
  type Output = struct {Int<8> bob};
  function Output output(Input input) { output.bob = input.alice | input.bob & 1; }
}"""

COSTLY = TRAP.replace(
    "output.bob = input.alice | input.bob & 1;",
    "var Int<32> n = input.bob << 20, unused = (n << n) >> n;",
)


def test_a_saved_plan_serves_the_module_and_the_command(distance, tmp_path):
    folder = tmp_path / "saved"
    distance.save(folder)
    loaded = Program(folder, defines={"N": 6, "M": 7}).compile()
    assert (loaded.name, loaded.digest) == ("EditDistance", distance.digest)
    command = [sys.executable, "-m", "wavegate", "inspect", folder, "-DN=6", "-DM=7", "--json"]
    printed = json.loads(subprocess.check_output(command))
    inspection = loaded.inspect()
    assert printed == {key: getattr(inspection, key) for key in printed}
    assert f"AND gates: {printed['stats']['and_gates']}\n" in str(inspection)
    assert loaded.run_local("kitten", "sitting").stats["and_gates"] == printed["stats"]["and_gates"]
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(UsageError):
        distance.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"


def test_options_reach_the_compiler():
    def stats(**options):
        return Program(EDIT_DISTANCE, defines={"N": 20, "M": 20}, **options).inspect().stats

    usual = stats()
    assert stats(optimise=False)["and_gates"] > usual["and_gates"]
    assert stats(schedule="cross-slice", tile=4)["corrections"] > usual["corrections"] == 0


def test_a_shallow_plan_is_another_plan_with_the_same_result(tmp_path):
    program = Program(EDIT_DISTANCE, defines={"N": 6, "M": 7})
    shallow = program.compile(shallow=True)
    assert shallow.digest != program.compile().digest
    assert shallow.simulate("kitten", "sitting").bob == 3
    shallow.save(tmp_path / "saved")
    with pytest.raises(UsageError, match="shallow=True applies to a program"):
        Program(tmp_path / "saved").compile(shallow=True)


def test_a_grid_holds_the_distances_of_all_prefixes():
    grids = Program(EDIT_DISTANCE).simulate("abc", "xb", grids=["d"]).grids
    rows = [[edit_distance("abc"[:i], "xb"[:j]) for j in range(3)] for i in range(4)]
    assert grids == {"d.cost": rows}


def test_text_imports_from_beside_its_name(tmp_path):
    (tmp_path / "three.sfdl").write_text("const Three = 3;")
    text = TRAP.replace("{\n", '{ import "three.sfdl";', 1).replace("| input.bob & 1", "* Three")
    assert Program.from_text(text, name=tmp_path / "main.sfdl").simulate(5, 0).bob == 15


def test_an_error_has_the_diagnostics():
    line = "  function Output output(Input input) { output.bob = lost -D; } // a:1:1: error: no"
    text = "\n".join([*TRAP.splitlines()[:3], line, "}"])
    with pytest.raises(wavegate.CompileError) as refusal:
        Program.from_text(text, name="p.sfdl").run_local(1, 2)
    lost, d = pickle.loads(pickle.dumps(refusal.value)).diagnostics
    assert (lost.severity, lost.file, lost.line) == ("error", "p.sfdl", 4)
    assert (lost.column, d.column) == (line.index("lost") + 1, line.index("D;") + 1)
    assert "'lost'" in lost.message
    assert line in lost.text


def test_a_trap_is_refused_unless_fairplay_is_asked_for():
    with pytest.raises(wavegate.CompileError, match="fairplay=True"):
        Program.from_text(TRAP).compile()
    assert Program.from_text(TRAP, fairplay=True).simulate(6, 3).bob == (6 | 3) & 1


HUNGRY = """
import resource, wavegate
def count(n):
    return wavegate.Program.from_text('''program Count {
      const N;
      type Input = struct {Boolean[N] alice, Boolean[N] bob};
      type Output = struct {UInt<32> bob};
      function Output output(Input input) {
        var Int<32> i;
        for (i = 0 to N - 1) {
          if (input.alice[i] != input.bob[i]) output.bob = output.bob + 1;
          i = 0;  // This keeps the loop unrolled.
        }
      }
    }''', defines={"N": n}, fairplay=True).compile()
count(2)
pages = int(open("/proc/self/statm").read().split()[0])
limit = pages * resource.getpagesize() + (400 << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    count(1_000_000)
except wavegate.MachineError as error:
    print(error)
print(count(2).simulate([True, True], [True, False]).bob)
"""


def test_a_compiler_that_runs_out_of_memory_raises_and_works_again():
    printed = subprocess.check_output([sys.executable, "-c", HUNGRY], text=True)
    assert printed.splitlines() == ["out of memory", "1"]


def test_a_warning_comes_once_and_points_at_the_caller():
    with pytest.warns(wavegate.CompileWarning) as caught:
        Program.from_text(COSTLY).run_local(1, 2)
    [warning] = caught
    assert (warning.filename, warning.message.diagnostic.line) == (__file__, 4)
    assert "help: " in str(warning.message)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(wavegate.CompileWarning):
            Program.from_text(COSTLY).compile()


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: Program("absent.sfdl").compile(), wavegate.InputError, "absent.sfdl"),
        (lambda: MILLIONAIRES.prepare_local(""), UsageError, "not a path"),
        (lambda: Program("a\0b"), UsageError, "not a path"),
        (lambda: Program(TRAP), UsageError, "from_text"),
        (lambda: Program.from_text(" " * 2**21).compile(), wavegate.InputError, "limit"),
        (lambda: Program(EDIT_DISTANCE).compile(), wavegate.Error, "defines={'N': VALUE}"),
        (lambda: MILLIONAIRES.define(X=1).inspect(), UsageError, "defines={'X': 1}"),
        (lambda: MILLIONAIRES.define(X=2**63), UsageError, "takes an integer"),
        (lambda: MILLIONAIRES.define(X="1"), UsageError, "takes an integer"),
        (lambda: Program(EDIT_DISTANCE, tile=2).inspect(), UsageError, "^tile needs schedule"),
        (lambda: MILLIONAIRES.run_local(1, 2, device="tpu"), UsageError, "^device takes"),
        (lambda: MILLIONAIRES.run_local(1, 2, threads=0), UsageError, "^threads takes"),
        (lambda: MILLIONAIRES.run_local(1, 2, timeout=0), UsageError, "^timeout takes"),
        (lambda: MILLIONAIRES.run_local(1, 2, thread=2), TypeError, "'thread'"),
        (lambda: wavegate.Link(key="k", peer="p"), UsageError, "exactly one"),
        (
            lambda: Program(EDIT_DISTANCE, defines={"N": 1}, maxima={"N": 1}).compile(),
            UsageError,
            "give one of them",
        ),
        (
            lambda: echo("Char[N]", "const N;").define(N=2).compile().simulate("abc"),
            wavegate.InputError,
            "needs 2|sizes differ",
        ),
    ],
)
def test_a_mistake_is_named(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()


def test_a_kept_plan_never_outlives_a_change_of_the_files(tmp_path):
    def save(gate, three, operator):
        (tmp_path / "gate.txt").write_text(f"1 3\n2 1 1\n1 1\n\n2 1 0 1 2 {gate}\n")
        (tmp_path / "three.sfdl").write_text(f"const Three = {three};")
        (tmp_path / "p.sfdl").write_text(f"""program P {{
          import "three.sfdl";
          import circuit "gate.txt" as gate;
          type Input = struct {{UInt<1> alice, UInt<1> bob}};
          type Output = struct {{Int<8> bob}};
          function Output output(Input input) {{
            output.bob = Three {operator} gate(input.alice, input.bob);
          }}
        }}""")

    program = Program(tmp_path / "p.sfdl")
    for *files, expected in [
        ("AND", 3, "+", 4),
        ("AND", 3, "-", 2),
        ("AND", 5, "-", 4),
        ("XOR", 5, "-", 5),
    ]:
        save(*files)
        assert program.simulate(1, 1).bob == expected


def test_a_program_can_go_to_another_process():
    assert pickle.loads(pickle.dumps(MILLIONAIRES)).simulate(2, 1).alice is True


def test_bundled_programs_run_by_name_with_fractions_and_records():
    search = wavegate.Program("search", defines={"Top": 1})
    assert search.run_local("WWC", wavegate.Records(["AA", "WW"])).alice == [
        {"record": 2, "score": 22}
    ]
    row = {"id": "rs1", "case_ref": 30, "case_alt": 20, "control_ref": 20, "control_alt": 30}
    association = wavegate.Program("association")  # The pooled statistic is 8.
    below, above = (
        association.define(Threshold=t).run_local([row], [row]).bob for t in (7.99, 8.01)
    )
    assert below != above
