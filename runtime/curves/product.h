// One multiplication, from its operand's bytes to its product's.
#pragma once

#include "runtime/curves/field25519.h"
#include "runtime/curves/ristretto255.h"
#include "runtime/curves/sha512.h"

namespace wavegate::curves {

constexpr uint32_t kPointBytes = 32;

/// A text that keeps one use of a hash apart from others. It is a value, so a kernel can take it.
struct Domain {
  uint8_t bytes[63];
  uint8_t size;
};

/// What the operands and the products of some multiplications are. All of it is public.
struct Forms {
  /// An operand is a text that is hashed to the group in this domain. With none, it is a point.
  Domain hashing;
  /// A product is the start of the SHA-512 of this and its encoding. With none, it is its encoding.
  Domain tagging;
  uint32_t productBytes;
};

/// The two halves of a text's hash, or else a point's encoding and zero.
template <typename Limb>
struct Operand {
  Natural256<Limb> first, second;
};

/// Of 64 bytes, which `byteAt` gives. Each half loses its top bit.
template <typename Limb, typename ByteAt>
WAVEGATE_PORTABLE Operand<Limb> uniformOperand(const ByteAt &byteAt) {
  const auto halfFrom = [&](unsigned start) {
    return natural256<Limb>(
        [&](unsigned at) { return byteAt(start + at) & (at + 1 < kPointBytes ? 0xff : 0x7f); });
  };
  return {halfFrom(0), halfFrom(kPointBytes)};
}

/// Returns a mask, which is clear if the bytes should be a point's, but are not below p, or are the
/// identity's. That would match anything.
template <typename Limb>
[[nodiscard]] WAVEGATE_PORTABLE Limb readOperand(const Forms &forms, Bytes bytes,
                                                 Operand<Limb> &operand) {
  using Field = Field25519<Limb>;
  const Domain &domain = forms.hashing;
  if (domain.size == 0) {
    operand = {natural256<Limb>([&](unsigned at) { return bytes.data[at]; }), {}};
    return operand.first.equals(Field{operand.first}.reduced()) & ~operand.first.equals({});
  }
  const Sha512 hash = MessageExpander(bytes, {domain.bytes, domain.size}, Sha512::kBytes).next();
  operand = uniformOperand<Limb>([&](unsigned at) { return hash[at]; });
  return ~Limb{0};
}

template <typename Limb>
WAVEGATE_PORTABLE void writeProduct(const Forms &forms, const Natural256<Limb> &encoding,
                                    uint8_t *product) {
  const Domain &domain = forms.tagging;
  Sha512 tag{};
  if (domain.size != 0)
    tag = Sha512::of(domain.size + kPointBytes, [&](uint32_t at) {
      return at < domain.size ? domain.bytes[at] : byteOf(encoding, at - domain.size);
    });
  WAVEGATE_ROLLED
  for (uint32_t at = 0; at < forms.productBytes; ++at)
    product[at] = domain.size != 0 ? tag[at] : byteOf(encoding, at);
}

/// What one thread of a GPU does. Returns a mask, which is clear if the operand is invalid.
template <unsigned Bits>
[[nodiscard]] WAVEGATE_PORTABLE uint32_t computeProduct(const Forms &forms,
                                                        const SignedDigits<Bits> &scalar,
                                                        Bytes bytes, uint8_t *product) {
  using Field = Field25519<uint32_t>;
  Operand<uint32_t> operand;
  uint32_t isValid = readOperand(forms, bytes, operand);
  Field value{operand.first};
  isValid &= Ristretto255<Field>::multiplyEncoded(forms.hashing.size != 0, value,
                                                  Field{operand.second}, scalar);
  writeProduct(forms, value.reduced(), product);
  return isValid;
}

} // namespace wavegate::curves
