// Functions, statements and grids. An error abandons one statement, and checking goes on.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/depth.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"
#include "compiler/frontend/returns.h"

namespace wavegate::frontend {
namespace {

constexpr size_t kMaxDimensions = 3;
constexpr int64_t kImplicitCounterBits = 64;

const char *describeUnassignable(Expr::Kind kind) {
  if (kind == Expr::Kind::GridRead)
    return "a grid; a slot assigns its own wires, by name";
  return kind == Expr::Kind::GridIndex ? "an index of the grid" : "a constant";
}

} // namespace

const Function *Checker::function(const Function &syntax, std::span<const Generic> generics,
                                  std::string name) {
  function_ = syntax;
  function_.name = std::move(name);
  function_.isStandard = scope_.file().module->isStandard;
  for (size_t i = 0; i < generics.size(); ++i) {
    if (const auto *number = std::get_if<plan::Affine>(&generics[i]))
      scope_.define(syntax.generics[i], {affineExpr(*number, types_), true});
    else
      typeParameters_[syntax.generics[i].text] = std::get<const Type *>(generics[i]);
  }
  std::vector<const Type *> signature{tryResolve(*syntax.head.type)};
  for (const Binding &parameter : syntax.parameters)
    signature.push_back(tryResolve(*parameter.type));
  declare(syntax.head.name, signature.front(), true);
  for (size_t i = 0; i < syntax.parameters.size(); ++i)
    declare(syntax.parameters[i].name, signature[Function::kFirstParameter + i], true);
  checkStatements(function_.body.body);
  removeReturns(function_, context_);
  measureDepth(function_, reporter_);
  if (std::ranges::count(signature, nullptr) > 0)
    throw Rejected{};
  return &context_.program.functions.emplace_back(std::move(function_));
}

const Type *Checker::tryResolve(const TypeSyntax &syntax) {
  const Type *type = nullptr;
  attempt([&] { type = resolve(syntax); });
  return type;
}

uint32_t Checker::declare(const Name &name, const Type *type, bool hidable) {
  const uint32_t number = function_.variables.size();
  function_.variables.push_back({name, type, grid_});
  scope_.define(name, {.expr = {.kind = Expr::Kind::Variable, .type = type, .number = number},
                       .hidable = hidable});
  return number;
}

void Checker::checkStatements(std::span<Stmt> statements) {
  for (Stmt &stmt : statements)
    attempt([&] { checkStatement(stmt); });
}

void Checker::checkStatement(Stmt &stmt) {
  const Nesting nesting(context_.depth, 1, stmt.range, reporter_);
  switch (stmt.kind) {
  case Stmt::Kind::Block:
    return stmt.returns ? checkReturn(stmt) : checkBlock(stmt);
  case Stmt::Kind::Declare:
    return checkDeclare(stmt);
  case Stmt::Kind::Const:
    return checkConst(stmt);
  case Stmt::Kind::Assign:
    return checkAssign(stmt);
  case Stmt::Kind::If:
    attempt([&] { checkCondition(stmt.exprs[0]); });
    return checkStatements(stmt.body);
  case Stmt::Kind::For:
    return checkFor(stmt);
  case Stmt::Kind::Grid:
    return checkGrid(stmt);
  case Stmt::Kind::Require:
    // One that fails matters only if a run gets to it, which lowering finds out.
    if (requirement(stmt.exprs[0]).value_or(false))
      stmt = {.kind = Stmt::Kind::Block, .range = stmt.range};
  }
}

void Checker::checkBlock(Stmt &block) {
  scope_.enterBlock();
  checkStatements(block.body);
  scope_.leaveBlock();
}

void Checker::checkDeclare(Stmt &stmt) {
  const Type *type = tryResolve(*stmt.declared[0].type);
  if (type != nullptr && !stmt.exprs.empty())
    attempt([&] { checkStored(stmt.exprs[0], *type); });
  stmt.number = declare(stmt.declared[0].name, type, true);
}

void Checker::checkConst(Stmt &stmt) {
  const Binding &binding = stmt.declared[0];
  Value value;
  if (stmt.exprs.empty())
    reporter_.error(binding.name.range, messages::kNeedsValue, binding.name.text);
  else
    attempt([&] { value = constant(binding, std::move(stmt.exprs[0])); });
  scope_.define(binding.name, std::move(value));
  stmt = {.kind = Stmt::Kind::Block, .range = stmt.range};
}

void Checker::checkAssign(Stmt &stmt) {
  const std::optional<Op> update = std::exchange(stmt.update, std::nullopt);
  Expr before = update ? stmt.exprs[0] : Expr();
  Expr &value = stmt.exprs[1];
  if (!attempt([&] { checkPlace(stmt.exprs[0]); }))
    return check(value);
  if (update) {
    const SourceRange range = before.range.through(value.range);
    value.parenthesised |= value.kind == Expr::Kind::Operation;
    value = makeExpr(Expr::Kind::Operation, range, std::move(before), std::move(value));
    value.op = *update;
  }
  checkStored(value, *stmt.exprs[0].type);
}

/// Moves the value into an assignment of the result, and leaves the jump to removeReturns().
void Checker::checkReturn(Stmt &stmt) {
  if (grid_)
    reporter_.reject(stmt.range, messages::kReturnInSlot);
  if (stmt.exprs.empty())
    return;
  Expr result = variableExpr(function_, Function::kResult, stmt.range);
  if (result.type == nullptr)
    return check(stmt.exprs[0]);
  checkStored(stmt.exprs[0], *result.type);
  stmt.body.push_back(
      makeStmt(Stmt::Kind::Assign, stmt.range, std::move(result), std::move(stmt.exprs[0])));
  stmt.exprs.clear();
}

void Checker::checkPlace(Expr &place) {
  const Expr &root = rootOf(place);
  if (const Value *value = scope_.findUnhidden(root.name)) {
    if (value->expr.kind != Expr::Kind::Variable)
      reporter_.reject(root.range, messages::kNotAssignable, root.name,
                       describeUnassignable(value->expr.kind));
    if (grid_ && function_.variables[value->expr.number].grid != grid_)
      reporter_.reject(root.range, messages::kSlotAssignsOutside, root.name);
  }
  checkSelected(place);
  if (place.kind == Expr::Kind::Variable && std::ranges::count(counters_, place.number) > 0)
    reporter_.unlessFairplay(place.range, messages::kCounterAssigned, place.name);
}

void Checker::checkFor(Stmt &stmt) {
  attempt([&] { checkNumber(stmt.exprs[1]); });
  attempt([&] { checkNumber(stmt.exprs[2]); });
  if (stmt.exprs.size() > 3)
    attempt([&] { checkStep(stmt); });
  scope_.enterBlock();
  attempt([&] { checkCounter(stmt.exprs[0]); });
  const size_t outerCounters = counters_.size();
  if (stmt.exprs[0].kind == Expr::Kind::Variable)
    counters_.push_back(stmt.exprs[0].number);
  checkStatements(stmt.body);
  counters_.resize(outerCounters);
  scope_.leaveBlock();
}

void Checker::checkStep(Stmt &loop) {
  Expr step = std::move(loop.exprs.back());
  loop.exprs.pop_back();
  checkNumber(step);
  const llvm::APInt size = Folder(context_, "a step").fixed(step);
  if (!size.isStrictlyPositive())
    reporter_.reject(step.range, messages::kBadStep, formatExact(size));
  if (size.ugt(kMaxExtent))
    reporter_.reject(step.range, messages::kOutOfRange, "a step", kMaxExtent);
  loop.step *= size.getSExtValue();
}

void Checker::checkCounter(Expr &counter) {
  if (counter.kind == Expr::Kind::Name && scope_.findUnhidden(counter.name) == nullptr) {
    if (!grid_)
      reporter_.error(counter.range, messages::kUndeclaredCounter, counter.name);
    declare({counter.name, counter.range}, types_.integer(kImplicitCounterBits, true), false);
    function_.variables.back().isImplicitCounter = true;
  }
  checkPlace(counter);
  if (!counter.type->isScalar())
    reporter_.reject(counter.range, messages::kBadCounter, context_.format(*counter.type));
}

void Checker::checkGrid(const Stmt &stmt) {
  Grid &grid = function_.grids[stmt.number];
  if (grid_)
    reporter_.error(grid.name.range, messages::kGridInSlot);
  if (grid.dimensions.size() > kMaxDimensions)
    reporter_.error(grid.dimensions[kMaxDimensions].index.range, messages::kTooManyDimensions);
  function_.reachesGrid = true;
  scope_.define(grid.name, {{.kind = Expr::Kind::GridRead, .grid = stmt.number}});

  const std::optional<uint32_t> outer = std::exchange(grid_, stmt.number);
  scope_.enterBlock();
  for (uint32_t i = 0; i < grid.dimensions.size(); ++i)
    checkDimension(grid.dimensions[i], i);
  std::vector<uint32_t> wires;
  wires.reserve(grid.declared.size());
  for (const Binding &wire : grid.declared)
    wires.push_back(declare(wire.name, tryResolve(*wire.type), false));
  grid.wires = std::move(wires);
  checkSlots(grid);
  scope_.leaveBlock();
  grid_ = outer;
}

void Checker::checkDimension(Dimension &dimension, uint32_t number) {
  for (size_t i = 0; i < 2; ++i)
    attempt([&] {
      checkNumber(dimension.bounds[i]);
      (i == 0 ? dimension.low : dimension.high) =
          Folder(context_, "a grid's bound").extent(dimension.bounds[i]);
    });
  scope_.define(
      dimension.index,
      {{.kind = Expr::Kind::GridIndex, .type = types_.exact(), .number = number, .grid = *grid_}});
}

void Checker::checkSlots(Grid &grid) {
  bool covered = false;
  for (Slot &slot : grid.slots) {
    if (covered)
      reporter_.error(slot.range, messages::kUnreachableSlot);
    covered |= !slot.when;
    inWhen_ = true;
    if (slot.when)
      attempt([&] { checkCondition(*slot.when); });
    inWhen_ = false;
    checkBlock(slot.body);
  }
}

} // namespace wavegate::frontend
