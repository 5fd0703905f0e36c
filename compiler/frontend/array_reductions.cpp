#include "compiler/frontend/array_reductions.h"

#include "compiler/frontend/constants.h"
#include "compiler/frontend/depth.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

#include <bit>

namespace wavegate::frontend {
namespace {

/// The operation that joins two terms, or for a position the one by which a term beats another.
Op operationOf(Reduction reduction) {
  constexpr std::array kOps = {Op::Min, Op::Max, Op::Add, Op::Less, Op::Greater};
  return kOps[static_cast<size_t>(reduction)];
}

/// A table, or a part that literals and named constants pick.
bool isFixedPart(const Expr &part) {
  if (part.kind == Expr::Kind::Element) {
    const Expr &index = part.operands[1];
    return index.kind == Expr::Kind::Constant && !index.value.isNegative() &&
           index.value.ult(part.operands[0].type->capacity) && isFixedPart(part.operands[0]);
  }
  return part.kind == Expr::Kind::Field ? isFixedPart(part.operands[0])
                                        : part.kind == Expr::Kind::Table;
}

llvm::APInt reduceCells(Op op, const std::vector<llvm::APInt> &cells) {
  if (cells.empty())
    return exactOf(0);
  llvm::APInt result = cells[0];
  size_t best = 0;
  for (size_t i = 1; i < cells.size(); ++i) {
    if (!isComparison(op))
      result = applyExact(op, result, cells[i]);
    else if (!applyExact(op, cells[i], cells[best]).isZero())
      best = i;
  }
  return isComparison(op) ? exactOf(best) : result;
}

/// Writes the function for one array. Each row of a nested one is reduced by a function of its own.
class ReducerWriter {
public:
  ReducerWriter(const Expr &call, const Type &array, Context &context, const Function *ofFloats)
      : call_(call), array_(array), ofFloats_(ofFloats), context_(context),
        types_(context.program.types), op_(operationOf(call.reduction)), range_(call.range) {}

  const Function *write() {
    const Type *term = &array_.element();
    if (!term->isScalar()) {
      ofRow_ = ReducerWriter(call_, *term, context_, ofFloats_).write();
      term = ofRow_->variables[Function::kResult].type;
    }
    function_.head.name = {call_.name, range_};
    function_.name = fmt::format("{}#{}", call_.name, context_.program.functions.size());
    function_.isStandard = true;
    function_.body.range = range_;
    function_.variables = {{function_.head.name, resultType(*term)}, {{"items", range_}, &array_}};
    if (array_.capacity > 0)
      writeBody(*term);
    measureDepth(function_, context_.reporter);
    return &context_.program.functions.emplace_back(std::move(function_));
  }

private:
  const Type *resultType(const Type &term) {
    const int64_t indexBits = std::bit_width<uint64_t>(std::max<int64_t>(array_.capacity - 1, 1));
    if (op_ == Op::Add && ofFloats_ == nullptr)
      return types_.integer(term.bits + indexBits, term.isSigned);
    return isComparison(op_) ? types_.integer(indexBits, false) : &term;
  }

  void writeBody(const Type &term) {
    const Expr counter = declare("i", types_.integer(64, true));
    const Expr result = variableExpr(function_, Function::kResult, range_);
    const Expr kept = isComparison(op_) ? declare("best", &term) : result;
    const Expr next = termAt(counter);
    Stmt loop = makeStmt(Stmt::Kind::For, range_, counter, number(op_ == Op::Add ? 0 : 1),
                         number(array_.length - 1));
    if (isComparison(op_))
      loop.body = {when(join(next, kept), {store(kept, next), store(result, counter)})};
    else
      loop.body = {store(kept, join(kept, next))};
    std::vector<Stmt> &statements = function_.body.body;
    if (op_ != Op::Add)
      statements.push_back(when(apply(Op::Greater, number(array_.length), number(0)),
                                {store(kept, termAt(number(0)))}));
    statements.push_back(std::move(loop));
  }

  Expr declare(const char *name, const Type *type) {
    const uint32_t variable = function_.variables.size();
    function_.variables.push_back({{name, range_}, type});
    function_.body.body.push_back(
        {.kind = Stmt::Kind::Declare, .range = range_, .number = variable});
    return variableExpr(function_, variable, range_);
  }

  [[nodiscard]] Expr termAt(Expr index) const {
    Expr element =
        makeExpr(Expr::Kind::Element, range_,
                 variableExpr(function_, Function::kFirstParameter, range_), std::move(index));
    element.type = &array_.element();
    if (ofRow_ == nullptr)
      return element;
    Expr call = makeExpr(Expr::Kind::Call, range_, std::move(element));
    call.name = call_.name;
    call.callee = ofRow_;
    call.type = ofRow_->variables[Function::kResult].type;
    return call;
  }

  Expr number(const plan::Affine &value) {
    Expr expr = affineExpr(value, types_);
    expr.range = range_;
    return expr;
  }

  Expr apply(Op op, const Expr &left, const Expr &right) {
    Expr expr = makeExpr(Expr::Kind::Operation, range_, left, right);
    expr.op = op;
    expr.type = isComparison(op) ? types_.boolean() : op == Op::Add ? types_.exact() : left.type;
    return expr;
  }

  Expr join(const Expr &left, const Expr &right) {
    if (ofFloats_ == nullptr)
      return apply(op_, left, right);
    Expr call = op_ == Op::Greater ? makeExpr(Expr::Kind::Call, range_, right, left)
                                   : makeExpr(Expr::Kind::Call, range_, left, right);
    call.name = call_.name;
    call.callee = ofFloats_;
    call.type = ofFloats_->variables[Function::kResult].type;
    return call;
  }

  [[nodiscard]] Stmt store(const Expr &place, Expr value) const {
    if (value.type->layout != place.type->layout) {
      value = makeExpr(Expr::Kind::Convert, range_, std::move(value));
      value.type = place.type;
    }
    return makeStmt(Stmt::Kind::Assign, range_, place, std::move(value));
  }

  [[nodiscard]] Stmt when(Expr condition, std::vector<Stmt> statements) const {
    Stmt choice = makeStmt(Stmt::Kind::If, range_, std::move(condition));
    choice.body.push_back({.range = range_, .body = std::move(statements)});
    return choice;
  }

  const Expr &call_;
  const Type &array_;
  const Function *ofFloats_;
  Context &context_;
  TypeArena &types_;
  Op op_;
  SourceRange range_;
  Function function_;
  const Function *ofRow_ = nullptr;
};

} // namespace

void reduceArray(Expr &call, Context &context, const Function *ofFloats) {
  const Expr &array = call.operands[0];
  if (!isFixedPart(array) || ofFloats != nullptr) {
    call.callee = ReducerWriter(call, *array.type, context, ofFloats).write();
    return;
  }
  call.value = reduceCells(operationOf(call.reduction), Folder(context, "a table").cells(array));
  call.kind = Expr::Kind::Constant;
  call.operands.clear();
  // A plan may quote the name, and two parties may space one program differently.
  call.name = context.reporter.quote(call.range);
  std::erase(call.name, ' ');
}

} // namespace wavegate::frontend
