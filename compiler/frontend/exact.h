#pragma once

// Exact integers: signed APInts in the fewest bits that hold them.

#include "compiler/frontend/ast.h"

namespace wavegate::frontend {

[[nodiscard]] llvm::APInt exactOf(int64_t value);

/// `digits` is decimal, or hexadecimal after "0x".
[[nodiscard]] llvm::APInt parseExact(std::string_view digits);

[[nodiscard]] llvm::APInt powerOfTen(uint32_t exponent);

/// A Fraction for text such as "0.05" or "5e-8", unless that is malformed or past plan::kMaxPlaces.
[[nodiscard]] std::optional<Expr> parseFraction(std::string_view text);

/// For a message: decimal, or just its width if that is great.
[[nodiscard]] std::string formatExact(const llvm::APInt &value);

/// The value that a scalar of `type` holds once `bits` is stored in it.
[[nodiscard]] llvm::APInt wrapExact(const llvm::APInt &bits, const Type &type);

[[nodiscard]] bool fitsIn(const llvm::APInt &value, const Type &type);

/// `op` on one operand, or on two.
[[nodiscard]] llvm::APInt applyExact(Op op, const llvm::APInt &operand);
[[nodiscard]] llvm::APInt applyExact(Op op, const llvm::APInt &left, const llvm::APInt &right);

} // namespace wavegate::frontend
