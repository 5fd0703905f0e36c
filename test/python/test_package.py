"""The package as a whole: its stub, its symbols, what a wheel holds, and its manual."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import wavegate
from support import BUILD, ROOT
from wavegate import _core


def simplified(annotation):
    text = re.sub(r"str \| os.PathLike(\[str\])?|pathlib.Path", "Path", ast.unparse(annotation))
    text = re.sub(r"tuple\[(Sequence|list)\[int\], .*bool\]", "Standing", text)
    text = re.sub(r"Annotated\[NDArray.*", "memoryview", text)
    return text.replace("dict[str, Any]", "dict").replace("tuple[Any, ...]", "tuple")


def outline(stub):
    """Each function's arguments and its simplest types, by its whole name."""
    found = {}
    for top in ast.parse(stub).body:
        for node in top.body if isinstance(top, ast.ClassDef) else [top]:
            if isinstance(node, ast.FunctionDef):
                types = [(a.arg, a.annotation) for a in node.args.posonlyargs + node.args.args]
                found[top.name, node.name] = [
                    (name, simplified(kind))
                    for name, kind in [*types, ("return", node.returns)]
                    if kind
                ]
    return found


def test_the_stub_is_true_to_the_module():
    from nanobind.stubgen import StubGen

    generator = StubGen(_core)
    generator.put(_core)
    written = outline(Path(wavegate.__file__).with_name("_core.pyi").read_text())
    assert ("Call", "cancel") in written
    assert written == outline(generator.get())


def test_the_module_exports_only_its_entry_point():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", _core.__file__], text=True)
    assert [line.split()[-1] for line in symbols.splitlines()] == ["PyInit__core"]


def test_what_a_wheel_holds_works_alone(tmp_path):
    """Installs the wheel's component from this build, and uses it with no other package."""
    tomllib = pytest.importorskip("tomllib")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    [component] = project["tool"]["scikit-build"]["install"]["components"]
    site = tmp_path / "site"
    subprocess.check_output(
        ["cmake", "--install", BUILD, "--component", component, "--prefix", site]
    )
    assert [path.name for path in site.iterdir()] == ["wavegate"]
    assert not [path for path in site.rglob("*") if path.is_symlink()]
    assert (site / "wavegate/py.typed").exists()
    assert (site / "wavegate/_core.pyi").exists()
    standard = {path.name for path in (site / "wavegate/share/wavegate/std").iterdir()}
    assert standard == {path.name for path in (ROOT / "stdlib/std").iterdir()}

    def python(code, *arguments):
        command = [sys.executable, "-S", "-c", code, *arguments]
        environment = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    program = site / "wavegate/share/wavegate/examples/dna_distance.sfdl"  # It imports from std/.
    code = f"import wavegate; print(wavegate.Program({str(program)!r}).run_local('AC', 'A').bob)"
    distance, maps = python(code + "; print(open('/proc/self/maps').read())").split("\n", 1)
    assert distance == "1"
    for library in re.findall(r"/\S*/(?:_core\.|lib(?:antlr|isl|LLVM|z3|fmt|cudart))\S*", maps):
        assert library.startswith(str(site))

    module, function = project["project"]["scripts"]["wavegate"].split(":")
    script = f"import {module}; {module}.{function}()"
    assert "Program: DnaDistance" in python(script, "inspect", program, "-DN=1", "-DM=1")
    assert python(script, "--version").startswith(f"wavegate {wavegate.__version__}\n")
    [version] = project["tool"]["dynamic-metadata"]
    found = re.search(version["regex"], (ROOT / version["input"]).read_text())
    assert found["value"] == wavegate.__version__


def test_a_wheel_has_the_notices_of_the_other_packages(tmp_path):
    if not (BUILD / "CPackConfig.cmake").exists():
        pytest.skip("this system has no notices")
    notices = {}
    for component in ("python", "Unspecified"):
        prefix = tmp_path / component
        subprocess.check_output(
            ["cmake", "--install", BUILD, "--component", component, "--prefix", prefix]
        )
        notices[component] = {path.name for path in prefix.glob("**/notices/*")}
    assert notices["python"] >= notices["Unspecified"] | {"llvm.txt", "nanobind.txt"}


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/intersect.md"])
def test_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("".join(blocks), {})
