#pragma once

#include "compiler/frontend/reporter.h"

#include <filesystem>
#include <memory>

namespace wavegate::frontend {

struct Module;

struct Declaration {
  enum class Kind { Const, Type, Function, Import, Circuit, Require, Filling };

  Kind kind = Kind::Const;
  /// For an Import or a Circuit, the name is the path; for a Require, it is Stmt::text.
  Binding binding;
  std::optional<Expr> value; ///< A constant's, a Require's condition or a Filling's Letter.
  /// A Circuit's has only its name, until loading the file makes the declaration a Function.
  std::shared_ptr<const Function> function;
  std::shared_ptr<const Module> module; ///< One object for each file, however often imported.

  [[nodiscard]] bool isSize() const { return kind == Kind::Const && !binding.type && !value; }
};

/// One source file, parsed.
struct Module {
  Name name; ///< Of the program; a library has none.
  std::vector<Declaration> declarations;
  /// Each followed by a space. Those of `require` and `filling` are left out, since they make no
  /// difference to what is computed.
  std::string tokens;
  bool isStandard = false; ///< Of the standard library.
};

enum class FileKind { Program, Library };

/// Parses `text`, which is source number `source` of the reporter's Diagnostics, and leaves its
/// imports unresolved. Throws Rejected at the first syntax error.
[[nodiscard]] Module parseModule(uint32_t source, std::string_view text, FileKind kind,
                                 Reporter &reporter);

/// An SHDL or Bristol circuit as an unchecked function. Fails with an Error if the file is bad.
[[nodiscard]] Function importCircuit(const std::filesystem::path &path, const Name &name);

/// The constants of `root` and of all that it imports, in the order that they are declared.
[[nodiscard]] std::vector<const Declaration *> constantsOf(const Module &root);

} // namespace wavegate::frontend
