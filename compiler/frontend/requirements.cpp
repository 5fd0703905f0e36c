#include "compiler/frontend/requirements.h"

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"

#include <fmt/format.h>

namespace wavegate::frontend {
namespace {

/// Rejects an expression that is not made of constants and sizes.
bool hasSymbolicSize(const Expr &expr, Folder &folder) {
  using Kind = Expr::Kind;
  if (expr.kind == Kind::Variable || expr.kind == Kind::GridIndex || expr.kind == Kind::GridRead ||
      expr.kind == Kind::Call)
    folder.rejectVariable(expr);
  bool found = expr.kind == Kind::Size;
  for (const Expr &operand : expr.operands)
    found |= hasSymbolicSize(operand, folder);
  return found;
}

/// Adds "K=50" for each constant that is named, once.
void appendNamedValues(const Expr &expr, std::vector<std::string> &values) {
  if (expr.kind == Expr::Kind::Constant && !expr.name.empty() && expr.name != "true" &&
      expr.name != "false") {
    const bool isTruth = expr.type->kind == Type::Kind::Boolean;
    std::string value =
        fmt::format("{}={}", expr.name,
                    isTruth ? fmt::to_string(!expr.value.isZero()) : formatExact(expr.value));
    if (std::ranges::count(values, value) == 0)
      values.push_back(std::move(value));
  }
  for (const Expr &operand : expr.operands)
    appendNamedValues(operand, values);
}

/// Empty if it names no constant.
std::string namedValues(const Stmt &requirement, std::string_view before, std::string_view after) {
  std::vector<std::string> values;
  appendNamedValues(requirement.exprs[0], values);
  return values.empty() ? "" : fmt::format("{}{}{}", before, fmt::join(values, ", "), after);
}

} // namespace

std::optional<bool> Checker::requirement(Expr &condition) {
  checkCondition(condition);
  Folder folder(context_, "a requirement");
  if (hasSymbolicSize(condition, folder))
    return std::nullopt;
  return !folder.fixed(condition).isZero();
}

std::string describeRequirement(const Stmt &requirement) {
  return requirement.text + namedValues(requirement, " (", ")");
}

Diagnostics &reportUnmet(const Stmt &requirement, Reporter &reporter) {
  return reporter.error(requirement.exprs[0].range, messages::kUnmet, requirement.text,
                        namedValues(requirement, ", but here ", ""), option("defines"));
}

} // namespace wavegate::frontend
