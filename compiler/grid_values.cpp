#include "compiler/grid_values.h"

#include "compiler/interpreter/grid_values.h"
#include "compiler/interpreter/interpreter.h"
#include "runtime/plan/plan.h"
#include "runtime/support/option_names.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavegate::compiler {
namespace {

using values::Value;

constexpr int64_t kMaxShownPositions = 10000;

Value valueOf(const frontend::Type &type, std::span<const interpreter::Number> cells) {
  Value list{Value::Kind::List};
  for (const interpreter::Number &cell : cells)
    list.parts.push_back(type.cellType(list.parts.size()).kind == frontend::Type::Kind::Boolean
                             ? Value{Value::Kind::Boolean, cell != 0 ? "true" : "false"}
                             : Value{Value::Kind::Integer, cell.get_str()});
  return type.isScalar() ? list.parts[0] : list;
}

GridValues valuesOf(const interpreter::ComputedGrid &computed, size_t wire) {
  const frontend::Variable &variable = computed.function.variables[computed.grid.wires[wire]];
  GridValues result{computed.grid.name.text + "." + variable.name.text,
                    {},
                    {computed.bounds.begin(), computed.bounds.end()}};
  for (const frontend::Dimension &dimension : computed.grid.dimensions)
    result.indices.push_back(dimension.index.text);
  const std::span<const interpreter::Number> cells = computed.wires[wire];
  for (size_t first = 0; first < cells.size(); first += variable.type->cells)
    result.values.push_back(valueOf(*variable.type, cells.subspan(first, variable.type->cells)));
  return result;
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
             "{} is for small grids, and '{}' has {:.0f} positions; the limit is {}; use "
             "shorter inputs",
             option("grid"), names.back(), positions, kMaxShownPositions);
    }
  }
  for (const std::string &name : query.names)
    if (std::ranges::count(names, name) == 0)
      fail(Fault::Usage, "{}: the program has {}", option("grid", name),
           names.empty() ? "no grids" : fmt::format("only the grids {}", fmt::join(names, ", ")));
}

} // namespace

std::vector<GridValues> computeGrids(const frontend::Program &program, const GridQuery &query) {
  checkGrids(program, query);
  std::vector<GridValues> grids;
  std::ignore = interpreter::interpret(
      program, query.sizes, query.alice, query.bob, [&](const interpreter::ComputedGrid &computed) {
        if (std::ranges::count(query.names, computed.grid.name.text) > 0)
          for (size_t wire = 0; wire < computed.wires.size(); ++wire)
            grids.push_back(valuesOf(computed, wire));
      });
  return grids;
}

} // namespace wavegate::compiler
