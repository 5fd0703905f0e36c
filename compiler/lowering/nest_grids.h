#pragma once

#include "compiler/lowering/equation_groups.h"
#include "compiler/lowering/grid_builder.h"

namespace wavegate::lowering {

/// These have the entry function run a group, and give its equations their stores.
void buildGrid(Lowerer &entry, const EquationGroup &group);
void buildFolds(Lowerer &entry, const EquationGroup &group);

/// A box around a region, which follows the sizes where it can.
[[nodiscard]] std::vector<plan::Bounds> boxAround(const grid::Unit &unit,
                                                  const grid::Region &region, size_t dimensions);

/// A wire that holds what a variable of a plain loop would, and so may wrap as that does.
size_t addVariableWire(GridBuilder &builder, Context &context, const std::string &name,
                       const llvm::ConstantRange &values, Parties parties,
                       std::optional<size_t> omittedIndex = {});

} // namespace wavegate::lowering
