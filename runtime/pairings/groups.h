#pragma once

#include "runtime/pairings/operation.h"
#include "runtime/support/secret.h"

#include <span>

namespace wavegate::pairings {

constexpr size_t kLeastOrderBits = 32;
constexpr size_t kMostOrderBits = 4096;

struct Factored;

/// Groups with a pairing. Numbers and points are words, as in a Batch.
struct Groups {
  enum class Family { Bls12381, Bn254, Composite };

  /// Of order n, on y² = x³ + x modulo q = l·n - 1. Fails with Fault::Usage if they do not suit.
  [[nodiscard]] static Groups composite(std::span<const uint32_t> n, uint32_t l);
  /// Such a group, whose order of `bits` bits is the product of two fresh primes.
  [[nodiscard]] static Factored generate(uint32_t bits);

  [[nodiscard]] uint32_t numberWords() const;
  [[nodiscard]] uint32_t scalarWords() const { return family == Family::Composite ? n.size() : 8; }
  [[nodiscard]] Widths widthsOf(Operation operation) const;
  /// For a prime order: that of the first group, and then that of the second.
  [[nodiscard]] std::vector<uint32_t> generators() const;
  /// For a composite order. Its multiple by l lies in the group.
  [[nodiscard]] std::vector<uint32_t> randomCurvePoint() const;

  Family family;
  std::vector<uint32_t> q, n; ///< For a composite order. Each fills whole 64-bit words.
  uint32_t l = 0;
};

struct Factored {
  Groups groups;
  SecretVector<uint32_t> factor; ///< One of the two primes.
};

} // namespace wavegate::pairings
