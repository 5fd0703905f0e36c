#include "runtime/curves/cuda/kernels.h"

namespace wavegate::curves::cuda {
namespace {

__global__ void __launch_bounds__(kProductThreads, kBlocksOfAMultiprocessor)
    computeProducts(const __grid_constant__ ProductArguments arguments) {
  const uint32_t index = blockIdx.x * kProductThreads + threadIdx.x;
  if (index >= arguments.count)
    return;
  const uint32_t start = arguments.starts[index];
  const Bytes operand{arguments.operands + start, arguments.starts[index + 1] - start};
  if (computeProduct(arguments.forms, *arguments.scalar, operand,
                     arguments.products + index * arguments.forms.productBytes) == 0)
    *arguments.hasInvalid = 1;
}

} // namespace

const void *productKernel() { return reinterpret_cast<const void *>(computeProducts); }

} // namespace wavegate::curves::cuda
