#!/usr/bin/env python3
"""Prints stdlib/std/float/tables.sfdl, the constants of exp and log."""

import textwrap
from decimal import Decimal, getcontext

POINT = 68
STEP_UNITS = (12, 17, 22, 27)

getcontext().prec = 60


def fixed(number: Decimal, point: int = POINT) -> int:
    return round(number * (1 << point))


def signed_indices(bits: int) -> list[int]:
    """The numbers that the indices 0, 1, ... stand for in two's complement."""
    return [*range(1 << (bits - 1)), *range(-(1 << (bits - 1)), 0)]


def listed(numbers: list[int], indent: str) -> str:
    text = ", ".join(f"{number:#x}" for number in numbers)
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent)


def table(comment: str, kind: str, name: str, numbers: list[int]) -> str:
    return f"// {comment}\nconst {kind}[{len(numbers)}] {name} = [\n{listed(numbers, '  ')}\n];\n"


def source() -> str:
    # The ends are exact, so that nothing cancels in the logarithm of a number near 1.
    reciprocals = [256, *(round(256 / (1 + (i + 0.5) / 128)) for i in range(1, 127)), 128]
    logs = [fixed(-(Decimal(c) / 256).ln()) for c in reciprocals]
    powers = [fixed((Decimal(d) / 128).exp()) for d in signed_indices(7)]
    steps = []
    for unit in STEP_UNITS:
        sizes = [Decimal(d) / 2**unit for d in signed_indices(6)]
        losses = [fixed(u - (1 + u).ln(), POINT - 8 + unit) for u in sizes]
        steps.append(f"  [\n{listed(losses, '    ')}\n  ]")
    rows = ",\n".join(steps)
    return f"""\
// The constants of elementary.sfdl, as tools/float_tables.py prints them. They have {POINT}
// fraction bits unless stated, and a signed index is in two's complement.

const FloatPoint = {POINT};
const FloatLogOfTwo = {fixed(Decimal(2).ln()):#x};

// 1 / log 2, with 14 fraction bits.
const FloatBitsPerNat = {fixed(1 / Decimal(2).ln(), 14)};

{table("exp(i / 128), for a signed i.", f"UInt<{POINT + 1}>", "FloatPowers", powers)}
{table("About 1 / (1 + i / 128), in 256ths.", "UInt<9>", "FloatReciprocals", reciprocals)}
{table("Their logarithms, negated.", f"UInt<{POINT}>", "FloatReciprocalLogs", logs)}
// For each step, u - log(1 + u), where u is a signed i in units of 2^-q, and q is 12 + 5 step.
// These have {POINT - 8} + q fraction bits.
const UInt<60>[64][{len(steps)}] FloatStepLosses = [
{rows}
];
"""


if __name__ == "__main__":
    print(source(), end="")
