#include "compiler/ir/printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/Support/raw_ostream.h>

#include <fmt/format.h>

namespace wavegate::grid {
namespace {

std::string formatRange(const llvm::ConstantRange &range) {
  if (range.isEmptySet())
    return "no values";
  return fmt::format("values {} to {}", llvm::toString(range.getSignedMin(), 10, true),
                     llvm::toString(range.getSignedMax(), 10, true));
}

/// "i >= j + 1", "i <= 4" or "i == 1": each term stands on the side where it is positive.
std::string formatCondition(const plan::Affine &condition, bool isEquality,
                            std::span<const std::string> names) {
  plan::Affine left = std::max<int64_t>(condition.constant(), 0);
  for (size_t i = 0; i < condition.variableCount(); ++i)
    left = left + plan::Affine::variable(i) * std::max<int64_t>(condition.coefficient(i), 0);
  const plan::Affine right = left - condition;
  if (left.variableCount() < right.variableCount())
    return right.format(names) + (isEquality ? " == " : " <= ") + left.format(names);
  return left.format(names) + (isEquality ? " == " : " >= ") + right.format(names);
}

std::string formatPiece(plan::Piece piece, std::span<const std::string> names) {
  std::ranges::sort(piece, {},
                    [](const plan::Affine &each) { return std::pair(each.variableCount(), each); });
  std::set<plan::Affine> shown;
  std::vector<std::string> conditions;
  for (const plan::Affine &condition : piece)
    if (!shown.contains(condition * -1) && shown.insert(condition).second)
      conditions.push_back(
          formatCondition(condition, llvm::is_contained(piece, condition * -1), names));
  return llvm::join(conditions, " and ");
}

/// "[i - 1][j]", with "?" for an index that is not affine.
std::string formatPosition(std::span<const std::optional<plan::Affine>> position,
                           std::span<const std::string> names) {
  std::string text;
  for (const std::optional<plan::Affine> &index : position)
    text += fmt::format("[{}]", index ? index->format(names) : "?");
  return text;
}

class UnitPrinter {
public:
  explicit UnitPrinter(const Unit &unit) : unit_(unit), numbering_(&unit.module) {}

  std::string run() {
    for (const plan::Size &size : unit_.sizes) {
      sizeNames_.push_back(size.name);
      line("size {} = 0 to {}", size.name, size.max);
    }
    for (const plan::Requirement &requirement : unit_.requirements)
      line("require {}", requirement.text);
    for (size_t store = 0; store < unit_.stores.size(); ++store)
      if (unit_.stores[store].kind != Store::Kind::Wire)
        printStore("", store);
    for (const Table &table : unit_.tables)
      line("table {}: {} entries, {}", table.lookup->getName().str(), table.entries.size(),
           formatRange(table.range));
    for (const size_t top : unit_.gridsOf(*unit_.entry))
      for (const size_t number : unit_.nestOf(top))
        printGrid(unit_.grids[number]);
    line("\nentry");
    printCode("", *unit_.entry);
    return std::move(text_);
  }

private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args &&...args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void printStore(std::string_view indent, size_t number) {
    const Store &store = unit_.stores[number];
    line("{}{} {}, {}", indent,
         std::array{"input", "output", "wire", "capture"}[static_cast<size_t>(store.kind)],
         formatStore(store.layout, sizeNames_), formatRange(store.range));
  }

  void printGrid(const Grid &grid) {
    std::vector<std::string> names = sizeNames_;
    llvm::append_range(names, grid.indices);
    line("\ngrid {}{}", grid.name, formatBox(grid.domain, grid.indices, names));
    if (grid.isLoop)
      line("  loop of a slot, {}", grid.isSerial ? "in order" : "side by side");
    else
      line("  slice {}", formatSchedule(grid.schedule, grid.indices));
    if (!grid.isLoop && !unit_.wavefronts.empty())
      line("  wavefront {}, lag {}", grid.wavefront, grid.lag);
    if (!grid.form.empty())
      line("  carries {}", grid.form);
    for (const size_t wire : grid.wires)
      printStore("  ", wire);
    for (const PublicWire &wire : grid.publicWires)
      line("  public {} = {} {}", unit_.stores[wire.store].layout.name,
           wire.value ? wire.value->format(names) : "?",
           formatPieces(unit_.piecesOf(wire.region, grid), names));
    for (const SlotClass &slots : grid.classes) {
      line("  class {} {}", slots.name, formatPieces(unit_.piecesOf(slots.region, grid), names));
      std::set<std::string> reads;
      for (const Dependence &read : slots.dependences)
        reads.insert(unit_.stores[read.store].layout.name + formatPosition(read.position, names));
      for (const std::string &read : reads)
        line("    reads {}", read);
      printCode("  ", *slots.body);
    }
  }

  void printCode(std::string_view indent, const llvm::Function &function) {
    for (const llvm::Instruction &instruction : function.front()) {
      if (instruction.isTerminator())
        continue;
      std::string code;
      llvm::raw_string_ostream stream(code);
      instruction.print(stream, numbering_);
      line("{}{}", indent, code);
    }
  }

  const Unit &unit_;
  llvm::ModuleSlotTracker numbering_;
  std::vector<std::string> sizeNames_;
  std::string text_;
};

} // namespace

std::string print(Unit &unit) {
  removeLines(unit.module);
  return UnitPrinter(unit).run();
}

std::string formatBox(std::span<const plan::Bounds> box, std::span<const std::string> indices,
                      std::span<const std::string> names) {
  std::string text;
  for (size_t i = 0; i < box.size(); ++i)
    text += fmt::format("[{}{} to {}]", indices.empty() ? "" : indices[i] + " = ",
                        box[i].low.format(names), box[i].high.format(names));
  return text;
}

std::string formatPieces(std::span<const plan::Piece> pieces, std::span<const std::string> names) {
  std::vector<std::string> alternatives;
  for (const plan::Piece &piece : pieces) {
    if (piece.empty())
      return "everywhere";
    alternatives.push_back(formatPiece(piece, names));
  }
  return pieces.empty() ? "nowhere" : "where " + llvm::join(alternatives, " or ");
}

std::string formatStore(const plan::Store &store, std::span<const std::string> names) {
  std::string text = fmt::format("{}{}: {} bit{}", store.name, formatBox(store.shape, {}, names),
                                 store.bits, store.bits == 1 ? "" : "s");
  if (store.window != 0)
    text += fmt::format(", window {}", store.window);
  if (store.knownBy)
    text += fmt::format(", known by {}", plan::nameOf(*store.knownBy));
  return text;
}

std::string formatSchedule(std::span<const int64_t> schedule,
                           std::span<const std::string> indices) {
  plan::Affine slice;
  for (size_t i = 0; i < schedule.size(); ++i)
    slice = slice + plan::Affine::variable(i) * schedule[i];
  return slice.format(indices);
}

} // namespace wavegate::grid
