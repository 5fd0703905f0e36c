"""wavegate.curves, against known answers and a plain model of the group law."""

import copy
import json
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wavegate
from support import ROOT
from wavegate.curves import BLS12_381, BN254, Composite

CURVES = pytest.mark.parametrize("curve", [BLS12_381, BN254], ids=repr)


@pytest.fixture(params=["cpu", "cuda"])
def on(request):
    if request.param == "cuda" and not wavegate.back_ends().cuda:
        pytest.skip(wavegate.back_ends().why_no_cuda)
    return {"device": request.param}


def answers(name):
    if "WAVEGATE_TEST_DATA" not in os.environ:
        pytest.skip("WAVEGATE_TEST_DATA is not set")
    return json.loads(
        Path(os.environ["WAVEGATE_TEST_DATA"], f"data/curves/{name}.json").read_text()
    )


def numbers(tree):
    if isinstance(tree, list):
        return tuple(map(numbers, tree))
    return int(tree, 16) if isinstance(tree, str) else tree


def column(cases, key):
    return [numbers(case[key]) for case in cases]


def pairs_of(text, curve):
    """Ethereum's inputs: BN254 has the imaginary part first."""
    digits, order = (64, -1) if curve is BN254 else (128, 1)
    if not text or len(text) % (6 * digits):
        raise wavegate.InputError("no whole pairs")
    all_ = [int(text[at : at + digits], 16) for at in range(0, len(text), digits)]
    rows = [all_[at : at + 6] for at in range(0, len(all_), 6)]
    ps = [tuple(row[:2]) if any(row[:2]) else None for row in rows]
    qs = [(row[2:4][::order], row[4:][::order]) if any(row[2:]) else None for row in rows]
    return ps, qs


@CURVES
def test_known_pairings_and_products(curve, on):
    known = answers(curve.name.lower())
    cases = known["pairings"]
    ps = curve.multiply([curve.g1] * len(cases), column(cases, "a"), **on)
    qs = curve.multiply([curve.g2] * len(cases), column(cases, "b"), **on)
    assert curve.pairings(ps, qs, **on) == column(cases, "e")
    if curve is BN254:
        assert (ps, qs) == (column(cases, "P"), column(cases, "Q"))
    for check in known["checks"]:
        ps, qs = pairs_of(check["input"], curve) if check["input"] else ([], [])
        is_one = curve.pairing_product(ps, qs, **on) == curve.one
        assert is_one == check["product_is_one"], check["name"]


def test_known_invalid_points(on):
    for case in answers("bls12_381")["invalid"]:
        with pytest.raises(wavegate.InputError):
            BLS12_381.pairings(*pairs_of(case["input"], BLS12_381), **on)
    for point in map(numbers, answers("bn254")["outside_g2"]):
        with pytest.raises(wavegate.InputError, match=r"qs\[1\] is not a point of the second"):
            BN254.pairings([BN254.g1, None], [BN254.g2, point], **on)
        with pytest.raises(wavegate.InputError, match=r"points\[0\]"):
            BN254.multiply([point], 1, **on)


@pytest.mark.parametrize("place", range(5))
def test_known_composite_orders(place, on):
    known = answers("composite")["sets"][place]
    group = Composite(n=numbers(known["n"]), l=known["l"])
    assert group.q == numbers(known["q"])
    cases = known["pairings"]
    assert group.pairings(column(cases, "P"), column(cases, "Q"), **on) == column(cases, "e")
    if "bgn" not in known:
        return
    terms = known["bgn"]["terms"]
    g, h = numbers(known["g"]), numbers(known["h"])
    plain = group.multiply([g] * len(terms), column(terms, "a"), **on)
    noise = group.multiply([h] * len(terms), column(terms, "ra"), **on)
    assert group.add(plain, noise, **on) == column(terms, "A")
    product = group.pairing_product(column(terms, "A"), column(terms, "B"), **on)
    assert product == numbers(known["bgn"]["product"])


def model_sum(a, b, p, linear):
    if a is None or b is None:
        return a or b
    if a[0] == b[0] and (a[1] + b[1]) % p == 0:
        return None
    rise, run = (3 * a[0] ** 2 + linear, 2 * a[1]) if a == b else (b[1] - a[1], b[0] - a[0])
    slope = rise * pow(run, -1, p)
    x = (slope * slope - a[0] - b[0]) % p
    return x, (slope * (a[0] - x) - a[1]) % p


def model_multiple(point, scalar, p, linear):
    result = None
    for bit in bin(scalar)[2:]:
        result = model_sum(result, result, p, linear)
        result = model_sum(result, point if bit == "1" else None, p, linear)
    return result


@pytest.fixture(scope="module", params=["BLS12_381", "BN254", 96])
def setting(request):
    """Groups, and a generator of each."""
    if isinstance(request.param, str):
        curve = getattr(wavegate.curves, request.param)
        return curve, curve.g1, curve.g2
    group = Composite.generate(request.param)
    return group, group.random_point(), group.random_point()


def test_the_group_law_and_bilinearity(setting, on):
    groups, g1, g2 = setting
    order, linear = groups.order, int(isinstance(groups, Composite))
    scalars = [0, 1, 2, -1, order, order + 5, 2**64 - 1, random.Random(1).randrange(order)]
    ps = groups.multiply([g1] * 8, scalars, **on)
    assert ps == [model_multiple(g1, each % order, groups.p, linear) for each in scalars]
    lefts, rights = [a for a in ps for _ in ps], ps * 8
    sums = [model_sum(a, b, groups.p, linear) for a, b in zip(lefts, rights, strict=True)]
    assert groups.add(lefts, rights, **on) == sums

    qs = groups.multiply([g2] * 8, scalars, **on)
    assert groups.add(qs, qs, **on) == groups.multiply(qs, 2, **on)
    [base] = groups.pairings([g1], [g2], **on)
    assert base != groups.one
    values = groups.pairings(ps, qs, **on)
    assert values == groups.power([base] * 8, [each * each for each in scalars], **on)
    for count in (0, 1, 2, 7):
        total = sum(each * each for each in scalars[1 : count + 1])
        product = groups.pairing_product(ps[1 : count + 1], qs[1 : count + 1], **on)
        assert [product] == groups.power([base], total, **on)
    assert groups.products(values, [groups.one] * 8, **on) == values


def test_packed_arrays(setting, on):
    groups, g1, g2 = setting
    ps, qs = groups.multiply([g1] * 3, np.arange(3)), [g2, g2, g2]
    packed = groups.pairings(groups.pack(ps)[::-1], groups.pack(qs), **on)
    assert packed.dtype == np.uint64
    assert groups.unpack(packed) == groups.pairings(ps[::-1], qs)
    assert groups.unpack(groups.multiply(groups.pack(qs), [0, 1, 1], **on)) == [None, g2, g2]
    assert groups.pairings([], [], **on) == []
    assert len(groups.pairings(packed[:0, :2], [], **on)) == 0
    with pytest.raises(wavegate.InputError, match="uint64 in the shape"):
        groups.pairings(groups.pack(ps).astype(np.int64), qs)


def test_points_are_checked(setting, on):
    groups, (x, y), g2 = setting
    off = [(x, y + 1), (x + groups.p, y), (0, 0), (-x, y), (x,), (x, y, 1), "xy", 5, (1.0, 2.0)]
    if groups is not BN254:  # Its whole curve is the group.
        side = (lambda x: x**3 + x) if isinstance(groups, Composite) else (lambda x: x**3 + 4)
        roots = ((x, pow(side(x), (groups.p + 1) // 4, groups.p)) for x in range(2, 99))
        outside = (each for each in roots if each[1] ** 2 % groups.p == side(each[0]) % groups.p)
        linear = int(isinstance(groups, Composite))
        off += [p for p in outside if model_multiple(p, groups.order, groups.p, linear)][:3]
        off += [] if linear else [(0, 2)]  # Of order 3.
    for point in off:
        with pytest.raises(wavegate.InputError, match=r"ps\[1\] is not a point"):
            groups.pairings([(x, y), point], [g2, None], **on)
        with pytest.raises(wavegate.InputError, match=r"qs\[0\] is not a point"):
            groups.add([(x, y)], [point], **on)
    with pytest.raises(wavegate.InputError, match="ps and qs differ: 1 and 2"):
        groups.pairings([None], [g2, g2])
    assert groups.multiply(np.array([g2], object), 1, **on) == [g2]


@CURVES
def test_a_long_batch_keeps_its_order(curve, on):
    count = 450_001 if on["device"] == "cuda" else 300
    ps = curve.pack(curve.multiply([curve.g1] * 7, range(7)))[np.arange(count) % 7]
    qs = curve.pack([curve.g2])[np.zeros(count, int)]
    values = curve.pairings(ps, qs, **on)
    assert (values == curve.pairings(ps[:7], qs[:7], device="cpu")[np.arange(count) % 7]).all()
    ps[-2, 0, 0] ^= np.uint64(1)
    with pytest.raises(wavegate.InputError, match=rf"ps\[{count - 2}\]"):
        curve.pairings(ps, qs, **on)


def test_generated_groups():
    group = Composite.generate(129)
    assert (group.n.bit_length(), group.p1 * group.p2) == (129, group.n)
    assert all(pow(2, each, each) == 2 for each in (group.p1, group.p2, group.q))
    assert all(pow(2, l * group.n - 2, l * group.n - 1) != 1 for l in range(4, group.l, 4))  # noqa: E741
    assert group.n != Composite.generate(129).n
    with pytest.raises(wavegate.UsageError, match="leak this group's factors or lose"):
        pickle.dumps(group)
    assert pickle.loads(pickle.dumps(Composite(group.n, group.l))).q == group.q
    assert copy.deepcopy(group).p1 == copy.copy(group).p1 == group.p1
    assert pickle.loads(pickle.dumps(BN254)) is BN254
    for n, cofactor, cause in [
        (group.n, group.l + 2, "multiple of 4"),
        (group.n + 1, group.l, "odd"),
        (2**61 - 1, 8, "must be prime"),
        (35, 4, "32 to 4096 bits"),
        (2**5000 + 1, 4, "32 to 4096 bits"),
    ]:
        with pytest.raises(wavegate.UsageError, match=cause):
            Composite(n=n, l=cofactor)


def test_options_are_checked():
    with pytest.raises(wavegate.UsageError, match="auto, cuda or cpu"):
        BN254.pairings([], [], device="gpu")
    if not wavegate.back_ends().cuda:
        with pytest.raises(wavegate.MachineError, match="GPU"):
            BN254.pairings([None], [None], device="cuda")


def test_the_example_of_encrypted_vectors():
    command = [sys.executable, ROOT / "examples/encrypted_inner_product.py", "256"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "244\n"
