// Each index of an alphabet is traced back to all that its array may be a copy of. Two alphabets
// conflict where their traces meet.
#include "compiler/frontend/operators.h"
#include "compiler/frontend/traps.h"

#include <llvm/ADT/SmallVector.h>

#include <llvm/ADT/STLExtras.h>

namespace wavegate::frontend {
namespace {

/// A part of a value, by the numbers of fields and elements, innermost first.
using Steps = std::vector<int64_t>;
constexpr int64_t kAnyElement = -1;

/// The value of which `part` is a part. It adds the way there to `steps`.
const Expr *wholeOf(const Expr &part, Steps &steps) {
  if (part.kind != Expr::Kind::Element && part.kind != Expr::Kind::Field)
    return &part;
  const Expr &index = part.operands.back();
  steps.push_back(part.kind == Expr::Kind::Field ? int64_t{part.number}
                  : index.kind == Expr::Kind::Constant
                      ? static_cast<int64_t>(index.value.getLimitedValue(kMaxExtent))
                      : kAnyElement);
  return wholeOf(part.operands[0], steps);
}

/// Whether `part` may be `whole`, or lie within it.
bool mayLieIn(const Steps &part, const Steps &whole) {
  return part.size() >= whole.size() &&
         std::equal(whole.rbegin(), whole.rend(), part.rbegin(), [](int64_t a, int64_t b) {
           return a == b || a == kAnyElement || b == kAnyElement;
         });
}

/// A number as it was before it was stored in another type.
const Expr *unconverted(const Expr *number) {
  return number->kind == Expr::Kind::Convert ? unconverted(number->operands.data()) : number;
}

/// Whether both are elements, of any arrays, that one variable picks.
bool haveOneIndex(const Expr &a, const Expr &b) {
  const auto isPicked = [](const Expr &expr) {
    return expr.kind == Expr::Kind::Element && expr.operands[1].kind == Expr::Kind::Variable;
  };
  return isPicked(a) && isPicked(b) && a.operands[1].number == b.operands[1].number;
}

class LetterFlow {
public:
  explicit LetterFlow(Context &context) : context_(context) {}

  void run() {
    for (const Function &function : context_.program.functions) {
      collect(function.body, function);
      for (const Grid &grid : function.grids) {
        for (const Slot &slot : grid.slots) {
          if (slot.when)
            collect(*slot.when, function);
          collect(slot.body, function);
        }
      }
    }
    for (const Trace &trace : numberIndices_)
      for (const Copy &store : lettersIn(*trace.index, *trace.function))
        indices_.push_back({store.value,
                            trace.value,
                            trace.function,
                            {},
                            std::vector(store.call != nullptr ? 1 : 0, store.call)});
    if (!llvm::all_of(comparisons_, [&](const Comparison &each) { return vetComparison(each); }))
      return;
    if (llvm::all_of(indices_, [&](const Trace &trace) {
          return trace.index->type == indices_.front().index->type;
        }))
      return;
    for (const Trace &trace : indices_)
      for (pending_ = {trace}; !pending_.empty();)
        if (!follow(pending_.pop_back_val()))
          return;
  }

private:
  /// Only the innermost calls tell traces apart, which bounds their number.
  static constexpr size_t kCallsKept = 4;

  /// An array that `index` reaches: the part `steps` of `value`.
  struct Trace {
    const Expr *index;
    const Expr *value;
    const Function *function; ///< Which has `value`.
    Steps steps;
    std::vector<const Expr *> calls; ///< Through whose results it came here, the latest first.
  };

  /// The part `steps` of a variable is set to `value`.
  struct Copy {
    const Expr *value;
    const Function *function;
    Steps steps;
    const Expr *call = nullptr; ///< Whose argument it is.
  };

  /// An integer variable against a letter.
  struct Comparison {
    const Expr *number;
    const Expr *letter;
    const Function *function;
  };

  void collect(const Stmt &stmt, const Function &function) {
    if (stmt.kind == Stmt::Kind::Declare && !stmt.exprs.empty())
      addCopy(function.variables[stmt.number], {&stmt.exprs[0], &function});
    if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::For) {
      addStore(stmt.exprs[0], stmt.exprs[1], function);
      addElementCopies(stmt.exprs[0], stmt.exprs[1], function);
    }
    for (const Expr &expr : stmt.exprs)
      collect(expr, function);
    for (const Stmt &inner : stmt.body)
      collect(inner, function);
  }

  void collect(const Expr &expr, const Function &function) {
    if (expr.kind == Expr::Kind::Element && expr.operands[1].type->kind == Type::Kind::Alphabet)
      indices_.push_back({&expr.operands[1], &expr.operands[0], &function});
    else if (expr.kind == Expr::Kind::Element && expr.operands[1].kind == Expr::Kind::Variable)
      numberIndices_.push_back({&expr.operands[1], &expr.operands[0], &function});
    for (size_t i = 0; i < expr.operands.size(); ++i) {
      if (expr.kind == Expr::Kind::Operation && isEquality(expr.op) &&
          expr.operands[i].kind == Expr::Kind::Variable && !isLetter(*expr.operands[i].type) &&
          isLetter(*expr.operands[1 - i].type))
        comparisons_.push_back({&expr.operands[i], &expr.operands[1 - i], &function});
      if (expr.kind == Expr::Kind::Call)
        addCopy(expr.callee->variables[Function::kFirstParameter + i],
                {&expr.operands[i], &function, {}, &expr});
      collect(expr.operands[i], function);
    }
  }

  void addCopy(const Variable &target, Copy copy) {
    if (!copy.value->type->isScalar())
      copies_[&target].push_back(std::move(copy));
    else if (target.type->isScalar())
      numbers_[&target].push_back({unconverted(copy.value), copy.function, {}, copy.call});
  }

  void addStore(const Expr &place, const Expr &value, const Function &function) {
    Steps steps;
    const Variable &target = function.variables[wholeOf(place, steps)->number];
    addCopy(target, {&value, &function, steps});
  }

  /// `m[i] = m[i] + n[i]` keeps the elements of `n` in their places, as `m = n` does.
  void addElementCopies(const Expr &place, const Expr &value, const Function &function) {
    if (haveOneIndex(place, value)) {
      addStore(place.operands[0], value.operands[0], function);
      addElementCopies(place.operands[0], value.operands[0], function);
    } else if (value.kind == Expr::Kind::Operation || value.kind == Expr::Kind::Convert ||
               value.kind == Expr::Kind::Choice) {
      for (const Expr &operand : value.operands)
        addElementCopies(place, operand, function);
    }
  }

  /// The letters that an integer variable stands for: a parameter's call by call, and any other's
  /// if it only ever gets those of one alphabet.
  std::vector<Copy> lettersIn(const Expr &variable, const Function &function) {
    std::vector<Copy> stores = numbers_[&function.variables[variable.number]];
    if (!llvm::all_of(stores, [](const Copy &store) { return store.call != nullptr; })) {
      if (llvm::any_of(stores, [&](const Copy &store) {
            return store.value->type != stores[0].value->type;
          }))
        return {};
      stores = {{stores[0].value, &function}};
    }
    std::erase_if(
        stores, [](const Copy &store) { return store.value->type->kind != Type::Kind::Alphabet; });
    return stores;
  }

  /// Refuses `k == 'A'` where `k` holds a letter's code. False after an error.
  bool vetComparison(const Comparison &comparison) {
    for (const Copy &store : lettersIn(*comparison.number, *comparison.function)) {
      const Type &held = *store.value->type;
      if (const Type &other = *comparison.letter->type; !haveSameCodes(held, other)) {
        context_.reporter
            .error(comparison.letter->range, messages::kMixedLetters, context_.format(held),
                   context_.format(other))
            .note(store.value->range, "the other is stored in a number here");
        return false;
      }
    }
    return true;
  }

  /// Takes one step back. False after an error.
  bool follow(Trace trace) {
    const Expr &whole = *wholeOf(*trace.value, trace.steps);
    const Function &function = *trace.function;
    const auto goOnAt = [&](const Expr &value) {
      trace.value = &value;
      pending_.push_back(trace);
    };
    switch (whole.kind) {
    case Expr::Kind::Variable:
      return reach(&function.variables[whole.number], trace);
    case Expr::Kind::GridRead:
      return reach(&function.variables[function.grids[whole.grid].wires[whole.number]], trace);
    case Expr::Kind::Table:
      trace.calls.clear();
      return reach(whole.table, trace);
    case Expr::Kind::Call:
      trace.calls.insert(trace.calls.begin(), &whole);
      trace.calls.resize(std::min(trace.calls.size(), kCallsKept));
      return reach(&whole.callee->variables[Function::kResult], trace);
    case Expr::Kind::Choice:
      goOnAt(whole.operands[1]);
      goOnAt(whole.operands[2]);
      return true;
    case Expr::Kind::Convert:
      // A copy to another sign, or to a longer array, keeps the elements in their places.
      if (const Expr &bits = whole.operands[0];
          bits.kind == Expr::Kind::Pack && bits.operands[0].type->nodes == whole.type->nodes)
        goOnAt(bits.operands[0]);
      return true;
    default:
      return true;
    }
  }

  /// `holder` is a variable or a table.
  bool reach(const void *holder, const Trace &trace) {
    const Type &letters = *trace.index->type;
    for (const Trace &earlier : reached_[holder]) {
      const Type &others = *earlier.index->type;
      if (&others == &letters && earlier.steps == trace.steps && earlier.calls == trace.calls)
        return true;
      const auto [ours, theirs] = std::ranges::mismatch(trace.calls, earlier.calls);
      if ((ours == trace.calls.end() || theirs == earlier.calls.end()) &&
          earlier.steps.size() == trace.steps.size() && mayLieIn(earlier.steps, trace.steps) &&
          !haveSameCodes(letters, others)) {
        refuseMixedIndices(*trace.index, *earlier.index->type, earlier.index->range, context_);
        return false;
      }
    }
    reached_[holder].push_back(trace);
    for (const Copy &copy : copies_[holder]) {
      const bool leavesCall = copy.call != nullptr && !trace.calls.empty();
      if (mayLieIn(trace.steps, copy.steps) && (!leavesCall || copy.call == trace.calls.front()))
        pending_.push_back({trace.index,
                            copy.value,
                            copy.function,
                            {trace.steps.begin(), trace.steps.end() - std::ssize(copy.steps)},
                            {trace.calls.begin() + (leavesCall ? 1 : 0), trace.calls.end()}});
    }
    return true;
  }

  Context &context_;
  std::vector<Comparison> comparisons_;
  std::vector<Trace> indices_;
  std::vector<Trace> numberIndices_;                      ///< By variables of other types.
  std::map<const Variable *, std::vector<Copy>> numbers_; ///< All that each scalar is set to.
  llvm::SmallVector<Trace, 0> pending_;
  std::map<const void *, std::vector<Copy>> copies_;
  std::map<const void *, std::vector<Trace>> reached_;
};

} // namespace

void vetLetterFlow(Context &context) { LetterFlow(context).run(); }

} // namespace wavegate::frontend
