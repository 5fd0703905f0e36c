"""The inner product of two encrypted vectors, by the scheme of Boneh, Goh and Nissim (TCC 2005).

Two labs encrypt under one public key, a third party combines their ciphertexts, and the key's
owner learns only the result. Run it with the bits of the group's order, or none for 3,072.
"""

import math
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wavegate.curves import Composite


@dataclass(frozen=True)
class PublicKey:
    group: Composite
    g: Any
    h: Any  # Its order is the secret p1, so a power p1 removes it.

    def encrypt(self, numbers: Sequence[int]) -> Any:
        group, count = self.group, len(numbers)
        noise = [secrets.randbelow(group.n) for _ in numbers]
        return group.add(
            group.multiply([self.g] * count, numbers), group.multiply([self.h] * count, noise)
        )

    def inner_product(self, first: Any, second: Any) -> Any:
        """Fresh noise hides the ciphertexts that the result came from."""
        noise = self.group.multiply([self.h], secrets.randbelow(self.group.n))
        return self.group.pairing_product([*first, self.g], [*second, *noise])


def make_keys(bits: int) -> tuple[PublicKey, int]:
    group = Composite.generate(bits)
    assert group.p1 is not None
    [h] = group.multiply([group.random_point()], group.p2)
    return PublicKey(Composite(n=group.n, l=group.l), group.random_point(), h), group.p1


def decrypt(key: PublicKey, secret: int, ciphertext: Any, bound: int) -> int | None:
    """A result from 0 to `bound`, by baby and giant steps.

    Never tell the ciphertext's maker whether one was found: that would leak other plaintexts.
    """
    group = key.group
    base, target = group.power([*group.pairings([key.g], [key.g]), ciphertext], secret)
    steps = math.isqrt(bound) + 1
    babies = [group.one]
    while len(babies) < steps:
        babies += group.products(babies, group.power([base], len(babies)) * len(babies))
    places = {value: place for place, value in enumerate(babies)}
    giant = group.power([base], -len(babies))
    for done in range(0, bound + 1, len(babies)):
        if target in places:
            return done + places[target]
        [target] = group.products([target], giant)
    return None


def main() -> None:
    key, secret = make_keys(int(sys.argv[1]) if sys.argv[1:] else 3072)
    dosages, weights = [0, 2, 1, 1, 2], [31, 7, 0, 120, 55]
    result = key.inner_product(key.encrypt(dosages), key.encrypt(weights))
    print(decrypt(key, secret, result, bound=1000))


if __name__ == "__main__":
    main()
