// What a run must meet. If that depends on symbolic sizes it goes into the plan, which refuses the
// sizes that do not meet it.
#include "compiler/frontend/requirements.h"

#include "compiler/lowering/equations.h"
#include "runtime/support/option_names.h"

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
  if (loopBody() != nullptr && holds != integers_.constant(-1))
    throw CannotRoll{"it has a requirement that may not hold"};
  if (!apart.publics.isPublic(holds))
    reject(stmt.exprs[0].range, "this requirement may need numbers of over 64 bits",
           "fix its sizes with " + option("defines"));
  const plan::Requirement requirement{
      frontend::describeRequirement(stmt),
      apart.publics.formula(
          apart.integers.apply(frontend::Op::BitOr, holds, apart.integers.negation(reached)))};
  const plan::Affine *affine = requirement.holds.affine();
  if (affine == nullptr || !affine->isConstant()) {
    if (slot_ == nullptr && path_.empty())
      context_.allowed = apart.publics.region(holds, context_.allowed).value_or(context_.allowed);
    unit.require(requirement);
  } else if (affine->constant() == 0) {
    frontend::Reporter reporter(context_.diagnostics);
    frontend::reportUnmet(stmt, reporter);
    stopWithCaller();
  }
}

grid::Region Lowerer::allowedSizes() const {
  return context_.allowed.freeFrom(context_.unit.sizes.size());
}

Lowerer::Mishap Lowerer::mishapIf(Value *condition) {
  condition = integers_.both(body_.guard, condition);
  for (const auto &[test, truth] : path_)
    if (!body_.publics.isPublic(test))
      condition = integers_.both(condition, impliedBy(test, truth));
  return {body_.region & allowedSizes(), condition};
}

grid::Finding Lowerer::exampleOf(Mishap &mishap, int64_t budget) {
  const grid::Unit &unit = context_.unit;
  const std::optional<grid::Region> exact = body_.publics.region(mishap.condition, mishap.region);
  mishap.region = exact.value_or(mishap.region);
  const auto findIn = [&](const grid::Region &region) {
    if (region.empty())
      return grid::Finding{};
    return exact ? grid::Finding{region.firstPoint()}
                 : grid::findPoint(unit, region, body_.publics.formula(mishap.condition), budget);
  };
  const grid::Finding finding = findIn(unit.atLargest(mishap.region));
  return finding.point || unit.sizes.empty() ? finding : findIn(mishap.region);
}

std::optional<std::vector<int64_t>> Lowerer::ruleOut(Mishap mishap,
                                                     const std::string &requirement) {
  grid::Unit &unit = context_.unit;
  std::optional<std::vector<int64_t>> point = exampleOf(mishap, kExampleBudget).point;
  if (!point || std::ranges::equal(unit.sizes, std::span(*point).first(unit.sizes.size()), {},
                                   &plan::Size::max))
    return point;
  if (slot_ != nullptr && !unit.atLargest(mishap.region).empty())
    return point;
  doubtTrace("it may go wrong at some sizes");
  Value *happens = slot_ == nullptr ? mishap.condition : hasPointsIn(mishap.region);
  unit.require({requirement, body_.publics.formula(integers_.negation(happens))});
  return std::nullopt;
}

std::string Lowerer::describe(std::span<const int64_t> point) const {
  const grid::Unit &unit = context_.unit;
  return (slot_ == nullptr || loopBody() != nullptr
              ? ""
              : " at " + unit.describe(unit.grids[slot_->top], point)) +
         unit.describeSizes(point);
}

int64_t Lowerer::valueAt(const Value *value, std::span<const int64_t> point) const {
  return grid::evaluateAt(context_.unit, body_.publics.formula(value), point);
}

Value *Lowerer::hasPointsIn(const grid::Region &region) {
  const grid::Unit &unit = context_.unit;
  const std::vector<plan::Affine> variables = unit.at({});
  const grid::Region sizes =
      region.image(std::vector<std::optional<plan::Affine>>(variables.begin(), variables.end()));
  return contains({sizes, sizes.pieces(unit.everywhere(), unit.sizes.size())}, {});
}

void Lowerer::doubtTrace(std::string_view fault) {
  for (LoopBody *body = loopBody(); body != nullptr; body = body->parent)
    for (Value *condition : llvm::make_first_range(body->lowerer.path()))
      if (!body->publics.isPublic(condition) && body->mayBePublic(condition))
        throw CannotRoll{std::string(fault)};
}

void Lowerer::stopWithCaller() {
  if (const Expr *call = frame_->firstCall)
    context_.diagnostics.note(call->range, fmt::format("in '{}', called here", call->name));
  context_.diagnostics.throwIfErrors();
  throw std::logic_error("an error was not counted");
}

} // namespace wavegate::lowering
