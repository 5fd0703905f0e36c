// What Python asks for, as plain data, and the things that it names. Nothing is checked or opened
// until the work runs, so that every fault takes one way back.
#pragma once

#include "compiler/program_source.h"
#include "runtime/support/option_names.h"
#include "tools/wavegate/options.h"

namespace wavegate::python {

/// A verified plan.
struct Plan {
  std::shared_ptr<const plan::Plan> plan;
};

struct InputRequest {
  /// "none"; "file"; "content" of a file, "json", "literal" JSON whose strings are not doubted, or
  /// the lines of "items", each in `content`; or "refused", with the reason in `content`.
  std::string form;
  std::shared_ptr<const SecretText> content;
  std::filesystem::path path;
  values::InputOptions options;
};

/// The command's arguments, with a program and inputs that need not be files.
struct Arguments : command::RunArguments {
  compiler::Surroundings surroundings;
  /// The program, if `source.path` is only its name.
  std::optional<std::string> text;
  std::optional<Plan> plan;
  /// By the key of a party. With none, the inputs are the command's files.
  std::map<std::string, std::vector<InputRequest>> values;
  std::map<std::string, std::vector<std::string>> columns; ///< By the key of a party.

  /// Null if a preparation holds the program.
  [[nodiscard]] std::shared_ptr<session::Source> load() const;
  /// With no source and no store yet.
  [[nodiscard]] session::Request requestWithValues() const;
  [[nodiscard]] session::SetRequest setRequestWithValues() const;
};

/// As the package's keyword arguments are written.
[[nodiscard]] std::string spellAsKeyword(const OptionName &option);

} // namespace wavegate::python
