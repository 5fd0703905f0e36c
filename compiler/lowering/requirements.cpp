// Conditions on symbolic sizes go into the plan, which refuses the sizes that do not meet them.
#include "compiler/frontend/requirements.h"

#include "compiler/lowering/lowerer.h"

#include <llvm/ADT/ScopeExit.h>

namespace wavegate::lowering {

void Lowerer::runRequirement(const Stmt &stmt) {
  if (slot_ != nullptr && slot_->isTrial)
    return;
  grid::Unit &unit = context_.unit;
  // In a function of its own, so that it leaves the circuits as they would be without it.
  Body apart(unit, "", unit.everywhere(), {});
  const auto erase = llvm::make_scope_exit([&] { apart.function->eraseFromParent(); });
  Lowerer sizes(context_, apart, nullptr, frame_);
  Value *reached =
      slot_ == nullptr ? apart.copyPublic(body_.guard) : sizes.hasPointsIn(body_.region);
  Value *holds = sizes.condition(stmt.exprs[0]);
  if (!apart.publics.isPublic(holds))
    reject(stmt.exprs[0].range, "this requirement may need numbers of over 64 bits",
           "fix its sizes with -D");
  const plan::Requirement requirement{
      frontend::describeRequirement(stmt),
      apart.publics.formula(
          apart.integers.apply(frontend::Op::BitOr, holds, apart.integers.negation(reached)))};
  const plan::Affine *affine = requirement.holds.affine();
  if (affine == nullptr || !affine->isConstant()) {
    unit.require(requirement);
  } else if (affine->constant() == 0) {
    frontend::Reporter reporter(context_.diagnostics);
    frontend::reportUnmet(stmt, reporter);
    stopWithCaller();
  }
}

Value *Lowerer::hasPointsIn(const grid::Region &region) {
  const grid::Unit &unit = context_.unit;
  const std::vector<plan::Affine> variables = unit.at({});
  const grid::Region sizes =
      region.image(std::vector<std::optional<plan::Affine>>(variables.begin(), variables.end()));
  return contains({sizes, sizes.pieces(unit.everywhere(), unit.sizes.size())}, {});
}

void Lowerer::stopWithCaller() {
  if (const Expr *call = frame_->firstCall)
    context_.diagnostics.note(call->range, fmt::format("in '{}', called here", call->name));
  context_.diagnostics.throwIfErrors();
  throw std::logic_error("an error was not counted");
}

} // namespace wavegate::lowering
