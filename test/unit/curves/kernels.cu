#include "test/unit/curves/trials.h"

namespace wavegate::curves::test {
namespace {

template <typename Trial>
__global__ void runTrial(const __grid_constant__ TrialArguments<Trial> arguments) {
  arguments.trial(arguments.cases[blockIdx.x]);
}

} // namespace

template <typename Trial>
const void *trialKernel() {
  return reinterpret_cast<const void *>(runTrial<Trial>);
}

template const void *trialKernel<FieldTrial<uint32_t>>();
template const void *trialKernel<PrimeFieldTrial<uint32_t, 8>>();
template const void *trialKernel<PrimeFieldTrial<uint32_t, 12>>();
template const void *trialKernel<GroupTrial>();
template const void *trialKernel<HashTrial>();

} // namespace wavegate::curves::test
