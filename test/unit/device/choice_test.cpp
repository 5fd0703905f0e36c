// The choice of a device, on machines whose GPU is missing, old, full or taken.
#include "runtime/device/choice.h"
#include "test/unit/plan/failure.h"

namespace wavegate {
namespace {

device::Probe fittedGpu;

constexpr std::array kDevices = {device::Device{"cuda", [] { return fittedGpu; },
                                                [] { return std::vector{fittedGpu}; }, [] {},
                                                [] { return true; }},
                                 device::Device{"cpu"}};

using testing::ElementsAre;
using testing::IsEmpty;

/// What a party hears while it starts twice on a device, as a batch does.
std::vector<std::string> noticesOn(device::Probe gpu, const char *name, double cpuSeconds = 100) {
  fittedGpu = std::move(gpu);
  std::vector<std::string> notices;
  device::Choice choice(
      {.device = name, .notice = [&](const std::string &line) { notices.push_back(line); }},
      kDevices);
  choice.settle([&](const device::Machine &machine) { return machine.usesGpu ? 0 : cpuSeconds; });
  int startsOnCpu = 0;
  for (int count = 0; count < 2; ++count)
    choice.use(0, [&](std::string_view device) {
      if (device != "cpu")
        fail(Fault::Machine, "the GPU is taken");
      ++startsOnCpu;
    });
  EXPECT_EQ(startsOnCpu, 2);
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
  EXPECT_THAT(noticesOn({true, "H100", true}, "auto", 0.1), IsEmpty());
  EXPECT_THAT(noticesOn({true, "H100", true}, "cpu"), IsEmpty());
}

TEST(DeviceChoice, NeverLeavesAGpuThatWasAskedFor) {
  test::expectFailure([] { noticesOn({true, "H100", true}, "cuda"); }, "the GPU is taken",
                      Fault::Machine);
  test::expectFailure([] { noticesOn({false, "the K80 is too old", true}, "cuda"); },
                      "too old; use device=cpu", Fault::Machine);
}

TEST(DeviceChoice, NeedsNoGpuWithoutGates) {
  fittedGpu = {false, "no NVIDIA GPU is visible"};
  EXPECT_NO_THROW(device::Choice({.device = "cuda", .hasGates = false}, kDevices).requireUsable());
}

} // namespace
} // namespace wavegate
