#pragma once

#include "compiler/frontend/reporter.h"

#include <filesystem>
#include <memory>

namespace wavegate::frontend {

constexpr const char *kEntryName = "output";

struct Module;
struct ScoreMatrix;

struct Declaration {
  enum class Kind { Const, Type, Function, Import, Circuit, Matrix, Require, Filling, Each };

  Kind kind = Kind::Const;
  /// For an Import or a Circuit, the name is the path; for a Require, it is Stmt::text; for an
  /// Each, the party. A Matrix has its alphabet as the type.
  Binding binding;
  /// A constant's, a Require's condition, a Filling's Letter, or the path of a Matrix as a Text.
  std::optional<Expr> value;
  /// A Circuit's has only its name, until loading the file makes the declaration a Function.
  std::shared_ptr<const Function> function;
  std::shared_ptr<const Module> module;      ///< One object for each file, however often imported.
  std::shared_ptr<Module> inner;             ///< The program of an Each.
  std::shared_ptr<const ScoreMatrix> matrix; ///< Once its file is loaded.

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
  /// Of a program: the files of the library whose functions the checker calls for its operators.
  std::vector<std::shared_ptr<const Module>> unseenImports;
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
