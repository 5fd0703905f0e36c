#include "runtime/curves/cpu/multiplier.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/curves/cpu/kernels.h"
#include "runtime/device/cpu/thread_pool.h"
#include "runtime/support/error.h"
#include "runtime/support/secret.h"

#include <sodium.h>

#include <algorithm>
#include <cassert>

namespace wavegate::curves::cpu {
namespace {

using device::cpu::InstructionSet;
using Group = Operand<uint64_t>[kOperandsAtOnce];

constexpr size_t kOperandsOfATask = 32;
constexpr size_t kTasksOfAThread = 32;

uint64_t multiplyWithSodium(bool areUniform, Group &operands, const Scalar &scalar) {
  int failures = 0;
  for (Operand<uint64_t> &operand : operands) {
    auto *bytes = reinterpret_cast<uint8_t *>(&operand);
    uint8_t point[kPointBytes];
    if (areUniform)
      failures |= crypto_core_ristretto255_from_hash(point, bytes);
    else
      std::copy_n(bytes, kPointBytes, point);
    failures |= crypto_scalarmult_ristretto255(bytes, scalar.exposeBytes(), point);
  }
  return ~maskOf<uint64_t>(failures & 1);
}

class CpuMultiplier final : public Multiplier {
public:
  CpuMultiplier(unsigned threads, InstructionSet set) : pool_(threads), set_(set) {
    if (sodium_init() < 0)
      fail(Fault::Machine, "cannot start libsodium");
  }

  [[nodiscard]] size_t portion() const override {
    return pool_.size() * kTasksOfAThread * kOperandsOfATask;
  }

  bool multiply(const Forms &forms, const Scalar &scalar, Operands operands,
                std::span<std::byte> products) override {
    assert(products.size() == operands.size() * forms.productBytes);
    SecretVector<Digits> digits(1);
    scalar.exposeDigits(digits[0]);
    const Work work{forms, scalar, digits[0], operands, products};
    std::atomic<uint64_t> areValid = ~uint64_t{0};
    pool_.run((operands.size() + kOperandsOfATask - 1) / kOperandsOfATask, pool_.size(),
              [&](unsigned /*thread*/, uint32_t task) {
                const StackWiper wiper;
                const size_t end = std::min((task + 1) * kOperandsOfATask, operands.size());
                for (size_t first = task * kOperandsOfATask; first < end; first += kOperandsAtOnce)
                  areValid &=
                      multiplyGroup(work, first, std::min<size_t>(kOperandsAtOnce, end - first));
              });
    uint64_t verdict = areValid;
    crypto::makePublic(verdict);
    return verdict != 0;
  }

private:
  struct Work {
    const Forms &forms;
    const Scalar &scalar;
    const Digits &digits;
    Operands operands;
    std::span<std::byte> products;
  };

  /// Returns a mask, which is set if all were valid. The last operand fills a group that is short.
  [[nodiscard, gnu::noinline]] uint64_t multiplyGroup(const Work &work, size_t first,
                                                      size_t count) const {
    Group group;
    uint64_t areValid = ~uint64_t{0};
    for (size_t k = 0; k < kOperandsAtOnce; ++k)
      areValid &= readOperand(work.forms, work.operands[first + std::min(k, count - 1)], group[k]);
    areValid &= multiplyInPlace(work, group);
    for (size_t k = 0; k < count; ++k)
      writeProduct(
          work.forms, group[k].first,
          reinterpret_cast<uint8_t *>(&work.products[(first + k) * work.forms.productBytes]));
    return areValid;
  }

  [[nodiscard]] uint64_t multiplyInPlace(const Work &work, Group &group) const {
    const bool areUniform = work.forms.hashing.size != 0;
#ifdef __x86_64__
    if (set_ >= InstructionSet::AesNiAvx2)
      return kMultiplyWithAvx2(areUniform, group, work.digits);
#endif
    return multiplyWithSodium(areUniform, group, work.scalar);
  }

  device::cpu::ThreadPool pool_;
  [[maybe_unused]] InstructionSet set_;
};

} // namespace

std::unique_ptr<Multiplier> makeMultiplier(unsigned threads, InstructionSet set) {
  return std::make_unique<CpuMultiplier>(threads, set);
}

} // namespace wavegate::curves::cpu
