"""Where the package keeps its files, and how it names the user's."""

import os
from pathlib import Path

from ._errors import UsageError

StrPath = str | os.PathLike[str]

PACKAGE = Path(__file__).parent
COMMAND = PACKAGE / "bin" / "wavegate"
LIBRARY = PACKAGE / "share" / "wavegate"
EXAMPLES = LIBRARY / "examples"


def is_bundled(path: StrPath) -> bool:
    return isinstance(path, str) and path.isidentifier() and (EXAMPLES / f"{path}.sfdl").is_file()


def fixed(path: StrPath) -> Path:
    """A path that survives a change of directory. "-" is a file too, not standard input."""
    name = os.fsdecode(path)
    if not name or "\0" in name:
        raise UsageError(f"{name!r} is not a path")
    return Path(name).absolute()
