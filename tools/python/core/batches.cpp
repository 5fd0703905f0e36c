#include "tools/python/core/batches.h"

#include "tools/python/core/both_parties.h"
#include "tools/wavegate/driver/options.h"
#include "tools/wavegate/each/pairing.h"
#include "tools/wavegate/each/party.h"

#include <fmt/format.h>

#include <sstream>

namespace wavegate::python {
namespace {

std::string packToken(const protocol::Token &token) {
  return fmt::format("{:d}", fmt::join(token, " "));
}

protocol::Token unpackToken(std::istream &text) {
  protocol::Token token{};
  for (uint8_t &byte : token)
    if (unsigned value = 0; text >> value)
      byte = value;
  return token;
}

std::string packStanding(const each::Standing &standing) {
  std::string text = packToken(standing.token) + ' ' + packToken(standing.peerToken) +
                     (standing.isKept ? " 1" : " 0");
  for (const each::Pair pair : standing.done)
    text += fmt::format(" {} {}", pair.alice, pair.bob);
  return text;
}

each::Standing unpackStanding(const std::string &packed) {
  std::istringstream text(packed);
  each::Standing standing{unpackToken(text), unpackToken(text)};
  text >> standing.isKept;
  for (each::Pair pair; text >> pair.alice >> pair.bob;)
    standing.done.push_back(pair);
  return standing;
}

each::Observer batchObserver(Call &call, const BatchState &batch) {
  return {call.observer(),
          [&call](const protocol::Token &peer) { call.post("result", "met " + packToken(peer)); },
          [&call, &batch](std::span<const each::Result> results) {
            call.post("result", "lines " + each::formatLines(batch.format, results));
            call.post("result", "json " + each::formatLines(each::Format::JsonLines, results));
          }};
}

void postStats(Call &call, const driver::Results &results, const Stopwatch &watch) {
  call.post("result", "stats " + driver::formatStats(results, watch.seconds()));
}

} // namespace

void readBatch(Call &call, const Batch &batch, const ProgramRequest &program,
               const RecordsRequest &records, const std::optional<std::string> &format,
               const std::optional<std::filesystem::path> &file) {
  BatchState &state = *batch.state;
  state.format = each::chooseFormat(format, file.value_or(""));
  state.program = program;
  state.source = program.load();
  std::vector<const each::Records *> read;
  for (const auto &[role, inputs] : records) {
    const plan::Party party = driver::roleNamed(role);
    std::vector<values::Document> documents;
    for (const InputRequest &input : inputs)
      documents.push_back(
          input.reader(party, inputs.size() == 1 ? 0 : documents.size() + 1)(*state.source));
    read.push_back(&state.records[party].emplace(*state.source, party, documents));
  }
  state.digest = each::digestOf(*state.source, read);
  call.post("result", state.digest);
}

void openBatch(Call &call, const Batch &batch, const std::optional<std::filesystem::path> &file,
               const bool &resumes) {
  BatchState &state = *batch.state;
  if (!file)
    return call.post("result", packStanding(each::Standing::fresh()));
  using Mode = each::Journal::Mode;
  state.journal.emplace(*file, state.format, state.digest, resumes ? Mode::Resumes : Mode::Starts);
  call.post("result", packStanding(state.journal->standing()));
}

void meet(Call & /*call*/, const Batch &batch, const std::string &token) {
  std::istringstream text(token);
  if (batch.state->journal)
    batch.state->journal->meet(unpackToken(text));
}

void store(Call & /*call*/, const Batch &batch, const std::string &lines) {
  if (batch.state->journal)
    batch.state->journal->append(lines);
}

void giveUp(Call &call, const LinkRequest &link, const int &fault) {
  constexpr double kEnoughSeconds = 10;
  link.open(kEnoughSeconds, call)
      .tellOfGivingUp(
          transport::reasonFor(std::make_exception_ptr(Error(static_cast<Fault>(fault), ""))));
}

void simulateBatch(Call &call, const Batch &batch) {
  const Stopwatch watch;
  const BatchState &state = *batch.state;
  each::Observer observer = batchObserver(call, state);
  observer.progress = call.stoppingObserver().progress;
  postStats(call,
            {each::simulate(*state.source, *state.records.alice, *state.records.bob, observer)},
            watch);
}

void runBatchLocal(Call &call, const Batch &batch, const std::string &standing,
                   const RunRequest &run) {
  const Stopwatch watch;
  const BatchState &state = *batch.state;
  const each::Standing both = unpackStanding(standing);
  const auto backEnds =
      driver::backEndOptions(run.device, run.threads, true, {}, call.noticePoster());
  // A source serves one thread.
  const plan::ByParty<std::shared_ptr<driver::Source>> sources{state.source, state.program.load()};
  const each::Observer shown = batchObserver(call, state);
  each::Pairing pairing;
  std::mutex mutex;
  const auto play = [&](plan::Party role, const Greet &greet) {
    each::Party party(*sources[role], *state.records[role], backEnds[role]);
    transport::Link link = greet([&](transport::Link &met) { party.greet(met); });
    each::Observer observer = role == plan::Party::Bob ? shown : each::Observer();
    observer.met = nullptr; // No other file has results of this batch.
    observer.results = [&](std::span<const each::Result> results) {
      const std::lock_guard lock(mutex);
      if (const auto whole = pairing.add(role, results); !whole.empty())
        shown.results(whole);
    };
    return party.run(link, both, {}, run.streams, observer);
  };
  postStats(call, playBoth(call, run.timeout, play), watch);
}

void runBatchAs(Call &call, const Batch &batch, const std::string &standing,
                const std::pair<uint32_t, uint32_t> &share, const LinkRequest &link,
                const uint32_t &peerRecords, const RunRequest &run) {
  const Stopwatch watch;
  const BatchState &state = *batch.state;
  const each::Records &records = state.records.alice ? *state.records.alice : *state.records.bob;
  const garble::DeviceOptions backEnd = driver::backEndOptions(
      run.device, run.threads, false, {}, call.noticePoster())[records.party()];
  const driver::Route route = link.open(run.timeout, call);
  each::Party party(*state.source, records, backEnd, each::Remote{route.identity(), peerRecords});
  transport::Link met = route.meet(call.token());
  party.greet(met);
  driver::Results results;
  results[records.party()] = party.run(met, unpackStanding(standing), {share.first, share.second},
                                       run.streams, batchObserver(call, state));
  postStats(call, results, watch);
}

} // namespace wavegate::python
