"""An installed and then moved copy of the build: its command, completion, and CMake package."""

import json
import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from harness import BINARY, IS_SANITIZED, PATIENCE, ROOT, both, edit_distance, finish, random_dna

BUILD = BINARY.parents[1]

pytestmark = [
    pytest.mark.skipif(IS_SANITIZED, reason="a build with sanitizers is not for installing"),
    pytest.mark.skipif(not (BUILD / "CMakeCache.txt").exists(), reason="needs the build folder"),
]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    # With a component, the manifest of a real installation is not overwritten.
    output_of("cmake", "--install", BUILD, "--prefix", folder / "a", "--component", "Unspecified")
    return (folder / "a").rename(folder / "moved here")


@pytest.fixture
def installed(prefix, tmp_path):
    """Runs a command in an empty folder, with the installed copy first on the PATH."""
    environment = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    return lambda *command: output_of(*command, cwd=tmp_path, env=environment)


def test_the_command_finds_its_own_standard_library(prefix, installed, inputs):
    example = prefix / "share/wavegate/examples/dna_distance.sfdl"
    assert 'import "std/' in example.read_text()
    a, b = random_dna(30, 1), random_dna(25, 2)
    printed = installed("wavegate", "run", example, "--local", "--json", *inputs(a, b))
    assert json.loads(printed)["outputs"] == both(edit_distance(a, b))


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("stdlib/std", "share/wavegate/std"),
        ("stdlib/bench", "share/wavegate/bench"),
        ("examples", "share/doc/wavegate/examples"),
        ("docs", "share/doc/wavegate/docs"),
        ("lang/vim", "share/wavegate/editors/vim"),
        ("lang/vscode", "share/wavegate/editors/vscode"),
    ],
)
def test_a_folder_is_installed_whole(prefix, source, place):
    assert files_under(prefix / place) == files_under(ROOT / source) != set()


def test_nothing_points_to_the_build_machine(prefix):
    for file in (prefix / "lib/cmake/Wavegate").iterdir():
        assert not re.search(
            f"{re.escape(str(ROOT))}|{re.escape(str(BUILD))}|/usr/", file.read_text()
        )


def test_the_command_needs_only_libraries_that_every_system_has(prefix):
    if "CONDA_PREFIX" in os.environ:
        pytest.skip("a conda environment has few static libraries")
    dynamic = output_of("readelf", "--dynamic", prefix / "bin/wavegate")
    needed = set(re.findall(r"\(NEEDED\).*\[lib(.+)\.so", dynamic))
    assert needed - {"m", "z", "gcc_s"} == {"c", "stdc++", "ssl", "crypto", "gmp"}


def test_a_cpp_program_runs_a_plan_against_the_command(
    prefix, installed, tmp_path, party, keys, port, write
):
    examples = prefix / "share/wavegate/examples"
    # Linking all of the library shows a dependency that the package forgets.
    library = prefix / "lib/wavegate/libwavegate_runtime.a"
    whole = write(f'add_link_options(-Wl,--whole-archive "{library}" -Wl,--no-whole-archive)')
    options = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_PROJECT_INCLUDE={whole}"
    installed("cmake", examples / "cpp", "-GNinja", *options)
    installed("cmake", "--build", ".")
    installed("wavegate", "compile", examples / "edit_distance.sfdl", "--max=N=50", "--max=M=50")
    plan = tmp_path / "edit_distance.plan"

    a, b = random_dna(40, 3), random_dna(33, 4)
    for role, own, other_role, other in [("alice", a, "bob", b), ("bob", b, "alice", a)]:
        peer = party(other_role, plan, other, "--json")
        meeting = keys[role][0], keys[other_role][1], f"127.0.0.1:{port}"
        assert int(installed("./run_plan", plan, role, write(own), *meeting)) == edit_distance(a, b)
        assert finish(peer).outputs() == {other_role: edit_distance(a, b)}


def test_the_deb_has_a_stripped_command_and_its_notices(tmp_path):
    if not (BUILD / "CPackConfig.cmake").exists():
        pytest.skip("this system makes no packages")
    # Naming the packages of the libraries above would take 15 s.
    quickly = "-D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF -D CPACK_DEBIAN_COMPRESSION_TYPE=none"
    output_of("cpack", "-G", "DEB", "-B", tmp_path, *quickly.split(), cwd=BUILD)
    [package] = tmp_path.glob("wavegate_*.deb")
    output_of("dpkg-deb", "--extract", package, tmp_path)
    assert ".symtab" not in output_of("readelf", "--sections", tmp_path / "usr/bin/wavegate")
    assert output_of(tmp_path / "usr/bin/wavegate", "--version").startswith("wavegate ")
    assert "LLVM" in (tmp_path / "usr/share/doc/wavegate/notices/llvm.txt").read_text()


def typed_into(shell, keys, folder, prefix):
    """What a shell on a terminal prints between brackets for these keys."""
    ours, theirs = pty.openpty()
    environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "TERM": "dumb", "HOME": folder}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(
        shell, cwd=folder, env=environment, start_new_session=True, **streams
    ) as process:
        os.close(theirs)
        try:
            shown = ""
            for line in keys:
                prompts = shown.count("ready-1")
                os.write(ours, line.encode())
                while shown.count("ready-1") == prompts:
                    assert select.select([ours], [], [], PATIENCE)[0], shown
                    shown += os.read(ours, 4096).decode()
        finally:
            process.kill()
            os.close(ours)
    return re.findall(r"<<([^%<>]*)>>", shown)


# What is typed before Tab, and what the last word then becomes.
COMPLETIONS = {
    "sim": "simulate",
    "--v": "--version",
    "run --devi": "--device",
    "run --device cp": "cpu",
    "run --device=cp": "--device=cpu",
    "bench --device a": "auto",
    "run --as b": "bob",
    "run --schedule c": "cross-slice",
    "compile --emit br": "bristol",
    "compile --out": "--output",
    "compile --jso": "--jso",
    "compile my": "my program.sfdl",
    "run --local my": "my program.sfdl",
    "run --alice my": "my program.sfdl",
    "run --prepared t": "tables",
    "run --threads my": "my",
}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes(shell, prefix, installed, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "my program.sfdl").touch()
    (tmp_path / "table.txt").touch()
    (tmp_path / "tables").mkdir()
    if shell == "fish":
        script = f"source '{prefix}/share/fish/vendor_completions.d/wavegate.fish'\n"
        script += "".join(
            f"echo (complete -C 'wavegate {line}' | cut -f1)\n" for line in COMPLETIONS
        )
        offers = installed("fish", "--no-config", "-c", script).splitlines()
        words = [offer or line.split()[-1] for offer, line in zip(offers, COMPLETIONS, strict=True)]
    else:
        command, setup = {
            "bash": (
                ["bash", "--norc"],
                f". '{prefix}/share/bash-completion/completions/wavegate'",
            ),
            "zsh": (
                ["zsh", "-f"],
                f"fpath+=('{prefix}/share/zsh/site-functions'); autoload compinit; compinit -uD",
            ),
        }[shell]
        setup += "; last() { printf '<<%s>>ready-%d' \"${@: -1}\" 1; }; last 0\n"
        # Ctrl-A goes to the start of the line.
        keys = [setup, *(f"wavegate {line}\t\x01last \n" for line in COMPLETIONS)]
        words = typed_into(command, keys, tmp_path, prefix)[1:]
    assert [word.rstrip("/") for word in words] == list(COMPLETIONS.values())


def test_every_subcommand_and_option_is_offered(prefix, installed):
    def offered(*words):
        script = f"""source '{prefix}/share/bash-completion/completions/wavegate'
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _wavegate wavegate "${{@: -1}}" "${{@: -2:1}}"; echo "${{COMPREPLY[@]}}" """
        return set(installed("bash", "-c", script, "bash", "wavegate", *words).split())

    subcommands = offered("")
    assert subcommands >= {"compile", "inspect", "simulate", "run", "bench", "keygen"}
    for subcommand in subcommands:
        described = installed("wavegate", subcommand, "--help")
        names = re.findall(r"^ {2,10}(?:(-\w)\b,? *)?(--[\w-]+)?", described, re.MULTILINE)
        assert offered(subcommand, "-") == {name for pair in names for name in pair if name}
