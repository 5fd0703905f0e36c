#pragma once

#include "runtime/pairings/calculator.h"
#include "runtime/pairings/composite_order.h"
#include "runtime/pairings/prime_order.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace wavegate::pairings {

/// Returns what `use` makes of the constants of `groups`. `Composites` are by rising size.
template <typename Limb, typename... Composites, typename Use>
std::unique_ptr<Calculator> withConstants(const Groups &groups, const Use &use) {
  if (groups.family == Groups::Family::Bls12381)
    return use(PrimeOrderGroups<Bls12381Parameters, Limb>());
  if (groups.family == Groups::Family::Bn254)
    return use(PrimeOrderGroups<Bn254Parameters, Limb>());
  std::vector<uint32_t> n = groups.n;
  n.resize(groups.q.size());
  size_t bits = 0;
  for (size_t i = 0; i < groups.q.size(); ++i)
    bits = groups.q[i] != 0 ? 32 * i + std::bit_width(groups.q[i]) : bits;
  const CompositeParameters given{groups.q.data(), n.data(), groups.numberWords(), groups.l};
  std::unique_ptr<Calculator> made;
  static_assert(std::max({Composites::kBits...}) >= kMostOrderBits + 34);
  std::ignore = ((bits + 2 <= Composites::kBits && (made = use(Composites(given)))) || ...);
  return made;
}

} // namespace wavegate::pairings
