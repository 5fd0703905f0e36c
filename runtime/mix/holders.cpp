#include "runtime/mix/holders.h"

#include <cstring>

namespace wavegate::mix {
namespace {

constexpr uint8_t kOnShares = 1;
constexpr uint8_t kWithAlice = 2;
constexpr uint8_t kWithBob = 4;
constexpr uint8_t kWrittenOnShares = 8;

uint8_t bitOfPlace(Place place) {
  return !place ? kOnShares : *place == plan::Party::Alice ? kWithAlice : kWithBob;
}

bool isContiguous(const schedule::Operand &operand) {
  return !operand.isListed && operand.stride == 1;
}

/// How many of the bytes from `places` on have this bit, in whole words.
uint32_t countHeld(const uint8_t *places, uint32_t count, uint8_t place) {
  const uint64_t all = place * 0x0101010101010101;
  uint32_t held = 0;
  for (uint64_t eight = 0; held + sizeof eight <= count; held += sizeof eight) {
    std::memcpy(&eight, places + held, sizeof eight);
    if ((eight & all) != all)
      break;
  }
  return held;
}

} // namespace

Holders::Holders(const schedule::Schedule &schedule, const Border &border,
                 std::vector<uint8_t> places)
    : layout_(schedule.layout()), border_(border), builder_(layout_),
      places_(
          schedule::readyMemory(std::move(places), schedule, kOnShares | kWithAlice | kWithBob)) {}

/// Shares come first, since a conversion takes a bit and a hand-over 32 bytes. But the supplies
/// have COTs only for what is written there, not for what was copied there.
inline void Holders::fetch(int64_t address, uint8_t place, Missing &missing) {
  const uint8_t held = places_[address];
  if ((held & place) != 0)
    return;
  ((held & kWrittenOnShares) != 0 ? missing.fromShares
   : (held & kWithAlice) != 0     ? missing.fromGarbling.alice
                                  : missing.fromGarbling.bob)
      .push_back(address);
  places_[address] = held | place;
}

void Holders::read(std::span<const uint32_t> addresses, Place place, Missing &missing) {
  for (const uint32_t address : addresses)
    fetch(address, bitOfPlace(place), missing);
}

void Holders::pass(const schedule::Run &run, Place place, Missing &missing) {
  const plan::SlotClass &slots = *run.slots->source;
  // All outputs are asked for, and their addresses may have been those of a store that crossed.
  const auto crosses = [&](const plan::Access &access) {
    return border_.crosses(access.store) || layout_.stores[access.store].leaves;
  };
  if (std::ranges::none_of(slots.reads, crosses) && std::ranges::none_of(slots.writes, crosses))
    return;
  lists_.operands.clear();
  lists_.listed.clear();
  builder_.append(run, lists_);
  const uint8_t own = bitOfPlace(place);
  const uint8_t written = place ? own : own | kWrittenOnShares;
  const uint32_t lanes = run.lanes;
  const int64_t *const listed = lists_.listed.data();
  const auto forEachPlane = [&](std::span<const plan::Access> accesses, size_t firstOperand,
                                const auto &visit) {
    for (size_t i = 0; i < accesses.size(); ++i) {
      const schedule::Operand operand = lists_.operands[firstOperand + i];
      if (crosses(accesses[i]))
        for (const uint32_t bit : accesses[i].bits)
          visit(operand, int64_t{bit} * operand.bitStride);
    }
  };

  forEachPlane(slots.reads, 0, [&](const schedule::Operand operand, int64_t plane) {
    uint32_t lane =
        isContiguous(operand) ? countHeld(&places_[plane + operand.first], lanes, own) : 0;
    for (; lane < lanes; ++lane)
      if (const int64_t address = operand.at(lane, listed); address != schedule::kNoAddress)
        fetch(plane + address, own, missing);
  });
  forEachPlane(slots.writes, slots.reads.size() + slots.publics.size(),
               [&](const schedule::Operand operand, int64_t plane) {
                 if (isContiguous(operand)) {
                   std::memset(&places_[plane + operand.first], written, lanes);
                   return;
                 }
                 for (uint32_t lane = 0; lane < lanes; ++lane)
                   if (const int64_t at = operand.at(lane, listed); at != schedule::kNoAddress)
                     places_[plane + at] = written;
               });
}

} // namespace wavegate::mix
