#include "compiler/frontend/each_entries.h"

#include "compiler/frontend/constants.h"
#include "compiler/frontend/depth.h"
#include "compiler/frontend/operators.h"

namespace wavegate::frontend {
namespace {

using plan::Party;

const Type *shareOf(const Type &result, TypeArena &types) {
  return types.integer(std::clamp<int64_t>(result.bits, 1, plan::kMaxScalarBits), false);
}

const Type *sharesOf(const Type &results, TypeArena &types) {
  const Type *list =
      types.array(shareOf(results.element(), types), results.length, results.capacity);
  return types.structure({"alice_shares", "bob_shares"}, {list, list});
}

std::vector<plan::Field> oneFieldEach(const Type &pair) {
  return {{pair.names[0], Party::Alice, pair.parts[0]->toPlan()},
          {pair.names[1], Party::Bob, pair.parts[1]->toPlan()}};
}

/// Writes a checked function that calls the program's entry, and takes its place.
class EntryWriter {
public:
  EntryWriter(Context &context, const Type *result, const Type *input)
      : context_(context), inner_(*context.program.entry), range_(inner_.head.name.range) {
    function_.head.name = inner_.head.name;
    function_.name = inner_.name + "#each";
    function_.body.range = range_;
    function_.reachesGrid = inner_.reachesGrid;
    function_.isStandard = true;
    function_.variables = {{inner_.head.name, result}, {{"input", range_}, input}};
    function_.parameters = {{function_.variables.back().name}};
  }

  [[nodiscard]] Expr result() const { return variableExpr(function_, Function::kResult, range_); }
  [[nodiscard]] Expr input(size_t number) const {
    return field(variableExpr(function_, Function::kFirstParameter, range_), number);
  }

  Expr declare(const char *name, const Type *type) {
    const uint32_t number = function_.variables.size();
    function_.variables.push_back({{name, range_}, type});
    add({.kind = Stmt::Kind::Declare, .range = range_, .number = number});
    return variableExpr(function_, number, range_);
  }

  [[nodiscard]] static Expr field(Expr whole, size_t number) {
    const Type &type = *whole.type;
    wrap(whole, Expr::Kind::Field, type.parts[number]);
    whole.number = number;
    whole.name = type.names[number];
    return whole;
  }

  [[nodiscard]] static Expr element(Expr array, Expr index) {
    wrap(array, Expr::Kind::Element, &array.type->element());
    array.operands.push_back(std::move(index));
    return array;
  }

  [[nodiscard]] Expr exclusiveOr(Expr left, Expr right) const {
    const Type *exact = context_.program.types.exact();
    for (Expr *side : {&left, &right})
      if (!side->type->isScalar())
        wrap(*side, Expr::Kind::Pack, exact);
    Expr sum = makeExpr(Expr::Kind::Operation, range_, std::move(left), std::move(right));
    sum.op = Op::BitXor;
    sum.type = exact;
    return sum;
  }

  [[nodiscard]] Expr callInner(std::vector<Expr> arguments) const {
    return {.kind = Expr::Kind::Call,
            .range = range_,
            .operands = std::move(arguments),
            .name = inner_.name,
            .type = inner_.variables[Function::kResult].type,
            .callee = &inner_};
  }

  [[nodiscard]] Stmt store(const Expr &place, Expr value) const {
    if (value.type->layout != place.type->layout)
      wrap(value, Expr::Kind::Convert, place.type);
    return makeStmt(Stmt::Kind::Assign, range_, place, std::move(value));
  }

  [[nodiscard]] Expr number(const plan::Affine &value) const {
    Expr expr = affineExpr(value, context_.program.types);
    expr.range = range_;
    return expr;
  }

  void add(Stmt stmt) { function_.body.body.push_back(std::move(stmt)); }

  void finish() {
    measureDepth(function_, context_.reporter);
    context_.program.entry = &context_.program.functions.emplace_back(std::move(function_));
  }

private:
  Context &context_;
  const Function &inner_;
  SourceRange range_;
  Function function_;
};

void requireShareable(const Type &result, const Function &entry, Reporter &reporter) {
  if (result.symbolic || result.bits == 0 || result.bits > plan::kMaxScalarBits)
    reporter.reject(entry.head.name.range, messages::kEachResultSize, plan::kMaxScalarBits);
}

} // namespace

void splitResultIntoShares(const plan::Type &expected, Context &context) {
  Program &program = context.program;
  TypeArena &types = program.types;
  const Function &entry = *program.entry;
  const Type &output = *entry.variables[Function::kResult].type;
  if (output.parts.size() != 1 || output.parts[0]->toPlan() != expected)
    context.reporter.reject(entry.head.name.range, messages::kEachResult);
  requireShareable(*output.parts[0], entry, context.reporter);
  const Type *share = shareOf(*output.parts[0], types);
  const Type &given = entry.parameters.empty() ? *types.structure({}, {})
                                               : *entry.variables[Function::kFirstParameter].type;
  std::vector<std::string> names = given.names;
  std::vector<const Type *> parts = given.parts;
  names.emplace_back(plan::kMaskField);
  parts.push_back(share);

  const Type *shares = types.structure({"alice_share", "bob_share"}, {share, share});
  EntryWriter writer(context, shares, types.structure(names, parts));
  std::vector<Expr> arguments;
  if (!entry.parameters.empty())
    arguments.push_back(writer.declare("records", &given));
  for (size_t i = 0; i < given.parts.size(); ++i)
    writer.add(writer.store(EntryWriter::field(arguments[0], i), writer.input(i)));
  const Expr mask = writer.input(given.parts.size());
  const Expr result = EntryWriter::field(writer.callInner(std::move(arguments)), 0);
  writer.add(
      writer.store(EntryWriter::field(writer.result(), 0), writer.exclusiveOr(result, mask)));
  writer.add(writer.store(EntryWriter::field(writer.result(), 1), mask));
  writer.finish();
  program.inputs.push_back({names.back(), Party::Bob, share->toPlan()});
  program.outputs = oneFieldEach(*shares);
}

void joinSharesAtEntry(Context &context) {
  Program &program = context.program;
  const Function &entry = *program.entry;
  const Type &results = *entry.variables[Function::kFirstParameter].type;
  requireShareable(results.element(), entry, context.reporter);

  EntryWriter writer(context, entry.variables[Function::kResult].type,
                     sharesOf(results, program.types));
  const Expr joined = writer.declare("results", &results);
  const Expr counter = writer.declare("i", program.types.integer(64, true));
  Stmt loop = makeStmt(Stmt::Kind::For, counter.range, counter, writer.number(0),
                       writer.number(results.length - 1));
  loop.body = {writer.store(EntryWriter::element(joined, counter),
                            writer.exclusiveOr(EntryWriter::element(writer.input(0), counter),
                                               EntryWriter::element(writer.input(1), counter)))};
  writer.add(std::move(loop));
  writer.add(writer.store(writer.result(), writer.callInner({joined})));
  writer.finish();
  program.inputs = fieldsOfShares(results, program.types);
}

std::vector<plan::Field> fieldsOfShares(const Type &results, TypeArena &types) {
  return oneFieldEach(*sharesOf(results, types));
}

} // namespace wavegate::frontend
