#pragma once

#include "runtime/plan/circuit.h"
#include "runtime/plan/type.h"

#include <optional>
#include <string>
#include <vector>

namespace wavegate::formats {

/// No file of gates may be larger.
constexpr size_t kMaxCircuitFileBytes = size_t{2} << 30;

/// Consecutive inputs or outputs of a circuit that make one number, lowest bit first.
struct Port {
  std::string name;
  std::optional<plan::Party> party; ///< None only for an output that both parties get.
  uint32_t width = 0;               ///< At least 1.
  std::optional<uint32_t> type;     ///< Its place in Netlist::types, if its type is known.
  friend bool operator==(const Port &, const Port &) = default;
};

/// A circuit whose inputs and outputs have names and owners. The ports cover them, in order.
struct Netlist {
  plan::Circuit circuit;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// The ports have only an order and hold plain bits, as in Bristol's formats. Otherwise they are
  /// named by paths such as "input.bob[2].key", and signed unless they have a type.
  bool isPositional = false;
  std::vector<plan::Type> types; ///< Scalars, in the order of first use, inputs first.
  friend bool operator==(const Netlist &, const Netlist &) = default;
};

/// A file's text, after decodeText(), and what messages call it.
struct NamedText {
  std::string name;
  std::string text;
};

} // namespace wavegate::formats
