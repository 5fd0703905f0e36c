#include "tools/wavegate/arguments.h"
#include "tools/wavegate/batch_output.h"
#include "tools/wavegate/each/pairing.h"
#include "tools/wavegate/each/party.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/local_pair.h"

#include <sstream>

namespace wavegate::command {
namespace {

each::Records readRecords(driver::Source &source, plan::Party party, const InputArguments &input) {
  const values::Document document = inputReader(party, input)(source);
  return {source, party, {&document, 1}};
}

plan::ByParty<each::Records> readBoth(driver::Source &source,
                                      const plan::ByParty<InputArguments> &inputs) {
  requireInputs(source, inputs);
  return {readRecords(source, plan::Party::Alice, inputs.alice),
          readRecords(source, plan::Party::Bob, inputs.bob)};
}

/// A line for each: the records, and the output if there is one.
std::string packOutputs(plan::Party party, std::span<const each::Result> results) {
  std::string note;
  for (const each::Result &result : results)
    note += fmt::format("{} {} {}\n", result.records.alice, result.records.bob,
                        result.outputs[party].value_or(""));
  return note;
}

std::vector<each::Result> unpackOutputs(const each::Records &records, std::string_view note) {
  const plan::Party party = records.party();
  std::istringstream lines{std::string(note)};
  std::vector<each::Result> results;
  each::Pair pair;
  for (std::string output; std::getline((lines >> pair.alice >> pair.bob).ignore(), output);) {
    each::Result &result = results.emplace_back(each::Result{pair});
    result.names[party] = records.list().nameOf(pair[party]);
    if (!output.empty())
      result.outputs[party] = output;
  }
  return results;
}

} // namespace

void simulateEach(const SimulateArguments &arguments) {
  const Stopwatch watch;
  BatchOutput output(arguments.each, arguments.json);
  const auto source = loadSource(arguments.source);
  const plan::ByParty<each::Records> records = readBoth(*source, arguments.inputs);
  each::Observer observer{consoleObserver(ProgressBar::Tables::AreOnlyCounted)};
  observer.results = [&](std::span<const each::Result> results) { output.write(results); };
  const driver::PartyResult result = each::simulate(*source, records.alice, records.bob, observer);
  output.finish({result}, watch.seconds());
}

void runEachAs(const RunArguments &arguments) {
  const Stopwatch watch;
  const plan::Party role = driver::roleNamed(arguments.role);
  const garble::DeviceOptions backEnd = backEndOptions(arguments)[role];
  // Wrong usage comes before any connection.
  std::ignore = sourceOptions(arguments.source);
  BatchOutput output(arguments.each, arguments.json);
  const driver::Route route = routeOf(arguments);

  std::optional<DeferredStop> stop; // It acts once all that follows is destroyed.
  std::shared_ptr<driver::Source> source;
  std::optional<each::Records> records;
  std::optional<each::Party> party;
  each::Standing standing;
  try {
    source = loadSource(arguments);
    records = readRecords(*source, role, arguments.input);
    party.emplace(*source, *records, backEnd, each::Remote{route.identity(), arguments.peerRecords})
        .requireDevice();
    standing = output.open(*source, std::array<const each::Records *, 1>{&*records});
  } catch (...) {
    route.tellOfGivingUp(source ? driver::reasonFor(std::current_exception())
                                : transport::Reason::BadProgram);
    throw;
  }
  transport::Link link = route.meet(stop.emplace(DeferredStop::Work::IsCancelled).token());
  party->greet(link);
  const each::Observer observer{
      consoleObserver(arguments), [&](const protocol::Token &peer) { output.meet(peer); },
      [&](std::span<const each::Result> results) { output.write(results); }};
  driver::Results results;
  results[role] = party->run(link, standing, {}, arguments.streams, observer);
  output.finish(results, watch.seconds());
}

// This process writes the results of both, so it reads both inputs.
void runEachLocal(const RunArguments &arguments) {
  const Stopwatch watch;
  const plan::ByParty<garble::DeviceOptions> backEnds = backEndOptions(arguments);
  BatchOutput output(arguments.each, arguments.json);
  const plan::ByParty<driver::Route> routes =
      driver::Route::local(driver::timeoutOf(arguments.timeout));
  const auto source = loadSource(arguments);
  const plan::ByParty<each::Records> records = readBoth(*source, arguments.inputs);
  const each::Standing standing = output.open(*source, std::array{&records.alice, &records.bob});

  const auto play = [&](const Seat &seat) {
    std::optional<DeferredStop> stop; // It acts once all that follows is destroyed.
    each::Party party(*source, records[seat.role], backEnds[seat.role]);
    transport::Link link =
        routes[seat.role].meet(stop.emplace(DeferredStop::Work::IsCancelled).token());
    seat.greet(party, link);
    each::Observer observer{consoleObserver(arguments, seat.shows())};
    observer.results = [&](std::span<const each::Result> results) {
      seat.send(packOutputs(seat.role, results));
    };
    return party.run(link, standing, {}, arguments.streams, observer);
  };
  each::Pairing pairing;
  const driver::Results results = playBoth(play, [&](plan::Party party, std::string_view note) {
    if (const auto whole = pairing.add(party, unpackOutputs(records[party], note)); !whole.empty())
      output.write(whole);
  });
  output.finish(results, watch.seconds());
}

} // namespace wavegate::command
