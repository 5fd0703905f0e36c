#include "runtime/plan/notation.h"

#include <fmt/core.h>

#include <charconv>

namespace wavegate::plan {
namespace {

/// Nodes may be used twice, so the whole text could be exponentially long.
constexpr int kDescribedDepth = 4;

std::string describeNode(const Formula &formula, size_t number, std::span<const std::string> names,
                         int depth) {
  const Formula::Node &node = formula.nodes[number];
  if (node.op == Formula::Op::Term)
    return node.term.format(names);
  if (depth == kDescribedDepth)
    return "...";
  std::string text(nameOf(node.op));
  if (hasImmediate(node.op))
    text += std::to_string(node.immediate);
  for (size_t k = 0; k < operandCount(node.op); ++k)
    text += (k == 0 ? "(" : ", ") + describeNode(formula, node.operands[k], names, depth + 1);
  return text + ")";
}

bool takeNumber(std::string_view &text, uint32_t &number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool takeMark(std::string_view &text, char mark) {
  const bool found = text.starts_with(mark);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

} // namespace

std::string formatBits(std::span<const uint32_t> bits) {
  std::string text;
  for (size_t first = 0, last = 0; first < bits.size(); first = ++last) {
    while (last + 1 < bits.size() && bits[last + 1] == uint64_t{bits[last]} + 1)
      ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", bits[first]);
    if (last > first)
      text += fmt::format("-{}", bits[last]);
  }
  return text;
}

std::optional<std::vector<uint32_t>> parseBits(std::string_view text, size_t limit) {
  std::vector<uint32_t> bits;
  while (!text.empty()) {
    uint32_t first = 0;
    if ((!bits.empty() && !takeMark(text, ',')) || !takeNumber(text, first))
      return std::nullopt;
    uint32_t last = first;
    if (takeMark(text, '-') && !takeNumber(text, last))
      return std::nullopt;
    if (last < first || last - first >= limit - bits.size())
      return std::nullopt;
    for (uint64_t bit = first; bit <= last; ++bit)
      bits.push_back(bit);
  }
  return bits;
}

std::string describe(const Formula &formula, std::span<const std::string> names) {
  return describeNode(formula, formula.unguarded(), names, 0);
}

std::string describe(const Plan &plan, const Access &access, std::span<const std::string> names) {
  std::string text = plan.stores[access.store].name;
  for (const Formula &index : access.position)
    text += fmt::format("[{}]", describe(index, names));
  return text;
}

std::string quote(std::string_view text) {
  constexpr size_t kMostShown = 60;
  std::string shown = "\"";
  for (const char c : text.substr(0, kMostShown))
    shown += c >= ' ' && c <= '~' ? std::string(1, c)
                                  : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  return shown + (text.size() > kMostShown ? "...\"" : "\"");
}

} // namespace wavegate::plan
