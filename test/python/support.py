"""Programs and plain models for the tests of the Python package."""

import os
from pathlib import Path

import wavegate

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WAVEGATE_BUILD", ROOT / "build"))
EDIT_DISTANCE = wavegate.EXAMPLES / "edit_distance.sfdl"
MILLIONAIRES = wavegate.Program(wavegate.EXAMPLES / "millionaires.sfdl")
PATIENCE = 60  # Seconds before something counts as hung.
ENDLESS = "A" * 20_000  # Against itself, it sends 140 GB.


def echo(kind, declarations=""):
    """Gives Bob the input of Alice."""
    return wavegate.Program.from_text(f"""program Echo {{
        {declarations}
        type Input = struct {{{kind} alice}};
        type Output = struct {{{kind} bob}};
        function Output output(Input input) {{ output.bob = input.alice; }}
    }}""")


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return row[-1]
