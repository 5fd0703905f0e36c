// The programs that run by name: the files of the library's folder `examples`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace wavegate::compiler {

/// The file of the program that `name` names, unless the user has a file or a plan of that name.
[[nodiscard]] std::optional<std::filesystem::path> findBundled(const std::filesystem::path &library,
                                                               const std::filesystem::path &name);

/// A line for each, with the first sentence of its file.
[[nodiscard]] std::string describeBundled(const std::filesystem::path &library);

/// Fails with Fault::Usage if there is none of that name.
[[nodiscard]] std::string sourceOfBundled(const std::filesystem::path &library,
                                          const std::string &name);

} // namespace wavegate::compiler
