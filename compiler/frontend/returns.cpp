#include "compiler/frontend/returns.h"

#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

namespace wavegate::frontend {
namespace {

bool mayReturn(const Stmt &stmt) {
  return stmt.returns || std::ranges::any_of(stmt.body, mayReturn);
}

bool mustReturn(const Stmt &stmt) {
  if (stmt.kind == Stmt::Kind::If)
    return stmt.body.size() == 2 && std::ranges::all_of(stmt.body, mustReturn);
  return stmt.kind == Stmt::Kind::Block &&
         (stmt.returns || std::ranges::any_of(stmt.body, mustReturn));
}

Stmt blockOf(Stmt only) {
  Stmt block{.range = only.range};
  block.body.push_back(std::move(only));
  return block;
}

/// The Block whose end is reached exactly if `stmt` ends without returning, or null if there is
/// none. It adds an `else` or a Block where that makes one.
Stmt *soleWayOn(Stmt &stmt) {
  if (stmt.kind == Stmt::Kind::Block)
    return &stmt;
  if (stmt.kind != Stmt::Kind::If || std::ranges::none_of(stmt.body, mustReturn))
    return nullptr;
  if (stmt.body.size() == 1)
    stmt.body.push_back({.range = stmt.range});
  Stmt &other = stmt.body[mustReturn(stmt.body[0]) ? 1 : 0];
  if (other.kind != Stmt::Kind::Block)
    other = blockOf(std::move(other));
  return &other;
}

class ReturnRemover {
public:
  ReturnRemover(Function &function, Context &context) : function_(function), context_(context) {}

  void run() {
    rewrite(function_.body, false);
    if (flag_)
      function_.body.body.insert(
          function_.body.body.begin(),
          {.kind = Stmt::Kind::Declare, .range = function_.body.range, .number = *flag_});
  }

private:
  /// If it `setsFlag`, there is code after `stmt` that only the flag can stop.
  void rewrite(Stmt &stmt, bool setsFlag) {
    if (!mayReturn(stmt))
      return;
    const Nesting nesting(depth_, 1, stmt.range, context_.reporter);
    if (std::exchange(stmt.returns, false)) {
      if (setsFlag)
        stmt.body.push_back(setFlag(stmt.range));
    } else if (stmt.kind == Stmt::Kind::Block) {
      rewriteBlock(stmt.body, setsFlag);
    } else if (stmt.kind == Stmt::Kind::For) {
      rewriteLoop(stmt);
    } else {
      for (Stmt &side : stmt.body)
        rewrite(side, setsFlag);
    }
  }

  void rewriteBlock(std::vector<Stmt> &statements, bool setsFlag) {
    const auto first = std::ranges::find_if(statements, mayReturn);
    std::vector<Stmt> rest(std::make_move_iterator(first + 1),
                           std::make_move_iterator(statements.end()));
    statements.erase(first + 1, statements.end());
    Stmt &last = statements.back();
    if (rest.empty() || mustReturn(last))
      return rewrite(last, setsFlag);
    if (Stmt *way = soleWayOn(last)) {
      std::ranges::move(rest, std::back_inserter(way->body));
      return rewrite(last, setsFlag);
    }
    rewrite(last, true);
    Stmt later{.range = rest.front().range.through(rest.back().range), .body = std::move(rest)};
    rewrite(later, setsFlag);
    statements.push_back(unlessReturned(std::move(later)));
  }

  /// The counter goes on after a return, so that it stays public.
  void rewriteLoop(Stmt &loop) {
    if (const Expr &counter = rootOf(loop.exprs[0]);
        counter.kind == Expr::Kind::Variable && counter.number == Function::kResult)
      context_.reporter.error(loop.exprs[0].range, messages::kReturnPastCounter);
    rewrite(loop.body[0], true);
    loop.body[0] = unlessReturned(std::move(loop.body[0]));
  }

  /// Setting the flag where it is set already lets a public return make it public again, after
  /// returns under secret conditions.
  Stmt unlessReturned(Stmt guarded) {
    Stmt choice = makeStmt(Stmt::Kind::If, guarded.range, flag(guarded.range));
    choice.body.push_back(setFlag(guarded.range));
    choice.body.push_back(std::move(guarded));
    return choice;
  }

  Stmt setFlag(SourceRange range) {
    return makeStmt(
        Stmt::Kind::Assign, range, flag(range),
        Expr{.range = range, .type = context_.program.types.boolean(), .value = exactOf(-1)});
  }

  Expr flag(SourceRange range) {
    if (!flag_) {
      flag_ = function_.variables.size();
      function_.variables.push_back({{"returned", range}, context_.program.types.boolean()});
    }
    return variableExpr(function_, *flag_, range);
  }

  Function &function_;
  Context &context_;
  std::optional<uint32_t> flag_;
  unsigned depth_ = 0;
};

} // namespace

void removeReturns(Function &function, Context &context) { ReturnRemover(function, context).run(); }

} // namespace wavegate::frontend
