#include "compiler/interpreter/interpreter.h"

#include "compiler/frontend/out_of_memory.h"
#include "compiler/interpreter/grid_values.h"
#include "compiler/interpreter/parties.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>

namespace wavegate::interpreter {
namespace {

using frontend::Expr;
using frontend::Function;
using frontend::Grid;
using frontend::Op;
using frontend::Reduction;
using frontend::Stmt;
using frontend::Type;

/// The interpreter keeps every position of a grid.
constexpr int64_t kMaxPositions = int64_t{1} << 26;

/// What all calls of one run have in common.
struct Run {
  std::span<const int64_t> sizes;
  const GridObserver &observe;
  std::map<const frontend::Table *, Cells> tables;
};

/// One grid, whole or partly computed. Positions are numbered with the last index fastest.
struct GridValues {
  enum class State : uint8_t { Untouched, Started, Done };

  std::vector<plan::Interval> bounds;
  std::vector<State> states;
  std::vector<Cells> wires;     ///< For each wire, its cells at every position.
  std::vector<int64_t> indices; ///< Of the position whose slot is running.
  std::vector<int64_t> missing; ///< Positions that it has read before they were Done.

  void moveTo(int64_t position) {
    for (size_t i = bounds.size(); i-- > 0; position /= bounds[i].count())
      indices[i] = bounds[i].low + position % bounds[i].count();
  }
};

template <typename Indices>
std::string describe(const Grid &grid, const Indices &indices) {
  std::string text = grid.name.text;
  for (const auto &index : indices)
    text += fmt::format("[{}]", Number(index).get_str());
  return text;
}

/// Whether an expression has only constants, sizes and the indices of a grid.
bool isPlainlyPublic(const Expr &expr) {
  if (expr.kind == Expr::Kind::Operation || expr.kind == Expr::Kind::Choice)
    return std::ranges::all_of(expr.operands, isPlainlyPublic);
  return expr.kind == Expr::Kind::Constant || expr.kind == Expr::Kind::Size ||
         expr.kind == Expr::Kind::GridIndex;
}

/// One call of a function.
class Call {
public:
  Call(const Function &function, Run &run)
      : function_(function), run_(run), grids_(function.grids.size()) {}

  Cells resultFor(std::vector<Cells> arguments) {
    for (const frontend::Variable &variable : function_.variables)
      variables_.emplace_back(variable.type->cells);
    std::ranges::move(arguments, variables_.begin() + Function::kFirstParameter);
    if (function_.circuit)
      return runCircuit(*function_.circuit);
    execute(function_.body);
    return std::move(variables_[Function::kResult]);
  }

  void require(const Stmt &requirement) {
    if (number(requirement.exprs[0]) == 0)
      fail(Fault::Input, "the program requires {}", requirement.text);
  }

private:
  Cells runCircuit(const plan::Circuit &circuit) {
    std::vector<bool> nodes = {false};
    for (size_t i = Function::kFirstParameter; i < variables_.size(); ++i) {
      const frontend::Type &type = *function_.variables[i].type;
      const Number argument = type.isScalar() ? variables_[i][0] : pack(variables_[i], type);
      for (int64_t bit = 0; bit < type.bits; ++bit)
        nodes.push_back(mpz_tstbit(argument.get_mpz_t(), bit) != 0);
    }
    const auto valueOf = [&](plan::Literal literal) {
      return nodes[literal.node()] != literal.inverted();
    };
    for (const plan::Gate &gate : circuit.gates)
      nodes.push_back(gate.kind == plan::GateKind::And ? valueOf(gate.left) && valueOf(gate.right)
                                                       : valueOf(gate.left) != valueOf(gate.right));
    Number result;
    for (size_t bit = 0; bit < circuit.outputs.size(); ++bit)
      if (valueOf(circuit.outputs[bit]))
        mpz_setbit(result.get_mpz_t(), bit);
    return unpack(result, *function_.variables[Function::kResult].type);
  }

  void execute(const Stmt &stmt) {
    switch (stmt.kind) {
    case Stmt::Kind::Block:
    case Stmt::Kind::Const:
      for (const Stmt &inner : stmt.body)
        execute(inner);
      break;
    case Stmt::Kind::Declare:
      variables_[stmt.number] =
          stmt.exprs.empty() ? Cells(variables_[stmt.number].size()) : cells(stmt.exprs[0]);
      break;
    case Stmt::Kind::Assign:
      store(stmt.exprs[0], cells(stmt.exprs[1]));
      break;
    case Stmt::Kind::If:
      if (const size_t branch = number(stmt.exprs[0]) != 0 ? 0 : 1; branch < stmt.body.size())
        execute(stmt.body[branch]);
      break;
    case Stmt::Kind::For:
      loop(stmt);
      break;
    case Stmt::Kind::Grid:
      compute(function_.grids[stmt.number], grids_[stmt.number]);
      break;
    case Stmt::Kind::Require:
      require(stmt);
      break;
    }
  }

  void loop(const Stmt &stmt) {
    const Expr &counter = stmt.exprs[0];
    const Number last = number(stmt.exprs[2]);
    for (Number pass = number(stmt.exprs[1]); stmt.step > 0 ? pass <= last : pass >= last;
         pass += stmt.step) {
      store(counter, {wrap(pass, *counter.type)});
      execute(stmt.body[0]);
    }
  }

  void store(const Expr &place, Cells value) {
    Cells unused;
    if (Number *first = locate(place, unused))
      std::ranges::move(value, first);
  }

  /// The first cell of a value, or null for one that is out of range. A value that lives nowhere
  /// else is put in `temporary`.
  Number *locate(const Expr &expr, Cells &temporary) {
    switch (expr.kind) {
    case Expr::Kind::Variable:
      return variables_[expr.number].data();
    case Expr::Kind::Table:
      return run_.tables.at(expr.table).data();
    case Expr::Kind::GridRead:
      return read(expr);
    case Expr::Kind::Field: {
      Number *whole = locate(expr.operands[0], temporary);
      return whole == nullptr ? nullptr : whole + expr.operands[0].type->cellOffset(expr.number);
    }
    case Expr::Kind::Element: {
      Number *whole = locate(expr.operands[0], temporary);
      const Number index = number(expr.operands[1]);
      if (whole == nullptr || index < 0 || index >= lengthOf(*expr.operands[0].type, run_.sizes))
        return nullptr;
      return whole + index.get_si() * expr.type->cells;
    }
    default:
      temporary = cells(expr);
      return temporary.data();
    }
  }

  Number number(const Expr &expr) { return std::move(cells(expr).front()); }

  Cells cells(const Expr &expr) {
    switch (expr.kind) {
    case Expr::Kind::Constant:
      return {numberOf(expr.value)};
    case Expr::Kind::Size:
      return {expr.size.evaluate(run_.sizes)};
    case Expr::Kind::GridIndex:
      return {grids_[expr.grid].indices[expr.number]};
    case Expr::Kind::Operation:
      return {operate(expr.op, expr.operands)};
    case Expr::Kind::Choice:
      return cells(expr.operands[number(expr.operands[0]) != 0 ? 1 : 2]);
    case Expr::Kind::Call:
      return call(expr);
    case Expr::Kind::Pack:
      return {pack(cells(expr.operands[0]), *expr.operands[0].type)};
    case Expr::Kind::Convert:
      return unpack(number(expr.operands[0]), *expr.type);
    case Expr::Kind::Reduce:
      return reduce(expr);
    case Expr::Kind::Variable:
    case Expr::Kind::Table:
    case Expr::Kind::GridRead:
    case Expr::Kind::Field:
    case Expr::Kind::Element: {
      Cells temporary;
      const Number *first = locate(expr, temporary);
      return first == nullptr ? Cells(expr.type->cells) : Cells(first, first + expr.type->cells);
    }
    default:
      throw std::logic_error("the program has not been checked");
    }
  }

  Number operate(Op op, std::span<const Expr> operands) {
    if (op == Op::LogicalAnd)
      return truth(number(operands[0]) != 0 && number(operands[1]) != 0);
    if (op == Op::LogicalOr)
      return truth(number(operands[0]) != 0 || number(operands[1]) != 0);
    if (!operands[0].type->isScalar())
      return truth((cells(operands[0]) == cells(operands[1])) == (op == Op::Equal));
    Number result = number(operands[0]);
    if (operands.size() == 1)
      return applyUnary(op, result);
    for (const Expr &operand : operands.subspan(1))
      result = applyBinary(op, result, number(operand));
    return result;
  }

  Cells call(const Expr &expr) {
    std::vector<Cells> arguments;
    arguments.reserve(expr.operands.size());
    for (const Expr &operand : expr.operands)
      arguments.push_back(cells(operand));
    return Call(*expr.callee, run_).resultFor(std::move(arguments));
  }

  Cells reduce(const Expr &expr) {
    const Expr &wire = expr.operands[0];
    Cells first;
    Cells last;
    for (const Expr &index : wire.operands) {
      const plan::Interval all = grids_[wire.grid].bounds[first.size()];
      const bool isSpan = index.kind == Expr::Kind::Span;
      const bool isStar = isSpan && index.operands.empty();
      first.push_back(isStar ? Number(all.low) : number(isSpan ? index.operands[0] : index));
      last.push_back(isStar ? Number(all.high) : number(isSpan ? index.operands[1] : index));
      if (first.back() > last.back())
        return Cells(expr.type->cells);
    }
    const bool wantsLeast = expr.reduction == Reduction::Min || expr.reduction == Reduction::ArgMin;
    Number sum;
    Number best;
    Cells where;
    for (Cells at = first; at[0] <= last[0];) {
      const Number *cells = read(wire, at, [](size_t) { return true; });
      const Number value = cells == nullptr ? Number() : cells[expr.number];
      sum += value;
      if (where.empty() || (wantsLeast ? value < best : value > best)) {
        best = value;
        where = at;
      }
      for (size_t i = at.size() - 1; ++at[i] > last[i] && i > 0; --i)
        at[i] = first[i];
    }
    if (expr.reduction != Reduction::ArgMin && expr.reduction != Reduction::ArgMax)
      return {expr.reduction == Reduction::Sum ? sum : best};
    Cells position;
    for (size_t i = 0; i < where.size(); ++i)
      if (wire.operands[i].kind == Expr::Kind::Span)
        position.push_back(expr.type->isScalar()
                               ? where[i]
                               : wrap(where[i], expr.type->cellType(position.size())));
    return position;
  }

  Number *read(const Expr &expr) {
    Cells indices;
    for (const Expr &operand : expr.operands)
      indices.push_back(number(operand));
    // A secret index may lie anywhere.
    return read(expr, indices,
                [&](size_t i) { return inSlot_ && isPlainlyPublic(expr.operands[i]); });
  }

  /// A wire at a position. One that is not Done yet reads as zero, and is noted as missing.
  Number *read(const Expr &expr, const Cells &indices, llvm::function_ref<bool(size_t)> mustExist) {
    GridValues &values = grids_[expr.grid];
    int64_t position = 0;
    for (size_t i = 0; i < indices.size(); ++i) {
      const plan::Interval bounds = values.bounds[i];
      const bool isOutside = indices[i] < bounds.low || indices[i] > bounds.high;
      if (isOutside && mustExist(i))
        fail(Fault::Input, "{} is outside the grid", describe(function_.grids[expr.grid], indices));
      if (isOutside)
        return nullptr;
      position = position * bounds.count() + (indices[i].get_si() - bounds.low);
    }
    if (values.states[position] == GridValues::State::Done)
      return values.wires[expr.number].data() + position * expr.type->cells;
    values.missing.push_back(position);
    return nullptr;
  }

  void compute(const Grid &grid, GridValues &values) {
    values = {.indices = std::vector<int64_t>(grid.dimensions.size())};
    Number positions = 1;
    for (const frontend::Dimension &dimension : grid.dimensions) {
      values.bounds.push_back(
          {dimension.low.evaluate(run_.sizes), dimension.high.evaluate(run_.sizes)});
      positions *= values.bounds.back().count();
    }
    if (positions > kMaxPositions)
      fail(Fault::Machine, "the grid '{}' has over {} positions, too many for the interpreter",
           grid.name.text, kMaxPositions);
    values.states.resize(positions.get_si());
    for (const uint32_t wire : grid.wires)
      values.wires.emplace_back(values.states.size() * variables_[wire].size());
    inSlot_ = true;
    for (size_t position = 0; position < values.states.size(); ++position)
      demand(grid, values, position);
    inSlot_ = false;
    if (run_.observe)
      run_.observe({function_, grid, values.bounds, values.wires});
  }

  /// Searches depth first, with no recursion: a slot that reads missing positions is run again
  /// after them. The Started positions are exactly those that wait for the one on top.
  void demand(const Grid &grid, GridValues &values, int64_t wanted) {
    for (std::vector<int64_t> stack{wanted}; !stack.empty();) {
      const int64_t position = stack.back();
      if (values.states[position] == GridValues::State::Done) {
        stack.pop_back();
        continue;
      }
      values.states[position] = GridValues::State::Started;
      values.moveTo(position);
      runSlot(grid, values);
      if (values.missing.empty())
        finish(grid, values, position);
      for (const int64_t needed : std::exchange(values.missing, {})) {
        if (values.states[needed] == GridValues::State::Started)
          fail(Fault::Input, "{} depends on itself", describe(grid, values.indices));
        stack.push_back(needed);
      }
    }
  }

  void runSlot(const Grid &grid, const GridValues &values) {
    for (const uint32_t wire : grid.wires)
      variables_[wire] = Cells(variables_[wire].size());
    for (const frontend::Slot &slot : grid.slots)
      if (!slot.when || number(*slot.when) != 0)
        return execute(slot.body);
    fail(Fault::Input, "{} has no slot", describe(grid, values.indices));
  }

  void finish(const Grid &grid, GridValues &values, int64_t position) {
    for (size_t i = 0; i < grid.wires.size(); ++i) {
      const Cells &wire = variables_[grid.wires[i]];
      std::ranges::copy(wire, values.wires[i].begin() + position * wire.size());
    }
    values.states[position] = GridValues::State::Done;
  }

  const Function &function_;
  Run &run_;
  std::vector<Cells> variables_;
  std::vector<GridValues> grids_;
  bool inSlot_ = false;
};

void requireSizes(const frontend::Program &program, std::span<const int64_t> sizes) {
  if (sizes.size() != program.sizes.size())
    fail(Fault::Input, "the program has {} sizes, and {} were given", program.sizes.size(),
         sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    if (sizes[i] < 0 || sizes[i] > program.sizes[i].maximum)
      fail(Fault::Input, "{} is {}, and must be from 0 to {}", program.sizes[i].name, sizes[i],
           program.sizes[i].maximum);
}

Outputs runProgram(const frontend::Program &program, std::span<const int64_t> sizes,
                   const SecretBits &alice, const SecretBits &bob, const GridObserver &observe) {
  requireSizes(program, sizes);
  Run run{sizes, observe};
  for (const frontend::Table &table : program.tables)
    std::ranges::transform(table.cells, std::back_inserter(run.tables[&table]), numberOf);

  const Function &entry = *program.entry;
  for (const Stmt &requirement : program.requirements)
    Call(entry, run).require(requirement);
  const bool hasInput = !entry.parameters.empty();
  Cells input(hasInput ? entry.variables[Function::kFirstParameter].type->cells : 0);
  readParty(program, sizes, plan::Party::Alice, alice, input);
  readParty(program, sizes, plan::Party::Bob, bob, input);
  std::vector<Cells> arguments;
  if (hasInput)
    arguments.push_back(std::move(input));
  return writeOutputs(program, sizes, Call(entry, run).resultFor(std::move(arguments)));
}

} // namespace

Outputs interpret(const frontend::Program &program, std::span<const int64_t> sizes,
                  const SecretBits &alice, const SecretBits &bob, const GridObserver &observe) {
  return frontend::unlessOutOfMemory(
      [&] { return runProgram(program, sizes, alice, bob, observe); });
}

} // namespace wavegate::interpreter
