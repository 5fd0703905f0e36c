"""Runs the wavegate command as its users do. It needs only the binary and the examples."""

import json
import os
import random
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("WAVEGATE_BIN", ROOT / "build/bin/wavegate")).resolve()
EDIT_DISTANCE = ROOT / "examples/edit_distance.sfdl"
MILLIONAIRES = ROOT / "examples/millionaires.sfdl"
PATIENCE = 120  # Seconds before a command counts as hung.
NOTICE = re.compile(
    "(AND|points)/s|^public: |^protocol: |^listening on |"
    "^wavegate: (dropped a conn|running on the CPU)"
)
IS_SANITIZED = b"san_default_options" in BINARY.read_bytes()
NO_GPU = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}

_data_root = os.environ.get("WAVEGATE_TEST_DATA")
DATA = Path(_data_root, "data").resolve() if _data_root else None


def data_cases(collect):
    """The parameters that `collect` finds in the test data, or one that is skipped."""
    if DATA is None:
        return [pytest.param(None, marks=pytest.mark.skip(reason="WAVEGATE_TEST_DATA is not set"))]
    cases = list(collect(DATA))
    assert cases, f"{DATA} has no cases"
    return cases


@dataclass
class Ended:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def outputs(self):
        return self.json()["outputs"]

    def error(self, status):
        """Checks for this status, no result and one line besides notices; returns that line."""
        assert (self.status, self.out) == (status, ""), self.err
        lines = [line for line in self.err.splitlines() if not NOTICE.search(line)]
        assert len(lines) == 1, self.err
        return lines[0]


def start(*arguments, **options):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([BINARY, *map(str, arguments)], text=True, **{**streams, **options})


def finish(process, stdin=None, patience=PATIENCE):
    try:
        out, err = process.communicate(stdin, timeout=patience)
    finally:
        process.kill()
    return Ended(process.returncode, out or "", err)


def wavegate(*arguments, stdin=None, patience=PATIENCE, **options):
    return finish(start(*arguments, **options), stdin, patience)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def wait_for_progress(process):
    """Returns the notices before it."""
    notices = ""
    while "AND/s" not in (line := process.stderr.readline()):
        assert line.startswith(("public: ", "protocol: ")), line
        notices += line
    return notices


def listening_port(process):
    """Of a party that was told to listen on port 0."""
    return int(process.stderr.readline().rpartition(":")[2])


def both(value):
    return {"alice": value, "bob": value}


def random_dna(length, seed):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def edit_distance(a, b):
    """Wagner and Fischer's algorithm, a row at a time."""
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (x != y)))
    return row[-1]


def program(inputs, outputs, body, declarations=""):
    return f"""program Test {{
      {declarations}
      type Input = struct {{{inputs}}};
      type Output = struct {{{outputs}}};
      function Output output(Input input) {{ {body} }}
    }}"""
