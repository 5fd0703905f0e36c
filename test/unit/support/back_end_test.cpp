// The choice of a back end, on machines whose GPU is missing, old, full or taken.
#include "test/unit/plan/failure.h"
#include "test/unit/plan/grid_plans.h"
#include "tools/wavegate/driver/back_end.h"

namespace wavegate {
namespace {

cuda::Probe fittedGpu;

} // namespace

cuda::Probe cuda::probe() noexcept { return fittedGpu; }

void cuda::warmUp() noexcept {}

std::unique_ptr<engine::Engine> cuda::makeEngine(const schedule::Workload & /*work*/,
                                                 const engine::Keys & /*keys*/,
                                                 const Options & /*options*/) {
  fail(Fault::Machine, "the GPU is taken");
}

namespace {

using driver::Device;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint64_t kLongRun = uint64_t{1} << 40;

/// What a party hears while it makes two engines, as a batch does.
std::vector<std::string> noticesOn(cuda::Probe gpu, Device device, uint64_t tableBytes = kLongRun) {
  fittedGpu = std::move(gpu);
  std::vector<std::string> notices;
  driver::BackEnd backEnd(
      {.device = device, .threads = 1, .isPrepared = true, .notice = [&](const std::string &line) {
         notices.push_back(line);
       }});
  backEnd.choose(1, [&] { return driver::Load{tableBytes}; });
  const plan::Plan plan = test::singleSlotPlan(test::copyCircuit(2));
  const schedule::Schedule schedule(plan, {});
  for (int count = 0; count < 2; ++count)
    EXPECT_STREQ(backEnd.makeEngine(schedule, {})->device(), "cpu");
  return notices;
}

TEST(BackEnd, SaysOnceWhyItLeftAGpuThatItWanted) {
  EXPECT_THAT(noticesOn({true, "H100", true}, Device::Auto),
              ElementsAre("running on the CPU: the GPU is taken"));
  EXPECT_THAT(noticesOn({false, "the K80 is too old", true}, Device::Auto),
              ElementsAre("running on the CPU: the K80 is too old"));
}

TEST(BackEnd, SaysNothingOfAGpuThatIsAbsentOrNotWanted) {
  EXPECT_THAT(noticesOn({false, "no NVIDIA GPU is visible"}, Device::Auto), IsEmpty());
  EXPECT_THAT(noticesOn({true, "H100", true}, Device::Auto, 100), IsEmpty());
  EXPECT_THAT(noticesOn({true, "H100", true}, Device::Cpu), IsEmpty());
}

TEST(BackEnd, NeverLeavesAGpuThatWasAskedFor) {
  test::expectFailure([] { noticesOn({true, "H100", true}, Device::Cuda); }, "the GPU is taken",
                      Fault::Machine);
  test::expectFailure([] { noticesOn({false, "the K80 is too old", true}, Device::Cuda); },
                      "too old; use --device cpu", Fault::Machine);
}

} // namespace
} // namespace wavegate
