#pragma once

#include "runtime/garble/device_choice.h"
#include "runtime/protocol/prepared_run.h"
#include "tools/wavegate/driver/job.h"

namespace wavegate::driver {

/// Of Wavegate, such as "0.1.0".
[[nodiscard]] const char *version();

/// One party's side of a run. Call greet(), agree() and then one of run(), prepare() and
/// runPrepared(), on one link. Whichever of them fails tells the peer that this side gave up, and
/// nothing more.
class Participant {
public:
  /// `source` and `backEnd` must outlive this. Fails if the input has the wrong shape or size.
  /// A party that prepares has none.
  Participant(plan::Party party, Source &source, std::optional<values::Document> input,
              garble::DeviceChoice &backEnd);

  /// Exchanges the roles, the digests of the sources, and the sizes.
  void greet(transport::Link &link);
  /// Compiles, encodes the input, and checks that the peer has the same plan. If the link fails
  /// meanwhile, the compiler is left to finish on its own thread: do not use the source again.
  void agree(transport::Link &link);
  [[nodiscard]] protocol::RunResult run(transport::Link &link, const protocol::RunOptions &options);
  [[nodiscard]] protocol::RunStats prepare(transport::Link &link, prepared::Draft &draft,
                                           const protocol::RunOptions &options);
  /// The source must be that of the preparation.
  [[nodiscard]] protocol::RunResult runPrepared(transport::Link &link,
                                                prepared::Preparation &preparation,
                                                const protocol::RunOptions &options);

  /// After agree().
  [[nodiscard]] const Job &job() const { return *job_; }

private:
  void compile(transport::Link &link);
  [[nodiscard]] protocol::EngineFactory engineFactory() const;

  plan::Party party_;
  Source &source_;
  std::optional<values::Document> input_; ///< If it is still to be encoded.
  garble::DeviceChoice &backEnd_;
  Sizes sizes_;
  protocol::Meeting meeting_;
  std::shared_ptr<const Job> job_;
  std::string planDigest_;
  SecretBits bits_;
  protocol::Session session_;
};

/// As transport::reasonFor(), but it knows the compiler's errors.
[[nodiscard]] transport::Reason reasonFor(const std::exception_ptr &failure);

} // namespace wavegate::driver
