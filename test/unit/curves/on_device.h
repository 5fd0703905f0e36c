#pragma once

#include "runtime/device/cuda/gpu.h"
#include "test/unit/curves/trials.h"

#ifdef WAVEGATE_HAS_CUDA
#include "runtime/device/cuda/resources.h"
#endif

#include <gtest/gtest.h>

#include <algorithm>
#include <span>

namespace wavegate::curves::test {

/// Its parameter is "cuda", or a way of the CPU.
class OnDevice : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (const device::Probe gpu = isOnGpu() ? device::cuda::probe() : device::Probe{true};
        !gpu.usable)
      GTEST_SKIP() << gpu.text;
  }

  [[nodiscard]] static bool isOnGpu() { return GetParam() == "cuda"; }

  template <typename Trial>
  static void run(const Trial &trial, std::vector<typename Trial::Case> &cases) {
#ifdef WAVEGATE_HAS_CUDA
    using namespace device::cuda;
    if (isOnGpu()) {
      openGpu();
      const Memory memory = Memory::pinned(std::span(cases).size_bytes(), Contents::Public);
      TrialArguments<Trial> arguments{trial, memory.as<typename Trial::Case>()};
      std::ranges::copy(cases, arguments.cases);
      const Stream stream;
      stream.launch(trialKernel<Trial>(), cases.size(), 1, &arguments);
      stream.wait();
      cases.assign(arguments.cases, arguments.cases + cases.size());
      return;
    }
#endif
    std::ranges::for_each(cases, trial);
  }
};

inline std::string nameOfDevice(const testing::TestParamInfo<std::string> &each) {
  return each.param;
}

} // namespace wavegate::curves::test
