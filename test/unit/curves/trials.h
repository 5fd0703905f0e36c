// Pieces of the arithmetic, in a form that either device can run. A trial fills in a case's
// results.
#pragma once

#include "runtime/curves/prime_field.h"
#include "runtime/curves/product.h"

#include <cstddef>

namespace wavegate::curves::test {

template <typename Limb>
struct FieldTrial {
  using Field = Field25519<Limb>;
  struct Case {
    Natural256<Limb> a, b;
    Natural256<Limb> sum, difference, product, square, chain;
    Limb isOdd, isZero;
  };

  /// Each operation takes the unreduced results of others.
  template <typename Any>
  WAVEGATE_PORTABLE static Any chainOf(const Any &a, const Any &b) {
    return ((a + a + b) * (a - b - b) - (b + a).squared()) * (a * b + a);
  }

  WAVEGATE_PORTABLE void operator()(Case &each) const {
    const Field a{each.a};
    const Field b{each.b};
    each = {each.a,
            each.b,
            (a + b).reduced(),
            (a - b).reduced(),
            (a * b).reduced(),
            a.squared().reduced(),
            chainOf(a, b).reduced(),
            a.isOdd(),
            a.isZero()};
  }
};

/// The same for four cases of 255 bits. The processor must have AVX2.
void tryFieldVector(FieldTrial<uint64_t>::Case *four);

template <typename Limb, unsigned Count>
struct PrimeFieldTrial {
  struct Case {
    Natural<Limb, Count> a, b;
    Natural<Limb, Count> sum, difference, product, inverse, wide;
  };

  WAVEGATE_PORTABLE void operator()(Case &each) const {
    const auto a = field.elementOf(each.a);
    const auto b = field.elementOf(each.b);
    each.sum = field.numberOf(field.sum(a, b));
    each.difference = field.numberOf(field.difference(a, b));
    each.product = field.numberOf(field.product(a, b));
    each.inverse = inverts ? field.numberOf(field.inverse(a)) : Natural<Limb, Count>{};
    each.wide = field.numberOf(field.elementOf(each.a, each.b));
  }

  PrimeField<Limb, Count> field;
  bool inverts;
};

/// Takes the 64 bytes for uniform ones, and their halves for a ratio.
struct GroupTrial {
  struct Case {
    uint8_t bytes[64];
    Natural256<uint32_t> point, root;
    uint32_t isSquare;
  };

  WAVEGATE_PORTABLE void operator()(Case &each) const {
    using Field = Field25519<uint32_t>;
    using Group = Ristretto255<Field>;
    const auto halves = uniformOperand<uint32_t>([&](unsigned at) { return each.bytes[at]; });
    each.point = Group::encode(Group::fromUniform({halves.first}, {halves.second})).reduced();
    const Group::Root root = Group::rootOfRatio({halves.first}, {halves.second});
    each.root = root.value.reduced();
    each.isSquare = root.isSquare;
  }
};

struct HashTrial {
  struct Case {
    uint8_t message[600], domain[255];
    uint16_t messageBytes, domainBytes, length;
    uint8_t hash[Sha512::kBytes], expanded[256];
  };

  WAVEGATE_PORTABLE void operator()(Case &each) const {
    Sha512 hash = Sha512::of(each.messageBytes, [&](uint32_t at) { return each.message[at]; });
    for (unsigned at = 0; at < Sha512::kBytes; ++at)
      each.hash[at] = hash[at];
    MessageExpander expander({each.message, each.messageBytes}, {each.domain, each.domainBytes},
                             each.length);
    for (unsigned at = 0; at < each.length; ++at) {
      if (at % Sha512::kBytes == 0)
        hash = expander.next();
      each.expanded[at] = hash[at % Sha512::kBytes];
    }
  }
};

template <typename Trial>
struct TrialArguments {
  Trial trial;
  typename Trial::Case *cases;
};
/// Block i takes case i. It exists for the trials with limbs of 32 bits.
template <typename Trial>
const void *trialKernel();

} // namespace wavegate::curves::test
