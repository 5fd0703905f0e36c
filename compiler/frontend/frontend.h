#pragma once

// From source text to a checked tree. Include ast.h to read that tree.

#include "compiler/frontend/diagnostics.h"
#include "runtime/plan/type.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wavegate::frontend {

struct Program;
struct Module;
struct Declaration;
struct EachProgram;

/// The largest source file, in bytes. Parsing can take 500 bytes of memory for each.
constexpr size_t kMaxSourceBytes = size_t{1} << 20;

struct ParseOptions {
  /// Where an import is sought, in order, if it is not next to the importing file.
  std::vector<std::filesystem::path> libraryFolders;
  /// Accepts what has a surprising meaning in Fairplay, and gives it that meaning.
  bool fairplay = false;
};

struct CheckOptions {
  plan::SizeValues defines; ///< Each fixes a size, or overrides a constant.
  plan::SizeValues maxima;  ///< A size that is not fixed stays symbolic.
  /// Each overrides a Decimal or a float with a literal, such as "-0.5".
  std::map<std::string, std::string> fractions;
  bool isActive = false; ///< The plan is for active security.
};

/// A program and its imports, parsed but not checked.
struct ParsedProgram {
  std::shared_ptr<const Module> root;
  std::vector<std::filesystem::path> importedFiles; ///< Libraries and circuits, at any depth.
  /// The sizes, `const N;`, in order of declaration.
  std::vector<std::string> sizeNames;
  /// The tokens of the program and its imports. Comments and white space make no difference to it.
  std::string canonicalText;
  /// The letter of `filling '$';`.
  std::optional<char> filling;
  bool fairplay = false; ///< As it was parsed.
  /// Those of the whole file, since one set of options serves a program and that of its `each`.
  std::vector<const Declaration *> constants;
  std::shared_ptr<const EachProgram> each;
  /// Of the program of an `each`: the one around it, less its `each`.
  std::shared_ptr<const ParsedProgram> outer;
};

/// A program that runs on each of one party's records, and whose results `output` gathers.
struct EachProgram {
  ParsedProgram parsed;
  plan::Party party;     ///< Who has the records.
  std::string countName; ///< The size that counts them.
};

/// Parses the bytes of the file `path`, and reads and parses what it imports. Throws SourceError
/// if any of them is malformed or missing.
[[nodiscard]] ParsedProgram parse(const std::filesystem::path &path, std::string bytes,
                                  const ParseOptions &options, Diagnostics &diagnostics);

/// The shape of the inputs, for reading them before the sizes are known. A length that plain
/// arithmetic makes affine in the sizes has Affine::variable(k) for sizeNames[k], and every other
/// length is 0. `defines` override constants, but fix no size. Kinds, members and letters are
/// right, but every Int and UInt has kMaxScalarBits. Throws SourceError if the program is too wrong
/// to tell.
[[nodiscard]] std::vector<plan::Field> outlineInputs(const ParsedProgram &parsed,
                                                     Diagnostics &diagnostics,
                                                     const plan::SizeValues &defines = {});

/// The same of the outputs.
[[nodiscard]] std::vector<plan::Field> outlineOutputs(const ParsedProgram &parsed,
                                                      Diagnostics &diagnostics);

/// Checks a program, with the Diagnostics that parsed it; it may be checked again with other
/// options. Throws SourceError if it is wrong, and a Fault::Usage Error if an option names no
/// constant or does not suit it.
[[nodiscard]] Program check(const ParsedProgram &parsed, const CheckOptions &options,
                            Diagnostics &diagnostics);

} // namespace wavegate::frontend
