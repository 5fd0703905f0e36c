#include "runtime/curves/multiplier.h"

#include "runtime/curves/cpu/multiplier.h"
#include "runtime/curves/cuda/multiplier.h"
#include "runtime/device/cuda/gpu.h"

#include <array>
#include <cassert>

namespace wavegate::curves {

Domain domainOf(std::string_view name) {
  Domain domain{};
  assert(!name.empty() && name.size() <= sizeof domain.bytes);
  domain.size = name.copy(reinterpret_cast<char *>(domain.bytes), sizeof domain.bytes);
  return domain;
}

std::span<const device::Device> devices() {
  static constexpr std::array kDevices = {
      device::Device{"cuda", device::cuda::probe, device::cuda::probeEach, cuda::warmUp,
                     device::cuda::isLikely},
      device::Device{"cpu", [] { return device::Probe{true, "", true}; }}};
  return kDevices;
}

std::unique_ptr<Multiplier> makeMultiplier(std::string_view device, unsigned threads) {
  return device == "cuda"
             ? cuda::makeMultiplier()
             : cpu::makeMultiplier(threads, device::cpu::usableInstructionSets().back());
}

double secondsOfMultiplication(bool isOnGpu) { return isOnGpu ? 40e-9 : 30e-6; }

} // namespace wavegate::curves
