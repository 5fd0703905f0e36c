// libFuzzer's entry points. tools/fuzz sets the two variables.
#include "runtime/support/files.h"
#include "test/fuzz/targets.h"

#include <algorithm>
#include <cstdlib>

namespace {

wavegate::fuzz::Target chosen;

} // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(int * /*argc*/, char *** /*argv*/) {
  using namespace wavegate::fuzz;
  const char *name = std::getenv("WAVEGATE_FUZZ_TARGET");
  for (const Target &target : targets())
    if (name != nullptr && std::string_view(name) == target.name)
      chosen = target;
  require(chosen.name != nullptr, "WAVEGATE_FUZZ_TARGET names a target");
  if (const char *corpus = std::getenv("WAVEGATE_FUZZ_SEEDS")) {
    size_t number = 0;
    for (const std::string &seed : chosen.seeds())
      wavegate::writeFile(std::filesystem::path(corpus) / std::to_string(number++), seed);
    std::exit(0);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::ignore = chosen.accepts({reinterpret_cast<const char *>(data), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
