"""Writes two related, made-up DNA sequences, alice.fa and bob.fa, into a folder."""

import argparse
import random
import textwrap
from pathlib import Path

BASES = "ACGT"


def mutate(sequence: str, edits: int, rng: random.Random) -> str:
    letters = list(sequence)
    for _ in range(edits):
        at = rng.randrange(len(letters))
        other = rng.choice(BASES.replace(letters[at], ""))
        substitution, insertion = [other], [other, letters[at]]
        letters[at : at + 1] = rng.choice([substitution, insertion, []])
    return "".join(letters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--length", type=int, default=500)
    options = parser.parse_args()

    rng = random.Random(1)
    edits = options.length // 20
    alice = "".join(rng.choices(BASES, k=options.length))
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, letters in {"alice": alice, "bob": mutate(alice, edits, rng)}.items():
        lines = [f">{name} generated sample, from no organism", *textwrap.wrap(letters, 70)]
        (options.folder / f"{name}.fa").write_text("\n".join(lines) + "\n")
    print(
        f"Generated two sample sequences in {options.folder}: Alice's is {options.length} random "
        f"letters, and Bob's is hers after {edits} random edits. Neither is real DNA."
    )


if __name__ == "__main__":
    main()
