#include "compiler/frontend/scope.h"

namespace wavegate::frontend {

void FileScope::defineConstant(const Name &name, Value value, Reporter &reporter) {
  if (const auto *earlier = values.findInFileOf(name)) {
    const Expr &before = earlier->meaning.expr;
    const Expr &after = value.expr;
    const bool isSame = before.table == after.table && before.size == after.size &&
                        before.value.getBitWidth() == after.value.getBitWidth() &&
                        before.value == after.value;
    if (!isSame && before.type != nullptr && after.type != nullptr)
      reporter.unlessFairplay(name.range, messages::kReplaced, name.text);
  }
  values.define(name, clock, std::move(value), reporter);
}

void Scope::define(const Name &name, Value value) {
  const auto [entry, added] =
      blocks_.back().emplace(name.text, Local{name.range, std::move(value)});
  if (!added)
    reporter_.redefined(name, entry->second.range);
  else if (hiderOf(name.text, entry->second) != nullptr)
    reporter_.unlessFairplay(name.range, messages::kHiddenVariable, name.text);
}

void Scope::defineMember(const Name &name, Value value) {
  // An instance of a generic function is checked out of turn, and must leave the file as it is.
  if (time_ == kLatest)
    file_.defineConstant(name, std::move(value), reporter_);
  else
    blocks_.back().insert_or_assign(name.text, Local{name.range, std::move(value)});
}

const Value *Scope::find(const std::string &name) const {
  const Local *local = findLocal(name);
  const auto *hider = local != nullptr ? hiderOf(name, *local) : nullptr;
  return hider != nullptr ? &hider->meaning : findUnhidden(name);
}

const Value *Scope::findUnhidden(const std::string &name) const {
  if (const Local *local = findLocal(name))
    return &local->value;
  const auto *global = file_.values.find(name, time_);
  return global != nullptr ? &global->meaning : nullptr;
}

std::vector<std::string> Scope::valueNames() const {
  std::vector<std::string> names = file_.values.all(time_);
  for (const auto &block : blocks_)
    for (const auto &[name, local] : block)
      names.push_back(name);
  return names;
}

const Scope::Local *Scope::findLocal(const std::string &name) const {
  for (size_t i = blocks_.size(); i-- > 0;)
    if (const auto local = blocks_[i].find(name); local != blocks_[i].end())
      return &local->second;
  return nullptr;
}

// Fairplay has neither tables nor imports, so its rule need not reach them.
const Names<Value>::Definition *Scope::hiderOf(const std::string &name, const Local &local) const {
  const auto *global = local.value.hidable ? file_.values.find(name, time_) : nullptr;
  const bool hides = global != nullptr && global->meaning.expr.kind != Expr::Kind::Table &&
                     global->name.range.source == local.range.source;
  return hides ? global : nullptr;
}

} // namespace wavegate::frontend
