// Lowering runs the program on symbolic values: calls are expanded, loops unrolled, and both sides
// of a secret branch taken. A grid stays rolled: each class of its slots is run once.
#pragma once

#include "compiler/lowering/memory.h"

namespace wavegate::lowering {

using frontend::Expr;
using frontend::Stmt;

/// One call of a function.
struct Frame {
  const frontend::Function *function;
  std::vector<Place> variables;
  std::vector<size_t> grids; ///< The latest run of each of its grids, in Unit::grids.
};

/// What the lowering of one program shares.
struct Context {
  const frontend::Program &program;
  frontend::Diagnostics &diagnostics;
  grid::Unit &unit;
  const Type *input;
  int64_t steps = 0;
};

/// Thrown by the code of a class that meets an affine condition which holds in only a part of it.
struct Split {
  grid::Region holds;
};

/// The class that is being lowered.
struct SlotState {
  size_t grid;
  Captures &captures;
  bool maySplit;
  std::vector<grid::Dependence> dependences;
};

/// Lowers statements and expressions into one function.
class Lowerer {
public:
  /// `slot` is null for the entry function.
  Lowerer(Context &context, Body &body, SlotState *slot);

  void lowerEntry();

private:
  using Code = llvm::function_ref<void()>;

  // statements.cpp
  [[noreturn]] void reject(frontend::SourceRange where, std::string_view message,
                           std::string_view remedy);
  void requirePublic(Value *value, const Expr &expr, std::string_view what,
                     std::string_view remedy);
  void run(const Stmt &stmt);
  void runUnchecked(const Stmt &stmt);
  void assign(const Place &target, const Expr &source);
  void runLoop(const Stmt &loop);
  [[nodiscard]] Frame makeFrame(const frontend::Function &function);
  Place call(const Expr &expr);
  void runCircuit(const Frame &callee);
  /// Runs whichever of the two can be reached, and returns the condition, as a constant if that
  /// is only one of them.
  Value *branch(Value *condition, Code ifTrue, Code ifFalse);

  // expressions.cpp
  /// Bits beyond the low `used` may be wrong.
  Value *scalar(const Expr &expr, unsigned used = kAllBits);
  Value *condition(const Expr &expr) { return integers_.truth(scalar(expr)); }
  Value *operation(const Expr &expr, unsigned used);
  Value *choose(const Expr &test, llvm::function_ref<Value *()> ifTrue,
                llvm::function_ref<Value *()> ifFalse);
  Value *compareCells(const Place &a, const Place &b);
  Value *pack(const Place &whole, int64_t firstCell, int64_t count, bool isSigned);
  Place place(const Expr &expr);
  Place unpack(const Expr &expr);

  // grids.cpp
  void runGrid(const frontend::Grid &source, uint32_t number);
  void declareGrid(const frontend::Grid &source, grid::Grid &grid);
  void lowerClasses(uint32_t number, const grid::Region &positions);
  std::string lowerClass(const frontend::Grid &source, uint32_t number, Frame &frame);
  void runSlots(const frontend::Grid &source, size_t first, std::string &name);
  Place readGrid(const Expr &expr);

  Context &context_;
  Body &body_;
  Integers &integers_;
  SlotState *slot_;
  Memory memory_;
  Frame *frame_ = nullptr;
};

} // namespace wavegate::lowering
