#include "tools/wavegate/driver/participant.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/diagnostic.h"
#include "tools/wavegate/driver/linked.h"

namespace wavegate::driver {

const char *version() { return WAVEGATE_VERSION; }

transport::Reason reasonFor(const std::exception_ptr &failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const SourceError &) {
    return transport::Reason::BadProgram;
  } catch (...) {
    return transport::reasonFor(failure);
  }
}

Participant::Participant(plan::Party party, Source &source, std::optional<values::Document> input,
                         garble::DeviceChoice &backEnd)
    : party_(party), source_(source), input_(std::move(input)), backEnd_(backEnd),
      sizes_(source.givenSizes()) {
  if (input_)
    source_.addInputSizes(party_, *input_, sizes_);
  if (input_ && input_->pad()) {
    bits_ = source_.encodePadded(party_, *input_);
    input_.reset();
  }
}

void Participant::greet(transport::Link &link) {
  meeting_ = protocol::greet(link, {party_, version(), source_.digest(), sizes_.values()});
}

void Participant::agree(transport::Link &link) {
  adoptPeerSizes(link, meeting_, source_, sizes_);
  compile(link);
  try {
    session_ = protocol::agree(link, meeting_, planDigest_, job_->publicValues());
  } catch (const Error &error) {
    // A peer that refuses an override cannot say which.
    plan::SizeValues overrides = sizes_.values();
    std::erase_if(overrides, [&](const auto &value) { return source_.isSize(value.first); });
    if (overrides.empty() || source_.digest().empty())
      throw;
    fail(error.fault(), "{} (this side overrides {}, so the peer must too)", error.what(),
         formatValues(overrides));
  }
}

protocol::RunResult Participant::run(transport::Link &link, const protocol::RunOptions &options) {
  return protocol::runParty(link, session_, job_->garbled(), bits_, engineFactory(), options);
}

protocol::RunStats Participant::prepare(transport::Link &link, prepared::Draft &draft,
                                        const protocol::RunOptions &options) try {
  draft.describe({.party = party_,
                  .sourceDigest = source_.digest(),
                  .planDigest = planDigest_,
                  .sizes = job_->publicValues(),
                  .tileSlices = source_.tiling().slices,
                  .tableBytes = job_->garbled().tableBytes()},
                 job_->plan(), version());
  return protocol::prepareParty(link, session_, job_->garbled(), draft, engineFactory(), options);
} catch (...) {
  link.giveUp(driver::reasonFor(std::current_exception()));
  throw;
}

protocol::RunResult Participant::runPrepared(transport::Link &link,
                                             prepared::Preparation &preparation,
                                             const protocol::RunOptions &options) {
  return protocol::runPrepared(link, session_, job_->garbled(), preparation, bits_, engineFactory(),
                               options);
}

protocol::EngineFactory Participant::engineFactory() const {
  return [this](const garble::Keys &keys) {
    return backEnd_.makeEngine(job_->garbled().workload(), keys);
  };
}

void Participant::compile(transport::Link &link) try {
  double volume = 1;
  for (const auto &[name, value] : sizes_.values())
    volume *= source_.isSize(name) ? value : 1;
  backEnd_.choose(volume, [&] {
    job_ = whileLinked(link, [source = source_.shared_from_this(), sizes = sizes_] {
      return std::make_shared<const Job>(*source, sizes);
    });
    return job_->garbled().load();
  });
  backEnd_.requireUsable();
  backEnd_.requireRoom(job_->schedule().bytesBesideLabels(), job_->schedule().memoryLabels());
  planDigest_ = plan::digest(job_->plan());
  if (input_)
    bits_ = job_->encodeInput(party_, *input_);
} catch (...) {
  link.giveUp(driver::reasonFor(std::current_exception()));
  throw;
}

} // namespace wavegate::driver
