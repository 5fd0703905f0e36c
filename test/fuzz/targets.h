// One fuzzing target for each reader. A target may refuse its input with an Error; anything else
// that it throws is a finding.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/support/secret.h"

#include <filesystem>
#include <string_view>

namespace wavegate::fuzz {

using Cases = std::vector<std::string>;

struct Target {
  const char *name;
  void (*read)(std::string_view bytes);
  /// Valid inputs, for the fuzzer to start from.
  Cases (*seeds)();

  /// Whether read() takes the input.
  [[nodiscard]] bool accepts(std::string_view bytes) const;
};

extern const Target kPrograms;
extern const Target kPlans;
extern const Target kShdl;
extern const Target kBristol;
extern const Target kInputs;
extern const Target kPreparations;
extern const Target kMessages;
extern const Target kLink;
extern const Target kSilent;
extern const Target kChoices;
extern const Target kShares;
extern const Target kCredentials;
extern const Target kPoints;
extern const Target kActiveTest;
extern const Target kItems;
extern const Target kSets;

[[nodiscard]] std::vector<Target> targets();

inline const std::filesystem::path kSourceFolder = WAVEGATE_SOURCE_DIR;
[[nodiscard]] std::string contentsOf(const std::filesystem::path &path);

/// Several files make one input, with this between them.
constexpr std::string_view kFileBreak = "\x1c\x1c\x1c\x1c";
/// The first file of `rest`, which moves on to the next.
[[nodiscard]] std::string takeFile(std::string_view &rest);
[[nodiscard]] std::string joinFiles(const Cases &files);

/// Throws what no target may.
void require(bool holds, const char *claim);

struct ClearRun {
  std::vector<int64_t> sizes;
  std::array<SecretBits, 2> inputs;
  std::array<SecretBits, 2> outputs;
};
/// Schedules a verified plan at small sizes, and runs it unless that would be slow.
std::optional<ClearRun> runIfSmall(const plan::Plan &plan, uint32_t tileSlices = 0);

} // namespace wavegate::fuzz
