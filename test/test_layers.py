"""The include graph holds the layers. This test reads the sources, and needs no build."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SUFFIXES = {".h", ".cpp", ".cu", ".cuh", ".in"}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"](.+?)[>"]', re.MULTILINE)
LIBRARIES = {"LLVM": r"llvm(-c)?/", "ANTLR": r"antlr|Sfdl"}

# What each folder may include besides itself and runtime/support: folders, single headers and
# LIBRARIES. A folder's entry does not cover its subfolders.
LAYERS = {
    "runtime/support": "",
    "runtime/plan": "",
    "runtime/values": "runtime/plan",
    "runtime/formats": "runtime/plan runtime/values",
    "runtime/schedule": "runtime/plan",
    "runtime/clear": "runtime/plan runtime/schedule runtime/device/cpu",
    "runtime/crypto": "",
    "runtime/ot": "runtime/crypto runtime/device/cpu runtime/ot/cpu runtime/ot/cuda/expander.h",
    "runtime/ot/cpu": "runtime/device/cpu runtime/ot",
    "runtime/ot/cuda": "runtime/device/cuda runtime/ot",
    "runtime/curves": """runtime/crypto runtime/device runtime/device/cuda/gpu.h
        runtime/curves/cpu/multiplier.h runtime/curves/cuda/multiplier.h""",
    "runtime/curves/cpu": "runtime/crypto runtime/device/cpu runtime/curves",
    "runtime/curves/cuda": "runtime/device/cuda runtime/curves",
    "runtime/pairings": """runtime/crypto runtime/curves runtime/device/cpu
        runtime/pairings/cuda/calculator.h""",
    "runtime/pairings/cuda": "runtime/device/cuda runtime/pairings",
    "runtime/membership": "runtime/crypto runtime/device/cpu runtime/pairings/bls.h",
    "runtime/transport": "runtime/crypto runtime/membership",
    "runtime/device": "runtime/device/cpu/instruction_set.h",
    "runtime/device/cpu": "runtime/device runtime/crypto/constant_time.h",
    "runtime/device/cuda": "runtime/device",
    "runtime/device/cuda/tidy": "",
    "runtime/plan/files": "runtime/plan runtime/values runtime/formats",
    "runtime/protocol": """runtime/plan runtime/schedule runtime/clear runtime/crypto
        runtime/transport runtime/device""",
    "runtime/storage": """runtime/plan runtime/values runtime/crypto runtime/plan/files
        runtime/transport""",
    "runtime/garble": """runtime/plan runtime/schedule runtime/crypto runtime/ot runtime/transport
        runtime/device runtime/device/cpu runtime/protocol runtime/storage""",
    "runtime/garble/cpu": "runtime/crypto runtime/device/cpu runtime/garble",
    "runtime/garble/cuda": "runtime/crypto runtime/device/cuda runtime/garble",
    "runtime/share": """runtime/plan runtime/schedule runtime/crypto runtime/ot runtime/transport
        runtime/device runtime/protocol""",
    "runtime/mix": """runtime/plan runtime/schedule runtime/transport runtime/protocol
        runtime/crypto runtime/ot runtime/garble runtime/share""",
    "runtime/dual": "runtime/plan runtime/crypto runtime/protocol runtime/storage runtime/garble",
    "runtime/sets": """runtime/values runtime/crypto runtime/curves runtime/transport
        runtime/device/cpu runtime/protocol""",
    "runtime/plan_views": "runtime/plan runtime/formats runtime/plan/files runtime/garble",
    "runtime/session": """runtime/plan runtime/values runtime/schedule runtime/clear runtime/crypto
        runtime/transport runtime/device runtime/plan/files runtime/protocol runtime/storage
        runtime/garble runtime/plan_views runtime/share runtime/mix runtime/sets runtime/curves
        runtime/dual runtime/membership""",
    "compiler/frontend": "LLVM ANTLR runtime/plan runtime/formats",
    "compiler/interpreter": "LLVM runtime/plan compiler/frontend",
    "compiler/ir": "LLVM runtime/plan compiler/frontend",
    "compiler/analysis": "LLVM runtime/plan compiler/ir compiler/frontend/reporter.h",
    "compiler/lowering": """LLVM runtime/plan runtime/plan_views compiler/frontend
        compiler/ir compiler/analysis""",
    "compiler/circuit": "LLVM runtime/plan compiler/ir compiler/analysis",
    "compiler/simplify": "LLVM runtime/plan compiler/ir compiler/analysis compiler/circuit",
    "compiler/emit": """LLVM runtime/plan compiler/frontend compiler/ir compiler/analysis
        compiler/circuit""",
    "compiler": """LLVM runtime/plan runtime/values runtime/formats runtime/plan/files
        runtime/session compiler/frontend compiler/interpreter compiler/ir compiler/analysis
        compiler/lowering compiler/circuit compiler/simplify compiler/emit""",
    "tools/report": """runtime/plan runtime/plan/files runtime/garble runtime/plan_views
        runtime/session runtime/protocol/stats.h compiler""",
    "tools/report/page": "LLVM runtime/values runtime/plan/files compiler tools/report",
    "tools/wavegate/bench": """runtime/clear runtime/crypto runtime/ot runtime/curves runtime/garble
        runtime/pairings""",
    "tools/wavegate": """runtime/plan runtime/formats runtime/plan/files runtime/storage
        runtime/garble runtime/session compiler tools/report tools/report/page
        runtime/plan_views runtime/membership tools/wavegate/bench""",
    "tools/python/core": """runtime/plan runtime/device/cpu runtime/device/cuda runtime/plan/files
        runtime/storage runtime/garble runtime/session compiler tools/report tools/report/page
        runtime/plan_views runtime/pairings tools/wavegate/flag_names.h tools/wavegate/options.h""",
}


def layer_of(header: str) -> str | None:
    """The header's folder or its library; None for one that any folder may include."""
    if header.startswith(("runtime/", "compiler/", "tools/", "test/", ".")):
        return header.rpartition("/")[0]
    return next((name for name, start in LIBRARIES.items() if re.match(start, header)), None)


def sources(root: Path) -> list[Path]:
    paths = (path for top in ("runtime", "compiler", "tools") for path in (root / top).rglob("*"))
    return sorted(path.relative_to(root) for path in paths if path.suffix in SUFFIXES)


def breaches(root: Path) -> list[str]:
    found = []
    for source in sources(root):
        folder = str(source.parent)
        if folder not in LAYERS:
            found.append(f"{source} is in a folder that LAYERS lacks")
            continue
        allowed = {None, folder, "runtime/support", *LAYERS[folder].split()}
        found += [
            f"{source} may not include {header}"
            for header in INCLUDE.findall((root / source).read_text())
            if allowed.isdisjoint({header, layer_of(header)})
        ]
    return found


def test_each_folder_includes_only_what_it_may() -> None:
    assert breaches(ROOT) == []


def test_each_folder_of_the_table_has_sources() -> None:
    assert set(LAYERS) <= {str(source.parent) for source in sources(ROOT)}


def test_the_table_keeps_the_runtime_apart_from_the_compiler() -> None:
    for folder, allowed in LAYERS.items():
        if folder.startswith("runtime"):
            assert all(each.startswith("runtime/") for each in allowed.split()), folder
        if folder.startswith("compiler"):
            assert "tools/" not in allowed, folder


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("runtime/schedule/a.h", "runtime/garble/chunk.h"),
        ("runtime/schedule/a.h", "../garble/chunk.h"),
        ("runtime/plan/a.h", "runtime/plan/files/plan_files.h"),
        ("runtime/plan/files/a.h", "runtime/garble/garbled_job.h"),
        ("runtime/session/a.cpp", "compiler/compile.h"),
        ("runtime/values/a.cpp", "llvm/ADT/APInt.h"),
        ("runtime/formats/a.cpp", "antlr4-runtime.h"),
        ("compiler/simplify/a.cpp", "compiler/lowering/lower.h"),
        ("runtime/unlisted/a.cpp", "vector"),
    ],
)
def test_a_breach_is_found(source: str, header: str, tmp_path: Path) -> None:
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "runtime/support/error.h"\n#include "{header}"\n')
    [breach] = breaches(tmp_path)
    assert breach.startswith(source)
