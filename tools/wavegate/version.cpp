#include "runtime/cpu/instruction_set.h"
#include "runtime/cuda/engine.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/participant.h"

namespace wavegate::command {

void printVersion() {
  const cuda::Probe gpu = cuda::probe();
  printResult(fmt::format("wavegate {}\ncpu: {}\ncuda: {}{}\n", driver::version(),
                          cpu::name(cpu::usableInstructionSets().back()),
                          gpu.usable ? "" : "not usable: ", gpu.text));
}

} // namespace wavegate::command
