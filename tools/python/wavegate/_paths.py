"""Where the package keeps its files, and how it names the user's."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]

PACKAGE = Path(__file__).parent
COMMAND = PACKAGE / "bin" / "wavegate"
LIBRARY = PACKAGE / "share" / "wavegate"
EXAMPLES = LIBRARY / "examples"


def fixed(path: StrPath) -> Path:
    """The same file after a change of directory. "-" is a file too, not standard input."""
    return Path(os.fsdecode(path)).absolute()
