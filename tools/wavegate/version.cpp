#include "runtime/cpu/instruction_set.h"
#include "runtime/cuda/engine.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/participant.h"

namespace wavegate::command {

void printVersion() {
  const auto describe = [](const cuda::Probe &gpu) {
    return (gpu.usable ? "" : "not usable: ") + gpu.text;
  };
  std::string text = fmt::format("wavegate {}\ncpu: {}\n", driver::version(),
                                 cpu::name(cpu::usableInstructionSets().back()));
  const std::vector<cuda::Probe> gpus = cuda::probeEach();
  for (size_t i = 0; i < gpus.size(); ++i)
    text += fmt::format("gpu {}: {}\n", i, describe(gpus[i]));
  printResult(text + fmt::format("cuda: {}\n", describe(cuda::probe())));
}

} // namespace wavegate::command
