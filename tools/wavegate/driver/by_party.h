#pragma once

#include "runtime/plan/type.h"
#include <array>

namespace wavegate::driver {

template <typename T>
struct ByParty {
  T alice{};
  T bob{};

  T &operator[](plan::Party party) { return party == plan::Party::Alice ? alice : bob; }
  const T &operator[](plan::Party party) const { return party == plan::Party::Alice ? alice : bob; }
};

inline constexpr std::array<plan::Party, 2> kParties{plan::Party::Alice, plan::Party::Bob};

} // namespace wavegate::driver
