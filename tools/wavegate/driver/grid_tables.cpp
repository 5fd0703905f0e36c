#include "tools/wavegate/driver/grid_tables.h"

#include "compiler/interpreter/grid_values.h"
#include "compiler/interpreter/interpreter.h"
#include "runtime/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavegate::driver {
namespace {

using interpreter::ComputedGrid;

constexpr int64_t kMaxShownPositions = 10000;

/// As JSON, with an array or struct as the list of its scalars.
std::string formatValue(const frontend::Type &type, std::span<const interpreter::Number> cells) {
  std::vector<std::string> words;
  for (const interpreter::Number &cell : cells)
    words.push_back(type.cellType(words.size()).kind != frontend::Type::Kind::Boolean
                        ? cell.get_str()
                    : cell != 0 ? "true"
                                : "false");
  return type.isScalar() ? words[0] : fmt::format("[{}]", fmt::join(words, ","));
}

std::string nested(std::span<const std::string> values, std::span<const plan::Interval> bounds) {
  if (bounds.empty())
    return values[0];
  std::vector<std::string> parts(bounds[0].count());
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i] =
        nested(values.subspan(i * values.size() / parts.size(), values.size() / parts.size()),
               bounds.subspan(1));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

/// The last index runs across, and the others down.
std::string layOut(std::span<const std::string> values, const ComputedGrid &computed) {
  const plan::Interval across = computed.bounds.back();
  std::vector<std::vector<std::string>> rows(1);
  for (const frontend::Dimension &dimension : computed.grid.dimensions)
    rows[0].push_back(dimension.index.text);
  const size_t labels = rows[0].size();
  for (int64_t index = across.low; index <= across.high; ++index)
    rows[0].push_back(std::to_string(index));
  for (size_t first = 0; first < values.size(); first += across.count()) {
    std::vector<std::string> &row = rows.emplace_back(labels);
    for (size_t i = labels - 1, rest = first / across.count(); i-- > 0;
         rest /= computed.bounds[i].count())
      row[i] = std::to_string(computed.bounds[i].low +
                              static_cast<int64_t>(rest % computed.bounds[i].count()));
    std::ranges::copy(values.subspan(first, across.count()), std::back_inserter(row));
  }
  std::vector<size_t> widths(rows[0].size());
  for (const std::vector<std::string> &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  std::string text;
  for (const std::vector<std::string> &row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:>{}}", row[i], widths[i] + 2);
    text += '\n';
  }
  return text;
}

GridTable tableOf(const ComputedGrid &computed, size_t wire) {
  const frontend::Variable &variable = computed.function.variables[computed.grid.wires[wire]];
  const std::span<const interpreter::Number> cells = computed.wires[wire];
  std::vector<std::string> values;
  for (size_t first = 0; first < cells.size(); first += variable.type->cells)
    values.push_back(formatValue(*variable.type, cells.subspan(first, variable.type->cells)));
  return {computed.grid.name.text + "." + variable.name.text, layOut(values, computed),
          values.empty() ? "[]" : nested(values, computed.bounds)};
}

/// The interpreter keeps all of every grid, shown or not.
void checkGrids(const frontend::Program &program, const GridQuery &query) {
  std::vector<std::string> names;
  for (const frontend::Function &function : program.functions) {
    for (const frontend::Grid &grid : function.grids) {
      names.push_back(grid.name.text);
      double positions = 1;
      for (const frontend::Dimension &dimension : grid.dimensions)
        positions *= plan::Bounds{dimension.low, dimension.high}.at(query.sizes).count();
      if (positions >
          kMaxShownPositions * (std::ranges::count(query.names, names.back()) > 0 ? 1 : 100))
        fail(Fault::Usage,
             "--grid is for small grids, and '{}' has {:.0f} positions; the limit is {}; use "
             "shorter inputs",
             names.back(), positions, kMaxShownPositions);
    }
  }
  for (const std::string &name : query.names)
    if (std::ranges::count(names, name) == 0)
      fail(Fault::Usage, "--grid {}: the program has {}", name,
           names.empty() ? "no grids" : fmt::format("only the grids {}", fmt::join(names, ", ")));
}

} // namespace

std::vector<GridTable> tabulateGrids(const frontend::Program &program, const GridQuery &query) {
  checkGrids(program, query);
  std::vector<GridTable> tables;
  std::ignore = interpreter::interpret(
      program, query.sizes, query.alice, query.bob, [&](const ComputedGrid &computed) {
        if (std::ranges::count(query.names, computed.grid.name.text) > 0)
          for (size_t wire = 0; wire < computed.wires.size(); ++wire)
            tables.push_back(tableOf(computed, wire));
      });
  return tables;
}

} // namespace wavegate::driver
