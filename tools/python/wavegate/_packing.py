"""Points, values and scalars as the bytes that the compiled part takes."""

import math
import operator
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Literal

from ._errors import InputError
from ._inputs import is_of

_ORDER: Literal["little"] = "little"
_INFINITIES = (0, 0), ((0, 0), (0, 0))


def is_packed(given: Any) -> bool:
    return is_of(given, "numpy", "ndarray") and given.dtype.kind != "O"


@dataclass(frozen=True)
class Layout:
    """Numbers of `width` bytes in nested tuples of `shape`. Zeros stand for a point at infinity."""

    what: str
    shape: tuple[int, ...]
    width: int
    is_point: bool = False
    modulus: int | None = None  # Any integer is a scalar, and is reduced by this.

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape) * self.width

    @property
    def array_shape(self) -> tuple[int, ...]:
        return (*self.shape, self.width // 8)

    def bytes_of(self, given: Any, name: str) -> memoryview:
        if is_packed(given) and (given.ndim > 1 or self.modulus is None):
            if given.dtype != "<u8" or given.shape[1:] != self.array_shape:
                shape = ", ".join(map(str, self.array_shape))
                raise InputError(f"{name}: a packed array has uint64 in the shape (count, {shape})")
            import numpy as np

            return memoryview(np.require(given, requirements=["C", "A"]).reshape(-1).view("u1"))
        if not isinstance(given, Iterable):
            raise InputError(f"{name}: expected a list, but found a {type(given).__name__}")
        parts = []
        try:
            for item in given:
                parts.append(self._pack(item))
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{name}[{len(parts)}] is not {self.what}") from None
        return memoryview(b"".join(parts))

    def _pack(self, item: Any) -> bytes:
        if self.modulus is not None:
            return (operator.index(item) % self.modulus).to_bytes(self.width, _ORDER)
        if item is None and self.is_point:
            return bytes(self.size)
        numbers = item
        if len(self.shape) == 2:
            (x_re, x_im), (y_re, y_im) = item
            numbers = x_re, x_im, y_re, y_im
        packed = b"".join([operator.index(each).to_bytes(self.width, _ORDER) for each in numbers])
        if len(packed) != self.size or (self.is_point and not any(numbers)):
            raise ValueError
        return packed

    def items_of(self, packed: memoryview) -> list[Any]:
        parts = chain.from_iterable(struct.iter_unpack(f"{self.width}s", packed))
        items: Iterator[Any] = map(int.from_bytes, parts, repeat(_ORDER))
        for length in reversed(self.shape):
            items = zip(*[items] * length, strict=True)
        if self.is_point:
            return [None if item in _INFINITIES else item for item in items]
        return list(items)

    def array_of(self, packed: memoryview) -> Any:
        import numpy as np

        return np.frombuffer(packed, "<u8").reshape(-1, *self.array_shape)
