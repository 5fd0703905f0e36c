#pragma once

#include <filesystem>

namespace wavegate::storage {

/// A folder of the user's lasting state, under $XDG_STATE_HOME/wavegate. Its functions fail with
/// Fault::Machine.
class StateFolder {
public:
  /// Makes the folder, so that it survives a power cut. `fact`, a string literal, says in a message
  /// what could not be recorded.
  StateFolder(const std::filesystem::path &name, const char *fact);

  [[nodiscard]] const std::filesystem::path &path() const { return path_; }
  /// With the cause that errno has.
  [[noreturn]] void refuseAt(const std::filesystem::path &place) const;

private:
  [[noreturn]] void refuse(std::string_view problem) const;
  [[nodiscard]] std::filesystem::path stateHome() const;
  void make(const std::filesystem::path &folder) const;

  const char *fact_;
  std::filesystem::path path_;
};

} // namespace wavegate::storage
