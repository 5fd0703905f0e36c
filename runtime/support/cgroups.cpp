#include "runtime/support/cgroups.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iterator>
#include <sstream>

namespace wavegate {
namespace {

using Words = std::vector<std::string>;

Words wordsOf(std::istream &&text) { return {std::istream_iterator<std::string>(text), {}}; }

std::optional<uint64_t> numberIn(const Words &words, size_t index) {
  uint64_t number = 0;
  if (index >= words.size() ||
      std::from_chars(words[index].data(), words[index].data() + words[index].size(), number).ec !=
          std::errc())
    return std::nullopt;
  return number;
}

bool isListed(std::string_view name, const std::string &commaList) {
  return (',' + commaList + ',').find(',' + std::string(name) + ',') != std::string::npos;
}

/// This process's group. Version 2 has an empty list of controllers.
std::optional<std::filesystem::path> groupOf(std::string_view controller,
                                             const std::filesystem::path &root) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);)
    if (isListed(controller, controllers))
      return group;
  return std::nullopt;
}

} // namespace

std::vector<std::filesystem::path> cgroupFolders(std::string_view controller,
                                                 const std::filesystem::path &root) {
  // The fields of proc_pid_mountinfo(5). The type, the source and the options end a line.
  constexpr size_t kMountedGroup = 3;
  constexpr size_t kMountPoint = 4;
  constexpr size_t kFewestFields = 10;
  std::vector<std::filesystem::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const Words mount = wordsOf(std::istringstream(line));
    if (mount.size() < kFewestFields)
      continue;
    const std::string &type = mount[mount.size() - 3];
    if (type != "cgroup2" && (type != "cgroup" || !isListed(controller, mount.back())))
      continue;
    const auto group = groupOf(type == "cgroup2" ? "" : controller, root);
    if (!group)
      continue;
    folders.push_back(root / std::filesystem::path(mount[kMountPoint]).relative_path());
    for (const std::filesystem::path &step : group->lexically_relative(mount[kMountedGroup])) {
      if (step == "." || step == "..")
        break;
      folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

std::optional<uint64_t> numberAt(const std::filesystem::path &file, size_t index) {
  return numberIn(wordsOf(std::ifstream(file)), index);
}

std::optional<uint64_t> numberAfter(const std::filesystem::path &file, std::string_view key) {
  const Words words = wordsOf(std::ifstream(file));
  return numberIn(words, std::ranges::find(words, key) - words.begin() + 1);
}

} // namespace wavegate
