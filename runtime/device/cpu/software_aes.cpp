#include "runtime/device/cpu/software_aes.h"

#include <bit>

namespace wavegate::device::cpu {
namespace {

static_assert(std::endian::native == std::endian::little);

/// 128 elements of GF(2^8): blocks[k] holds each one's coefficient of x^k.
using Planes = EightBlocks;

/// Turns blocks into planes and back, by transposing the 8×8 bits at each byte position.
void transposeBytes(EightBlocks &state) {
#pragma GCC unroll 3
  for (unsigned size = 1; size < 8; size *= 2) {
    const uint32_t lowColumns = ~uint32_t{0} / ((1U << size) + 1);
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) {
      if ((i & size) != 0)
        continue;
      const Words difference = ((state.blocks[i] >> size) ^ state.blocks[i + size]) & lowColumns;
      state.blocks[i + size] ^= difference;
      state.blocks[i] ^= difference << size;
    }
  }
}

/// The remainder modulo x^8 + x^4 + x^3 + x + 1.
[[gnu::always_inline]] inline Planes reduce(Words (&terms)[15]) {
#pragma GCC unroll 7
  for (unsigned k = 14; k >= 8; --k) {
    terms[k - 4] ^= terms[k];
    terms[k - 5] ^= terms[k];
    terms[k - 7] ^= terms[k];
    terms[k - 8] ^= terms[k];
  }
  return {terms[0], terms[1], terms[2], terms[3], terms[4], terms[5], terms[6], terms[7]};
}

Planes multiply(const Planes &a, const Planes &b) {
  Words terms[15] = {};
#pragma GCC unroll 64
  for (unsigned i = 0; i < 64; ++i)
    terms[i / 8 + i % 8] ^= a.blocks[i / 8] & b.blocks[i % 8];
  return reduce(terms);
}

Planes square(const Planes &a) {
  Words terms[15] = {};
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i)
    terms[2 * i] = a.blocks[i];
  return reduce(terms);
}

/// x^254: the inverse, and zero for zero.
Planes invert(const Planes &x) {
  const Planes x2 = square(x);
  const Planes x3 = multiply(x2, x);
  const Planes x12 = square(square(x3));
  const Planes x14 = multiply(x12, x2);
  const Planes x15 = multiply(x12, x3);
  return multiply(square(square(square(square(x15)))), x14);
}

Planes affineMap(const Planes &x) {
  Planes result;
#pragma GCC unroll 8
  for (unsigned k = 0; k < 8; ++k) {
    const Words sum = x.blocks[k] ^ x.blocks[(k + 4) % 8] ^ x.blocks[(k + 5) % 8] ^
                      x.blocks[(k + 6) % 8] ^ x.blocks[(k + 7) % 8];
    result.blocks[k] = (0x63 >> k & 1) != 0 ? ~sum : sum;
  }
  return result;
}

} // namespace

void shiftAndSubstitute(EightBlocks &state) {
  for (Words &x : state.blocks)
    x = (x & 0xff) | (Words{x[1], x[2], x[3], x[0]} & 0xff00) |
        (Words{x[2], x[3], x[0], x[1]} & 0xff0000) | (Words{x[3], x[0], x[1], x[2]} & 0xff000000);
  transposeBytes(state);
  state = affineMap(invert(state));
  transposeBytes(state);
}

void mixColumns(EightBlocks &state) {
  for (Words &column : state.blocks) {
    const Words next = column >> 8 | column << 24;
    const Words pairs = column ^ next;
    const Words carries = pairs & 0x80808080;
    const Words doubled = (pairs ^ carries) << 1 ^ ((carries - (carries >> 7)) & 0x1b1b1b1b);
    column = doubled ^ next ^ (pairs >> 16 | pairs << 16);
  }
}

} // namespace wavegate::device::cpu
