#include "runtime/pairings/calculator.h"

#include "runtime/device/cpu/thread_pool.h"
#include "runtime/pairings/choice.h"
#include "runtime/pairings/cuda/calculator.h"
#include "runtime/support/secret.h"

#include <algorithm>

namespace wavegate::pairings {
namespace {

template <typename Group>
class CpuCalculator final : public Calculator {
public:
  CpuCalculator(const Group &constants, Groups groups, unsigned threads)
      : constants_(constants), groups_(std::move(groups)), pool_(threads) {}

  [[nodiscard]] size_t portion() const override {
    return pool_.size() * (groups_.family == Groups::Family::Composite ? 1 : 64);
  }

  std::optional<Invalid> calculate(Operation operation, std::span<const uint32_t> left,
                                   std::span<const uint32_t> right,
                                   std::span<uint32_t> results) override {
    const Widths widths = groups_.widthsOf(operation);
    std::vector<uint8_t> faults(results.size() / widths.result);
    const Batch batch{operation,    static_cast<uint32_t>(faults.size()),
                      widths,       left.data(),
                      right.data(), results.data()};
    pool_.run(batch.count, pool_.size(), [&](unsigned, uint32_t index) {
      const StackWiper wiper;
      faults[index] = Performer(constants_, batch, index).perform(operation);
    });
    return firstOf(faults);
  }

private:
  const Group constants_;
  const Groups groups_;
  device::cpu::ThreadPool pool_;
};

template <unsigned Limbs>
using OnHost = CompositeGroup<uint64_t, 1, Limbs>;

} // namespace

std::optional<Invalid> Calculator::firstOf(std::span<const uint8_t> faults) {
  const auto found = std::ranges::find_if(faults, [](uint8_t fault) { return fault != 0; });
  if (found == faults.end())
    return std::nullopt;
  return Invalid{static_cast<size_t>(found - faults.begin()), *found == kInvalidRight};
}

std::unique_ptr<Calculator> makeCalculator(const Groups &groups, std::string_view device,
                                           unsigned threads) {
  if (device == "cuda")
    return cuda::makeCalculator(groups);
  return withConstants<uint64_t, OnHost<18>, OnHost<34>, OnHost<50>, OnHost<68>>(
      groups, [&]<typename Group>(const Group &constants) -> std::unique_ptr<Calculator> {
        return std::make_unique<CpuCalculator<Group>>(constants, groups, threads);
      });
}

} // namespace wavegate::pairings
