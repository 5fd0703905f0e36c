#pragma once

#include "runtime/prepared/draft.h"
#include "tools/wavegate/driver/source.h"

namespace wavegate::driver {

struct TaskOptions {
  std::optional<std::filesystem::path> prepare; ///< A folder, as is the next.
  std::optional<std::filesystem::path> prepared;
  SourceOptions source; ///< Checked against a preparation.
};

/// What one party runs: a source, or its side of a preparation.
class Task {
public:
  /// `given` may be null for a prepared run. Fails if the preparation's folder does not serve.
  Task(plan::Party party, std::shared_ptr<Source> given, const TaskOptions &options);

  [[nodiscard]] Source &source() const { return *source_; }

  std::optional<prepared::Draft> draft;
  std::optional<prepared::Preparation> preparation;

private:
  std::shared_ptr<Source> source_;
};

} // namespace wavegate::driver
