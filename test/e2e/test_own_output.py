"""What a command writes replaces its own output of the same kind, and nothing else."""

import shutil

import pytest

from harness import program, wavegate

FORMS = ["llvm", "shdl", "bristol", "page", "plan"]
USERS_FILES = {
    "an input": "1500000\n",
    "a page": "<!DOCTYPE html>\n<p>Mine</p>\n",
    "LLVM IR": "; ModuleID = 'mine'\ndefine void @f() {\n  ret void\n}\n",
    "SHDL": "0 input\n1 output gate arity 1 table [ 1 0 ] inputs [ 0 ]\n",
    "Bristol": "1 2\n1 1\n1 1\n\n1 1 0 1 INV\n",
    "blanks": " " * 65 + "\n",
}


@pytest.fixture
def save(write, tmp_path):
    """Writes one form of a small program, which `number` varies, under `name`."""

    def run(form, name, number=1):
        body = f"output.alice = input.alice + input.bob + {number}; output.bob = output.alice;"
        source = write(program("Int<4> alice, Int<4> bob", "Int<8> alice, Int<8> bob", body))
        if form == "page":
            return wavegate("inspect", source, "--html", name, cwd=tmp_path)
        return wavegate("compile", source, "--emit", form, "-o", name, cwd=tmp_path)

    return run


def stored(path):
    return path.read_bytes() if path.is_file() else {part: stored(part) for part in path.iterdir()}


def assert_spared(path, action):
    before = stored(path)
    assert "another name" in action().error(2)
    assert stored(path) == before


@pytest.mark.parametrize("form", FORMS)
def test_nothing_of_the_user_s_is_replaced(form, save, keys, tmp_path):
    target = tmp_path / "target"
    (tmp_path / "link").symlink_to(target)
    for content in [*USERS_FILES.values(), keys["alice"][0].read_text()]:
        target.write_text(content)
        assert_spared(target, lambda: save(form, "target"))
    assert_spared(target, lambda: save(form, "link"))


@pytest.mark.parametrize("form", FORMS)
def test_output_is_replaced_by_its_own_kind_only(form, save, tmp_path):
    out = tmp_path / "out.x"
    assert save(form, out).status == 0
    first = stored(out)
    assert save(form, out, 2).status == 0
    second = stored(out)
    assert second != first
    for other in set(FORMS) - {form}:
        save(other, out).error(2)
    assert stored(out) == second


@pytest.mark.parametrize("form", FORMS[:-1])
def test_an_edited_export_is_the_user_s(form, save, tmp_path):
    out = tmp_path / "out.x"
    out.touch()
    assert save(form, out).status == 0
    out.write_text(out.read_text().replace("1", "2", 1))
    assert_spared(out, lambda: save(form, out))


@pytest.mark.parametrize("form", ["llvm", "bristol", "page"])
def test_what_was_printed_is_output_too(form, save, tmp_path):
    assert save(form, "/dev/null").status == 0
    printed = save(form, "-").out
    assert printed[:100] == save(form, "/dev/stdout").out[:100]
    (tmp_path / "out").write_text(printed)
    assert save(form, "out", 2).status == 0


def test_the_format_file_is_spared_too(save, tmp_path):
    for name in ("r.fmt", "r.circuit.fmt"):
        (tmp_path / name).write_text('Alice input integer "mine" [ 0 ]\n')
        assert_spared(tmp_path / name, lambda: save("shdl", "r.circuit"))
        assert not (tmp_path / "r.circuit").exists()
        (tmp_path / name).unlink()


def test_one_circuit_does_not_take_another_s_format_file(save, tmp_path):
    assert save("shdl", "r.circuit").status == 0
    assert_spared(tmp_path / "r.fmt", lambda: save("shdl", "r.txt"))
    for suffix in (".circuit", ".fmt"):
        shutil.copy(tmp_path / f"r{suffix}", tmp_path / f"copy{suffix}")
    assert save("shdl", "copy.circuit", 2).status == 0


@pytest.mark.parametrize("form", ["shdl", "bristol"])
def test_an_imported_export_is_spared(form, save, tmp_path):
    assert save(form, "sum.circuit").status == 0
    (tmp_path / "library.sfdl").write_text('import circuit "sum.circuit" as sum;')
    text = program("Int<4> alice", "Int<4> alice, Int<4> bob", "", 'import "library.sfdl";')
    (tmp_path / "main.sfdl").write_text(text)
    command = ["compile", "main.sfdl", "--emit", form, "-o"]
    assert_spared(tmp_path, lambda: wavegate(*command, "./sum.circuit", cwd=tmp_path))
    assert wavegate(*command, "other.circuit", cwd=tmp_path).status == 0


def test_so_is_a_plan_whose_circuit_is_the_source(save, tmp_path):
    assert save("plan", "plan").status == 0
    circuit = next((tmp_path / "plan").glob("*.circuit"))
    assert_spared(tmp_path, lambda: wavegate("compile", circuit, "-o", tmp_path / "plan"))
