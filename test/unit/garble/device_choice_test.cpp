// The choice of a back end, on machines whose GPU is missing, old, full or taken.
#include "runtime/garble/device_choice.h"
#include "runtime/garble/garbled_job.h"
#include "test/unit/plan/failure.h"
#include "test/unit/plan/grid_plans.h"

namespace wavegate {
namespace {

device::Probe fittedGpu;

const garble::BackEnd kTakenGpu = {
    .name = "cuda",
    .probe = [] { return fittedGpu; },
    .makeEngine = [](const garble::Workload &, const garble::Keys &, const garble::EngineOptions &)
        -> std::unique_ptr<garble::Engine> { fail(Fault::Machine, "the GPU is taken"); },
    .repays = device::repaysCuda,
    .warmUp = [] {}};

using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint64_t kLongRun = uint64_t{1} << 40;

/// What a party hears while it makes two engines, as a batch does.
std::vector<std::string> noticesOn(device::Probe gpu, const char *name,
                                   uint64_t tableBytes = kLongRun) {
  fittedGpu = std::move(gpu);
  std::vector<std::string> notices;
  const std::array available = {kTakenGpu, garble::backEnds().back()};
  garble::DeviceChoice choice({.device = name,
                               .threads = 1,
                               .isPrepared = true,
                               .notice = [&](const std::string &line) { notices.push_back(line); }},
                              available);
  choice.choose(1, [&] { return device::Load{tableBytes}; });
  const plan::Plan plan = test::singleSlotPlan(test::copyCircuit(2));
  const garble::GarbledJob job(plan, {});
  for (int count = 0; count < 2; ++count)
    EXPECT_STREQ(choice.makeEngine(job.workload(), {})->device(), "cpu");
  return notices;
}

TEST(DeviceChoice, SaysOnceWhyItLeftAGpuThatItWanted) {
  EXPECT_THAT(noticesOn({true, "H100", true}, "auto"),
              ElementsAre("running on the CPU: the GPU is taken"));
  EXPECT_THAT(noticesOn({false, "the K80 is too old", true}, "auto"),
              ElementsAre("running on the CPU: the K80 is too old"));
}

TEST(DeviceChoice, SaysNothingOfAGpuThatIsAbsentOrNotWanted) {
  EXPECT_THAT(noticesOn({false, "no NVIDIA GPU is visible"}, "auto"), IsEmpty());
  EXPECT_THAT(noticesOn({true, "H100", true}, "auto", 100), IsEmpty());
  EXPECT_THAT(noticesOn({true, "H100", true}, "cpu"), IsEmpty());
}

TEST(DeviceChoice, NeverLeavesAGpuThatWasAskedFor) {
  test::expectFailure([] { noticesOn({true, "H100", true}, "cuda"); }, "the GPU is taken",
                      Fault::Machine);
  test::expectFailure([] { noticesOn({false, "the K80 is too old", true}, "cuda"); },
                      "too old; use device=cpu", Fault::Machine);
}

TEST(DeviceChoice, KnowsTheNamesOfTheBackEnds) {
  test::expectFailure([] { garble::DeviceChoice({.device = "tpu"}); },
                      "device takes auto, cuda or cpu, not 'tpu'", Fault::Usage);
}

TEST(DeviceChoice, NeedsNoGpuWithoutGates) {
  fittedGpu = {false, "no NVIDIA GPU is visible"};
  const std::array available = {kTakenGpu, garble::backEnds().back()};
  EXPECT_NO_THROW(
      garble::DeviceChoice({.device = "cuda", .hasGates = false}, available).requireUsable());
}

} // namespace
} // namespace wavegate
