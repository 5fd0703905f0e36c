// The text of plan.json, for this library's own use.
#pragma once

#include "runtime/formats/netlist.h"
#include "runtime/plan/plan.h"
#include "runtime/support/json_shape.h"

#include <functional>

namespace wavegate::plan {

constexpr size_t kMaxPlanJsonBytes = 256 << 20;
constexpr JsonLimits kPlanJsonLimits = {.values = 1 << 24, .depth = 512};

/// Where a circuit lies in a plan's folder.
struct CircuitFiles {
  std::string circuit;
  std::string format;
};

/// SHA-256 of the circuit's inputs, gates and outputs, in hexadecimal.
[[nodiscard]] std::string circuitDigest(const Circuit &circuit);

[[nodiscard]] std::string formatPlanJson(const Plan &plan, std::span<const CircuitFiles> files,
                                         std::string_view figures, std::string_view version);

using CircuitLoader = std::function<Circuit(const CircuitFiles &)>;

/// The plan is not yet verified. `load` is given only plain file names, each once.
[[nodiscard]] Plan parsePlanJson(const formats::NamedText &file, const CircuitLoader &load,
                                 std::string *version);

/// The files that a plan of any version lists. Fails if `file` is not a plan's.
[[nodiscard]] std::vector<CircuitFiles> listedFiles(const formats::NamedText &file);

} // namespace wavegate::plan
