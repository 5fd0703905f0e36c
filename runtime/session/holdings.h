#pragma once

#include "runtime/session/records.h"
#include "runtime/storage/draft.h"
#include "runtime/storage/preparation.h"

namespace wavegate::session {

/// What one party brings to a run: a source or its side of a preparation, and its records.
class Holdings {
public:
  /// Fails if the request contradicts itself, or a folder or an input does not serve. `isLocal`
  /// says that the other party's input is named beside this one's.
  Holdings(plan::Party party, const Request &request, bool isLocal);

  [[nodiscard]] const std::shared_ptr<Source> &source() const { return source_; }
  [[nodiscard]] const Records &records() const { return *records_; }
  [[nodiscard]] Records &records() { return *records_; }

  std::string protocol; ///< As protocolOf() gives it.
  /// These two are those of the request, unless a preparation has settled them.
  plan::Party garbler;
  schedule::Tiling tiling;
  /// Only the garbler has gates to run when preparing, and only the evaluator afterwards.
  bool hasGates = true;
  std::unique_ptr<storage::Draft> draft;
  std::unique_ptr<storage::Preparation> preparation;

private:
  std::shared_ptr<Source> source_;
  std::optional<Records> records_;
};

/// Covers the program, its constants, the security and the records; and after a plus sign, any
/// circuits that the program imports. Checkpoints store it.
[[nodiscard]] std::string digestOf(std::initializer_list<const Holdings *> sides);

} // namespace wavegate::session
