// Both parties of a run in any protocol, over loopback.
#pragma once

#include "runtime/clear/simulate.h"
#include "runtime/share/sharing.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/protocol/failures.h"

namespace wavegate::test {

using SizesList = std::vector<protocol::Sizes>;
using MakeProtocol = std::function<std::unique_ptr<protocol::Protocol>(const plan::Plan &)>;

inline const device::Choice &cpuChoice() {
  static constexpr device::Device kCpu{"cpu", nullptr};
  static const device::Choice choice({.device = "cpu", .threads = 3}, {&kCpu, 1});
  return choice;
}

inline MakeProtocol sharing(plan::Party sender = plan::Party::Alice,
                            uint64_t strandWords = share::kStrandWords) {
  return [=](const plan::Plan &plan) {
    return share::makeProtocol(plan, {&cpuChoice(), sender, strandWords});
  };
}

struct BothParties {
  struct Side {
    std::unique_ptr<protocol::Protocol> protocol;
    std::vector<SecretBits> inputs;
    std::vector<SecretBits> outputs;
    protocol::Progress progress = [](uint64_t, uint64_t) {};
    protocol::RunStats stats;
  };

  /// A job for each of `sizes`, with seeded inputs.
  BothParties(const plan::Plan &plan, const MakeProtocol &make, std::vector<protocol::Sizes> given,
              uint32_t seed = 0)
      : sizes(std::move(given)) {
    for (const plan::Party party : plan::kParties) {
      Side &side = sides[party];
      side.protocol = make(plan);
      for (const protocol::Sizes &each : sizes)
        side.inputs.push_back(
            randomBits(side.protocol->scheduleAt(each)->inputAddresses(party).size(), ++seed));
    }
  }

  BothParties(const plan::Plan &plan, const MakeProtocol &make, const protocol::Sizes &given,
              const plan::ByParty<SecretBits> &inputs)
      : sizes{given}, sides{{make(plan), {inputs.alice}}, {make(plan), {inputs.bob}}} {}

  [[nodiscard]] protocol::Jobs jobs() const {
    return {.count = sizes.size(),
            .sizesOf = [this](size_t job) -> const protocol::Sizes & { return sizes[job]; },
            .mostInAGroup = mostInAGroup};
  }

  void play(plan::Party party, transport::Link &link) {
    Side &side = sides[party];
    protocol::Jobs own = jobs();
    own.inputOf = [&](size_t job) { return PackedBits(side.inputs[job]); };
    side.outputs.assign(sizes.size(), {});
    own.deliver = [&](size_t first, std::span<const PackedBits> outputs) {
      std::ranges::transform(outputs, side.outputs.begin() + first, &PackedBits::unpacked);
    };
    side.stats = protocol::run(link, {party}, *side.protocol, own, side.progress);
  }

  std::vector<clear::Outputs> run(Links &links) {
    together([&] { play(plan::Party::Alice, links.listening); },
             [&] { play(plan::Party::Bob, links.connecting); });
    std::vector<clear::Outputs> outputs(sizes.size());
    for (size_t job = 0; job < sizes.size(); ++job)
      outputs[job] = {sides.alice.outputs[job], sides.bob.outputs[job]};
    return outputs;
  }

  Failures failures(Links &links) {
    return failuresOf([&] { play(plan::Party::Alice, links.listening); },
                      [&] { play(plan::Party::Bob, links.connecting); });
  }

  /// Runs the jobs, and returns the numbers of those whose outputs are not those in the clear.
  std::vector<size_t> wrongJobs() {
    Links links = Loopback().link();
    const std::vector<clear::Outputs> outputs = run(links);
    std::vector<size_t> wrong;
    for (size_t job = 0; job < sizes.size(); ++job) {
      const clear::Outputs expected =
          clear::simulate(*sides.alice.protocol->scheduleAt(sizes[job]), sides.alice.inputs[job],
                          sides.bob.inputs[job]);
      if (outputs[job].alice != expected.alice || outputs[job].bob != expected.bob)
        wrong.push_back(job);
    }
    return wrong;
  }

  std::vector<protocol::Sizes> sizes;
  plan::ByParty<Side> sides;
  uint32_t mostInAGroup = 1 << 16;
};

} // namespace wavegate::test
