// Files that a user names for our output. None replaces anything but its own kind.
//
// The format cannot tell our output from a user's circuit or page, so ours is sealed: one of its
// lines ends in spaces and tabs that spell a hash of its kind and of all its other bytes. Every
// format's readers skip those, even where it has no comments, and any edit breaks the seal.
#pragma once

#include <filesystem>
#include <string>

namespace wavegate {

struct OutputKind {
  std::string name;      ///< Such as "a page". It is hashed, so it must not change.
  size_t sealedLine = 1; ///< One that may end in spaces. Past the last, the seal ends the file.
};

[[nodiscard]] std::string sealed(std::string text, const OutputKind &kind);

/// Fails with Fault::Usage if writing `path` would destroy anything but sealed output of this kind.
/// An empty file, a pipe and a device such as /dev/null hold nothing.
void requireReplaceable(const std::filesystem::path &path, const OutputKind &kind);

} // namespace wavegate
