#include "runtime/device/cuda/gpu.h"

#include "runtime/device/cuda/resources.h"
#include "runtime/device/cuda/types.h"
#include "runtime/support/error.h"

#include <unistd.h>

#include <cstdlib>

namespace wavegate::device::cuda {
namespace {

constexpr int kOldestArchitecture = 75;

std::string versionText(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// Why this machine counts as having no GPU, or null.
const char *absence() {
  int number = 0;
  if (cudaDriverGetVersion(&number) == cudaSuccess && number == 0)
    return "no NVIDIA driver is installed";
  const cudaError_t status = cudaGetDeviceCount(&number);
  if (status == cudaErrorStubLibrary)
    return "no NVIDIA driver is installed";
  if (status == cudaErrorNoDevice || (status == cudaSuccess && number == 0))
    return "no NVIDIA GPU is visible";
  return nullptr;
}

void requireDevice() {
  if (const char *reason = absence())
    fail(Fault::Machine, "{}", reason);
  int number = 0;
  const cudaError_t status = cudaGetDeviceCount(&number);
  if (status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&number) == cudaSuccess)
    fail(Fault::Machine, "the NVIDIA driver is too old: it has CUDA {}, and this build needs {}",
         versionText(number), versionText(CUDART_VERSION));
  check(status, "start CUDA");
}

cudaDeviceProp usableDevice(int number) {
  requireDevice();
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, number), "read the GPU's properties");
  const int architecture = device.major * 10 + device.minor;
  if (architecture < kOldestArchitecture)
    fail(Fault::Machine, "the {} is too old: it is sm_{}, and Wavegate needs sm_{} or later",
         device.name, architecture, kOldestArchitecture);
  if (!device.cooperativeLaunch || !device.unifiedAddressing)
    fail(Fault::Machine, "the {} lacks cooperative launches or unified addressing", device.name);
  return device;
}

Probe probeDevice(int number) noexcept {
  try {
    return {true, usableDevice(number).name, true};
  } catch (const std::exception &error) {
    return {false, error.what(), absence() == nullptr};
  }
}

} // namespace

unsigned Gpu::mostAesTables() const { return blockSharedBytes >= 4 * kAesTableBytes ? 4 : 2; }

void selectGpu() { check(cudaSetDevice(kDevice), "open the GPU"); }

Gpu openGpu() {
  cudaDeviceProp device{};
  try {
    device = usableDevice(kDevice);
  } catch (const Error &error) {
    fail(Fault::Machine, "cannot use a GPU: {}", error.what());
  }
  selectGpu();
  return {static_cast<uint32_t>(device.multiProcessorCount),
          static_cast<uint32_t>(device.sharedMemPerBlockOptin)};
}

void loadKernel(const Gpu &gpu, const void *kernel) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(gpu.blockSharedBytes)),
        "load the GPU kernels");
}

Probe probe() noexcept { return probeDevice(kDevice); }

bool isLikely() {
  const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return (visible == nullptr || (*visible != '\0' && *visible != '-')) &&
         access("/dev/nvidiactl", F_OK) == 0;
}

std::vector<Probe> probeEach() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess)
    return {};
  std::vector<Probe> probes(devices);
  for (int number = 0; number < devices; ++number)
    probes[number] = probeDevice(number);
  return probes;
}

} // namespace wavegate::device::cuda
