#include "runtime/mix/conductor.h"

#include "runtime/mix/conversion.h"
#include "runtime/mix/figures.h"
#include "runtime/protocol/messages.h"

namespace wavegate::mix {
namespace {

using plan::kParties;
using plan::Party;

/// Bits are moved about so many at a time, each time for one flight.
constexpr size_t kBitsAtATime = 1 << 20;
/// Holders are asked about no more bits at a time, unless one slot has more.
constexpr int64_t kBitsOfAPass = 1 << 16;

uint64_t wholeWords(uint64_t cots) { return share::wordsFor(cots) * ot::kCotsPerWord; }

protocol::SessionId idFor(std::string_view purpose, Party garbler, const protocol::SessionId &id) {
  return protocol::deriveId(fmt::format("wavegate {} {}", purpose, plan::keyOf(garbler)),
                            {as_bytes(std::span(id))});
}

} // namespace

Conductor::Conductor(transport::Link &link, Party party, const Options &options)
    : link_(link), party_(party), options_(options), jobs_(link), shares_(link) {
  const bool hasShares = !options.division.sharedStages.empty();
  if (hasShares) {
    const Party sender = senderOfTriples(options.division);
    if (party == sender)
      triplesDelta_.emplace();
    engine_.emplace(link, party, *options.code,
                    share::Supply::Options{*options.device,
                                           party == sender ? &*triplesDelta_ : nullptr,
                                           idFor("triples", sender, options.id), 1,
                                           options.supplyWords * ot::kCotsPerWord},
                    [](size_t, uint64_t) {});
  }
  for (const Party garbler : kParties) {
    Port *const port = options.ports[garbler];
    if (port != nullptr && hasShares)
      cots_[garbler] = std::make_unique<Cots>(
          link, share::Supply::Options{*options.device, port->delta(),
                                       idFor("conversions", garbler, options.id), 1,
                                       wholeWords(options.convertedBits), true});
    if (options.division.hasTurns())
      handOvers_[garbler].emplace(link, *port,
                                  protocol::firstBlockOf(idFor("hand-over", garbler, options.id)));
  }
  thread_.emplace(link, [this] {
    for (const Party garbler : kParties)
      if (cots_[garbler])
        orderCots(*cots_[garbler], kBitsAtATime / 4);
    for (size_t job = 0; job < options_.jobs; ++job)
      conduct(jobs_.pop());
  });
}

void Conductor::open(std::shared_ptr<const schedule::Schedule> schedule, SecretBits entries,
                     uint64_t supplyWords) {
  if (engine_)
    engine_->supply().orderProducts({supplyWords});
  jobs_.push({std::move(schedule), std::move(entries)});
}

std::optional<std::string_view> Conductor::finish() {
  thread_->join();
  for (const Party garbler : kParties) {
    if (cots_[garbler])
      cots_[garbler]->supply.finish();
    if (handOvers_[garbler])
      handOvers_[garbler]->finish();
  }
  return engine_ ? std::optional(engine_->finish()) : std::nullopt;
}

void Conductor::conduct(const Job &job) {
  const schedule::Schedule &schedule = *job.schedule;
  if (engine_)
    cohort_.emplace(schedule, 1, std::move(keptShares_))
        .write(0, schedule.entryAddresses(party_), job.entries.data());
  Holders holders(schedule, options_.border, std::move(keptPlaces_));
  std::optional<schedule::WavefrontLayout> task; // Its slots are walked first, and then run.
  Missing forTask;
  size_t pendingBits = 0;
  garble::StretchWalker walker(schedule, options_.division, Party::Alice);
  const auto closeStretch = [&] {
    if (!pending_.empty())
      pending_.back().isWhole = true;
  };
  const auto send = [&] {
    sendPending();
    pendingBits = 0;
  };

  for (uint64_t stretch = 0; walker.next(); stretch = walker.stretch()) {
    const Place place = walker.garbler();
    if (task && (place || &walker.whole().wavefront().stages[0] != &task->stages[0] ||
                 !task->slices.contains(walker.whole().clock())))
      runTask(*std::exchange(task, std::nullopt), forTask);
    if (walker.stretch() != stretch) {
      closeStretch();
      // Conversions wait for others to share their flight, but a task may overwrite their shares.
      if (!place || std::ranges::all_of(pending_, [](const Entering &each) {
            return each.missing.fromShares.empty();
          }))
        send();
      if (place)
        pending_.push_back({*place, walker.stretch()});
    }
    if (!place && !task)
      task = taskAt(walker);

    const int64_t bitsOfASlot =
        schedule.plan().circuits[walker.run().slots->source->circuit].inputCount;
    for (schedule::Run rest = walker.run(); rest.lanes > 0;) {
      const schedule::Run part = rest.firstLanes(kBitsOfAPass / (bitsOfASlot + 1) + 1);
      Missing &missing = place ? pending_.back().missing : forTask;
      const size_t before = missing.size();
      holders.pass(part, place, missing);
      pendingBits += place ? missing.size() - before : 0;
      if (pendingBits >= kBitsAtATime) {
        send();
        pending_.push_back({*place, walker.stretch()});
      }
      rest.dropLanes(part.lanes);
    }
    link_.check();
  }
  if (task)
    runTask(*task, forTask);
  closeStretch();

  Entering &outputs = pending_.emplace_back(walker.lastGarbler(), garble::kEndOfJob);
  for (const Party party : kParties)
    holders.read(schedule.outputAddresses(party), outputs.garbler, outputs.missing);
  send();
  for (const Party garbler : kParties)
    if (options_.ports[garbler] != nullptr)
      options_.ports[garbler]->release(garble::kEndOfJob);
  if (engine_) {
    engine_->endOrder(0);
    keptShares_ = std::move(*cohort_).takeMemory();
  }
  keptPlaces_ = std::move(holders).takePlaces();
  cohort_.reset();
}

/// The shared slots that start at the walker's run: a whole wavefront, or what runs ahead of it.
schedule::WavefrontLayout Conductor::taskAt(const garble::StretchWalker &walker) const {
  const schedule::WavefrontLayout &whole = walker.whole().wavefront();
  const size_t count = options_.border.shared()[walker.run().stage->wavefront].count;
  if (count == whole.stages.size())
    return whole;
  const int64_t clock = walker.whole().clock();
  return {whole.stages.first(count),
          {clock, std::min(clock + whole.taskSlices - 1, whole.slices.high)},
          whole.taskSlices};
}

void Conductor::runTask(const schedule::WavefrontLayout &task, Missing &missing) {
  for (const Party garbler : kParties) {
    const Addresses all = std::exchange(missing.fromGarbling[garbler], {});
    for (std::span rest(all); !rest.empty();) {
      const std::span piece = rest.first(std::min(rest.size(), kBitsAtATime));
      options_.ports[garbler]->readShares({piece.begin(), piece.end()}, shares_);
      cohort_->write(0, piece, shares_.pop().data());
      rest = rest.subspan(piece.size());
    }
  }
  const share::Strand::Work work{&*cohort_, task};
  engine_->run(0, {&work, 1});
}

void Conductor::sendPending() {
  std::vector<Labels> converted = convertPending();
  for (size_t i = 0; i < pending_.size(); ++i) {
    auto &[garbler, stretch, missing, isWhole] = pending_[i];
    Port &port = *options_.ports[garbler];
    if (Addresses &handed = missing.fromGarbling[otherParty(garbler)]; !handed.empty())
      handOvers_[garbler]->order(std::move(handed), *options_.ports[otherParty(garbler)]);
    if (!missing.fromShares.empty())
      port.write(std::move(missing.fromShares), std::move(converted[i]));
    if (isWhole)
      port.release(stretch);
  }
  pending_.clear();
}

/// Each party sends its flips for the other's garbling, in one exchange.
std::vector<Labels> Conductor::convertPending() {
  std::vector<Labels> labels(pending_.size());
  std::vector<SecretBits> shares(pending_.size());
  SecretBits flips;
  size_t peerFlips = 0;
  for (size_t part = 0; part < pending_.size(); ++part) {
    const Addresses &addresses = pending_[part].missing.fromShares;
    if (addresses.empty())
      continue;
    labels[part] = takeCots(pending_[part].garbler, addresses.size());
    shares[part].resize(addresses.size());
    cohort_->read(0, addresses, shares[part].data());
    if (pending_[part].garbler == party_) {
      peerFlips += addresses.size();
      continue;
    }
    const size_t first = flips.size();
    flips.resize(first + addresses.size());
    for (size_t i = 0; i < addresses.size(); ++i) {
      flips[first + i] = flipOf(labels[part][i], shares[part][i]);
      labels[part][i] = evaluatorsLabel(labels[part][i], shares[part][i]);
    }
  }
  if (flips.empty() && peerFlips == 0)
    return labels;

  const share::Words sent = share::packed(std::move(flips));
  share::Words received(share::wordsFor(peerFlips));
  engine_->connection(0).exchange(as_bytes(std::span(sent)),
                                  as_writable_bytes(std::span(received)));
  for (size_t part = 0, flip = 0; part < pending_.size(); ++part)
    if (pending_[part].garbler == party_)
      for (size_t i = 0; i < labels[part].size(); ++i)
        labels[part][i] = garblersLabel(*options_.ports[party_]->delta(), labels[part][i],
                                        shares[part][i], share::bitOf(received, flip++));
  return labels;
}

/// How many a garbling takes is known only as the slots are walked, so a few more are kept ready.
Labels Conductor::takeCots(Party garbler, size_t count) {
  Cots &own = *cots_[garbler];
  own.taken += count;
  orderCots(own, std::min(2 * count, kBitsAtATime));
  Labels cots = options_.ports[garbler]->makeRoom(count);
  own.supply.take(cots);
  return cots;
}

void Conductor::orderCots(Cots &cots, uint64_t ahead) const {
  const uint64_t wanted = wholeWords(std::min(cots.taken + ahead, options_.convertedBits));
  // A call of the silent OT has a fixed cost, so small orders wait unless they are needed.
  if (wanted > cots.ordered && (cots.ordered < cots.taken + ahead / 2 || cots.ordered == 0)) {
    cots.supply.orderCots(wanted - cots.ordered);
    cots.ordered = wanted;
  }
}

} // namespace wavegate::mix
