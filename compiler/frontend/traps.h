#pragma once

// Errors for checked expressions that have a meaning, but one that would surprise a reader who
// knows C. None of them leaves the expression unusable.

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

// traps.cpp: numbers and operators.

/// For an Operation or a Choice whose operands are checked and packed.
void vetOperands(const Expr &expr, Context &context);

/// For a scalar whose whole value counts: an index or a bound.
void vetNumber(const Expr &value, Context &context);

/// For a scalar that is tested against zero.
void vetCondition(const Expr &value, Context &context);

/// For a value that is about to be stored as `target`.
void vetStore(const Expr &value, const Type &target, Context &context);

// shape_traps.cpp: arrays, structs and letters.

/// For an Operation or a Choice whose operands are checked, but not yet packed.
void vetWholeOperands(const Expr &expr, const Function &function, Context &context);

/// The part of vetStore() that needs the two to be of one shape.
void vetShapeOfStore(const Expr &value, const Type &target, Context &context);

/// For an Element.
void vetLetterIndex(const Expr &element, Context &context);

[[nodiscard]] bool isLetter(const Type &type);
/// An alphabet that merely adds letters at the end keeps the codes of the others.
[[nodiscard]] bool haveSameCodes(const Type &a, const Type &b);
void refuseMixedIndices(const Expr &index, const Type &others, SourceRange earlier,
                        Context &context);

// letter_flow.cpp

/// For a whole program that has no error: an array that two alphabets index, wherever copies,
/// arguments and results take it, and a letter in an integer that meets one of other codes.
void vetLetterFlow(Context &context);

} // namespace wavegate::frontend
