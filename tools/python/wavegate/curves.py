"""Pairings on elliptic curves, over lists and on either device.

>>> from wavegate.curves import BLS12_381 as curve
>>> [p], [q] = curve.multiply([curve.g1], [6]), curve.multiply([curve.g2], [7])
>>> curve.pairings([p], [q]) == curve.power(curve.pairings([curve.g1], [curve.g2]), [42])
True
"""

from __future__ import annotations

import mmap
import threading
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeGuard

from . import _core
from ._errors import InputError, MachineError, UsageError
from ._machine import back_ends
from ._options import checked, integer, refuse_unknown
from ._packing import Layout, is_packed

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["BLS12_381", "BN254", "Composite", "DeviceOptions", "Groups", "PrimeOrder"]

_GPU_START_SECONDS = 0.5
_GPU_THREAD_SLOWNESS = 12  # One operation takes a GPU this many times as long as a core.


class DeviceOptions(TypedDict, total=False):
    """`auto` takes a GPU where that should end sooner. `threads` are for the CPU."""

    device: Literal["auto", "cuda", "cpu"]
    threads: int | None


class Groups:
    """Two groups of points of one `order`, modulo the prime `p`, and a pairing of them.

    Each method takes lists, or packed arrays, of equal length. It returns a packed array if its
    first argument is one. Every point is checked.
    """

    def __init__(self, core: _core.Groups, order: int, p: int, core_seconds: float) -> None:
        self.order = order
        self.p = p
        self._core = core
        self._core_seconds = core_seconds  # About what a pairing takes.
        self._gpu: _core.Calculator | None = None
        self._lock = threading.Lock()
        first, second, value = core.widths("pair")
        width = first // 2
        self._first = Layout("a point (x, y) of the first group", (2,), width, is_point=True)
        self._second = Layout("a point of the second group", (2, 2), width, is_point=True)
        if first == second:
            self._first = self._second = Layout("a point (x, y) of the group", (2,), width, True)
        self._value = Layout("a value of the pairing", (value // width,), width)
        self._scalar = Layout("an integer", (), core.widths("power")[1], modulus=order)
        self.one = (1,) + (0,) * (value // width - 1)

    def pairings(self, ps: Any, qs: Any, **options: Unpack[DeviceOptions]) -> Any:
        """The pairing of each point of `ps` with that of `qs`."""
        operands = {"ps": (ps, self._first), "qs": (qs, self._second)}
        return _like(ps, self._value, self._map("pair", operands, options))

    def pairing_product(self, ps: Any, qs: Any, **options: Unpack[DeviceOptions]) -> Any:
        """The product of those, as a tuple. It takes only one final power."""
        values = self._map("loop", {"ps": (ps, self._first), "qs": (qs, self._second)}, options)
        size = self._value.size
        while len(values) > size:
            half = len(values) // size // 2 * size
            products, _ = self._run(
                "product", values[:half], values[half : 2 * half], options, 0.01
            )
            values = memoryview(b"".join([products, values[2 * half :]]))
        result, _ = self._run("final power", values, values[:0], options)
        return self._value.items_of(result)[0] if values else self.one

    def multiply(self, points: Any, scalars: Any, **options: Unpack[DeviceOptions]) -> Any:
        """Each point times its scalar, or all times one integer. The points are of one group."""
        points = _listed(points)
        number, layout = self._group_of(points)
        operands = {"points": (points, layout), "scalars": (_each(scalars, points), self._scalar)}
        return _like(points, layout, self._map(f"multiply {number}", operands, options))

    def add(self, ps: Any, qs: Any, **options: Unpack[DeviceOptions]) -> Any:
        """The sum of each point of `ps` and that of `qs`."""
        ps, qs = _listed(ps), _listed(qs)
        number, layout = max(self._group_of(ps), self._group_of(qs), key=lambda group: group[0])
        operands = {"ps": (ps, layout), "qs": (qs, layout)}
        return _like(ps, layout, self._map(f"add {number}", operands, options))

    def products(self, xs: Any, ys: Any, **options: Unpack[DeviceOptions]) -> Any:
        """The product of each value of `xs` and that of `ys`."""
        operands = {"xs": (xs, self._value), "ys": (ys, self._value)}
        return _like(xs, self._value, self._map("product", operands, options, 0.01))

    def power(self, values: Any, scalars: Any, **options: Unpack[DeviceOptions]) -> Any:
        """Each value of the pairing to the power of its scalar, or all to that of one integer."""
        values = _listed(values)
        operands = {
            "values": (values, self._value),
            "scalars": (_each(scalars, values), self._scalar),
        }
        return _like(values, self._value, self._map("power", operands, options))

    def pack(self, points: Any) -> Any:
        """Points of one group as a NumPy array of 64-bit words, with the lowest first."""
        points = _listed(points)
        _, layout = self._group_of(points)
        return layout.array_of(memoryview(bytearray(layout.bytes_of(points, "points"))))

    def unpack(self, array: Any) -> list[Any]:
        """The points or the values of a packed array. Zeros stand for None."""
        layouts = self._first, self._second, self._value
        shape = getattr(array, "shape", ())[1:]
        layout = next((each for each in layouts if each.array_shape == shape), self._first)
        return layout.items_of(layout.bytes_of(array, "array"))

    def _group_of(self, points: Any) -> tuple[int, Layout]:
        if is_packed(points):
            is_second = points.ndim == 4
        else:
            point = next((each for each in points if each is not None), None)
            is_second = _is_nested(point) and any(map(_is_nested, point))
        return (2, self._second) if is_second else (1, self._first)

    def _map(
        self,
        operation: str,
        operands: dict[str, tuple[Any, Layout]],
        options: DeviceOptions,
        pairings: float = 1,
    ) -> memoryview:
        names, layouts = list(operands), [layout for _, layout in operands.values()]
        left, right = (layout.bytes_of(given, name) for name, (given, layout) in operands.items())
        counts = len(left) // layouts[0].size, len(right) // layouts[1].size
        if counts[0] != counts[1]:
            raise InputError(
                f"the lengths of {' and '.join(names)} differ: {counts[0]} and {counts[1]}"
            )
        results, invalid = self._run(operation, left, right, options, pairings)
        if invalid is not None:
            index, side = invalid
            raise InputError(
                f"{names[side]}[{index}] is not {layouts[side].what}: a number is not below p"
                + (", or it lies off the curve or outside the group" * layouts[side].is_point)
            )
        return results

    def _run(
        self,
        operation: str,
        left: memoryview,
        right: memoryview,
        options: DeviceOptions,
        pairings: float = 1,
    ) -> tuple[memoryview, tuple[int, bool] | None]:
        """In portions, between which Ctrl-C is heard. An operation costs so many `pairings`."""
        widths = self._core.widths(operation)
        count = len(left) // widths[0]
        # Its pages are first touched while a GPU works.
        room = mmap.mmap(-1, max(count * widths[2], 1), flags=mmap.MAP_PRIVATE)
        results = memoryview(room)[: count * widths[2]]
        with self._lock:
            calculator = self._calculator(count, pairings * self._core_seconds, options)
            step = round(calculator.portion() / pairings)
            for first in range(0, count, step):
                parts = (
                    whole[first * width : (first + step) * width]
                    for whole, width in zip((left, right, results), widths, strict=True)
                )
                if invalid := calculator.calculate(operation, *parts):
                    return results, (first + invalid[0], invalid[1])
        return results, None

    def _calculator(self, count: int, seconds: float, options: DeviceOptions) -> _core.Calculator:
        refuse_unknown(options, DeviceOptions)
        settings = checked(**options)
        device = settings.get("device", "auto")
        if device not in ("auto", "cuda", "cpu"):
            raise UsageError(f"device takes auto, cuda or cpu, not {device!r}")
        threads = settings.get("threads") or _core.usable_cores()
        on_gpu = _GPU_THREAD_SLOWNESS * seconds + (0 if self._gpu else _GPU_START_SECONDS)
        wants_gpu = device == "auto" and count * seconds / threads > on_gpu
        if device == "cuda" or (wants_gpu and (self._gpu or back_ends().cuda)):
            try:
                self._gpu = self._gpu or _core.Calculator(self._core, "cuda", 0)
                return self._gpu
            except MachineError:
                if device == "cuda":
                    raise
        # Threads do not survive a fork, so none is kept.
        return _core.Calculator(self._core, "cpu", max(min(threads, count), 1))


def _is_nested(part: Any) -> TypeGuard[Any]:
    return isinstance(part, tuple | list) or getattr(part, "ndim", 0) > 0


def _listed(items: Any) -> Any:
    if is_packed(items):
        return items
    try:
        return list(items)
    except TypeError:
        raise InputError(f"expected a list, but found a {type(items).__name__}") from None


def _each(scalars: Any, items: Any) -> Any:
    is_one = hasattr(scalars, "__index__") and getattr(scalars, "ndim", 0) == 0
    return [scalars] * len(items) if is_one else scalars


def _like(given: Any, layout: Layout, results: memoryview) -> Any:
    return layout.array_of(results) if is_packed(given) else layout.items_of(results)


class PrimeOrder(Groups):
    """A curve with an optimal ate pairing. `g1` and `g2` generate its two groups."""

    def __init__(self, name: str, order: int, p: int, core_seconds: float) -> None:
        super().__init__(_core.Groups(name == "BLS12_381"), order, p, core_seconds)
        self.name = name
        generators = memoryview(self._core.generators())
        [self.g1] = self._first.items_of(generators[: self._first.size])
        [self.g2] = self._second.items_of(generators[self._first.size :])

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name


def _bls12_381(u: int = -0xD201000000010000) -> PrimeOrder:
    order = u**4 - u**2 + 1
    return PrimeOrder("BLS12_381", order, (u - 1) ** 2 * order // 3 + u, 2e-3)


def _bn254(u: int = 4965661367192848881) -> PrimeOrder:
    p = 36 * u**4 + 36 * u**3 + 24 * u**2 + 6 * u + 1
    return PrimeOrder("BN254", p - 6 * u**2, p, 1e-3)


BLS12_381 = _bls12_381()
BN254 = _bn254()


class Composite(Groups):
    """The group of order `n` on y² = x³ + x, modulo the prime `q` = l·n - 1.

    A group from generate() also has the secret factors `p1` and `p2` of n.
    """

    def __init__(self, n: int, l: int) -> None:  # noqa: E741
        if not hasattr(n, "__index__") or n < 0:
            raise UsageError("n takes a positive integer")
        self.n = int(n)
        self.l = integer("l", l, 0, 2**32 - 1)
        self.q = self.l * self.n - 1
        self.p1: int | None = None
        self.p2: int | None = None
        bits = self.n.bit_length()
        core = _core.Groups.composite(self.n.to_bytes(bits // 8 + 1, "little"), self.l)
        super().__init__(core, self.n, self.q, 3e-11 * bits * max(bits, 1024) ** 2)

    @staticmethod
    def generate(bits: int = 3072) -> Composite:
        """A new group, whose order is the product of two primes of equal size."""
        n, cofactor, factor = _core.Groups.generate(integer("bits", bits, 32, 4096))
        group = Composite(int.from_bytes(n, "little"), cofactor)
        group.p1 = int.from_bytes(factor, "little")
        group.p2 = group.n // group.p1
        return group

    def random_point(self) -> Any:
        """Almost surely, it generates the group."""
        point = memoryview(self._core.random_curve_point())
        cofactor = memoryview(self.l.to_bytes(8, "little"))
        result, _ = self._run("clear cofactor", point, cofactor, {"device": "cpu", "threads": 1})
        return self._first.items_of(result)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        if self.p1 is not None:
            raise UsageError(
                "a pickle would either leak this group's factors or lose them; "
                "pickle Composite(group.n, group.l), and keep group.p1 apart"
            )
        return Composite, (self.n, self.l)

    def __copy__(self) -> Composite:
        return self

    def __deepcopy__(self, memo: object) -> Composite:
        return self

    def __repr__(self) -> str:
        return f"<Composite of {self.n.bit_length()} bits>"
