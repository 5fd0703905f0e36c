#include "tools/wavegate/driver/task.h"

#include "runtime/plan/files/plan_files.h"

namespace wavegate::driver {
namespace {

/// Options that were repeated from --prepare must not be ignored where they differ.
void requireSameProgram(Source *given, const SourceOptions &options,
                        const prepared::Preparation &preparation) {
  const prepared::Record &record = preparation.record();
  if (options.tiling.slices != 0 && options.tiling.slices != record.tileSlices)
    fail(Fault::Usage, "the preparation {} has another schedule; leave --schedule and --tile out",
         preparation.path().string());
  const bool shapesPlan = !options.optimises || !options.maxima.empty();
  if (given == nullptr && shapesPlan)
    fail(Fault::Usage, "-O0 and --max apply to a program; a preparation is already compiled");
  if (given == nullptr)
    return;
  const auto compiled = [&] {
    Sizes sizes;
    sizes.add(record.sizes, {"the preparation", Fault::Input});
    return plan::digest(*given->compile(sizes));
  };
  if (!shapesPlan && !given->digest().empty() && !record.sourceDigest.empty()
          ? given->digest() != record.sourceDigest
          : compiled() != record.planDigest)
    fail(Fault::Input,
         "the preparation {} was made for another program, or with other options; to run it, leave "
         "SOURCE out",
         preparation.path().string());
}

} // namespace

Task::Task(plan::Party party, std::shared_ptr<Source> given, const TaskOptions &options)
    : source_(std::move(given)) {
  if (options.prepare)
    draft.emplace(*options.prepare, party);
  if (!options.prepared)
    return;
  auto stored = Source::load(preparation.emplace(*options.prepared, party), options.source.defines);
  requireSameProgram(source_.get(), options.source, *preparation);
  if (source_)
    stored->adoptFilling(*source_);
  source_ = std::move(stored);
}

} // namespace wavegate::driver
