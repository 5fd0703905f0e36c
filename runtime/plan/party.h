#pragma once

#include <array>

namespace wavegate::plan {

enum class Party { Alice, Bob };

[[nodiscard]] inline Party otherParty(Party party) {
  return party == Party::Alice ? Party::Bob : Party::Alice;
}
/// "alice" or "bob", as in flags and files.
[[nodiscard]] inline const char *keyOf(Party party) {
  return party == Party::Alice ? "alice" : "bob";
}
/// "Alice" or "Bob", as in messages.
[[nodiscard]] inline const char *nameOf(Party party) {
  return party == Party::Alice ? "Alice" : "Bob";
}

template <typename T>
struct ByParty {
  T alice{};
  T bob{};

  T &operator[](Party party) { return party == Party::Alice ? alice : bob; }
  const T &operator[](Party party) const { return party == Party::Alice ? alice : bob; }
};

inline constexpr std::array<Party, 2> kParties{Party::Alice, Party::Bob};

} // namespace wavegate::plan
