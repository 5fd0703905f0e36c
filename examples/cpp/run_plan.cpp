// One party of a private run of a compiled plan. Alice listens and Bob connects; the other party
// may be this program or `wavegate run --as`.
//
//   wavegate compile edit_distance.sfdl --max N=1000 --max M=1000
//   run_plan edit_distance.plan alice a.fa alice.key BOBS_FINGERPRINT 127.0.0.1:7000
//   run_plan edit_distance.plan bob b.fa bob.key ALICES_FINGERPRINT 127.0.0.1:7000

#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/cuda/engine.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/protocol/run.h"
#include "runtime/support/error.h"
#include "runtime/values/input.h"
#include "runtime/values/output.h"

#include <cstdio>

namespace {

using namespace wavegate;

/// The plan's sizes in order, from what the two parties' inputs gave.
std::vector<int64_t> sizesInOrder(const plan::Plan &plan, const plan::SizeValues &known) {
  std::vector<int64_t> sizes;
  for (const plan::Size &size : plan.sizes) {
    const auto found = known.find(size.name);
    if (found == known.end() || found->second < 0 || found->second > size.max)
      fail(Fault::Input, "the inputs must give {} a value from 0 to {}", size.name, size.max);
    sizes.push_back(found->second);
  }
  return sizes;
}

/// Returns this party's output, as JSON.
std::string run(transport::Link &link, const plan::Plan &plan, plan::Party party,
                const values::Document &input) {
  const std::vector<plan::Field> fields = plan::fieldsOf(plan.inputs, party);
  const std::vector<std::string> sizeNames = plan.variableNames();

  // Sizes are public: the parties tell each other theirs, and check that they hold the same plan.
  plan::SizeValues ownSizes = values::inferSizes(input, fields, sizeNames);
  ownSizes.insert(plan.constants.begin(), plan.constants.end());
  const protocol::Meeting meeting = protocol::greet(link, {party, WAVEGATE_VERSION, "", ownSizes});
  const std::vector<int64_t> sizes = sizesInOrder(plan, meeting.sizes);
  const garble::GarbledJob job(plan, sizes);
  const SecretBits bits = values::encode(input, fields, sizeNames, sizes);
  const protocol::Session session =
      protocol::agree(link, meeting, plan::digest(plan), meeting.sizes);

  const protocol::RunResult result =
      protocol::runParty(link, session, job, bits, [&](const garble::Keys &keys) {
        return device::cuda::probe().usable ? garble::cuda::makeEngine(job.workload(), keys)
                                            : garble::cpu::makeEngine(job.workload(), keys, {});
      });
  return values::formatJson(result.output, plan::fieldsOf(plan.outputs, party), sizes);
}

} // namespace

int main(int argc, char **argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (argc != 7 || (arguments[2] != "alice" && arguments[2] != "bob"))
    fail(Fault::Usage, "give PLAN alice|bob INPUT KEY PEER_FINGERPRINT HOST:PORT");
  const plan::Plan plan = plan::loadPlan(arguments[1]);
  const plan::Party party = arguments[2] == "alice" ? plan::Party::Alice : plan::Party::Bob;
  const auto input = values::Document::load(arguments[3]);
  const transport::LinkOptions options{.identity = transport::Identity::load(arguments[4]),
                                       .peer = transport::Fingerprint::parse(arguments[5])};
  const auto endpoint = transport::Endpoint::parse(arguments[6]);

  transport::Link link = party == plan::Party::Alice
                             ? transport::Link::accept(transport::Listener(endpoint), options)
                             : transport::Link::connect(endpoint, options);
  try {
    std::puts(run(link, plan, party, input).c_str());
  } catch (...) {
    // The peer learns the kind of failure, and never its message.
    link.giveUp(transport::reasonFor(std::current_exception()));
    throw;
  }
} catch (const std::exception &failure) {
  std::fprintf(stderr, "run_plan: %s\n", failure.what());
  return 1;
}
