#include "tools/wavegate/driver/participant.h"

#include "compiler/frontend/diagnostics.h"
#include "runtime/formats/plan_files.h"

#include <algorithm>

namespace wavegate::driver {

const char *version() { return WAVEGATE_VERSION; }

transport::Reason reasonFor(const std::exception_ptr &failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const frontend::SourceError &) {
    return transport::Reason::BadProgram;
  } catch (...) {
    return transport::reasonFor(failure);
  }
}

Participant::Participant(plan::Party party, Source &source, values::Document input,
                         BackEnd &backEnd)
    : party_(party), source_(source), input_(std::move(input)), backEnd_(backEnd),
      sizes_(source.givenSizes()) {
  source_.addInputSizes(party_, input_, sizes_);
}

void Participant::greet(transport::Link &link) {
  meeting_ = protocol::greet(link, {party_, version(), source_.digest(), sizes_.values()});
}

void Participant::agree(transport::Link &link) {
  adoptPeerSizes(link);
  prepare(link);
  try {
    session_ = protocol::agree(link, meeting_, formats::digest(job_->plan()), job_->publicValues());
  } catch (const Error &error) {
    // A peer that refuses an override cannot say which.
    plan::SizeValues overrides = sizes_.values();
    std::erase_if(overrides, [&](const auto &value) { return isSize(value.first); });
    if (overrides.empty() || source_.digest().empty())
      throw;
    fail(error.fault(), "{} (this side overrides {}, so the peer must too)", error.what(),
         formatValues(overrides));
  }
}

protocol::RunResult Participant::run(transport::Link &link, const protocol::RunOptions &options) {
  return protocol::runParty(
      link, session_, job_->schedule(), bits_,
      [this](const engine::Keys &keys) { return backEnd_.makeEngine(*job_, keys); }, options);
}

bool Participant::isSize(const std::string &name) const {
  const std::vector<std::string> &names = source_.sizeNames();
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The peer may set a size, but never override a constant: that would change what is computed.
void Participant::adoptPeerSizes(transport::Link &link) try {
  const char *peer = plan::nameOf(plan::otherParty(party_));
  for (const auto &[name, value] : meeting_.sizes) {
    if (sizes_.values().contains(name))
      continue;
    if (!isSize(name))
      fail(Fault::Peer, "the constants differ: {} has {}={}, which {} does not set", peer, name,
           value, plan::nameOf(party_));
    if (value < 0)
      fail(Fault::Peer, "{} has {}={}, but a size is 0 or more", peer, name, value);
  }
  sizes_.add(meeting_.sizes, {peer, Fault::Peer});
  source_.checkLimits(sizes_);
} catch (...) {
  link.giveUp(transport::Reason::Disagreement);
  throw;
}

void Participant::prepare(transport::Link &link) try {
  job_.emplace(source_, sizes_);
  backEnd_.chooseFor(*job_);
  bits_ = job_->encodeInput(party_, input_);
} catch (...) {
  link.giveUp(driver::reasonFor(std::current_exception()));
  throw;
}

} // namespace wavegate::driver
