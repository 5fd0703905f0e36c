#pragma once

// Evaluates checked expressions where the language demands a constant. All other expressions stay
// as written, so that the reference interpreter computes them for itself.

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

/// A Constant, or a Size if `value` is not constant.
[[nodiscard]] Expr affineExpr(const plan::Affine &value, TypeArena &types);

/// `a op b`, or `op a` for a prefix, if that is affine. Fails with an Error on overflow.
[[nodiscard]] std::optional<plan::Affine> applyAffine(Op op, const plan::Affine &a,
                                                      const plan::Affine &b);

/// Every function throws Rejected, once it has reported why an expression will not do.
class Folder {
public:
  /// `what` is the role of the expressions, for messages: "a width".
  Folder(Context &context, std::string_view what) : context_(context), what_(what) {}

  /// A scalar, as a Constant or a Size with no type.
  Expr scalar(const Expr &expr);
  /// A scalar that depends on no symbolic size.
  llvm::APInt fixed(const Expr &expr) { return valueOf(scalar(expr), expr.range); }
  /// A scalar within kMaxExtent at all sizes.
  plan::Affine extent(const Expr &expr);
  /// The cells of an array or struct.
  std::vector<llvm::APInt> cells(const Expr &expr);

  [[noreturn]] void rejectSymbolic(const plan::Affine &value, SourceRange range);
  [[noreturn]] void rejectVariable(const Expr &expr);

private:
  Expr scalar(const Expr &expr, bool counts);
  /// The first cell of a table or of a part of one; null where all are zero.
  const llvm::APInt *locate(const Expr &expr);
  llvm::APInt packed(const Expr &aggregate);
  Expr operation(const Expr &expr);
  Expr symbolicOperation(const Expr &expr, const Expr &left, const Expr &right);
  llvm::APInt valueOf(const Expr &folded, SourceRange range);
  plan::Affine affineOf(const Expr &folded, SourceRange range);
  [[noreturn]] void rejectLarge(SourceRange range);

  Context &context_;
  std::string_view what_;
  bool counts_ = true; ///< False in an operand that a condition passes over.
};

} // namespace wavegate::frontend
