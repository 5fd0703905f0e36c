#pragma once

// What names mean, in a file and inside a function.

#include "compiler/frontend/module.h"

#include <algorithm>
#include <map>
#include <variant>

namespace wavegate::frontend {

struct FileScope;

/// Later than every definition.
constexpr size_t kLatest = SIZE_MAX;

struct Value {
  /// A Constant, Size, Table, Variable or GridIndex, or a GridRead for the name of a grid. It has
  /// no type if its declaration was rejected.
  Expr expr;
  bool sized = false;   ///< It derives from a size, fixed or not.
  bool hidable = false; ///< A variable that Fairplay's rule lets a constant of the file hide.
};

/// What a call gives a generic parameter: a width or length, or a whole type.
using Generic = std::variant<plan::Affine, const Type *>;

struct Callable {
  const Function *syntax = nullptr; ///< Null if the declaration was rejected.
  FileScope *file = nullptr;
  size_t time = 0; ///< A generic function is checked later, but sees names as they were then.
  /// By the values of the generic parameters, if any. Null for one that was rejected.
  std::map<std::vector<Generic>, const Function *> instances;
};

/// One name space of a file, with its history, since a file may define a name again.
template <typename Meaning>
class Names {
public:
  struct Definition {
    Name name;
    size_t time = 0;
    Meaning meaning;
    bool isStandard = false; ///< It gives way to a user's, so that the library can grow.
  };

  explicit Names(const Module &file) : isStandard_(file.isStandard) {}

  /// The last definition before `time`, or null.
  [[nodiscard]] const Definition *find(const std::string &name, size_t time) const {
    const auto history = histories_.find(name);
    if (history == histories_.end())
      return nullptr;
    const auto later = std::ranges::lower_bound(history->second, time, {}, &Definition::time);
    return later == history->second.begin() ? nullptr : &*std::prev(later);
  }

  /// The definition that `name` would replace in its own file, or null.
  [[nodiscard]] const Definition *findInFileOf(const Name &name) const {
    const Definition *earlier = find(name.text, kLatest);
    return earlier != nullptr && earlier->name.range.source == name.range.source ? earlier
                                                                                 : nullptr;
  }

  [[nodiscard]] std::vector<std::string> all(size_t time) const {
    std::vector<std::string> names;
    for (const auto &[name, history] : histories_)
      if (history.front().time < time)
        names.push_back(name);
    return names;
  }

  /// Reports a name that another file has defined.
  void define(const Name &name, size_t time, Meaning meaning, Reporter &reporter) {
    add({name, time, std::move(meaning), isStandard_}, reporter);
  }

  void import(const Names &other, size_t time, Reporter &reporter) {
    for (const auto &[name, history] : other.histories_) {
      const Definition *earlier = find(name, kLatest);
      if (earlier == nullptr || earlier->name.range != history.back().name.range)
        add({history.back().name, time, history.back().meaning, history.back().isStandard},
            reporter);
    }
  }

private:
  void add(Definition added, Reporter &reporter) {
    const Definition *earlier = find(added.name.text, kLatest);
    if (earlier != nullptr && added.isStandard && !earlier->isStandard)
      return;
    if (earlier != nullptr && earlier->name.range.source != added.name.range.source &&
        earlier->isStandard == added.isStandard)
      reporter.redefined(added.name, earlier->name.range, messages::kRedefinesImport);
    histories_[added.name.text].push_back(std::move(added));
  }

  bool isStandard_;
  std::map<std::string, std::vector<Definition>> histories_;
};

/// A file sees its own names and those of its imports, and never those of a file that imports it.
struct FileScope {
  const Module *module = nullptr;
  size_t clock = 0; ///< The number of the declaration being checked.
  Names<Value> values{*module};
  Names<const Type *> types{*module}; ///< Null for a type that was rejected.
  Names<Callable *> functions{*module};

  /// Reports one that replaces another value of this file.
  void defineConstant(const Name &name, Value value, Reporter &reporter);
};

/// The blocks of a function, on top of its file as that stood at some time.
class Scope {
public:
  Scope(FileScope &file, size_t time, Reporter &reporter)
      : file_(file), time_(time), reporter_(reporter), blocks_(1) {}

  [[nodiscard]] FileScope &file() const { return file_; }
  [[nodiscard]] size_t time() const { return time_; }

  void enterBlock() { blocks_.emplace_back(); }
  void leaveBlock() { blocks_.pop_back(); }

  /// Defines a name in the innermost block, and reports one that is there already.
  void define(const Name &name, Value value);
  /// Enum members belong to the file, wherever their type is written.
  void defineMember(const Name &name, Value value);

  /// What reading `name` gives, or null.
  [[nodiscard]] const Value *find(const std::string &name) const;
  /// As find(), but no constant hides a variable.
  [[nodiscard]] const Value *findUnhidden(const std::string &name) const;
  [[nodiscard]] std::vector<std::string> valueNames() const;

private:
  struct Local {
    SourceRange range;
    Value value;
  };

  [[nodiscard]] const Local *findLocal(const std::string &name) const;
  [[nodiscard]] const Names<Value>::Definition *hiderOf(const std::string &name,
                                                        const Local &local) const;

  FileScope &file_;
  size_t time_;
  Reporter &reporter_;
  std::vector<std::map<std::string, Local>> blocks_;
};

} // namespace wavegate::frontend
