#pragma once

#include "runtime/protocol/stats.h"
#include "runtime/share/strand.h"
#include "runtime/share/supply.h"

namespace wavegate::share {

/// One party's strands, each with a connection of its own, and their supply. While one strand waits
/// for the peer, the bytes of the others move.
class Engine {
public:
  /// Hears, on a strand's thread, how many AND gates all strands have finished. It may throw.
  using Report = std::function<void(size_t strand, uint64_t andGates)>;

  /// The peer makes its engine at the same point among its Duplexes and Streams. The link and the
  /// code outlive this. With `isFirstAlone`, the other strands only take swaths of its work.
  Engine(transport::Link &link, plan::Party party, const Code &code, const Supply::Options &options,
         Report report, uint64_t strandWords = kStrandWords, bool isFirstAlone = false);

  [[nodiscard]] size_t strands() const { return members_.size(); }
  [[nodiscard]] Supply &supply() { return supply_; }
  [[nodiscard]] transport::Duplex &connection(size_t strand) { return members_[strand].connection; }

  /// One thread at a time may call these for a strand. The second ends what one order was for.
  void run(size_t strand, std::span<const Strand::Work> work) { members_[strand].strand.run(work); }
  void endOrder(size_t strand) { members_[strand].gates.dropSpares(); }

  /// The first strand's seconds in exchanges, and in waiting for the supply.
  [[nodiscard]] double waitingForLink() const { return members_[0].waitingForLink; }
  [[nodiscard]] double waitingForSupply() const { return members_[0].waitingForSupply; }
  /// Comes before the last message of the run, and returns the name of the supply's device.
  std::string_view finish();

private:
  struct Member {
    Member(Engine &engine, size_t number, plan::Party party, bool isSender, const Code &code,
           uint64_t strandWords);

    transport::Duplex connection;
    AndGates gates;
    Strand strand;
    double waitingForLink = 0;
    double waitingForSupply = 0;
  };

  transport::Link &link_;
  Report report_;
  size_t spinningStrands_; // The first so many have a core to spare.
  std::atomic<uint64_t> andGates_ = 0;
  Supply supply_;
  std::deque<Member> members_;
};

} // namespace wavegate::share
