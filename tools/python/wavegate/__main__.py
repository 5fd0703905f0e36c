"""The wavegate command: this process becomes the program that the package carries."""

import os
import sys

from ._paths import COMMAND


def main() -> None:
    os.execv(COMMAND, ["wavegate", *sys.argv[1:]])


if __name__ == "__main__":
    main()
