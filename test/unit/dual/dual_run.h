#pragma once

#include "runtime/dual/dual_execution.h"
#include "test/cheat/tampering.h"
#include "test/unit/protocol/one_party.h"
#include "test/unit/secrets/watched_engine.h"
#include "test/unit/transport/loopback.h"

namespace wavegate::test {

/// Two parties in dual execution, of which one may cheat.
struct DualRun {
  struct Side : OneParty {
    std::optional<Fault> fault;
    std::string message;
  };

  /// What the cheat does. Its garbler writes its own entries first, and reads its own outputs
  /// first.
  struct Deviation {
    Tampering messages;
    WatchedEngine::Watch garbler;
    bool hasAnotherOffset = false;
  };

  DualRun(plan::Plan given, plan::Party cheating)
      : plan(std::move(given)), cheatingParty(cheating) {}

  void run() {
    static const Loopback loopback;
    Links links = loopback.link();
    const auto onlyOfCheat = [&](const Tamper &tamper) {
      return [&](transport::Link &link, transport::MessageType type, std::span<std::byte> message) {
        if (&link == &links.connecting && tamper)
          tamper(link, type, message);
      };
    };
    tampering().onReceive = onlyOfCheat(deviation.messages.onReceive);
    tampering().onSend = [&](transport::Link &link, transport::MessageType type, auto message) {
      if (&link == &links.listening)
        sentByHonest.emplace_back(type, message.size());
      onlyOfCheat(deviation.messages.onSend)(link, type, message);
    };
    cheat.options.makeEngine = [&](const garble::Workload &work,
                                   garble::Keys keys) -> std::unique_ptr<garble::Engine> {
      if (keys.delta == nullptr)
        return honest.options.makeEngine(work, keys);
      offset = keys.delta->exposeToGarble();
      keys.delta = deviation.hasAnotherOffset ? &anotherOffset : keys.delta;
      return std::make_unique<WatchedEngine>(honest.options.makeEngine(work, keys),
                                             deviation.garbler);
    };
    together([&] { play(honest, otherParty(cheatingParty), links.listening); },
             [&] { play(cheat, cheatingParty, links.connecting); });
    tampering() = {};
  }

  const plan::Plan plan;
  const plan::Party cheatingParty;
  Side honest;
  Side cheat;
  Deviation deviation;
  uint32_t tests = 1;
  Block offset{}; ///< The cheat's.
  crypto::Delta anotherOffset;
  std::vector<std::pair<transport::MessageType, size_t>> sentByHonest;

private:
  void play(Side &side, plan::Party party, transport::Link &link) const try {
    std::optional<dual::Examiner> examiner;
    examiner.emplace(link, dual::Examiner::Terms{party, {}, side.jobs, tests});
    side.makeProtocol = [&](const plan::Plan &own, const garble::Options &options) {
      return dual::makeProtocol(own, options, &examiner);
    };
    side.play(link, {party}, plan);
  } catch (const Error &error) {
    side.fault = error.fault();
    side.message = error.what();
  }
};

} // namespace wavegate::test
