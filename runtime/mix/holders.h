#pragma once

#include "runtime/mix/border.h"
#include "runtime/mix/port.h"
#include "runtime/schedule/operand_builder.h"

namespace wavegate::mix {

/// A party's garbling, or nothing for shares.
using Place = std::optional<plan::Party>;

/// Addresses that must be brought to a place, by where they come from.
struct Missing {
  Addresses fromShares;
  plan::ByParty<Addresses> fromGarbling;

  [[nodiscard]] size_t size() const {
    return fromShares.size() + fromGarbling.alice.size() + fromGarbling.bob.size();
  }
};

/// Follows a job's slots in their order, and knows which places hold the present value at each
/// address. So only a bit that is read elsewhere is moved, and only once. It knows no value.
class Holders {
public:
  /// Every place starts with the inputs, and with zeros, but for what a portion finds in `places`.
  /// The schedule and the border outlive this.
  Holders(const schedule::Schedule &schedule, const Border &border, std::vector<uint8_t> places);

  /// For the next portion.
  [[nodiscard]] std::vector<uint8_t> takePlaces() && { return std::move(places_); }

  /// Adds to `missing` what a run of a few thousand lanes reads and its place lacks. That place
  /// then holds it, and is the only one to hold what the run writes.
  void pass(const schedule::Run &run, Place place, Missing &missing);
  void read(std::span<const uint32_t> addresses, Place place, Missing &missing);

private:
  void fetch(int64_t address, uint8_t place, Missing &missing);

  const schedule::Layout &layout_;
  const Border &border_;
  schedule::OperandBuilder builder_;
  schedule::OperandLists lists_;
  std::vector<uint8_t> places_; // For each address, a bit for each place that holds it.
};

} // namespace wavegate::mix
