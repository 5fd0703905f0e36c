#include "runtime/session/session.h"

#include "test/unit/plan/sample_plans.h"
#include "test/unit/plan/scratch_folder.h"
#include "test/unit/protocol/failures.h"

#include <gmock/gmock.h>

namespace wavegate::session {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

/// Alice learns the AND of two bytes, and Bob their XOR.
std::shared_ptr<Source> andAndXor() {
  plan::Circuit circuit{.inputCount = 16};
  for (const plan::GateKind kind : {plan::GateKind::And, plan::GateKind::Xor})
    for (uint32_t bit = 0; bit < 8; ++bit)
      circuit.outputs.push_back(
          circuit.addGate(kind, plan::Circuit::input(bit), plan::Circuit::input(8 + bit)));
  return std::make_shared<PlanSource>(std::make_shared<plan::Plan>(singleSlotPlan(circuit)),
                                      SourceOptions());
}

std::vector<Input> numbers(std::initializer_list<int> each) {
  std::vector<Input> inputs;
  for (const int number : each)
    inputs.emplace_back([number](std::span<const plan::Field> fields) {
      return values::Document::fromBytes(fmt::format(R"({{"{}":{}}})", fields[0].name, number),
                                         "a test", {});
    });
  return inputs;
}

/// "AND/XOR" for each result, with nothing for an output that is not there.
std::vector<std::string> textsOf(const Outcome &outcome) {
  std::vector<std::string> texts;
  texts.reserve(outcome.results.size());
  for (const Result &result : outcome.results)
    texts.push_back(result.outputs.alice.value_or(values::Value()).text + '/' +
                    result.outputs.bob.value_or(values::Value()).text);
  return texts;
}

class Sessions : public InScratchFolder {
protected:
  Request single{
      .source = andAndXor(), .inputs = {numbers({12}), numbers({10})}, .devices = {"cpu", "cpu"}};
  Request batch{.source = single.source,
                .inputs = {numbers({12}), numbers({10, 255, 0})},
                .devices = single.devices,
                .isBatch = true};
};

TEST_F(Sessions, GiveTypedResultsWhoeverGarbles) {
  EXPECT_THAT(textsOf(simulate(single)), ElementsAre("8/6"));
  for (const plan::Party garbler : plan::kParties) {
    single.garbler = batch.garbler = garbler;
    const Outcome outcome = runLocal(single);
    EXPECT_THAT(textsOf(outcome), ElementsAre("8/6"));
    EXPECT_EQ(outcome.results[0].outputs.bob->kind, values::Value::Kind::Integer);
    EXPECT_EQ(outcome.totals.cost.andGates, 8);
    EXPECT_THAT(textsOf(runLocal(batch)), ElementsAre("8/6", "12/243", "0/12"));
  }
}

TEST_F(Sessions, ResumeOnlyWhatIsMissing) {
  const std::filesystem::path path = scratch / "results.jsonl";
  const auto run = [&](bool resumes) {
    batch.store = std::make_shared<storage::ResultFile>(path, storage::Format::JsonLines, resumes);
    Outcome outcome = runLocal(batch);
    batch.store.reset();
    return outcome;
  };
  ASSERT_EQ(run(false).results.size(), 3);
  const std::string whole = textOf(path);
  resize_file(path, whole.find('\n') + 1);
  const Outcome rest = run(true);
  EXPECT_THAT(textsOf(rest), ElementsAre("12/243", "0/12"));
  EXPECT_EQ(rest.totals.pairsDoneBefore, 1);
  EXPECT_EQ(textOf(path), whole);
}

TEST_F(Sessions, SpendAPreparedBatchInParts) {
  Request preparing = batch;
  preparing.prepare = batch.prepared = single.prepared = scratch / "prepared";
  preparing.pairs = 4;
  EXPECT_TRUE(runLocal(preparing).results.empty());
  EXPECT_THAT(textsOf(runLocal(batch)), ElementsAre("8/6", "12/243", "0/12"));
  EXPECT_THROW(std::ignore = runLocal(batch), Error);
  EXPECT_THAT(textsOf(runLocal(single)), ElementsAre("8/6"));
  EXPECT_THROW(std::ignore = runLocal(single), Error);
}

TEST_F(Sessions, GiveAPartyItsOwnOutputAndAskItsConsent) {
  ByParty<Outcome> outcomes;
  const auto run = [&] {
    const ByParty<Route> routes = Route::local(60);
    return failuresOf([&] { outcomes.alice = runAs(plan::Party::Alice, batch, routes.alice); },
                      [&] { outcomes.bob = runAs(plan::Party::Bob, batch, routes.bob); });
  };
  EXPECT_THAT(run(), testing::Each(HasSubstr("Alice must agree with peer_records=3")));
  batch.peerRecords = 3;
  EXPECT_THAT(run(), testing::Each("no failure"));
  EXPECT_THAT(textsOf(outcomes.alice), ElementsAre("8/", "12/", "0/"));
  EXPECT_THAT(textsOf(outcomes.bob), ElementsAre("/6", "/243", "/12"));
}

TEST_F(Sessions, BlameTheOptionAndNotThePreparation) {
  single.prepare = batch.prepared = scratch / "prepared";
  std::ignore = runLocal(single);
  Request wrong = batch;
  wrong.garbler = plan::Party::Bob;
  const ByParty<Route> routes = Route::local(60);
  EXPECT_THAT(failuresOf([&] { std::ignore = runAs(plan::Party::Alice, batch, routes.alice); },
                         [&] { std::ignore = runAs(plan::Party::Bob, wrong, routes.bob); }),
              ElementsAre(HasSubstr("its options are wrong"), testing::Ne("no failure")));
}

TEST(RootCause, IsTheFirstFaultThatIsNoEcho) {
  EXPECT_EQ(rootCause(std::array{Fault::Peer, Fault::Machine, Fault::Input}), 1);
  EXPECT_EQ(rootCause(std::array{Fault::Peer, Fault::Peer}), 0);
}

} // namespace
} // namespace wavegate::session
