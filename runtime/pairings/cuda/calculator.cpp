#include "runtime/pairings/cuda/calculator.h"

#include "runtime/device/cuda/gpu.h"
#include "runtime/device/cuda/resources.h"
#include "runtime/pairings/choice.h"
#include "runtime/pairings/cuda/kernels.h"

#include <algorithm>
#include <utility>

namespace wavegate::pairings::cuda {
namespace {

using namespace device::cuda;

/// The host copies for one launch while another runs.
constexpr size_t kLaunchesInFlight = 2;
/// Of prime order. One of composite order takes up to seconds.
constexpr size_t kLaunchesOfAPortion = 12;

/// The buffers and the stream of one launch at a time.
class Launch {
public:
  Launch(size_t most, size_t widestBytes)
      : left_(most * widestBytes), right_(most * widestBytes), results_(most * widestBytes),
        faults_(most) {}

  /// The addresses of `batch` are the host's.
  void start(const void *kernel, const void *constants, uint32_t lanes, const Batch &batch) {
    const auto upload = [&](const Mirror &mirror, const uint32_t *words, size_t width) {
      std::copy_n(words, batch.count * width, mirror.host.as<uint32_t>());
      mirror.upload(stream_, batch.count * width * sizeof *words);
      return mirror.gpu.as<uint32_t>();
    };
    BatchArguments arguments{constants,
                             {batch.operation, batch.count, batch.widths,
                              upload(left_, batch.left, batch.widths.left),
                              upload(right_, batch.right, batch.widths.right),
                              results_.gpu.as<uint32_t>(), faults_.gpu.as<uint8_t>()}};
    stream_.launch(kernel, (batch.count * lanes + kBatchThreads - 1) / kBatchThreads, kBatchThreads,
                   &arguments);
    results_.download(stream_, batch.count * sizeof(uint32_t) * batch.widths.result);
    faults_.download(stream_, batch.count);
    started_ = batch;
  }

  void finish() {
    const Batch batch = std::exchange(started_, {});
    stream_.wait();
    std::copy_n(results_.host.as<uint32_t>(), size_t{batch.count} * batch.widths.result,
                batch.results);
    std::copy_n(faults_.host.as<uint8_t>(), batch.count, batch.faults);
  }

  /// For a call that has failed, and whose memory is gone.
  void forget() { started_ = {}; }

private:
  Mirror left_;
  Mirror right_;
  Mirror results_;
  Mirror faults_;
  Stream stream_;
  Batch started_{};
};

class GpuCalculator final : public Calculator {
public:
  template <typename Group>
  GpuCalculator(const Group &constants, Groups groups)
      : groups_(std::move(groups)), kernel_(batchKernel<Group>()), lanes_(Group::kLanes),
        most_(openGpu().multiprocessors * kBatchBlocksOfAMultiprocessor * kBatchThreads / lanes_),
        constants_(Memory::onDevice(sizeof constants, Contents::Public)) {
    const Stream stream;
    stream.copy(constants_.as<void>(), &constants, sizeof constants, cudaMemcpyHostToDevice);
    stream.wait();
    launches_.reserve(kLaunchesInFlight);
    while (launches_.size() < kLaunchesInFlight)
      launches_.emplace_back(most_, sizeof(uint32_t) * groups_.widthsOf(Operation::Pair).result);
  }

  [[nodiscard]] size_t portion() const override {
    return most_ * (groups_.family == Groups::Family::Composite ? 1 : kLaunchesOfAPortion);
  }

  std::optional<Invalid> calculate(Operation operation, std::span<const uint32_t> left,
                                   std::span<const uint32_t> right,
                                   std::span<uint32_t> results) override {
    selectGpu();
    const Widths widths = groups_.widthsOf(operation);
    std::vector<uint8_t> faults(results.size() / widths.result);
    std::ranges::for_each(launches_, &Launch::forget);
    size_t turn = 0;
    for (size_t first = 0; first < faults.size(); first += most_) {
      Launch &launch = launches_[turn++ % kLaunchesInFlight];
      launch.finish();
      launch.start(kernel_, constants_.as<void>(), lanes_,
                   {operation, static_cast<uint32_t>(std::min(most_, faults.size() - first)),
                    widths, left.data() + first * widths.left, right.data() + first * widths.right,
                    results.data() + first * widths.result, faults.data() + first});
    }
    for (size_t k = 0; k < kLaunchesInFlight; ++k)
      launches_[(turn + k) % kLaunchesInFlight].finish();
    return firstOf(faults);
  }

private:
  const Groups groups_;
  const void *kernel_;
  const uint32_t lanes_;
  const size_t most_; // A launch gives each thread that the GPU can hold one operation.
  Memory constants_;
  std::vector<Launch> launches_;
};

} // namespace

std::unique_ptr<Calculator> makeCalculator(const Groups &groups) {
  return withConstants<uint32_t, Composite1024, Composite2048, Composite3072, Composite4096>(
      groups, [&](const auto &constants) -> std::unique_ptr<Calculator> {
        return std::make_unique<GpuCalculator>(constants, groups);
      });
}

} // namespace wavegate::pairings::cuda
