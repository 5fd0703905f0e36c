#pragma once

#include "compiler/frontend/ast.h"

#include <array>
#include <string_view>

namespace wavegate::frontend {

struct InfixOperator {
  std::string_view spelling;
  Op op;
  int level; ///< Higher binds tighter. All group from left to right.
};

constexpr int kBitwiseLevel = 3;
constexpr int kComparisonLevel = 4;

constexpr auto kInfixOperators = std::to_array<InfixOperator>({
    {"||", Op::LogicalOr, 1},
    {"&&", Op::LogicalAnd, 2},
    {"&", Op::BitAnd, kBitwiseLevel},
    {"|", Op::BitOr, kBitwiseLevel},
    {"^", Op::BitXor, kBitwiseLevel},
    {"<", Op::Less, kComparisonLevel},
    {"<=", Op::LessEqual, kComparisonLevel},
    {">", Op::Greater, kComparisonLevel},
    {">=", Op::GreaterEqual, kComparisonLevel},
    {"==", Op::Equal, kComparisonLevel},
    {"!=", Op::NotEqual, kComparisonLevel},
    {"<<", Op::ShiftLeft, 5},
    {">>", Op::ShiftRight, 5},
    {"+", Op::Add, 6},
    {"-", Op::Subtract, 6},
    {"*", Op::Multiply, 7},
    {"/", Op::Divide, 7},
    {"%", Op::Remainder, 7},
});

/// Level 0, with no spelling, for a prefix operator or a built-in function.
constexpr InfixOperator infixOf(Op op) {
  for (const InfixOperator &infix : kInfixOperators)
    if (infix.op == op)
      return infix;
  return {"", op, 0};
}

constexpr bool isBitwise(Op op) { return infixOf(op).level == kBitwiseLevel; }
constexpr bool isComparison(Op op) { return infixOf(op).level == kComparisonLevel; }
constexpr bool isEquality(Op op) { return op == Op::Equal || op == Op::NotEqual; }
constexpr bool isOrdering(Op op) {
  return op == Op::Min || op == Op::Max || (isComparison(op) && !isEquality(op));
}
constexpr bool isDivision(Op op) { return op == Op::Divide || op == Op::Remainder; }
constexpr bool isLogical(Op op) {
  return op == Op::Not || op == Op::LogicalAnd || op == Op::LogicalOr;
}

/// A node over `operands`, which are moved in: a braced list would copy whole trees.
template <typename... Operands>
Expr makeExpr(Expr::Kind kind, SourceRange range, Operands... operands) {
  Expr expr{.kind = kind, .range = range};
  expr.operands.reserve(sizeof...(operands));
  (expr.operands.push_back(std::move(operands)), ...);
  return expr;
}

/// Makes a checked expression the one operand of a new node.
inline void wrap(Expr &expr, Expr::Kind kind, const Type *type) {
  const SourceRange range = expr.range;
  expr = makeExpr(kind, range, std::move(expr));
  expr.type = type;
}

template <typename... Exprs>
Stmt makeStmt(Stmt::Kind kind, SourceRange range, Exprs... exprs) {
  Stmt stmt{.kind = kind, .range = range};
  (stmt.exprs.push_back(std::move(exprs)), ...);
  return stmt;
}

/// A checked use of one of a function's variables.
inline Expr variableExpr(const Function &function, uint32_t number, SourceRange range) {
  const Variable &variable = function.variables[number];
  return {.kind = Expr::Kind::Variable,
          .range = range,
          .name = variable.name.text,
          .type = variable.type,
          .number = number};
}

/// What is left of `part` without its elements and fields.
inline const Expr &rootOf(const Expr &part) {
  const Expr *root = &part;
  while (root->kind == Expr::Kind::Element || root->kind == Expr::Kind::Field)
    root = &root->operands[0];
  return *root;
}

inline bool isZeroConstant(const Expr &expr) {
  return expr.kind == Expr::Kind::Constant && expr.value.isZero();
}

} // namespace wavegate::frontend
