#pragma once

#include "compiler/frontend/context.h"
#include "compiler/frontend/scope.h"

namespace wavegate::frontend {

/// Checks one declaration of a file, or one instance of a generic function. Each method annotates
/// its argument in place, and throws Rejected at an error that leaves it unusable.
class Checker {
public:
  /// It sees the names that `file` had before `time`.
  Checker(Context &context, FileScope &file, size_t time)
      : context_(context), reporter_(context.reporter), types_(context.program.types),
        scope_(file, time, context.reporter) {}

  // check_types.cpp
  const Type *resolve(const TypeSyntax &syntax);
  /// The value of `const binding = initializer;`.
  Value constant(const Binding &binding, Expr initializer);

  // requirements.cpp
  /// Checks the condition of a `require`, and tells whether it holds, unless it has symbolic sizes.
  std::optional<bool> requirement(Expr &condition);

  // check_statements.cpp
  /// Adds a checked copy of `syntax` to the program, with these values for its generic
  /// parameters. Errors in the body are reported, but only a bad signature is Rejected.
  const Function *function(const Function &syntax, std::span<const Generic> generics,
                           std::string name);

private:
  // check_types.cpp
  const Type *namedType(const Name &name);
  const Type *predefinedType(const Name &name);
  const Type *integerType(const TypeSyntax &syntax);
  const Type *decimalType(const TypeSyntax &syntax);
  const Type *digestType(const TypeSyntax &syntax);
  const Type *enumType(const TypeSyntax &syntax);
  const Type *alphabetType(const TypeSyntax &syntax);
  const Type *arrayType(const TypeSyntax &syntax);
  const Type *structType(const TypeSyntax &syntax);
  const Type *withinLimits(const Type *type, SourceRange range);
  std::vector<std::string> distinct(const std::vector<Name> &names);
  plan::Affine lengthOf(Expr expr);
  Expr scalarConstant(Expr &initializer, const Type *type);
  Expr table(const Name &name, const Type &type, Expr &initializer);
  void appendCells(Expr &initializer, const Type &type, std::vector<llvm::APInt> &cells);
  void appendText(const Expr &text, const Type &type, std::vector<llvm::APInt> &cells);

  // check_expressions.cpp
  /// If `context` is an alphabet, character literals are its letters.
  void check(Expr &expr, const Type *context = nullptr);
  void checkPeers(std::span<Expr> peers, const Type *context);
  void checkNumber(Expr &expr);
  void checkCondition(Expr &expr);
  void checkStored(Expr &expr, const Type &target);
  void checkName(Expr &expr, const Value *value);
  void checkLetter(Expr &expr, const Type *context);
  void checkSelected(Expr &whole);
  void checkElement(Expr &expr);
  void checkField(Expr &expr);
  bool checkGridRead(Expr &expr);
  void checkOperation(Expr &expr, const Type *context);
  void checkChoice(Expr &expr, const Type *context);
  const Type *resultType(const Expr &operation);
  /// Makes a checked array or struct a number.
  void pack(Expr &expr);
  /// Gives a checked expression the layout of `target`.
  void convert(Expr &expr, const Type &target);
  /// Refuses a missing value or a bounded list as one number, since its flag or length would count.
  void requirePlainParts(const Type &type, SourceRange range);
  void requireNumber(const Type &type, SourceRange range);
  [[noreturn]] void rejectGridUse(const Grid &grid, SourceRange range);

  // check_calls.cpp
  void checkCall(Expr &expr, const Type *context);
  void checkBuiltIn(Expr &expr, Op op, const Type *context);
  [[noreturn]] void rejectCallee(const Expr &call);
  const Function *instance(Callable &callable, const std::vector<Generic> &values,
                           const Expr &call);
  /// The instance of a function of the unseen imports with these widths.
  const Function *libraryFunction(const std::string &name, const std::vector<int64_t> &widths,
                                  SourceRange range);
  std::vector<Generic> inferGenerics(const Function &syntax, Expr &call);

  // check_decimals.cpp
  /// Makes the operands of an Operation or the arms of a Choice whole numbers, and returns the
  /// decimal places of the result, or nothing if it has no Decimal operand.
  std::optional<uint32_t> alignDecimals(Expr &expr);
  /// Makes a checked number the whole number of units that `target` holds of it.
  void toUnits(Expr &expr, const Type &target);
  /// Makes a Decimal or an integer its number of units, times a power of ten.
  void scaleUnits(Expr &expr, uint32_t exponent);
  /// Gives a checked integer a signed type that holds it.
  void giveWidth(Expr &expr);
  uint32_t placesOf(Expr places);
  void requireWhole(const Expr &expr);
  void refuseWholeQuotient(const Expr &expr);
  /// For `round`, `floor` and `truncate`, numbered as the library's modes are.
  void checkRounding(Expr &call, uint32_t mode);

  // check_floats.cpp
  /// Converts checked operands to the widest float among them, and returns that, or null if none.
  const Type *alignFloats(std::span<Expr> operands);
  void checkFloatOperation(Expr &expr, const Type &type);
  /// Returns false, and does nothing, if the call is not of a built-in for floats.
  bool checkFloatCall(Expr &call);
  void toFloat(Expr &expr, const Type &target);
  void roundFloat(Expr &number, uint32_t places, uint32_t mode);
  /// Makes `expr` a call of the unseen imports. The operands have their parameters' layouts.
  void callLibrary(Expr &expr, const std::string &name, const std::vector<int64_t> &widths,
                   std::vector<Expr> operands, const Type *type = nullptr);
  /// A constant, as the narrowest UInt of at least `bits` that holds it.
  Expr unsignedConstant(const llvm::APInt &value, int64_t bits, SourceRange range);

  // check_reductions.cpp
  /// Returns false, and does nothing, if the call is not of a reduction.
  bool checkReduction(Expr &call);
  void checkArrayReduction(Expr &call, bool isNegated);
  void vetReducedType(const Expr &call, const Type &cell, bool isNegated, std::string_view what);
  void checkGridIndex(Expr &index, bool maySpan);
  const Type *positionType(const Expr &read);
  /// Has a position of several indices fill `target` index by index, and not bit by bit.
  void convertPosition(Expr &reduction, const Type &target);

  // check_statements.cpp
  void checkStatements(std::span<Stmt> statements);
  void checkStatement(Stmt &stmt);
  void checkBlock(Stmt &block);
  void checkDeclare(Stmt &stmt);
  void checkConst(Stmt &stmt);
  void checkAssign(Stmt &stmt);
  void checkReturn(Stmt &stmt);
  void checkPlace(Expr &place);
  void checkFor(Stmt &stmt);
  void checkStep(Stmt &loop);
  void checkCounter(Expr &counter);
  void checkGrid(const Stmt &stmt);
  void checkDimension(Dimension &dimension, uint32_t number);
  void checkSlots(Grid &grid);
  /// Null if the type is rejected.
  const Type *tryResolve(const TypeSyntax &syntax);
  uint32_t declare(const Name &name, const Type *type, bool hidable);

  Context &context_;
  Reporter &reporter_;
  TypeArena &types_;
  Scope scope_;
  std::map<std::string, const Type *> typeParameters_;
  Function function_;              ///< The one being checked, if any.
  std::optional<uint32_t> grid_;   ///< The one being checked, if any.
  std::vector<uint32_t> counters_; ///< Of the loops around the statement being checked.
  bool inWhen_ = false;
  const Expr *reduced_ = nullptr; ///< The name of the grid that a reduction is about to read.
  const Expr *negated_ = nullptr; ///< The operand of the latest `-` or `abs`.
  bool sawSize_ = false;          ///< A name that derives from a size has been read.
};

/// Rejects a generic function with a parameter that no call could infer.
void requireInferable(const Function &syntax, Reporter &reporter);

} // namespace wavegate::frontend
