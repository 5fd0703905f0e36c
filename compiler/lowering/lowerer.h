// Lowering runs the program on symbolic values: calls are expanded, short loops unrolled, and both
// sides of a secret branch taken. A grid stays rolled: each class of its slots is run once. So does
// a long loop, which becomes grids.
#pragma once

#include "compiler/analysis/analysis.h"
#include "compiler/analysis/search.h"
#include "compiler/lowering/live_variables.h"
#include "compiler/lowering/lower.h"
#include "compiler/lowering/memory.h"
#include "compiler/lowering/nest_history.h"
#include "compiler/lowering/projection.h"
#include "compiler/lowering/uses.h"

namespace wavegate::lowering {

using frontend::Expr;
using frontend::Stmt;
using Values = std::vector<Value *>;

class LoopNest;
struct LoopBody;
struct KnownFlows;

/// One call of a function.
struct Frame {
  const frontend::Function *function;
  std::vector<Place> variables;    ///< The function's, and then any that a reduction is using.
  std::vector<size_t> grids;       ///< The latest run of each of its grids, in Unit::grids.
  const Expr *firstCall = nullptr; ///< The call in the entry function that led here.
  bool takesPublicWire = false; ///< A slot has given it an argument that comes from a public wire.
  unsigned firstIndex = 0; ///< How many rolled loops lie around the grid whose slot is running.
  /// A grid whose slots run as a loop, and the first of the variables that hold its previous wires.
  std::optional<std::pair<uint32_t, uint32_t>> chain;
  Value *chainStart = nullptr; ///< Its index, while its first slot runs in the entry function.
};

/// Positions of a grid at which some wires are public. Those are never stored: each reader works
/// them out for itself.
struct PublicPart {
  grid::Region region;
  std::vector<plan::Piece> pieces; ///< The region, given the grid's domain.
  Values values; ///< For each of the grid's wires, or null. They take its indices.
};

/// `from to to`, in a `for`, a grid's dimension or a reduction.
struct WrittenRange {
  const Expr *from = nullptr;
  const Expr *to = nullptr;
  const Expr *counter = nullptr; ///< Of a `for`.
  bool isReversed = false;       ///< It is written as `to downto from`.
};

/// What the runs of a range have shown of the way in which it is meant to count.
struct Direction {
  WrittenRange range;
  bool countsUp = false;
  int64_t fall = 0;    ///< An end this far below the start looks like counting down.
  int64_t rise = 0;    ///< One this far above it shows that the range counts up.
  std::string example; ///< Of such a fall.
};

/// What the lowering of one program shares.
struct Context {
  const frontend::Program &program;
  const grid::LoopAdvice &advice;
  frontend::Diagnostics &diagnostics;
  grid::Unit &unit;
  const Type *input;
  const Probe *probe;
  frontend::Rolling rolling;
  grid::Region allowed;                ///< Where the affine requirements of the whole program hold.
  int64_t operations = 0;              ///< Toward kMaxUnrolled.
  const Stmt *outermostLoop = nullptr; ///< Of those that are running.
  Projection projection;
  size_t rolledLoops = 0;
  std::map<size_t, std::vector<PublicPart>> publicParts; ///< By grid.
  std::map<size_t, Values> chainEnds;                    ///< By grid: what runChain() has given.
  std::map<const Stmt *, llvm::SetVector<uint32_t>> assigned;
  std::map<const plan::Plan *, plan::Circuit> flattened; ///< By Function::circuitPlan.
  frontend::TypeArena types;                             ///< For variables that reductions add.
  /// By the range's start and its Frame::firstCall.
  llvm::MapVector<std::pair<const Expr *, const Expr *>, Direction> directions;
  Lowerer *entry = nullptr;
  frontend::SourceRange statement; ///< The latest that has begun.
  bool hasGrids = false;           ///< Of the program's own, so far.

  // For loops outside slots.
  std::vector<std::shared_ptr<LoopNest>> nests; ///< Arrays that they leave still refer to them.
  std::map<const void *, LoopHistory> loopHistories; ///< By Loop::source.
  size_t nestsOfCalls = 0;
  std::map<const frontend::Function *, CallHistory> callHistories;
  std::map<const frontend::Function *, LiveVariables> liveVariables;
  bool shiftsArrays = false; ///< The reads of some loop can share a barrel shift.
  std::shared_ptr<KnownFlows> knownFlows;
  double unrolledGates = 0;                  ///< Of the nests that were too small to roll.
  std::map<size_t, Parties> partiesOfStores; ///< Of those that hold variables.
  llvm::DenseMap<const Value *, Parties> partiesOfValues{0}; ///< Of the entry function.
  const llvm::Instruction *lastWithParties = nullptr;
};

/// Thrown by the code of a class that meets an affine condition which holds in only a part of it.
struct Split {
  grid::Region holds;
};

/// Thrown where a loop turns out to need unrolling, as when its variables must be public.
struct CannotRoll {
  std::string reason;
  const LoopBody *culprit = nullptr; ///< In a nest, the loop that is at fault.
};

/// Thrown where a value must be public, but a loop that was rolled has put it in a store.
struct NeedsUnrolling {};

/// The class that is being lowered, or the body of a loop in a nest.
struct SlotState {
  size_t grid = 0;
  size_t top = 0; ///< That grid, or if it is a loop's, the grid whose slot has the loop.
  Captures *captures;
  const frontend::Function *owner = nullptr; ///< The function that has the grid.
  bool maySplit = true;
  bool splitsAtPublicParts = true;
  bool isTrial = false; ///< It is lowered to be looked at, so it reports nothing.
  bool isRepeat =
      false; ///< Its indices have been checked, and may be wrong where nothing uses them.
  std::vector<grid::Dependence> dependences;
  LoopBody *loop = nullptr; ///< If set, there is no grid yet.
};

/// A `for`, or one dimension of a reduction in a slot.
struct Loop {
  Value *low;
  Value *high;
  frontend::SourceRange where;
  const void *source;
  /// Runs the body for one number, perhaps in another function.
  llvm::function_ref<void(Lowerer &, Value *number)> pass;
  bool mayRoll = true;
  std::vector<uint32_t> carried; ///< The variables that the body assigns, and that outlive a pass.
  std::vector<uint32_t> local;   ///< Others that it assigns without declaring them.
  const Stmt *statement = nullptr; ///< Of a `for`.
  bool hasEveryPass = true;        ///< Otherwise `pass` runs the body for only some numbers.
  bool mustFold = false;           ///< It is rolled only if no pass waits for another.
  bool isOverCells = false;        ///< It stands for work on a whole array.
  uint64_t earlierCalls = 0;       ///< Of a function whose body is its one pass.

  [[nodiscard]] bool isCall() const { return earlierCalls > 0; }
};

/// Lowers statements and expressions into one function.
class Lowerer {
public:
  using Code = llvm::function_ref<void()>;

  /// `slot` is null for the entry function.
  Lowerer(Context &context, Body &body, SlotState *slot, Frame *frame = nullptr);

  void lowerEntry();

  // What the builders of grids, loops and reductions work with.
  [[nodiscard]] Context &context() const { return context_; }
  [[nodiscard]] Body &body() const { return body_; }
  [[nodiscard]] Integers &integers() const { return integers_; }
  [[nodiscard]] Memory &memory() { return memory_; }
  [[nodiscard]] Frame &frame() const { return *frame_; }
  [[nodiscard]] SlotState *slot() const { return slot_; }
  /// Set while a nest is traced.
  [[nodiscard]] LoopBody *loopBody() const { return slot_ == nullptr ? nullptr : slot_->loop; }
  /// The open branches, and which side of each is running.
  [[nodiscard]] std::span<const std::pair<Value *, bool>> path() const { return path_; }
  /// A value or a place of this function, or of one around it. One subscript may be left as it is.
  Value *import(Value *value, const Body &from);
  Place import(Place place, const Body &from, std::optional<size_t> except = {});

  // statements.cpp
  [[noreturn]] void reject(frontend::SourceRange where, std::string_view message,
                           std::string_view remedy);
  void requirePublic(Value *value, const Expr &expr, std::string_view what,
                     std::string_view remedy);

  // branches.cpp
  /// Runs whichever of the two can be reached, and returns the condition, as a constant if that
  /// is only one of them.
  Value *branch(Value *condition, Code ifTrue, Code ifFalse);
  /// Whether the class lies in `part`. If only some of it does, it is split.
  [[nodiscard]] bool isIn(const grid::Region &part) const;
  /// A public value as an affine one, for which the class may be split.
  std::optional<plan::Affine> affineOf(Value *value);
  /// A public value, made affine if it can be.
  Value *simplifiedIndex(Value *value);
  /// As Integers::merge(), but it loses no value that may have to fit its type.
  Value *merge(Value *condition, Value *ifTrue, Value *ifFalse, Value *before, const Type &type);

  // free_choices.cpp
  Value *selectFreely(Value *condition, Value *ifTrue, Value *ifFalse);
  /// Null if a side that can be reached gives null.
  Value *chooseFreely(Value *condition, llvm::function_ref<Value *()> ifTrue,
                      llvm::function_ref<Value *()> ifFalse);

  // requirements.cpp
  /// The public conditions around the code that is running.
  Value *reachedIf() { return mishapIf(integers_.constant(-1)).condition; }

  // loops.cpp
  /// Returns whether the loop was rolled, which leaves its local variables as they were.
  bool repeat(const Loop &loop);
  void unroll(const Loop &loop);
  /// Whether loops may stay rolled here, as nests.
  [[nodiscard]] bool nestsMayRoll() const;
  /// The fewest passes of a loop of fixed length that may stay rolled here.
  [[nodiscard]] int64_t leastRolledPasses() const;
  /// For `inspect`, and for a program that then unrolls too far.
  void noteUnrolled(const Loop &loop, const std::string &reason);

  // direction.cpp
  /// Refuses a range that plainly counts down, and notes the ends of any other.
  void noteDirection(const WrittenRange &range, Value *low, Value *high);

  // expressions.cpp
  /// Bits beyond the low `used` may be wrong.
  Value *scalar(const Expr &expr, unsigned used = kAllBits);
  Value *compareCells(const Place &a, const Place &b);

  // narrowing.cpp
  /// The low bits of `value`, noted so that the analysis can refuse the program if others are lost.
  Value *narrow(Value *value, const Type &type, frontend::SourceRange where);

  // grids.cpp
  /// Leaves the wires in their variables, and returns the name of the slot that the class runs.
  std::string runSlot(uint32_t number);
  /// Returns that name, and the values of the wires.
  std::pair<std::string, Values> lowerSlot(uint32_t number);

  // grid_reads.cpp
  /// Of a GridRead: its grid, and the numbers of its cells among that grid's wires.
  [[nodiscard]] size_t gridOf(const Expr &read) const { return frame_->grids[read.grid]; }
  [[nodiscard]] std::vector<size_t> cellsOf(const Expr &read) const;
  /// A public one is made affine if it can be.
  Value *gridIndex(const Expr &index, bool mayBeSecret);
  void requireInside(size_t number, const Values &position, frontend::SourceRange where);
  Values readWires(size_t grid, std::span<const size_t> cells, const Values &position,
                   frontend::SourceRange where, size_t firstPart = 0);
  /// In the entry function, what comes from a wire is secret even if the compiler knows it, since
  /// a secret index may lie outside a grid and a public one may not.
  Value *veiled(Value *value);
  /// Where the wire is not public.
  Value *readStored(size_t store, Values position, frontend::SourceRange where);

private:
  /// What is publicly known wherever one side of a branch runs.
  struct Side {
    Value *guard;
    std::optional<grid::Region> region; ///< Where the guard holds, if it is affine.
  };

  /// Where something happens that must not: at the points of `region` where `condition` is true.
  struct Mishap {
    grid::Region region;
    Value *condition; ///< Public.
  };

  /// A public index that may lie outside its array, or a public divisor that may be zero.
  struct Stray {
    const Expr *element; ///< Or the division.
    Value *index;
    Mishap mishap;
  };

  // branches.cpp
  static constexpr unsigned kMaxConditionDepth = 6;
  Value *impliedBy(Value *condition, bool truth, unsigned depth = kMaxConditionDepth);
  Side sideOf(Value *condition, bool truth);
  void runSide(const Side &side, Code code);

  // statements.cpp
  /// 0 in an imported file, whose code counts at the line that calls it.
  [[nodiscard]] uint32_t lineOf(frontend::SourceRange where) const;
  void run(const Stmt &stmt);
  /// These throw TooLong once the operations pass kMaxUnrolled, or are sure to.
  void spend(int64_t operations);
  void spendOn(const Expr &expr);
  void expect(double operations) const;
  void runUnchecked(const Stmt &stmt);
  void runAssignment(const Expr &target, const Expr &source);
  bool addAtSecret(const Place &place, const Expr &target, const Expr &source);
  void assign(const Place &target, const Expr &source);
  const llvm::SetVector<uint32_t> &assignedBy(const Stmt &stmt);

  // calls.cpp
  [[nodiscard]] Frame makeFrame(const frontend::Function &function);
  Place call(const Expr &expr);
  void runCallee();
  [[nodiscard]] bool hasPublicCell(const Place &variable) const;
  void runCircuit(const Frame &callee);

  // requirements.cpp
  /// An example is mostly found at once. A long search is one for a proof, which is not needed.
  static constexpr int64_t kExampleBudget = int64_t{1} << 20;
  void runRequirement(const Stmt &stmt);
  /// A mishap in the code that is running, wherever the public conditions let that run.
  Mishap mishapIf(Value *condition);
  /// An example, at the largest sizes if there is one there.
  grid::Finding exampleOf(Mishap &mishap, int64_t budget);
  /// An example, unless there is none or the plan can refuse the sizes at which there is one.
  std::optional<std::vector<int64_t>> ruleOut(Mishap mishap, const std::string &requirement);
  /// " at d[3][4] when N = 5", or less.
  [[nodiscard]] std::string describe(std::span<const int64_t> point) const;
  [[nodiscard]] int64_t valueAt(const Value *value, std::span<const int64_t> point) const;
  [[nodiscard]] grid::Region allowedSizes() const;
  /// Whether `region` has a point at the sizes of a run.
  Value *hasPointsIn(const grid::Region &region);
  /// A trace takes what comes from other passes for secret. If a condition around the code may be
  /// public after all, only unrolling can tell whether the code is at fault.
  void doubtTrace(std::string_view fault);
  /// Ends the compilation, after an error about the code that is running.
  [[noreturn]] void stopWithCaller();

  // indices.cpp
  [[nodiscard]] bool refusesTraps() const;
  /// Whether traps are refused, and this is no probe.
  [[nodiscard]] bool checksIndices() const;
  /// Notes a public index that may be out of range, for refuseStrays().
  void noteIndex(const Expr &element, Value *index);
  void noteDivisor(const Expr &division, Value *divisor);
  /// `&` and `|` need no operand that the other one overrules. Each has its strays from that index.
  void excuseStrays(const Expr &expr, std::array<size_t, 2> firsts,
                    std::array<Value *, 2> operands);
  void refuseStrays(size_t first);
  void checkCounter(const Loop &loop, const Type &type);

  // direction.cpp
  /// Once all code has run: the ranges that have fallen, and never counted up.
  void refuseDirections();
  [[noreturn]] void refuseDirection(const WrittenRange &range, const Expr *call,
                                    std::string example);

  // narrowing.cpp
  /// The value of `expr` as it is stored in `type`.
  Value *stored(const Expr &expr, const Type &type, frontend::SourceRange where);
  /// Computes the value of `expr`, for a store in `type`.
  grid::Narrowing narrowingOf(const Expr &expr, const Type &type, frontend::SourceRange where);
  Value *narrow(grid::Narrowing narrowing);
  /// Notes the cells whose sign a copy changes.
  void narrowCells(const Place &source, const Place &copy, frontend::SourceRange where);
  /// Leaves it to the analysis, with the conditions under which the code runs.
  void note(grid::Narrowing narrowing);
  /// Whether a public value does not fit a type.
  Value *liesOutside(Value *value, int64_t bits, bool isSigned);
  void checkPublic(const grid::Narrowing &narrowing);
  Value *probed(const grid::Narrowing &narrowing);
  [[nodiscard]] grid::Narrowing::Concern concernHere() const;
  [[nodiscard]] bool watchesWraps() const;
  [[nodiscard]] bool mayReadWires() const;
  /// Whether the class is one of the terms of a loop that finds a least or greatest value.
  [[nodiscard]] bool isExtremeTerm() const;

  // loops.cpp
  void runLoop(const Stmt &stmt);

  // expressions.cpp
  Value *condition(const Expr &expr) { return integers_.truth(tested(expr)); }
  /// A number that is zero exactly if the expression is.
  Value *tested(const Expr &expr);
  /// The value, except that a left shift goes no further than needed to pass every number of the
  /// width of `other`. That changes no comparison with such a number, and no quotient of one.
  Value *beside(const Expr &expr, Value *other);
  Value *shiftLeft(const Expr &shift, Value *value, Value *amount, unsigned used);
  std::optional<std::pair<Value *, Value *>> operandsBesideShift(const Expr &expr);
  Value *operation(const Expr &expr, unsigned used);
  Value *choose(const Expr &test, llvm::function_ref<Value *()> ifTrue,
                llvm::function_ref<Value *()> ifFalse);
  Value *pack(const Place &whole, int64_t firstCell, int64_t count, bool isSigned);
  Place place(const Expr &expr);
  /// If it `takesBits`, a change of sign is no wrap.
  Place unpack(const Expr &expr, bool takesBits = false);
  void unpack(Value *number, const Place &whole, int64_t firstCell, int64_t count);

  // grids.cpp
  void runGrid(const frontend::Grid &source, uint32_t number);
  void runSlots(const frontend::Grid &source, size_t first, std::string &name);

  // grid_reads.cpp
  Place readGrid(const Expr &expr);
  std::vector<std::optional<plan::Affine>> affineIndices(const Values &position);
  Value *contains(const PublicPart &part, const Values &position);

  Context &context_;
  Body &body_;
  Integers &integers_;
  SlotState *slot_;
  Memory memory_;
  Frame *frame_;
  std::vector<std::pair<Value *, bool>> path_; ///< The open branches, and which side is running.
  std::vector<Stray> strays_;
};

} // namespace wavegate::lowering
