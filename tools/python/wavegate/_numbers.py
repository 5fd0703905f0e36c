"""Python's numbers as the runtime reads them. NaN is a missing value, as it is in a table."""

import math
from decimal import Decimal
from typing import Any

_EXACT_BITS = {2: 11, 4: 24, 8: 53}  # By the bytes of a float.


def plain_number(value: float | Decimal) -> float | str | None:
    """As JSON can hold it, with no digit lost."""
    if isinstance(value, Decimal):
        return None if value.is_nan() else str(value)
    if math.isfinite(value):
        return value
    return None if math.isnan(value) else str(float(value))


def with_integers(values: Any, itemsize: int) -> Any:
    """Nested lists of floats, with an int for each that is certain to be one.

    One missing value turns an array or a column of integers into floats.
    """
    limit = 2.0 ** _EXACT_BITS[itemsize]

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert, value))
        is_whole = isinstance(value, float) and value.is_integer() and abs(value) < limit
        return int(value) if is_whole and (value != 0 or math.copysign(1, value) > 0) else value

    return convert(values)
