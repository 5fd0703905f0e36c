#include "runtime/share/engine.h"

namespace wavegate::share {
namespace {

/// The others make triples, and may serve the other party too.
constexpr size_t kCoresToSpareOne = 8;

} // namespace

Engine::Member::Member(Engine &engine, size_t number, plan::Party party, bool isSender,
                       const Code &code, uint64_t strandWords)
    : connection(engine.link_, number < engine.spinningStrands_),
      gates(
          party, isSender,
          [this, &engine, number](std::span<ot::Products> products) {
            const ScopedTimer timer(waitingForSupply);
            engine.supply_.take(number, products);
          },
          [this](std::span<const std::byte> sent, std::span<std::byte> received) {
            const ScopedTimer timer(waitingForLink);
            connection.exchange(sent, received);
          }),
      strand(
          code, gates,
          [&engine, number](uint64_t andGates) {
            // Slots with no AND never wait for the link, and would not notice that it has failed.
            engine.link_.check();
            if (andGates > 0)
              engine.report_(number, engine.andGates_ += andGates);
          },
          strandWords) {}

Engine::Engine(transport::Link &link, plan::Party party, const Code &code,
               const Supply::Options &options, Report report, uint64_t strandWords,
               bool isFirstAlone)
    : link_(link), report_(std::move(report)), spinningStrands_(isFirstAlone ? 1 : options.strands),
      supply_(link, options) {
  if (options.device.machine().cores < kCoresToSpareOne * spinningStrands_)
    spinningStrands_ = 0;
  for (size_t number = 0; number < options.strands; ++number)
    members_.emplace_back(*this, number, party, options.delta != nullptr, code, strandWords);
}

std::string_view Engine::finish() {
  // A connection that nothing has used may still be opening, which needs the peer's end.
  for (Member &member : members_)
    member.connection.exchange({}, {});
  return supply_.finish();
}

} // namespace wavegate::share
