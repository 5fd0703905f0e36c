"""Configures lit. Run the suite with `ctest -R lit`, or some of it with

/usr/lib/llvm-19/build/utils/lit/lit.py -v -Dbuild=build test/lit/command
"""

import os
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
root = here.parents[1]
build = Path(lit_config.params.get("build", root / "build")).resolve()
llvm_tools = lit_config.params.get("llvm_tools", "/usr/lib/llvm-19/bin")

config.name = "wavegate"
config.suffixes = [".sfdl", ".test"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(here)
config.test_exec_root = str(build / "test" / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm_tools, os.environ["PATH"]])

config.substitutions.append(("%examples", str(root / "examples")))
# `%exits 2 COMMAND` passes if COMMAND ends with status 2, and joins its two output streams.
config.substitutions.append(("%exits", """bash -c '"$@" 2>&1; test $? -eq $0'"""))

data = os.environ.get("WAVEGATE_TEST_DATA")
if data and Path(data, "data").is_dir():
    config.available_features.add("data")
    config.substitutions.append(("%data", str(Path(data).resolve())))
else:
    lit_config.note("WAVEGATE_TEST_DATA names no test data, so the tests that need it are skipped")
