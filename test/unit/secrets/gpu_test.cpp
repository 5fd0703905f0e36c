#include "runtime/curves/cuda/kernels.h"
#include "runtime/curves/multiplier.h"
#include "runtime/garble/cuda/engine.h"
#include "test/unit/secrets/parties.h"
#include "test/unit/secrets/silent_parties.h"

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <map>

namespace wavegate::test {
namespace {

/// What the runtime does with CUDA's memory, and when its GPU seems to fail.
struct GpuWatch {
  std::mutex mutex;
  std::map<void *, size_t> blocks;
  std::function<void(std::span<const std::byte>)> onFree;
  std::atomic<int64_t> waits = 0;
  std::atomic<int64_t> faultsFrom = INT64_MAX;

  cudaError_t allocated(cudaError_t status, void *memory, size_t bytes) {
    const std::lock_guard lock(mutex);
    if (status == cudaSuccess)
      blocks[memory] = bytes;
    return status;
  }

  void freed(void *memory) {
    const std::lock_guard lock(mutex);
    std::vector<std::byte> contents(onFree ? blocks.at(memory) : 0);
    blocks.erase(memory);
    if (!onFree)
      return;
    ASSERT_EQ(cudaMemcpy(contents.data(), memory, contents.size(), cudaMemcpyDefault), cudaSuccess);
    onFree(contents);
  }
} gpuWatch;

class Gpu : public TwoParties {
protected:
  void SetUp() override {
    TwoParties::SetUp();
    if (const device::Probe probe = device::cuda::probe(); !probe.usable)
      GTEST_SKIP() << probe.text;
  }

  void TearDown() override {
    gpuWatch.onFree = {};
    gpuWatch.faultsFrom = INT64_MAX;
    EXPECT_TRUE(gpuWatch.blocks.empty());
    TwoParties::TearDown();
  }

  /// For Alice or for Bob. The other stays on the CPU.
  void useGpu(bool garbles, uint32_t wideStepWarps = 0) {
    makeEngine = [=](const garble::Workload &work, const garble::Keys &keys) {
      return (keys.delta != nullptr) == garbles
                 ? garble::cuda::makeEngine(work, keys, {.wideStepWarps = wideStepWarps})
                 : garble::cpu::makeEngine(work, keys, {.threads = 1});
    };
  }
};

TEST_F(Gpu, FreesNoMemoryThatHoldsASecret) {
  for (const bool garbles : {true, false}) {
    for (const uint32_t wideStepWarps : {0, 1}) {
      for (const Kind kind : kKinds) {
        Traces traces;
        trace(traces);
        useGpu(garbles, wideStepWarps);
        size_t freed = 0;
        gpuWatch.onFree = [&](std::span<const std::byte> contents) {
          ++freed;
          EXPECT_EQ(traces.countIn(contents), 0);
        };
        expectRightOutputs(run(kind));
        EXPECT_GT(freed, 4);
      }
    }
  }
}

TEST_F(Gpu, FreesNoSecretOfSilentOt) {
  Traces traces;
  trace(traces);
  size_t freed = 0;
  gpuWatch.onFree = [&](std::span<const std::byte> contents) {
    ++freed;
    EXPECT_EQ(traces.countIn(contents), 0);
  };
  expandWatched(OnGpu{}, onLabels);
  EXPECT_GT(freed, 20);
}

TEST_F(Gpu, FreesNoScalarOrItem) {
  Traces traces;
  const curves::Scalar scalar = curves::Scalar::draw();
  curves::cuda::Digits digits{};
  scalar.exposeDigits(digits);
  const std::string_view items[] = {"a secret item"};
  traces.add(items[0].data());
  for (size_t at = 0; at < 8; ++at)
    traces.add(&digits.digits[at]);
  size_t freed = 0;
  gpuWatch.onFree = [&](std::span<const std::byte> contents) {
    ++freed;
    EXPECT_EQ(traces.countIn(contents), 0);
  };
  std::array<std::byte, curves::kPointBytes> point{};
  EXPECT_TRUE(curves::makeMultiplier("cuda", 0)->multiply(
      {curves::domainOf("in"), {}, curves::kPointBytes}, scalar, {items}, point));
  EXPECT_GT(freed, 4);
  // Registers are all that the kernel has, since its local memory could not be wiped.
  cudaFuncAttributes kernel{};
  ASSERT_EQ(cudaFuncGetAttributes(&kernel, curves::cuda::productKernel()), cudaSuccess);
  EXPECT_EQ(kernel.localSizeBytes, 0);
}

TEST_F(Gpu, AFaultAtAnyWaitEndsSilentOt) {
  const auto expand = [] { expandWatched(OnGpu{}, [](std::span<const Block>) {}); };
  gpuWatch.waits = 0;
  expand();
  for (int64_t first = gpuWatch.waits - 1; first >= 0; --first) {
    gpuWatch.waits = 0;
    gpuWatch.faultsFrom = first;
    EXPECT_THROW(expand(), Error) << "at wait " << first;
  }
}

TEST_F(Gpu, HoldsSecretsWhereThatTestLooks) {
  Traces traces;
  trace(traces);
  useGpu(true);
  std::atomic<size_t> found = 0;
  onLabels = [&, note = onLabels](std::span<const Block> labels) {
    note(labels);
    const std::lock_guard lock(gpuWatch.mutex);
    for (const auto &[memory, bytes] : gpuWatch.blocks) {
      std::vector<std::byte> contents(bytes);
      cudaMemcpy(contents.data(), memory, bytes, cudaMemcpyDefault);
      found += traces.countIn(contents);
    }
  };
  expectRightOutputs(run(Kind::Whole));
  EXPECT_GT(found, 0);
}

TEST_F(Gpu, AFaultAtAnyWaitEndsBothPartiesInOneLine) {
  for (const bool garbles : {true, false}) {
    useGpu(garbles);
    gpuWatch.faultsFrom = INT64_MAX;
    gpuWatch.waits = 0;
    expectRightOutputs(run(Kind::Whole));
    const int64_t waits = gpuWatch.waits;
    ASSERT_GT(waits, 3);
    for (int64_t first = 0; first < waits; ++first) {
      gpuWatch.waits = 0;
      gpuWatch.faultsFrom = first;
      const Outcomes outcomes = run(Kind::Whole);
      const std::optional<Error> &own = outcomes[!garbles].failure;
      const std::optional<Error> &peers = outcomes[garbles].failure;
      ASSERT_TRUE(own && peers) << "at wait " << first;
      EXPECT_EQ(own->fault(), Fault::Machine);
      EXPECT_THAT(own->what(), testing::MatchesRegex("cannot finish work on the GPU: [^\n]*"));
      EXPECT_STREQ(peers->what(), "the peer gave up: its machine failed (GPU, memory or disk)");
    }
  }
}

} // namespace
} // namespace wavegate::test

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

using wavegate::test::gpuWatch;

decltype(cudaMalloc) __real_cudaMalloc;
decltype(cudaHostAlloc) __real_cudaHostAlloc;
decltype(cudaFree) __real_cudaFree, __real_cudaFreeHost;
decltype(cudaEventSynchronize) __real_cudaEventSynchronize;

cudaError_t __wrap_cudaMalloc(void **memory, size_t bytes) {
  const cudaError_t status = __real_cudaMalloc(memory, bytes);
  return gpuWatch.allocated(status, *memory, bytes);
}

cudaError_t __wrap_cudaHostAlloc(void **memory, size_t bytes, unsigned flags) {
  const cudaError_t status = __real_cudaHostAlloc(memory, bytes, flags);
  return gpuWatch.allocated(status, *memory, bytes);
}

cudaError_t __wrap_cudaFree(void *memory) {
  gpuWatch.freed(memory);
  return __real_cudaFree(memory);
}

cudaError_t __wrap_cudaFreeHost(void *memory) {
  gpuWatch.freed(memory);
  return __real_cudaFreeHost(memory);
}

cudaError_t __wrap_cudaEventSynchronize(cudaEvent_t event) {
  const cudaError_t status = __real_cudaEventSynchronize(event);
  return gpuWatch.waits++ >= gpuWatch.faultsFrom ? cudaErrorIllegalAddress : status;
}
}
// NOLINTEND(readability-identifier-naming)
