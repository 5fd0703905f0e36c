// Who knows a wire: a forward data-flow analysis of one class's circuit.
#pragma once

#include "runtime/plan/plan.h"

#include <functional>

namespace wavegate::plan {

/// Who can compute a wire's value alone.
enum class KnownBy : uint8_t { Public, Alice, Bob, Nobody };

/// "public", "alice", "bob" or "nobody".
[[nodiscard]] const char *keyOf(KnownBy knownBy);

/// What a wire's value is made from. A constant has no origins.
struct Origins {
  ByParty<bool> secrets;
  bool publics = false;
  bool andGates = false; ///< Without any, the wire is an XOR of its other origins.

  [[nodiscard]] static Origins ofPublic() { return {.publics = true}; }
  /// Of a value that this party knows, or that neither does.
  [[nodiscard]] static Origins ofSecret(std::optional<Party> knownBy) {
    return {{knownBy != Party::Bob, knownBy != Party::Alice}};
  }

  [[nodiscard]] bool isKnownTo(Party party) const { return !secrets[otherParty(party)]; }
  [[nodiscard]] KnownBy knownBy() const;

  friend Origins operator|(Origins a, Origins b) {
    return {{a.secrets.alice || b.secrets.alice, a.secrets.bob || b.secrets.bob},
            a.publics || b.publics,
            a.andGates || b.andGates};
  }
};

/// Whether an AND on shares takes an exchange: no operand is public, and no party knows both.
[[nodiscard]] bool andNeedsPeer(Origins left, Origins right);

/// The origins of each node of a class's circuit. Unless `ofRead` or `ofPublic` says otherwise, a
/// read has those of Store::knownBy, and a public input is public.
[[nodiscard]] std::vector<Origins>
originsOf(const Plan &plan, const SlotClass &slots,
          const std::function<Origins(const Access &read, uint32_t bit)> &ofRead = {},
          const std::function<Origins(const PublicInput &input)> &ofPublic = {});

} // namespace wavegate::plan
