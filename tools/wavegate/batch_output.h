#pragma once

#include "tools/wavegate/commands.h"
#include "tools/wavegate/driver/results.h"
#include "tools/wavegate/each/journal.h"

namespace wavegate::command {

/// Where the results of --each go: to standard output, or to a file that can be resumed.
class BatchOutput {
public:
  /// Fails with Fault::Usage if the options do not go together.
  BatchOutput(const EachArguments &arguments, bool json);

  /// Comes first. `records` are those of the parties that this command plays.
  [[nodiscard]] each::Standing open(driver::Source &source,
                                    std::span<const each::Records *const> records);
  void meet(const protocol::Token &peer);
  void write(std::span<const each::Result> results);
  /// Prints the figures.
  void finish(const driver::Results &results, double seconds) const;

private:
  const EachArguments &arguments_;
  bool json_;
  each::Format format_;
  std::optional<each::Journal> journal_;
  bool hasPrinted_ = false;
};

} // namespace wavegate::command
