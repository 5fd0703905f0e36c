// What stages ask of the link and the cores when they run on shares, and how long that takes.
#pragma once

#include "runtime/protocol/protocol.h"
#include "runtime/share/code.h"

namespace wavegate::share {

/// Of some stages of one wavefront.
struct Load {
  AndCounts ands;          ///< Exact. The rest are estimates.
  uint64_t exchanges = 0;  ///< One after another.
  double seconds = 0;      ///< Of one core, for the gates and for moving bits to and from them.
  double levelSeconds = 0; ///< What each strand adds to that, however few its lanes are.
  double wordLevels = 0;   ///< The strands' memory, summed over the exchanges that it is held for.
  /// Into how many swaths it is worth cutting, if it has the strands to itself. Exact.
  uint64_t mostSwaths = 1;

  /// Adds jobs that run side by side.
  void add(const Load &other, uint64_t times = 1);
};

/// Of `count` stages from `first` on: a wavefront, or only the stages that run ahead of it.
[[nodiscard]] Load loadOf(const Code &code, const schedule::Schedule &schedule, size_t first,
                          size_t count);

/// The exchanges of each strand, which are more than the load's if its memory limits it.
[[nodiscard]] uint64_t exchangesOf(const Load &load, size_t strands);
/// What each party sends for the gates, without their supply.
[[nodiscard]] uint64_t bytesOf(const Load &load, size_t strands);
/// Of parts that overlap. It is more than the longest where others come close, since each of them
/// is the slowest for some of the time.
[[nodiscard]] double secondsSideBySide(std::initializer_list<double> parts);
/// From the first exchange to the last, if the supply keeps up.
[[nodiscard]] double secondsOfGates(const Load &load, size_t strands,
                                    const protocol::Setting &setting);
/// How long the slower party's device takes to make so many COTs, or the link to carry their bytes.
[[nodiscard]] double secondsOfSupply(uint64_t cots, plan::Party sender,
                                     const protocol::Setting &setting);
/// From the base transfers to the first COT of so many.
[[nodiscard]] double secondsToStartSupply(uint64_t cots, plan::Party sender,
                                          const protocol::Setting &setting);
/// The time of one core that the gates and the supply take, over the cores that a party has.
[[nodiscard]] double secondsOfCores(const Load &load, size_t strands, uint64_t cots,
                                    const protocol::Setting &setting);

} // namespace wavegate::share
