#pragma once

#include "runtime/support/own_output.h"

namespace wavegate::command {

/// Where a command's text goes: a file that the user named, or standard output for "-".
class OutputFile {
public:
  /// Fails, before the work is done, if the file must not be replaced.
  OutputFile(std::filesystem::path path, OutputKind kind);

  /// `text` must be sealed as this kind. A file is written whole or not at all.
  void write(std::string_view text) const;
  void sealAndWrite(std::string text) const { write(sealed(std::move(text), kind_)); }

private:
  std::filesystem::path path_;
  OutputKind kind_;
};

} // namespace wavegate::command
