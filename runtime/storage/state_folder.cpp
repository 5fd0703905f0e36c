#include "runtime/storage/state_folder.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <sys/stat.h>

#include <cstring>

namespace wavegate::storage {

StateFolder::StateFolder(const std::filesystem::path &name, const char *fact)
    : fact_(fact), path_(stateHome() / "wavegate" / name) {
  make(path_);
}

void StateFolder::refuse(std::string_view problem) const {
  fail(Fault::Machine, "cannot record {}: {}; set XDG_STATE_HOME to a folder that lasts", fact_,
       problem);
}

void StateFolder::refuseAt(const std::filesystem::path &place) const {
  refuse(fmt::format("{}: {}", place.string(), std::strerror(errno)));
}

/// As the XDG Base Directory Specification has it, which ignores relative paths.
std::filesystem::path StateFolder::stateHome() const {
  if (const char *state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/')
    return state;
  if (const char *home = std::getenv("HOME"); home != nullptr && *home == '/')
    return std::filesystem::path(home) / ".local/state";
  refuse("HOME is not set");
}

void StateFolder::make(const std::filesystem::path &folder) const {
  if (std::error_code absent; is_directory(folder, absent))
    return;
  make(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    refuseAt(folder);
  syncFolder(folder.parent_path());
}

} // namespace wavegate::storage
