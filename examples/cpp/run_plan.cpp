// One party of a private run of a compiled plan. Alice listens and Bob connects; the other party
// may be this program or `wavegate run --as`.
//
//   wavegate compile edit_distance.sfdl --max N=1000 --max M=1000
//   run_plan edit_distance.plan alice a.fa alice.key BOBS_FINGERPRINT 127.0.0.1:7000
//   run_plan edit_distance.plan bob b.fa bob.key ALICES_FINGERPRINT 127.0.0.1:7000

#include "runtime/session/session.h"

#include <cstdio>

int main(int argc, char **argv) try {
  using namespace wavegate;
  const std::vector<std::string> arguments(argv, argv + argc);
  if (argc != 7 || (arguments[2] != "alice" && arguments[2] != "bob"))
    fail(Fault::Usage, "give PLAN alice|bob INPUT KEY PEER_FINGERPRINT HOST:PORT");
  const plan::Party party = arguments[2] == "alice" ? plan::Party::Alice : plan::Party::Bob;

  session::Request request{.source = session::PlanSource::load(arguments[1])};
  request.inputs[party] = {session::fileInput(arguments[3])};
  const session::Route route({.key = arguments[4],
                              .peer = arguments[5],
                              .address = arguments[6],
                              .listens = party == plan::Party::Alice});
  const session::Outcome outcome = session::runAs(party, request, route);

  const std::optional<values::Value> &output = outcome.results.front().outputs[party];
  std::puts(output ? values::formatJson(*output).c_str() : "null");
} catch (const std::exception &failure) {
  std::fprintf(stderr, "run_plan: %s\n", failure.what());
  return 1;
}
