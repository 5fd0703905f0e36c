#include "compiler/circuit/netlists.h"

#include "compiler/circuit/blast.h"
#include "compiler/circuit/pair_tables.h"
#include "compiler/circuit/small_slots.h"

namespace wavegate::circuit {
namespace {

struct Home {
  const grid::Grid &top; ///< The grid itself, or the one whose slot runs it.
  const grid::Grid &grid;
};

void forEachClass(const grid::Unit &unit,
                  llvm::function_ref<void(Home, const grid::SlotClass &)> visit) {
  for (const size_t top : unit.gridsOf(*unit.entry))
    for (const size_t number : unit.nestOf(top))
      for (const grid::SlotClass &slots : unit.grids[number].classes)
        visit({unit.grids[top], unit.grids[number]}, slots);
}

double countSlots(const grid::Unit &unit, const grid::SlotClass &slots) {
  return unit.slotsAtLargest(slots.region, slots.body->arg_size());
}

/// Roughly how many slots of a class have one value of its longest index.
double countRepeats(const grid::Unit &unit, const grid::SlotClass &slots) {
  int64_t longest = 1;
  for (const plan::Interval &values : unit.indexBox(slots.region, slots.body->arg_size()))
    longest = std::max(longest, values.count());
  return std::max(countSlots(unit, slots) / longest, 1.0);
}

std::string formatNetlist(const std::string &name, const Netlist &netlist, const grid::Unit &unit) {
  std::map<size_t, size_t> bitsByStore;
  for (const Output &output : netlist.outputs)
    if (const std::optional<size_t> store = netlist.sites[output.port.site].store)
      ++bitsByStore[*store];
  std::string text = fmt::format("netlist {}: {} AND\n", name, countLiveAnds(netlist));
  for (const auto &[store, bits] : bitsByStore)
    text += fmt::format("  writes {}: {} bit{}\n", unit.stores[store].layout.name, bits,
                        bits == 1 ? "" : "s");
  return text;
}

} // namespace

Netlists blast(const grid::Unit &unit, const grid::Ranges &entry, plan::Goal goal) {
  const bool isSmall = goal == plan::Goal::Size;
  Netlists netlists;
  netlists.all.push_back(isSmall ? blastEntry(unit, *unit.entry, entry)
                                 : blastEntryForDepth(unit, entry));
  std::map<const llvm::Function *, std::optional<Shortcuts>> shortcuts;
  forEachClass(unit, [&](Home home, const grid::SlotClass &slots) {
    netlists.ofClass[&slots] = netlists.all.size();
    netlists.all.push_back(isSmall
                               ? blastSlots(unit, slots)
                               : blastSlotsForDepth(unit, home.top, slots, shortcuts[slots.body]));
  });
  return netlists;
}

void factorPairTables(Netlists &netlists, const grid::Unit &unit, const plan::Plan &plan) {
  factorPairTables(netlists.all[0], plan, [] { return 1.0; });
  forEachClass(unit, [&](Home, const grid::SlotClass &slots) {
    factorPairTables(netlists.all[netlists.ofClass.at(&slots)], plan,
                     [&] { return countRepeats(unit, slots); });
  });
}

void synthesiseSmallSlots(Netlists &netlists, const grid::Unit &unit, plan::Goal goal) {
  forEachClass(unit, [&](Home, const grid::SlotClass &slots) {
    if (unit.gridsOf(*slots.body).empty())
      synthesiseSmallSlot(netlists.all[netlists.ofClass.at(&slots)], goal,
                          [&] { return countSlots(unit, slots); });
  });
}

std::string print(const Netlists &netlists, const grid::Unit &unit) {
  std::string text;
  forEachClass(unit, [&](Home home, const grid::SlotClass &slots) {
    text += formatNetlist(home.grid.name + "." + slots.name,
                          netlists.all[netlists.ofClass.at(&slots)], unit);
  });
  return text + formatNetlist("entry", netlists.all[0], unit);
}

} // namespace wavegate::circuit
