#include "compiler/lowering/equations.h"
#include "compiler/lowering/outputs.h"

#include <llvm/ADT/SetVector.h>

namespace wavegate::lowering {
namespace {

using frontend::Function;
using frontend::Op;

/// What keeps a value from being public, for a message; empty if it is only too wide.
std::string secretBehind(const Context &context, const Value *value) {
  const grid::Unit &unit = context.unit;
  llvm::SetVector<const Value *> seen;
  seen.insert(value);
  for (size_t i = 0; i < seen.size(); ++i) {
    if (const grid::Role *read = unit.roleOf(seen[i], grid::Role::Kind::Read)) {
      const grid::Store &store = unit.stores[read->number];
      if (store.layout.knownBy)
        return fmt::format("{}'s input", plan::nameOf(*store.layout.knownBy));
      if (store.isOfVariable && unit.rolledPasses <= kMaxUnrolledAfterAll)
        throw NeedsUnrolling();
      if (store.isOfVariable)
        return "a value that a long loop computes";
      return store.kind == grid::Store::Kind::Wire ? "a grid's wire" : "a secret variable";
    }
    if (llvm::isa<llvm::FreezeInst>(seen[i]))
      return llvm::isa<llvm::PoisonValue>(llvm::cast<llvm::User>(seen[i])->getOperand(0))
                 ? "a variable that the loop assigns, or a secret one"
                 : "a grid's wire";
    if (const auto *instruction = llvm::dyn_cast<llvm::Instruction>(seen[i]))
      seen.insert(instruction->value_op_begin(), instruction->value_op_end());
  }
  return "";
}

bool isSameExpr(const Expr &a, const Expr &b) {
  return std::tie(a.kind, a.op, a.reduction, a.type, a.size, a.number, a.grid, a.table, a.callee) ==
             std::tie(b.kind, b.op, b.reduction, b.type, b.size, b.number, b.grid, b.table,
                      b.callee) &&
         llvm::APInt::isSameValue(a.value, b.value) &&
         a.value.isNegative() == b.value.isNegative() &&
         std::ranges::equal(a.operands, b.operands, isSameExpr);
}

} // namespace

Lowerer::Lowerer(Context &context, Body &body, SlotState *slot, Frame *frame)
    : context_(context), body_(body), integers_(body.integers), slot_(slot),
      memory_(*this, body, slot == nullptr ? nullptr : slot->captures), frame_(frame) {}

Value *Lowerer::import(Value *value, const Body &from) {
  return &from == &body_ ? value : slot_->captures->from(from.function).scalar(value, body_);
}

Place Lowerer::import(Place place, const Body &from, std::optional<size_t> except) {
  for (size_t i = 0; i < place.subscripts.size(); ++i)
    if (i != except)
      place.subscripts[i].index = import(place.subscripts[i].index, from);
  for (Subscript &subscript : place.symbolic)
    subscript.index = import(subscript.index, from);
  return place;
}

void Lowerer::lowerEntry() {
  const Function &entry = *context_.program.entry;
  context_.entry = this;
  const AtLine start(body_, lineOf(context_.program.name.range));
  Frame frame = makeFrame(entry);
  frame_ = &frame;
  if (context_.input != nullptr)
    frame.variables[Function::kFirstParameter].object->backing.kind = Backing::Kind::Input;
  for (const Stmt &requirement : context_.program.requirements)
    run(requirement);
  run(entry.body);
  refuseDirections();

  writeOutputs(*this, frame.variables[Function::kResult], entry.head.name.range);
  integers_.builder().CreateRetVoid();
  frame_ = nullptr;
}

void Lowerer::reject(frontend::SourceRange where, std::string_view message,
                     std::string_view remedy) {
  if (loopBody() != nullptr)
    throw CannotRoll{std::string(message)};
  context_.diagnostics.error(where, message).help(remedy).throwIfErrors();
  throw std::logic_error("an error was not counted");
}

void Lowerer::spend(int64_t operations) {
  context_.operations += operations;
  if (context_.operations > kMaxUnrolled)
    throw TooLong();
}

// A slot is lowered once for each class and attempt, yet counts once. So in a slot only statements
// and circuits add up, which bounds the work, and a projection stands by itself.
void Lowerer::spendOn(const Expr &expr) {
  const int64_t operations = operationsOf(
      expr, nestsMayRoll() && (loopBody() != nullptr || context_.outermostLoop == nullptr)
                ? std::span<const Place>()
                : frame_->variables);
  if (slot_ == nullptr || (expr.kind == Expr::Kind::Call && expr.callee->circuit))
    spend(operations);
  else
    expect(operations);
}

void Lowerer::expect(double operations) const {
  if (operations + (slot_ == nullptr ? context_.operations : 0) > kMaxUnrolled)
    throw TooLong();
}

void Lowerer::requirePublic(Value *value, const Expr &expr, std::string_view what,
                            std::string_view remedy) {
  if (body_.publics.isPublic(value))
    return;
  if (slot_ != nullptr && slot_->isTrial)
    throw CannotRoll();
  const std::string secret = secretBehind(context_, value);
  if (secret.empty())
    reject(expr.range, fmt::format("{} may not fit in 64 bits", what), "use smaller numbers");
  reject(expr.range, fmt::format("{} depends on {}", what, secret), remedy);
}

uint32_t Lowerer::lineOf(frontend::SourceRange where) const {
  return where.source == context_.program.name.range.source ? context_.diagnostics.lineOf(where)
                                                            : 0;
}

void Lowerer::run(const Stmt &stmt) {
  const AtLine here(body_, lineOf(stmt.range));
  context_.statement = stmt.range;
  try {
    spend(1);
    const size_t firstStray = strays_.size();
    runUnchecked(stmt);
    refuseStrays(firstStray);
  } catch (const TooLong &) {
    // The outermost loop is what the user has to change.
    const Stmt *loop = context_.outermostLoop;
    const std::map<frontend::SourceRange, std::string> &reasons = context_.unit.unrolledLoops;
    const auto reason = loop == nullptr ? reasons.end() : reasons.find(loop->exprs[0].range);
    reject(
        (loop != nullptr ? *loop : stmt).range,
        fmt::format("the program unrolls to more than {} operations", kMaxUnrolled),
        reason != reasons.end()
            ? "this loop cannot stay rolled, since " + reason->second
            : "write repeated work as a grid, or as long loops with affine bounds and subscripts");
  } catch (const grid::TooWide &) {
    reject(stmt.range, "a value in this statement needs millions of bits",
           "store a part of the expression in a variable, which keeps only its low bits");
  }
}

void Lowerer::runUnchecked(const Stmt &stmt) {
  switch (stmt.kind) {
  case Stmt::Kind::Block:
  case Stmt::Kind::Const:
    for (const Stmt &inner : stmt.body)
      run(inner);
    break;
  case Stmt::Kind::Declare: {
    const frontend::Variable &declared = frame_->function->variables[stmt.number];
    const Place variable = memory_.declare(declared.type, &declared);
    if (!stmt.exprs.empty())
      assign(variable, stmt.exprs[0]);
    frame_->variables[stmt.number] = variable;
    break;
  }
  case Stmt::Kind::Assign:
    runAssignment(stmt.exprs[0], stmt.exprs[1]);
    break;
  case Stmt::Kind::If:
    branch(
        condition(stmt.exprs[0]), [&] { run(stmt.body[0]); },
        [&] {
          if (stmt.body.size() > 1)
            run(stmt.body[1]);
        });
    break;
  case Stmt::Kind::For:
    runLoop(stmt);
    break;
  case Stmt::Kind::Grid:
    runGrid(frame_->function->grids[stmt.number], stmt.number);
    break;
  case Stmt::Kind::Require:
    runRequirement(stmt);
    break;
  }
}

/// `n = c ? n + 1 : n` runs as the `if` that it is, so that its sum is found.
void Lowerer::runAssignment(const Expr &target, const Expr &source) {
  const Place variable = place(target);
  if (addAtSecret(variable, target, source))
    return;
  const Expr &choice = source.kind == Expr::Kind::Convert ? source.operands[0] : source;
  const auto mentionsTarget = [&](const Expr &arm) { return mentions(arm, variableOf(target)); };
  if (choice.kind != Expr::Kind::Choice || !variable.type->isScalar() ||
      !variable.subscripts.empty() ||
      !llvm::all_of(llvm::drop_begin(choice.operands), mentionsTarget))
    return assign(variable, source);
  const auto take = [&](const Expr &arm) {
    memory_.store(variable, 0, stored(arm, *variable.type, arm.range));
  };
  branch(
      condition(choice.operands[0]), [&] { take(choice.operands[1]); },
      [&] { take(choice.operands[2]); });
}

/// `count[x] = count[x] + 1` at a secret index adds to every element, mostly zero. That takes no
/// multiplexer, and a loop of it is one sum for each element.
bool Lowerer::addAtSecret(const Place &place, const Expr &target, const Expr &source) {
  const Expr &sum = source.kind == Expr::Kind::Convert ? source.operands[0] : source;
  const auto isSecret = [&](Value *value) { return !body_.publics.isPublic(value); };
  if (sum.kind != Expr::Kind::Operation || !place.type->isScalar() ||
      !llvm::is_contained({Op::Add, Op::Subtract, Op::BitXor, Op::BitOr}, sum.op) ||
      llvm::none_of(place.subscripts, [&](const Subscript &each) { return isSecret(each.index); }))
    return false;
  // A condition on the element that is read may be what shows that the sum fits.
  if (watchesWraps() && llvm::any_of(llvm::make_first_range(path_), isSecret))
    return false;
  for (size_t side = 0; side < (sum.op == Op::Subtract ? 1 : 2); ++side) {
    if (isSameExpr(sum.operands[side], target)) {
      memory_.update(place, 0, {scalar(sum.operands[1 - side]), sum.op, source.range});
      return true;
    }
  }
  return false;
}

void Lowerer::assign(const Place &target, const Expr &source) {
  if (target.type->isScalar())
    memory_.store(target, 0, scalar(source));
  else
    memory_.copy(target, place(source));
}

const llvm::SetVector<uint32_t> &Lowerer::assignedBy(const Stmt &stmt) {
  const auto [assigned, isNew] = context_.assigned.try_emplace(&stmt);
  if (isNew)
    findAssigned(stmt, assigned->second);
  return assigned->second;
}

} // namespace wavegate::lowering
