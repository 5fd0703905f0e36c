#pragma once

#include "runtime/garble/garbled_job.h"
#include "tools/wavegate/driver/source.h"

namespace wavegate::driver {

/// What to do about a symbolic size that nothing has set.
enum class UnsetSize { Fails, TakesMaximum };

/// The value of each of a plan's symbolic sizes, in order.
[[nodiscard]] std::vector<int64_t> bindSizes(const plan::Plan &plan, const Sizes &sizes,
                                             UnsetSize unset);

/// A source, compiled and scheduled at the sizes of one run.
class Job {
public:
  Job(Source &source, const Sizes &sizes, UnsetSize unset = UnsetSize::Fails);

  [[nodiscard]] const plan::Plan &plan() const { return *plan_; }
  [[nodiscard]] const schedule::Schedule &schedule() const { return garbled_.schedule(); }
  [[nodiscard]] const garble::GarbledJob &garbled() const { return garbled_; }
  /// Follows Plan::sizes.
  [[nodiscard]] const std::vector<int64_t> &sizes() const { return sizes_; }
  /// The sizes, and the constants that the plan was compiled for.
  [[nodiscard]] plan::SizeValues publicValues() const;

  /// Fails if the input does not suit the party's fields.
  [[nodiscard]] SecretBits encodeInput(plan::Party party, const values::Document &input) const;
  /// As JSON; see values::formatJson().
  [[nodiscard]] std::string formatOutput(plan::Party party, const SecretBits &bits) const;

private:
  std::shared_ptr<const plan::Plan> plan_;
  std::vector<int64_t> sizes_;
  garble::GarbledJob garbled_;
};

} // namespace wavegate::driver
