// Calls of functions, and of imported circuits.
#include "compiler/lowering/loop_nest.h"
#include "runtime/plan_views/flatten.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {
namespace {

using frontend::Function;
using frontend::Op;

bool mayReadWire(const Expr &expr, const Frame &frame) {
  if (expr.kind != Expr::Kind::Variable)
    return expr.kind == Expr::Kind::GridRead ||
           llvm::any_of(expr.operands, [&](const Expr &part) { return mayReadWire(part, frame); });
  const frontend::Variable &variable = frame.function->variables[expr.number];
  return frame.takesPublicWire || (variable.grid && !variable.isImplicitCounter);
}

/// The gates of an SHDL circuit are lowered in the order in which they would run. The digest of a
/// program that imports one, and so its stored preparations, depend on that order.
const plan::Circuit &circuitOf(const Function &imported, Context &context) {
  if (imported.circuitPlan == nullptr)
    return *imported.circuit;
  const auto [known, isNew] = context.flattened.try_emplace(imported.circuitPlan.get());
  if (isNew)
    known->second = plan::flatten(*imported.circuitPlan, {}).circuit;
  return known->second;
}

} // namespace

Frame Lowerer::makeFrame(const Function &function) {
  Frame frame{&function, {}, std::vector<size_t>(function.grids.size())};
  for (const frontend::Variable &variable : function.variables)
    frame.variables.push_back(memory_.declare(variable.type, &variable));
  return frame;
}

Place Lowerer::call(const Expr &expr) {
  spendOn(expr);
  expect(context_.projection.ofCall(*expr.callee, leastRolledPasses()));
  Frame callee = makeFrame(*expr.callee);
  callee.firstCall = frame_->firstCall != nullptr ? frame_->firstCall : &expr;
  const llvm::SetVector<uint32_t> &assigned = assignedBy(expr.callee->body);
  for (size_t i = 0; i < expr.operands.size(); ++i) {
    Place &parameter = callee.variables[Function::kFirstParameter + i];
    // A circuit takes bits, as do the standard library's functions of any width, whatever the sign.
    const Expr &given = expr.operands[i];
    const bool takesBits =
        given.kind == Expr::Kind::Convert &&
        (expr.callee->circuit || (expr.callee->isStandard && !parameter.type->isSigned));
    if (takesBits && parameter.type->isScalar() &&
        given.operands[0].type->bits == parameter.type->bits) {
      memory_.store(parameter, 0,
                    integers_.wrap(scalar(given.operands[0], parameter.type->bits),
                                   parameter.type->bits, parameter.type->isSigned));
      continue;
    }
    if (parameter.type->isScalar()) {
      Value *argument = scalar(given);
      memory_.store(parameter, 0, argument);
      callee.takesPublicWire |=
          slot_ != nullptr && mayReadWire(given, *frame_) && body_.publics.isPublic(argument);
      continue;
    }
    // A callee cannot change the caller's variables, so one that it only reads needs no copy.
    const Place argument = takesBits && given.operands[0].kind == Expr::Kind::Pack
                               ? unpack(given, true)
                               : place(given);
    const auto staysFree = [&](const Subscript &each) {
      return loopBody() != nullptr && body_.publics.isPublic(each.index);
    };
    if (llvm::all_of(argument.subscripts, staysFree) && !argument.outOfRange &&
        !assigned.contains(Function::kFirstParameter + i))
      parameter = argument;
    else
      memory_.copy(parameter, argument);
    callee.takesPublicWire |=
        slot_ != nullptr && mayReadWire(given, *frame_) && hasPublicCell(parameter);
  }
  if (expr.callee->circuit) {
    runCircuit(callee);
  } else {
    const llvm::SaveAndRestore inCallee(frame_, &callee);
    runCallee();
  }
  const Place &result = callee.variables[Function::kResult];
  if (slot_ != nullptr && loopBody() == nullptr)
    for (const auto &[cell, value] : result.object->cells)
      body_.callResults.emplace_back(value);
  return result;
}

/// A call is expanded, which finds the smallest circuit, until the entry function has many gates of
/// its callee. Each later one is a nest of one pass, and equal stages share their circuit.
void Lowerer::runCallee() {
  const Function &callee = *frame_->function;
  if (slot_ != nullptr || !nestsMayRoll() || callee.reachesGrid || context_.probe != nullptr)
    return run(callee.body);
  const auto pass = [&](Lowerer &inside, Value * /*number*/) { inside.run(callee.body); };
  Loop loop{integers_.constant(0), integers_.constant(0), callee.head.name.range, &callee, pass};
  CallHistory &history = context_.callHistories[&callee];
  loop.earlierCalls = history.calls++;
  loop.carried = {Function::kResult};
  llvm::copy_if(assignedBy(callee.body), std::back_inserter(loop.carried),
                [](uint32_t variable) { return variable != Function::kResult; });
  // A function with stages of its own shares those already.
  if (loop.isCall() && !history.hasGrids && rollNest(*this, loop, 1))
    return;
  const size_t grids = context_.unit.grids.size();
  run(callee.body);
  history.hasGrids |= !loop.isCall() && context_.unit.grids.size() > grids;
}

// Loading a cell may add a read, so only those that were assigned are looked at. A wire's all are.
bool Lowerer::hasPublicCell(const Place &variable) const {
  const Object &object = *variable.object;
  // A rolled loop cannot tell what is public in the slot around it.
  if (object.backing.kind == Backing::Kind::Outer &&
      object.backing.outer->home != context_.unit.entry)
    return true;
  return llvm::any_of(object.cells, [&](const auto &cell) {
    return cell.first >= variable.firstCell &&
           cell.first < variable.firstCell + variable.type->cells &&
           body_.publics.isPublic(cell.second);
  });
}

void Lowerer::runCircuit(const Frame &callee) {
  const plan::Circuit &circuit = circuitOf(*callee.function, context_);
  std::vector<Value *> nodes = {integers_.constant(0)};
  for (const Place &parameter : llvm::drop_begin(callee.variables, Function::kFirstParameter)) {
    for (int64_t cell = 0; cell < parameter.type->cells; ++cell) {
      Value *argument = memory_.load(parameter, cell);
      for (int64_t bit = 0; bit < parameter.type->cellType(cell).bits; ++bit)
        nodes.push_back(integers_.bit(argument, bit));
    }
  }
  const auto valueOf = [&](plan::Literal literal) {
    return literal.inverted() ? integers_.negation(nodes[literal.node()]) : nodes[literal.node()];
  };
  for (const plan::Gate &gate : circuit.gates) {
    Value *left = valueOf(gate.left);
    nodes.push_back(integers_.apply(gate.kind == plan::GateKind::And ? Op::BitAnd : Op::BitXor,
                                    left, valueOf(gate.right)));
  }
  const Place &result = callee.variables[Function::kResult];
  auto output = circuit.outputs.begin();
  for (int64_t cell = 0; cell < result.type->cells; ++cell) {
    const Type &type = result.type->cellType(cell);
    std::vector<Value *> bits(type.bits);
    for (Value *&bit : bits)
      bit = valueOf(*output++);
    memory_.store(result, cell, integers_.fromBits(bits, type.isSigned));
  }
}

} // namespace wavegate::lowering
