#include "runtime/curves/cuda/multiplier.h"

#include "runtime/curves/cuda/kernels.h"
#include "runtime/device/cuda/gpu.h"
#include "runtime/device/cuda/resources.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

namespace wavegate::curves::cuda {
namespace {

using namespace device::cuda;

/// A launch gives each thread that the GPU can hold one operand.
constexpr size_t kLaunchesInFlight = 3;
constexpr size_t kLaunchesOfAPortion = 16;
/// Longer operands make a launch smaller.
constexpr size_t kUsualOperandBytes = 64;

Gpu openWithKernel() {
  const Gpu gpu = openGpu();
  cudaFuncAttributes unused{};
  check(cudaFuncGetAttributes(&unused, productKernel()), "load the GPU kernels");
  return gpu;
}

/// The buffers and the stream of one launch at a time.
class Launch {
public:
  explicit Launch(size_t most)
      : most_(most), control_(sizeof(Control) + (most + 1) * sizeof(uint32_t)),
        operands_(most * kUsualOperandBytes + kMaxTextBytes), products_(most * Sha512::kBytes) {}

  /// Takes as many operands from `first` on as fit, and returns how many. `products` are those of
  /// all operands.
  size_t start(const Forms &forms, const Scalar &scalar, const Operands &operands, size_t first,
               std::span<std::byte> products) {
    auto *control = control_.host.as<Control>();
    scalar.exposeDigits(control->scalar);
    control->hasInvalid = 0;
    auto *starts = reinterpret_cast<uint32_t *>(control + 1);
    starts[0] = 0;
    uint32_t count = 0;
    for (; count < most_ && first + count < operands.size() &&
           starts[count] <= most_ * kUsualOperandBytes;
         ++count) {
      const Bytes operand = operands[first + count];
      assert(operand.size <= kMaxTextBytes);
      std::copy_n(operand.data, operand.size, operands_.host.as<uint8_t>() + starts[count]);
      starts[count + 1] = starts[count] + operand.size;
    }
    control_.upload(stream_, sizeof(Control) + (count + 1) * sizeof(uint32_t));
    operands_.upload(stream_, starts[count]);
    auto *onGpu = control_.gpu.as<Control>();
    ProductArguments arguments{forms,
                               count,
                               &onGpu->scalar,
                               reinterpret_cast<uint32_t *>(onGpu + 1),
                               operands_.gpu.as<uint8_t>(),
                               products_.gpu.as<uint8_t>(),
                               &onGpu->hasInvalid};
    stream_.launch(productKernel(), (count + kProductThreads - 1) / kProductThreads,
                   kProductThreads, &arguments);
    control_.download(stream_, sizeof control->hasInvalid);
    products_.download(stream_, count * forms.productBytes);
    target_ = products.subspan(first * forms.productBytes, count * forms.productBytes);
    return count;
  }

  /// Returns whether all operands were valid, as they are if none was started.
  [[nodiscard]] bool finish() {
    const std::span<std::byte> target = std::exchange(target_, {});
    if (target.empty())
      return true;
    stream_.wait();
    std::memcpy(target.data(), products_.host.as<void>(), target.size());
    return control_.host.as<Control>()->hasInvalid == 0;
  }

private:
  /// The operands' starts follow it.
  struct Control {
    uint32_t hasInvalid;
    Digits scalar;
  };

  size_t most_;
  Mirror control_;
  Mirror operands_;
  Mirror products_;
  Stream stream_;
  std::span<std::byte> target_;
};

class GpuMultiplier final : public Multiplier {
public:
  GpuMultiplier()
      : threads_(openWithKernel().multiprocessors * kBlocksOfAMultiprocessor * kProductThreads) {
    launches_.reserve(kLaunchesInFlight);
    while (launches_.size() < kLaunchesInFlight)
      launches_.emplace_back(threads_);
  }

  [[nodiscard]] size_t portion() const override { return kLaunchesOfAPortion * threads_; }

  bool multiply(const Forms &forms, const Scalar &scalar, Operands operands,
                std::span<std::byte> products) override {
    assert(products.size() == operands.size() * forms.productBytes);
    selectGpu();
    bool areValid = true;
    size_t turn = 0;
    for (size_t first = 0; first < operands.size(); ++turn) {
      Launch &launch = launches_[turn % kLaunchesInFlight];
      areValid &= launch.finish();
      first += launch.start(forms, scalar, operands, first, products);
    }
    for (size_t k = 0; k < kLaunchesInFlight; ++k)
      areValid &= launches_[(turn + k) % kLaunchesInFlight].finish();
    return areValid;
  }

private:
  size_t threads_;
  std::vector<Launch> launches_;
};

} // namespace

void warmUp() noexcept {
  try {
    openWithKernel();
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): makeMultiplier() meets it too.
  }
}

std::unique_ptr<Multiplier> makeMultiplier() { return std::make_unique<GpuMultiplier>(); }

} // namespace wavegate::curves::cuda
